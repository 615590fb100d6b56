/* The set of iterations in which two accesses meet, and the words for one of them. */
#include "analysis/meeting.h"

NodeList meeting_owners(Arena *arena, const Stretch *stretch, const Variable *array)
{
    NodeList owners = {0};
    if (array->kind != VARIABLE_TRANSIENT ||
        (stretch->region && !region_encloses(stretch->region, array->region)))
        return owners;
    for (const Region *region = array->region; region && region != stretch->region && region->owner;
         region = region_parent(region))
        vector_push(arena, &owners, region->owner);
    return owners;
}

typedef struct {
    Model *model;
    Place first, second;
} Pair;

static isl_pw_aff *difference(const Pair *pair, const Index *first, const Index *second)
{
    isl_pw_aff *value = translate_index(pair->model, pair->first, first);
    return isl_pw_aff_sub(value, translate_index(pair->model, pair->second, second));
}

/* Splits an index into `rows * width + rest`; returns the rows. */
static const Index *split_rows(Arena *arena, const Index *index, const Variable *width,
                               const Index **rest)
{
    const Index *rows = index_constant(arena, 0);
    *rest = index_constant(arena, index->constant);
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        const Index *whole = index_of_atom(arena, atom);
        const Index *const *factors = atom->kind == ATOM_PRODUCT ? atom->operands : &whole;
        const Index *product = index_constant(arena, index->terms[t].coefficient);
        bool found = false;
        for (int k = 0; k < (atom->kind == ATOM_PRODUCT ? atom->operand_count : 1); k++) {
            if (!found && index_as_symbol(factors[k]) == width)
                found = true;
            else
                product = index_multiply(arena, product, factors[k]);
        }
        if (found)
            rows = index_add(arena, rows, product);
        else
            *rest = index_add(arena, *rest, product);
    }
    return rows;
}

/* A shared size that multiplies an iterator in the index, from the product with fewest factors:
   `m` in `(i * n + j) * m + k`. */
static Variable *row_width(const Model *model, const Index *index)
{
    Variable *width = NULL;
    int fewest = 0;
    for (int t = 0; !index->overflowed && t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (atom->kind != ATOM_PRODUCT || (width && atom->operand_count >= fewest))
            continue;
        Variable *shared = NULL;
        bool moves = false;
        for (int k = 0; k < atom->operand_count; k++) {
            Variable *factor = index_as_symbol(atom->operands[k]);
            if (factor && !model_is_separate(model, factor))
                shared = factor;
            else
                moves = true;
        }
        if (shared && moves) {
            width = shared;
            fewest = atom->operand_count;
        }
    }
    return width;
}

/* Where two subscripts are equal. Two of the form `rows * width + rest` are equal if both parts
   are, and otherwise only if the rests lie a whole width apart. */
static isl_set *equal_subscripts(const Pair *pair, const Index *first, const Index *second)
{
    Model *model = pair->model;
    Variable *width = second->overflowed ? NULL : row_width(model, first);
    if (!width)
        return isl_pw_aff_zero_set(difference(pair, first, second));
    const Index *rests[2];
    const Index *first_rows = split_rows(model->arena, first, width, &rests[0]);
    const Index *second_rows = split_rows(model->arena, second, width, &rests[1]);
    isl_set *aligned = equal_subscripts(pair, first_rows, second_rows);
    aligned = isl_set_intersect(aligned, equal_subscripts(pair, rests[0], rests[1]));

    isl_pw_aff *gap = difference(pair, rests[0], rests[1]);
    isl_pw_aff *size = model_symbol(model, width, SIDE_SHARED);
    isl_set *apart = isl_pw_aff_ge_set(isl_pw_aff_copy(gap), isl_pw_aff_copy(size));
    apart = isl_set_union(apart, isl_pw_aff_ge_set(isl_pw_aff_neg(gap), size));
    apart = isl_set_intersect(apart, isl_pw_aff_zero_set(difference(pair, first, second)));
    return isl_set_union(aligned, apart);
}

static isl_set *same_element(const Pair *pair, const Access *first, const Access *second)
{
    Model *model = pair->model;
    isl_set *same = model_all(model);
    for (int d = 0; !first->is_exposed && !second->is_exposed && d < first->array->rank; d++)
        same = isl_set_intersect(
            same, equal_subscripts(pair, first->subscripts[d], second->subscripts[d]));
    NodeList owners = meeting_owners(model->arena, &model->stretch, first->array);
    for_each (owner, owners)
        for_each (range, (*owner)->ranges) {
            const Index *iterator = index_symbol(model->arena, range->iterator);
            same =
                isl_set_intersect(same, isl_pw_aff_zero_set(difference(pair, iterator, iterator)));
        }
    return same;
}

static bool is_shared(Model *model, const Index *index)
{
    VariableList variables = {0};
    index_collect_variables(model->arena, index, &variables);
    for_each (variable, variables)
        if ((*variable)->kind != VARIABLE_SYMBOL || model_is_separate(model, *variable))
            return false;
    return true;
}

/* Two values of a range with a symbolic step are equal or at least that step apart. */
static isl_set *whole_steps(const Pair *pair)
{
    Model *model = pair->model;
    isl_set *all = model_all(model);
    for (const Node *node = pair->first.node; node && node_region(node) != model->stretch.region;) {
        node = node_parent(node);
        if (!node || node == pair->second.node || !node_contains(node, pair->second.node))
            continue;
        for_each (range, node->ranges) {
            if (index_is_constant(range->step, NULL) || !is_shared(model, range->step) ||
                !is_shared(model, range->begin))
                continue;
            const Index *iterator = index_symbol(model->arena, range->iterator);
            isl_pw_aff *gap = difference(pair, iterator, iterator);
            isl_pw_aff *step = translate_index(model, pair->first, range->step);
            isl_set *apart = isl_pw_aff_ge_set(isl_pw_aff_copy(gap), isl_pw_aff_copy(step));
            apart = isl_set_union(apart, isl_pw_aff_zero_set(isl_pw_aff_copy(gap)));
            apart = isl_set_union(apart, isl_pw_aff_ge_set(isl_pw_aff_neg(gap), step));
            all = isl_set_intersect(all, apart);
        }
    }
    return all;
}

/* A read in a range belongs to no iteration of that range, so `when` cannot place it. */
static isl_set *placed(Model *model, const Conflicts *question, const Access *access, Side side)
{
    if (!question->when || access->node->ranges.count == 0)
        return model_all(model);
    return model_perhaps(model, (Place){side, access->node}, "it is read for the ends of a range");
}

/* Where the model's element is that of the access, in the dimensions that are affine. */
static isl_set *named_element(Model *model, const Access *access)
{
    isl_set *named = model_all(model);
    for (int d = 0; !access->is_exposed && d < access->array->rank; d++) {
        isl_pw_aff *subscript =
            translate_index(model, (Place){SIDE_FIRST, access->node}, access->subscripts[d]);
        isl_set *same = isl_pw_aff_eq_set(model_value(model, model_element(model, d)), subscript);
        if (model_first_doubt(same))
            isl_set_free(same);
        else
            named = isl_set_intersect(named, same);
    }
    return named;
}

static const char *actor(Model *model, const Conflicts *question, const Access *access, Side side)
{
    const Node *node = side == SIDE_FIRST ? question->first : question->second;
    const char *iteration = witness_iteration(model, access, side);
    if (!*iteration)
        return node_describe(model->arena, node);
    if (question->first == question->second || !node->label)
        return arena_format(model->arena, "iteration %s", iteration);
    return arena_format(model->arena, "iteration %s of '%s'", iteration, node->label);
}

static const char *witness_text(Model *model, const Conflicts *question, const Access *first,
                                const Access *second, __isl_keep isl_set *relevant)
{
    Arena *arena = model->arena;
    return arena_format(
        arena, "%s %s %s%s, which %s %s%s%s%s", actor(model, question, first, SIDE_FIRST),
        access_verb(first), witness_element(model, first->array, first),
        place_text(arena, first->location), actor(model, question, second, SIDE_SECOND),
        first->kind == second->kind ? "also " : "", access_verb(second),
        place_text(arena, second->location), witness_symbols(model, relevant));
}

const char *meeting_witness(Model *model, const Access *first, const Access *second,
                            isl_set *meetings)
{
    meetings = isl_set_intersect(meetings, named_element(model, first));
    Finding finding = witness_decide(model, meetings);
    isl_set_free(meetings);
    Conflicts whole = {.first = model->stretch.first, .second = model->stretch.first};
    return finding.verdict == VERDICT_REFUTED ? witness_text(model, &whole, first, second, NULL)
                                              : NULL;
}

static Answer explain(Model *model, const Conflicts *question, const Access *first,
                      const Access *second, Finding finding, __isl_keep isl_set *relevant)
{
    Arena *arena = model->arena;
    const Variable *array = first->array;
    if (finding.verdict == VERDICT_REFUTED)
        return analysis_answer(model->analysis, VERDICT_REFUTED, array, "%s",
                               witness_text(model, question, first, second, relevant));
    if (!finding.doubt)
        return analysis_answer(model->analysis, VERDICT_UNKNOWN, array,
                               "accesses to '%s' may conflict", array->name);
    return analysis_answer(
        model->analysis, VERDICT_UNKNOWN, array, "the %s of %s%s may meet the %s of %s%s: %s",
        access_writes(first) ? "write" : "read", access_text(arena, first),
        place_text(arena, first->location), access_writes(second) ? "write" : "read",
        access_text(arena, second), place_text(arena, second->location), finding.doubt);
}

Answer meeting_decide(Model *model, const Conflicts *question, const Access *first,
                      const Access *second)
{
    Pair pair = {model, {SIDE_FIRST, first->node}, {SIDE_SECOND, second->node}};
    isl_set *meetings = domain_access(model, first, SIDE_FIRST);
    meetings = isl_set_intersect(meetings, domain_access(model, second, SIDE_SECOND));
    isl_set *relevant = same_element(&pair, first, second);
    if (question->when)
        relevant =
            isl_set_intersect(relevant, translate_condition(model, pair.first, question->when));
    meetings = isl_set_intersect(meetings, isl_set_copy(relevant));
    meetings = isl_set_intersect(meetings, whole_steps(&pair));

    Answer answer = ANSWER_PROVED;
    if (!model_excludes(model, meetings)) {
        isl_set *reached = isl_set_intersect(domain_not_skipped(model, first->node, SIDE_FIRST),
                                             domain_not_skipped(model, second->node, SIDE_SECOND));
        /* With no jumps, asking again can only give a witness. */
        bool is_settled = !model->analysis->wants_witnesses &&
                          isl_set_plain_is_universe(reached) == isl_bool_true;
        meetings = isl_set_intersect(meetings, reached);
        meetings = isl_set_intersect(meetings, placed(model, question, first, SIDE_FIRST));
        meetings = isl_set_intersect(meetings, placed(model, question, second, SIDE_SECOND));
        Finding finding = {VERDICT_UNKNOWN, NULL};
        if (!is_settled) {
            meetings = isl_set_intersect(meetings, named_element(model, first));
            finding = witness_decide(model, meetings);
        }
        if (finding.verdict != VERDICT_PROVED)
            answer = explain(model, question, first, second, finding, relevant);
    }
    isl_set_free(meetings);
    isl_set_free(relevant);
    return answer;
}
