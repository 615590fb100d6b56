/* Cutting a loop or a map into pieces. */
#include "transforms/control/pieces.h"

#include "graph/print.h"
#include "inliner/inline.h"
#include "transforms/band.h"
#include "transforms/growth.h"

/* What the copies of one step may add, and the size to which copies may bring a graph. */
enum { GROWTH_LIMIT = 50000, GROWN_LIMIT = NODE_LIMIT / 4 };

static const char *suffixed(Graph *graph, const Node *node, const char *suffix)
{
    return arena_format(graph->arena, "%s.%s", node->label, suffix);
}

bool require_unbroken(Step *step, const Node *node)
{
    if (node->ranges.count == 0)
        return refuse(step, "'%s' runs while a condition holds, not over a range; try 'count %s'",
                      node->label, node->label);
    for_each_node (jump, node->body)
        if (jump->target == node && jump->jump == JUMP_BREAK)
            return refuse(step, "a break%s may cut '%s' short",
                          at_line(step->scratch, jump->location), node->label);
    return true;
}

int pieces_find_range(Step *step, const Node *node, const Setting *name, int fallback)
{
    if (!name->is_set)
        return fallback;
    Band band = band_from(step->scratch, (Node *)node);
    band.count = node->ranges.count;
    return band_find(step, band, name->text);
}

static int region_depth(const Region *region);

static int node_depth(const Node *node)
{
    int depth = region_depth(node->callee ? node->callee->body : node->body);
    int other = region_depth(node->otherwise);
    for (const Node *inner = node->first; inner; inner = inner->next) {
        int below = node_depth(inner);
        other = below > other ? below : other;
    }
    return depth > other ? depth : other;
}

static int region_depth(const Region *region)
{
    if (!region)
        return 0;
    int depth = 0;
    for (const Node *block = region->first; block; block = block->next) {
        int below = node_depth(block);
        depth = below > depth ? below : depth;
    }
    return depth + 1;
}

static int64_t node_size(Arena *arena, const Node *node)
{
    int64_t size = 0;
    NodeList nodes = node_subtree(arena, node);
    for_each (inner, nodes)
        size += (*inner)->callee ? graph_census(arena, (*inner)->callee).nodes + 1 : 1;
    return size;
}

bool require_room(Step *step, const Node *node, int64_t copies, int levels)
{
    Arena *arena = step->scratch;
    int depth = region_depth(node ? NULL : step->graph->body) + (node ? node_depth(node) + 1 : 0);
    for (const Node *outer = node ? node_parent(node) : NULL; outer; outer = node_parent(outer))
        depth++;
    /* A block of a machine may get a scope around it. */
    if (depth + levels + 1 > NESTING_LIMIT)
        return refuse(step, "the result would be nested more than %d deep", NESTING_LIMIT);
    if (copies == 0)
        return true;
    int64_t size = node ? node_size(arena, node) : graph_census(arena, step->graph).nodes;
    if (copies > GROWTH_LIMIT / (size + 1))
        return refuse(step, "the copies would add more than %d nodes", GROWTH_LIMIT);
    return growth_allows(step->growth, arena, copies * size, GROWN_LIMIT) ||
           refuse(step, "with the copies the graph would have more than %d nodes", GROWN_LIMIT);
}

bool require_modest(Step *step, const Range *range, int64_t steps)
{
    Arena *arena = step->scratch;
    const Index *beyond = index_offset(arena, range_count(arena, range), steps);
    return !index_scale(arena, pieces_value_at(arena, range, beyond), 4)->overflowed ||
           refuse(step, "the range %s is too large for 64-bit indices",
                  range_text(arena, NULL, range));
}

Node *pieces_isolate(Graph *graph, Node *node, int dimension)
{
    if (dimension > 0) {
        const char *label = node->label;
        node_set_label(graph, node, suffixed(graph, node, "outer"));
        node = map_split(graph, node, dimension, label);
    }
    Range *range = &node->ranges.items[0];
    const Index **parts[] = {&range->begin, &range->end, &range->step};
    static const char *const roles[] = {"begin", "end", "step"};
    Node *scope = NULL;
    for (int k = 0; k < COUNT_OF(parts); k++) {
        if (!(*parts[k])->has_value)
            continue;
        if (!scope)
            scope = node_create(graph, NODE_SCOPE, suffixed(graph, node, "range"), node->location);
        Variable *symbol = symbol_create(
            graph->arena, arena_format(graph->arena, "%s_%s", range->iterator->name, roles[k]));
        vector_push(graph->arena, &scope->bindings, (Binding){symbol, *parts[k]});
        *parts[k] = index_symbol(graph->arena, symbol);
    }
    if (scope)
        node_wrap(graph, node, scope);
    return node;
}

const Index *pieces_value_at(Arena *arena, const Range *range, const Index *position)
{
    return index_add(arena, range->begin, index_multiply(arena, position, range->step));
}

const Expr *pieces_has_more_than(Arena *arena, const Range *range, int64_t position)
{
    const Index *skipped = index_constant(arena, position);
    int64_t stride;
    if (!index_is_constant(range->step, &stride) || stride == 0)
        return expr_relation(arena, range_count(arena, range), OP_GREATER, skipped);
    return expr_relation(arena, pieces_value_at(arena, range, skipped),
                         stride > 0 ? OP_LESS : OP_GREATER, range->end);
}

const Index *pieces_length(Step *step, const Node *node)
{
    Arena *arena = step->graph->arena;
    const Index *count = range_count(arena, node->ranges.items), *zero = index_constant(arena, 0);
    const Expr *is_exact = expr_relation(step->scratch, count, OP_GREATER_EQUAL, zero);
    return proved(analysis_holds(step->analysis, node, is_exact)) ? count
                                                                  : index_max(arena, count, zero);
}

Node *pieces_copy(Graph *graph, const Node *node, const char *suffix)
{
    Rewriter rewriter = {.arena = graph->arena, .scratch = arena_create(graph->arena)};
    const char *label = suffixed(graph, node, suffix);
    Node *copy = node_clone(graph, &rewriter, node, arena_format(graph->arena, "%s.", label));
    node_set_label(graph, copy, label);
    arena_destroy(rewriter.scratch);
    return copy;
}

static void break_instead_of_continuing(const Node *loop, Node *scope)
{
    for_each_node (jump, scope->body)
        if (jump->target == loop && jump->jump == JUMP_CONTINUE) {
            jump->jump = JUMP_BREAK;
            jump->target = scope;
        }
}

Node *pieces_iteration(Graph *graph, const Node *node, const Index *value, const char *suffix)
{
    Node *piece = pieces_copy(graph, node, suffix);
    Rewriter rewriter = {.arena = graph->arena, .scratch = arena_create(graph->arena)};
    rewriter_set_symbol(&rewriter, piece->ranges.items[0].iterator, value);
    vector_remove(&piece->ranges, 0);
    rewrite_node(&rewriter, piece);
    arena_destroy(rewriter.scratch);
    piece->schedule = piece->ranges.count ? schedule_lanes(node->schedule) : (Schedule){0};
    if (piece->ranges.count == 0) {
        piece->kind = NODE_SCOPE;
        piece->is_disjoint = false;
        break_instead_of_continuing(piece, piece);
    }
    return piece;
}

void pieces_dissolve(Graph *graph, Node *scope)
{
    if (scope->kind != NODE_SCOPE || inline_needs_scope(scope))
        return;
    region_move_before(graph, scope->body, scope);
    node_delete(graph, scope);
}

void pieces_guard(Step *step, Node *piece, const Expr *condition)
{
    Graph *graph = step->graph;
    if (proved(analysis_holds(step->analysis, piece, expr_not(step->scratch, condition)))) {
        node_delete(graph, piece);
        return;
    }
    if (!proved(analysis_holds(step->analysis, piece, condition))) {
        const char *label = piece->label;
        node_set_label(graph, piece, suffixed(graph, piece, "body"));
        node_wrap(graph, piece, branch_create(graph, label, piece->location, condition));
    }
    pieces_dissolve(graph, piece);
}

void pieces_enclose_continues(Graph *graph, Node *loop)
{
    if (!node_own_jump(loop))
        return;
    Node *scope =
        node_create(graph, NODE_SCOPE, suffixed(graph, loop, "iteration"), loop->location);
    region_move_to_end(graph, loop->body, scope->body);
    region_append(graph, loop->body, scope);
    break_instead_of_continuing(loop, scope);
}
