/* What the steps that reshape or move a transient have in common. */
#include "transforms/data/storage.h"

#include "transforms/private.h"

static bool is_exposed_in(Effects effects, const Variable *array)
{
    for_each (access, effects.accesses)
        if (access->array == array && access->is_exposed)
            return true;
    return false;
}

static bool may_stand_for_transition(const Node *user)
{
    return user->region && user->region->is_machine;
}

bool require_reshapable(Step *step)
{
    const Variable *array = step->transient;
    if (!array->rank)
        return refuse(step, "'%s' is a scalar", array->name);
    if (array->strides)
        return refuse(step, "'%s' has strides of its own", array->name);
    NodeList users = uses_of(step->uses, step->scratch, array);
    for_each (user, users)
        if (is_exposed_in(node_own_effects(step->scratch, *user), array) ||
            (may_stand_for_transition(*user) &&
             is_exposed_in(transition_effects(step->scratch, (*user)->region), array)))
            return refuse(step, "%s passes its address to a function, which relies on its layout",
                          node_describe(step->scratch, *user));
    return true;
}

bool require_dimension(Step *step, int64_t dimension)
{
    const Variable *array = step->transient;
    return dimension < array->rank ||
           refuse(step, "the dimensions of '%s' are 0 to %d", array->name, array->rank - 1);
}

void storage_redirect(Step *step, Window window)
{
    Rewriter rewriter = {.arena = step->graph->arena, .scratch = step->scratch};
    rewriter_redirect(&rewriter, step->transient, window);
    NodeList users = uses_of(step->uses, step->scratch, step->transient);
    for_each (user, users) {
        rewrite_node_head(&rewriter, *user);
        if (may_stand_for_transition(*user)) {
            for_each (transition, (*user)->region->transitions)
                if (transition->from == *user)
                    rewrite_transition(&rewriter, transition);
        }
    }
    if (window.element->variable == step->transient)
        return;
    for_each (user, users) {
        if (may_stand_for_transition(*user))
            uses_forget(step->uses);
        uses_note(step->uses, *user);
    }
}

Window storage_ring_window(Arena *arena, Variable *array, int dimension, int64_t size)
{
    Window window = window_whole(arena, array);
    const Index *subscripts[RANK_LIMIT];
    for (int k = 0; k < array->rank; k++) {
        const Index *axis = window.element->subscripts[k];
        subscripts[k] =
            k == dimension ? index_modulo(arena, axis, index_constant(arena, size)) : axis;
    }
    window.element = expr_element(arena, array, subscripts);
    return window;
}

Node *storage_find_node(Step *step, const char *label)
{
    Node *node = graph_find(step->graph, label);
    if (node && node_is_attached(step->graph, node))
        return node;
    StringList labels = {0};
    for_each_node (other, step->graph->body)
        if (other->label && other->body)
            vector_push(step->scratch, &labels, other->label);
    refuse(step, "there is no label '%s'%s", label, suggest_spelling(step->scratch, label, labels));
    return NULL;
}

static bool require_can_leave(Step *step, const Node *owner)
{
    const Variable *array = step->transient;
    if (owner->kind == NODE_MAP || owner->kind == NODE_LIBRARY)
        return refuse(step, "each iteration of '%s' needs its own; 'expand_scalar' gives it that",
                      owner->label);
    return layout_can_leave(array, owner) ||
           refuse(step, "its shape uses a symbol that '%s' binds, or may divide by zero outside it",
                  owner->label);
}

bool require_declarable(Step *step, const Region *region)
{
    const Variable *array = step->transient;
    const Region *home = array->region;
    if (region->owner && region->owner->kind == NODE_LIBRARY)
        return refuse(step, "a library node declares nothing");
    if (region == home)
        return true;
    if (home->owner && region_contains(region, home->owner)) {
        for (; home != region; home = node_region(home->owner))
            if (!require_can_leave(step, home->owner))
                return false;
        return true;
    }
    const Node *owner = region->owner;
    if (!owner || !region_contains(home, owner))
        return refuse(step, "that is neither around nor inside its declaration");
    NodeList users = uses_of(step->uses, step->scratch, array);
    for_each (user, users)
        if (!region_contains(region, *user))
            return refuse(step, "%s uses it outside the body of '%s'",
                          node_describe(step->scratch, *user), owner->label);
    return require(step, analysis_region_defines(step->analysis, region, array));
}
