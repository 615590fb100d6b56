/* What igraph's archive needs in order to link with nothing but the C library. */
#include <stdio.h>
#include <stdlib.h>

/* The archive is linked an object at a time, and the object with dominator trees leads, by way of
   flows and sparse matrices, to ARPACK's eigensolvers. weir calls none of those. */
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

/* Debian compiles the archive for programs, so it expects these two variables at a fixed distance
   from its code, where a shared library can have only copies. extract-igraph renames its uses. */
FILE *igraph_stubs_stdout, *igraph_stubs_stderr;

__attribute__((constructor)) static void copy_streams(void)
{
    igraph_stubs_stdout = stdout;
    igraph_stubs_stderr = stderr;
}
