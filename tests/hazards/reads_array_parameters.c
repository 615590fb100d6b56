/* Parameters: fixed and variable extents, const and restrict, pointers to rows, and
   a first extent that binds nothing. */
static void add_rows(int n, int m, double (*restrict sum)[m], const double (*restrict term)[m])
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            sum[i][j] += term[i][j];
}

static void fill(int count, double cells[1][3], const double with[static 3])
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < 3; j++)
            (*(cells + i))[j] = *(with + j) + i;
}

void kernel(int n, int m, double A[n][m + 1], const double B[n][m + 1], double C[n][3],
            const double w[3])
{
    add_rows(n, m + 1, A, B);
    fill(n, C, w);
}
