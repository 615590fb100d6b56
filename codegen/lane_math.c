/* Mathematical functions under names that compilers will call from vector lanes without flags. */
#include "codegen/support.h"

static const char *root(Support *support, Type type)
{
    const char *name = type == TYPE_F32 ? "__builtin_sqrtf" : "__builtin_sqrt";
    const char *c_type = support_type(type);
    return support_define(support, name,
                          arena_format(support->arena,
                                       "/* Without errno, roots can share a vector. */\n"
                                       "%s %s(%s) __attribute__((__const__));\n",
                                       c_type, name, c_type));
}

/* glibc has had vector forms of these since 2.22, and -lm links them. */
static bool has_vector_form(Operator op)
{
    return op == OP_EXP || op == OP_LOG || op == OP_SIN || op == OP_COS || op == OP_POW;
}

const char *support_lane_math(Support *support, Operator op, Type type, bool may_round)
{
    Arena *arena = support->arena;
    if (op == OP_SQRT)
        return root(support, type);
    if (!may_round || !has_vector_form(op))
        return NULL;
    const char *c_type = support_type(type);
    const char *plain =
        arena_format(arena, "%s%s", operator_info(op)->name, type == TYPE_F32 ? "f" : "");
    const char *name = arena_format(arena, "weir_%s", plain);
    const char *second = operator_info(op)->arity == 2 ? arena_format(arena, ", %s", c_type) : "";
    return support_define(
        support, name,
        arena_format(arena,
                     "/* The vector form may differ from the plain one in the last two bits. */\n"
                     "#if defined(__gnu_linux__) && defined(__x86_64__) && !defined(__clang__)\n"
                     "%s %s(%s%s) __asm__(\"%s\")\n"
                     "        __attribute__((__const__, __nothrow__, __simd__(\"notinbranch\")));\n"
                     "#else\n"
                     "#define %s __builtin_%s\n"
                     "#endif\n",
                     c_type, name, c_type, second, plain, name, plain));
}
