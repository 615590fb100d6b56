/* A region of threads while it is formed: regions.c finds what goes in, and barriers.c who runs it.
 */
#ifndef CODEGEN_REGIONS_H
#define CODEGEN_REGIONS_H

#include "codegen/passes.h"

typedef struct {
    Arena *arena;
    Table slots; /* array -> the part of the workspace that it may share with others */
} Former;

typedef struct {
    Former *former;
    Arena *arena;
    Team *team;
    const Summary *loop; /* of the sequential loop that the region is, or NULL */
    SymbolSpanList spans;
    int team_count, barrier_count;
    int degree, heavy_count; /* the highest of any team's work, and the teams that have it */
    Table shared;            /* the scalars declared inside that cannot be private */
    Table privates;          /* those that are */
    StatementList hoisted;   /* declarations that move before the region */
} Builder;

/* Whether every thread enters the statement, whose parts are then treated one by one. */
bool regions_follow(const Statement *statement, const Summary *summary);

/* Rebuild what was admitted, the body of a loop or a run of statements, for a team to run. */
void barriers_for_loop(Builder *builder, Statement *loop);
StatementList barriers_for_run(Builder *builder, StatementList run);

#endif
