/* Who runs each statement of a region, and where threads wait for each other.

   Inside a region every thread follows the control flow and computes its own copy of the scalars.
   The first thread runs what else lies between the shared loops. A barrier stands wherever two
   threads could otherwise touch one variable, one of them writing. */
#include "codegen/regions.h"

/* What has been done to a variable since the last barrier. */
enum { ALL_READ = 1, ALL_WROTE = 2, FIRST_READ = 4, FIRST_WROTE = 8 };

typedef struct {
    unsigned done;
} History;

/* NULL for what no other thread can reach. */
static const void *memory_of(const Builder *builder, const Summary *summary, const Variable *array)
{
    const Slot *slot = table_get(&builder->former->slots, array);
    if (slot)
        return slot;
    return table_get(&summary->inside, array) || table_get(&builder->privates, array) ? NULL
                                                                                      : array;
}

static void remember(Arena *arena, Table *pending, const void *memory, unsigned done)
{
    History *history = table_get(pending, memory);
    if (!history)
        table_put(arena, pending, memory, history = arena_new(arena, History));
    history->done |= done;
}

static void remember_all(Arena *arena, Table *pending, const Table *more)
{
    for_each (entry, more->entries)
        remember(arena, pending, entry->key, ((const History *)entry->value)->done);
}

static void append_barrier(Builder *builder, StatementList *out)
{
    Statement *last = out->count ? out->items[out->count - 1] : NULL;
    if (last && last->kind == STATEMENT_PARALLEL)
        last->team->is_awaited = true;
    else
        vector_push(builder->arena, out, tree_statement(builder->arena, STATEMENT_BARRIER));
    builder->barrier_count++;
}

/* Appends a barrier if what comes next needs one, and records what it does. */
static void make_way(Builder *builder, const Summary *next, bool is_first_only, Table *pending,
                     StatementList *out)
{
    unsigned others = is_first_only ? ALL_READ | ALL_WROTE : ~0U, met = 0;
    for_each (entry, next->usages.entries) {
        const Usage *usage = entry->value;
        const void *memory = memory_of(builder, next, usage->array);
        const History *history = memory ? table_get(pending, memory) : NULL;
        if (history)
            met |= history->done & others & (usage->is_written ? ~0U : ALL_WROTE | FIRST_WROTE);
    }
    if (met) {
        append_barrier(builder, out);
        *pending = (Table){0};
    }
    for_each (entry, next->usages.entries) {
        const Usage *usage = entry->value;
        const void *memory = memory_of(builder, next, usage->array);
        unsigned by_all = usage->is_written ? ALL_WROTE : ALL_READ;
        unsigned by_first = usage->is_written ? FIRST_WROTE : FIRST_READ;
        if (memory)
            remember(builder->arena, pending, memory, is_first_only ? by_first : by_all);
    }
}

static Summary summary_of_test(Arena *arena, const Statement *statement)
{
    return summary_of_one(arena, tree_if(arena, statement->condition, (StatementList){0}));
}

/* ---- Building */

/* Moves a declaration before the region unless each thread can have its own. Returns what stays in
   its place, which may be nothing. A shared scalar that starts as a literal, as a reduction does,
   is added to `resets`: starting it afresh after its last use can wait for a barrier that is there.
 */
static Statement *settle(Builder *builder, Statement *declaration, bool outlives,
                         StatementList *resets)
{
    Arena *arena = builder->arena;
    Variable *variable = declaration->variable;
    if (variable->rank == 0 && !outlives && !table_get(&builder->shared, variable)) {
        table_put(arena, &builder->privates, variable, declaration);
        return declaration;
    }
    vector_push(arena, &builder->hoisted, declaration);
    if (variable->rank > 0)
        return NULL;
    Statement *store =
        tree_assign(arena, expr_variable(arena, variable), OP_NONE, declaration->value);
    if (declaration->value->kind != EXPR_LITERAL) {
        declaration->value = expr_integer(arena, variable->type, 0);
        return store;
    }
    if (builder->loop)
        vector_push(arena, resets, store);
    return NULL;
}

static bool is_for_all(const Builder *builder, const Statement *statement)
{
    if (statement->kind == STATEMENT_ASSIGN)
        return statement->target && table_get(&builder->privates, statement->target->variable);
    return statement->kind == STATEMENT_DECLARE || statement->kind == STATEMENT_BREAK ||
           statement->kind == STATEMENT_PARALLEL;
}

static void append_for_first(Arena *arena, Statement *statement, StatementList *out)
{
    if (!out->count || out->items[out->count - 1]->kind != STATEMENT_FIRST || statement->comment) {
        vector_push(arena, out, tree_statement(arena, STATEMENT_FIRST));
        out->items[out->count - 1]->comment = statement->comment;
        statement->comment = NULL;
    }
    vector_push(arena, &out->items[out->count - 1]->body, statement);
}

/* Variable -> the last item of the list that touches it. */
static Table find_last_uses(Arena *arena, StatementList list)
{
    Table uses = {0};
    for_each (item, list) {
        Summary summary = summary_of_one(arena, *item);
        for_each (entry, summary.usages.entries)
            table_put(arena, &uses, entry->key, item);
    }
    return uses;
}

/* Appends the resets that need no barrier, of scalars that nothing uses from `item` on. */
static void append_resets(Builder *builder, StatementList *resets, const Table *last_uses,
                          Statement *const *item, Table *pending, StatementList *out)
{
    for (int k = resets->count - 1; k >= 0; k--) {
        const Variable *scalar = resets->items[k]->target->variable;
        Statement *const *last = table_get(last_uses, scalar);
        if ((last && last >= item) || table_get(pending, scalar))
            continue;
        remember(builder->arena, pending, scalar, FIRST_WROTE);
        append_for_first(builder->arena, resets->items[k], out);
        vector_remove(resets, k);
    }
}

static StatementList build_list(Builder *builder, StatementList list, bool outlives,
                                Table *pending);

static void build_followed(Builder *builder, Statement *statement, Table *pending,
                           StatementList *out)
{
    Arena *arena = builder->arena;
    Summary test = summary_of_test(arena, statement);
    make_way(builder, &test, false, pending, out);
    Table otherwise = {0};
    if (statement->kind == STATEMENT_IF)
        remember_all(arena, &otherwise, pending);
    statement->body = build_list(builder, statement->body, false, pending);
    statement->otherwise = build_list(builder, statement->otherwise, false, &otherwise);
    remember_all(arena, pending, &otherwise);
    vector_push(arena, out, statement);
}

/* With `outlives`, what the list declares may be used after the region. */
static StatementList build_list(Builder *builder, StatementList list, bool outlives, Table *pending)
{
    Arena *arena = builder->arena;
    StatementList out = {0}, resets = {0};
    Table last_uses = find_last_uses(arena, list);
    const char *comment = NULL;
    for_each (item, list) {
        Statement *statement = *item;
        comment = statement->comment ? statement->comment : comment;
        statement->comment = NULL;
        if (statement->kind == STATEMENT_DECLARE)
            statement = settle(builder, statement, outlives, &resets);
        if (!statement)
            continue;
        statement->comment = comment;
        comment = NULL;
        Summary summary = summary_of_one(arena, statement);
        if (regions_follow(statement, &summary)) {
            build_followed(builder, statement, pending, &out);
            continue;
        }
        bool is_first_only = !is_for_all(builder, statement);
        make_way(builder, &summary, is_first_only, pending, &out);
        append_resets(builder, &resets, &last_uses, item, pending, &out);
        if (is_first_only)
            append_for_first(arena, statement, &out);
        else
            vector_push(arena, &out, statement);
    }
    for_each (reset, resets) {
        Summary summary = summary_of_one(arena, *reset);
        make_way(builder, &summary, true, pending, &out);
        append_for_first(arena, *reset, &out);
    }
    return out;
}

void barriers_for_loop(Builder *builder, Statement *loop)
{
    Table pending = {0};
    Summary test = summary_of_test(builder->arena, loop);
    make_way(builder, &test, false, &pending, NULL);
    loop->body = build_list(builder, loop->body, false, &pending);
    append_barrier(builder, &loop->body);
}

StatementList barriers_for_run(Builder *builder, StatementList run)
{
    return build_list(builder, run, true, &(Table){0});
}
