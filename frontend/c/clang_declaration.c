/* Types, variables and functions, from libclang's cursors. */
#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY

typedef struct {
    CFunction function;
    CXCursor cursor;
} FunctionRecord;

/* TYPE_VOID if it is no number that weir has. */
static Type number_of(CReader *reader, CXType type)
{
    const Clang *clang = &reader->clang;
    long long size =
        type.kind >= CXType_Bool && type.kind <= CXType_LongLong ? clang->Type_getSizeOf(type) : 0;
    int width = size == 1 ? 0 : size == 2 ? 1 : size == 4 ? 2 : 3;
    switch (type.kind) {
    case CXType_Bool:
        return TYPE_BOOL;
    case CXType_Char_S:
    case CXType_SChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong:
        return (Type)(TYPE_I8 + width);
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong:
        return (Type)(TYPE_U8 + width);
    case CXType_Float:
        return TYPE_F32;
    case CXType_Double:
        return TYPE_F64;
    case CXType_Complex: {
        enum CXTypeKind part = clang->getElementType(type).kind;
        return part == CXType_Float ? TYPE_C64 : part == CXType_Double ? TYPE_C128 : TYPE_VOID;
    }
    default:
        return TYPE_VOID;
    }
}

/* A canonical array type carries its elements' qualifiers; this hands them down. */
static const CType *qualified(CReader *reader, const CType *type, const CType *array)
{
    if (!array->is_const && !array->is_volatile && !array->is_restrict)
        return type;
    CType *copy = arena_copy(reader->arena, type, 1, sizeof *type);
    copy->is_const |= array->is_const;
    copy->is_volatile |= array->is_volatile;
    copy->is_restrict |= array->is_restrict;
    if (copy->kind == C_TYPE_ARRAY)
        copy->target = qualified(reader, copy->target, array);
    return copy;
}

static void classify(CReader *reader, CXType bare, CType *made)
{
    const Clang *clang = &reader->clang;
    if (bare.kind == CXType_Void) {
        made->kind = C_TYPE_VOID;
    } else if (bare.kind == CXType_Pointer) {
        made->kind = C_TYPE_POINTER;
        made->target = reader_type(reader, clang->getPointeeType(bare));
    } else if (bare.kind == CXType_ConstantArray || bare.kind == CXType_IncompleteArray ||
               bare.kind == CXType_VariableArray) {
        made->kind = C_TYPE_ARRAY;
        made->length = clang->getArraySize(bare);
        made->target = qualified(reader, reader_type(reader, clang->getElementType(bare)), made);
    } else if ((made->number = number_of(reader, bare)) != TYPE_VOID) {
        made->kind = C_TYPE_NUMBER;
    }
}

const CType *reader_type(CReader *reader, CXType type)
{
    const Clang *clang = &reader->clang;
    type = clang->getCanonicalType(type);
    CType *made = table_get(&reader->types, type.data[0]);
    if (made)
        return made;
    CXType bare = type.kind == CXType_Invalid ? type : clang->getUnqualifiedType(type);
    if (bare.kind == CXType_Enum)
        bare =
            clang->getCanonicalType(clang->getEnumDeclIntegerType(clang->getTypeDeclaration(bare)));
    made = arena_new(reader->arena, CType);
    *made = (CType){
        .kind = C_TYPE_UNSUPPORTED,
        .spelling = reader_string(reader, clang->getTypeSpelling(bare)),
        .is_const = clang->isConstQualifiedType(type),
        .is_restrict = clang->isRestrictQualifiedType(type),
        .is_volatile = clang->isVolatileQualifiedType(type),
        .length = -1,
    };
    if (++reader->depth < 2 * C_DEPTH_LIMIT)
        classify(reader, bare, made);
    reader->depth--;
    table_put(reader->arena, &reader->types, type.data[0], made);
    return made;
}

const CType *reader_number_type(CReader *reader, Type number)
{
    static const char *const spellings[TYPE_COUNT] = {
        [TYPE_I32] = "int",
        [TYPE_U64] = "unsigned long",
        [TYPE_C64] = "_Complex float",
        [TYPE_C128] = "_Complex double",
    };
    CType *made = arena_new(reader->arena, CType);
    *made = (CType){
        .kind = C_TYPE_NUMBER, .spelling = spellings[number], .number = number, .length = -1};
    return made;
}

/* Gives each level of variable length its extent. The last of `extents` is the outermost. Levels
   that come from a typedef have none, and their lengths were fixed elsewhere. */
static const CType *with_extents(CReader *reader, const CType *type, CXType level, Cursors extents)
{
    const Clang *clang = &reader->clang;
    if (!type->target)
        return type;
    CType *copy = arena_copy(reader->arena, type, 1, sizeof *type);
    bool is_sized = level.kind == CXType_ConstantArray || level.kind == CXType_VariableArray;
    const CXCursor *extent = is_sized && extents.count > 0 ? &extents.items[--extents.count] : NULL;
    if (level.kind == CXType_VariableArray) {
        copy->extent = extent ? reader_expression(reader, *extent) : NULL;
        if (!copy->extent || copy->extent->type->kind != C_TYPE_NUMBER)
            *copy = (CType){.kind = C_TYPE_UNSUPPORTED, .spelling = type->spelling, .length = -1};
    }
    /* To clang, the 4 of `A[4][n]` is variable too. */
    if (copy->extent && copy->extent->kind == C_EXPR_CONSTANT) {
        copy->length = copy->extent->value.integer;
        copy->extent = NULL;
    }
    CXType inner =
        level.kind == CXType_Pointer ? clang->getPointeeType(level) : clang->getElementType(level);
    if (copy->target)
        copy->target = with_extents(reader, type->target, inner, extents);
    return copy;
}

/* Whether an attribute makes more of a declaration than its type says. */
static bool has_hidden_meaning(CReader *reader, CXCursor declaration)
{
    if (!reader->clang.Cursor_hasAttrs(declaration))
        return false;
    const char *printed =
        reader_string(reader, reader->clang.getCursorPrettyPrinted(declaration, NULL));
    return strstr(printed, "cleanup(") || strstr(printed, "alias(") || strstr(printed, "(weak");
}

static CXCursor defining(CReader *reader, CXCursor declaration)
{
    CXCursor definition = reader->clang.getCursorDefinition(declaration);
    return reader->clang.Cursor_isNull(definition) ? declaration : definition;
}

static CStorage storage_of(CReader *reader, CXCursor declaration)
{
    if (declaration.kind == CXCursor_ParmDecl)
        return C_STORAGE_PARAMETER;
    if (reader->clang.getCursorLinkage(declaration) != CXLinkage_NoLinkage)
        return C_STORAGE_GLOBAL;
    return reader->clang.Cursor_hasVarDeclGlobalStorage(declaration) == 1 ? C_STORAGE_STATIC_LOCAL
                                                                          : C_STORAGE_LOCAL;
}

/* libclang shows the qualifiers in `double A[restrict n]` only in the spelling. */
static bool has_restrict_brackets(CReader *reader, CXType type)
{
    const char *bracket = strchr(reader_string(reader, reader->clang.getTypeSpelling(type)), '[');
    return bracket &&
           (strncmp(bracket, "[restrict ", 10) == 0 || strncmp(bracket, "[restrict]", 10) == 0 ||
            strncmp(bracket, "[const restrict", 15) == 0);
}

const CVariable *reader_variable(CReader *reader, CXCursor declaration)
{
    const Clang *clang = &reader->clang;
    const void *identity = reader_identity(reader, declaration);
    CVariable *variable = table_get(&reader->declarations, identity);
    if (variable)
        return variable;
    declaration = defining(reader, declaration);
    CXType type = clang->getCursorType(declaration);
    variable = arena_new(reader->arena, CVariable);
    *variable = (CVariable){
        .name = reader_name(reader, declaration),
        .location = reader_location(reader, declaration),
        .storage = storage_of(reader, declaration),
        .type = reader_type(reader, type),
        .is_static = clang->getCursorLinkage(declaration) == CXLinkage_Internal,
        .is_thread_local = clang->getCursorTLSKind(declaration) != CXTLS_None,
    };
    table_put(reader->arena, &reader->declarations, identity, variable);
    if (variable->storage >= C_STORAGE_STATIC_LOCAL &&
        table_get_text(&reader_preprocessed(reader)->thread_private, variable->name))
        variable->is_thread_local = true;
    variable->is_restrict = variable->type->kind == C_TYPE_ARRAY
                                ? has_restrict_brackets(reader, type)
                                : variable->type->is_restrict;

    CXCursor initializer = clang->Cursor_getVarDeclInitializer(declaration);
    bool is_initialized = !clang->Cursor_isNull(initializer);
    Cursors extents = reader_expressions(reader, declaration);
    extents.count -= is_initialized && extents.count > 0;
    variable->type = with_extents(reader, variable->type, clang->getCanonicalType(type), extents);
    if (has_hidden_meaning(reader, declaration)) {
        CType *hidden = arena_new(reader->arena, CType);
        hidden->kind = C_TYPE_UNSUPPORTED;
        hidden->spelling =
            arena_format(reader->arena, "%s with an attribute", variable->type->spelling);
        variable->type = hidden;
    }
    if (is_initialized && (variable->storage != C_STORAGE_GLOBAL || variable->type->is_const))
        variable->initializer = reader_initializer(reader, initializer, variable->type);
    return variable;
}

CFunction *reader_function(CReader *reader, CXCursor declaration)
{
    const Clang *clang = &reader->clang;
    const void *identity = reader_identity(reader, declaration);
    FunctionRecord *record = table_get(&reader->declarations, identity);
    if (record)
        return &record->function;
    CXCursor cursor = defining(reader, declaration);
    record = arena_new(reader->arena, FunctionRecord);
    record->cursor = cursor;
    table_put(reader->arena, &reader->declarations, identity, record);

    CFunction *function = &record->function;
    function->name = reader_name(reader, cursor);
    function->location = reader_location(reader, cursor);
    function->result = reader_type(reader, clang->getCursorResultType(cursor));
    function->is_static = clang->getCursorLinkage(cursor) == CXLinkage_Internal;
    function->is_inline = clang->Cursor_isFunctionInlined(cursor);
    function->is_defined = clang->isCursorDefinition(cursor) && !reader_is_system(reader, cursor) &&
                           !has_hidden_meaning(reader, cursor);
    function->is_system =
        !function->is_defined && (reader_is_system(reader, clang->getCanonicalCursor(cursor)) ||
                                  strncmp(function->name, "__builtin_", 10) == 0);
    int count = clang->Cursor_getNumArguments(cursor);
    function->is_variadic = clang->isFunctionTypeVariadic(clang->getCursorType(cursor)) &&
                            !(function->is_defined && count == 0);
    for (int i = 0; i < count; i++)
        vector_push(reader->arena, &function->parameters,
                    reader_variable(reader, clang->Cursor_getArgument(cursor, (unsigned)i)));
    return function;
}

CXCursor reader_function_cursor(const CFunction *function)
{
    return ((const FunctionRecord *)function)->cursor;
}

#endif
