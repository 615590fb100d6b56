/* Whether a function's OpenMP directives may be ignored. They may where running on one thread and
   running without them are the same thing. */
#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY

typedef struct {
    CReader *reader;
    CXCursor cursor;
    CXFile file;
    const Source *source;
    int first, end; /* its words */
} Function;

static bool is_openmp(const Word *word)
{
    return word->directive && !word->is_skipped && strcmp(word->directive->name, "pragma") == 0 &&
           word_is(word->directive->words, 0, "omp");
}

static bool has_word(Words words, const char *text)
{
    for (int i = 0; i < words.count; i++)
        if (word_is(words, i, text))
            return true;
    return false;
}

typedef struct {
    CReader *reader;
    size_t after, end;
} StatementSearch;

static enum CXChildVisitResult find_statement(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    StatementSearch *search = data;
    CSpan span = reader_span(search->reader, cursor);
    if (span.start < search->after)
        return span.end > search->after ? CXChildVisit_Recurse : CXChildVisit_Continue;
    search->end = span.end;
    return CXChildVisit_Break;
}

/* The position of the word after the statement that the directive at `position` governs. */
static int end_of_construct(const Function *function, int position)
{
    size_t after = function->source->words.items[position].end;
    StatementSearch search = {function->reader, after, after};
    function->reader->clang.visitChildren(function->cursor, find_statement, &search);
    return source_find(function->source, search.end);
}

/* Whether the first mention of `name` in words `from:to` assigns it, or makes it private again.
   `otherwise` if there is none. */
static bool starts_afresh(Words words, int from, int to, const char *name, bool otherwise)
{
    for (int i = from; i < to; i++) {
        if (is_openmp(&words.items[i]) && has_word(words.items[i].directive->words, name))
            return !has_word(words.items[i].directive->words, "firstprivate");
        if (words.items[i].is_skipped || !word_is(words, i, name))
            continue;
        if (!word_is(words, i + 1, "=") || word_is(words, i + 2, "=") || word_is(words, i - 1, "*"))
            return false;
        for (i += 2; i < to && !word_is(words, i, ";"); i++)
            if (word_is(words, i, name))
                return false;
        return true;
    }
    return otherwise;
}

static bool is_global(CReader *reader, const char *name)
{
    for_each (cursor, reader->top_level)
        if (cursor->kind == CXCursor_VarDecl && strcmp(reader_name(reader, *cursor), name) == 0)
            return true;
    return false;
}

static bool is_assigned(Words words, int from, int to, const char *name)
{
    for (int i = from; i < to; i++) {
        if (!word_is(words, i, name))
            continue;
        bool is_read = word_is(words, i + 1, ";") || word_is(words, i + 1, ")");
        for (const char *op = "+-*/"; *op; op++) {
            const char text[] = {*op, '\0'};
            is_read |= word_is(words, i + 1, text) && !word_is(words, i + 2, text) &&
                       !word_is(words, i + 2, "=");
        }
        bool is_stepped = (word_is(words, i - 1, "+") && word_is(words, i - 2, "+")) ||
                          (word_is(words, i - 1, "-") && word_is(words, i - 2, "-"));
        if (!(is_read || word_is(words, i + 1, "]")) || is_stepped || word_is(words, i - 1, "&"))
            return true;
    }
    return false;
}

/* A private variable keeps its old value after the construct, which it would not without the
   directive. Returns one whose old value may be wanted. */
static const char *outliving_private(const Function *function, int position)
{
    Words all = function->source->words, words = all.items[position].directive->words;
    for (int i = 0; i < words.count; i++) {
        bool is_copied = word_is(words, i, "firstprivate");
        if (!is_copied && !word_is(words, i, "private"))
            continue;
        int end = end_of_construct(function, position);
        for (i += 2; i < words.count && !word_is(words, i - 1, ")"); i += 2) {
            const char *name = words.items[i].text;
            if (is_copied ? is_assigned(all, position + 1, end, name)
                          : is_global(function->reader, name) ||
                                !starts_afresh(all, end, function->end, name, true))
                return name;
        }
        i--;
    }
    return NULL;
}

static bool shares_work(const Function *function, int from, int to)
{
    for (const Word *word = function->source->words.items + from; from < to; from++, word++)
        if (is_openmp(word) && (has_word(word->directive->words, "for") ||
                                has_word(word->directive->words, "sections") ||
                                has_word(word->directive->words, "single")))
            return true;
    return false;
}

/* `*team_end` is the end of the last parallel construct so far. */
static const char *objection(const Function *function, int position, int *team_end)
{
    Words words = function->source->words.items[position].directive->words;
    if (word_is(words, 1, "parallel")) {
        int end = end_of_construct(function, position);
        *team_end = end > *team_end ? end : *team_end;
        if (!shares_work(function, position, end))
            return "a parallel region that every thread runs in full";
    } else if (position >= *team_end && !word_is(words, 1, "simd")) {
        return "an OpenMP directive outside a parallel region of its own function";
    }
    const char *name = outliving_private(function, position);
    return name ? arena_format(function->reader->arena,
                               "the private copy of '%s', whose original is still needed", name)
                : NULL;
}

static const CStatement *refusal(const Function *function, int position, const char *what)
{
    CReader *reader = function->reader;
    unsigned offset = (unsigned)function->source->words.items[position].start;
    CStatement *made = arena_new(reader->arena, CStatement);
    made->kind = C_STATEMENT_UNSUPPORTED;
    made->text = what;
    made->location = reader_locate(
        reader, reader->clang.getLocationForOffset(reader->unit, function->file, offset));
    return made;
}

const CStatement *reader_check_openmp(CReader *reader, CXCursor cursor)
{
    CXFile file = reader_place(reader, reader->clang.getCursorLocation(cursor)).file;
    const Source *source = table_get(&reader_preprocessed(reader)->sources, file);
    if (!source)
        return NULL;
    CSpan span = reader_span(reader, cursor);
    Function function = {reader,
                         cursor,
                         file,
                         source,
                         source_find(source, span.start),
                         source_find(source, span.end)};
    int team_end = 0;
    for (int i = function.first; i < function.end; i++) {
        const char *what =
            is_openmp(&source->words.items[i]) ? objection(&function, i, &team_end) : NULL;
        if (what)
            return refusal(&function, i, what);
    }
    return NULL;
}

#endif
