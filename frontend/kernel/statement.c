/* Blocks, and the statements that direct control: loops, maps, branches and jumps. */
#include "frontend/kernel/formula.h"

/* Names an unlabelled statement after the first thing it writes that outlives it, an array if
   there is one. Whatever was declared inside has a serial number from `first_serial` on. */
static void name_after_writes(Builder *builder, Label *label, int first_write,
                              uint64_t first_serial)
{
    const Variable *chosen = NULL;
    for (int i = first_write; i < builder->writes.count && !(chosen && chosen->rank > 0); i++) {
        const Variable *written = builder->writes.items[i];
        if (written->serial < first_serial && (!chosen || written->rank > 0))
            chosen = written;
    }
    if (chosen && label->rank != LABEL_WRITTEN)
        label->text = chosen->name;
}

static void build_body(Builder *builder, Region *region, StatementList block)
{
    Place place = builder->place;
    builder->place.region = region;
    builder->place.scope = scope_create(builder->arena, place.scope);
    statement_build_block(builder, block);
    builder->place = place;
}

static const Expr *read_condition(Formula *formula, const Syntax *syntax)
{
    Site site = formula_site(formula, formula->builder->place.scope);
    Operand condition = expression_read_scalar(formula, site, syntax, "a condition");
    box_infer(formula);
    return typing_convert(formula, condition, TYPE_BOOL, syntax->location);
}

static void build_if(Builder *builder, const Statement *statement, Label *label)
{
    Formula formula = formula_start(builder, false);
    const Expr *condition = read_condition(&formula, statement->value);
    nest_build_steps(&formula, label);
    Node *branch = builder_append(
        builder, branch_create(builder->graph, NULL, statement->location, condition), label);
    build_body(builder, branch->body, statement->body);
    build_body(builder, branch->otherwise, statement->otherwise);
}

static void build_while(Builder *builder, const Statement *statement, Label *label)
{
    Graph *graph = builder->graph;
    Formula formula = formula_start(builder, false);
    Node *loop = node_create(graph, NODE_LOOP, NULL, statement->location);
    loop->condition = read_condition(&formula, statement->value);
    builder_append(builder, loop, label);
    builder->place.loop = builder->place.exit = loop;
    if (formula.steps.count > 0) {
        /* The condition needs nodes of its own, so it is tested at the top of the body. */
        builder->place.region = loop->body;
        nest_build_steps(&formula, label);
        Node *test = branch_create(graph, NULL, statement->location,
                                   expr_not(builder->arena, loop->condition));
        builder->place.region =
            builder_append(builder, test, label_for_helper(builder, label, "test"))->body;
        builder_append(builder, jump_create(graph, JUMP_BREAK, loop, statement->location), NULL);
        loop->condition = expr_bool(builder->arena, true);
    }
    build_body(builder, loop->body, statement->body);
}

/* Whether a `break` among the statements belongs to the loop around them. */
static bool has_break(StatementList block)
{
    for_each (entry, block) {
        const Statement *statement = *entry;
        if (statement->kind == STATEMENT_JUMP && statement->jump == JUMP_BREAK)
            return true;
        if (statement->kind == STATEMENT_IF &&
            (has_break(statement->body) || has_break(statement->otherwise)))
            return true;
    }
    return false;
}

static Node *open_scope(Builder *builder, Label *label, Location location)
{
    Node *scope = node_create(builder->graph, NODE_SCOPE, NULL, location);
    builder->place.region = builder_append(builder, scope, label)->body;
    return scope;
}

static void build_ranges(Builder *builder, const Statement *statement, Label *label)
{
    bool is_map = statement->kind == STATEMENT_MAP;
    Formula formula = formula_start(builder, false);
    Site site = formula_site(&formula, scope_create(builder->arena, builder->place.scope));
    Nest nest = {.location = statement->location, .is_sequential = !is_map};
    if (statement->indices.count > RANK_LIMIT)
        builder_fail(builder, statement->location, "a statement runs over at most %d ranges",
                     RANK_LIMIT);
    bool was_parallel = builder->place.is_parallel;
    for_each (index, statement->indices) {
        /* Each range is evaluated where it is written: once for each value of those before it. */
        int first_step = formula.steps.count;
        Counter *counter = formula_declare_counter(&formula, site, *index);
        if (counter->kind != COUNTER_RANGED)
            builder_fail(builder, (*index)->location,
                         "expected an index and its range, as in 'i in 0:n'");
        for (int i = first_step; i < formula.steps.count; i++)
            formula.steps.items[i]->level = nest.counters.count;
        vector_push(builder->arena, &nest.counters, counter);
        builder->place.is_parallel |= is_map;
    }
    builder->place.is_parallel = was_parallel;
    box_infer(&formula);
    nest.steps = formula.steps;

    Node *around = NULL;
    if (nest.counters.count > 1 && has_break(statement->body))
        around = open_scope(builder, label_for_helper(builder, label, "all"), statement->location);
    nest_open(&formula, nest, label);
    builder->place.loop = builder->place.region->owner;
    if (is_map && statement->has_continue)
        builder->place.loop =
            open_scope(builder, label_for_helper(builder, label, "iteration"), statement->location);
    builder->place.exit = around ? around : builder->place.loop;

    builder->ranges.count = builder->place.range_count;
    for_each (counter, nest.counters)
        vector_push(builder->arena, &builder->ranges, (*counter)->range);
    builder->place.range_count = builder->ranges.count;
    builder->place.scope = site.scope;
    build_body(builder, builder->place.region, statement->body);
}

static void build_control(Builder *builder, const Statement *statement, LabelRank rank,
                          const char *name, void (*build)(Builder *, const Statement *, Label *))
{
    if (++builder->reader->block_depth > NESTING_LIMIT)
        builder_fail(builder, statement->location, "blocks and calls are nested more than %d deep",
                     NESTING_LIMIT);
    Place place = builder->place;
    Label *label = label_for_statement(builder, statement, rank, name);
    int first_write = builder->writes.count;
    uint64_t first_serial = arena_next_serial(builder->arena);
    build(builder, statement, label);
    if (statement->kind != STATEMENT_IF)
        name_after_writes(builder, label, first_write, first_serial);
    builder->place = place;
    builder->reader->block_depth--;
}

static void build_jump(Builder *builder, const Statement *statement)
{
    JumpKind jump = statement->jump;
    Node *target = jump == JUMP_CONTINUE ? builder->place.loop
                   : jump == JUMP_BREAK  ? builder->place.exit
                                         : NULL;
    if (target && target->kind == NODE_SCOPE)
        jump = JUMP_BREAK;
    builder_append(builder, jump_create(builder->graph, jump, target, statement->location),
                   statement->label ? label_for_statement(builder, statement, LABEL_OTHER, NULL)
                                    : NULL);
}

static void build_statement(Builder *builder, const Statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_VAR:
    case STATEMENT_CONST:
        declaration_build(builder, statement);
        break;
    case STATEMENT_ASSIGN:
        assignment_build(builder, statement);
        break;
    case STATEMENT_CALL:
        call_build(builder, statement);
        break;
    case STATEMENT_FOR:
        build_control(builder, statement, LABEL_LOOP, "loop", build_ranges);
        break;
    case STATEMENT_MAP:
        build_control(builder, statement, LABEL_MAP, "map", build_ranges);
        break;
    case STATEMENT_WHILE:
        build_control(builder, statement, LABEL_LOOP, "loop", build_while);
        break;
    case STATEMENT_IF:
        build_control(builder, statement, LABEL_OTHER, "branch", build_if);
        break;
    case STATEMENT_JUMP:
        build_jump(builder, statement);
        break;
    case STATEMENT_DEF:
        scope_declare_statement(builder, statement);
        break;
    case STATEMENT_KERNEL: /* these stand only outside kernels */
    case STATEMENT_EXTERN:
    case STATEMENT_GRID:
        break;
    }
}

void statement_build_block(Builder *builder, StatementList block)
{
    for_each (statement, block)
        build_statement(builder, *statement);
}
