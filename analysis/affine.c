/* The statements of an affine nest, their dependences, and proofs that an order keeps them. */
#include "analysis/polyhedra.h"

#include "analysis/meeting.h"
#include "graph/print.h"

enum { AFFINE_QUOTA = 10 * QUESTION_QUOTA, ACCESS_LIMIT = 64 };

typedef struct {
    Analysis *analysis;
    Arena *arena;
    AffineNest *nest;
    VariableList transients;
    Answer answer;
} Reader;

static bool object(Reader *reader, const Node *node, const char *why)
{
    reader->answer = analysis_answer(reader->analysis, VERDICT_UNKNOWN, NULL, "%s %s",
                                     node_describe(reader->arena, node), why);
    return false;
}

/* ---- Statements */

static bool is_plain(const Node *node)
{
    if (node->kind == NODE_BRANCH)
        return !node->body->is_machine && !node->otherwise->is_machine;
    return node->kind == NODE_TASKLET || node->kind == NODE_STATE;
}

static bool reads_data(Arena *arena, const Node *node)
{
    return node_own_effects(arena, node).accesses.count > 0;
}

/* A lone test on iterators is part of the nest's shape, so it is not kept inside a statement. */
static bool moves_whole(Arena *arena, const Node *node)
{
    if (node->kind == NODE_BRANCH && region_only_statement(node_region(node)) &&
        !reads_data(arena, node))
        return false;
    NodeList nodes = node_subtree(arena, node);
    for_each (inner, nodes)
        if (!is_plain(*inner))
            return false;
    return true;
}

static bool read_node(Reader *reader, Node *node, VariableList iterators);

static bool read_region(Reader *reader, const Region *region, VariableList iterators)
{
    AffineNest *nest = reader->nest;
    if (region->is_machine)
        return object(reader, region->owner, "holds a state machine");
    for_each (transient, region->transients)
        vector_push(reader->arena, &reader->transients, *transient);
    bool is_in_run = false;
    for_each_statement (node, region) {
        if (!moves_whole(reader->arena, node)) {
            is_in_run = false;
            if (!read_node(reader, node, iterators))
                return false;
            continue;
        }
        if (!is_in_run && nest->statements.count == AFFINE_STATEMENT_LIMIT)
            return object(reader, node, "is one statement too many to reorder");
        if (!is_in_run)
            vector_push(reader->arena, &nest->statements, (Statement){.iterators = iterators});
        is_in_run = true;
        vector_push(reader->arena, &nest->statements.items[nest->statements.count - 1].nodes, node);
    }
    return true;
}

static bool read_node(Reader *reader, Node *node, VariableList iterators)
{
    if (node->kind != NODE_BRANCH && (node->kind == NODE_LIBRARY || node->ranges.count == 0))
        return object(reader, node, "is not a counted loop, a map, a branch or a tasklet");
    if (reads_data(reader->arena, node))
        return object(reader, node, "reads data to decide what runs");
    iterators.capacity = iterators.count;
    for_each (range, node->ranges) {
        if (!index_is_constant(range->step, NULL))
            return object(reader, node, "has a step that is not constant");
        vector_push(reader->arena, &iterators, range->iterator);
    }
    return read_region(reader, node->body, iterators) &&
           (!node->otherwise || read_region(reader, node->otherwise, iterators));
}

static bool claim_private(Reader *reader, Statement *statement, Variable *transient)
{
    for_each (other, reader->nest->statements)
        if (variable_list_has(other->privates, transient)) {
            if (other != statement)
                reader->answer = analysis_answer(
                    reader->analysis, VERDICT_UNKNOWN, transient,
                    "'%s' passes from one loop to another inside the nest; try expand_scalar",
                    transient->name);
            return other == statement;
        }
    if (transient->rank > 0 || transient->region != node_region(statement->nodes.items[0])) {
        reader->answer = analysis_answer(
            reader->analysis, VERDICT_UNKNOWN, transient,
            "'%s' is shared by iterations inside the nest; try expand_scalar", transient->name);
        return false;
    }
    vector_push(reader->arena, &statement->privates, transient);
    return true;
}

static bool read_accesses(Reader *reader, Statement *statement)
{
    for_each (node, statement->nodes) {
        Effects effects = node_effects(reader->arena, *node);
        if (effects.callback)
            return object(reader, effects.callback, "makes a callback, which must keep its order");
        for_each (access, effects.accesses) {
            if (access->is_exposed)
                return object(reader, access->node, "gives a function an address");
            if (variable_list_has(reader->transients, access->array)) {
                if (!claim_private(reader, statement, access->array))
                    return false;
            } else if (!variable_is_inside(access->array, *node)) {
                vector_push(reader->arena, &statement->accesses, *access);
            }
        }
    }
    return statement->accesses.count <= ACCESS_LIMIT ||
           object(reader, statement->nodes.items[0], "has too many accesses to reorder");
}

/* ---- Dependences */

Place polyhedra_place(const AffineNest *nest, int statement, Side side)
{
    return (Place){side, nest->statements.items[statement].nodes.items[0]};
}

static isl_set *domain_of(const AffineNest *nest, int statement, Side side)
{
    const Node *node = polyhedra_place(nest, statement, side).node;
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
    const Node *other = polyhedra_place(nest, second, SIDE_SECOND).node;
    isl_set *before = first < second ? model_all(model) : model_none(model);
    for (const Node *node = polyhedra_place(nest, first, SIDE_FIRST).node;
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

static bool commute(UpdateRule rule, const Access *first, const Access *second)
{
    if (first->kind != ACCESS_UPDATE || second->kind != ACCESS_UPDATE ||
        first->update != second->update || rule == UPDATES_CONFLICT)
        return false;
    return rule == UPDATES_COMMUTE || !operator_update_rounds(first->update, first->array->type);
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
                                          commute(polyhedra->updates, one, other),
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

static bool model_statements(Reader *reader, Node *root)
{
    AffineNest *nest = reader->nest;
    Model *model =
        model_open(reader->analysis, reader->arena, stretch_between(root, root), AFFINE_QUOTA);
    nest->polyhedra = arena_new(reader->arena, Polyhedra);
    nest->polyhedra->model = model;
    nest->polyhedra->known = model_keep(model, model_all(model));
    for (int s = 0; s < nest->statements.count; s++) {
        const Statement *statement = &nest->statements.items[s];
        if (model_first_doubt(model_keep(model, domain_of(nest, s, SIDE_FIRST))))
            return object(reader, statement->nodes.items[0],
                          "runs under ranges or tests that are not affine");
        model_keep(model, domain_of(nest, s, SIDE_SECOND));
        isl_set *instances = isl_set_unbind_params(domain_of(nest, s, SIDE_FIRST),
                                                   iterators_of(nest, s, SIDE_FIRST));
        vector_push(reader->arena, &nest->polyhedra->instances, model_keep(model, instances));
    }
    return true;
}

Answer affine_open(Analysis *analysis, Arena *arena, Node *root, UpdateRule updates,
                   AffineNest *nest)
{
    *nest = (AffineNest){0};
    Reader reader = {.analysis = analysis, .arena = arena, .nest = nest};
    if (!read_node(&reader, root, (VariableList){0}))
        return reader.answer;
    for_each (statement, nest->statements)
        if (!read_accesses(&reader, statement))
            return reader.answer;
    if (!model_statements(&reader, root))
        return reader.answer;
    nest->polyhedra->updates = updates;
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
                                                      polyhedra_place(nest, statement, side),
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
        translate_index(model, polyhedra_place(nest, second, SIDE_SECOND), axis->values[second]),
        translate_index(model, polyhedra_place(nest, first, SIDE_FIRST), axis->values[first]));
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
                commute(nest->polyhedra->updates, one, other))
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
    const Node *first = polyhedra_place(nest, dependence->first, SIDE_FIRST).node;
    const Node *second = polyhedra_place(nest, dependence->second, SIDE_SECOND).node;
    return analysis_answer(
        model->analysis, VERDICT_UNKNOWN, dependence->array,
        "%s%s may overtake an access to '%s' by %s%s", node_describe(model->arena, second),
        access_place(model->arena, &(Access){.location = second->location}),
        dependence->array->name,
        first == second ? "an earlier iteration" : node_describe(model->arena, first),
        first == second ? "" : access_place(model->arena, &(Access){.location = first->location}));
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
            points, isl_set_from_pw_aff(translate_index(
                        model, polyhedra_place(nest, statement, SIDE_FIRST), *value)));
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
        vector_remove(&polyhedra->instances, statement);
        vector_remove(&nest->statements, statement);
    }
    isl_map_free(naming);
    return is_new;
}
