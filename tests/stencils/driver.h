/* Calls a `kernel` on ragged grids, and prints a weighted sum of each array after each call.
   With an argument, the first point lies beyond the end of its row. */
#include <stdio.h>

enum { LENGTH = 1 << 16, POINTS = 7 };

static double arrays[5][LENGTH];
static int xs[POINTS], ys[POINTS];

static void call(int n, int m, int steps, int points, int is_astray)
{
    for (int a = 0; a < 5; a++)
        for (int i = 0; i < LENGTH; i++)
            arrays[a][i] = (i * 37 + a * 11) % 101 / 101.0;
    for (int p = 0; p < POINTS; p++) {
        xs[p] = p * 13 % (n - 1);
        ys[p] = p * 29 % (m - 1);
    }
    ys[0] += is_astray ? m : 0;
    kernel(n, m, steps, points, (void *)arrays[0], (void *)arrays[1], (void *)arrays[2],
           (void *)arrays[3], xs, ys, (void *)arrays[4]);
    for (int a = 0; a < 5; a++) {
        double sum = 0;
        for (int i = 0; i < LENGTH; i++)
            sum += (arrays[a][i] < 0 ? -arrays[a][i] : arrays[a][i]) * (1 + i % 17);
        printf("%.17g\n", sum);
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    static const int sizes[][4] = {
        {41, 37, 29, 7}, {23, 70, 12, 0}, {67, 19, 31, 5}, {11, 12, 1, 2}, {4, 3, 8, 1}};
    for (int k = 0; k < (count > 1 ? 1 : 5); k++)
        call(sizes[k][0], sizes[k][1], sizes[k][2], sizes[k][3], count > 1);
    return 0;
}
