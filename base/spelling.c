/* Finding the word that a misspelt one was meant to be. */
#include "base/text.h"

enum { SPELLING_LIMIT = 64 };

static int least(int left, int right)
{
    return left < right ? left : right;
}

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static int edit_distance(const char *left, int left_length, const char *right, int right_length)
{
    int distance[SPELLING_LIMIT + 1][SPELLING_LIMIT + 1];
    for (int i = 0; i <= left_length; i++)
        for (int j = 0; j <= right_length; j++) {
            if (i == 0 || j == 0) {
                distance[i][j] = i + j;
                continue;
            }
            int best = least(distance[i - 1][j - 1] + (left[i - 1] != right[j - 1]),
                             least(distance[i - 1][j], distance[i][j - 1]) + 1);
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                best = least(best, distance[i - 2][j - 2] + 1);
            distance[i][j] = best;
        }
    return distance[left_length][right_length];
}

const char *suggest_spelling(Arena *arena, const char *word, StringList candidates)
{
    int length = (int)strnlen(word, SPELLING_LIMIT + 1);
    const char *nearest = NULL;
    int too_far = least(length, (length + 2) / 3 + 1);
    for_each (candidate, candidates) {
        int other = (int)strnlen(*candidate, SPELLING_LIMIT + 1);
        if (length > SPELLING_LIMIT || other > SPELLING_LIMIT)
            continue;
        int distance = edit_distance(word, length, *candidate, other);
        /* The start of a word, as in `parallel` for `parallelize`, is nearly right. */
        if (length >= 3 && strncmp(word, *candidate, (size_t)length) == 0)
            distance = least(distance, 1);
        if (distance < too_far) {
            too_far = distance;
            nearest = *candidate;
        }
    }
    return nearest ? arena_format(arena, "; did you mean '%s'?", nearest) : "";
}
