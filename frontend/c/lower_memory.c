/* Whole arrays: constants, initializers, allocation, memset and memcpy. */
#include "frontend/c/lowering.h"
#include "graph/rewrite.h"

#include <stdlib.h>

enum { CONSTANT_SIZE_LIMIT = 1 << 20 };

/* ---- Constants. */

/* Reads the escape after a backslash, and leaves `*text` at its end. */
static char read_escape(Lowering *lowering, const char **text)
{
    static const char letters[] = "abfnrtve\\'\"?", meanings[] = "\a\b\f\n\r\t\v\033\\'\"?";
    const char *start = *text, *letter = *start ? strchr(letters, *start) : NULL;
    if (letter) {
        ++*text;
        return meanings[letter - letters];
    }
    bool is_hexadecimal = *start == 'x';
    start += is_hexadecimal;
    size_t length = strspn(start, is_hexadecimal ? "0123456789abcdefABCDEF" : "01234567");
    if (!length)
        REFUSE(lowering, NULL, "this escape in a string");
    length = !is_hexadecimal && length > 3 ? 3 : length;
    *text = start + length;
    return (char)strtol(arena_substring(lowering->family->scratch, start, length), NULL,
                        is_hexadecimal ? 16 : 8);
}

/* With the NUL at its end. */
static Text string_bytes(Lowering *lowering, const CExpr *literal)
{
    Text bytes = {.arena = lowering->family->scratch};
    if (literal->text[0] != '"')
        REFUSE(lowering, NULL, "a string with a prefix");
    bool is_quoted = false;
    for (const char *text = literal->text; *text;) {
        char byte = *text++;
        is_quoted ^= byte == '"';
        if (!is_quoted || byte == '"')
            continue;
        if (byte == '\\')
            byte = read_escape(lowering, &text);
        text_append_bytes(&bytes, &byte, 1);
    }
    text_append_bytes(&bytes, "", 1);
    return bytes;
}

static Value *add_constant(Lowering *lowering, Variable *array)
{
    int64_t size = variable_constant_size(array);
    if (size < 0 || size > CONSTANT_SIZE_LIMIT)
        REFUSE(lowering, "pass it as a parameter", "a constant table of more than %d elements",
               CONSTANT_SIZE_LIMIT);
    Value *data = arena_array(lowering->arena, Value, size);
    array->data = data;
    vector_push(lowering->arena, &lowering->graph->constants, array);
    return data;
}

/* Stores what `value` says about the row or element at `place`: into `data` if there is any. */
static void initialize(Lowering *lowering, Pointer place, int dimension, const CExpr *value,
                       Value *data, int64_t position)
{
    Arena *arena = lowering->arena;
    Variable *array = place.array;
    if (dimension == array->rank) {
        const Expr *element = expr_cast(arena, array->type, c_lower_value(lowering, value).value);
        if (!data)
            c_store(lowering, c_element(lowering, place), OP_NONE, element);
        else if (!expr_is_constant(element, &data[position]))
            REFUSE(lowering, "write it as a literal", "this initializer of '%s'", array->name);
        return;
    }
    if (value->kind == C_EXPR_UNSUPPORTED)
        c_refuse(lowering->family, value->location, NULL, "%s", value->text);
    int64_t extent = array->shape[dimension]->constant;
    Text bytes = value->kind == C_EXPR_STRING ? string_bytes(lowering, value) : (Text){0};
    if (value->kind != C_EXPR_LIST && !bytes.length)
        REFUSE(lowering, NULL, "this initializer of '%s'", array->name);
    for (int k = 0; k < extent && (k < value->operand_count || (size_t)k < bytes.length); k++) {
        CType byte = {.kind = C_TYPE_NUMBER, .number = TYPE_U8};
        CExpr character = {.kind = C_EXPR_CONSTANT, .type = &byte};
        character.value.bits = bytes.length ? (unsigned char)bytes.bytes[k] : 0;
        const CExpr *part = bytes.length ? &character : value->operands[k];
        place.at[dimension] = index_constant(arena, k);
        if (part)
            initialize(lowering, place, dimension + 1, part, data, position * extent + k);
    }
}

Variable *c_constant_array(Lowering *lowering, const CVariable *variable)
{
    const Index *shape[RANK_LIMIT];
    int rank = 0;
    const CType *type = variable->type;
    for (; type->kind == C_TYPE_ARRAY && rank < RANK_LIMIT; type = type->target)
        shape[rank++] = index_constant(lowering->arena, type->length);
    Variable *array = variable_create(lowering->arena, VARIABLE_CONSTANT, variable->name,
                                      c_number_type(lowering, type), rank, shape);
    array->location = variable->location;
    initialize(lowering, c_pointer_to(lowering, array), 0, variable->initializer,
               add_constant(lowering, array), 0);
    return array;
}

Variable *c_constant_string(Lowering *lowering, const CExpr *literal)
{
    const Index *length =
        index_constant(lowering->arena, (int64_t)string_bytes(lowering, literal).length);
    Variable *array = variable_create(lowering->arena, VARIABLE_CONSTANT, "text",
                                      c_number_type(lowering, literal->type->target), 1, &length);
    array->location = literal->location;
    initialize(lowering, c_pointer_to(lowering, array), 0, literal, add_constant(lowering, array),
               0);
    return array;
}

/* ---- Filling and copying. */

/* Sets `count` of what `target` points to, from `source` if it is not NULL, else to `value`. */
static void fill(Lowering *lowering, Pointer target, const Pointer *source, const Expr *value,
                 const Index *count)
{
    Arena *arena = lowering->arena;
    Region *outer = lowering->region;
    int fact_count = lowering->facts.count;
    Range range = range_create(arena, "k", index_constant(arena, 0), count);
    lowering->region =
        c_append(lowering, loop_create(lowering->graph, NULL, lowering->location, range))->body;
    c_assume_range(lowering, &range, true);
    const Index *position = index_symbol(arena, range.iterator);
    target = c_pointer_add(lowering, target, position);
    Pointer from = source ? c_pointer_add(lowering, *source, position) : target;
    if (target.row_count) {
        from = c_pointer_enter(from);
        fill(lowering, c_pointer_enter(target), source ? &from : NULL, value, target.rows[0]);
    } else {
        c_store(lowering, c_element(lowering, target), OP_NONE,
                source ? c_element(lowering, from) : value);
    }
    lowering->region = outer;
    lowering->facts.count = fact_count;
}

static void fill_with_zeros(Lowering *lowering, Variable *array)
{
    fill(lowering, c_pointer_to(lowering, array), NULL,
         expr_integer(lowering->arena, array->type, 0), array->shape[0]);
}

static bool is_complete(const Variable *array, int dimension, const CExpr *value)
{
    if (!value || dimension == array->rank)
        return value;
    for (int k = 0; k < value->operand_count; k++)
        if (!is_complete(array, dimension + 1, value->operands[k]))
            return false;
    return index_is(array->shape[dimension], value->operand_count);
}

void c_initialize_array(Lowering *lowering, Variable *array, const CExpr *list)
{
    if (!is_complete(array, 0, list))
        fill_with_zeros(lowering, array);
    initialize(lowering, c_pointer_to(lowering, array), 0, list, NULL, 0);
}

/* The quotient, if the division is seen to leave nothing; else NULL. */
static const Index *divide_exactly(Arena *arena, const Index *dividend, const Index *divisor)
{
    const Index *quotient = NULL;
    int64_t constant;
    if (index_is_constant(divisor, &constant)) {
        for (int k = 0; k < dividend->term_count && constant; k++)
            if (dividend->terms[k].coefficient % constant)
                return NULL;
        quotient = constant > 0 ? index_floor_divide(arena, dividend, divisor) : NULL;
    } else if (divisor->terms[0].atom->symbol) {
        const Variable *symbol = divisor->terms[0].atom->symbol;
        quotient = index_subtract(
            arena, index_substitute(arena, dividend, symbol, index_constant(arena, 1)),
            index_substitute(arena, dividend, symbol, index_constant(arena, 0)));
    }
    return quotient && index_equal(index_multiply(arena, quotient, divisor), dividend) ? quotient
                                                                                       : NULL;
}

static const Index *element_size(Lowering *lowering, Type type)
{
    return index_constant(lowering->arena, type_size(type));
}

bool c_allocate(Lowering *lowering, const CVariable *variable, const CExpr *value)
{
    Arena *arena = lowering->arena;
    const CExpr *call = c_strip_casts(value);
    const char *name = call->kind == C_EXPR_CALL ? c_library_name(call->function) : "";
    bool is_cleared = strcmp(name, "calloc") == 0;
    if (!is_cleared && strcmp(name, "malloc") != 0 && strcmp(name, "aligned_alloc") != 0)
        return false;
    if (!c_is_defined_once(lowering->family, variable) && !c_swaps(lowering, variable))
        REFUSE(lowering, "allocate where the pointer is declared, and leave it unchanged",
               "an allocation into '%s', which has other values too", variable->name);
    if (c_is_table(variable->type))
        REFUSE(lowering, "allocate one block, as in `double (*t)[m] = malloc(n * sizeof *t)`",
               "an allocated table of pointers");
    Type type = c_number_type(lowering, c_element_type(variable->type));
    const Index *first = c_lower_value(lowering, call->operands[0]).index, *bytes = first;
    if (call->operand_count == 2)
        bytes = c_lower_value(lowering, call->operands[1]).index;
    if (is_cleared)
        bytes = index_multiply(arena, first, bytes);
    const Index *count = index_floor_divide(arena, bytes, element_size(lowering, type));

    const Object *object = c_object(lowering, variable);
    const Index *shape[RANK_LIMIT] = {count};
    for (int d = 0; d < object->row_count && shape[0]; d++) {
        shape[0] = divide_exactly(arena, shape[0], object->rows[d]);
        shape[d + 1] = object->rows[d];
    }
    int rank = shape[0] ? object->row_count + 1 : 1;
    shape[0] = c_extent(lowering, variable->name, shape[0] ? shape[0] : count);
    Variable *array =
        transient_create(lowering->graph, lowering->region, variable->name, type, rank, shape);
    array->location = variable->location;
    if (is_cleared)
        fill_with_zeros(lowering, array);
    c_bind_pointer(lowering, variable, c_pointer_to(lowering, array));
    return true;
}

static const Expr *repeated_byte(Lowering *lowering, const CExpr *byte, Type type)
{
    const Expr *value = c_snapshot(lowering, "byte", c_lower_value(lowering, byte)).value;
    Value constant;
    if (type == TYPE_I8 || type == TYPE_U8)
        return expr_cast(lowering->arena, type, value);
    if (!expr_is_constant(value, &constant) || (constant.bits && !type_is(type, CLASS_INTEGER)))
        REFUSE(lowering, "assign the elements in a loop", "a memset with this value");
    return expr_integer(lowering->arena, type,
                        (int64_t)((constant.bits & 0xff) * UINT64_C(0x0101010101010101)));
}

/* Views `target` as the largest rows of which `count` elements are a whole number. */
static void fill_elements(Lowering *lowering, Pointer target, const Pointer *source,
                          const Expr *value, const Index *count)
{
    const Variable *array = target.array;
    int row_count = 0;
    for (int d = array->rank - 1; d > 0 && !target.is_table && index_is(target.at[d], 0); d--) {
        const Index *rows = divide_exactly(lowering->arena, count, array->shape[d]);
        if (!rows || (source && source->is_table))
            break;
        count = rows;
        row_count++;
    }
    const Index *const *rows = row_count ? array->shape + array->rank - row_count : NULL;
    Pointer from = c_pointer_retype(lowering, source ? *source : target, rows, row_count);
    fill(lowering, c_pointer_retype(lowering, target, rows, row_count), source ? &from : NULL,
         value, count);
}

bool c_lower_memory_call(Lowering *lowering, const CExpr *call)
{
    const char *name = c_library_name(call->function);
    bool is_copy = strcmp(name, "memcpy") == 0, is_free = strcmp(name, "free") == 0;
    if (!is_copy && !is_free && strcmp(name, "memset") != 0)
        return false;
    Pointer target = c_pointer_freeze(lowering, "to", c_lower_pointer(lowering, call->operands[0]));
    if (is_free) {
        if (target.array->kind != VARIABLE_TRANSIENT)
            REFUSE(lowering, "free it in the function that allocates it", "a free of '%s'",
                   target.array->name);
        return true;
    }
    Type type = target.array->type;
    Pointer source = target;
    const Expr *value = NULL;
    if (is_copy)
        source = c_pointer_freeze(lowering, "from", c_lower_pointer(lowering, call->operands[1]));
    else
        value = repeated_byte(lowering, call->operands[1], type);
    const Index *count =
        divide_exactly(lowering->arena, c_lower_value(lowering, call->operands[2]).index,
                       element_size(lowering, type));
    if (!count || source.array->type != type)
        REFUSE(lowering, "write the size as a count times the size of one element",
               "a %s of anything but whole elements of one type", name);
    fill_elements(lowering, target, is_copy ? &source : NULL, value, count);
    return true;
}
