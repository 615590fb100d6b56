/* The distinct elements that a course touches. isl finds the sets; each disjoint part of one then
   becomes a course of its own, whose sum is its size. */
#include "analysis/count/course.h"

#include "analysis/interval.h"

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/map.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <math.h>
#include <stdlib.h>

enum {
    ISL_QUOTA = 60000, /* for each array that is read, and each that is written */
    FAILURE_LIMIT = 2, /* after so many have run out of it, the rest are not tried */
    CASE_LIMIT = 16,
    EFFORT_LIMIT = 1000000,
};

/* The loops and tests around some contacts, innermost first. */
typedef struct Path {
    const struct Path *outer;
    const Leg *leg;
    bool is_otherwise;
} Path;

typedef struct {
    const Contact *contact;
    const Path *path;
} Visit;

typedef VECTOR(Visit) VisitList;

typedef struct {
    Arena *arena;
    isl_ctx *isl;
    int outer_depth;
    Table visits[2]; /* of reads and of writes: array -> VisitList */
} Finder;

/* ---- From a course to sets. NULL stands for whatever is not affine, and spreads. */

static isl_pw_aff *number_on(__isl_keep isl_set *domain, int64_t number)
{
    return isl_pw_aff_val_on_domain(isl_set_universe(isl_set_get_space(domain)),
                                    isl_val_int_from_si(isl_set_get_ctx(domain), number));
}

static isl_pw_aff *value_on(__isl_keep isl_set *domain, const Index *index);

static isl_pw_aff *atom_on(__isl_keep isl_set *domain, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return isl_pw_aff_var_on_domain(isl_local_space_from_space(isl_set_get_space(domain)),
                                        isl_dim_set, (unsigned)level_of(atom->symbol)->depth);
    if (atom->kind == ATOM_VALUE || atom->kind == ATOM_PRODUCT)
        return NULL;
    int64_t divisor = 0;
    if (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_MODULO) {
        if (!index_is_constant(atom->operands[1], &divisor) || divisor < 1)
            return NULL;
        isl_pw_aff *dividend = value_on(domain, atom->operands[0]);
        isl_val *by = isl_val_int_from_si(isl_set_get_ctx(domain), divisor);
        return atom->kind == ATOM_MODULO
                   ? isl_pw_aff_mod_val(dividend, by)
                   : isl_pw_aff_floor(isl_pw_aff_scale_down_val(dividend, by));
    }
    isl_pw_aff *result = value_on(domain, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++)
        result = (atom->kind == ATOM_MIN ? isl_pw_aff_min : isl_pw_aff_max)(
            result, value_on(domain, atom->operands[k]));
    return result;
}

static isl_pw_aff *value_on(__isl_keep isl_set *domain, const Index *index)
{
    isl_pw_aff *sum = domain && !index->overflowed ? number_on(domain, index->constant) : NULL;
    for (int t = 0; sum && t < index->term_count; t++) {
        isl_val *factor = isl_val_int_from_si(isl_set_get_ctx(domain), index->terms[t].coefficient);
        sum = isl_pw_aff_add(sum,
                             isl_pw_aff_scale_val(atom_on(domain, index->terms[t].atom), factor));
    }
    return sum;
}

/* Where `low <= high`; `i < min(a, b)` becomes two constraints, and not two cases. */
static isl_set *ordered(Arena *arena, isl_set *domain, const Index *low, const Index *high)
{
    const Index *lead = index_subtract(arena, high, low);
    for (int t = 0; domain && !lead->overflowed && t < lead->term_count; t++) {
        const Term *term = &lead->terms[t];
        if (!interval_needs_all(term))
            continue;
        for (int k = 0; k < term->atom->operand_count; k++)
            domain = ordered(arena, domain, index_constant(arena, 0),
                             index_replace_term(arena, lead, term, term->atom->operands[k]));
        return domain;
    }
    isl_set *holds = isl_pw_aff_nonneg_set(value_on(domain, lead));
    return isl_set_intersect(domain, holds);
}

static isl_set *satisfying(Arena *arena, isl_set *domain, const Expr *condition, bool truth)
{
    Operator op = condition->kind == EXPR_OPERATION ? condition->op : OP_NONE;
    const Expr *const *operands = condition->operands;
    if (op == OP_NOT)
        return satisfying(arena, domain, operands[0], !truth);
    if (op == (truth ? OP_AND : OP_OR))
        return satisfying(arena, satisfying(arena, domain, operands[0], truth), operands[1], truth);
    if (op == OP_AND || op == OP_OR) {
        isl_set *first = satisfying(arena, isl_set_copy(domain), operands[0], truth);
        return isl_set_union(first, satisfying(arena, domain, operands[1], truth));
    }
    if (op == OP_NONE || !operator_is_comparison(op) || operands[0]->kind != EXPR_INDEX ||
        operands[1]->kind != EXPR_INDEX)
        return isl_set_free(domain);
    const Index *left = operands[0]->index, *right = operands[1]->index;
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) {
        isl_pw_aff *lead = value_on(domain, index_subtract(arena, left, right));
        return isl_set_intersect(domain, (op == OP_EQUAL) == truth ? isl_pw_aff_zero_set(lead)
                                                                   : isl_pw_aff_non_zero_set(lead));
    }
    bool is_strict = (op == OP_LESS || op == OP_GREATER) == truth;
    bool is_rising = (op == OP_LESS || op == OP_LESS_EQUAL) == truth;
    return ordered(arena, domain, index_offset(arena, is_rising ? left : right, is_strict),
                   is_rising ? right : left);
}

static isl_set *iterations_of(Arena *arena, isl_set *domain, const Leg *loop)
{
    int64_t step = 0;
    if (!index_is_constant(loop->step, &step) || step == 0 || step == INT64_MIN)
        return isl_set_free(domain);
    int sign = step > 0 ? 1 : -1;
    const Index *value = index_symbol(arena, &loop->level->symbol);
    const Index *last = index_offset(arena, index_add(arena, loop->begin, loop->distance), -sign);
    domain = isl_set_add_dims(domain, isl_dim_set, 1);
    domain = ordered(arena, domain, step > 0 ? loop->begin : last, value);
    domain = ordered(arena, domain, value, step > 0 ? last : loop->begin);
    if (step == sign)
        return domain;
    const Index *phase = index_modulo(arena, index_subtract(arena, value, loop->begin),
                                      index_constant(arena, sign * step));
    isl_set *on_step = isl_pw_aff_zero_set(value_on(domain, phase));
    return isl_set_intersect(domain, on_step);
}

static void release_set(void *set)
{
    isl_set_free(set);
}

/* Lasts as long as `arena`, as does the table of those already made. */
static __isl_keep isl_set *domain_of(Arena *arena, isl_ctx *isl, Table *made, const Path *path)
{
    isl_set *domain = table_get(made, path);
    if (domain)
        return domain;
    if (!path->leg) {
        domain = isl_set_universe(isl_space_set_alloc(isl, 0, 0));
    } else {
        domain = isl_set_copy(domain_of(arena, isl, made, path->outer));
        if (path->leg->kind == LEG_LOOP)
            domain = iterations_of(arena, domain, path->leg);
        else if (path->leg->kind == LEG_TEST)
            domain = satisfying(arena, domain, path->leg->condition, !path->is_otherwise);
    }
    if (isl_set_n_basic_set(domain) > CASE_LIMIT)
        domain = isl_set_free(domain);
    arena_defer(arena, release_set, domain);
    table_put(arena, made, path, domain);
    return domain;
}

/* The iterators around the subject, followed by the subscripts. */
static isl_set *elements_of(const Finder *finder, __isl_keep isl_set *domain,
                            const Contact *contact)
{
    if (!domain || !contact->subscripts)
        return NULL;
    isl_map *map = isl_set_identity(isl_set_copy(domain));
    map = isl_map_project_out(map, isl_dim_out, (unsigned)finder->outer_depth,
                              (unsigned)(isl_set_dim(domain, isl_dim_set) - finder->outer_depth));
    for (int d = 0; d < contact->array->rank; d++)
        map = isl_map_flat_range_product(
            map, isl_map_from_pw_aff(value_on(domain, contact->subscripts[d])));
    return isl_map_range(map);
}

/* ---- From a set to a course */

typedef struct {
    Arena *arena;
    Level *levels;
    int position;
    const Index *low, *high;
    double total;
} Sizer;

static bool read_integer(isl_val *value, int64_t *number)
{
    bool fits =
        value && isl_val_cmp_si(value, -INT64_MAX) > 0 && isl_val_cmp_si(value, INT64_MAX) < 0;
    *number = fits ? isl_val_get_num_si(value) : 0;
    isl_val_free(value);
    return fits;
}

/* Narrows the bounds by `factor * iterator + rest >= 0`. */
static void narrow(Sizer *sizer, int64_t factor, const Index *rest)
{
    Arena *arena = sizer->arena;
    const Index *bound = index_floor_divide(arena, rest, index_constant(arena, llabs(factor)));
    if (factor < 0) {
        sizer->high = sizer->high ? index_min(arena, sizer->high, bound) : bound;
    } else {
        bound = index_scale(arena, bound, -1);
        sizer->low = sizer->low ? index_max(arena, sizer->low, bound) : bound;
    }
}

static isl_stat read_constraint(isl_constraint *constraint, void *context)
{
    Sizer *sizer = context;
    Arena *arena = sizer->arena;
    int64_t factor, number;
    bool fits = read_integer(
        isl_constraint_get_coefficient_val(constraint, isl_dim_set, sizer->position), &factor);
    fits &= read_integer(isl_constraint_get_constant_val(constraint), &number);
    const Index *rest = index_constant(arena, number);
    for (int k = 0; factor && k < sizer->position; k++) {
        fits &=
            read_integer(isl_constraint_get_coefficient_val(constraint, isl_dim_set, k), &number);
        const Index *outer = index_symbol(arena, &sizer->levels[k].symbol);
        rest = index_add(arena, rest, index_scale(arena, outer, number));
        sizer->levels[k].is_needed |= number != 0;
    }
    if (factor)
        narrow(sizer, factor, rest);
    if (factor && isl_constraint_is_equality(constraint) == isl_bool_true)
        narrow(sizer, -factor, index_scale(arena, rest, -1));
    isl_constraint_free(constraint);
    return fits ? isl_stat_ok : isl_stat_error;
}

/* Each dimension, from the last, gives a loop its bounds, and is then eliminated. A quotient
   becomes a dimension too, with one value at each point. */
static isl_stat add_size(isl_basic_set *part, void *context)
{
    Sizer *sizer = context;
    Arena *arena = sizer->arena;
    part = isl_basic_set_flatten(isl_basic_set_lift(part));
    int depth = part ? isl_basic_set_dim(part, isl_dim_set) : 0;
    sizer->levels = arena_array(arena, Level, depth);
    for (int k = 0; k < depth; k++)
        sizer->levels[k] = (Level){*symbol_create(arena, "element"), .depth = k};
    Course *course = arena_new(arena, Course), blank = {0};
    course->cost.most[MEASURE_LOADED] = 1;
    isl_bool is_empty = isl_basic_set_is_empty(part);
    for (int k = depth - 1; k >= 0 && part && is_empty == isl_bool_false; k--) {
        sizer->position = k;
        sizer->low = sizer->high = NULL;
        if (isl_basic_set_foreach_constraint(part, read_constraint, sizer) != isl_stat_ok ||
            !sizer->low || !sizer->high || sizer->low->overflowed || sizer->high->overflowed) {
            part = isl_basic_set_free(part);
            break;
        }
        const Index *distance =
            index_offset(arena, index_subtract(arena, sizer->high, sizer->low), 1);
        Leg loop = {LEG_LOOP,          course,     &blank,   NULL,
                    &sizer->levels[k], sizer->low, distance, index_constant(arena, 1)};
        course = arena_new(arena, Course);
        vector_push(arena, &course->legs, arena_copy(arena, &loop, 1, sizeof loop));
        part = isl_basic_set_remove_dims(part, isl_dim_set, (unsigned)k, 1);
    }
    bool has_failed = !part || is_empty == isl_bool_error;
    if (!has_failed && !is_empty)
        sizer->total +=
            course_sum(arena, course, depth, EFFORT_LIMIT, &has_failed).most[MEASURE_LOADED];
    isl_basic_set_free(part);
    return has_failed ? isl_stat_error : isl_stat_ok;
}

/* Infinite if it is not found. */
static double size_of(Arena *arena, isl_set *set)
{
    Sizer sizer = {.arena = arena};
    set = isl_set_make_disjoint(isl_set_coalesce(isl_set_compute_divs(set)));
    set = isl_set_compute_divs(set);
    bool is_found = isl_set_foreach_basic_set(set, add_size, &sizer) == isl_stat_ok;
    isl_set_free(set);
    return is_found ? sizer.total : INFINITY;
}

/* ---- Arrays */

static bool is_sure(const Path *path)
{
    for (; path->leg; path = path->outer)
        if (path->leg->kind == LEG_EITHER || path->leg->kind == LEG_REPEATS)
            return false;
    return true;
}

static bool repeats_earlier(VisitList visits, const Visit *visit)
{
    const Contact *contact = visit->contact;
    for (const Visit *other = visit; other > visits.items && other[-1].path == visit->path; other--)
        if (contact->subscripts &&
            indices_equal(other[-1].contact->subscripts, contact->subscripts, contact->array->rank))
            return true;
    return false;
}

static Figure count_elements(const Finder *finder, const Variable *array, VisitList visits)
{
    Arena *arena = arena_create(finder->arena);
    Table domains = {0};
    isl_ctx_reset_error(finder->isl);
    isl_ctx_reset_operations(finder->isl);
    isl_set *sure = isl_set_empty(
        isl_space_set_alloc(finder->isl, 0, (unsigned)(finder->outer_depth + array->rank)));
    isl_set *doubtful = isl_set_copy(sure);
    for (const Visit *visit = visits.items; sure && doubtful && visit < visits.items + visits.count;
         visit++) {
        if (repeats_earlier(visits, visit))
            continue;
        isl_set **set = is_sure(visit->path) ? &sure : &doubtful;
        isl_set *domain = domain_of(arena, finder->isl, &domains, visit->path);
        *set = isl_set_union(*set, elements_of(finder, domain, visit->contact));
    }
    bool is_exact = isl_set_is_subset(doubtful, sure) == isl_bool_true;
    double size = size_of(arena, isl_set_union(sure, doubtful));
    if (isl_ctx_last_error(finder->isl) == isl_error_quota)
        size = INFINITY;
    arena_destroy(arena);
    return (Figure){size, is_exact && isfinite(size) ? CERTAINTY_EXACT : CERTAINTY_AT_MOST};
}

static void gather(Finder *finder, const Course *course, const Path *path)
{
    Arena *arena = finder->arena;
    for_each (contact, course->contacts) {
        Table *table = &finder->visits[contact->is_write];
        VisitList *visits = table_get(table, contact->array);
        if (!visits)
            table_put(arena, table, contact->array, visits = arena_new(arena, VisitList));
        vector_push(arena, visits, (Visit){contact, path});
    }
    for_each (leg, course->legs) {
        Path *arms = arena_array(arena, Path, 2);
        arms[0] = (Path){path, *leg, false};
        arms[1] = (Path){path, *leg, true};
        gather(finder, (*leg)->body, &arms[0]);
        gather(finder, (*leg)->otherwise, &arms[1]);
    }
}

static void release_context(void *isl)
{
    isl_ctx_free(isl);
}

ReachList distinct_find(Arena *arena, const Itinerary *itinerary)
{
    Finder finder = {arena, isl_ctx_alloc(), .outer_depth = itinerary->outer_depth};
    if (!finder.isl)
        arena_exhausted(arena);
    arena_defer(arena, release_context, finder.isl);
    isl_options_set_on_error(finder.isl, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(finder.isl, ISL_QUOTA);
    gather(&finder, itinerary->course, arena_new(arena, Path));

    ReachList reaches = {0};
    int failures = itinerary->is_repeated ? FAILURE_LIMIT : 0;
    for (int is_write = 0; is_write < 2; is_write++) {
        for_each (entry, finder.visits[is_write].entries) {
            Reach reach = {entry->key, is_write, {INFINITY, CERTAINTY_AT_MOST}};
            if (failures < FAILURE_LIMIT)
                reach.elements = count_elements(&finder, reach.array, *(VisitList *)entry->value);
            failures += isl_ctx_last_error(finder.isl) == isl_error_quota;
            vector_push(arena, &reaches, reach);
        }
    }
    return reaches;
}
