/* Summaries of the flow of values, built from the inside out. Leaving a node removes its
   unknowns: a read counts if it happens for some of their values, a write if it does for all. */
#include "analysis/summary.h"

#include "graph/instance.h"

static Summary spelt_out(const Flow *flow, Summary summary)
{
    Model *model = flow->model;
    if (summary.is_blank)
        return (Summary){false, model_none(model), model_none(model), model_all(model)};
    return summary;
}

void summary_free(Summary summary)
{
    isl_set_free(summary.exposed);
    isl_set_free(summary.written);
    isl_set_free(summary.jumped);
}

void summary_doubt(const Flow *flow, const char *doubt)
{
    if (!flow->model->lost)
        flow->model->lost = model_unknown(flow->model, (Unknown){.doubt = doubt});
}

Summary summary_then(Summary first, Summary second)
{
    if (first.is_blank || second.is_blank)
        return first.is_blank ? second : first;
    isl_set *exposed = isl_set_subtract(second.exposed, isl_set_copy(first.written));
    if (isl_set_plain_is_universe(second.jumped) != isl_bool_true)
        second.jumped = isl_set_union(second.jumped, isl_set_copy(first.written));
    return (Summary){false, isl_set_coalesce(isl_set_union(first.exposed, exposed)),
                     isl_set_coalesce(isl_set_union(first.written, second.written)),
                     isl_set_intersect(first.jumped, second.jumped)};
}

/* ---- Removing unknowns */

/* The unknowns that end with a node's evaluation, or else those that depend on a symbol. */
typedef struct {
    const Node *maker;
    const Variable *symbol;
} Ending;

static const Unknown *next_ending(__isl_keep isl_set *set, Ending ending)
{
    for (int p = 0; p < isl_set_dim(set, isl_dim_param); p++) {
        const Unknown *unknown = model_involved(set, p);
        if (unknown &&
            (ending.maker ? unknown->maker == ending.maker
                          : !unknown->maker && expr_mentions(unknown->expr, ending.symbol)))
            return unknown;
    }
    return NULL;
}

static isl_set *for_some(const Flow *flow, isl_set *set, Ending ending)
{
    for (const Unknown *unknown; (unknown = next_ending(set, ending));) {
        if (!flow->model->lost)
            flow->model->lost = unknown;
        set = model_exists(set, unknown);
    }
    return set;
}

static isl_set *for_all(const Flow *flow, isl_set *set, Ending ending)
{
    if (!next_ending(set, ending))
        return set;
    return isl_set_coalesce(isl_set_complement(for_some(flow, isl_set_complement(set), ending)));
}

static Summary forget(const Flow *flow, Summary summary, Ending ending)
{
    if (summary.is_blank)
        return summary;
    summary.exposed = for_some(flow, summary.exposed, ending);
    summary.written = for_all(flow, summary.written, ending);
    summary.jumped = for_all(flow, summary.jumped, ending);
    return summary;
}

/* ---- Accesses */

static isl_set *touched(const Flow *flow, const Access *access)
{
    isl_set *guard = domain_guard(flow->model, access, SIDE_FIRST);
    return isl_set_intersect(guard, domain_element(flow->model, access, SIDE_FIRST));
}

static Summary of_read(const Flow *flow, const Access *access)
{
    if (access->array != flow->array || !access_reads(access))
        return SUMMARY_BLANK;
    Model *model = flow->model;
    isl_set *inside = domain_array(model, flow->array, (Place){SIDE_FIRST, access->node});
    return (Summary){false, isl_set_intersect(touched(flow, access), inside), model_none(model),
                     model_all(model)};
}

/* The reads of one range of a node, or with a negative position, of all its own expressions. */
static Summary of_head(const Flow *flow, const Node *node, int position)
{
    Summary summary = SUMMARY_BLANK;
    Effects effects = node_own_effects(flow->model->arena, node);
    for_each (access, effects.accesses)
        if (position < 0 || access->position == position)
            summary = summary_then(summary, of_read(flow, access));
    return summary;
}

static Summary of_tasklet(const Flow *flow, const Node *tasklet)
{
    Model *model = flow->model;
    Summary summary = SUMMARY_BLANK;
    Effects effects = node_own_effects(model->arena, tasklet);
    for_each (access, effects.accesses) {
        Summary step = of_read(flow, access);
        if (access->array == flow->array && access->kind == ACCESS_WRITE && !access->is_exposed)
            step = (Summary){false, model_none(model), touched(flow, access), model_all(model)};
        summary = summary_then(summary, forget(flow, step, (Ending){.maker = tasklet}));
    }
    return summary;
}

/* ---- Control */

/* Of statements that run only where the condition holds. */
static Summary only_if(const Flow *flow, Summary summary, isl_set *condition)
{
    summary = spelt_out(flow, summary);
    summary.exposed = isl_set_intersect(summary.exposed, isl_set_copy(condition));
    summary.written = isl_set_intersect(summary.written, isl_set_copy(condition));
    if (isl_set_plain_is_universe(summary.jumped) != isl_bool_true)
        summary.jumped = isl_set_union(summary.jumped, isl_set_complement(isl_set_copy(condition)));
    isl_set_free(condition);
    return summary;
}

static isl_set *cleared(const Flow *flow, isl_set *set, const char *doubt)
{
    if (isl_set_plain_is_empty(set) != isl_bool_true)
        summary_doubt(flow, doubt);
    isl_set_free(set);
    return model_none(flow->model);
}

/* Control may reach the end of `node` by its jumps too. */
static Summary catch_jumps(const Flow *flow, Summary summary, const Node *node)
{
    if (summary.is_blank || !node_own_jump(node))
        return summary;
    summary.written = isl_set_intersect(summary.written, isl_set_copy(summary.jumped));
    if (!node_escaping_jump(node)) {
        isl_set_free(summary.jumped);
        summary.jumped = model_all(flow->model);
    }
    return summary;
}

static Summary of_branch(const Flow *flow, const Node *branch)
{
    Summary taken = summary_of_region(flow, branch->body);
    Summary other = summary_of_region(flow, branch->otherwise);
    if (taken.is_blank && other.is_blank)
        return taken;
    isl_set *truth =
        translate_condition(flow->model, (Place){SIDE_FIRST, branch}, branch->condition);
    taken = only_if(flow, taken, isl_set_copy(truth));
    other = only_if(flow, other, isl_set_complement(truth));
    return (Summary){false, isl_set_union(taken.exposed, other.exposed),
                     isl_set_union(taken.written, other.written),
                     isl_set_intersect(taken.jumped, other.jumped)};
}

static Summary of_while(const Flow *flow, const Node *loop)
{
    Summary body = catch_jumps(flow, summary_of_region(flow, loop->body), loop);
    if (body.is_blank)
        return body;
    summary_doubt(flow, "a while loop may run any number of times");
    body = only_if(flow, body,
                   translate_condition(flow->model, (Place){SIDE_FIRST, loop}, loop->condition));
    body.written = cleared(flow, body.written, NULL);
    if (node_escaping_jump(loop))
        body.jumped = cleared(flow, body.jumped, NULL);
    return body;
}

static Summary of_scope(const Flow *flow, const Node *scope)
{
    model_bind(flow->model, scope, SIDE_FIRST);
    Summary summary = catch_jumps(flow, summary_of_region(flow, scope->body), scope);
    summary = summary_then(of_head(flow, scope, -1), summary);
    for_each (binding, scope->bindings)
        summary = forget(flow, summary, (Ending){.symbol = binding->symbol});
    return summary;
}

/* The points of the set in some iteration that comes before the present one, for `direction` -1,
   or after it, for 1; or in any other, for 0. */
static isl_set *in_other_iteration(const Flow *flow, isl_set *set, const Range *range,
                                   int direction)
{
    Model *model = flow->model;
    const Unknown *present = model_iterator(model, range->iterator, SIDE_FIRST);
    const Unknown *other = model_unknown(model, (Unknown){.side = SIDE_SECOND});
    int position = set ? isl_set_find_dim_by_id(set, isl_dim_param, present->id) : -1;
    if (position >= 0)
        set = isl_set_set_dim_id(set, isl_dim_param, (unsigned)position, isl_id_copy(other->id));
    isl_pw_aff *gap = isl_pw_aff_sub(model_value(model, other), model_value(model, present));
    isl_set *order = direction == 0 ? isl_pw_aff_non_zero_set(gap)
                                    : isl_pw_aff_pos_set(direction > 0 ? gap : isl_pw_aff_neg(gap));
    return model_exists(isl_set_intersect(set, order), other);
}

/* From one iteration to all of a range. */
static Summary sweep(const Flow *flow, Summary summary, const Node *node, const Range *range)
{
    if (summary.is_blank)
        return summary;
    Model *model = flow->model;
    const Unknown *iterator = model_iterator(model, range->iterator, SIDE_FIRST);
    summary = forget(flow, summary, (Ending){.symbol = range->iterator});
    int direction = 0;
    isl_set *values = domain_range(model, (Place){SIDE_FIRST, node}, range, &direction);
    isl_set *exposed = isl_set_intersect(summary.exposed, isl_set_copy(values));
    isl_set *written = isl_set_intersect(summary.written, values);
    if (direction == 0) {
        if (iterator->doubt && !model->lost)
            model->lost = iterator;
        written = cleared(flow, written, "a step is not constant");
    }
    if (node->kind == NODE_LOOP) {
        if (isl_set_plain_is_empty(exposed) != isl_bool_true)
            exposed = isl_set_subtract(
                exposed, in_other_iteration(flow, isl_set_copy(written), range, -direction));
        bool escapes = node_escaping_jump(node);
        if (escapes || loop_may_break(node)) {
            summary_doubt(flow, "a jump may cut a loop short");
            written = cleared(flow, written, NULL);
        }
        if (escapes)
            summary.jumped = cleared(flow, summary.jumped, NULL);
    }
    summary.exposed = model_exists(exposed, iterator);
    summary.written = model_exists(written, iterator);
    return summary;
}

static Summary of_ranges(const Flow *flow, const Node *node)
{
    model_bind(flow->model, node, SIDE_FIRST);
    Summary summary = catch_jumps(flow, summary_of_region(flow, node->body), node);
    for (int r = node->ranges.count - 1; r >= 0; r--) {
        summary = sweep(flow, summary, node, &node->ranges.items[r]);
        summary = summary_then(of_head(flow, node, r), summary);
        summary = forget(flow, summary, (Ending){.maker = node});
    }
    return summary;
}

static Summary of_kind(const Flow *flow, const Node *node)
{
    Model *model = flow->model;
    Summary summary = SUMMARY_BLANK;
    switch (node->kind) {
    case NODE_STATE:
        for (const Node *inner = node->first; inner; inner = inner->next)
            summary = summary_then(summary, summary_of_node(flow, inner));
        return summary;
    case NODE_JUMP:
        return (Summary){false, model_none(model), model_all(model), model_none(model)};
    case NODE_TASKLET:
        return of_tasklet(flow, node);
    case NODE_NESTED:
        return summary_of_node(flow, nested_preview(model->arena, node));
    case NODE_SCOPE:
        return of_scope(flow, node);
    default:
        if (node->ranges.count > 0 || !node->condition)
            return of_ranges(flow, node);
        summary = node->kind == NODE_BRANCH ? of_branch(flow, node) : of_while(flow, node);
        return summary_then(of_head(flow, node, -1), summary);
    }
}

Summary summary_of_node(const Flow *flow, const Node *node)
{
    return forget(flow, of_kind(flow, node), (Ending){.maker = node});
}

/* Of a machine's blocks from `start` on and of its transitions, any of which may be skipped. */
static Summary of_any_order(const Flow *flow, const Region *region, const Node *start)
{
    Summary summary = SUMMARY_BLANK;
    for (const Node *block = start; block; block = block->next) {
        Summary step = summary_of_node(flow, block);
        if (step.is_blank)
            continue;
        summary_doubt(flow, "transitions may run blocks in any order");
        step.written = cleared(flow, step.written, NULL);
        summary = summary_then(summary, step);
    }
    Effects effects = transition_effects(flow->model->arena, region);
    for_each (access, effects.accesses) {
        if (access->array == flow->array)
            summary_doubt(flow, "a transition may be skipped");
        Ending ending = {.maker = access->node};
        summary = summary_then(summary, forget(flow, of_read(flow, access), ending));
    }
    return summary;
}

Summary summary_of_region(const Flow *flow, const Region *region)
{
    Summary summary = SUMMARY_BLANK;
    if (region->is_machine && region->first) {
        summary = summary_of_node(flow, region->first);
        return summary_then(summary, of_any_order(flow, region, region->first->next));
    }
    for (const Node *block = region->first; block; block = block->next)
        summary = summary_then(summary, summary_of_node(flow, block));
    return summary;
}

isl_set *summary_exposed(const Flow *flow, Summary summary)
{
    summary = spelt_out(flow, summary);
    isl_set *exposed = isl_set_copy(summary.exposed);
    summary_free(summary);
    return exposed;
}

isl_set *summary_exposed_anywhere(const Flow *flow, const Region *region)
{
    return summary_exposed(flow, of_any_order(flow, region, region->first));
}

isl_set *summary_exposed_later(const Flow *flow, const Node *loop)
{
    if (loop->ranges.count == 0)
        return summary_exposed(flow, summary_of_node(flow, loop));
    const Range *range = &loop->ranges.items[0];
    Summary body = summary_of_region(flow, loop->body);
    if (!body.is_blank && isl_set_plain_is_empty(body.written) != isl_bool_true &&
        isl_set_is_subset(body.exposed, body.written) != isl_bool_true)
        summary_doubt(flow, "iterations in between may overwrite it");
    isl_set *exposed =
        for_some(flow, summary_exposed(flow, body), (Ending){.symbol = range->iterator});
    int direction = 0;
    isl_set *values = domain_range(flow->model, (Place){SIDE_FIRST, loop}, range, &direction);
    return in_other_iteration(flow, isl_set_intersect(exposed, values), range, direction);
}

isl_set *summary_written_last(const Flow *flow, const Node *loop)
{
    Model *model = flow->model;
    const Range *range = &loop->ranges.items[0];
    Summary body = spelt_out(flow, catch_jumps(flow, summary_of_region(flow, loop->body), loop));
    isl_set *written =
        for_all(flow, isl_set_copy(body.written), (Ending){.symbol = range->iterator});
    summary_free(body);
    int direction = 0;
    isl_set *values = domain_range(model, (Place){SIDE_FIRST, loop}, range, &direction);
    /* No later iteration misses it; if the direction is unknown, no other. */
    isl_set *missed = isl_set_subtract(values, written);
    return isl_set_complement(in_other_iteration(flow, missed, range, direction));
}
