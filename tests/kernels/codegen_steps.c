/* What codegen_steps.weir computes. */
void kernel(int n, int m, int k, double x[n], int limit[1])
{
    for (int i = 0; k > 0 && i < n; i += k)
        x[i] += 1;
    for (int i = n - 1; m > 0 && i >= 0; i -= m)
        x[i] *= 2;
    limit[0] = 3 * (limit[0] + (k > 0 ? 4 : 0));
}
