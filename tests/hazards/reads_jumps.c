/* Control flow: while, do, switch with fall-through, goto both ways, and returned values. */
static int find(int n, const int *c, int least)
{
    for (int i = 0;; i++) {
        if (i == n)
            return -1;
        if (c[i] >= least)
            return i;
    }
}

void kernel(int n, int m, int c[n], double x[n], int out[3])
{
    int i = 0, j = 0, tries = 0;
    while (i < n) {
        switch (c[i++] % 6) {
        case 0:
            continue;
        case 1:
            x[i - 1] += 1.0;
            /* fall through */
        default:
            x[i - 1] *= 2.0;
            break;
        case 3:
        case 4:
            if (j++ % 2)
                break;
            x[i - 1] = 0.0;
        }
        out[0]++;
    }
    do {
        if (++j % 3 == 0)
            continue;
        out[1] += j;
    } while (j < m);
again:
    for (i = 0; i < n; i++)
        for (j = 0; j < i; j++)
            if (c[i] == c[j])
                goto found;
    out[2] = find(n, c, 90);
    return;
found:
    c[i] += 100;
    if (++tries < 3)
        goto again;
    out[2] = i * 1000 + j;
}
