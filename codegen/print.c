/* Statements of the loop tree as C. */
#include "codegen/codegen.h"
#include "codegen/denormals.h"
#include "codegen/openmp.h"
#include "codegen/printer.h"

#include <inttypes.h>

const char *printer_label(Printer *printer, const Variable *label)
{
    const char *name = table_get(&printer->labels, label);
    if (!name) {
        name = names_declare(
            &printer->label_names,
            symbol_create(printer->arena, reserved_escape(printer->arena, label->name)));
        table_put(printer->arena, &printer->labels, label, name);
    }
    return name;
}

bool printer_needs_atomic(const Printer *printer, Protection protection)
{
    return (protection == PROTECTION_ATOMIC && printer->mode != MODE_SERIAL) ||
           (protection == PROTECTION_COPY && printer->mode == MODE_ATOMICS);
}

static void print_assignment(Printer *printer, const Statement *assignment)
{
    Speller *speller = &printer->speller;
    Code value = spell_expr(speller, assignment->value);
    if (!assignment->target) {
        printer_line(printer, "%s%s;", expr_is_callback(assignment->value) ? "" : "(void)",
                     spell_at(speller, value, LEVEL_PREFIX));
        return;
    }
    Type type = assignment->target->type;
    value = spell_assigned(speller, assignment, support_type(type), value);
    if (printer_needs_atomic(printer, assignment->protection))
        printer_line(printer, "%s", openmp_protected_update(assignment->update, type));
    Code target = spell_element(speller, assignment->target, true);
    /* C does not order a call against the rest of an assignment. */
    if (expr_is_callback(assignment->value) &&
        (assignment->update || assignment->target->variable->rank > 0)) {
        const char *result = spell_declare(speller, symbol_create(printer->arena, "result"))->name;
        printer_line(printer, "const %s %s = %s;", support_type(type), result, value.text);
        value = (Code){result, LEVEL_ATOM};
    }
    printer_line(printer, "%s;", spell_update(speller, assignment->update, type, target, value));
}

static void print_scalar(Printer *printer, const Statement *declaration)
{
    Speller *speller = &printer->speller;
    const Variable *variable = declaration->variable;
    bool is_symbol = variable->kind == VARIABLE_SYMBOL;
    Code value = (is_symbol ? spell_for_index : spell_expr)(speller, declaration->value);
    if (declaration->aligned)
        value = spell_code(
            speller, LEVEL_SUM, "%s - %s(%s, %d)", value.text,
            support_define(
                &speller->support, "weir_misalignment",
                "#define weir_misalignment(element, lanes) \\\n"
                "    ((int)((__UINTPTR_TYPE__)&(element) / sizeof(element) % (lanes)))\n"),
            spell_element(speller, declaration->aligned, false).text, declaration->vector_width);
    Spelling *spelling = spell_declare(speller, variable);
    if (is_symbol && !declaration->aligned && declaration->value->kind == EXPR_INDEX)
        spelling->is_nonnegative = spell_is_nonnegative(speller, declaration->value->index);
    printer_line(printer, "%s%s %s = %s;", is_symbol ? "const " : "", support_type(variable->type),
                 spelling->name, value.text);
    printer_excuse(printer, spelling);
}

static const char *slot_address(Printer *printer, const Slot *slot)
{
    Speller *speller = &printer->speller;
    Text address = {.arena = printer->arena};
    text_append(&address, spell_use(speller, printer->workspace, false));
    if (slot != speller->program->slots.items[0])
        text_format(&address, " + %s", spell_use(speller, slot->offset, false));
    if (slot->is_per_thread && printer->mode != MODE_SERIAL)
        text_format(&address, " + %s * %s", openmp_thread_number(speller),
                    spell_use(speller, slot->slice, false));
    return text_string(&address);
}

static void print_heap_array(Printer *printer, const Statement *declaration, const char *name)
{
    Arena *arena = printer->arena;
    Speller *speller = &printer->speller;
    Type type = declaration->variable->type;
    const char *memory =
        spell_declare(speller, symbol_create(arena, arena_format(arena, "%s_memory", name)))->name;
    const char *allocate = support_helper(&speller->support, HELPER_ALLOCATE, TYPE_VOID);
    const char *release = support_helper(&speller->support, HELPER_RELEASE, TYPE_VOID);
    printer_line(printer, "__attribute__((cleanup(%s))) void *%s = %s(%s);", release, memory,
                 allocate, spell_bytes(speller, declaration->extents, type_size(type)));
    printer_line(printer, "%s *%s = %s;", support_type(type), name, memory);
    printer_block(printer, arena_format(arena, "if (!%s)", name), declaration->body);
}

void printer_declaration(Printer *printer, const Statement *declaration)
{
    const Variable *array = declaration->variable;
    if (declaration->place == PLACE_LOCAL) {
        print_scalar(printer, declaration);
        return;
    }
    const char *type = support_type(array->type);
    Spelling *spelling = spell_declare(&printer->speller, array);
    if (declaration->value) {
        bool is_written = declaration->place == PLACE_WRITTEN_ROW;
        printer_line(printer, "%s%s *%s = &%s;", is_written ? "" : "const ", type, spelling->name,
                     spell_element(&printer->speller, declaration->value, is_written).text);
    } else if (declaration->place == PLACE_STACK) {
        spelling->is_in_place = true;
        printer_line(printer, "_Alignas(%d) %s %s[%" PRId64 "];",
                     array->alignment > ARRAY_ALIGNMENT ? array->alignment : ARRAY_ALIGNMENT, type,
                     spelling->name, declaration->stack_size);
        printer_excuse(printer, spelling);
    } else if (declaration->place == PLACE_WORKSPACE) {
        const char *address = slot_address(printer, declaration->slot);
        printer_line(printer, strchr(address, '+') ? "%s *%s = (%s *)(%s);" : "%s *%s = (%s *)%s;",
                     type, spelling->name, type, address);
    } else {
        print_heap_array(printer, declaration, spelling->name);
    }
}

bool printer_uses_lanes(Printer *printer, const Statement *loop)
{
    return loop->is_vector &&
           !(printer->mode == MODE_ATOMICS &&
             printer_needs_atomic(printer, summary_of(printer->arena, loop->body).protection));
}

static bool is_strided(const Expr *element, const Variable *iterator)
{
    int last = element->variable->rank - 1;
    for (int axis = 0; axis < last; axis++)
        if (index_mentions(element->subscripts[axis], iterator))
            return true;
    int64_t stride = 0;
    return index_is_linear_in(element->subscripts[last], iterator, &stride) &&
           (stride > 1 || stride < -1);
}

/* In a vector that clang has cut in two, it gathers elements that it would otherwise shuffle. Other
   loops are better off cut, which keeps their remainders short. */
static bool needs_whole_vectors(Arena *arena, const Statement *loop)
{
    Summary summary = summary_of(arena, loop->body);
    for_each (entry, summary.usages.entries) {
        const Usage *usage = entry->value;
        int bytes = loop->vector_width * type_size(usage->array->type);
        for_each (touch, usage->touches)
            if (usage->array->rank > 0 && bytes > NARROW_VECTOR_BYTES &&
                is_strided(touch->element, loop->range.iterator))
                return true;
    }
    return false;
}

void printer_loop(Printer *printer, const Statement *loop, const char *directive)
{
    Speller *speller = &printer->speller;
    const Range *range = &loop->range;
    int64_t step = range->step->constant;
    if (loop->is_vector && loop->vector_width > 0)
        speller->support.has_wide_vectors |= needs_whole_vectors(printer->arena, loop);
    if (!directive && printer_uses_lanes(printer, loop))
        directive = openmp_lanes(speller, loop);
    if (directive)
        printer_line(printer, "%s", directive);

    int scope = names_enter(&speller->names);
    const char *begin = spell_index(speller, range->begin).text;
    const char *end = spell_at(speller, spell_index(speller, range->end), LEVEL_SUM);
    Spelling *iterator = spell_declare(speller, range->iterator);
    const char *name = iterator->name;
    iterator->is_nonnegative = spell_is_nonnegative(
        speller, step > 0 ? range->begin : index_offset(printer->arena, range->end, 1));
    const char *advance = step == 1 || step == -1
                              ? (step > 0 ? "++" : "--")
                              : arena_format(printer->arena, " %c= %" PRId64, step > 0 ? '+' : '-',
                                             step > 0 ? step : -step);
    printer_block(printer,
                  arena_format(printer->arena, "for (int64_t %s = %s; %s %c %s; %s%s)", name, begin,
                               name, step > 0 ? '<' : '>', end, name, advance),
                  loop->body);
    names_leave(&speller->names, scope);
}

/* Whether it is one C statement with no `else` to go astray. */
static bool needs_no_braces(const Printer *printer, StatementList body)
{
    const Statement *only = body.count == 1 ? body.items[0] : NULL;
    if (!only || only->comment)
        return false;
    if (only->kind == STATEMENT_ASSIGN)
        return !printer_needs_atomic(printer, only->protection) && !expr_is_callback(only->value);
    if (only->kind == STATEMENT_FOR)
        return !only->is_vector && needs_no_braces(printer, only->body);
    return only->kind == STATEMENT_OUTLINE ||
           (only->kind >= STATEMENT_BREAK && only->kind <= STATEMENT_GOTO);
}

static void print_indented(Printer *printer, StatementList body)
{
    /* A block that is all of a body needs no braces of its own. */
    if (body.count == 1 && body.items[0]->kind == STATEMENT_BLOCK && !body.items[0]->comment)
        body = body.items[0]->body;
    int scope = names_enter(&printer->speller.names);
    printer->depth++;
    printer_statements(printer, body);
    printer->depth--;
    names_leave(&printer->speller.names, scope);
}

void printer_block(Printer *printer, const char *header, StatementList body)
{
    /* Past the deepest indentation, compilers would find a body with no braces misleading. */
    bool is_bare = header[0] && printer->depth < 12 && needs_no_braces(printer, body);
    printer_line(printer, "%s%s", header, is_bare ? "" : header[0] ? " {" : "{");
    print_indented(printer, body);
    if (!is_bare)
        printer_line(printer, "}");
}

static const char *condition_header(Printer *printer, const char *keyword, const Expr *condition)
{
    return arena_format(printer->arena, "%s (%s)", keyword,
                        spell_expr(&printer->speller, condition).text);
}

static void print_branch(Printer *printer, const Statement *branch)
{
    if (branch->otherwise.count == 0) {
        printer_block(printer, condition_header(printer, "if", branch->condition), branch->body);
        return;
    }
    for (const char *keyword = "if";; keyword = "} else if") {
        printer_line(printer, "%s {", condition_header(printer, keyword, branch->condition));
        print_indented(printer, branch->body);
        if (branch->otherwise.count != 1 || branch->otherwise.items[0]->kind != STATEMENT_IF ||
            branch->otherwise.items[0]->comment)
            break;
        branch = branch->otherwise.items[0];
    }
    if (branch->otherwise.count > 0) {
        printer_line(printer, "} else {");
        print_indented(printer, branch->otherwise);
    }
    printer_line(printer, "}");
}

static void print_scope(Printer *printer, const Statement *block)
{
    bool declares = false;
    for_each (statement, block->body)
        declares |= (*statement)->kind == STATEMENT_DECLARE || tree_calls_back(*statement);
    if (declares)
        printer_block(printer, "", block->body);
    else
        printer_statements(printer, block->body);
}

/* In a region, the first thread keeps the time. */
static void print_mark(Printer *printer, const Statement *mark)
{
    const char *test =
        printer->company == COMPANY_REGION
            ? arena_format(printer->arena, "if (%s == 0) ", openmp_thread_number(&printer->speller))
            : "";
    printer_line(printer, "%s" CODEGEN_MARK "(" CODEGEN_MARK_CONTEXT ", %d, %d);", test,
                 mark->timer, mark->kind == STATEMENT_START);
}

static void print_statement(Printer *printer, const Statement *statement)
{
    if (statement->lane) {
        printer_vector(printer, statement);
        return;
    }
    switch (statement->kind) {
    case STATEMENT_ASSIGN:
        print_assignment(printer, statement);
        break;
    case STATEMENT_DECLARE:
        /* A compiler sees all of a local array, but not which of its accesses can happen. */
        if (statement->place != PLACE_LOCAL && !statement->value)
            printer->speller.support.quiet |=
                QUIET_UNWRITTEN |
                (variable_constant_size(statement->variable) >= 0 || statement->place == PLACE_STACK
                     ? QUIET_BOUNDS
                     : 0);
        printer_declaration(printer, statement);
        break;
    case STATEMENT_FOR:
        printer_loop(printer, statement, NULL);
        break;
    case STATEMENT_WHILE:
        printer_block(printer, condition_header(printer, "while", statement->condition),
                      statement->body);
        break;
    case STATEMENT_IF:
        print_branch(printer, statement);
        break;
    case STATEMENT_BLOCK:
        print_scope(printer, statement);
        break;
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        printer_line(printer, "%s;", statement->kind == STATEMENT_BREAK ? "break" : "continue");
        break;
    case STATEMENT_RETURN:
        if (printer->exit)
            printer_line(printer, "goto %s;", printer_label(printer, printer->exit));
        else
            printer_line(printer, "return 0;");
        break;
    case STATEMENT_GOTO:
        printer_line(printer, "goto %s;", printer_label(printer, statement->variable));
        break;
    case STATEMENT_LABEL:
        printer->depth--;
        printer_line(printer, "%s:;", printer_label(printer, statement->variable));
        printer->depth++;
        break;
    case STATEMENT_PARALLEL:
        printer_team(printer, statement);
        break;
    case STATEMENT_FENCE:
        printer_line(printer,
                     "__asm__ __volatile__(\"\" ::); /* gcc 12 vectorizes this wrongly. */");
        break;
    case STATEMENT_REGION:
        printer_region(printer, statement);
        break;
    case STATEMENT_FIRST:
        printer_first(printer, statement);
        break;
    case STATEMENT_BARRIER:
        if (printer->company == COMPANY_REGION)
            printer_line(printer, "%s", openmp_barrier());
        break;
    case STATEMENT_START:
    case STATEMENT_STOP:
        print_mark(printer, statement);
        break;
    case STATEMENT_OUTLINE:
        printer_outline(printer, statement);
        break;
    }
}

void printer_statements(Printer *printer, StatementList list)
{
    for_each (statement, list) {
        if ((*statement)->comment) {
            if (statement != list.items)
                printer_line(printer, "%s", "");
            printer_line(printer, "/* %s */", (*statement)->comment);
        }
        bool calls_back = tree_calls_back(*statement);
        if (calls_back)
            denormals_pause(printer);
        print_statement(printer, *statement);
        if (calls_back)
            denormals_resume(printer);
    }
}
