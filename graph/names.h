/* Unique names for variables and functions, in nested scopes, for printing and for parsing. */
#ifndef GRAPH_NAMES_H
#define GRAPH_NAMES_H

#include "graph/variable.h"

/* Start with `Names names = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    /* Words to avoid. NULL avoids those of weir's own expression syntax. */
    bool (*is_reserved)(const char *name);
    Table spellings, variables, functions, next_suffixes;
    StringList declared;
} Names;

/* Returns its own name, or that with a number added if the name is reserved or visible. */
const char *names_declare(Names *names, const Variable *variable);
const char *names_declare_function(Names *names, const Function *function);

/* For a reader, which must use the spelling it was given. False if that is reserved or visible. */
bool names_bind(Names *names, const char *name, const Variable *variable);
bool names_bind_function(Names *names, const char *name, const Function *function);

/* Leaving a scope frees the names declared since it was entered. */
int names_enter(const Names *names);
void names_leave(Names *names, int scope);

/* What it was last declared as. If it never was, or `names` is NULL, its own name. */
const char *names_of(const Names *names, const Variable *variable);
const char *names_of_function(const Names *names, const Function *function);

/* What is visible under a name, or NULL. */
Variable *names_find(const Names *names, const char *name);
Function *names_find_function(const Names *names, const char *name);

#endif
