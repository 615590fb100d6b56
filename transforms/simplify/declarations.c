/* Declares each transient scalar in the innermost region that can hold it, so that a scalar which
   only serves one iteration no longer ties the iterations together. Arrays stay: a copy of one for
   each iteration is a choice about memory. */
#include "transforms/simplify/passes.h"

/* Whether no run of the region, which holds all the uses, reads what an earlier run left. */
static bool starts_afresh(Simplifier *simplifier, const Region *region, const Usage *usage)
{
    const Use *first = usage->uses.items;
    if (!region->is_machine && !first->is_opaque && node_region(first->node) == region) {
        if (access_reads(first->access))
            return false;
        if (!first->access->is_conditional && !first->access->condition)
            return true;
    }
    return proved(analysis_region_defines(simplifier->analysis, region, usage->variable));
}

static void sink(Simplifier *simplifier, const Usage *usage)
{
    Variable *scalar = usage->variable;
    Region *region = node_region(usage->uses.items[0].node);
    for_each (use, usage->uses)
        region = survey_common_region(region, use->node);
    for (; region != scalar->region; region = node_region(region->owner)) {
        if (region->owner->kind != NODE_LIBRARY && starts_afresh(simplifier, region, usage)) {
            transient_move(simplifier->graph, scalar, region);
            simplifier->changed = true;
            return;
        }
    }
}

void simplify_declarations(Simplifier *simplifier)
{
    const Survey *survey = simplifier_survey(simplifier);
    RegionList regions = simplifier_regions(simplifier);
    for (int r = regions.count - 1; r >= 0; r--) {
        const VariableList *transients = &regions.items[r]->transients;
        VariableList candidates = {0};
        for_each (transient, *transients)
            if (!(*transient)->rank && survey_usage(survey, *transient))
                vector_push(simplifier->scratch, &candidates, *transient);
        for_each (scalar, candidates)
            sink(simplifier, survey_usage(survey, *scalar));
    }
}
