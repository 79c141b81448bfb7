"""Early stops and the race, on a program that makes its times up from a seed."""

import json
import sys
from collections import Counter

import pytest
from sandbox import work

# What the clock decides must not change what the dice give. So each candidate of
# each run has its own, and the baseline, which is read whenever a reading has
# aged, has none: a candidate's noise is that of its ratio to the baseline.
DICE = """\
import json, math, random, sys
times, noise, dice = json.loads(sys.argv[1]), float(sys.argv[2]), {}
for line in sys.stdin:
    request = json.loads(line)
    x, run = request["config"]["X"], request["problem"]["RUN"]
    die = dice.setdefault((run, x), random.Random(100 * run + x))
    ms = times[x] * math.exp(die.gauss(0, noise) if x else 0)
    print(json.dumps({"time_ms": ms}), flush=True)
"""


def tune(box, times, noise=0.0, runs=1, program=DICE, **keys):
    """X indexes `times`, and 0 is the baseline. Each run is a problem."""
    box.write("dice.py", program)
    box.spec(
        backend="command",
        run=[sys.executable, "-S", "dice.py", str(times), str(noise)],
        persistent=True,
        problems=[{"RUN": run} for run in range(runs)],
        parameters={"X": list(range(len(times)))},
        baseline={"X": 0},
        **keys,
    )
    return box.tune()["problems"]


def winners(problems):
    return [problem["best"]["config"]["X"] for problem in problems]


def test_equals_do_not_beat_the_baseline(box):
    problems = tune(box, [1] * 12, noise=0.04, runs=8)
    # The least of the screen's times is too good in nearly every run.
    assert sum(p["fastest_ms"] < 0.99 for p in problems) >= 4
    assert winners(problems).count(0) >= 6
    assert "no candidate beats the baseline" in box.output


def test_noise_hides_no_winner_and_the_interval_holds_the_truth(box):
    problems = tune(box, [1] * 11 + [0.8], noise=0.2, runs=8)
    intervals = [problem["best"]["interval"] for problem in problems]
    assert winners(problems).count(11) >= 7
    assert sum(low <= 1.25 <= high for low, high in intervals) >= 6


WARMING = """\
import json, sys
ms = 0.1
for line in sys.stdin:
    x = json.loads(line)["config"]["X"]
    ms *= 1.01**x
    print(json.dumps({"time_ms": ms if x else 1}), flush=True)
"""


def test_the_interval_holds_a_speed_up_that_moves_during_the_race(box):
    [problem] = tune(box, [1, 1], program=WARMING)
    [best] = json.loads(box.run("ctuner explain --best --json").stdout)["candidates"]
    times_ms = best["race"]["samples_ms"]
    low, high = problem["best"]["interval"]
    assert low < 1 / times_ms[-1] < 1 / times_ms[0] < high


CROWDED = """\
import json, sys
launches = 0
for line in sys.stdin:
    x = json.loads(line)["config"]["X"]
    launches += x
    print(json.dumps({"time_ms": 1 if x else 4 if launches < 4 else 4.4}), flush=True)
"""


def test_the_interval_holds_the_speed_up_from_before_the_machine_changed(box):
    [problem] = tune(box, [1, 1], program=CROWDED)
    assert problem["best"]["speedup"] == pytest.approx(4.4)
    assert 3.9 < problem["best"]["interval"][0] < 4


def test_a_change_of_the_machine_that_leaves_the_speed_up_widens_nothing(box):
    program = CROWDED.replace("1 if x else 4 if", "(1 if x else 4) * (1 if")
    [problem] = tune(box, [1, 1], program=program.replace("4.4", "1.1)"))
    assert problem["best"]["time_ms"] > 1.05
    assert problem["best"]["interval"] == pytest.approx([4, 4], rel=0.01)


BURST = """\
import json, sys
burst = [1, 0.6, 1, 0.7, 0.8]
for line in sys.stdin:
    x = json.loads(line)["config"]["X"]
    ms = burst.pop(0) if x == 1 and burst else 0.97 if x == 2 else 1
    print(json.dumps({"time_ms": ms}), flush=True)
"""


def test_a_leader_that_a_burst_of_noise_made_keeps_nobody_out_of_the_race(box):
    [problem] = tune(box, [1] * 6, program=BURST, search={"finalists": 1})
    assert problem["fastest_ms"] == 0.8
    assert winners([problem]) == [2]


def test_a_clear_loser_gets_few_samples(box):
    [problem] = tune(box, [1, 0.5, 0.51, 40], noise=0.02)
    samples = [candidate["samples"] for candidate in problem["candidates"]]
    assert samples[3] <= 2 < samples[2]
    assert 3 not in [each["config"]["X"] for each in problem["finalists"]]


def test_the_race_cuts_all_its_clear_losers_at_once(box):
    log = box.root / "launches"
    program = DICE + f"    print(x, file=open({str(log)!r}, 'a'))\n"
    times = [2, 1.02, 1, *[1.05] * 28]
    keys = {"measure": {"samples": 1}, "search": {"finalists": 2}}
    assert winners(tune(box, times, 0.001, program=program, **keys)) == [2]
    launches = Counter(map(int, log.read_text().split()))
    losers = [launches[x] for x in range(3, len(times))]
    assert 1 < min(losers) == max(losers) < launches[2]


SWAYING = """\
import json, math, sys, time
times, launches = json.loads(sys.argv[1]), 0
for line in sys.stdin:
    x = json.loads(line)["config"]["X"]
    launches += x == 2
    time.sleep(0.02)
    sway = math.exp(0.1 * math.sin(2.4 * launches)) if x else 1
    print(json.dumps({"time_ms": times[x] * sway}), flush=True)
"""


def test_a_gain_that_forty_costly_heats_cannot_show_gets_more(box):
    assert winners(tune(box, [1, 1, 0.945], program=SWAYING)) == [2]


def test_ties_are_reported(box):
    [problem] = tune(box, [1, 0.5, 0.502, 0.55])
    assert problem["best"]["config"] == {"X": 1}
    assert problem["best"]["speedup"] == 2
    assert [f["config"]["X"] for f in problem["finalists"] if f["tied"]] == [2]
    assert "tied      X=2" in box.output


def test_a_gain_under_one_percent_is_not_claimed(box):
    [problem] = tune(box, [1, 0.995])
    assert problem["best"]["config"] == {"X": 0}
    assert problem["best"]["speedup"] == 1


def test_the_objective_picks_the_winner(box):
    problems = tune(box, [4, 2, 1.5], objective="time_ms * (X + 1)**0.9")
    assert winners(problems) == [1]
    assert problems[0]["best"]["speedup"] == 2


def test_one_that_stopped_early_can_win_a_narrower_run(box):
    tune(box, [10, 1, 5, 5.5], noise=0.01)
    results = box.tune("--where", "X != 1")
    assert work(results) == (0, 0)
    assert winners(results["problems"]) == [2]
    assert results["problems"][0]["best"]["interval"][0] > 1.8


TINY = """
void add(int *y, const int *x)
{
    for (volatile int i = 0; i < TURNS; i++)
        *y = *x + 1;
}
"""


def test_a_kernel_of_nanoseconds_has_a_true_time_and_twins_are_timed_once(box):
    box.write("add.c", TINY)
    box.spec(
        backend="c",
        source="add.c",
        kernel="add",
        flags=["-O2"],
        parameters={"TURNS": [10, 1000], "IDLE": [1, 2]},
        arguments=[
            {"name": "y", "type": "i32", "size": 1, "role": "out"},
            {"name": "x", "type": "i32", "size": 1, "fill": "random"},
        ],
    )
    results = box.tune()
    times = {
        each["config"]["TURNS"]: each["time_ms"]
        for each in results["problems"][0]["candidates"]
    }
    # The cost of the clock and of the call would hide this difference.
    assert 0 < 3 * times[10] < times[1000]
    assert work(results) == (4, 2)
    assert any("IDLE had no effect" in text for text in results["warnings"])
