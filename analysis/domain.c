/* When things happen: what ranges, branches, guards and jumps say about the unknowns. */
#include "analysis/model.h"

static isl_set *between(Model *model, Place place, const Range *range, int direction)
{
    Arena *arena = model->arena;
    const Index *value = index_symbol(arena, range->iterator);
    const Index *last = index_offset(arena, range->end, -direction);
    isl_set *above = translate_order(model, place, direction > 0 ? range->begin : last, value);
    isl_set *below = translate_order(model, place, value, direction > 0 ? last : range->begin);
    return isl_set_intersect(above, below);
}

isl_set *domain_range(Model *model, Place place, const Range *range, int *direction)
{
    Unknown *iterator = model_iterator(model, range->iterator, place.side);
    isl_pw_aff *step = translate_index(model, place, range->step);
    int64_t stride = 0;
    bool is_constant = translate_is_constant(step, &stride);
    int sign = (stride > 0) - (stride < 0);
    if (direction)
        *direction = sign;
    if (!is_constant) {
        iterator->doubt = "has a step that is not constant";
        isl_set *up = isl_pw_aff_pos_set(isl_pw_aff_copy(step));
        isl_set *down = isl_pw_aff_pos_set(isl_pw_aff_neg(step));
        up = isl_set_intersect(up, between(model, place, range, 1));
        return isl_set_union(up, isl_set_intersect(down, between(model, place, range, -1)));
    }
    isl_pw_aff_free(step);
    if (stride == 0)
        return model_none(model);
    isl_set *values = between(model, place, range, sign);
    if (stride == sign)
        return values;
    isl_pw_aff *begin = translate_index(model, place, range->begin);
    isl_pw_aff *distance = isl_pw_aff_sub(model_value(model, iterator), begin);
    distance = isl_pw_aff_mod_val(distance, isl_val_int_from_si(model->isl, sign * stride));
    return isl_set_intersect(values, isl_pw_aff_zero_set(distance));
}

/* The context is taken for granted by a witness. That is fair for a test of data, but not for one
   of symbols that could not be modelled. */
static isl_set *outer_condition(Model *model, Place place, const Expr *condition)
{
    isl_set *truth = translate_condition(model, place, condition);
    for (int p = 0; place.side == SIDE_SHARED && p < isl_set_dim(truth, isl_dim_param); p++) {
        const Unknown *unknown = model_involved(truth, p);
        if (unknown && unknown->expr && !unknown->reads_data)
            model->lost = unknown;
    }
    return truth;
}

static isl_set *first_ranges(Model *model, Place place, int count)
{
    isl_set *all = model_all(model);
    for (int r = 0; r < count; r++) {
        const Range *range = &place.node->ranges.items[r];
        isl_set *values = domain_range(model, place, range, NULL);
        if (place.side == SIDE_SHARED && model_first_doubt(values))
            model_iterator(model, range->iterator, place.side)->doubt = "has an unknown range";
        all = isl_set_intersect(all, values);
    }
    return all;
}

/* When a region starts, given that its owner does. */
static isl_set *entered(Model *model, const Region *region, Side side)
{
    const Node *owner = region->owner;
    Place place = {side, owner};
    model_bind(model, owner, side);
    if (!owner->condition)
        return first_ranges(model, place, owner->ranges.count);
    isl_set *truth = outer_condition(model, place, owner->condition);
    return region == owner->otherwise ? isl_set_complement(truth) : truth;
}

static isl_set *context_of(Model *model, const Region *region)
{
    if (!region || !region->owner)
        return model_all(model);
    isl_set *outer = context_of(model, region_parent(region));
    return isl_set_intersect(outer, entered(model, region, SIDE_SHARED));
}

isl_set *domain_context(Model *model)
{
    return context_of(model, model->stretch.region);
}

isl_set *domain_region(Model *model, const Region *region, Side side)
{
    if (!region || region == model->stretch.region || !region->owner)
        return model_all(model);
    isl_set *domain = table_get(&model->domains[side], region);
    if (!domain) {
        domain = domain_region(model, region_parent(region), side);
        domain = model_keep(model, isl_set_intersect(domain, entered(model, region, side)));
        table_put(model->arena, &model->domains[side], region, domain);
    }
    return isl_set_copy(domain);
}

isl_set *domain_guard(Model *model, const Access *access, Side side)
{
    Place place = {side, access->node};
    isl_set *guard =
        access->condition ? translate_condition(model, place, access->condition) : model_all(model);
    if (access->is_exposed)
        return isl_set_intersect(guard,
                                 model_perhaps(model, place, "a function is given its address"));
    if (access->is_on_transition || (access->is_conditional && !access->condition))
        return isl_set_intersect(guard, model_perhaps(model, place, "the access may be skipped"));
    return guard;
}

isl_set *domain_access(Model *model, const Access *access, Side side)
{
    isl_set *domain = domain_region(model, node_region(access->node), side);
    model_bind(model, access->node, side);
    Place place = {side, access->node};
    domain = isl_set_intersect(domain, first_ranges(model, place, access_bound_ranges(access)));
    return isl_set_intersect(domain, domain_guard(model, access, side));
}

isl_set *domain_element(Model *model, const Access *access, Side side)
{
    isl_set *same = model_all(model);
    for (int d = 0; !access->is_exposed && d < access->array->rank; d++) {
        isl_pw_aff *subscript =
            translate_index(model, (Place){side, access->node}, access->subscripts[d]);
        isl_pw_aff *element = model_value(model, model_element(model, d));
        same = isl_set_intersect(same, isl_pw_aff_eq_set(element, subscript));
    }
    return same;
}

isl_set *domain_array(Model *model, const Variable *array, Place place)
{
    isl_set *inside = model_all(model);
    for (int d = 0; d < array->rank; d++) {
        if (variable_is_open_in(array, d))
            continue;
        isl_pw_aff *element = model_value(model, model_element(model, d));
        inside = isl_set_intersect(inside, isl_pw_aff_nonneg_set(isl_pw_aff_copy(element)));
        isl_pw_aff *extent = translate_index(model, place, array->shape[d]);
        inside = isl_set_intersect(inside, isl_pw_aff_lt_set(element, extent));
    }
    return inside;
}

/* ---- Jumps */

/* Whether the statement is `if condition { ...; jump }`, and has no other way out. */
static bool is_guard(const Node *statement)
{
    if (statement->kind != NODE_BRANCH || statement->body->is_machine)
        return false;
    const Node *last = region_last_statement(statement->body);
    return last && last->kind == NODE_JUMP && !statement->otherwise->first;
}

static isl_set *perhaps_reached(Model *model, Place place, const char *doubt)
{
    isl_set *perhaps = model_perhaps(model, place, doubt);
    if (place.side == SIDE_SHARED)
        model->lost = model_first_doubt(perhaps);
    return perhaps;
}

/* When a statement is reached, given that its region starts. */
static isl_set *reached(Model *model, const Node *statement, Side side)
{
    const Region *region = node_region(statement);
    if (region && region->is_machine)
        return perhaps_reached(model, (Place){side, statement}, "a transition may skip it");
    isl_set *when = model_all(model);
    for (const Node *earlier = region ? statement_previous(statement) : NULL; earlier;
         earlier = statement_previous(earlier)) {
        Place place = {side, earlier};
        if (is_guard(earlier))
            when = isl_set_subtract(when, outer_condition(model, place, earlier->condition));
        else if (node_is_block(earlier) && node_escaping_jump(earlier))
            when = isl_set_intersect(when, perhaps_reached(model, place, "a jump may skip it"));
    }
    return when;
}

/* Of a loop that a jump may end. Only its first iteration is sure to start, so around the stretch
   a witness keeps to that one; inside, none is lost, and all are in doubt. */
static isl_set *not_cut_short(Model *model, const Node *loop, Side side)
{
    const Range *range = &loop->ranges.items[0];
    Unknown *iterator = model_iterator(model, range->iterator, side);
    if (side == SIDE_SHARED)
        return isl_pw_aff_eq_set(model_value(model, iterator),
                                 translate_index(model, (Place){side, loop}, range->begin));
    iterator->doubt = "may be cut short by a jump";
    return model_all(model);
}

static isl_set *reached_within(Model *model, const Node *node, const Region *outer, Side side)
{
    isl_set *when = model_all(model);
    while (node && node_region(node) != outer) {
        when = isl_set_intersect(when, reached(model, node, side));
        node = node_parent(node);
        if (node && node->kind == NODE_LOOP && node->ranges.count > 0 &&
            (loop_may_break(node) || node_escaping_jump(node)))
            when = isl_set_intersect(when, not_cut_short(model, node, side));
    }
    return when;
}

isl_set *domain_not_skipped(Model *model, const Node *node, Side side)
{
    return reached_within(model, node, model->stretch.region, side);
}

isl_set *domain_stretch_reached(Model *model)
{
    const Stretch *stretch = &model->stretch;
    const Node *start = stretch->last ? stretch->last : stretch->first;
    if (!start && stretch->region)
        start = stretch->region->first;
    return reached_within(model, start, NULL, SIDE_SHARED);
}
