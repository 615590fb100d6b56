/* The maps that fill and store a strip: square transpositions, and single elements at the rim. */
#include "transforms/chains/strips.h"

typedef struct {
    Step *step;
    Arena *arena;
    const Passage *passage;
    const Group *group;
    const Strip *strip;
    Hull hull;
    Variable *copy;
    int64_t margin; /* lanes before lane 0, which keep it aligned */
    bool is_store;
} Copier;

static const Index *number(const Copier *copier, int64_t value)
{
    return index_constant(copier->arena, value);
}

static const Index *slanted(const Copier *copier, const Index *column, const Index *lane)
{
    return index_add(copier->arena, column,
                     index_scale(copier->arena, lane, copier->passage->slant));
}

static const Expr *in_strip(const Copier *copier, const Index *front, const Index *lane)
{
    Arena *arena = copier->arena;
    const Index *since = index_subtract(arena, front, copier->group->fronts.begin);
    const Index *subscripts[] = {index_offset(arena, since, -copier->hull.fronts.least),
                                 index_offset(arena, lane, copier->margin)};
    return expr_element(arena, copier->copy, subscripts);
}

static const Expr *in_array(const Copier *copier, const Index *front, const Index *lane)
{
    Arena *arena = copier->arena;
    const Passage *passage = copier->passage;
    Rewriter rewriter = {.arena = arena, .scratch = copier->step->scratch};
    rewriter_set_symbol(
        &rewriter, passage->chains->iterator,
        index_add(arena, copier->group->first, index_multiply(arena, lane, passage->chains->step)));
    rewriter_set_symbol(&rewriter, passage->loop->ranges.items[0].iterator,
                        index_subtract(arena, front, index_scale(arena, lane, passage->slant)));
    return rewrite_expr(&rewriter,
                        expr_element(arena, copier->strip->array, copier->strip->anchor));
}

static const Expr *redirect(const Expr *element, void *context)
{
    const Copier *copier = context;
    Arena *arena = copier->arena;
    const Passage *passage = copier->passage;
    Offset offset;
    if (!strip_locate(copier->step->scratch, passage, copier->strip, element, &offset))
        return element;
    const Index *chain = index_symbol(arena, passage->chains->iterator);
    const Index *own = index_multiply(arena, index_subtract(arena, chain, copier->group->first),
                                      passage->chains->step);
    const Index *lane = index_offset(arena, own, offset.lanes);
    const Index *column = index_symbol(arena, passage->loop->ranges.items[0].iterator);
    return in_strip(copier, slanted(copier, index_offset(arena, column, offset.columns), lane),
                    lane);
}

static Node *create_map(const Copier *copier, const char *role, const Range *ranges, int count)
{
    const Node *loop = copier->passage->loop;
    const char *suffix =
        arena_format(copier->step->scratch, "%s_%s.%s", copier->is_store ? "store" : "load",
                     copier->strip->array->name, role);
    Node *map = map_create(copier->step->graph, derived_label(copier->step, loop, suffix),
                           loop->location, ranges, count);
    map->schedule.threading = THREADS_SERIAL;
    return map;
}

static void append_copy(const Copier *copier, Node *map, const Index *front, const Index *lane)
{
    Graph *graph = copier->step->graph;
    const Expr *near = in_strip(copier, front, lane), *far = in_array(copier, front, lane);
    Assignment assignment = {.target = copier->is_store ? far : near,
                             .value = copier->is_store ? near : far,
                             .location = map->location};
    region_append(graph, map->body,
                  tasklet_create(graph, derived_label(copier->step, map, "copy"), assignment));
}

/* The fronts at which the block reaches into one lane, through offsets within the hull. */
static Span reached(const Copier *copier, Hull hull, const Index *lane)
{
    Arena *arena = copier->arena;
    Span fronts = copier->group->fronts, columns = copier->passage->columns;
    Span span = {index_offset(arena, fronts.begin, hull.fronts.least),
                 index_offset(arena, fronts.end, hull.fronts.most)};
    if (!copier->passage->slant)
        return span;
    const Index *begin = index_offset(arena, columns.begin, hull.columns.least);
    const Index *end = index_offset(arena, columns.end, hull.columns.most);
    return (Span){index_max(arena, span.begin, slanted(copier, begin, lane)),
                  index_min(arena, span.end, slanted(copier, end, lane))};
}

/* Copies element by element; `fronts` may use the iterator of `lanes`. */
static Node *copy_rows(const Copier *copier, const char *role, Range lanes, Span fronts)
{
    Arena *arena = copier->arena;
    Range ranges[] = {lanes, range_create(arena, "front", fronts.begin, fronts.end)};
    Node *map = create_map(copier, role, ranges, COUNT_OF(ranges));
    append_copy(copier, map, index_symbol(arena, ranges[1].iterator),
                index_symbol(arena, lanes.iterator));
    return map;
}

static Node *copy_whole_rows(const Copier *copier, const char *role, Span lanes, Hull hull)
{
    Range range = range_create(copier->arena, "lane", lanes.begin, lanes.end);
    return copy_rows(copier, role, range,
                     reached(copier, hull, index_symbol(copier->arena, range.iterator)));
}

/* Appends copies of what the hull reaches on both sides of `inner`, or, if that is NULL, of the
   lane's own part of the block. */
static void append_rim(const Copier *copier, NodeList *out, Span lanes, Hull hull,
                       const Span *inner)
{
    Arena *arena = copier->arena;
    for (int side = 0; side < 2; side++) {
        Range range = range_create(arena, "lane", lanes.begin, lanes.end);
        const Index *lane = index_symbol(arena, range.iterator);
        Span all = reached(copier, hull, lane);
        Span hole = inner ? *inner : reached(copier, (Hull){0}, lane);
        Span part = side ? (Span){index_max(arena, all.begin, hole.end), all.end}
                         : (Span){all.begin, index_min(arena, all.end, hole.begin)};
        if (!index_equal(side ? all.end : all.begin, side ? hole.end : hole.begin))
            vector_push(copier->step->scratch, out,
                        copy_rows(copier, side ? "after" : "before", range, part));
    }
}

/* The last range runs along the target, so a square is a transposition of vectors. */
static Node *copy_squares(const Copier *copier, const Index *top, Span fronts)
{
    Arena *arena = copier->arena;
    const Index *zero = number(copier, 0), *width = number(copier, copier->group->width);
    Range corners = range_create(arena, "corner", fronts.begin, fronts.end);
    corners.step = width;
    if (copier->passage->loop->ranges.items[0].step->constant < 0)
        corners = (Range){corners.iterator, index_subtract(arena, fronts.end, width),
                          index_offset(arena, fronts.begin, -1), index_scale(arena, width, -1)};
    Range front = range_create(arena, "front", zero, width);
    Range lane = range_create(arena, "lane", zero, width);
    Range ranges[] = {corners, copier->is_store ? lane : front, copier->is_store ? front : lane};
    Node *map = create_map(copier, "squares", ranges, COUNT_OF(ranges));
    map->schedule.is_vector = true;
    map->schedule.vector_width = (int)copier->group->width;
    append_copy(copier, map,
                index_add(arena, index_symbol(arena, corners.iterator),
                          index_symbol(arena, front.iterator)),
                index_add(arena, top, index_symbol(arena, lane.iterator)));
    return map;
}

static const Index *round_down(const Copier *copier, const Index *index)
{
    int64_t width = copier->group->width;
    return index_scale(copier->arena,
                       index_floor_divide(copier->arena, index, number(copier, width)), width);
}

/* The lanes of the group, one vector of them at a time, and then those that fill no vector. */
static void append_core(const Copier *copier, NodeList *out, Hull hull)
{
    Arena *arena = copier->arena;
    int64_t width = copier->group->width;
    const Index *whole = round_down(copier, copier->group->count);
    Range tops = range_create(arena, "top", number(copier, 0), whole);
    tops.step = number(copier, width);
    const Index *top = index_symbol(arena, tops.iterator);
    Span first = reached(copier, (Hull){0}, top);
    Span last = reached(copier, (Hull){0}, index_offset(arena, top, width - 1));
    bool is_rising = copier->passage->slant >= 0;
    Span shared = {is_rising ? last.begin : first.begin, is_rising ? first.end : last.end};
    const Index *length =
        index_max(arena, index_subtract(arena, shared.end, shared.begin), number(copier, 0));
    shared.end = index_add(arena, shared.begin, round_down(copier, length));

    NodeList parts = {0};
    vector_push(copier->step->scratch, &parts, copy_squares(copier, top, shared));
    append_rim(copier, &parts, (Span){top, index_offset(arena, top, width)}, hull, &shared);
    Node *vectors = create_map(copier, "vectors", &tops, 1);
    for_each (part, parts)
        region_append(copier->step->graph, vectors->body, *part);
    vector_push(copier->step->scratch, out, vectors);
    vector_push(copier->step->scratch, out,
                copy_whole_rows(copier, "rest", (Span){whole, copier->group->count}, hull));
}

static NodeList create_loads(const Copier *copier)
{
    Arena *scratch = copier->step->scratch;
    const Index *zero = number(copier, 0), *count = copier->group->count;
    NodeList loads = {0};
    if (copier->strip->is_loaded)
        append_core(copier, &loads, copier->hull);
    else
        append_rim(copier, &loads, (Span){zero, count}, copier->hull, NULL);
    Hull above = strip_hull(copier->passage, copier->strip, -1);
    Hull below = strip_hull(copier->passage, copier->strip, 1);
    if (!above.is_empty)
        vector_push(scratch, &loads,
                    copy_whole_rows(copier, "above",
                                    (Span){number(copier, above.lanes.least), zero}, above));
    if (!below.is_empty) {
        Span lanes = {count, index_offset(copier->arena, count, below.lanes.most)};
        vector_push(scratch, &loads, copy_whole_rows(copier, "below", lanes, below));
    }
    return loads;
}

static int64_t round_up(int64_t value, int64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static void insert_strip(Step *step, const Passage *passage, const Group *group, const Strip *strip)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Copier copier = {step, arena, passage, group, strip, .hull = strip_hull(passage, strip, 0)};
    const Hull *hull = &copier.hull;
    copier.margin = round_up(-hull->lanes.least, group->width);
    const Index *shape[] = {
        number(&copier, group->block + hull->fronts.most - hull->fronts.least),
        number(&copier, copier.margin + round_up(group->lanes + hull->lanes.most, group->width))};
    copier.copy = transient_create(graph, node_region(passage->loop),
                                   arena_format(step->scratch, "%s_strip", strip->array->name),
                                   strip->array->type, COUNT_OF(shape), shape);
    rewrite_region(&(Rewriter){arena, step->scratch, .on_element = redirect, .context = &copier},
                   passage->loop->body);
    NodeList loads = create_loads(&copier), stores = {0};
    for_each (load, loads)
        node_insert_before(graph, passage->loop, *load);
    copier.is_store = true;
    if (strip->is_stored)
        append_core(&copier, &stores, (Hull){0});
    for_each (store, stores)
        region_append(graph, node_region(passage->loop), *store);
}

void strips_insert(Step *step, const Passage *passage, const Group *group)
{
    for_each (strip, passage->strips)
        insert_strip(step, passage, group, strip);
}
