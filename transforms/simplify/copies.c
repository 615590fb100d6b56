/* Removes a copy between a transient array and another array, by using that array in its place. */
#include "transforms/simplify/passes.h"
#include "transforms/simplify/patch.h"

typedef struct {
    Node *statement;
    Region *chain;
    Period period;
    Nest nest;
    Box source, destination;
} Copy;

/* A transposing copy changes the order in memory, which is usually its purpose. */
static bool same_order(const Box *left, const Box *right)
{
    for (int l = 0, r = 0; l < left->array->rank; l++) {
        if (!left->iterators[l])
            continue;
        while (!right->iterators[r])
            r++;
        if (left->iterators[l] != right->iterators[r++])
            return false;
    }
    return true;
}

static bool match_copy(Simplifier *simplifier, Node *statement, Copy *copy)
{
    if (!statement->ranges.count || node_region(statement)->is_machine ||
        !nest_match(statement, &copy->nest) || copy->nest.tasklet->assignments.count != 1)
        return false;
    const Assignment *store = copy->nest.tasklet->assignments.items;
    if (store->guard || store->update != OP_NONE || store->value->kind != EXPR_ELEMENT ||
        store->value->variable == store->target->variable)
        return false;
    copy->statement = statement;
    copy->chain = node_region(statement);
    copy->period = survey_period(simplifier->survey, statement);
    return patch_match(simplifier->scratch, &copy->nest, store->value, &copy->source) &&
           patch_match(simplifier->scratch, &copy->nest, store->target, &copy->destination) &&
           same_order(&copy->source, &copy->destination) &&
           !variable_is_inside(copy->source.array, statement) &&
           !variable_is_inside(copy->destination.array, statement);
}

/* A transient with no layout or placement of its own, all of whose uses are in plain sight. */
static bool is_replaceable(const Usage *usage)
{
    const Variable *array = usage->variable;
    if (array->kind != VARIABLE_TRANSIENT || array->strides || array->alignment ||
        array->storage != STORAGE_AUTOMATIC)
        return false;
    for_each (use, usage->uses)
        if (use->is_opaque)
            return false;
    return true;
}

/* The view of `to` in which its patch lies where the patch of `from` does. */
static Window window_between(Arena *arena, const Copy *copy, const Box *from, const Box *to)
{
    const Assignment *store = copy->nest.tasklet->assignments.items;
    const Expr *replaced = from == &copy->source ? store->value : store->target;
    const Expr *kept = to == &copy->source ? store->value : store->target;
    Window window = window_whole(arena, from->array);
    Rewriter rewriter = {.arena = arena};
    for (int d = 0; d < from->array->rank; d++) {
        if (!from->iterators[d])
            continue;
        const Variable *iterator = from->iterators[d];
        const Index *offset =
            index_substitute(arena, replaced->subscripts[d], iterator, index_constant(arena, 0));
        const Index *axis = index_symbol(arena, window.axes.items[d]);
        rewriter_set_symbol(&rewriter, iterator, index_subtract(arena, axis, offset));
    }
    window.element = rewrite_expr(&rewriter, kept);
    return window;
}

static void remove_copy(Simplifier *simplifier, const Copy *copy, const Box *from, const Box *to)
{
    Arena *arena = simplifier->graph->arena;
    Rewriter rewriter = {.arena = arena, .scratch = simplifier->scratch};
    rewriter_redirect(&rewriter, from->array, window_between(arena, copy, from, to));
    const Node *done = NULL;
    for_each (use, survey_usage(simplifier->survey, from->array)->uses) {
        if (use->node != done)
            rewrite_node_head(&rewriter, use->node);
        done = use->node;
    }
    simplifier_delete(simplifier, copy->statement);
}

/* The destination holds nothing but the copy, and the source stays the same while it is read. */
static bool can_read_source(Simplifier *simplifier, const Copy *copy)
{
    const Survey *survey = simplifier->survey;
    const Usage *usage = survey_usage(survey, copy->destination.array);
    if (usage->writes.count != 1 || usage->uses.items[0].time < copy->period.first ||
        !is_replaceable(usage))
        return false;
    /* Declared further out, it could keep parts of what earlier runs of the chain copied. */
    if (usage->variable->region != copy->chain &&
        !box_is_whole(simplifier->scratch, &copy->destination))
        return false;
    const Node *last_reader = usage->uses.items[usage->uses.count - 1].node;
    const Node *last = region_statement_around(copy->chain, last_reader);
    if (!last)
        return false;
    Period life = {copy->period.first, survey_period(survey, last).last};
    return !survey_during(survey_usage(survey, copy->source.array)->writes, life).count;
}

/* A removal only adds reads of the source, and no later copy in the text depends on those. */
void simplify_copies_in(Simplifier *simplifier)
{
    simplifier_survey(simplifier);
    NodeList nodes = region_nodes(simplifier->scratch, simplifier->graph->body);
    for (int n = 0; n < nodes.count; n++) {
        Copy copy;
        if (match_copy(simplifier, nodes.items[n], &copy) && can_read_source(simplifier, &copy)) {
            remove_copy(simplifier, &copy, &copy.destination, &copy.source);
            n = copy.period.last;
        }
    }
}

static bool writes_only_what_is_copied(Simplifier *simplifier, const Copy *copy, const Usage *usage)
{
    if (box_is_whole(simplifier->scratch, &copy->source))
        return true;
    for_each (write, usage->writes) {
        Box patch;
        Node *writer = region_statement_around(copy->chain, write->node);
        if (!patch_stored(simplifier->scratch, writer, usage->variable, &patch) ||
            !box_contains(simplifier->scratch, &copy->source, &patch))
            return false;
    }
    return true;
}

/* The copy is the last use of the source, and surely follows the first; between the two, nothing
   looks at the destination. */
static bool can_write_destination(Simplifier *simplifier, const Copy *copy)
{
    const Survey *survey = simplifier->survey;
    const Usage *usage = survey_usage(survey, copy->source.array);
    if (usage->variable->region != copy->chain ||
        usage->uses.items[usage->uses.count - 1].time > copy->period.last || !is_replaceable(usage))
        return false;
    const Node *first = region_statement_around(copy->chain, usage->uses.items[0].node);
    Period life = {survey_period(survey, first).first, copy->period.first};
    return !survey_has_jump(survey, life) &&
           !survey_during(survey_usage(survey, copy->destination.array)->uses, life).count &&
           writes_only_what_is_copied(simplifier, copy, usage);
}

void simplify_copies_out(Simplifier *simplifier)
{
    simplifier_survey(simplifier);
    NodeList nodes = region_nodes(simplifier->scratch, simplifier->graph->body);
    Table grown = {0}; /* arrays with uses that the survey does not list */
    for (int n = 0; n < nodes.count; n++) {
        Copy copy;
        if (match_copy(simplifier, nodes.items[n], &copy) &&
            !table_get(&grown, copy.source.array) && can_write_destination(simplifier, &copy)) {
            table_put(simplifier->scratch, &grown, copy.destination.array, copy.statement);
            remove_copy(simplifier, &copy, &copy.source, &copy.destination);
            n = copy.period.last;
        }
    }
}
