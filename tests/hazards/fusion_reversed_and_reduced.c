/* Map fusion: one consumer reads its producer's elements in reverse, and the other
   needs a total that is complete only when its producer ends. */
void kernel(int n, double x[n], double t[n], double y[n], double z[n])
{
    double total = 1.0;
    for (int i = 0; i < n; i++)
        t[i] = 2.0 * x[i];
    for (int i = 0; i < n; i++)
        y[i] = t[n - 1 - i];
    for (int i = 0; i < n; i++)
        total += y[i];
    for (int i = 0; i < n; i++)
        z[i] = y[i] / total;
}
