/* Telling a gain from noise, by the sign test. */
#include "runtime/tuner/decision.h"

#include "runtime/timing.h"

#include <math.h>
#include <string.h>

#define LEAST_GAIN 1.02
#define CONFIRMING_RISK 0.02
#define SCREENING_RISK 0.07

double decision_median(const double *values, int count)
{
    double sorted[DECISION_SAMPLE_LIMIT];
    memcpy(sorted, values, (size_t)count * sizeof *values);
    return sort_for_median(sorted, count);
}

static int count_above(const double *ratios, int count, double bound)
{
    int above = 0;
    for (int k = 0; k < count; k++)
        above += ratios[k] > bound;
    return above;
}

/* The chance that a fair coin wins at least as many of the pairs. */
static double chance_of_wins(const double *ratios, int count)
{
    int losses = count - count_above(ratios, count, LEAST_GAIN);
    double chance = 0, term = ldexp(1, -count);
    for (int k = 0; k <= losses; k++) {
        chance += term;
        term *= (double)(count - k) / (k + 1);
    }
    return chance;
}

/* Six pairs are the fewest that can confirm, and nine the fewest of which one may be lost. */
int decision_pairs_to_confirm(double seconds_a_pair, double seconds)
{
    double least = seconds_a_pair > 1 ? 6 : 9;
    return (int)fmax(least, fmin(seconds / seconds_a_pair, DECISION_SAMPLE_LIMIT));
}

bool decision_confirms(const double *ratios, int count)
{
    return chance_of_wins(ratios, count) <= CONFIRMING_RISK;
}

/* Pairs of a short kernel are cheap, and neighbouring ones share their luck, so each verdict but
   the plainest waits for some time as well as for some pairs. */
Standing decision_screen(const double *ratios, int count, double seconds)
{
    bool is_last = count == DECISION_SAMPLE_LIMIT || (count >= 12 && seconds >= 0.5);
    double median = decision_median(ratios, count);
    if (seconds >= 0.02 && count_above(ratios, count, count == 1 ? 0.7 : 0.92) == 0)
        return STANDING_BEHIND;
    if (count >= 3 && seconds >= 0.06 && median < 1)
        return STANDING_BEHIND;
    if (seconds < 0.15 && !is_last)
        return STANDING_OPEN;
    if (chance_of_wins(ratios, count) <= SCREENING_RISK)
        return STANDING_AHEAD;
    return is_last || (count >= 5 && median < LEAST_GAIN) ? STANDING_BEHIND : STANDING_OPEN;
}
