#!/bin/sh
# Packs a build as a tree that runs from any folder, without root, on a machine
# that has nothing but glibc and a compiler.
# usage: tarball.sh BUILD_FOLDER OUTPUT_FOLDER
set -eu

build=$1
output=$2
name=ctuner-$("$build/bin/ctuner" --version | cut -d' ' -f2)-linux-$(uname -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/$name
notices=$root/share/doc/ctuner/third-party

# Keeps a bundled file's licence, and says which source it was built from.
credit() {
    package=$(dpkg-query -S "*${1#/usr}" 2>/dev/null | head -n 1 | cut -d: -f1)
    if [ -z "$package" ]; then
        echo "warning: found no licence for $1; add it before you share this" >&2
        return
    fi
    cp -L "/usr/share/doc/$package/copyright" "$notices/$package.txt" ||
        echo "warning: $package has no copyright file here" >&2
    # shellcheck disable=SC2016 # the fields are dpkg's
    dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package" |
        sed -n "1s|^|$(basename "$1"): |p" >>"$scratch/sources"
}

# Copies the libraries that a program loads, but glibc's and those we have.
bundle() {
    mkdir -p "$2"
    ldd "$1" | awk '$2 == "=>" { print $1, $3 }' >"$scratch/libraries"
    while read -r soname path; do
        case $soname in
        libc.so* | libm.so* | libdl.so* | librt.so* | libpthread.so* | *ld-linux*)
            continue
            ;;
        esac
        if [ ! -e "$root/lib/ctuner/$soname" ]; then
            cp -L "$path" "$2/$soname"
            credit "$(readlink -f "$path")"
        fi
    done <"$scratch/libraries"
}

write_notice() {
    echo "This archive holds unchanged copies of these programs and shared libraries."
    echo "You may replace any of them. Their licences are in this folder, and their"
    # shellcheck source=/dev/null
    echo "source code is that of these packages of $(. /etc/os-release && echo "$PRETTY_NAME")"
    echo "(apt-get source NAME=VERSION):"
    echo
    sort "$scratch/sources"
}

cmake --install "$build" --prefix "$root" --strip >/dev/null
mkdir -p "$notices" "$output"
: >"$scratch/sources"
# Apart, so that a worker's drivers and kernels meet few of our libraries.
bundle "$build/bin/ctuner-run" "$root/lib/ctuner"
bundle "$build/bin/ctuner-gen" "$root/lib/ctuner"
bundle "$build/bin/ctuner" "$root/lib/ctuner/report"

ninja=$(readlink -f "$(command -v ninja)")
if ldd "$ninja" >/dev/null 2>&1; then
    cp "$ninja" "$root/bin/ninja"
    credit "$ninja"
else
    echo "warning: $ninja is a script, so the archive has no ninja" >&2
fi

write_notice >"$notices/README"
if [ -d /usr/share/common-licenses ]; then
    cp -RL /usr/share/common-licenses "$notices"
fi
tar -C "$scratch" --owner=0 --group=0 --sort=name -czf "$output/$name.tar.gz" "$name"
echo "$output/$name.tar.gz"
