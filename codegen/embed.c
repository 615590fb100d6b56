/* Kernels that go into the file that they were read from. They may include no header and declare
   nothing that a header might, so ordinary output is respelt, word by word. */
#include "codegen/guard.h"

#include <ctype.h>

struct Embedding {
    Arena *arena;
    Target target;
    const char *prefix;
    FileScope scope;
    Table defined; /* the texts that earlier preludes hold */
};

Embedding *codegen_embedding(Arena *arena, const CodegenOptions *options, const char *prefix)
{
    Embedding *embedding = arena_new(arena, Embedding);
    *embedding = (Embedding){.arena = arena,
                             .target = options->target,
                             .prefix = arena_string(arena, prefix),
                             .scope.arena = arena};
    return embedding;
}

/* ---- Respelling */

typedef struct {
    Embedding *embedding;
    Arena *arena;
    Table words;       /* word -> what replaces it */
    Table identifiers; /* that the result holds */
} Respeller;

/* In a replacement or a definition, `weir_` stands for the prefix. */
static const struct {
    const char *word, *replacement, *definition;
} standard_words[] = {
    {"bool", "_Bool", NULL},
    {"true", "1", NULL},
    {"false", "0", NULL},
    {"restrict", "__restrict", NULL},
    {"inline", "__inline__", NULL},
    {"INT32_MIN", "(-__INT32_MAX__ - 1)", NULL},
    {"INT64_MIN", "(-__INT64_MAX__ - 1)", NULL},
    {"INT64_MAX", "__INT64_MAX__", NULL},
    {"PTRDIFF_MAX", "__PTRDIFF_MAX__", NULL},
    {"int8_t", "weir_i8", "typedef __INT8_TYPE__ weir_i8;\n"},
    {"int16_t", "weir_i16", "typedef __INT16_TYPE__ weir_i16;\n"},
    {"int32_t", "weir_i32", "typedef __INT32_TYPE__ weir_i32;\n"},
    {"int64_t", "weir_i64", "typedef __INT64_TYPE__ weir_i64;\n"},
    {"uint8_t", "weir_u8", "typedef __UINT8_TYPE__ weir_u8;\n"},
    {"uint16_t", "weir_u16", "typedef __UINT16_TYPE__ weir_u16;\n"},
    {"uint32_t", "weir_u32", "typedef __UINT32_TYPE__ weir_u32;\n"},
    {"uint64_t", "weir_u64", "typedef __UINT64_TYPE__ weir_u64;\n"},
    {"UINT64_C", "weir_u64_of", "#define weir_u64_of(x) ((__UINT64_TYPE__)x##ULL)\n"},
    {"aligned_alloc", "weir_aligned_alloc",
     "void *weir_aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__) __asm__(\"aligned_alloc\");\n"},
};

static void replace_word(Respeller *respeller, const char *word, const char *replacement)
{
    table_put_text(respeller->arena, &respeller->words, word, replacement);
}

static const char *with_prefix(const Respeller *respeller, const char *word)
{
    static const char own[] = "weir_";
    if (strncmp(word, own, strlen(own)) != 0)
        return word;
    return arena_format(respeller->arena, "%s%s", respeller->embedding->prefix, word + strlen(own));
}

static void choose_words(Respeller *respeller, const Graph *graph, const Support *support)
{
    Arena *arena = respeller->arena;
    for_each (entry, support->prototypes.entries)
        replace_word(respeller, entry->key,
                     arena_format(arena, "__builtin_%s", (const char *)entry->key));
    for (int k = 0; k < COUNT_OF(standard_words); k++)
        replace_word(respeller, standard_words[k].word,
                     with_prefix(respeller, standard_words[k].replacement));
    /* Kernels may differ in alignment, and then in the helpers that use it. */
    static const char *const aligned[][2] = {
        {"WEIR_ALIGNMENT", "alignment"}, {"weir_align", "align"}, {"weir_allocate", "allocate"}};
    for (int k = 0; k < COUNT_OF(aligned); k++)
        replace_word(respeller, aligned[k][0],
                     arena_format(arena, "%s%s_%d", respeller->embedding->prefix, aligned[k][1],
                                  support->alignment));
    for_each (function, graph->functions)
        replace_word(respeller, (*function)->name, (*function)->name);
}

/* The length of the comment, string, number or word that starts here, else 1. */
static size_t token_length(const char *text)
{
    const char *at = text + 1;
    if (text[0] == '/' && text[1] == '*')
        return (size_t)(strstr(text, "*/") + 2 - text);
    if (text[0] == '"') {
        while (*at != '"')
            at += 1 + (*at == '\\');
        return (size_t)(at + 1 - text);
    }
    if (isalnum((unsigned char)text[0]) || text[0] == '_')
        while (isalnum((unsigned char)*at) || *at == '_' || (isdigit(text[0]) && *at == '.'))
            at++;
    return (size_t)(at - text);
}

static const char *respell(Respeller *respeller, const char *text)
{
    Arena *arena = respeller->arena;
    Text out = {.arena = arena};
    while (*text) {
        size_t length = token_length(text);
        if (isalpha((unsigned char)*text) || *text == '_') {
            const char *word = arena_substring(arena, text, length);
            const char *replacement = table_get_text(&respeller->words, word);
            text_append(&out, replacement ? replacement : with_prefix(respeller, word));
            table_put_text(arena, &respeller->identifiers, word, word);
        } else {
            text_append_bytes(&out, text, length);
        }
        text += length;
    }
    return text_string(&out);
}

/* Whether no earlier prelude holds the definition. */
static bool is_new(Respeller *respeller, const char *definition)
{
    Embedding *embedding = respeller->embedding;
    if (table_get_text(&embedding->defined, definition))
        return false;
    definition = arena_string(embedding->arena, definition);
    table_put_text(embedding->arena, &embedding->defined, definition, definition);
    return true;
}

/* ---- The prelude */

static const char *print_prelude(Respeller *respeller, const Support *support, const char *code)
{
    Arena *arena = respeller->arena;
    Support fresh = {.arena = arena,
                     .quiet = support->quiet | QUIET_GUEST | QUIET_LANES,
                     .has_wide_vectors = support->has_wide_vectors};
    for_each (entry, support->definitions.entries)
        if (is_new(respeller, respell(respeller, entry->value)))
            support_define(&fresh, entry->key, entry->value);
    Text body = {.arena = arena}, out = {.arena = respeller->embedding->arena};
    support_print(&fresh, &body);
    text_append(&body, code);
    support_print_end(&fresh, &body);
    const char *respelt = respell(respeller, text_string(&body));

    for (int k = 0; k < COUNT_OF(standard_words); k++) {
        const char *definition = standard_words[k].definition;
        if (definition && table_get_text(&respeller->identifiers, standard_words[k].word) &&
            is_new(respeller, definition))
            text_append(&out, respell(respeller, definition));
    }
    static const char only_gcc[] = "#if __GNUC__ >= 12 && !defined(__clang__)\n";
    /* Clang judges a loop once it is inlined, by the settings at the end of the file. */
    support_print_quiet(QUIET_LANES, &out);
    text_format(&out, "#pragma GCC diagnostic push\n%s#pragma GCC push_options\n#endif\n",
                only_gcc);
    text_append(&out, respelt);
    text_format(&out, "\n%s#pragma GCC pop_options\n#endif\n#pragma GCC diagnostic pop\n",
                only_gcc);
    /* Clang reports a loop that stayed scalar at whatever function it was inlined into, or nowhere.
     */
    if (support->quiet & QUIET_LANES)
        text_append(
            &out, "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wpass-failed\"\n#endif\n");
    return text_string(&out);
}

static StringList list_identifiers(const Respeller *respeller)
{
    Arena *arena = respeller->embedding->arena;
    StringList list = {0};
    for_each (entry, respeller->identifiers.entries) {
        const char *word = entry->key, *replacement = table_get_text(&respeller->words, word);
        /* Keywords count, as in `#define double float`; what the build may set does not. */
        bool is_settable =
            word[0] == '_' || strncmp(word, "WEIR_", 5) == 0 || strcmp(word, "defined") == 0;
        bool is_kept = replacement ? strcmp(replacement, word) == 0
                                   : with_prefix(respeller, word) == word && !is_settable;
        if (is_kept)
            vector_push(arena, &list, arena_string(arena, word));
    }
    return list;
}

/* ---- The call */

static const char *hidden_global(Arena *arena, const Linkage *linkage)
{
    for_each (global, linkage->links)
        for_each (link, linkage->links)
            if (global->role == LINK_GLOBAL && link->role == LINK_PARAMETER &&
                strcmp(global->name, link->name) == 0)
                return arena_format(arena,
                                    "its parameter '%s' hides a global that it uses through a "
                                    "call\nrename the parameter",
                                    link->name);
    return NULL;
}

static const char *print_dispatch(Respeller *respeller, const Graph *graph, Guard guard)
{
    Arena *arena = respeller->arena;
    const Link *result = guard_result(graph);
    const char *variable = with_prefix(respeller, "weir_result");
    const char **names = arena_array(arena, const char *, graph->parameters.count + 1);
    for (int k = 0; k < graph->parameters.count; k++) {
        const Link *link = &graph->linkage->links.items[k];
        names[k] = link == result ? variable : link->name;
    }
    guard.name = with_prefix(respeller, guard.name);
    const char *test = arena_format(arena, "if (%s)", guard_call(arena, graph, guard, names));
    Text out = {.arena = respeller->embedding->arena};
    if (result) {
        text_format(&out, "    {\n        %s %s = 0;\n", c_type_name(result->type), variable);
        printer_fill(&out, 2, test);
        text_format(&out, "            return %s;\n    }\n", variable);
    } else {
        printer_fill(&out, 1, arena_format(arena, "%s {", test));
        text_append(&out, "        return;\n    }\n");
    }
    return text_string(&out);
}

bool codegen_embed(Embedding *embedding, const Graph *graph, EmbeddedCode *code,
                   Diagnostics *diagnostics)
{
    *code = (EmbeddedCode){.obstacle = hidden_global(embedding->arena, graph->linkage)};
    if (!code->obstacle)
        code->obstacle = guard_obstacle(embedding->arena, graph);
    if (code->obstacle)
        return true;

    Arena *scratch = arena_create(embedding->arena);
    Support support = {.arena = scratch};
    Text functions = {.arena = scratch};
    KernelStyle style = {.target = embedding->target, .scope = &embedding->scope};
    Guard guard = guard_print(scratch, graph, style, &support, &functions);
    bool is_named = kernel_check_functions(graph, &support, diagnostics);
    if (is_named) {
        Respeller respeller = {.embedding = embedding, .arena = scratch};
        choose_words(&respeller, graph, &support);
        code->prelude = print_prelude(&respeller, &support, text_string(&functions));
        code->identifiers = list_identifiers(&respeller);
        code->dispatch = print_dispatch(&respeller, graph, guard);
    }
    arena_destroy(scratch);
    return is_named;
}
