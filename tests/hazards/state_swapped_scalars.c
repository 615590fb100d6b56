/* State fusion: scalars are swapped, and a subscript changes between statements
   that spell the same element. */
void kernel(int n, double x[n + 2], int out[2])
{
    int a = 0, b = 1, at = 0;
    for (int i = 0; i < n; i++) {
        int old = a;
        a = b;
        b = old;
        x[at] += a;
        at += b;
        x[at] *= 0.5;
        x[at + 1] = x[at];
    }
    out[0] = a;
    out[1] = at;
}
