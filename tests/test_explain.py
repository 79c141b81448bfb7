"""ctuner explain."""

import shutil
from pathlib import Path

import pytest
from iree_box import CPU, Rig, dump, mmt
from sandbox import Sandbox, work
from stores import ask, create, held_ninja, take_calls
from watched import Project


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(Sandbox(tmp_path_factory.mktemp("original"))).create([1, 4, 5, 8])
    project.box.tune()
    return project


@pytest.fixture
def project(box, original):
    project = Project(box).copy(original)
    assert work(box.tune()) == (0, 0)
    return project


def reasons(account):
    return {r["reason"]: (r["compiles"], r["timings"]) for r in account["reasons"]}


def foretold(box):
    return reasons(ask(box, "explain")["next"])


def run_and_explain(box):
    results = box.ninja()
    answer = ask(box, "explain")
    assert (answer["last"]["compiles"], answer["last"]["timings"]) == work(results)
    assert answer["next"] == {"compiles": 0, "timings": 0, "races": 0, "reasons": []}
    return reasons(answer["last"])


def test_a_first_run_and_one_with_nothing_to_do(box):
    create(box)
    box.run("ctuner-gen")
    assert ask(box, "explain")["last"] is None
    first = "new to the store, in this folder's first run"
    assert foretold(box) == {first: (4, 4)}
    assert take_calls(box) == ([], [])
    assert run_and_explain(box) == {first: (4, 3)}
    assert run_and_explain(box) == {}
    assert box.run("ctuner explain").stdout == (
        "The last ninja compiled and timed no candidate.\n"
        "The next ninja has nothing to do.\n"
    )


def test_a_header_that_one_candidate_reads(box, project):
    box.write("eight.h", "int eight;\n")
    assert box.run("ctuner explain").stdout.endswith(
        "The next ninja will do up to 1 compile and 1 timing, because:\n"
        "  eight.h changed\n"
        "    1 compile and 1 timing, such as TILE=8 UNUSED=0\n"
    )
    box.run("ctuner-gen")
    assert run_and_explain(box) == {"eight.h changed": (1, 1)}
    box.write("eight.h", "int nine;\n")
    assert ask(box, "explain")["last"] is None


def test_an_edit_that_changes_one_binary(box, project):
    project.edit("scale.c", "// END", "#if TILE == 8\nnote(0);\n#endif")
    assert foretold(box) == {"scale.c changed": (4, 4)}
    assert run_and_explain(box) == {"scale.c changed": (4, 1)}


def test_a_new_folder_still_knows_of_headers(box, project):
    shutil.rmtree(box.dir / ".ctuner")
    box.write("eight.h", "int eight;\n")
    box.run("ctuner-gen")
    assert foretold(box) == {"eight.h changed": (1, 1)}


def set_fill(project):
    project.edit("ctuner.json", '"name": "in",', '"name": "in", "fill": 3,')


CHANGES = {
    "late/factor.h changed": (lambda p: p.plant(4, 8), (4, 4)),
    "early/factor.h appeared": (lambda p: p.plant(4, 8, "early/factor.h"), (4, 4)),
    "eight.h was removed": (lambda p: (p.box.dir / "eight.h").unlink(), (1, 1)),
    "flags changed from -Iearly -Ilate to -Ilate -O1": (
        lambda p: p.set(flags=["-Ilate", "-O1"]),
        (4, 4),
    ),
    "the compiler changed": (lambda p: p.edit("cc", "gcc", "gcc -O1"), (4, 4)),
    "CPATH was added": (lambda p: p.box.env.update(CPATH="late"), (4, 4)),
    "a macro changed": (lambda p: p.set(defines={"NEW": 1}), (4, 4)),
    "TILE has a new value": (lambda p: p.set_tiles([1, 2, 4, 5, 8]), (1, 1)),
    "a parameter was added or removed": (
        lambda p: p.set(parameters={"TILE": [1, 4]}),
        (2, 2),
    ),
    "the problem is new": (lambda p: p.set(problems=[{"N": 10}, {"N": 11}]), (0, 3)),
    "for the reference, plain.c changed": (
        lambda p: p.edit("plain.c", "2 * in[i]", "in[i] * 2.f + 0"),
        (0, 3),
    ),
    "the fill of 'in' changed": (set_fill, (0, 3)),
    "the relative tolerance of 'out' changed from the default to 0.5": (
        lambda p: p.set(tolerance={"relative": 0.5}),
        (0, 3),
    ),
    "samples changed from -1 to 3": (lambda p: p.set(measure={"samples": 3}), (0, 3)),
    "--remeasure was given": (lambda p: p.box.run("ctuner-gen --remeasure"), (0, 3)),
    "its record was removed or damaged, or could not be made": (
        lambda p: p.box.run("ctuner cache gc --max-size 0"),
        (4, 4),
    ),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_each_kind_of_change_is_named(box, project, reason):
    change, steps = CHANGES[reason]
    box.env.pop("CPATH", None)
    change(project)
    assert foretold(box) == {reason: steps}


def test_a_wider_space_and_a_higher_budget(box):
    create(box, [1, 2, 9, 20, 30], constraints=["X != 9"])
    box.tune("--strategy", "grid", "--budget", "2")
    box.run("ctuner-gen --strategy grid --budget 3")
    assert run_and_explain(box) == {"the budget rose from 2 to 3": (1, 1)}
    create(box, [1, 2, 9, 20, 30])
    assert run_and_explain(box) == {"the space now allows it": (1, 1)}
    box.run("ctuner-gen --cache other --set X=1")
    assert foretold(box) == {f"the run before used the store {box.cache}": (1, 1)}


def test_a_search_and_the_files_of_a_command(box):
    create(box, range(4, 40), search={"finalists": 1, "budget": 8}, baseline={"X": 4})
    box.tune()
    box.run("ctuner-gen --budget 9")
    assert foretold(box) == {"the budget rose from 8 to 9": (1, 1)}
    box.run("ctuner-gen && echo '# edited' >>bench")
    assert list(foretold(box)) == ["bench changed"]


def test_an_interrupted_run(box):
    create(box, [1, 2, 9])
    box.run("ctuner-gen")
    with held_ninja(box, 9):
        pass
    assert foretold(box) == {"the run before had not got to it": (0, 1)}


def test_a_raised_timeout(box):
    """Under the short limit runs only what is sure to pass it."""
    create(box, [1], timeouts={"run": 0.2})
    box.write("hold", "")
    box.tune(status=1, HOLD="1")
    create(box, [1], timeouts={"run": 900})
    assert run_and_explain(box) == {"the run timeout rose from 0.2 s to 900 s": (0, 1)}


def test_the_commands_rebuild_the_very_artifact(box, project):
    (found,) = ask(box, "explain TILE=8")["candidates"]
    box.run("ctuner explain -B work TILE=8 --script | sh", cwd="..")
    stored = Path(found["compile"]["artifact"])
    assert (box.dir / "kernel.out").read_bytes() == stored.read_bytes()


def test_a_candidate_has_its_samples_and_its_race(box, project):
    problem = box.results()["problems"][0]
    (best,) = ask(box, "explain --best")["candidates"]
    (entry,) = [c for c in problem["candidates"] if c["config"] == best["config"]]
    assert best["config"] == problem["best"]["config"]
    assert best["timing"]["time_ms"] == entry["time_ms"]
    assert len(best["timing"]["samples_ms"]) == entry["samples"]
    assert best["race"]["interval"] == problem["best"]["interval"]
    text = box.run("ctuner explain --baseline --keys").stdout
    assert text.startswith("TILE=1 UNUSED=0\n  verdict    ok\n")
    for part in ("samples", "flags: -Iearly -Ilate", "\n#define TILE 1\n", "./cc "):
        assert part in text


def test_a_failure_has_its_log(box, project):
    text = box.run("ctuner explain TILE=5").stdout
    assert "compile_failed" in text and "error: #error no such tile" in text
    assert "no such tile" in box.run("ctuner explain TILE=5 --script | sh", 1).stderr


def test_a_problem_value_picks_the_problem(box):
    create(box, [1, 9], problems=[{"T": "f16"}, {"T": "f32"}])
    box.tune()
    assert len(ask(box, "explain X=9")["candidates"]) == 2
    (found,) = ask(box, "explain X=9 T=f32")["candidates"]
    assert (found["problem"], found["timing"]["samples_ms"]) == ({"T": "f32"}, [91])
    done = box.run("ctuner explain -B work X=9 --script | sh", cwd="..")
    assert done.stdout == "time: 91\n"


def test_bad_usage(box, project):
    for arguments, message in {
        "TIL=4": "did you mean 'TILE'",
        "TILE": "expected NAME=VALUE",
        "TILE=6": "no candidate of this run fits",
        "UNUSED=0": "several candidates fit",
        "--best --stage other": "no candidate of this run fits",
        "--script": "name a candidate",
        "-B gone": "no run is set up in 'gone'",
    }.items():
        assert message in box.run(f"ctuner explain {arguments}", 2).stderr


@pytest.mark.heavy
def test_a_run_of_several_stages(box):
    dump(box, mmt(32, 64, 48), CPU)
    box.write("run.txt", "--function=main\n--input=32x48xf32\n--input=64x48xf32\n")
    Rig(box)
    options = [
        *("model.mlir", "dispatch.mlir", "--compile-flags-file=flags.txt"),
        *("--model-benchmark-flags-file=run.txt", "--devices=local-task://"),
        "--num-candidates=1",
    ]
    box.run(["ctuner-gen", *options])
    assert "later stages" in box.run("ctuner explain").stdout
    assert "waits" in box.run("ctuner status").stdout
    assert list(run_and_explain(box).values()) == [(2, 2)]

    before = {path: path.read_bytes() for path in box.dir.glob("*.mlir")}
    for stage in ("dispatches", "model"):
        script = f"ctuner explain --best --stage {stage} --script | sh -e"
        folder = box.run(script, TMPDIR=str(box.root)).stdout.strip()
        assert Path(folder, "candidate.vmfb").exists()
    assert {path: path.read_bytes() for path in box.dir.glob("*.mlir")} == before

    box.run("ctuner cache export a -B . --no-artifacts")
    box.run("ctuner cache import a --cache copy")
    assert work(box.tune(*options, "--cache", "copy")) == (0, 0)
