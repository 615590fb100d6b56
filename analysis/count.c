/* Counts, from the bounds that summing a course gives. The rest is in analysis/count/. */
#include "analysis/count/course.h"

#include "graph/rewrite.h"

#include <math.h>

/* About a tenth of a second; and for the many small questions, a hundredth. */
enum { EFFORT_LIMIT = 30000000, VOLUME_EFFORT_LIMIT = 3000000, HURRIED_EFFORT_LIMIT = 20000 };

typedef struct {
    Itinerary itinerary;
    Tally tally;
    bool is_estimate;
} Account;

const char *certainty_name(Certainty certainty)
{
    static const char *const names[] = {"exact", "at most", "at least", "estimate"};
    return names[certainty];
}

Accountant *accountant_create(Arena *arena, const Graph *graph, SymbolValueList sizes)
{
    Accountant *accountant = arena_new(arena, Accountant);
    *accountant = (Accountant){.arena = arena, .graph = graph, .sizes = sizes};
    for_each_node (node, graph->body)
        accountant->has_jumps |= node->kind == NODE_JUMP;
    Arena *scratch = arena_create(arena);
    Effects effects = region_effects(scratch, graph->body);
    for_each (access, effects.accesses)
        if (access_writes(access) && access->array->kind != VARIABLE_TRANSIENT)
            table_put(arena, &accountant->written, access->array, access->array);
    arena_destroy(scratch);
    return accountant;
}

void accountant_reveal(Accountant *accountant, const Variable *parameter, Contents contents)
{
    Arena *arena = accountant->arena;
    if (table_get(&accountant->written, parameter) ||
        (parameter->rank > 0 && type_is(parameter->type, CLASS_FLOATING)))
        return;
    Revealed *revealed = arena_new(arena, Revealed);
    *revealed = (Revealed){*variable_copy(arena, parameter), contents};
    table_put(arena, &accountant->revealed, parameter, revealed);
}

void accountant_hurry(Accountant *accountant)
{
    accountant->is_hurried = true;
}

bool accountant_evaluate(const Accountant *accountant, const Expr *expr, int64_t *value)
{
    Arena *arena = arena_create(accountant->arena);
    Rewriter rewriter = {.arena = arena};
    for_each (size, accountant->sizes)
        rewriter_set_symbol(&rewriter, size->symbol, index_constant(arena, size->value));
    expr = rewrite_expr(&rewriter, expr);
    VariableList variables = {0};
    expr_collect_variables(arena, expr, &variables);
    bool is_known = variables.count == 0 && !(expr->kind == EXPR_INDEX && expr->index->overflowed);
    if (is_known)
        *value = point_value(&(Point){0}, expr).integer;
    arena_destroy(arena);
    return is_known;
}

static Account account_for(Arena *arena, const Accountant *accountant, Question question)
{
    Account account = {.itinerary = course_plan(arena, accountant, question)};
    account.tally = course_sum(arena, account.itinerary.course, account.itinerary.depth,
                               accountant->is_hurried ? HURRIED_EFFORT_LIMIT
                               : question.array       ? VOLUME_EFFORT_LIMIT
                                                      : EFFORT_LIMIT,
                               &account.is_estimate);
    return account;
}

static Figure figure_of(const Account *account, Measure measure)
{
    double least = account->tally.least[measure], most = account->tally.most[measure];
    if (!isfinite(most))
        return (Figure){isfinite(least) && !account->is_estimate ? least : 0, CERTAINTY_AT_LEAST};
    if (account->is_estimate)
        return (Figure){round(most), CERTAINTY_ESTIMATE};
    return (Figure){most, least == most ? CERTAINTY_EXACT : CERTAINTY_AT_MOST};
}

/* Infinite if it is not known. */
static double most_of(const Account *account, Measure measure)
{
    return account->is_estimate ? INFINITY : account->tally.most[measure];
}

static double array_bytes(Arena *arena, const Accountant *accountant, const Variable *array)
{
    double bytes = type_size(array->type);
    for (int d = 0; d < array->rank; d++) {
        int64_t extent = 0;
        if (variable_is_open_in(array, d) ||
            !accountant_evaluate(accountant, expr_from_index(arena, array->shape[d]), &extent))
            return INFINITY;
        bytes *= extent > 0 ? (double)extent : 0;
    }
    return bytes;
}

/* An execution touches no more than the whole array, nor more than it accesses. */
static double bound_bytes(Arena *arena, const Accountant *accountant, Question question,
                          const Account *whole, const Reach *reach)
{
    question.array = reach->array;
    Account own = account_for(arena, accountant, question);
    double accessed = most_of(&own, reach->is_write ? MEASURE_STORED : MEASURE_LOADED);
    double executions = question.subject && !question.is_once && node_parent(question.subject)
                            ? most_of(whole->is_estimate ? &own : whole, MEASURE_EXECUTIONS)
                            : 1;
    return fmin(accessed, executions * array_bytes(arena, accountant, reach->array));
}

static Figure count_distinct(Arena *arena, const Accountant *accountant, Question question,
                             const Account *whole)
{
    ReachList reaches = distinct_find(arena, &whole->itinerary);
    double sure = 0, most = 0;
    for_each (reach, reaches) {
        double bytes = reach->elements.value * type_size(reach->array->type);
        if (reach->elements.certainty == CERTAINTY_EXACT)
            sure += bytes;
        else
            bytes = fmin(bytes, bound_bytes(arena, accountant, question, whole, reach));
        most += bytes;
    }
    if (!isfinite(most))
        return (Figure){sure, CERTAINTY_AT_LEAST};
    return (Figure){most, most == sure ? CERTAINTY_EXACT : CERTAINTY_AT_MOST};
}

static Counts count(Accountant *accountant, Question question)
{
    Arena *arena = arena_create(accountant->arena);
    Account account = account_for(arena, accountant, question);
    Counts counts = {
        .flops = figure_of(&account, MEASURE_FLOPS),
        .integer_operations = figure_of(&account, MEASURE_INTEGER_OPERATIONS),
        .loaded = figure_of(&account, MEASURE_LOADED),
        .stored = figure_of(&account, MEASURE_STORED),
        .distinct = accountant->is_hurried ? (Figure){0, CERTAINTY_AT_LEAST}
                                           : count_distinct(arena, accountant, question, &account),
        .executions = figure_of(&account, MEASURE_EXECUTIONS),
    };
    arena_destroy(arena);
    return counts;
}

Counts count_graph(Accountant *accountant)
{
    return count(accountant, (Question){0});
}

Counts count_node(Accountant *accountant, const Node *node)
{
    return count(accountant, (Question){.subject = node});
}

Counts count_execution(Accountant *accountant, const Node *node)
{
    return count(accountant, (Question){.subject = node, .is_once = true});
}

Figure count_volume(Accountant *accountant, const Node *node, const Variable *array, bool is_write)
{
    Arena *arena = arena_create(accountant->arena);
    Account account = account_for(
        arena, accountant, (Question){.subject = node, .array = array, .updates_only_store = true});
    arena_destroy(arena);
    return figure_of(&account, is_write ? MEASURE_STORED : MEASURE_LOADED);
}
