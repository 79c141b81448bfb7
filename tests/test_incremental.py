"""What each change costs, in real calls of the compiler and real timings: the
table in docs/cache.md, after `ctuner-gen && ninja` and after plain `ninja`."""

import os
import platform
import random
import shutil

import pytest
from gpus import events, twice, use_standin
from sandbox import BUILD, Sandbox, work
from watched import BASELINE, Project

TILES = [1, 4, 8]
OTHERS = [4, 8]
EVERYTHING = [*TILES, "plain"]
CORES = sorted(os.sched_getaffinity(0))


class Retuning(Project):
    generates = True

    def run(self, status=0, cwd="."):
        tune = self.box.tune if self.generates else self.box.ninja
        self.results = tune(status=status, cwd=cwd)
        return self.take_work()

    def costs(self, compiled, timed, **where):
        done = self.run(**where)
        assert (done.compiled, done.timed) == (compiled, timed)
        assert self.results["work"]["compiled"] == len(set(compiled) - {"plain"})

    def costs_nothing(self, **where):
        done = self.run(**where)
        assert (done.compiled, done.launches) == ([], 0)
        assert work(self.results) == (0, 0)
        return done

    def status_of(self, tile):
        found = self.results["problems"][0]["candidates"]
        return next(c["status"] for c in found if c["config"]["TILE"] == tile)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    project = Retuning(Sandbox(tmp_path_factory.mktemp("tuned"))).create(TILES)
    project.costs(EVERYTHING, OTHERS)
    project.check(project.results, TILES)
    assert work(project.results) == (3, 3)
    return project


@pytest.fixture(
    params=[pytest.param("ctuner-gen && ninja", marks=pytest.mark.heavy), "ninja"]
)
def project(request, box, tuned):
    project = Retuning(box).copy(tuned)
    project.generates = request.param != "ninja"
    return project


def test_nothing_that_matters(project, tuned):
    box = project.box
    for change in (
        "true",
        "find . -type f -exec touch {} +",
        "ninja -t clean",
        "echo '#error' | tee unrelated.h >late/unrelated.h",
    ):
        box.run(change)
        assert project.costs_nothing().probes == 0
        for key in ("best", "candidates"):
            assert (
                project.results["problems"][0][key] == tuned.results["problems"][0][key]
            )

    project.set(parameters={"UNUSED": [0], "TILE": TILES[::-1]})
    box.spec(dict(reversed(project.spec().items())))
    project.costs_nothing()
    project.set_tiles([1, 4])
    assert project.run()[:2] == ([], [])
    project.set_tiles(TILES)
    box.run("ctuner-gen ../work/ctuner.json -B ../elsewhere && ninja -C ../elsewhere")
    assert project.take_work().launches == 0
    assert work(box.results("../elsewhere")) == (0, 0)


@pytest.mark.parametrize("planner", ["ctuner-gen", "ninja"])
def test_a_change_after_a_plan_that_found_nothing_to_do(box, tuned, planner):
    project = Retuning(box).copy(tuned)
    project.generates = False
    for change, compiled, timed in [
        ("true", [], []),
        ("echo >>eight.h", [8], []),
        ("echo >>scale.c", TILES, []),
        ("sed -i s/10/11/ ctuner.json", [], OTHERS),
        ("mkdir early && cp late/* early", TILES, []),
        ("rm -r ../cache/v1/logs", EVERYTHING, OTHERS),
    ]:
        box.run(f"{planner} && {change}")
        project.costs(compiled, timed)


def test_a_checkout_at_another_path_tunes_its_own_sources(project):
    other = "../a b$c"
    shutil.copytree(project.box.dir, project.box.dir / other)
    project.costs_nothing(cwd=other)
    project.box.write(f"{other}/eight.h", "#error")
    project.costs([8], [], cwd=other)
    project.costs_nothing()


def test_no_path_enters_an_artifact(project):
    project.set(flags=["-g", f"-I{project.box.dir}/late"])
    project.edit(
        "late/factor.h", "#define FAST", "char where[] = __FILE__;\n#define FAST"
    )
    project.costs(EVERYTHING, OTHERS)
    moved = project.box.root / "moved"
    shutil.copytree(project.box.dir, moved)
    project.edit(moved / "ctuner.json", str(project.box.dir), str(moved))
    project.costs_nothing(cwd=moved)
    project.edit(moved / "scale.c", "// END", "// the end")
    project.costs(TILES, [], cwd=moved)


def test_a_wider_search_costs_the_new_candidates(project):
    project.set_tiles([1, 2, 4, 8])
    project.costs([2], [2])
    project.set_tiles([1, 2, 3, 4, 5, 6, 8])
    project.set(constraints=["TILE not in [3, 5, 6]"])
    project.costs_nothing()
    project.set(constraints=["TILE != 6"])
    project.costs([3, 5], [3])
    project.set(constraints=[], search={"strategy": "grid", "budget": 5})
    assert project.run()[:2] == ([], [])
    project.set(search={"strategy": "grid", "budget": 6})
    project.costs([6], [6])
    project.check(project.results, range(1, 7))


def test_a_comment_costs_compiles_and_an_edit_what_it_changes(project):
    project.edit("scale.c", "#include <", "// Scales.\n#include <")
    project.costs(TILES, [])
    assert work(project.results) == (3, 0)
    project.edit("scale.c", "// END", "#if TILE == 8\nout[1] = 0;\n#endif")
    project.costs(TILES, [8])
    assert project.status_of(8) == "wrong_result"


def test_a_problem_costs_its_timings(project):
    project.set(problems=[{"N": 20}, {"N": 10}])
    project.costs([], OTHERS)
    project.set(problems=[{"N": 20}, {"N": 10}, {"N": 30}])
    project.set_tiles("[1, 4, 8] + ([2] if N == 30 else [])")
    project.costs([2], [2, 4, 8])


def test_a_header_edited_and_restored(project):
    project.plant(fast=8, wrong=4)
    project.costs(TILES, OTHERS)
    project.check(project.results, TILES, fast=8, wrong=4)
    project.plant(fast=4, wrong=3)
    project.costs_nothing()
    project.check(project.results, TILES)


def test_a_header_of_one_candidate_edited_removed_and_found_again(project):
    header = project.box.dir / "eight.h"
    project.box.write("eight.h", "#undef WRONG\n#define WRONG 8\n")
    project.costs([8], [8])
    assert project.status_of(8) == "wrong_result"

    # An edit that leaves the size and the time as they were.
    before = header.stat()
    project.edit("eight.h", "8", "9")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.costs([8], [])
    assert project.status_of(8) == "ok"

    header.unlink()
    project.costs([8], [])
    assert project.status_of(8) == "compile_failed"
    project.costs_nothing()
    project.box.write("late/eight.h", "")
    project.costs([8], [])
    assert project.status_of(8) == "ok"


def test_a_header_shadowed(project):
    project.plant(fast=4, wrong=8, path="early/factor.h")
    project.costs(TILES, [8])
    assert project.status_of(8) == "wrong_result"
    shutil.rmtree(project.box.dir / "early")
    project.costs_nothing()


def test_flags(project):
    project.set(flags=["-Iearly", "-Ilate", "-O1"])
    project.costs(EVERYTHING, OTHERS)


def test_a_library_or_a_file_that_the_kernel_uses(project):
    def build(answer, command):
        project.box.write("helper.c", f"int helper(void) {{ return {answer}; }}")
        project.box.run(f"gcc -fPIC helper.c {command}")

    project.edit("scale.c", "// END", "int helper(void); out[0] += helper() == TILE;")
    linked = ["-Ilate", "-L.", "-lhelper", f"-Wl,-rpath,{project.box.dir}"]
    project.set(flags=linked, reference={"source": "plain.c", "flags": []})
    for command in ("-c && ar r libhelper.a helper.o", "-shared -o libhelper.so"):
        for answer, status in [(0, "ok"), (8, "wrong_result")]:
            build(answer, command)
            project.run()
            assert project.status_of(8) == status, command

    project.set(inputs=["table"])
    for content in "ab":
        project.box.write("table", content)
        assert project.run().timed == OTHERS


def test_cpath(project):
    project.set(flags=[])
    project.plant(fast=4, wrong=8, path="other/factor.h")
    project.box.env["CPATH"] = "late"
    project.costs(EVERYTHING, [])
    project.box.env["CPATH"] = "other:late"
    project.costs(EVERYTHING, [8])
    assert project.status_of(8) == "wrong_result"


def test_the_compiler_changed_behind_its_name(project):
    """The script stays as it is, and the gcc that it calls becomes clang."""
    link = project.box.root / "bin" / "gcc"
    link.parent.mkdir()
    link.symlink_to(shutil.which("gcc"))
    project.box.env["PATH"] = f"{link.parent}{os.pathsep}{project.box.env['PATH']}"
    project.run()
    link.unlink()
    link.symlink_to(shutil.which("clang"))
    project.costs(EVERYTHING, OTHERS)


def test_another_processor(project):
    arm = platform.machine() == "aarch64"
    old, new = ("armv8-a", "armv8-a+crc") if arm else ("x86-64", "x86-64-v2")
    project.preload()
    project.costs_nothing()
    cpu = project.box.write("../cpuinfo", "model name\t: Other\n")
    project.box.env["CPUINFO"] = str(cpu)
    project.costs([], OTHERS)
    assert project.results["problems"][0]["device"] == "Other"

    project.set(flags=["-Ilate", "-march=native"])
    project.box.env["NATIVE"] = f"-march={old}"
    project.costs(EVERYTHING, [])
    cpu.write_text("model name\t: Newer\n")
    project.box.env["NATIVE"] = f"-march={new}"
    project.costs(EVERYTHING, OTHERS)


@pytest.mark.parametrize("retune", [Sandbox.tune, Sandbox.ninja])
def test_another_driver(box, retune):
    use_standin(box)
    standin = BUILD / "tests" / "standin" / "libcuda.so.1"
    library = box.write("../lib/libcuda.so.1", standin.read_bytes())
    box.env["LD_LIBRARY_PATH"] = f"{library.parent}:{box.env['LD_LIBRARY_PATH']}"
    twice(box, {"COST": [20, 10]})
    assert work(box.tune()) == (2, 2)
    loads = len(events(box, "load"))
    box.env["STANDIN_NEWER"] = "1"
    library.write_bytes(standin.read_bytes() + b"newer")
    assert work(retune(box)) == (0, 2)
    assert len(events(box, "load")) > loads


def test_what_is_checked_costs_timings(project):
    project.edit("plain.c", "2 * in[i]", "in[i] + in[i] + 1e-6f")
    project.costs(["plain"], OTHERS)
    project.set(tolerance={"relative": 0.01})
    project.costs([], OTHERS)

    arguments = project.spec()["arguments"]
    arguments[1]["fill"] = {"file": "in.bin"}
    project.set(arguments=arguments)
    for byte in b"@A":
        project.box.write("in.bin", bytes([byte]) * 40)
        project.costs([], OTHERS)


def test_a_timeout_raised_costs_what_timed_out(project):
    project.set_tiles([*TILES, 9])
    project.set(timeouts={"compile": 0.1, "run": 1})
    project.box.env |= {"BEFORE": '[ "$what" = probe ] || sleep 99', "HANG": "1"}
    project.run()
    assert project.status_of(9) == "timeout"
    project.costs_nothing()

    del project.box.env["BEFORE"]
    project.set(timeouts={"run": 1})
    project.costs([9], [9])
    assert project.status_of(9) == "timeout"
    project.costs_nothing()

    del project.box.env["HANG"]
    project.set(timeouts={})
    project.costs([], [9])
    assert project.status_of(9) == "ok"


def test_a_device_of_the_same_kind_costs_nothing(project):
    first, last = f"cpu://{CORES[0]}", f"cpu://{CORES[-1]}"
    project.set(devices=[first])
    project.costs([], OTHERS if len(CORES) > 1 else [])
    for devices in ([first, last], [last]):
        project.set(devices=devices)
        project.costs_nothing()


@pytest.mark.parametrize("backend", ["command", "replay"])
def test_unrelated_projects_share_no_log(box, backend):
    """So that one's records do not slow the other's lookups."""

    def tune(name):
        box.write(f"{name}.sh", f"echo 1 # {name}")
        box.write("times.csv", f"{name},time_ms\n1,1\n")
        command = {
            "parameters": {"V": [1]},
            "compile": ["cp", f"{name}.sh", "{artifact}"],
            "run": ["sh", "{artifact}"],
            "metric": {"regex": "(1)", "unit": "ms"},
        }
        keys = command if backend == "command" else {"recording": "times.csv"}
        box.spec(keys, backend=backend)
        assert work(box.tune())[1] == 1
        logs = {path: path.read_text() for path in box.cache.glob("v1/logs/*/*")}
        return {p: t for p, t in logs.items() if '"ms"' in t or '"artifact"' in t}

    assert tune("first").items() < tune("second").items()


def test_remeasure_times_anew_once(box, tuned):
    project = Retuning(box).copy(tuned)
    assert work(box.tune("--remeasure")) == (0, 3)
    assert project.take_work()[:2] == ([], OTHERS)
    for project.generates in (False, True):
        project.costs_nothing()


@pytest.mark.parametrize("strategy", ["model", "genetic"])
def test_the_first_batch_is_compiled_beside_the_baseline_and_once(box, strategy):
    project = Project(box).create([1, *range(10, 40)])
    project.set(search={"strategy": strategy, "budget": 3, "finalists": 1})
    wait = "for i in $(seq 600); do [ -e ../other ] && break; sleep 0.05; done"
    hook = f"case $what in 1) {wait}; mv ../other ../seen ;; ??) mkdir ../other ;; esac"
    (problem,) = box.tune(BEFORE=hook)["problems"]
    picks = {each["config"]["TILE"] for each in problem["candidates"]}
    assert (box.root / "seen").exists()
    assert project.take_work().compiled == [*sorted(picks | {1}), "plain"]


def test_no_stored_step_is_repeated_under_a_budget(box, tuned):
    project = Retuning(box).copy(tuned)
    dice = random.Random(1)
    seen = set(TILES)
    for strategy in ["random", "genetic", "model"]:
        tiles = [BASELINE, *dice.sample(range(2, 16), 11)]
        project.set_tiles(tiles)
        for budget in (3, 10):
            project.generates = dice.random() < 0.5
            project.set(search={"strategy": strategy, "budget": budget, "finalists": 1})
            done = project.run()
            found = project.results["problems"][0]["candidates"]
            picks = {candidate["config"]["TILE"] for candidate in found}
            assert len(picks) == budget
            assert done.compiled == sorted(picks - seen)
            assert done.timed == sorted(picks - seen - {5})
            seen |= picks
        project.set(parameters={"UNUSED": [0], "TILE": tiles[::-1]})
        project.costs_nothing()
