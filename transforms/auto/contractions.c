/* Finds the products of a graph, and chooses their tiles from the target. */
#include "transforms/auto/contractions.h"

bool plan_contraction(Planner *planner, const char *label)
{
    return plan_step(planner, "microkernel %s", label);
}
