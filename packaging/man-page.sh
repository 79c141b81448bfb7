#!/bin/sh
# usage: man-page.sh OUTPUT.SECTION.gz SUMMARY SOURCE...
set -eu

output=$1
summary=$2
shift 2
page=$(basename "$output" .gz)
roff=${output%.gz}

awk -f "$(dirname "$0")/scdoc.awk" -v page="${page%.*}(${page##*.})" \
    -v summary="$summary" "$@" >"$roff.scd"
scdoc <"$roff.scd" >"$roff"
gzip -9nf "$roff"
rm "$roff.scd"
