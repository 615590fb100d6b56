/* Small random changes to the text of a kernel. Made to a step's example, they give programs just
   inside and just outside what the step may accept, however rare its shape is otherwise. */
#include "tests/fuzz/fuzz.h"

#include "graph/syntax.h"
#include "runtime/trials.h"
#include "tests/support/same_results.h"

#include <limits.h>

typedef VECTOR(Token) TokenList;

static bool is(const Token *token, const char *text)
{
    return strcmp(token->text, text) == 0;
}

/* A name of the body that stands where `token` does: before a bracket, or before `in`. */
static const char *similar_name(Random *random, TokenList body, const char *follower,
                                const char *fallback)
{
    int seen = 0;
    for (int k = 0; k + 1 < body.count; k++)
        if (body.items[k].kind == TOKEN_NAME && is(&body.items[k + 1], follower) &&
            random_between(random, 0, seen++) == 0)
            fallback = body.items[k].text;
    return fallback;
}

static const char *changed(Arena *arena, Random *random, TokenList body, int position)
{
    const Token *token = &body.items[position], *next = token + 1;
    bool heads = random_between(random, 0, 1);
    if (token->kind == TOKEN_NUMBER && !strchr(token->text, '.'))
        return heads ? arena_format(arena, "(%s + 1)", token->text) : is(token, "0") ? "2" : "0";
    if (token->kind == TOKEN_NAME && is(next, "["))
        return similar_name(random, body, "[", token->text);
    if (token->kind == TOKEN_NAME && (is(next, "]") || is(next, ",") || is(next, "{")))
        return heads ? similar_name(random, body, "in", token->text)
                     : arena_format(arena, "%s %s", token->text,
                                    random_between(random, 0, 1) ? "- 1" : "// 2");
    static const char *const swaps[][2] = {{"+", "-"},  {"*", "+"},  {"=", "+="},
                                           {"+=", "="}, {"<", ">="}, {"map", "for"}};
    for (int k = 0; k < COUNT_OF(swaps); k++)
        if (is(token, swaps[k][0]))
            return swaps[k][1];
    return NULL;
}

const char *kernel_mutate(Arena *arena, Random *random, const char *text)
{
    Diagnostics diagnostics = {.arena = arena};
    Lexer lexer = lexer_start(arena, text, (Location){"example", 1, 1}, &diagnostics);
    TokenList tokens = {0};
    int start = 0;
    while (lexer.token.kind != TOKEN_END) {
        if (!start && lexer_at(&lexer, "{"))
            start = tokens.count;
        Token token = lexer_next(&lexer);
        if (token.kind == TOKEN_NEWLINE)
            token.text = "\n";
        vector_push(arena, &tokens, token);
    }
    TokenList body = {tokens.items + start, tokens.count - start, 0};
    for (int wanted = random_between(random, 1, 3), tries = 0; wanted > 0 && tries < 100; tries++) {
        int position = random_between(random, 0, body.count - 2);
        const char *replacement = changed(arena, random, body, position);
        if (replacement) {
            body.items[position].text = replacement;
            wanted--;
        }
    }
    /* `min=` must stay one word. */
    Text result = {.arena = arena};
    for_each (token, tokens)
        text_format(&result, "%s%s", token->text, is(token, "min") || is(token, "max") ? "" : " ");
    return text_string(&result);
}

/* ---- Soundness */

/* At how many of the trial sizes the graph faults. */
static int fault_count(Arena *arena, const Graph *graph)
{
    Diagnostics ignored = {.arena = arena};
    const Externals *externals = externals_pretend(arena);
    Trials trials = {.original = graph,
                     .transformed = graph,
                     .seed = 1,
                     .step_budget = 2000,
                     .original_externals = externals,
                     .transformed_externals = externals};
    VerifyReport report;
    return trials_run(arena, &trials, &report, &ignored) ? report.faulty : INT_MAX;
}

/* How many ranges of maps are not proved free of races. */
static int doubt_count(Arena *arena, const Graph *graph)
{
    Analysis *analysis = analysis_create(arena);
    analysis_want_witnesses(analysis, false);
    int count = 0;
    GraphList family = graph_family(arena, graph);
    for_each (member, family)
        for_each_node (node, (*member)->body)
            for (int d = 0; node->kind == NODE_MAP && d < node->ranges.count; d++)
                count += !proved(
                    analysis_parallel(analysis, node, d, UPDATES_COMMUTE, (VariableList){0}));
    return count;
}

bool mutant_is_sound(Arena *arena, const Graph *mutant, const Graph *example)
{
    Diagnostics ignored = {.arena = arena};
    int faults = fault_count(arena, mutant);
    if (faults > 0 && faults > fault_count(arena, example))
        return false;
    int doubts = doubt_count(arena, mutant);
    return (doubts == 0 || doubts <= doubt_count(arena, example)) &&
           analysis_validate(analysis_create(arena), mutant, BOUNDS_OF_SOURCE, &ignored);
}
