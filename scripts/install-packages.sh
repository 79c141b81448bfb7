#!/bin/sh
# Installs what is missing of the named lists in scripts/packages/: those named
# pip-* into .venv, the others with apt.
#
# usage: scripts/install-packages.sh LIST...
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_debs() {
    if ! command -v apt-get >/dev/null; then
        echo "note: no apt here; going on as if the like of $1 were installed" >&2
        return
    fi
    list=$1
    set --
    while read -r package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null |
            grep -q 'ok installed' || set -- "$@" "$package"
    done <"$list"
    [ $# -gt 0 ] || return 0
    echo "installing $*"
    as_root apt-get -qq update || true # one stale source should not stop us
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "$@" </dev/null >/dev/null
}

# A copy of the list in .venv says that it is installed.
install_wheels() {
    list=$1
    shift
    installed=$venv/$(basename "$list")
    cmp -s "$list" "$installed" && return
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    echo "installing $(basename "$list" .txt) into .venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$list" "$@"
    cp "$list" "$installed"
}

for name; do
    case $name in
    # Apart, so that all other tests get the system's ninja.
    pip-ninja)
        install_wheels "$root/scripts/packages/$name.txt" \
            --upgrade --target "$venv/new-ninja"
        ;;
    pip-*) install_wheels "$root/scripts/packages/$name.txt" ;;
    *) install_debs "$root/scripts/packages/$name.txt" ;;
    esac
done
