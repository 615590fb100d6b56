/* Printing the loops that threads share, and the regions around them. */
#include "codegen/denormals.h"
#include "codegen/openmp.h"
#include "codegen/printer.h"
#include "graph/print.h"

/* Operations that a private copy costs for each element: clearing it, and merging it in turn. */
#define COPY_COST 4

/* ---- Teams */

static const char *spell_work(Speller *speller, Work work)
{
    Text sum = {.arena = speller->arena};
    for_each (term, work) {
        text_format(&sum, "%s%s", sum.length ? " + " : "",
                    real_text(speller->arena, TYPE_F64, term->coefficient));
        for_each (count, term->counts)
            text_format(&sum, " * %s",
                        spell_at(speller, spell_index(speller, *count), LEVEL_PREFIX));
    }
    return sum.length ? text_string(&sum) : "0.0";
}

const char *printer_threads(Printer *printer, const Index *limit)
{
    Speller *speller = &printer->speller;
    if (!limit)
        return spell_use(speller, printer->threads, false);
    const Index *threads = index_symbol(printer->arena, printer->threads);
    return spell_at(speller, spell_index(speller, index_min(printer->arena, threads, limit)),
                    LEVEL_PREFIX);
}

static const char *team_size(Printer *printer, const Team *team)
{
    if (team->schedule.thread_count > 0)
        return arena_format(printer->arena, "%d", team->schedule.thread_count);
    return team->has_slices ? printer_threads(printer, team->thread_limit) : NULL;
}

/* When private copies fit and pay; NULL if they always do. */
static const char *copies_condition(Printer *printer, const Team *team)
{
    Speller *speller = &printer->speller;
    Text test = {.arena = printer->arena};
    for_each (copy, team->copies) {
        if (copy->declaration->place == PLACE_STACK)
            continue;
        const char *size = spell_at(speller, spell_index(speller, copy->size), LEVEL_PREFIX);
        text_format(&test, "%s%s <= %d && %s >= %d.0 * %s * %s", test.length ? " && " : "", size,
                    COPY_SIZE_LIMIT, spell_work(speller, team->work), COPY_COST, size,
                    team_size(printer, team));
    }
    return test.length ? text_string(&test) : NULL;
}

/* Clears the copy, or merges it into its array. */
static void print_sweep(Printer *printer, const Copy *copy, bool merges)
{
    Arena *arena = printer->arena;
    Speller *speller = &printer->speller;
    Type type = copy->array->type;
    int scope = names_enter(&speller->names);
    const char *k = spell_declare(speller, symbol_create(arena, "k"))->name;
    Code own = spell_code(speller, LEVEL_ATOM, "%s[%s]",
                          spell_use(speller, copy->declaration->variable, false), k);
    Code shared =
        spell_code(speller, LEVEL_ATOM, "%s[%s]", spell_use(speller, copy->array, true), k);
    if (merges)
        printer_line(printer, "%s", openmp_exclusive());
    printer_line(printer, "for (int64_t %s = 0; %s < %s; %s++)", k, k,
                 spell_at(speller, spell_index(speller, copy->size), LEVEL_SUM), k);
    printer->depth++;
    printer_line(
        printer, "%s;",
        merges ? spell_update(speller, copy->op, type, shared, own)
               : spell_update(speller, OP_NONE, type, own,
                              spell_literal(speller, type, operator_identity(copy->op, type))));
    printer->depth--;
    names_leave(&speller->names, scope);
}

/* Between two calls, the array's name spells its copy. */
static void swap_spellings(Printer *printer, const Copy *copy)
{
    Speller *speller = &printer->speller;
    Spelling *shared = spell_lookup(speller, copy->array);
    table_put(printer->arena, &speller->spellings, copy->array,
              spell_lookup(speller, copy->declaration->variable));
    table_put(printer->arena, &speller->spellings, copy->declaration->variable, shared);
}

/* The next line starts threads. Returns its number, for `end_threads`. */
static int begin_threads(Printer *printer)
{
    Speller *speller = &printer->speller;
    speller->imports = arena_new(printer->arena, Imports);
    speller->imports->first_number = speller->declaration_count;
    return printer->lines.count;
}

/* Hands the threads by value what they only read. Clang would take its address, and then fear in
   every loop of the function that a store changes it. */
static void end_threads(Printer *printer, int directive)
{
    Arena *arena = printer->arena;
    const Imports *imports = printer->speller.imports;
    StringList names = {0};
    for_each (entry, imports->used.entries) {
        const Spelling *spelling = entry->key;
        if (!spelling->is_in_place && !table_get(&imports->written, spelling))
            vector_push(arena, &names, spelling->name);
    }
    Line *line = &printer->lines.items[directive];
    line->text = arena_format(arena, "%s%s", line->text, openmp_by_value(arena, names));
    printer->speller.imports = NULL;
}

/* A region whose threads have more to do than their share of the loop. */
static void print_with_setup(Printer *printer, const Statement *parallel)
{
    Speller *speller = &printer->speller;
    Team team = *parallel->team;
    if (printer->mode != MODE_COPIES)
        team.copies.count = 0;
    const Statement *loop = parallel->body.items[0];
    denormals_pause(printer);
    const char *start = openmp_region(speller, team_size(printer, &team));
    int directive = begin_threads(printer);
    printer_line(printer, "%s", start);
    printer_line(printer, "{");
    printer->depth++;
    int scope = names_enter(&speller->names);
    Variable *outer_mode = denormals_enter(printer);
    for_each (copy, team.copies) {
        printer_declaration(printer, copy->declaration);
        print_sweep(printer, copy, false);
        swap_spellings(printer, copy);
    }
    printer_loop(printer, loop,
                 openmp_shared_loop(speller, parallel, printer_uses_lanes(printer, loop)));
    for_each (copy, team.copies) {
        swap_spellings(printer, copy);
        print_sweep(printer, copy, true);
    }
    denormals_leave(printer, outer_mode);
    names_leave(&speller->names, scope);
    printer->depth--;
    printer_line(printer, "}");
    end_threads(printer, directive);
    denormals_resume(printer);
}

static void print_own_team(Printer *printer, const Statement *parallel)
{
    const Statement *loop = parallel->body.items[0];
    const char *threads = team_size(printer, parallel->team);
    int directive = begin_threads(printer);
    printer_loop(printer, loop,
                 openmp_parallel_loop(&printer->speller, parallel, threads,
                                      printer_uses_lanes(printer, loop)));
    end_threads(printer, directive);
}

static void print_in_region(Printer *printer, const Statement *parallel)
{
    Arena *arena = printer->arena;
    const Statement *loop = parallel->body.items[0];
    Summary summary = summary_of(arena, parallel->body);
    StringList scalars = {0};
    for_each (entry, summary.usages.entries) {
        const Usage *usage = entry->value;
        if (!usage->is_written && table_get(&printer->team_scalars, usage->array))
            vector_push(arena, &scalars, spell_use(&printer->speller, usage->array, false));
    }
    const char *sharing =
        openmp_shared_loop(&printer->speller, parallel, printer_uses_lanes(printer, loop));
    printer_loop(printer, loop,
                 arena_format(arena, "%s%s", sharing, openmp_by_value(arena, scalars)));
}

static void print_version(Printer *printer, const Statement *parallel, Mode mode)
{
    const Statement *loop = parallel->body.items[0];
    Table labels = printer->labels;
    printer->labels = (Table){0};
    printer->mode = mode;
    if (mode == MODE_SERIAL)
        printer_loop(printer, loop, NULL);
    else if (printer->company == COMPANY_REGION)
        print_in_region(printer, parallel);
    else if ((mode == MODE_COPIES && parallel->team->copies.count > 0) ||
             denormals_are_flushed(printer))
        print_with_setup(printer, parallel);
    else
        print_own_team(printer, parallel);
    printer->mode = MODE_SERIAL;
    printer->labels = labels;
}

static void print_arm(Printer *printer, const char *header, const Statement *parallel, Mode mode)
{
    printer_line(printer, "%s {", header);
    printer->depth++;
    print_version(printer, parallel, mode);
    printer->depth--;
}

static const char *large_condition(Printer *printer, const Team *team)
{
    Arena *arena = printer->arena;
    support_define(&printer->speller.support, "WEIR_PARALLEL_WORK",
                   arena_format(arena,
                                "/* Loops with fewer operations than this stay on one thread. */\n"
                                "#ifndef WEIR_PARALLEL_WORK\n"
                                "#define WEIR_PARALLEL_WORK %d\n"
                                "#endif\n",
                                PARALLEL_WORK));
    return arena_format(arena, "%s >= WEIR_PARALLEL_WORK",
                        spell_work(&printer->speller, team->work));
}

/* Small work gets a loop of its own: even a team of one thread costs as much as a short loop. */
void printer_team(Printer *printer, const Statement *parallel)
{
    Arena *arena = printer->arena;
    const Team *team = parallel->team;
    const char *copies_pay = copies_condition(printer, team);
    if (printer->company != COMPANY_NONE || (!team->is_guarded && !copies_pay)) {
        print_version(printer, parallel,
                      printer->company == COMPANY_ALONE ? MODE_SERIAL : MODE_COPIES);
        return;
    }
    const char *is_large = team->is_guarded ? large_condition(printer, team) : NULL;
    print_arm(printer,
              arena_format(arena, "if (%s%s%s)", is_large ? is_large : "",
                           is_large && copies_pay ? " && " : "", copies_pay ? copies_pay : ""),
              parallel, MODE_COPIES);
    bool has_atomics = copies_pay && team->prefers_atomics;
    if (has_atomics)
        print_arm(printer, is_large ? arena_format(arena, "} else if (%s)", is_large) : "} else",
                  parallel, MODE_ATOMICS);
    if (is_large || !has_atomics)
        print_arm(printer, "} else", parallel, MODE_SERIAL);
    printer_line(printer, "}");
}

/* ---- Regions */

static void print_on_threads(Printer *printer, const Statement *region)
{
    Summary summary = summary_of(printer->arena, region->body);
    printer->team_scalars = (Table){0};
    for_each (entry, summary.usages.entries) {
        const Usage *usage = entry->value;
        if (usage->is_written && !tree_is_in_memory(usage->array) &&
            !table_get(&summary.inside, usage->array))
            table_put(printer->arena, &printer->team_scalars, usage->array, usage);
    }
    denormals_pause(printer);
    const char *start = openmp_region(&printer->speller, team_size(printer, region->team));
    int directive = begin_threads(printer);
    printer_line(printer, "%s", start);
    printer->company = COMPANY_REGION;
    if (region->body.count == 1 && !denormals_are_flushed(printer)) {
        printer_statements(printer, region->body);
    } else {
        printer_line(printer, "{");
        printer->depth++;
        int scope = names_enter(&printer->speller.names);
        Variable *outer_mode = denormals_enter(printer);
        printer_statements(printer, region->body);
        denormals_leave(printer, outer_mode);
        names_leave(&printer->speller.names, scope);
        printer->depth--;
        printer_line(printer, "}");
    }
    end_threads(printer, directive);
    denormals_resume(printer);
}

void printer_region(Printer *printer, const Statement *region)
{
    if (!region->team->is_guarded) {
        print_on_threads(printer, region);
    } else {
        printer_line(printer, "if (%s) {", large_condition(printer, region->team));
        printer->depth++;
        print_on_threads(printer, region);
        printer->depth--;
        printer->company = COMPANY_ALONE;
        printer_line(printer, "} else {");
        printer->depth++;
        printer_statements(printer, region->body);
        printer->depth--;
        printer_line(printer, "}");
    }
    printer->company = COMPANY_NONE;
}

void printer_first(Printer *printer, const Statement *first)
{
    if (printer->company == COMPANY_ALONE)
        printer_statements(printer, first->body);
    else
        printer_block(
            printer,
            arena_format(printer->arena, "if (%s == 0)", openmp_thread_number(&printer->speller)),
            first->body);
}
