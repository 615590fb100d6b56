/* One graph as one C function, for a file to be framed around. */
#ifndef CODEGEN_KERNEL_H
#define CODEGEN_KERNEL_H

#include "codegen/printer.h"

/* Hands out the names at file scope, where several kernels share a file. */
typedef struct {
    Arena *arena;
    Table taken;
} FileScope;

/* `weir_<stem>_<kind>`, with a number added if that is taken. */
const char *file_scope_name(FileScope *scope, const char *stem, const char *kind);

typedef struct {
    Target target;
    /* If not NULL the kernel is static, and has a caller that falls back when it fails: so it
       aborts if memory runs short once it has begun to write. */
    FileScope *scope;
    bool may_overlap; /* its arrays may; it runs exactly as written */
    StringList timed; /* as in CodegenOptions */
} KernelStyle;

typedef struct {
    Program program;
    Printer printer;
    KernelStyle style;
    const char *name;
} Kernel;

/* Lowers and prints the body. `support` gains what that needs, and lives in `arena`. */
Kernel *kernel_create(Arena *arena, const Graph *graph, KernelStyle style, Support *support);

const char *kernel_signature(Kernel *kernel, const char *restrict_word);

/* Its constants, its outlined functions and itself. */
void kernel_print(Kernel *kernel, Text *out);

/* The graph and its external functions keep their names, so those must be free in C. */
bool kernel_check_name(const Graph *graph, const Support *support, Diagnostics *diagnostics);
bool kernel_check_functions(const Graph *graph, const Support *support, Diagnostics *diagnostics);

#endif
