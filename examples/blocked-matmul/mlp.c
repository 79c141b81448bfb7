/* out = relu(in w1) w2, each product with a blocking of its own. */
#include "blocked.h"

static const struct blocking first = {
    {MThreads1, MBlock1, innermostMBlock1},
    {KThreads1, KBlock1, innermostKBlock1},
    {NThreads1, NBlock1, innermostNBlock1},
};

static const struct blocking second = {
    {MThreads2, MBlock2, innermostMBlock2},
    {KThreads2, KBlock2, innermostKBlock2},
    {NThreads2, NBlock2, innermostNBlock2},
};

static void *first_worker(void *share)
{
    return run_share(first, share);
}

static void *second_worker(void *share)
{
    return run_share(second, share);
}

void mlp(float *out, const float *in, const float *w1, const float *w2,
         float *hidden, float *partials, int batch, int nin, int nhidden,
         int nout)
{
    blocked_matmul(
        first, first_worker,
        (struct product){hidden, in, w1, partials, batch, nhidden, nin});
    for (int i = 0; i < batch * nhidden; i++)
        hidden[i] = hidden[i] > 0 ? hidden[i] : 0;
    blocked_matmul(
        second, second_worker,
        (struct product){out, hidden, w2, partials, batch, nout, nhidden});
}
