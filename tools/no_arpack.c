/* Lets weir link igraph's archive without ARPACK, and so without BLAS.

   The archive is linked an object at a time, and the object with dominator trees leads, by way of
   flows and sparse matrices, to the eigensolvers. weir calls none of those. */
#include <stdlib.h>

#define NEVER_CALLED(name) \
    void name(void);       \
    void name(void)        \
    {                      \
        abort();           \
    }

NEVER_CALLED(dnaupd_)
NEVER_CALLED(dneupd_)
NEVER_CALLED(dsaupd_)
NEVER_CALLED(dseupd_)
NEVER_CALLED(dsortc_)
NEVER_CALLED(dsortr_)
