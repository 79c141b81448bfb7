// A blocked transpose. The tuner defines BLOCK.
#include <benchmark/benchmark.h>

#include <numeric>
#include <vector>

static void transpose(float *to, const float *from, long n)
{
    for (long top = 0; top < n; top += BLOCK)
        for (long left = 0; left < n; left += BLOCK)
            for (long y = top; y < top + BLOCK; y++)
                for (long x = left; x < left + BLOCK; x++)
                    to[x * n + y] = from[y * n + x];
}

static void time_transpose(benchmark::State &state)
{
    const long n = state.range(0);
    std::vector<float> from(n * n), to(n * n);

    std::iota(from.begin(), from.end(), 0.0F);
    for ([[maybe_unused]] auto iteration : state) {
        transpose(to.data(), from.data(), n);
        benchmark::DoNotOptimize(to.data());
        benchmark::ClobberMemory();
    }
    // Without a time in the output, the candidate fails.
    for (long i = 0; i < n * n; i++)
        if (to[i % n * n + i / n] != from[i])
            return state.SkipWithError("wrong transpose");
}

BENCHMARK(time_transpose)->Arg(512)->Arg(2048)->Unit(benchmark::kMicrosecond);
BENCHMARK_MAIN();
