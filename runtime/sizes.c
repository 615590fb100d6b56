/* Choosing the sizes at which a transformed graph is most likely to go wrong. */
#include "runtime/sizes.h"

#include "base/random.h"
#include "graph/linkage.h"
#include "graph/rewrite.h"

#include <stdlib.h>

#define TILE_LIMIT (1 << 20)
#define MIXED_CHOICES 4
#define EVERY_SYMBOL (-1)

typedef struct {
    Arena *arena;
    VariableList symbols;
    const Graph *graph;
    Random random;
    VECTOR(int64_t) tiles;
    SizeChoices choices;
} Chooser;

/* ---- Tile sizes: the steps of ranges, and the factors and divisors in their bounds. */

static void note_tile(Chooser *chooser, int64_t size)
{
    if (size < -TILE_LIMIT || size > TILE_LIMIT || llabs(size) < 2)
        return;
    for_each (tile, chooser->tiles)
        if (*tile == llabs(size))
            return;
    vector_push(chooser->arena, &chooser->tiles, llabs(size));
}

static void note_factors(Chooser *chooser, const Index *index)
{
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        note_tile(chooser, index->terms[k].coefficient);
        if (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_MODULO)
            note_tile(chooser, atom->operands[1]->constant);
        for (int operand = 0; operand < atom->operand_count; operand++)
            note_factors(chooser, atom->operands[operand]);
    }
}

static int compare_tiles(const void *left, const void *right)
{
    return (int)(*(const int64_t *)left - *(const int64_t *)right);
}

static void find_tiles(Chooser *chooser, const Graph *graph)
{
    GraphList family = graph_family(chooser->arena, graph);
    for_each (member, family) {
        for_each_node (node, (*member)->body) {
            note_tile(chooser, node->schedule.vector_width);
            for_each (range, node->ranges) {
                note_tile(chooser, range->step->constant);
                note_factors(chooser, range->begin);
                note_factors(chooser, range->end);
            }
        }
    }
    if (chooser->tiles.count > 0)
        qsort(chooser->tiles.items, (size_t)chooser->tiles.count, sizeof(int64_t), compare_tiles);
}

/* ---- Choices */

/* The graph's own parameter for a symbol, which may belong to a graph that it is a clone of. */
static const Variable *own_symbol(const Chooser *chooser, int position)
{
    for_each (parameter, chooser->graph->parameters)
        if (strcmp((*parameter)->name, chooser->symbols.items[position]->name) == 0)
            return *parameter;
    return chooser->symbols.items[position];
}

/* Raises a symbol, such as a leading dimension, by what a requirement lacks. */
static void meet_requirement(Chooser *chooser, const Expr *requirement, int64_t *values)
{
    Arena *arena = chooser->arena;
    const Index *slack = linkage_slack(arena, requirement);
    Rewriter known = {.arena = arena};
    for (int k = 0; k < chooser->symbols.count; k++)
        rewriter_set_symbol(&known, own_symbol(chooser, k), index_constant(arena, values[k]));
    int64_t spare, gain;
    if (!slack || !index_is_constant(rewrite_index(&known, slack), &spare) || spare >= 0 ||
        spare < -TILE_LIMIT)
        return;
    for (int k = 0; k < chooser->symbols.count; k++)
        if (index_is_linear_in(slack, own_symbol(chooser, k), &gain) && gain > 0) {
            values[k] += random_between(&chooser->random, 0, 2) - spare;
            return;
        }
}

/* Gives one symbol, or every one, a value from `low` to `high`, and the others small values. */
static void choose(Chooser *chooser, int symbol, int64_t low, int64_t high, bool is_small)
{
    int count = chooser->symbols.count;
    int64_t *values = arena_array(chooser->arena, int64_t, count + 1);
    for (int k = 0; k < count; k++) {
        values[k] = symbol == k || symbol == EVERY_SYMBOL
                        ? random_between(&chooser->random, (int)low, (int)high)
                        : random_between(&chooser->random, 3, 6);
        if (values[k] < 0 && (chooser->symbols.items[k]->is_size ||
                              !type_is(chooser->symbols.items[k]->type, CLASS_SIGNED)))
            return;
    }
    if (chooser->graph->linkage)
        for_each (requirement, chooser->graph->linkage->requirements)
            meet_requirement(chooser, *requirement, values);
    for_each (choice, chooser->choices)
        if (memcmp(choice->values, values, (size_t)count * sizeof *values) == 0)
            return;
    vector_push(chooser->arena, &chooser->choices, (SizeChoice){values, is_small});
}

static void choose_small(Chooser *chooser)
{
    choose(chooser, EVERY_SYMBOL, 4, 6, true);
    for (int value = 0; value <= 2; value++)
        choose(chooser, EVERY_SYMBOL, value, value, true);
    for (int k = 1; k < MIXED_CHOICES; k++)
        choose(chooser, EVERY_SYMBOL, 3 + k, 6 + 2 * k, true);
    for (int k = 0; k < chooser->symbols.count; k++) {
        choose(chooser, k, 0, 0, true);
        choose(chooser, k, 1, 1, true);
        choose(chooser, k, -3, -1, true);
    }
}

SizeChoices sizes_choose(Arena *arena, const Graph *graph, VariableList symbols, uint64_t seed,
                         bool with_large)
{
    Chooser chooser = {.arena = arena, .symbols = symbols, .graph = graph, .random = {seed}};
    find_tiles(&chooser, graph);
    choose_small(&chooser);
    for_each (tile, chooser.tiles) {
        const int64_t near[] = {*tile - 1, *tile, *tile + 1, 2 * *tile + 3};
        for (int k = 0; k < symbols.count; k++)
            for (int n = 0; n < COUNT_OF(near); n++)
                choose(&chooser, k, near[n], near[n], false);
    }
    for_each (tile, chooser.tiles) {
        choose(&chooser, EVERY_SYMBOL, *tile, *tile, false);
        choose(&chooser, EVERY_SYMBOL, *tile + 1, *tile + 3, false);
    }
    for (int64_t large = 17; with_large && large < 1000; large *= 4)
        choose(&chooser, EVERY_SYMBOL, large, large + large / 4, false);
    if (with_large && symbols.count == 1)
        choose(&chooser, EVERY_SYMBOL, 100003, 100003, false);
    return chooser.choices;
}
