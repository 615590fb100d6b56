/* What the passes of `simplify` share. */
#include "transforms/simplify/passes.h"

const Survey *simplifier_survey(Simplifier *simplifier)
{
    if (!simplifier->survey)
        simplifier->survey = survey_create(simplifier->scratch, simplifier->graph);
    return simplifier->survey;
}

RegionList simplifier_regions(Simplifier *simplifier)
{
    RegionList regions = {0};
    vector_push(simplifier->scratch, &regions, simplifier->graph->body);
    for_each_node (node, simplifier->graph->body) {
        if (node->body)
            vector_push(simplifier->scratch, &regions, node->body);
        if (node->otherwise)
            vector_push(simplifier->scratch, &regions, node->otherwise);
    }
    return regions;
}

void simplifier_delete(Simplifier *simplifier, Node *node)
{
    node_delete(simplifier->graph, node);
    simplifier->changed = true;
}

void simplifier_sweep(Simplifier *simplifier, AssignmentList *assignments)
{
    int kept = 0;
    for_each (assignment, *assignments)
        if (assignment->value)
            assignments->items[kept++] = *assignment;
    simplifier->changed |= kept < assignments->count;
    assignments->count = kept;
}
