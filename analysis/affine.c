/* The dependences of an affine nest, and proofs that an order keeps them. */
#include "analysis/polyhedra.h"

#include "analysis/meeting.h"

enum { AFFINE_QUOTA = 10 * QUESTION_QUOTA };

/* ---- Dependences */

static Place place_of(const AffineNest *nest, int statement, Side side)
{
    return (Place){side, nest->statements.items[statement].nodes.items[0]};
}

static isl_set *domain_of(const AffineNest *nest, int statement, Side side)
{
    const Node *node = place_of(nest, statement, side).node;
    return domain_region(nest->polyhedra->model, node_region(node), side);
}

static isl_multi_id *iterators_of(const AffineNest *nest, int statement, Side side)
{
    Model *model = nest->polyhedra->model;
    VariableList iterators = nest->statements.items[statement].iterators;
    isl_id_list *ids = isl_id_list_alloc(model->isl, iterators.count);
    for_each (iterator, iterators)
        ids = isl_id_list_add(ids, isl_id_copy(model_iterator(model, *iterator, side)->id));
    return isl_multi_id_from_id_list(isl_space_set_alloc(model->isl, 0, (unsigned)iterators.count),
                                     ids);
}

static isl_set *without_doubts(isl_set *set)
{
    for (const Unknown *doubt; (doubt = model_first_doubt(set)) != NULL;)
        set = model_exists(set, doubt);
    return set;
}

/* Where the instance of `first` runs before that of `second`. A map counts as its loops. */
static isl_set *runs_before(const AffineNest *nest, int first, int second)
{
    Model *model = nest->polyhedra->model;
    const Node *other = place_of(nest, second, SIDE_SECOND).node;
    isl_set *before = first < second ? model_all(model) : model_none(model);
    for (const Node *node = place_of(nest, first, SIDE_FIRST).node;
         node_region(node) != model->stretch.region;) {
        node = node_parent(node);
        for (int r = node->ranges.count - 1; r >= 0 && node_contains(node, other); r--) {
            const Range *range = &node->ranges.items[r];
            isl_pw_aff *ahead = isl_pw_aff_sub(model_symbol(model, range->iterator, SIDE_SECOND),
                                               model_symbol(model, range->iterator, SIDE_FIRST));
            if (range->step->constant < 0)
                ahead = isl_pw_aff_neg(ahead);
            before = isl_set_intersect(before, isl_pw_aff_zero_set(isl_pw_aff_copy(ahead)));
            before = isl_set_union(before, isl_pw_aff_pos_set(ahead));
        }
    }
    return before;
}

static isl_set *meetings(Model *model, const Access *first, const Access *second)
{
    isl_set *pairs = isl_set_intersect(domain_access(model, first, SIDE_FIRST),
                                       domain_access(model, second, SIDE_SECOND));
    for (int d = 0; d < first->array->rank; d++) {
        isl_pw_aff *one =
            translate_index(model, (Place){SIDE_FIRST, first->node}, first->subscripts[d]);
        isl_pw_aff *other =
            translate_index(model, (Place){SIDE_SECOND, second->node}, second->subscripts[d]);
        pairs = isl_set_intersect(pairs, isl_pw_aff_eq_set(one, other));
    }
    return pairs;
}

static void add_meetings(Arena *arena, Polyhedra *polyhedra, Dependence found)
{
    for_each (known, polyhedra->dependences)
        if (known->first == found.first && known->second == found.second &&
            known->array == found.array && known->commutes == found.commutes) {
            known->pairs = isl_set_union(known->pairs, found.pairs);
            return;
        }
    vector_push(arena, &polyhedra->dependences, found);
}

static void find_dependences(AffineNest *nest, int first, int second)
{
    Polyhedra *polyhedra = nest->polyhedra;
    Model *model = polyhedra->model;
    int known = polyhedra->dependences.count;
    for_each (one, nest->statements.items[first].accesses)
        for_each (other, nest->statements.items[second].accesses)
            if (one->array == other->array && (access_writes(one) || access_writes(other)))
                add_meetings(model->arena, polyhedra,
                             (Dependence){first, second, one->array,
                                          updates_commute(polyhedra->updates, one, other),
                                          without_doubts(meetings(model, one, other))});
    for (int k = polyhedra->dependences.count - 1; k >= known; k--) {
        Dependence *dependence = &polyhedra->dependences.items[k];
        isl_set *pairs = isl_set_intersect(dependence->pairs, runs_before(nest, first, second));
        dependence->pairs = model_keep(model, isl_set_coalesce(pairs));
        if (model_excludes(model, dependence->pairs))
            vector_remove(&polyhedra->dependences, k);
    }
}

bool affine_is_past_quota(const AffineNest *nest)
{
    return isl_ctx_last_error(nest->polyhedra->model->isl) != isl_error_none;
}

Answer polyhedra_past_quota(const AffineNest *nest)
{
    return analysis_answer(nest->polyhedra->model->analysis, VERDICT_UNKNOWN, NULL,
                           "the analysis ran past its quota");
}

static Answer model_statements(Model *model, AffineNest *nest)
{
    for (int s = 0; s < nest->statements.count; s++) {
        if (model_first_doubt(model_keep(model, domain_of(nest, s, SIDE_FIRST))))
            return polyhedra_object(model->analysis, nest->statements.items[s].nodes.items[0],
                                    "runs under ranges or tests that are not affine");
        model_keep(model, domain_of(nest, s, SIDE_SECOND));
        isl_set *instances = isl_set_unbind_params(domain_of(nest, s, SIDE_FIRST),
                                                   iterators_of(nest, s, SIDE_FIRST));
        vector_push(model->arena, &nest->polyhedra->instances, model_keep(model, instances));
    }
    return ANSWER_PROVED;
}

Answer affine_open(Analysis *analysis, Arena *arena, Node *root, UpdateRule updates,
                   AffineNest *nest)
{
    Answer answer = polyhedra_read(analysis, arena, root, nest);
    if (!proved(answer))
        return answer;
    Model *model = model_open(analysis, arena, stretch_between(root, root), AFFINE_QUOTA);
    nest->polyhedra = arena_new(arena, Polyhedra);
    *nest->polyhedra = (Polyhedra){model, updates, .known = model_keep(model, model_all(model))};
    answer = model_statements(model, nest);
    if (!proved(answer))
        return answer;
    for (int first = 0; first < nest->statements.count; first++)
        for (int second = 0; second < nest->statements.count; second++)
            find_dependences(nest, first, second);
    return affine_is_past_quota(nest) ? polyhedra_past_quota(nest) : ANSWER_PROVED;
}

/* ---- Orders */

bool affine_waits(const AffineNest *nest, int statement)
{
    for_each (dependence, nest->polyhedra->dependences)
        if (dependence->second == statement)
            return true;
    return false;
}

static bool has_statement(const Part *part, int statement)
{
    return !part || part->conditions[statement];
}

static isl_set *restricted(const AffineNest *nest, isl_set *set, const Part *part, int statement,
                           Side side)
{
    if (!part)
        return set;
    return isl_set_intersect(set, translate_condition(nest->polyhedra->model,
                                                      place_of(nest, statement, side),
                                                      part->conditions[statement]));
}

/* Those of the pairs that belong to the dependence, and lead from one part to the other. */
static isl_set *between(const AffineNest *nest, const Dependence *dependence, isl_set *pairs,
                        const Part *from, const Part *to)
{
    pairs = isl_set_intersect(pairs, isl_set_copy(dependence->pairs));
    pairs = restricted(nest, pairs, from, dependence->first, SIDE_FIRST);
    return restricted(nest, pairs, to, dependence->second, SIDE_SECOND);
}

static bool excludes(const AffineNest *nest, const Dependence *dependence, isl_set *pairs,
                     const Part *from, const Part *to)
{
    bool is_empty =
        !has_statement(from, dependence->first) || !has_statement(to, dependence->second);
    if (!is_empty) {
        pairs = between(nest, dependence, pairs, from, to);
        is_empty = model_excludes(nest->polyhedra->model, pairs);
    }
    isl_set_free(pairs);
    return is_empty;
}

/* How much later the second instance comes. */
static isl_pw_aff *distance(const AffineNest *nest, const Dependence *dependence, const Axis *axis)
{
    Model *model = nest->polyhedra->model;
    int first = dependence->first, second = dependence->second;
    isl_pw_aff *ahead = isl_pw_aff_sub(
        translate_index(model, place_of(nest, second, SIDE_SECOND), axis->values[second]),
        translate_index(model, place_of(nest, first, SIDE_FIRST), axis->values[first]));
    return axis->is_descending ? isl_pw_aff_neg(ahead) : ahead;
}

/* Two accesses that really meet in one of the pairs, or NULL. */
static const char *find_witness(const AffineNest *nest, const Dependence *dependence,
                                __isl_keep isl_set *pairs)
{
    Model *model = nest->polyhedra->model;
    for_each (one, nest->statements.items[dependence->first].accesses)
        for_each (other, nest->statements.items[dependence->second].accesses) {
            if (one->array != dependence->array || other->array != one->array ||
                !(access_writes(one) || access_writes(other)) ||
                updates_commute(nest->polyhedra->updates, one, other))
                continue;
            const char *witness = meeting_witness(
                model, one, other,
                isl_set_intersect(meetings(model, one, other), isl_set_copy(pairs)));
            if (witness)
                return witness;
        }
    return NULL;
}

/* Proved if there are no such pairs, which a new order would turn round. */
static Answer judge_reversed(const AffineNest *nest, const Dependence *dependence, isl_set *pairs)
{
    Model *model = nest->polyhedra->model;
    bool is_empty = model_excludes(model, pairs);
    const char *witness = !is_empty && model->analysis->wants_witnesses
                              ? find_witness(nest, dependence, pairs)
                              : NULL;
    isl_set_free(pairs);
    if (is_empty)
        return ANSWER_PROVED;
    if (witness)
        return analysis_answer(model->analysis, VERDICT_REFUTED, dependence->array,
                               "%s, and the second would run first", witness);
    if (affine_is_past_quota(nest))
        return polyhedra_past_quota(nest);
    const Node *first = place_of(nest, dependence->first, SIDE_FIRST).node;
    const Node *second = place_of(nest, dependence->second, SIDE_SECOND).node;
    return analysis_answer(
        model->analysis, VERDICT_UNKNOWN, dependence->array,
        "%s%s may overtake an access to '%s' by %s%s", node_describe(model->arena, second),
        place_text(model->arena, second->location), dependence->array->name,
        first == second ? "an earlier iteration" : node_describe(model->arena, first),
        first == second ? "" : place_text(model->arena, first->location));
}

Answer affine_keeps(const AffineNest *nest, const Part *part, Order order, int first, int second,
                    bool breaks_ties)
{
    Model *model = nest->polyhedra->model;
    bool is_tie_wrong = breaks_ties && first >= second;
    if (!has_statement(part, first) || !has_statement(part, second))
        return ANSWER_PROVED;
    for_each (dependence, nest->polyhedra->dependences) {
        if (dependence->first != first || dependence->second != second || dependence->commutes)
            continue;
        isl_set *backward = is_tie_wrong ? model_all(model) : model_none(model);
        for (int k = order.count - 1; k >= 0; k--) {
            isl_pw_aff *ahead = distance(nest, dependence, order.axes[k]);
            backward = isl_set_intersect(backward, isl_pw_aff_zero_set(isl_pw_aff_copy(ahead)));
            backward = isl_set_union(backward, isl_pw_aff_pos_set(isl_pw_aff_neg(ahead)));
        }
        Answer answer =
            judge_reversed(nest, dependence, between(nest, dependence, backward, part, part));
        if (!proved(answer))
            return answer;
    }
    return ANSWER_PROVED;
}

bool polyhedra_carries(const AffineNest *nest, const Part *part, Order order, int first, int second)
{
    if (!has_statement(part, first) || !has_statement(part, second))
        return false;
    for_each (dependence, nest->polyhedra->dependences) {
        if (dependence->first != first || dependence->second != second)
            continue;
        int last = order.count - 1;
        isl_set *carried = isl_pw_aff_non_zero_set(distance(nest, dependence, order.axes[last]));
        for (int k = 0; k < last; k++)
            carried = isl_set_intersect(
                carried, isl_pw_aff_zero_set(distance(nest, dependence, order.axes[k])));
        if (!excludes(nest, dependence, carried, part, part))
            return true;
    }
    return false;
}

bool affine_is_parallel(const AffineNest *nest, const Part *part, const Axis *axis)
{
    for (int first = 0; first < nest->statements.count; first++)
        for (int second = 0; second < nest->statements.count; second++)
            if (polyhedra_carries(nest, part, (Order){{axis}, 1}, first, second))
                return false;
    return true;
}

bool polyhedra_updates_cross(const AffineNest *nest, const Part *part, const Axis *axis)
{
    for_each (dependence, nest->polyhedra->dependences)
        if (dependence->commutes && has_statement(part, dependence->first) &&
            has_statement(part, dependence->second) &&
            !excludes(nest, dependence, isl_pw_aff_non_zero_set(distance(nest, dependence, axis)),
                      part, part))
            return true;
    return false;
}

Answer affine_precedes(const AffineNest *nest, const Part *earlier, const Part *later)
{
    for_each (dependence, nest->polyhedra->dependences) {
        if (dependence->commutes || !has_statement(later, dependence->first) ||
            !has_statement(earlier, dependence->second))
            continue;
        isl_set *all = model_all(nest->polyhedra->model);
        Answer answer =
            judge_reversed(nest, dependence, between(nest, dependence, all, later, earlier));
        if (!proved(answer))
            return answer;
    }
    return ANSWER_PROVED;
}

/* ---- Instances as points */

isl_set *polyhedra_instances(const AffineNest *nest, const Part *part, int statement)
{
    isl_set *chosen =
        restricted(nest, model_all(nest->polyhedra->model), part, statement, SIDE_FIRST);
    return isl_set_intersect(
        isl_set_copy(nest->polyhedra->instances.items[statement]),
        isl_set_unbind_params(chosen, iterators_of(nest, statement, SIDE_FIRST)));
}

isl_map *polyhedra_map(const AffineNest *nest, int statement, IndexList values)
{
    Model *model = nest->polyhedra->model;
    isl_set *points = isl_set_from_params(model_all(model));
    for_each (value, values)
        points = isl_set_flat_product(
            points, isl_set_from_pw_aff(
                        translate_index(model, place_of(nest, statement, SIDE_FIRST), *value)));
    return isl_set_unbind_params_insert_domain(points, iterators_of(nest, statement, SIDE_FIRST));
}

static void rename_side(AffineNest *nest, Dependence *dependence, Side side, int statement,
                        int model, __isl_keep isl_map *naming)
{
    int *own = side == SIDE_FIRST ? &dependence->first : &dependence->second;
    if (*own == statement) {
        isl_set *pairs = isl_set_unbind_params(isl_set_copy(dependence->pairs),
                                               iterators_of(nest, statement, side));
        pairs = isl_set_bind(isl_set_apply(pairs, isl_map_copy(naming)),
                             iterators_of(nest, model, side));
        dependence->pairs = model_keep(nest->polyhedra->model, pairs);
        *own = model;
    }
    *own -= *own > statement;
}

bool affine_merge(AffineNest *nest, int statement, int model, IndexList values)
{
    Polyhedra *polyhedra = nest->polyhedra;
    isl_set **instances = polyhedra->instances.items;
    isl_map *naming = polyhedra_map(nest, statement, values);
    isl_map *used =
        isl_map_intersect_domain(isl_map_copy(naming), isl_set_copy(instances[statement]));
    bool is_new = isl_map_is_injective(used) == isl_bool_true;
    isl_set *named = model_keep(polyhedra->model, isl_map_range(used));
    is_new = is_new && isl_set_is_disjoint(named, instances[model]) == isl_bool_true;
    if (is_new) {
        isl_set *both = isl_set_union(isl_set_copy(instances[model]), isl_set_copy(named));
        instances[model] = model_keep(polyhedra->model, isl_set_coalesce(both));
        for_each (dependence, polyhedra->dependences)
            for (Side side = SIDE_FIRST; side <= SIDE_SECOND; side++)
                rename_side(nest, dependence, side, statement, model, naming);
        for_each (iterator, nest->statements.items[model].iterators)
            for (Side side = SIDE_FIRST; side <= SIDE_SECOND; side++)
                model_iterator(polyhedra->model, *iterator, side)->may_leave_type = true;
        vector_remove(&polyhedra->instances, statement);
        vector_remove(&nest->statements, statement);
    }
    isl_map_free(naming);
    return is_new;
}
