/* The help for steps and docs/steps.md, both written from the table. */
#ifndef TRANSFORMS_REFERENCE_H
#define TRANSFORMS_REFERENCE_H

#include "transforms/script.h"

/* For a terminal: a line for every step, and all about one. */
void reference_list(Text *out);
bool reference_step(const Transform *transform, Text *out, Diagnostics *diagnostics);

/* All about every step, in Markdown. */
bool reference_page(Text *out, Diagnostics *diagnostics);

#endif
