/* Statements on vectors, in the vector types that gcc and clang share. Helpers are macros, since a
   function that takes a vector wider than the machine's draws a warning about the ABI. */
#include "codegen/passes.h"
#include "codegen/printer.h"
#include "graph/rewrite.h"

typedef struct {
    Arena *arena;
    Speller *speller;
    const Variable *lane;
    int width;
} Lanes;

/* It may point at any element of an array. */
static const char *vector_type(const Lanes *lanes, Type type)
{
    const char *name = arena_format(lanes->arena, "weir_%sx%d", type_name(type), lanes->width);
    lanes->speller->support.has_wide_vectors |=
        lanes->width * type_size(type) > NARROW_VECTOR_BYTES;
    return support_define(
        &lanes->speller->support, name,
        arena_format(lanes->arena,
                     "typedef %s %s __attribute__((vector_size(%d), aligned(%d), may_alias));\n",
                     support_type(type), name, lanes->width * type_size(type), type_size(type)));
}

static Code broadcast(const Lanes *lanes, Type type, Code scalar)
{
    const char *vector = vector_type(lanes, type);
    const char *name = arena_format(lanes->arena, "%s_all", vector);
    Text macro = {.arena = lanes->arena};
    text_format(&macro, "#define %s(x) ((%s){x", name, vector);
    for (int i = 1; i < lanes->width; i++)
        text_append(&macro, ", x");
    text_append(&macro, "})\n");
    support_define(&lanes->speller->support, name, text_string(&macro));
    return spell_code(lanes->speller, LEVEL_ATOM, "%s(%s)", name, scalar.text);
}

static const char *mask_type(const Lanes *lanes, Type type)
{
    return vector_type(lanes, type_size(type) == 8 ? TYPE_I64 : TYPE_I32);
}

/* Gcc does not see that a comparison and a blend are one instruction of x86, which gives its second
   operand for a NaN just as they do. Returns the opening of an #if that names it, or "". */
static const char *extremum_instruction(const Lanes *lanes, const char *name, const char *word,
                                        Type type)
{
    int bytes = lanes->width * type_size(type);
    if ((bytes != 32 && bytes != 64) || (!type_is(type, CLASS_REAL) && type != TYPE_I32))
        return "";
    const char *suffix = type == TYPE_F64 ? "pd" : type == TYPE_F32 ? "ps" : "sd";
    const char *rest = bytes == 32        ? "256(a, b)"
                       : type == TYPE_I32 ? "512_mask(a, b, b, -1)"
                                          : "512_mask(a, b, b, -1, 4)";
    return arena_format(lanes->arena,
                        "#if defined(%s) && !defined(__clang__)\n"
                        "#define %s(a, b) __builtin_ia32_%s%s%s%s\n"
                        "#else\n",
                        bytes == 32 ? "__AVX2__" : "__AVX512F__", name, type == TYPE_I32 ? "p" : "",
                        word, suffix, rest);
}

static Code extremum(const Lanes *lanes, Operator op, Type type, Code left, Code right)
{
    const char *vector = vector_type(lanes, type), *mask = mask_type(lanes, type);
    const char *word = op == OP_MIN ? "min" : "max";
    const char *name = arena_format(lanes->arena, "%s_%s", vector, word);
    const char *instruction = extremum_instruction(lanes, name, word, type);
    support_define(
        &lanes->speller->support, name,
        arena_format(lanes->arena,
                     "%s#define %s(a, b) \\\n"
                     "    ((%s)((%s)(b) ^ (((%s)(a) ^ (%s)(b)) & (%s)((a) %c (b)))))\n%s",
                     instruction, name, vector, mask, mask, mask, mask, op == OP_MIN ? '<' : '>',
                     *instruction ? "#endif\n" : ""));
    lanes->speller->support.quiet |= QUIET_TAUTOLOGY;
    return spell_code(lanes->speller, LEVEL_ATOM, "%s(%s, %s)", name, left.text, right.text);
}

/* Of reals, by clearing their signs. */
static Code magnitude(const Lanes *lanes, Type type, Code operand)
{
    const char *vector = vector_type(lanes, type), *mask = mask_type(lanes, type);
    const char *name = arena_format(lanes->arena, "%s_abs", vector);
    support_define(&lanes->speller->support, name,
                   arena_format(lanes->arena, "#define %s(a) ((%s)((%s)(a) & 0x7fffffff%s))\n",
                                name, vector, mask, type == TYPE_F64 ? "ffffffff" : ""));
    return spell_code(lanes->speller, LEVEL_ATOM, "%s(%s)", name, operand.text);
}

static Code vector_element(const Lanes *lanes, const Expr *element, bool is_written)
{
    if (element->variable->rank == 0)
        return spell_element(lanes->speller, element, is_written);
    Rewriter first = {.arena = lanes->arena};
    rewriter_set_symbol(&first, lanes->lane, index_constant(lanes->arena, 0));
    return spell_code(
        lanes->speller, LEVEL_PREFIX, "*(%s%s *)&%s", is_written ? "" : "const ",
        vector_type(lanes, element->type),
        spell_element(lanes->speller, rewrite_expr(&first, element), is_written).text);
}

/* With `may_be_scalar`, C widens a real operand itself. */
static Code vector_expr(const Lanes *lanes, const Expr *expr, bool may_be_scalar)
{
    Speller *speller = lanes->speller;
    if (!vectors_vary(&speller->program->vectors, expr, lanes->lane)) {
        Code scalar = spell_expr(speller, expr);
        return may_be_scalar && type_is(expr->type, CLASS_REAL)
                   ? scalar
                   : broadcast(lanes, expr->type, scalar);
    }
    if (expr->kind == EXPR_ELEMENT)
        return vector_element(lanes, expr, false);
    bool is_infix = expr->kind == EXPR_OPERATION && spell_infix_symbol(expr->op);
    Code left = vector_expr(lanes, expr->operands[0], is_infix);
    if (expr->kind == EXPR_CAST)
        return spell_code(speller, LEVEL_ATOM, "__builtin_convertvector(%s, %s)", left.text,
                          vector_type(lanes, expr->type));
    Operator op = expr->op;
    if (op == OP_ABS)
        return magnitude(lanes, expr->type, left);
    if (expr->operand_count == 1)
        return spell_prefix(speller, op, left);
    Code right = vector_expr(lanes, expr->operands[1], is_infix);
    if (!is_infix)
        return extremum(lanes, op, expr->type, left, right);
    return spell_infix(speller, op, left, right);
}

/* Two vectors change the halves, of `half` lanes each, that lie off the diagonal. */
static void append_exchange(Text *macro, int width, int half, int first, int from)
{
    for (int side = 0; side < 2; side++) {
        text_format(macro, "        weir_%d_%d = __builtin_shufflevector(weir_%d_%d, weir_%d_%d",
                    from + 1, first + side * half, from, first, from, first + half);
        for (int lane = 0; lane < width; lane++)
            text_format(macro, ", %d", (lane & half ? width + lane - half : lane) + side * half);
        text_append(macro,
                    side && first + half == width - 1 && 2 * half == width ? "); \\\n" : "), \\\n");
    }
}

/* A macro that takes the addresses of the rows to be read, and then of those to be written. */
static const char *transposition(const Lanes *lanes, Type type)
{
    const char *vector = vector_type(lanes, type);
    const char *name = arena_format(lanes->arena, "%s_transpose", vector);
    int width = lanes->width, stage = 0;
    Text macro = {.arena = lanes->arena};
    text_format(&macro, "#define %s(", name);
    for (int k = 0; k < 2 * width; k++)
        text_format(&macro, "%s%c%d", k ? ", " : "", k < width ? 'a' : 'b', k % width);
    text_format(&macro, ") \\\n    do { \\\n        const %s \\\n", vector);
    for (int k = 0; k < width; k++)
        text_format(&macro, "        weir_0_%d = *(const %s *)(a%d), \\\n", k, vector, k);
    for (int half = 1; half < width; half *= 2, stage++)
        for (int k = 0; k < width; k++)
            if (!(k & half))
                append_exchange(&macro, width, half, k, stage);
    for (int k = 0; k < width; k++)
        text_format(&macro, "        *(%s *)(b%d) = weir_%d_%d; \\\n", vector, k, stage, k);
    text_append(&macro, "    } while (0)\n");
    return support_define(&lanes->speller->support, name, text_string(&macro));
}

/* The first element of one of the vectors that a square reads or writes. */
static const char *square_row(const Lanes *lanes, const Statement *square, bool is_written, int row)
{
    Arena *arena = lanes->arena;
    Rewriter corner = {.arena = arena};
    rewriter_set_symbol(&corner, is_written ? square->lane : square->row, index_constant(arena, 0));
    rewriter_set_symbol(&corner, is_written ? square->row : square->lane,
                        index_constant(arena, row));
    const Expr *element = rewrite_expr(&corner, is_written ? square->target : square->value);
    return spell_element(lanes->speller, element, is_written).text;
}

/* A square that moves along the rows of a large array makes more streams than the hardware follows.
 */
static void print_prefetches(Printer *printer, const Lanes *lanes, const Statement *square,
                             bool is_written)
{
    enum { BYTES_AHEAD = 192, SMALL_ARRAY = 1 << 14 };
    const Expr *element = is_written ? square->target : square->value;
    int64_t size = variable_constant_size(element->variable), pace = 0;
    if (!square->travel || (size >= 0 && size <= SMALL_ARRAY) ||
        !index_is_linear_in(element->subscripts[element->variable->rank - 1],
                            square->travel->iterator, &pace) ||
        !pace)
        return;
    const char *name = support_define(&lanes->speller->support, "weir_prefetch",
                                      "#define weir_prefetch(element, bytes) \\\n"
                                      "    __builtin_prefetch((const void *)((__UINTPTR_TYPE__)&"
                                      "(element) + (bytes)))\n");
    bool is_forward = (pace > 0) == (square->travel->step->constant > 0);
    for (int row = 0; row < lanes->width; row++)
        printer_line(printer, "%s(%s, %d);", name, square_row(lanes, square, is_written, row),
                     is_forward ? BYTES_AHEAD : -BYTES_AHEAD);
}

static void print_square(Printer *printer, const Lanes *lanes, const Statement *square)
{
    Text rows = {.arena = lanes->arena};
    for (int k = 0; k < 2 * lanes->width; k++)
        text_format(&rows, "%s&%s", k ? ", " : "",
                    square_row(lanes, square, k >= lanes->width, k % lanes->width));
    printer_line(printer, "%s(%s);", transposition(lanes, square->value->type), text_string(&rows));
    print_prefetches(printer, lanes, square, false);
    print_prefetches(printer, lanes, square, true);
}

static Code slide(const Lanes *lanes, const Statement *declaration)
{
    const char *name = arena_format(lanes->arena, "weir_slide_%d", lanes->width);
    Text macro = {.arena = lanes->arena};
    text_format(&macro, "#define %s(a, b, k) __builtin_shufflevector(a, b", name);
    for (int lane = 0; lane < lanes->width; lane++)
        text_format(&macro, ",%sk + %d", lane % 8 ? " " : " \\\n    ", lane);
    text_append(&macro, ")\n");
    support_define(&lanes->speller->support, name, text_string(&macro));
    Code first = vector_expr(lanes, declaration->value, false);
    return spell_code(lanes->speller, LEVEL_ATOM, "%s(%s, %s, %d)", name, first.text,
                      vector_expr(lanes, declaration->next, false).text, declaration->slide);
}

void printer_vector(Printer *printer, const Statement *statement)
{
    Lanes lanes = {printer->arena, &printer->speller, statement->lane, statement->vector_width};
    if (statement->row) {
        print_square(printer, &lanes, statement);
        return;
    }
    Type type = statement->value->type;
    Operator update = statement->update;
    Code value = statement->next
                     ? slide(&lanes, statement)
                     : vector_expr(&lanes, statement->value, spell_infix_symbol(update) != NULL);
    if (statement->kind == STATEMENT_DECLARE) {
        Spelling *spelling = spell_declare(lanes.speller, statement->variable);
        printer_line(printer, "%s %s = %s;", vector_type(&lanes, type), spelling->name, value.text);
        printer_excuse(printer, spelling);
        return;
    }
    Code target = vector_element(&lanes, statement->target, true);
    if (update == OP_MIN || update == OP_MAX)
        value = extremum(&lanes, update, type, value, target);
    value = spell_assigned(lanes.speller, statement, vector_type(&lanes, type), value);
    printer_line(printer, "%s %s= %s;", target.text,
                 spell_infix_symbol(update) ? spell_infix_symbol(update) : "", value.text);
}
