/* Keeping `Node.is_disjoint` true while steps rebuild maps. */
#include "transforms/disjoint.h"

bool disjoint_map(const Step *step, const Node *node)
{
    return node->kind == NODE_MAP &&
           (node->is_disjoint || !node_shares_updates(step->scratch, node));
}

bool disjoint_band(const Step *step, Band band, int count)
{
    for (int k = 0; k < count; k++) {
        const Node *node = band.items[k].node;
        bool is_new = k == 0 || node != band.items[k - 1].node;
        if (is_new && node->kind == NODE_MAP && !disjoint_map(step, node))
            return false;
    }
    return true;
}

bool disjoint_rule_is_strict(const Step *step, const Node *node)
{
    Effects effects = node_effects(step->scratch, node);
    for_each (access, effects.accesses)
        if (access->kind == ACCESS_UPDATE && !variable_is_inside(access->array, node) &&
            (step_update_rule(step) == UPDATES_COMMUTE ||
             !(access->orders_zeros ||
               operator_update_rounds(access->update, access->array->type))))
            return false;
    return true;
}

bool disjoint_also_holds(const Step *step, Conflicts question)
{
    if (question.updates == UPDATES_CONFLICT || disjoint_rule_is_strict(step, question.first) ||
        (question.second != question.first && disjoint_rule_is_strict(step, question.second)))
        return true;
    question.updates = UPDATES_CONFLICT;
    question.kinds = WRITE_WRITE;
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    bool holds = proved(analysis_no_conflict(step->analysis, &question));
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    return holds;
}

static void forget_in(const Region *region)
{
    for_each_node (node, region)
        node->is_disjoint = false;
}

void disjoint_forget(const Step *step)
{
    if (!step->nodes[0])
        forget_in(step->graph->body);
    for (int k = 0; k < TARGET_LIMIT && step->nodes[k]; k++) {
        step->nodes[k]->is_disjoint = false;
        forget_in(step->nodes[k]->body);
        forget_in(step->nodes[k]->otherwise);
    }
}
