/* Located messages. A function that fails reports here and returns false or NULL. */
#ifndef BASE_DIAGNOSTIC_H
#define BASE_DIAGNOSTIC_H

#include "base/table.h"
#include "base/text.h"

/* Lines and columns count from 1; columns count bytes. Zero or NULL means unknown. */
typedef struct {
    const char *file;
    int line, column;
} Location;

#define NOWHERE ((Location){0})

typedef enum {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,    /* the input or a step was refused */
    SEVERITY_USAGE,    /* weir was called wrongly */
    SEVERITY_MACHINE,  /* no compiler, no memory, a full disk */
    SEVERITY_INTERNAL, /* a fault in weir */
} Severity;

typedef struct {
    Severity severity;
    Location location;
    const char *message; /* one line, then any lines that explain it */
} Diagnostic;

/* Start with `Diagnostics diagnostics = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    VECTOR(Diagnostic) list;
    int error_count; /* of SEVERITY_ERROR and worse */
    Table sources;   /* private to base/diagnostic.c */
} Diagnostics;

/* Both return false, so that a failing function can end in `return report_error(...)`. */
bool report(Diagnostics *diagnostics, Severity severity, Location location, const char *format, ...)
    PRINTF_LIKE(4, 5);
bool report_error(Diagnostics *diagnostics, Location location, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Keeps a copy of a file's text, so that messages about it can show the line. */
void diagnostics_add_source(Diagnostics *diagnostics, const char *file, const char *text);

/* That copy, or NULL. */
const char *diagnostics_source(const Diagnostics *diagnostics, const char *file);

/* Appends `file:line:column: error: message`, the explanation, the source line and a caret. */
void diagnostic_render(const Diagnostics *diagnostics, const Diagnostic *diagnostic, Text *out);
const char *diagnostics_render(const Diagnostics *diagnostics);

/* Where `byte` lies in the text of a file. */
Location location_at(const char *file, const char *text, const char *byte);

/* "solve.weir:7", without the folder, for use inside a message; NULL if the line is unknown. */
const char *location_brief(Arena *arena, Location location);

#endif
