/* What searches of one problem have found, kept in a file so that the next one resumes. */
#ifndef RUNTIME_TUNER_JOURNAL_H
#define RUNTIME_TUNER_JOURNAL_H

#include "runtime/tuner/variant.h"

/* Start with `Journal journal = {.arena = arena, .path = path}`. */
typedef struct {
    Arena *arena;
    const char *path;
    Table seen;    /* the digests of the variants, scripts and C that have been judged */
    Table records; /* of each kind of move: how many ranks later to try it */
    int tried;
    double build_seconds; /* of the baseline, before it was in the cache */
    Variant best;
    double speedup; /* of `best`; 0 if there is none */
} Journal;

/* A missing or damaged file is an empty journal. A failure to save only costs the next run its
   head start. */
void journal_load(Journal *journal);
void journal_save(const Journal *journal);

const char *journal_digest(Arena *arena, const char *text);
bool journal_has_seen(const Journal *journal, const char *digest);
void journal_add(Journal *journal, const char *digest);

/* A kind of move that has just won is tried again first, and one that lost after the fresh ones. */
void journal_record(Journal *journal, const char *kind, bool has_won);
int journal_handicap(const Journal *journal, const char *kind);

#endif
