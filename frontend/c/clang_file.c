/* Parsing a file with libclang, passing on its errors, and listing the file's functions. */
#include "frontend/c/clang_source.h"

#ifdef LIBCLANG_LIBRARY
#include "base/file.h"
#include <pthread.h>

/* clang has an <omp.h> only where its OpenMP library is installed, and cannot read gcc's. This one
   is found last. */
#define STAND_IN_FOLDER "/weir/include"
static const char omp_stand_in[] =
    "typedef struct { void *lock; } omp_lock_t, omp_nest_lock_t;\n"
    "typedef enum { omp_sched_static = 1, omp_sched_dynamic, omp_sched_guided, omp_sched_auto }\n"
    "    omp_sched_t;\n"
    "double omp_get_wtime(void), omp_get_wtick(void);\n"
    "int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void),\n"
    "    omp_get_num_procs(void), omp_in_parallel(void);\n"
    "void omp_set_num_threads(int), omp_set_dynamic(int);\n";

/* The output is built with -fopenmp, hence _OPENMP; the option itself would hide loop bodies. The
   one warning is how `#pragma scop` shows. */
static const char *const fixed_options[] = {
    "-xc",        "-resource-dir", LIBCLANG_RESOURCES, "-D_OPENMP=201511",
    "-idirafter", STAND_IN_FOLDER, "-Wno-everything",  "-Wunknown-pragmas",
};

static void release(void *resource)
{
    CReader *reader = resource;
    if (reader->unit)
        reader->clang.disposeTranslationUnit(reader->unit);
    reader->clang.disposeIndex(reader->index);
}

static bool parse(CReader *reader, const CFile *file, StringList options)
{
    StringList words = {0};
    for (int i = 0; i < COUNT_OF(fixed_options); i++)
        vector_push(reader->arena, &words, fixed_options[i]);
    for_each (option, options)
        vector_push(reader->arena, &words, *option);
    const char *path =
        file->path[0] == '-' ? arena_format(reader->arena, "./%s", file->path) : file->path;
    struct CXUnsavedFile contents[] = {
        {path, file->text, strlen(file->text)},
        {STAND_IN_FOLDER "/omp.h", omp_stand_in, strlen(omp_stand_in)},
    };
    const Clang *clang = &reader->clang;
    arena_defer(reader->arena, release, reader);
    /* Making an index registers LLVM's targets and signal handlers, which are the process's. */
    static pthread_mutex_t process_state = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&process_state);
    reader->index = clang->createIndex(0, 0);
    enum CXErrorCode code = clang->parseTranslationUnit2(
        reader->index, path, words.items, words.count, contents, COUNT_OF(contents),
        CXTranslationUnit_DetailedPreprocessingRecord, &reader->unit);
    clang->toggleCrashRecovery(0); /* gives the process its signal handlers back */
    pthread_mutex_unlock(&process_state);
    if (code != CXError_Success)
        return report_error(reader->diagnostics, (Location){.file = file->path},
                            "clang could not read this file%s",
                            options.count > 0 ? "; check -std= and the other options" : "");
    reader->main_file = clang->getFile(reader->unit, path);
    return true;
}

static void pass_on(CReader *reader, CXDiagnostic diagnostic, Severity severity)
{
    const Clang *clang = &reader->clang;
    CXSourceLocation where = clang->getDiagnosticLocation(diagnostic);
    Location location = reader_locate(reader, where);
    CXFile file;
    clang->getFileLocation(where, &file, NULL, NULL, NULL);
    const char *text = file ? clang->getFileContents(reader->unit, file, NULL) : NULL;
    if (text && !diagnostics_source(reader->diagnostics, location.file))
        diagnostics_add_source(reader->diagnostics, location.file, text);
    report(reader->diagnostics, severity, location, "%s",
           reader_string(reader, clang->getDiagnosticSpelling(diagnostic)));
}

typedef VECTOR(size_t) Offsets;

/* Reports the errors with their notes, and finds each `#pragma scop` of the file itself. */
static bool read_diagnostics(CReader *reader, const char *text, Offsets *scops)
{
    const Clang *clang = &reader->clang;
    bool compiles = true;
    unsigned count = clang->getNumDiagnostics(reader->unit);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang->getDiagnostic(reader->unit, i);
        Place place = reader_place(reader, clang->getDiagnosticLocation(diagnostic));
        if (clang->getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            compiles = false;
            pass_on(reader, diagnostic, SEVERITY_ERROR);
            CXDiagnosticSet notes = clang->getChildDiagnostics(diagnostic);
            for (unsigned k = 0; k < clang->getNumDiagnosticsInSet(notes); k++)
                pass_on(reader, clang->getDiagnosticInSet(notes, k), SEVERITY_NOTE);
        } else if (clang->File_isEqual(place.file, reader->main_file) &&
                   strncmp(text + place.offset, "scop", 4) == 0) {
            vector_push(reader->arena, scops, place.offset);
        }
        clang->disposeDiagnostic(diagnostic);
    }
    return compiles;
}

static enum CXChildVisitResult gather_top_level(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    CReader *reader = data;
    if (!reader_is_system(reader, cursor))
        vector_push(reader->arena, &reader->top_level, cursor);
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult find_stdio(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    CReader *reader = data;
    if (cursor.kind != CXCursor_CallExpr)
        return CXChildVisit_Recurse;
    const char *file = reader_location(reader, reader->clang.getCursorReferenced(cursor)).file;
    return file && strcmp(path_name(file), "stdio.h") == 0 ? CXChildVisit_Break
                                                           : CXChildVisit_Recurse;
}

static enum CXChildVisitResult find_loop(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    CReader *reader = data;
    bool is_loop = cursor.kind == CXCursor_ForStmt || cursor.kind == CXCursor_WhileStmt ||
                   cursor.kind == CXCursor_DoStmt;
    return is_loop && !reader->clang.visitChildren(cursor, find_stdio, reader)
               ? CXChildVisit_Break
               : CXChildVisit_Recurse;
}

static void list_function(CReader *reader, CFile *file, CXCursor cursor, Offsets scops)
{
    CFunction *function = reader_function(reader, cursor);
    function->span = reader_span(reader, cursor);
    Cursors children = reader_children(reader, cursor);
    for_each (child, children)
        if (child->kind == CXCursor_CompoundStmt)
            function->body_span = reader_span(reader, *child);
    for_each (scop, scops)
        function->has_scop |= function->span.start <= *scop && *scop < function->span.end;
    function->has_loop = reader->clang.visitChildren(cursor, find_loop, reader) != 0;
    vector_push(reader->arena, &file->functions, function);
}

static void list_header(CReader *reader, CFile *file, CXCursor directive)
{
    const Clang *clang = &reader->clang;
    CXFile header = clang->getIncludedFile(directive);
    if (header &&
        !clang->Location_isInSystemHeader(clang->getLocationForOffset(reader->unit, header, 0)))
        vector_push(reader->arena, &file->headers,
                    reader_string(reader, clang->getFileName(header)));
}

CFile *c_file_parse(Arena *arena, const char *path, const char *text, StringList options,
                    Diagnostics *diagnostics)
{
    CReader *reader = arena_new(arena, CReader);
    *reader = (CReader){.arena = arena, .diagnostics = diagnostics, .options = options};
    CFile *file = arena_new(arena, CFile);
    *file = (CFile){.path = path, .text = text, .reader = reader};
    Offsets scops = {0};
    if (!source_check_limits(arena, file, diagnostics) ||
        !reader_load(&reader->clang, (Location){.file = path}, diagnostics) ||
        !parse(reader, file, options) || !read_diagnostics(reader, text, &scops))
        return NULL;
    const Clang *clang = &reader->clang;
    clang->visitChildren(clang->getTranslationUnitCursor(reader->unit), gather_top_level, reader);
    for_each (cursor, reader->top_level)
        if (cursor->kind == CXCursor_InclusionDirective)
            list_header(reader, file, *cursor);
        else if (cursor->kind == CXCursor_FunctionDecl && clang->isCursorDefinition(*cursor) &&
                 clang->File_isEqual(reader_place(reader, clang->getCursorLocation(*cursor)).file,
                                     reader->main_file))
            list_function(reader, file, *cursor, scops);
    return file;
}

#endif
