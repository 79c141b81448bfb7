"""A small C project whose compiler and kernel each write down their calls, so
that a test sees the work that was done, not the work that was reported."""

import json
import shutil
from itertools import groupby
from typing import NamedTuple

BASELINE = 1

# The first line of what ctuner compiles defines TILE, but in the reference.
COMPILER = """#!/bin/sh
what=probe
for word; do
    shift
    case $word in
    *ctuner-source.c) read -r _ _ what <"$word" ;;
    -march=native) word=${NATIVE:-$word} ;;
    esac
    set -- "$@" "$word"
done
echo "$what" >>../compiles
eval "$BEFORE"
gcc "$@" || exit
eval "$AFTER"
"""

KERNEL = """
#include <factor.h>
#if TILE == 8
#include "eight.h"
#endif
#if TILE == 5
#error no such tile
#endif
char *getenv(const char *);
int open(const char *, int, ...), dprintf(int, const char *, ...);
int close(int), getpid(void), pause(void);

static void note(int n)
{
    int log = open(getenv("LAUNCHES"), 02101, 0666);

    dprintf(log, "%d %d %d\\n", getpid(), TILE, n);
    close(log);
}

void scale(float *out, const float *in, int n)
{
    static int noted;

    if (!noted)
        note(n);
    noted = 1;
    for (int i = 0; i < n; i++)
        out[i] = FACTOR * in[i];
    for (volatile int i = 0; i < (TILE == FAST ? 0 : 2000 * TILE); i++)
        continue;
    if (TILE == WRONG)
        out[0]++;
    if (TILE == 7)
        __builtin_trap();
    if (TILE == 9 && getenv("HANG"))
        pause();
    // END
}
"""

PLAIN = """
void scale(float *out, const float *in, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = 2 * in[i];
}
"""

# Preloaded, it stands for another processor, for $MEMORY bytes of memory, or for
# a disk that fills up: all processes draw on the count of bytes in the file
# $ROOM, which runs out early in a write that holds the text $LAST_WRITE.
MACHINE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

FILE *fopen(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    int is_cpu = getenv("CPUINFO") && !strcmp(path, "/proc/cpuinfo");

    return next(is_cpu ? getenv("CPUINFO") : path, mode);
}

int mprotect(void *start, size_t size, int access)
{
    if (getenv("MEMORY") && size > atol(getenv("MEMORY")))
        return errno = ENOMEM, -1;
    return syscall(SYS_mprotect, start, size, access);
}

ssize_t write(int fd, const void *data, size_t size)
{
    struct stat file;

    if (getenv("ROOM") && !fstat(fd, &file) && S_ISREG(file.st_mode)) {
        int counter = open(getenv("ROOM"), O_RDWR);
        long *room = mmap(0, 8, PROT_WRITE, MAP_SHARED, counter, 0);
        const char *last = getenv("LAST_WRITE");

        if (last && *room > 0 && memmem(data, size, last, strlen(last)))
            *room = size / 2;

        long left = __sync_fetch_and_sub(room, size);
        munmap(room, 8);
        close(counter);
        if (left <= 0)
            return errno = ENOSPC, -1;
        size = size < left ? size : left;
    }
    return syscall(SYS_write, fd, data, size);
}
"""


class Work(NamedTuple):
    compiled: list  # a TILE, or "plain", for each call of the compiler
    timed: list  # a TILE for each new timing, but for the baseline's
    probes: int  # questions to the compiler
    launches: int  # of any kind, races too


class Project:
    """TILE 5 does not compile and 7 crashes; factor.h names one that is wrong,
    and one that is far faster than the rest."""

    def __init__(self, box):
        self.box = box
        box.env["LAUNCHES"] = str(box.root / "launches")
        # A keeper that is killed cannot remove its scratch folder.
        box.env["TMPDIR"] = str(box.root)

    def create(self, tiles):
        self.box.write("cc", COMPILER, executable=True)
        self.box.write("scale.c", KERNEL)
        self.box.write("plain.c", PLAIN)
        self.box.write("eight.h", "")
        self.plant(fast=4, wrong=3)
        self.box.spec(
            backend="c",
            source="scale.c",
            kernel="scale",
            compiler="./cc",
            flags=["-Iearly", "-Ilate"],
            problems=[{"N": 10}],
            parameters={"TILE": tiles, "UNUSED": [0]},
            baseline={"TILE": BASELINE},
            arguments=[
                {"name": "out", "type": "f32", "size": "N", "role": "out"},
                {"name": "in", "type": "f32", "size": "N"},
                {"name": "n", "type": "i32", "value": "N"},
            ],
            reference={"source": "plain.c"},
            search={"finalists": 1},
            timeouts={"compile": 900, "run": 900},
        )
        return self

    def copy(self, other):
        """Takes the other's folder, with its build, and its store."""
        shutil.copytree(other.box.dir, self.box.dir, dirs_exist_ok=True)
        shutil.copytree(other.box.cache, self.box.cache)
        return self

    def plant(self, fast, wrong, path="late/factor.h"):
        text = f"#define FACTOR 2\n#define FAST {fast}\n#ifndef WRONG\n"
        self.box.write(path, f"{text}#define WRONG {wrong}\n#endif\n")

    def edit(self, name, old, new):
        path = self.box.dir / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def spec(self):
        return json.loads((self.box.dir / "ctuner.json").read_text())

    def set(self, **keys):
        self.box.spec(self.spec(), **keys)

    def set_tiles(self, tiles):
        self.set(parameters={"TILE": tiles, "UNUSED": [0]})

    def preload(self):
        self.box.write("../machine.c", MACHINE)
        self.box.run("gcc -shared -fPIC -o machine.so machine.c", cwd="..")
        options = self.box.env.get("ASAN_OPTIONS", "")
        self.box.env["ASAN_OPTIONS"] = f"{options}:verify_asan_link_order=0"
        self.box.env["LD_PRELOAD"] = str(self.box.root / "machine.so")

    def take_lines(self, name):
        path = self.box.root / name
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return lines

    def take_work(self):
        """What was done since the last call. A new timing starts with a check
        in a process of its own; in any other, the baseline runs too."""
        calls = self.take_lines("compiles")
        launches = (line.split() for line in self.take_lines("launches"))
        # Processes take turns, and a later one may get the same number.
        by_process = [
            [int(tile) for _, tile, _ in lines]
            for _, lines in groupby(launches, key=lambda line: line[0])
        ]
        alone = [tiles[0] for tiles in by_process if len(tiles) == 1]
        return Work(
            compiled=sorted(int(call) for call in calls if call.isdigit())
            + ["plain" for call in calls if "plain" in call],
            timed=sorted(tile for tile in alone if tile != BASELINE),
            probes=calls.count("probe"),
            launches=len(by_process),
        )

    def records(self):
        """The whole lines of the store's logs, as (key, record)."""
        found = []
        for path in sorted(self.box.cache.glob("v1/logs/*/*")):
            for line in path.read_text(errors="replace").splitlines():
                try:
                    if line[-18:-16] == "} ":
                        found.append((line[:32], json.loads(line[33:-17])))
                except ValueError:
                    continue
        return found

    def check(self, results, tiles, fast=4, wrong=3):
        """That every verdict, and the winner, is the true one."""
        failures = {wrong: "wrong_result", 5: "compile_failed", 7: "run_failed"}
        for problem in results["problems"]:
            found = {c["config"]["TILE"]: c["status"] for c in problem["candidates"]}
            assert found == {tile: failures.get(tile, "ok") for tile in tiles}, problem
            assert problem["best"]["config"]["TILE"] == fast, problem
