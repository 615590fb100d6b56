/* The vocabulary of saved graphs. */
#include "serialize/format.h"

const char *const format_roles[] = {"parameter", "result", "global", "presence", NULL};
const char *const format_forms[] = {"scalar", "pointer", "array", "table", NULL};
const char *const format_storages[] = {"automatic", "stack", "heap", NULL};
const char *const format_threadings[] = {"automatic", "parallel", "serial", NULL};
const char *const format_sharings[] = {"automatic", "static", "dynamic", NULL};
const char *const format_jumps[] = {"break", "continue", "return", NULL};
const char *const format_libraries[] = {"reduce", "contract", NULL};

int format_find_word(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

const char *format_node_element(const Node *node)
{
    static const char *const elements[] = {
        [NODE_STATE] = "state",   [NODE_LOOP] = "loop",       [NODE_BRANCH] = "branch",
        [NODE_SCOPE] = "scope",   [NODE_TASKLET] = "tasklet", [NODE_MAP] = "map",
        [NODE_NESTED] = "nested",
    };
    if (node->kind == NODE_JUMP)
        return format_jumps[node->jump];
    return node->kind == NODE_LIBRARY ? format_libraries[node->library] : elements[node->kind];
}

const char *format_variable_element(const Variable *variable)
{
    static const char *const elements[] = {
        [VARIABLE_SYMBOL] = "symbol",     [VARIABLE_ARGUMENT] = "array",
        [VARIABLE_VALUE] = "value",       [VARIABLE_TRANSIENT] = "transient",
        [VARIABLE_CONSTANT] = "constant",
    };
    return variable->is_size ? "size" : elements[variable->kind];
}

Node *format_default_target(const Node *jump)
{
    Node *around = node_parent(jump);
    while (around && around->kind != NODE_LOOP)
        around = node_parent(around);
    return around;
}

bool format_is_own_location(Location location)
{
    return location.file && strcmp(path_extension(location.file), ".xml") == 0;
}
