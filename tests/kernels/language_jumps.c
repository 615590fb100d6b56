/* What language_jumps.weir computes. */

void kernel(int n, int m, double A[n][m], int seen[2])
{
    for (int at = 0; at < n * m && A[at / m][at % m] <= 1.48; at++)
        seen[0] += A[at / m][at % m] >= 0.7;
    for (int i = 0; i < n; i++) {
        if (i == 5)
            return;
        seen[1] += i;
    }
    seen[1] = -seen[1];
}
