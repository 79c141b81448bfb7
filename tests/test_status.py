"""ctuner status, ninja's lines, and the results of a run that has not ended."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from pools import workload
from servers import wait_for
from stores import ask, create, held_ninja, release

VALUES = [1, 3, 9, 20, 30]

# Device b fails all once the baseline is settled, and a waits until it has.
B_DIES = """
[ "$1" = 1 ] || touch settled
if [ -e settled ] && [ "$2" = b ]; then touch died; exit 1; fi
while [ -e settled ] && [ ! -e died ]; do sleep 0.02; done
"""


# Preloaded, it holds a program before it asks whether the run has started.
PAUSE = """
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int stat(const char *path, struct stat *info)
{
    if (strstr(path, "/run/started")) {
        mkdir("paused", 0777);
        while (access("resume", F_OK))
            usleep(20000);
    }
    return fstatat(AT_FDCWD, path, info, 0);
}
"""


def summary(status):
    return status["state"], status["done"], status["failed"], status["planned"]


def watch(box, *options, stdout=subprocess.PIPE, **env):
    return subprocess.Popen(
        ["ctuner", "status", "--watch", "--interval", "0.05", *options],
        cwd=box.dir,
        env=box.env | env,
        stdout=stdout,
        text=True,
    )


def test_each_state_of_a_run(box):
    create(box, VALUES)
    box.run("ctuner-gen")
    assert summary(ask(box, "status")) == ("planned", 0, 0, 5)
    with held_ninja(box, 20):
        status = ask(box, "status")
        assert summary(status) == ("running", 3, 1, 5)
        assert status["left_s"] > 0 and status["elapsed_s"] > 0
        assert status["problems"][0]["best"] == {
            "config": {"X": 9},
            "time_ms": 91,
            "speedup": pytest.approx(99 / 91, 1e-4),
            "raced": False,
        }
        assert [d["state"] for d in status["devices"]] == ["busy"]
        text = box.run("ctuner status").stdout
        assert re.match(
            r"quick: running for .*: 3 of 5 done, 1 failed; about .* left", text
        )
        for part in (
            "1 compile_failed",
            "91.0 ms",
            "X=9",
            "timing",
            "[" + "#" * 24 + " ",
        ):
            assert part in text
        assert text.isascii() and "\x1b" not in text
    status = ask(box, "status")
    assert summary(status) == ("interrupted", 3, 1, 5) and status["left_s"] is None
    box.ninja()
    status = ask(box, "status -B work", cwd="..")
    assert summary(status) == ("finished", 5, 1, 5)
    assert status["work"] == {"compiled": 0, "timed": 2}
    assert status["problems"][0]["best"]["raced"]
    assert [d["state"] for d in status["devices"]] == ["idle"]


def test_a_ninja_that_starts_during_a_look_is_not_taken_for_killed(box):
    create(box, [1, 9])
    box.write("pause.c", PAUSE)
    box.run("cc -shared -fPIC pause.c -o pause.so && ctuner-gen")
    asan = f"{box.env.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    with watch(box, "--json", LD_PRELOAD="./pause.so", ASAN_OPTIONS=asan) as watcher:
        try:
            wait_for((box.dir / "paused").exists, "the first look")
            with held_ninja(box, 9) as ninja:
                box.write("resume", "")
                assert json.loads(watcher.stdout.readline())["state"] == "running"
                release(box, ninja)
        finally:
            watcher.kill()


def test_a_report_shows_the_run_under_way_and_not_the_one_before(box):
    create(box, [1, 2])
    box.tune()
    create(box, VALUES)

    def check():
        text = box.run("ctuner report").stdout
        assert "X=9" in text and "leads so far" in text.lower() and "X=2\n" not in text
        assert ask(box, "report")["complete"] is False

    with held_ninja(box, 20):
        check()
    check()
    box.run("ctuner report -o partial.html")
    assert ask(box, "report results.json")["complete"] is True


def test_a_search_counts_its_whole_budget(box):
    create(box, range(1, 50), search={"finalists": 1, "budget": 20})
    box.run("ctuner-gen")
    assert summary(ask(box, "status")) == ("planned", 0, 0, 20)


def test_each_device_is_listed_and_one_set_aside_says_why(box):
    workload(box, range(1, 13), B_DIES, devices=["a", "b"])
    box.tune()
    a, b = ask(box, "status")["devices"]
    assert (a["device"], a["state"]) == ("a", "idle") and a["steps"] >= 12
    assert (b["device"], b["state"]) == ("b", "set_aside") and b["detail"]
    assert "set aside: " in box.run("ctuner status").stdout


def test_watch_off_a_terminal_prints_a_line_for_each_change(box):
    create(box, VALUES)
    box.run("ctuner-gen")
    with watch(box) as plain, watch(box, "--json") as lines:
        try:
            assert plain.stdout.readline().startswith("planned: 0 of 5 done")
            with held_ninja(box, 20) as ninja:
                line = next(line for line in plain.stdout if "3 of 5 done" in line)
                assert line.endswith("; best 91.0 ms, X=9\n")
                release(box, ninja)
            rest = plain.stdout.read()
            states = [json.loads(line) for line in lines.stdout]
            assert plain.wait() == lines.wait() == 0
        finally:
            plain.kill()
            lines.kill()
    assert "quick: finished" in rest and "X=30" in rest and "\x1b" not in rest
    assert summary(states[-1]) == ("finished", 5, 1, 5)
    assert [s["done"] for s in states] == sorted(s["done"] for s in states)


def read_terminal(fd, until=None):
    text = b""
    while not until or text.count(until) < 2:
        try:
            text += os.read(fd, 65536)
        except OSError:
            break
    return text


@pytest.mark.parametrize("no_color", ["", "1"])
def test_watch_on_a_terminal_redraws_within_its_width(box, no_color):
    create(box, [1, 9])
    box.run("ctuner-gen")
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, 30, 0, 0))
    with held_ninja(box, 9) as ninja:
        watcher = watch(box, stdout=theirs, TERM="xterm", NO_COLOR=no_color)
        os.close(theirs)
        text = read_terminal(ours, until=b"\x1b[J")
        release(box, ninja)
    frames = (text + read_terminal(ours)).decode().split("\x1b[J")[:-1]
    os.close(ours)
    assert watcher.wait() == 0
    assert frames[1].startswith(f"\x1b[{frames[0].count(chr(10))}A")
    shown = re.sub(r"\x1b\[\d*[A-Za-z]", "", frames[0])
    assert max(map(len, shown.splitlines())) == 29
    assert "finished" in frames[-1] and "X=9" in frames[-1]
    assert bool(re.search(r"\x1b\[\d+m", frames[-1])) != bool(no_color)


def test_ninja_says_what_it_does_and_the_best_so_far(box):
    create(box, [1, 9, 10, 30])
    box.run("ctuner-gen")
    output = box.run("ninja -j1").stdout
    assert "] compile X=10\n" in output and "] time X=1" in output
    best = re.findall("best so far: (.*)", output)
    assert (best[0], best[-1]) == ("99.0 ms, X=1", "70.0 ms, X=30")


def test_many_problems_are_cut_short_unless_asked(box):
    create(box, [1], problems=[{"N": n} for n in range(15)])
    box.run("ctuner-gen")
    assert "3 more problems" in box.run("ctuner status").stdout
    assert "N=14" in box.run("ctuner status --all").stdout


def test_bad_usage(box):
    assert "no run is set up" in box.run("ctuner status", 2).stderr
    assert "-B" in box.run("ctuner status out", 2).stderr
    assert "--interval" in box.run("ctuner status --interval 0", 2).stderr
    create(box)
    box.run("ctuner-gen && rm .ctuner/run/inputs")
    assert "run ninja" in box.run("ctuner status", 2).stderr
