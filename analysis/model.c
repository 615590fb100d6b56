/* The unknowns of a question: which quantities are the same, and what is known of each. */
#include "analysis/model.h"

#include <isl/ctx.h>
#include <isl/options.h>

typedef struct {
    bool is_separate;
    Unknown *unknowns[SIDE_COUNT];
    isl_pw_aff *bindings[SIDE_COUNT];
    bool is_bound[SIDE_COUNT];
} Meaning;

static void release_isl(void *isl)
{
    isl_ctx_free(isl);
}

static void release_set(void *set)
{
    isl_set_free(set);
}

static void release_value(void *value)
{
    isl_pw_aff_free(value);
}

static void release_id(void *id)
{
    isl_id_free(id);
}

Effort analysis_effort(const Analysis *analysis)
{
    Effort effort = analysis->effort;
    effort.past_quota += analysis->isl && isl_ctx_last_error(analysis->isl) == isl_error_quota;
    return effort;
}

Model *model_open(Analysis *analysis, Arena *arena, Stretch stretch, unsigned long quota)
{
    if (!analysis->isl) {
        analysis->isl = isl_ctx_alloc();
        if (!analysis->isl)
            arena_exhausted(arena);
        arena_defer(analysis->arena, release_isl, analysis->isl);
        isl_options_set_on_error(analysis->isl, ISL_ON_ERROR_CONTINUE);
    }
    if (analysis->is_hurried && quota > HURRIED_QUOTA)
        quota = HURRIED_QUOTA;
    analysis->effort = analysis_effort(analysis);
    analysis->effort.questions++;
    isl_ctx_reset_error(analysis->isl);
    isl_ctx_reset_operations(analysis->isl);
    isl_ctx_set_max_operations(analysis->isl, quota);

    Model *model = arena_new(arena, Model);
    *model = (Model){.analysis = analysis,
                     .arena = arena,
                     .isl = analysis->isl,
                     .stretch = stretch,
                     .quota = quota};
    model->context = model_keep(model, domain_context(model));
    return model;
}

isl_set *model_keep(Model *model, isl_set *set)
{
    arena_defer(model->arena, release_set, set);
    return set;
}

isl_set *model_all(Model *model)
{
    return isl_set_universe(isl_space_params_alloc(model->isl, 0));
}

isl_set *model_none(Model *model)
{
    return isl_set_empty(isl_space_params_alloc(model->isl, 0));
}

isl_pw_aff *model_constant(Model *model, isl_val *constant)
{
    return isl_pw_aff_val_on_domain(model_all(model), constant);
}

isl_pw_aff *model_value(Model *model, const Unknown *unknown)
{
    return isl_pw_aff_param_on_domain_id(model_all(model), isl_id_copy(unknown->id));
}

/* An operation of isl is a pivot of a tableau, whose cost and count grow with the unknowns. */
static void scale_quota(Model *model)
{
    enum { CHEAP_UNKNOWNS = 20 };
    double share = (double)CHEAP_UNKNOWNS / model->unknowns.count;
    if (share < 1)
        isl_ctx_set_max_operations(
            model->isl, 1 + (unsigned long)((double)model->quota * share * share * share * share));
}

Unknown *model_unknown(Model *model, Unknown description)
{
    Unknown *unknown = arena_copy(model->arena, &description, 1, sizeof description);
    unknown->id = isl_id_alloc(model->isl, NULL, unknown);
    arena_defer(model->arena, release_id, unknown->id);
    vector_push(model->arena, &model->unknowns, unknown);
    model->analysis->effort.unknowns++;
    scale_quota(model);
    return unknown;
}

Unknown *model_element(Model *model, int dimension)
{
    if (!model->element[dimension])
        model->element[dimension] = model_unknown(model, (Unknown){.side = SIDE_SECOND});
    return model->element[dimension];
}

/* ---- Symbols */

static Meaning *meaning_of(Model *model, const Variable *symbol)
{
    Meaning *meaning = table_get(&model->meanings, symbol);
    if (!meaning) {
        meaning = arena_new(model->arena, Meaning);
        table_put(model->arena, &model->meanings, symbol, meaning);
    }
    return meaning;
}

void model_separate(Model *model, const Variable *symbol)
{
    meaning_of(model, symbol)->is_separate = true;
}

bool model_is_separate(const Model *model, const Variable *symbol)
{
    const Meaning *meaning = table_get(&model->meanings, symbol);
    return (meaning && meaning->is_separate) || table_get(&model->analysis->originals, symbol);
}

Unknown *model_iterator(Model *model, const Variable *iterator, Side side)
{
    Meaning *meaning = meaning_of(model, iterator);
    if (!meaning->is_separate)
        side = SIDE_SHARED;
    if (!meaning->unknowns[side])
        meaning->unknowns[side] = model_unknown(
            model,
            (Unknown){.side = side, .symbol = iterator, .is_nonnegative = iterator->is_size});
    return meaning->unknowns[side];
}

isl_pw_aff *model_symbol(Model *model, const Variable *symbol, Side side)
{
    const Variable *original = table_get(&model->analysis->originals, symbol);
    if (original)
        return model_symbol(model, original, SIDE_SECOND);
    const Meaning *meaning = meaning_of(model, symbol);
    if (!meaning->is_separate)
        side = SIDE_SHARED;
    if (meaning->is_bound[side])
        return isl_pw_aff_copy(meaning->bindings[side]);
    return model_value(model, model_iterator(model, symbol, side));
}

void model_bind(Model *model, const Node *node, Side side)
{
    if (table_get(&model->bound[side], node))
        return;
    table_put(model->arena, &model->bound[side], node, node);
    for_each (range, node->ranges) {
        meaning_of(model, range->iterator)->is_separate = side != SIDE_SHARED;
        model_iterator(model, range->iterator, side);
    }
    for_each (binding, node->bindings) {
        Meaning *meaning = meaning_of(model, binding->symbol);
        meaning->bindings[side] = translate_index(model, (Place){side, node}, binding->value);
        arena_defer(model->arena, release_value, meaning->bindings[side]);
        meaning->is_separate = side != SIDE_SHARED;
        meaning->is_bound[side] = true;
    }
}

/* ---- What is not affine */

static void note_writes(Model *model, Effects effects)
{
    for_each (access, effects.accesses)
        if (access_writes(access))
            table_put(model->arena, &model->written, access->array, access->array);
}

/* Whether the array holds the same values throughout the stretch. */
static bool is_steady(Model *model, const Variable *array)
{
    const Stretch *stretch = &model->stretch;
    if (!stretch->region || array->kind == VARIABLE_LOCAL ||
        (array->kind == VARIABLE_TRANSIENT && !region_encloses(array->region, stretch->region)))
        return false;
    if (!model->knows_written) {
        model->knows_written = true;
        if (stretch->is_whole)
            note_writes(model, region_effects(model->arena, stretch->region));
        for (const Node *node = stretch->last ? stretch->first : NULL; node;
             node = node == stretch->last ? NULL : statement_next(node))
            note_writes(model, node_effects(model->arena, node));
    }
    return !table_get(&model->written, array);
}

Unknown *model_opaque(Model *model, Place place, const Expr *expr)
{
    Unknown opaque = {.expr = expr};
    VariableList variables = {0};
    expr_collect_variables(model->arena, expr, &variables);
    bool varies = false;
    for_each (variable, variables) {
        if ((*variable)->kind == VARIABLE_SYMBOL) {
            if (model_is_separate(model, *variable))
                opaque.side = place.side;
        } else if ((*variable)->kind != VARIABLE_CONSTANT) {
            opaque.reads_data = true;
            varies = varies || place.side == SIDE_SHARED || !is_steady(model, *variable);
        }
    }
    opaque.doubt = opaque.reads_data ? "depends on data" : "is not affine";
    opaque.is_nonnegative = expr->kind == EXPR_INDEX && index_is_nonnegative(expr->index);
    if (varies) {
        opaque.maker = place.node;
        opaque.side = place.side;
        return model_unknown(model, opaque);
    }
    for_each (known, model->unknowns)
        if (!(*known)->maker && (*known)->side == opaque.side && expr_equal((*known)->expr, expr))
            return *known;
    return model_unknown(model, opaque);
}

isl_set *model_perhaps(Model *model, Place place, const char *doubt)
{
    Unknown *truth =
        model_unknown(model, (Unknown){.side = place.side, .maker = place.node, .doubt = doubt});
    return isl_pw_aff_pos_set(model_value(model, truth));
}

/* ---- Sets */

static Unknown *unknown_at(__isl_keep isl_set *set, int position)
{
    isl_id *id = isl_set_get_dim_id(set, isl_dim_param, (unsigned)position);
    Unknown *unknown = isl_id_get_user(id);
    isl_id_free(id);
    return unknown;
}

Unknown *model_involved(__isl_keep isl_set *set, int position)
{
    if (isl_set_involves_dims(set, isl_dim_param, (unsigned)position, 1) == isl_bool_false)
        return NULL;
    return unknown_at(set, position);
}

Unknown *model_first_doubt(__isl_keep isl_set *set)
{
    for (int p = 0; p < isl_set_dim(set, isl_dim_param); p++) {
        Unknown *unknown = model_involved(set, p);
        if (unknown && unknown->doubt)
            return unknown;
    }
    return NULL;
}

isl_set *model_exists(isl_set *set, const Unknown *unknown)
{
    return isl_set_project_out_param_id(set, isl_id_copy(unknown->id));
}

static isl_set *assume_type(Model *model, isl_set *set, unsigned position, const Unknown *unknown)
{
    Type type = TYPE_I64;
    if (unknown->symbol || unknown->expr)
        type = unknown->symbol ? unknown->symbol->type : unknown->expr->type;
    bool is_signed = type_is(type, CLASS_SIGNED);
    if (unknown->is_nonnegative || !is_signed)
        set = isl_set_lower_bound_si(set, isl_dim_param, position, 0);
    if (type_size(type) > (model->may_wrap ? 4 : 2))
        return set;
    long limit = type == TYPE_BOOL ? 2 : 1L << (8 * type_size(type) - is_signed);
    set = isl_set_lower_bound_val(set, isl_dim_param, position,
                                  isl_val_int_from_si(model->isl, -limit));
    return isl_set_upper_bound_val(set, isl_dim_param, position,
                                   isl_val_int_from_si(model->isl, limit - 1));
}

isl_set *model_assume(Model *model, isl_set *set)
{
    set = isl_set_intersect(set, isl_set_copy(model->context));
    for (int p = 0; p < isl_set_dim(set, isl_dim_param); p++) {
        const Unknown *unknown = unknown_at(set, p);
        if (unknown && !unknown->may_leave_type)
            set = assume_type(model, set, (unsigned)p, unknown);
    }
    return set;
}

bool model_excludes(Model *model, __isl_keep isl_set *set)
{
    isl_set *possible = model_assume(model, isl_set_copy(set));
    isl_bool is_empty = isl_set_is_empty(possible);
    isl_set_free(possible);
    return is_empty == isl_bool_true && isl_ctx_last_error(model->isl) == isl_error_none;
}
