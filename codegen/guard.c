/* The function that checks what a kernel assumes, and then calls it. */
#include "codegen/guard.h"

#include "graph/rewrite.h"

static bool is_in_memory(const Link *link)
{
    return link->role == LINK_GLOBAL || link->form != FORM_SCALAR;
}

/* What the graph does with the caller's memory behind one parameter. */
typedef struct {
    const Variable *parameter;
    const Link *link;
    bool is_written;
} Reach;

typedef VECTOR(Reach) ReachList;

static ReachList find_reaches(Arena *arena, const Graph *graph)
{
    Effects effects = region_effects(arena, graph->body);
    ReachList reaches = {0};
    for (int k = 0; k < graph->parameters.count; k++) {
        const Variable *parameter = graph->parameters.items[k];
        const Link *link = &graph->linkage->links.items[k];
        bool by_value = parameter->kind != VARIABLE_ARGUMENT;
        bool is_written = !by_value && !link->is_const && effects_write(&effects, parameter);
        bool is_touched =
            parameter->rank == 0 || !link->end || !index_equal(link->begin, link->end);
        if (is_in_memory(link) && is_touched)
            vector_push(arena, &reaches, (Reach){parameter, link, is_written});
    }
    return reaches;
}

static bool is_bounded(const Reach *reach)
{
    return reach->parameter->rank == 0 || reach->link->end;
}

/* C lets one object be reached as two types only if one is a character, or they differ in sign. */
static bool may_alias(const Reach *one, const Reach *other)
{
    Type left = type_component(one->parameter->type),
         right = type_component(other->parameter->type);
    if (one->link->is_restrict || other->link->is_restrict)
        return false;
    if (one->link->role == LINK_GLOBAL && other->link->role == LINK_GLOBAL &&
        one->link->form == FORM_ARRAY && other->link->form == FORM_ARRAY)
        return false;
    return left == right || type_size(left) == 1 || type_size(right) == 1 ||
           (type_is(left, CLASS_INTEGER) && type_is(right, CLASS_INTEGER) &&
            type_size(left) == type_size(right));
}

const char *guard_obstacle(Arena *arena, const Graph *graph)
{
    ReachList reaches = find_reaches(arena, graph);
    for_each (wild, reaches) {
        if (is_bounded(wild))
            continue;
        const char *name = wild->link->name;
        if (wild->link->form == FORM_ROW_TABLE && wild->is_written)
            return arena_format(arena,
                                "which rows of '%s' it touches is not known on entry, so they "
                                "cannot be checked for overlap",
                                name);
        for_each (other, reaches)
            if (other != wild && (wild->is_written || other->is_written) && may_alias(wild, other))
                return arena_format(arena,
                                    "how far it reaches into '%s' is not known on entry, so that "
                                    "may overlap '%s'\ndeclare '%s' with its extent, or `restrict`",
                                    name, other->link->name, name);
    }
    return NULL;
}

typedef struct {
    Arena *arena;
    const Graph *graph;
    Printer printer;
    Speller *speller;
    bool may_refuse;
} GuardPrinter;

static const char *name_of(GuardPrinter *guard, const Variable *variable)
{
    return spell_lookup(guard->speller, variable)->name;
}

static const char *index_code(GuardPrinter *guard, const Index *index)
{
    return spell_index(guard->speller, index).text;
}

static void refuse_if(GuardPrinter *guard, const char *condition)
{
    printer_line(&guard->printer, "if (%s)", condition);
    printer_line(&guard->printer, "    return false;");
    guard->may_refuse = true;
}

/* Memory comes as a bare pointer, to which C converts any other. Fills in each one's name. */
static const char *declare_parameters(GuardPrinter *guard, const char **pointers)
{
    Arena *arena = guard->arena;
    Text text = {.arena = arena};
    for_each (parameter, guard->graph->parameters)
        spell_declare(guard->speller, *parameter)->is_nonnegative = false;
    for (int k = 0; k < guard->graph->parameters.count; k++) {
        const Variable *parameter = guard->graph->parameters.items[k];
        const Link *link = &guard->graph->linkage->links.items[k];
        const char *type = support_type(parameter->type), *name = name_of(guard, parameter);
        bool by_value = parameter->kind != VARIABLE_ARGUMENT;
        text_append(&text, k ? ", " : "");
        if (by_value && !is_in_memory(link)) {
            text_format(&text, "%s %s", type, name);
            continue;
        }
        pointers[k] = name;
        if (by_value) {
            const char *wish = arena_format(arena, "%s_address", name);
            pointers[k] = spell_declare(guard->speller, symbol_create(arena, wish))->name;
            printer_line(&guard->printer, "const %s %s = (%s)*(const %s *)%s;", type, name, type,
                         c_type_name(link->type), pointers[k]);
        }
        bool is_const = by_value || link->is_const || link->form == FORM_ROW_TABLE;
        text_format(&text, "%svoid *%s", is_const ? "const " : "", pointers[k]);
    }
    return text.length ? text_string(&text) : "void";
}

static void check_requirements(GuardPrinter *guard)
{
    for_each (parameter, guard->graph->parameters)
        if ((*parameter)->is_size && type_is((*parameter)->type, CLASS_SIGNED))
            refuse_if(guard, arena_format(guard->arena, "%s < 0", name_of(guard, *parameter)));
    for_each (requirement, guard->graph->linkage->requirements)
        refuse_if(guard, spell_expr(guard->speller, expr_not(guard->arena, *requirement)).text);
}

static void print_scan(GuardPrinter *guard, const Scan *scan)
{
    Speller *speller = guard->speller;
    const Variable *array = guard->graph->parameters.items[scan->parameter];
    const char *least = spell_declare(speller, scan->least)->name;
    const char *greatest = spell_declare(speller, scan->greatest)->name;
    const char *condition =
        scan->condition ? spell_at(speller, spell_expr(speller, scan->condition), LEVEL_AND) : "";
    printer_line(&guard->printer, "int64_t %s = 0, %s = -1;", least, greatest);
    refuse_if(guard, arena_format(guard->arena, "%s%s!%s(%s, %s, %s, &%s, &%s)", condition,
                                  *condition ? " && " : "",
                                  overlap_measure(&speller->support, array->type),
                                  name_of(guard, array), index_code(guard, scan->begin),
                                  index_code(guard, scan->end), least, greatest));
    if (scan->from)
        refuse_if(guard, arena_format(guard->arena, "%s <= %s && (%s < %s || %s >= %s)", least,
                                      greatest, least, index_code(guard, scan->from), greatest,
                                      index_code(guard, scan->below)));
}

/* Those that measure only for the test of overlap are left to it. Returns how many it printed. */
static int check_limits(GuardPrinter *guard)
{
    const Linkage *linkage = guard->graph->linkage;
    int count = linkage->scans.count;
    while (count > 0 && !linkage->scans.items[count - 1].from)
        count--;
    for (int k = 0; k < count; k++)
        print_scan(guard, &linkage->scans.items[k]);
    return count;
}

static const char *span_code(GuardPrinter *guard, const Reach *reach, const char *pointer)
{
    Arena *arena = guard->arena;
    const Variable *array = reach->parameter;
    const char *rows = "-1";
    if (reach->link->form == FORM_ROW_TABLE)
        rows = index_code(guard, index_max(arena, array->shape[0], index_constant(arena, 0)));
    return arena_format(arena, "{%s, %s, %s, %d, %s, %s}", pointer,
                        array->rank ? index_code(guard, reach->link->begin) : "0",
                        array->rank ? index_code(guard, reach->link->end) : "1",
                        type_size(array->type), reach->is_written ? "true" : "false", rows);
}

/* An array with no bound is left out: `guard_obstacle` found that it cannot overlap. */
static void check_overlap(GuardPrinter *guard, const char **pointers, int scanned)
{
    const Linkage *linkage = guard->graph->linkage;
    ReachList reaches = find_reaches(guard->arena, guard->graph), checked = {0};
    bool has_write = false, has_table = false;
    for_each (reach, reaches) {
        if (!is_bounded(reach))
            continue;
        vector_push(guard->arena, &checked, *reach);
        has_write |= reach->is_written;
        has_table |= reach->link->form == FORM_ROW_TABLE;
    }
    if (!has_write || (checked.count < 2 && !has_table))
        return;
    for (int k = scanned; k < linkage->scans.count; k++)
        print_scan(guard, &linkage->scans.items[k]);
    Support *support = &guard->speller->support;
    const char *spans = spell_declare(guard->speller, symbol_create(guard->arena, "spans"))->name;
    printer_line(&guard->printer, "const %s %s[] = {", overlap_span_type(support), spans);
    for_each (reach, checked)
        printer_line(&guard->printer, "    %s,",
                     span_code(guard, reach, pointers[reach->link - linkage->links.items]));
    printer_line(&guard->printer, "};");
    refuse_if(guard, arena_format(guard->arena, "!%s(%s, %d)", overlap_test(support, has_table),
                                  spans, checked.count));
}

static void call_kernel(GuardPrinter *guard, const Kernel *kernel)
{
    Text call = {.arena = guard->arena};
    bool is_punned = false;
    for (int k = 0; k < guard->graph->parameters.count; k++) {
        const Variable *parameter = guard->graph->parameters.items[k];
        const Link *link = &guard->graph->linkage->links.items[k];
        text_append(&call, k ? ", " : "");
        if (parameter->kind == VARIABLE_ARGUMENT) {
            bool is_table = link->form == FORM_ROW_TABLE;
            text_format(&call, "(%s *)", is_table ? "void" : support_type(parameter->type));
            is_punned |= link->type == C_LONG_LONG || link->type == C_UNSIGNED_LONG_LONG;
        }
        text_append(&call, name_of(guard, parameter));
        if (link->origin)
            text_format(
                &call, " + %s",
                spell_at(guard->speller, spell_index(guard->speller, link->origin), LEVEL_PRODUCT));
    }
    if (!is_punned) {
        printer_line(&guard->printer, "return %s(%s) == 0;", kernel->name, text_string(&call));
        return;
    }
    const char *barrier = "__asm__ __volatile__(\"\" ::: \"memory\");";
    printer_line(&guard->printer, "/* To a compiler, a long long is never a long. */");
    printer_line(&guard->printer, "%s", barrier);
    printer_line(&guard->printer, "const int weir_status = %s(%s);", kernel->name,
                 text_string(&call));
    printer_line(&guard->printer, "%s", barrier);
    printer_line(&guard->printer, "return weir_status == 0;");
}

Guard guard_print(Arena *arena, const Graph *graph, KernelStyle style, Support *support, Text *out)
{
    graph = graph_clone(arena, graph);
    for (int k = 0; k < graph->parameters.count; k++)
        graph->parameters.items[k]->is_row_table =
            graph->linkage->links.items[k].form == FORM_ROW_TABLE;
    Kernel *kernel = kernel_create(arena, graph, style, support);
    kernel_print(kernel, out);

    GuardPrinter guard = {.arena = arena, .graph = graph, .printer = {.arena = arena, .depth = 1}};
    guard.speller = &guard.printer.speller;
    *guard.speller = (Speller){.arena = arena,
                               .program = &kernel->program,
                               .support = *support,
                               .names = {.arena = arena, .is_reserved = reserved_for_variables}};
    const char **pointers = arena_array(arena, const char *, graph->parameters.count + 1);
    const char *parameters = declare_parameters(&guard, pointers);
    check_requirements(&guard);
    int scanned = check_limits(&guard);
    if (!style.may_overlap)
        check_overlap(&guard, pointers, scanned);
    call_kernel(&guard, kernel);
    *support = guard.speller->support;

    const char *name =
        file_scope_name(style.scope, graph->name, style.may_overlap ? "plainly" : "checked");
    text_append(out, "\n/* Returns false, having done nothing, if the kernel cannot run. */\n");
    printer_fill(out, 0, arena_format(arena, "static bool %s(%s)", name, parameters));
    text_append(out, "{\n");
    printer_flush(guard.printer.lines, out);
    text_append(out, "}\n");
    return (Guard){name, guard.may_refuse || kernel->program.slots.count > 0};
}

const char *guard_call(Arena *arena, const Graph *graph, Guard guard, const char *const *names)
{
    Text call = {.arena = arena};
    text_format(&call, "%s(", guard.name);
    for (int k = 0; k < graph->parameters.count; k++) {
        const Link *link = &graph->linkage->links.items[k];
        if (link->role == LINK_PRESENCE) {
            text_format(&call, ", %s != 0", names[linkage_parameter(graph->linkage, link->name)]);
            continue;
        }
        bool by_address = link->role != LINK_PARAMETER && link->form == FORM_SCALAR;
        text_format(&call, "%s%s%s", k ? ", " : "", by_address ? "&" : "", names[k]);
    }
    text_append(&call, ")");
    return text_string(&call);
}

const Link *guard_result(const Graph *graph)
{
    for_each (link, graph->linkage->links)
        if (link->role == LINK_RESULT)
            return link;
    return NULL;
}
