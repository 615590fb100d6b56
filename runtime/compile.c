/* The compiler and its cache.

   An entry is named by the SHA-256 of all that went into it. It is a shared object followed by the
   SHA-256 of that object: the loader ignores the extra bytes, and would crash on a damaged file. */
#include "runtime/compile.h"

#include "base/file.h"
#include "base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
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

/* ---- The cache */

static bool cache_failure(const Build *build, const char *path)
{
    return report(build->diagnostics, SEVERITY_MACHINE, NOWHERE,
                  "cannot write to the cache at '%s': %s\n  set WEIR_CACHE to another folder", path,
                  strerror(errno));
}

static const char *cache_folder(const Build *build)
{
    static const char *const choices[][2] = {
        {"WEIR_CACHE", ""}, {"XDG_CACHE_HOME", "/weir"}, {"HOME", "/.cache/weir"}};
    for (int k = 0; k < COUNT_OF(choices); k++) {
        const char *base = getenv(choices[k][0]);
        if (!base || !*base)
            continue;
        char *folder =
            arena_format(build->arena, "%s%s%s/", *base == '/' ? "" : "./", base, choices[k][1]);
        for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
            *slash = '\0';
            if (mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) {
                cache_failure(build, folder);
                return NULL;
            }
            *slash = '/';
        }
        return folder;
    }
    report(build->diagnostics, SEVERITY_MACHINE, NOWHERE,
           "there is no folder for compiled kernels: set WEIR_CACHE or HOME");
    return NULL;
}

/* The compiler's predefined macros tell both its version and what -march=native means here. */
static const char *entry_path(Build *build, const char *source, const char *extension)
{
    key_add(build, source, strlen(source));
    key_add_words(build, build->compiler);
    key_add_words(build, build->inputs);
    const char *folder = key_add_output(build, "-dM -E -x c", "-") ? cache_folder(build) : NULL;
    if (!folder)
        return NULL;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_digest(&build->key, sizeof digest, digest);
    Text path = {.arena = build->arena};
    text_append(&path, folder);
    for (size_t k = 0; k < sizeof digest; k++)
        text_format(&path, "%02x", digest[k]);
    text_append(&path, extension);
    return text_string(&path);
}

static void seal_of(const char *bytes, size_t length, uint8_t *seal)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, length, (const uint8_t *)bytes);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, seal);
}

static bool entry_is_whole(const Build *build, const char *path)
{
    Diagnostics ignored = {.arena = build->arena};
    Text entry = {.arena = build->arena};
    uint8_t seal[SHA256_DIGEST_SIZE];
    if (!file_read(path, OBJECT_SIZE_LIMIT, &entry, &ignored) || entry.length <= sizeof seal)
        return false;
    seal_of(entry.bytes, entry.length - sizeof seal, seal);
    return memcmp(seal, entry.bytes + entry.length - sizeof seal, sizeof seal) == 0;
}

/* -Bsymbolic keeps a kernel named like a function of libc from calling that function. */
static bool entry_build(const Build *build, const char *source, const char *path)
{
    char *temporary = arena_format(build->arena, "%s.XXXXXX", path);
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return cache_failure(build, path);
    close(descriptor);

    StringList command = command_with(build, "-shared -Wl,-Bsymbolic -x c -");
    for_each (input, build->inputs)
        vector_push(build->arena, &command, *input);
    add_words(build->arena, &command, "-lm -o");
    vector_push(build->arena, &command, temporary);
    Text input = {.arena = build->arena}, output = input, entry = input;
    text_append(&input, source);
    bool is_built = process_run(command, &input, &output, PURPOSE, build->diagnostics) &&
                    file_read(temporary, OBJECT_SIZE_LIMIT, &entry, build->diagnostics);
    unlink(temporary);
    if (!is_built)
        return false;

    uint8_t seal[SHA256_DIGEST_SIZE];
    seal_of(text_string(&entry), entry.length, seal);
    text_append_bytes(&entry, seal, sizeof seal);
    return files_write(&(OutputFile){path, entry.bytes, entry.length}, 1, build->diagnostics);
}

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
                             bool *was_cached, Diagnostics *diagnostics)
{
    Build build = {.arena = arena_create(arena), .diagnostics = diagnostics};
    const char *path = start_build(&build, source, options, ".so");
    bool is_cached = path && entry_is_whole(&build, path);
    bool is_there = is_cached || (path && entry_build(&build, source, path));
    path = is_there ? arena_string(arena, path) : NULL;
    arena_destroy(build.arena);
    if (was_cached)
        *was_cached = is_cached;
    return path;
}

void *compile_and_load(Arena *arena, const char *source, const CompileOptions *options,
                       bool *was_cached, Diagnostics *diagnostics)
{
    const char *path = compile_to_cache(arena, source, options, was_cached, diagnostics);
    return path ? compile_load(arena, path, diagnostics) : NULL;
}
