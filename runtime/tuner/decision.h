/* Telling a gain from noise.

   A sample is a ratio: the rival's time over the candidate's, measured one right after the other.
   Pairs cancel a machine that drifts, and only their signs and median are used, so an outlier
   counts no more than any other sample. */
#ifndef RUNTIME_TUNER_DECISION_H
#define RUNTIME_TUNER_DECISION_H

#include <stdbool.h>

#define DECISION_SAMPLE_LIMIT 200

/* Of 1 to DECISION_SAMPLE_LIMIT values. */
double decision_median(const double *values, int count);

/* How many pairs to take for `decision_confirms`, in about `seconds` if that is enough. */
int decision_pairs_to_confirm(double seconds_a_pair, double seconds);

/* Whether the candidate is over 2% faster in so many pairs that chance would do it once in 50
   times. The count must have been fixed before the samples were taken. */
bool decision_confirms(const double *ratios, int count);

typedef enum { STANDING_OPEN, STANDING_BEHIND, STANDING_AHEAD } Standing;

/* A quick and lenient first judgement, to be asked after each pair until it is not open. `seconds`
   is what the pairs have taken so far. */
Standing decision_screen(const double *ratios, int count, double seconds);

#endif
