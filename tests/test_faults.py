"""After any fault the next run is right, and redoes only what was lost."""

import os
import random
import shutil
import signal
import struct
import subprocess
import time

import pytest
from faults import (
    KINDS,
    TILES,
    assert_all_end,
    finish,
    forget,
    kill_and_recover,
    recover,
    start_ninja,
    stored,
)
from sandbox import Sandbox, work
from watched import Project


@pytest.fixture
def project(box):
    return Project(box).create(TILES)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    project = Project(Sandbox(tmp_path_factory.mktemp("tuned"))).create(TILES)
    project.check(project.box.tune(), TILES)
    return project


@pytest.mark.parametrize("kind", KINDS)
def test_a_kill(project, kind):
    dice = random.Random(kind)
    assert any(kill_and_recover(project, [kind], 2, dice) for _ in range(20))


def await_launch(box, ninja, tile):
    launches = box.root / "launches"
    launches.touch()
    while f" {tile} " not in launches.read_text() and ninja.poll() is None:
        time.sleep(0.005)


def test_a_run_that_starts_on_the_heels_of_a_killed_one(project):
    project.box.run("ctuner-gen")
    ninja = start_ninja(project.box)
    await_launch(project.box, ninja, 3)
    ninja.kill()
    project.check(project.box.ninja(), TILES)
    finish(ninja)
    recover(project)


@pytest.mark.parametrize("edge", ["ctuner-gen --refresh 0", "ctuner-run start 0"])
def test_an_edge_whose_ninja_died_as_it_began_does_nothing(project, edge):
    """Else its new parent, which may never end, would own the folder."""
    box = project.box
    box.run("ctuner-gen")
    owner = (box.dir / ".ctuner/owner").read_bytes()
    ninjas_end, output = os.pipe()
    os.close(ninjas_end)
    subprocess.run(edge.split(), cwd=box.dir, env=box.env, stdout=output, check=False)
    os.close(output)
    assert (box.dir / ".ctuner/owner").read_bytes() == owner
    assert project.take_work().compiled == []


def test_ctrl_c_just_after_a_new_plan_spares_build_ninja(project):
    box = project.box
    box.run("ctuner-gen")
    script = '#!/bin/sh\nctuner-gen "$@" && kill -INT $PPID && exec sleep 99\n'
    project.edit("scale.c", "// END", "// Edited.")
    box.write("gen", script, executable=True)
    project.edit("build.ninja", "ctuner_gen = ", "ctuner_gen = ./gen\nunused = ")
    assert "interrupted" in finish(start_ninja(box))
    recover(project)


def test_ctrl_c_ends_a_kernel_that_hangs_and_blames_no_one(project):
    box = project.box
    project.set_tiles([1, 4, 9])
    box.run("ctuner-gen")
    box.env["HANG"] = "1"
    ninja = start_ninja(box)
    await_launch(box, ninja, 9)
    ninja.send_signal(signal.SIGINT)
    assert "interrupted" in finish(ninja)
    assert_all_end(box)
    del box.env["HANG"]
    project.check(box.ninja(), [1, 4, 9])


@pytest.mark.parametrize(
    ("size", "env"),
    [
        (9_000, {}),
        pytest.param(60_000, {}, marks=pytest.mark.heavy),
        pytest.param(100_000, {}, marks=pytest.mark.heavy),
        pytest.param(2**40, {"LAST_WRITE": '"heats"'}, id="race"),
        pytest.param(2**40, {"LAST_WRITE": '"reused"'}, id="results"),
    ],
)
def test_a_disk_that_fills_up(project, size, env):
    box = project.box
    project.preload()
    forget(project)
    room = box.write("../room", struct.pack("l", size))
    assert "No space left" in box.run("ninja -j64", 1, ROOM=str(room), **env).output
    recover(project)
    assert not list(box.root.rglob("*.tmp"))


def test_a_compiler_that_cannot_write_blames_no_candidate(project):
    project.box.run("ctuner-gen")
    project.box.ninja(status=1, BEFORE='[ "$what" = probe ] || ulimit -f 4')
    assert len(stored(project)["compiles"]) <= 1
    recover(project)


def truncate(data, dice):
    return data[: dice.randrange(len(data))]


def flip(data, dice):
    at = dice.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :]


def empty(data, dice):
    return b""


def lines(path):
    return set(path.read_bytes().split(b"\n"))


@pytest.mark.parametrize("damage", [truncate, flip, empty])
def test_a_damaged_log(box, tuned, damage):
    project = Project(box).copy(tuned)
    dice = random.Random(damage.__name__)
    for path in sorted(box.cache.glob("v1/logs/*/*")):
        before = lines(path)
        path.write_bytes(damage(path.read_bytes(), dice))
        lost = before - lines(path)
        # One at a time: the first compile to end stores a lost list of headers
        # again, which spares only those that have not begun.
        box.run("ninja -j1")
        done = project.take_work()
        project.check(box.results(), TILES)
        assert len(done.compiled) <= len(lost)
        assert len(done.timed) <= sum(b'"ms"' in x or b'"status"' in x for x in lost)
    assert work(box.ninja()) == (0, 0)
    assert project.take_work().launches == 0


@pytest.mark.parametrize("damage", [truncate, flip, empty])
def test_a_damaged_artifact_is_built_again_only_to_run_it(box, tuned, damage):
    project = Project(box).copy(tuned)
    dice = random.Random(damage.__name__)
    artifacts = sorted(box.cache.glob("v1/artifacts/*/*"))
    memos = [path for path in box.cache.glob("v1/memo/*") if path.stat().st_size]
    for path in dice.sample(artifacts, 2) + memos:
        path.write_bytes(damage(path.read_bytes(), dice))
    project.check(box.ninja(), TILES)
    assert project.take_work()[:2] == ([], [])
    project.set(problems=[{"N": 11}])
    project.check(box.ninja(), TILES)
    assert len(project.take_work().compiled) == 2
    box.run("ctuner cache verify")


@pytest.mark.parametrize("damage", [truncate, flip, empty])
def test_a_damaged_build_folder(box, tuned, damage):
    project = Project(box).copy(tuned)
    dice = random.Random(damage.__name__)
    for path in sorted([*box.dir.glob(".ctuner/**/*"), box.dir / "results.json"]):
        if path.is_file() and path.stat().st_size:
            path.write_bytes(damage(path.read_bytes(), dice))
    project.check(box.tune(), TILES)
    assert project.take_work().launches == 0


# Each makes TILE 2 wrong, where it was right.
EDITS = {
    "header": ("late/factor.h", "echo '#undef WRONG\n#define WRONG 2' >>late/factor.h"),
    "shadow": ("early/factor.h", "sed 's/WRONG 3/WRONG 2/' late/* >early/factor.h"),
    "source": ("scale.c", "sed -i 's/== WRONG/== 2/' scale.c"),
    "compiler": ("cc", "sed -i 's/^gcc /gcc -DWRONG=2 /' cc"),
}


@pytest.mark.parametrize("moment", ["BEFORE", "AFTER"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_during_a_compile(box, tuned, edit, moment):
    project = Project(box).copy(tuned)
    name, command = EDITS[edit]
    path = box.dir / name
    original = path.read_text() if path.exists() else None
    (box.dir / "early").mkdir()
    project.set_tiles([1, 2, 4])
    hook = f'if [ "$what" = 2 ] && mkdir ../once 2>&-; then {command}; fi'
    box.run("ninja -j64", None, **{moment: hook})

    assert (box.root / "once").exists()
    project.check(box.ninja(), [1, 2, 4], wrong=2)
    path.unlink() if original is None else path.write_text(original)
    project.check(box.ninja(), [1, 2, 4])


def test_an_edit_that_is_undone_before_the_compile_ends(box, tuned):
    project = Project(box).copy(tuned)
    project.set_tiles([1, 2, 4])
    edit = '[ "$what" = 2 ] && mkdir ../once 2>&- && sed -i.old s/3/2/ late/factor.h'
    undo = "mv late/factor.h.old late/factor.h 2>&- || true"
    project.check(box.ninja(BEFORE=edit, AFTER=undo), [1, 2, 4])
    assert project.take_work().compiled == [2, 2]


def test_a_compiler_that_is_only_touched_costs_the_step_in_flight(box, tuned):
    project = Project(box).copy(tuned)
    project.set_tiles([1, 2, 4])
    touch = '[ "$what" = 2 ] && mkdir ../once 2>&- && touch cc'
    project.check(box.ninja(BEFORE=touch), [1, 2, 4])
    assert project.take_work()[:2] == ([2, 2], [2])

    project.set(problems=[{"N": 11}])
    project.edit(
        "plain.c", "{\n", '{\nint system(); system("mkdir ../2 && touch cc");\n'
    )
    project.check(box.ninja(), [1, 2, 4])


@pytest.mark.parametrize("second", [".", "../other"])
def test_two_runs_at_once_do_each_step_once(project, second):
    box = project.box
    box.run("ctuner-gen")
    if second != ".":
        shutil.copytree(box.dir, box.dir / second)
    for ninja in [start_ninja(box), start_ninja(box, second)]:
        output = finish(ninja)
        assert ninja.returncode == 0, output
    done = project.take_work()
    assert (done.compiled, done.timed) == ([*TILES, "plain"], [3, 4, 7])
    assert (
        box.results()["problems"][0]["best"]
        == (box.results(second)["problems"][0]["best"])
    )
    recover(project)
