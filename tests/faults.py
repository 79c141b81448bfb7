"""Kills parts of a running build, and holds the next run to account."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

TILES = [1, 3, 4, 5, 7]

# A word of the command lines to choose from.
VICTIMS = {
    "ninja": ["ninja -j64"],
    "edge": [
        "--refresh",
        *(
            f"run {verb}"
            for verb in "compile start propose time recheck race collect".split()
        ),
    ],
    "worker": ["run worker"],
    "keeper": ["run keep"],
    "compiler": ["./cc ", "gcc ", "cc1 ", "collect2 ", "/ld ", "as --"],
}
KINDS = [*VICTIMS, "everything", "ctrl-c"]
SURVIVABLE = ["worker", "keeper", "compiler"]


def start_ninja(box, cwd="."):
    return subprocess.Popen(
        ["ninja", "-j64"],
        cwd=box.dir / cwd,
        env=box.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=as_in_a_terminal,
    )


def as_in_a_terminal():
    os.setpgrp()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def finish(ninja):
    output = ninja.communicate(timeout=1000)[0]
    assert "Sanitizer" not in output, output
    return output


def assert_all_end(box):
    for _ in range(30000):
        if not box.processes():
            return
        time.sleep(0.01)
    raise AssertionError(f"these outlived ninja: {box.processes()}")


def strike(box, ninja, kind, dice):
    """False if there is no such process just now."""
    if kind == "ctrl-c":
        os.killpg(ninja.pid, signal.SIGINT)
        return True
    alive = box.processes()
    pids = list(alive)
    if kind != "everything":
        pids = [p for p in pids if any(word in alive[p] for word in VICTIMS[kind])]
        pids = pids and [dice.choice(pids)]
    struck = False
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            struck = True
    return struck


def kill_a_run(project, kinds, dice):
    """Strikes from a moment after some edge has ended, so that kills spread over
    the run however fast the machine is. Gives the kinds that struck, and
    whether ninja succeeded all the same."""
    box = project.box
    share = dice.uniform(-0.15, 0.8)
    ninja = start_ninja(box)
    while share > 0 and (line := ninja.stdout.readline()):
        progress = re.match(r"\[(\d+)/(\d+)] (?!plan)", line)
        if progress and int(progress[1]) >= share * int(progress[2]):
            break
    struck = []
    time.sleep(dice.expovariate(1 / 0.01))
    for _ in range(20_000):
        kind = dice.choice(kinds)
        if ninja.poll() is not None:
            break
        if strike(box, ninja, kind, dice):
            struck.append(kind)
            if kind not in SURVIVABLE or len(struck) == 3:
                break
        time.sleep(dice.expovariate(1 / 0.01))
    finish(ninja)
    return struck, ninja.returncode == 0


def stored(project):
    """How many of each step the store holds, by key."""
    steps = {"compiles": Counter(), "timings": Counter()}
    for key, record in project.records():
        if "artifact" in record or record.get("status") == "compile_failed":
            steps["compiles"][key] += 1
        elif "ms" in record or ("status" in record and "outputs" not in record):
            steps["timings"][key] += 1
    return steps


def recover(project, tiles=TILES):
    """The next run does what the store lacks and no more, and is right. Then
    every step is stored once, so the results vouch for every record."""
    compiles, timings = len(tiles) + 1, len(tiles) - 1
    assert_all_end(project.box)
    project.take_work()
    before = stored(project)
    results = project.box.ninja()
    done = project.take_work()
    after = stored(project)

    project.check(results, tiles)
    assert len(done.compiled) == compiles - len(before["compiles"]), done
    assert results["work"]["timed"] == timings - len(before["timings"]), results
    assert len(done.timed) <= results["work"]["timed"], done
    assert list(after["compiles"].values()) == [1] * compiles
    assert list(after["timings"].values()) == [1] * timings
    assert project.box.processes() == {}


def assert_only_work_in_flight_was_lost(project, before, kills):
    """Of the compiles since `before`: one a core, the baseline's, and one a kill.
    Of the records before it, none."""
    done, now = project.take_work(), stored(project)
    kept = len(now["compiles"]) - len(before["compiles"])
    assert len(done.compiled) - kept <= len(os.sched_getaffinity(0)) + kills, done
    for step in now:
        assert before[step].keys() <= now[step].keys()


def forget(project):
    """Empties the store of all but what it knows of this machine."""
    for name in ("logs", "artifacts"):
        shutil.rmtree(Path(project.box.cache, "v1", name), ignore_errors=True)
    project.take_work()
    project.box.run("ctuner-gen")


def kill_and_recover(project, kinds, runs, dice):
    """From an empty store, up to so many runs with kills, then one in peace.
    Gives the kinds that struck."""
    search = {"strategy": dice.choice(["grid", "genetic"]), "budget": len(TILES)}
    project.set(search=search | {"finalists": 1})
    forget(project)
    struck = []
    for _ in range(runs):
        before = stored(project)
        kills, succeeded = kill_a_run(project, kinds, dice)
        struck += kills
        assert_all_end(project.box)
        assert_only_work_in_flight_was_lost(project, before, len(kills))
        if succeeded:
            break
    recover(project)
    return struck
