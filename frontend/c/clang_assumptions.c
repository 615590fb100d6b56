/* Finding what a function's meaning owes to the preprocessor.

   All tests are made at one place, just before the function. A macro that is the same there as
   where it is used is compared by its expansion. One that is not is pinned down by the #if groups
   around its definition. A group is tested by asking its questions again. */
#include "frontend/c/assumptions.h"

#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY
#include <ctype.h>

typedef struct {
    CReader *reader;
    Arena *arena;
    const Preprocessed *all;
    const CFunction *function;
    CAssumptions *found;
    int time;           /* of the place of the tests */
    Table done;         /* declarations and groups */
    Table said;         /* by text: what is already in `found`, and the names looked at */
    Table mentioned;    /* by text: every word that ## could paste */
    Table declared;     /* the declarations above the function */
    Cursors pending;    /* declarations that it depends on */
    int paste_time;     /* of a use of ##; else -1 */
    bool pastes_unseen; /* in a macro whose expansion is not compared */
    int depth;
    const char *obstacle;
} Finder;

static void note_name(Finder *finder, const char *name, int time, bool is_use);

static bool is_new(Finder *finder, const char *key)
{
    bool is_absent = !table_get_text(&finder->said, key);
    table_put_text(finder->arena, &finder->said, key, key);
    return is_absent;
}

static void require(Finder *finder, const char *condition)
{
    if (is_new(finder, condition))
        vector_push(finder->arena, &finder->found->conditions, condition);
}

static void require_defined(Finder *finder, const char *name, bool is_defined)
{
    require(finder, arena_format(finder->arena, "%sdefined(%s)", is_defined ? "" : "!", name));
}

static Directives history_of(const Finder *finder, const char *name)
{
    const Directives *history = table_get_text(&finder->all->histories, name);
    return history ? *history : (Directives){0};
}

/* The user's #define that is in force, or NULL. */
static const Directive *definition_at(const Finder *finder, const char *name, int time)
{
    const Directive *last = NULL;
    Directives history = history_of(finder, name);
    for_each (event, history)
        if (!(*event)->is_skipped && (*event)->time <= time)
            last = *event;
    return last && strcmp(last->name, "define") == 0 ? last : NULL;
}

/* Where a definition's replacement starts among its words: 1 unless it has parameters. */
static int replacement_start(Words words)
{
    if (!word_is(words, 1, "(") || words.items[0].end < words.items[1].start)
        return 1;
    int position = 2;
    while (position < words.count && !word_is(words, position - 1, ")"))
        position++;
    return position;
}

static bool is_parameter(Words words, const char *name)
{
    for (int i = replacement_start(words) - 1; i > 1; i--)
        if (word_is(words, i, name))
            return true;
    return false;
}

/* Whether `name` expands at the place of the tests as it did at `time`. */
static bool is_steady(Finder *finder, const char *name, int time, Table *seen)
{
    const Directive *definition = definition_at(finder, name, time);
    if (definition != definition_at(finder, name, finder->time))
        return false;
    if (!definition || table_get(seen, definition))
        return true;
    table_put(finder->arena, seen, definition, definition);
    bool steady = seen->entries.count < C_DEPTH_LIMIT;
    for_each (word, definition->words)
        steady = steady && is_steady(finder, word->text, time, seen);
    return steady;
}

static void refuse_macro(Finder *finder, const char *name)
{
    finder->obstacle = arena_format(
        finder->arena, "the macro '%s', which is not the same above this function as at its use",
        name);
}

static bool is_include_guard(const Finder *finder, const Directive *branch, const char *name)
{
    Directives history = history_of(finder, name);
    return branch->group->branches.count == 1 && history.count == 1 &&
           history.items[0]->group == branch->group;
}

static void note_branch(Finder *finder, const Directive *branch)
{
    bool can_repeat = true;
    for_each (word, branch->words)
        can_repeat = can_repeat && is_steady(finder, word->text, branch->time, &(Table){0});
    if (can_repeat && strstr(branch->name, "def") && branch->words.count > 0) {
        require_defined(finder, branch->words.items[0].text,
                        branch->is_taken == !strstr(branch->name, "ndef"));
    } else if (can_repeat) {
        require(finder, arena_format(finder->arena, "%s(%s)", branch->is_taken ? "" : "!",
                                     words_text(finder->arena, branch->words)));
    } else {
        for_each (word, branch->words) {
            const char *name = word->text;
            if (definition_at(finder, name, branch->time))
                note_name(finder, name, branch->time, true);
            else if (is_identifier(name) && strcmp(name, "defined") != 0 &&
                     !is_include_guard(finder, branch, name))
                refuse_macro(finder, name);
        }
    }
}

static void note_group(Finder *finder, const Group *group)
{
    for (; group && !table_get(&finder->done, group); group = group->outer) {
        table_put(finder->arena, &finder->done, group, group);
        for_each (branch, group->branches)
            if (!(*branch)->is_skipped && strcmp((*branch)->name, "else") != 0)
                note_branch(finder, *branch);
    }
}

/* A use of a macro whose arguments are not at hand. Numbers stand in for them, since ## can paste
   those to names and to other numbers. */
static const char *use_text(Arena *arena, Words words)
{
    int start = replacement_start(words), count = start > 3;
    bool pastes_punctuation = false;
    for (int i = 2; i < words.count; i++) {
        count += i < start && word_is(words, i, ",");
        const char *text = words.items[i].text;
        if (word_is(words, i - 1, "##") || word_is(words, i + 1, "##"))
            pastes_punctuation |= strlen(text) == 1 && strchr("=<>+-&|", text[0]);
    }
    Text text = {.arena = arena};
    text_format(&text, "%s%s", words.items[0].text, start > 1 ? "(" : "");
    for (int i = 1; i <= count; i++)
        text_format(&text, "%s%.0d", i > 1 ? ", " : "", pastes_punctuation ? 0 : i);
    text_append(&text, start > 1 ? ")" : "");
    return text_string(&text);
}

static void add_use(Finder *finder, const char *text)
{
    if (is_new(finder, arena_format(finder->arena, "use %s", text)))
        vector_push(finder->arena, &finder->found->uses, text);
}

/* Adds the macro at `position` with the arguments that follow it. Returns the position after them,
   or 0 if they do not end among `words`. */
static int add_call(Finder *finder, Words words, int position)
{
    Words call = {0};
    int open = 0;
    for (; position < words.count && (call.count == 0 || open > 0 || word_is(words, position, "("));
         position++) {
        if (words.items[position].directive || words.items[position].is_skipped)
            continue;
        open += word_is(words, position, "(") - word_is(words, position, ")");
        vector_push(finder->arena, &call, words.items[position]);
    }
    if (open > 0)
        return 0;
    add_use(finder, words_text(finder->arena, call));
    return position;
}

/* Words before `*compared_end` are within a call whose expansion is compared. */
static void note_word(Finder *finder, Words words, int position, int time, int *compared_end)
{
    const char *name = words.items[position].text;
    const Directive *definition = definition_at(finder, name, time);
    if (position >= *compared_end && definition && word_is(words, position + 1, "(") &&
        definition == definition_at(finder, name, finder->time))
        *compared_end = add_call(finder, words, position);
    note_name(finder, name, time, position >= *compared_end);
}

static void note_macro(Finder *finder, const Directive *definition, int time, bool is_use)
{
    Words words = definition->words;
    const char *name = words.items[0].text;
    bool is_same = definition == definition_at(finder, name, finder->time);
    if (is_same && is_use)
        add_use(finder, use_text(finder->arena, words));
    if (is_same && is_new(finder, arena_format(finder->arena, "define %s", name)))
        vector_push(finder->arena, &finder->found->macros,
                    (CMacro){name, words_text(finder->arena, words)});
    if (!is_same) {
        /* A default, `#ifndef N`, hides whether -DN was given from any later test. */
        const Directive *test = definition->group ? definition->group->branches.items[0] : NULL;
        bool is_default = test && strstr(words_text(finder->arena, test->words), name);
        if (definition->time == 0 || (is_default && definition->time <= finder->time))
            refuse_macro(finder, name);
        note_group(finder, definition->group);
    }
    int compared_end = is_same ? words.count : 0;
    for (int i = replacement_start(words); i < words.count; i++) {
        if (word_is(words, i, "##")) {
            finder->paste_time = time;
            finder->pastes_unseen |= !is_same;
        } else if (!is_parameter(words, words.items[i].text)) {
            note_word(finder, words, i, time, &compared_end);
        }
    }
}

/* Keywords that -D could change without changing a result. */
static bool is_indifferent(const char *name)
{
    static const char *const words[] = {
        "break",  "case",   "const",  "continue", "default", "do",       "else",     "enum",
        "extern", "for",    "goto",   "if",       "inline",  "register", "restrict", "return",
        "sizeof", "static", "struct", "switch",   "typedef", "void",     "while",    "defined"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcmp(name, words[i]) == 0)
            return true;
    return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}

/* `is_use` unless the name comes out of a macro whose expansion is compared. */
static void note_name(Finder *finder, const char *name, int time, bool is_use)
{
    table_put_text(finder->arena, &finder->mentioned, name, name);
    if (!is_identifier(name) ||
        !is_new(finder, arena_format(finder->arena, "%d %d %s", is_use, time, name)))
        return;
    if (strcmp(name, "_Pragma") == 0)
        finder->obstacle = "'_Pragma'";
    if (++finder->depth > C_DEPTH_LIMIT)
        finder->obstacle = "macros nested this deeply";
    if (finder->obstacle)
        return;
    const Directive *definition = definition_at(finder, name, time);
    if (definition)
        note_macro(finder, definition, time, is_use);
    else if (strcmp(name, "assert") == 0)
        require_defined(finder, "NDEBUG", definition_at(finder, "NDEBUG", finder->time) != NULL);
    else if (!definition_at(finder, name, finder->time) && !is_indifferent(name) &&
             !table_get_text(&finder->all->system_macros, name))
        require_defined(finder, name, false);

    /* Other options could bring in a directive that lies between the use and the tests. */
    Directives history = history_of(finder, name);
    for_each (event, history)
        if (((*event)->time > time) != ((*event)->time > finder->time))
            note_group(finder, (*event)->group);
    finder->depth--;
}

/* Any macro whose name ## could have made from words in play is taken to be used. */
static void note_pasted(Finder *finder)
{
    for (int known = -1; finder->paste_time >= 0 && known < finder->mentioned.entries.count;) {
        known = finder->mentioned.entries.count;
        for_each (entry, finder->all->histories.entries) {
            const char *name = entry->key;
            bool has_head = false, has_tail = false;
            for (size_t cut = 1; name[cut]; cut++) {
                has_head |= table_get_text(&finder->mentioned,
                                           arena_substring(finder->arena, name, cut)) != NULL;
                has_tail |= has_head && table_get_text(&finder->mentioned, name + cut);
            }
            if (has_tail)
                note_name(finder, name, finder->paste_time, finder->pastes_unseen);
        }
    }
}

/* ---- The declarations that the function depends on */

static void depend_on(Finder *finder, CXCursor declaration)
{
    CReader *reader = finder->reader;
    if (reader->clang.Cursor_isNull(declaration) || reader_is_system(reader, declaration) ||
        table_get(&finder->done, declaration.data[0]))
        return;
    table_put(finder->arena, &finder->done, declaration.data[0], finder);
    vector_push(finder->arena, &finder->pending, declaration);
}

static bool is_visible(Finder *finder, CXCursor declaration, const char *name)
{
    for_each (parameter, finder->function->parameters)
        if (declaration.kind == CXCursor_VarDecl && strcmp((*parameter)->name, name) == 0)
            return false;
    CReader *reader = finder->reader;
    return table_get(&finder->declared, reader_identity(reader, declaration)) ||
           reader_is_system(reader, reader->clang.getCanonicalCursor(declaration));
}

static enum CXChildVisitResult note_reference(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Finder *finder = data;
    const Clang *clang = &finder->reader->clang;
    if (cursor.kind != CXCursor_DeclRefExpr && cursor.kind != CXCursor_TypeRef)
        return CXChildVisit_Recurse;
    CXCursor target = clang->getCursorReferenced(cursor);
    if (target.kind == CXCursor_EnumConstantDecl)
        target = clang->getCursorSemanticParent(target);
    if (target.kind == CXCursor_VarDecl || target.kind == CXCursor_FunctionDecl) {
        if (clang->getCursorLinkage(target) == CXLinkage_NoLinkage)
            return CXChildVisit_Continue;
        const char *name = reader_name(finder->reader, target);
        if (!is_visible(finder, target, name))
            vector_push(finder->arena, &finder->found->late_names, name);
    }
    if (target.kind != CXCursor_ParmDecl) {
        depend_on(finder, target);
        depend_on(finder, clang->getCursorDefinition(target));
    }
    return CXChildVisit_Continue;
}

static void note_source_word(Finder *finder, const Source *source, int position, int *compared_end)
{
    const Word *word = &source->words.items[position];
    const Directive *directive = word->directive;
    note_group(finder, directive ? directive->group : word->group);
    if (word->is_skipped)
        return;
    if (!directive) {
        if (source->is_reread && history_of(finder, word->text).count > 0)
            finder->obstacle = "a macro in a header that is read more than once";
        note_word(finder, source->words, position, word->time, compared_end);
    } else if (directive_sets_arithmetic(directive)) {
        finder->obstacle = "a floating-point pragma inside a function";
    } else if (directive->included && !table_get(&finder->done, directive->included)) {
        table_put(finder->arena, &finder->done, directive->included, finder);
        for (int i = 0, end = 0; i < directive->included->words.count; i++)
            note_source_word(finder, directive->included, i, &end);
    }
}

/* Reads on to the `;` or `}` that ends it, since clang's extent may stop inside a macro's
   arguments, or before a macro that expanded to nothing. */
static void note_declaration(Finder *finder, CXCursor declaration)
{
    CReader *reader = finder->reader;
    CXFile file = reader_place(reader, reader->clang.getCursorLocation(declaration)).file;
    const Source *source = table_get(&finder->all->sources, file);
    CSpan span = reader_span(reader, declaration);
    int compared_end = 0;
    for (int i = source ? source_find(source, span.start) : 0; source && i < source->words.count;
         i++) {
        const Word *word = &source->words.items[i];
        note_source_word(finder, source, i, &compared_end);
        if (word->end >= span.end && !word->is_skipped &&
            (word_is(source->words, i, ";") || word_is(source->words, i, "}")))
            break;
    }
    reader->clang.visitChildren(declaration, note_reference, finder);
}

/* ---- The place of the tests */

/* Notes the declarations above the function, and returns where the last in its file ends. */
static size_t note_declared(Finder *finder)
{
    CReader *reader = finder->reader;
    const void *self = reader_function_cursor(finder->function).data[0];
    size_t end = 0;
    for_each (cursor, reader->top_level) {
        if (cursor->kind >= CXCursor_FirstPreprocessing &&
            cursor->kind <= CXCursor_LastPreprocessing)
            continue;
        if (cursor->data[0] == self)
            break;
        table_put(finder->arena, &finder->declared, reader_identity(reader, *cursor), finder);
        if (reader_place(reader, reader->clang.getCursorLocation(*cursor)).file ==
            reader->main_file)
            end = reader_span(reader, *cursor).end;
    }
    return end;
}

/* The function's first word, counting what belongs to it but is outside clang's extent. */
static int first_word(const Source *source, size_t start, size_t previous_end)
{
    int first = source_find(source, start);
    for (; first > 0; first--) {
        const Word *before = &source->words.items[first - 1];
        if (before->directive ? !word_is(before->directive->words, 1, "declare")
                              : before->start < previous_end || strchr(";}", before->text[0]))
            break;
    }
    return first;
}

/* Backs up over a comment that stands directly above the word at `position`. */
static size_t start_of_comment(const Source *source, int position)
{
    const char *text = source->text;
    const Word *word = &source->words.items[position];
    const char *at = position > 0 ? text + word[-1].end : skip_byte_order_mark(text);
    const char *start = position > 0 ? NULL : at;
    while (at < text + word->start) {
        char first = *at++;
        if (first == '/' && *at == '*') {
            at = strstr(at + 1, "*/") + 2;
        } else if (first == '\n' && (at < text + 2 || at[-2] != '\\')) {
            size_t blank = strspn(at, " \t\r");
            start = at[blank] == '\n' ? at + blank + 1 : start ? start : at;
        } else if (first == '/') {
            at += strcspn(at, "\n");
        }
    }
    return start && start <= text + word->start ? (size_t)(start - text) : word->start;
}

static Location presumed(CReader *reader, size_t offset)
{
    CXString file;
    unsigned line;
    reader->clang.getPresumedLocation(
        reader->clang.getLocationForOffset(reader->unit, reader->main_file, (unsigned)offset),
        &file, &line, NULL);
    return (Location){.file = reader_string(reader, file), .line = (int)line};
}

static void choose_place(Finder *finder, const Source *source)
{
    const CFunction *function = finder->function;
    int first = first_word(source, function->span.start, note_declared(finder));
    const Word *word = &source->words.items[first];
    const Word *brace = &source->words.items[source_find(source, function->body_span.start)];
    if (brace->text[0] != '{')
        finder->obstacle = "a function whose body comes from a macro";
    else if (brace->group != word->group)
        finder->obstacle = "a function whose heading is under an #if of its own";
    else if (function->is_inline && !function->is_static)
        finder->obstacle = "an 'inline' function that is not 'static'";
    for_each (parameter, function->parameters)
        if (!*(*parameter)->name)
            finder->obstacle = "a parameter without a name";
    finder->time = word->time;
    for (const Group *group = word->group; group; group = group->outer)
        table_put(finder->arena, &finder->done, group, group);
    finder->found->offset = start_of_comment(source, first);
    finder->found->at_offset = presumed(finder->reader, finder->found->offset);
    finder->found->at_body = presumed(finder->reader, brace->start);
}

bool c_function_assumptions(CFile *file, const CFunction *function, CAssumptions *assumptions,
                            CRefusal *refusal)
{
    CReader *reader = file->reader;
    const Preprocessed *all = reader_preprocessed(reader);
    *assumptions = (CAssumptions){.texts = all->texts, .user_names = &all->histories};
    Finder finder = {.reader = reader,
                     .arena = reader->arena,
                     .all = all,
                     .function = function,
                     .found = assumptions,
                     .paste_time = -1};
    choose_place(&finder, table_get(&all->sources, reader->main_file));
    depend_on(&finder, reader_function_cursor(function));
    for (int i = 0; i < finder.pending.count && !finder.obstacle; i++)
        note_declaration(&finder, finder.pending.items[i]);
    note_pasted(&finder);
    if (all->is_c90) /* generated loops declare their counters, which gcc then refuses */
        require(
            &finder,
            "(defined(__clang__) || (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L))");
    *refusal = (CRefusal){.location = function->location, .construct = finder.obstacle};
    return !finder.obstacle;
}

#endif
