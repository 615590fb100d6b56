/* The statements of an imperfect nest, and whether its form lets them be reordered. */
#include "analysis/polyhedra.h"

enum { ACCESS_LIMIT = 64 }; /* in one statement */

typedef struct {
    Analysis *analysis;
    Arena *arena;
    AffineNest *nest;
    VariableList transients;
    Answer answer;
} Reader;

Answer polyhedra_object(Analysis *analysis, const Node *node, const char *why)
{
    return analysis_answer(analysis, VERDICT_UNKNOWN, NULL, "%s %s",
                           node_describe(analysis->arena, node), why);
}

static bool object(Reader *reader, const Node *node, const char *why)
{
    reader->answer = polyhedra_object(reader->analysis, node, why);
    return false;
}

static bool is_plain(const Node *node)
{
    if (node->kind == NODE_BRANCH)
        return !node->body->is_machine && !node->otherwise->is_machine;
    return node->kind == NODE_TASKLET || node->kind == NODE_STATE;
}

static bool reads_data(Arena *arena, const Node *node)
{
    return node_own_effects(arena, node).accesses.count > 0;
}

/* A lone test on iterators is part of the nest's shape, so it is not kept inside a statement. */
static bool moves_whole(Arena *arena, const Node *node)
{
    if (node->kind == NODE_BRANCH && region_only_statement(node_region(node)) &&
        !reads_data(arena, node))
        return false;
    NodeList nodes = node_subtree(arena, node);
    for_each (inner, nodes)
        if (!is_plain(*inner))
            return false;
    return true;
}

static bool read_node(Reader *reader, Node *node, VariableList iterators);

static bool read_region(Reader *reader, const Region *region, VariableList iterators)
{
    AffineNest *nest = reader->nest;
    if (region->is_machine)
        return object(reader, region->owner, "holds a state machine");
    for_each (transient, region->transients)
        vector_push(reader->arena, &reader->transients, *transient);
    bool is_in_run = false;
    for_each_statement (node, region) {
        if (!moves_whole(reader->arena, node)) {
            is_in_run = false;
            if (!read_node(reader, node, iterators))
                return false;
            continue;
        }
        if (!is_in_run && nest->statements.count == AFFINE_STATEMENT_LIMIT)
            return object(reader, node, "is one statement too many to reorder");
        if (!is_in_run)
            vector_push(reader->arena, &nest->statements, (Statement){.iterators = iterators});
        is_in_run = true;
        vector_push(reader->arena, &nest->statements.items[nest->statements.count - 1].nodes, node);
    }
    return true;
}

static bool read_node(Reader *reader, Node *node, VariableList iterators)
{
    if (node->kind != NODE_BRANCH && (node->kind == NODE_LIBRARY || node->ranges.count == 0))
        return object(reader, node, "is not a counted loop, a map, a branch or a tasklet");
    if (reads_data(reader->arena, node))
        return object(reader, node, "reads data to decide what runs");
    iterators.capacity = iterators.count;
    for_each (range, node->ranges) {
        if (!index_is_constant(range->step, NULL))
            return object(reader, node, "has a step that is not constant");
        vector_push(reader->arena, &iterators, range->iterator);
    }
    return read_region(reader, node->body, iterators) &&
           (!node->otherwise || read_region(reader, node->otherwise, iterators));
}

static bool claim_private(Reader *reader, Statement *statement, Variable *transient)
{
    for_each (other, reader->nest->statements)
        if (variable_list_has(other->privates, transient)) {
            if (other != statement)
                reader->answer = analysis_answer(
                    reader->analysis, VERDICT_UNKNOWN, transient,
                    "'%s' passes from one loop to another inside the nest; try expand_scalar",
                    transient->name);
            return other == statement;
        }
    if (transient->rank > 0 || transient->region != node_region(statement->nodes.items[0])) {
        reader->answer = analysis_answer(
            reader->analysis, VERDICT_UNKNOWN, transient,
            "'%s' is shared by iterations inside the nest; try expand_scalar", transient->name);
        return false;
    }
    vector_push(reader->arena, &statement->privates, transient);
    return true;
}

static bool read_accesses(Reader *reader, Statement *statement)
{
    for_each (node, statement->nodes) {
        Effects effects = node_effects(reader->arena, *node);
        if (effects.callback)
            return object(reader, effects.callback, "makes a callback, which must keep its order");
        for_each (access, effects.accesses) {
            if (access->is_exposed)
                return object(reader, access->node, "gives a function an address");
            if (variable_list_has(reader->transients, access->array)) {
                if (!claim_private(reader, statement, access->array))
                    return false;
            } else if (!variable_is_inside(access->array, *node)) {
                vector_push(reader->arena, &statement->accesses, *access);
            }
        }
    }
    return statement->accesses.count <= ACCESS_LIMIT ||
           object(reader, statement->nodes.items[0], "has too many accesses to reorder");
}

Answer polyhedra_read(Analysis *analysis, Arena *arena, Node *root, AffineNest *nest)
{
    *nest = (AffineNest){0};
    Reader reader = {.analysis = analysis, .arena = arena, .nest = nest};
    if (!read_node(&reader, root, (VariableList){0}))
        return reader.answer;
    for_each (statement, nest->statements)
        if (!read_accesses(&reader, statement))
            return reader.answer;
    return ANSWER_PROVED;
}
