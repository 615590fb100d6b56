/* What names stand for, block by block. */
#include "frontend/kernel/builder.h"

Scope *scope_create(Arena *arena, Scope *parent)
{
    Scope *scope = arena_new(arena, Scope);
    *scope = (Scope){.parent = parent, .def = parent->def, .caller = parent->caller};
    return scope;
}

Entity *scope_declare(Builder *builder, Scope *scope, const char *name, Entity entity)
{
    const Entity *earlier = table_get_text(&scope->entities, name);
    if (earlier)
        builder_fail(builder, entity.location, "'%s' is already declared on line %d", name,
                     earlier->location.line);
    Entity *declared = arena_copy(builder->arena, &entity, 1, sizeof entity);
    table_put_text(builder->arena, &scope->entities, name, declared);
    return declared;
}

Entity *scope_declare_symbol(Builder *builder, Scope *scope, Variable *symbol, const char *what)
{
    return scope_declare(builder, scope, symbol->name,
                         (Entity){.kind = ENTITY_VALUE,
                                  .location = symbol->location,
                                  .value.expr = expr_variable(builder->arena, symbol),
                                  .immutable = what});
}

void scope_declare_statement(Builder *builder, const Statement *statement)
{
    scope_declare(builder, builder->place.scope, statement->name,
                  (Entity){.kind = ENTITY_DECLARATION,
                           .location = statement->location,
                           .declaration = statement,
                           .scope = builder->place.scope});
}

Entity *scope_find(Builder *builder, const Scope *scope, const char *name)
{
    Entity *entity = NULL;
    for (; scope && !entity; scope = scope->parent)
        entity = table_get_text(&scope->entities, name);
    if (entity && entity->kind == ENTITY_DECLARATION &&
        entity->declaration->kind == STATEMENT_CONST) {
        if (entity->is_being_evaluated)
            builder_fail(builder, entity->location, "const '%s' is defined in terms of itself",
                         name);
        entity->is_being_evaluated = true;
        *entity = constant_evaluate(builder, entity->scope, entity->declaration);
    }
    return entity;
}

const Entity *scope_find_callable(const Scope *scope, const char *name)
{
    for (; scope; scope = scope->parent) {
        const Entity *entity = table_get_text(&scope->entities, name);
        if (entity && entity->kind == ENTITY_DECLARATION &&
            entity->declaration->kind != STATEMENT_CONST)
            return entity;
    }
    return NULL;
}

StringList scope_names(const Builder *builder, const Scope *scope)
{
    StringList names = {0};
    for (; scope; scope = scope->parent)
        for_each (entry, scope->entities.entries)
            vector_push(builder->arena, &names, entry->key);
    return names;
}

const char *scope_suggest(const Builder *builder, const Scope *scope, const char *name)
{
    return suggest_spelling(builder->arena, name, scope_names(builder, scope));
}
