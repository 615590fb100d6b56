/* The calls of CBLAS that expanding a library node leaves in a C++ tasklet, as auto_optimize does.
   They become the products that they were. */
#include "frontend/dace/library.h"

typedef struct {
    Reader *reader;
    const Syntax *syntax;
    bool is_column_major;
} Call;

static const Syntax *argument(const Call *call, int position)
{
    return call->syntax->children.items[position];
}

static const Index *integer(const Call *call, int position)
{
    Reader *reader = call->reader;
    return index_from_expr(
        reader->arena,
        dace_convert(reader, TYPE_I64, dace_value(reader, argument(call, position))));
}

/* Whether an argument is the second of the two constants. */
static bool is_second(const Call *call, int position, const char *first, const char *second)
{
    const char *text = argument(call, position)->text;
    if (strcmp(text, first) != 0 && strcmp(text, second) != 0)
        dace_refuse(call->reader, "a call of '%s' with '%s'", call->syntax->text, text);
    return strcmp(text, second) == 0;
}

static bool is_transposed(const Call *call, int position)
{
    return is_second(call, position, "CblasNoTrans", "CblasTrans");
}

/* The memory at `connector` or `connector + offset`. */
static Place memory_at(const Call *call, int position, int rank, const Index *const *shape,
                       const Index *const *strides)
{
    Reader *reader = call->reader;
    const Syntax *pointer = argument(call, position), *offset = NULL;
    if (pointer->op == OP_ADD) {
        offset = pointer->children.items[1];
        pointer = pointer->children.items[0];
    }
    const Name *name = pointer->kind == SYNTAX_NAME ? dace_find_name(reader, pointer->text) : NULL;
    Place view,
        start = name && name->place
                    ? *name->place
                    : place_whole(reader->arena, dace_temporary(reader, "", TYPE_F64)->variable);
    bool is_known = !offset || place_shift(reader->arena, &start, dace_index(reader, offset));
    if (!place_view(reader->arena, &start, rank, shape, strides, &view) || !is_known || !name ||
        !name->place)
        dace_refuse(reader, "argument %d of '%s'", position + 1, call->syntax->text);
    return view;
}

/* A pointer and the distance between its elements. */
static Place vector_at(const Call *call, int position, const Index *length)
{
    return memory_at(call, position, 1, &length, (const Index *[]){integer(call, position + 1)});
}

/* A pointer and its leading dimension. The extents are those after any transposition. */
static Place matrix_at(const Call *call, int position, const Index *rows, const Index *columns,
                       bool transposes)
{
    const Index *leading = integer(call, position + 1),
                *one = index_constant(call->reader->arena, 1);
    bool runs_down = call->is_column_major != transposes;
    return memory_at(call, position, 2, (const Index *[]){rows, columns},
                     (const Index *[]){runs_down ? one : leading, runs_down ? leading : one});
}

static void contract(const Call *call, const Factor *factors, int count, Factor result, int alpha,
                     int beta)
{
    Reader *reader = call->reader;
    Type type = result.place.root->type;
    const Expr *numbers[] = {expr_integer(reader->arena, type, 1),
                             expr_integer(reader->arena, type, 0)};
    for (int k = 0; k < 2; k++)
        if (k ? beta : alpha)
            numbers[k] =
                dace_convert(reader, type, dace_value(reader, argument(call, k ? beta : alpha)));
    Operation operation = {.reader = reader, .result = result.place};
    library_contract(&operation, factors, count, result, numbers[0], numbers[1], NULL);
}

/* The factors and their letters are put in the order of memory. */
static void gemm(const Call *call)
{
    const Index *m = integer(call, 3), *n = integer(call, 4), *k = integer(call, 5);
    Place a = matrix_at(call, 7, m, k, is_transposed(call, 1));
    Place b = matrix_at(call, 9, k, n, is_transposed(call, 2));
    Place c = matrix_at(call, 12, m, n, false);
    bool swaps = call->is_column_major;
    Factor factors[] = {{swaps ? place_transpose(&b) : a, "ik"},
                        {swaps ? place_transpose(&a) : b, "kj"}};
    contract(call, factors, 2, (Factor){swaps ? place_transpose(&c) : c, "ij"}, 6, 11);
}

static void gemv(const Call *call)
{
    const Index *m = integer(call, 2), *n = integer(call, 3);
    bool transposes = is_transposed(call, 1);
    Place a = matrix_at(call, 5, m, n, false);
    Factor factors[] = {call->is_column_major ? (Factor){place_transpose(&a), "ji"}
                                              : (Factor){a, "ij"},
                        {vector_at(call, 7, transposes ? m : n), transposes ? "i" : "j"}};
    contract(call, factors, 2,
             (Factor){vector_at(call, 10, transposes ? n : m), transposes ? "j" : "i"}, 4, 9);
}

static void omatcopy(const Call *call)
{
    const Index *m = integer(call, 2), *n = integer(call, 3);
    bool transposes = is_transposed(call, 1);
    Factor source = {matrix_at(call, 5, m, n, false), "ij"};
    Place target = matrix_at(call, 7, transposes ? n : m, transposes ? m : n, false);
    contract(call, &source, 1, (Factor){target, transposes ? "ji" : "ij"}, 4, 0);
}

static bool is_routine(const Syntax *syntax, const char *name, int count)
{
    return syntax->kind == SYNTAX_CALL && syntax->children.count == count &&
           (strncmp(syntax->text, "cblas_s", 7) == 0 || strncmp(syntax->text, "cblas_d", 7) == 0) &&
           strcmp(syntax->text + 7, name) == 0;
}

bool dace_call_blas(Reader *reader, const Syntax *syntax)
{
    void (*routine)(const Call *) = is_routine(syntax, "gemm", 14)      ? gemm
                                    : is_routine(syntax, "gemv", 12)    ? gemv
                                    : is_routine(syntax, "omatcopy", 9) ? omatcopy
                                                                        : NULL;
    if (!routine)
        return false;
    Call call = {reader, syntax, false};
    call.is_column_major = is_second(&call, 0, "CblasRowMajor", "CblasColMajor");
    routine(&call);
    return true;
}

const Expr *dace_blas_value(Reader *reader, const Syntax *syntax)
{
    if (!is_routine(syntax, "dot", 5))
        return NULL;
    Call call = {reader, syntax, false};
    const Index *length = integer(&call, 0);
    Factor factors[] = {{vector_at(&call, 1, length), "i"}, {vector_at(&call, 3, length), "i"}};
    const Expr *sum = dace_temporary(reader, "dot", factors[0].place.root->type);
    contract(&call, factors, 2, (Factor){place_whole(reader->arena, sum->variable), ""}, 0, 0);
    return sum;
}
