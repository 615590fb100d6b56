/* Names: inner declarations hide outer ones of other types, and some are spelled
   like keywords of the kernel language or like what generated code declares. */
void kernel(int n, int m, double map[n], double var[n], double result[1])
{
    double i = 0.5, int64_t = 2.0, status = 3.0, workspace = 4.0, omp_get_thread_num = 5.0;
    for (int i = 0; i < n; i++) {
        int size = m;
        {
            double m = map[i], n = size;
            int i = 7, i_1 = 8;
            status += m * n + i + i_1;
        }
        var[i] = status * int64_t + workspace + omp_get_thread_num + m;
    }
    result[0] = i;
}
