#!/bin/sh
# Format and lint checks of all C, shell and Python; `make lint` runs this.
set -eu
cd "$(dirname "$0")/.."

# Runs the command after the pattern on the sources whose names match it.
each() {
    pattern=$1
    shift
    find . \( -path './build*' -o -name .git -o -name .venv -o -name .ctuner \
        -o -path ./tests/fixtures \) \
        -prune -o -type f -regextype posix-extended -regex "$pattern" -print0 |
        xargs -0 "$@"
}

each '.*\.[ch]' clang-format --dry-run --Werror
each '.*\.(sh|bash)|\./\.ci/run' shellcheck
ruff check .
ruff format --check .
# Examples are kernels, which compile only with their parameters defined.
each '\./(core|search|backends|runtime|gen|report|tests|fuzz)/.*\.c' \
    -P "$(nproc)" -n 8 clang-tidy -p build --quiet
