/* A compiled kernel. Nothing in it changes once it is made, so threads may share it. */
#ifndef API_KERNEL_H
#define API_KERNEL_H

#include "api/weir.h"
#include "runtime/run.h"

struct WeirKernel {
    const Program *program;    /* of a graph that no step can reach */
    WeirParameter *parameters; /* one for each of that graph's */
};

#endif
