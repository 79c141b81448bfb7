"""Kinds of fault that users of other tuners have reported, through whole runs.
Those of one back end, of devices and of the store are with their own tests."""

import json
import os
import re
from pathlib import Path

import pytest
from sandbox import work

FOUR = [1, 2, 3, 4]


def echo(box, time="1", **keys):
    """A spec whose candidates print the expression `time` as their time."""
    spec = {
        "backend": "command",
        "run": ["echo", "{T}"],
        "metric": {"regex": r"^(\S+)$"},
        "parameters": {"A": FOUR},
        "measure": {"warmup": 0, "samples": 1},
    }
    derived = {"T": time, **keys.pop("derived", {})}
    box.spec(spec | keys, derived=derived)


def tried(results):
    return [tuple(c["config"].values()) for c in results["problems"][0]["candidates"]]


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (
            {"parameters": {"A": FOUR, "B": FOUR}, "constraints": ["(A + B) * 2 <= 8"]},
            "16 raw, 6 valid",
        ),
        ({"constraints": ["A * 4 <= L"], "derived": {"L": 8}}, "4 raw, 2 valid"),
        ({"constraints": ["1 < 2"]}, "4 raw, 4 valid"),
    ],
)
def test_constraints_mean_what_they_say(box, keys, line):
    echo(box, **keys)
    assert box.run("ctuner-gen --count").stdout == line + "\n"


def test_a_space_may_follow_the_device(box):
    echo(box, parameters={"A": "range(cores + max_threads)"})
    first = min(os.sched_getaffinity(0))
    count = box.run(f"ctuner-gen --count --devices cpu://{first}").stdout
    assert count == "2 raw, 2 valid\n"


def test_the_constraint_that_empties_the_space_is_named(box):
    echo(box, constraints=["A > 1", "1 > 2", "A < 4"])
    assert "'1 > 2'" in box.run("ctuner-gen", status=2).stderr
    assert not (box.dir / "build.ninja").exists()


@pytest.mark.parametrize(
    ("baseline", "cause"), [({"A": 4}, "A < 4"), ({"A": 1, "Z": 1}, "'Z'")]
)
def test_a_bad_baseline_says_what_is_wrong(box, baseline, cause):
    echo(box, constraints=["A > 0", "A < 4"], baseline=baseline)
    message = box.run("ctuner-gen", status=2).stderr
    assert "baseline" in message and cause in message


def test_a_number_and_its_text_are_the_same_size(box):
    box.write("k.c", "void k(int *y) { for (int i = 0; i < 1024; i++) y[i] = i; }")
    done = []
    for size in 1024, "1024":
        box.spec(
            backend="c",
            source="k.c",
            kernel="k",
            parameters={"A": [1]},
            arguments=[{"name": "y", "type": "i32", "size": size, "role": "out"}],
        )
        done.append(work(box.tune()))
    assert done == [(1, 1), (0, 0)]


@pytest.mark.parametrize("strategy", ["grid", "random", "genetic", "model"])
def test_a_budget_counts_only_valid_candidates(box, strategy):
    echo(
        box,
        "1 + A + B",
        parameters={"A": "range(100)", "B": "range(100)"},
        constraints=["(A * 7 + B) % 100 == 0"],
        search={"finalists": 1},
    )
    found = tried(box.tune("--strategy", strategy, "--budget", "20"))
    assert len(set(found)) == len(found)
    assert len(set(found) - {(0, 0)}) in (19, 20)  # the baseline is free
    assert len(found) >= 20 and all((a * 7 + b) % 100 == 0 for a, b in found)


def test_a_tiny_share_is_one_candidate(box):
    echo(box, parameters={"A": "range(50)"}, baseline={"A": 0})
    found = tried(box.tune("--strategy=random", "--budget=0.1%"))
    assert len(set(found) - {(0,)}) == 1


@pytest.mark.parametrize("budget", ["0", "-1", "abc", "0%", "1.5"])
def test_a_budget_that_counts_nothing_is_bad_usage(box, budget):
    echo(box)
    assert "budget" in box.run(["ctuner-gen", "--budget", budget], status=2).stderr


AXPY = """int puts(const char *);
void axpy(float *y, float *copy, const float *x)
{
    while (V == 4)
        puts("A line that a kernel prints again and again, without any end.");
    volatile int no_twin = V;
    for (int i = 0; i < 64; i++) {
        y[i] += 2 * x[i];
        if (V != 3)
            copy[i] = x[i];
    }
}
"""


def test_no_candidate_inherits_from_the_one_before(box):
    """`y` is updated in place; 3 leaves `copy` alone, and 4 prints for ever."""
    box.write("k.c", AXPY)
    buffer = {"type": "f32", "size": 64}
    box.spec(
        backend="c",
        source="k.c",
        kernel="axpy",
        flags=["-O0"],
        parameters={"V": [1, 2, 3, 4]},
        arguments=[
            {"name": "y", "role": "inout", **buffer},
            {"name": "copy", "role": "out", **buffer},
            {"name": "x", **buffer},
        ],
        timeouts={"run": 2},
    )
    # In blocks of 512 bytes: a file past 16 MiB would kill its writer.
    box.run("ctuner-gen && ulimit -f 32768 && ninja")
    found = {c["config"]["V"]: c for c in box.results()["problems"][0]["candidates"]}
    statuses = [found[v]["status"] for v in (1, 2, 3, 4)]
    assert statuses == ["ok", "ok", "wrong_result", "timeout"]
    assert "'copy'" in found[3]["detail"] and len(found[4]["detail"]) < 20_000


def test_problems_that_spell_alike_have_their_own_results(box):
    problems = [
        {"M": 1, "N": 12, "type": "f16"},
        {"M": 11, "N": 2, "type": "f16"},
        {"M": 11, "N": 2, "type": "bf16"},
    ]
    echo(box, "M + len(type)", problems=problems, parameters={"A": [1]})
    found = [(p["problem"], p["best"]["time_ms"]) for p in box.tune()["problems"]]
    assert found == list(zip(problems, [4, 14, 15], strict=True))


def test_when_every_candidate_fails(box):
    script = "if [ $0 = 4 ]; then echo rare; else echo 'no licence'; fi >&2; exit 3"
    echo(box, run=["sh", "-c", script, "{A}"])
    (problem,) = box.tune(status=1)["problems"]
    assert {c["status"] for c in problem["candidates"]} == {"run_failed"}
    assert "best" not in problem
    summary = box.output.split("commonest cause")[1]
    assert "3 of 4" in summary and "no licence" in summary
    causes = json.loads(box.run("ctuner report --json").stdout)["problems"][0]
    assert [(f["count"], f["cause"].split(": ")[1]) for f in causes["failures"]] == [
        (3, "no licence"),
        (1, "rare"),
    ]
    for format in "header", "lookup":
        box.run(f"ctuner export --format {format} -o tuned.h", status=1)
        assert not (box.dir / "tuned.h").exists()


def test_when_no_candidate_beats_the_baseline(box):
    echo(box, "max(A, 2)", baseline={"A": 2})
    best = box.tune()["problems"][0]["best"]
    assert (best["config"], best["speedup"]) == ({"A": 2}, 1)
    assert "no candidate beats the baseline" in box.output


def test_a_locale_with_decimal_commas_changes_nothing(box):
    # The tables of letters take seconds to compile, and do not matter here.
    source = Path("/usr/share/i18n/locales/de_DE").read_text()
    letters = r"(?ms)^(LC_COLLATE|LC_CTYPE)$.*?^END \1"
    box.write("german", re.sub(letters, r'\1\ncopy "POSIX"\nEND \1', source))
    box.run("localedef -c -i ./german -f UTF-8 ../de_DE.UTF-8", status=None)
    german = {"LOCPATH": str(box.root), "LC_ALL": "de_DE.UTF-8"}
    assert box.run("locale decimal_point", **german).stdout == ",\n"

    box.write("p.csv", "ALPHA\n0.25\n1234.5\n")
    run = ["printf", "%.2f", "{T}"]  # follows the locale
    echo(box, "ALPHA + A", run=run, problems="p.csv", parameters={"A": [0.5, 1.5]})
    readers = """ctuner report && ctuner report --json && ctuner cover --json &&
        ctuner export --format csv && ctuner export --format header"""
    seen = []
    for folder, env in ("c", {"LC_ALL": "C"}), ("de", german):
        box.run(["ctuner-gen", "-B", folder, "--cache", f"{folder}/cache"], **env)
        results = box.ninja(cwd=folder, **env)
        assert [p["best"]["time_ms"] for p in results["problems"]] == [0.75, 1235]
        seen.append(box.run(readers, cwd=folder, **env).stdout)
    assert seen[0] == seen[1]
