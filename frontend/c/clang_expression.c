/* Expressions and initializers, from libclang's cursors. */
#include "frontend/c/clang.h"

#ifdef LIBCLANG_LIBRARY

static CExpr *node(CReader *reader, CExprKind kind, Location location, const CType *type, int count)
{
    CExpr *made = arena_new(reader->arena, CExpr);
    *made = (CExpr){.kind = kind, .location = location, .type = type, .operand_count = count};
    made->operands = count > 0 ? arena_array(reader->arena, const CExpr *, count) : NULL;
    return made;
}

static CExpr *node_at(CReader *reader, CExprKind kind, CXCursor cursor, int count)
{
    return node(reader, kind, reader_location(reader, cursor),
                reader_type(reader, reader->clang.getCursorType(cursor)), count);
}

/* A node whose operands are the last `count` of `children`. */
static CExpr *node_of(CReader *reader, CExprKind kind, CXCursor cursor, Cursors children, int count)
{
    CExpr *made = node_at(reader, kind, cursor, count);
    for (int i = 0; i < count; i++)
        made->operands[i] = reader_expression(reader, children.items[children.count - count + i]);
    return made;
}

static const CExpr *unsupported(CReader *reader, CXCursor cursor, const char *what)
{
    CExpr *made = node_at(reader, C_EXPR_UNSUPPORTED, cursor, 0);
    made->text = what;
    return made;
}

static const CExpr *cast_node(CReader *reader, const CExpr *value, const CType *type)
{
    CExpr *cast = node(reader, C_EXPR_CAST, value->location, type, 1);
    cast->operands[0] = value;
    return cast;
}

static const CExpr *converted(CReader *reader, const CExpr *value, const CType *type)
{
    const CType *from = value->type;
    bool are_numbers = from->kind == C_TYPE_NUMBER && type->kind == C_TYPE_NUMBER;
    bool are_addresses = from->target && type->target;
    if (from == type || (are_numbers && from->number == type->number) ||
        (are_addresses && strcmp(from->target->spelling, type->target->spelling) == 0) ||
        (from->kind == C_TYPE_UNSUPPORTED && strcmp(from->spelling, type->spelling) == 0))
        return value;
    return cast_node(reader, value, type);
}

static const CExpr *integer(CReader *reader, Location location, const CType *type, int64_t value)
{
    CExpr *made = node(reader, C_EXPR_CONSTANT, location, type, 0);
    value_convert((Value){.integer = value}, TYPE_I64, type->number, &made->value);
    return made;
}

/* NULL if clang cannot evaluate it. clang passes over side effects, so ask only where there can be
   none. */
static const CExpr *folded(CReader *reader, CXCursor cursor)
{
    const Clang *clang = &reader->clang;
    CExpr *made = node_at(reader, C_EXPR_CONSTANT, cursor, 0);
    CXEvalResult result = made->type->kind == C_TYPE_NUMBER ? clang->Cursor_Evaluate(cursor) : NULL;
    if (!result)
        return NULL;
    CXEvalResultKind kind = clang->EvalResult_getKind(result);
    if (kind == CXEval_Int)
        made->value.integer = clang->EvalResult_getAsLongLong(result);
    else if (kind == CXEval_Float)
        made->value.real = clang->EvalResult_getAsDouble(result);
    clang->EvalResult_dispose(result);
    return kind == CXEval_Int || kind == CXEval_Float ? made : NULL;
}

static const CExpr *constant(CReader *reader, CXCursor cursor)
{
    const CExpr *value = folded(reader, cursor);
    if (value)
        return value;
    const CType *type = reader_type(reader, reader->clang.getCursorType(cursor));
    return unsupported(reader, cursor,
                       arena_format(reader->arena, "a constant of type '%s'", type->spelling));
}

static const CExpr *imaginary(CReader *reader, CXCursor cursor, Cursors children)
{
    CExpr *made = node_at(reader, C_EXPR_CONSTANT, cursor, 0);
    const CExpr *part = folded(reader, children.items[0]);
    if (!part || made->type->kind != C_TYPE_NUMBER)
        return unsupported(reader, cursor, "this kind of imaginary constant");
    made->value.imaginary = part->value.real;
    return made;
}

static const CExpr *reference(CReader *reader, CXCursor cursor)
{
    CXCursor target = reader->clang.getCursorReferenced(cursor);
    if (target.kind == CXCursor_EnumConstantDecl)
        return constant(reader, cursor);
    if (target.kind != CXCursor_VarDecl && target.kind != CXCursor_ParmDecl)
        return unsupported(reader, cursor, "the address of a function");
    CExpr *made = node_at(reader, C_EXPR_VARIABLE, cursor, 0);
    made->variable = reader_variable(reader, target);
    return made;
}

static const CExpr *cast(CReader *reader, CXCursor cursor, CXCursor operand)
{
    const CType *type = reader_type(reader, reader->clang.getCursorType(cursor));
    const CExpr *value = reader_expression(reader, operand);
    /* Two rows of variable length may be spelt alike and still differ. */
    if (cursor.kind == CXCursor_CStyleCastExpr && c_has_variable_length(type))
        return cast_node(reader, value, type);
    bool is_long_literal =
        operand.kind == CXCursor_FloatingLiteral && value->kind == C_EXPR_UNSUPPORTED;
    return is_long_literal ? constant(reader, cursor) : converted(reader, value, type);
}

/* libclang does not name implicit conversions; they alone cover the same text as their operand. */
static const CExpr *unexposed(CReader *reader, CXCursor cursor, Cursors children)
{
    const Clang *clang = &reader->clang;
    if (children.count == 1 && clang->equalRanges(clang->getCursorExtent(cursor),
                                                  clang->getCursorExtent(children.items[0])))
        return cast(reader, cursor, children.items[0]);
    return unsupported(reader, cursor, "this extension of C");
}

static void note_change(CReader *reader, const CExpr *object)
{
    if (object->kind == C_EXPR_VARIABLE)
        table_put(reader->arena, &reader->body.changed, object->variable, object->variable);
}

static const CType *promoted(CReader *reader, const CType *type)
{
    bool is_narrow = type->kind == C_TYPE_NUMBER && type_size(type->number) < 4;
    return is_narrow ? reader_number_type(reader, TYPE_I32) : type;
}

static const CExpr *increment(CReader *reader, CExpr *made, enum CXUnaryOperatorKind kind)
{
    const CExpr *object = made->operands[0];
    made = node(reader, C_EXPR_UPDATE, made->location, made->type, 2);
    made->op =
        kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc ? C_ADD : C_SUBTRACT;
    made->yields_old_value = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec;
    made->computation = promoted(reader, made->type);
    made->operands[0] = object;
    made->operands[1] =
        integer(reader, made->location,
                made->type->kind == C_TYPE_NUMBER ? made->computation
                                                  : reader_number_type(reader, TYPE_I32),
                1);
    note_change(reader, object);
    return made;
}

static const CExpr *unary(CReader *reader, CXCursor cursor, Cursors children)
{
    static const COperator operators[] = {
        [CXUnaryOperator_Plus] = C_PLUS,   [CXUnaryOperator_Minus] = C_NEGATE,
        [CXUnaryOperator_Not] = C_BIT_NOT, [CXUnaryOperator_LNot] = C_NOT,
        [CXUnaryOperator_Real] = C_REAL,   [CXUnaryOperator_Imag] = C_IMAGINARY,
    };
    enum CXUnaryOperatorKind kind = reader->clang.getCursorUnaryOperatorKind(cursor);
    CExpr *made = node_of(reader, C_EXPR_UNARY, cursor, children, 1);
    if (kind >= CXUnaryOperator_PostInc && kind <= CXUnaryOperator_PreDec)
        return increment(reader, made, kind);
    if (kind == CXUnaryOperator_AddrOf) {
        made->kind = C_EXPR_ADDRESS;
        note_change(reader, made->operands[0]);
    } else if (kind == CXUnaryOperator_Deref) {
        made->kind = C_EXPR_DEREFERENCE;
    } else if (kind >= CXUnaryOperator_Plus && kind <= CXUnaryOperator_Imag) {
        made->op = operators[kind];
    } else {
        return made->operands[0]; /* __extension__ */
    }
    return made;
}

/* libclang does not give it, but has converted the right side to match. */
static const CType *computation_type(CReader *reader, const CExpr *update)
{
    const CType *left = update->type, *right = update->operands[1]->type;
    if (left->kind != C_TYPE_NUMBER || update->op == C_SHIFT_LEFT || update->op == C_SHIFT_RIGHT)
        return promoted(reader, left);
    if (right->kind != C_TYPE_NUMBER || !type_is(left->number, CLASS_COMPLEX))
        return right;
    bool is_wide = left->number == TYPE_C128 || type_component(right->number) == TYPE_F64;
    return reader_number_type(reader, is_wide ? TYPE_C128 : TYPE_C64);
}

static const CExpr *binary(CReader *reader, CXCursor cursor, Cursors children)
{
#define BOTH(name, op) [CXBinaryOperator_##name] = (op), [CXBinaryOperator_##name##Assign] = (op)
    static const COperator operators[] = {
        BOTH(Mul, C_MULTIPLY),
        BOTH(Div, C_DIVIDE),
        BOTH(Rem, C_REMAINDER),
        BOTH(Add, C_ADD),
        BOTH(Sub, C_SUBTRACT),
        BOTH(Shl, C_SHIFT_LEFT),
        BOTH(Shr, C_SHIFT_RIGHT),
        BOTH(And, C_BIT_AND),
        BOTH(Xor, C_BIT_XOR),
        BOTH(Or, C_BIT_OR),
        [CXBinaryOperator_LT] = C_LESS,
        [CXBinaryOperator_GT] = C_GREATER,
        [CXBinaryOperator_LE] = C_LESS_EQUAL,
        [CXBinaryOperator_GE] = C_GREATER_EQUAL,
        [CXBinaryOperator_EQ] = C_EQUAL,
        [CXBinaryOperator_NE] = C_NOT_EQUAL,
        [CXBinaryOperator_LAnd] = C_AND,
        [CXBinaryOperator_LOr] = C_OR,
        [CXBinaryOperator_Comma] = C_COMMA,
    };
#undef BOTH
    enum CXBinaryOperatorKind kind = reader->clang.getCursorBinaryOperatorKind(cursor);
    CExpr *made = node_of(reader, C_EXPR_BINARY, cursor, children, 2);
    made->op = operators[kind];
    if (kind == CXBinaryOperator_Assign) {
        made->kind = C_EXPR_ASSIGN;
    } else if (cursor.kind == CXCursor_CompoundAssignOperator) {
        made->kind = C_EXPR_UPDATE;
        made->computation = computation_type(reader, made);
    }
    if (made->kind != C_EXPR_BINARY)
        note_change(reader, made->operands[0]);
    return made;
}

static const CExpr *subscript(CReader *reader, CXCursor cursor, Cursors children)
{
    CExpr *made = node_of(reader, C_EXPR_SUBSCRIPT, cursor, children, 2);
    const CExpr *first = made->operands[0];
    if (made->operands[1]->type->target) {
        made->operands[0] = made->operands[1];
        made->operands[1] = first;
    }
    return made;
}

/* <math.h> spells INFINITY, HUGE_VAL and NAN as calls. */
static bool is_constant_builtin(const char *name)
{
    return strncmp(name, "__builtin_inf", 13) == 0 ||
           strncmp(name, "__builtin_huge_val", 18) == 0 || strncmp(name, "__builtin_nan", 13) == 0;
}

static const CExpr *call(CReader *reader, CXCursor cursor, Cursors children)
{
    CXCursor callee = children.items[0];
    while (callee.kind == CXCursor_UnexposedExpr || callee.kind == CXCursor_ParenExpr) {
        Cursors inner = reader_expressions(reader, callee);
        if (inner.count != 1)
            break;
        callee = inner.items[0];
    }
    CXCursor target = reader->clang.getCursorReferenced(callee);
    if (callee.kind != CXCursor_DeclRefExpr || target.kind != CXCursor_FunctionDecl)
        return unsupported(reader, cursor, "a call through a pointer");
    CFunction *function = reader_function(reader, target);
    if (is_constant_builtin(function->name))
        return constant(reader, cursor);
    if (strncmp(function->name, "omp_", 4) == 0 && strcmp(function->name, "omp_get_wtime") != 0)
        return unsupported(reader, cursor,
                           arena_format(reader->arena, "a call of '%s'", function->name));
    CExpr *made = node_of(reader, C_EXPR_CALL, cursor, children, children.count - 1);
    made->function = function;
    return made;
}

/* ---- sizeof a variable-length array */

static const CExpr *size_product(CReader *reader, const CExpr *size, const CExpr *factor)
{
    CExpr *made = node(reader, C_EXPR_BINARY, size->location, size->type, 2);
    made->op = C_MULTIPLY;
    made->operands[0] = converted(reader, factor, size->type);
    made->operands[1] = size;
    return made;
}

/* The type of `A`, `A[0]` or `*A` with the extents of A's declaration; else NULL. */
static const CType *declared_type(const CExpr *object)
{
    if (object->kind == C_EXPR_VARIABLE)
        return object->variable->type;
    bool is_row = object->kind == C_EXPR_DEREFERENCE ||
                  (object->kind == C_EXPR_SUBSCRIPT && object->operands[1]->operand_count == 0);
    const CType *outer = is_row ? declared_type(object->operands[0]) : NULL;
    return outer ? outer->target : NULL;
}

static const CExpr *size_of_type(CReader *reader, const CExpr *at, const CType *type)
{
    if (type && type->kind == C_TYPE_NUMBER)
        return integer(reader, at->location, at->type, type_size(type->number));
    if (!type || type->kind != C_TYPE_ARRAY || (type->length < 0 && !type->extent))
        return NULL;
    const CExpr *row = size_of_type(reader, at, type->target);
    const CExpr *count =
        type->extent ? type->extent : integer(reader, at->location, at->type, type->length);
    return row ? size_product(reader, row, count) : NULL;
}

/* libclang hides the T of `sizeof(T[n])`. This finds its size in the printed function, provided
   that all such operands there agree; else 0. */
static int written_element_size(CReader *reader)
{
    static const struct {
        const char *start;
        int size;
    } elements[] = {{"double[", 8}, {"float[", 4}, {"int[", 4}, {"char[", 1}};
    int size = 0;
    for (const char *at = reader_printed_body(reader); (at = strstr(at, "sizeof(")) != NULL;) {
        at += strlen("sizeof(");
        if (at[strcspn(at, "[)")] == ')')
            continue;
        int found = 0;
        for (int i = 0; i < COUNT_OF(elements); i++)
            if (strncmp(at, elements[i].start, strlen(elements[i].start)) == 0)
                found = elements[i].size;
        if (found == 0 || (size != 0 && found != size))
            return 0;
        size = found;
    }
    return size;
}

/* `extents` has those of variable length twice. */
static const CExpr *size_of_written(CReader *reader, const CExpr *at, Cursors extents)
{
    int element = written_element_size(reader);
    const CExpr *size = element ? integer(reader, at->location, at->type, element) : NULL;
    const Clang *clang = &reader->clang;
    for (int i = 0; size && i < extents.count; i++) {
        CXSourceRange range = clang->getCursorExtent(extents.items[i]);
        bool is_repeated = false;
        for (int k = 0; k < i; k++)
            is_repeated |= clang->equalRanges(range, clang->getCursorExtent(extents.items[k]));
        if (!is_repeated)
            size = size_product(reader, size, reader_expression(reader, extents.items[i]));
    }
    return size;
}

static const CExpr *size_of(CReader *reader, CXCursor cursor, Cursors children)
{
    const CExpr *size = folded(reader, cursor);
    if (size)
        return size;
    const CExpr *refusal =
        unsupported(reader, cursor, "this 'sizeof' of an array of variable length");
    const CExpr *first = children.count > 0 ? reader_expression(reader, children.items[0]) : NULL;
    if (first && first->type->kind == C_TYPE_NUMBER) {
        size = size_of_written(reader, refusal, children);
    } else if (first && (size = size_of_type(reader, refusal, declared_type(first)))) {
        vector_push(reader->arena, &reader->body.variable_sizes, (CExpr *)size);
    }
    return size ? size : refusal;
}

static bool is_steady(CReader *reader, const CExpr *value)
{
    if (value->kind == C_EXPR_VARIABLE)
        return value->variable->storage <= C_STORAGE_LOCAL &&
               !table_get(&reader->body.changed, value->variable);
    bool steady = value->kind == C_EXPR_CONSTANT || value->kind == C_EXPR_CAST ||
                  value->kind == C_EXPR_UNARY || value->kind == C_EXPR_BINARY;
    for (int i = 0; steady && i < value->operand_count; i++)
        steady = is_steady(reader, value->operands[i]);
    return steady;
}

void reader_check_sizes(CReader *reader)
{
    for_each (size, reader->body.variable_sizes)
        if (!is_steady(reader, *size))
            **size = (CExpr){.kind = C_EXPR_UNSUPPORTED,
                             .location = (*size)->location,
                             .type = (*size)->type,
                             .text = "'sizeof' an array whose extent may have changed"};
}

/* ---- Expressions of any kind */

static const char *description(enum CXCursorKind kind)
{
    return kind == CXCursor_MemberRefExpr          ? "a member of a struct or union"
           : kind == CXCursor_CompoundLiteralExpr  ? "a compound literal"
           : kind == CXCursor_StmtExpr             ? "a statement inside an expression"
           : kind == CXCursor_GenericSelectionExpr ? "'_Generic'"
           : kind == CXCursor_AddrLabelExpr        ? "the address of a label"
                                                   : "this kind of expression";
}

/* glibc's assert is `({ if (test) ; else fail(); })`, which does what `test || fail()` does. */
static const CExpr *assertion(CReader *reader, CXCursor cursor)
{
    Cursors block = reader_children(reader, reader_children(reader, cursor).items[0]);
    bool is_if = block.count == 1 && block.items[0].kind == CXCursor_IfStmt;
    Cursors parts = is_if ? reader_children(reader, block.items[0]) : (Cursors){0};
    if (parts.count != 3 || parts.items[1].kind != CXCursor_NullStmt ||
        parts.items[2].kind != CXCursor_CallExpr)
        return unsupported(reader, cursor, description(cursor.kind));
    CExpr *made = node_at(reader, C_EXPR_BINARY, cursor, 2);
    made->op = C_OR;
    made->operands[0] = reader_expression(reader, parts.items[0]);
    made->operands[1] = reader_expression(reader, parts.items[2]);
    return made;
}

static const CExpr *expression(CReader *reader, CXCursor cursor)
{
    Cursors children = reader_expressions(reader, cursor);
    switch (cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
        return constant(reader, cursor);
    case CXCursor_ImaginaryLiteral:
        return imaginary(reader, cursor, children);
    case CXCursor_StringLiteral: {
        CExpr *made = node_at(reader, C_EXPR_STRING, cursor, 0);
        made->text = reader_name(reader, cursor);
        return made;
    }
    case CXCursor_DeclRefExpr:
        return reference(reader, cursor);
    case CXCursor_ParenExpr:
        return reader_expression(reader, children.items[0]);
    case CXCursor_CStyleCastExpr:
        return cast(reader, cursor, children.items[children.count - 1]);
    case CXCursor_UnexposedExpr:
        return unexposed(reader, cursor, children);
    case CXCursor_UnaryOperator:
        return unary(reader, cursor, children);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return binary(reader, cursor, children);
    case CXCursor_ConditionalOperator:
        return node_of(reader, C_EXPR_CONDITIONAL, cursor, children, 3);
    case CXCursor_ArraySubscriptExpr:
        return subscript(reader, cursor, children);
    case CXCursor_CallExpr:
        return call(reader, cursor, children);
    case CXCursor_StmtExpr:
        return assertion(reader, cursor);
    case CXCursor_UnaryExpr:
        return size_of(reader, cursor, children);
    default:
        return unsupported(reader, cursor, description(cursor.kind));
    }
}

const CExpr *reader_expression(CReader *reader, CXCursor cursor)
{
    const CExpr *made = ++reader->depth < C_DEPTH_LIMIT
                            ? expression(reader, cursor)
                            : unsupported(reader, cursor, "an expression nested this deeply");
    reader->depth--;
    return made;
}

/* ---- Initializers. libclang shows them as written, so left-out braces are put back here. */

static const CExpr *fill(CReader *reader, Cursors items, int *next, const CType *type,
                         Location location)
{
    VECTOR(const CExpr *) elements = {0};
    while (*next < items.count && elements.count < type->length) {
        CXCursor item = items.items[*next];
        bool lacks_braces = type->target->kind == C_TYPE_ARRAY && type->target->length > 0 &&
                            item.kind != CXCursor_InitListExpr &&
                            item.kind != CXCursor_StringLiteral;
        *next += !lacks_braces;
        vector_push(reader->arena, &elements,
                    lacks_braces ? fill(reader, items, next, type->target, location)
                                 : reader_initializer(reader, item, type->target));
    }
    CExpr *list = node(reader, C_EXPR_LIST, location, type, 0);
    list->operands = elements.items;
    list->operand_count = elements.count;
    return list;
}

const CExpr *reader_initializer(CReader *reader, CXCursor cursor, const CType *type)
{
    if (cursor.kind != CXCursor_InitListExpr) {
        const CExpr *value = reader_expression(reader, cursor);
        return type->kind == C_TYPE_NUMBER ? converted(reader, value, type) : value;
    }
    Cursors items = reader_expressions(reader, cursor);
    for_each (item, items)
        if (reader->clang.getCursorType(*item).kind == CXType_Void &&
            item->kind != CXCursor_InitListExpr)
            return unsupported(reader, *item, "an initializer with a designator");
    if (type->kind == C_TYPE_ARRAY)
        return fill(reader, items, &(int){0}, type, reader_location(reader, cursor));
    if (type->kind != C_TYPE_UNSUPPORTED && items.count == 1)
        return reader_initializer(reader, items.items[0], type);
    return unsupported(reader, cursor, "this initializer");
}

#endif
