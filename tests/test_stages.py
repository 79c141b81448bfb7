"""The top N go on to a later stage, on the command back end with made-up times."""

import pytest
from sandbox import work

EARLY = ["echo", "time: {X}"]


def staged(box, later, **keys):
    """Low X is fast at first, and high X in a later stage, which logs what ran."""
    late = "echo $1 >>late$2.log; echo time: $((100 - $1))"
    box.write("late", f"#!/bin/sh\n{late}\n", executable=True)
    spec = {
        "backend": "command",
        "run": EARLY,
        "metric": {"regex": r"time: (\S+)"},
        "measure": {"warmup": 0, "samples": 1},
        "search": {"finalists": 1},
        "problems": [{"N": 60}],
        "parameters": {"X": [1, 2, 3, 4, 5, 6]},
        "baseline": {"X": 6},
        "stages": [{"run": ["./late", "{X}", "{N}"], **each} for each in later],
    }
    box.spec({k: v for k, v in (spec | keys).items() if v is not None})


def tried(problem):
    return sorted(each["config"]["X"] for each in problem["candidates"])


def ran(box, n=60):
    return sorted({int(x) for x in (box.dir / f"late{n}.log").read_text().split()})


def test_each_stage_takes_the_best_of_the_one_before(box):
    staged(box, [{"top": 4}, {"top": 2, "name": "last", "run": EARLY}])
    results = box.tune()
    first, second = results["earlier_stages"]
    assert tried(first["problems"][0]) == [1, 2, 3, 4, 5, 6]
    assert tried(second["problems"][0]) == [1, 2, 3, 4]
    assert ran(box) == [1, 2, 3, 4, 6]
    (last,) = results["problems"]
    assert (results["stage"], tried(last)) == ("last", [3, 4])
    assert (last["baseline"]["config"], last["best"]["config"]) == ({"X": 6}, {"X": 3})
    assert work(box.ninja()) == (0, 0)


def test_raising_top_times_only_the_newcomers(box):
    staged(box, [{"top": 2}])
    box.tune()
    staged(box, [{"top": 3}])
    assert work(box.ninja()) == (0, 1)


def test_each_problem_promotes_its_own(box):
    problems = [{"N": 1}, {"N": 2}]
    staged(box, [{"top": 1}], problems=problems, constraints=["X % N == 0"])
    assert [tried(each) for each in box.tune()["problems"]] == [[1], [2]]


def test_one_problem_takes_the_winners_of_many_in_turn(box):
    later = {"top": 3, "problems": [{"N": 1}]}
    problems = [{"N": 2}, {"N": 3}]
    staged(box, [later], problems=problems, constraints=["X % N == 0"])
    assert tried(box.tune()["problems"][0]) == [2, 3, 4]


def test_one_that_does_not_fit_leaves_its_place_to_the_next(box):
    staged(box, [{"top": 2, "constraints": ["X % 2 == 0"]}])
    assert tried(box.tune()["problems"][0]) == [2, 4]


@pytest.mark.parametrize("baseline", [{"X": 1}, None], ids=["named", "default"])
def test_a_baseline_that_does_not_fit_a_later_stage_gives_way(box, baseline):
    staged(box, [{"top": 2, "constraints": ["X > 1"]}], baseline=baseline)
    results = box.tune()
    assert results["problems"][0]["baseline"]["config"] == {"X": 2}
    assert ran(box) == [2, 3]
    assert any("does not fit" in w and "X > 1" in w for w in results["warnings"])


def test_a_stages_own_baseline_that_fits_nothing_is_refused_at_once(box):
    staged(box, [{"top": 2, "constraints": ["X > 1"], "baseline": {"X": 1}}])
    said = box.run("ctuner-gen", status=2).output
    assert "ctuner.json:" in said
    assert "the baseline is not valid: it breaks X > 1" in said


def test_a_baseline_outside_a_list_runs_in_every_stage(box):
    staged(box, [{"top": 1}], configs=[{"X": 2}, {"X": 3}])
    results = box.tune()
    for stage in (*results["earlier_stages"], results):
        assert stage["problems"][0]["baseline"]["config"] == {"X": 6}
    assert ran(box) == [2, 6]


def test_a_baseline_that_wins_from_outside_the_space_goes_on(box):
    later = {"top": 2, "baseline": {"X": 6}}
    staged(box, [later], baseline={"X": 1}, configs=[{"X": 2}, {"X": 3}])
    assert tried(box.tune()["problems"][0]) == [1, 2]


def test_stages_after_a_failure_are_skipped_and_say_so(box):
    staged(box, [{"top": 2}, {"top": 1}], run=["sh", "-c", "echo broken; exit 3"])
    for results in (box.tune(status=1), box.ninja(status=1)):
        first, second = results["earlier_stages"]
        assert "broken" in first["problems"][0]["error"]
        for stage in (second, results):
            assert stage["problems"][0]["skipped"] == "the stage before has no winner"
    assert not list(box.dir.glob("late*.log"))
    assert "no winner" in box.run("ctuner export --format header", status=None).output


def test_a_stage_that_nothing_fits_fails_and_says_why(box):
    staged(box, [{"top": 2, "constraints": ["X > 9"]}])
    assert "X > 9" in box.tune(status=1)["problems"][0]["error"]
