/* Unique names in nested scopes. A clash takes the lowest free suffix: `x`, `x_2`, `x_3`. */
#include "graph/names.h"

#include "graph/syntax.h"

#include <stdlib.h>

enum { FIRST_SUFFIX = 2 };

/* In weir's syntax a call is told from a variable by its parenthesis, so only a function has to
   avoid the names of operators and types. */
static bool is_reserved(const Names *names, const char *name, bool is_function)
{
    if (names->is_reserved)
        return names->is_reserved(name);
    Type type;
    return syntax_is_keyword(name) ||
           (is_function && (operator_named(name) != OP_NONE || type_from_name(name, &type)));
}

static bool is_free(const Names *names, const char *name, bool is_function)
{
    return !names_find(names, name) && !names_find_function(names, name) &&
           !is_reserved(names, name, is_function);
}

static const char *free_name(Names *names, const char *stem, bool is_function)
{
    if (is_free(names, stem, is_function))
        return stem;
    /* No suffix helps a name that is reserved for how it begins. */
    if (is_reserved(names, arena_format(names->arena, "%s_%d", stem, FIRST_SUFFIX), is_function))
        return free_name(names, arena_format(names->arena, "v%s", stem), is_function);

    /* Every suffix below `*next` is taken, so thousands of namesakes cost no more each than two. */
    long *next = table_get_text(&names->next_suffixes, stem);
    if (!next) {
        next = arena_new(names->arena, long);
        *next = FIRST_SUFFIX;
        table_put_text(names->arena, &names->next_suffixes, stem, next);
    }
    for (;;) {
        const char *name = arena_format(names->arena, "%s_%ld", stem, (*next)++);
        if (is_free(names, name, is_function))
            return name;
    }
}

static void release_suffix(Names *names, const char *name)
{
    const char *underscore = strrchr(name, '_');
    long suffix = underscore ? strtol(underscore + 1, NULL, 10) : 0;
    if (suffix < FIRST_SUFFIX)
        return;
    const char *stem = arena_substring(names->arena, name, (size_t)(underscore - name));
    long *next = table_get_text(&names->next_suffixes, stem);
    if (next && suffix < *next)
        *next = suffix;
}

static const char *record(Names *names, Table *visible, const char *name, const void *identity)
{
    table_put(names->arena, &names->spellings, identity, name);
    table_put_text(names->arena, visible, name, identity);
    vector_push(names->arena, &names->declared, name);
    return name;
}

const char *names_declare(Names *names, const Variable *variable)
{
    return record(names, &names->variables, free_name(names, variable->name, false), variable);
}

const char *names_declare_function(Names *names, const Function *function)
{
    return record(names, &names->functions, free_name(names, function->name, true), function);
}

bool names_bind(Names *names, const char *name, const Variable *variable)
{
    if (!is_free(names, name, false))
        return false;
    record(names, &names->variables, arena_string(names->arena, name), variable);
    return true;
}

bool names_bind_function(Names *names, const char *name, const Function *function)
{
    if (!is_free(names, name, true))
        return false;
    record(names, &names->functions, arena_string(names->arena, name), function);
    return true;
}

int names_enter(const Names *names)
{
    return names->declared.count;
}

void names_leave(Names *names, int scope)
{
    while (names->declared.count > scope) {
        const char *name = names->declared.items[--names->declared.count];
        Table *visible = names_find(names, name) ? &names->variables : &names->functions;
        table_put_text(names->arena, visible, name, NULL);
        release_suffix(names, name);
    }
}

const char *names_of(const Names *names, const Variable *variable)
{
    const char *spelling = names ? table_get(&names->spellings, variable) : NULL;
    return spelling ? spelling : variable->name;
}

const char *names_of_function(const Names *names, const Function *function)
{
    const char *spelling = names ? table_get(&names->spellings, function) : NULL;
    return spelling ? spelling : function->name;
}

Variable *names_find(const Names *names, const char *name)
{
    return table_get_text(&names->variables, name);
}

Function *names_find_function(const Names *names, const char *name)
{
    return table_get_text(&names->functions, name);
}
