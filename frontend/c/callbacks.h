/* Callbacks that may reach a kernel's memory without being given it, through a global or a pointer
   that they kept. */
#ifndef FRONTEND_C_CALLBACKS_H
#define FRONTEND_C_CALLBACKS_H

#include "graph/linkage.h"

/* `foreign` holds the names of such functions. This dissolves the nested graphs that call one, as
   only the entry graph can name all the memory. It goes before `shapes_recover`. */
void callbacks_surface(Graph *graph, const Table *foreign);

/* Gives each call of one the address of all that it may reach, as hidden arguments. It goes after
   `shapes_recover`, since what a callback touches needs no bounds. */
void callbacks_expose(Graph *graph, const Table *foreign);

#endif
