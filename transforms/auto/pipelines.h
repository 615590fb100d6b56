/* What the parts of the pass `pipelines` share. */
#ifndef TRANSFORMS_AUTO_PIPELINES_H
#define TRANSFORMS_AUTO_PIPELINES_H

#include "analysis/cost.h"
#include "transforms/auto/passes.h"

/* How many statements may lie between a producer and its consumer. */
enum { STAGE_WINDOW = 32 };

/* A map that no other pass has settled, in whole or in part. Valid until the next step. */
typedef struct {
    Node *map;           /* NULL if the statement is no such map */
    AccessList accesses; /* to what is declared outside it */
    bool is_flat;        /* no loop or map lies inside it */
} Stage;

Stage stage_at(const Planner *planner, Arena *arena, Node *statement);

/* Whether an access touches another element for each long range of the stage. */
bool stage_sweeps(Arena *arena, const Stage *stage, const Access *access);

/* pipelines_tiles.c: tiles the map, and computes in each tile what it needs of earlier stages. */
void compute_in_tiles(Planner *planner, const char *label);

#endif
