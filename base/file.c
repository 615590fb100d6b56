/* Reading whole files, and replacing them without ever leaving one damaged. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A wrong path is the user's to mend; anything else is the machine failing. */
static bool report_errno(Diagnostics *diagnostics, const char *verb, const char *path, int error)
{
    bool is_wrong_path = error == ENOENT || error == ENOTDIR || error == EISDIR ||
                         error == EACCES || error == ENAMETOOLONG || error == ELOOP;
    return report(diagnostics, is_wrong_path ? SEVERITY_ERROR : SEVERITY_MACHINE,
                  (Location){.file = path}, "cannot %s the file: %s", verb, strerror(error));
}

bool file_read(const char *path, size_t limit, Text *contents, Diagnostics *diagnostics)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return report_errno(diagnostics, "read", path, errno);
    struct stat status;
    bool is_too_large = fstat(descriptor, &status) == 0 && (uint64_t)status.st_size > limit;
    int error = 0;
    for (size_t total = 0; !is_too_large && !error;) {
        char buffer[1 << 16];
        ssize_t length = read(descriptor, buffer, sizeof buffer);
        if (length == 0)
            break;
        if (length < 0) {
            error = errno == EINTR ? 0 : errno;
            continue;
        }
        text_append_bytes(contents, buffer, (size_t)length);
        total += (size_t)length;
        is_too_large = total > limit;
    }
    close(descriptor);
    if (is_too_large)
        return report_error(diagnostics, (Location){.file = path},
                            "the file is larger than the limit of %zu MiB", limit >> 20);
    return !error || report_errno(diagnostics, "read", path, error);
}

bool file_check_source(const char *path, const Text *contents, Diagnostics *diagnostics)
{
    const char *text = text_string(contents);
    if (strlen(text) == contents->length)
        return true;
    Location location = {path, 1, 1};
    for (const char *byte = text; *byte; byte++) {
        location.line += *byte == '\n';
        location.column = *byte == '\n' ? 1 : location.column + 1;
    }
    return report_error(diagnostics, location, "the file holds a NUL byte; save it as UTF-8 text");
}

const char *file_read_source(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    Text contents = {.arena = arena};
    bool is_read = file_read(path, SOURCE_SIZE_LIMIT, &contents, diagnostics) &&
                   file_check_source(path, &contents, diagnostics);
    return is_read ? text_string(&contents) : NULL;
}

/* Returns 0 or an errno. Closes the descriptor. */
static int write_and_close(int descriptor, const OutputFile *file)
{
    int error = 0;
    for (size_t done = 0; done < file->length && !error;) {
        ssize_t length = write(descriptor, (const char *)file->bytes + done, file->length - done);
        if (length >= 0)
            done += (size_t)length;
        else if (errno != EINTR)
            error = errno;
    }
    return close(descriptor) != 0 && !error ? errno : error;
}

typedef struct {
    const char *temporary, *destination; /* NULL if there is nothing to rename */
} Staged;

/* Replacing the file behind standard output would lose what else is written there. */
static bool is_standard_output(const struct stat *status)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == status->st_dev &&
           output.st_ino == status->st_ino;
}

/* Returns 0 or an errno. */
static int stage(Arena *arena, const OutputFile *file, Staged *staged)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;
    if (exists && is_standard_output(&status))
        return write_and_close(dup(STDOUT_FILENO), file);
    char resolved[PATH_MAX];
    const char *destination = realpath(file->path, resolved) ? resolved : file->path;
    /* A rename would replace a device, or a link that leads to no name, rather than write to it. */
    if (lstat(destination, &status) == 0 && !S_ISREG(status.st_mode)) {
        int descriptor = open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        return descriptor < 0 ? errno : write_and_close(descriptor, file);
    }
    int folder_length = (int)(path_name(destination) - destination);
    for (int attempt = 0;; attempt++) {
        const char *temporary = arena_format(arena, "%.*s.weir-%ld-%d.tmp", folder_length,
                                             destination, (long)getpid(), attempt);
        int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno == EEXIST)
            continue;
        if (descriptor < 0)
            return errno;
        *staged = (Staged){temporary, arena_string(arena, destination)};
        if (exists)
            (void)fchmod(descriptor, status.st_mode & 0777);
        return write_and_close(descriptor, file);
    }
}

bool files_write(const OutputFile *files, int count, Diagnostics *diagnostics)
{
    Staged *staged = arena_array(diagnostics->arena, Staged, count);
    bool is_written = true;
    for (int k = 0; k < count && is_written; k++) {
        int error = stage(diagnostics->arena, &files[k], &staged[k]);
        is_written = !error || report_errno(diagnostics, "write", files[k].path, error);
    }
    for (int k = 0; k < count; k++) {
        if (!staged[k].temporary)
            continue;
        if (is_written && rename(staged[k].temporary, staged[k].destination) != 0)
            is_written = report_errno(diagnostics, "write", files[k].path, errno);
        if (!is_written)
            unlink(staged[k].temporary);
    }
    return is_written;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : "";
}
