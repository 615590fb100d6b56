/* The files that a session has read, and writing others without harm to those. */
#include "api/session.h"

#include "base/file.h"

const char *session_add_file_read(WeirSession *session, const char *path)
{
    for_each (known, session->files_read)
        if (strcmp(*known, path) == 0)
            return *known;
    const char *copy = arena_string(session->arena, path);
    vector_push(session->arena, &session->files_read, copy);
    return copy;
}

const char *weir_file_read(const WeirSession *session, int position)
{
    return position >= 0 && position < session->files_read.count
               ? session->files_read.items[position]
               : NULL;
}

const char *session_add_source(WeirSession *session, const char *path)
{
    const char *copy = session_add_file_read(session, path);
    vector_push(session->arena, &session->sources, copy);
    return copy;
}

const char *session_add_link(WeirSession *session, const char *link)
{
    return link[0] == '-' ? arena_string(session->arena, link) : session_add_source(session, link);
}

static bool check_destination(WeirSession *session, const WeirFile *files, int position)
{
    const char *path = files[position].path;
    for_each (source, session->sources)
        if (paths_collide(session->arena, path, *source))
            return report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                          "writing '%s' would overwrite the input '%s'", path, *source);
    for (int i = 0; i < position; i++)
        if (paths_collide(session->arena, path, files[i].path))
            return report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                          "two outputs would both be written to '%s'", path);
    return true;
}

static bool write_files(WeirSession *session, const WeirFile *files, int count)
{
    VECTOR(OutputFile) outputs = {0};
    for (int i = 0; i < count; i++) {
        WeirBytes contents = files[i].contents;
        if (!check_destination(session, files, i) ||
            (!contents.bytes && !file_check_writable(files[i].path, &session->diagnostics)))
            return false;
        if (contents.bytes)
            vector_push(session->arena, &outputs,
                        (OutputFile){files[i].path, contents.bytes, contents.length});
    }
    return files_write(outputs.items, outputs.count, &session->diagnostics);
}

WeirStatus weir_write(WeirSession *session, const WeirFile *files, int count)
{
    SESSION_ENTER(session);
    return session_leave(session, write_files(session, files, count));
}
