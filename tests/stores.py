"""A quick project whose times are exact, and whose steps write down their calls."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

from servers import wait_for

COMPILE = """#!/bin/sh
echo "compile $1" >>"$CALLS"
[ "$1" != 3 ] || { echo "no threes" >&2; exit 1; }
echo "$1 $(cat scale)" >"$2"
"""

# Candidate X takes (100 - X) * scale ms. $HOLD waits while the file `hold` exists.
BENCH = """#!/bin/sh
read -r x scale <"$1"
echo "run $x" >>"$CALLS"
while [ "$x" = "$HOLD" ] && [ -e hold ]; do sleep 0.02; done
echo "time: $(((100 - x) * scale))"
"""


def create(box, values=(1, 2, 3, 9), scale=1, folder=".", **keys):
    """X=3 does not compile; the highest X wins."""
    box.env["CALLS"] = str(box.root / "calls")
    box.write(f"{folder}/compile", COMPILE, executable=True)
    box.write(f"{folder}/bench", BENCH, executable=True)
    box.write(f"{folder}/scale", f"{scale}\n")
    spec = {
        "name": "quick",
        "backend": "command",
        "inputs": ["scale"],
        "compile": ["./compile", "{X}", "{artifact}"],
        "run": ["./bench", "{artifact}"],
        "metric": {"regex": r"time: (\S+)"},
        "measure": {"warmup": 0, "samples": 1},
        "search": {"finalists": 1},
        "parameters": {"X": list(values)},
        "baseline": {"X": 1},
        "timeouts": {"run": 900},  # a held candidate must outlast any test
    }
    box.write(f"{folder}/ctuner.json", spec | keys)


def calls(box):
    path = box.root / "calls"
    return path.read_text().splitlines() if path.exists() else []


def take_calls(box):
    """The X of each compile, and of each candidate that ran, since last asked."""
    lines = [line.split() for line in calls(box)]
    (box.root / "calls").unlink(missing_ok=True)
    return (
        sorted(int(x) for step, x in lines if step == "compile"),
        sorted({int(x) for step, x in lines if step == "run"}),
    )


def ask(box, command, status=0, **env):
    return json.loads(box.run(f"ctuner {command} --json", status, **env).stdout)


@contextmanager
def held_ninja(box, x):
    """A ninja that is stuck in candidate `x` until `release`."""
    box.write("hold", "")
    ninja = subprocess.Popen(
        ["ninja", "-j1"],
        cwd=box.dir,
        env=box.env | {"HOLD": str(x)},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        wait_for(lambda: f"run {x}" in calls(box), "the held candidate")
        yield ninja
    finally:
        if ninja.poll() is None:
            os.killpg(ninja.pid, signal.SIGKILL)
        ninja.wait()
        (box.dir / "hold").unlink(missing_ok=True)


def release(box, ninja):
    (box.dir / "hold").unlink()
    assert ninja.wait(timeout=120) == 0


def records(store):
    """The lines of each log, by its name."""
    return {
        path.name: set(path.read_bytes().split(b"\n")) - {b""}
        for path in store.glob("v1/logs/*/*")
    }


def artifacts(store):
    return sorted(store.glob("v1/artifacts/*/*"))


def count(logs):
    return sum(len(lines) for lines in logs.values())
