/* What the tests of weir.h share: a session as cmocka's state, and short ways to call a kernel. */
#ifndef TESTS_SUPPORT_EMBEDDING_H
#define TESTS_SUPPORT_EMBEDDING_H

#include "api/weir.h"
#include "tests/support/fixture.h"

int embedding_set_up(void **state);
int embedding_tear_down(void **state);
#define SESSION_TEST(test) \
    cmocka_unit_test_setup_teardown(test, embedding_set_up, embedding_tear_down)

#define LEFT_OUT {.type = WEIR_TYPE_NONE}
#define SCALAR(address, TYPE) {.data = (address), .type = WEIR_TYPE_##TYPE}
#define ARRAY(address, TYPE, ...)                                                      \
    {                                                                                  \
        .data = (address), .type = WEIR_TYPE_##TYPE,                                   \
        .rank = COUNT_OF(((const int64_t[]){__VA_ARGS__})), .shape = (const int64_t[]) \
        {                                                                              \
            __VA_ARGS__                                                                \
        }                                                                              \
    }
#define ARGUMENTS(...) \
    (const WeirArgument[]){__VA_ARGS__}, COUNT_OF(((const WeirArgument[]){__VA_ARGS__}))

/* These fail the test, with weir's messages, unless weir succeeds. */
void assert_succeeds(WeirSession *session, WeirStatus status);
WeirGraph *embedding_load(WeirSession *session, const char *name, const char *text);
WeirKernel *embedding_compile(WeirSession *session, WeirGraph *graph, int level);
void assert_calls(const WeirKernel *kernel, const WeirArgument *arguments, int count);

void assert_call_refused(const WeirKernel *kernel, const WeirArgument *arguments, int count,
                         const char *reason);

#endif
