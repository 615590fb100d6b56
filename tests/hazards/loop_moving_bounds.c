/* Loop to map: the body changes the bound of one loop and the counter of another,
   and the third reads its bound from an element that it overwrites. */
void kernel(int n, double x[n], double y[n], int c[n + 1])
{
    int end = n;
    for (int i = 0; i < end; i++) {
        y[i] += 1.0;
        if (x[i] > 1.2)
            end--;
    }
    for (int i = 0; i < n; i++) {
        y[i] *= 2.0;
        if (x[i] < 0.8)
            i++;
    }
    c[0] = n;
    for (int i = 0; i < c[0]; i++)
        c[i] /= 2;
}
