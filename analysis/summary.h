/* What running some statements does to the elements of one array, as sets in a model. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/model.h"

/* The sets are in terms of the model's element and of symbols bound outside the statements, on
   the first side. */
typedef struct {
    bool is_blank;    /* no access and no jump; the sets are then NULL */
    isl_set *exposed; /* may be read before the statements have written them */
    isl_set *written; /* certainly stored, if control reaches the end */
    isl_set *jumped;  /* certainly stored, if a jump leaves */
} Summary;

#define SUMMARY_BLANK ((Summary){.is_blank = true})

typedef struct {
    Model *model;
    const Variable *array;
} Flow;

Summary summary_of_node(const Flow *flow, const Node *node);
Summary summary_of_region(const Flow *flow, const Region *region);

/* Of one after the other. Takes both. */
Summary summary_then(Summary first, Summary second);
void summary_free(Summary summary);

/* Takes the summary. */
isl_set *summary_exposed(const Flow *flow, Summary summary);

/* What may be read first by anything that runs in the region, wherever control enters it. */
isl_set *summary_exposed_anywhere(const Flow *flow, const Region *region);

/* What iterations of a loop after the present one may read before they write it. */
isl_set *summary_exposed_later(const Flow *flow, const Node *loop);

/* What the last iteration of a counted loop is certain to write, if the present one writes it. */
isl_set *summary_written_last(const Flow *flow, const Node *loop);

/* Marks the sets as too large, so that no witness is drawn from them. */
void summary_doubt(const Flow *flow, const char *doubt);

#endif
