/* Adding up a course. Where the cost of a loop's iterations is a polynomial, a few of them give the
   sum of all, by Newton's forward differences; the others are visited one by one. */
#include "analysis/count/course.h"

#include "base/random.h"

#include <math.h>

enum {
    SHORTEST_PIECE = 5, /* a shorter one costs more to prove than to visit */
    DEGREE_LIMIT = 15,
    PERIOD_LIMIT = 64,
    EFFORT_PER_PASS = 4,
};

typedef struct {
    Point point;
    int64_t effort_limit;
    Random *sampler; /* if set, one iteration at random stands for all of its loop */
} Adder;

static Tally sum_course(Adder *adder, const Course *course);

static bool is_exhausted(const Adder *adder)
{
    return !adder->sampler && adder->point.effort > adder->effort_limit;
}

/* `factor` is positive. */
static void add_multiple(Tally *sum, const Tally *tally, double factor)
{
    for (int m = 0; m < MEASURE_COUNT; m++) {
        sum->least[m] += factor * tally->least[m];
        sum->most[m] += factor * tally->most[m];
    }
}

static Progression skip(Progression iterations, int64_t count)
{
    iterations.first =
        (int64_t)((uint64_t)iterations.first + (uint64_t)count * (uint64_t)iterations.step);
    iterations.count -= count;
    return iterations;
}

static Progression first_of(Progression iterations, int64_t count)
{
    iterations.count = count < iterations.count ? count : iterations.count;
    return iterations;
}

static Tally sum_iteration(Adder *adder, const Leg *loop, Progression iterations, int64_t trip)
{
    adder->point.values[loop->level->depth] = skip(iterations, trip).first;
    return sum_course(adder, loop->body);
}

/* The sum of the first `count` values of the polynomial that starts with `values`. */
static double extrapolate(double *values, int value_count, int64_t count)
{
    long double sum = 0, ways = (long double)count;
    for (int k = 0; k < value_count; k++)
        if (isinf(values[k]))
            return INFINITY;
    for (int order = 0; order < value_count; order++) {
        sum += values[0] * ways;
        ways = ways * (long double)(count - order - 1) / (order + 2);
        for (int k = 0; k + order + 1 < value_count; k++)
            values[k] = values[k + 1] - values[k];
    }
    return (double)sum;
}

static void add_piece(Adder *adder, const Leg *loop, Progression iterations, int degree, Tally *sum)
{
    double least[MEASURE_COUNT][DEGREE_LIMIT + 1], most[MEASURE_COUNT][DEGREE_LIMIT + 1];
    int sample_count = (int)first_of(iterations, degree + 1).count;
    for (int k = 0; k < sample_count; k++) {
        Tally sample = sum_iteration(adder, loop, iterations, k);
        for (int m = 0; m < MEASURE_COUNT; m++) {
            least[m][k] = sample.least[m];
            most[m][k] = sample.most[m];
        }
    }
    for (int m = 0; m < MEASURE_COUNT; m++) {
        sum->least[m] += extrapolate(least[m], sample_count, iterations.count);
        sum->most[m] += extrapolate(most[m], sample_count, iterations.count);
    }
}

/* Shortens the iterations to a piece that is proved, if one starts there. */
static Piece find_piece(Point *point, const Leg *loop, Progression *iterations)
{
    Piece whole = piece_prove(point, loop, *iterations);
    if (whole.degree >= 0 || iterations->count <= SHORTEST_PIECE)
        return whole;
    int64_t proved = SHORTEST_PIECE, failed = iterations->count;
    Piece best = piece_prove(point, loop, first_of(*iterations, proved));
    if (best.degree < 0)
        return best;
    /* Most often only the last tile differs. */
    for (int64_t count = failed - 1; failed - proved > 1; count = proved + (failed - proved) / 2) {
        Piece piece = piece_prove(point, loop, first_of(*iterations, count));
        if (piece.degree >= 0)
            best = piece;
        *(piece.degree >= 0 ? &proved : &failed) = count;
    }
    if (whole.period && whole.period < iterations->count / proved)
        return whole;
    iterations->count = proved;
    return best;
}

/* `spacing` says how many iterations of the loop one of these stands among. */
static void add_iterations(Adder *adder, const Leg *loop, Progression rest, int64_t spacing,
                           Tally *sum)
{
    int64_t patience = 1, step;
    while (rest.count > 0 && !is_exhausted(adder)) {
        Progression taken = rest;
        Piece piece =
            rest.count < SHORTEST_PIECE ? (Piece){-1, 0} : find_piece(&adder->point, loop, &taken);
        if (piece.period > 1 && piece.period <= PERIOD_LIMIT / spacing &&
            rest.count / piece.period >= SHORTEST_PIECE &&
            !__builtin_mul_overflow(rest.step, piece.period, &step)) {
            for (int64_t k = 0; k < piece.period; k++) {
                Progression some = {skip(rest, k).first, step,
                                    (rest.count - k - 1) / piece.period + 1};
                add_iterations(adder, loop, some, spacing * piece.period, sum);
            }
            return;
        }
        if (piece.degree >= 0 && piece.degree <= DEGREE_LIMIT) {
            add_piece(adder, loop, taken, piece.degree, sum);
            patience = 1;
        } else {
            taken = first_of(rest, patience);
            patience *= 2;
            for (int64_t k = 0; k < taken.count && !is_exhausted(adder); k++) {
                Tally one = sum_iteration(adder, loop, taken, k);
                add_multiple(sum, &one, 1);
            }
        }
        rest = skip(rest, taken.count);
    }
}

static void add_loop(Adder *adder, const Leg *loop, Tally *sum)
{
    int64_t count = point_trips(&adder->point, loop);
    if (count == 0)
        return;
    Tally one;
    if (loop->level->is_needed) {
        Progression all = {point_index(&adder->point, loop->begin),
                           point_index(&adder->point, loop->step), count};
        if (!adder->sampler) {
            add_iterations(adder, loop, all, 1, sum);
            return;
        }
        one = sum_iteration(adder, loop, all,
                            (int64_t)(random_bits(adder->sampler) % (uint64_t)count));
    } else {
        one = sum_course(adder, loop->body);
    }
    add_multiple(sum, &one, (double)count);
}

static Tally sum_chance(Adder *adder, const Leg *leg)
{
    Tally tally = sum_course(adder, leg->body), other = sum_course(adder, leg->otherwise);
    for (int m = 0; m < MEASURE_COUNT; m++) {
        tally.least[m] = fmin(tally.least[m], other.least[m]);
        tally.most[m] = leg->kind == LEG_REPEATS && tally.most[m] > 0
                            ? INFINITY
                            : fmax(tally.most[m], other.most[m]);
    }
    return tally;
}

static Tally sum_course(Adder *adder, const Course *course)
{
    Tally sum = course->cost;
    adder->point.effort += EFFORT_PER_PASS;
    for (int k = 0; k < course->legs.count && !is_exhausted(adder); k++) {
        const Leg *leg = course->legs.items[k];
        if (leg->kind == LEG_LOOP) {
            add_loop(adder, leg, &sum);
            continue;
        }
        Tally taken = leg->kind != LEG_TEST ? sum_chance(adder, leg)
                      : point_value(&adder->point, leg->condition).integer
                          ? sum_course(adder, leg->body)
                          : sum_course(adder, leg->otherwise);
        add_multiple(&sum, &taken, 1);
    }
    return sum;
}

Tally course_sum(Arena *arena, const Course *course, int depth, int64_t effort_limit,
                 bool *is_estimate)
{
    Adder adder = {{.values = arena_array(arena, int64_t, depth)}, .effort_limit = effort_limit};
    Tally sum = sum_course(&adder, course);
    *is_estimate = is_exhausted(&adder);
    if (!*is_estimate)
        return sum;

    adder.sampler = &(Random){1};
    adder.point.effort = 0;
    Tally total = {0};
    double sample_count = 0;
    do {
        sum = sum_course(&adder, course);
        add_multiple(&total, &sum, 1);
        sample_count++;
    } while (adder.point.effort < effort_limit / 2);
    sum = (Tally){0};
    add_multiple(&sum, &total, 1 / sample_count);
    return sum;
}
