/* Products, for the passes that make one of their own. */
#ifndef TRANSFORMS_AUTO_CONTRACTIONS_H
#define TRANSFORMS_AUTO_CONTRACTIONS_H

#include "transforms/auto/planner.h"

/* Gives register tiles and packed operands to the nest with that label: a library node, or a
   perfect nest of maps and loops around one update `C[..] op= f(...)`, over ranges with step 1 and
   affine bounds. Operands may be other parts of C. The result keeps the label and is settled; it
   uses threads unless it lies in a map. False, with the graph unchanged and the reason in
   `planner->refusal`, if the nest is no such product. */
bool plan_contraction(Planner *planner, const char *label);

/* Whether the nest has the form of such a product; the analysis is not asked. */
bool is_contraction(Planner *planner, Node *nest);

/* Whether the rows of a map multiply by shared matrices, which `plan_contractions` does in strips.
 */
bool has_strip_product(Planner *planner, const Node *map);

#endif
