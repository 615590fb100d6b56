/* The machine's peak arithmetic and bandwidth, from small kernels compiled as any other. */
#include "runtime/roof.h"

#include "base/headroom.h"
#include "base/target.h"
#include "runtime/cache.h"
#include "runtime/compile.h"
#include "runtime/timing.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    LEAST_TRIALS = 3,
    MOST_TRIALS = 12,
    ROUNDS = 1000000,
    CACHE_MULTIPLE = 4, /* the streams are so many times as large as the last cache */
    STREAM_LEAST = 128 << 20,
    STREAM_MOST = 1 << 30,
};

#define ENOUGH_SECONDS 0.3

/* The share of the time for which the threads must have had a processor. */
#define UNDISTURBED 0.9

/* Twelve independent chains cover the latency of two multiply-add units, and fit 16 registers. The
   streams are updated in place, so the machine moves no line that is not counted, and do not lie
   a power of two apart, where they would evict each other. Each function returns the flops or the
   bytes that it got through. */
static const char source[] =
    "#if defined __AVX512F__\n#define BYTES 64\n#elif defined __AVX__\n#define BYTES 32\n"
    "#else\n#define BYTES 16\n#endif\n"
    "#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)\n"
    "#define START(k) Vector v##k = factor + k;\n"
    "#define STEP(k) v##k = v##k * factor + factor;\n"
    "#define ADD(k) + v##k\n"
    "#define PEAK(name, Real) \\\n"
    "__attribute__((min_vector_width(8 * BYTES))) static double name##_alone(long rounds) { \\\n"
    "    typedef Real Vector __attribute__((vector_size(BYTES))); \\\n"
    "    volatile Vector cell = (Vector){0} + (Real)0.5; \\\n"
    "    Vector factor = cell; \\\n"
    "    EACH(START) \\\n"
    "    for (long round = 0; round < rounds; round++) { EACH(STEP) } \\\n"
    "    cell = factor EACH(ADD); \\\n"
    "    return 24.0 * rounds * (BYTES / sizeof(Real)); \\\n"
    "} \\\n"
    "double name(long rounds, double *data) { \\\n"
    "    double flops = 0; \\\n"
    "    _Pragma(\"omp parallel reduction(+ : flops)\") flops += name##_alone(rounds); \\\n"
    "    return flops; \\\n"
    "}\n"
    "PEAK(peak_f32, float)\n"
    "PEAK(peak_f64, double)\n"
    "double stream(long count, double *data) {\n"
    "    long length = count / 4 - 12424;\n"
    "    #pragma omp parallel for simd schedule(static)\n"
    "    for (long i = 0; i < length; i++) {\n"
    "        data[i] += 1; data[i + length] += 1;\n"
    "        data[i + 2 * length] += 1; data[i + 3 * length] += 1;\n"
    "    }\n"
    "    return 64.0 * length;\n"
    "}\n"
    "int team_size(void) {\n"
    "    int size = 0;\n"
    "    #pragma omp parallel reduction(+ : size)\n"
    "    size++;\n"
    "    return size;\n"
    "}\n";

typedef double Probe(long count, double *data);

typedef struct {
    void *library;
    Roof *roof;
    bool is_disturbed;
} Prober;

static double best_rate(Prober *prober, const char *name, long count, double *data)
{
    Probe *probe = (Probe *)dlsym(prober->library, name);
    double best = 0;
    clock_t first_tick = clock();
    double first_start = seconds_now();
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        double start = seconds_now();
        if (trial >= LEAST_TRIALS && start - first_start > ENOUGH_SECONDS)
            break;
        double amount = probe(count, data);
        best = fmax(best, amount / (seconds_now() - start));
    }
    double busy = (double)(clock() - first_tick) / CLOCKS_PER_SEC / prober->roof->threads;
    prober->is_disturbed |= busy < UNDISTURBED * (seconds_now() - first_start);
    return best;
}

static bool probe_machine(Prober *prober, Diagnostics *diagnostics)
{
    double bytes = (double)target_detect().cache_bytes[2] * CACHE_MULTIPLE;
    bytes = fmin(fmax(bytes, STREAM_LEAST), STREAM_MOST);
    long count = (long)bytes / (long)sizeof(double);
    double *data =
        headroom_fits(diagnostics->arena, bytes) ? calloc((size_t)count, sizeof *data) : NULL;
    if (!data)
        return report(diagnostics, SEVERITY_MACHINE, NOWHERE,
                      "there is not enough memory to measure the machine's bandwidth");
    prober->roof->bandwidth = best_rate(prober, "stream", count, data);
    free(data);
    /* Those trials included the page faults. */
    prober->is_disturbed = false;
    prober->roof->flops_f32 = best_rate(prober, "peak_f32", ROUNDS, NULL);
    prober->roof->flops_f64 = best_rate(prober, "peak_f64", ROUNDS, NULL);
    return true;
}

static bool read_cached(Arena *arena, const char *path, Roof *roof)
{
    Text entry = {.arena = arena};
    if (!cache_read(path, &entry) || entry.length != sizeof *roof)
        return false;
    memcpy(roof, entry.bytes, sizeof *roof);
    return true;
}

bool roof_measure(Arena *arena, Roof *roof, Diagnostics *diagnostics)
{
    CompileOptions options = {.may_reassociate = true};
    void *library = compile_and_load(arena, source, &options, diagnostics);
    void *team_size = library ? compile_symbol(library, "team_size", diagnostics) : NULL;
    if (!team_size)
        return false;
    roof->threads = ((int (*)(void))team_size)();
    Target machine = target_detect();
    const char *key =
        arena_format(arena, "%s %s %d", source, target_text(arena, &machine), roof->threads);
    const char *path = compile_cache_path(arena, key, &options, ".roof", diagnostics);
    if (!path || read_cached(arena, path, roof))
        return path != NULL;
    Prober prober = {library, .roof = roof};
    if (!probe_machine(&prober, diagnostics))
        return false;
    if (prober.is_disturbed) {
        report(
            diagnostics, SEVERITY_NOTE, NOWHERE,
            "the machine was busy, so its peak and bandwidth may be too low; they were not kept");
        return true;
    }
    /* A failure to keep them only costs the next run a second. */
    Text entry = {.arena = arena};
    text_append_bytes(&entry, roof, sizeof *roof);
    cache_write(path, &entry, &(Diagnostics){.arena = arena});
    return true;
}
