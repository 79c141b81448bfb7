import json

import pytest
from runs import problem, results

NARROW_SPACE = {
    "parameters": {"A": [1, 2, 3], "B": "divisors(N)"},
    "derived": {"AREA": "A * B"},
    "constraints": ["AREA <= 4"],
}


def times(*rows):
    return [({"A": a, "B": b}, time) for a, b, time in rows]


def audit(box, narrow, wide, status):
    box.write("n/results.json", narrow)
    box.write("w/results.json", wide)
    done = box.run("ctuner audit n/results.json w/results.json --json", status=status)
    return json.loads(done.stdout)


def test_names_what_excludes_each_working_configuration(box):
    # The narrow run was sampled: A=2 B=2 is in its space, though never tried.
    narrow = problem({"N": 4}, times((1, 1, 4)), space={"raw": 9, "valid": 6})
    wide = problem(
        {"N": 4},
        times((1, 1, 4), (2, 2, 5), (2, 4, 3), (1, 3, 2), (4, 1, 6), (3, 4, None)),
    )
    report = audit(box, results(narrow, definition=NARROW_SPACE), results(wide), 1)
    (found,) = report["problems"]
    assert [tuple(c.values()) for c in found["missing"]] == [(1, 3), (2, 4), (4, 1)]
    assert "divisors(N)" in found["excluded_by"][0]
    assert found["excluded_by"][1] == "AREA <= 4"
    assert "A=4" in found["excluded_by"][2]
    assert (found["best_ratio"], found["winners"]) == (0.5, "wide_faster")

    shown = box.run("ctuner audit n w", status=1).stdout
    assert "AREA <= 4" in shown and "A=2 B=4" in shown and "more than noise" in shown


def test_results_without_a_definition(box):
    small, large = {"N": 1}, {"N": 2}
    narrow = results(
        problem(large, times((1, 1, 2), (1, 2, None))), problem(small, times((1, 1, 2)))
    )
    wide = results(
        problem(small, times((1, 1, 2), (1, 2, None))),
        problem(large, times((1, 1, 2), (1, 2, 3))),
    )
    assert [p["missing"] for p in audit(box, narrow, wide, 0)["problems"]] == [[], []]

    wide["problems"][0] = problem(small, times((1, 1, 2), (1, 2, 3)))
    wide["problems"].append(problem({"N": 3}, times((1, 1, 2))))
    found = audit(box, narrow, wide, 1)["problems"]
    assert [len(p["missing"]) for p in found] == [1, 0, 1]
    assert found[2]["best_ratio"] is None and "lacks" in found[2]["excluded_by"][0]


@pytest.mark.parametrize(
    ("wide_rows", "winners"),
    [
        ([(1, 1, 10), (2, 1, 5)], "same"),
        ([(1, 1, 10), (3, 1, 4.97)], "within_noise"),
        ([(1, 1, 10), (3, 1, 4)], "wide_faster"),
        ([(1, 1, 10), (3, 1, 6)], "narrow_faster"),
        # The whole machine got faster, as the baseline shows.
        ([(1, 1, 8), (3, 1, 4)], "within_noise"),
        ([(3, 1, 4.97)], "within_noise"),
        ([(3, 1, 4)], "wide_faster"),
    ],
)
def test_winners_differ_only_beyond_noise(box, wide_rows, winners):
    narrow = results(problem({}, times((1, 1, 10), (2, 1, 5), (3, 1, 7))))
    report = audit(box, narrow, results(problem({}, times(*wide_rows))), 0)
    assert report["problems"][0]["winners"] == winners


def test_a_race_of_both_winners_decides(box):
    narrow = results(problem({}, times((1, 1, 10), (2, 1, 5), (3, 1, 7))))
    finalists = [{"config": {"A": 2, "B": 1}, "time_ms": 4.1, "tied": True}]
    wide = results(problem({}, times((1, 1, 10), (3, 1, 4)), finalists=finalists))
    assert audit(box, narrow, wide, 0)["problems"][0]["winners"] == "within_noise"


def test_devices_are_matched_and_partial_runs_are_said(box):
    narrow = results(
        problem({}, times((1, 1, 1)), "a"), problem({}, times((1, 1, 8)), "b")
    )
    wide = results(problem({}, times((1, 1, 4)), "b", space={"raw": 9, "valid": 9}))
    report = audit(box, narrow, wide, 0)
    assert report["problems"][0]["best_ratio"] == 0.5
    assert any("only part" in warning for warning in report["warnings"])


def test_bad_usage(box):
    box.write("a.json", results(problem({}, times((1, 1, 1)))))
    assert "two runs" in box.run("ctuner audit a.json", status=2).stderr
    assert "b.json" in box.run("ctuner audit a.json b.json", status=2).stderr


def test_a_rate_is_not_shown_as_a_time(box):
    run = results(problem({"N": 4}, times((1, 1, 125))), definition=NARROW_SPACE)
    box.write("results.json", run | {"is_rate": True})
    assert "wide best      rate 8  A=1 B=1" in box.run("ctuner audit . .").stdout
