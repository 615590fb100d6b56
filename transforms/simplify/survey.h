/* Where every array and scalar is used, found in one walk. Nodes are numbered in the order of the
   text, so "is it touched between these two statements?" is a binary search. */
#ifndef TRANSFORMS_SIMPLIFY_SURVEY_H
#define TRANSFORMS_SIMPLIFY_SURVEY_H

#include "graph/access.h"

typedef struct {
    const Access *access;
    Node *node; /* of the graph itself: for an access in a nested graph, the nested node */
    int time;   /* the number of that node */
    /* It is made in a nested graph, on a transition or through an address. */
    bool is_opaque;
} Use;

/* In order of time. */
typedef VECTOR(Use) UseList;

typedef struct {
    Variable *variable;
    UseList uses;
    UseList writes; /* and updates */
} Usage;

/* The numbers from `first` to `last`, both included. */
typedef struct {
    int first, last;
} Period;

typedef struct {
    Table periods;
    Table usages; /* the values are `Usage *`, in order of first use */
    UseList writes;
    int *jumps_before;
} Survey;

/* Binding an array to a parameter of a nested graph counts as reading it. */
const Survey *survey_create(Arena *arena, const Graph *graph);

/* NULL if it is never used. */
const Usage *survey_usage(const Survey *survey, const Variable *variable);

/* Of the node and all inside it. */
Period survey_period(const Survey *survey, const Node *node);
bool survey_has_jump(const Survey *survey, Period period);

/* A part of the list, sharing its storage. */
UseList survey_during(UseList uses, Period period);

/* The innermost region that holds both `region` and `node`. */
Region *survey_common_region(Region *region, const Node *node);

#endif
