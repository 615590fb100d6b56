/* buffer: compute in a ring of a few levels, and not in the history that keeps them all.

   When a step starts, the ring holds each level that it may touch, over the box of all the loop's
   accesses. So each step loads the one level that is new to it, but for what it is sure to
   overwrite first, and ends by storing what it wrote. */
#include "transforms/band.h"
#include "transforms/control/pieces.h"
#include "transforms/data/box.h"
#include "transforms/data/elements.h"
#include "transforms/data/prologue.h"
#include "transforms/data/storage.h"
#include "transforms/private.h"

#include "analysis/box.h"
#include "analysis/faults.h"

enum { ARRAY };
enum { LEVEL_LIMIT = 16 };

static const Parameter params[] = {
    [ARRAY] =
        {"array", PARAMETER_NAME,
         "the history; by default the first array of rank 2 or more that the loop walks along",
         .fallback = NULL},
    {0},
};

typedef struct {
    AccessList accesses;
    int dimension;
    int64_t direction;   /* in which the levels advance */
    const Index *newest; /* the level that is new to a step */
    int size;
    Box box;
    VECTOR(Box) loads; /* the parts of the newest level that a step may need */
} Plan;

/* How many steps ago the level of an access was the newest. */
static bool find_age(Arena *arena, const Plan *plan, const Access *access, int64_t *age)
{
    const Index *lag = index_subtract(arena, plan->newest, access->subscripts[plan->dimension]);
    return index_is_constant(index_scale(arena, lag, plan->direction), age);
}

static const Index *level_at(Arena *arena, const Plan *plan, int64_t age)
{
    return index_offset(arena, plan->newest, -age * plan->direction);
}

static bool find_levels(Step *step, Plan *plan)
{
    Arena *arena = step->scratch;
    const Node *loop = step->nodes[0];
    const Range *time = loop->ranges.items;
    const Access *first = plan->accesses.items;
    for (plan->dimension = 0; plan->dimension < first->array->rank; plan->dimension++)
        if (index_mentions(first->subscripts[plan->dimension], time->iterator))
            break;
    if (plan->dimension == first->array->rank)
        return refuse(step, "%s, whatever %s is", access_describe(arena, first),
                      time->iterator->name);
    plan->newest = first->subscripts[plan->dimension];
    if (!index_is_linear_in(plan->newest, time->iterator, &plan->direction) ||
        (plan->direction != 1 && plan->direction != -1) || !index_is_pure(plan->newest) ||
        index_varies_inside(step, plan->newest, loop, 1))
        return refuse(step, "%s, which does not move by one level a step",
                      access_describe(arena, first));
    plan->direction *= time->step->constant;
    int64_t least = 0, most = 0;
    for_each (access, plan->accesses) {
        int64_t age;
        if (access->node == loop || !find_age(arena, plan, access, &age) || age <= -LEVEL_LIMIT ||
            age >= LEVEL_LIMIT)
            return refuse(step, "%s and %s, which is not within a fixed few levels of it",
                          access_describe(arena, first), access_describe(arena, access));
        least = age < least ? age : least;
        most = age > most ? age : most;
    }
    plan->newest = index_copy(step->graph->arena, level_at(arena, plan, least));
    plan->size = (int)(most - least + 1);
    return true;
}

/* The accesses to the level of that age: all, or those that write. */
static AccessList accesses_at(Arena *arena, const Plan *plan, int64_t wanted, bool only_writes)
{
    AccessList found = {0};
    int64_t age;
    for_each (access, plan->accesses)
        if (find_age(arena, plan, access, &age) && age == wanted &&
            (!only_writes || access_writes(access)))
            vector_push(arena, &found, *access);
    return found;
}

/* Finds a part of the newest level that each step writes before anything reads that level. */
static bool find_overwritten(Step *step, const Plan *plan, Box *written)
{
    const Region *body = step->nodes[0]->body;
    AccessList accesses = accesses_at(step->scratch, plan, 0, false);
    const Node *first = region_statement_around(body, accesses.items->node);
    if (!first || !box_written(step->graph->arena, first, plan->box.array, written))
        return false;
    for_each (access, accesses)
        if (access_reads(access) && node_contains(first, access->node))
            return false;
    for (int k = 0; k < plan->box.array->rank; k++)
        if (!index_is_pure(written->begin[k]) || !index_is_pure(written->end[k]))
            return false;
    return index_equal(written->begin[plan->dimension], plan->newest) &&
           index_equal(written->end[plan->dimension], index_offset(step->scratch, plan->newest, 1));
}

static bool holds_in_each_step(Step *step, const Expr *claim)
{
    bool wanted = analysis_want_witnesses(step->analysis, false);
    bool holds = proved(analysis_holds_inside(step->analysis, step->nodes[0]->body, claim));
    analysis_want_witnesses(step->analysis, wanted);
    return holds;
}

/* The faces around what is overwritten. They may overlap, and cover the box if that is empty. */
static void plan_loads(Step *step, Plan *plan)
{
    Arena *arena = step->graph->arena;
    Box written;
    if (!find_overwritten(step, plan, &written)) {
        vector_push(step->scratch, &plan->loads, plan->box);
        return;
    }
    for (int k = 0; k < plan->box.array->rank; k++)
        for (int is_upper = 0; is_upper < 2 && k != plan->dimension; is_upper++) {
            Box face = plan->box;
            if (is_upper)
                face.begin[k] = index_max(arena, face.begin[k], written.end[k]);
            else
                face.end[k] = index_min(arena, face.end[k], written.begin[k]);
            if (!holds_in_each_step(
                    step, expr_relation(arena, face.end[k], OP_LESS_EQUAL, face.begin[k])))
                vector_push(step->scratch, &plan->loads, face);
        }
}

static const Index *first_level_at(Step *step, const Plan *plan, int age)
{
    Arena *arena = step->graph->arena;
    const Range *time = step->nodes[0]->ranges.items;
    return index_substitute(arena, level_at(arena, plan, age), time->iterator, time->begin);
}

/* The box must have a value wherever it is loaded, and be of no concern to other iterations. */
static bool require_copyable(Step *step, const Plan *plan)
{
    Arena *arena = step->scratch;
    Box loaded = plan->box;
    if (plan->loads.count && !box_require_written(step, &loaded, box_probe(step, &loaded, false)))
        return false;
    for (int age = 1; age < plan->size && !plan->loads.count; age++) {
        const Index *level = first_level_at(step, plan, age);
        int k = plan->dimension;
        loaded.begin[k] = index_max(arena, level, plan->box.begin[k]);
        loaded.end[k] = index_min(arena, index_offset(arena, level, 1), plan->box.end[k]);
        if (!box_require_written(step, &loaded, box_probe(step, &loaded, false)))
            return false;
    }
    bool is_written = effects_write(&(Effects){.accesses = plan->accesses}, loaded.array);
    return box_require_no_race(step, &plan->box, box_probe(step, &plan->box, is_written));
}

static bool check_array(Step *step, AccessList accesses, const char *name)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    const Variable *array = box_choose_array(step, accesses, name, true);
    if (!array)
        return false;
    for_each (access, accesses)
        if (access->array == array)
            vector_push(step->scratch, &plan->accesses, *access);
    if (!find_levels(step, plan))
        return false;
    if (step->is_sweep && plan->size == 1)
        return refuse(step, "each step has a level of '%s' to itself", array->name);
    plan->box = box_around(step, plan->accesses);
    plan_loads(step, plan);
    return require_copyable(step, plan);
}

static bool check(Step *step)
{
    const Node *loop = step->nodes[0];
    if (!require_counted(step, loop) || !require_room(step, loop, 0, 2))
        return false;
    const Range *time = loop->ranges.items;
    if (loop->body->is_machine)
        return refuse(step, "its body is a state machine; try 'structure all'");
    if (!(index_is(time->step, 1) || index_is(time->step, -1)) || !index_is_pure(time->begin) ||
        !index_is_pure(time->end))
        return refuse(step, "it must count by 1 or -1, between ends that read no data");
    AccessList accesses = node_effects(step->scratch, loop).accesses;
    if (step->settings[ARRAY].is_set)
        return check_array(step, accesses, step->settings[ARRAY].text);
    for_each (access, accesses)
        for (int k = 0; k < access->array->rank && access->array->rank > 1; k++)
            if (!access->is_exposed && !variable_is_inside(access->array, loop) &&
                index_is_linear_in(access->subscripts[k], time->iterator, &(int64_t){0}) &&
                index_mentions(access->subscripts[k], time->iterator))
                return check_array(step, accesses, access->array->name);
    return refuse(step, "it walks along no array of rank 2 or more");
}

/* ---- The levels that are read later */

static bool is_known_in_loop(Step *step, const Index *index)
{
    return index_is_pure(index) && !index_varies_inside(step, index, step->nodes[0], 0);
}

/* A condition that holds if the access may read the level; NULL if there is no useful one. */
static const Expr *may_read(Step *step, const Plan *plan, const Access *read, const Index *level)
{
    Arena *arena = step->graph->arena;
    const Index *subscript = read->is_exposed ? NULL : read->subscripts[plan->dimension];
    if (!subscript || is_known_in_loop(step, subscript))
        return subscript ? expr_relation(arena, level, OP_EQUAL, index_copy(arena, subscript))
                         : NULL;
    const Index *zero = index_constant(arena, 0);
    for (const Node *node = read->node; node; node = node_parent(node))
        for_each (range, node->ranges) {
            /* Whether it is `first + stride * k` at the range's value number k. */
            const Index *k = index_symbol(arena, range->iterator);
            const Index *value =
                index_add(arena, range->begin, index_multiply(arena, k, range->step));
            const Index *each = index_substitute(arena, subscript, range->iterator, value);
            const Index *first = index_substitute(arena, each, range->iterator, zero);
            const Index *stride = index_subtract(
                arena, index_substitute(arena, each, range->iterator, index_constant(arena, 1)),
                first);
            if (!is_known_in_loop(step, first) || !is_known_in_loop(step, stride) ||
                index_is(stride, 0) || index_is(stride, 1) || index_is(stride, -1) ||
                !index_equal(each, index_add(arena, first, index_multiply(arena, stride, k))))
                continue;
            const Index *rest = index_modulo(arena, index_subtract(arena, level, first), stride);
            return expr_or(arena,
                           index_is_constant(stride, NULL)
                               ? NULL
                               : expr_relation(arena, stride, OP_EQUAL, zero),
                           expr_relation(arena, index_copy(arena, rest), OP_EQUAL, zero));
        }
    return NULL;
}

/* Whether anything may read the level after the loop. Sets `when` to NULL if that is always so. */
static bool is_read_later(Step *step, const Plan *plan, const Index *level, const Expr **when)
{
    const Variable *array = plan->box.array;
    const Node *loop = step->nodes[0];
    *when = NULL;
    if (array->kind != VARIABLE_TRANSIENT || array->region != node_region(loop) ||
        array->region->is_machine)
        return true;
    for (const Node *later = statement_next(loop); later; later = statement_next(later)) {
        Effects effects = node_effects(step->scratch, later);
        for_each (access, effects.accesses) {
            if (access->array != array || !(access_reads(access) || access->is_exposed))
                continue;
            const Expr *reads = may_read(step, plan, access, level);
            if (!reads) {
                *when = NULL;
                return true;
            }
            *when = expr_equal(*when, reads) ? reads : expr_or(step->graph->arena, *when, reads);
        }
    }
    return *when != NULL;
}

/* The one assignment of a statement that fills all of the history with a constant, or NULL. */
static Assignment *as_fill(Arena *arena, Node *statement, const Variable *array)
{
    Box written;
    if (statement->kind != NODE_MAP || !box_written(arena, statement, array, &written) ||
        !box_is_whole(arena, &written))
        return NULL;
    while (statement && statement->kind == NODE_MAP)
        statement = region_only_statement(statement->body);
    return statement && statement->assignments.count == 1 &&
                   expr_is_constant(statement->assignments.items->value, NULL)
               ? statement->assignments.items
               : NULL;
}

static const Expr *precedes_loop(Step *step, const Plan *plan, const Index *level)
{
    return expr_relation(step->graph->arena, level, plan->direction > 0 ? OP_LESS : OP_GREATER,
                         first_level_at(step, plan, 0));
}

/* The fill of a transient history, if nothing else touches a level before it is new to a step. */
static Assignment *find_fill(Step *step, const Plan *plan)
{
    const Variable *array = plan->box.array;
    const Node *loop = step->nodes[0];
    if (array->kind != VARIABLE_TRANSIENT || array->region != node_region(loop) ||
        array->region->is_machine)
        return NULL;
    for (Node *earlier = statement_previous(loop); earlier; earlier = statement_previous(earlier)) {
        Assignment *fill = as_fill(step->scratch, earlier, array);
        if (fill)
            return fill;
        Effects effects = node_effects(step->scratch, earlier);
        for_each (access, effects.accesses) {
            if (access->array != array)
                continue;
            const Index *level = access->is_exposed ? NULL : access->subscripts[plan->dimension];
            if (!level || !is_known_in_loop(step, level) ||
                !proved(analysis_holds(step->analysis, loop, precedes_loop(step, plan, level))))
                return NULL;
        }
    }
    return NULL;
}

/* Once the ring takes the constant directly, levels that are never read need not be touched. */
static void thin_fill(Step *step, const Plan *plan, Assignment *fill)
{
    const Index *level = fill->target->subscripts[plan->dimension];
    const Expr *wanted;
    if (!is_read_later(step, plan, level, &wanted) || wanted)
        fill->guard = expr_or(step->graph->arena, precedes_loop(step, plan, level), wanted);
}

/* ---- Copies */

typedef struct {
    const char *suffix;
    Box box;
    const Index *level;
    const Expr *condition; /* or NULL */
    bool is_store;
    const Expr *constant; /* that a load would find, or NULL */
} Transfer;

/* A guard in the loop may be all that keeps a level inside the history. */
static const Expr *level_exists(Step *step, const Plan *plan, const Index *level)
{
    Arena *arena = step->graph->arena;
    const Expr *exists =
        expr_and(arena, expr_relation(arena, level, OP_GREATER_EQUAL, index_constant(arena, 0)),
                 expr_relation(arena, level, OP_LESS, plan->box.array->shape[plan->dimension]));
    return holds_in_each_step(step, exists) ? NULL : exists;
}

static Node *build_transfer(Step *step, const Plan *plan, const Window *ring, Transfer transfer)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    const Box *box = &transfer.box;
    Location location = step->nodes[0]->location;
    const char *label = derived_label(step, step->nodes[0], transfer.suffix);
    RangeList ranges = {0};
    const Index *subscripts[RANK_LIMIT];
    for (int k = 0; k < box->array->rank; k++) {
        Range range = range_create(arena, box_axis_name(box, k), box->begin[k], box->end[k]);
        subscripts[k] = k == plan->dimension ? transfer.level : index_symbol(arena, range.iterator);
        if (k != plan->dimension)
            vector_push(step->scratch, &ranges, range);
    }
    const Expr *kept = expr_element(arena, box->array, subscripts),
               *near = window_element(arena, ring, subscripts);
    Assignment assignment = {.target = transfer.is_store ? kept : near,
                             .value = transfer.is_store ? near : kept,
                             .location = location};
    if (transfer.constant)
        assignment.value = transfer.constant;
    Node *copy = ranges.count ? map_create(graph, label, location, ranges.items, ranges.count)
                              : tasklet_create(graph, label, assignment);
    if (ranges.count)
        region_append(graph, copy->body,
                      tasklet_create(graph, derived_label(step, copy, "copy"), assignment));
    if (!transfer.condition)
        return copy;
    Node *branch =
        branch_create(graph, derived_label(step, copy, "if"), location, transfer.condition);
    region_append(graph, branch->body, copy);
    return branch;
}

typedef struct {
    NodeList before, first, last; /* the loop; its body; the same */
} Transfers;

/* Asks its questions of the graph as it was, so it attaches nothing. */
static Transfers build_transfers(Step *step, const Plan *plan, const Window *ring,
                                 const Expr *constant)
{
    Arena *arena = step->graph->arena;
    Transfers built = {0};
    const Expr *runs = prologue_guard(step, step->nodes[0], 0), *wanted;
    for (int age = plan->size - 1; age > 0; age--) {
        const Index *level = first_level_at(step, plan, age);
        const Expr *exists = level_exists(step, plan, level);
        Transfer load = {"start", plan->box, level, expr_and(arena, runs, exists), false, NULL};
        vector_push(step->scratch, &built.before, build_transfer(step, plan, ring, load));
    }
    for_each (box, plan->loads) {
        Transfer load = {"load", *box,    plan->newest, level_exists(step, plan, plan->newest),
                         false,  constant};
        vector_push(step->scratch, &built.first, build_transfer(step, plan, ring, load));
    }
    for (int age = 0; age < plan->size; age++) {
        AccessList writes = accesses_at(step->scratch, plan, age, true);
        const Index *level = level_at(arena, plan, age);
        if (!writes.count || !is_read_later(step, plan, level, &wanted))
            continue;
        Transfer store = {"store", box_around(step, writes),
                          level,   expr_and(arena, level_exists(step, plan, level), wanted),
                          true,    NULL};
        vector_push(step->scratch, &built.last, build_transfer(step, plan, ring, store));
    }
    return built;
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *loop = step->nodes[0];
    Variable *array = plan->box.array;
    Variable *ring =
        variable_create(arena, VARIABLE_TRANSIENT, arena_format(arena, "%s_ring", array->name),
                        array->type, array->rank, array->shape);
    ring->shape[plan->dimension] = index_constant(arena, plan->size);
    Window window = storage_ring_window(arena, ring, plan->dimension, plan->size);
    Assignment *fill = find_fill(step, plan);
    Transfers transfers = build_transfers(step, plan, &window, fill ? fill->value : NULL);
    if (fill)
        thin_fill(step, plan, fill);

    transient_move(graph, ring, node_region(loop));
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    rewriter_redirect(&rewriter, array, window);
    rewrite_region(&rewriter, loop->body);
    for (int k = transfers.first.count - 1; k >= 0; k--)
        region_prepend(graph, loop->body, transfers.first.items[k]);
    for_each (store, transfers.last)
        region_append(graph, loop->body, *store);
    for_each (load, transfers.before)
        node_insert_before(graph, loop, *load);
}

const Transform buffering = {
    .name = "buffer",
    .summary = "compute in a small ring, and copy to or from the history",
    .description =
        "For a loop, forward or backward, that touches a few neighbouring levels of an array in each "
        "step. It works on `<array>_ring` instead. `x.start` copies in the first levels. In each "
        "step, `x.load` copies in what the step may need of its new level, such as the boundary, "
        "and `x.store` copies out what it wrote. Of a transient that is declared beside the loop, "
        "only the levels that are read later are stored, such as every n-th, or filled with zeros. It is refused if a "
        "step may end early, if a copy might read what has no value, or if it might race.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel =
        "kernel wave(n: size, steps: size, u: f64[steps + 2, n]) {\n"
        "  time: for t in 1:steps + 1 {\n"
        "    map i in 1:n - 1 { u[t + 1, i] = u[t, i - 1] + u[t, i + 1] - u[t - 1, i] }\n"
        "  }\n"
        "}\n",
    .example_script = "buffer time",
};
