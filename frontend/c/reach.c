/* Bounds on subscripts: each symbol gives way to its extreme, from the access outward. */
#include "frontend/c/reach.h"

#include "analysis/interval.h"

/* How many index arrays deep, and how many strides of unknown sign, a bound may go. */
enum { SCAN_DEPTH = 4, FORK_LIMIT = 4 };

void reach_survey(Survey *survey)
{
    Arena *scratch = survey->scratch;
    survey->accesses = (Table){0};
    survey->bindings = (Rewriter){.arena = survey->arena, .scratch = scratch};
    Table seen = {0};
    Effects effects = region_effects(scratch, survey->graph->body);
    survey->has_callback = effects.callback;
    for_each (access, effects.accesses) {
        AccessList *list = table_get(&survey->accesses, access->array);
        if (!list)
            table_put(scratch, &survey->accesses, access->array,
                      list = arena_new(scratch, AccessList));
        vector_push(scratch, list, *access);
        NodeList around = node_ancestors(scratch, access->node);
        vector_push(scratch, &around, (Node *)access->node);
        for_each (node, around) {
            if (table_get(&seen, *node))
                continue;
            table_put(scratch, &seen, *node, *node);
            for_each (binding, (*node)->bindings)
                if (!binding->value->has_value)
                    rewriter_set_symbol(&survey->bindings, binding->symbol,
                                        rewrite_index(&survey->bindings, binding->value));
        }
    }
    GraphList family = graph_family(scratch, survey->graph);
    survey->jumps.count = 0;
    for_each (member, family)
        for_each_node (node, (*member)->body)
            if (node->kind == NODE_JUMP && node != (*member)->body->last) {
                if (*member == survey->graph)
                    vector_push(scratch, &survey->jumps, node);
                else
                    survey->has_nested_jump = true;
            }
}

AccessList reach_accesses(const Survey *survey, const Variable *array)
{
    const AccessList *list = table_get(&survey->accesses, array);
    return list ? *list : (AccessList){0};
}

bool reach_is_fixed(const Survey *survey, const Index *index)
{
    VariableList used = {0};
    index_collect_variables(survey->scratch, index, &used);
    for_each (variable, used)
        if (!variable_list_has(survey->graph->parameters, *variable))
            return false;
    return !index->has_value && !index->overflowed;
}

static bool is_data(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT || expr->kind == EXPR_CALL;
}

bool reach_proves(Survey *survey, const Access *access, const Index *low, const Index *high)
{
    Arena *arena = survey->scratch;
    if (low->has_value || high->has_value)
        return false;
    if (interval_ordered(arena, access->node, 0, low, high))
        return true;
    const Expr *given = expr_find(access->condition, is_data, NULL) ? NULL : access->condition;
    for_each (requirement, survey->graph->linkage->requirements)
        given = expr_and(arena, given, *requirement);
    const Expr *claim = expr_relation(arena, low, OP_LESS_EQUAL, high);
    return proved(analysis_holds(survey->analysis, access->node,
                                 expr_or(arena, given ? expr_not(arena, given) : NULL, claim)));
}

/* ---- Bounds */

typedef struct {
    Survey *survey;
    const Node *node; /* at whose start the index is evaluated */
    bool may_scan, is_conditional;
    bool wants_points;    /* scans only lists of points */
    bool passes_branches; /* takes it that they go its way */
    int depth, forks;
} Site;

static const Index *bound_at(Site site, const Index *index, BoundSide side);

static BoundSide opposite(BoundSide side)
{
    return side == BOUND_LOWER ? BOUND_UPPER : BOUND_LOWER;
}

static const Index *outermost(Arena *arena, BoundSide side, const Index *one, const Index *other)
{
    if (!one || !other)
        return NULL;
    return index_combine(arena, side == BOUND_LOWER ? ATOM_MIN : ATOM_MAX, one, other);
}

/* Loops such as `rows[i]:rows[i + 1]` leave no gaps between them. */
static bool reads_one_array(Arena *arena, const Range *range)
{
    VariableList used = {0};
    index_collect_variables(arena, range->begin, &used);
    index_collect_variables(arena, range->end, &used);
    int arrays = 0;
    for_each (variable, used)
        arrays += (*variable)->kind != VARIABLE_SYMBOL;
    return arrays <= 1;
}

/* The bounds of a remainder, say, need not be values that it takes. */
static bool is_polynomial(const Survey *survey, const Index *index)
{
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        bool is_plain = atom->kind == ATOM_SYMBOL || atom->kind == ATOM_PRODUCT;
        for (int o = 0; is_plain && o < atom->operand_count; o++)
            is_plain = is_polynomial(survey, atom->operands[o]);
        if (!is_plain && !reach_is_fixed(survey, index_of_atom(survey->scratch, atom)))
            return false;
    }
    return true;
}

/* Whether the jump may keep `node` from meeting some value of the index. One that ends a time loop
   after its first round does not. */
static bool cuts_short(const Node *jump, const Node *node, const Index *index)
{
    if (jump->target && !node_contains(jump->target, node))
        return false;
    const Node *branch = node;
    while (!region_contains(node_region(branch), jump))
        if (!(branch = node_parent(branch)))
            return true;
    const Node *later = region_statement_around(node_region(branch), jump);
    if (later == branch || !statement_precedes(branch, later))
        return true;
    for (const Node *outer = node_parent(branch); outer; outer = node_parent(outer))
        for_each (range, outer->ranges) {
            if (index_mentions(index, range->iterator))
                return true;
            for (const Node *inner = node; inner != outer; inner = node_parent(inner)) {
                for_each (own, inner->ranges)
                    if (range_mentions(own, range->iterator))
                        return true;
                for_each (binding, inner->bindings)
                    if (index_mentions(binding->value, range->iterator))
                        return true;
            }
        }
    return false;
}

/* Whether the index takes its bounds once the loops over fixed ranges run; `runs` says when. */
static bool is_tight(Site site, const Index *index, const Expr **runs)
{
    Survey *survey = site.survey;
    Arena *arena = survey->arena;
    if (site.is_conditional || survey->has_nested_jump)
        return false;
    index = rewrite_index(&survey->bindings, index);
    for_each (jump, survey->jumps)
        if (cuts_short(*jump, site.node, index))
            return false;
    if (!is_polynomial(survey, index))
        return false;
    VariableList steering = {0};
    index_collect_variables(survey->scratch, index, &steering);
    for (const Node *node = site.node; node; node = node_parent(node)) {
        if (node_region(node) && node_region(node)->is_machine)
            return false;
        if (node == site.node)
            continue;
        if (node->condition && !(site.passes_branches && node->kind == NODE_BRANCH))
            return false;
        for_each (original, node->ranges) {
            Range range = rewrite_range(&survey->bindings, *original);
            const Index *count = range_count(arena, &range);
            if (!index_is_constant(range.step, NULL))
                return false;
            if (reach_is_fixed(survey, count))
                *runs = expr_and(arena,
                                 expr_relation(arena, count, OP_GREATER, index_constant(arena, 0)),
                                 *runs);
            else if (!variable_list_has(steering, range.iterator) ||
                     !reads_one_array(arena, &range))
                return false;
        }
    }
    return true;
}

bool reach_is_tight(Survey *survey, const Access *access, const Index *index)
{
    const Expr *runs = NULL;
    Site site = {survey, access->node, .is_conditional = access->is_conditional};
    return !index->has_value && is_tight(site, index, &runs);
}

static int unwritten_parameter(const Survey *survey, const Variable *array)
{
    AccessList accesses = reach_accesses(survey, array);
    for_each (access, accesses)
        if (access_writes(access))
            return -1;
    for (int k = 0; k < survey->graph->parameters.count; k++)
        if (survey->graph->parameters.items[k] == array)
            return k;
    return -1;
}

/* Fills in what a read at that subscript covers, if the branches around it go its way. */
static bool describe_scan(Site site, const Index *subscript, Scan *scan)
{
    site.passes_branches = true;
    if (subscript->has_value || !is_tight(site, subscript, &scan->condition))
        return false;
    scan->begin = bound_at(site, subscript, BOUND_LOWER);
    scan->end = bound_at(site, index_offset(site.survey->arena, subscript, 1), BOUND_UPPER);
    return scan->begin && scan->end;
}

static bool scans_equal(const Scan *one, const Scan *other)
{
    return one->parameter == other->parameter && index_equal(one->begin, other->begin) &&
           index_equal(one->end, other->end) && expr_equal(one->condition, other->condition);
}

/* Whether every way through the region meets one of the nodes. */
static bool always_meets(const Region *region, const Table *nodes)
{
    for_each_statement (node, region)
        if (table_get(nodes, node) || (node->body && always_meets(node->body, nodes) &&
                                       (!node->otherwise || always_meets(node->otherwise, nodes))))
            return true;
    return false;
}

/* Whether both sides of each branch around the site read the same, as the versions of a statement
   for swapped pointers do. */
static bool is_read_either_way(Site site, const Variable *array, const Scan *scan)
{
    Survey *survey = site.survey;
    const Node *branch = NULL;
    for (const Node *outer = node_parent(site.node); outer; outer = node_parent(outer))
        branch = outer->kind == NODE_BRANCH ? outer : branch;
    if (!branch)
        return true;
    Table readers = {0};
    AccessList reads = reach_accesses(survey, array);
    for_each (read, reads) {
        Site there = {survey, read->node, .is_conditional = read->is_conditional};
        Scan own = {.parameter = scan->parameter};
        if (node_contains(branch, read->node) && describe_scan(there, read->subscripts[0], &own) &&
            scans_equal(&own, scan))
            table_put(survey->scratch, &readers, read->node, read);
    }
    return always_meets(branch->body, &readers) && always_meets(branch->otherwise, &readers);
}

/* Whether the subscript is the iterator of an inner loop over a fixed range. */
static bool runs_over_points(Site site, const Index *subscript)
{
    Survey *survey = site.survey;
    const Variable *iterator = index_as_symbol(rewrite_index(&survey->bindings, subscript));
    bool is_found = false;
    for (const Node *outer = site.node; outer; outer = node_parent(outer))
        for_each (range, outer->ranges) {
            if (is_found)
                return true;
            Range own = rewrite_range(&survey->bindings, *range);
            is_found = own.iterator == iterator && index_is(own.step, 1) &&
                       reach_is_fixed(survey, own.begin) && reach_is_fixed(survey, own.end);
        }
    return false;
}

/* A scan reads early, so it may read only what the function surely would. */
static const Index *scanned_bound(Site site, const Expr *element, BoundSide side)
{
    Survey *survey = site.survey;
    Arena *arena = survey->arena;
    const Variable *array = element->variable;
    Scan scan = {.parameter = unwritten_parameter(survey, array)};
    if (!site.may_scan || ++site.depth > SCAN_DEPTH || scan.parameter < 0 || array->rank != 1 ||
        !type_is(array->type, CLASS_INTEGER) ||
        (site.wants_points && !runs_over_points(site, element->subscripts[0])) ||
        !describe_scan(site, element->subscripts[0], &scan) ||
        !is_read_either_way(site, array, &scan))
        return NULL;
    Linkage *linkage = survey->graph->linkage;
    for_each (known, linkage->scans)
        if (scans_equal(known, &scan))
            return index_symbol(arena, side == BOUND_LOWER ? known->least : known->greatest);
    scan.least = symbol_create(arena, arena_format(arena, "%s_least", array->name));
    scan.greatest = symbol_create(arena, arena_format(arena, "%s_greatest", array->name));
    vector_push(arena, &linkage->scans, scan);
    return index_symbol(arena, side == BOUND_LOWER ? scan.least : scan.greatest);
}

static bool may_fault_on_entry(const Expr *expr, void *survey)
{
    Value divisor;
    if (expr->kind == EXPR_INDEX)
        return !reach_is_fixed(survey, expr->index) || expr->index->size > 1;
    if (expr->kind != EXPR_OPERATION)
        return is_data(expr, NULL);
    if (!expr_is_constant(expr->operands[expr->operand_count - 1], &divisor) ||
        divisor.integer <= 0 || divisor.integer > INT16_MAX)
        return true;
    const Expr *first = expr->operands[0];
    return expr->op != OP_REMAINDER &&
           !(expr->op == OP_ADD && first->kind == EXPR_OPERATION && first->op == OP_REMAINDER);
}

/* `u[steps % 3]` would lie before `u` if `steps` were negative, which the guard can rule out. */
static bool require_nonnegative(Survey *survey, const Expr *remainder)
{
    Arena *arena = survey->arena;
    if (!type_is(remainder->type, CLASS_SIGNED) || expr_find(remainder, may_fault_on_entry, survey))
        return false;
    linkage_require(survey->graph, expr_binary(arena, OP_GREATER_EQUAL, remainder,
                                               expr_integer(arena, remainder->type, 0)));
    return true;
}

static const Index *without_data(Site site, const Index *index, BoundSide side);

/* For a scalar that only one assignment sets, as in `int x = xs[k]`. */
static const Index *stored_bound(Site site, const Variable *scalar, BoundSide side)
{
    AccessList accesses = reach_accesses(site.survey, scalar);
    const Access *store = NULL;
    for_each (access, accesses) {
        if (access_writes(access) && store)
            return NULL;
        store = access_writes(access) ? access : store;
    }
    if (!store || store->kind != ACCESS_WRITE || store->is_exposed || store->is_conditional ||
        store->node->kind != NODE_TASKLET || scalar->kind != VARIABLE_TRANSIENT ||
        !type_is(scalar->type, CLASS_INTEGER) || ++site.depth > SCAN_DEPTH)
        return NULL;
    site.node = store->node;
    const Expr *value = store->node->assignments.items[store->position].value;
    return bound_at(site, index_from_expr(site.survey->arena, value), side);
}

static const Index *value_bound(Site site, const Expr *value, BoundSide side)
{
    Arena *arena = site.survey->arena;
    while (value->kind == EXPR_CAST &&
           type_is(value->operands[0]->type, CLASS_INTEGER | CLASS_BOOL) &&
           (type_holds(value->type, value->operands[0]->type) || type_size(value->type) == 8))
        value = value->operands[0];
    bool is_upper = side == BOUND_UPPER;
    Value cap;
    if (value->kind == EXPR_OPERATION && value->op == OP_MIN && value->type == TYPE_U64 &&
        expr_is_constant(value->operands[1], &cap) && cap.integer == INT64_MAX)
        return value_bound(site, value->operands[0], side); /* a scan refuses values so large */
    if (value->kind == EXPR_OPERATION && (value->op == OP_REMAINDER || value->op == OP_BIT_AND)) {
        const Index *limit = index_from_expr(arena, value->operands[1]);
        if (value->op == OP_BIT_AND && index_is_nonnegative(limit) && !limit->has_value)
            return is_upper ? limit : index_constant(arena, 0);
        if (value->op == OP_REMAINDER && !limit->has_value) {
            if (!is_upper && require_nonnegative(site.survey, value))
                return index_constant(arena, 0);
            const Index *most =
                index_offset(arena, index_max(arena, limit, index_scale(arena, limit, -1)), -1);
            return is_upper ? most : index_scale(arena, most, -type_is(value->type, CLASS_SIGNED));
        }
    }
    if (value->type == TYPE_BOOL || value->type == TYPE_U8)
        return index_constant(arena, !is_upper ? 0 : value->type == TYPE_BOOL ? 1 : UINT8_MAX);
    if (value->kind == EXPR_ELEMENT && value->variable->rank == 0 && site.wants_points)
        return stored_bound(site, value->variable, side);
    return value->kind == EXPR_ELEMENT ? scanned_bound(site, value, side) : NULL;
}

static const Index *product_bound(Site site, const Atom *atom, BoundSide side)
{
    Arena *arena = site.survey->arena;
    const Index *data = NULL, *factor = index_constant(arena, 1);
    for (int k = 0; k < atom->operand_count; k++) {
        if (atom->operands[k]->has_value && data)
            return NULL;
        if (atom->operands[k]->has_value)
            data = atom->operands[k];
        else
            factor = index_multiply(arena, factor, atom->operands[k]);
    }
    const Index *low = without_data(site, data, BOUND_LOWER),
                *high = without_data(site, data, BOUND_UPPER);
    return low && high ? outermost(arena, side, index_multiply(arena, low, factor),
                                   index_multiply(arena, high, factor))
                       : NULL;
}

static const Index *atom_without_data(Site site, const Atom *atom, BoundSide side)
{
    Arena *arena = site.survey->arena;
    const Index *whole = index_of_atom(arena, atom);
    if (!whole->has_value)
        return whole;
    if (atom->kind == ATOM_VALUE)
        return value_bound(site, atom->value, side);
    if (atom->kind == ATOM_PRODUCT)
        return product_bound(site, atom, side);
    if (atom->kind == ATOM_MODULO || atom->kind == ATOM_QUOTIENT) {
        const Index *divisor = atom->operands[1];
        if (divisor->has_value || !index_is_nonnegative(divisor))
            return NULL;
        if (atom->kind == ATOM_MODULO)
            return side == BOUND_LOWER ? index_constant(arena, 0)
                                       : index_offset(arena, divisor, -1);
    }
    const Index *result = NULL;
    for (int k = 0; k < atom->operand_count; k++) {
        const Index *operand = without_data(site, atom->operands[k], side);
        if (!operand)
            return NULL;
        result = result ? index_combine(arena, atom->kind, result, operand) : operand;
    }
    return result;
}

static const Index *without_data(Site site, const Index *index, BoundSide side)
{
    Arena *arena = site.survey->arena;
    if (!index->has_value)
        return index;
    const Index *sum = index_constant(arena, index->constant);
    for (int k = 0; k < index->term_count; k++) {
        Term term = index->terms[k];
        const Index *part =
            atom_without_data(site, term.atom, term.coefficient > 0 ? side : opposite(side));
        if (!part)
            return NULL;
        sum = index_add(arena, sum, index_scale(arena, part, term.coefficient));
    }
    return sum;
}

/* Whether it is `stride * symbol + rest`, with both free of the symbol. */
static bool is_strided(Arena *arena, const Index *index, Variable *symbol)
{
    const Index *rest = index_substitute(arena, index, symbol, index_constant(arena, 0));
    const Index *stride = index_subtract(
        arena, index_substitute(arena, index, symbol, index_constant(arena, 1)), rest);
    return index_equal(
        index, index_add(arena, rest, index_multiply(arena, stride, index_symbol(arena, symbol))));
}

static const Index *bound_outside(Site site, const Node *node, int left, const Index *index,
                                  BoundSide side);

/* Removes the symbol that `node` binds at `position`, and goes on outward. */
static const Index *eliminate(Site site, const Node *node, int position, const Index *index,
                              BoundSide side)
{
    Arena *arena = site.survey->arena;
    const Range *range = node->ranges.count ? &node->ranges.items[position] : NULL;
    Variable *symbol = range ? range->iterator : node->bindings.items[position].symbol;
    if (!index_mentions(index, symbol))
        return bound_outside(site, node, position, index, side);
    Site there = site;
    there.node = node;
    there.is_conditional = false;
    const Index *low = range ? range_lowest(arena, range) : node->bindings.items[position].value;
    const Index *high = range ? range_highest(arena, range) : low;
    int64_t step;
    if (range && index_is_constant(range->step, &step) && (step > 1 || step < -1)) {
        const Index *steps = index_offset(arena, range_count(arena, range), -1);
        const Index *last = index_add(arena, range->begin, index_scale(arena, steps, step));
        *(step > 0 ? &high : &low) = last;
    }
    low = without_data(there, low, BOUND_LOWER);
    high = without_data(there, high, BOUND_UPPER);
    if (!low || !high)
        return NULL;
    const Index *bound = index_equal(low, high)
                             ? index_substitute(arena, index, symbol, low)
                             : index_bound(arena, index, side, symbol, low, high);
    if (bound)
        return bound_outside(site, node, position, bound, side);
    if (++site.forks > FORK_LIMIT || !is_strided(arena, index, symbol))
        return NULL;
    const Index *first =
        bound_outside(site, node, position, index_substitute(arena, index, symbol, low), side);
    const Index *last =
        bound_outside(site, node, position, index_substitute(arena, index, symbol, high), side);
    return outermost(arena, side, first, last);
}

/* Of the symbols that `node` binds, the first `left` are still to go. */
static const Index *bound_outside(Site site, const Node *node, int left, const Index *index,
                                  BoundSide side)
{
    while (node && left == 0) {
        node = node_parent(node);
        left = node ? node->ranges.count + node->bindings.count : 0;
    }
    if (index->overflowed)
        return NULL;
    return node ? eliminate(site, node, left - 1, index, side) : index;
}

static const Index *bound_at(Site site, const Index *index, BoundSide side)
{
    index = without_data(site, index, side);
    /* A scope's later bindings may read through its earlier ones. */
    return index ? bound_outside(site, site.node, site.node->bindings.count, index, side) : NULL;
}

const Index *reach_bound(Survey *survey, const Access *access, const Index *index, BoundSide side,
                         bool may_scan)
{
    Site site = {survey, access->node, may_scan, .is_conditional = access->is_conditional};
    const Index *bound = bound_at(site, index, side);
    return bound ? index_copy(survey->arena, bound) : NULL;
}

/* A test may be what keeps the points outside the grid away, and they must not fail the guard. */
static bool may_be_skipped(const Access *access)
{
    for (const Node *outer = node_parent(access->node); outer; outer = node_parent(outer))
        if (outer->kind == NODE_BRANCH && !(outer->body->first && outer->otherwise->first))
            return true;
    return access->is_conditional;
}

bool reach_require_point(Survey *survey, const Access *access, const Index *index, const Index *end)
{
    Arena *arena = survey->arena;
    Linkage *linkage = survey->graph->linkage;
    if (survey->has_callback || may_be_skipped(access) || !reach_is_fixed(survey, end))
        return false;
    int known = linkage->scans.count;
    Site site = {survey, access->node, .may_scan = true, .wants_points = true};
    const Index *low = bound_at(site, index, BOUND_LOWER),
                *high = bound_at(site, index, BOUND_UPPER);
    for (int k = 0; low && high && k < linkage->scans.count; k++) {
        Scan *scan = &linkage->scans.items[k];
        const Index *from = index_subtract(arena, index_symbol(arena, scan->least), low);
        const Index *below =
            index_add(arena, end, index_subtract(arena, index_symbol(arena, scan->greatest), high));
        if (!reach_is_fixed(survey, from) || !reach_is_fixed(survey, below))
            continue;
        scan->from = scan->from ? index_max(arena, scan->from, from) : from;
        scan->below = scan->below ? index_min(arena, scan->below, below) : below;
        return true;
    }
    linkage->scans.count = known;
    return false;
}
