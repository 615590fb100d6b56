/* The box of an array that a node touches, and a local copy of it: what pack and accumulate share.
 */
#ifndef TRANSFORMS_DATA_BOX_H
#define TRANSFORMS_DATA_BOX_H

#include "analysis/box.h"
#include "transforms/transform.h"

/* Refuses an open array. Its shape is only nominal, so no box can be cut to fit it. */
bool box_require_extent(Step *step, const Variable *array);

/* The array with that name that the step's node touches; with no name, the first that it writes,
   or the first that it only reads. NULL after a refusal, as when its accesses cannot be redirected.
 */
Variable *box_choose_array(Step *step, AccessList accesses, const char *name, bool is_output);

/* The ranges that the step's node and those inside it put around an access, innermost first. */
RangeList box_ranges_around(const Step *step, const Access *access);

/* Around accesses to one array. It lies inside that, and its corners read no data. Where a
   subscript has no bound, it takes the whole dimension. */
Box box_around(Step *step, AccessList accesses);

/* Whether some range repeats an access without moving it, so that a copy may pay. */
bool box_is_reused(const Step *step, AccessList accesses);

/* A detached map that copies between the box and `local`, which has the box's extents. */
Node *box_copy(Graph *graph, const char *label, Location location, const Box *box, Variable *local,
               bool is_store);

/* For questions to the analysis: a state that reads or writes the box, and that looks from inside
   as if it stood beside the step's node. The graph does not know of it. */
Node *box_probe(Step *step, const Box *box, bool is_store);

/* Refuses unless all of the box has a value where the probe, which reads it, stands. */
bool box_require_written(Step *step, const Box *box, const Node *probe);

/* Refuses unless the probe races with no other iteration of the maps around the step's node. */
bool box_require_no_race(Step *step, const Box *box, const Node *probe);

#endif
