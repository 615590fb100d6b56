/* Statements and function bodies, from libclang's cursors. */
#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY

static const CStatement *statement(CReader *reader, CXCursor cursor);

const char *reader_printed_body(CReader *reader)
{
    BodyState *body = &reader->body;
    if (!body->printed && body->cursor.kind == CXCursor_FunctionDecl)
        body->printed =
            reader_string(reader, reader->clang.getCursorPrettyPrinted(body->cursor, NULL));
    return body->printed ? body->printed : "";
}

/* Steps over one character of printed C, or a whole literal. */
static const char *step_over(const char *at)
{
    if (*at != '"' && *at != '\'')
        return at + 1;
    char quote = *at++;
    while (*at && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

typedef struct {
    CReader *reader;
    const char *at;
} HeaderSearch;

/* Loops are visited in the order in which they are printed. */
static enum CXChildVisitResult find_header(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    HeaderSearch *search = data;
    if (cursor.kind != CXCursor_ForStmt)
        return CXChildVisit_Recurse;
    while (*search->at && strncmp(search->at, " for (", 6) != 0)
        search->at = step_over(search->at);
    if (!*search->at)
        return CXChildVisit_Break;
    search->at += 6;
    table_put(search->reader->arena, &search->reader->body.loop_headers, cursor.data[1],
              search->at);
    return CXChildVisit_Recurse;
}

/* libclang lists only the clauses that a `for` has, without saying which they are, and a macro may
   hide the semicolons. The printed function shows them. */
static bool find_clauses(CReader *reader, CXCursor loop, bool has[3])
{
    if (reader->body.loop_headers.entries.count == 0)
        reader->clang.visitChildren(reader->body.cursor, find_header,
                                    &(HeaderSearch){reader, reader_printed_body(reader)});
    const char *at = table_get(&reader->body.loop_headers, loop.data[1]);
    for (int clause = 0; at && clause < 3; clause++) {
        at += strspn(at, " ");
        has[clause] = *at != ';' && *at != ')';
        while (clause < 2 && *at && *at != ';')
            at = step_over(at);
        at += *at != '\0';
    }
    return at != NULL;
}

static void refuse(CStatement *made, const char *what)
{
    made->kind = C_STATEMENT_UNSUPPORTED;
    made->text = what;
}

static void for_loop(CReader *reader, CXCursor cursor, Cursors children, CStatement *made)
{
    bool is_full = children.count == 4, has[3] = {is_full, is_full, is_full};
    if ((children.count > 1 && !is_full && !find_clauses(reader, cursor, has)) ||
        has[0] + has[1] + has[2] + 1 != children.count) {
        refuse(made, "this form of 'for'");
        return;
    }
    const CXCursor *child = children.items;
    made->start = has[0] ? statement(reader, *child++) : NULL;
    made->value = has[1] ? reader_expression(reader, *child++) : NULL;
    made->step = has[2] ? reader_expression(reader, *child++) : NULL;
    made->body = statement(reader, *child);
    reader_mark_private_counters(reader, cursor, made);
}

static void declaration(CReader *reader, Cursors children, CStatement *made)
{
    for_each (child, children) {
        if (child->kind == CXCursor_TypedefDecl &&
            c_has_variable_length(reader_type(reader, reader->clang.getCursorType(*child))))
            refuse(made, "a typedef of an array of variable length");
        if (child->kind != CXCursor_VarDecl)
            continue;
        const CVariable *variable = reader_variable(reader, *child);
        if (variable->storage == C_STORAGE_GLOBAL)
            refuse(made, "an 'extern' declaration inside a function");
        vector_push(reader->arena, &made->variables, variable);
    }
}

static void case_label(CReader *reader, Cursors children, CStatement *made)
{
    const Clang *clang = &reader->clang;
    CXEvalResult result = children.count == 2 ? clang->Cursor_Evaluate(children.items[0]) : NULL;
    if (!result) {
        refuse(made, "a range of cases");
        return;
    }
    Value value = {.integer = clang->EvalResult_getAsLongLong(result)};
    clang->EvalResult_dispose(result);
    CExpr *label = arena_new(reader->arena, CExpr);
    *label = (CExpr){.kind = C_EXPR_CONSTANT, .location = made->location, .value = value};
    label->type = reader_type(reader, clang->getCursorType(children.items[0]));
    made->value = label;
    made->body = statement(reader, children.items[1]);
}

static CStatementKind kind_of(enum CXCursorKind kind)
{
    static const struct {
        enum CXCursorKind theirs;
        CStatementKind ours;
    } kinds[] = {
        {CXCursor_CompoundStmt, C_STATEMENT_BLOCK},
        {CXCursor_NullStmt, C_STATEMENT_BLOCK},
        {CXCursor_UnexposedStmt, C_STATEMENT_BLOCK}, /* a statement with attributes or hints */
        {CXCursor_DeclStmt, C_STATEMENT_DECLARATION},
        {CXCursor_IfStmt, C_STATEMENT_IF},
        {CXCursor_ForStmt, C_STATEMENT_FOR},
        {CXCursor_WhileStmt, C_STATEMENT_WHILE},
        {CXCursor_DoStmt, C_STATEMENT_DO},
        {CXCursor_SwitchStmt, C_STATEMENT_SWITCH},
        {CXCursor_CaseStmt, C_STATEMENT_CASE},
        {CXCursor_DefaultStmt, C_STATEMENT_DEFAULT},
        {CXCursor_LabelStmt, C_STATEMENT_LABEL},
        {CXCursor_GotoStmt, C_STATEMENT_GOTO},
        {CXCursor_BreakStmt, C_STATEMENT_BREAK},
        {CXCursor_ContinueStmt, C_STATEMENT_CONTINUE},
        {CXCursor_ReturnStmt, C_STATEMENT_RETURN},
    };
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].theirs == kind)
            return kinds[i].ours;
    return C_STATEMENT_UNSUPPORTED;
}

static void convert(CReader *reader, CXCursor cursor, CStatement *made)
{
    Cursors children = reader_children(reader, cursor);
    const CXCursor *child = children.items;
    switch (made->kind = kind_of(cursor.kind)) {
    case C_STATEMENT_BLOCK:
        for_each (inner, children)
            vector_push(reader->arena, &made->statements, statement(reader, *inner));
        break;
    case C_STATEMENT_DECLARATION:
        declaration(reader, children, made);
        break;
    case C_STATEMENT_IF:
    case C_STATEMENT_WHILE:
    case C_STATEMENT_SWITCH:
        made->value = reader_expression(reader, child[0]);
        made->body = statement(reader, child[1]);
        made->otherwise = children.count > 2 ? statement(reader, child[2]) : NULL;
        break;
    case C_STATEMENT_FOR:
        for_loop(reader, cursor, children, made);
        break;
    case C_STATEMENT_DO:
        made->body = statement(reader, child[0]);
        made->value = reader_expression(reader, child[1]);
        break;
    case C_STATEMENT_CASE:
        case_label(reader, children, made);
        break;
    case C_STATEMENT_DEFAULT:
    case C_STATEMENT_LABEL:
        made->text = reader_name(reader, cursor);
        made->body = statement(reader, child[0]);
        break;
    case C_STATEMENT_GOTO:
        made->text = reader_name(reader, child[0]);
        break;
    case C_STATEMENT_RETURN:
        made->value = children.count > 0 ? reader_expression(reader, child[0]) : NULL;
        break;
    case C_STATEMENT_UNSUPPORTED:
        made->text = cursor.kind == CXCursor_GCCAsmStmt         ? "inline assembly"
                     : cursor.kind == CXCursor_IndirectGotoStmt ? "a computed 'goto'"
                                                                : "this kind of statement";
        break;
    default:
        break;
    }
}

static const CStatement *statement(CReader *reader, CXCursor cursor)
{
    CStatement *made = arena_new(reader->arena, CStatement);
    made->location = reader_location(reader, cursor);
    if (++reader->depth >= C_DEPTH_LIMIT) {
        refuse(made, "a statement nested this deeply");
    } else if (reader->clang.isExpression(cursor.kind)) {
        made->kind = C_STATEMENT_EXPRESSION;
        made->value = reader_expression(reader, cursor);
    } else {
        convert(reader, cursor, made);
    }
    reader->depth--;
    return made;
}

const CStatement *c_function_body(CFile *file, CFunction *function)
{
    CReader *reader = file->reader;
    const CStatement *body = table_get(&reader->declarations, function);
    if (body || !function->is_defined)
        return body;
    reader->body = (BodyState){.cursor = reader_function_cursor(function)};
    Cursors children = reader_children(reader, reader->body.cursor);
    for_each (child, children)
        if (child->kind == CXCursor_CompoundStmt)
            body = statement(reader, *child);
    reader_check_sizes(reader);
    const CStatement *objection = reader_check_openmp(reader, reader->body.cursor);
    if (objection) {
        CStatement *block = arena_new(reader->arena, CStatement);
        *block = (CStatement){.kind = C_STATEMENT_BLOCK, .location = objection->location};
        vector_push(reader->arena, &block->statements, objection);
        body = block;
    }
    table_put(reader->arena, &reader->declarations, function, body);
    return body;
}

#endif
