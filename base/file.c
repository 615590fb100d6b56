/* Reading whole files, and taking paths apart. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_report_errno(Diagnostics *diagnostics, const char *verb, const char *path, int error)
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
        return file_report_errno(diagnostics, "read", path, errno);
    struct stat status;
    size_t expected = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    bool is_too_large = expected > limit;
    if (!is_too_large && expected > 0 && S_ISREG(status.st_mode))
        text_reserve(contents, expected);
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
    return !error || file_report_errno(diagnostics, "read", path, error);
}

bool file_check_source(const char *path, const Text *contents, Diagnostics *diagnostics)
{
    const char *text = text_string(contents);
    if (strlen(text) == contents->length)
        return true;
    return report_error(diagnostics, location_at(path, text, text + strlen(text)),
                        "the file holds a NUL byte; save it as UTF-8 text");
}

const char *file_read_source(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    Text contents = {.arena = arena};
    bool is_read = file_read(path, SOURCE_SIZE_LIMIT, &contents, diagnostics) &&
                   file_check_source(path, &contents, diagnostics);
    return is_read ? text_string(&contents) : NULL;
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
