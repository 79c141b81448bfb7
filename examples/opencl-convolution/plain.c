/* The reference: plain C checks the device. */
void plain_convolve(float *out, const float *in, const float *filter, int width,
                    int height)
{
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            double sum = 0;

            for (int fy = 0; fy < FILTER; fy++)
                for (int fx = 0; fx < FILTER; fx++)
                    sum +=
                        (double)in[(y + fy) * (width + FILTER - 1) + x + fx] *
                        filter[fy * FILTER + fx];
            out[y * width + x] = (float)sum;
        }
    }
}
