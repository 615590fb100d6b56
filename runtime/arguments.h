/* The values of one call of a graph. */
#ifndef RUNTIME_ARGUMENTS_H
#define RUNTIME_ARGUMENTS_H

#include "graph/graph.h"
#include "serialize/npy.h"

/* What the user says about one parameter. */
typedef struct {
    const char *name;
    const char *text;     /* a number, "true" or "false"; NULL if `tensor` is given */
    const Tensor *tensor; /* copied, never changed */
} Given;

typedef VECTOR(Given) GivenList;

/* Reads such a text. False if it is no value of that type. */
bool argument_read_number(const char *text, Type type, Value *value);

/* The memory of one parameter. A symbol or a scalar is one element of its type. */
typedef struct {
    const Variable *parameter;
    int64_t shape[RANK_LIMIT];   /* never negative */
    int64_t strides[RANK_LIMIT]; /* in elements */
    int64_t count;               /* of elements */
    int64_t span;                /* elements from the first to the last, padding included */
    void *data;
} Buffer;

/* One buffer for each parameter, in order. They suit any graph with the same parameters, such as a
   transformed clone. */
typedef struct {
    int count;
    Buffer *buffers;
} Arguments;

/* Sizes that are not given follow from the shapes of the arrays that are. Other arrays and scalars
   get random values from `seed`: reals in [0.5, 1.5), and small integers from 0 up. Refuses a
   missing size, an unknown name, a wrong type or shape, and arrays that cannot fit in memory. */
Arguments *arguments_create(Arena *arena, const Graph *graph, GivenList given, uint64_t seed,
                            Diagnostics *diagnostics);

/* Its two halves: all checks and shapes, and then the arrays' memory and all random values. */
Arguments *arguments_lay_out(Arena *arena, const Graph *graph, GivenList given,
                             Diagnostics *diagnostics);
void arguments_fill(Arena *arena, Arguments *arguments, GivenList given, uint64_t seed);

/* The first half, for arrays that need not fit in memory. */
Arguments *arguments_measure(Arena *arena, const Graph *graph, GivenList given,
                             Diagnostics *diagnostics);

/* The symbols that are neither given nor in the shape of a given array. */
VariableList arguments_open_symbols(Arena *arena, const Graph *graph, GivenList given);

Arguments *arguments_copy(Arena *arena, const Arguments *arguments);

/* Gives a copy the values of its original again. */
void arguments_restore(Arguments *copy, const Arguments *original);

/* The buffer of the parameter with that name; if there is none, reports that and returns NULL. */
const Buffer *arguments_find(const Arguments *arguments, const char *name,
                             Diagnostics *diagnostics);

/* From the first element to the end of the last. */
size_t buffer_bytes(const Buffer *buffer);

/* Of all buffers together. */
double arguments_bytes(const Arguments *arguments);

/* The element at a position, from 0 to `count`, in row-major order. */
void *buffer_element(const Buffer *buffer, int64_t position);

/* The contents without padding. It may share the buffer's memory. */
Tensor buffer_tensor(Arena *arena, const Buffer *buffer);

/* "[4, 3]", for a shape or subscripts; "" if there are none. */
const char *bracketed_text(Arena *arena, const int64_t *numbers, int count);

/* The symbols' values, as "n=4, m=3"; "" if there are none. */
const char *arguments_sizes_text(Arena *arena, const Arguments *arguments);

/* "'matmul' with n=4, m=3" */
const char *arguments_call_text(Arena *arena, const Graph *graph, const Arguments *arguments);

#endif
