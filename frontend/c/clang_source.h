/* The user's files as words and directives, with the branches that the preprocessor took. libclang
   has no record of #if, #undef or #pragma, so they are read from the text. */
#ifndef FRONTEND_C_CLANG_SOURCE_H
#define FRONTEND_C_CLANG_SOURCE_H

#include "frontend/c/clang.h"

#ifdef LIBCLANG_LIBRARY

typedef struct Directive Directive;
typedef struct Group Group;
typedef struct Source Source;

/* A preprocessing token. Punctuation is one character a word, but for ##. */
typedef struct {
    const char *text;
    size_t start, end;
    bool starts_line;

    /* For the words of a file. A directive is one word there, its `#`, ending with its line. */
    const Directive *directive;
    Group *group; /* the innermost around it, through any #include; or NULL */
    int time;     /* how many directives came before it, in all files */
    bool is_skipped;
} Word;

typedef VECTOR(Word) Words;

struct Directive {
    const char *name;       /* "define" */
    Words words;            /* after the name */
    Group *group;           /* for #if to #endif, the one that they make */
    int time;               /* 0 for a -D or -U option */
    bool is_skipped;        /* so not even evaluated */
    bool is_taken;          /* the branch that it opens */
    const Source *included; /* for an #include of one of the user's files */
};

typedef VECTOR(const Directive *) Directives;

/* From #if to #endif. */
struct Group {
    Group *outer;
    Directives branches;
    bool is_skipped, has_taken;
};

struct Source {
    const char *text;
    Words words;
    bool is_reread; /* included again without a guard; only the first reading is known */
};

struct Preprocessed {
    Table sources;   /* by CXFile */
    Table histories; /* by text: the Directives that define or undefine a name, skipped or not */
    Table system_macros;  /* by text */
    Table thread_private; /* by text: the names in `#pragma omp threadprivate` */
    StringList texts;
    bool is_c90; /* by -std= */
    int time;
};

const Preprocessed *reader_preprocessed(CReader *reader);

/* The words of a text, with those of its directives; and the start of one of them, counted from 0,
   or NULL. */
Words source_split(Arena *arena, const char *text);
const char *source_find_word(const char *text, int number);

/* Refuses a file that would take clang too long, or overflow its stack (clang_limits.c). */
bool source_check_limits(Arena *arena, const CFile *file, Diagnostics *diagnostics);

/* The position of the first word that ends after `offset`. */
int source_find(const Source *source, size_t offset);

/* A floating-point pragma. It must stand first in its braces, where the call of a kernel goes. */
bool directive_sets_arithmetic(const Directive *directive);

/* Words with a space wherever their text had a gap. */
const char *words_text(Arena *arena, Words words);

static inline bool word_is(Words words, int position, const char *text)
{
    return position >= 0 && position < words.count && strcmp(words.items[position].text, text) == 0;
}

/* An UNSUPPORTED statement if a function without its OpenMP directives would do something else;
   otherwise NULL (clang_openmp.c). */
const CStatement *reader_check_openmp(CReader *reader, CXCursor cursor);

/* Sets `private_counter` in a `for` that a directive shares out, and in those that it collapses. */
void reader_mark_private_counters(CReader *reader, CXCursor cursor, CStatement *loop);

#endif
#endif
