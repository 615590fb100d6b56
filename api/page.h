/* The HTML page of a graph. */
#ifndef API_PAGE_H
#define API_PAGE_H

#include "api/session.h"
#include "viewer/view.h"

/* It goes through the steps that `graph` has had since it was copied from `original`. */
bool page_make(Arena *arena, const WeirGraph *graph, const WeirGraph *original,
               const ViewOptions *options, Text *out);

#endif
