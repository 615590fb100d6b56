/* Loading libclang, which is too slow to start for inputs that are not C, and small conveniences
   over its interface. */
#include "frontend/c/clang.h"

#define INSTALL_ADVICE "install libclang-19-dev, or any from 17 on, as 'make deps' does"

#ifndef LIBCLANG_LIBRARY
#include "frontend/c/assumptions.h"

CFile *c_file_parse(Arena *arena, const char *path, const char *text, StringList options,
                    Diagnostics *diagnostics)
{
    (void)arena, (void)text, (void)options;
    report(diagnostics, SEVERITY_MACHINE, (Location){.file = path},
           "this weir was built without libclang, which it needs to read C\n" INSTALL_ADVICE
           ", and run 'make' again");
    return NULL;
}

/* With no CFile to give them, these are only here to be linked. */

const CStatement *c_function_body(CFile *file, CFunction *function)
{
    (void)file, (void)function;
    return NULL;
}

bool c_function_assumptions(CFile *file, const CFunction *function, CAssumptions *assumptions,
                            CRefusal *refusal)
{
    (void)file, (void)function, (void)assumptions, (void)refusal;
    return false;
}

#else
#include <dlfcn.h>

bool reader_load(Clang *clang, Location location, Diagnostics *diagnostics)
{
    /* Never closed: LLVM does not survive being unloaded. */
    void *library = dlopen(LIBCLANG_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define LIST(name) {"clang_" #name, offsetof(Clang, name)},
        CLANG_FUNCTIONS(LIST)
#undef LIST
    };
    for (int i = 0; i < COUNT_OF(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;
        if (!function)
            return report(diagnostics, SEVERITY_MACHINE, location,
                          "cannot load libclang, which weir needs to read C\n%s\n" INSTALL_ADVICE,
                          dlerror());
        memcpy((char *)clang + functions[i].offset, (const void *)&function, sizeof function);
    }
    return true;
}

const char *reader_string(CReader *reader, CXString string)
{
    const char *bytes = reader->clang.getCString(string);
    const char *copy = arena_string(reader->arena, bytes ? bytes : "");
    reader->clang.disposeString(string);
    return copy;
}

const char *reader_name(CReader *reader, CXCursor cursor)
{
    return reader_string(reader, reader->clang.getCursorSpelling(cursor));
}

Place reader_place(CReader *reader, CXSourceLocation location)
{
    CXFile file;
    unsigned offset;
    reader->clang.getExpansionLocation(location, &file, NULL, NULL, &offset);
    return (Place){file, offset};
}

Location reader_locate(CReader *reader, CXSourceLocation location)
{
    CXFile file;
    unsigned line, column, offset;
    reader->clang.getFileLocation(location, &file, &line, &column, &offset);
    if (!file)
        return NOWHERE;
    const char *name = table_get(&reader->file_names, file);
    if (!name) {
        name = reader_string(reader, reader->clang.getFileName(file));
        table_put(reader->arena, &reader->file_names, file, name);
    }
    if (line == 1) {
        const char *text = reader->clang.getFileContents(reader->unit, file, NULL);
        if (text && offset >= 3 && skip_byte_order_mark(text) != text)
            column -= 3;
    }
    return (Location){name, (int)line, (int)column};
}

Location reader_location(CReader *reader, CXCursor cursor)
{
    return reader_locate(reader, reader->clang.getCursorLocation(cursor));
}

CSpan reader_span(CReader *reader, CXCursor cursor)
{
    CXSourceRange range = reader->clang.getCursorExtent(cursor);
    return (CSpan){reader_place(reader, reader->clang.getRangeStart(range)).offset,
                   reader_place(reader, reader->clang.getRangeEnd(range)).offset};
}

typedef struct {
    CReader *reader;
    bool only_expressions;
    Cursors found;
} Gathering;

static enum CXChildVisitResult gather(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    Gathering *gathering = data;
    if (!gathering->only_expressions || gathering->reader->clang.isExpression(cursor.kind))
        vector_push(gathering->reader->arena, &gathering->found, cursor);
    return CXChildVisit_Continue;
}

Cursors reader_children(CReader *reader, CXCursor cursor)
{
    Gathering gathering = {.reader = reader};
    reader->clang.visitChildren(cursor, gather, &gathering);
    return gathering.found;
}

Cursors reader_expressions(CReader *reader, CXCursor cursor)
{
    Gathering gathering = {.reader = reader, .only_expressions = true};
    reader->clang.visitChildren(cursor, gather, &gathering);
    return gathering.found;
}

bool reader_is_system(CReader *reader, CXCursor cursor)
{
    return reader->clang.Location_isInSystemHeader(reader->clang.getCursorLocation(cursor));
}

const void *reader_identity(CReader *reader, CXCursor declaration)
{
    return reader->clang.getCanonicalCursor(declaration).data[0];
}

#endif
