/* The parameters: the arguments as the user wrote them, the results, then the free symbols. */
#include "frontend/dace/reader.h"

#include "graph/access.h"
#include "graph/edit.h"
#include "graph/rewrite.h"

#include <stdlib.h>

static bool is_result(const char *name)
{
    return strncmp(name, "__return", 8) == 0;
}

static int compare_names(const void *left, const void *right)
{
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    if (is_result(first) != is_result(second))
        return is_result(first) ? 1 : -1;
    return is_result(first) ? strverscmp(first, second) : strcmp(first, second);
}

static void sort_names(StringList names)
{
    if (names.count)
        qsort((void *)names.items, (size_t)names.count, sizeof *names.items, compare_names);
}

/* The names of the arrays that an edge leads into, at any depth but that of nested graphs. */
static void find_written(Reader *reader, const json_t *block, Table *written)
{
    const json_t *nodes = document_field(block, "nodes"), *edges = document_field(block, "edges");
    const json_t *branches = document_field(block, "branches");
    bool is_state = strcmp(document_kind(block), "SDFGState") == 0;
    for (int k = 0; is_state && k < document_length(edges); k++) {
        const json_t *to = document_field(document_item(edges, k), "dst");
        const json_t *node = document_item(nodes, document_reference(to, document_length(nodes)));
        const char *name = document_string(document_attribute(node, "data"));
        table_put_text(reader->scratch, written, name, name);
    }
    for (int k = 0; !is_state && k < document_length(nodes); k++)
        find_written(reader, document_item(nodes, k), written);
    for (int k = 0; k < document_length(branches); k++)
        find_written(reader, document_item(document_item(branches, k), 1), written);
}

/* A symbol that alone decides an extent is a size. */
static void mark_sizes(const Index *extent)
{
    if (extent->term_count != 1 || extent->terms->coefficient < 0 || extent->constant > 1)
        return;
    const Atom *atom = extent->terms->atom;
    if (atom->symbol)
        atom->symbol->is_size = true;
    for (int k = 0; atom->kind == ATOM_PRODUCT && k < atom->operand_count; k++)
        mark_sizes(atom->operands[k]);
}

static StringList argument_names(Reader *reader, const json_t *sdfg)
{
    const json_t *listed = document_attribute(sdfg, "arg_names");
    json_t *arrays = document_attribute(sdfg, "_arrays"), *descriptor;
    StringList names = {0}, others = {0};
    const char *name;
    for (int k = 0; k < document_length(listed); k++)
        vector_push(reader->scratch, &names, document_string(document_item(listed, k)));
    json_object_foreach(arrays, name, descriptor)
    {
        vector_push(reader->scratch, &others, name);
    }
    sort_names(others);
    for_each (other, others)
        vector_push(reader->scratch, &names, *other);
    return names;
}

void dace_declare_arguments(Reader *reader)
{
    const json_t *sdfg = reader->document;
    Table written = {0}, declared = {0};
    find_written(reader, sdfg, &written);
    StringList names = argument_names(reader, sdfg);
    /* Scalars first, since shapes may use them. */
    for (int pass = 0; pass < 2; pass++) {
        for_each (name, names) {
            Container *container = dace_container(reader, *name);
            if (!container || !container->descriptor || table_get_text(&declared, *name) ||
                json_is_true(document_attribute(container->descriptor, "transient")) ||
                (pass == 0 && strcmp(document_kind(container->descriptor), "Scalar") != 0))
                continue;
            Variable *parameter =
                dace_bind_parameter(reader, container, table_get_text(&written, *name));
            table_put_text(reader->scratch, &declared, *name, parameter);
            for (int k = 0; k < parameter->rank; k++)
                mark_sizes(parameter->shape[k]);
        }
    }
    for_each (name, names) {
        Variable *parameter = table_get_text(&declared, *name);
        if (!parameter && !dace_container(reader, *name) &&
            document_field(document_attribute(sdfg, "symbols"), *name))
            parameter = dace_free_symbol(reader, *name);
        if (parameter && !table_get(&reader->declared, parameter)) {
            vector_push(reader->arena, &reader->graph->parameters, parameter);
            table_put(reader->scratch, &reader->declared, parameter, parameter);
        }
    }
    dace_find_assigned(reader, sdfg);
}

/* An assigned symbol that is read first, or that gives an argument its shape, is passed in. */
void dace_start_mutables(Reader *reader)
{
    Graph *graph = reader->graph;
    Effects effects = region_effects(reader->scratch, graph->body);
    for_each (access, effects.accesses) {
        const char *name = table_get(&reader->own_mutables, access->array);
        if (!name)
            continue;
        table_put(reader->scratch, &reader->own_mutables, access->array, NULL);
        if (!access_reads(access) && !table_get_text(&reader->free_symbols, name))
            continue;
        const Expr *given = expr_variable(reader->arena, dace_free_symbol(reader, name));
        Assignment start = {.target = expr_variable(reader->arena, access->array),
                            .value = dace_convert(reader, access->array->type, given),
                            .location = graph->location};
        region_prepend(graph, graph->body, tasklet_create(graph, access->array->name, start));
    }
}

typedef struct {
    Arena *arena;
    Table variables;
} Mentions;

static const Index *note_symbols(const Index *index, void *context)
{
    Mentions *mentions = context;
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (atom->symbol)
            table_put(mentions->arena, &mentions->variables, atom->symbol, atom->symbol);
        for (int k = 0; k < atom->operand_count; k++)
            note_symbols(atom->operands[k], context);
    }
    return index;
}

static const Expr *note_element(const Expr *element, void *context)
{
    Mentions *mentions = context;
    table_put(mentions->arena, &mentions->variables, element->variable, element->variable);
    return element;
}

void dace_declare_free_symbols(Reader *reader)
{
    Graph *graph = reader->graph;
    Mentions mentions = {.arena = reader->scratch};
    Rewriter visitor = {.arena = reader->arena,
                        .scratch = reader->scratch,
                        .on_index = note_symbols,
                        .on_element = note_element,
                        .context = &mentions};
    rewrite_region(&visitor, graph->body);
    for_each (parameter, graph->parameters)
        rewrite_shape(&visitor, *parameter);
    StringList names = {0};
    for_each (entry, reader->free_symbols.entries)
        if (table_get(&mentions.variables, entry->value) &&
            !table_get(&reader->declared, entry->value))
            vector_push(reader->scratch, &names, entry->key);
    sort_names(names);
    for_each (name, names)
        vector_push(reader->arena, &graph->parameters,
                    table_get_text(&reader->free_symbols, *name));
}
