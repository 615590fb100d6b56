/* A graph that was read from C, as a file with one function of the same name and type. */
#include "codegen/guard.h"

typedef struct {
    Arena *arena;
    const Graph *graph;
    Speller speller;
    const char **names; /* of each link */
} Wrapper;

static bool check_globals(const Graph *graph, const Support *support, Diagnostics *diagnostics)
{
    for_each (link, graph->linkage->links) {
        if (link->role != LINK_GLOBAL)
            continue;
        if (link->is_static)
            return report_error(diagnostics, graph->location,
                                "'%s' uses the static variable '%s', which no other file can name\n"
                                "emit the whole C file instead",
                                graph->name, link->name);
        if (reserved_by_language(link->name) || reserved_by_entry(link->name) ||
            support_has(support, link->name) || strcmp(link->name, graph->name) == 0)
            return report_error(diagnostics, graph->location,
                                "a global variable cannot be called '%s' in generated code",
                                link->name);
    }
    return true;
}

/* Globals keep their names, so parameters give way. */
static void name_links(Wrapper *wrapper)
{
    Speller *speller = &wrapper->speller;
    const Graph *graph = wrapper->graph;
    for (int pass = 0; pass < 2; pass++)
        for (int k = 0; k < graph->parameters.count; k++) {
            const Link *link = &graph->linkage->links.items[k];
            bool is_global = link->role == LINK_GLOBAL;
            if (is_global != (pass == 0))
                continue;
            Spelling *spelling = spell_declare(speller, graph->parameters.items[k]);
            if (is_global) {
                spelling->name = link->name;
                names_bind(&speller->names, link->name, graph->parameters.items[k]);
            }
            wrapper->names[k] = spelling->name;
        }
}

/* A prototype need not say how long a row is, unless that is a constant. */
static const char *extent_code(Wrapper *wrapper, const Index *extent, bool is_prototype)
{
    Variable *symbol = index_as_symbol(extent);
    if (symbol)
        return spell_use(&wrapper->speller, symbol, false);
    if (is_prototype && !index_is_constant(extent, NULL))
        return "*";
    return spell_index(&wrapper->speller, extent).text;
}

static const char *declaration(Wrapper *wrapper, int position, bool is_prototype)
{
    const Link *link = &wrapper->graph->linkage->links.items[position];
    const char *name = wrapper->names[position];
    const char *qualifier = !link->is_restrict ? "" : is_prototype ? "__restrict " : "restrict ";
    Text text = {.arena = wrapper->arena};
    text_format(&text, "%s%s ", link->is_const ? "const " : "",
                link->type == C_BOOL ? "bool" : c_type_name(link->type));
    if (link->form == FORM_SCALAR || link->form == FORM_ARRAY)
        text_format(&text, "%s%s", name, link->form == FORM_ARRAY ? "[]" : "");
    else if (link->form == FORM_ROW_TABLE)
        text_format(&text, "*%s*%s%s", link->has_const_rows ? "const " : "", qualifier, name);
    else
        text_format(&text, link->row_extents.count ? "(*%s%s)" : "*%s%s", qualifier, name);
    for_each (extent, link->row_extents)
        text_format(&text, "[%s]", extent_code(wrapper, *extent, is_prototype));
    return text_string(&text);
}

static const char *signature(Wrapper *wrapper, bool is_prototype)
{
    const Graph *graph = wrapper->graph;
    const Link *result = guard_result(graph);
    Text parameters = {.arena = wrapper->arena};
    for (int k = 0; k < graph->parameters.count; k++)
        if (graph->linkage->links.items[k].role == LINK_PARAMETER)
            text_format(&parameters, "%s%s", parameters.length ? ", " : "",
                        declaration(wrapper, k, is_prototype));
    return arena_format(wrapper->arena, "%s %s(%s)", c_type_name(result ? result->type : C_VOID),
                        graph->name, parameters.length ? text_string(&parameters) : "void");
}

static void print_globals(Wrapper *wrapper, Text *out)
{
    const char *gap = "\n";
    for (int k = 0; k < wrapper->graph->parameters.count; k++)
        if (wrapper->graph->linkage->links.items[k].role == LINK_GLOBAL) {
            text_format(out, "%sextern %s;\n", gap, declaration(wrapper, k, false));
            gap = "";
        }
}

/* Tries the guards in turn. One with no name is left out. */
static void print_function(Wrapper *wrapper, const Guard guards[2], Text *out)
{
    Arena *arena = wrapper->arena;
    const Graph *graph = wrapper->graph;
    const Link *result = guard_result(graph);
    const char *variable = result ? wrapper->names[result - graph->linkage->links.items] : NULL;
    Text test = {.arena = arena};
    for (int k = 0; k < 2; k++)
        if (guards[k].name)
            text_format(&test, "%s!%s", test.length ? " && " : "",
                        guard_call(arena, graph, guards[k], wrapper->names));
    text_append(out, "\n");
    printer_fill(out, 0, signature(wrapper, false));
    text_append(out, "{\n");
    if (result)
        text_format(out, "    %s %s = 0;\n", c_type_name(result->type), variable);
    printer_fill(out, 1, arena_format(arena, "if (%s)", text_string(&test)));
    text_append(out, "        __builtin_abort();\n");
    if (result)
        text_format(out, "    return %s;\n", variable);
    text_append(out, "}\n");
}

static bool print_kernels(Wrapper *wrapper, Target target, Guard guards[2], Text *out,
                          Diagnostics *diagnostics)
{
    Arena *arena = wrapper->arena;
    const Graph *graph = wrapper->graph, *general = graph->linkage->general;
    Support *support = &wrapper->speller.support;
    FileScope scope = {.arena = arena};
    const char *obstacle = guard_obstacle(arena, graph);
    if (obstacle && !general)
        return report_error(diagnostics, graph->location, "'%s' cannot be called safely: %s",
                            graph->name, obstacle);
    if (obstacle)
        report(diagnostics, SEVERITY_NOTE, graph->location, "'%s' runs as it was written: %s",
               graph->name, obstacle);
    else
        guards[0] = guard_print(arena, graph, (KernelStyle){target, &scope, .may_overlap = false},
                                support, out);
    if (general && (obstacle || guards[0].may_refuse))
        guards[1] = guard_print(arena, general, (KernelStyle){target, &scope, .may_overlap = true},
                                support, out);
    return kernel_check_name(graph, support, diagnostics) &&
           kernel_check_functions(graph, support, diagnostics) &&
           (!general || kernel_check_functions(general, support, diagnostics)) &&
           check_globals(graph, support, diagnostics);
}

bool standalone_generate(Arena *arena, const Graph *graph, Target target, GeneratedCode *code,
                         Diagnostics *diagnostics)
{
    Arena *scratch = arena_create(arena);
    Wrapper wrapper = {
        .arena = scratch,
        .graph = graph,
        .speller = {.arena = scratch,
                    .support = {.arena = scratch},
                    .names = {.arena = scratch, .is_reserved = reserved_for_variables}},
        .names = arena_array(scratch, const char *, graph->parameters.count + 1),
    };
    Support *support = &wrapper.speller.support;
    support->quiet = reserved_by_library(graph->name) ? QUIET_LIBRARY_NAME : 0;
    Guard guards[2] = {{0}};
    Text functions = {.arena = scratch}, out = {.arena = arena};
    bool is_printed = print_kernels(&wrapper, target, guards, &functions, diagnostics);
    if (is_printed) {
        name_links(&wrapper);
        print_globals(&wrapper, &functions);
        print_function(&wrapper, guards, &functions);
        text_append(&out, codegen_source_head(scratch, graph->name));
        support_print(support, &out);
        text_append(&out, text_string(&functions));
        support_print_end(support, &out);
        code->source = text_string(&out);
        code->header = codegen_header(arena, graph->name, "Aborts if memory is short.",
                                      signature(&wrapper, true));
    }
    arena_destroy(scratch);
    return is_printed;
}
