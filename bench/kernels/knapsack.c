/* The 0/1 knapsack: the best value from the first i of n items within each capacity up to m.
 * sizes: n=2500 m=40000 */
void kernel(int n, int m, const int weight[n], const int value[n], int best[n + 1][m + 1])
{
    for (int room = 0; room <= m; room++)
        best[0][room] = 0;
    for (int i = 0; i < n; i++)
        for (int room = 0; room <= m; room++) {
            best[i + 1][room] = best[i][room];
            if (weight[i] <= room && best[i][room - weight[i]] + value[i] > best[i][room])
                best[i + 1][room] = best[i][room - weight[i]] + value[i];
        }
}
