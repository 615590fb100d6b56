/* Choosing what to store, by a local search. What one form saves depends on the others: once a
   derivative is stored, its terms save nothing. So each trial counts the whole grid again. */
#include "transforms/redundancy/choice.h"

#include "analysis/cost.h"

#include <stdlib.h>

enum {
    COST_OF_DIVISION = 8,
    COST_OF_CALL = 40,
    LINE_DISCOUNT = 4, /* an array that lacks an axis of the grid stays in the cache */
    CANDIDATE_LIMIT = 96,
    VISIT_LIMIT = 20000000, /* the search settles for what it has after so many */
    HUGE_COST = 1 << 24,
};

typedef struct {
    Form *form;
    CopyList copies;
    int64_t cost;    /* of one copy as a tree, and so an upper bound */
    bool is_topmost; /* a copy is used by something that cannot be stored */
} Candidate;

typedef struct {
    Grid *grid;
    Purpose purpose;
    int64_t gain, bytes;
    Candidate *by_number;
    VECTOR(Candidate *) candidates;
    int64_t visits;
} Search;

/* What does not vary along the last range is computed once a row. */
static int64_t own_cost(const Grid *grid, const Copy *copy)
{
    if (!(copy->form->axes >> (grid->rank - 1)))
        return 0;
    if (copy->operands.count == 0)
        return copy->expr->operand_count ? (int64_t)cost_of_expr(copy->expr) : 1;
    Operator op = copy->op;
    if (op == OP_SQRT || (op >= OP_DIVIDE && op <= OP_REMAINDER))
        return COST_OF_DIVISION;
    bool is_call = (op >= OP_CBRT && op <= OP_TGAMMA) || (op >= OP_POW && op <= OP_FMOD) ||
                   (!op && copy->expr->kind == EXPR_CALL);
    return is_call ? COST_OF_CALL : 1;
}

static bool is_whole(const Grid *grid, const Form *form)
{
    return form->axes == (1U << grid->rank) - 1;
}

static bool can_store(const Search *search, const Copy *copy)
{
    const Form *form = copy->form;
    return form->is_steady && form->axes && form->type != TYPE_BOOL &&
           (copy->operands.count || copy->expr->operand_count) &&
           (search->purpose == STORE_INVARIANTS
                ? form->is_invariant && (search->grid->swept >> form->axes & 1)
                : is_whole(search->grid, form));
}

static int64_t price(const Search *search, const Form *form)
{
    return is_whole(search->grid, form) ? search->gain : search->gain / LINE_DISCOUNT;
}

/* ---- Counting */

static int64_t count_copy(Search *search, Copy *copy, bool uses_stores)
{
    if (copy->visit == search->grid->visit)
        return 0;
    copy->visit = search->grid->visit;
    search->visits++;
    if (uses_stores && copy->form->is_chosen)
        return 1;
    int64_t cost = own_cost(search->grid, copy);
    for_each (operand, copy->operands)
        cost += count_copy(search, *operand, uses_stores);
    return cost;
}

static int64_t count_operations(Search *search)
{
    int64_t total = 0;
    for_each (body, search->grid->bodies) {
        search->grid->visit++;
        for_each (line, body->lines)
            total += line->value ? count_copy(search, line->value, true) : 0;
    }
    for_each (candidate, search->candidates)
        if (search->purpose == STORE_SHIFTS && (*candidate)->form->is_chosen) {
            search->grid->visit++;
            total += 1 + count_copy(search, (*candidate)->copies.items[0], false);
        }
    return total;
}

/* Of two choices that are otherwise equal, the one with less storage is better. */
static int64_t objective(Search *search)
{
    int64_t total = count_operations(search), bytes = 0;
    for_each (candidate, search->candidates) {
        const Form *form = (*candidate)->form;
        total += form->is_chosen ? price(search, form) : 0;
        bytes += form->is_chosen && is_whole(search->grid, form) ? type_size(form->type) : 0;
    }
    if (bytes > search->bytes)
        total += (bytes - search->bytes) * HUGE_COST;
    return total * 4096 + bytes;
}

/* ---- Candidates */

/* Lists the copies of each form that are in use. A copy is visited once for all bodies. */
static void survey(Search *search, Copy *copy, bool is_topmost)
{
    Candidate *candidate = &search->by_number[copy->form->number];
    candidate->is_topmost |= is_topmost;
    if (copy->visit == search->grid->visit)
        return;
    copy->visit = search->grid->visit;
    candidate->form = copy->form;
    vector_push(search->grid->arena, &candidate->copies, copy);
    if (copy->form->is_chosen)
        return;
    int64_t cost = own_cost(search->grid, copy);
    for_each (operand, copy->operands) {
        survey(search, *operand, !can_store(search, copy));
        cost += search->by_number[(*operand)->form->number].cost;
    }
    candidate->cost = cost < HUGE_COST ? cost : HUGE_COST;
}

static void survey_all(Search *search)
{
    Grid *grid = search->grid;
    search->by_number = arena_array(grid->arena, Candidate, grid->form_count + 1);
    grid->visit++;
    for_each (body, grid->bodies)
        for_each (line, body->lines)
            if (line->value)
                survey(search, line->value, true);
}

static int compare_promise(const void *left, const void *right)
{
    const Candidate *one = *(Candidate *const *)left, *other = *(Candidate *const *)right;
    int64_t more = other->cost * other->copies.count - one->cost * one->copies.count;
    return more ? (more > 0) - (more < 0) : one->form->number - other->form->number;
}

static void list_candidates(Search *search)
{
    survey_all(search);
    for (int number = 1; number <= search->grid->form_count; number++) {
        Candidate *candidate = &search->by_number[number];
        int saved = search->purpose == STORE_SHIFTS
                        ? candidate->copies.count - 1
                        : candidate->copies.count * search->grid->bodies.count;
        if (saved > 0 && can_store(search, candidate->copies.items[0]) &&
            candidate->cost * saved > price(search, candidate->form))
            vector_push(search->grid->arena, &search->candidates, candidate);
    }
    if (search->candidates.count > 1)
        qsort(search->candidates.items, (size_t)search->candidates.count, sizeof(Candidate *),
              compare_promise);
    if (search->candidates.count > CANDIDATE_LIMIT)
        search->candidates.count = CANDIDATE_LIMIT;
}

/* ---- Searching */

/* Adds or drops the one form that helps most, while one helps. */
static int64_t descend(Search *search)
{
    int64_t least = objective(search);
    while (search->visits < VISIT_LIMIT) {
        Form *best = NULL;
        for_each (candidate, search->candidates) {
            Form *form = (*candidate)->form;
            form->is_chosen = !form->is_chosen;
            int64_t value = objective(search);
            form->is_chosen = !form->is_chosen;
            if (value < least) {
                least = value;
                best = form;
            }
        }
        if (!best)
            break;
        best->is_chosen = !best->is_chosen;
    }
    return least;
}

/* From nothing, the search finds each costly call. From the largest invariants, it finds products
   of calls, which may be fewer. */
static void try_topmost(Search *search, int64_t to_beat)
{
    bool *was_chosen = arena_array(search->grid->arena, bool, search->candidates.count);
    for (int k = 0; k < search->candidates.count; k++) {
        Candidate *candidate = search->candidates.items[k];
        was_chosen[k] = candidate->form->is_chosen;
        candidate->form->is_chosen = candidate->is_topmost;
    }
    if (descend(search) >= to_beat)
        for (int k = 0; k < search->candidates.count; k++)
            search->candidates.items[k]->form->is_chosen = was_chosen[k];
}

static int compare_shifts(const void *left, const void *right)
{
    return shift_compare(&(*(Copy *const *)left)->shift, &(*(Copy *const *)right)->shift);
}

Choice choice_make(Grid *grid, Purpose purpose, int64_t gain, int64_t bytes)
{
    Search search = {grid, purpose, gain, bytes, .visits = 0};
    list_candidates(&search);
    Choice choice = {.before = count_operations(&search)};
    int64_t least = descend(&search);
    if (purpose == STORE_INVARIANTS)
        try_topmost(&search, least);
    choice.after = count_operations(&search);
    survey_all(&search);
    for (int number = 1; number <= grid->form_count; number++) {
        const Candidate *used = &search.by_number[number];
        if (!used->form || !used->form->is_chosen)
            continue;
        qsort(used->copies.items, (size_t)used->copies.count, sizeof(Copy *), compare_shifts);
        vector_push(grid->arena, &choice.forms, (Chosen){used->form, used->copies});
    }
    return choice;
}
