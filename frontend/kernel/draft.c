/* Gathers the statements of a kernel from separate calls. Each call is spelled as one line of the
   kernel language and parsed alone, so no text can reach beyond its own statement. */
#include "frontend/draft.h"

#include "frontend/kernel/source.h"
#include "graph/rewrite.h"

/* A statement whose block is being filled. */
typedef struct {
    Statement *statement;
    StatementList *block;
    SourcePlace place; /* of the statements in it */
} Open;

typedef struct {
    const Graph *original;
    int revision;
    const char *name; /* by which calls find it */
} Callee;

struct Draft {
    Arena *arena;
    Diagnostics *diagnostics;
    Location location; /* of the latest call */
    Text listing;      /* a line for each call */
    StatementList declarations;
    VECTOR(Open) open; /* the kernel first */
    VECTOR(Callee) callees;
};

static Open *innermost(const Draft *draft)
{
    return &draft->open.items[draft->open.count - 1];
}

/* Lets messages show the lines. */
static void publish_listing(const Draft *draft)
{
    diagnostics_add_source(draft->diagnostics, draft->location.file, text_string(&draft->listing));
}

static void list_line(Draft *draft, const char *line)
{
    draft->location.line++;
    text_append_bytes(&draft->listing, line, strcspn(line, "\r\n"));
    text_append(&draft->listing, "\n");
}

static bool refuse(const Draft *draft, const char *reason)
{
    publish_listing(draft);
    return report_error(draft->diagnostics, draft->location, "%s", reason);
}

static bool check_name(const Draft *draft, const char *name)
{
    if (!name)
        return refuse(draft, "this part needs a name");
    return (is_identifier(name) && !syntax_is_keyword(name)) ||
           refuse(draft, arena_format(draft->arena,
                                      "'%s' cannot be a name\n"
                                      "use letters, digits and underscores, and no keyword",
                                      name));
}

static bool check_text(const Draft *draft, const char *text)
{
    if (!text)
        return refuse(draft, "this part needs text");
    return !strpbrk(text, "{};#\r\n") ||
           refuse(draft, "the text of a part is one line, with no '{', '}', ';' or '#'\n"
                         "add each statement with a call of its own");
}

Draft *draft_create(Arena *arena, const char *name, Diagnostics *diagnostics)
{
    const char *shown = name && is_identifier(name) ? name : "?";
    Draft *draft = arena_new(arena, Draft);
    *draft = (Draft){.arena = arena,
                     .diagnostics = diagnostics,
                     .location = {arena_format(arena, "<builder %s>", shown), 0, 1},
                     .listing = {.arena = arena}};
    list_line(draft, arena_format(arena, "kernel %s", name ? name : ""));
    if (!check_name(draft, name))
        return NULL;
    Statement *kernel = arena_new(arena, Statement);
    *kernel = (Statement){
        .kind = STATEMENT_KERNEL, .location = draft->location, .name = arena_string(arena, name)};
    vector_push(arena, &draft->declarations, kernel);
    vector_push(arena, &draft->open, (Open){.statement = kernel, .block = &kernel->body});
    return draft;
}

static bool open_block(Draft *draft, Statement *statement)
{
    if (draft->open.count >= NESTING_LIMIT)
        return refuse(draft, arena_format(draft->arena, "blocks are nested more than %d deep",
                                          NESTING_LIMIT));
    SourcePlace place = innermost(draft)->place;
    if (statement->kind != STATEMENT_IF)
        place.loop = statement;
    place.map_depth += statement->kind == STATEMENT_MAP;
    vector_push(draft->arena, &draft->open, (Open){statement, &statement->body, place});
    return true;
}

static bool add_declaration(Draft *draft, DraftPart part, const char *line)
{
    Arena *arena = draft->arena;
    if (part == DRAFT_PARAMETER) {
        Parameter parameter;
        if (!source_parse_parameter(arena, draft->location, line, &parameter, draft->diagnostics))
            return false;
        vector_push(arena, &draft->open.items[0].statement->parameters, parameter);
        return true;
    }
    const Statement *function =
        source_parse_declaration(arena, draft->location, line, draft->diagnostics);
    if (function)
        vector_push(arena, &draft->declarations, function);
    return function != NULL;
}

static Statement *add_statement(Draft *draft, const char *line)
{
    Statement *statement = source_parse_statement(draft->arena, draft->location, line,
                                                  innermost(draft)->place, draft->diagnostics);
    if (statement)
        vector_push(draft->arena, innermost(draft)->block, statement);
    else
        publish_listing(draft);
    return statement;
}

static const char *spell(Arena *arena, DraftPart part, const char *name, const char *text)
{
    static const char *const declarations[][2] = {[DRAFT_PARAMETER] = {"", ": "},
                                                  [DRAFT_TRANSIENT] = {"var ", ": "},
                                                  [DRAFT_CONSTANT] = {"const ", " = "},
                                                  [DRAFT_FUNCTION] = {"extern ", " "}};
    static const char *const openings[] = {[DRAFT_STATEMENT] = "",
                                           [DRAFT_MAP] = "map ",
                                           [DRAFT_LOOP] = "for ",
                                           [DRAFT_WHILE] = "while ",
                                           [DRAFT_IF] = "if "};
    if (part < DRAFT_STATEMENT)
        return arena_format(arena, "%s%s%s%s", declarations[part][0], name ? name : "",
                            declarations[part][1], text);
    return arena_format(arena, "%s%s%s%s", name ? name : "", name ? ": " : "", openings[part],
                        text);
}

bool draft_add(Draft *draft, DraftPart part, const char *name, const char *text)
{
    const char *line = spell(draft->arena, part, name, text ? text : "");
    list_line(draft, line);
    if (((name || part < DRAFT_STATEMENT) && !check_name(draft, name)) || !check_text(draft, text))
        return false;
    if (part == DRAFT_FUNCTION && text[strspn(text, " \t")] != '(')
        return refuse(draft, "expected a signature, as in '(f64, i32) -> f64 pure'");
    /* A constant outside every block goes before the kernel, where extents can use it. */
    if (part == DRAFT_PARAMETER || part == DRAFT_FUNCTION ||
        (part == DRAFT_CONSTANT && draft->open.count == 1)) {
        if (add_declaration(draft, part, line))
            return true;
        publish_listing(draft);
        return false;
    }
    bool is_block = part > DRAFT_STATEMENT;
    Statement *statement =
        add_statement(draft, is_block ? arena_format(draft->arena, "%s {}", line) : line);
    if (!statement)
        return false;
    if (is_block)
        return open_block(draft, statement);
    return part != DRAFT_STATEMENT || statement->kind == STATEMENT_ASSIGN ||
           statement->kind == STATEMENT_CALL || statement->kind == STATEMENT_JUMP ||
           refuse(draft, "expected an assignment, a call or a jump");
}

bool draft_else(Draft *draft)
{
    list_line(draft, "else");
    Open *open = innermost(draft);
    if (open->statement->kind != STATEMENT_IF || open->block != &open->statement->body)
        return refuse(draft, "the innermost open block is not the first side of an 'if'");
    open->block = &open->statement->otherwise;
    return true;
}

bool draft_end(Draft *draft)
{
    list_line(draft, "end");
    return --draft->open.count > 0 || refuse(draft, "there is no open block to end");
}

/* ---- Nested graphs */

static bool is_declared(const Draft *draft, const char *name)
{
    for_each (declaration, draft->declarations)
        if (strcmp((*declaration)->name, name) == 0)
            return true;
    return false;
}

/* Declares a copy of the graph as a kernel, and returns the name for calling it. */
static const char *declare_callee(Draft *draft, const Graph *graph, int revision)
{
    Arena *arena = draft->arena;
    for_each (callee, draft->callees)
        if (callee->original == graph && callee->revision == revision)
            return callee->name;
    Statement *kernel = arena_new(arena, Statement);
    *kernel = (Statement){.kind = STATEMENT_KERNEL,
                          .location = {draft->location.file, draft->location.line + 1, 1},
                          .name = graph->name,
                          .graph = graph_clone(arena, graph)};
    for (int number = 2; is_declared(draft, kernel->name); number++)
        kernel->name = arena_format(arena, "%s_%d", graph->name, number);
    for_each (variable, graph->parameters) {
        TypeSyntax type = {.type = (*variable)->type,
                           .is_size = (*variable)->is_size,
                           .is_array = (*variable)->kind == VARIABLE_ARGUMENT};
        vector_push(arena, &kernel->parameters,
                    (Parameter){(*variable)->name, kernel->location, type});
    }
    vector_push(arena, &draft->declarations, kernel);
    vector_push(arena, &draft->callees, (Callee){graph, revision, kernel->name});
    return kernel->name;
}

bool draft_call(Draft *draft, const char *label, const Graph *callee, int revision,
                const char *arguments)
{
    const char *call = arena_format(draft->arena, "%s(%s)", declare_callee(draft, callee, revision),
                                    arguments ? arguments : "");
    if (!draft_add(draft, DRAFT_STATEMENT, label, call))
        return false;
    const StatementList *block = innermost(draft)->block;
    if (block->items[block->count - 1]->kind != STATEMENT_CALL)
        return refuse(draft, "expected only the arguments of the call");
    return !callee->linkage ||
           refuse(draft, "a graph that was read from C cannot be nested, since it is right only "
                         "behind its run-time checks");
}

Graph *draft_finish(Draft *draft)
{
    publish_listing(draft);
    if (draft->open.count > 1) {
        report_error(draft->diagnostics, innermost(draft)->statement->location,
                     "this block is never ended");
        return NULL;
    }
    const Statement *kernel = draft->open.items[0].statement;
    return source_build(draft->arena, draft->declarations, kernel->name, kernel->location,
                        draft->listing.length, draft->diagnostics);
}
