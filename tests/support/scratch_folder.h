/* A temporary folder for one test program, which also holds its cache of compiled kernels. */
#ifndef TESTS_SUPPORT_SCRATCH_FOLDER_H
#define TESTS_SUPPORT_SCRATCH_FOLDER_H

#include "base/arena.h"

/* For cmocka_run_group_tests. */
int scratch_set_up(void **state);
int scratch_tear_down(void **state);

/* Both return the path of the file. */
const char *scratch_path(Arena *arena, const char *name);
const char *scratch_write(Arena *arena, const char *name, const char *text);

#endif
