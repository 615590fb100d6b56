/* Dependences: finds the pairs of accesses that could conflict, settles most of them by
   elimination, and leaves the rest to isl. */
#include "analysis/equations.h"
#include "analysis/meeting.h"
#include "graph/rewrite.h"

/* An access, with its subscripts as the second side spells them. */
typedef struct {
    const Access *access;
    const Index **twin_subscripts;
} Site;

typedef VECTOR(Site) SiteList;

typedef struct {
    SiteList sides[2];
    bool is_written;
} Group;

typedef struct {
    Analysis *analysis;
    Arena *arena;
    const Conflicts *question;
    unsigned long quota;
    int settled_ranges; /* of `first`: what these read is read before the iterations in question */
    bool skips_callbacks;
    Stretch stretch;
    Model *model;
    Answer answer;
    Location culprit;
} Search;

static void gather(Search *search, Table *groups, const Effects *effects, int side)
{
    const Conflicts *question = search->question;
    for_each (access, effects->accesses) {
        if ((question->only && access->array != question->only) ||
            (access->node == question->first && access->position < search->settled_ranges))
            continue;
        Group *group = table_get(groups, access->array);
        if (!group) {
            group = arena_new(search->arena, Group);
            table_put(search->arena, groups, access->array, group);
        }
        group->is_written = group->is_written || access_writes(access);
        vector_push(search->arena, &group->sides[side], (Site){.access = access});
    }
}

/* Whether `later` touches nothing that `earlier` does not touch in the same way and iteration. */
static bool repeats(const Access *earlier, const Access *later)
{
    if (earlier->kind != later->kind || earlier->update != later->update ||
        earlier->orders_zeros != later->orders_zeros || earlier->is_exposed || later->is_exposed ||
        earlier->node->kind != NODE_TASKLET || later->node->kind != NODE_TASKLET)
        return false;
    const Region *region = node_region(earlier->node);
    return region == node_region(later->node) && !region->is_machine &&
           (!earlier->is_conditional || earlier->condition) &&
           (!earlier->condition || expr_equal(earlier->condition, later->condition)) &&
           (earlier->node == later->node || !earlier->condition) &&
           indices_equal(earlier->subscripts, later->subscripts, earlier->array->rank);
}

/* Subscripts that read data need no care here: the model gives such a read every value that the
   same text could have anywhere in the stretch. */
static void drop_repeats(SiteList *sites)
{
    int kept = 0;
    for_each (site, *sites) {
        int k = kept - 1;
        while (k >= 0 && !repeats(sites->items[k].access, site->access))
            k--;
        if (k < 0)
            sites->items[kept++] = *site;
    }
    sites->count = kept;
}

static const Index *twin_of(Search *search, Arena *arena, Variable *symbol)
{
    return index_symbol(arena, analysis_twin(search->analysis, symbol));
}

static void spell_twins(Search *search, Site *site)
{
    const Access *access = site->access;
    Arena *arena = search->arena;
    if (access->is_exposed || access->array->rank == 0)
        return;
    Rewriter rewriter = {.arena = arena};
    for (const Node *node = access->node; node;
         node = node_region(node) == search->stretch.region ? NULL : node_parent(node)) {
        for_each (range, node->ranges)
            rewriter_set_symbol(&rewriter, range->iterator,
                                twin_of(search, arena, range->iterator));
        for_each (binding, node->bindings)
            rewriter_set_symbol(&rewriter, binding->symbol,
                                twin_of(search, arena, binding->symbol));
    }
    site->twin_subscripts = arena_array(arena, const Index *, access->array->rank);
    for (int d = 0; d < access->array->rank; d++)
        site->twin_subscripts[d] = access->subscripts[d]->has_value
                                       ? access->subscripts[d]
                                       : rewrite_index(&rewriter, access->subscripts[d]);
}

static void equate_owners(Search *search, Equations *equations, NodeList owners)
{
    Arena *arena = equations->arena;
    for_each (owner, owners)
        for_each (range, (*owner)->ranges)
            equations_add(equations, index_symbol(arena, range->iterator),
                          twin_of(search, arena, range->iterator));
}

static bool evidently_apart(Search *search, NodeList owners, const Access *first,
                            const Site *second)
{
    int rank = first->is_exposed || second->access->is_exposed ? 0 : first->array->rank;
    for (int d = 0; d < rank; d++)
        if (equations_never_equal(first->subscripts[d], second->twin_subscripts[d]))
            return true;
    Equations equations = {.arena = arena_create(search->arena)};
    equate_owners(search, &equations, owners);
    equations_add_elements(&equations, first->subscripts, second->twin_subscripts, rank);
    bool apart = equations_exclude(&equations, search->question->when);
    arena_destroy(equations.arena);
    return apart;
}

/* The first kind of conflict, of those asked about, that two accesses would be in; or 0. */
static unsigned conflict_kind(const Conflicts *question, const Access *first, const Access *second)
{
    if (updates_commute(question->updates, first, second))
        return 0;
    unsigned kinds = (access_writes(first) && access_reads(second) ? WRITE_READ : 0) |
                     (access_reads(first) && access_writes(second) ? READ_WRITE : 0) |
                     (access_writes(first) && access_writes(second) ? WRITE_WRITE : 0);
    if (question->kinds)
        kinds &= question->kinds;
    return kinds & -kinds;
}

static void separate_iterators(Model *model, const Node *root)
{
    NodeList nodes = node_subtree(model->arena, root);
    for_each (node, nodes) {
        for_each (range, (*node)->ranges)
            model_separate(model, range->iterator);
        for_each (binding, (*node)->bindings)
            model_separate(model, binding->symbol);
    }
}

/* A refutation teaches more than a doubt, so the search goes on after a doubt. */
static bool is_over(const Search *search)
{
    if (search->answer.verdict != VERDICT_UNKNOWN)
        return search->answer.verdict == VERDICT_REFUTED;
    return !search->analysis->wants_witnesses ||
           isl_ctx_last_error(search->model->isl) != isl_error_none;
}

static void ask_isl(Search *search, const Access *first, const Access *second)
{
    const Conflicts *question = search->question;
    if (!search->model) {
        search->model = model_open(search->analysis, search->arena, search->stretch, search->quota);
        separate_iterators(search->model, question->around ? question->around : question->first);
        if (!question->around)
            separate_iterators(search->model, question->second);
    }
    Answer answer = meeting_decide(search->model, question, first, second);
    if (answer.verdict == VERDICT_REFUTED || (!proved(answer) && proved(search->answer))) {
        search->answer = answer;
        search->culprit = access_writes(first) ? first->location : second->location;
    }
}

static void search_group(Search *search, const Variable *array, Group *group)
{
    const Conflicts *question = search->question;
    SiteList *firsts = &group->sides[0];
    SiteList *seconds = &group->sides[question->first != question->second];
    if (!group->is_written || firsts->count == 0 || seconds->count == 0 ||
        variable_list_has(question->ignored, array))
        return;
    NodeList owners = meeting_owners(search->arena, &search->stretch, array);
    if (owners.count > 0) {
        Equations equations = {.arena = search->arena};
        equate_owners(search, &equations, owners);
        if (equations_exclude(&equations, question->when))
            return;
    }
    drop_repeats(firsts);
    if (seconds != firsts)
        drop_repeats(seconds);
    for_each (second, *seconds)
        spell_twins(search, second);
    for (unsigned kind = WRITE_READ; kind <= WRITE_WRITE; kind <<= 1)
        for_each (first, *firsts)
            for_each (second, *seconds) {
                if (conflict_kind(question, first->access, second->access) != kind ||
                    evidently_apart(search, owners, first->access, second))
                    continue;
                ask_isl(search, first->access, second->access);
                if (is_over(search))
                    return;
            }
}

static Answer callbacks_conflict(Search *search, const Node *first, const Node *second)
{
    Arena *arena = search->arena;
    if (first == second)
        return analysis_answer(search->analysis, VERDICT_UNKNOWN, NULL,
                               "%s%s makes a callback, whose calls must keep their order",
                               node_describe(arena, first), place_text(arena, first->location));
    return analysis_answer(search->analysis, VERDICT_UNKNOWN, NULL,
                           "%s%s and %s%s make callbacks, which must keep their order",
                           node_describe(arena, first), place_text(arena, first->location),
                           node_describe(arena, second), place_text(arena, second->location));
}

static Answer search_all(Search *search)
{
    const Conflicts *question = search->question;
    search->answer = ANSWER_PROVED;
    search->stretch = question->around ? stretch_between(question->around, question->around)
                                       : stretch_between(question->first, question->second);
    Table groups = {0};
    Effects first = node_effects(search->arena, question->first);
    Effects second = first;
    gather(search, &groups, &first, 0);
    if (question->second != question->first) {
        second = node_effects(search->arena, question->second);
        gather(search, &groups, &second, 1);
    }
    if (first.callback && second.callback && !question->only && !search->skips_callbacks)
        return callbacks_conflict(search, first.callback, second.callback);
    for_each (entry, groups.entries)
        if (!is_over(search))
            search_group(search, entry->key, entry->value);
    return search->answer;
}

static Search search_start(Analysis *analysis, const Conflicts *question)
{
    return (Search){.analysis = analysis,
                    .arena = arena_create(analysis->arena),
                    .question = question,
                    .quota = QUESTION_QUOTA};
}

static Answer search_finish(Search *search)
{
    Answer answer = search_all(search);
    /* A transient of a nested graph's preview ends with the search. */
    if (answer.array && answer.array->kind == VARIABLE_TRANSIENT)
        for (const Region *region = answer.array->region; region && answer.array;
             region = region_parent(region))
            if (region->owner && region->owner->kind == NODE_NESTED)
                answer.array = NULL;
    arena_destroy(search->arena);
    return answer;
}

Answer analysis_no_conflict(Analysis *analysis, const Conflicts *question)
{
    Search search = search_start(analysis, question);
    return search_finish(&search);
}

Answer analysis_parallel(Analysis *analysis, const Node *node, int dimension, UpdateRule updates,
                         VariableList ignored)
{
    if (dimension >= node->ranges.count)
        return (Answer){.reason = "its iterations are not counted by a range"};
    Conflicts question = {
        .first = node, .second = node, .around = node, .updates = updates, .ignored = ignored};
    Search search = search_start(analysis, &question);
    search.settled_ranges = dimension + 1;
    question.when = analysis_runs_before(analysis, search.arena, &node->ranges.items[dimension]);
    for (int r = 0; r < dimension; r++)
        question.when = expr_and(
            search.arena, question.when,
            analysis_compare_sides(analysis, search.arena, &node->ranges.items[r], OP_EQUAL));
    return search_finish(&search);
}

Answer conflict_find_race(Analysis *analysis, const Node *map, Location *culprit)
{
    UpdateRule rule = map->is_disjoint ? UPDATES_CONFLICT : UPDATES_COMMUTE;
    Conflicts question = {.first = map, .second = map, .around = map, .updates = rule};
    Search search = search_start(analysis, &question);
    search.quota = VALIDATION_QUOTA;
    search.settled_ranges = 1;
    search.skips_callbacks = true;
    question.when = expr_bool(search.arena, false);
    for (int r = map->ranges.count - 1; r >= 0; r--) {
        const Range *range = &map->ranges.items[r];
        const Expr *inner =
            expr_and(search.arena, analysis_compare_sides(analysis, search.arena, range, OP_EQUAL),
                     question.when);
        question.when = expr_or(
            search.arena, analysis_compare_sides(analysis, search.arena, range, OP_LESS), inner);
    }
    Answer answer = search_finish(&search);
    *culprit = search.culprit;
    return answer;
}

Answer analysis_commute(Analysis *analysis, const Node *first, const Node *second)
{
    const Node *jumper = node_escaping_jump(first) ? first : second;
    if (node_escaping_jump(jumper))
        return analysis_answer(analysis, VERDICT_UNKNOWN, NULL, "a jump may leave %s",
                               node_describe(analysis->arena, jumper));
    return analysis_no_conflict(analysis, &(Conflicts){.first = first, .second = second});
}
