/* What the files of analysis/ share and its users do not see. */
#ifndef ANALYSIS_SERVICE_H
#define ANALYSIS_SERVICE_H

#include "analysis/analysis.h"

/* The isl operations that one question may spend. Validation runs on every load, and may accept
   what it cannot decide, so it gets fewer. */
enum { QUESTION_QUOTA = 4000000, VALIDATION_QUOTA = 200000, HURRIED_QUOTA = 100000 };

struct Analysis {
    Arena *arena;
    struct isl_ctx *isl; /* NULL until a question needs it */
    bool wants_witnesses, is_hurried;
    int64_t objection_count;
    Effort effort;
    Table twins, originals;
};

#define ANSWER_PROVED ((Answer){.verdict = VERDICT_PROVED})

Answer analysis_answer(Analysis *analysis, Verdict verdict, const Variable *array,
                       const char *format, ...) PRINTF_LIKE(4, 5);

/* The statements that a question is about. Symbols bound outside `region` are shared, and data
   keeps its value unless one of these statements writes it. */
typedef struct {
    const Region *region;     /* NULL for a stretch around everything, in which no data is steady */
    const Node *first, *last; /* with no `last`, just the moment before `first` or the region */
    bool is_whole;            /* all of the region */
} Stretch;

/* The shortest stretch that holds both nodes. */
Stretch stretch_between(const Node *one, const Node *other);

/* The region around the owner of `region`, or NULL. */
const Region *region_parent(const Region *region);

/* Whether `inner` is `outer` or lies inside it. */
bool region_encloses(const Region *outer, const Region *inner);

bool loop_may_break(const Node *loop);

/* Whether the two are updates that the rule lets change places. */
bool updates_commute(UpdateRule rule, const Access *first, const Access *second);

/* How many ranges of the access's own node are bound when it happens. */
int access_bound_ranges(const Access *access);

/* "x[i + 1]", and " (solve.weir:7)" or "". */
const char *access_text(Arena *arena, const Access *access);
const char *place_text(Arena *arena, Location location);

/* "reads", "writes" or "updates". */
const char *access_verb(const Access *access);

/* A refutation if two iterations of the map provably race; `culprit` is then where. */
Answer conflict_find_race(Analysis *analysis, const Node *map, Location *culprit);

#endif
