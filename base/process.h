/* Running other programs, never through a shell. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/diagnostic.h"

/* Runs `arguments[0]`, found on PATH, feeding it `input` (may be NULL) and appending its standard
   output to `output`. If it cannot start or does not exit with 0, reports SEVERITY_MACHINE with
   what it wrote to standard error; `purpose` completes "needed to ...". */
bool process_run(StringList arguments, const Text *input, Text *output, const char *purpose,
                 Diagnostics *diagnostics);

#endif
