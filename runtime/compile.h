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

/* Its two halves: the path of the shared object in the cache, and loading that. */
const char *compile_to_cache(Arena *arena, const char *source, const CompileOptions *options,
                             bool *was_cached, Diagnostics *diagnostics);
void *compile_load(Arena *arena, const char *path, Diagnostics *diagnostics);

/* Where the cache would keep a file that holds for `key` with this compiler and machine. */
const char *compile_cache_path(Arena *arena, const char *key, const CompileOptions *options,
                               const char *extension, Diagnostics *diagnostics);

#endif
