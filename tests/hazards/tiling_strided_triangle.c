/* Tiling: the inner range starts at the outer counter, which may be negative, moves
   in threes, and ends at a quotient that truncates towards zero. */
void kernel(int n, int m, double A[n + 5][n + m + 6])
{
    for (int i = n - 1; i >= -5; i -= 2)
        for (int j = i; j <= (m - 7) / 2; j += 3)
            A[i + 5][j + 5] += j % 4 + (i - j) / 5;
}
