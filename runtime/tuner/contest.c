/* Checking and timing compiled kernels. Two kernels take turns in one process, so that they have
   the same pages and the same threads, and each call starts from the same inputs. */
#include "runtime/tuner/contest.h"

#include "codegen/codegen.h"
#include "runtime/compile.h"
#include "runtime/run.h"
#include "runtime/timing.h"
#include "runtime/tuner/child.h"
#include "runtime/tuner/decision.h"

#include <math.h>
#include <sys/mman.h>

/* A sample of a short kernel is the mean of as many calls as fit in this. */
#define SAMPLE_SECONDS 0.002
/* The first call of a kernel that takes longer than this is about as fast as any other. */
#define LONG_CALL_SECONDS 0.1

/* ---- The course */

typedef struct {
    void *memory;
    size_t bytes;
} Mapping;

static void release_mapping(void *resource)
{
    const Mapping *mapping = resource;
    if (mapping->memory != MAP_FAILED)
        munmap(mapping->memory, mapping->bytes);
}

static void *shared_memory(Arena *arena, size_t bytes)
{
    Mapping *mapping = arena_new(arena, Mapping);
    *mapping = (Mapping){MAP_FAILED, bytes + 1};
    arena_defer(arena, release_mapping, mapping);
    mapping->memory = mmap(NULL, mapping->bytes, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping->memory == MAP_FAILED)
        arena_exhausted(arena);
    return mapping->memory;
}

static bool is_in_unordered_node(const Node *node)
{
    while (node && node->kind != NODE_MAP && !node->is_unordered)
        node = node_parent(node);
    return node != NULL;
}

/* Bits must be equal unless the steps allow rounding to change, or the source leaves the order of
   floating updates open. A nested graph may be called from a map. */
static Tolerance tolerance_for(Arena *arena, const Graph *original, const Graph *baseline)
{
    bool may_round = baseline->may_reassociate || baseline->flushes_denormals;
    GraphList family = graph_family(arena, original);
    bool is_called_unordered = false;
    for_each (graph, family)
        for_each_node (node, (*graph)->body)
            is_called_unordered |= node->callee && is_in_unordered_node(node);
    Type coarsest = TYPE_F64;
    for_each (graph, family)
        for_each_node (node, (*graph)->body)
            for_each (assignment, node->assignments) {
                Type type = assignment->value->type;
                coarsest = type_component(type) == TYPE_F32 ? TYPE_F32 : coarsest;
                may_round |=
                    assignment->update && operator_update_rounds(assignment->update, type) &&
                    (is_in_unordered_node(node) || (*graph != original && is_called_unordered));
            }
    return (Tolerance){may_round ? compare_tolerance(coarsest) : 0,
                       baseline->flushes_denormals ? compare_flush_tolerance(coarsest) : 0};
}

Course *course_create(Arena *arena, const TuneProblem *problem, const Graph *baseline)
{
    const Arguments *inputs = problem->inputs;
    Course *course = arena_new(arena, Course);
    *course = (Course){baseline, inputs, tolerance_for(arena, problem->graph, baseline),
                       arena_array(arena, void *, inputs->count),
                       shared_memory(arena, (size_t)inputs->count * sizeof(bool))};
    for (int k = 0; k < inputs->count; k++)
        course->results[k] = shared_memory(arena, buffer_bytes(&inputs->buffers[k]));
    return course;
}

/* ---- Calls */

typedef struct {
    const Course *course;
    Arguments *work;
    Diagnostics diagnostics;
    double call_limit; /* seconds; 0 for none */
} Runner;

static Runner runner_start(Arena *arena, const Contest *contest)
{
    return (Runner){contest->course, arguments_copy(arena, contest->course->inputs),
                    .diagnostics = {.arena = arena}};
}

static bool load(Runner *runner, const char *object, Program *program)
{
    void *library = compile_load(runner->diagnostics.arena, object, &runner->diagnostics);
    void *entry = library ? compile_symbol(library, CODEGEN_ENTRY, &runner->diagnostics) : NULL;
    *program = (Program){.graph = runner->course->graph, .entry = (int (*)(void **))entry};
    return entry != NULL;
}

/* A failure is left in the diagnostics. */
static double time_call(Runner *runner, const Program *program)
{
    child_set_alarm(runner->call_limit);
    double start = seconds_now();
    program_call(program, runner->work, &runner->diagnostics);
    double seconds = seconds_now() - start;
    child_set_alarm(0);
    return fmax(seconds, 1e-9);
}

static double take_sample(Runner *runner, const Program *program)
{
    const Course *course = runner->course;
    double end = seconds_now() + SAMPLE_SECONDS, total = 0;
    int calls = 0;
    do {
        for (int k = 0; k < runner->work->count; k++)
            if (course->is_changed[k])
                memcpy(runner->work->buffers[k].data, course->inputs->buffers[k].data,
                       buffer_bytes(&runner->work->buffers[k]));
        total += time_call(runner, program);
        calls++;
    } while (seconds_now() < end);
    return total / calls;
}

static StringList reply(Runner *runner, const char *verdict, const char *detail, double seconds,
                        double speedup)
{
    Arena *arena = runner->diagnostics.arena;
    bool has_failed = runner->diagnostics.list.count > 0;
    StringList fields = {0};
    vector_push(arena, &fields, has_failed ? VERDICT_FAILED : verdict);
    vector_push(arena, &fields, has_failed ? runner->diagnostics.list.items[0].message : detail);
    vector_push(arena, &fields, arena_format(arena, "%a", seconds));
    vector_push(arena, &fields, arena_format(arena, "%a", speedup));
    return fields;
}

/* ---- The baseline */

static bool is_finite(const Buffer *buffer)
{
    Type type = buffer->parameter->type;
    for (int64_t k = 0; k < buffer->count && type_is(type, CLASS_FLOATING); k++)
        if (!isfinite(value_load(type, buffer_element(buffer, k)).real))
            return false;
    return true;
}

StringList contest_record(Arena *arena, const void *context)
{
    const Contest *contest = context;
    const Course *course = contest->course;
    Runner runner = runner_start(arena, contest);
    Program program;
    if (!load(&runner, contest->object, &program))
        return reply(&runner, VERDICT_FAILED, "", 0, 0);
    double seconds = time_call(&runner, &program);
    const char *not_finite = "";
    for (int k = 0; k < runner.work->count; k++) {
        const Buffer *buffer = &runner.work->buffers[k];
        size_t bytes = buffer_bytes(buffer);
        course->is_changed[k] = memcmp(buffer->data, course->inputs->buffers[k].data, bytes) != 0;
        if (!course->is_changed[k])
            continue;
        memcpy(course->results[k], buffer->data, bytes);
        if (!*not_finite && !is_finite(buffer))
            not_finite = buffer->parameter->name;
    }
    for (int k = 0; k < 3 && seconds < LONG_CALL_SECONDS; k++)
        seconds = fmin(seconds, take_sample(&runner, &program));
    return reply(&runner, VERDICT_AHEAD, not_finite, seconds, 1);
}

/* ---- A candidate */

static const char *first_difference(Arena *arena, const Runner *runner)
{
    const Course *course = runner->course;
    Arguments expected = *course->inputs;
    expected.buffers = arena_copy(arena, expected.buffers, (size_t)expected.count, sizeof(Buffer));
    for (int k = 0; k < expected.count; k++)
        if (course->is_changed[k])
            expected.buffers[k].data = course->results[k];
    return compare_arguments(arena, &expected, runner->work, course->tolerance);
}

/* Who goes first alternates, since the second may find the caches or the clock warmer. The
   candidate's first sample is `first`, unless that is 0. */
static StringList race(Runner *runner, const Contest *contest, const Program *candidate,
                       const Program *rival, double first)
{
    double ratios[DECISION_SAMPLE_LIMIT], rival_times[DECISION_SAMPLE_LIMIT];
    double start = seconds_now() - first;
    int count = 0, planned = 0;
    Standing standing = STANDING_OPEN;
    while (standing == STANDING_OPEN) {
        bool leads = count % 2 == 0;
        double own = count == 0 ? first : 0;
        if (leads && own == 0)
            own = take_sample(runner, candidate);
        rival_times[count] = take_sample(runner, rival);
        ratios[count] = rival_times[count] / (leads ? own : take_sample(runner, candidate));
        double seconds = seconds_now() - start;
        if (count++ == 0)
            planned = decision_pairs_to_confirm(seconds, contest->seconds_to_confirm);
        if (contest->seconds_to_confirm == 0)
            standing = decision_screen(ratios, count, seconds);
        else if (count == planned)
            standing = decision_confirms(ratios, count) ? STANDING_AHEAD : STANDING_BEHIND;
    }
    return reply(runner, standing == STANDING_AHEAD ? VERDICT_AHEAD : VERDICT_BEHIND, "",
                 decision_median(rival_times, count), decision_median(ratios, count));
}

StringList contest_run(Arena *arena, const void *context)
{
    const Contest *contest = context;
    double expected = contest->rival_seconds;
    Runner runner = runner_start(arena, contest);
    Program candidate, rival;
    if (!load(&runner, contest->object, &candidate) || !load(&runner, contest->rival, &rival))
        return reply(&runner, VERDICT_FAILED, "", 0, 0);

    runner.call_limit = 2.5 * expected + 0.5;
    double first = time_call(&runner, &candidate);
    const char *difference = first_difference(arena, &runner);
    if (difference)
        return reply(&runner, VERDICT_WRONG, difference, 0, 0);
    if (first > 1.6 * expected + LONG_CALL_SECONDS && contest->seconds_to_confirm == 0)
        return reply(&runner, VERDICT_BEHIND, "", expected, expected / first);

    runner.call_limit *= 4;
    if (expected >= LONG_CALL_SECONDS)
        return race(&runner, contest, &candidate, &rival, first);
    take_sample(&runner, &rival);
    return race(&runner, contest, &candidate, &rival, 0);
}
