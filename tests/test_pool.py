"""Leases, warm workers and pools of devices on this machine."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from pools import (
    AWAIT_ASIDE,
    assert_no_overlap,
    await_no_process,
    calls,
    statuses,
    workload,
)
from servers import wait_for

TOGETHER = (
    "(cd a && ctuner-gen && ninja -j64) & first=$!; "
    "(cd b && ctuner-gen && ninja -j64) && wait $first"
)


def test_two_runs_never_share_a_device(box):
    # No candidate ends until both devices are in use.
    lines = """: >../$2.met
    until [ $((ms % 10)) = 0 ] || [ -e ../gpu0.met -a -e ../gpu1.met ]; do
        sleep 0.02
    done
    sleep 0.005"""
    for folder, first in (("a", 10), ("b", 20)):
        values = range(first, first + 6)
        workload(box, values, lines, folder, devices=["gpu0", "gpu1"])
    box.run(TOGETHER)
    for device in ("gpu0", "gpu1"):
        assert_no_overlap([line for line in calls(box) if line[1] == device])
    await_no_process(box)


def test_on_a_cpu_nothing_runs_beside_a_timing(box):
    log = box.root / "calls.log"
    compile_ = f'echo + cc >>"{log}"; sleep 0.02; echo - cc >>"{log}"; echo $1 >"$2"'
    one_core = f"cpu://{min(os.sched_getaffinity(0))}"
    for folder, first, device in (("a", 10, "cpu"), ("b", 20, one_core)):
        box.write(f"{folder}/cc.sh", compile_)
        keys = {"compile": ["sh", "cc.sh", "{X}", "{artifact}"], "devices": [device]}
        workload(box, range(first, first + 6), "sleep 0.005", folder, **keys)
    box.run(TOGETHER)
    compiles = timings = 0
    for sign, what, *_ in calls(box):
        step = 1 if sign == "+" else -1
        compiles += step * (what == "cc")
        timings += step * (what != "cc")
        assert timings == 0 or (timings, compiles) == (1, 0)
    assert sum(line[:2] == ["+", "cc"] for line in calls(box)) == 12


def test_four_devices_all_work_with_one_worker_each(box):
    devices = ["a", "b", "c", "d"]
    # No candidate ends until one has started on each.
    meet = """echo "$2 $TMPDIR" >>workers.log
    if [ $1 != 10 ]; then
        : >$2.met
        until [ -e a.met -a -e b.met -a -e c.met -a -e d.met ]; do sleep 0.02; done
    fi"""
    workload(box, range(10, 22), meet, devices=devices, timeouts={"run": 60})
    (problem,) = box.tune()["problems"]
    assert set(statuses(problem).values()) == {"ok"}
    workers = set((box.dir / "workers.log").read_text().splitlines())
    assert sorted(line.split()[0] for line in workers) == devices
    await_no_process(box)
    assert not any(os.path.exists(line.split(maxsplit=1)[1]) for line in workers)


def test_a_slow_card_hides_no_winner(box):
    lines = "case $2 in slow*) ms=$((ms * 3));; esac; sleep 0.005"
    devices = ["fast", "slow1", "slow2", "slow3"]
    workload(box, range(100, 84, -1), lines, devices=devices)
    (problem,) = box.tune()["problems"]
    assert problem["best"]["config"] == {"X": 85}
    assert problem["best"]["speedup"] == pytest.approx(100 / 85, rel=1e-3)
    ranked = sorted(problem["candidates"], key=lambda each: each["time_ms"])
    assert [each["config"]["X"] for each in ranked] == list(range(85, 101))


@pytest.mark.parametrize("death", ["exit 1", "kill -KILL $$"])
@pytest.mark.parametrize("calls_before", [0, 4])
def test_a_dying_device_is_set_aside(box, death, calls_before):
    lines = f"""if [ $2 = bad ]; then
        [ $(grep -c '^- bad' "$3") -lt {calls_before} ] || {death}
    elif [ $1 != 30 ]; then
        {AWAIT_ASIDE}
    fi"""
    workload(box, range(30, 10, -1), lines, devices=["bad", "good"])
    results = box.tune()
    (problem,) = results["problems"]
    assert set(statuses(problem).values()) == {"ok"}
    assert problem["best"]["config"] == {"X": 11}
    assert any("bad was set aside" in warning for warning in results["warnings"])


def test_a_baseline_that_fails_everywhere_blames_no_device(box):
    workload(box, [2, 1], "exit 1", devices=list("abcde"))
    results = box.tune(status=1)
    assert statuses(results["problems"][0])[2] == "run_failed"
    assert len({line[1] for line in calls(box)}) == 3
    assert not results["warnings"]


def test_a_deadly_candidate_costs_no_device(box):
    workload(box, [4, 3, 2, 1], "[ $1 != 2 ] || kill -KILL $$", devices=list("abc"))
    results = box.tune()
    expected = {1: "ok", 2: "not_measured", 3: "ok", 4: "ok"}
    assert statuses(results["problems"][0]) == expected
    assert not any("set aside" in warning for warning in results["warnings"])


def test_a_drifting_device_is_set_aside(box):
    # Once both have a candidate, the first to get a third one is slow for good.
    lines = """if [ $1 != 100 ]; then
        echo $1 >>$2.met
        until [ -e a.met -a -e b.met ]; do sleep 0.02; done
        [ $(sort -u $2.met | wc -l) -lt 3 ] || ln -sT $2 hot 2>/dev/null
    fi
    [ "$(readlink hot)" != $2 ] || ms=$((ms * 3))"""
    workload(box, range(100, 84, -1), lines, devices=["a", "b"], timeouts={"run": 60})
    results = box.tune()
    (problem,) = results["problems"]
    assert set(statuses(problem).values()) == {"ok"}
    assert problem["best"]["config"] == {"X": 85}
    assert problem["best"]["time_ms"] == pytest.approx(85)
    hot = os.readlink(box.dir / "hot")
    assert f"{hot} was set aside: its baseline drifted by 200%" in results["warnings"]


@pytest.mark.parametrize(
    ("trigger", "percent"), [(95, 50), (97, 110), (93, 110), (93, 300)]
)
def test_a_change_of_speed_hides_no_winner(box, trigger, percent):
    # It comes between two readings of the baseline, just as `trigger` starts.
    lines = f"""[ $1 != {trigger} ] || : >changed
    [ ! -e changed ] && ms=${{ms}}00 || ms=$((ms * {percent}))"""
    workload(box, [100, 99, 93, 95, 97, 98], lines)
    results = box.tune()
    assert results["problems"][0]["best"]["config"] == {"X": 93}
    assert any("drifted" in warning for warning in results["warnings"])
    assert box.ninja()["problems"][0]["best"] == results["problems"][0]["best"]


def test_each_kind_gets_a_winner(box):
    kinds = {"a0": "Ant", "a1": "Ant", "b0": "Bee"}
    lines = "[ $2 != b0 ] || ms=$((10 - ms))"
    workload(box, [2, 1, 3], lines, devices=["unused"], device_kind=kinds)
    problems = box.tune("--devices=a0,a1,b0")["problems"]
    winners = {each["device"]: each["best"]["config"]["X"] for each in problems}
    assert winners == {"Ant": 1, "Bee": 3}


@pytest.mark.parametrize("victim", ["ninja", "ctuner-run worker", "ctuner-run keep"])
def test_a_kill_leaves_nothing_and_blames_nobody(box, victim):
    lines = "if [ $1 = 1 ] && mkdir once; then setsid sleep 600 & wait; fi"
    workload(box, [2, 1], lines, timeouts={"run": 600})
    box.run("ctuner-gen")
    quiet = {"stdout": subprocess.DEVNULL, "cwd": box.dir, "env": box.env}
    with subprocess.Popen(["ninja", "-j64"], **quiet) as ninja:
        wait_for(lambda: "sleep 600 " in box.processes().values(), "the candidate")
        for pid, line in box.processes().items():
            if line.split("/")[-1].startswith(victim) or f"/{victim} " in line[:200]:
                if victim != "ctuner-run worker" or " keep " not in line:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                    # A keeper's guard has its name, and one of them must clean up.
                    if victim == "ctuner-run keep":
                        break
        ninja.wait(60)
    await_no_process(box)
    (problem,) = (box.ninja() if victim == "ninja" else box.results())["problems"]
    assert statuses(problem) == {1: "ok", 2: "ok"}


@pytest.mark.parametrize("named", ["absent", "../relative"])
def test_commands_get_a_temporary_folder_whatever_tmpdir_is(box, named):
    (box.root / "relative").mkdir()
    workload(box, [2, 1], 'echo "$TMPDIR" >used.log; : >"$TMPDIR/file" || exit')
    (problem,) = box.tune(TMPDIR=named)["problems"]
    assert statuses(problem) == {1: "ok", 2: "ok"}
    used = Path((box.dir / "used.log").read_text().strip())
    assert used.parent == (Path("/tmp") if named == "absent" else box.root / "relative")
    assert not used.exists()
    box.run("ctuner try X=1", TMPDIR=named)


def test_devices_lists_this_machine(box):
    devices = json.loads(box.run("ctuner devices --json").stdout)["devices"]
    (cpu,) = (each for each in devices if "command" in each["backends"])
    assert (cpu["uri"], cpu["cores"]) == ("cpu", len(os.sched_getaffinity(0)))
    table = box.run("ctuner devices --backend command a b c#Cat").stdout.splitlines()
    assert [row.split()[-3] for row in table[1:]] == ["1", "1", "2"]


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("ssh:///cpu", "no host"),
        ("ssh://far/cpu?Port", "needs a value"),
        ("slurm://main/cpu?count=0", "from 1 to 1024"),
        ("slurm://main/cpu?--time=1", "no option"),
        ("cpu://3-1", "cpu://3-1"),
    ],
)
def test_bad_device(box, device, message):
    workload(box, [1])
    assert message in box.run(["ctuner-gen", "--devices", device], status=2).stderr
