/* NumPy's .npy files. */
#ifndef SERIALIZE_NPY_H
#define SERIALIZE_NPY_H

#include "graph/variable.h"

/* An array with its data, row-major and in this machine's byte order. */
typedef struct {
    Type type;
    int rank;
    int64_t shape[RANK_LIMIT];
    int64_t count; /* of elements */
    void *data;
} Tensor;

/* Takes any byte order, C or Fortran order, and format versions 1 to 3. */
bool npy_read(Arena *arena, const char *path, Tensor *tensor, Diagnostics *diagnostics);
void npy_write(const Tensor *tensor, Text *out);

#endif
