/* Refuses every function. It is linked only in a library that has no lowering. */
#include "frontend/c/lower.h"

Graph *c_lower(Arena *arena, CFile *file, CFunction *function, CRefusal *refusal)
{
    (void)arena, (void)file;
    *refusal = (CRefusal){.location = function->location, .construct = "C in this build"};
    return NULL;
}
