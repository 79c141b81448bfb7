/* Distinct binaries of one speed. The one whose ID is `planted` does `cut`
 * percent less work. Each launch takes about 0.1 ms. */
int identity = ID;

enum {
    LANES = 8,
    STEPS = 40000
};

static int share(int work, int planted, int cut)
{
    return identity == planted ? work / 100 * (100 - cut) : work;
}

/* Bound by the latency of multiply-adds, which converge on 1. */
void compute(float *out, const float *in, int n, int planted, int cut)
{
    float x[LANES];

    for (int lane = 0; lane < LANES; lane++)
        x[lane] = in[lane % n];
    for (int step = share(STEPS, planted, cut); step > 0; step--)
        for (int lane = 0; lane < LANES; lane++)
            x[lane] = x[lane] * 0.5F + 0.5F;
    for (int lane = 0; lane < LANES; lane++)
        out[lane] = x[lane] + in[lane];
}

/* Bound by the last cache: one load for each line. No input reaches 2. */
void stream(float *out, const float *in, int n, int planted, int cut)
{
    int end = share(n, planted, cut), large = 0;

    for (int i = 0; i < end; i += 16)
        large += in[i] >= 2;
    for (int lane = 0; lane < LANES; lane++)
        out[lane] = in[lane] + (float)large;
}
