/* The reader's entry, its messages, and the nodes that it adds. */
#include "frontend/dace/reader.h"

#include "frontend/dace.h"
#include "graph/edit.h"

enum { MESSAGE_LIMIT = 100, LABEL_LIMIT = 48 };

static void complain(Reader *reader, const char *opening, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

static void complain(Reader *reader, const char *opening, const char *format, va_list arguments)
{
    bool is_first = !reader->at.has_failed;
    reader->has_failed = reader->at.has_failed = true;
    if (!is_first || reader->messages.entries.count > MESSAGE_LIMIT)
        return;
    char *message = arena_format(reader->scratch, "in %s: %s%s", reader->at.subject, opening,
                                 arena_format_list(reader->scratch, format, arguments));
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    if (table_get_text(&reader->messages, message))
        return;
    table_put_text(reader->scratch, &reader->messages, message, message);
    if (reader->messages.entries.count > MESSAGE_LIMIT)
        report_error(reader->diagnostics, (Location){.file = reader->file},
                     "there is more, but weir stops at %d messages", MESSAGE_LIMIT);
    else
        report_error(reader->diagnostics, reader->at.location, "%s", message);
}

void dace_fail(Reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(reader, "", format, arguments);
    va_end(arguments);
}

void dace_refuse(Reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(reader, "weir cannot represent ", format, arguments);
    va_end(arguments);
}

/* What DaCe makes by itself is located in its own source, which tells the user nothing. */
static bool is_part_of_dace(const char *path)
{
    static const char *const folders[] = {"dace/frontend/", "dace/sdfg/", "dace/libraries/",
                                          "dace/transformation/", "dace/data"};
    for (int k = 0; k < COUNT_OF(folders); k++)
        if (strstr(path, folders[k]))
            return true;
    return false;
}

static void locate(Reader *reader, const json_t *object)
{
    const json_t *info = document_attribute(object, "debuginfo");
    const json_t *files = document_field(reader->document, "source_files");
    int number = document_reference(document_field(info, "file_index"), document_length(files));
    const char *path = document_string(number >= 0 ? document_item(files, number)
                                                   : document_field(info, "filename"));
    int line = document_reference(document_field(info, "start_line"), INT32_MAX);
    if (!*path || line <= 0 || is_part_of_dace(path))
        return;
    const char *file = table_get_text(&reader->files, path);
    if (!file) {
        file = arena_string(reader->arena, path);
        table_put_text(reader->scratch, &reader->files, file, file);
    }
    int column = document_reference(document_field(info, "start_column"), INT32_MAX);
    reader->at.location = (Location){file, line, column > 0 ? column + 1 : 1};
}

const char *dace_identifier(Reader *reader, const char *text)
{
    char word[LABEL_LIMIT + 3];
    size_t length = 0;
    for (bool is_apart = false; *text && length < LABEL_LIMIT; text++) {
        bool is_digit = *text >= '0' && *text <= '9';
        if (!is_digit && !((*text | ' ') >= 'a' && (*text | ' ') <= 'z')) {
            is_apart = true;
            continue;
        }
        if (length ? is_apart : is_digit)
            word[length++] = '_';
        word[length++] = *text;
        is_apart = false;
    }
    return length ? arena_substring(reader->scratch, word, length) : "unnamed";
}

Position dace_enter(Reader *reader, const json_t *object, const char *kind, const char *name)
{
    Position outer = reader->at;
    if (!name)
        name = document_string(document_attribute(object, "label"));
    if (!*name)
        name = document_string(document_field(object, "label"));
    reader->at.subject = arena_format(reader->scratch, "%s '%.80s'", kind, name);
    reader->at.label = dace_identifier(reader, *name ? name : kind);
    reader->at.has_failed = false;
    locate(reader, object);
    return outer;
}

bool dace_descend(Reader *reader)
{
    if (++reader->at.depth > NESTING_LIMIT)
        dace_fail(reader, "it is nested more than %d deep", NESTING_LIMIT);
    return reader->at.depth <= NESTING_LIMIT;
}

Node *dace_add(Reader *reader, NodeKind kind, const char *suffix)
{
    const char *label = reader->at.label;
    if (suffix)
        label = arena_format(reader->scratch, "%s.%s", label, suffix);
    Node *node =
        node_create(reader->graph, kind, kind == NODE_JUMP ? NULL : label, reader->at.location);
    region_append(reader->graph, reader->at.region, node);
    return node;
}

Node *dace_add_wrapper(Reader *reader)
{
    Node *scope = dace_add(reader, NODE_SCOPE, "block");
    vector_push(reader->scratch, &reader->wrappers, scope);
    reader->at.region = scope->body;
    return scope;
}

void dace_assign(Reader *reader, const Expr *target, Operator update, const Expr *value)
{
    Assignment assignment = {.target = target,
                             .update = update,
                             .value = dace_convert(reader, target->type, value),
                             .location = reader->at.location};
    const char *name = target->kind == EXPR_ELEMENT ? target->variable->name : "";
    Node *tasklet = dace_add(reader, NODE_TASKLET, dace_identifier(reader, name));
    vector_push(reader->arena, &tasklet->assignments, assignment);
}

const Expr *dace_temporary(Reader *reader, const char *name, Type type)
{
    return expr_variable(reader->arena,
                         transient_create(reader->graph, reader->at.region,
                                          dace_identifier(reader, name), type, 0, NULL));
}

void dace_bind(Reader *reader, Name name)
{
    name.outer = reader->at.names;
    reader->at.names = arena_copy(reader->scratch, &name, 1, sizeof name);
}

void dace_refuse_pasted_code(Reader *reader, const json_t *code, const char *attribute)
{
    const char *text = document_text(reader->scratch, code);
    while (text && *(text += strspn(text, " \t\r\n"))) {
        int length = (int)strcspn(text, "\r\n");
        if (strncmp(text, "#include", 8) != 0 && strncmp(text, "//", 2) != 0) {
            dace_refuse(reader, "the C++ in its %s, '%.*s'", attribute, length < 60 ? length : 60,
                        text);
            return;
        }
        text += length;
    }
}

static bool is_recent(const json_t *sdfg)
{
    const char *version = document_string(document_field(sdfg, "dace_version"));
    return strverscmp(version, "2") >= 0 && strncmp(version, "2.0.0a", 6) != 0;
}

static void read_document(Reader *reader)
{
    const json_t *sdfg = reader->document;
    const char *name = document_string(document_attribute(sdfg, "name"));
    reader->graph =
        graph_create(reader->arena, is_identifier(name) ? name : dace_identifier(reader, name));
    reader->at = (Position){.region = reader->graph->body, .location = {.file = reader->file}};
    reader->is_recent = is_recent(sdfg);
    dace_open_instance(reader, sdfg);
    reader->graph->location = reader->at.location;
    dace_declare_arguments(reader);
    dace_read_instance(reader);
    if (!reader->has_failed)
        dace_finish(reader);
}

Graph *dace_read(Arena *arena, const char *file, const Text *contents, Diagnostics *diagnostics)
{
    Reader reader = {
        .arena = arena, .scratch = arena_create(arena), .diagnostics = diagnostics, .file = file};
    reader.document = document_parse(reader.scratch, file, contents, diagnostics);
    if (strcmp(document_kind(reader.document), "SDFG") == 0)
        read_document(&reader);
    else if (reader.document)
        report_error(diagnostics, (Location){.file = file},
                     "this JSON is not a DaCe graph: its \"type\" is not \"SDFG\"");
    arena_destroy(reader.scratch);
    return reader.has_failed ? NULL : reader.graph;
}
