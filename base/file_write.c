/* Replacing files without ever leaving one damaged. Functions that return an int return 0 or an
   errno. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINK_LIMIT = 40, TEMPORARY_NAME_ROOM = 64 };

/* A file that is written, but not yet in its place. */
typedef struct {
    const char *destination; /* NULL for a stream, which is written directly */
    const char *folder;      /* ends with a slash */
    char *temporary;         /* "" while the file has no name, and so vanishes with the process */
    int descriptor;          /* -1 if closed */
    bool has_mode;           /* that the umask must not change */
    mode_t mode;
} Staged;

static int write_all(int descriptor, const OutputFile *file)
{
    for (size_t done = 0; done < file->length;) {
        ssize_t length = write(descriptor, (const char *)file->bytes + done, file->length - done);
        if (length >= 0)
            done += (size_t)length;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static bool is_same_node(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

/* Replacing the file behind standard output would lose what else is written there. */
static bool is_standard_output(const struct stat *status)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && is_same_node(&output, status);
}

static int write_directly(const OutputFile *file)
{
    struct stat status;
    if (stat(file->path, &status) == 0 && is_standard_output(&status))
        return write_all(STDOUT_FILENO, file);
    int descriptor = open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = write_all(descriptor, file);
    return close(descriptor) != 0 && !error ? errno : error;
}

static const char *folder_of(Arena *arena, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);
    return length ? arena_substring(arena, path, length) : "./";
}

/* The name at the end of a chain of links, which need not exist. */
static const char *follow_links(Arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t length;
    for (int k = 0; k < LINK_LIMIT && (length = readlink(path, target, sizeof target)) > 0; k++)
        path = arena_format(arena, "%s%.*s", *target == '/' ? "" : folder_of(arena, path),
                            (int)length, target);
    return path;
}

static Staged staged_at(Arena *arena, const char *destination, bool has_mode, mode_t mode)
{
    const char *folder = folder_of(arena, destination);
    return (Staged){
        destination, folder,   arena_array(arena, char, strlen(folder) + TEMPORARY_NAME_ROOM),
        -1,          has_mode, mode};
}

/* A rename would replace a device or a pipe rather than write to it, and would miss an open file
   that has no name. */
static Staged plan(Arena *arena, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists ? !S_ISREG(status.st_mode) || !status.st_nlink || is_standard_output(&status)
               : errno == ELOOP)
        return (Staged){.descriptor = -1};
    return staged_at(arena, follow_links(arena, path), exists,
                     exists ? status.st_mode & 0777 : 0666);
}

/* Gives the open file a temporary name, or opens a new file with one. */
static int take_name(Staged *staged)
{
    char open_file[TEMPORARY_NAME_ROOM];
    snprintf(open_file, sizeof open_file, "/proc/self/fd/%d", staged->descriptor);
    for (int attempt = 0;; attempt++) {
        snprintf(staged->temporary, strlen(staged->folder) + TEMPORARY_NAME_ROOM,
                 "%s.weir-%ld-%d.tmp", staged->folder, (long)getpid(), attempt);
        if (staged->descriptor >= 0
                ? linkat(AT_FDCWD, open_file, AT_FDCWD, staged->temporary, AT_SYMLINK_FOLLOW) == 0
                : (staged->descriptor =
                       open(staged->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            staged->mode)) >= 0)
            return 0;
        *staged->temporary = '\0';
        if (errno != EEXIST)
            return errno;
    }
}

/* Some file systems, such as NFS, have no files without names, and naming one needs /proc. */
static int stage(Staged *staged, const OutputFile *file)
{
    if (!staged->destination)
        return write_directly(file);
    if (access("/proc/self/fd", X_OK) == 0)
        staged->descriptor = open(staged->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, staged->mode);
    int error = staged->descriptor < 0 ? take_name(staged) : 0;
    if (!error && staged->has_mode)
        (void)fchmod(staged->descriptor, staged->mode);
    return error ? error : write_all(staged->descriptor, file);
}

/* NFS tells of a full disk only now. */
static int finish(Staged *staged, const OutputFile *file)
{
    (void)file;
    if (!staged->destination)
        return 0;
    int error = *staged->temporary ? 0 : take_name(staged);
    if (close(staged->descriptor) != 0 && !error)
        error = errno;
    staged->descriptor = -1;
    return error;
}

static int put_in_place(Staged *staged, const OutputFile *file)
{
    (void)file;
    if (!staged->destination)
        return 0;
    if (rename(staged->temporary, staged->destination) != 0)
        return errno;
    *staged->temporary = '\0';
    return 0;
}

static void discard(const Staged *staged)
{
    if (staged->descriptor >= 0)
        close(staged->descriptor);
    if (staged->destination && *staged->temporary)
        unlink(staged->temporary);
}

/* Each phase is done for all files before the next. After the first, signals wait, so that an
   interrupt leaves neither a temporary file nor half of a pair. */
static bool write_staged(Staged *staged, const OutputFile *files, int count,
                         Diagnostics *diagnostics)
{
    int (*const phases[])(Staged *, const OutputFile *) = {stage, finish, put_in_place};
    sigset_t all, before;
    sigfillset(&all);
    int error = 0, last = 0;
    for (int phase = 0; phase < COUNT_OF(phases); phase++) {
        for (int k = 0; k < count && !error; k++)
            error = phases[phase](&staged[last = k], &files[k]);
        if (phase == 0)
            pthread_sigmask(SIG_BLOCK, &all, &before);
    }
    for (int k = 0; k < count; k++)
        discard(&staged[k]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error || file_report_errno(diagnostics, "write", files[last].path, error);
}

bool files_write(const OutputFile *files, int count, Diagnostics *diagnostics)
{
    Staged *staged = arena_array(diagnostics->arena, Staged, count);
    for (int k = 0; k < count; k++)
        staged[k] = plan(diagnostics->arena, files[k].path);
    return write_staged(staged, files, count, diagnostics);
}

bool file_write_private(const OutputFile *file, Diagnostics *diagnostics)
{
    Staged staged = staged_at(diagnostics->arena, file->path, true, S_IRUSR | S_IWUSR);
    return write_staged(&staged, file, 1, diagnostics);
}

/* ---- Asking beforehand */

bool file_check_writable(const char *path, Diagnostics *diagnostics)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return file_report_errno(diagnostics, "write", path, EISDIR);
    Staged staged = plan(diagnostics->arena, path);
    return access(staged.destination ? staged.folder : path, W_OK) == 0 ||
           file_report_errno(diagnostics, "write", path, errno);
}

bool paths_collide(Arena *arena, const char *left, const char *right)
{
    struct stat first, second;
    if (stat(left, &first) == 0 && stat(right, &second) == 0)
        return S_ISREG(first.st_mode) && is_same_node(&first, &second);
    left = follow_links(arena, left);
    right = follow_links(arena, right);
    return strcmp(path_name(left), path_name(right)) == 0 &&
           stat(folder_of(arena, left), &first) == 0 &&
           stat(folder_of(arena, right), &second) == 0 && is_same_node(&first, &second);
}
