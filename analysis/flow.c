/* Questions about the flow of values. Boxes settle the plain cases; summaries settle the rest. */
#include "analysis/box.h"
#include "analysis/summary.h"

/* ---- Without isl */

typedef enum {
    USE_NONE,  /* reads no older value */
    USE_KILLS, /* nor leaves any */
    USE_UNSURE,
} Use;

static bool reads_array(Effects effects, const Variable *array)
{
    return effects_read(&effects, array);
}

/* Whether every read of the array lies in the box. */
static bool reads_within(Arena *arena, Effects effects, const Variable *array, const Box *box)
{
    if (box_is_whole(arena, box))
        return true;
    for_each (access, effects.accesses)
        if (access->array == array && access_reads(access) && !box_holds(arena, box, access))
            return false;
    return true;
}

static Use use_by_region(Arena *arena, const Region *region, const Variable *array);

static Use use_by_tasklet(Arena *arena, const Node *tasklet, const Variable *array)
{
    Effects effects = node_own_effects(arena, tasklet);
    for_each (access, effects.accesses) {
        if (access->array != array)
            continue;
        if (access_reads(access))
            return USE_UNSURE;
        if (array->rank == 0 && !access->condition && !access->is_conditional)
            return USE_KILLS;
    }
    return USE_NONE;
}

static Use use_by_node(Arena *arena, const Node *node, const Variable *array)
{
    if (node->kind == NODE_TASKLET)
        return use_by_tasklet(arena, node, array);
    if (!node->body)
        return reads_array(node_effects(arena, node), array) ? USE_UNSURE : USE_NONE;
    if (reads_array(node_own_effects(arena, node), array) ||
        use_by_region(arena, node->body, array) == USE_UNSURE ||
        (node->otherwise && use_by_region(arena, node->otherwise, array) == USE_UNSURE))
        return USE_UNSURE;
    Box box;
    return box_written(arena, node, array, &box) && box_is_whole(arena, &box) ? USE_KILLS
                                                                              : USE_NONE;
}

/* Killing here says nothing about a jump that leaves earlier. */
static Use use_by_region(Arena *arena, const Region *region, const Variable *array)
{
    if (region->is_machine)
        return reads_array(region_effects(arena, region), array) ? USE_UNSURE : USE_NONE;
    Box box;
    bool has_box = false;
    for_each_statement (statement, region) {
        Use use = use_by_node(arena, statement, array);
        if (use == USE_UNSURE && has_box &&
            reads_within(arena, node_effects(arena, statement), array, &box))
            use = USE_NONE;
        if (use != USE_NONE)
            return use;
        Box written;
        if (box_written(arena, statement, array, &written)) {
            box = written;
            has_box = true;
        }
    }
    return USE_NONE;
}

static bool outlives_graph(const Variable *array)
{
    return array->kind == VARIABLE_ARGUMENT;
}

/* Whether a jump may leave `owner` after a statement in it has run. `may_jump` says whether that
   statement or one after it jumps; a loop also runs those before it again. */
static bool may_jump_out(const Node *owner, bool may_jump)
{
    return (may_jump || owner->kind == NODE_LOOP) && node_escaping_jump(owner);
}

/* Whether the value is plainly dead. If not, `reader` may be the statement that seems to read it
   next. */
static bool evidently_dead(Arena *arena, const Node *node, const Variable *array,
                           const Node **reader)
{
    bool may_jump = node_escaping_jump(node);
    for (const Region *region = node_region(node); region; region = node_region(node)) {
        if (region->is_machine)
            return false;
        for (const Node *next = statement_next(node); next; next = statement_next(next)) {
            Arena *scratch = arena_create(arena);
            Use use = use_by_node(scratch, next, array);
            arena_destroy(scratch);
            if (use == USE_UNSURE) {
                *reader = next;
                return false;
            }
            if (use == USE_KILLS && !may_jump)
                return true;
            if (use == USE_KILLS)
                break;
            may_jump = may_jump || (node_is_block(next) && node_escaping_jump(next));
        }
        if (region == array->region || !region->owner)
            return !outlives_graph(array);
        node = region->owner;
        if (node->kind != NODE_BRANCH && node->kind != NODE_SCOPE &&
            use_by_node(arena, node, array) == USE_UNSURE)
            return false;
        may_jump = may_jump_out(node, may_jump);
    }
    return false;
}

/* ---- With isl */

/* The answer for a set of elements that should be empty; `fault` says what happens to them. */
static Answer judge(const Flow *flow, isl_set *elements, const char *fault)
{
    Model *model = flow->model;
    const Variable *array = flow->array;
    Finding finding = witness_decide(model, model_keep(model, elements));
    if (finding.verdict == VERDICT_PROVED)
        return ANSWER_PROVED;
    if (finding.verdict == VERDICT_REFUTED)
        return analysis_answer(model->analysis, VERDICT_REFUTED, array, "%s is %s%s",
                               witness_element(model, array, NULL), fault,
                               witness_symbols(model, elements));
    return analysis_answer(model->analysis, VERDICT_UNKNOWN, array, "'%s' may be %s%s%s",
                           array->name, fault, finding.doubt ? ": " : "",
                           finding.doubt ? finding.doubt : "");
}

/* "read by map 'mix' (blur.weir:7)", and more. */
static const char *read_by(Arena *arena, const Node *node, const char *more)
{
    return arena_format(arena, "read by %s%s%s", node_describe(arena, node),
                        place_text(arena, node->location), more);
}

/* The elements that an access inside the stretch touches, with the iterations that do so. */
static isl_set *elements_touched(const Flow *flow, const Access *access)
{
    Model *model = flow->model;
    isl_set *elements = domain_access(model, access, SIDE_FIRST);
    elements = isl_set_intersect(elements, domain_element(model, access, SIDE_FIRST));
    return isl_set_intersect(elements,
                             domain_array(model, flow->array, (Place){SIDE_FIRST, access->node}));
}

/* Of an array with more reads than this, the union of what they touch is slow to compute. */
#define MANY_READS 32

/* The first of many reads, if it comes before every write whatever the iteration; or NULL. */
static const Access *first_of_many_reads(Arena *arena, const Region *region, const Variable *array)
{
    const Access *first = NULL;
    int count = 0;
    Effects effects = region_effects(arena, region);
    for_each (access, effects.accesses) {
        if (access->array == array && !first)
            first = access;
        count += access->array == array && access_reads(access);
    }
    if (count <= MANY_READS || region->is_machine || first->kind != ACCESS_READ)
        return NULL;
    for (const Region *inner = node_region(first->node); inner != region;
         inner = node_region(inner->owner))
        if (!inner || inner->is_machine || !inner->owner || inner->owner->kind != NODE_MAP)
            return NULL;
    return first;
}

/* Judges the statements one by one, so that the reason can name the reader. */
static Answer region_defines(Analysis *analysis, Arena *arena, const Region *region,
                             const Variable *array)
{
    if (use_by_region(arena, region, array) != USE_UNSURE)
        return ANSWER_PROVED;
    Stretch stretch = {.region = region, .is_whole = true};
    Flow flow = {model_open(analysis, arena, stretch, QUESTION_QUOTA), array};
    Summary summary = SUMMARY_BLANK;
    Answer answer = ANSWER_PROVED;
    const Access *first = first_of_many_reads(arena, region, array);
    if (first)
        answer = judge(&flow, elements_touched(&flow, first),
                       read_by(arena, first->node, " before it is written"));
    if (region->is_machine) {
        summary = summary_of_region(&flow, region);
        if (!summary.is_blank)
            answer = judge(&flow, isl_set_copy(summary.exposed), "read before it is written");
    }
    for (const Node *statement = region->is_machine ? NULL : region_first_statement(region);
         statement && proved(answer); statement = statement_next(statement)) {
        Summary step = summary_of_node(&flow, statement);
        if (step.is_blank)
            continue;
        summary = summary_then(summary, step);
        answer = judge(&flow, isl_set_copy(summary.exposed),
                       read_by(arena, statement, " before it is written"));
    }
    summary_free(summary);
    return answer;
}

Answer analysis_region_defines(Analysis *analysis, const Region *region, const Variable *array)
{
    if (array->kind == VARIABLE_TRANSIENT && region_encloses(region, array->region))
        region = array->region;
    Arena *scratch = arena_create(analysis->arena);
    Answer answer = region_defines(analysis, scratch, region, array);
    arena_destroy(scratch);
    return answer;
}

Answer analysis_node_defines(Analysis *analysis, const Node *node, const Variable *array)
{
    if (array->kind == VARIABLE_TRANSIENT && variable_is_inside(array, node))
        return analysis_region_defines(analysis, array->region, array);
    Arena *scratch = arena_create(analysis->arena);
    Answer answer = ANSWER_PROVED;
    if (use_by_node(scratch, node, array) == USE_UNSURE) {
        Flow flow = {model_open(analysis, scratch, stretch_between(node, node), QUESTION_QUOTA),
                     array};
        Summary summary = summary_of_node(&flow, node);
        if (!summary.is_blank)
            answer = judge(&flow, isl_set_copy(summary.exposed),
                           read_by(scratch, node, " before it is written"));
        summary_free(summary);
    }
    arena_destroy(scratch);
    return answer;
}

static Answer covers_reads(Analysis *analysis, Arena *arena, const Node *writer, const Node *reader,
                           const Variable *array)
{
    Effects effects = node_effects(arena, reader);
    Box box;
    if (!effects_read(&effects, array) ||
        (box_written(arena, writer, array, &box) && reads_within(arena, effects, array, &box)))
        return ANSWER_PROVED;
    Model *model = model_open(analysis, arena, stretch_between(writer, reader), QUESTION_QUOTA);
    Flow flow = {model, array};
    Summary summary = summary_of_node(&flow, writer);
    isl_set *written = summary.is_blank ? model_none(model)
                                        : isl_set_intersect(isl_set_copy(summary.written),
                                                            isl_set_copy(summary.jumped));
    model_keep(model, written);
    summary_free(summary);
    for_each (access, effects.accesses) {
        if (access->array != array || !access_reads(access))
            continue;
        isl_set *missing = isl_set_subtract(elements_touched(&flow, access), isl_set_copy(written));
        if (model_excludes(model, missing)) {
            isl_set_free(missing);
            continue;
        }
        missing = isl_set_intersect(missing, domain_not_skipped(model, access->node, SIDE_FIRST));
        const char *more =
            arena_format(arena, ", but not written by %s", node_describe(arena, writer));
        Answer answer = judge(&flow, missing, read_by(arena, reader, more));
        if (!proved(answer))
            return answer;
    }
    return ANSWER_PROVED;
}

Answer analysis_covers_reads(Analysis *analysis, const Node *writer, const Node *reader,
                             const Variable *array)
{
    Arena *scratch = arena_create(analysis->arena);
    Answer answer = covers_reads(analysis, scratch, writer, reader, array);
    arena_destroy(scratch);
    return answer;
}

/* Follows what a node wrote, outward through the regions around it. */
typedef struct {
    Flow flow;
    isl_set *live; /* with the iterations that wrote it */
    bool may_jump; /* past the rest of the present region */
    bool updates;
} Trail;

static Answer judge_reads(Trail *trail, isl_set *read, const char *fault)
{
    return judge(&trail->flow, isl_set_intersect(read, isl_set_copy(trail->live)), fault);
}

static Answer follow_chain(Trail *trail, const Node *node)
{
    Model *model = trail->flow.model;
    Summary rest = SUMMARY_BLANK;
    Answer answer = ANSWER_PROVED;
    bool may_jump = trail->may_jump;
    for (const Node *next = statement_next(node); next && proved(answer);
         next = statement_next(next)) {
        Summary step = summary_of_node(&trail->flow, next);
        if (step.is_blank)
            continue;
        may_jump = may_jump || node_escaping_jump(next);
        rest = summary_then(rest, step);
        answer = judge_reads(trail, isl_set_copy(rest.exposed), read_by(model->arena, next, ""));
    }
    if (!rest.is_blank && !trail->may_jump)
        trail->live = isl_set_subtract(
            trail->live, isl_set_intersect(isl_set_copy(rest.written), isl_set_copy(rest.jumped)));
    trail->may_jump = may_jump;
    summary_free(rest);
    return answer;
}

/* The rest of the node's state runs next, and then any block may. */
static Answer follow_machine(Trail *trail, const Node *node)
{
    const Flow *flow = &trail->flow;
    isl_set *read = summary_exposed_anywhere(flow, node_region(node));
    for (const Node *next = node->state ? node->next : NULL; next; next = next->next)
        read = isl_set_union(read, summary_exposed(flow, summary_of_node(flow, next)));
    summary_doubt(flow, "transitions may run blocks in any order");
    return judge_reads(trail, read, "read later");
}

/* Whether another iteration of the node around the trail reads it. */
static Answer follow_iterations(Trail *trail, const Node *owner)
{
    const Flow *flow = &trail->flow;
    Arena *arena = flow->model->arena;
    bool is_loop = owner->kind == NODE_LOOP;
    /* Iterations of a map meet only in updates. */
    if (!is_loop && (owner->ranges.count == 0 || !trail->updates))
        return ANSWER_PROVED;
    const char *fault = arena_format(arena, "read by %s iteration of %s",
                                     is_loop ? "a later" : "another", node_describe(arena, owner));
    if (!is_loop)
        summary_doubt(flow, "it is updated");
    Answer answer = judge_reads(
        trail, is_loop ? summary_exposed_later(flow, owner) : model_all(flow->model), fault);
    summary_doubt(flow, "a later iteration may overwrite it");
    return answer;
}

static Answer follow(Trail *trail, const Node *node)
{
    const Flow *flow = &trail->flow;
    for (const Region *region = node_region(node); region; region = node_region(node)) {
        if (trail->may_jump)
            summary_doubt(flow, "a jump may skip what follows");
        Answer answer =
            region->is_machine ? follow_machine(trail, node) : follow_chain(trail, node);
        if (!proved(answer) || region == flow->array->region)
            return answer;
        if (!region->owner)
            return outlives_graph(flow->array)
                       ? judge_reads(trail, model_all(flow->model), "seen by the caller")
                       : answer;
        node = region->owner;
        answer = follow_iterations(trail, node);
        if (!proved(answer))
            return answer;
        trail->may_jump = may_jump_out(node, trail->may_jump || region->is_machine);
    }
    return (Answer){.reason = "the node is not part of a graph", .array = flow->array};
}

/* The region at whose end the array's values stop mattering or go to the caller. */
static const Region *home_of(const Node *node, const Variable *array)
{
    const Region *region = node_region(node);
    while (region && region != array->region && region->owner)
        region = region_parent(region);
    return region;
}

static Answer dead_after(Analysis *analysis, Arena *arena, const Node *node, const Variable *array)
{
    Effects effects = node_effects(arena, node);
    const Node *reader = NULL;
    if (!effects_write(&effects, array) ||
        (array->kind == VARIABLE_TRANSIENT && variable_is_inside(array, node)) ||
        evidently_dead(arena, node, array, &reader))
        return ANSWER_PROVED;
    Box box;
    if (!analysis->wants_witnesses && reader && reader == statement_next(node) &&
        box_written(arena, node, array, &box) && box_is_whole(arena, &box)) {
        Effects next = node_effects(arena, reader);
        if (!effects_write(&next, array) && reader->kind != NODE_BRANCH)
            return analysis_answer(analysis, VERDICT_UNKNOWN, array, "'%s' may be read later",
                                   array->name);
    }
    Stretch stretch = {.region = home_of(node, array), .is_whole = true};
    Model *model = model_open(analysis, arena, stretch, QUESTION_QUOTA);
    Trail trail = {{model, array}, model_none(model), node_escaping_jump(node) != NULL, false};
    for_each (access, effects.accesses)
        if (access->array == array && access_writes(access)) {
            isl_set *written = elements_touched(&trail.flow, access);
            written =
                isl_set_intersect(written, domain_not_skipped(model, access->node, SIDE_FIRST));
            trail.live = isl_set_union(trail.live, written);
            trail.updates = trail.updates || access->kind == ACCESS_UPDATE;
        }
    Answer answer = follow(&trail, node);
    isl_set_free(trail.live);
    return answer;
}

Answer analysis_dead_after(Analysis *analysis, const Node *node, const Variable *array)
{
    Arena *scratch = arena_create(analysis->arena);
    Answer answer = dead_after(analysis, scratch, node, array);
    arena_destroy(scratch);
    return answer;
}

/* Judges what the present iteration of a loop writes, among the elements that `faulty` gives. */
static Answer judge_iteration(Analysis *analysis, const Node *loop, const Variable *array,
                              isl_set *(*faulty)(const Flow *, const Node *), const char *fault)
{
    Arena *scratch = arena_create(analysis->arena);
    Model *model = model_open(analysis, scratch, stretch_between(loop, loop), QUESTION_QUOTA);
    Flow flow = {model, array};
    model_bind(model, loop, SIDE_FIRST);
    isl_set *written = model_none(model);
    Effects effects = region_effects(scratch, loop->body);
    for_each (access, effects.accesses)
        if (access->array == array && access_writes(access))
            written = isl_set_union(written, elements_touched(&flow, access));
    Answer answer = judge(&flow, isl_set_intersect(written, faulty(&flow, loop)), fault);
    arena_destroy(scratch);
    return answer;
}

Answer analysis_iterations_afresh(Analysis *analysis, const Node *loop, const Variable *array)
{
    return judge_iteration(analysis, loop, array, summary_exposed_later,
                           "read by a later iteration");
}

static isl_set *not_written_last(const Flow *flow, const Node *loop)
{
    return isl_set_complement(summary_written_last(flow, loop));
}

Answer analysis_last_iteration_covers(Analysis *analysis, const Node *loop, const Variable *array)
{
    return judge_iteration(analysis, loop, array, not_written_last,
                           "written by one iteration and not by a later one");
}
