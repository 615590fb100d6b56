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

static bool is_in_clause(Words words, const char *clause, const char *name)
{
    for (int i = 0; i < words.count; i++)
        for (int k = i + 2;
             word_is(words, i, clause) && k < words.count && !word_is(words, k - 1, ")"); k += 2)
            if (word_is(words, k, name))
                return true;
    return false;
}

static bool starts_statement(Words words, int position)
{
    do
        position--;
    while (position > 0 && words.items[position].directive);
    return word_is(words, position, ";") || word_is(words, position, "{") ||
           word_is(words, position, "}");
}

/* Where the braces around `position` close, or a jump may enter them. */
static int end_of_run(const Function *function, int position)
{
    Words words = function->source->words;
    for (int depth = 0; position < function->end; position++) {
        if (words.items[position].is_skipped)
            continue;
        depth += word_is(words, position, "{") - word_is(words, position, "}");
        bool is_case = word_is(words, position, "case") || word_is(words, position, "default");
        bool is_label = word_is(words, position + 1, ":") && starts_statement(words, position);
        if (depth < 0 || is_label || (is_case && depth == 0))
            break;
    }
    return position;
}

/* The end of the words that surely run after the assignment at `position`. */
static int end_of_cover(const Function *function, int position)
{
    Words words = function->source->words;
    bool starts_loop = word_is(words, position - 1, "(") && word_is(words, position - 2, "for");
    if (starts_statement(words, starts_loop ? position - 2 : position))
        return end_of_run(function, position);
    return starts_loop ? end_of_construct(function, position - 3) : position;
}

static bool is_plain_assignment(Words words, int position, const char *name)
{
    if (!word_is(words, position + 1, "=") || word_is(words, position + 2, "=") ||
        word_is(words, position - 1, "*"))
        return false;
    for (int i = position + 2; i < words.count && !word_is(words, i, ";"); i++)
        if (word_is(words, i, name))
            return false;
    return true;
}

/* Whether words `from:to` may read the value that `name` has at `from`. */
static bool may_read(const Function *function, int from, int to, const char *name)
{
    Words words = function->source->words;
    for (int i = from, next; i<to; i = next> i ? next : i + 1) {
        const Word *word = &words.items[i];
        next = i;
        if (is_openmp(word) && is_in_clause(word->directive->words, "private", name))
            next = end_of_construct(function, i);
        else if (word->is_skipped || !word_is(words, i, name))
            continue;
        else if (is_plain_assignment(words, i, name))
            next = end_of_cover(function, i);
        else
            return true;
    }
    return false;
}

typedef struct {
    CReader *reader;
    const char *name;
    size_t offset, start;
} LoopSearch;

static enum CXChildVisitResult find_loop(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    LoopSearch *search = data;
    CSpan span = reader_span(search->reader, cursor);
    if (span.start > search->offset)
        return CXChildVisit_Break;
    if (cursor.kind == CXCursor_VarDecl &&
        strcmp(reader_name(search->reader, cursor), search->name) == 0)
        search->start = search->offset;
    if (span.end <= search->offset)
        return cursor.kind == CXCursor_DeclStmt ? CXChildVisit_Recurse : CXChildVisit_Continue;
    bool is_loop = cursor.kind == CXCursor_ForStmt || cursor.kind == CXCursor_WhileStmt ||
                   cursor.kind == CXCursor_DoStmt;
    if (is_loop && span.start < search->start)
        search->start = span.start;
    return CXChildVisit_Recurse;
}

/* Whether something before the directive at `position` may read `name` on a later pass. */
static bool is_read_next_time(const Function *function, int position, const char *name)
{
    Words words = function->source->words;
    for (int i = function->first; i < position; i++)
        if (word_is(words, i + 1, ":") && starts_statement(words, i) &&
            !word_is(words, i, "default") && may_read(function, i + 2, position, name))
            return true;
    size_t offset = words.items[position].start;
    LoopSearch search = {function->reader, name, offset, offset};
    function->reader->clang.visitChildren(function->cursor, find_loop, &search);
    return may_read(function, source_find(function->source, search.start), position, name);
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
                                may_read(function, end, function->end, name) ||
                                is_read_next_time(function, position, name))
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

/* Whether it copies variables that no clause names, or cuts a loop short. */
static bool has_unseen_effects(Words words)
{
    static const char *const constructs[] = {"task", "taskloop", "target", "teams", "cancel"};
    for (int i = 1; i < words.count && !word_is(words, i, "("); i++)
        for (int k = 0; k < COUNT_OF(constructs); k++)
            if (word_is(words, i, constructs[k]))
                return true;
    return is_in_clause(words, "default", "private") ||
           is_in_clause(words, "default", "firstprivate");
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
    if (has_unseen_effects(words))
        return "an OpenMP directive that makes its own copies of variables, or cancels work";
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

/* How many loops the directive shares out. A count from a macro may be any. */
static int collapsed_count(Words words)
{
    for (int i = 0; i + 3 < words.count; i++)
        if (word_is(words, i, "collapse") && word_is(words, i + 1, "(")) {
            const char *count = words.items[i + 2].text;
            bool is_digit = *count >= '1' && *count <= '9' && !count[1];
            return is_digit && word_is(words, i + 3, ")") ? *count - '0' : C_DEPTH_LIMIT;
        }
    return 1;
}

static void mark_counters(Words words, CStatement *loop)
{
    for (int left = collapsed_count(words); left > 0 && loop->kind == C_STATEMENT_FOR; left--) {
        const CExpr *start = loop->start ? loop->start->value : NULL;
        const CVariable *counter =
            start && start->kind == C_EXPR_ASSIGN ? start->operands[0]->variable : NULL;
        if (counter && !is_in_clause(words, "lastprivate", counter->name) &&
            !is_in_clause(words, "linear", counter->name))
            loop->private_counter = counter;
        loop = (CStatement *)loop->body;
        while (loop->statements.count == 1)
            loop = (CStatement *)loop->statements.items[0];
    }
}

void reader_mark_private_counters(CReader *reader, CXCursor cursor, CStatement *loop)
{
    Place place = reader_place(reader, reader->clang.getCursorLocation(cursor));
    const Source *source = table_get(&reader_preprocessed(reader)->sources, place.file);
    for (int i = source ? source_find(source, place.offset) - 1 : -1; i >= 0; i--) {
        const Word *word = &source->words.items[i];
        if (!word->directive && !word->is_skipped)
            return;
        /* With `simd` the counter keeps its last value. */
        if (is_openmp(word) && has_word(word->directive->words, "for") &&
            !has_word(word->directive->words, "simd"))
            mark_counters(word->directive->words, loop);
    }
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
