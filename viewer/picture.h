/* From DOT to SVG or PNG. */
#ifndef VIEWER_PICTURE_H
#define VIEWER_PICTURE_H

#include "base/diagnostic.h"

/* Runs GraphViz once on all the pictures in `source`. */
bool picture_draw(const Text *source, const char *format, Text *out, Diagnostics *diagnostics);

#endif
