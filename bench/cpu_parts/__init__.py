"""What the benchmarks on a CPU share."""
