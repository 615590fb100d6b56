/* Which neighbours of a product may run inside its tiles. */
#include "transforms/product/ends.h"

#include "graph/print.h"
#include "transforms/uses.h"

typedef struct {
    Step *step;
    Arena *arena;
    const Product *product;
    VariableList free; /* the iterators that move the result */
    Domain face;       /* on those */
    /* Array -> its element that belongs to a point of the face, for each that a nest writes. */
    Table owned;
} Finder;

/* Each element then meets the first and the last block of the depth, and no sum is empty unless all
   are. */
static bool find_face(Finder *finder)
{
    const Product *product = finder->product;
    for_each (iterator, product->iterators)
        if (expr_mentions(product->update.target, *iterator))
            vector_push(finder->arena, &finder->free, *iterator);
    for_each (index, product->points) {
        bool has[2] = {false, false};
        for_each (iterator, product->iterators)
            has[variable_list_has(finder->free, *iterator)] |= index_mentions(*index, *iterator);
        if (has[0] && has[1])
            return refuse(finder->step, "the range of its sum differs from element to element, so "
                                        "it can have no prologue or epilogue");
        if (has[1])
            vector_push(finder->arena, &finder->face, *index);
    }
    return true;
}

/* The one of the iterators that the index mentions, if it moves by one with it. */
static Variable *sole_mover(const Index *index, VariableList iterators, int64_t *pace)
{
    Variable *mover = NULL;
    for_each (iterator, iterators) {
        if (!index_mentions(index, *iterator))
            continue;
        if (mover || !index_is_linear_in(index, *iterator, pace) || (*pace != 1 && *pace != -1))
            return NULL;
        mover = *iterator;
    }
    return index->has_value ? NULL : mover;
}

/* Pairs the nest's iterators with the product's, one to one, so that the access is to `owned`. */
static bool pair_iterators(Finder *finder, Band band, const Access *access, const Expr *owned,
                           Visit *visit)
{
    Arena *arena = finder->step->graph->arena;
    VariableList own = {0}, paired = {0};
    for_each (dimension, band)
        vector_push(finder->arena, &own, dimension->range->iterator);
    visit->bindings.count = 0;
    for (int axis = 0; axis < access->array->rank; axis++) {
        int64_t pace = 0, other_pace = 0;
        Variable *iterator = sole_mover(access->subscripts[axis], own, &pace);
        Variable *other = sole_mover(owned->subscripts[axis], finder->free, &other_pace);
        if (!iterator || !other || variable_list_has(paired, iterator) ||
            variable_list_has(paired, other))
            continue;
        const Index *gap = index_subtract(arena, owned->subscripts[axis], access->subscripts[axis]);
        const Index *value =
            index_add(arena, index_symbol(arena, iterator), index_scale(arena, gap, pace));
        vector_push(finder->arena, &visit->bindings, (Binding){iterator, value});
        vector_push(finder->arena, &paired, iterator);
        vector_push(finder->arena, &paired, other);
    }
    return visit->bindings.count == own.count && own.count == finder->free.count;
}

static Rewriter to_product(Arena *arena, const Visit *visit)
{
    Rewriter rewriter = {.arena = arena};
    for_each (binding, visit->bindings)
        rewriter_set_symbol(&rewriter, binding->symbol, binding->value);
    return rewriter;
}

static const Expr *element_of(Arena *arena, const Visit *visit, const Access *access)
{
    Rewriter rewriter = to_product(arena, visit);
    return rewrite_expr(&rewriter, expr_element(arena, access->array, access->subscripts));
}

static bool covers_face(Finder *finder, Band band, const Visit *visit)
{
    Arena *arena = finder->arena;
    Rewriter rewriter = to_product(arena, visit);
    const Expr *in_face = domain_condition(arena, finder->face), *in_nest = NULL;
    for_each (dimension, band) {
        Range range = rewrite_range(&rewriter, *dimension->range);
        const Index *value = rewrite_index(&rewriter, index_symbol(arena, range.iterator));
        in_nest = expr_and(arena, in_nest, range_membership(arena, &range, value));
    }
    const Expr *same = expr_or(arena, expr_and(arena, in_face, in_nest),
                               expr_and(arena, expr_not(arena, in_face), expr_not(arena, in_nest)));
    return proved(analysis_holds(finder->step->analysis, finder->step->nodes[0], same));
}

static bool is_plain(const Region *body, const Effects *effects)
{
    for_each_node (node, body)
        if (node->kind != NODE_STATE && node->kind != NODE_TASKLET && node->kind != NODE_BRANCH)
            return false;
    for_each (access, effects->accesses)
        if (access->is_exposed)
            return false;
    return !body->is_machine && !effects->callback;
}

static bool find_visit(Finder *finder, Node *nest, Visit *visit)
{
    Step *step = finder->step;
    const char *name = node_describe(finder->arena, nest);
    if (!(KIND(nest->kind) & KIND_ITERATION) || nest->ranges.count == 0)
        return refuse(step, "%s is not a nest over the elements of the result", name);
    Band band = band_from(finder->arena, nest);
    Effects effects = node_effects(finder->arena, nest);
    *visit = (Visit){.nest = nest, .body = band.items[band.count - 1].node->body};
    if (!is_plain(visit->body, &effects))
        return refuse(step, "%s holds more than assignments and branches", name);
    bool is_paired = false;
    for_each (access, effects.accesses) {
        const Expr *owned = table_get(&finder->owned, access->array);
        is_paired = is_paired || (owned && pair_iterators(finder, band, access, owned, visit));
    }
    if (!is_paired || !covers_face(finder, band, visit))
        return refuse(step, "%s does not run over just the elements of the result", name);
    for_each (access, effects.accesses)
        if (access_writes(access) && !variable_is_inside(access->array, nest) &&
            !table_get(&finder->owned, access->array))
            table_put(finder->arena, &finder->owned, access->array,
                      element_of(finder->arena, visit, access));
    return true;
}

/* Whether the subscripts tell the point of the face, so that no two points share the element. */
static bool tells_point(const Finder *finder, const Expr *element)
{
    VariableList told = {0};
    for (int axis = 0; axis < element->variable->rank; axis++) {
        int64_t pace = 0;
        Variable *mover = sole_mover(element->subscripts[axis], finder->free, &pace);
        if (element->subscripts[axis]->has_value)
            return false;
        if (mover && !variable_list_has(told, mover))
            vector_push(finder->arena, &told, mover);
    }
    return told.count == finder->free.count;
}

static bool require_own_elements(Finder *finder, VisitList visits)
{
    Arena *arena = finder->arena;
    for_each (visit, visits) {
        Effects effects = node_effects(arena, visit->nest);
        for_each (access, effects.accesses) {
            const Expr *owned = table_get(&finder->owned, access->array);
            if (owned && !(expr_equal(owned, element_of(arena, visit, access)) &&
                           tells_point(finder, owned)))
                return refuse(
                    finder->step, "%s touches %s, which another tile may change",
                    node_describe(arena, visit->nest),
                    expr_text(arena, NULL, expr_element(arena, access->array, access->subscripts)));
        }
    }
    return true;
}

static bool require_steady_operands(Finder *finder)
{
    const Expr *value = finder->product->update.value;
    const Variable *result = finder->product->update.target->variable;
    Effects effects = node_effects(finder->arena, finder->step->nodes[0]);
    for_each (entry, finder->owned.entries) {
        const Variable *array = entry->key;
        if (array == result ? expr_mentions(value, array) : effects_read(&effects, array))
            return refuse(finder->step,
                          "it reads '%s', which would change while some tiles still need it",
                          array->name);
    }
    return true;
}

static bool begins_with_store(const Visit *visit, const Variable *result)
{
    for_each_statement (statement, visit->body) {
        if (statement->kind != NODE_TASKLET)
            return false;
        for_each (assignment, statement->assignments) {
            if (expr_mentions(assignment->value, result) ||
                expr_mentions(assignment->guard, result))
                return false;
            if (expr_mentions(assignment->target, result))
                return assignment->target->variable == result && !assignment->update &&
                       !assignment->guard;
        }
    }
    return false;
}

NodeList ends_nests(Arena *arena, const Ends *ends, Node *product)
{
    NodeList nests = {0};
    for_each (visit, ends->prologue)
        vector_push(arena, &nests, visit->nest);
    vector_push(arena, &nests, product);
    for_each (visit, ends->epilogue)
        vector_push(arena, &nests, visit->nest);
    return nests;
}

static bool is_confined(Step *step, const Ends *ends, const Variable *result)
{
    if (result->kind != VARIABLE_TRANSIENT)
        return false;
    NodeList nests = ends_nests(step->scratch, ends, step->nodes[0]);
    NodeList users = uses_of(step->uses, step->scratch, result);
    for_each (user, users) {
        bool is_inside = false;
        for_each (nest, nests)
            is_inside |= node_contains(*nest, *user);
        if (!is_inside)
            return false;
    }
    return true;
}

/* Nearest first, since a nest may find its iterators from what a nearer one writes. */
static bool find_side(Finder *finder, int count, bool is_before, VisitList *visits)
{
    Node *nest = finder->step->nodes[0];
    for (int k = 0; k < count; k++)
        vector_push(finder->arena, visits, (Visit){0});
    for (int k = 0; k < count; k++) {
        nest = is_before ? statement_previous(nest) : statement_next(nest);
        if (!nest || node_region(nest)->is_machine)
            return refuse(finder->step, "too few statements come %s it",
                          is_before ? "before" : "after");
        if (!find_visit(finder, nest, &visits->items[is_before ? count - 1 - k : k]))
            return false;
    }
    return true;
}

bool ends_find(Step *step, const Product *product, int before, int after, Ends *ends)
{
    *ends = (Ends){0};
    if (before + after == 0)
        return true;
    Finder finder = {.step = step, .arena = step->scratch, .product = product};
    const Variable *result = product->update.target->variable;
    table_put(finder.arena, &finder.owned, result, product->update.target);
    if (!find_face(&finder) || !find_side(&finder, before, true, &ends->prologue) ||
        !find_side(&finder, after, false, &ends->epilogue) ||
        !require_own_elements(&finder, ends->prologue) ||
        !require_own_elements(&finder, ends->epilogue) || !require_steady_operands(&finder))
        return false;
    ends->ignores_old_result = before > 0 && begins_with_store(ends->prologue.items, result);
    ends->leaves_no_result =
        after > 0 && ends->ignores_old_result && is_confined(step, ends, result);
    return true;
}
