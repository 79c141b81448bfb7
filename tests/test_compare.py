"""ctuner compare."""

import math
import random

import pytest
from runs import problem, results
from stores import ask, create


def entry(ms, margin=0.01, baseline_ms=100, n=1, device="gpu", **baseline):
    made = problem({"N": n}, [({"X": 0}, baseline_ms), ({"X": 1}, ms)], device)
    speedup = made["best"]["speedup"]
    made["best"]["interval"] = [speedup * math.exp(s * margin) for s in (-1, 1)]
    made["baseline"] |= baseline
    return made


def compare(box, old, new, options="", status=0):
    box.write("old.json", results(*old))
    box.write("results.json", results(*new))
    answer = ask(box, f"compare old.json {options}", status)
    assert answer["passed"] == (status == 0)
    return [each["outcome"] for each in answer["problems"]]


STEADY = {"checks": [{"device": "a", "times_ms": [100, 101, 100]}]}
UNSTEADY = {"checks": [{"device": "a", "times_ms": [100, 130, 100]}]}


@pytest.mark.parametrize(
    ("new", "options", "outcome"),
    [
        (entry(10), "", "same"),
        (entry(10.4), "", "same"),
        (entry(10.6), "", "slower"),
        (entry(10.4), "--threshold 3%", "slower"),
        (entry(10.6), "--threshold 0.1", "same"),
        (entry(10.1), "--threshold 0", "same"),
        (entry(12, margin=0.2), "", "same"),
        (entry(12, drift=0.25), "", "same"),
        (entry(12, **UNSTEADY), "", "same"),
        (entry(12, **STEADY), "", "slower"),
        (entry(20, baseline_ms=200), "", "slower"),
        (entry(9), "", "faster"),
        (problem({"N": 1}, [({"X": 0}, None)]), "", "no_winner"),
    ],
)
def test_slower_means_beyond_both_noise_and_threshold(box, new, options, outcome):
    status = int(outcome in ("slower", "no_winner"))
    assert compare(box, [entry(10)], [new], options, status) == [outcome]


def test_outcomes_agree_with_the_rule_for_any_figures(box):
    rng = random.Random(3)
    old, new, expected = [], [], []
    for n in range(300):
        gap, a, b = rng.uniform(-0.2, 0.2), rng.uniform(0, 0.1), rng.uniform(0, 0.1)
        old.append(entry(10, a, n=n))
        new.append(entry(10 * math.exp(gap), b, n=n))
        shown = abs(gap) > max(math.hypot(a, b), math.log(1.05))
        expected.append(("slower" if gap > 0 else "faster") if shown else "same")
    rng.shuffle(old)
    assert compare(box, old, new, status=1) == expected


def test_a_baseline_that_stays_takes_its_noise_from_the_screen(box):
    def stays(ms, noise):
        made = problem({}, [({"X": 0}, ms)])
        made["best"]["interval"] = [1, 1]
        made["candidates"][0]["noise"] = noise
        return [made]

    assert compare(box, stays(10, 0.1), stays(12, 0.1)) == ["same"]
    assert compare(box, stays(10, 0.01), stays(12, 0.01), status=1) == ["slower"]


def test_by_baseline_cancels_the_machine_only_for_the_same_baseline(box):
    old, option = [entry(10, key="a" * 32)], "--by-baseline"
    slow_day = [entry(20, baseline_ms=200, key="a" * 32)]
    assert compare(box, old, slow_day, option) == ["same"]
    assert compare(box, old, slow_day, status=1) == ["slower"]
    assert "--by-baseline" in box.run("ctuner compare old.json", 1).stdout
    edited = [entry(20, baseline_ms=200, key="b" * 32)]
    assert compare(box, old, edited, option, 1) == ["slower"]
    fast_day = [entry(10, baseline_ms=50, key="a" * 32)]
    assert compare(box, old, fast_day, option, 1) == ["slower"]


def test_problems_pair_by_values_and_device(box):
    old = [entry(10, device="a"), entry(50, device="b"), entry(10, n=2), entry(9, n=4)]
    new = [entry(50, device="b"), entry(10, device="a"), entry(10, n=3)]
    new.append(entry(90, n=4, device="c"))
    assert compare(box, old, new) == ["same", "same", "new", "other_device", "removed"]
    assert compare(box, old, new, "--any-device", 1)[3] == "slower"


def test_a_leader_that_has_not_raced_is_no_winner(box):
    new = entry(5)
    new["best"]["raced"] = False
    assert compare(box, [entry(10)], [new], status=1) == ["no_winner"]


def test_comparing_nothing_does_not_pass(box):
    box.write("old.json", results(entry(10)))
    box.write("results.json", results(entry(10, n=2)))
    assert "no winners to compare" in box.run("ctuner compare old.json", 2).stderr
    box.write("results.json", results(entry(10, device="other")))
    assert "--any-device" in box.run("ctuner compare old.json", 2).stderr


def test_real_runs_as_text_and_markdown(box):
    create(box, [1, 9], problems=[{"T": "a|b"}])
    box.run("ctuner-gen -B old && ninja -C old")
    create(box, [1, 9], scale=2, problems=[{"T": "a|b"}])
    box.run("ctuner-gen -B new && ninja -C new")
    text = box.run("ctuner compare old new --by-baseline", 1).stdout
    assert "91.0 ms" in text and "182 ms" in text and "+100.0%" in text
    assert text.endswith("failed at a threshold of 5%: 1 slower\n")
    table = box.run("ctuner compare new/results.json -B old --markdown").stdout
    assert "| T=a\\|b |" in table and "| faster | X=9 |" in table
    assert ask(box, "compare old old --by-baseline")["problems"][0]["by_baseline"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "the old results, then the new"),
        ("a b c", "the old results, then the new"),
        ("gone.json", "cannot read 'gone.json'"),
        ("a --threshold 5", "such as 5% or 0.05"),
        ("a --threshold -1%", "such as 5% or 0.05"),
        ("a --threshold %", "such as 5% or 0.05"),
    ],
)
def test_bad_usage(box, arguments, message):
    assert message in box.run(f"ctuner compare {arguments}", 2).stderr
