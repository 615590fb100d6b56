/* Removes what follows a jump, and jumps that a branch can stand for or that go nowhere. */
#include "transforms/simplify/passes.h"

/* Each guard that becomes a branch puts the rest one level deeper. Other steps need levels too. */
#define DEPTH_LIMIT (NESTING_LIMIT / 4)

static bool never_ends(const Region *region);

static bool always_jumps(const Node *block)
{
    return block->kind == NODE_JUMP ||
           (block->kind == NODE_BRANCH && never_ends(block->body) && never_ends(block->otherwise));
}

static bool never_ends(const Region *region)
{
    return !region->is_machine && region->last && always_jumps(region->last);
}

/* Whether reaching the end of the region has the effect of the jump. */
static bool ends_like(const Region *region, const Node *jump)
{
    for (; !region->is_machine; region = region->owner->region) {
        const Node *owner = region->owner;
        if (!owner)
            return jump->jump == JUMP_RETURN;
        if (owner == jump->target)
            return owner->kind == NODE_SCOPE || jump->jump == JUMP_CONTINUE;
        if (owner->next || (owner->kind != NODE_BRANCH && owner->kind != NODE_SCOPE))
            return false;
    }
    return false;
}

/* Whether `arm` ends in a jump that does what reaching the end of `chain` does. */
static bool skips_rest(const Region *arm, const Region *chain)
{
    return !arm->is_machine && arm->last && arm->last->kind == NODE_JUMP &&
           ends_like(chain, arm->last);
}

/* Whether the nodes from `first` on, and all inside them, need at most `levels` more levels. */
static bool fit_in(const Node *first, int levels)
{
    for (const Node *node = first; node && levels >= 0; node = node->next) {
        const Region *inner = node->callee ? node->callee->body : node->body;
        if (!fit_in(node->first, levels) || (inner && !fit_in(inner->first, levels - 1)) ||
            (node->otherwise && !fit_in(node->otherwise->first, levels - 1)))
            return false;
    }
    return levels >= 0;
}

/* `if c { ...; jump } rest` becomes `if c { ...; jump } else { rest }`, where the jump is idle. */
static void absorb_rest(Simplifier *simplifier, Node *branch, int depth)
{
    Region *other = skips_rest(branch->body, branch->region)        ? branch->otherwise
                    : skips_rest(branch->otherwise, branch->region) ? branch->body
                                                                    : NULL;
    if (!other || other->is_machine || !fit_in(branch->next, DEPTH_LIMIT - depth - 1))
        return;
    while (branch->next)
        region_append(simplifier->graph, other, branch->next);
    simplifier->changed = true;
}

static void simplify_region(Simplifier *simplifier, Region *region, int depth)
{
    for (Node *node = region_first_statement(region), *next; node; node = next) {
        if (!region->is_machine && node_is_block(node)) {
            while (node->next && always_jumps(node))
                simplifier_delete(simplifier, node->next);
            if (node->next && node->kind == NODE_BRANCH)
                absorb_rest(simplifier, node, depth);
        }
        if (node->body)
            simplify_region(simplifier, node->body, depth + 1);
        if (node->otherwise)
            simplify_region(simplifier, node->otherwise, depth + 1);
        next = statement_next(node);
        if (node->kind == NODE_JUMP && ends_like(region, node))
            simplifier_delete(simplifier, node);
    }
}

void simplify_jumps(Simplifier *simplifier)
{
    simplify_region(simplifier, simplifier->graph->body, 0);
}
