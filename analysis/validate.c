/* The errors that need analysis: maps that provably race, and accesses provably out of bounds. */
#include "analysis/box.h"
#include "analysis/model.h"
#include "graph/instance.h"
#include "graph/print.h"

/* Below this, sizes make too many accesses fit by accident: `x[2 * i]` does while n is 1. */
enum { TELLING_SIZE = 2 };

typedef struct {
    Analysis *analysis;
    Arena *arena;
    Diagnostics *diagnostics;
    BoundsRule rule;
    int questions;  /* about bounds, that went to isl */
    Table reported; /* so that a kernel called from many places is reported once */
} Validator;

static bool is_news(Validator *validator, const char *fault, Location location, const Node *node)
{
    const char *key = arena_format(
        validator->arena, "%s %s:%d:%d %s", fault, location.file ? location.file : "",
        location.line, location.column, location.line || !node->label ? "" : node->label);
    bool is_known = table_get_text(&validator->reported, key);
    table_put_text(validator->arena, &validator->reported, key, key);
    return !is_known;
}

/* The values of the parameters for which the set has a point. */
static isl_set *for_some_iteration(Model *model, isl_set *set)
{
    for_each (unknown, model->unknowns)
        if ((*unknown)->side != SIDE_SHARED)
            set = model_exists(set, *unknown);
    return set;
}

static isl_set *with_telling_sizes(Model *model, isl_set *set)
{
    for_each (unknown, model->unknowns)
        if ((*unknown)->symbol && (*unknown)->symbol->is_size && (*unknown)->side == SIDE_SHARED) {
            isl_pw_aff *least =
                model_constant(model, isl_val_int_from_si(model->isl, TELLING_SIZE));
            set = isl_set_intersect(set, isl_pw_aff_ge_set(model_value(model, *unknown), least));
        }
    return set;
}

/* Whether no choice of parameters runs the access and keeps it inside. If some choice does, the
   access only states a precondition. */
static bool is_hopeless(Model *model, BoundsRule rule, __isl_keep isl_set *touched,
                        __isl_keep isl_set *inside)
{
    isl_set *within =
        model_keep(model, isl_set_intersect(isl_set_copy(touched), isl_set_copy(inside)));
    if (rule == BOUNDS_OF_SOURCE && model_excludes(model, within))
        return true;
    isl_set *outside =
        model_keep(model, isl_set_subtract(isl_set_copy(touched), isl_set_copy(inside)));
    if (model_first_doubt(touched) || model_first_doubt(inside))
        return false;
    isl_set *failing = for_some_iteration(model, isl_set_copy(outside));
    failing = model_keep(model, with_telling_sizes(model, failing));
    isl_set *running = with_telling_sizes(
        model, rule == BOUNDS_OF_SOURCE ? for_some_iteration(model, isl_set_copy(touched))
                                        : model_all(model));
    isl_set *working = model_keep(model, isl_set_subtract(running, isl_set_copy(failing)));
    return model_excludes(model, working) && !model_excludes(model, failing);
}

/* A product with an iterator may take any value in the model, so a condition on it may seem to
   hold where it never does. */
static bool has_opaque_arithmetic(const Model *model)
{
    for_each (unknown, model->unknowns)
        if ((*unknown)->doubt && (*unknown)->side != SIDE_SHARED && (*unknown)->expr &&
            (*unknown)->expr->kind == EXPR_INDEX)
            return true;
    return false;
}

/* Whether the access is provably out of bounds. If so, the model holds the witness, and
   `relevant` the symbols worth naming. */
static bool find_overrun(Model *model, BoundsRule rule, const Access *access, isl_set **relevant)
{
    isl_set *touched = domain_access(model, access, SIDE_FIRST);
    touched =
        model_keep(model, isl_set_intersect(touched, domain_element(model, access, SIDE_FIRST)));
    isl_set *inside =
        model_keep(model, domain_array(model, access->array, (Place){SIDE_FIRST, access->node}));
    isl_set *outside =
        model_keep(model, isl_set_subtract(isl_set_copy(touched), isl_set_copy(inside)));
    if (model_excludes(model, outside) || !is_hopeless(model, rule, touched, inside))
        return false;
    /* Jumps are costly to find, so they are only looked for to confirm an error. */
    isl_set *reached = domain_not_skipped(model, access->node, SIDE_FIRST);
    touched = model_keep(model, isl_set_intersect(isl_set_copy(touched), reached));
    *relevant = model_keep(model, isl_set_subtract(isl_set_copy(touched), isl_set_copy(inside)));
    return !has_opaque_arithmetic(model) && is_hopeless(model, rule, touched, inside) &&
           witness_choose(model, isl_set_copy(*relevant));
}

static bool evidently_inside(Arena *arena, const Access *access)
{
    if (access->is_exposed)
        return true;
    Box whole = box_whole(arena, access->array);
    for (int d = 0; d < access->array->rank; d++)
        if (!access->subscripts[d]->has_value && !variable_is_open_in(access->array, d) &&
            !box_holds_subscript(arena, &whole, access, d))
            return false;
    return true;
}

static void check_access(Validator *validator, Arena *arena, const Access *access)
{
    /* Unrolling makes many accesses of one, and a saved graph must open quickly. */
    enum { SAVED_QUESTION_LIMIT = 100 };
    if (evidently_inside(arena, access) ||
        (validator->rule == BOUNDS_OF_SAVED_GRAPH && ++validator->questions > SAVED_QUESTION_LIMIT))
        return;
    Arena *scratch = arena_create(arena);
    Model *model = model_open(validator->analysis, scratch, (Stretch){0}, VALIDATION_QUOTA);
    isl_set *relevant = NULL;
    if (find_overrun(model, validator->rule, access, &relevant) &&
        is_news(validator, "bounds", access->location, access->node)) {
        const Variable *array = access->array;
        const char *iteration = witness_iteration(model, access, SIDE_FIRST);
        report_error(validator->diagnostics, access->location,
                     "%s is out of bounds in %s\n%s%s %s %s, but '%s' is %s%s",
                     access_text(scratch, access), node_describe(scratch, access->node),
                     *iteration ? "iteration " : "it", iteration, access_verb(access),
                     witness_element(model, array, access), array->name,
                     variable_type_text(scratch, NULL, array), witness_symbols(model, relevant));
    }
    arena_destroy(scratch);
}

static void check_race(Validator *validator, Arena *arena, const Node *map)
{
    Location culprit = map->location;
    Answer answer = conflict_find_race(validator->analysis, map, &culprit);
    if (answer.verdict == VERDICT_REFUTED && is_news(validator, "race", culprit, map))
        report_error(validator->diagnostics, culprit.line ? culprit : map->location,
                     "the iterations of %s race\n%s", node_describe(arena, map), answer.reason);
}

static void check_transitions(Validator *validator, Arena *arena, const Region *region)
{
    if (!region || !region->is_machine)
        return;
    Effects effects = transition_effects(arena, region);
    for_each (access, effects.accesses)
        check_access(validator, arena, access);
}

/* Only steps make nests this intricate, and they have proved what they did. */
static bool is_too_intricate(const Node *node)
{
    enum { RANGE_LIMIT = 16, ATOM_LIMIT = 100 };
    int ranges = 0, atoms = 0;
    for (; node; node = node_parent(node))
        for_each (range, node->ranges) {
            ranges++;
            atoms += range->begin->size + range->end->size;
        }
    return ranges > RANGE_LIMIT || atoms > ATOM_LIMIT;
}

static bool holds_intricate_nest(const Node *map)
{
    for_each_node (inner, map->body)
        if (inner->ranges.count && is_too_intricate(inner))
            return true;
    return false;
}

/* As called, a region is checked for races too, and through the graphs nested in it. */
static void check_region(Validator *validator, const Region *region, bool as_called)
{
    for_each_node (node, region) {
        if (node->kind == NODE_STATE || is_too_intricate(node))
            continue;
        Arena *scratch = arena_create(validator->arena);
        if (node->kind != NODE_NESTED) {
            Effects effects = node_own_effects(scratch, node);
            for_each (access, effects.accesses)
                check_access(validator, scratch, access);
            check_transitions(validator, scratch, node->body);
            check_transitions(validator, scratch, node->otherwise);
        } else if (as_called) {
            check_region(validator, node_region(nested_preview(scratch, node)), true);
        }
        if (node->kind == NODE_MAP && as_called && !holds_intricate_nest(node))
            check_race(validator, scratch, node);
        arena_destroy(scratch);
    }
}

bool analysis_validate(Analysis *analysis, const Graph *graph, BoundsRule rule,
                       Diagnostics *diagnostics)
{
    int errors_before = diagnostics->error_count;
    bool wanted = analysis_want_witnesses(analysis, true);
    Validator validator = {analysis,      arena_create(analysis->arena), diagnostics, rule, 0,
                           {{0}, NULL, 0}};
    GraphList family = graph_family(validator.arena, graph);
    for_each (member, family) {
        /* An outlined callee may rely on a guard in its caller. */
        if (rule == BOUNDS_OF_SAVED_GRAPH && *member != graph)
            continue;
        check_region(&validator, (*member)->body, *member == graph);
        check_transitions(&validator, validator.arena, (*member)->body);
    }
    arena_destroy(validator.arena);
    analysis_want_witnesses(analysis, wanted);
    return diagnostics->error_count == errors_before;
}
