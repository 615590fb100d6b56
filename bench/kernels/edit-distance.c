/* The table of Levenshtein distances between the prefixes of two sequences.
 * sizes: n=9000 m=9000 */
void kernel(int n, int m, const int a[n], const int b[m], int distance[n + 1][m + 1])
{
    for (int i = 0; i <= n; i++)
        distance[i][0] = i;
    for (int j = 0; j <= m; j++)
        distance[0][j] = j;
    for (int i = 1; i <= n; i++)
        for (int j = 1; j <= m; j++) {
            int best = distance[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            if (distance[i - 1][j] + 1 < best)
                best = distance[i - 1][j] + 1;
            if (distance[i][j - 1] + 1 < best)
                best = distance[i][j - 1] + 1;
            distance[i][j] = best;
        }
}
