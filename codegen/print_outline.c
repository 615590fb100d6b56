/* Printing outlined functions, and their calls. */
#include "codegen/printer.h"

typedef struct {
    const char *name;
    VECTOR(Capture) captures;
} Outlined;

const char *printer_parameter(Arena *arena, const Variable *variable, const char *name,
                              bool is_pointer, bool is_written, const char *restrict_word)
{
    const char *type = support_type(variable->type);
    if (!is_pointer)
        return arena_format(arena, "%s %s", type, name);
    return arena_format(arena, "%s%s *%s%s%s%s", is_written ? "" : "const ", type,
                        variable->is_row_table ? "const *" : "", restrict_word,
                        *restrict_word ? " " : "", name);
}

/* The scalars from outside that the function writes become pointers. */
static void set_references(Printer *printer, const Summary *summary, bool is_reference)
{
    for_each (entry, summary->usages.entries) {
        const Usage *usage = entry->value;
        if (usage->is_written && !tree_is_in_memory(usage->array) &&
            !table_get(&summary->inside, usage->array))
            spell_lookup(&printer->speller, usage->array)->is_reference = is_reference;
    }
}

static Outlined *define_function(Printer *printer, const Statement *outline, const Summary *summary,
                                 const char *name)
{
    Arena *arena = printer->arena;
    Speller *speller = &printer->speller;
    LineList caller = printer->lines;
    int depth = printer->depth;
    Table captures = {0};
    printer->lines = (LineList){0};
    printer->depth = 1;
    speller->captures = &captures;
    set_references(printer, summary, true);
    int scope = names_enter(&speller->names);
    printer_statements(printer, outline->body);
    names_leave(&speller->names, scope);
    set_references(printer, summary, false);
    speller->captures = NULL;

    Outlined *function = arena_new(arena, Outlined);
    function->name = name;
    for (int arrays = 0; arrays < 2; arrays++)
        for_each (entry, captures.entries)
            if (tree_is_in_memory(entry->key) == arrays)
                vector_push(arena, &function->captures, *(const Capture *)entry->value);

    Text head = {.arena = arena};
    text_format(&head, "static inline void %s(", name);
    for_each (capture, function->captures)
        text_format(&head, "%s%s", capture == function->captures.items ? "" : ", ",
                    printer_parameter(arena, capture->variable,
                                      spell_lookup(speller, capture->variable)->name,
                                      tree_is_in_memory(capture->variable) || capture->is_written,
                                      capture->is_written, "restrict"));
    text_append(&head, function->captures.count ? ")" : "void)");
    text_append(&printer->functions, "\n");
    printer_fill(&printer->functions, 0, text_string(&head));
    text_append(&printer->functions, "{\n");
    printer_flush(printer->lines, &printer->functions);
    text_append(&printer->functions, "}\n");
    printer->lines = caller;
    printer->depth = depth;
    return function;
}

void printer_outline(Printer *printer, const Statement *outline)
{
    Arena *arena = printer->arena;
    Speller *speller = &printer->speller;
    Summary summary = summary_of(arena, outline->body);
    /* Modes share a function unless they protect its updates differently. */
    Mode mode = printer_needs_atomic(printer, summary.protection) ? printer->mode : MODE_SERIAL;
    const Outlined *function = table_get(&printer->outlines[mode], outline);
    if (!function) {
        const char *name = spell_lookup(speller, outline->variable)->name;
        if (mode != MODE_SERIAL)
            name =
                arena_format(arena, "weir_%s_%s", mode == MODE_COPIES ? "shared" : "atomic", name);
        function = define_function(printer, outline, &summary, name);
        table_put(arena, &printer->outlines[mode], outline, function);
    }
    Text call = {.arena = arena};
    for_each (capture, function->captures) {
        Variable *variable = capture->variable;
        spell_use(speller, variable, capture->is_written);
        text_format(&call, "%s%s%s", call.length ? ", " : "",
                    capture->is_written && !tree_is_in_memory(variable) ? "&" : "",
                    spell_use(speller, variable, false));
    }
    printer_line(printer, "%s(%s);", function->name, text_string(&call));
}
