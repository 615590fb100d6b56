/* One start of the threads for several shared loops: those that follow each other, or those in the
   body of a sequential loop. */
#include "codegen/regions.h"

#include <limits.h>

enum {
    TEAM_LIMIT = 12,        /* in a region, which has one test of its work for them all */
    BARRIERS_PER_START = 6, /* so many are paid for by the work that pays for starting threads */
};

bool regions_follow(const Statement *statement, const Summary *summary)
{
    if (statement->kind != STATEMENT_IF &&
        (statement->kind != STATEMENT_BLOCK || statement->is_vector))
        return false;
    if (summary->has_team || summary->has_jump)
        return true;
    for_each (entry, summary->usages.entries) {
        const Usage *usage = entry->value;
        if (usage->is_written && tree_is_in_memory(usage->array))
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
        if (usage->is_written && !tree_is_in_memory(usage->array))
            table_put(builder->arena, &builder->shared, usage->array, usage);
    }
}

/* Adds the statement's work to the region's, and finds the scalars that threads must share. */
static bool admit(Builder *builder, Statement *statement)
{
    Summary summary = summary_of_one(builder->arena, statement);
    if (summary.has_callback || summary.has_address || statement->lane || !is_closed(statement))
        return false;
    if (regions_follow(statement, &summary)) {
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

/* ---- Forming them */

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
    barriers_for_loop(&builder, loop);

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
    admit_list(&builder, list);
    append_region(&builder, barriers_for_run(&builder, list), out);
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
