/* The weights of finite differences, computed as exact fractions and rounded once. */
#ifndef FRONTEND_KERNEL_STENCIL_H
#define FRONTEND_KERNEL_STENCIL_H

#define STENCIL_REACH 64 /* of the offsets that a user may list */
#define STENCIL_TAP_LIMIT 65
#define STENCIL_ORDER_LIMIT 16

/* A derivative at `halves / 2`, from the values at `first`, ..., `first + count - 1`. There are
   more taps than `order`, they reach to within 1 of the index, and `halves` is -1, 0 or 1. */
typedef struct {
    int order, halves;
    int first, count;
} Stencil;

typedef struct {
    double as_f64;
    float as_f32;
} Weight;

/* `multiple` times the weight of tap `first + position`, for a spacing of 1. */
Weight stencil_weight(Stencil stencil, int position, int multiple);

#endif
