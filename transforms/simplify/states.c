/* Fuses the neighbouring states of every chain, and removes those that are empty. */
#include "transforms/simplify/passes.h"

void simplify_states(Simplifier *simplifier)
{
    RegionList regions = simplifier_regions(simplifier);
    for_each (region, regions) {
        if ((*region)->is_machine)
            continue;
        for (Node *block = (*region)->first, *next; block; block = next) {
            next = block->next;
            if (block->kind == NODE_STATE && !block->first)
                simplifier_delete(simplifier, block);
        }
        simplifier->changed |= region_fuse_states(simplifier->graph, *region);
    }
}
