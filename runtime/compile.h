/* Compiling C with $CC, through a cache, and loading the result. */
#ifndef RUNTIME_COMPILE_H
#define RUNTIME_COMPILE_H

#include "base/diagnostic.h"

typedef struct {
    bool may_reassociate; /* allows fused multiply-adds */
    /* Where external functions are: .c, .o, .a and .so files, and options such as -lblas. */
    StringList link_inputs;
} CompileOptions;

/* Returns a handle for dlsym, valid as long as `arena`. */
void *compile_and_load(Arena *arena, const char *source, const CompileOptions *options,
                       Diagnostics *diagnostics);

/* Its two halves: the path of the shared object in the cache, and loading that. */
const char *compile_to_cache(Arena *arena, const char *source, const CompileOptions *options,
                             Diagnostics *diagnostics);
void *compile_load(Arena *arena, const char *path, Diagnostics *diagnostics);

/* The address of something that the source defines; its absence is the compiler's fault. */
void *compile_symbol(void *library, const char *name, Diagnostics *diagnostics);

/* Where runtime/cache.h would keep an entry that holds for `key` with this compiler and machine. */
const char *compile_cache_path(Arena *arena, const char *key, const CompileOptions *options,
                               const char *extension, Diagnostics *diagnostics);

#endif
