"""Searches inside real ninja runs."""

import json
import os
import signal
import subprocess
import time

import pytest
from recordings import (
    NAMES,
    STRATEGIES,
    as_cache,
    as_csv,
    configs,
    landscape,
    optimum,
    simulate,
    small,
)
from sandbox import work

ROWS = landscape()
BASELINE = (8, 16, 1, "ijk", 1)  # so bad that few searches try it


def named(config):
    return dict(zip(NAMES, config, strict=True))


def replay(box, rows=ROWS, **keys):
    box.write("r.csv", as_csv(rows))
    box.spec(backend="replay", recording="r.csv", **keys)


def tried(results, problem=0, names=NAMES):
    """In order, without the baseline."""
    entry = results["problems"][problem]
    found = (candidate["config"] for candidate in entry["candidates"])
    return configs((c for c in found if c != entry["baseline"]["config"]), names)


def simulated(box, *options):
    run = simulate(box, "r.csv", "--seeds", 1, *options)["details"][0]
    return [config for config in configs(run["tried"]) if config != BASELINE]


def test_replay_gives_what_was_recorded(box):
    rows = small() | {(8, 1, 1, "x", 0): "timeout", (8, 1, 1, "y", 0): "wrong_result"}
    replay(box, rows)
    results = box.tune()
    problem = results["problems"][0]
    assert {
        configs([c["config"]])[0]: c.get("time_ms", c["status"])
        for c in problem["candidates"]
    } == rows
    assert problem["best"]["time_ms"] == pytest.approx(optimum(rows))
    assert problem["space"]["valid"] == len(rows)
    assert work(results) == (0, len(rows))

    last = [config for config, time in rows.items() if isinstance(time, float)][-1]
    replay(box, rows | {last: 0.125})
    results = box.ninja()
    assert work(results) == (0, 1)
    assert results["problems"][0]["best"]["config"] == named(last)


def test_replay_of_a_cache_with_a_narrowed_space(box):
    box.write("r.json", as_cache(ROWS, closed=False))
    box.spec(backend="replay", recording="r.json", constraints=["DEPTH == 4"])
    results = box.tune("--set", "WIDTH=48,64", "--where", "UNROLL == 5 and CACHE")
    assert set(tried(results)) - {(48, 4, 5, "ijk", 1)} == {
        config
        for config in ROWS
        if config[0] in (48, 64) and config[1:3] == (4, 5) and config[4]
    } - {(48, 4, 5, "ijk", 1)}


@pytest.mark.parametrize(
    "keys, message",
    [
        ({}, "'recording' is missing"),
        ({"recording": "absent.csv"}, "absent.csv"),
        ({"recording": "r.csv", "parameters": {"X": [1]}}, "no parameter 'X'"),
    ],
)
def test_bad_replay_spec(box, keys, message):
    replay(box, small())
    box.spec(backend="replay", **keys)
    assert message in box.run("ctuner-gen", status=2).stderr


@pytest.mark.parametrize(
    "options",
    [
        *(f"--strategy {strategy} --budget 27 --seed 5" for strategy in STRATEGIES),
        "--patience 12 --budget 150",
        "--strategy random --patience 12 --budget 150",
        "--budget 1.5%",
    ],
)
def test_a_run_tries_what_simulate_does(box, options):
    replay(box, baseline=named(BASELINE))
    assert tried(box.tune(*options.split())) == simulated(box, *options.split())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_budget_above_the_space(box, strategy):
    rows = dict(list(small().items())[:12])
    replay(box, rows, search={"strategy": strategy, "budget": 500})
    found = box.tune()["problems"][0]["candidates"]
    assert sorted(configs(c["config"] for c in found)) == sorted(rows)


def test_finished_search_is_a_no_op_and_a_higher_budget_extends_it(box):
    replay(box, baseline=named(BASELINE))
    first = tried(box.tune("--budget", "20"))
    for again in (box.ninja(), box.tune("--budget", "20")):
        assert tried(again) == first
    box.run("ctuner-gen -B other --budget 20 && ninja -C other")
    assert work(box.results("other")) == (0, 0)

    longer = box.tune("--budget", "36")
    assert tried(longer) == simulated(box, "--budget", 36)
    assert tried(longer)[: len(first)] == first
    assert work(longer) == (0, len(tried(longer)) - len(first))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_first_comes_first(box, strategy):
    first = [(96, 2, 3, "kij", 0), (24, 8, 2, "ikj", 1)]
    search = {"strategy": strategy, "budget": 10, "first": list(map(named, first))}
    replay(box, baseline=named(BASELINE), search=search)
    path = tried(box.tune())
    assert path[:2] == first
    assert len(set(path)) == len(path) >= 9


def best_of(rows, path):
    return optimum(rows) / optimum({config: rows[config] for config in path})


def test_warm_start_after_an_edit(box):
    replay(box, baseline=named(BASELINE))
    box.tune("--budget", "48")
    edited = landscape(seed=1)
    replay(box, edited, baseline=named(BASELINE))
    results = box.tune("--budget", "8")
    warm = tried(results)
    assert best_of(edited, warm) > max(
        0.95, best_of(edited, simulated(box, "--budget", 8))
    )
    for candidate in results["problems"][0]["candidates"]:
        recorded = edited[configs([candidate["config"]])[0]]
        assert candidate.get("time_ms", candidate["status"]) == recorded
    assert tried(box.tune("--budget", "8")) == warm

    replay(box, edited, baseline=named(BASELINE), search={"warm_start": False})
    assert tried(box.tune("--budget", "8")) == simulated(box, "--budget", 8)


def test_a_warm_run_tries_what_simulate_does(box):
    old = {config: 1 + i * 37 % 211 for i, config in enumerate(list(ROWS)[::13])}
    assert len(set(old.values())) == len(old)  # ties have no order
    replay(box, old)
    box.tune()
    box.write("old.csv", as_csv(old))
    replay(box, baseline=named(BASELINE))
    warm = tried(box.tune("--budget", "24"))
    assert warm == simulated(box, "--budget", 24, "--prior", "old.csv")
    assert warm != simulated(box, "--budget", 24)


VALLEY = """#!/bin/sh
echo "$1 $2" >> "$LOG"
{pause}
echo "time: $((100 + $3 + 9 * ($1 - 23) * ($1 - 23) + 9 * ($2 - 6) * ($2 - 6)))"
"""


def valley(box, pause="", **keys):
    box.write("valley.sh", VALLEY.format(pause=pause), executable=True)
    box.env["LOG"] = str(box.root / "log")
    spec = {
        "backend": "command",
        "run": ["./valley.sh", "{X}", "{Y}", "{N}"],
        "metric": {"regex": "time: ([0-9]+)", "unit": "ms"},
        "problems": [{"N": 1}],
        "parameters": {"X": "range(30)", "Y": "range(30)"},
        "baseline": {"X": 0, "Y": 28},
        "measure": {"warmup": 0, "samples": 1},
        "search": {"finalists": 1},
    }
    box.spec(spec, **keys)


def test_warm_start_on_a_new_problem(box):
    valley(box)
    box.tune("--budget", "40")
    valley(box, problems=[{"N": 50}])
    path = tried(box.tune("--budget", "8"), names="XY")
    assert sum(abs(x - 23) + abs(y - 6) <= 4 for x, y in path) >= 3


def test_warm_start_prefers_near_problems_and_moves_their_values(box):
    """The best X is N / 4 or so, and no two problems share a value of X."""

    def tune(sizes, *options):
        box.spec(
            backend="command",
            run=["echo", "{cost}"],
            metric={"regex": "([0-9]+)", "unit": "ms"},
            measure={"warmup": 0, "samples": 1},
            problems=[{"N": size} for size in sizes],
            parameters={"X": "range(N, 4000, 400)", "Y": "range(1, 60, STEP)"},
            derived={
                "STEP": "1 if N == 201 else 29",
                "cost": "9 + abs(X // 400 - (8 if N > 99 else 1)) + abs(Y - 30)",
            },
            search={"finalists": 1},
        )
        return box.tune(*options)

    tune([200])
    tune(range(1, 7), "--strategy", "random", "--budget", "4")
    path = tried(tune([201], "--budget", "8"), names="XY")
    assert any(x == 3401 and abs(y - 30) <= 2 for x, y in path)


KERNEL = """
void kernel(int *out) {
    volatile int sum = 0;
    for (int i = 0; i < (A == 11 ? 200 : 20000) + MORE; i++)
        sum += i;
    *out = 1;
}
"""


def test_warm_start_after_a_parameter_is_added(box):
    box.write("k.c", KERNEL)
    spec = {
        "backend": "c",
        "source": "k.c",
        "kernel": "kernel",
        "arguments": [{"name": "out", "type": "i32", "size": 1, "role": "out"}],
        "search": {"finalists": 1},
    }
    fixed = {"B": [0]}
    box.spec(spec, parameters={"A": "range(9, 14)", **fixed}, defines={"MORE": 0})
    box.tune()
    box.spec(spec, parameters={"A": "range(99)", "MORE": [0, 1], **fixed})
    assert (11,) in tried(box.tune("--budget", "2"), names="A")


def test_a_strategy_without_a_limit_tries_everything(box):
    rows = {(n, 1, 1, "x", 0): 1 + n % 97 for n in range(2100)}
    box.write("r.csv", as_csv(rows))
    for options, tries in ((), 2100), (("--patience", 3000), 2000):
        found = simulate(box, "r.csv", "--strategy", "genetic", "--seeds", 1, *options)
        assert found["details"][0]["tries"] == tries


def test_each_problem_has_its_own_budget(box):
    valley(box, problems=[{"N": 1}, {"N": 2}], constraints=["(X + Y) % N == 0"])
    results = box.tune("--budget", "12")
    for problem in range(2):
        assert len(set(tried(results, problem, "XY"))) in (11, 12)
    assert all((x + y) % 2 == 0 for x, y in tried(results, 1, "XY"))


@pytest.mark.heavy
def test_the_default_budget_is_said(box):
    replay(box, {(n, 1, 1, "x", 0): 1 + n % 97 for n in range(2100)})
    (warning,) = box.tune("--strategy", "random", "--patience", "3000")["warnings"]
    assert "default budget of 2000" in warning


def test_time_limit_ends_the_search_and_the_race_still_runs(box):
    valley(box, pause="sleep 0.02", search={"finalists": 1, "budget": 99})
    results = box.tune("--time-limit", "0.3")
    best = results["problems"][0]["best"]
    path = tried(results, names="XY")
    assert 1 <= len(path) < 40
    assert best["interval"][0] > 1
    again = box.tune("--time-limit", "0.3")
    assert (work(again), tried(again, names="XY")) == ((0, 0), path)


def test_killed_search_goes_on_where_it_was(box):
    stuck, go = box.root / "stuck", box.root / "go"
    distinct = '"$(sort -u "$LOG" | wc -l)"'
    hang = f"if [ ! -e {go} ] && [ {distinct} -ge 20 ]; then : > {stuck}; sleep 99; fi"
    valley(box, pause=hang, timeouts={"run": 200})
    box.run("ctuner-gen --budget 32")
    with subprocess.Popen(
        ["ninja"],
        cwd=box.dir,
        env=box.env,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as ninja:
        while not stuck.exists():
            assert ninja.poll() is None
            time.sleep(0.05)
        os.killpg(ninja.pid, signal.SIGKILL)
    go.touch()
    resumed = box.tune("--budget", "32")
    assert work(resumed)[1] <= 32 - 16
    whole = box.tune("--budget", "32", "--cache", "fresh")
    assert tried(resumed, names="XY") == tried(whole, names="XY")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_space_too_large_to_list(box, strategy):
    """10^12 raw, and one in 10^4 valid."""
    names = list("ABCDEF")
    box.spec(
        backend="command",
        run=["echo", "{cost}"],
        metric={"regex": "([0-9]+)", "unit": "ms"},
        parameters=dict.fromkeys(names, "range(100)"),
        derived={"cost": "1 + abs(A - 70) + abs(D - 20)"},
        constraints=["(A + B + C) % 100 == 7", "(C + D + E + F) % 100 == 3"],
        measure={"warmup": 0, "samples": 1},
        search={"strategy": strategy, "budget": 24, "finalists": 1},
    )
    results = box.tune()
    path = tried(results, names=names)
    assert results["problems"][0]["space"]["raw"] == 10**12
    assert len(set(path)) == len(path) >= 23
    assert all(sum(c[:3]) % 100 == 7 and sum(c[2:]) % 100 == 3 for c in path)


def test_t4_export_and_results_replay_as_the_recording_did(box):
    replay(box, small())
    box.tune()
    box.run("ctuner export --format t4 -o out.json")
    t4 = json.loads((box.dir / "out.json").read_text())
    words = {"run_failed": "runtime", "compile_failed": "compile"}
    assert {
        configs([r["configuration"]])[0]: r["invalidity"] for r in t4["results"]
    } == {config: words.get(time, "correct") for config, time in small().items()}
    original, *copies = (
        simulate(box, name, "--budget", 9, "--seeds", 2)
        for name in ("r.csv", "out.json", "results.json")
    )
    assert copies == [original, original]


@pytest.mark.heavy
def test_t4_export_passes_the_schema(box):
    import jsonschema
    from kernel_tuner.file_utils import output_file_schema

    statuses = ["compile_failed", "run_failed", "timeout", "wrong_result"]
    rows = small() | {(8, 1, 1, status, 0): status for status in statuses}
    replay(box, rows, problems=[{"N": 1}, {"N": 2}], flops="N * 1e6")
    box.tune()
    t4 = json.loads(box.run("ctuner export --format t4").stdout)
    jsonschema.validate(t4, output_file_schema("results")[1])
    assert len({json.dumps(r["configuration"]) for r in t4["results"]}) == 2 * len(rows)
