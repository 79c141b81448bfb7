#!/bin/sh
# Renews ../assets/support.ptx. Needs nvcc.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

nvcc -ptx -arch=compute_75 -fmad=false support.cu -o "$work/raw.ptx"
{
    echo "// Made by ../kernels/make-ptx.sh. Do not edit."
    echo "// Sources: $(cat flags.h compare.cuh support.cu | sha256sum | cut -c1-16)"
    # The code needs nothing new, so it claims a version that old drivers take.
    sed -e '/^\/\//d' -e '/^$/d' -e 's/^\.version .*/.version 6.0/' \
        -e 's/^\.target .*/.target sm_50/' "$work/raw.ptx"
} >"$work/support.ptx"
ptxas -arch=sm_75 "$work/support.ptx" -o "$work/support.cubin"
cp "$work/support.ptx" ../assets/support.ptx
