/* Putting generated kernels into the C file that they came from. */
#include "frontend/c/splice.h"

#include "graph/linkage.h"

#include <ctype.h>

enum { LINE_WIDTH = 96 };

static bool is_late(const CAssumptions *assumptions, const char *name)
{
    for_each (late, assumptions->late_names)
        if (strcmp(*late, name) == 0)
            return true;
    return false;
}

/* The first callback of a graph, or of one nested in it, that is declared too late. */
static const char *late_callback(const CAssumptions *assumptions, const Graph *graph)
{
    for_each (function, graph->functions)
        if (is_late(assumptions, (*function)->name))
            return (*function)->name;
    for_each_node (node, graph->body) {
        const char *name = node->callee ? late_callback(assumptions, node->callee) : NULL;
        if (name)
            return name;
    }
    return NULL;
}

bool c_splice_can_name(Arena *arena, const CAssumptions *assumptions, const Graph *graph,
                       CRefusal *refusal)
{
    const char *name = assumptions->late_names.count ? late_callback(assumptions, graph) : NULL;
    for_each (link, graph->linkage->links)
        if (link->role == LINK_GLOBAL && is_late(assumptions, link->name))
            name = link->name;
    if (name)
        *refusal = (CRefusal){
            .construct = arena_format(arena, "a use of '%s', which is not in scope here", name),
            .way_round = "declare it above this function, and give no parameter its name"};
    return !name;
}

static bool is_mentioned(const CAssumptions *assumptions, const char *word)
{
    for_each (text, assumptions->texts)
        if (strstr(*text, word))
            return true;
    return false;
}

const char *c_splice_prefix(Arena *arena, const CAssumptions *assumptions, int *tried)
{
    const char *prefix;
    do
        prefix = ++*tried == 1 ? "weir_" : arena_format(arena, "weir%d_", *tried);
    while (is_mentioned(assumptions, prefix));
    return prefix;
}

static void write_joined(Text *out, StringList words, const char *joint, const char *line_break)
{
    size_t line_start = out->length;
    for (int i = 0; i < words.count; i++) {
        if (i > 0) {
            bool is_full = out->length - line_start + strlen(words.items[i]) > LINE_WIDTH - 12;
            text_format(out, "%s%s", joint, is_full ? line_break : " ");
            line_start = is_full ? out->length : line_start;
        }
        text_append(out, words.items[i]);
    }
}

static void write_expansion(Text *out, const CReplacement *replacement, const char *variable)
{
    const char *prefix = replacement->prefix;
    text_format(out, "    const char *%s%s = %sEXPANDED(", prefix, variable, prefix);
    write_joined(out, replacement->assumptions.uses, ",", "\n        ");
    text_append(out, ");\n");
}

/* The user's compiler expands the macros twice, as they are and as weir saw them, so that its own
   spacing and its own system macros are on both sides. It folds the comparison. */
static void write_macro_check(Text *out, const CReplacement *replacement)
{
    const char *prefix = replacement->prefix;
    text_format(out, "#define %sQUOTED(...) #__VA_ARGS__\n", prefix);
    text_format(out, "#define %sEXPANDED(...) %sQUOTED(__VA_ARGS__)\n", prefix, prefix);
    text_format(out, "static int %smacros_are_as_read(void)\n{\n", prefix);
    write_expansion(out, replacement, "now");
    for_each (macro, replacement->assumptions.macros)
        text_format(out, "#pragma push_macro(\"%s\")\n#undef %s\n#define %s\n", macro->name,
                    macro->name, macro->definition);
    write_expansion(out, replacement, "then");
    for_each (macro, replacement->assumptions.macros)
        text_format(out, "#pragma pop_macro(\"%s\")\n", macro->name);
    text_format(out, "    return __builtin_strcmp(%snow, %sthen) == 0;\n}\n\n", prefix, prefix);
}

static void write_prelude(Text *out, const CReplacement *replacement)
{
    const CAssumptions *assumptions = &replacement->assumptions;
    const char *name = replacement->function->name;
    text_format(out, "/* Written by weir for %s(), whose own body runs if a check fails. */\n",
                name);
    if (assumptions->conditions.count > 0) {
        text_append(out, "#if ");
        write_joined(out, assumptions->conditions, " &&", " \\\n    ");
        text_format(out, "\n#define %sIS_COMPILED\n", replacement->prefix);
    }
    if (assumptions->uses.count > 0)
        write_macro_check(out, replacement);
    for_each (word, replacement->identifiers)
        if (table_get_text(assumptions->user_names, *word))
            text_format(out, "#pragma push_macro(\"%s\")\n#undef %s\n", *word, *word);
    text_append(out, replacement->prelude);
    for_each (word, replacement->identifiers)
        if (table_get_text(assumptions->user_names, *word))
            text_format(out, "#pragma pop_macro(\"%s\")\n", *word);
    if (assumptions->conditions.count > 0)
        text_append(out, "#endif\n");
    text_format(out, "/* End of what weir wrote for %s(). */\n\n", name);
}

static void write_dispatch(Text *out, const CReplacement *replacement)
{
    bool is_conditional = replacement->assumptions.conditions.count > 0;
    bool has_macros = replacement->assumptions.uses.count > 0;
    if (is_conditional)
        text_format(out, "#ifdef %sIS_COMPILED\n", replacement->prefix);
    if (has_macros)
        text_format(out, "    if (%smacros_are_as_read()) {\n", replacement->prefix);
    for (const char *line = replacement->dispatch; *line;) {
        int length = (int)strcspn(line, "\n");
        text_format(out, "%s%.*s\n", has_macros && *line != '#' ? "    " : "", length, line);
        line += length + (line[length] == '\n');
    }
    text_append(out, has_macros ? "    }\n" : "");
    text_append(out, is_conditional ? "#endif\n" : "");
}

/* Only a program that can see its line numbers gets them back; otherwise a profiler or a debugger
   is better served by the true ones. */
static void write_line_mark(Text *out, const CAssumptions *assumptions, Location location)
{
    if (!is_mentioned(assumptions, "__LINE__") && !is_mentioned(assumptions, "assert"))
        return;
    text_format(out, "#line %d \"", location.line);
    for (const char *at = location.file; *at; at++)
        if (isalnum((unsigned char)*at) || strchr("./_- ", *at))
            text_append_bytes(out, at, 1);
        else
            text_format(out, "\\%03o", (unsigned char)*at);
    text_append(out, "\"\n");
}

/* Copies the file from `*copied` up to `offset`, then adds `lines` on lines of their own, with the
   file's kind of line ending. */
static void insert(const CFile *file, size_t *copied, size_t offset, const Text *lines, Text *out)
{
    const char *first_break = file->text + strcspn(file->text, "\r\n");
    const char *ending = strncmp(first_break, "\r\n", 2) == 0 ? "\r\n" : "\n";
    text_append_bytes(out, file->text + *copied, offset - *copied);
    *copied = offset;
    if (file->text + offset > skip_byte_order_mark(file->text) && file->text[offset - 1] != '\n')
        text_append(out, ending);
    for (const char *line = text_string(lines); *line;) {
        size_t length = strcspn(line, "\n");
        text_append_bytes(out, line, length);
        text_append(out, ending);
        line += length + (line[length] == '\n');
    }
}

void c_splice(const CFile *file, const CReplacement *replacements, int count, Text *out)
{
    size_t copied = 0;
    for (int i = 0; i < count; i++) {
        const CReplacement *replacement = &replacements[i];
        const CAssumptions *assumptions = &replacement->assumptions;
        if (!replacement->prelude)
            continue;
        Text before = {.arena = out->arena}, inside = {.arena = out->arena};
        write_prelude(&before, replacement);
        write_line_mark(&before, assumptions, assumptions->at_offset);
        insert(file, &copied, assumptions->offset, &before, out);

        size_t top = replacement->function->body_span.start + 1;
        size_t line_end = top + strspn(file->text + top, " \t\r");
        Location resumed = assumptions->at_body;
        if (file->text[line_end] == '\n') {
            top = line_end + 1;
            resumed.line++;
        }
        write_dispatch(&inside, replacement);
        write_line_mark(&inside, assumptions, resumed);
        insert(file, &copied, top, &inside, out);
    }
    text_append(out, file->text + copied);
}
