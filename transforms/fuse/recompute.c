/* Fusing by recomputation: the consumer runs the producer's body for each element that it reads. */
#include "analysis/faults.h"
#include "graph/print.h"
#include "transforms/fuse/fuse.h"
#include "transforms/private.h"

/* Chains of stencils grow exponentially when recomputed. */
enum { COPIED_NODE_LIMIT = 20000 };

/* One copy of the producer's body. */
typedef struct {
    Node *anchor; /* the tasklet that it goes before */
    const Index *iterators[RANK_LIMIT];
    const Expr *guard;
    Table scalars; /* from an output to what stands for its element in this copy */
} Site;

typedef struct {
    const Access *read;
    Site *site;
} Use;

struct Recomputation {
    VECTOR(const Access *) outputs; /* one write to each array */
    VECTOR(Site *) sites;
    VECTOR(Use) uses;
    bool removes_producer, repeats_work;
};

static const Access *find_output(const Recomputation *plan, const Variable *array)
{
    for_each (output, plan->outputs)
        if ((*output)->array == array)
            return *output;
    return NULL;
}

/* An iteration must own one element of each output, and not depend on what that held. */
static bool find_outputs(Step *step, const Pair *pair, Recomputation *plan)
{
    for_each (access, pair->produced.accesses)
        if (access_writes(access) && !find_output(plan, access->array))
            vector_push(step->scratch, &plan->outputs, access);
    for_each (access, pair->produced.accesses) {
        const Access *output = find_output(plan, access->array);
        if (!output)
            continue;
        bool is_one_element =
            !access->is_exposed && !output->is_exposed &&
            indices_equal(access->subscripts, output->subscripts, access->array->rank);
        for (int k = 0; k < access->array->rank && is_one_element; k++)
            is_one_element = !index_varies_inside(step, access->subscripts[k], pair->producer,
                                                  pair->producer->ranges.count);
        if (!is_one_element)
            return refuse(step, "an iteration of '%s' touches more than one element of '%s'",
                          pair->producer->label, access->array->name);
    }
    for_each_node (node, pair->producer->body)
        if (node->callee)
            return refuse(step, "'%s' holds the nested graph '%s'; inline it first",
                          pair->producer->label, node->label);
    for_each (output, plan->outputs)
        if (!proved(
                analysis_region_defines(step->analysis, pair->producer->body, (*output)->array)))
            return refuse(step, "'%s' uses the old contents of '%s'", pair->producer->label,
                          (*output)->array->name);
    return true;
}

/* Its inputs must be, when it is recomputed, as they were; and its outputs as it left them. */
static bool stays_valid(Step *step, const Pair *pair, const Recomputation *plan, const Node *later)
{
    Conflicts question = {pair->producer, later, .kinds = READ_WRITE | WRITE_WRITE};
    Effects effects = node_effects(step->scratch, later);
    for_each (output, plan->outputs)
        if (effects_write(&effects, (*output)->array))
            return refuse(step, "%s also writes '%s'", node_describe(step->scratch, later),
                          (*output)->array->name);
    return require(step, analysis_no_conflict(step->analysis, &question));
}

static bool solve_iterators(Step *step, const Pair *pair, const Access *write, const Access *read,
                            Site *site)
{
    const RangeList *ranges = &pair->producer->ranges;
    for (int k = 0; k < ranges->count; k++) {
        for (int d = 0; d < read->array->rank && !site->iterators[k]; d++)
            if (!read->subscripts[d]->has_value)
                site->iterators[k] = fuse_solve(step, pair->producer, ranges->items[k].iterator,
                                                write->subscripts[d], read->subscripts[d]);
        if (!site->iterators[k])
            return refuse(step, "which '%s' writes %s[%s] cannot be worked out",
                          ranges->items[k].iterator->name, read->array->name,
                          indices_text(step->scratch, NULL, read->subscripts, read->array->rank));
    }
    return true;
}

static Rewriter site_rewriter(Step *step, const Pair *pair, const Site *site)
{
    Rewriter rewriter = {.arena = step->graph->arena, .scratch = step->scratch};
    for (int k = 0; k < pair->producer->ranges.count; k++)
        rewriter_set_symbol(&rewriter, pair->producer->ranges.items[k].iterator,
                            index_copy(rewriter.arena, site->iterators[k]));
    return rewriter;
}

/* A read that may not happen may name an element that the producer never computed, or divide
   by zero to name it. */
static const Expr *needed_guard(Step *step, const Pair *pair, const Site *site)
{
    Rewriter rewriter = site_rewriter(step, pair, site);
    const Expr *inside = NULL;
    for_each (range, pair->producer->ranges)
        inside = expr_and(
            rewriter.arena, inside,
            range_membership(rewriter.arena, range, index_symbol(rewriter.arena, range->iterator)));
    const Expr *is_named = NULL;
    for (int k = 0; k < pair->producer->ranges.count; k++)
        is_named = index_guard_divisors(rewriter.arena, is_named,
                                        index_copy(rewriter.arena, site->iterators[k]));
    inside = expr_and(rewriter.arena, is_named, rewrite_expr(&rewriter, inside));
    return proved(analysis_holds(step->analysis, site->anchor, inside)) ? NULL : inside;
}

static bool add_use(Step *step, const Pair *pair, Recomputation *plan, const Access *read)
{
    Node *reader = (Node *)read->node;
    if (reader->kind != NODE_TASKLET || read->is_exposed || access_is_in_call(read) ||
        node_parent(reader)->kind == NODE_LIBRARY)
        return refuse(step, "'%s' is read by something other than a tasklet of '%s'",
                      read->array->name, pair->consumer->label);
    Site site = {.anchor = reader};
    if (!solve_iterators(step, pair, find_output(plan, read->array), read, &site))
        return false;
    for_each (earlier, plan->sites) {
        const Region *region = node_region((*earlier)->anchor);
        bool has_run = (*earlier)->anchor == reader ||
                       (!region->is_machine && region_contains(region, reader));
        if (has_run &&
            indices_equal((*earlier)->iterators, site.iterators, pair->producer->ranges.count)) {
            vector_push(step->scratch, &plan->uses, (Use){read, *earlier});
            return true;
        }
    }
    if (read->is_conditional)
        site.guard = needed_guard(step, pair, &site);
    Site *added = arena_copy(step->scratch, &site, 1, sizeof site);
    vector_push(step->scratch, &plan->sites, added);
    vector_push(step->scratch, &plan->uses, (Use){read, added});
    return true;
}

/* Whether different iterations of the consumer ask for different iterations of the producer. */
static bool is_one_to_one(const Pair *pair, const Site *site)
{
    if (node_parent(site->anchor) != pair->consumer)
        return false;
    for_each (range, pair->consumer->ranges) {
        bool is_told_apart = false;
        for (int k = 0; k < pair->producer->ranges.count; k++) {
            int64_t coefficient;
            bool is_alone = index_is_linear_in(site->iterators[k], range->iterator, &coefficient) &&
                            coefficient;
            for_each (other, pair->consumer->ranges)
                is_alone &= other == range || !index_mentions(site->iterators[k], other->iterator);
            is_told_apart |= is_alone;
        }
        if (!is_told_apart)
            return false;
    }
    return true;
}

static bool is_read_elsewhere(Step *step, const Pair *pair, const Variable *array)
{
    return array->kind != VARIABLE_TRANSIENT ||
           uses_read_outside(step->uses, array, pair->producer, pair->consumer);
}

static bool plan_recomputation(Step *step, const Pair *pair, Recomputation *plan)
{
    if (pair->producer->kind != NODE_MAP)
        return refuse(step, "only a map can be recomputed");
    if (pair->intermediates.count == 0)
        return refuse(step, "'%s' reads nothing that '%s' writes", pair->consumer->label,
                      pair->producer->label);
    if (!find_outputs(step, pair, plan) || !stays_valid(step, pair, plan, pair->consumer))
        return false;
    for_each (statement, pair->between)
        if (!stays_valid(step, pair, plan, *statement))
            return false;
    for_each (read, pair->consumed.accesses)
        if (find_output(plan, read->array) && !add_use(step, pair, plan, read))
            return false;
    for_each (array, pair->intermediates)
        if (!require(step,
                     analysis_covers_reads(step->analysis, pair->producer, pair->consumer, *array)))
            return false;
    if ((int64_t)plan->sites.count * node_subtree(step->scratch, pair->producer).count >
        COPIED_NODE_LIMIT)
        return refuse(step, "its %d copies would have more than %d nodes", plan->sites.count,
                      COPIED_NODE_LIMIT);
    plan->removes_producer = true;
    for_each (output, plan->outputs)
        plan->removes_producer &= !is_read_elsewhere(step, pair, (*output)->array);
    plan->repeats_work = plan->sites.count > 1 || !is_one_to_one(pair, plan->sites.items[0]);
    return true;
}

Recomputation *recomputation_plan(Step *step, const Pair *pair)
{
    Recomputation *plan = arena_new(step->scratch, Recomputation);
    return plan_recomputation(step, pair, plan) ? plan : NULL;
}

bool recomputation_is_free(const Recomputation *recomputation)
{
    return recomputation->removes_producer && !recomputation->repeats_work;
}

static void copy_producer(Step *step, const Pair *pair, const Recomputation *plan, Site *site)
{
    Graph *graph = step->graph;
    Rewriter rewriter = site_rewriter(step, pair, site);
    Node *holder =
        branch_create(graph, site->guard ? derived_label(step, pair->producer, "guard") : NULL,
                      pair->producer->location, site->guard);
    node_insert_before(graph, site->anchor, holder);
    for_each (output, plan->outputs) {
        const Variable *array = (*output)->array;
        Variable *scalar =
            transient_create(graph, node_region(site->anchor), array->name, array->type, 0, NULL);
        table_put(step->scratch, &site->scalars, array, scalar);
        rewriter_redirect(&rewriter, array,
                          (Window){.element = expr_variable(graph->arena, scalar)});
    }
    region_clone(graph, &rewriter, pair->producer->body, holder->body, NULL);
    if (!site->guard) {
        region_move_before(graph, holder->body, holder);
        node_delete(graph, holder);
    }
}

typedef struct {
    Arena *arena;
    const Recomputation *plan;
    const Node *reader;
} Replacement;

static const Expr *read_from_site(const Expr *element, void *context)
{
    const Replacement *replacement = context;
    for_each (use, replacement->plan->uses)
        if (use->read->node == replacement->reader && use->read->array == element->variable &&
            indices_equal(use->read->subscripts, element->subscripts, element->variable->rank))
            return expr_variable(replacement->arena,
                                 table_get(&use->site->scalars, element->variable));
    return element;
}

void recomputation_apply(Step *step, const Pair *pair, const Recomputation *recomputation)
{
    Graph *graph = step->graph;
    /* Deleting it first frees its inner labels for the first copy. */
    if (recomputation->removes_producer)
        node_delete(graph, pair->producer);
    for_each (site, recomputation->sites)
        copy_producer(step, pair, recomputation, *site);
    Replacement replacement = {graph->arena, recomputation, NULL};
    Rewriter rewriter = {
        .arena = graph->arena, .on_element = read_from_site, .context = &replacement};
    for_each (use, recomputation->uses)
        if (use->read->node != replacement.reader) {
            replacement.reader = use->read->node;
            rewrite_node_head(&rewriter, (Node *)replacement.reader);
        }
    for_each (site, recomputation->sites)
        region_fuse_states(graph, node_region((*site)->anchor));
    uses_note(step->uses, pair->consumer);
    for_each (output, recomputation->outputs)
        drop_if_unused(step, (*output)->array);
}
