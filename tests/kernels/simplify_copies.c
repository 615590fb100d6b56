void kernel(int n, double x[n], double y[n + 2], double z[n])
{
    for (int i = n - 1; i >= 0; i--) {
        double old = x[i];
        x[i] = x[i / 2] + y[n - i];
        z[i] = old * x[i];
    }
}
