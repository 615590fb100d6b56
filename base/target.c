/* Finding out about this machine. What it does not tell stays as on the generic one. */
#include "base/target.h"

#include <sched.h>
#include <unistd.h>

Target target_generic(void)
{
    return (Target){
        .cache_bytes = {32 << 10, 512 << 10, 16 << 20},
        .vector_bytes = 32,
        .vector_registers = 16,
        .threads = 8,
    };
}

static void detect_vectors(Target *target)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        target->vector_bytes = 64;
        target->vector_registers = 32;
    } else {
        target->vector_bytes = __builtin_cpu_supports("avx") ? 32 : 16;
        target->vector_registers = 16;
    }
#else
    target->vector_bytes = 16;
    target->vector_registers = 32;
#endif
}

Target target_detect(void)
{
    Target target = target_generic();
    static const int questions[] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE,
                                    _SC_LEVEL3_CACHE_SIZE};
    for (int level = 0; level < 3; level++) {
        long bytes = sysconf(questions[level]);
        if (bytes > 0)
            target.cache_bytes[level] = bytes;
    }
    detect_vectors(&target);
    cpu_set_t processors;
    if (sched_getaffinity(0, sizeof processors, &processors) == 0)
        target.threads = CPU_COUNT(&processors);
    return target;
}
