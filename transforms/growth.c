/* Keeping count of a graph's nodes at a constant cost for each node made. */
#include "transforms/growth.h"

/* A graph is counted again once it may have grown by a quarter, and by this many nodes. */
enum { SLACK = 64 };

static Census count(Growth *growth, Arena *arena)
{
    Census census = graph_census(arena, growth->graph);
    *growth = (Growth){.graph = growth->graph,
                       .created = growth->graph->created,
                       .nodes = census.nodes,
                       .is_current = true};
    return census;
}

static int64_t most_added(const Growth *growth)
{
    return growth->graph->created - growth->created + growth->granted;
}

bool growth_allows(Growth *growth, Arena *scratch, int64_t more, int64_t limit)
{
    if (!growth->is_current &&
        (!growth->nodes || growth->nodes + most_added(growth) + more > limit))
        count(growth, scratch);
    growth->asked = more;
    return growth->nodes + more <= limit;
}

const char *growth_note_step(Growth *growth, Arena *arena)
{
    growth->granted += growth->asked;
    growth->asked = 0;
    growth->is_current = false;
    if (most_added(growth) <= SLACK + growth->nodes / 4)
        return NULL;
    Census census = count(growth, arena);
    if (census.depth > NESTING_LIMIT)
        return arena_format(arena, "it is nested more than %d deep", NESTING_LIMIT);
    return census.nodes > NODE_LIMIT ? arena_format(arena, "it has more than %d nodes", NODE_LIMIT)
                                     : NULL;
}
