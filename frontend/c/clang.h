/* What the files that talk to libclang share. Without libclang's headers it declares nothing, and
   those files are empty. */
#ifndef FRONTEND_C_CLANG_H
#define FRONTEND_C_CLANG_H

#include "frontend/c/tree.h"

#include "libclang.h" /* made by tools/find-libclang */

#ifdef LIBCLANG_LIBRARY
#include <clang-c/Index.h>

/* clang-format off */
#define CLANG_FUNCTIONS(X)                                                                         \
    X(Cursor_Evaluate) X(Cursor_getArgument) X(Cursor_getNumArguments)                            \
    X(Cursor_getVarDeclInitializer) X(Cursor_hasAttrs) X(Cursor_hasVarDeclGlobalStorage)           \
    X(Cursor_isFunctionInlined) X(Cursor_isNull) X(EvalResult_dispose) X(EvalResult_getAsDouble)   \
    X(EvalResult_getAsLongLong) X(EvalResult_getKind) X(File_isEqual) X(Location_isInSystemHeader) \
    X(Type_getSizeOf) X(createIndex) X(disposeDiagnostic) X(disposeIndex)                          \
    X(disposeSourceRangeList) X(disposeString) X(disposeTranslationUnit)                           \
    X(equalRanges) X(getArraySize) X(getCString) X(getCanonicalCursor) X(getCanonicalType)         \
    X(getChildDiagnostics) X(getCursorBinaryOperatorKind) X(getCursorDefinition)                   \
    X(getCursorExtent) X(getCursorLinkage) X(getCursorLocation) X(getCursorPrettyPrinted)          \
    X(getCursorReferenced) X(getCursorResultType) X(getCursorSemanticParent) X(getCursorSpelling)  \
    X(getCursorTLSKind) X(getCursorType) X(getCursorUnaryOperatorKind) X(getDiagnostic)            \
    X(getDiagnosticInSet) X(getDiagnosticLocation) X(getDiagnosticSeverity)                        \
    X(getDiagnosticSpelling) X(getElementType) X(getEnumDeclIntegerType) X(getExpansionLocation)   \
    X(getFile) X(getFileContents) X(getFileLocation) X(getFileName) X(getIncludedFile)             \
    X(getLocationForOffset) X(getNumDiagnostics) X(getNumDiagnosticsInSet) X(getPointeeType)       \
    X(getPresumedLocation) X(getRangeEnd) X(getRangeStart) X(getSkippedRanges)                     \
    X(getCursor) X(getTranslationUnitCursor)                                                       \
    X(getTypeDeclaration) X(getTypeSpelling) X(getUnqualifiedType) X(isConstQualifiedType)         \
    X(isCursorDefinition) X(isExpression) X(isFunctionTypeVariadic) X(isRestrictQualifiedType)     \
    X(isVolatileQualifiedType) X(parseTranslationUnit2) X(toggleCrashRecovery)                     \
    X(visitChildren)
/* clang-format on */

/* libclang's functions, without their prefix. */
typedef struct {
#define DECLARE(name) __typeof__(clang_##name) *(name);
    CLANG_FUNCTIONS(DECLARE)
#undef DECLARE
} Clang;

typedef VECTOR(CXCursor) Cursors;
typedef struct Preprocessed Preprocessed;

/* What is known while one function's body is converted. */
typedef struct {
    CXCursor cursor;
    const char *printed; /* the function with its macros expanded; made on first use */
    Table loop_headers;  /* likewise: from a `for` statement to its header in `printed` */
    Table changed;       /* variables that are assigned, or whose address is taken */
    VECTOR(CExpr *) variable_sizes; /* `sizeof` that evaluates an extent again */
} BodyState;

struct CReader {
    Arena *arena;
    Diagnostics *diagnostics;
    Clang clang;
    CXIndex index;
    CXTranslationUnit unit;
    CXFile main_file;
    StringList options;
    Cursors top_level;  /* declarations and preprocessing, outside system headers */
    Table file_names;   /* by CXFile */
    Table declarations; /* CVariable or CFunction by reader_identity; a body by its CFunction */
    Table types;        /* CType without extents, by canonical type */
    BodyState body;
    int depth;
    Preprocessed *preprocessed; /* made on first use */
};

/* A place in a file. Within a macro's expansion it is where the macro was used. */
typedef struct {
    CXFile file;
    size_t offset;
} Place;

/* ---- clang_load.c */

bool reader_load(Clang *clang, Location location, Diagnostics *diagnostics);

/* Disposes of `string`, and returns a copy. */
const char *reader_string(CReader *reader, CXString string);
const char *reader_name(CReader *reader, CXCursor cursor);
Place reader_place(CReader *reader, CXSourceLocation location);
Location reader_locate(CReader *reader, CXSourceLocation location);
Location reader_location(CReader *reader, CXCursor cursor);
CSpan reader_span(CReader *reader, CXCursor cursor);
Cursors reader_children(CReader *reader, CXCursor cursor);
Cursors reader_expressions(CReader *reader, CXCursor cursor);
bool reader_is_system(CReader *reader, CXCursor cursor);

/* A key that all declarations of one thing share. */
const void *reader_identity(CReader *reader, CXCursor declaration);

/* ---- clang_declaration.c */

const CType *reader_type(CReader *reader, CXType type);
const CType *reader_number_type(CReader *reader, Type number);
const CVariable *reader_variable(CReader *reader, CXCursor declaration);
CFunction *reader_function(CReader *reader, CXCursor declaration);
CXCursor reader_function_cursor(const CFunction *function);

/* ---- clang_expression.c */

const CExpr *reader_expression(CReader *reader, CXCursor cursor);
const CExpr *reader_initializer(CReader *reader, CXCursor cursor, const CType *type);

/* Once a body is converted, withdraws each `sizeof` whose extent may have changed meanwhile. */
void reader_check_sizes(CReader *reader);

/* ---- clang_statement.c */

const char *reader_printed_body(CReader *reader);

#endif
#endif
