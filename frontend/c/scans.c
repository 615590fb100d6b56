/* Measuring index arrays on entry. A scan reads early, so it may read only what the function surely
   would. */
#include "frontend/c/site.h"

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
    scan->begin = site_bound(site, subscript, BOUND_LOWER);
    scan->end = site_bound(site, index_offset(site.survey->arena, subscript, 1), BOUND_UPPER);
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

const Index *site_scanned_bound(Site site, const Expr *element, BoundSide side)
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
    const Index *low = site_bound(site, index, BOUND_LOWER),
                *high = site_bound(site, index, BOUND_UPPER);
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
