/* What language_precision.weir computes. */

void kernel(int n, float x[n], double y[n], double single[n], double mixed[n], int whole[n])
{
    for (int i = 0; i < n; i++) {
        volatile float scaled = x[i] * 0.1f, offset = i * 0.3f;
        single[i] = scaled + offset + 1.0f / 3;
        mixed[i] = x[i] * y[i] + (float)y[i];
        whole[i] *= 1.5;
    }
}
