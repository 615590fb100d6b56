/* The help for steps and docs/steps.md, both written from the table. */
#include "transforms/reference.h"

#include "transforms/example.h"
#include "viewer/view.h"

#include <ctype.h>
#include <inttypes.h>

enum { TERMINAL_WIDTH = 80, PAGE_WIDTH = 100 };

typedef struct {
    Text *out;
    Arena *scratch;
    bool is_markdown;
} Writer;

static void write_paragraph(Writer *writer, int indent, const char *text)
{
    int width = writer->is_markdown ? PAGE_WIDTH : TERMINAL_WIDTH, column = 0;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        /* In Markdown, these would start a list, a heading or a quotation. */
        bool may_break = !writer->is_markdown || !strchr("-+*#>=", *text);
        if (column > 0 && column + 1 + length > width && may_break) {
            text_append(writer->out, "\n");
            column = 0;
        }
        int gap = column > 0 ? 1 : indent;
        text_format(writer->out, "%*s%.*s", gap, "", length, text);
        column += gap + length;
        text += length + strspn(text + length, " \n");
    }
    text_append(writer->out, "\n");
}

static void write_code(Writer *writer, const char *text)
{
    text_append(writer->out, writer->is_markdown ? "\n```\n" : "\n");
    while (*text) {
        int length = (int)strcspn(text, "\n");
        text_format(writer->out, "%s%.*s\n", writer->is_markdown || !length ? "" : "    ", length,
                    text);
        text += length + (text[length] != '\0');
    }
    text_append(writer->out, writer->is_markdown ? "```\n" : "");
}

static const char *joined(Arena *arena, StringList words, const char *between, const char *last)
{
    Text text = {.arena = arena};
    for (int k = 0; k < words.count; k++) {
        if (k > 0)
            text_append(&text, k + 1 < words.count ? between : last);
        text_append(&text, words.items[k]);
    }
    return text_string(&text);
}

static const char *in_capitals(Arena *arena, const char *role)
{
    char *copy = arena_string(arena, role);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)(*letter == ' ' ? '_' : toupper((unsigned char)*letter));
    return copy;
}

static const char *kinds_text(Arena *arena, unsigned kinds)
{
    StringList names = {0};
    for (NodeKind kind = NODE_STATE; kind <= NODE_NESTED; kind++)
        if (KIND(kind) & kinds)
            vector_push(arena, &names, node_kind_name(kind));
    if (kinds & KIND_TRANSIENT)
        vector_push(arena, &names, "transient");
    return joined(arena, names, ", ", " or ");
}

static StringList choices_of(Arena *arena, const Parameter *parameter)
{
    static const char *const truths[] = {"true", "false", NULL};
    const char *const *choices = parameter->type == PARAMETER_BOOL ? truths : parameter->choices;
    StringList list = {0};
    while (choices[list.count])
        vector_push(arena, &list, choices[list.count]);
    return list;
}

static const char *placeholder(Arena *arena, const Parameter *parameter)
{
    static const char *const words[] = {
        [PARAMETER_INTEGER] = "N",      [PARAMETER_INTEGERS] = "N,...", [PARAMETER_NAME] = "NAME",
        [PARAMETER_NAMES] = "NAME,...", [PARAMETER_TEXT] = "TEXT",
    };
    if (parameter->type == PARAMETER_BOOL || parameter->type == PARAMETER_CHOICE)
        return joined(arena, choices_of(arena, parameter), "|", "|");
    return words[parameter->type];
}

static const char *values_text(Arena *arena, const Parameter *parameter)
{
    switch (parameter->type) {
    case PARAMETER_BOOL:
    case PARAMETER_CHOICE:
        return joined(arena, choices_of(arena, parameter), ", ", " or ");
    case PARAMETER_INTEGER:
    case PARAMETER_INTEGERS:
        return arena_format(arena, "%s from %" PRId64 " to %" PRId64,
                            parameter->type == PARAMETER_INTEGER ? "an integer" : "integers",
                            parameter->least, parameter->most);
    case PARAMETER_NAME:
        return "a name";
    case PARAMETER_NAMES:
        return "names";
    default:
        return "text";
    }
}

static void write_usage(Writer *writer, const Transform *transform)
{
    Arena *arena = writer->scratch;
    Text usage = {.arena = arena}, targets = {.arena = arena};
    text_append(&usage, transform->name);
    for (int k = 0; k < transform_slot_count(transform); k++) {
        const Slot *slot = &transform->pattern[k];
        const char *role = in_capitals(arena, slot->role);
        text_format(&usage, k == 0 && !transform->takes_graph ? " %s" : " [%s]", role);
        text_format(&targets, "%s is a %s. ", role, kinds_text(arena, slot->kinds));
    }
    for (const Parameter *parameter = transform->params; parameter && parameter->name; parameter++)
        text_format(&usage, parameter->is_required ? " %s=%s" : " [%s=%s]", parameter->name,
                    placeholder(arena, parameter));
    write_code(writer, text_string(&usage));
    text_append(writer->out, "\n");
    text_append(&targets, transform->description ? transform->description : "");
    write_paragraph(writer, 0, text_string(&targets));
}

static void write_parameter_row(Text *out, Arena *arena, const Parameter *parameter)
{
    text_format(out, "| `%s` | %s | ", parameter->name, values_text(arena, parameter));
    if (parameter->fallback)
        text_format(out, "`%s` ", parameter->fallback);
    text_append(out, parameter->is_required ? "required | " : "| ");
    for (const char *letter = parameter->summary; *letter; letter++)
        text_format(out, "%s%c", *letter == '|' ? "\\" : "", *letter);
    text_append(out, " |\n");
}

static void write_parameters(Writer *writer, const Parameter *parameter)
{
    if (!parameter || !parameter->name)
        return;
    text_append(writer->out,
                writer->is_markdown
                    ? "\n| parameter | values | default | meaning |\n|---|---|---|---|\n"
                    : "\nParameters:\n");
    for (; parameter->name; parameter++) {
        if (writer->is_markdown) {
            write_parameter_row(writer->out, writer->scratch, parameter);
            continue;
        }
        text_format(writer->out, "  %s: %s", parameter->name,
                    values_text(writer->scratch, parameter));
        if (parameter->fallback)
            text_format(writer->out, "; by default %s", parameter->fallback);
        text_append(writer->out, parameter->is_required ? "; required\n" : "\n");
        write_paragraph(writer, 6, parameter->summary);
    }
}

static void write_outline(Writer *writer, const char *title, StringList steps, const Graph *graph)
{
    Arena *arena = writer->scratch;
    Text outline = {.arena = arena};
    view_outline(graph, &outline);
    text_append(writer->out, "\n");
    write_paragraph(writer, 0,
                    arena_format(arena, steps.count ? "%s after `%s`:" : "%s%s:", title,
                                 joined(arena, steps, "`, `", "` and `")));
    write_code(writer, text_string(&outline));
}

static bool write_step(Text *out, const Transform *transform, bool is_markdown,
                       Diagnostics *diagnostics)
{
    Writer writer = {out, arena_create(out->arena), is_markdown};
    Example example;
    bool has_run = example_run(writer.scratch, transform, &example, diagnostics);
    if (has_run) {
        if (is_markdown)
            text_format(out, "\n### %s\n\n%c%s.\n", transform->name,
                        toupper((unsigned char)transform->summary[0]), transform->summary + 1);
        else
            text_format(out, "%s: %s\n", transform->name, transform->summary);
        write_usage(&writer, transform);
        write_parameters(&writer, transform->params);
        write_outline(&writer, "An example", example.preparation, example.before);
        write_outline(&writer, "The same", example.lines, example.after);
    }
    arena_destroy(writer.scratch);
    return has_run;
}

void reference_list(Text *out)
{
    int width = 0;
    for (int k = 0; k < transform_count(); k++)
        if ((int)strlen(transform_at(k)->name) > width)
            width = (int)strlen(transform_at(k)->name);
    for (int k = 0; k < transform_count(); k++) {
        const Transform *transform = transform_at(k);
        const char *group = transform_opens_group(transform);
        if (group)
            text_format(out, "%s%s:\n", k > 0 ? "\n" : "", group);
        text_format(out, "  %-*s  %s\n", width, transform->name, transform->summary);
    }
}

bool reference_step(const Transform *transform, Text *out, Diagnostics *diagnostics)
{
    return write_step(out, transform, false, diagnostics);
}

bool reference_page(Text *out, Diagnostics *diagnostics)
{
    text_append(
        out,
        "# Steps\n\n"
        "<!-- `make reference` writes this page from the steps in transforms/table.c. -->\n\n"
        "Every step that a [script](scripts.md) can use, with a graph before and after it as `weir view`\n"
        "prints them. `weir help STEP` prints one entry, and `weir match` lists where the steps apply.\n\n"
        "| group | step | what it does |\n|---|---|---|\n");
    for (int k = 0; k < transform_count(); k++) {
        const Transform *transform = transform_at(k);
        const char *group = transform_opens_group(transform);
        text_format(out, "| %s | [`%s`](#%s) | %s |\n", group ? group : "", transform->name,
                    transform->name, transform->summary);
    }
    for (int k = 0; k < transform_count(); k++) {
        const char *group = transform_opens_group(transform_at(k));
        if (group)
            text_format(out, "\n## %s\n", group);
        if (!write_step(out, transform_at(k), true, diagnostics))
            return false;
    }
    return true;
}
