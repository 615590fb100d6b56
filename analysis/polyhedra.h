/* What the files behind affine.h share. */
#ifndef ANALYSIS_POLYHEDRA_H
#define ANALYSIS_POLYHEDRA_H

#include "analysis/affine.h"
#include "analysis/model.h"

#include <isl/map.h>

/* The pairs of instances, the earlier on the first side, that conflict in one array. */
typedef struct {
    int first, second;
    const Variable *array;
    bool commutes; /* two updates: either may run first, but not both at once */
    isl_set *pairs;
} Dependence;

typedef struct Polyhedra {
    Model *model;
    UpdateRule updates;
    VECTOR(Dependence) dependences;
    isl_set *known;              /* about the tiles */
    VECTOR(isl_set *) instances; /* of each statement, with its iterators as dimensions */
} Polyhedra;

/* Fills in the statements, but not the polyhedra (affine_read.c). */
Answer polyhedra_read(Analysis *analysis, Arena *arena, Node *root, AffineNest *nest);

/* An objection: the node, and then `why`. */
Answer polyhedra_object(Analysis *analysis, const Node *node, const char *why);

/* The statement's instances in the part, with its iterators as dimensions; and a map from those. */
isl_set *polyhedra_instances(const AffineNest *nest, const Part *part, int statement);
isl_map *polyhedra_map(const AffineNest *nest, int statement, IndexList values);

/* Whether instances of the two may conflict that first differ in the last axis of the order. */
bool polyhedra_carries(const AffineNest *nest, const Part *part, Order order, int first,
                       int second);

Answer polyhedra_past_quota(const AffineNest *nest);

/* Whether updates that commute may meet in instances that differ on the axis. */
bool polyhedra_updates_cross(const AffineNest *nest, const Part *part, const Axis *axis);

#endif
