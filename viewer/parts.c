/* Listing a graph's nodes with their words, data volumes and times. */
#include "viewer/parts.h"

#include "graph/rewrite.h"
#include "viewer/describe.h"

#include <inttypes.h>

/* The graph, or one that is nested in it. */
struct Scope {
    Names names;
    const char *prefix; /* of the names of its parts */
    SymbolValueList sizes;
    Accountant *accountant;
    double calls; /* in one call of the whole graph */
};

typedef struct {
    Parts *parts;
    Table listed_graphs;
} Lister;

static void list_node(Lister *lister, const Node *node, int parent, Scope *scope);

static void list_region(Lister *lister, const Region *region, int parent, Scope *scope)
{
    if (!region)
        return;
    Parts *parts = lister->parts;
    int mark = names_enter(&scope->names);
    describe_declare_region(&scope->names, region);
    for_each (transient, region->transients)
        vector_push(parts->arena, &parts_at(parts, parent)->declarations,
                    describe_variable(&scope->names, *transient));
    for (const Node *block = region->first; block; block = block->next)
        list_node(lister, block, parent, scope);
    names_leave(&scope->names, mark);
}

static Scope *scope_create(Arena *arena, const Graph *graph, const char *prefix,
                           SymbolValueList sizes)
{
    Scope *scope = arena_new(arena, Scope);
    *scope = (Scope){{.arena = arena}, prefix, sizes, accountant_create(arena, graph, sizes), 1};
    accountant_hurry(scope->accountant);
    describe_declare_graph(&scope->names, graph);
    return scope;
}

static double work_of(Counts counts)
{
    return counts.loaded.value + counts.stored.value + counts.flops.value;
}

static Scope *callee_scope(Arena *arena, const Part *call)
{
    const Node *node = call->node;
    Rewriter rewriter = {.arena = arena};
    for_each (size, call->scope->sizes)
        rewriter_set_symbol(&rewriter, size->symbol, index_constant(arena, size->value));
    SymbolValueList sizes = {0};
    for (int k = 0; k < node->callee->parameters.count; k++) {
        SymbolValue size = {node->callee->parameters.items[k], 0};
        if (size.symbol->kind == VARIABLE_SYMBOL &&
            index_is_constant(rewrite_index(&rewriter, node->arguments[k].index), &size.value))
            vector_push(arena, &sizes, size);
    }
    Scope *scope = scope_create(arena, node->callee, arena_format(arena, "%s.", call->name), sizes);
    double once = work_of(count_graph(scope->accountant));
    if (once > 0)
        scope->calls =
            call->scope->calls * work_of(count_node(call->scope->accountant, node)) / once;
    return scope;
}

static Part describe_part(Arena *arena, const Node *node, Scope *scope)
{
    Names *names = &scope->names;
    Part part = {.node = node, .scope = scope, .head = describe_head(names, node)};
    if (node->label)
        part.name = arena_format(arena, "%s%s", scope->prefix, node->label);
    if (node->callee)
        part.lines = describe_arguments(names, node);
    else if (node->kind == NODE_LIBRARY)
        part.lines = describe_assignments(names, region_only_statement(node->body)->assignments);
    else
        part.lines = describe_assignments(names, node->assignments);
    return part;
}

static void list_node(Lister *lister, const Node *node, int parent, Scope *scope)
{
    Parts *parts = lister->parts;
    int position = parts->list.count, mark = names_enter(&scope->names);
    Part part = describe_part(parts->arena, node, scope);
    part.parent = parent;
    part.depth = parts_at(parts, parent)->depth + part_is_statement(parts_at(parts, parent));
    vector_push(parts->arena, &parts->list, part);

    for (const Node *inner = node->first; inner; inner = inner->next)
        list_node(lister, inner, position, scope);
    if (node->kind != NODE_LIBRARY)
        list_region(lister, node->body, position, scope);
    list_region(lister, node->otherwise, position, scope);
    if (node->callee && !table_get(&lister->listed_graphs, node->callee)) {
        table_put(parts->arena, &lister->listed_graphs, node->callee, node);
        list_region(lister, node->callee->body, position, callee_scope(parts->arena, &part));
    }
    parts_at(parts, position)->end = parts->list.count;
    names_leave(&scope->names, mark);
}

static SymbolValueList choose_sizes(Parts *parts)
{
    SymbolValueList sizes = {0};
    Text text = {.arena = parts->arena};
    for_each (parameter, parts->graph->parameters) {
        if ((*parameter)->kind != VARIABLE_SYMBOL)
            continue;
        const ViewSize *given = NULL;
        for_each (size, parts->options->sizes)
            if (strcmp(size->name, (*parameter)->name) == 0)
                given = size;
        SymbolValue size = {*parameter, given ? given->value : VIEW_ASSUMED_SIZE};
        vector_push(parts->arena, &sizes, size);
        text_format(&text, "%s%s=%" PRId64 "%s", text.length ? ", " : "", size.symbol->name,
                    size.value, given ? "" : " (assumed)");
    }
    parts->sizes = text_string(&text);
    return sizes;
}

static Part graph_part(Parts *parts)
{
    Arena *arena = parts->arena;
    const Graph *graph = parts->graph;
    Scope *scope = scope_create(arena, graph, "", choose_sizes(parts));
    Part part = {.scope = scope, .head = describe_graph(arena, graph, graph->name)};
    for_each (parameter, graph->parameters)
        vector_push(arena, &part.lines, describe_variable(&scope->names, *parameter));
    return part;
}

Parts *parts_create(Arena *arena, const Graph *graph, const ViewOptions *options)
{
    Parts *parts = arena_new(arena, Parts);
    *parts = (Parts){.arena = arena, .graph = graph, .options = options};
    vector_push(arena, &parts->list, graph_part(parts));
    list_region(&(Lister){.parts = parts}, graph->body, 0, parts_at(parts, 0)->scope);
    parts_at(parts, 0)->end = parts->list.count;

    for (int k = 1; k < parts->list.count; k++) {
        const Part *part = parts_at(parts, k);
        table_put(arena, &parts->by_node, part->node, part);
        if (part->name && (!*part->scope->prefix || !parts_named(parts, part->name)))
            table_put_text(arena, &parts->by_name, part->name, part);
    }
    return parts;
}

/* A row that names no part is only a warning, since the nested graph that it lies in may be drawn
   under another call. */
static bool attach_profile(Parts *parts, const Profile *profile, Diagnostics *diagnostics)
{
    if (strcmp(profile->name, parts->graph->name) != 0)
        return report_error(diagnostics, NOWHERE, "the profile is of '%s', not of '%s'",
                            profile->name, parts->graph->name);
    parts->profile = profile;
    const char *stray = NULL;
    for_each (row, profile->rows) {
        Part *part = table_get_text(&parts->by_name, row->label);
        if (part) {
            part->row = row;
            continue;
        }
        const char *dot = strrchr(row->label, '.');
        for (; dot && !(part && part->node->callee);
             dot = memrchr(row->label, '.', dot - row->label))
            part = table_get_text(&parts->by_name,
                                  arena_substring(parts->arena, row->label, dot - row->label));
        if (part && part->node->callee)
            part->seconds += row->depth == 0 ? row->seconds : 0;
        else if (!stray)
            stray = row->label;
    }
    for (int k = parts->list.count - 1; k > 0; k--) {
        Part *part = parts_at(parts, k);
        if (part->row)
            part->seconds = part->row->seconds;
        parts_at(parts, part->parent)->seconds += part->seconds;
    }
    if (stray)
        report(diagnostics, SEVERITY_WARNING, NOWHERE,
               "the profile times '%s', which this graph does not have\n"
               "give 'view' the steps that 'run --profile' had",
               stray);
    return true;
}

bool parts_take_options(Parts *parts, Run *focus, Diagnostics *diagnostics)
{
    const ViewOptions *options = parts->options;
    const Part *part = options->focus ? parts_named(parts, options->focus) : parts_at(parts, 0);
    if (!part) {
        StringList names = {0};
        for_each (entry, parts->by_name.entries)
            vector_push(parts->arena, &names, (const char *)entry->key);
        return report_error(diagnostics, NOWHERE, "there is no label '%s' to focus on%s",
                            options->focus, suggest_spelling(parts->arena, options->focus, names));
    }
    *focus = (Run){(int)(part - parts->list.items), part->end};
    return !options->profile || attach_profile(parts, options->profile, diagnostics);
}

int parts_position(const Parts *parts, const Node *node)
{
    return (int)((const Part *)table_get(&parts->by_node, node) - parts->list.items);
}

const Part *parts_named(const Parts *parts, const char *name)
{
    return table_get_text(&parts->by_name, name);
}

bool part_is_statement(const Part *part)
{
    return part->node && part->node->kind != NODE_STATE;
}

bool parts_has_one_state(const Parts *parts, int position)
{
    const Part *part = parts_at(parts, position);
    return part->end > position + 1 && part[1].end == part->end && !part_is_statement(&part[1]);
}

Names *part_names(const Part *part)
{
    return &part->scope->names;
}

Figure parts_volume(const Parts *parts, int position, Transfer *transfer)
{
    const Part *part = parts_at(parts, position);
    const Variable *array = transfer->memlet->array;
    if (transfer->is_counted || array->rank == 0)
        return transfer->bytes;
    Figure bytes = count_volume(part->scope->accountant, part->node, array, transfer->is_write);
    bytes.value *= part->scope->calls;
    if (part->scope->calls != 1 && bytes.certainty == CERTAINTY_EXACT)
        bytes.certainty = CERTAINTY_ESTIMATE;
    transfer->is_counted = true;
    return transfer->bytes = bytes;
}

TransferList parts_transfers(const Parts *parts, int position)
{
    Part *part = parts_at(parts, position);
    if (!part_is_statement(part))
        return (TransferList){0};
    if (!part->transfers) {
        part->transfers = arena_new(parts->arena, TransferList);
        Footprint footprint = node_footprint(parts->arena, part->node);
        for_each (memlet, footprint.reads)
            vector_push(parts->arena, part->transfers, (Transfer){.memlet = memlet});
        for_each (memlet, footprint.writes)
            vector_push(parts->arena, part->transfers,
                        (Transfer){.memlet = memlet, .is_write = true});
    }
    return *part->transfers;
}

const Dataflow *parts_dataflow(const Parts *parts, int state)
{
    Part *part = parts_at(parts, state);
    if (!part->flow) {
        part->flow = arena_new(parts->arena, Dataflow);
        *part->flow = state_wire(parts->arena, part->node);
    }
    return part->flow;
}

bool parts_count(const Parts *parts, int position, Counts *counts)
{
    const Part *part = parts_at(parts, position);
    if (*part->scope->prefix || (part->node && !part_is_statement(part)))
        return false;
    Accountant *accountant = part->scope->accountant;
    *counts = part->node ? count_node(accountant, part->node) : count_graph(accountant);
    return true;
}

double parts_share(const Parts *parts, Run run)
{
    double seconds = 0;
    bool is_measured = false;
    for (int k = run.first; k < run.end; k = parts_at(parts, k)->end) {
        seconds += parts_at(parts, k)->seconds;
        is_measured |= parts_at(parts, k)->row || seconds > 0;
    }
    if (!is_measured || parts->profile->seconds <= 0)
        return -1;
    return seconds < 0                         ? 0
           : seconds < parts->profile->seconds ? seconds / parts->profile->seconds
                                               : 1;
}
