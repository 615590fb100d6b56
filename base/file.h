/* Reading whole files, and replacing them without ever leaving one damaged. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/diagnostic.h"

/* The most bytes of source, script or saved graph that weir reads. */
#define SOURCE_SIZE_LIMIT ((size_t)64 << 20)

/* Appends the file to `contents`. A file of more than `limit` bytes is refused. */
bool file_read(const char *path, size_t limit, Text *contents, Diagnostics *diagnostics);

/* Refuses a source or a script that holds a NUL byte. */
bool file_check_source(const char *path, const Text *contents, Diagnostics *diagnostics);

/* Reads such a file, and checks it. */
const char *file_read_source(Arena *arena, const char *path, Diagnostics *diagnostics);

typedef struct {
    const char *path;
    const void *bytes;
    size_t length;
} OutputFile;

/* Writes every file beside its destination, and only then renames them into place. A symbolic
   link is followed, permissions are kept, and a device, a pipe or standard output is
   written directly. */
bool files_write(const OutputFile *files, int count, Diagnostics *diagnostics);

/* The same for a file of weir's own: it replaces whatever has that name, and only the user can read
   it. */
bool file_write_private(const OutputFile *file, Diagnostics *diagnostics);

/* Refuses a path that `files_write` plainly could not write. */
bool file_check_writable(const char *path, Diagnostics *diagnostics);

/* Whether writing one path would replace the other, which need not exist yet, by any spelling. */
bool paths_collide(Arena *arena, const char *left, const char *right);

/* Reports "cannot <verb> the file". A wrong path is the user's to mend; anything else is the
   machine failing. */
bool file_report_errno(Diagnostics *diagnostics, const char *verb, const char *path, int error);

/* The part of `path` after the last slash; and that part from its last dot, or "". */
const char *path_name(const char *path);
const char *path_extension(const char *path);

#endif
