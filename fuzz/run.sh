#!/bin/sh
# Builds the fuzz targets under ASan and UBSan, and runs each.
#
# usage: fuzz/run.sh [TARGET...]    (default: all; `make fuzz` runs this)
#
# FUZZ_SECONDS is the time for each (600), and FUZZ_BUILD the build folder. The
# corpus grows there from run to run, and an input that fails is left there.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
build=${FUZZ_BUILD:-$root/build/fuzz}

cmake -S "$root" -B "$build" -G Ninja -DCMAKE_C_COMPILER=clang \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS="-O1 -fsanitize=fuzzer-no-link" \
    -DCTUNER_SANITIZE=address,undefined -DCTUNER_FUZZ=ON >/dev/null

if [ $# -eq 0 ]; then
    for source in "$root"/fuzz/*.c; do
        set -- "$@" "$(basename "$source" .c)"
    done
fi

status=0
for target in "$@"; do
    ninja -C "$build" --quiet "fuzz_$target"
    mkdir -p "$build/corpus/$target"
    log=$build/$target.log
    if "$build/fuzzers/fuzz_$target" -max_total_time="${FUZZ_SECONDS:-600}" \
        -max_len=4096 -timeout=120 -dict="$root/fuzz/words.dict" \
        -artifact_prefix="$build/$target-" \
        "$build/corpus/$target" "$root/fuzz/seeds/$target" >"$log" 2>&1; then
        echo "$target: $(tail -n 1 "$log")"
    else
        echo "$target: FAILED; see $log"
        status=1
    fi
done
exit $status
