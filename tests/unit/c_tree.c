/* The typed tree of a C file: conversions, extents, initializers, and what it cannot hold. */
#include "frontend/c/tree.h"

#include <setjmp.h>

#include <cmocka.h>

static void print_expression(const CExpr *value, Text *out)
{
    static const char *const heads[] = {
        [C_EXPR_UNARY] = "unary",   [C_EXPR_BINARY] = "binary", [C_EXPR_CONDITIONAL] = "?",
        [C_EXPR_SUBSCRIPT] = "at",  [C_EXPR_DEREFERENCE] = "*", [C_EXPR_ADDRESS] = "&",
        [C_EXPR_ASSIGN] = "assign", [C_EXPR_LIST] = "list",
    };
    if (value->kind == C_EXPR_CONSTANT && type_is(value->type->number, CLASS_FLOATING)) {
        text_format(out, "%g%s", value->value.real, type_name(value->type->number));
    } else if (value->kind == C_EXPR_CONSTANT) {
        text_format(out, "%lld", (long long)value->value.integer);
    } else if (value->kind == C_EXPR_VARIABLE || value->text) {
        text_append(out, value->text ? value->text : value->variable->name);
    } else {
        text_format(out, "%s(",
                    value->kind == C_EXPR_CAST     ? value->type->spelling
                    : value->kind == C_EXPR_UPDATE ? type_name(value->computation->number)
                    : value->kind == C_EXPR_CALL   ? value->function->name
                                                   : heads[value->kind]);
        for (int i = 0; i < value->operand_count; i++) {
            text_append(out, i > 0 ? " " : "");
            print_expression(value->operands[i], out);
        }
        text_append(out, ")");
    }
}

static const char *printed(Arena *arena, const CExpr *value)
{
    Text text = {.arena = arena};
    print_expression(value, &text);
    return text_string(&text);
}

/* The last of `statements`, in a function with parameters of many types. */
static const CStatement *last_statement(Arena *arena, const char *statements)
{
    const char *text =
        arena_format(arena,
                     "enum { SEVEN = 7 }; struct cell { int x; }; float sqrtf(float);\n"
                     "void f(int n, int m, char c, float x, double A[n][m], struct cell s) { %s }",
                     statements);
    Diagnostics *diagnostics = arena_new(arena, Diagnostics);
    diagnostics->arena = arena;
    CFile *file = c_file_parse(arena, "test.c", text, (StringList){0}, diagnostics);
    assert_string_equal(diagnostics_render(diagnostics), "");
    const CStatement *body = c_function_body(file, file->functions.items[0]);
    return body->statements.items[body->statements.count - 1];
}

static void test_expressions(void **state)
{
    static const char *const cases[][2] = {
        {"x = x * 0.5;", "assign(x float(binary(double(x) 0.5f64)))"},
        {"x *= 0.5;", "f64(x 0.5f64)"},
        {"c += c;", "i32(c int(c))"},
        {"c <<= 2L;", "i32(c 2)"},
        {"c++;", "i32(c 1)"},
        {"x--;", "f32(x 1f32)"},
        {"n[A][SEVEN];", "at(at(A n) 7)"},
        {"x = sqrtf(n);", "assign(x sqrtf(float(n)))"},
        {"x = 0.25L;", "assign(x 0.25f32)"},
        {"x = __builtin_inff();", "assign(x inff32)"},
        {"sizeof A;", "8"},
        {"sizeof *A;", "binary(unsigned long(m) 8)"},
        {"sizeof(float[n][3]);", "binary(unsigned long(n) binary(unsigned long(3) 4))"},
        {"m++; sizeof A[0];", "'sizeof' an array whose extent may have changed"},
        {"s.x;", "a member of a struct or union"},
        {"n ?: m;", "this extension of C"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(printed(*state, last_statement(*state, cases[i][0])->value),
                            cases[i][1]);
}

static void test_extents(void **state)
{
    const CVariable *variable =
        last_statement(*state, "const double (*p)[n][4][m + 1] = 0;")->variables.items[0];
    assert_string_equal(printed(*state, variable->type->target->extent), "n");
    assert_int_equal(variable->type->target->target->length, 4);
    assert_string_equal(printed(*state, variable->type->target->target->target->extent),
                        "binary(m 1)");
    assert_true(variable->type->target->target->target->target->is_const);
    assert_int_equal(last_statement(*state, "typedef double Row[n];")->kind,
                     C_STATEMENT_UNSUPPORTED);
}

static void test_initializers(void **state)
{
    static const char *const cases[][2] = {
        {"int t[3][2] = {1, 2, {3}, 5};", "list(list(1 2) list(3) list(5))"},
        {"float t[] = {1, 0.5f};", "list(float(1) 0.5f32)"},
        {"int t = {4};", "4"},
        {"int t[4] = {[2] = 1};", "an initializer with a designator"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const CVariable *variable = last_statement(*state, cases[i][0])->variables.items[0];
        assert_string_equal(printed(*state, variable->initializer), cases[i][1]);
    }
}

static void test_missing_clauses(void **state)
{
    for (int present = 0; present < 8; present++) {
        const CStatement *loop = last_statement(
            *state, arena_format(*state, "\" for (;\"; for (; c;) ; for (%s; %s; %s) ;",
                                 present & 1 ? "c = ';'" : "", present & 2 ? "(n)" : "",
                                 present & 4 ? "(m)++" : ""));
        assert_int_equal(loop->kind, C_STATEMENT_FOR);
        assert_int_equal(!!loop->start + 2 * !!loop->value + 4 * !!loop->step, present);
    }
}

static int set_up(void **state)
{
    *state = arena_create(NULL);
    return *state == NULL;
}

static int tear_down(void **state)
{
    arena_destroy(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expressions),
        cmocka_unit_test(test_extents),
        cmocka_unit_test(test_initializers),
        cmocka_unit_test(test_missing_clauses),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
