/* The cache: choosing its folder, sealing its entries, and keeping it small.

   An entry ends with the SHA-256 of its name and contents. The loader ignores those bytes after a
   shared object, and would crash on a damaged one. An entry's time of change is its last use. */
#include "runtime/cache.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "weir-"
#define ENTRY_SIZE_LIMIT ((size_t)1 << 30)

enum {
    CACHE_SIZE_LIMIT = 256 << 20,
    /* An entry counts as at least this, which bounds their number and so the cost of a survey. */
    LEAST_CHARGE = 64 << 10,
    /* Whoever has just checked an entry is about to load it. */
    IN_USE_SECONDS = 5 * 60,
    ABANDONED_SECONDS = 24 * 60 * 60,
};

/* ---- The folder */

static bool make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Returns why the folder will not do, or NULL. */
static const char *prepare_folder(Arena *arena, const char *path, char resolved[PATH_MAX])
{
    struct stat link, status;
    if (!make_folders(arena_string(arena, path)) || lstat(path, &link) != 0 ||
        !realpath(path, resolved) || stat(resolved, &status) != 0)
        return strerror(errno);
    if (!S_ISDIR(status.st_mode))
        return strerror(ENOTDIR);
    if (status.st_uid != geteuid() || (link.st_uid != geteuid() && link.st_uid != 0))
        return "it belongs to another user";
    if (!is_private(&status))
        return "other users can write to it, and so could plant code ('chmod 700' stops that)";
    return access(resolved, W_OK | X_OK) == 0 ? NULL : strerror(errno);
}

static const char *absolute_setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value == '/' ? value : NULL;
}

/* In order of preference. A folder that the user names is the only choice. */
static StringList folder_choices(Arena *arena)
{
    StringList choices = {0};
    const char *named = getenv("WEIR_CACHE"), *caches = absolute_setting("XDG_CACHE_HOME");
    const char *home = absolute_setting("HOME"), *temporary = absolute_setting("TMPDIR");
    if (named && *named) {
        vector_push(arena, &choices, named);
        return choices;
    }
    if (caches)
        vector_push(arena, &choices, arena_format(arena, "%s/weir", caches));
    else if (home && access(home, F_OK) == 0)
        vector_push(arena, &choices, arena_format(arena, "%s/.cache/weir", home));
    vector_push(arena, &choices,
                arena_format(arena, "%s/weir-%u", temporary ? temporary : "/tmp", geteuid()));
    return choices;
}

const char *cache_path(Arena *arena, const uint8_t *digest, const char *extension,
                       Diagnostics *diagnostics)
{
    Text complaints = {.arena = arena}, path = complaints;
    StringList choices = folder_choices(arena);
    for_each (choice, choices) {
        char folder[PATH_MAX];
        const char *problem = prepare_folder(arena, *choice, folder);
        if (problem) {
            text_format(&complaints, "cannot keep the cache in '%s': %s\n", *choice, problem);
            continue;
        }
        text_format(&path, "%s/" PREFIX, folder);
        text_append_hexadecimal(&path, digest, CACHE_DIGEST_BYTES);
        text_append(&path, extension);
        return text_string(&path);
    }
    report(diagnostics, SEVERITY_MACHINE, NOWHERE, "%sset WEIR_CACHE to a folder of your own",
           text_string(&complaints));
    return NULL;
}

/* ---- Keeping it small */

typedef struct {
    const char *name;
    time_t used;
    int64_t charge;
} Entry;

typedef VECTOR(Entry) EntryList;

/* What follows the extension in a name that weir made: "" for an entry, and more for a scratch
   file. NULL for any other name, since the folder may hold the user's files too. */
static const char *after_entry_name(const char *name)
{
    const size_t prefix = strlen(PREFIX), digits = 2 * (size_t)CACHE_DIGEST_BYTES;
    if (strncmp(name, PREFIX, prefix) != 0 || strspn(name + prefix, "0123456789abcdef") != digits ||
        name[prefix + digits] != '.')
        return NULL;
    const char *extension = name + prefix + digits + 1;
    const char *rest = extension + strspn(extension, "abcdefghijklmnopqrstuvwxyz");
    return !*rest || (*rest == '.' && strlen(rest) == strlen(".XXXXXX")) ? rest : NULL;
}

static int compare_ages(const void *left, const void *right)
{
    const Entry *first = left, *second = right;
    return first->used != second->used ? (first->used < second->used ? -1 : 1)
                                       : strcmp(first->name, second->name);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* Lists the entries, and on the way removes the scratch files of runs that were killed. */
static EntryList survey(Arena *arena, DIR *folder, time_t now)
{
    EntryList entries = {0};
    for (const struct dirent *file; (file = readdir(folder));) {
        const char *rest = after_entry_name(file->d_name);
        struct stat status;
        if (!rest || fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        int64_t charge = status.st_size > LEAST_CHARGE ? status.st_size : LEAST_CHARGE;
        if (!*rest)
            vector_push(arena, &entries,
                        (Entry){arena_string(arena, file->d_name), status.st_mtime, charge});
        else if (status.st_mtime < now - ABANDONED_SECONDS)
            unlinkat(dirfd(folder), file->d_name, 0);
    }
    return entries;
}

static void prune(Arena *arena, const char *path)
{
    DIR *folder = opendir(arena_substring(arena, path, (size_t)(path_name(path) - path)));
    if (!folder)
        return;
    arena_defer(arena, close_folder, folder);
    time_t now = time(NULL);
    EntryList entries = survey(arena, folder, now);
    int64_t total = 0;
    for_each (entry, entries)
        total += entry->charge;
    if (total <= CACHE_SIZE_LIMIT)
        return;
    qsort(entries.items, (size_t)entries.count, sizeof(Entry), compare_ages);
    for (int k = 0; k < entries.count && total > CACHE_SIZE_LIMIT; k++) {
        /* Another run may have used it since the survey. */
        struct stat status;
        bool is_there = fstatat(dirfd(folder), entries.items[k].name, &status, 0) == 0;
        if (is_there && llabs((long long)(status.st_mtime - now)) < IN_USE_SECONDS)
            continue;
        unlinkat(dirfd(folder), entries.items[k].name, 0);
        total -= entries.items[k].charge;
    }
}

/* ---- Entries */

static void seal(const char *path, const char *bytes, size_t length, uint8_t *digest)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(path_name(path)) + 1, (const uint8_t *)path_name(path));
    sha256_update(&hash, length, (const uint8_t *)bytes);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}

void cache_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

bool cache_read(const char *path, Text *contents)
{
    cache_touch(path);
    struct stat status;
    uint8_t digest[SHA256_DIGEST_SIZE];
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        !file_read(path, ENTRY_SIZE_LIMIT, contents, &(Diagnostics){.arena = contents->arena}) ||
        contents->length < sizeof digest)
        return false;
    contents->length -= sizeof digest;
    seal(path, contents->bytes, contents->length, digest);
    bool is_whole = memcmp(digest, contents->bytes + contents->length, sizeof digest) == 0;
    contents->bytes[contents->length] = '\0';
    return is_whole;
}

bool cache_write(const char *path, const Text *contents, Diagnostics *diagnostics)
{
    Arena *arena = arena_create(diagnostics->arena);
    prune(arena, path);
    uint8_t digest[SHA256_DIGEST_SIZE];
    seal(path, text_string(contents), contents->length, digest);
    Text sealed = {.arena = arena};
    text_append_bytes(&sealed, contents->bytes, contents->length);
    text_append_bytes(&sealed, digest, sizeof digest);
    OutputFile file = {path, sealed.bytes, sealed.length};
    bool is_written = file_write_private(&file, diagnostics);
    arena_destroy(arena);
    return is_written;
}

const char *cache_scratch_file(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    char *scratch = arena_format(arena, "%s.XXXXXX", path);
    int descriptor = mkostemp(scratch, O_CLOEXEC);
    if (descriptor >= 0) {
        close(descriptor);
        return scratch;
    }
    report(diagnostics, SEVERITY_MACHINE, NOWHERE,
           "cannot write to the cache in '%.*s': %s\nset WEIR_CACHE to another folder",
           (int)(path_name(path) - path), path, strerror(errno));
    return NULL;
}
