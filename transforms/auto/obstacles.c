/* For --explain: which loops of the normal form are maps, and what keeps the others in order. */
#include "transforms/auto/passes.h"

static const char *obstacle(Planner *planner, const Node *loop)
{
    Analysis *analysis = planner->analysis;
    VariableList none = {0};
    if (node_own_jump(loop) || node_escaping_jump(loop))
        return "a jump may cut it short";
    Answer answer = analysis_parallel(analysis, loop, 0, UPDATES_COMMUTE, none);
    if (!proved(answer))
        return answer.reason;
    answer = analysis_parallel(analysis, loop, 0, UPDATES_COMMUTE_EXACT, none);
    return proved(answer)
               ? "the order of its updates may decide the sign of a zero"
               : arena_format(planner->arena, "%s; -O3 may reorder these updates", answer.reason);
}

void explain_loops(Planner *planner)
{
    for_each_node (node, planner->graph->body) {
        if (node->kind == NODE_MAP) {
            for_each (range, node->ranges)
                plan_remark(planner, node->location, "the values of %s may run in any order",
                            range->iterator->name);
        } else if (node->kind == NODE_LOOP && node->ranges.count) {
            plan_remark(planner, node->location, "the loop over %s carries a dependence: %s",
                        node->ranges.items->iterator->name, obstacle(planner, node));
        } else if (node->kind == NODE_LOOP) {
            plan_remark(planner, node->location,
                        "the loop stays in order: its iterations are not known when it starts");
        }
    }
}
