/* The pipeline from a graph to one C function. */
#include "codegen/kernel.h"

#include "codegen/codegen.h"
#include "codegen/denormals.h"
#include "codegen/openmp.h"
#include "codegen/passes.h"

#include <inttypes.h>

const char *file_scope_name(FileScope *scope, const char *stem, const char *kind)
{
    const char *name = arena_format(scope->arena, "weir_%s_%s", stem, kind);
    for (int number = 2; table_get_text(&scope->taken, name); number++)
        name = arena_format(scope->arena, "weir_%s_%s_%d", stem, kind, number);
    table_put_text(scope->arena, &scope->taken, name, name);
    return name;
}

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
    regions_form(program);
    rings_name_slots(program);
    outline_loops(program);
}

/* Every other pass takes it that two arrays are two pieces of memory. */
static void build_plain_tree(Program *program)
{
    tree_from_graph(program);
    memory_place(program);
}

static void declare_in_file(Speller *speller, const Variable *variable, FileScope *scope,
                            const char *kind)
{
    Spelling *spelling = spell_declare(speller, variable);
    if (scope)
        spelling->name = file_scope_name(scope, spelling->name, kind);
}

/* Names at file scope, and the parameters, which get the first choice. */
static void declare_names(Printer *printer, const Program *program, FileScope *scope)
{
    Speller *speller = &printer->speller;
    const Graph *graph = program->graph;
    for_each (function, graph->functions)
        names_bind_function(&speller->names, (*function)->name, *function);
    for_each (parameter, graph->parameters)
        spell_declare(speller, *parameter);
    names_bind(&speller->names, graph->name, symbol_create(printer->arena, graph->name));
    for_each (constant, graph->constants)
        declare_in_file(speller, *constant, scope, "table");
    for_each (outline, program->outlines)
        declare_in_file(speller, (*outline)->variable, scope, "part");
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
    if (slot->condition)
        bytes =
            arena_format(arena, "%s ? %s : 0",
                         spell_at(speller, spell_expr(speller, slot->condition), LEVEL_AND), bytes);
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
                                           : printer_threads(printer, slot->thread_limit));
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

static void print_kernel_body(Printer *printer, const Program *program, bool is_guarded)
{
    Speller *speller = &printer->speller;
    printer->depth = 1;
    print_size_check(printer, program->graph);
    bool allocates = program->slots.count > 0 || program->status;
    if (allocates || denormals_are_flushed(printer))
        printer->exit = symbol_create(printer->arena, "done");
    if (allocates)
        support_align(&speller->support, program->alignment);
    if (program->slots.count > 0)
        print_workspace(printer, program);
    if (program->status)
        printer_line(printer, "int32_t %s = 0;", spell_declare(speller, program->status)->name);
    denormals_enter(printer);
    if (printer->lines.count > program->graph->parameters.count)
        printer_line(printer, "%s", "");

    printer_statements(printer, program->body);
    if (printer->exit && table_get(&printer->labels, printer->exit)) {
        printer->depth = 0;
        printer_line(printer, "%s:", printer_label(printer, printer->exit));
        printer->depth = 1;
    }
    denormals_leave(printer, NULL);
    if (printer->workspace)
        printer_line(printer, "free(%s);", spell_use(speller, printer->workspace, false));
    if (program->status && is_guarded) {
        printer_line(printer, "if (%s)", spell_use(speller, program->status, false));
        printer_line(printer, "    __builtin_abort();");
    }
    printer_line(printer, "return %s;",
                 program->status ? spell_use(speller, program->status, false) : "0");
}

const char *kernel_signature(Kernel *kernel, const char *restrict_word)
{
    Printer *printer = &kernel->printer;
    const Graph *graph = kernel->program.graph;
    Text text = {.arena = printer->arena};
    text_format(&text, "%sint %s(", kernel->style.scope ? "static " : "", kernel->name);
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

/* `restrict` would also promise that no callback reaches the arrays by another way. */
static bool has_arrays_to_itself(const Kernel *kernel)
{
    for_each (function, kernel->program.graph->functions)
        if ((*function)->hidden_count)
            return false;
    return !kernel->style.may_overlap;
}

void kernel_print(Kernel *kernel, Text *out)
{
    Printer *printer = &kernel->printer;
    for_each (constant, kernel->program.graph->constants)
        if (spell_lookup(&printer->speller, *constant)->is_used)
            print_constant(printer, *constant, out);
    text_format(out, "%s\n", text_string(&printer->functions));
    if (denormals_are_flushed(printer))
        text_append(out, "__attribute__((__noinline__))\n");
    printer_fill(out, 0, kernel_signature(kernel, has_arrays_to_itself(kernel) ? "restrict" : ""));
    text_append(out, "{\n");
    printer_flush(printer->lines, out);
    text_append(out, "}\n");
}

Kernel *kernel_create(Arena *arena, const Graph *graph, KernelStyle style, Support *support)
{
    Kernel *kernel = arena_new(arena, Kernel);
    kernel->style = style;
    kernel->name = !style.scope ? graph->name
                                : file_scope_name(style.scope, graph->name,
                                                  style.may_overlap ? "general" : "kernel");
    kernel->program = (Program){.arena = arena, .graph = graph, .target = style.target};
    (style.may_overlap ? build_plain_tree : build_tree)(&kernel->program);
    fences_place(&kernel->program);
    truths_find(&kernel->program);
    if (style.timed.count > 0)
        timers_place(&kernel->program, style.timed);

    Names names = {.arena = arena, .is_reserved = reserved_for_variables};
    kernel->printer = (Printer){
        .arena = arena,
        .speller = {.arena = arena,
                    .program = &kernel->program,
                    .support = *support,
                    .names = names},
        .functions.arena = arena,
        .label_names = names,
    };
    declare_names(&kernel->printer, &kernel->program, style.scope);
    print_kernel_body(&kernel->printer, &kernel->program, style.scope != NULL);
    *support = kernel->printer.speller.support;
    return kernel;
}

bool kernel_check_name(const Graph *graph, const Support *support, Diagnostics *diagnostics)
{
    const char *name = graph->name;
    if (!is_identifier(name) || reserved_by_language(name) || reserved_by_compiler(name) ||
        reserved_by_entry(name))
        return report_error(diagnostics, graph->location,
                            "a C function cannot be called '%s'; rename the kernel", name);
    if (support_has(support, name))
        return report_error(diagnostics, graph->location,
                            "kernel '%s' has the name of a C function that it calls; rename it",
                            name);
    return true;
}

bool kernel_check_functions(const Graph *graph, const Support *support, Diagnostics *diagnostics)
{
    for_each (item, graph->functions) {
        const Function *function = *item;
        if (support_has(support, function->name) &&
            (reserved_by_language(function->name) || reserved_by_entry(function->name)) &&
            strcmp(function->name, "__assert_fail") != 0)
            return report_error(diagnostics, function->location,
                                "a C function cannot be called '%s'", function->name);
        if (support->clash && strcmp(support->clash, function->name) == 0)
            return report_error(diagnostics, function->location,
                                "the kernel needs C function '%s' with two different types",
                                function->name);
    }
    return true;
}
