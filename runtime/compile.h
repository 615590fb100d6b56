/* Compiling C with $CC, through a cache, and loading the result. */
#ifndef RUNTIME_COMPILE_H
#define RUNTIME_COMPILE_H

#include "base/diagnostic.h"

typedef struct {
    bool may_reassociate; /* allows fused multiply-adds */
    /* Where external functions are: .c, .o, .a and .so files, and options such as -lblas. */
    StringList link_inputs;
} CompileOptions;

/* Returns a handle for dlsym, valid as long as `arena`. The cache is $WEIR_CACHE, else
   $XDG_CACHE_HOME/weir, else ~/.cache/weir; any number of processes may share it. `was_cached`
   may be NULL. */
void *compile_and_load(Arena *arena, const char *source, const CompileOptions *options,
                       bool *was_cached, Diagnostics *diagnostics);

#endif
