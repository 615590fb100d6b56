/* Measuring a file before clang reads it, since libclang can be neither stopped nor given a larger
   stack. Only the text as written is measured: macros and headers are not expanded. */
#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY

enum {
    TOKEN_LIMIT = 5000000,
    PREFIX_LIMIT = 1000,
    HEAD_LIMIT = 1000,
    OPERATOR_LIMIT = 16000,
    ELSE_LIMIT = 4000,
    LEVELS = 256, /* of braces, which clang limits itself */
};

/* What clang reads by recursion. */
typedef struct {
    int prefixes;          /* operators and casts in a row */
    int operators, commas; /* of this expression, and of this statement */
    int heads; /* `if (...)`, `for (...)`, `label:` and the like before this statement */
    int elses[LEVELS];
    unsigned level;
    int parentheses;
    bool owes_colon; /* to a `case` or a `?` */
    const char *previous;
} Chains;

static bool is_one_of(const char *word, const char *const *list)
{
    while (*list && (**list != *word || strcmp(*list, word) != 0))
        list++;
    return *list != NULL;
}

static bool is_in_cast(const char *word)
{
    static const char *const words[] = {")",      "char",   "short",    "int",  "long",  "float",
                                        "double", "signed", "unsigned", "void", "const", NULL};
    return is_one_of(word, words);
}

static bool is_head(const Chains *chains, const char *word)
{
    static const char *const words[] = {"if", "for", "while", "do", "switch", NULL};
    return is_one_of(word, words) || (*word == ':' && !chains->owes_colon);
}

/* Returns whether all chains are still short enough. */
static bool extend_chains(Chains *chains, const char *word)
{
    bool is_operator = strchr("+-*/%&|^!~<>=?", *word) != NULL;
    if (is_operator || *word == '(' || strcmp(word, "sizeof") == 0)
        chains->prefixes++;
    else if (!is_in_cast(word))
        chains->prefixes = 0;
    chains->operators = strchr(",;{}#", *word) ? 0 : chains->operators + is_operator;
    chains->commas += *word == ',';
    chains->heads += is_head(chains, word);
    chains->owes_colon |= *word == '?' || strcmp(word, "case") == 0;
    chains->parentheses += (*word == '(') - (*word == ')');
    chains->level = (chains->level + (*word == '{') - (*word == '}')) % LEVELS;
    int *elses = &chains->elses[chains->level];
    if (strcmp(word, "if") == 0)
        *elses = strcmp(chains->previous, "else") == 0 ? *elses + 1 : 0;
    chains->previous = word;

    /* Commas before a brace are those of an initializer or an enum, which are read in a loop. */
    bool is_short = chains->prefixes <= PREFIX_LIMIT && chains->operators <= OPERATOR_LIMIT &&
                    chains->heads <= HEAD_LIMIT && *elses <= ELSE_LIMIT &&
                    (*word != ';' || chains->commas <= OPERATOR_LIMIT);
    if (strchr("{}#", *word) || (*word == ';' && chains->parentheses <= 0)) {
        chains->commas = chains->heads = chains->parentheses = 0;
        chains->owes_colon = false;
    }
    return is_short;
}

bool source_check_limits(Arena *arena, const CFile *file, Diagnostics *diagnostics)
{
    const char *excess = source_find_word(file->text, TOKEN_LIMIT);
    if (excess)
        return report_error(diagnostics, location_at(file->path, file->text, excess),
                            "the file has more than %d tokens", TOKEN_LIMIT);
    Arena *scratch = arena_create(arena);
    Words words = source_split(scratch, file->text);
    Chains chains = {.previous = ""};
    for (int k = 0; k < words.count && !excess; k++)
        if (!extend_chains(&chains, words.items[k].text))
            excess = file->text + words.items[k].start;
    arena_destroy(scratch);
    return !excess ||
           report_error(
               diagnostics, location_at(file->path, file->text, excess),
               "this chain is too long for clang to read\nthe limits are %d operators in an "
               "expression, %d operators and casts in a row, %d statements nested without "
               "braces, and %d 'else if'",
               OPERATOR_LIMIT, PREFIX_LIMIT, HEAD_LIMIT, ELSE_LIMIT);
}

#endif
