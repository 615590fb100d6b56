/* The pipeline from a graph to C, and the frame of the generated files. */
#include "codegen/codegen.h"

#include "codegen/openmp.h"
#include "codegen/passes.h"
#include "codegen/printer.h"

#include <inttypes.h>

static void build_tree(Program *program)
{
    Analysis *analysis = analysis_create(program->arena);
    analysis_want_witnesses(analysis, false);
    tree_from_graph(program);
    threads_assign(program, analysis);
    lanes_assign(program, analysis);
    hoist_values(program);
    memory_place(program);
    registers_assign(program);
    tiles_split(program);
    vectors_expand(program);
    outline_loops(program);
}

/* Names at file scope, and the parameters, which get the first choice. */
static void declare_names(Printer *printer, const Program *program)
{
    Speller *speller = &printer->speller;
    const Graph *graph = program->graph;
    for_each (function, graph->functions)
        names_bind_function(&speller->names, (*function)->name, *function);
    for_each (parameter, graph->parameters)
        spell_declare(speller, *parameter);
    names_bind(&speller->names, graph->name, symbol_create(printer->arena, graph->name));
    for_each (constant, graph->constants)
        spell_declare(speller, *constant);
    for_each (outline, program->outlines)
        spell_declare(speller, (*outline)->variable);
}

static void print_size_check(Printer *printer, const Graph *graph)
{
    Text test = {.arena = printer->arena};
    for_each (parameter, graph->parameters) {
        printer_excuse(printer, spell_lookup(&printer->speller, *parameter));
        if ((*parameter)->is_size && type_is((*parameter)->type, CLASS_SIGNED))
            text_format(&test, "%s%s < 0", test.length ? " || " : "",
                        spell_use(&printer->speller, *parameter, false));
    }
    if (test.length) {
        printer_line(printer, "if (%s)", text_string(&test));
        printer_line(printer, "    return 1;");
    }
}

static Variable *new_local(Printer *printer, const char *name)
{
    Variable *local = symbol_create(printer->arena, name);
    spell_declare(&printer->speller, local);
    return local;
}

/* Returns the bytes that the slot takes. */
static const char *print_slot(Printer *printer, const Slot *slot)
{
    Arena *arena = printer->arena;
    Speller *speller = &printer->speller;
    const char *bytes =
        arena_format(arena, "%s(%s)", support_helper(&speller->support, HELPER_ALIGN, TYPE_VOID),
                     spell_bytes(speller, slot->extents, slot->element_size));
    if (!slot->is_per_thread)
        return bytes;
    if (!slot->thread_count && !printer->threads) {
        printer->threads = new_local(printer, "threads");
        printer_line(printer, "const int %s = %s;", spell_use(speller, printer->threads, false),
                     openmp_thread_count(speller));
    }
    const char *slice = spell_declare(speller, slot->slice)->name;
    printer_line(printer, "const int64_t %s = %s;", slice, bytes);
    return arena_format(arena, "%s(%s, %s)",
                        support_helper(&speller->support, HELPER_PRODUCT, TYPE_VOID), slice,
                        slot->thread_count ? arena_format(arena, "%d", slot->thread_count)
                                           : spell_use(speller, printer->threads, false));
}

static void print_workspace(Printer *printer, const Program *program)
{
    Speller *speller = &printer->speller;
    const char *end = NULL;
    printer_line(printer, "%s", "");
    for_each (slot, program->slots) {
        if (end) {
            const char *offset = spell_declare(speller, (*slot)->offset)->name;
            printer_line(printer, "const int64_t %s = %s;", offset, end);
            end = offset;
        }
        const char *bytes = print_slot(printer, *slot);
        end =
            end ? arena_format(printer->arena, "%s(%s, %s)",
                               support_helper(&speller->support, HELPER_SUM, TYPE_VOID), end, bytes)
                : bytes;
    }
    printer->workspace = new_local(printer, "workspace");
    const char *name = spell_use(speller, printer->workspace, false);
    printer_line(printer, "char *%s = %s(%s);", name,
                 support_helper(&speller->support, HELPER_ALLOCATE, TYPE_VOID), end);
    printer_line(printer, "if (!%s)", name);
    printer_line(printer, "    return 1;");
}

static void print_kernel_body(Printer *printer, const Program *program)
{
    Speller *speller = &printer->speller;
    printer->depth = 1;
    print_size_check(printer, program->graph);
    if (program->slots.count > 0 || program->status) {
        printer->exit = symbol_create(printer->arena, "done");
        support_define(
            &speller->support, "WEIR_ALIGNMENT",
            arena_format(printer->arena, "#define WEIR_ALIGNMENT %d\n", program->alignment));
    }
    if (program->slots.count > 0)
        print_workspace(printer, program);
    if (program->status)
        printer_line(printer, "int32_t %s = 0;", spell_declare(speller, program->status)->name);
    if (printer->lines.count > program->graph->parameters.count)
        printer_line(printer, "%s", "");

    printer_statements(printer, program->body);
    if (printer->exit && table_get(&printer->labels, printer->exit)) {
        printer->depth = 0;
        printer_line(printer, "%s:", printer_label(printer, printer->exit));
        printer->depth = 1;
    }
    if (printer->workspace)
        printer_line(printer, "free(%s);", spell_use(speller, printer->workspace, false));
    printer_line(printer, "return %s;",
                 program->status ? spell_use(speller, program->status, false) : "0");
}

static const char *signature(Printer *printer, const Graph *graph, const char *restrict_word)
{
    Text text = {.arena = printer->arena};
    text_format(&text, "int %s(", graph->name);
    for_each (parameter, graph->parameters) {
        const Spelling *spelling = spell_lookup(&printer->speller, *parameter);
        text_format(&text, "%s%s", parameter == graph->parameters.items ? "" : ", ",
                    printer_parameter(printer->arena, *parameter, spelling->name,
                                      (*parameter)->kind == VARIABLE_ARGUMENT, spelling->is_written,
                                      restrict_word));
    }
    text_append(&text, graph->parameters.count ? ")" : "void)");
    return text_string(&text);
}

static void print_constant(Printer *printer, const Variable *constant, Text *out)
{
    Speller *speller = &printer->speller;
    int64_t size = variable_constant_size(constant);
    Text text = {.arena = printer->arena};
    text_format(&text, "static const %s %s", support_type(constant->type),
                spell_lookup(speller, constant)->name);
    if (constant->rank > 0)
        text_format(&text, "[%" PRId64 "] = {%s", size > 0 ? size : 1, size > 0 ? "" : "0");
    else
        text_append(&text, " = ");
    for (int64_t i = 0; i < size; i++)
        text_format(&text, "%s%s", i ? ", " : "",
                    spell_literal(speller, constant->type, constant->data[i]).text);
    text_append(&text, constant->rank > 0 ? "};" : ";");
    text_append(out, "\n");
    printer_fill(out, 0, text_string(&text));
}

static void print_entry(Arena *arena, const Graph *graph, Text *out)
{
    Text call = {.arena = arena};
    text_format(&call, "return %s(", graph->name);
    for (int i = 0; i < graph->parameters.count; i++) {
        const Variable *parameter = graph->parameters.items[i];
        text_append(&call, i ? ", " : "");
        if (parameter->kind != VARIABLE_ARGUMENT)
            text_format(&call, "*(const %s *)", support_type(parameter->type));
        text_format(&call, "weir_arguments[%d]", i);
    }
    text_append(&call, ");");
    text_format(out, "\nint %s(void **weir_arguments)\n{\n", CODEGEN_ENTRY);
    if (graph->parameters.count == 0)
        text_append(out, "    (void)weir_arguments;\n");
    printer_fill(out, 1, text_string(&call));
    text_append(out, "}\n");
}

static const char *print_source(Arena *arena, Printer *printer, const Graph *graph, bool with_entry)
{
    Text out = {.arena = arena};
    text_format(&out,
                "/* %s, generated by weir. */\n"
                "#include <stdbool.h>\n"
                "#include <stdint.h>\n",
                graph->name);
    support_print(&printer->speller.support, &out);
    for_each (constant, graph->constants)
        if (spell_lookup(&printer->speller, *constant)->is_used)
            print_constant(printer, *constant, &out);
    text_format(&out, "%s\n", text_string(&printer->functions));
    printer_fill(&out, 0, signature(printer, graph, "restrict"));
    text_append(&out, "{\n");
    printer_flush(printer->lines, &out);
    text_append(&out, "}\n");
    support_print_end(&printer->speller.support, &out);
    if (with_entry)
        print_entry(printer->arena, graph, &out);
    return text_string(&out);
}

static const char *print_header(Arena *arena, Printer *printer, const Graph *graph)
{
    const char *name = graph->name;
    Text out = {.arena = arena};
    text_format(&out,
                "/* %s, generated by weir. */\n"
                "#ifndef WEIR_KERNEL_%s\n"
                "#define WEIR_KERNEL_%s\n\n"
                "#include <stdbool.h>\n"
                "#include <stdint.h>\n\n"
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
                name, name, name);
    if (reserved_by_library(name)) {
        text_append(&out, "#pragma GCC diagnostic push\n");
        support_print_quiet(QUIET_LIBRARY_NAME, &out);
    }
    text_append(&out, "/* Arrays must not overlap. Returns 0, or non-zero if a size is negative or "
                      "memory is short. */\n");
    printer_fill(&out, 0,
                 arena_format(printer->arena, "%s;", signature(printer, graph, "__restrict")));
    if (reserved_by_library(name))
        text_append(&out, "#pragma GCC diagnostic pop\n");
    text_append(&out, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return text_string(&out);
}

/* The kernel and external functions keep their names, so those must be free in C. */
static bool check_names(const Graph *graph, const Support *support, Diagnostics *diagnostics)
{
    const char *name = graph->name;
    if (!is_identifier(name) || reserved_by_language(name) || reserved_by_compiler(name) ||
        strcmp(name, CODEGEN_ENTRY) == 0 || strcmp(name, "weir_arguments") == 0)
        return report_error(diagnostics, graph->location,
                            "a C function cannot be called '%s'; rename the kernel", name);
    if (support_has(support, name))
        return report_error(diagnostics, graph->location,
                            "kernel '%s' has the name of a C function that it calls; rename it",
                            name);
    for_each (item, graph->functions) {
        const Function *function = *item;
        if (support_has(support, function->name) && reserved_by_language(function->name))
            return report_error(diagnostics, function->location,
                                "a C function cannot be called '%s'", function->name);
        if (support->clash && strcmp(support->clash, function->name) == 0)
            return report_error(diagnostics, function->location,
                                "the kernel needs C function '%s' with two different types",
                                function->name);
    }
    return true;
}

bool codegen_generate(Arena *arena, const Graph *graph, const CodegenOptions *options,
                      GeneratedCode *code, Diagnostics *diagnostics)
{
    Arena *scratch = arena_create(arena);
    Program program = {.arena = scratch, .graph = graph, .target = options->target};
    build_tree(&program);

    Names names = {.arena = scratch, .is_reserved = reserved_for_variables};
    Printer printer = {
        .arena = scratch,
        .speller = {.arena = scratch,
                    .program = &program,
                    .support.arena = scratch,
                    .names = names},
        .functions.arena = scratch,
        .label_names = names,
    };
    Support *support = &printer.speller.support;
    if (reserved_by_library(graph->name))
        support->quiet |= QUIET_LIBRARY_NAME;
    declare_names(&printer, &program);
    print_kernel_body(&printer, &program);

    bool is_named = check_names(graph, support, diagnostics);
    if (is_named) {
        code->source = print_source(arena, &printer, graph, options->with_entry);
        code->header = print_header(arena, &printer, graph);
    }
    arena_destroy(scratch);
    return is_named;
}
