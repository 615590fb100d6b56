/* Running the compiler, and loading what it made. An entry of the cache is named by the SHA-256 of
   all that went into it. */
#include "runtime/compile.h"

#include "base/file.h"
#include "base/process.h"
#include "runtime/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <unistd.h>

#define OBJECT_SIZE_LIMIT ((size_t)1 << 30)
#define PURPOSE "compile the kernel (set CC to choose a compiler)"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    StringList compiler; /* with its flags */
    StringList inputs;
    struct sha256_ctx key;
} Build;

static void add_words(Arena *arena, StringList *list, const char *words)
{
    while (*(words += strspn(words, " \t\n"))) {
        size_t length = strcspn(words, " \t\n");
        vector_push(arena, list, arena_substring(arena, words, length));
        words += length;
    }
}

static StringList compiler_command(Arena *arena, const CompileOptions *options)
{
    StringList command = {0};
    const char *chosen = getenv("CC");
    add_words(arena, &command, chosen ? chosen : "");
    if (command.count == 0)
        add_words(arena, &command, "cc");
    add_words(arena, &command, "-O3 -march=native -fopenmp -fno-math-errno -fPIC");
    add_words(arena, &command,
              options->may_reassociate ? "-ffp-contract=fast" : "-ffp-contract=off");
    return command;
}

static StringList command_with(const Build *build, const char *words)
{
    StringList command = {0};
    for_each (word, build->compiler)
        vector_push(build->arena, &command, *word);
    add_words(build->arena, &command, words);
    return command;
}

/* ---- The key */

static void key_add(Build *build, const void *bytes, size_t length)
{
    sha256_update(&build->key, sizeof length, (const uint8_t *)&length);
    sha256_update(&build->key, length, bytes);
}

static void key_add_words(Build *build, StringList words)
{
    for_each (word, words)
        key_add(build, *word, strlen(*word));
}

static bool key_add_output(Build *build, const char *flags, const char *file)
{
    StringList command = command_with(build, flags);
    vector_push(build->arena, &command, file);
    Text output = {.arena = build->arena};
    if (!process_run(command, NULL, &output, PURPOSE, build->diagnostics))
        return false;
    key_add(build, text_string(&output), output.length);
    return true;
}

/* ---- Link inputs */

static const char *absolute_path(Arena *arena, const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        arena_defer(arena, free, resolved);
    return resolved;
}

static void add_search_path(Build *build, const char *folder)
{
    add_words(build->arena, &build->inputs, "-Xlinker -rpath -Xlinker");
    vector_push(build->arena, &build->inputs, folder);
}

/* A file is keyed by its contents, and a C file by what it includes too. */
static bool add_link_input(Build *build, const char *input)
{
    if (input[0] == '-') {
        vector_push(build->arena, &build->inputs, input);
        const char *folder = input[1] == 'L' ? absolute_path(build->arena, input + 2) : NULL;
        if (folder)
            add_search_path(build, folder);
        return true;
    }
    const char *path = absolute_path(build->arena, input);
    if (!path)
        return report_error(build->diagnostics, NOWHERE, "cannot link '%s': %s", input,
                            strerror(errno));
    /* gcc hands the name without its folder to its own programs, which would read options from it.
     */
    if (*path_name(path) == '@')
        return report_error(
            build->diagnostics, NOWHERE,
            "cannot link '%s': compilers take a name that starts with '@' for a file of options",
            input);
    /* Ends the `-x c` of the kernel. Clang warns of it unless a file follows. */
    add_words(build->arena, &build->inputs, "-x none");
    vector_push(build->arena, &build->inputs, path);
    if (strcmp(path_extension(path), ".c") == 0)
        return key_add_output(build, "-E", path);
    if (strstr(path_name(path), ".so"))
        add_search_path(build, arena_substring(build->arena, path, path_name(path) - path));
    Text contents = {.arena = build->arena};
    if (!file_read(path, OBJECT_SIZE_LIMIT, &contents, build->diagnostics))
        return false;
    key_add(build, text_string(&contents), contents.length);
    return true;
}

/* ---- Building */

/* The compiler's predefined macros tell both its version and what -march=native means here. */
static const char *entry_path(Build *build, const char *source, const char *extension)
{
    key_add(build, source, strlen(source));
    key_add_words(build, build->compiler);
    key_add_words(build, build->inputs);
    if (!key_add_output(build, "-dM -E -x c", "-"))
        return NULL;
    uint8_t digest[CACHE_DIGEST_BYTES];
    sha256_digest(&build->key, sizeof digest, digest);
    return cache_path(build->arena, digest, extension, build->diagnostics);
}

static bool holds(const Text *file, uint64_t offset, uint64_t length)
{
    return offset <= file->length && length <= file->length - offset;
}

/* The loader maps each segment without asking whether the file is that long. */
static bool is_whole_object(const Text *file)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (!holds(file, 0, sizeof header))
        return false;
    memcpy(&header, file->bytes, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN ||
        !holds(file, header.e_phoff, header.e_phnum * sizeof segment))
        return false;
    for (int k = 0; k < header.e_phnum; k++) {
        memcpy(&segment, file->bytes + header.e_phoff + k * sizeof segment, sizeof segment);
        if (!holds(file, segment.p_offset, segment.p_filesz))
            return false;
    }
    return true;
}

/* -Bsymbolic keeps a kernel named like a function of libc from calling that function. */
static bool entry_build(const Build *build, const char *source, const char *path)
{
    const char *temporary = cache_scratch_file(build->arena, path, build->diagnostics);
    if (!temporary)
        return false;
    StringList command = command_with(build, "-shared -Wl,-Bsymbolic -x c -");
    for_each (input, build->inputs)
        vector_push(build->arena, &command, *input);
    add_words(build->arena, &command, "-lm -o");
    vector_push(build->arena, &command, temporary);
    Text input = {.arena = build->arena}, object = input;
    text_append(&input, source);
    bool has_run = process_run(command, &input, NULL, PURPOSE, build->diagnostics);
    bool is_read = has_run && file_read(temporary, OBJECT_SIZE_LIMIT, &object,
                                        &(Diagnostics){.arena = build->arena});
    unlink(temporary);
    if (has_run && !(is_read && is_whole_object(&object)))
        return report(build->diagnostics, SEVERITY_MACHINE, NOWHERE,
                      "'%s', needed to " PURPOSE ", claimed success but wrote no whole library",
                      command.items[0]);
    return has_run && cache_write(path, &object, build->diagnostics);
}

/* ---- Loading. An entry that is of no use is removed, so that the next run tries afresh. */

static void release_library(void *library)
{
    dlclose(library);
}

/* Never unloaded: the threads of OpenMP's library outlive the call that started them. */
void *compile_load(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (library) {
        arena_defer(arena, release_library, library);
        return library;
    }
    unlink(path);
    static const char marker[] = "undefined symbol: ";
    const char *reason = dlerror(), *missing = strstr(reason, marker);
    if (missing)
        report_error(diagnostics, NOWHERE,
                     "cannot find the function '%s' in libc, libm or what is linked",
                     missing + strlen(marker));
    else
        report(diagnostics, SEVERITY_MACHINE, NOWHERE, "cannot load the compiled kernel: %s",
               reason);
    return NULL;
}

void *compile_symbol(void *library, const char *name, Diagnostics *diagnostics)
{
    void *address = dlsym(library, name);
    if (address)
        return address;
    struct link_map *loaded;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded) == 0)
        unlink(loaded->l_name);
    report(diagnostics, SEVERITY_MACHINE, NOWHERE, "the compiler did not export '%s'", name);
    return NULL;
}

/* The path of the entry for `source`, in the build's own arena; or NULL. */
static const char *start_build(Build *build, const char *source, const CompileOptions *options,
                               const char *extension)
{
    build->compiler = compiler_command(build->arena, options);
    sha256_init(&build->key);
    for_each (input, options->link_inputs)
        if (!add_link_input(build, *input))
            return NULL;
    return entry_path(build, source, extension);
}

const char *compile_cache_path(Arena *arena, const char *key, const CompileOptions *options,
                               const char *extension, Diagnostics *diagnostics)
{
    Build build = {.arena = arena, .diagnostics = diagnostics};
    return start_build(&build, key, options, extension);
}

const char *compile_to_cache(Arena *arena, const char *source, const CompileOptions *options,
                             Diagnostics *diagnostics)
{
    Build build = {.arena = arena_create(arena), .diagnostics = diagnostics};
    const char *path = start_build(&build, source, options, ".so");
    bool is_cached = path && cache_read(path, &(Text){.arena = build.arena});
    bool is_there = is_cached || (path && entry_build(&build, source, path));
    path = is_there ? arena_string(arena, path) : NULL;
    arena_destroy(build.arena);
    return path;
}

void *compile_and_load(Arena *arena, const char *source, const CompileOptions *options,
                       Diagnostics *diagnostics)
{
    const char *path = compile_to_cache(arena, source, options, diagnostics);
    return path ? compile_load(arena, path, diagnostics) : NULL;
}
