/* One start of the threads for several shared loops: those that follow each other, or those in the
   body of a sequential loop.

   Inside a region every thread follows the control flow and computes its own copy of the scalars.
   The first thread runs what else lies between the shared loops. A barrier stands wherever two
   threads could otherwise touch one variable, one of them writing. */
#include "codegen/passes.h"

#include <limits.h>

enum {
    TEAM_LIMIT = 12,        /* in a region, which has one test of its work for them all */
    BARRIERS_PER_START = 6, /* so many are paid for by the work that pays for starting threads */
};

/* What has been done to a variable since the last barrier. */
enum { ALL_READ = 1, ALL_WROTE = 2, FIRST_READ = 4, FIRST_WROTE = 8 };

typedef struct {
    Arena *arena;
    Table slots; /* array -> the part of the workspace that it may share with others */
} Former;

typedef struct {
    Former *former;
    Arena *arena;
    Team *team;
    const Summary *loop; /* of the sequential loop that the region is, or NULL */
    SymbolSpanList spans;
    int team_count, barrier_count;
    int degree, heavy_count; /* the highest of any team's work, and the teams that have it */
    Table shared;            /* the scalars declared inside that cannot be private */
    Table privates;          /* those that are */
    StatementList hoisted;   /* declarations that move before the region */
} Builder;

static bool is_scalar(const Variable *variable)
{
    return variable->rank == 0 && variable->kind != VARIABLE_ARGUMENT;
}

/* Whether every thread enters the statement, whose parts are then treated one by one. */
static bool is_followed(const Statement *statement, const Summary *summary)
{
    if (statement->kind != STATEMENT_IF &&
        (statement->kind != STATEMENT_BLOCK || statement->is_vector))
        return false;
    if (summary->has_team || summary->has_jump)
        return true;
    for_each (entry, summary->usages.entries) {
        const Usage *usage = entry->value;
        if (usage->is_written && !is_scalar(usage->array))
            return false;
    }
    return !summary->has_loop;
}

/* ---- Which statements may be in a region */

/* Whether control only leaves it at its end. The jumps in a shared loop stay there. */
static bool is_closed(const Statement *statement)
{
    if (statement->place == PLACE_HEAP || statement->kind == STATEMENT_RETURN ||
        statement->kind == STATEMENT_GOTO || statement->kind == STATEMENT_LABEL)
        return false;
    for_each (inner, statement->body)
        if (statement->kind != STATEMENT_PARALLEL && !is_closed(*inner))
            return false;
    for_each (inner, statement->otherwise)
        if (!is_closed(*inner))
            return false;
    return true;
}

/* A count that data decides may be far below its bound, and so tells nothing. */
static const Index *bound_count(const Builder *builder, const Index *count)
{
    for_each (span, builder->spans)
        if (span->low && span->low->has_value && index_mentions(count, span->symbol))
            return NULL;
    return bounds_above(builder->arena, count, builder->spans);
}

/* Whether it has a constant bound, or the look of `n - 4 * (n // 4)`, which unrolling leaves. */
static bool is_short(const Index *count)
{
    for (int k = 0; k < count->term_count; k++) {
        const Term *term = &count->terms[k];
        if (term->atom->kind == ATOM_QUOTIENT && term->coefficient < -1 &&
            term->coefficient > INT64_MIN && index_is(term->atom->operands[1], -term->coefficient))
            return true;
    }
    return bounds_constant(count, &(int64_t){0});
}

/* How many counts that are not short the work is a product of. */
static int degree_of(Work work)
{
    int highest = 0;
    for_each (term, work) {
        int degree = 0;
        for_each (count, term->counts)
            degree += !is_short(*count);
        highest = degree > highest ? degree : highest;
    }
    return highest;
}

/* Light loops cost a barrier each in a region, and nothing outside it. */
static bool pays(const Builder *builder)
{
    return 2 * builder->heavy_count > builder->team_count;
}

static bool have_same_size(const Team *left, const Team *right)
{
    return left->schedule.thread_count == right->schedule.thread_count &&
           (left->thread_limit && right->thread_limit
                ? index_equal(left->thread_limit, right->thread_limit)
                : left->thread_limit == right->thread_limit);
}

static bool admit_team(Builder *builder, const Team *team)
{
    Team *whole = builder->team;
    if (team->copies.count > 0 || builder->team_count == TEAM_LIMIT ||
        (builder->team_count > 0 && !have_same_size(team, whole)))
        return false;
    builder->team_count++;
    int degree = team->is_guarded ? degree_of(team->work) : INT_MAX;
    if (degree > builder->degree) {
        builder->degree = degree;
        builder->heavy_count = 0;
    }
    builder->heavy_count += degree == builder->degree;
    whole->schedule.thread_count = team->schedule.thread_count;
    whole->thread_limit = team->thread_limit;
    whole->has_slices |= team->has_slices;
    whole->is_guarded &= team->is_guarded;
    for (int k = 0; team->is_guarded && k < team->work.count; k++) {
        WorkTerm term = {.coefficient = team->work.items[k].coefficient};
        for_each (count, team->work.items[k].counts) {
            const Index *most = bound_count(builder, *count);
            if (!most)
                return false;
            vector_push(builder->arena, &term.counts, most);
        }
        work_add(builder->arena, &whole->work, term);
    }
    return true;
}

static bool admit(Builder *builder, Statement *statement);

static bool admit_list(Builder *builder, StatementList list)
{
    int depth = builder->spans.count;
    bool fits = true;
    for_each (statement, list)
        fits = fits && admit(builder, *statement);
    builder->spans.count = depth;
    return fits;
}

static void share_written(Builder *builder, const Summary *summary)
{
    for_each (entry, summary->usages.entries) {
        const Usage *usage = entry->value;
        if (usage->is_written && is_scalar(usage->array))
            table_put(builder->arena, &builder->shared, usage->array, usage);
    }
}

/* Adds the statement's work to the region's, and finds the scalars that threads must share. */
static bool admit(Builder *builder, Statement *statement)
{
    Summary summary = summary_of_one(builder->arena, statement);
    if (summary.has_callback || summary.has_address || statement->lane || !is_closed(statement))
        return false;
    if (is_followed(statement, &summary)) {
        /* Work that is seldom done must not pay for the barriers of every iteration. */
        if (summary.has_team && builder->loop && statement->condition &&
            !summary_keeps_expr(builder->loop, statement->condition))
            return false;
        return admit_list(builder, statement->body) && admit_list(builder, statement->otherwise);
    }
    switch (statement->kind) {
    case STATEMENT_DECLARE:
        bounds_enter(builder->arena, &builder->spans, statement);
        return true;
    case STATEMENT_ASSIGN:
        return true;
    case STATEMENT_BREAK:
        return builder->loop != NULL;
    case STATEMENT_CONTINUE:
        return false;
    case STATEMENT_PARALLEL:
        share_written(builder, &summary);
        return admit_team(builder, statement->team);
    default:
        share_written(builder, &summary);
        return !summary.has_team;
    }
}

/* ---- Barriers */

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
        if (is_followed(statement, &summary)) {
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

static Builder builder_start(Former *former)
{
    Builder builder = {.former = former, .arena = former->arena};
    builder.team = arena_new(former->arena, Team);
    builder.team->is_guarded = true;
    return builder;
}

static void append_region(Builder *builder, StatementList body, StatementList *out)
{
    Statement *region = tree_statement(builder->arena, STATEMENT_REGION);
    region->body = body;
    region->team = builder->team;
    if (builder->barrier_count > BARRIERS_PER_START)
        for_each (term, region->team->work)
            term->coefficient = term->coefficient * BARRIERS_PER_START / builder->barrier_count;
    tree_extend(builder->arena, out, builder->hoisted);
    vector_push(builder->arena, out, region);
}

static bool form_around_loop(Former *former, Statement *loop, StatementList *out)
{
    Arena *arena = former->arena;
    if (loop->kind != STATEMENT_FOR && loop->kind != STATEMENT_WHILE)
        return false;
    Summary summary = summary_of_one(arena, loop);
    Builder builder = builder_start(former);
    builder.loop = &summary;
    bounds_enter(arena, &builder.spans, loop);
    if (!summary.has_team || summary.has_callback || summary.has_address ||
        !admit_list(&builder, loop->body) || !pays(&builder))
        return false;
    Table pending = {0};
    Summary test = summary_of_test(arena, loop);
    make_way(&builder, &test, false, &pending, NULL);
    loop->body = build_list(&builder, loop->body, false, &pending);
    append_barrier(&builder, &loop->body);

    const char *comment = loop->comment;
    loop->comment = NULL;
    append_region(&builder, tree_list(arena, loop), out);
    out->items[out->count - 1 - builder.hoisted.count]->comment = comment;
    return true;
}

/* How many statements, from the first of the list to a later shared loop, may be one region. */
static int run_length(Former *former, StatementList list)
{
    Builder trial = builder_start(former);
    int length = 0;
    for (int k = 0; k < list.count; k++) {
        Statement *statement = list.items[k];
        int team_count = trial.team_count;
        bool is_constant =
            statement->kind == STATEMENT_DECLARE && statement->variable->kind == VARIABLE_SYMBOL;
        if (is_constant || !admit(&trial, statement))
            break;
        if (k > 0 && trial.team_count > team_count && pays(&trial))
            length = k + 1;
    }
    return length;
}

/* Returns how many statements it took. */
static int form_around_run(Former *former, StatementList list, StatementList *out)
{
    list.count = list.items[0]->kind == STATEMENT_PARALLEL ? run_length(former, list) : 0;
    if (list.count == 0)
        return 0;
    Builder builder = builder_start(former);
    Table pending = {0};
    admit_list(&builder, list);
    append_region(&builder, build_list(&builder, list, true, &pending), out);
    return list.count;
}

static void form(Former *former, StatementList *list)
{
    StatementList out = {0};
    for (int k = 0; k < list->count;) {
        StatementList rest = {.items = list->items + k, .count = list->count - k};
        Statement *statement = rest.items[0];
        int taken =
            form_around_loop(former, statement, &out) ? 1 : form_around_run(former, rest, &out);
        k += taken ? taken : 1;
        if (taken)
            continue;
        if (statement->kind != STATEMENT_PARALLEL) {
            form(former, &statement->body);
            form(former, &statement->otherwise);
        }
        vector_push(former->arena, &out, statement);
    }
    *list = out;
}

static void find_slots(Former *former, StatementList list)
{
    for_each (item, list) {
        const Statement *statement = *item;
        if (statement->slot && !statement->slot->is_per_thread)
            table_put(former->arena, &former->slots, statement->variable, statement->slot);
        find_slots(former, statement->body);
        find_slots(former, statement->otherwise);
    }
}

void regions_form(Program *program)
{
    Former former = {.arena = program->arena};
    find_slots(&former, program->body);
    form(&former, &program->body);
}
