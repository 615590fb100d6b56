/* The least or greatest of real numbers, found among integers that are ordered as they are. Clang
   reduces integers in lanes, but not reals that may be NaN. */
#include "codegen/passes.h"
#include "codegen/support.h"

static const char rank_text[] = "/* An integer that is ordered as x is. */\n"
                                "static inline %s @($ x)\n"
                                "{\n"
                                "    union { $ real; %s rank; } pun;\n"
                                "    pun.real = x;\n"
                                "    return pun.rank < 0 ? pun.rank ^ %s : pun.rank;\n"
                                "}\n";

static const char unrank_text[] = "static inline $ @(%s rank)\n"
                                  "{\n"
                                  "    union { $ real; %s rank; } pun;\n"
                                  "    pun.rank = rank < 0 ? rank ^ %s : rank;\n"
                                  "    return pun.real;\n"
                                  "}\n";

static Type rank_type(Type real)
{
    return real == TYPE_F32 ? TYPE_I32 : TYPE_I64;
}

static const Expr *convert(Arena *arena, const char *name, Type result, const Expr *value)
{
    Function *function = function_create(arena, name, result, true);
    function->is_helper = true;
    vector_push(arena, &function->parameters, (FunctionParameter){.type = value->type});
    return expr_call(arena, function, &value, 1);
}

const Expr *ranks_of(Arena *arena, const Expr *real)
{
    return convert(arena, "rank", rank_type(real->type), real);
}

const Expr *ranks_real(Arena *arena, const Expr *rank)
{
    return convert(arena, "unrank", rank->type == TYPE_I32 ? TYPE_F32 : TYPE_F64, rank);
}

const char *support_rank(Support *support, const Function *function)
{
    Arena *arena = support->arena;
    bool gives_real = type_is(function->result, CLASS_REAL);
    Type real = gives_real ? function->result : function->parameters.items[0].type;
    const char *rank = support_type(rank_type(real));
    const char *mask = real == TYPE_F32 ? "0x7fffffff" : "INT64_MAX";
    return support_define_typed(
        support, arena_format(arena, "weir_%s_%s", function->name, type_name(real)), real,
        arena_format(arena, gives_real ? unrank_text : rank_text, rank, rank, mask));
}
