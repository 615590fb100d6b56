/* The helpers and prototypes of a generated file. */
#include "codegen/support.h"

const char *support_type(Type type)
{
    static const char *const names[TYPE_COUNT] = {
        [TYPE_VOID] = "void",          [TYPE_BOOL] = "bool",
        [TYPE_I8] = "int8_t",          [TYPE_I16] = "int16_t",
        [TYPE_I32] = "int32_t",        [TYPE_I64] = "int64_t",
        [TYPE_U8] = "uint8_t",         [TYPE_U16] = "uint16_t",
        [TYPE_U32] = "uint32_t",       [TYPE_U64] = "uint64_t",
        [TYPE_F32] = "float",          [TYPE_F64] = "double",
        [TYPE_C64] = "float _Complex", [TYPE_C128] = "double _Complex",
    };
    return names[type];
}

/* Patterns for `support_define_typed`. */
static const struct {
    const char *name, *text;
} helpers[] = {
    [HELPER_MIN] = {"min", "static inline $ @($ a, $ b)\n"
                           "{\n"
                           "    return a < b ? a : b;\n"
                           "}\n"},
    [HELPER_MAX] = {"max", "static inline $ @($ a, $ b)\n"
                           "{\n"
                           "    return a > b ? a : b;\n"
                           "}\n"},
    [HELPER_ABS] = {"abs", "static inline $ @($ a)\n"
                           "{\n"
                           "    return a < 0 ? -a : a;\n"
                           "}\n"},
    [HELPER_FLOOR_DIVIDE] = {"divide",
                             "/* Rounds down. A divisor of zero gives zero. */\n"
                             "static inline $ @($ a, $ b)\n"
                             "{\n"
                             "    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));\n"
                             "}\n"},
    [HELPER_MODULO] = {"modulo",
                       "/* Has the sign of the divisor. */\n"
                       "static inline $ @($ a, $ b)\n"
                       "{\n"
                       "    $ rest = b == 0 || b == -1 ? 0 : a % b;\n"
                       "    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;\n"
                       "}\n"},
    [HELPER_REAL_MODULO] = {"modulo",
                            "/* Has the sign of the divisor. */\n"
                            "static inline $ @($ a, $ b)\n"
                            "{\n"
                            "    $ rest = fmod`(a, b);\n"
                            "    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;\n"
                            "}\n"},
    [HELPER_COMPLEX_PRODUCT] =
        {"multiply",
         "/* Unlike C's operator, it makes no call to turn a NaN back into an infinity. */\n"
         "static inline $ @($ a, $ b)\n"
         "{\n"
         "    return __builtin_complex(__real__ a * __real__ b - __imag__ a * __imag__ b,\n"
         "                             __real__ a * __imag__ b + __imag__ a * __real__ b);\n"
         "}\n"},
    [HELPER_COMPLEX_ABS] =
        {"abs",
         "static inline double @($ a)\n"
         "{\n"
         "    double square = __real__ a * __real__ a + __imag__ a * __imag__ a;\n"
         "    return square > 1e-280 && square < 1e280 ? __builtin_sqrt(square) : __builtin_cabs(a);\n"
         "}\n"},
    [HELPER_OPAQUE] = {"opaque",
                       "/* gcc 12 vectorizes x[a] wrongly if it sees that a is a comparison. */\n"
                       "static inline int64_t @(int64_t a)\n"
                       "{\n"
                       "    static int64_t weir_zero __attribute__((__used__));\n"
                       "    return a ^ weir_zero;\n"
                       "}\n"},
    [HELPER_SUM] = {"sum", "/* Saturates, so that a size which overflows cannot be allocated. */\n"
                           "static inline int64_t @(int64_t a, int64_t b)\n"
                           "{\n"
                           "    int64_t sum;\n"
                           "    if (__builtin_add_overflow(a, b, &sum))\n"
                           "        return a < 0 ? INT64_MIN : INT64_MAX;\n"
                           "    return sum;\n"
                           "}\n"},
    [HELPER_PRODUCT] = {"product",
                        "/* Saturates, so that a size which overflows cannot be allocated. */\n"
                        "static inline int64_t @(int64_t a, int64_t b)\n"
                        "{\n"
                        "    int64_t product;\n"
                        "    if (__builtin_mul_overflow(a, b, &product))\n"
                        "        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;\n"
                        "    return product;\n"
                        "}\n"},
    [HELPER_ALIGN] = {"align", "static inline int64_t @(int64_t bytes)\n"
                               "{\n"
                               "    return weir_sum(bytes, WEIR_ALIGNMENT - 1) & -WEIR_ALIGNMENT;\n"
                               "}\n"},
    [HELPER_ALLOCATE] =
        {"allocate", "static inline void *@(int64_t bytes)\n"
                     "{\n"
                     "    if (bytes > PTRDIFF_MAX / 2)\n"
                     "        return 0;\n"
                     "    return aligned_alloc(WEIR_ALIGNMENT, weir_align(bytes + (bytes == 0)));\n"
                     "}\n"},
    [HELPER_RELEASE] = {"release", "static inline void @(void **memory)\n"
                                   "{\n"
                                   "    free(*memory);\n"
                                   "}\n"},
};

static void require_dependencies(Support *support, Helper helper, Type type)
{
    if (helper == HELPER_REAL_MODULO)
        support_math(support, "fmod", type, type, 2);
    if (helper == HELPER_ALIGN)
        support_helper(support, HELPER_SUM, TYPE_VOID);
    if (helper == HELPER_ALLOCATE) {
        support_helper(support, HELPER_ALIGN, TYPE_VOID);
        support_declare(support, "aligned_alloc",
                        "void *aligned_alloc(__SIZE_TYPE__, __SIZE_TYPE__);\n");
        support_declare(support, "free", "void free(void *);\n");
    }
}

const char *support_helper(Support *support, Helper helper, Type type)
{
    Arena *arena = support->arena;
    const char *name =
        type == TYPE_VOID || type == TYPE_I64
            ? arena_format(arena, "weir_%s", helpers[helper].name)
            : arena_format(arena, "weir_%s_%s", helpers[helper].name, type_name(type));
    if (table_get_text(&support->definitions, name))
        return name;
    require_dependencies(support, helper, type);
    return support_define_typed(support, name, type, helpers[helper].text);
}

const char *support_define_typed(Support *support, const char *name, Type type, const char *pattern)
{
    Text text = {.arena = support->arena};
    for (const char *at = pattern; *at; at++) {
        if (*at == '@' || *at == '$')
            text_append(&text, *at == '@' ? name : support_type(type));
        else if (*at == '`')
            text_append(&text, type == TYPE_F32 ? "f" : "");
        else
            text_append_bytes(&text, at, 1);
    }
    return support_define(support, name, text_string(&text));
}

const char *support_declare(Support *support, const char *name, const char *prototype)
{
    const char *known = table_get_text(&support->prototypes, name);
    if ((known && strcmp(known, prototype) != 0) || table_get_text(&support->definitions, name))
        support->clash = name;
    table_put_text(support->arena, &support->prototypes, name, prototype);
    return name;
}

const char *support_define(Support *support, const char *name, const char *definition)
{
    if (table_get_text(&support->prototypes, name))
        support->clash = name;
    table_put_text(support->arena, &support->definitions, name, definition);
    return name;
}

void support_align(Support *support, int alignment)
{
    if (alignment > support->alignment)
        support->alignment = alignment;
    support_define(support, "WEIR_ALIGNMENT",
                   arena_format(support->arena, "#define WEIR_ALIGNMENT %d\n", support->alignment));
}

bool support_has(const Support *support, const char *name)
{
    return table_get_text(&support->prototypes, name) ||
           table_get_text(&support->definitions, name);
}

const char *support_math(Support *support, const char *name, Type result, Type operand, int arity)
{
    if (type_component(operand) == TYPE_F32)
        name = arena_format(support->arena, "%sf", name);
    Text text = {.arena = support->arena};
    text_format(&text, "%s %s(", support_type(result), name);
    for (int i = 0; i < arity; i++)
        text_format(&text, "%s%s", i ? ", " : "", support_type(operand));
    text_append(&text, ");\n");
    return support_declare(support, name, text_string(&text));
}

const char *support_parameter_type(Arena *arena, const FunctionParameter *parameter)
{
    return arena_format(
        arena, "%s%s%s", parameter->is_const && parameter->is_pointer ? "const " : "",
        parameter->c_type ? c_type_name(parameter->c_type) : support_type(parameter->type),
        parameter->is_pointer ? " *" : "");
}

const char *support_external(Support *support, const Function *function)
{
    if (function->is_helper)
        return support_rank(support, function);
    Text text = {.arena = support->arena};
    int count = function->fixed_count ? function->fixed_count
                                      : function->parameters.count - function->hidden_count;
    text_format(&text, "%s %s(",
                function->c_result ? c_type_name(function->c_result)
                                   : support_type(function->result),
                function->name);
    for (int k = 0; k < count; k++)
        text_format(&text, "%s%s", k ? ", " : "",
                    support_parameter_type(support->arena, &function->parameters.items[k]));
    text_append(&text, function->fixed_count ? ", ...);\n" : count ? ");\n" : "void);\n");
    if (function->fixed_count)
        support->quiet |= QUIET_FORMAT;
    if (reserved_by_library(function->name))
        support->quiet |= QUIET_LIBRARY_NAME;
    return support_declare(support, function->name, text_string(&text));
}

void support_print(const Support *support, Text *out)
{
    if (support->quiet) {
        text_append(out, "\n");
        support_print_quiet(support->quiet, out);
    }
    /* gcc turns a clamp into branches, and will not merge them again while arithmetic may trap.
       Its own jamming moves loads back into inner loops, where a row becomes a gather. Before
       version 12 this directive also forgot the options of the command line. */
    if (support->quiet & QUIET_LANES)
        text_append(out,
                    "\n/* Lets clamps, selects and chosen rows vectorize. It changes no value. */\n"
                    "#if __GNUC__ >= 12 && !defined(__clang__)\n"
                    "#pragma GCC optimize(\"no-trapping-math\", \"no-loop-unroll-and-jam\")\n"
                    "#endif\n");
    if (support->prototypes.entries.count > 0)
        text_append(out, "\n");
    for_each (entry, support->prototypes.entries)
        text_append(out, entry->value);
    for_each (entry, support->definitions.entries)
        text_format(out, "\n%s", (const char *)entry->value);
    if (support->has_wide_vectors)
        text_append(out, "\n/* Clang would otherwise cut each vector in two. */\n"
                         "#ifdef __clang__\n"
                         "#pragma clang attribute push(__attribute__((min_vector_width(512))), "
                         "apply_to = function)\n"
                         "#endif\n");
}

void support_print_end(const Support *support, Text *out)
{
    if (support->has_wide_vectors)
        text_append(out, "\n#ifdef __clang__\n#pragma clang attribute pop\n#endif\n");
}
