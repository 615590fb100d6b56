/* Expressions as text: the lexer, the syntax, names, the printer and the parser. */
#include "base/random.h"
#include "graph/parse.h"
#include "graph/print.h"
#include "graph/syntax.h"
#include "graph/validate.h"
#include "tests/support/fixture.h"

#include <math.h>

#define START ((Location){"text", 1, 1})

static const char *const symbol_names[] = {"i", "j", "m", "n"};

/* The symbols; a scalar `s_T` and an array `a_T[n]` of each type T; and two functions. */
static Parser *parser_create(Fixture *fixture, bool reverses_serials)
{
    Arena *arena = fixture->arena;
    Parser *parser = arena_new(arena, Parser);
    *parser = (Parser){arena, arena_new(arena, Names), &fixture->diagnostics};
    parser->names->arena = arena;
    for (int i = 0; i < COUNT_OF(symbol_names); i++) {
        int position = reverses_serials ? COUNT_OF(symbol_names) - 1 - i : i;
        names_declare(parser->names, symbol_create(arena, symbol_names[position]));
    }
    const Index *n = index_symbol(arena, names_find(parser->names, "n"));
    for (Type each = TYPE_BOOL; each < TYPE_COUNT; each++) {
        Type type = reverses_serials ? TYPE_COUNT - each : each;
        for (int rank = 0; rank < 2; rank++) {
            const char *name = arena_format(arena, "%c_%s", "sa"[rank], type_name(type));
            names_declare(parser->names,
                          variable_create(arena, VARIABLE_ARGUMENT, name, type, rank, &n));
        }
    }
    Function *trace = function_create(arena, "trace", TYPE_VOID, false);
    vector_push(arena, &trace->parameters,
                (FunctionParameter){.type = TYPE_I32, .is_pointer = false});
    vector_push(arena, &trace->parameters,
                (FunctionParameter){.type = TYPE_F64, .is_pointer = true});
    names_declare_function(parser->names, trace);
    Function *bessel = function_create(arena, "j0", TYPE_F64, true);
    vector_push(arena, &bessel->parameters,
                (FunctionParameter){.type = TYPE_F64, .is_pointer = false});
    names_declare_function(parser->names, bessel);
    return parser;
}

static const char *reprinted(Parser *parser, const char *text)
{
    const Expr *expr = parse_expr(parser, text, START);
    if (!expr)
        fail_msg("%.200s\n%s", text, diagnostics_render(parser->diagnostics));
    return expr_text(parser->arena, parser->names, expr);
}

static void prints_one_usual_spelling(void **state)
{
    static const char *const cases[][2] = {
        {"-1 - i + n", "n - i - 1"},
        {"-i + 5", "5 - i"},
        {"-(j + i) - 5", "-i - j - 5"},
        {"n * i * 2 + m", "2 * i * n + m"},
        {"max(n, j, i + 1)", "max(i + 1, j, n)"},
        {"0 - n // 4", "-(n // 4)"},
        {"3 * (n % m)", "3 * (n % m)"},
        {"s_f32 * 0.5 + 2", "s_f32 * 0.5f + 2.0f"},
        {"(s_f64 + s_f64) + (s_f64 + 1)", "s_f64 + s_f64 + (s_f64 + 1.0)"},
        {"-s_f64 ** 2 ** -s_f64", "-pow(s_f64, pow(2.0, -s_f64))"},
        {"s_u8 & 0x0f | 1 << s_u8", "s_u8 & 15u8 | 1u8 << s_u8"},
        {"not (i < n and (s_bool or j == 0))", "not (i < n and (s_bool or j == 0))"},
        {"(i < n) == s_bool", "(i < n) == s_bool"},
        {"1 if s_bool else s_i32 if i < n else -3",
         "1i32 if s_bool else s_i32 if i < n else -3i32"},
        {"a_f64[a_i32[i] % 16]", "a_f64[i64(a_i32[i]) % 16]"},
        {"s_i8 + -128", "s_i8 + -128i8"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"18446744073709551615", "18446744073709551615u64"},
        {"-0.0", "-0.0"},
        {"min(s_f32, inf)", "min(s_f32, f32(inf))"},
        {"complex(1f, 2)", "c64(complex(1.0, 2.0))"},
        {"j0(1)", "j0(1.0)"},
        {"\xef\xbb\xbf\t(i + # why\r\n j) *\r 2\r\n", "2 * i + 2 * j"},
    };
    Parser *parser = parser_create(*state, false);
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(reprinted(parser, cases[i][0]), cases[i][1]);
}

static void prints_the_shortest_digits(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    assert_string_equal(real_text(arena, TYPE_F64, 0.1 + 0.2), "0.30000000000000004");
    assert_string_equal(real_text(arena, TYPE_F32, 0.1F), "0.1");
    assert_string_equal(real_text(arena, TYPE_F64, 1200), "1200.0");
    assert_string_equal(real_text(arena, TYPE_F64, -12.5), "-12.5");
    assert_string_equal(real_text(arena, TYPE_F64, 0.00025), "0.00025");
    assert_string_equal(real_text(arena, TYPE_F64, 1.5e-7), "1.5e-7");
    assert_string_equal(real_text(arena, TYPE_F64, 1e16), "1e16");
    assert_string_equal(real_text(arena, TYPE_F64, 0x1p-1074), "5e-324");
    assert_string_equal(real_text(arena, TYPE_F32, -INFINITY), "-inf");
}

static void rounds_an_f32_once(void **state)
{
    /* Just above halfway between two f32 values; as an f64 it is exactly halfway. */
    Parser *parser = parser_create(*state, false);
    assert_string_equal(reprinted(parser, "f32(1.0000000596046447754)"), "1.0000001f");
    assert_string_equal(reprinted(parser, "c64(complex(1.0000000596046447754, 0))"),
                        "c64(complex(1.0000001, 0.0))");
}

static void reads_back_statements_and_lists(void **state)
{
    static const char *const statements[] = {
        "let t = s_f64 if s_f64 > 0.0 else -s_f64",
        "if t > 1.0: a_f64[i64(a_u8[i]) % 16] max= t",
        "a_i32[n - i - 1] ^= 1i32",
        "if s_bool: trace(i32(i), &a_f64[0])",
    };
    Parser *parser = parser_create(*state, false);
    Arena *arena = parser->arena;
    Names printing = {.arena = arena};
    for (int i = 0; i < COUNT_OF(statements); i++) {
        Assignment assignment;
        assert_true(parse_assignment(parser, statements[i], START, &assignment));
        assert_string_equal(assignment_text(arena, &printing, &assignment), statements[i]);
    }
    const char *text = "p in 0:n, q in p + 1:-1:-2";
    RangeList ranges = {0};
    assert_true(parse_ranges(parser, text, START, &ranges));
    assert_string_equal(ranges_text(arena, parser->names, ranges), text);

    IndexList indices = {0};
    assert_true(parse_indices(parser, " ", START, &indices));
    assert_true(parse_indices(parser, "2 + n, q", START, &indices));
    assert_string_equal(indices_text(arena, NULL, indices.items, indices.count), "n + 2, q");

    ValueList values = {0};
    assert_true(parse_values(parser, "\n 1,\n complex(0.1, -inf)\n", START, TYPE_C64, &values));
    assert_int_equal(values.count, 2);
    assert_string_equal(value_text(arena, TYPE_C64, values.items[0]), "complex(1.0, 0.0)");
    assert_string_equal(value_text(arena, TYPE_C64, values.items[1]), "complex(0.1, -inf)");
    assert_false(parse_values(parser, "1, s_f64", START, TYPE_F64, &values));
    assert_false(parse_ranges(parser, "n in 0:4", START, &ranges));
}

static const char *statement_error(Fixture *fixture, const char *text)
{
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    Assignment assignment;
    assert_false(parse_assignment(parser_create(fixture, false), text, START, &assignment));
    assert_int_equal(fixture->diagnostics.error_count, 1);
    return diagnostics_render(&fixture->diagnostics);
}

static void explains_errors(void **state)
{
    static const char *const cases[][2] = {
        {"s_bool = i < n && j < m", "1:16: error: unexpected '&&'; write 'and'"},
        {"s_bool = !s_bool", "write 'not'"},
        {"s_i64 = s_bool ? 1 : 2", "write 'a if condition else b'"},
        {"s_i64 = 1 /* one */", "a comment starts with '#'"},
        {"s_i64 = i // the row", "a comment starts with '#'"},
        {"s_bool = 0 < i < n", "comparisons do not chain"},
        {"s_f64 = a_f64[i][j]", "write a_f64[i, j]"},
        {"s_f64 = (1 +\r\n  ) @", "2:3: error: expected an expression, found ')'"},
        {"s_f64 = \xc3\xa9", "unexpected byte 0xc3"},
        {"s_f64 = s_f46", "unknown name 's_f46'"},
        {"s_f64 = s_f32", "must be f64, not f32"},
        {"s_f64 = s_f64 + s_f32", "1:15: error: "},
        {"s_f64 = a_f64", "'a_f64' takes 1 subscript, not 0"},
        {"s_f64 = a_f64[0.5]", "an index must be an integer"},
        {"s_f64 = sqrt(1.0, 2.0)", "'sqrt' takes 1 argument, not 2"},
        {"s_u8 = 256", "outside the range of its type"},
        {"s_u8 = -1", "outside the range of its type"},
        {"s_i64 = 010", "octal"},
        {"s_f32 = 1e39", "too large"},
        {"s_f64 = 1.5x", "may follow its digits"},
        {"s_f64 -= 1", "an update is one of"},
        {"i = 1", "expected a scalar or an element"},
        {"let n = 1", "'n' is already in use"},
        {"trace(1, s_f64)", "must be an address of f64"},
        {"if 1: s_i8 = 1", "a guard must be bool"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_contains(statement_error(*state, cases[i][0]), cases[i][1]);
}

static const char *nested(Arena *arena, const char *before, const char *core, const char *after,
                          int count)
{
    Text text = {.arena = arena};
    for (int i = 0; i < count; i++)
        text_append(&text, before);
    text_append(&text, core);
    for (int i = 0; i < count; i++)
        text_append(&text, after);
    return text_string(&text);
}

static void limits_depth(void **state)
{
    static const char *const shapes[][2] = {
        {"", " + s_i64"}, {"s_i64 - (", ")"}, {"abs(", ")"},
        {"a_i64[", "]"},  {"~(", ")"},        {"s_i64 if s_bool else ", ""},
    };
    Parser *parser = parser_create(*state, false);
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const char *before = shapes[i][0], *after = shapes[i][1];
        const char *deepest = nested(parser->arena, before, "-s_i64", after, EXPR_DEPTH_LIMIT - 2);
        assert_non_null(parse_expr(parser, reprinted(parser, deepest), START));
        for (int count = EXPR_DEPTH_LIMIT; count < 100000; count *= 20) {
            const char *text = nested(parser->arena, before, "s_i64", after, count);
            assert_contains(
                statement_error(*state, arena_format(parser->arena, "let t = %s", text)),
                "more than 2000 levels deep");
        }
    }
    assert_contains(statement_error(*state, nested(parser->arena, "(", "1", ")", 100000)), "deep");
}

static bool starts_with_omp(const char *name)
{
    return strncmp(name, "omp_", 4) == 0;
}

static void names_are_unique_within_scopes(void **state)
{
    Arena *arena = ((Fixture *)*state)->arena;
    Names names = {.arena = arena};
    assert_string_equal(names_declare(&names, symbol_create(arena, "x_3")), "x_3");
    assert_string_equal(names_declare(&names, symbol_create(arena, "x")), "x");
    for (int round = 0; round < 2; round++) {
        int scope = names_enter(&names);
        assert_string_equal(names_declare(&names, symbol_create(arena, "x")), "x_2");
        for (int i = 4; i < 20000; i++)
            assert_string_equal(names_declare(&names, symbol_create(arena, "x")),
                                arena_format(arena, "x_%d", i));
        names_leave(&names, scope);
        assert_null(names_find(&names, "x_2"));
    }
    assert_string_equal(names_declare(&names, symbol_create(arena, "if")), "if_2");
    assert_string_equal(names_declare(&names, symbol_create(arena, "min")), "min");
    Function *root = function_create(arena, "sqrt", TYPE_F64, true);
    assert_false(names_bind_function(&names, "f32", root));
    assert_false(names_bind_function(&names, "x", root));
    assert_string_equal(names_declare_function(&names, root), "sqrt_2");
    assert_ptr_equal(names_find_function(&names, "sqrt_2"), root);

    names.is_reserved = starts_with_omp;
    assert_string_equal(names_declare(&names, symbol_create(arena, "omp_x")), "vomp_x");
}

/* ---- Random expressions */

typedef struct {
    Arena *arena;
    Names *names;
    Random random;
} Maker;

static const Expr *random_expr(Maker *maker, Type type, int depth);

static int pick(Maker *maker, int low, int high)
{
    return random_between(&maker->random, low, high);
}

static const Index *random_index(Maker *maker, int depth)
{
    Arena *arena = maker->arena;
    if (depth <= 0 && pick(maker, 0, 2) == 0)
        return index_constant(arena, pick(maker, 0, 40) ? pick(maker, -9, 9) : INT64_MIN);
    if (depth <= 0)
        return index_symbol(arena, names_find(maker->names, symbol_names[pick(maker, 0, 3)]));
    int choice = pick(maker, 0, 11);
    if (choice == 0)
        return index_from_expr(arena,
                               random_expr(maker, pick(maker, TYPE_I8, TYPE_U64), depth - 1));
    const Index *left = random_index(maker, depth - 1);
    const Index *right = random_index(maker, pick(maker, 0, depth - 1));
    const Index *index = choice <= ATOM_MAX ? index_combine(arena, choice, left, right)
                         : choice % 2       ? index_add(arena, left, right)
                                            : index_subtract(arena, left, right);
    return index->overflowed ? left : index;
}

static double random_real(Maker *maker)
{
    static const double specials[] = {0.0, -0.0, 1.0, -0.1, 1e22, INFINITY, -INFINITY, NAN, -NAN};
    if (pick(maker, 0, 1))
        return specials[pick(maker, 0, COUNT_OF(specials) - 1)];
    double fraction = random_unit(&maker->random) - 0.5;
    return ldexp(fraction, pick(maker, 0, 3) ? pick(maker, -70, 70) : pick(maker, -1074, 1023));
}

static const Expr *random_leaf(Maker *maker, Type type, int depth)
{
    Arena *arena = maker->arena;
    int choice = pick(maker, 0, 3);
    if (choice < 2) {
        const char *name = arena_format(arena, "%c_%s", "sa"[choice], type_name(type));
        const Index *subscript = random_index(maker, depth);
        return expr_element(arena, names_find(maker->names, name), &subscript);
    }
    if (type == TYPE_I64)
        return expr_from_index(arena, random_index(maker, depth));
    if (!type_is(type, CLASS_FLOATING))
        return expr_integer(arena, type,
                            (int64_t)random_bits(&maker->random) >> pick(maker, 0, 63));
    Value value = {.real = random_real(maker), .imaginary = 0};
    value.imaginary = random_real(maker);
    return expr_cast(arena, type, expr_literal(arena, TYPE_C128, value));
}

static const Expr *random_expr(Maker *maker, Type type, int depth)
{
    if (depth <= 0 || pick(maker, 0, 5) == 0)
        return random_leaf(maker, type, depth - 1);
    if (pick(maker, 0, 7) == 0)
        return expr_cast(maker->arena, type,
                         random_expr(maker, pick(maker, TYPE_BOOL, TYPE_C128), depth - 1));
    for (;;) {
        Operator op = pick(maker, OP_NEGATE, pick(maker, 0, 3) ? OP_COMPLEX : OP_COUNT - 1);
        Type taken = pick(maker, TYPE_BOOL, TYPE_C128);
        if (!type_is(taken, operator_info(op)->classes) || operator_result_type(op, taken) != type)
            continue;
        const Expr *operands[3];
        for (int i = 0; i < operator_info(op)->arity; i++)
            operands[i] =
                random_expr(maker, op == OP_SELECT && i == 0 ? TYPE_BOOL : taken, depth - 1);
        assert_null(operation_fault(maker->arena, op, operands));
        return expr_operation(maker->arena, op, operands);
    }
}

static void random_expressions_read_back(void **state)
{
    Parser *parser = parser_create(*state, false), *other = parser_create(*state, true);
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Maker maker = {parser->arena, parser->names, {seed}};
        const Expr *expr = random_expr(&maker, pick(&maker, TYPE_BOOL, TYPE_C128), 4);
        const char *text = expr_text(parser->arena, parser->names, expr);
        assert_string_equal(reprinted(other, text), text);
        if (!expr_equal(parse_expr(parser, text, START), expr))
            fail_msg("seed %d: %s reads back as another expression", (int)seed, text);
    }
}

static void random_indices_read_back(void **state)
{
    Parser *parser = parser_create(*state, false), *other = parser_create(*state, true);
    for (uint64_t seed = 0; seed < 3000; seed++) {
        Maker maker = {parser->arena, parser->names, {seed}};
        const Index *index = random_index(&maker, 4);
        const char *text = index_text(parser->arena, parser->names, index);
        const Index *read = parse_index(parser, text, START);
        if (!read)
            fail_msg("%s\n%s", text, diagnostics_render(parser->diagnostics));
        assert_string_equal(index_text(other->arena, other->names, parse_index(other, text, START)),
                            text);
        if (!index_equal(read, index))
            fail_msg("seed %d: %s reads back as another index", (int)seed, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(prints_one_usual_spelling),
        FIXTURE_TEST(prints_the_shortest_digits),
        FIXTURE_TEST(rounds_an_f32_once),
        FIXTURE_TEST(reads_back_statements_and_lists),
        FIXTURE_TEST(explains_errors),
        FIXTURE_TEST(limits_depth),
        FIXTURE_TEST(names_are_unique_within_scopes),
        FIXTURE_TEST(random_expressions_read_back),
        FIXTURE_TEST(random_indices_read_back),
    };
    return cmocka_run_group_tests_name("text form", tests, NULL, NULL);
}
