/* Library nodes. */
#ifndef FRONTEND_DACE_LIBRARY_H
#define FRONTEND_DACE_LIBRARY_H

#include "frontend/dace/reader.h"

/* `result` shares no memory with an input, unless the operation allows that. */
typedef struct {
    Reader *reader;
    const json_t *node;
    ConnectorList connectors;
    Place result;
    bool accumulates; /* the result is added to what is there */
} Operation;

/* The input of that name, or NULL. A NULL name takes the next one that is left. */
const Place *library_optional_input(Operation *operation, const char *name);

/* If there is none, this is an error, and the result stands in. */
Place library_input(Operation *operation, const char *name);

/* An attribute as a value of the result's type, times the input `_name` if there is one. */
const Expr *library_factor(Operation *operation, const char *name, int otherwise);

/* An attribute that lists distinct axes below `rank`. Returns how many. */
int library_axes(Operation *operation, const char *name, int rank, int *axes);

/* ---- products.c */

/* `result = alpha * product of the factors + beta * addend`, summed over the letters that the
   result lacks. A place has one letter for each axis; an axis of extent 1 broadcasts. */
typedef struct {
    Place place;
    const char *letters;
} Factor;

void library_contract(Operation *operation, const Factor *factors, int count, Factor result,
                      const Expr *alpha, const Expr *beta, const Place *addend);

void library_matrix_product(Operation *operation);
void library_matrix_vector(Operation *operation);
void library_dot(Operation *operation);
void library_rank_one(Operation *operation);
void library_axpy(Operation *operation);
void library_einsum(Operation *operation);
void library_tensor_dot(Operation *operation);
void library_transpose(Operation *operation);
void library_tensor_transpose(Operation *operation);

/* ---- elementwise.c */

void library_merge(Operation *operation);
void library_broadcast(Operation *operation);
void library_fill(Operation *operation);
void library_copy(Operation *operation);

/* ---- solvers.c */

void library_cholesky(Operation *operation);
void library_solve(Operation *operation);
void library_invert(Operation *operation);

#endif
