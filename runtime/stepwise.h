/* Verifying after every step, to find the first that changes a result. */
#ifndef RUNTIME_STEPWISE_H
#define RUNTIME_STEPWISE_H

#include "runtime/verify.h"
#include "transforms/script.h"

typedef struct {
    Optimizer *optimizer;
    const Graph *original;
    VerifyOptions options;
    int verified;    /* steps after which the results agreed */
    bool has_failed; /* it has been reported, and later steps are not verified */
} Stepwise;

/* Verifies the optimizer's graph as it is, so that no step is blamed for a fault that was there
   before, and then watches the optimizer. `stepwise` must stay where it is meanwhile. */
bool stepwise_start(Stepwise *stepwise, Optimizer *optimizer, VerifyOptions options);

#endif
