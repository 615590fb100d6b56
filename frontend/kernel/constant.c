/* Values that are known while a file is read: `const` scalars and tables. */
#include "frontend/kernel/formula.h"
#include "graph/print.h"

static bool evaluate(const Expr *expr, Value *value);

static bool evaluate_element(const Expr *element, Value *value)
{
    const Variable *table = element->variable;
    if (table->kind != VARIABLE_CONSTANT)
        return false;
    int64_t offset = 0;
    for (int d = 0; d < table->rank; d++) {
        int64_t position, extent = table->shape[d]->constant;
        if (!index_is_constant(element->subscripts[d], &position) || position < 0 ||
            position >= extent)
            return false;
        offset = offset * extent + position;
    }
    *value = table->data[offset];
    return true;
}

static bool evaluate(const Expr *expr, Value *value)
{
    if (expr_is_constant(expr, value))
        return true;
    if (expr->kind == EXPR_ELEMENT)
        return evaluate_element(expr, value);
    if (expr->kind != EXPR_CAST && expr->kind != EXPR_OPERATION)
        return false;
    Value operands[3] = {0};
    for (int i = 0; i < expr->operand_count; i++)
        if (!evaluate(expr->operands[i], &operands[i]))
            return false;
    if (expr->kind == EXPR_CAST)
        return value_convert(operands[0], expr->operands[0]->type, expr->type, value);
    return operator_apply(expr->op, expr_operand_type(expr), operands, value);
}

const Expr *constant_fold(Arena *arena, const Expr *expr)
{
    Value value = {0};
    return evaluate(expr, &value) ? expr_literal(arena, expr->type, value) : NULL;
}

/* With TYPE_VOID the value keeps the type that it has. */
static Operand read_constant(Builder *builder, Scope *scope, const Syntax *syntax, Type type)
{
    Formula formula = formula_start(builder, false);
    Operand operand =
        expression_read_scalar(&formula, formula_site(&formula, scope), syntax, "a constant");
    if (type != TYPE_VOID)
        operand = (Operand){.expr = typing_convert(&formula, operand, type, syntax->location)};
    operand.expr = constant_fold(builder->arena, operand.expr);
    if (!operand.expr)
        builder_fail(builder, syntax->location,
                     "expected a constant, but this value is undefined or known only at run time");
    return operand;
}

typedef struct {
    Builder *builder;
    Scope *scope;
    Type type;
    IndexList shape;
    VECTOR(Operand) elements;
} TableReader;

static void read_rows(TableReader *table, const Syntax *syntax, int dimension)
{
    Builder *builder = table->builder;
    if (dimension == table->shape.count && syntax->kind != SYNTAX_LIST) {
        vector_push(builder->arena, &table->elements,
                    read_constant(builder, table->scope, syntax, table->type));
        return;
    }
    if (dimension == table->shape.count || syntax->kind != SYNTAX_LIST ||
        !index_is(table->shape.items[dimension], syntax->children.count))
        builder_fail(builder, syntax->location, "the rows of a table must all have the same shape");
    for_each (child, syntax->children)
        read_rows(table, *child, dimension + 1);
}

/* The values that have a type come first, so that each literal is asked whether it fits that. */
static Type widest_type(const TableReader *table)
{
    Operand widest = {0};
    for (int untyped = 0; untyped < 2; untyped++) {
        for_each (element, table->elements) {
            if (element->is_untyped != untyped)
                continue;
            Operand before = widest.expr ? widest : *element;
            widest = (Operand){
                .expr = expr_integer(table->builder->arena, typing_common(before, *element), 0),
                .is_untyped = before.is_untyped};
        }
    }
    return widest.expr->type;
}

Variable *constant_table(Builder *builder, Scope *scope, const char *name, const Syntax *list,
                         Type type)
{
    Arena *arena = builder->arena;
    TableReader table = {.builder = builder, .scope = scope, .type = type};
    for (const Syntax *row = list; row->kind == SYNTAX_LIST; row = row->children.items[0]) {
        if (row->children.count == 0)
            builder_fail(builder, row->location, "a table needs at least one value");
        if (table.shape.count == RANK_LIMIT)
            builder_fail(builder, row->location, "an array has at most %d dimensions", RANK_LIMIT);
        vector_push(arena, &table.shape, index_constant(arena, row->children.count));
    }
    read_rows(&table, list, 0);

    type = widest_type(&table);
    Value *data = arena_array(arena, Value, table.elements.count);
    for (int i = 0; i < table.elements.count; i++)
        evaluate(expr_cast(arena, type, table.elements.items[i].expr), &data[i]);

    Variable *variable =
        variable_create(arena, VARIABLE_CONSTANT, name, type, table.shape.count, table.shape.items);
    variable->location = list->location;
    variable->data = data;
    return variable;
}

/* A flat list may fill a table of several dimensions, row by row. */
static void apply_shape(Builder *builder, Variable *table, IndexList shape, Location location)
{
    Arena *arena = builder->arena;
    Variable declared = {.rank = shape.count, .shape = shape.items};
    bool fits = table->rank == shape.count
                    ? indices_equal(table->shape, shape.items, shape.count)
                    : table->rank == 1 && shape.count > 1 &&
                          variable_constant_size(&declared) == table->shape[0]->constant;
    if (!fits)
        builder_fail(builder, location,
                     "'%s' is declared with shape [%s], but its values have [%s]", table->name,
                     indices_text(arena, NULL, shape.items, shape.count),
                     indices_text(arena, NULL, table->shape, table->rank));
    table->rank = shape.count;
    table->shape = shape.items;
}

Entity constant_evaluate(Builder *builder, Scope *scope, const Statement *declaration)
{
    const TypeSyntax *type = &declaration->type;
    const Syntax *value = declaration->value;
    Entity entity = {.location = declaration->location, .immutable = "a constant"};
    if (value->kind != SYNTAX_LIST) {
        if (type->is_array)
            builder_fail(builder, value->location, "table '%s' needs a list of values in brackets",
                         declaration->name);
        entity.kind = ENTITY_VALUE;
        entity.value = read_constant(builder, scope, value, type->type);
        return entity;
    }
    entity.kind = ENTITY_VARIABLE;
    entity.variable = constant_table(builder, scope, declaration->name, value, type->type);
    if (type->shape.count > 0)
        apply_shape(builder, entity.variable,
                    declaration_shape(builder, scope, declaration, declaration->name, type, NULL),
                    declaration->location);
    return entity;
}

Variable *constant_import(Builder *builder, const Variable *table)
{
    Variable *copy = table_get(&builder->imports, table);
    if (!copy) {
        copy = variable_copy(builder->arena, table);
        table_put(builder->arena, &builder->imports, table, copy);
        vector_push(builder->arena, &builder->graph->constants, copy);
    }
    return copy;
}
