"""Spaces, against brute force in Python."""

import json
import math
import random
from collections import Counter

import pytest
from python_oracle import Maker, compiled, evaluate
from sandbox import BUILD


def ask(box, spaces, *action):
    box.write("spaces.json", spaces)
    command = [BUILD / "tests" / "list_space", "spaces.json", *map(str, action)]
    return [json.loads(line) for line in box.run(command).stdout.splitlines()]


def ask_one(box, space, *action):
    return ask(box, [space], *action)[0]


def rows(points):
    return [tuple(point[name] for name in sorted(point)) for point in points]


def product(parameters):
    configs = [{}]
    for name, values in parameters.items():
        code = compiled(values if isinstance(values, str) else repr(values))
        configs = [{**c, name: v} for c in configs for v in set(evaluate(code, c))]
    return configs


def random_space(rng):
    names = rng.sample(["A", "B", "C", "D", "E", "F"], rng.randint(1, 5))
    pool = [-3, -1, 0, 1, 2, 3, 4, 6, 8, 16, 0.5, 2**53 + 1]
    parameters = {}
    for i, name in enumerate(names):
        parameters[name] = rng.choices(pool, k=rng.randint(1, 5))
        if i and rng.random() < 0.25:
            a, b = rng.choices(names[:i], k=2)
            parameters[name] = f"range(int({a}) % 3, int({b}) % 5 + 1)"
    constraints = []
    for _ in range(rng.randint(0, 3)):
        maker = Maker(rng, rng.choices(names, k=3) * 9)
        left, right = maker.number(rng.randint(1, 2)), maker.number(rng.randint(0, 1))
        constraints.append(f"({left}) {rng.choice(['<=', '!=', '>'])} ({right})")
    return {"parameters": parameters, "constraints": constraints}


def test_random_spaces_equal_brute_force(box):
    rng = random.Random(2)
    spaces = [random_space(rng) for _ in range(600)]
    seen = Counter()
    for space, got in zip(spaces, ask(box, spaces, "first"), strict=True):
        codes = [compiled(text) for text in space["constraints"]]
        raw = product(space["parameters"])
        verdicts = [[evaluate(code, config) for code in codes] for config in raw]
        valid = [c for c, v in zip(raw, verdicts, strict=True) if False not in v]
        if any(None in v and False not in v for v in verdicts):
            assert "error" in got, space
            seen["error"] += 1
        else:
            assert "error" not in got, space
            assert (got["raw"], got["valid"]) == (len(raw), len(valid)), space
            assert rows(got["points"]) == sorted(rows(valid)), space
            seen["valid" if valid else "empty"] += 1
    assert min(seen[kind] for kind in ["error", "valid", "empty"]) > 30


FOUR = [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("space", "valid"),
    [
        ({"constraints": ["(A + B) * 2 <= 8"]}, 6),
        ({"constraints": ["A * 4 <= LIMIT"], "derived": {"LIMIT": "8"}}, 8),
        ({"constraints": ["1 < 2"]}, 16),
        ({"constraints": ["AREA <= 4"], "derived": {"AREA": "A * B"}}, 8),
        ({"constraints": ["A == max(values(B))"]}, 4),
        ({"constraints": ["A % (B - 1) == 0", "B > 1"]}, 7),
        ({"parameters": {"A": [1, 1.0, True, 2, 2], "B": ["x", "x"]}}, 2),
        ({"parameters": {"A": [0, 2], "B": "range(4 // A)"}, "constraints": "A"}, 2),
        ({"parameters": {"cores": [1, 2]}, "constraints": ["cores > 1"]}, 1),
    ],
)
def test_counts(box, space, valid):
    space = {"parameters": {"A": FOUR, "B": FOUR}, **space}
    assert len(ask_one(box, space, "first")["points"]) == valid


@pytest.mark.parametrize(
    ("space", "key", "cause"),
    [
        ({"constraints": ["A > 1", "1 > 2", "B > 1"]}, "empty", "'1 > 2'"),
        ({"constraints": ["A > B", "B > 1", "A < 3", "A"]}, "empty", "'A < 3'"),
        ({"parameters": {"A": FOUR, "B": "range(A, 0)"}}, "empty", "'B' has no"),
        ({"constraints": ["A % (B - 1) < 9"]}, "error", "B=1"),
        ({"parameters": {"A": [0, 1], "B": "range(4 // A)"}}, "error", "by zero"),
        ({"parameters": {"A": "range(B)", "B": FOUR}}, "error", "earlier"),
        ({"parameters": {"A": "[[1], [2]]"}}, "error", "not a list"),
        ({"derived": {"P": "Q", "Q": "P + 1"}}, "error", "cycle"),
    ],
)
def test_says_what_is_wrong(box, space, key, cause):
    space = {"parameters": {"A": FOUR, "B": FOUR}, **space}
    assert cause in ask_one(box, space, "first")[key]


def test_an_explicit_list_is_filtered(box):
    pairs = [(3, "x"), (1, "y"), (3, "x"), (2, "x"), (9, "x"), (1, "x")]
    space = {
        "parameters": {"A": FOUR, "B": None},
        "configs": [{"A": a, "B": b} for a, b in pairs],
        "constraints": ["A != 2"],
    }
    assert rows(ask_one(box, space, "first")["points"]) == [
        (1, "x"),
        (1, "y"),
        (3, "x"),
    ]


def test_random_order_ignores_how_the_spec_is_written(box):
    values = list(range(30))
    one = {"parameters": {"A": values, "B": values}, "constraints": ["A != B"]}
    other = {"parameters": {"B": values[::-1], "A": "range(30)"}}
    other["constraints"] = ["A < B or B < A"]
    wide = {**one, "parameters": {"A": "range(33)", "B": values}}
    got = ask(box, [one, other, wide], "shuffled", 100, 5)
    assert got[0]["points"] == got[1]["points"]
    assert got[0]["key"] == got[1]["key"] != got[2]["key"]
    kept = [point for point in got[2]["points"] if point["A"] < 30]
    assert kept == got[0]["points"][: len(kept)] and len(kept) > 80

    everything = ask_one(box, one, "shuffled", 10**6, 5)["points"]
    assert everything[:100] == got[0]["points"]
    assert len(set(rows(everything))) == 870
    assert ask_one(box, one, "shuffled", 100, 6)["points"] != got[0]["points"]


def digits(constraints, count=12):
    parameters = {f"P{i:02}": "range(10)" for i in range(count)}
    return {"parameters": parameters, "constraints": constraints}


NAMES = [f"P{i:02}" for i in range(12)]
WEIGHTS = [1, 10, 100, 1000, 7, 31, 577, 3, 19, 211, 4001, 13]
WEIGHTED = " + ".join(f"{w} * {p}" for w, p in zip(WEIGHTS, NAMES, strict=True))
NUMBER = " + ".join(f"{10**i} * {name}" for i, name in enumerate(NAMES))
HUGE = {
    "pairs": ([f"P0{i} == P0{i + 1}" for i in (0, 2, 4, 6)], 10**8),
    "chain": ([" <= ".join(NAMES[:10])], math.comb(19, 10) * 100),
    "sum": ([f"({WEIGHTED}) % 10000 == 7"], 10**8),
    "tangle": ([f"({NUMBER}) % 10007 == 3"], None),
}


@pytest.mark.parametrize("name", HUGE)
def test_a_huge_space_is_sampled_within_its_constraints(box, name):
    constraints, valid = HUGE[name]
    got = ask_one(box, digits(constraints), "shuffled", 300, 1)
    assert got["raw"] == 10**12 and not got["listed"]
    assert got["exact"] == (valid is not None)
    assert got["valid"] == (valid or pytest.approx(10**8, rel=0.6))
    assert len(set(rows(got["points"]))) == 300
    for code in map(compiled, constraints):
        assert all(evaluate(code, point) for point in got["points"])
    last = Counter(point["P11"] for point in got["points"])
    assert len(last) == 10 and max(last.values()) < 60


def test_samples_are_uniform_and_extend(box):
    space = digits([" <= ".join(NAMES[:2]), " + ".join(NAMES) + " <= 22"])
    got = ask_one(box, space, "shuffled", 2000, 3)
    fixed = {**space, "constraints": [*space["constraints"], "P05 == 0"]}
    share = ask_one(box, fixed, "count")["valid"] / got["valid"]
    zeros = sum(point["P05"] == 0 for point in got["points"])
    assert not got["listed"] and zeros / 2000 == pytest.approx(share, abs=0.04)
    assert ask_one(box, space, "shuffled", 20, 3)["points"] == got["points"][:20]


def test_a_sampled_space_knows_its_first_points(box):
    got = ask_one(box, digits([" + ".join(NAMES) + " >= 20"]), "first", 2)
    assert not got["listed"]
    assert rows(got["points"]) == [(0,) * 9 + (2, 9, 9), (0,) * 9 + (3, 8, 9)]


def test_a_few_points_among_very_many_are_listed(box):
    names = [f"P{i:02}" for i in range(40)]
    got = ask_one(box, digits([" + ".join(names) + " <= 2"], 40), "first")
    assert got["listed"] and len(got["points"]) == math.comb(42, 2)
    assert rows(got["points"]) == sorted(set(rows(got["points"])))


def test_nested_tilings_count_only_what_can_be_reached(box):
    parameters = {"T0": "divisors(720)"}
    for i in range(1, 5):
        parameters[f"T{i}"] = f"divisors(720 // ({' * '.join(parameters)}))"
    got = ask_one(box, {"parameters": parameters}, "count")
    assert got["raw"] == got["valid"] == math.comb(9, 5) * math.comb(7, 5) * 6
