/* Cholesky, Solve and Inv, as loops. They are written in the Python of tasklets. */
#include "frontend/dace/library.h"

/* As LAPACK does, it reads only the triangle that it writes. */
static const char cholesky[] = "for i in range(n):\n"
                               "  for j in range(i + 1):\n"
                               "    L[i, j] = A[i, j]\n"
                               "  for j in range(i + 1, n):\n"
                               "    L[i, j] = 0\n"
                               "for i in range(n):\n"
                               "  for j in range(i):\n"
                               "    for k in range(j):\n"
                               "      L[i, j] -= L[i, k] * conj(L[j, k])\n"
                               "    L[i, j] /= L[j, j]\n"
                               "  for k in range(i):\n"
                               "    L[i, i] -= L[i, k] * conj(L[i, k])\n"
                               "  L[i, i] = sqrt(real(L[i, i]))\n";

/* Factors A in place with partial pivoting, and turns the right-hand sides X into the solutions. */
static const char elimination[] = "for k in range(n):\n"
                                  "  pivot = k\n"
                                  "  largest = abs(real(A[k, k])) + abs(imag(A[k, k]))\n"
                                  "  for i in range(k + 1, n):\n"
                                  "    size = abs(real(A[i, k])) + abs(imag(A[i, k]))\n"
                                  "    if size > largest:\n"
                                  "      largest = size\n"
                                  "      pivot = i\n"
                                  "  if pivot != k:\n"
                                  "    for j in range(n):\n"
                                  "      entry = A[k, j]\n"
                                  "      A[k, j] = A[pivot, j]\n"
                                  "      A[pivot, j] = entry\n"
                                  "    for j in range(m):\n"
                                  "      side = X[k, j]\n"
                                  "      X[k, j] = X[pivot, j]\n"
                                  "      X[pivot, j] = side\n"
                                  "  for i in range(k + 1, n):\n"
                                  "    A[i, k] /= A[k, k]\n"
                                  "    for j in range(k + 1, n):\n"
                                  "      A[i, j] -= A[i, k] * A[k, j]\n"
                                  "for i in range(n):\n"
                                  "  for k in range(i):\n"
                                  "    for j in range(m):\n"
                                  "      X[i, j] -= A[i, k] * X[k, j]\n"
                                  "for i in range(n - 1, -1, -1):\n"
                                  "  for k in range(n - 1, i, -1):\n"
                                  "    for j in range(m):\n"
                                  "      X[i, j] -= A[i, k] * X[k, j]\n"
                                  "  for j in range(m):\n"
                                  "    X[i, j] /= A[i, i]\n";

/* A vector becomes one column. */
static Place as_matrix(Reader *reader, const Place *place)
{
    Place matrix = place_squeeze(place, 2);
    if (matrix.rank == 2 && axis_is_unit(&matrix.axes[0]))
        matrix = place_transpose(&matrix);
    if (matrix.rank > 2 || !type_is(place->root->type, CLASS_FLOATING))
        dace_refuse(reader, "a factorization of anything but one matrix of floating numbers");
    while (matrix.rank < 2)
        place_add_unit_axis(reader->arena, &matrix);
    return matrix;
}

static void bind_matrix(Reader *reader, const char *name, const Place *place)
{
    dace_bind(reader, (Name){.text = name,
                             .place = arena_copy(reader->scratch, place, 1, sizeof *place),
                             .is_assignable = true});
}

static void bind_extent(Reader *reader, const char *name, const Axis *axis)
{
    dace_bind(reader, (Name){.text = name, .value = expr_from_index(reader->arena, axis->extent)});
}

/* The graph's own symbols are hidden, so that the code's locals cannot be taken for them. */
static void run(Reader *reader, const char *code)
{
    Instance *outer = reader->at.instance, empty = {0};
    reader->at.instance = &empty;
    if (!reader->at.has_failed)
        dace_run(reader, dace_parse_code(reader, code));
    reader->at.instance = outer;
}

void library_cholesky(Operation *operation)
{
    Reader *reader = operation->reader;
    Place input = library_input(operation, "_a");
    Place matrix = as_matrix(reader, &input), factor = as_matrix(reader, &operation->result);
    if (json_is_false(document_attribute(operation->node, "lower"))) {
        matrix = place_transpose(&matrix);
        factor = place_transpose(&factor);
    }
    bind_matrix(reader, "A", &matrix);
    bind_matrix(reader, "L", &factor);
    bind_extent(reader, "n", &matrix.axes[0]);
    run(reader, cholesky);
}

static void solve(Operation *operation, const char *start)
{
    Reader *reader = operation->reader;
    Place input = library_input(operation, "_ain");
    Place matrix = as_matrix(reader, &input), sides = as_matrix(reader, &operation->result);
    if (axis_is_unit(&matrix.axes[0])) /* one unknown, so the vector is a row of sides */
        sides = place_transpose(&sides);
    Place factors = dace_spare_like(reader, &matrix, "factors");
    dace_copy(reader, &matrix, &factors, NULL);
    bind_matrix(reader, "A", &factors);
    bind_matrix(reader, "X", &sides);
    bind_extent(reader, "n", &matrix.axes[0]);
    bind_extent(reader, "m", &sides.axes[1]);
    run(reader, start);
    run(reader, elimination);
}

void library_solve(Operation *operation)
{
    Place sides = library_input(operation, "_bin");
    dace_copy(operation->reader, &sides, &operation->result, NULL);
    solve(operation, "");
}

void library_invert(Operation *operation)
{
    solve(operation, "for i in range(n):\n"
                     "  for j in range(n):\n"
                     "    X[i, j] = i == j\n");
}
