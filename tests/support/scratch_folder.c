/* A temporary folder for one test program. */
#include "tests/support/scratch_folder.h"

#include "base/file.h"

#include <cmocka.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char folder[PATH_MAX];

int scratch_set_up(void **state)
{
    (void)state;
    const char *base = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/weir-test-XXXXXX", base && *base ? base : "/tmp");
    return mkdtemp(folder) ? setenv("WEIR_CACHE", folder, 1) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

int scratch_tear_down(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(Arena *arena, const char *name)
{
    return arena_format(arena, "%s/%s", folder, name);
}

const char *scratch_write(Arena *arena, const char *name, const char *text)
{
    OutputFile file = {scratch_path(arena, name), text, strlen(text)};
    Diagnostics diagnostics = {.arena = arena};
    assert_true(files_write(&file, 1, &diagnostics));
    return file.path;
}
