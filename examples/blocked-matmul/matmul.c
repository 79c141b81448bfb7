#include "blocked.h"

static const struct blocking blocking = {
    {MThreads, MBlock, innermostMBlock},
    {KThreads, KBlock, innermostKBlock},
    {NThreads, NBlock, innermostNBlock},
};

static void *worker(void *share)
{
    return run_share(blocking, share);
}

void matmul(float *c, const float *a, const float *b, float *partials, int m,
            int n, int k)
{
    blocked_matmul(blocking, worker,
                   (struct product){c, a, b, partials, m, n, k});
}
