/* What language_converge.weir computes. */

void kernel(int n, double x[n], int rounds[1])
{
    for (rounds[0] = 0; rounds[0] < 9;) {
        double squares = 0;
        for (int i = 0; i < n; i++)
            squares += x[i] * x[i];
        if (squares <= 0.01)
            break;
        if (++rounds[0] != 2)
            for (int i = 0; i < n; i++)
                x[i] *= 0.5;
    }
}
