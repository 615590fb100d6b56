/* The journal's file: lines of fields that are separated by tabs. */
#include "runtime/tuner/journal.h"

#include "runtime/cache.h"

#include <math.h>
#include <nettle/sha2.h>
#include <stdlib.h>

enum { DIGEST_BYTES = 16, WINNER_HANDICAP = -10, LOSER_HANDICAP = 6, HANDICAP_LIMIT = 60 };

const char *journal_digest(Arena *arena, const char *text)
{
    struct sha256_ctx hash;
    uint8_t digest[DIGEST_BYTES];
    sha256_init(&hash);
    sha256_update(&hash, strlen(text), (const uint8_t *)text);
    sha256_digest(&hash, sizeof digest, digest);
    Text digits = {.arena = arena};
    text_append_hexadecimal(&digits, digest, sizeof digest);
    return text_string(&digits);
}

bool journal_has_seen(const Journal *journal, const char *digest)
{
    return table_get_text(&journal->seen, digest) != NULL;
}

void journal_add(Journal *journal, const char *digest)
{
    table_put_text(journal->arena, &journal->seen, arena_string(journal->arena, digest), journal);
}

int journal_handicap(const Journal *journal, const char *kind)
{
    const int *handicap = table_get_text(&journal->records, kind);
    return handicap ? *handicap : 0;
}

static void set_handicap(Journal *journal, const char *kind, long wanted)
{
    int *handicap = arena_new(journal->arena, int);
    *handicap = (int)fmin(fmax((double)wanted, WINNER_HANDICAP), HANDICAP_LIMIT);
    table_put_text(journal->arena, &journal->records, arena_string(journal->arena, kind), handicap);
}

void journal_record(Journal *journal, const char *kind, bool has_won)
{
    int handicap = journal_handicap(journal, kind);
    set_handicap(journal, kind,
                 has_won ? WINNER_HANDICAP : (handicap > 0 ? handicap : 0) + LOSER_HANDICAP);
}

static void read_line(Journal *journal, char *line)
{
    const char *word = strsep(&line, "\t"), *first = strsep(&line, "\t"), *second = line;
    if (first && strcmp(word, "seen") == 0)
        journal_add(journal, first);
    else if (first && strcmp(word, "tried") == 0)
        journal->tried = (int)(strtoul(first, NULL, 10) % INT32_MAX);
    else if (first && strcmp(word, "speedup") == 0)
        journal->speedup = strtod(first, NULL);
    else if (first && strcmp(word, "build") == 0)
        journal->build_seconds = strtod(first, NULL);
    else if (second && strcmp(word, "record") == 0)
        set_handicap(journal, second, strtol(first, NULL, 10));
    else if (second && strcmp(word, "best") == 0)
        journal->best = variant_with(journal->arena, journal->best, first, second);
}

void journal_load(Journal *journal)
{
    Text text = {.arena = journal->arena};
    for (char *rest = cache_read(journal->path, &text) ? text.bytes : NULL; rest;)
        read_line(journal, strsep(&rest, "\n"));
}

void journal_save(const Journal *journal)
{
    Arena *arena = arena_create(journal->arena);
    Text text = {.arena = arena};
    text_format(&text, "tried\t%d\nspeedup\t%a\n", journal->tried, journal->speedup);
    text_format(&text, "build\t%a\n", journal->build_seconds);
    for_each (amendment, journal->best)
        text_format(&text, "best\t%s\t%s\n", amendment->subject, amendment->value);
    for_each (entry, journal->records.entries)
        text_format(&text, "record\t%d\t%s\n", *(int *)entry->value, (const char *)entry->key);
    for_each (entry, journal->seen.entries)
        text_format(&text, "seen\t%s\n", (const char *)entry->key);
    cache_write(journal->path, &text, &(Diagnostics){.arena = arena});
    arena_destroy(arena);
}
