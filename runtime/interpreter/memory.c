/* The interpreter's arrays, and the shadows that find unwritten reads and races.

   A clock ticks whenever a map iteration or the life of an array starts, and each element
   remembers when it was written, read and updated. One reader is enough, if a reader from another
   iteration is never replaced: whatever conflicts with the new one conflicts with it too (Feng and
   Leiserson, "Efficient detection of determinacy races in Cilk programs", 1997). */
#include "base/headroom.h"
#include "runtime/interpreter/run.h"

#include <stdlib.h>

#define ELEMENTS_PER_STEP 16
#define HISTORY_LIMIT (1 << 18)

typedef struct {
    uint32_t time; /* 0 for never */
    int site;
} Stamp;

struct Shadow {
    Stamp last[3];       /* by AccessKind */
    Stamp newest_update; /* `last` may keep an older one, from another iteration */
};

_Static_assert(sizeof(Shadow) == INTERPRETER_BYTES_PER_ELEMENT, "as runtime/interpret.h says");

static uint32_t tick(Run *run)
{
    if (run->clock == UINT32_MAX)
        run_stop(run, OUTCOME_OVER_BUDGET, "the interpreter gave up after too many iterations");
    return ++run->clock;
}

/* ---- Lives of arrays */

int64_t memory_measure(Run *run, Slot *slot)
{
    int64_t dense = 1, span = 1;
    bool is_empty = false, overflowed = false;
    for (int d = slot->variable->rank - 1; d >= 0; d--) {
        int64_t extent = evaluate_sum(run, &slot->shape_sums[d]), reach = 0;
        slot->shape[d] = extent > 0 ? extent : 0;
        slot->strides[d] = slot->stride_sums ? evaluate_sum(run, &slot->stride_sums[d]) : dense;
        is_empty |= extent < 1;
        overflowed |= slot->strides[d] < 0;
        overflowed |= __builtin_mul_overflow(dense, slot->shape[d], &dense);
        overflowed |= __builtin_mul_overflow(slot->shape[d] - 1, slot->strides[d], &reach);
        overflowed |= __builtin_add_overflow(span, reach, &span);
    }
    return is_empty ? 0 : overflowed ? INT64_MAX : span;
}

static void *allocate(Run *run, const Slot *slot, int64_t count, size_t size)
{
    bool fits = headroom_fits(run->arena, (double)count * (double)size);
    void *memory = fits ? calloc((size_t)count + 1, size) : NULL;
    if (!memory)
        run_stop(run, OUTCOME_OVER_BUDGET, "'%s' is too large for the interpreter",
                 slot->variable->name);
    return memory;
}

void memory_create(Run *run, Slot *slot)
{
    int64_t count = memory_measure(run, slot);
    if (!slot->data || count > slot->capacity) {
        run_spend(run, (count - slot->capacity) / ELEMENTS_PER_STEP);
        free(slot->data);
        free(slot->shadows);
        slot->data = NULL;
        slot->shadows = NULL;
        slot->owns_data = true;
        slot->capacity = count;
        slot->data = allocate(run, slot, count, (size_t)slot->element_size);
        slot->shadows = allocate(run, slot, count, sizeof(Shadow));
    }
    slot->starts_unwritten = slot->variable->kind == VARIABLE_TRANSIENT;
    slot->birth = tick(run);
}

void memory_create_constant(Run *run, Slot *slot)
{
    slot->stride_sums = NULL;
    int64_t count = memory_measure(run, slot);
    slot->owns_data = true;
    slot->data = allocate(run, slot, count, (size_t)slot->element_size);
    for (int64_t k = 0; k < count; k++)
        value_store(slot->variable->type, slot->variable->data[k],
                    slot->data + k * slot->element_size);
}

void memory_adopt(Run *run, Slot *slot, const Buffer *buffer)
{
    size_t bytes = (size_t)slot->variable->rank * sizeof(int64_t);
    if (bytes) {
        memcpy(slot->shape, buffer->shape, bytes);
        memcpy(slot->strides, buffer->strides, bytes);
    }
    slot->data = buffer->data;
    slot->shadows = allocate(run, slot, buffer->span, sizeof(Shadow));
    slot->birth = tick(run);
}

void memory_release(void *plan)
{
    for_each (slot, ((Plan *)plan)->slots) {
        if ((*slot)->owns_data)
            free((*slot)->data);
        free((*slot)->shadows);
    }
}

/* ---- Maps */

void memory_enter_map(Run *run, const Task *task)
{
    if (run->fork_count == run->forks.count)
        vector_push(run->arena, &run->forks, (Fork){0});
    Fork *fork = &run->forks.items[run->fork_count++];
    fork->task = task;
    fork->start = fork->iteration_start = tick(run);
    fork->history.count = 0;
}

void memory_enter_iteration(Run *run)
{
    Fork *fork = &run->forks.items[run->fork_count - 1];
    fork->iteration_start = tick(run);
    if (fork->history.count >= HISTORY_LIMIT)
        return;
    vector_push(run->arena, &fork->history, fork->iteration_start);
    for_each (sweep, fork->task->sweeps)
        vector_push(run->arena, &fork->history, sweep->iterator->value.integer);
}

void memory_leave_map(Run *run)
{
    run->fork_count--;
}

/* The map in another iteration of which the stamp was made, or NULL if it is ordered before now. */
static inline const Fork *unordered_by(const Run *run, const Slot *slot, Stamp stamp)
{
    if (stamp.time < slot->birth)
        return NULL;
    for (int level = run->fork_count - 1; level >= 0; level--) {
        const Fork *fork = &run->forks.items[level];
        if (stamp.time >= fork->start)
            return stamp.time < fork->iteration_start ? fork : NULL;
    }
    return NULL;
}

/* ---- Messages */

static const char *place_text(Run *run, const Place *place)
{
    const Variable *array = place->slot->variable;
    return arena_format(run->arena, "%s%s", array->name,
                        bracketed_text(run->arena, place->subscripts, array->rank));
}

/* `values` is NULL for the current iteration. */
static const char *iteration_text(Run *run, const Fork *fork, const int64_t *values)
{
    Text text = {.arena = run->arena};
    for (int k = 0; k < fork->task->sweeps.count; k++) {
        const Slot *iterator = fork->task->sweeps.items[k].iterator;
        text_format(&text, "%s%s=%lld", k ? ", " : "iteration ", iterator->variable->name,
                    (long long)(values ? values[k] : iterator->value.integer));
    }
    return text_string(&text);
}

static const char *past_iteration_text(Run *run, const Fork *fork, uint32_t time)
{
    int width = 1 + fork->task->sweeps.count;
    for (int k = width; k < fork->history.count; k += width)
        if (fork->history.items[k] > time)
            return iteration_text(run, fork, &fork->history.items[k - width + 1]);
    return "an earlier iteration";
}

static const char *site_text(Run *run, int site)
{
    const char *brief = location_brief(run->arena, run->plan->sites.items[site].location);
    return brief ? arena_format(run->arena, " (%s)", brief) : "";
}

static void report_race(Run *run, const Place *place, const Fork *fork, Stamp stamp,
                        AccessKind earlier, AccessKind now)
{
    if (earlier == ACCESS_WRITE && run->plan->sites.items[stamp.site].update != OP_NONE)
        earlier = ACCESS_UPDATE;
    run_stop(run, OUTCOME_FAULT, "iterations of %s conflict\n  %s %s %s%s, which %s %s%s",
             node_describe(run->arena, fork->task->node),
             past_iteration_text(run, fork, stamp.time), fault_verb(earlier),
             place_text(run, place), site_text(run, stamp.site), iteration_text(run, fork, NULL),
             fault_verb(now), site_text(run, run->site));
}

static inline void forbid(Run *run, const Place *place, AccessKind earlier, AccessKind now)
{
    Stamp stamp = place->slot->shadows[place->offset].last[earlier];
    const Fork *fork = unordered_by(run, place->slot, stamp);
    if (fork)
        report_race(run, place, fork, stamp, earlier, now);
}

/* ---- Accesses */

/* An update with another operator conflicts with all that a write does, and so counts as one. */
static void record_update(Run *run, const Place *place, Shadow *shadow, Stamp now)
{
    const Fork *fork = unordered_by(run, place->slot, shadow->newest_update);
    if (fork && fork->task->node->is_disjoint)
        report_race(run, place, fork, shadow->newest_update, ACCESS_UPDATE, ACCESS_UPDATE);
    shadow->newest_update = now;

    Stamp *last = &shadow->last[ACCESS_UPDATE];
    Operator update = run->plan->sites.items[now.site].update;
    if (last->time && run->plan->sites.items[last->site].update != update) {
        forbid(run, place, ACCESS_UPDATE, ACCESS_UPDATE);
        if (last->time > shadow->last[ACCESS_WRITE].time)
            shadow->last[ACCESS_WRITE] = *last;
    }
    if (unordered_by(run, place->slot, *last))
        evaluate_note_unordered(run, update, place->slot->variable->type);
    else
        *last = now;
}

void memory_touch(Run *run, const Place *place, AccessKind kind)
{
    const Slot *slot = place->slot;
    if (!slot->shadows)
        return;
    Shadow *shadow = &slot->shadows[place->offset];
    Stamp now = {run->clock, run->site};
    if (kind != ACCESS_WRITE && slot->starts_unwritten &&
        shadow->last[ACCESS_WRITE].time < slot->birth)
        run_stop(run, OUTCOME_FAULT, "%s %s, which has not been written", fault_verb(kind),
                 place_text(run, place));

    if (run->fork_count > 0) {
        forbid(run, place, ACCESS_WRITE, kind);
        if (kind != ACCESS_READ)
            forbid(run, place, ACCESS_READ, kind);
        if (kind != ACCESS_UPDATE)
            forbid(run, place, ACCESS_UPDATE, kind);
        if (kind == ACCESS_UPDATE)
            record_update(run, place, shadow, now);
        else if (kind == ACCESS_READ && !unordered_by(run, slot, shadow->last[ACCESS_READ]))
            shadow->last[ACCESS_READ] = now;
    }
    if (kind == ACCESS_WRITE)
        shadow->last[ACCESS_WRITE] = now;
}
