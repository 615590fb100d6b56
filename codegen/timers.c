/* Marks around the loops that a profile times. They go into the finished tree, so that no other
   pass decides differently because of them. */
#include "codegen/passes.h"

typedef struct {
    Arena *arena;
    Table numbers; /* timed node -> int */
    Table holders; /* the nodes that have a timed one inside */
} Timers;

/* The timed node that the statement carries out, or NULL. */
static const Node *timed_node(const Timers *timers, const Statement *statement)
{
    bool is_wrapper = statement->kind == STATEMENT_PARALLEL ||
                      statement->kind == STATEMENT_OUTLINE || statement->kind == STATEMENT_REGION;
    if (is_wrapper && statement->body.count == 1)
        return timed_node(timers, statement->body.items[0]);
    return statement->node && table_get(&timers->numbers, statement->node) ? statement->node : NULL;
}

static void append_mark(const Timers *timers, const Node *node, bool is_start, StatementList *out)
{
    Statement *mark = tree_statement(timers->arena, is_start ? STATEMENT_START : STATEMENT_STOP);
    mark->timer = *(const int *)table_get(&timers->numbers, node);
    vector_push(timers->arena, out, mark);
}

/* `around` is the node whose timer has been started. */
static void place_in_list(const Timers *timers, StatementList *list, const Node *around)
{
    StatementList out = {0};
    const Node *running = NULL;
    for_each (item, *list) {
        Statement *statement = *item;
        const Node *node = timed_node(timers, statement);
        if (node == around)
            node = NULL;
        /* A start also stops the timer before it. A barrier waits for the loop before it. */
        if (node && node != running)
            append_mark(timers, node, true, &out);
        else if (running && !node && statement->kind != STATEMENT_BARRIER)
            append_mark(timers, running, false, &out);
        if (statement->kind != STATEMENT_BARRIER)
            running = node;
        vector_push(timers->arena, &out, statement);
        if (statement->kind == STATEMENT_PARALLEL || statement->kind == STATEMENT_DECLARE ||
            (node && !table_get(&timers->holders, node)))
            continue;
        place_in_list(timers, &statement->body, node ? node : around);
        place_in_list(timers, &statement->otherwise, node ? node : around);
    }
    if (running)
        append_mark(timers, running, false, &out);
    *list = out;
}

void timers_place(Program *program, StringList labels)
{
    Timers timers = {.arena = program->arena};
    for (int number = 1; number <= labels.count; number++) {
        if (!labels.items[number - 1])
            continue;
        const Node *node = graph_find(program->graph, labels.items[number - 1]);
        table_put(timers.arena, &timers.numbers, node,
                  arena_copy(timers.arena, &number, 1, sizeof number));
        for (const Node *holder = node_parent(node); holder; holder = node_parent(holder))
            table_put(timers.arena, &timers.holders, holder, holder);
    }
    place_in_list(&timers, &program->body, NULL);
}
