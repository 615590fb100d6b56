/* Gives expressions their meaning: numbers, names, and the shapes of operations on arrays. */
#include "frontend/kernel/formula.h"
#include "graph/print.h"

#include <math.h>

static Operand read_number(Formula *formula, const Syntax *syntax)
{
    Type type;
    Value value = {0};
    bool has_suffix;
    const char *fault = number_read(syntax->text, TYPE_F64, &type, &value, &has_suffix);
    if (fault)
        builder_fail(formula->builder, syntax->location, "bad number '%s': %s", syntax->text,
                     fault);
    return (Operand){.expr = expr_literal(formula->arena, type, value), .is_untyped = !has_suffix};
}

/* The expression of `true`, `false`, `inf` or `nan`; NULL for any other word. */
static const Expr *named_literal(Arena *arena, const char *word)
{
    if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
        return expr_bool(arena, word[0] == 't');
    if (strcmp(word, "inf") == 0 || strcmp(word, "nan") == 0)
        return expr_literal(arena, TYPE_F64, (Value){.real = word[0] == 'i' ? INFINITY : NAN});
    return NULL;
}

static Entity *find(Formula *formula, Site site, const char *name)
{
    Builder *builder = formula->builder;
    Entity *entity = scope_find(builder, site.scope, name);
    if (!entity && site.scope->def && builder->parameters)
        entity = table_get_text(&builder->parameters->entities, name);
    const GridAxis *axis = !entity || entity->is_index ? grid_find_axis(builder, name) : NULL;
    Entity *index = axis ? grid_find_index(formula, axis) : NULL;
    return index ? index : entity;
}

Entity *expression_resolve(Formula *formula, Site site, const char *name)
{
    Entity *entity = find(formula, site, name);
    while (entity && entity->kind == ENTITY_ARGUMENT && entity->argument->kind == SYNTAX_NAME) {
        Entity *given = find(formula, (Site){.scope = entity->scope}, entity->argument->text);
        if (!given)
            break;
        entity = given;
    }
    return entity;
}

static Operand read_value(Formula *formula, Operand value)
{
    if (value.expr->kind == EXPR_INDEX && formula->point.shifts.count > 0)
        value.expr = expr_from_index(formula->arena, grid_shift(formula, value.expr->index));
    return value;
}

static Operand read_unknown_name(Formula *formula, Site site, const Syntax *syntax)
{
    Builder *builder = formula->builder;
    const Expr *literal = named_literal(formula->arena, syntax->text);
    if (literal)
        return (Operand){.expr = literal, .is_untyped = literal->type != TYPE_BOOL};
    const GridAxis *axis = grid_find_axis(builder, syntax->text);
    if (axis)
        return read_value(
            formula, (Operand){.expr = expr_variable(formula->arena,
                                                     grid_index(formula, axis, syntax->location))});
    if (!formula->unbound || site.scope->def)
        builder_fail(builder, syntax->location, "unknown name '%s'%s", syntax->text,
                     scope_suggest(builder, site.scope, syntax->text));
    return formula_declare_unbound(formula, syntax->text, syntax->location)->value;
}

static Operand read_name(Formula *formula, Site site, const Syntax *syntax)
{
    const Entity *entity = expression_resolve(formula, site, syntax->text);
    if (!entity)
        return read_unknown_name(formula, site, syntax);
    switch (entity->kind) {
    case ENTITY_VARIABLE:
        return subscript_read(formula, site, syntax, entity);
    case ENTITY_VALUE:
        return read_value(formula, entity->value);
    case ENTITY_ARGUMENT:
        site.scope = entity->scope;
        return expression_read(formula, site, entity->argument);
    case ENTITY_DECLARATION:
        break;
    }
    if (entity->declaration->kind != STATEMENT_DEF || entity->declaration->parameters.count > 0)
        builder_fail(formula->builder, syntax->location, "'%s' must be called, as in '%s(...)'",
                     syntax->text, syntax->text);
    return function_expand_def(formula, site, syntax, entity);
}

static Operand read_subscript(Formula *formula, Site site, const Syntax *syntax)
{
    const Entity *entity = expression_resolve(formula, site, syntax->text);
    if (!entity)
        builder_fail(formula->builder, syntax->location, "unknown array '%s'%s", syntax->text,
                     scope_suggest(formula->builder, site.scope, syntax->text));
    return subscript_read(formula, site, syntax, entity);
}

static Operand read_syntax(Formula *formula, Site site, const Syntax *syntax)
{
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        return read_number(formula, syntax);
    case SYNTAX_NAME:
        return read_name(formula, site, syntax);
    case SYNTAX_OPERATION:
        return function_read_operation(formula, site, syntax, syntax->op);
    case SYNTAX_CALL:
        return function_read_call(formula, site, syntax);
    case SYNTAX_SUBSCRIPT:
        return read_subscript(formula, site, syntax);
    case SYNTAX_LIST: {
        Variable *table = constant_table(formula->builder, site.scope, "table", syntax, TYPE_VOID);
        return subscript_read(formula, site, syntax,
                              &(Entity){.kind = ENTITY_VARIABLE, .variable = table});
    }
    case SYNTAX_ADDRESS:
        builder_fail(formula->builder, syntax->location,
                     "an address can only be given to an array parameter of an extern");
    case SYNTAX_OPTION:
        builder_fail(formula->builder, syntax->location,
                     "only 'diff' and 'laplace' take options such as '%s = ...'", syntax->text);
    case SYNTAX_SLICE:
    case SYNTAX_IN:
        break;
    }
    builder_fail(formula->builder, syntax->location, "expected a value, found a range");
}

Operand expression_read(Formula *formula, Site site, const Syntax *syntax)
{
    Reader *reader = formula->builder->reader;
    bool is_too_deep = ++reader->expression_depth > EXPR_DEPTH_LIMIT;
    site.is_target = false;
    site.wants_array &= syntax->kind == SYNTAX_NAME;
    Operand operand = is_too_deep ? (Operand){0} : read_syntax(formula, site, syntax);
    if (is_too_deep || operand.expr->depth > EXPR_DEPTH_LIMIT)
        builder_fail(formula->builder, syntax->location,
                     "this expression is nested more than %d deep once it is expanded",
                     EXPR_DEPTH_LIMIT);
    if (++reader->work > reader->work_limit)
        builder_fail(formula->builder, syntax->location,
                     "the program grows too large as its defs, derivatives and calls are expanded\n"
                     "the limit for a file of this length is %lld operators and operands",
                     (long long)reader->work_limit);
    reader->expression_depth--;
    return operand;
}

Operand expression_read_scalar(Formula *formula, Site site, const Syntax *syntax, const char *role)
{
    Operand operand = expression_read(formula, formula_site(formula, site.scope), syntax);
    if (operand.extents.count > 0)
        builder_fail(
            formula->builder, syntax->location,
            "%s must be a scalar, but this is an array of shape [%s]", role,
            indices_text(formula->arena, NULL, operand.extents.items, operand.extents.count));
    return operand;
}

const Index *expression_as_index(Formula *formula, Operand operand, Location location,
                                 const char *role)
{
    if (!type_is(operand.expr->type, CLASS_INTEGER | CLASS_BOOL))
        builder_fail(formula->builder, location,
                     "%s must be an integer, but this is %s\n"
                     "'//' divides integers, and i64(x) converts",
                     role, type_name(operand.expr->type));
    return index_from_expr(formula->arena, operand.expr);
}

const Index *expression_read_index(Formula *formula, Site site, const Syntax *syntax,
                                   const char *role)
{
    return expression_as_index(formula, expression_read_scalar(formula, site, syntax, role),
                               syntax->location, role);
}

IndexList expression_join_extents(Formula *formula, IndexList left, IndexList right,
                                  Location location)
{
    if (left.count == 0 || right.count == 0)
        return left.count ? left : right;
    Arena *arena = formula->arena;
    IndexList joined = {0};
    for (int d = 0; d < left.count; d++) {
        if (left.count != right.count ||
            proof_extents_differ(formula->builder, left.items[d], right.items[d]))
            builder_fail(formula->builder, location, "the shapes [%s] and [%s] do not match",
                         indices_text(arena, NULL, left.items, left.count),
                         indices_text(arena, NULL, right.items, right.count));
        vector_push(arena, &joined, proof_min(formula->builder, left.items[d], right.items[d]));
    }
    return joined;
}
