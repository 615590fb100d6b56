/* What a picture collapses. */
#include "viewer/folding.h"

enum {
    LIST_LIMIT = 24, /* siblings or runs that are drawn in one list */
    RUN_LENGTH = 10, /* siblings in a run, unless that makes too many runs */
    FEW_BOXES = 10,  /* a picture with fewer opens as much of a level as fits */
};

typedef struct {
    Arena *arena;
    const Parts *parts;
    Folding folding;
    bool cuts_lists;
    VECTOR(int) closed; /* parts that are drawn as folds of their own, shallowest first */
} Plan;

int folding_weight(const Parts *parts, Run run)
{
    int weight = 0;
    for (int k = run.first; k < run.end; k++)
        weight += part_is_statement(parts_at(parts, k));
    return weight;
}

/* The part at `first` and the siblings after it in its region or state. */
static Run list_from(const Parts *parts, int first)
{
    const Part *last = parts_at(parts, first);
    while (last->node->next)
        last = parts_at(parts, last->end);
    return (Run){first, last->end};
}

static int length_of(const Parts *parts, Run list)
{
    int length = 0;
    for (int k = list.first; k < list.end; k = parts_at(parts, k)->end)
        length++;
    return length;
}

static int run_length(const Plan *plan, int length)
{
    if (!plan->cuts_lists || length <= LIST_LIMIT)
        return 1;
    int needed = (length + LIST_LIMIT - 1) / LIST_LIMIT;
    return needed > RUN_LENGTH ? needed : RUN_LENGTH;
}

/* How many boxes appear when a part is opened. */
static int cost_of(const Plan *plan, int position)
{
    const Parts *parts = plan->parts;
    if (parts_has_one_state(parts, position))
        return cost_of(plan, position + 1);
    int cost = 0;
    for (int first = position + 1; first < parts_at(parts, position)->end;) {
        Run list = list_from(parts, first);
        int length = length_of(parts, list), each = run_length(plan, length);
        cost += (length + each - 1) / each;
        first = list.end;
    }
    return cost;
}

/* Draws a run as one box. Returns the part if that box holds just one, else -1. */
static int fold(Plan *plan, Run run)
{
    const Part *part = parts_at(plan->parts, run.first);
    bool is_single = part->end == run.end;
    if (is_single && part->node->first && part->node->first == part->node->last)
        return fold(plan, (Run){run.first + 1, run.end});
    plan->folding.drawn++;
    if (run.end > run.first + 1)
        plan->folding.ends[run.first] = run.end;
    return is_single ? run.first : -1;
}

static void show_list(Plan *plan, Run list)
{
    int each = run_length(plan, length_of(plan->parts, list));
    for (Run run = {list.first, list.first}; run.end < list.end; run.first = run.end) {
        for (int k = 0; k < each && run.end < list.end; k++)
            run.end = parts_at(plan->parts, run.end)->end;
        if (each > 1 && run.end < list.end && parts_at(plan->parts, run.end)->end == list.end)
            run.end = list.end; /* a last sibling joins the run before it */
        int single = fold(plan, run);
        if (single < 0)
            vector_push(plan->arena, &plan->folding.folds, run);
        else if (plan->folding.ends[single])
            vector_push(plan->arena, &plan->closed, single);
    }
}

static void open_part(Plan *plan, int position)
{
    plan->folding.ends[position] = 0;
    if (parts_has_one_state(plan->parts, position)) {
        open_part(plan, position + 1);
        return;
    }
    for (int first = position + 1; first < parts_at(plan->parts, position)->end;) {
        Run list = list_from(plan->parts, first);
        show_list(plan, list);
        first = list.end;
    }
}

/* Opens the closed parts from `first` up to `end`, if what they hold lies above the depth `limit`.
   With no limit it opens all or none, so that like parts look alike. */
static void open_level(Plan *plan, int first, int end, int limit, int budget)
{
    int cost = plan->folding.drawn;
    for (int k = first; k < end; k++)
        cost += cost_of(plan, plan->closed.items[k]);
    bool fits = !plan->cuts_lists || cost <= budget, has_few = plan->folding.drawn < FEW_BOXES;
    for (int k = first; k < end; k++) {
        int position = plan->closed.items[k];
        const Part *part = parts_at(plan->parts, position);
        if (limit ? part->depth + part_is_statement(part) < limit
                  : fits || (has_few && plan->folding.drawn + cost_of(plan, position) <= budget))
            open_part(plan, position);
        else
            vector_push(plan->arena, &plan->folding.folds, (Run){position, part->end});
    }
}

/* In a list that holds `inner`, leaves the sibling on each side, and one fold beyond each. */
static void fold_beside(Plan *plan, Run list, Run inner)
{
    int previous = list.first;
    while (parts_at(plan->parts, previous)->end < inner.first)
        previous = parts_at(plan->parts, previous)->end;
    int next_end = inner.end < list.end ? parts_at(plan->parts, inner.end)->end : list.end;
    Run runs[] = {{list.first, previous},
                  {previous, inner.first},
                  {inner.end, next_end},
                  {next_end, list.end}};
    for (int k = 0; k < COUNT_OF(runs); k++)
        if (runs[k].first < runs[k].end)
            fold(plan, runs[k]);
}

static void fold_around(Plan *plan, Run inner)
{
    while (inner.first > 0) {
        int parent = parts_at(plan->parts, inner.first)->parent;
        Run outer = {parent, parts_at(plan->parts, parent)->end};
        for (int first = parent + 1; first < outer.end;) {
            Run list = list_from(plan->parts, first);
            if (list.first <= inner.first && inner.first < list.end)
                fold_beside(plan, list, inner);
            else
                fold(plan, list);
            first = list.end;
        }
        inner = outer;
    }
}

Folding folding_plan(Arena *arena, const Parts *parts, Run focus, int depth, int budget)
{
    Plan plan = {.arena = arena,
                 .parts = parts,
                 .folding = {.parts = parts, .ends = arena_array(arena, int, parts->list.count)},
                 .cuts_lists = !depth && folding_weight(parts, focus) > budget};
    const Part *first = parts_at(parts, focus.first);
    int top = first->depth;
    if (first->end == focus.end) {
        top += part_is_statement(first);
        open_part(&plan, focus.first);
    } else {
        show_list(&plan, focus);
    }
    for (int done = 0, end; done < (end = plan.closed.count); done = end)
        open_level(&plan, done, end, depth ? top + depth : 0, budget / 2);
    fold_around(&plan, focus);
    return plan.folding;
}
