/* Removes writes that no read can see, because the array is overwritten first or goes out of scope.
   They are all found before any is removed: without them, every read still sees the same write. */
#include "transforms/simplify/passes.h"
#include "transforms/simplify/patch.h"

#include <limits.h>

/* How often the analysis may fail to prove a write to one array dead before it is left alone. */
#define FAILURE_LIMIT 4

typedef struct {
    Simplifier *simplifier;
    const Usage *usage;
    int failures;
    UseList dead;
} Search;

static Assignment *assignment_of(const Use *use)
{
    return &use->node->assignments.items[use->access->position];
}

static bool is_removable(const Use *use)
{
    return !use->is_opaque && access_writes(use->access) &&
           !expr_is_callback(assignment_of(use)->value);
}

/* The uses inside a statement, if all of them can be removed; else none. */
static UseList removable_in(const Search *search, const Node *statement)
{
    Period period = survey_period(search->simplifier->survey, statement);
    UseList uses = survey_during(search->usage->uses, period);
    for_each (use, uses)
        if (!is_removable(use))
            return (UseList){0};
    return uses;
}

static bool tasklet_overwrites(const Use *write, const Use *next)
{
    const Expr *target = assignment_of(write)->target;
    for (int d = 0; d < target->variable->rank; d++)
        if (target->subscripts[d]->has_value)
            return false;
    return !assignment_of(next)->guard && expr_equal(target, assignment_of(next)->target);
}

/* `later` is the next statement of a chain after `earlier` to touch the array. */
static bool plainly_overwrites(const Search *search, Node *earlier, Node *later)
{
    const Survey *survey = search->simplifier->survey;
    Arena *scratch = search->simplifier->scratch;
    const Variable *array = search->usage->variable;
    Period first = survey_period(survey, earlier), second = survey_period(survey, later);
    Box written, overwritten;
    if (survey_has_jump(survey, (Period){first.first, second.last}) ||
        survey_during(search->usage->uses, second).count != 1 ||
        !patch_stored(scratch, later, array, &overwritten))
        return false;
    return box_is_whole(scratch, &overwritten) ||
           (patch_stored(scratch, earlier, array, &written) &&
            box_contains(scratch, &overwritten, &written));
}

/* Whether the node runs at most once in a lifetime of the variable. */
static bool runs_once(const Node *node, const Variable *variable)
{
    for (const Region *region = node_region(node); !region->is_machine;
         region = node_region(region->owner)) {
        if (region == variable->region || !region->owner)
            return true;
        if (region->owner->kind != NODE_BRANCH && region->owner->kind != NODE_SCOPE)
            return false;
    }
    return false;
}

static bool is_proved(Search *search, Answer answer)
{
    search->failures += !proved(answer);
    return proved(answer);
}

/* Whether a read before the next write plainly reaches past what `later` stores, as a stencil
   reaches into a border. Asking the analysis would then be a waste. */
static bool is_read_around(const Search *search, Node *later, UseList after)
{
    Arena *scratch = search->simplifier->scratch;
    Variable *array = search->usage->variable;
    Nest reading;
    Box stored, read;
    if (!patch_stored(scratch, later, array, &stored))
        return false;
    for_each (use, after) {
        if (use->is_opaque || access_writes(use->access))
            return false;
        const Expr *element = expr_element(scratch, array, use->access->subscripts);
        if (nest_match(region_statement_around(node_region(later), use->node), &reading) &&
            patch_match(scratch, &reading, element, &read) &&
            box_sticks_out(scratch, &read, &stored))
            return true;
    }
    return false;
}

/* Whether every read from the start of `later` on sees what `later` wrote. */
static bool serves_all_reads(Search *search, const Node *later, UseList after)
{
    Analysis *analysis = search->simplifier->analysis;
    const Variable *array = search->usage->variable;
    if (!is_proved(search, analysis_node_defines(analysis, later, array)))
        return false;
    const Node *asked = NULL;
    for_each (use, after) {
        const Node *reader = region_statement_around(node_region(later), use->node);
        if (reader != asked &&
            !is_proved(search, analysis_covers_reads(analysis, later, reader, array)))
            return false;
        asked = reader;
    }
    return true;
}

/* The questions get dearer in turn; the last one looks at all the rest of the graph. */
static bool dies_before(Search *search, Node *earlier, Node *later)
{
    const Usage *usage = search->usage;
    if (plainly_overwrites(search, earlier, later))
        return true;
    Period rest = {survey_period(search->simplifier->survey, later).last + 1, INT_MAX - 1};
    UseList after = survey_during(usage->uses, rest);
    if (search->failures >= FAILURE_LIMIT || is_read_around(search, later, after))
        return false;
    if (usage->variable->kind != VARIABLE_ARGUMENT && runs_once(earlier, usage->variable) &&
        !survey_during(usage->writes, rest).count &&
        region_contains(node_region(later), usage->uses.items[usage->uses.count - 1].node))
        return serves_all_reads(search, later, after);
    return is_proved(search,
                     analysis_dead_after(search->simplifier->analysis, earlier, usage->variable));
}

/* The writes that end with the last use of all, if they are dead. */
static UseList dead_at_end(Search *search, const Use *write)
{
    const Variable *array = search->usage->variable;
    if (array->kind == VARIABLE_ARGUMENT)
        return (UseList){0};
    if (runs_once(write->node, array))
        return (UseList){.items = (Use *)write, .count = 1};
    UseList uses = {0};
    for (const Node *node = write->node; node && !variable_is_inside(array, node);
         node = node_parent(node)) {
        if (!(uses = removable_in(search, node)).count || runs_once(node, array))
            return uses;
    }
    return (UseList){0};
}

/* The writes that end with `write`, if they are dead; `next` is the use after it. */
static UseList dead_before(Search *search, const Use *write, const Use *next)
{
    if (next->is_opaque || access_reads(next->access))
        return (UseList){0};
    if (next->node == write->node)
        return (UseList){.items = (Use *)write, .count = tasklet_overwrites(write, next)};
    Region *chain = survey_common_region(node_region(write->node), next->node);
    Node *earlier = region_statement_around(chain, write->node);
    Node *later = region_statement_around(chain, next->node);
    if (chain->is_machine || earlier == later)
        return (UseList){0};
    UseList uses = removable_in(search, earlier);
    return uses.count && dies_before(search, earlier, later) ? uses : (UseList){0};
}

static void search_usage(Search *search)
{
    UseList uses = search->usage->uses;
    bool is_needed_later = false; /* some use after this one stays */
    for (int u = uses.count - 1; u >= 0; u--) {
        const Use *use = &uses.items[u];
        UseList dead = {0};
        if (is_removable(use) && !is_needed_later)
            dead = dead_at_end(search, use);
        if (is_removable(use) && !dead.count && u + 1 < uses.count)
            dead = dead_before(search, use, use + 1);
        for_each (write, dead)
            vector_push(search->simplifier->scratch, &search->dead, *write);
        if (dead.count)
            u = (int)(dead.items - uses.items);
        else
            is_needed_later = true;
    }
}

void simplify_overwritten(Simplifier *simplifier)
{
    Search search = {.simplifier = simplifier};
    const Survey *survey = simplifier_survey(simplifier);
    for_each (entry, survey->usages.entries) {
        search.usage = entry->value;
        search.failures = 0;
        search_usage(&search);
    }
    for_each (write, search.dead)
        assignment_of(write)->value = NULL;
    for_each (write, search.dead)
        simplifier_sweep(simplifier, &write->node->assignments);
}
