/* The reference: plain C checks the GPU. */
void plain_sum(float *total, const float *x, int n)
{
    double sum = 0;

    for (int i = 0; i < n; i++)
        sum += x[i];
    *total = (float)sum;
}
