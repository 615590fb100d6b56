/* What the tests of weir.h share. */
#include "tests/support/embedding.h"

enum { REASON_CAPACITY = 512 };

int embedding_set_up(void **state)
{
    *state = weir_session_create();
    return *state ? 0 : -1;
}

int embedding_tear_down(void **state)
{
    weir_session_destroy(*state);
    return 0;
}

void assert_succeeds(WeirSession *session, WeirStatus status)
{
    if (status != WEIR_OK)
        fail_msg("status %d\n%s", (int)status, weir_messages(session));
}

WeirGraph *embedding_load(WeirSession *session, const char *name, const char *text)
{
    WeirGraph *graph = NULL;
    assert_succeeds(session, weir_load_text(session, name, text, strlen(text), NULL, &graph));
    return graph;
}

WeirKernel *embedding_compile(WeirSession *session, WeirGraph *graph, int level)
{
    WeirSteps *steps = NULL;
    WeirKernel *kernel = NULL;
    assert_succeeds(session, weir_steps_create(session, &steps));
    assert_succeeds(session, weir_steps_add_level(steps, level));
    assert_succeeds(session, weir_apply(graph, steps));
    assert_succeeds(session, weir_compile(graph, NULL, &kernel));
    return kernel;
}

void assert_calls(const WeirKernel *kernel, const WeirArgument *arguments, int count)
{
    char reason[REASON_CAPACITY];
    if (weir_kernel_call(kernel, arguments, count, reason, sizeof reason) != WEIR_OK)
        fail_msg("%s", reason);
}

void assert_call_refused(const WeirKernel *kernel, const WeirArgument *arguments, int count,
                         const char *reason)
{
    char given[REASON_CAPACITY];
    assert_int_equal(weir_kernel_call(kernel, arguments, count, given, sizeof given), WEIR_USAGE);
    assert_contains(given, reason);
}
