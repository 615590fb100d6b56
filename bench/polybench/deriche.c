/* Deriche's recursive smoothing filter: both ways along the rows, then along the columns. */
#define FLOAT_KERNEL
#include "suite.h"

#define W SIZE(64, 192, 720, 4096)
#define H SIZE(64, 128, 480, 2160)

KERNEL void kernel_deriche(int w, int h, DATA alpha, DATA ARRAY_2D(in, W, H),
                           DATA ARRAY_2D(out, W, H), DATA ARRAY_2D(y1, W, H),
                           DATA ARRAY_2D(y2, W, H))
{
    int i, j;
    DATA xm1, tm1, ym1, ym2;
    DATA xp1, xp2, tp1, tp2, yp1, yp2;
    DATA k, a1, a2, a3, a4, a5, a6, a7, a8, b1, b2, c1, c2;

#pragma scop
    k = (REAL(1.0) - EXP(-alpha)) * (REAL(1.0) - EXP(-alpha)) /
        (REAL(1.0) + REAL(2.0) * alpha * EXP(-alpha) - EXP(REAL(2.0) * alpha));
    a1 = a5 = k;
    a2 = a6 = k * EXP(-alpha) * (alpha - REAL(1.0));
    a3 = a7 = k * EXP(-alpha) * (alpha + REAL(1.0));
    a4 = a8 = -k * EXP(-REAL(2.0) * alpha);
    b1 = POW(REAL(2.0), -alpha);
    b2 = -EXP(-REAL(2.0) * alpha);
    c1 = c2 = 1;

    for (i = 0; i < w; i++) {
        ym1 = REAL(0.0);
        ym2 = REAL(0.0);
        xm1 = REAL(0.0);
        for (j = 0; j < h; j++) {
            y1[i][j] = a1 * in[i][j] + a2 * xm1 + b1 * ym1 + b2 * ym2;
            xm1 = in[i][j];
            ym2 = ym1;
            ym1 = y1[i][j];
        }
    }
    for (i = 0; i < w; i++) {
        yp1 = REAL(0.0);
        yp2 = REAL(0.0);
        xp1 = REAL(0.0);
        xp2 = REAL(0.0);
        for (j = h - 1; j >= 0; j--) {
            y2[i][j] = a3 * xp1 + a4 * xp2 + b1 * yp1 + b2 * yp2;
            xp2 = xp1;
            xp1 = in[i][j];
            yp2 = yp1;
            yp1 = y2[i][j];
        }
    }
    for (i = 0; i < w; i++)
        for (j = 0; j < h; j++)
            out[i][j] = c1 * (y1[i][j] + y2[i][j]);

    for (j = 0; j < h; j++) {
        tm1 = REAL(0.0);
        ym1 = REAL(0.0);
        ym2 = REAL(0.0);
        for (i = 0; i < w; i++) {
            y1[i][j] = a5 * out[i][j] + a6 * tm1 + b1 * ym1 + b2 * ym2;
            tm1 = out[i][j];
            ym2 = ym1;
            ym1 = y1[i][j];
        }
    }
    for (j = 0; j < h; j++) {
        tp1 = REAL(0.0);
        tp2 = REAL(0.0);
        yp1 = REAL(0.0);
        yp2 = REAL(0.0);
        for (i = w - 1; i >= 0; i--) {
            y2[i][j] = a7 * tp1 + a8 * tp2 + b1 * yp1 + b2 * yp2;
            tp2 = tp1;
            tp1 = out[i][j];
            yp2 = yp1;
            yp1 = y2[i][j];
        }
    }
    for (i = 0; i < w; i++)
        for (j = 0; j < h; j++)
            out[i][j] = c2 * (y1[i][j] + y2[i][j]);
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *in = random_data(W * H);
    void *out = result(zeros(W * H));
    void *y1 = zeros(W * H);
    void *y2 = zeros(W * H);
    TIME(kernel_deriche(W, H, REAL(0.25), in, out, y1, y2));
    return finish(argc, argv);
}
#endif
