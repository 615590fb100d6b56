/* The entry points that libFuzzer calls. `--reader=NAME` says which reader it feeds. */
#include "base/file.h"
#include "tests/readers/mutate.h"
#include "tests/readers/targets.h"

#include <libxml/xmlschemas.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t limit);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t limit, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t length, const uint8_t *donor,
                                 size_t donor_length, uint8_t *out, size_t limit, unsigned seed);

/* Of the mutations, one in `byte_odds` is left to libFuzzer, which changes bytes. */
static const struct {
    const char *reader;
    Mutation *mutation;
    int byte_odds;
} plans[] = {
    {"weir", mutate_text, 6},    {"script", mutate_text, 4}, {"expr", mutate_text, 4},
    {"xml", mutate_xml, 10},     {"sdfg", mutate_json, 30},  {"npy", mutate_text, 1},
    {"profile", mutate_json, 3}, {"target", mutate_text, 2}, {"journal", mutate_text, 2},
};

static int plan = -1;
static StringList words;
static Arena *lasting;

static const char *after(const char *prefix, const char *argument)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

/* A dictionary has a word in quotes on each line. */
static void read_words(const char *path)
{
    char *rest = (char *)file_read_source(lasting, path, &(Diagnostics){.arena = lasting});
    while (strsep(&rest, "\"") && rest)
        vector_push(lasting, &words, strsep(&rest, "\""));
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    lasting = arena_create(NULL);
    vector_push(lasting, &words, "all");
    for (char **argument = *arguments; argument < *arguments + *count; argument++) {
        const char *reader = after("--reader=", *argument);
        for (int k = 0; reader && k < COUNT_OF(plans); k++)
            plan = strcmp(reader, plans[k].reader) == 0 ? k : plan;
        if (after("-dict=", *argument))
            read_words(after("-dict=", *argument));
    }
    if (plan < 0) {
        fputs("name a reader with --reader=NAME; docs/testing.md lists them\n", stderr);
        exit(2);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Arena *arena = arena_create(NULL);
    Outcome outcome = reader_try(arena, plans[plan].reader, bytes, length);
    if (outcome.fault) {
        fprintf(stderr, "FAULT: %s\n%s", outcome.fault, outcome.messages);
        abort();
    }
    arena_destroy(arena);
    return 0;
}

/* Returns the length of what it put in `out`, or 0. Without a donor, the input is its own. */
static size_t mutate(const uint8_t *bytes, size_t length, const uint8_t *donor, size_t donor_length,
                     uint8_t *out, size_t limit, unsigned seed)
{
    Mutator mutator = {arena_create(NULL), {seed}, words};
    const char *text = arena_substring(mutator.arena, (const char *)bytes, length);
    const char *changed = NULL;
    if (donor || mutator_below(&mutator, plans[plan].byte_odds) > 0)
        changed = plans[plan].mutation(
            &mutator, text,
            donor ? arena_substring(mutator.arena, (const char *)donor, donor_length) : text);
    size_t changed_length = changed ? strnlen(changed, limit + 1) : 0;
    if (changed_length > limit)
        changed_length = 0;
    if (changed_length > 0)
        memcpy(out, changed, changed_length);
    arena_destroy(mutator.arena);
    return changed_length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t limit, unsigned seed)
{
    size_t changed_length = mutate(bytes, length, NULL, 0, bytes, limit, seed);
    return changed_length ? changed_length : LLVMFuzzerMutate(bytes, length, limit);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t length, const uint8_t *donor,
                                 size_t donor_length, uint8_t *out, size_t limit, unsigned seed)
{
    return mutate(bytes, length, donor, donor_length, out, limit, seed);
}

/* Compiling the schema takes longer than reading most inputs, so the linker sends those calls
   here, where it is done once. NOLINTBEGIN(bugprone-reserved-identifier) */
xmlSchema *__real_xmlSchemaParse(xmlSchemaParserCtxt *parser);
xmlSchema *__wrap_xmlSchemaParse(xmlSchemaParserCtxt *parser);
void __wrap_xmlSchemaFree(xmlSchema *schema);

xmlSchema *__wrap_xmlSchemaParse(xmlSchemaParserCtxt *parser)
{
    static xmlSchema *schema;
    return schema ? schema : (schema = __real_xmlSchemaParse(parser));
}

void __wrap_xmlSchemaFree(xmlSchema *schema)
{
    (void)schema;
}
/* NOLINTEND(bugprone-reserved-identifier) */
