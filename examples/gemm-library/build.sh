#!/bin/sh
# From tuning to a program that dispatches. Arguments go to ctuner-gen.
set -eu
cd "$(dirname "$0")"

ctuner-gen -B out/full --space full "$@"
ninja -C out/full -j64

# The fewest configurations that keep each shape within 0.93 of its best.
ctuner cover out/full --table --leave-one-out -o quick.json

# Each shape's best of those. They are compiled and screened already.
ctuner-gen -B out/quick --space quick "$@"
ninja -C out/quick -j64

ctuner export --format lookup out/quick -o out/gemm_lookup.h
cc -O3 -march=native -Iout dispatch.c plain.c -o out/dispatch
out/dispatch 64 64 64   # tuned
out/dispatch 72 160 100 # never tuned
out/dispatch 5 7 9      # no tile divides it
