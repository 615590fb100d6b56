/* From a set of counterexamples to a verdict, and the words for its witness. */
#include "analysis/model.h"
#include "graph/print.h"

#include <isl/ilp.h>

static const char too_costly[] = "the question is too costly to decide";

static const char *doubt_text(Model *model, const Unknown *unknown)
{
    if (!unknown)
        return too_costly;
    if (unknown->symbol)
        return arena_format(model->arena, "%s %s", unknown->symbol->name, unknown->doubt);
    if (unknown->expr)
        return arena_format(model->arena, "%s %s", expr_text(model->arena, NULL, unknown->expr),
                            unknown->doubt);
    return unknown->doubt;
}

/* Fixes one dimension at its least value from zero up, or else its greatest below. */
static isl_set *fix_near_zero(isl_set *set, int position, Unknown *unknown)
{
    isl_set *above = isl_set_lower_bound_si(isl_set_copy(set), isl_dim_set, (unsigned)position, 0);
    isl_val *value = isl_set_dim_min_val(above, position);
    if (isl_val_is_int(value) != isl_bool_true) {
        isl_val_free(value);
        value = isl_set_dim_max_val(isl_set_copy(set), position);
    }
    if (isl_val_is_int(value) != isl_bool_true) {
        isl_val_free(value);
        return isl_set_free(set);
    }
    unknown->is_witnessed = true;
    unknown->value = isl_val_get_num_si(value);
    return isl_set_fix_val(set, isl_dim_set, (unsigned)position, value);
}

bool witness_choose(Model *model, isl_set *set)
{
    set = model_assume(model, set);
    isl_space *space = isl_set_get_space(set);
    isl_size count = isl_space_dim(space, isl_dim_param);
    set = isl_set_move_dims(isl_set_from_params(set), isl_dim_set, 0, isl_dim_param, 0,
                            (unsigned)(count < 0 ? 0 : count));
    for_each (unknown, model->unknowns)
        (*unknown)->is_witnessed = false;
    /* Sizes first, then the earlier iteration, then the later; the element follows from them. */
    for (int pass = SIDE_SHARED; pass <= SIDE_COUNT; pass++)
        for_each (entry, model->unknowns) {
            Unknown *unknown = *entry;
            int turn = unknown->symbol ? (int)unknown->side : SIDE_COUNT;
            if (!set || turn != pass || (unknown->doubt && !unknown->symbol))
                continue;
            int position = isl_space_find_dim_by_id(space, isl_dim_param, unknown->id);
            if (position >= 0)
                set = fix_near_zero(set, position, unknown);
        }
    bool found = isl_set_is_empty(set) == isl_bool_false;
    isl_space_free(space);
    isl_set_free(set);
    return found && isl_ctx_last_error(model->isl) == isl_error_none;
}

typedef struct {
    Model *model;
    isl_set *certain;
    const Unknown *doubt;
} Sieve;

static isl_stat sift(isl_basic_set *basic, void *context)
{
    Sieve *sieve = context;
    isl_set *piece = isl_set_from_basic_set(basic);
    const Unknown *doubt = model_first_doubt(piece);
    if (!doubt) {
        sieve->certain = isl_set_union(sieve->certain, piece);
        return isl_stat_ok;
    }
    if (!sieve->doubt && !model_excludes(sieve->model, piece))
        sieve->doubt = doubt;
    isl_set_free(piece);
    return isl_stat_ok;
}

Finding witness_decide(Model *model, __isl_keep isl_set *counterexamples)
{
    if (model_excludes(model, counterexamples))
        return (Finding){VERDICT_PROVED, NULL};
    if (!model->analysis->wants_witnesses)
        return (Finding){VERDICT_UNKNOWN, NULL};
    isl_set *reached = domain_stretch_reached(model);
    Sieve sieve = {model, model_none(model), model->lost};
    isl_set_foreach_basic_set(counterexamples, sift, &sieve);
    isl_set *real = isl_set_intersect(sieve.certain, reached);
    if (model->lost || model_excludes(model, real)) {
        isl_set_free(real);
        if (!sieve.doubt && isl_ctx_last_error(model->isl) == isl_error_none)
            return (Finding){VERDICT_UNKNOWN, "only a jump may keep it from happening"};
        return (Finding){VERDICT_UNKNOWN, doubt_text(model, sieve.doubt)};
    }
    if (!witness_choose(model, real))
        return (Finding){VERDICT_UNKNOWN, too_costly};
    return (Finding){VERDICT_REFUTED, NULL};
}

const char *witness_element(Model *model, const Variable *array, const Access *access)
{
    Text text = {.arena = model->arena};
    text_append(&text, array->name);
    for (int d = 0; d < array->rank; d++) {
        const Unknown *element = model->element[d];
        text_append(&text, d == 0 ? "[" : ", ");
        if (element && element->is_witnessed)
            text_format(&text, "%lld", (long long)element->value);
        else
            text_append(&text,
                        access ? index_text(model->arena, NULL, access->subscripts[d]) : "0");
    }
    text_append(&text, array->rank > 0 ? "]" : "");
    return text_string(&text);
}

static void append_value(Text *text, const Unknown *unknown)
{
    if (unknown->is_witnessed)
        text_format(text, "%s%s=%lld", text->length > 0 ? ", " : "", unknown->symbol->name,
                    (long long)unknown->value);
}

static void append_iterators(Model *model, Text *text, const Node *node, int count, Side side)
{
    const Node *parent = node_parent(node);
    if (parent && node_region(node) != model->stretch.region)
        append_iterators(model, text, parent, parent->ranges.count, side);
    for (int r = 0; r < count; r++)
        append_value(text, model_iterator(model, node->ranges.items[r].iterator, side));
}

const char *witness_iteration(Model *model, const Access *access, Side side)
{
    Text text = {.arena = model->arena};
    append_iterators(model, &text, access->node, access_bound_ranges(access), side);
    return text_string(&text);
}

const char *witness_symbols(Model *model, __isl_keep isl_set *relevant)
{
    Text text = {.arena = model->arena};
    for_each (entry, model->unknowns) {
        const Unknown *unknown = *entry;
        if (!relevant || !unknown->symbol || unknown->side != SIDE_SHARED)
            continue;
        int position = isl_set_find_dim_by_id(relevant, isl_dim_param, unknown->id);
        if (position >= 0 && model_involved(relevant, position))
            append_value(&text, unknown);
    }
    return text.length > 0 ? arena_format(model->arena, ", when %s", text_string(&text)) : "";
}
