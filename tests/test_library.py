"""Many problems and named spaces: real runs, then audits, covers and exports."""

import csv
import io
import json
import re

import pytest
from sandbox import work

# The time is made up, so that winners are certain; the compile is real.
BENCH = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int n = atoi(argv[argc - 1]);
    if (n % TILE || (TILE == 2 && UNROLL == 2))
        return 1;
    printf("%d\n", (n / TILE + 4) * (UNROLL == 2 ? 8 : 10));
}
"""
SPEC = {
    "name": "lib",
    "backend": "command",
    "inputs": ["bench.c"],
    "compile": ["cc", "{defines}", "bench.c", "-o", "{artifact}"],
    "run": ["{artifact}", "{N}"],
    "metric": {"regex": "([0-9]+)", "unit": "us"},
    "measure": {"warmup": 0, "samples": 1},
    "problems": [{"N": 4}, {"N": 6}, {"N": 12}],
    "parameters": {"TILE": "[t for t in divisors(N) if t <= 6]", "UNROLL": [1, 2]},
    "baseline": {"TILE": 1, "UNROLL": 1},
    "space": "full",
    "spaces": {
        "quick": {"configs": "quick.json"},
        "full": {"constraints": ["TILE * UNROLL <= 8"]},
        "exhaustive": {},
    },
}
LOOKUP = r"""
#include "lookup.h"
#include <stdio.h>
int main(void)
{
    for (int n = 4; n <= 18; n++) {
        const struct lib_config *config = lib_lookup(n);
        if (config)
            printf("%d %d\n", n, config->TILE);
    }
}
"""


def pair(config):
    return config["TILE"], config["UNROLL"]


def winners(results):
    return [pair(problem["best"]["config"]) for problem in results["problems"]]


def test_from_the_wide_space_to_a_lookup(box):
    box.write("bench.c", BENCH)
    box.spec(SPEC)
    wide = box.tune("--space", "exhaustive")
    assert work(wide) == (5 * 2, (3 + 4 + 5) * 2)
    assert winners(wide) == [(4, 2), (6, 2), (6, 2)]
    assert [(p["fastest_ms"], p["slowest_ms"]) for p in wide["problems"]] == [
        (0.04, 0.08),
        (0.04, 0.1),
        (0.048, 0.16),
    ]
    box.run("mv results.json wide.json")

    full = box.tune()
    assert work(full) == (0, 0)
    assert winners(full) == [(4, 2), (3, 2), (4, 2)]
    audit = json.loads(box.run("ctuner audit . wide.json --json", status=1).stdout)
    assert [
        ([*map(pair, p["missing"])], p["excluded_by"], p["winners"], p["best_ratio"])
        for p in audit["problems"]
    ] == [
        ([], [], "same", 1),
        ([(6, 2)], ["TILE * UNROLL <= 8"], "wide_faster", pytest.approx(5 / 6)),
        ([(6, 2)], ["TILE * UNROLL <= 8"], "wide_faster", pytest.approx(6 / 7)),
    ]
    box.run("ctuner audit wide.json .")

    table = box.run("ctuner export --format csv --winners").stdout
    rows = [(row["N"], row["TILE"]) for row in csv.DictReader(io.StringIO(table))]
    assert rows == [("4", "4"), ("6", "3"), ("12", "4")]
    header = box.run("ctuner export --format header --problem N=6").stdout
    assert "#define TILE 3\n#define UNROLL 2\n" in header

    # A listed tile serves only the problems that it divides.
    box.run("ctuner cover wide.json -o quick.json")
    quick = box.tune("--space", "quick")
    assert work(quick) == (0, 0)
    assert [problem["space"]["valid"] for problem in quick["problems"]] == [1, 1, 2]
    assert winners(quick) == winners(wide)
    box.write("use.c", LOOKUP)
    box.run("ctuner export --format lookup -o lookup.h")
    lines = box.run("cc -Wall -Wextra -Werror use.c -o use && ./use").stdout
    found = dict(map(int, line.split()) for line in lines.splitlines())
    assert found == {4: 4, 6: 6, 8: 4, 12: 6, 16: 4, 18: 6}


def test_problems_that_spell_alike_stay_apart(box):
    problems = [(1, 12, "f8"), (11, 2, "f8"), (11, 2, "i8")]
    box.spec(
        backend="command",
        run=["echo", "{cost}", "{type}"],
        metric={"regex": "([0-9]+)", "unit": "ms"},
        measure={"warmup": 0, "samples": 1},
        problems=[{"M": m, "N": n, "type": kind} for m, n, kind in problems],
        derived={"cost": "10 + 9 * abs(A - (M % 2 + N // 12 + (type == 'f8')))"},
        parameters={"A": [1, 2, 3]},
    )
    assert [p["best"]["config"]["A"] for p in box.tune()["problems"]] == [3, 2, 1]
    groups = json.loads(box.run("ctuner cover --json").stdout)["groups"]
    assert {g["group"]["data_type"]: len(g["configs"]) for g in groups} == {
        "f8": 2,
        "i8": 1,
    }


@pytest.mark.parametrize(
    "options, count",
    [
        ("", "512 raw, 343 valid"),
        ("--problems large.csv", "884736 raw, 79860 valid"),
        ("mlp.json", "1536 raw, 405 valid"),
    ],
)
def test_blocked_matmul_counts(box, options, count):
    box.example("blocked-matmul")
    assert box.run(f"ctuner-gen --count {options}").stdout == f"{count}\n"


@pytest.mark.heavy
@pytest.mark.parametrize(
    "spec, problem",
    [
        ("ctuner.json", {"M": 96, "N": 64, "K": 128, "T": 4}),
        ("mlp.json", {"BATCH": 32, "IN": 32, "HIDDEN": 64, "OUT": 64, "T": 2}),
    ],
)
def test_blocked_matmul_is_right_on_several_threads(box, spec, problem):
    box.example("blocked-matmul")
    box.write("small.json", [problem])
    options = "--problems small.json --strategy random --budget 10 --finalists 1"
    (found,) = box.tune(spec, *options.split())["problems"]
    assert {candidate["status"] for candidate in found["candidates"]} == {"ok"}
    assert any(
        name.startswith("KThreads") and value > 1
        for candidate in found["candidates"]
        for name, value in candidate["config"].items()
    )


@pytest.mark.heavy
def test_gemm_library(box):
    box.example("gemm-library")
    header, *shapes = (box.dir / "shapes.csv").read_text().splitlines()
    assert len(box.run("ctuner-gen --count").stdout.splitlines()) == 20
    box.write("shapes.csv", "\n".join([header, *shapes[::3]]))
    output = box.run("./build.sh --finalists 1").stdout
    full, quick = box.results("out/full"), box.results("out/quick")
    assert work(full) == (30, sum(p["space"]["valid"] for p in full["problems"]))
    assert work(quick) == (0, 0)
    assert re.search(r"^72x160x100: ROWS=.*: correct$", output, re.MULTILINE)
    assert "5x7x9: no tuned tile fits, so the plain kernel: correct" in output
    for entry in quick["problems"]:
        sizes = [str(entry["problem"][name]) for name in "MNK"]
        best = " ".join(f"{k}={v}" for k, v in entry["best"]["config"].items())
        assert box.run(["out/dispatch", *sizes]).stdout.endswith(f"{best}: correct\n")
