/* Printing the loop tree as C. */
#ifndef CODEGEN_PRINTER_H
#define CODEGEN_PRINTER_H

#include "codegen/spell.h"

typedef struct {
    int depth;
    const char *text;
    const Spelling *unless_used; /* the line is left out if this turns out to be used */
} Line;

typedef VECTOR(Line) LineList;

/* A team's loop is printed once for each way in which it may run. */
typedef enum {
    MODE_SERIAL,
    MODE_COPIES,  /* on threads, with the team's private copies */
    MODE_ATOMICS, /* on threads, with atomics in their place */
} Mode;

/* A region is printed twice. */
typedef enum {
    COMPANY_NONE,   /* outside any */
    COMPANY_REGION, /* on all its threads */
    COMPANY_ALONE,  /* in the copy for small work */
} Company;

typedef struct {
    Arena *arena;
    Speller speller;
    LineList lines; /* of the function being printed */
    int depth;
    Mode mode;
    Company company;
    Table team_scalars; /* that the region writes, and its threads share */
    Text functions;     /* outlined so far */
    Table outlines[3];  /* for each mode, OUTLINE -> its function */
    Names label_names;
    Table labels; /* label -> name, in this printing of its statements */

    /* The kernel's own locals. */
    Variable *workspace, *threads, *exit;
    Variable *own_mode; /* of the thread that runs what is being printed (codegen/denormals.h) */
} Printer;

/* ---- Lines (codegen/lines.c) */

void printer_line(Printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);

/* After a declaration: tells the compiler that it is meant to be unused, should it be. */
void printer_excuse(Printer *printer, const Spelling *spelling);

/* Appends the text, broken to fit the page. */
void printer_fill(Text *out, int depth, const char *text);
void printer_flush(LineList lines, Text *out);

/* ---- Statements (codegen/print.c) */

void printer_statements(Printer *printer, StatementList list);
void printer_declaration(Printer *printer, const Statement *declaration);
const char *printer_label(Printer *printer, const Variable *label);

/* Prints `header`, which may be empty, and the statements under it. */
void printer_block(Printer *printer, const char *header, StatementList body);

/* `directive` may be NULL. */
void printer_loop(Printer *printer, const Statement *loop, const char *directive);
bool printer_uses_lanes(Printer *printer, const Statement *loop);
bool printer_needs_atomic(const Printer *printer, Protection protection);

/* ---- Statements on vectors (codegen/print_vector.c) */

void printer_vector(Printer *printer, const Statement *statement);

/* ---- Teams (codegen/print_team.c) */

void printer_team(Printer *printer, const Statement *parallel);
void printer_region(Printer *printer, const Statement *region);
void printer_first(Printer *printer, const Statement *first);

/* The number of threads that have slices of the workspace, at most `limit` (may be NULL). */
const char *printer_threads(Printer *printer, const Index *limit);

/* ---- Outlined functions (codegen/print_outline.c) */

void printer_outline(Printer *printer, const Statement *outline);

/* `type name`, or a restrict pointer. */
const char *printer_parameter(Arena *arena, const Variable *variable, const char *name,
                              bool is_pointer, bool is_written, const char *restrict_word);

#endif
