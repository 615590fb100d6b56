/* The user's files as words and directives, in the order in which the preprocessor met them. */
#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY
#include <ctype.h>

/* The length of a backslash that joins two lines; else 0. */
static size_t splice_length(const char *at)
{
    if (*at != '\\')
        return 0;
    size_t length = 1 + strspn(at + 1, " \t\r");
    return at[length] == '\n' ? length + 1 : 0;
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (unsigned char)character >= 0x80;
}

static const char *skip_gap(const char *at, bool *starts_line)
{
    for (;;) {
        if (splice_length(at)) {
            at += splice_length(at);
        } else if (isspace((unsigned char)*at)) {
            *starts_line |= *at == '\n' || *at == '\r';
            at++;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '/' && at[1] == '/') {
            while (*at && *at != '\n' && *at != '\r')
                at += splice_length(at) ? splice_length(at) : 1;
        } else {
            return at;
        }
    }
}

static const char *skip_word(const char *at)
{
    char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first && *at != '\n')
            at += splice_length(at) ? splice_length(at) : *at == '\\' && at[1] ? 2 : 1;
        return at + (*at == first);
    }
    bool is_number = isdigit((unsigned char)first) || (first == '.' && isdigit((unsigned char)*at));
    if (!is_number && !is_word_character(first))
        return at + (first == '#' && *at == '#');
    while (is_word_character(*at) ||
           (is_number && (*at == '.' || ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))))
        at++;
    return at;
}

const char *source_find_word(const char *text, int number)
{
    bool starts_line = true;
    const char *at = skip_gap(skip_byte_order_mark(text), &starts_line);
    for (; *at && number > 0; number--)
        at = skip_gap(skip_word(at), &starts_line);
    return *at ? at : NULL;
}

Words source_split(Arena *arena, const char *text)
{
    Words words = {0};
    bool starts_line = true;
    for (const char *at = skip_byte_order_mark(text); *(at = skip_gap(at, &starts_line));) {
        const char *end = skip_word(at);
        vector_push(arena, &words,
                    (Word){.text = arena_substring(arena, at, (size_t)(end - at)),
                           .start = (size_t)(at - text),
                           .end = (size_t)(end - text),
                           .starts_line = starts_line});
        starts_line = false;
        at = end;
    }
    return words;
}

const char *words_text(Arena *arena, Words words)
{
    Text text = {.arena = arena};
    for (int i = 0; i < words.count; i++)
        text_format(&text, "%s%s",
                    i > 0 && words.items[i - 1].end < words.items[i].start ? " " : "",
                    words.items[i].text);
    return text_string(&text);
}

int source_find(const Source *source, size_t offset)
{
    int low = 0, high = source->words.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (source->words.items[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool directive_sets_arithmetic(const Directive *directive)
{
    return strcmp(directive->name, "pragma") == 0 &&
           (word_is(directive->words, 0, "STDC") || word_is(directive->words, 0, "float_control") ||
            (word_is(directive->words, 0, "clang") && word_is(directive->words, 1, "fp")));
}

static void remember(CReader *reader, const Directive *directive)
{
    if (directive->words.count == 0)
        return;
    Table *histories = &reader->preprocessed->histories;
    const char *name = directive->words.items[0].text;
    Directives *history = table_get_text(histories, name);
    if (!history) {
        history = arena_new(reader->arena, Directives);
        table_put_text(reader->arena, histories, name, history);
    }
    vector_push(reader->arena, history, directive);
}

/* A #define or #undef that holds from before the first line. */
static Directive *initial_directive(CReader *reader, const char *name, const char *text)
{
    Directive *directive = arena_new(reader->arena, Directive);
    *directive = (Directive){.name = name, .words = source_split(reader->arena, text)};
    remember(reader, directive);
    return directive;
}

static bool names_c90(const char *standard)
{
    static const char *const names[] = {"c89",   "c90",          "gnu89",
                                        "gnu90", "iso9899:1990", "iso9899:199409"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(standard, names[i]) == 0)
            return true;
    return false;
}

static void read_option(CReader *reader, const char *option)
{
    if (strncmp(option, "-std=", 5) == 0)
        reader->preprocessed->is_c90 = names_c90(option + 5);
    if (option[1] != 'D' && option[1] != 'U')
        return;
    int length = (int)strcspn(option + 2, "=");
    const char *value = option[2 + length] ? option + 3 + length : "1";
    initial_directive(reader, option[1] == 'D' ? "define" : "undef",
                      arena_format(reader->arena, "%.*s %s", length, option + 2, value));
    vector_push(reader->arena, &reader->preprocessed->texts, option);
}

/* The state of reading one file. */
typedef struct {
    CReader *reader;
    CXFile file;
    VECTOR(CSpan) skipped;
    int next_skipped;
    Group *group;
    bool is_skipping;
} Scanner;

static void read_source(CReader *reader, CXFile file, Group *group);

/* Offsets must not decrease from one call to the next. */
static bool was_skipped(Scanner *scanner, size_t offset)
{
    while (scanner->next_skipped < scanner->skipped.count &&
           scanner->skipped.items[scanner->next_skipped].end <= offset)
        scanner->next_skipped++;
    return scanner->next_skipped < scanner->skipped.count &&
           scanner->skipped.items[scanner->next_skipped].start < offset;
}

static void follow_include(Scanner *scanner, Directive *directive, size_t offset)
{
    CReader *reader = scanner->reader;
    const Clang *clang = &reader->clang;
    CXCursor cursor = clang->getCursor(
        reader->unit, clang->getLocationForOffset(reader->unit, scanner->file, (unsigned)offset));
    CXFile file =
        cursor.kind == CXCursor_InclusionDirective ? clang->getIncludedFile(cursor) : NULL;
    if (!file ||
        clang->Location_isInSystemHeader(clang->getLocationForOffset(reader->unit, file, 0)))
        return;
    read_source(reader, file, scanner->group);
    directive->included = table_get(&reader->preprocessed->sources, file);
}

/* `offset` is that of its `#`, and `next` that of the first word after it. */
static void obey(Scanner *scanner, Directive *directive, size_t offset, size_t next)
{
    Arena *arena = scanner->reader->arena;
    const char *name = directive->name;
    bool opens = strncmp(name, "if", 2) == 0;
    if (opens) {
        Group *group = arena_new(arena, Group);
        *group = (Group){.outer = scanner->group, .is_skipped = scanner->is_skipping};
        scanner->group = group;
    }
    Group *group = directive->group = scanner->group;
    if (group && (opens || strncmp(name, "el", 2) == 0)) {
        directive->is_skipped = group->is_skipped || group->has_taken;
        directive->is_taken = !directive->is_skipped && !was_skipped(scanner, next);
        group->has_taken |= directive->is_taken;
        scanner->is_skipping = !directive->is_taken;
        vector_push(arena, &group->branches, directive);
    } else if (group && strcmp(name, "endif") == 0) {
        scanner->is_skipping = group->is_skipped;
        scanner->group = group->outer;
    } else if (strcmp(name, "define") == 0 || strcmp(name, "undef") == 0) {
        remember(scanner->reader, directive);
    } else if (strncmp(name, "include", 7) == 0 && !scanner->is_skipping) {
        follow_include(scanner, directive, offset);
    } else if (word_is(directive->words, 1, "threadprivate")) {
        for_each (word, directive->words)
            table_put_text(arena, &scanner->reader->preprocessed->thread_private, word->text, word);
    }
}

static void find_skipped(Scanner *scanner)
{
    CReader *reader = scanner->reader;
    const Clang *clang = &reader->clang;
    CXSourceRangeList *list = clang->getSkippedRanges(reader->unit, scanner->file);
    for (unsigned i = 0; i < list->count; i++)
        vector_push(reader->arena, &scanner->skipped,
                    (CSpan){reader_place(reader, clang->getRangeStart(list->ranges[i])).offset,
                            reader_place(reader, clang->getRangeEnd(list->ranges[i])).offset});
    clang->disposeSourceRangeList(list);
}

static bool has_include_guard(const Source *source)
{
    const Directive *first = source->words.count > 0 ? source->words.items[0].directive : NULL;
    return first && (strncmp(first->name, "if", 2) == 0 || word_is(first->words, 0, "once"));
}

static void read_source(CReader *reader, CXFile file, Group *group)
{
    Preprocessed *all = reader->preprocessed;
    Source *source = table_get(&all->sources, file);
    if (source) {
        source->is_reread = !has_include_guard(source);
        return;
    }
    const char *text = reader->clang.getFileContents(reader->unit, file, NULL);
    source = arena_new(reader->arena, Source);
    source->text = text ? text : "";
    table_put(reader->arena, &all->sources, file, source);
    vector_push(reader->arena, &all->texts, source->text);
    Scanner scanner = {.reader = reader, .file = file, .group = group};
    find_skipped(&scanner);

    Words words = source_split(reader->arena, source->text);
    for (int i = 0, next; i < words.count; i = next) {
        Word word = words.items[i];
        word.group = scanner.group;
        word.time = all->time;
        word.is_skipped = scanner.is_skipping;
        bool is_directive = word.starts_line && word_is(words, i, "#");
        for (next = i + 1; is_directive && next < words.count && !words.items[next].starts_line;)
            word.end = words.items[next++].end;
        if (is_directive) {
            Directive *directive = arena_new(reader->arena, Directive);
            *directive =
                (Directive){.name = "", .time = ++all->time, .is_skipped = word.is_skipped};
            if (next > i + 1) {
                directive->name = words.items[i + 1].text;
                directive->words = (Words){.items = words.items + i + 2, .count = next - i - 2};
            }
            word.directive = directive;
            obey(&scanner, directive, word.start,
                 next < words.count ? words.items[next].start : word.end);
        }
        vector_push(reader->arena, &source->words, word);
    }
}

/* Where the user's files have a spare definition, as `#ifndef M_PI` gives, other options may bring
   it into force. So the system's definition is recorded as if it were an option. */
static enum CXChildVisitResult note_system_macro(CXCursor cursor, CXCursor parent,
                                                 CXClientData data)
{
    (void)parent;
    CReader *reader = data;
    if (cursor.kind != CXCursor_MacroDefinition || !reader_is_system(reader, cursor))
        return CXChildVisit_Continue;
    const char *name = reader_name(reader, cursor);
    table_put_text(reader->arena, &reader->preprocessed->system_macros, name, name);
    const Directives *history = table_get_text(&reader->preprocessed->histories, name);
    CXFile file =
        history ? reader_place(reader, reader->clang.getCursorLocation(cursor)).file : NULL;
    if (file && history->count == 1 && history->items[0]->is_skipped) {
        CSpan span = reader_span(reader, cursor);
        const char *text = reader->clang.getFileContents(reader->unit, file, NULL);
        initial_directive(reader, "define",
                          arena_substring(reader->arena, text + span.start, span.end - span.start));
    }
    return CXChildVisit_Continue;
}

const Preprocessed *reader_preprocessed(CReader *reader)
{
    if (reader->preprocessed)
        return reader->preprocessed;
    reader->preprocessed = arena_new(reader->arena, Preprocessed);
    for_each (option, reader->options)
        read_option(reader, *option);
    read_source(reader, reader->main_file, NULL);
    reader->clang.visitChildren(reader->clang.getTranslationUnitCursor(reader->unit),
                                note_system_macro, reader);
    return reader->preprocessed;
}

#endif
