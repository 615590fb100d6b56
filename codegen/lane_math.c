/* Mathematical functions in forms that compilers will run in vector lanes without flags.

   Square roots keep their bits. The others are used only where rounding may change, and are
   within four units in the last place. None of them sets errno, and none changes what the library's
   own names mean to the rest of the file. */
#include "codegen/support.h"

/* Patterns for `support_define_typed`, some of them through printf first. */
static const char square_root[] =
    "/* With errno out of the way, a square root is one vector instruction. */\n"
    "#ifndef __clang__\n"
    "__attribute__((__const__)) $ __builtin_sqrt`($);\n"
    "#endif\n"
    "static inline $ @($ x)\n"
    "{\n"
    "#if defined(__clang__) && __clang_major__ >= 18\n"
    "    return __builtin_elementwise_sqrt(x);\n"
    "#else\n"
    "    return __builtin_sqrt`(x);\n"
    "#endif\n"
    "}\n";

/* With both tests in one condition, gcc leaves a minimum of minima out of vectors. */
static const char extremum[] = "static inline $ @($ a, $ b)\n"
                               "{\n"
                               "    const $ chosen = a %c b ? a : b;\n"
                               "    return b != b ? a : chosen;\n"
                               "}\n";

static const char from_library[] =
    "/* glibc has vector versions, which -lm links. */\n"
    "#if defined(__x86_64__) && !defined(__clang__) && defined(__GLIBC__) && __GLIBC_MINOR__ >= %d\n"
    "__attribute__((__const__, __nothrow__, __simd__(\"notinbranch\")))\n"
    "$ @(%s) __asm__(\"%s`\");\n"
    "#else\n"
    "#define @ __builtin_%s`\n"
    "#endif\n";

static const char exponential[] =
    "/* e^x is 2^n e^r, with r so small that a short series is exact. Adding `shift` rounds to an\n"
    "   integer. The power of two is applied in halves, each of which can be represented. */\n"
    "static inline $ @($ x)\n"
    "{\n"
    "#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FLT_EVAL_METHOD__ == 2\n"
    "    return __builtin_exp`(x);\n"
    "#else\n"
    "    const $ limit = %s`, shift = 0x1.8p%d`;\n"
    "    $ near = x > limit ? limit : x;\n"
    "    near = x < -limit ? 0 : near;\n"
    "    union { $ real; %s bits; } sum, low, high;\n"
    "    sum.real = near * 1.4426950408889634` + shift;\n"
    "    $ n = sum.real - shift;\n"
    "    $ r = near - n * %s` - n * %s`;\n"
    "%s"
    "    low.real = shift;\n"
    "    sum.bits = sum.bits - low.bits + %d;\n"
    "    low.bits = sum.bits >> 1 << %d;\n"
    "    high.bits = (sum.bits + 1) >> 1 << %d;\n"
    "    return series * low.real * (x < -limit ? 0 : high.real);\n"
    "#endif\n"
    "}\n";

static const char *exponential_text(Arena *arena, Type type)
{
    static const struct {
        const char *limit;                /* beyond which the result is zero or infinite */
        const char *log2_high, *log2_low; /* the first is short, so its multiples are exact */
        int fraction_bits, bias, degree;
    } formats[] = {
        {"104.0", "0.693359375", "-2.12194440e-4", 23, 127, 7},
        {"746.0", "0.693147180369123816490", "1.90821492927058770002e-10", 52, 1023, 13}};
    int wide = type == TYPE_F64, fraction_bits = formats[wide].fraction_bits;
    double factorial = 1;
    for (int k = 2; k <= formats[wide].degree; k++)
        factorial *= k;
    Text series = {.arena = arena};
    text_format(&series, "    $ series = 1 / %.1f`;\n", factorial);
    for (int k = formats[wide].degree; k > 0; k--) {
        factorial /= k;
        text_format(&series, "    series = series * r + 1 / %.1f`;\n", factorial);
    }
    return arena_format(arena, exponential, formats[wide].limit, fraction_bits,
                        support_type(wide ? TYPE_U64 : TYPE_U32), formats[wide].log2_high,
                        formats[wide].log2_low, text_string(&series), 2 * formats[wide].bias,
                        fraction_bits, fraction_bits);
}

/* The minor version of glibc that brought a vector form, or 0. */
static int glibc_version(Operator op)
{
    if (op == OP_LOG || op == OP_SIN || op == OP_COS || op == OP_POW)
        return 22;
    return (op >= OP_CBRT && op <= OP_ERFC) || op == OP_ATAN2 || op == OP_HYPOT ? 35 : 0;
}

static const char *definition_of(Arena *arena, Operator op, Type type)
{
    const OperatorInfo *info = operator_info(op);
    if (op == OP_SQRT)
        return square_root;
    if (op == OP_FMIN || op == OP_FMAX)
        return arena_format(arena, extremum, op == OP_FMIN ? '<' : '>');
    if (op == OP_EXP)
        return exponential_text(arena, type);
    if (!glibc_version(op))
        return NULL;
    return arena_format(arena, from_library, glibc_version(op), info->arity == 2 ? "$, $" : "$",
                        info->name, info->name);
}

const char *support_lane_math(Support *support, Operator op, Type type, bool may_round)
{
    if (!type_is(type, CLASS_REAL) || (op != OP_SQRT && !may_round))
        return NULL;
    const char *name =
        arena_format(support->arena, "weir_%s_%s", operator_info(op)->name, type_name(type));
    if (support_has(support, name))
        return name;
    const char *text = definition_of(support->arena, op, type);
    return text ? support_define_typed(support, name, type, text) : NULL;
}
