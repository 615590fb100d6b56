/* Each axis is found on its own, by trying a statement's subscripts and iterators in turn. */
#include "transforms/order/embedding.h"

enum { SUBSCRIPT_LIMIT = 4 };
enum { TRIAL_LIMIT = 200 }; /* candidates tried for one axis */

typedef struct {
    Step *step;
    const AffineNest *nest;
    const Part *part;
    Axis *axis;
    Order order;
    bool breaks_ties;
    IndexList candidates[AFFINE_STATEMENT_LIMIT];
    int sequence[AFFINE_STATEMENT_LIMIT], count;
    int trials;
    Answer objection; /* the first: it is to the likeliest candidates */
} Search;

static const Access *first_write(const Statement *statement)
{
    for_each (access, statement->accesses)
        if (access_writes(access))
            return access;
    return NULL;
}

static bool moves(const Statement *statement, const Index *index)
{
    for_each (iterator, statement->iterators)
        if (index_mentions(index, *iterator))
            return true;
    return false;
}

static bool is_linear(const Index *index)
{
    for (int t = 0; t < index->term_count; t++)
        if (index->terms[t].atom->kind != ATOM_SYMBOL)
            return false;
    return !index->overflowed;
}

/* The subscripts of the target that move in the nest. */
static IndexList moving_subscripts(Arena *arena, const Statement *statement)
{
    const Access *target = first_write(statement);
    IndexList subscripts = {0};
    for (int d = 0; target && d < target->array->rank; d++)
        if (moves(statement, target->subscripts[d]) && is_linear(target->subscripts[d]))
            vector_push(arena, &subscripts, target->subscripts[d]);
    return subscripts;
}

static void offer(Arena *arena, IndexList *candidates, const Index *index)
{
    for_each (known, *candidates)
        if (index_equal(*known, index))
            return;
    vector_push(arena, candidates, index);
}

static IndexList candidates_of(Arena *arena, const Statement *statement, int likeliest)
{
    IndexList subscripts = moving_subscripts(arena, statement), candidates = {0};
    for (int k = 0; k < subscripts.count; k++)
        offer(arena, &candidates, subscripts.items[(likeliest + k) % subscripts.count]);
    for_each (iterator, statement->iterators)
        offer(arena, &candidates, index_symbol(arena, *iterator));
    for (int k = 0, count = candidates.count; k < count; k++) {
        offer(arena, &candidates, index_offset(arena, candidates.items[k], 1));
        offer(arena, &candidates, index_offset(arena, candidates.items[k], -1));
    }
    return candidates;
}

static bool keeps(Search *search, int first, int second)
{
    Analysis *analysis = search->step->analysis;
    bool wanted = analysis_want_witnesses(analysis, false);
    analysis_want_witnesses(analysis, wanted && !search->objection.reason);
    Answer answer =
        affine_keeps(search->nest, search->part, search->order, first, second, search->breaks_ties);
    analysis_want_witnesses(analysis, wanted);
    if (!proved(answer) && (!search->objection.reason || affine_is_past_quota(search->nest)))
        search->objection = answer;
    return proved(answer);
}

static bool assign(Search *search, int done)
{
    if (done == search->count)
        return true;
    int statement = search->sequence[done];
    for_each (candidate, search->candidates[statement]) {
        if (search->trials++ >= TRIAL_LIMIT || affine_is_past_quota(search->nest))
            return false;
        search->axis->values[statement] = *candidate;
        bool fits = keeps(search, statement, statement);
        for (int k = 0; fits && k < done; k++)
            fits = keeps(search, search->sequence[k], statement) &&
                   keeps(search, statement, search->sequence[k]);
        if (fits && assign(search, done + 1))
            return true;
    }
    return false;
}

/* The statements with the least choice go first. */
static bool search_axis(Search *search)
{
    for (int pass = 0; pass < 2; pass++)
        for (int s = 0; s < search->nest->statements.count; s++)
            if ((!search->part || search->part->conditions[s]) &&
                (search->candidates[s].count == 1) == (pass == 0))
                search->sequence[search->count++] = s;
    for (int turn = 0; turn < 2; turn++) {
        search->trials = 0;
        if (assign(search, 0))
            return true;
        search->axis->is_descending = !search->axis->is_descending;
    }
    return refuse(search->step, "along '%s', %s", search->axis->name,
                  search->objection.reason ? search->objection.reason
                                           : "the analysis ran past its quota");
}

static bool counts_down(const Statement *statement, const Index *index)
{
    for (const Node *node = statement->nodes.items[0]; node; node = node_parent(node))
        for_each (range, node->ranges) {
            int64_t coefficient;
            if (index_is_linear_in(index, range->iterator, &coefficient) && coefficient)
                return (coefficient < 0) != (range->step->constant < 0);
        }
    return false;
}

static void start_axis(Axis *axis, const Statement *dominant, const Index *value, const char *name)
{
    const Variable *symbol = index_as_symbol(value);
    axis->name = symbol ? symbol->name : name;
    axis->is_descending = counts_down(dominant, value);
}

static bool find_place(Step *step, Embedding *embedding, int dimension, const Index *subscript)
{
    const AffineNest *nest = &embedding->nest;
    Axis *axis = &embedding->place[dimension];
    Search search = {.step = step, .nest = nest, .axis = axis, .order = {{axis}, 1}};
    start_axis(axis, &nest->statements.items[embedding->dominant], subscript,
               dimension ? "column" : "row");
    for (int s = 0; s < nest->statements.count; s++)
        if (s == embedding->dominant)
            offer(step->scratch, &search.candidates[s], subscript);
        else
            search.candidates[s] =
                candidates_of(step->scratch, &nest->statements.items[s], dimension);
    return search_axis(&search);
}

/* The innermost iterator of the statement that its place does not use, or NULL. */
static Variable *free_iterator(const Embedding *embedding, int statement)
{
    VariableList iterators = embedding->nest.statements.items[statement].iterators;
    for (int k = iterators.count - 1; k >= 0; k--) {
        bool is_used = false;
        for (int d = 0; d < embedding->rank; d++)
            is_used |= index_mentions(embedding->place[d].values[statement], iterators.items[k]);
        if (!is_used)
            return iterators.items[k];
    }
    return NULL;
}

bool embedding_is_deep(const Embedding *embedding, int statement)
{
    return free_iterator(embedding, statement) != NULL;
}

static const Assignment *only_assignment(const Statement *statement)
{
    const Node *node = statement->nodes.items[0];
    bool is_one = statement->nodes.count == 1 && node->assignments.count == 1;
    return is_one && statement->privates.count == 0 ? node->assignments.items : NULL;
}

/* As the two halves of a row in LU are, and the diagonal beside the rest in Cholesky. */
static void merge_if_same(Arena *arena, Embedding *embedding, int statement, int model)
{
    const Statement *statements = embedding->nest.statements.items;
    const Assignment *mine = only_assignment(&statements[statement]);
    const Assignment *theirs = only_assignment(&statements[model]);
    if (!mine || !theirs || !mine->target || !theirs->target || mine->update != theirs->update)
        return;
    Rewriter rewriter = {.arena = arena};
    for (int d = 0; d <= embedding->rank; d++) {
        const Axis *axis = d < embedding->rank ? &embedding->place[d] : &embedding->term;
        const Variable *iterator = index_as_symbol(axis->values[model]);
        if (!iterator || !variable_list_has(statements[model].iterators, iterator))
            return;
        rewriter_set_symbol(&rewriter, iterator, axis->values[statement]);
    }
    IndexList values = {0};
    for_each (iterator, statements[model].iterators) {
        if (!table_get(&rewriter.symbols, *iterator))
            return;
        vector_push(arena, &values, rewrite_index(&rewriter, index_symbol(arena, *iterator)));
    }
    Assignment moved = rewrite_assignment(&rewriter, *theirs);
    if (!expr_equal(moved.target, mine->target) || !expr_equal(moved.value, mine->value) ||
        !expr_equal(moved.guard, mine->guard) ||
        !affine_merge(&embedding->nest, statement, model, values))
        return;
    embedding->dominant -= model > statement;
    for (int s = statement; s < embedding->nest.statements.count; s++) {
        embedding->term.values[s] = embedding->term.values[s + 1];
        for (int d = 0; d < embedding->rank; d++)
            embedding->place[d].values[s] = embedding->place[d].values[s + 1];
    }
}

static void find_own_terms(Arena *arena, Embedding *embedding)
{
    const AffineNest *nest = &embedding->nest;
    int dominant = embedding->dominant;
    for (int s = 0; s < nest->statements.count; s++) {
        Variable *iterator = free_iterator(embedding, s);
        embedding->term.values[s] =
            iterator ? index_symbol(arena, iterator) : index_constant(arena, 0);
    }
    start_axis(&embedding->term, &nest->statements.items[dominant],
               embedding->term.values[dominant], "term");
    for (int s = nest->statements.count - 1; s >= 0; s--)
        if (s != embedding->dominant && embedding_is_deep(embedding, s))
            merge_if_same(arena, embedding, s, embedding->dominant);
}

bool embedding_find(Step *step, Embedding *embedding)
{
    const AffineNest *nest = &embedding->nest;
    if (!require(step, affine_open(step->analysis, step->scratch, step->nodes[0],
                                   step_update_rule(step), &embedding->nest)))
        return false;
    if (nest->statements.count == 0)
        return refuse(step, "it is empty");
    const Statement *dominant = nest->statements.items;
    for_each (statement, nest->statements)
        if (statement->iterators.count > dominant->iterators.count)
            dominant = statement;
    embedding->dominant = (int)(dominant - nest->statements.items);
    IndexList subscripts = moving_subscripts(step->scratch, dominant);
    embedding->rank = subscripts.count;
    if (subscripts.count < 1 || subscripts.count > 2)
        return refuse(step, "its deepest statement, %s, does not write along one or two dimensions",
                      node_describe(step->scratch, dominant->nodes.items[0]));
    for (int d = 0; d < embedding->rank; d++)
        if (!find_place(step, embedding, d, subscripts.items[d]))
            return false;
    find_own_terms(step->scratch, embedding);
    return true;
}

bool embedding_find_terms(Step *step, Embedding *embedding, const Part *part, Order order)
{
    const AffineNest *nest = &embedding->nest;
    Search search = {.step = step,
                     .nest = nest,
                     .part = part,
                     .axis = &embedding->term,
                     .order = order,
                     .breaks_ties = true};
    for (int s = 0; s < nest->statements.count; s++)
        if (embedding_is_deep(embedding, s))
            offer(step->scratch, &search.candidates[s], embedding->term.values[s]);
        else
            search.candidates[s] = candidates_of(step->scratch, &nest->statements.items[s], 1);
    return search_axis(&search);
}

/* What one coordinate of a writer's place is, for the element that the read names. It is looked for
   among the sums and differences of the subscripts. */
static const Index *coordinate_at(Arena *arena, const Statement *writer, const Access *write,
                                  const Index *coordinate, const Access *read, int dimension)
{
    if (!moves(writer, coordinate))
        return coordinate;
    if (dimension == write->array->rank || dimension == SUBSCRIPT_LIMIT)
        return NULL;
    static const int signs[] = {0, 1, -1};
    for (int k = 0; k < (is_linear(read->subscripts[dimension]) ? COUNT_OF(signs) : 1); k++) {
        const Index *rest = index_subtract(
            arena, coordinate, index_scale(arena, write->subscripts[dimension], signs[k]));
        rest = coordinate_at(arena, writer, write, rest, read, dimension + 1);
        if (rest)
            return index_add(arena, rest,
                             index_scale(arena, read->subscripts[dimension], signs[k]));
    }
    return NULL;
}

/* The deepest writer knows best: another may write only the diagonal. */
bool embedding_source(Arena *arena, const Embedding *embedding, const Access *read,
                      const Index **place)
{
    int deepest = 0;
    for (int s = 0; s < embedding->nest.statements.count; s++) {
        const Statement *writer = &embedding->nest.statements.items[s];
        for_each (write, writer->accesses) {
            const Index *found[2];
            bool is_found = write->array == read->array && access_writes(write) &&
                            writer->iterators.count > deepest;
            for (int d = 0; is_found && d < embedding->rank; d++) {
                found[d] =
                    coordinate_at(arena, writer, write, embedding->place[d].values[s], read, 0);
                is_found = found[d] != NULL;
            }
            if (is_found) {
                memcpy((void *)place, (void *)found, (size_t)embedding->rank * sizeof *found);
                deepest = writer->iterators.count;
            }
        }
    }
    return deepest > 0;
}
