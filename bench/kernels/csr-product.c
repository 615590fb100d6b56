/* A sparse n x 100 matrix in CSR format, given with its rows' lengths, times a dense matrix.
 * sizes: n=60000 m=512 */
void kernel(int n, int m, const int length[n], const int column[100 * n],
            const float entry[100 * n], const float dense[100][m], int start[n + 1],
            float out[n][m])
{
    start[0] = 0;
    for (int i = 0; i < n; i++)
        start[i + 1] = start[i] + length[i];
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++)
            out[i][j] = 0;
        for (int p = start[i]; p < start[i + 1]; p++)
            for (int j = 0; j < m; j++)
                out[i][j] += entry[p] * dense[column[p]][j];
    }
}
