/* NumPy's .npy files: a magic string, a header that is a Python dictionary, and the elements. */
#include "serialize/npy.h"

#include "base/file.h"
#include "base/headroom.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_LENGTH (sizeof MAGIC - 1)
#define HEADER_LIMIT 65535
#define HEADER_ALIGNMENT 64
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

/* NumPy's letter for a kind of element, and its size in bytes. */
static const char *const type_codes[TYPE_COUNT] = {
    [TYPE_BOOL] = "b1",  [TYPE_I8] = "i1",  [TYPE_I16] = "i2", [TYPE_I32] = "i4",
    [TYPE_I64] = "i8",   [TYPE_U8] = "u1",  [TYPE_U16] = "u2", [TYPE_U32] = "u4",
    [TYPE_U64] = "u8",   [TYPE_F32] = "f4", [TYPE_F64] = "f8", [TYPE_C64] = "c8",
    [TYPE_C128] = "c16",
};

typedef struct {
    Arena *arena;
    const char *cursor;
    const char *fault; /* set where "malformed" would say too little */
    Tensor *tensor;
    bool is_swapped, is_fortran;
} Header;

/* ---- The header */

static void skip_blanks(Header *header)
{
    header->cursor += strspn(header->cursor, " \t\r\n");
}

static bool take(Header *header, const char *text)
{
    skip_blanks(header);
    if (strncmp(header->cursor, text, strlen(text)) != 0)
        return false;
    header->cursor += strlen(text);
    return true;
}

static const char *take_string(Header *header)
{
    if (!take(header, "'") && !take(header, "\""))
        return NULL;
    const char *start = header->cursor, *end = strchr(start, start[-1]);
    if (!end)
        return NULL;
    header->cursor = end + 1;
    return arena_substring(header->arena, start, (size_t)(end - start));
}

static bool take_type(Header *header)
{
    if (take(header, "[")) {
        header->fault = "its elements are records, and weir has no such type";
        return false;
    }
    const char *description = take_string(header);
    if (!description)
        return false;
    const char *code = description + (*description && strchr("<>|=", *description));
    header->is_swapped =
        (*description == '<' || *description == '>') && *description != NATIVE_ORDER;
    for (Type type = TYPE_BOOL; type < TYPE_COUNT; type++) {
        if (strcmp(code, type_codes[type]) == 0) {
            header->tensor->type = type;
            return true;
        }
    }
    header->fault = arena_format(
        header->arena, "its elements are '%.20s', and weir has no such type", description);
    return false;
}

static bool take_order(Header *header)
{
    header->is_fortran = take(header, "True");
    return header->is_fortran || take(header, "False");
}

static bool take_shape(Header *header)
{
    Tensor *tensor = header->tensor;
    if (!take(header, "("))
        return false;
    while (!take(header, ")")) {
        if (*header->cursor < '0' || *header->cursor > '9')
            return false;
        if (tensor->rank == RANK_LIMIT) {
            header->fault =
                arena_format(header->arena, "it has more than %d dimensions", RANK_LIMIT);
            return false;
        }
        char *end;
        errno = 0;
        tensor->shape[tensor->rank++] = strtoll(header->cursor, &end, 10);
        if (errno == ERANGE)
            return false;
        header->cursor = end + (*end == 'L'); /* as Python 2 wrote a long integer */
        if (!take(header, ","))
            return take(header, ")");
    }
    return true;
}

static bool take_dictionary(Header *header)
{
    static const struct {
        const char *key;
        bool (*take_value)(Header *);
    } fields[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};
    bool is_seen[COUNT_OF(fields)] = {0};

    if (!take(header, "{"))
        return false;
    for (int count = 1; count <= COUNT_OF(fields); count++) {
        const char *key = take_string(header);
        int field = 0;
        while (key && field < COUNT_OF(fields) && strcmp(key, fields[field].key) != 0)
            field++;
        if (!key || field == COUNT_OF(fields) || is_seen[field] || !take(header, ":") ||
            !fields[field].take_value(header) || (!take(header, ",") && count < COUNT_OF(fields)))
            return false;
        is_seen[field] = true;
    }
    if (!take(header, "}"))
        return false;
    skip_blanks(header);
    return *header->cursor == '\0';
}

/* ---- The elements */

/* False if their bytes cannot be counted in 63 bits. As in NumPy, an extent of 0 excuses nothing.
 */
static bool count_elements(Tensor *tensor)
{
    int64_t bytes = type_size(tensor->type);
    tensor->count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] > 0 && __builtin_mul_overflow(bytes, tensor->shape[i], &bytes))
            return false;
        tensor->count *= tensor->shape[i];
    }
    return true;
}

static void copy_from_fortran_order(const Tensor *tensor, const char *source)
{
    int64_t size = type_size(tensor->type);
    int64_t strides[RANK_LIMIT], position[RANK_LIMIT] = {0}, offset = 0;
    for (int i = 0; i < tensor->rank; i++)
        strides[i] = i == 0 ? size : strides[i - 1] * tensor->shape[i - 1];

    for (int64_t element = 0; element < tensor->count; element++) {
        memcpy((char *)tensor->data + element * size, source + offset, (size_t)size);
        for (int i = tensor->rank - 1; i >= 0; i--) {
            offset += strides[i];
            if (++position[i] < tensor->shape[i])
                break;
            offset -= strides[i] * tensor->shape[i];
            position[i] = 0;
        }
    }
}

static void reverse_bytes(unsigned char *bytes, size_t length, size_t width)
{
    for (size_t start = 0; start < length; start += width) {
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

static void copy_elements(Arena *arena, const Header *header, const char *source, size_t length)
{
    Tensor *tensor = header->tensor;
    unsigned char *bytes = tensor->data = arena_allocate(arena, length > 0 ? length : 1, 1);
    if (header->is_fortran)
        copy_from_fortran_order(tensor, source);
    else
        memcpy(bytes, source, length);
    if (header->is_swapped)
        reverse_bytes(bytes, length, (size_t)type_size(type_component(tensor->type)));
    /* NumPy takes any byte but 0 as true; C allows only 1. */
    for (size_t i = 0; tensor->type == TYPE_BOOL && i < length; i++)
        bytes[i] = bytes[i] != 0;
}

/* Returns why the file is refused, or NULL. */
static const char *decode(Arena *arena, const Text *file, Tensor *tensor)
{
    const unsigned char *bytes = (const unsigned char *)text_string(file);
    if (file->length < MAGIC_LENGTH + 2 || memcmp(bytes, MAGIC, MAGIC_LENGTH) != 0)
        return strncmp((const char *)bytes, "PK", 2) == 0
                   ? "it is a .npz archive; save the one array with numpy.save"
                   : "it is not a .npy file";
    int version = bytes[MAGIC_LENGTH];
    if (version < 1 || version > 3)
        return arena_format(file->arena, "it has .npy version %d, and weir reads 1 to 3", version);

    size_t field = MAGIC_LENGTH + 2, start = field + (version == 1 ? 2 : 4), length = 0;
    if (file->length < start)
        return "it ends inside its header";
    for (size_t i = start; i > field; i--)
        length = length << 8 | bytes[i - 1];
    if (length > HEADER_LIMIT)
        return "its header is too long";
    if (length > file->length - start)
        return "it ends inside its header";

    Header header = {.arena = file->arena, .tensor = tensor};
    header.cursor = arena_substring(file->arena, file->bytes + start, length);
    if (!take_dictionary(&header))
        return header.fault ? header.fault : "its header is malformed";
    if (!count_elements(tensor))
        return "its shape is too large for any array";

    size_t needed = (size_t)tensor->count * (size_t)type_size(tensor->type);
    size_t present = file->length - start - length;
    if (present != needed)
        return arena_format(file->arena, "its shape needs %zu bytes of data, but it has %zu",
                            needed, present);
    copy_elements(arena, &header, file->bytes + start + length, needed);
    return NULL;
}

bool npy_read(Arena *arena, const char *path, Tensor *tensor, Diagnostics *diagnostics)
{
    /* For a moment there are both the file and its elements. */
    struct stat status;
    if (stat(path, &status) == 0 &&
        !headroom_check(2 * (double)status.st_size, arena_format(arena, "reading '%s'", path),
                        diagnostics))
        return false;
    Text file = {.arena = arena_create(arena)};
    *tensor = (Tensor){0};
    bool is_read = file_read(path, SIZE_MAX / 2, &file, diagnostics);
    const char *fault = is_read ? decode(arena, &file, tensor) : NULL;
    if (fault)
        report_error(diagnostics, (Location){.file = arena_string(diagnostics->arena, path)},
                     "cannot read this array: %s", fault);
    arena_destroy(file.arena);
    return is_read && !fault;
}

void npy_write(const Tensor *tensor, Text *out)
{
    int size = type_size(tensor->type);
    Text header = {.arena = out->arena};
    text_format(&header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                size == 1 ? '|' : NATIVE_ORDER, type_codes[tensor->type]);
    for (int i = 0; i < tensor->rank; i++)
        text_format(&header, "%s%lld", i > 0 ? ", " : "", (long long)tensor->shape[i]);
    text_append(&header, tensor->rank == 1 ? ",), }" : "), }");

    unsigned char version_and_length[4] = {1, 0};
    while ((MAGIC_LENGTH + sizeof version_and_length + header.length + 1) % HEADER_ALIGNMENT != 0)
        text_append(&header, " ");
    text_append(&header, "\n");
    version_and_length[2] = (unsigned char)header.length;
    version_and_length[3] = (unsigned char)(header.length >> 8);

    text_append(out, MAGIC);
    text_append_bytes(out, version_and_length, sizeof version_and_length);
    text_append(out, text_string(&header));
    if (tensor->count > 0)
        text_append_bytes(out, tensor->data, (size_t)tensor->count * (size_t)size);
}
