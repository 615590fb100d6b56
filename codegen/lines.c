/* Collecting lines of C, and fitting them to the page. */
#include "codegen/printer.h"

enum { PAGE_WIDTH = 100, INDENT = 4, DEEPEST_INDENT = 15, SHORTEST_PIECE = 20 };

void printer_line(Printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(printer->arena, format, arguments);
    va_end(arguments);
    vector_push(printer->arena, &printer->lines, (Line){.depth = printer->depth, .text = text});
}

void printer_excuse(Printer *printer, const Spelling *spelling)
{
    printer_line(printer, "(void)%s;", spelling->name);
    printer->lines.items[printer->lines.count - 1].unless_used = spelling;
}

/* The space at which to break: the last that fits, among those in the fewest brackets and after
   the loosest operator. 0 if the text fits or has none. */
static int find_break(const char *text, int width, bool is_directive)
{
    int best = 0, best_cost = 0, brackets = 0;
    bool is_quoted = false, is_escaped = false;
    for (int i = 1; text[0] && text[i]; i++) {
        if (i > width && best)
            return best;
        char before = text[i - 1];
        is_quoted ^= before == '"' && !is_escaped;
        is_escaped = before == '\\' && !is_escaped;
        if (is_quoted)
            continue;
        brackets += (before == '(' || before == '[') - (before == ')' || before == ']');
        bool follows_operator = i > 1 && text[i - 2] == ' ' && strchr("+-*/?:&|^", before);
        bool may_break = is_directive ? before == ')' || before == ','
                                      : before == ',' || before == ';' || follows_operator ||
                                            (i > 1 && strchr("&|", before));
        if (text[i] != ' ' || i < SHORTEST_PIECE || !may_break)
            continue;
        int cost =
            3 * brackets + (before == '*' || before == '/') + (before != ',' && before != ';');
        if (!best || cost <= best_cost) {
            best = i;
            best_cost = cost;
        }
    }
    return 0;
}

void printer_fill(Text *out, int depth, const char *text)
{
    bool is_directive = text[0] == '#';
    int indent = INDENT * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
    for (int piece = 0;; piece++) {
        int margin = text[0] ? indent + (piece ? 2 * INDENT : 0) : 0;
        int length = find_break(text, PAGE_WIDTH - margin - 2, is_directive);
        if (!length) {
            text_format(out, "%*s%s\n", margin, "", text);
            return;
        }
        text_format(out, "%*s%.*s%s\n", margin, "", length, text, is_directive ? " \\" : "");
        text += length + 1;
    }
}

void printer_flush(LineList lines, Text *out)
{
    for_each (line, lines)
        if (!line->unless_used || !line->unless_used->is_used)
            printer_fill(out, line->depth, line->text);
}
