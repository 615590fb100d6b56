/* Running a kernel with denormal numbers flushed to zero. Each of these prints nothing unless the
   graph asks for that. */
#ifndef CODEGEN_DENORMALS_H
#define CODEGEN_DENORMALS_H

#include "codegen/printer.h"

bool denormals_are_flushed(const Printer *printer);

/* Around the work of one thread: the kernel's body, and the inside of a parallel region. `enter`
   declares a local for the thread's own mode, and returns the one that `leave` goes back to. */
Variable *denormals_enter(Printer *printer);
void denormals_leave(Printer *printer, Variable *outer);

/* Around what must find the thread in its own mode: a callback, and the start of a parallel region,
   whose new threads would otherwise inherit ours as their own. */
void denormals_pause(Printer *printer);
void denormals_resume(Printer *printer);

/* What to call in place of a callback, so that its arithmetic cannot be moved into the kernel's. */
const char *denormals_callee(Speller *speller, const char *name);

#endif
