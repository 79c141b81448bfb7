"""Workers behind a real sshd and a real Slurm."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import servers
from faults import as_in_a_terminal
from pools import (
    AWAIT_ASIDE,
    assert_no_overlap,
    await_no_process,
    calls,
    statuses,
    workload,
)
from sandbox import BUILD, work
from servers import wait_for

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def ssh_config():
    with servers.sshd() as config:
        yield config


@pytest.fixture(scope="module")
def cluster():
    with servers.slurm(3) as running:
        yield running


@pytest.fixture
def far(box, ssh_config):
    """Gives the name of a device behind ssh, whose login runs `lines`."""

    def name(device, lines="", run='exec ctuner-run "$@"'):
        login = box.root / "log in"
        login.write_text(
            f"#!/bin/sh\nexport HOME={box.env['HOME']} PATH={BUILD}/bin:$PATH\n"
            f"export CTUNER_LOCKS={box.env['CTUNER_LOCKS']}\n"
            f"echo >>{box.root}/logins.log\necho Welcome\n{lines}\n{run}\n"
        )
        login.chmod(0o755)
        program = str(login).replace(" ", "%20")
        return f"ssh://far/{device}?config={ssh_config}&run={program}"

    return name


@pytest.fixture
def slurm(box, cluster):
    box.env |= cluster.env
    wait_for(cluster.is_idle, "an idle cluster")
    yield cluster
    cluster.ask("scancel", "--partition=main")


def logins(box):
    return len((box.root / "logins.log").read_text())


def start(box, *argv):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(
        argv, cwd=box.dir, env=box.env, preexec_fn=as_in_a_terminal, **quiet
    )


def export(variables):
    variables |= {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    return "export " + " ".join(f"{name}={value}" for name, value in variables.items())


def test_native_means_the_remote_processor(box, far):
    # The far side's processor is ours without its extensions.
    ours = Path("/proc/cpuinfo").read_text()
    plain = box.write(
        "cpuinfo", re.sub(r"(?m)^(flags|Features)(\s*:).*", r"\1\2 ", ours)
    )
    lines = export(
        servers.elsewhere(box.root, "/proc/cpuinfo") | {"ELSEWHERE_TO": plain}
    )
    box.write(
        "b.c",
        """int puts(const char *);
        #if __SSE4_2__ || __ARM_FEATURE_CRC32
        int main() { puts("time: 1"); }
        #else
        int main() { puts("time: 2"); }
        #endif""",
    )
    compile_ = ["cc", "-march=native", "b.c", "-o", "{artifact}"]
    workload(box, [1], compile=compile_, run=["{artifact}"])
    problems = box.tune("--devices=cpu", "--devices", far("cpu", lines))["problems"]
    assert [each["best"]["time_ms"] for each in problems] == [1, 2]


def test_a_broken_connection_costs_no_result(box, far):
    lines = "if [ $1 = 2 ] && mkdir once; then sleep 600; fi"
    workload(box, [3, 2, 1], lines, devices=[far("gpu0")], timeouts={"run": 600})
    box.run("ctuner-gen")
    with start(box, "ninja", "-j64") as ninja:
        wait_for(lambda: "sleep 600 " in box.processes().values(), "the candidate")
        (ssh,) = (pid for pid, line in box.processes().items() if line[:4] == "ssh ")
        os.kill(ssh, signal.SIGKILL)
        assert ninja.wait(120) == 0
    assert statuses(box.results()["problems"][0]) == {1: "ok", 2: "ok", 3: "ok"}
    await_no_process(box)


def test_a_machine_that_is_down_is_set_aside(box, far):
    devices = ["gpu0", far("gpu1")]
    lines = f"[ $1 = 4 ] || {AWAIT_ASIDE}"
    workload(box, [4, 3, 2, 1], lines, devices=devices, timeouts={"run": 60})
    box.run("ctuner-gen")
    far("gpu1", "echo down for repairs >&2; exit 1")
    results = box.ninja()
    assert set(statuses(results["problems"][0]).values()) == {"ok"}
    (warning,) = results["warnings"]
    assert "set aside" in warning
    assert "down for repairs" in warning


def test_devices_lists_another_machine(box, far):
    listing = box.run(["ctuner", "devices", "--json", "--backend=c", far("")]).stdout
    (device,) = json.loads(listing)["devices"]
    assert device["remote"]
    assert device["uri"].startswith("ssh://far/cpu?")


def test_ssh_needs_no_shared_disk(box, far):
    lines = export(servers.elsewhere(box.root, box.dir))
    box.write("data/scale", "3")
    box.write("cc.sh", 'echo "echo $1" >"$2"')
    box.write("bench.sh", 'echo time: $(($(sh "$1") * $(cat data/scale))); : >ran')
    workload(
        box,
        [2, 1],
        compile=["sh", "cc.sh", "{X}", "{artifact}"],
        run=["sh", "bench.sh", "{artifact}"],
        inputs=["data/scale"],
        devices=[far("board", lines)],
    )
    assert box.tune()["problems"][0]["best"]["time_ms"] == 3
    assert not (box.dir / "ran").exists()
    await_no_process(box)
    assert logins(box) == 2
    assert work(box.tune()) == (0, 0)
    assert logins(box) == 2


def crashing_kernel(box):
    box.write("k.c", "void k(int *out) { *(X == 1 ? (int *volatile)0 : out) = 7; }")
    box.spec(
        backend="c",
        source="k.c",
        kernel="k",
        parameters={"X": [0, 1, 2]},
        arguments=[{"name": "out", "type": "i32", "size": 1, "role": "out"}],
    )
    return box


def test_a_crash_keeps_the_connection(box, far):
    (problem,) = crashing_kernel(box).tune("--devices", far("cpu"))["problems"]
    assert statuses(problem) == {0: "ok", 1: "run_failed", 2: "ok"}
    assert logins(box) == 2


def test_the_lease_is_taken_where_the_device_is(box, far):
    workload(box, range(10, 16), "sleep 0.01", "a", devices=["gpu0"])
    workload(box, range(20, 26), "sleep 0.01", "b", devices=[far("gpu0")])
    box.run("ctuner-gen", cwd="a")
    box.run("ctuner-gen", cwd="b")
    box.run("ninja -C a & first=$!; ninja -C b && wait $first")
    assert_no_overlap(calls(box))


def test_another_version_is_refused(box, far):
    version = box.run("ctuner-gen --version").stdout.split()[-1].encode()
    other = box.root / "ctuner-run"
    ours = (BUILD / "bin" / "ctuner-run").read_bytes()
    other.write_bytes(ours.replace(version + b"\0", b"9" + version[1:] + b"\0"))
    other.chmod(0o755)
    workload(box, [1], devices=[far("cpu")])
    box.run("ctuner-gen")
    far("cpu", run=f'exec {other} "$@"')
    for command in ("ninja", "ctuner-gen --cache other"):
        assert "install the same version" in box.run(command, status=1).output
    assert not calls(box)


def test_a_changed_device_is_refused_then_planned_anew(box, far):
    workload(box, [1], devices=[far("cpu")])
    box.run("ctuner-gen")
    far("cpu", run='exec ctuner-run "$1" "$2" "cpu#Other"')
    assert "no longer the kind" in box.run("ninja", status=1).output
    assert statuses(box.tune()["problems"][0]) == {1: "ok"}


def test_a_failed_login_says_why(box, far):
    workload(box, [1], devices=[far("cpu", "echo no such module >&2; exit 5")])
    said = box.run("ctuner-gen", status=1).stderr
    assert "status 5" in said
    assert "no such module" in said


def jobs_used(box):
    return {line[3] for line in calls(box)}


def test_one_allocation_a_worker_and_none_for_a_no_op(box, slurm):
    meet = """if [ $1 != 10 ]; then
        : >$SLURM_JOB_ID.met
        until [ $(ls *.met | wc -l) = 3 ]; do sleep 0.05; done
    fi"""
    workload(box, range(10, 22), meet, timeouts={"run": 60})
    device = "--devices=slurm://main/gpu?count=3&time=5"
    assert set(statuses(box.tune(device)["problems"][0]).values()) == {"ok"}
    assert not slurm.jobs()
    assert len(jobs_used(box)) == 3
    before = set(slurm.jobs("all"))
    assert work(box.tune(device)) == (0, 0)
    assert set(slurm.jobs("all")) <= before


def test_the_queue_is_no_timeout_and_no_deadlock(box, slurm):
    workload(box, range(10, 22), timeouts={"run": 3})
    # They wait longer than a run may take, and then two of them never fit.
    results = box.tune("--devices=slurm:///gpu?count=5&begin=now+5")
    assert set(statuses(results["problems"][0]).values()) == {"ok"}
    assert not slurm.jobs()


@pytest.mark.parametrize(
    "blow", ["scancel", "scancel -s KILL", "worker", "pre-emption"]
)
def test_a_lost_worker_costs_no_result(box, slurm, blow):
    lines = "if [ $1 = 5 ] && mkdir once; then echo $SLURM_JOB_ID >job; sleep 600; fi"
    workload(box, range(10, 0, -1), lines, timeouts={"run": 600})
    box.run(["ctuner-gen", "--devices=slurm://main/gpu?count=2"])
    with start(box, "ninja", "-j64") as ninja:
        wait_for(lambda: "sleep 600 " in box.processes().values(), "the candidate")
        if blow == "worker":
            for pid, line in box.processes().items():
                if line.startswith(f"{BUILD}/bin/ctuner-run worker"):
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
        elif blow == "pre-emption":
            slurm.ask("srun", "--partition=urgent", "--nodes=3", "true")
            assert slurm.jobs("PREEMPTED")
        else:
            slurm.ask(*blow.split(), (box.dir / "job").read_text().strip())
        assert ninja.wait(120) == 0
    (problem,) = box.results()["problems"]
    assert statuses(problem) == dict.fromkeys(range(1, 11), "ok")
    assert problem["best"]["config"] == {"X": 1}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_no_allocation_outlives_ninja(box, slurm, number):
    workload(box, range(10, 20), "[ $1 = 10 ] || sleep 600", timeouts={"run": 600})
    box.run(["ctuner-gen", "--devices=slurm://main/gpu?count=4"])
    with start(box, "ninja", "-j64") as ninja:
        wait_for(lambda: "sleep 600 " in box.processes().values(), "a candidate")
        wait_for(lambda: slurm.jobs("PENDING"), "an allocation in the queue")
        os.killpg(ninja.pid, number)
    wait_for(lambda: not slurm.jobs(), "the allocations to end")
    await_no_process(box)


def test_no_allocation_outlives_ctuner_gen(box, slurm):
    workload(box, [1], devices=["slurm://main/gpu?begin=now+600"])
    with start(box, "ctuner-gen") as gen:
        wait_for(slurm.jobs, "an allocation in the queue")
        os.killpg(gen.pid, signal.SIGINT)
    wait_for(lambda: not slurm.jobs(), "the allocation to end")


def test_an_idle_allocation_is_given_back(box, slurm):
    lines = "[ $1 != 11 ] || until [ -e go ]; do sleep 0.05; done"
    workload(box, [10, 11, 12], lines, timeouts={"run": 600})
    box.run(["ctuner-gen", "--devices=slurm://main/gpu?count=2&idle=1"])
    before = set(slurm.jobs("all"))
    with start(box, "ninja", "-j64") as ninja:
        wait_for(lambda: len(set(slurm.jobs("all")) - before) >= 2, "both allocations")
        wait_for(lambda: len(slurm.jobs()) == 1, "one to end")
        box.write("go", "")
        assert ninja.wait(60) == 0


def test_the_race_keeps_one_allocation(box, slurm):
    # Only the race runs a candidate twice.
    lines = """if [ $1 = 1 ] && ! mkdir once; then
        : >racing; until [ -e go ]; do sleep 0.05; done
    fi"""
    workload(box, [2, 1], lines, timeouts={"run": 600})
    box.run(["ctuner-gen", "--devices=slurm://main/gpu?count=4"])
    with start(box, "ninja", "-j64") as ninja:
        wait_for((box.dir / "racing").exists, "the race")
        wait_for(lambda: len(slurm.jobs()) == 1, "the others to end")
        box.write("go", "")
        assert ninja.wait(60) == 0


def test_slurm_says_why_it_refuses(box, slurm):
    workload(box, [1], devices=["slurm://absent/gpu"])
    assert "nvalid partition" in box.run("ctuner-gen", status=1).stderr


def test_a_kernel_travels_whole_whatever_the_variables_say(box, slurm):
    box.env |= {"SLURM_LABELIO": "1", "SLURM_STDINMODE": "none", "SLURM_NTASKS": "2"}
    box.env |= {"SLURM_STDOUTMODE": "none"}
    (problem,) = crashing_kernel(box).tune("--devices=slurm://main/cpu")["problems"]
    assert statuses(problem) == {0: "ok", 1: "run_failed", 2: "ok"}


def test_inside_an_allocation_workers_are_its_steps(box, slurm):
    workload(box, range(10, 16), devices=["slurm:///gpu?count=2"])
    box.run(["salloc", "--nodes=2", "sh", "-c", "ctuner-gen && ninja -j64"])
    assert set(statuses(box.results()["problems"][0]).values()) == {"ok"}
    assert len(jobs_used(box)) == 1
