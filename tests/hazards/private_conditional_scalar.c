/* Privatisation: t is written in only some iterations, and the scratch row in only
   some of its elements, so both carry values from earlier ones. */
void kernel(int n, double x[n], double y[n], double z[n])
{
    double t = 0.0, row[4] = {1.0, 2.0};
    for (int i = 0; i < n; i++) {
        if (x[i] > 1.0)
            t = x[i];
        y[i] = t;
    }
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i % 4; j++)
            row[j] = x[i] + j;
        z[i] = row[0] + row[1] + row[3];
    }
}
