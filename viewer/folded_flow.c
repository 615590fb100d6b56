/* Merging the vertices and edges of a state that its folds hide. */
#include "viewer/folded_flow.h"

#include <math.h>

enum {
    ARGUMENTS_SHOWN = 6,
    READERS_LIMIT = 3, /* of an input that is drawn only once */
};

/* What becomes of a vertex of the state. */
typedef struct {
    int part;  /* of a compute node */
    int drawn; /* its position in the result, or its fold's; -1 for an array that is left out */
    bool is_merged; /* a compute node in a fold of several */
    /* Of an access node: the compute nodes at its other ends. */
    int writer, first_user; /* or -1 */
    bool has_plain_user, has_several_users;
} Fate;

static void place_compute_nodes(Arena *arena, const Folding *folding, const Dataflow *flow,
                                Fate *fates, FoldedFlow *result)
{
    int merged_until = 0;
    for (int k = 0; k < flow->vertices.count; k++) {
        const Vertex *vertex = &flow->vertices.items[k];
        fates[k] = (Fate){.drawn = -1, .writer = -1, .first_user = -1};
        if (!vertex->node)
            continue;
        int part = fates[k].part = parts_position(folding->parts, vertex->node);
        if (part >= merged_until)
            vector_push(arena, &result->vertices, *vertex);
        if (folding->ends[part] > parts_at(folding->parts, part)->end)
            merged_until = folding->ends[part];
        fates[k].drawn = result->vertices.count - 1;
        fates[k].is_merged = part < merged_until;
    }
}

static void place_access_nodes(Arena *arena, const Dataflow *flow, Fate *fates, FoldedFlow *result)
{
    for_each (edge, flow->edges) {
        if (!edge->memlet)
            continue;
        bool is_write = flow->vertices.items[edge->to].array != NULL;
        Fate *access = &fates[is_write ? edge->to : edge->from];
        const Fate *user = &fates[is_write ? edge->from : edge->to];
        if (is_write)
            access->writer = user->drawn;
        if (access->first_user < 0)
            access->first_user = user->drawn;
        access->has_several_users |= access->first_user != user->drawn;
        access->has_plain_user |= !user->is_merged;
    }
    int arguments = 0;
    for (int k = 0; k < flow->vertices.count; k++) {
        const Variable *array = flow->vertices.items[k].array;
        if (array && (fates[k].has_plain_user ||
                      (array->kind == VARIABLE_ARGUMENT && !fates[k].has_several_users &&
                       arguments++ < ARGUMENTS_SHOWN))) {
            fates[k].drawn = result->vertices.count;
            vector_push(arena, &result->vertices, flow->vertices.items[k]);
        }
    }
}

static double bytes_of(const Parts *parts, int position, const Memlet *memlet, bool is_write)
{
    TransferList transfers = parts_transfers(parts, position);
    for_each (transfer, transfers)
        if (transfer->memlet->array == memlet->array && transfer->is_write == is_write)
            return parts_volume(parts, position, transfer).value;
    return 0;
}

double folding_largest_volume(const Folding *folding)
{
    const Parts *parts = folding->parts;
    double largest = 0;
    for (int k = 1; k < parts->list.count; k = folding->ends[k] ? folding->ends[k] : k + 1) {
        if (node_is_block(parts_at(parts, k)->node))
            continue;
        TransferList transfers = parts_transfers(parts, k);
        for_each (transfer, transfers)
            largest = fmax(largest, parts_volume(parts, k, transfer).value);
    }
    return largest;
}

static void merge_link(Link *known, Link link)
{
    known->others += known->memlet && link.memlet && known->memlet->array != link.memlet->array;
    known->memlet = known->memlet ? known->memlet : link.memlet;
    known->bytes += link.bytes;
}

static void repeat_inputs(Arena *arena, FoldedFlow *flow)
{
    int count = flow->first_copy = flow->vertices.count;
    int *inputs = arena_array(arena, int, count), *outputs = arena_array(arena, int, count);
    bool *lies_low = arena_array(arena, bool, count); /* below something that is not an input */
    bool *has_reader = arena_array(arena, bool, count);
    for_each (link, flow->links) {
        inputs[link->to]++;
        outputs[link->from]++;
    }
    for_each (link, flow->links)
        lies_low[link->to] |= inputs[link->from] > 0 || flow->vertices.items[link->from].node;
    for_each (link, flow->links) {
        int from = link->from;
        if (flow->vertices.items[from].array && inputs[from] == 0 &&
            outputs[from] > READERS_LIMIT && lies_low[link->to] && has_reader[from]) {
            link->from = flow->vertices.count;
            vector_push(arena, &flow->vertices, flow->vertices.items[from]);
        }
        has_reader[from] = true;
    }
}

FoldedFlow folding_dataflow(Arena *arena, const Folding *folding, int state)
{
    const Dataflow *flow = parts_dataflow(folding->parts, state);
    FoldedFlow result = {0};
    Fate *fates = arena_array(arena, Fate, flow->vertices.count);
    place_compute_nodes(arena, folding, flow, fates, &result);
    place_access_nodes(arena, flow, fates, &result);

    Table between = {0}; /* "from to" -> Link */
    for_each (edge, flow->edges) {
        const Fate *from = &fates[edge->from], *to = &fates[edge->to];
        Link link = {from->drawn < 0 ? from->writer : from->drawn, to->drawn, edge->memlet, 0, 0};
        if (link.from < 0 || link.to < 0 || link.from == link.to)
            continue;
        bool is_write = flow->vertices.items[edge->to].array != NULL;
        if (link.memlet)
            link.bytes =
                bytes_of(folding->parts, (is_write ? from : to)->part, link.memlet, is_write);
        const char *key = arena_format(arena, "%d %d", link.from, link.to);
        Link *known = table_get_text(&between, key);
        if (known)
            merge_link(known, link);
        else
            table_put_text(arena, &between, key, arena_copy(arena, &link, 1, sizeof link));
    }
    for_each (entry, between.entries)
        vector_push(arena, &result.links, *(Link *)entry->value);
    repeat_inputs(arena, &result);
    return result;
}
