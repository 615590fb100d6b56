/* Collecting what a node reads and writes. */
#include "graph/access.h"

#include "graph/instance.h"

#include <math.h>

typedef struct {
    Arena *arena;
    Effects *effects;
    Access place; /* the fields that say where and when */
} Collector;

static void add(Collector *collector, AccessKind kind, Operator update, const Expr *place)
{
    if (place->variable->kind == VARIABLE_LOCAL)
        return;
    Access access = collector->place;
    access.kind = kind;
    access.update = update;
    access.array = place->variable;
    access.subscripts = place->subscripts;
    access.is_exposed = place->kind == EXPR_ADDRESS;
    vector_push(collector->arena, &collector->effects->accesses, access);
}

static Collector only_if(Collector collector, const Expr *condition)
{
    collector.place.condition = expr_and(collector.arena, collector.place.condition, condition);
    collector.place.is_conditional = true;
    return collector;
}

static void read_expr(Collector *collector, const Expr *expr);

static void read_index(Collector *collector, const Index *index)
{
    for (int k = 0; index->has_value && k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        read_expr(collector, atom->value);
        for (int each = 0; each < atom->operand_count; each++)
            read_index(collector, atom->operands[each]);
    }
}

static void read_subscripts(Collector *collector, const Expr *place)
{
    for (int k = 0; k < place->variable->rank; k++)
        read_index(collector, place->subscripts[k]);
}

static void read_lazy_operands(Collector *collector, const Expr *expr)
{
    const Expr *test = expr->operands[0];
    read_expr(collector, test);
    for (int k = 1; k < expr->operand_count; k++) {
        bool needs_false = expr->op == OP_OR || k == 2;
        Collector inner =
            only_if(*collector, needs_false ? expr_not(collector->arena, test) : test);
        read_expr(&inner, expr->operands[k]);
    }
}

static void read_expr(Collector *collector, const Expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) {
        read_subscripts(collector, expr);
        add(collector, ACCESS_READ, OP_NONE, expr);
    } else if (expr_is_lazy(expr)) {
        read_lazy_operands(collector, expr);
    } else {
        for (int k = 0; k < expr->operand_count; k++)
            read_expr(collector, expr->operands[k]);
    }
}

static bool may_be_negative_zero(const Expr *value)
{
    if (value->kind == EXPR_LITERAL)
        return value->literal.real == 0 && signbit(value->literal.real);
    if (value->kind == EXPR_CAST)
        return type_is(value->operands[0]->type, CLASS_FLOATING);
    if (value->kind != EXPR_OPERATION)
        return true;
    const Expr *const *operands = value->operands;
    switch (value->op) {
    case OP_ABS:
    case OP_HYPOT:
    case OP_EXP:
        return false;
    case OP_MULTIPLY:
        return !expr_equal(operands[0], operands[1]);
    case OP_SQRT:
    case OP_SUBTRACT:
        return may_be_negative_zero(operands[0]);
    case OP_ADD:
        return may_be_negative_zero(operands[0]) && may_be_negative_zero(operands[1]);
    default:
        return true;
    }
}

bool update_orders_zeros(const Assignment *update)
{
    return (update->update == OP_MIN || update->update == OP_MAX) &&
           type_is(update->value->type, CLASS_REAL) && may_be_negative_zero(update->value);
}

static void collect_assignment(Collector collector, const Assignment *assignment)
{
    if (assignment->location.line)
        collector.place.location = assignment->location;
    if (assignment->guard) {
        read_expr(&collector, assignment->guard);
        collector = only_if(collector, assignment->guard);
    }
    const Expr *value = assignment->value;
    read_expr(&collector, value);
    if (expr_is_callback(value)) {
        if (!collector.effects->callback)
            collector.effects->callback = collector.place.node;
        Collector maybe = collector;
        maybe.place.is_conditional = true;
        for (int k = 0; k < value->operand_count; k++)
            if (value->operands[k]->kind == EXPR_ADDRESS &&
                value->operands[k]->variable->kind != VARIABLE_CONSTANT)
                add(&maybe, ACCESS_WRITE, OP_NONE, value->operands[k]);
    }
    if (assignment->target) {
        read_subscripts(&collector, assignment->target);
        collector.place.orders_zeros = update_orders_zeros(assignment);
        add(&collector, assignment->update ? ACCESS_UPDATE : ACCESS_WRITE, assignment->update,
            assignment->target);
    }
}

static void collect_node(Arena *arena, Effects *effects, const Node *node);

static void collect_own(Arena *arena, Effects *effects, const Node *node)
{
    Collector collector = {arena, effects, {.node = node, .location = node->location}};
    read_expr(&collector, node->condition);
    for_each (binding, node->bindings)
        read_index(&collector, binding->value);
    for_each (range, node->ranges) {
        read_index(&collector, range->begin);
        read_index(&collector, range->end);
        read_index(&collector, range->step);
        collector.place.position++;
    }
    for_each (assignment, node->assignments) {
        collect_assignment(collector, assignment);
        collector.place.position++;
    }
    if (node->callee)
        collect_node(arena, effects, nested_preview(arena, node));
}

static void collect_transitions(Arena *arena, Effects *effects, const Region *region)
{
    for_each (transition, region->transitions) {
        Collector collector = {arena,
                               effects,
                               {.node = transition->from,
                                .location = transition->location,
                                .is_conditional = true,
                                .is_on_transition = true}};
        read_expr(&collector, transition->condition);
        for_each (assignment, transition->assignments)
            collect_assignment(collector, assignment);
    }
}

static void collect_region(Arena *arena, Effects *effects, const Region *region)
{
    if (!region)
        return;
    for (const Node *block = region->first; block; block = block->next)
        collect_node(arena, effects, block);
    collect_transitions(arena, effects, region);
}

static void collect_node(Arena *arena, Effects *effects, const Node *node)
{
    collect_own(arena, effects, node);
    for (const Node *inner = node->first; inner; inner = inner->next)
        collect_node(arena, effects, inner);
    collect_region(arena, effects, node->body);
    collect_region(arena, effects, node->otherwise);
}

Effects node_own_effects(Arena *arena, const Node *node)
{
    Effects effects = {0};
    collect_own(arena, &effects, node);
    return effects;
}

Effects transition_effects(Arena *arena, const Region *region)
{
    Effects effects = {0};
    collect_transitions(arena, &effects, region);
    return effects;
}

Effects node_effects(Arena *arena, const Node *node)
{
    Effects effects = {0};
    collect_node(arena, &effects, node);
    return effects;
}

Effects region_effects(Arena *arena, const Region *region)
{
    Effects effects = {0};
    collect_region(arena, &effects, region);
    return effects;
}

AccessList expr_reads(Arena *arena, const Expr *expr, const Node *node)
{
    Effects effects = {0};
    Collector collector = {
        arena, &effects, {.node = node, .location = node ? node->location : NOWHERE}};
    read_expr(&collector, expr);
    return effects.accesses;
}

bool access_is_in_call(const Access *access)
{
    for (const Node *node = access->node; node; node = node_parent(node))
        if (node->kind == NODE_NESTED)
            return true;
    return false;
}

bool access_reads(const Access *access)
{
    return access->kind != ACCESS_WRITE;
}

bool access_writes(const Access *access)
{
    return access->kind != ACCESS_READ;
}

bool effects_read(const Effects *effects, const Variable *array)
{
    for_each (access, effects->accesses)
        if (access->array == array && access_reads(access))
            return true;
    return false;
}

bool effects_write(const Effects *effects, const Variable *array)
{
    for_each (access, effects->accesses)
        if (access->array == array && access_writes(access))
            return true;
    return false;
}

static bool is_written(const Expr *expr, void *effects)
{
    return (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) &&
           effects_write(effects, expr->variable);
}

bool effects_change_index(const Effects *effects, const Index *index)
{
    return index_find(index, is_written, (void *)effects) != NULL;
}

bool effects_change_range(const Effects *effects, const Range *range)
{
    return effects_change_index(effects, range->begin) ||
           effects_change_index(effects, range->end) || effects_change_index(effects, range->step);
}

bool effects_change_expr(const Effects *effects, const Expr *expr)
{
    return expr_find(expr, is_written, (void *)effects) != NULL;
}

bool variable_is_inside(const Variable *variable, const Node *node)
{
    return variable->region && node_contains(node, variable->region->owner);
}

bool node_shares_updates(Arena *arena, const Node *node)
{
    Arena *scratch = arena_create(arena);
    Effects effects = node_effects(scratch, node);
    bool shares = false;
    for_each (access, effects.accesses)
        shares |= access->kind == ACCESS_UPDATE && !variable_is_inside(access->array, node);
    arena_destroy(scratch);
    return shares;
}
