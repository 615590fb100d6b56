/* One question, as sets of integers in isl.

   Every quantity is an *unknown*, held as a named isl parameter, so any two sets can be combined.
   Whatever is not affine becomes an unknown with a *doubt*, of which nothing is known. A set is
   therefore exact in its unknowns, and may be complemented; and a point in it is a real witness
   if no doubtful unknown has a say in it.

   A function takes the isl objects that it is passed, unless they are marked `__isl_keep`. Past
   the quota they become NULL, which spreads, and is never empty. */
#ifndef ANALYSIS_MODEL_H
#define ANALYSIS_MODEL_H

#include "analysis/service.h"

#include <isl/aff.h>
#include <isl/id.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

/* A symbol bound inside the stretch has a value on each of two sides; any other is shared. */
typedef enum { SIDE_SHARED, SIDE_FIRST, SIDE_SECOND, SIDE_COUNT } Side;

/* Where something is evaluated. On the shared side that is outside the stretch, at an earlier time.
 */
typedef struct {
    Side side;
    const Node *node;
} Place;

typedef struct {
    isl_id *id;
    Side side;
    const Variable *symbol; /* that it is the value of, */
    const Expr *expr;       /* or the expression, or neither */
    const Node *maker;      /* set if it holds for one evaluation only, in that node */
    const char *doubt;      /* why it may not take every value; follows the name or expression */
    bool reads_data;
    bool is_nonnegative;
    bool may_leave_type; /* it also takes values that its symbol does not */
    bool is_witnessed;   /* the last witness gave it `value` */
    int64_t value;
} Unknown;

typedef struct {
    Analysis *analysis;
    Arena *arena;
    isl_ctx *isl;
    unsigned long quota;
    Stretch stretch;
    isl_set *context; /* what holds when the stretch starts */
    VECTOR(Unknown *) unknowns;
    Unknown *element[RANK_LIMIT];
    const Unknown *lost; /* a doubt that no longer shows in the sets, and spoils every witness */
    bool may_wrap;       /* so that the limits of 32-bit types are worth stating */

    Table meanings, written, bound[SIDE_COUNT], domains[SIDE_COUNT];
    bool knows_written;
} Model;

/* ---- Unknowns (model.c) */

/* Lasts until `arena` is destroyed, which must be before the next one is opened. */
Model *model_open(Analysis *analysis, Arena *arena, Stretch stretch, unsigned long quota);

/* Frees the set with the model. */
isl_set *model_keep(Model *model, isl_set *set);

isl_set *model_all(Model *model);
isl_set *model_none(Model *model);
isl_pw_aff *model_constant(Model *model, isl_val *constant);
isl_pw_aff *model_value(Model *model, const Unknown *unknown);

Unknown *model_unknown(Model *model, Unknown description);
Unknown *model_element(Model *model, int dimension);

/* Gives the node's iterators and bindings their meaning on one side. */
void model_bind(Model *model, const Node *node, Side side);
void model_separate(Model *model, const Variable *symbol);
bool model_is_separate(const Model *model, const Variable *symbol);
Unknown *model_iterator(Model *model, const Variable *iterator, Side side);
isl_pw_aff *model_symbol(Model *model, const Variable *symbol, Side side);

/* Stands for an expression that is not affine: the same unknown wherever its value is the same. */
Unknown *model_opaque(Model *model, Place place, const Expr *expr);

/* A condition of which nothing is known. `doubt` is a whole clause. */
isl_set *model_perhaps(Model *model, Place place, const char *doubt);

/* The unknown in that position of a set, if the set constrains it; else NULL. */
Unknown *model_involved(__isl_keep isl_set *set, int position);
Unknown *model_first_doubt(__isl_keep isl_set *set);

/* The points for which some value of the unknown is in the set. */
isl_set *model_exists(isl_set *set, const Unknown *unknown);

/* Adds the context, and what the types of the unknowns say. */
isl_set *model_assume(Model *model, isl_set *set);

/* Whether the set is proved empty, given the same. */
bool model_excludes(Model *model, __isl_keep isl_set *set);

/* ---- Expressions (translate.c) */

isl_pw_aff *translate_index(Model *model, Place place, const Index *index);
isl_set *translate_condition(Model *model, Place place, const Expr *condition);

/* Where `low <= high`. */
isl_set *translate_order(Model *model, Place place, const Index *low, const Index *high);

/* Whether the value is one constant everywhere. */
bool translate_is_constant(__isl_keep isl_pw_aff *value, int64_t *constant);

/* ---- Control (domain.c) */

/* The values of an iterator; if the step is not constant, all between the ends. `direction` (may
   be NULL) gets the sign of a constant step, or 0. */
isl_set *domain_range(Model *model, Place place, const Range *range, int *direction);

/* When a region inside the stretch may start, jumps aside. */
isl_set *domain_region(Model *model, const Region *region, Side side);

/* When an access happens, given that its node or range is reached; and likewise within the stretch.
 */
isl_set *domain_guard(Model *model, const Access *access, Side side);
isl_set *domain_access(Model *model, const Access *access, Side side);

/* Where the model's element is the one that the access touches, and where it is in the array. */
isl_set *domain_element(Model *model, const Access *access, Side side);
isl_set *domain_array(Model *model, const Variable *array, Place place);

/* All cases in which no jump inside the stretch skips the node; and some in which none outside
   skips the stretch. Both cost a walk over the earlier statements. */
isl_set *domain_not_skipped(Model *model, const Node *node, Side side);
isl_set *domain_stretch_reached(Model *model);

isl_set *domain_context(Model *model);

/* ---- Verdicts (witness.c) */

typedef struct {
    Verdict verdict;
    const char *doubt; /* a clause, if unknown while witnesses are wanted */
} Finding;

/* Proved if there are no counterexamples; refuted, with the smallest as the witness, if one is
   real. Otherwise the witness is unset. */
Finding witness_decide(Model *model, __isl_keep isl_set *counterexamples);

/* Makes the point of the set that is nearest to zero the witness. */
bool witness_choose(Model *model, isl_set *set);

/* "x[1, 0]". A subscript with no value is taken from `access`, if there is one. */
const char *witness_element(Model *model, const Variable *array, const Access *access);

/* "i=1, j=0", the iterators inside the stretch around the access; or "". */
const char *witness_iteration(Model *model, const Access *access, Side side);

/* ", when n=2, k=1", the shared symbols that `relevant` constrains; or "". */
const char *witness_symbols(Model *model, __isl_keep isl_set *relevant);

#endif
