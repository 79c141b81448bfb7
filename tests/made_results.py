"""Results with a known structure, for the tests and benchmarks of reports."""

import itertools
import random

HOSTILE = "</script><img src=x onerror=document.title=7>|`*[a](b) @team\x1b[2J\"'&"


def made_problem(size=64, unrolls=4, orders=("IKJ", "KIJ"), failure="no room"):
    """TILE matters most, and is best at `size`; UNROLL a little; ORDER not."""
    rng = random.Random(size)
    candidates = []
    tiles = [8, 16, 32, 64, 128, 256]
    for tile, unroll, order in itertools.product(tiles, range(unrolls), orders):
        config = {"TILE": tile, "UNROLL": unroll + 1, "ORDER": order}
        ms = max(tile / size, size / tile) * (1 + unroll / unrolls)
        outcome = {"status": "ok", "time_ms": ms * rng.uniform(1, 1.01)}
        if tile == 256:
            detail = f"{failure} for {tile * (unroll + 1)} bytes\nlog: {failure}"
            outcome = {"status": "compile_failed", "detail": detail}
        elif tile == 8 and unroll == 3:
            outcome = {"status": "timeout", "detail": "it ran for over 10 s"}
        candidates.append({"config": config, **outcome})
    rng.shuffle(candidates)
    working = sorted((c for c in candidates if "time_ms" in c), key=time_of)
    baseline = next(c for c in working if c["config"]["TILE"] == 8)
    finalists = [
        {**c, "speedup": s, "interval": [s * 0.98, s * 1.02], "tied": i == 1}
        for i, c in enumerate(working[:4])
        for s in [time_of(baseline) / time_of(c)]
    ]
    times = [time_of(baseline) * factor for factor in (1, 1.01, 1.05)]
    checks = [{"device": "cpu", "times_ms": times}]
    return {
        "problem": {"N": size},
        "device": "Test CPU",
        "space": {"raw": len(candidates), "valid": len(candidates)},
        "baseline": {**baseline, "drift": 0.05, "checks": checks},
        "best": finalists[0],
        "finalists": finalists,
        "candidates": candidates,
    }


def time_of(candidate):
    return candidate["time_ms"]


def made_results(*problems, **keys):
    return {
        "format": 1,
        "name": "made",
        "problems": list(problems) or [made_problem(64), made_problem(32)],
        "work": {"compiled": 48, "timed": 76},
        "warnings": ["the baseline drifted"],
        **keys,
    }


def hostile_results():
    problem = made_problem(orders=("IKJ", HOSTILE), failure=HOSTILE)
    problem |= {"device": HOSTILE, "problem": {HOSTILE: HOSTILE}}
    problem["baseline"]["checks"][0]["device"] = HOSTILE
    for candidate in problem["candidates"]:
        candidate["config"][HOSTILE] = candidate["config"].pop("UNROLL")
    failed = {"problem": {}, "error": HOSTILE, "candidates": []}
    return made_results(problem, failed, name=HOSTILE, warnings=[HOSTILE])


def odd_results():
    """What a report must survive: nothing tried, one time, a rate, and so on."""
    one = {"config": {"A": 1}, "status": "ok", "time_ms": 2}
    other = {**one, "config": {"B": "x"}}
    below_zero = [
        {**one, "config": {"A": i % 3, "B": i % 2 == 0}, "objective": i - 9}
        for i in range(14)
    ]
    problems = [
        {"problem": {"N": 0}, "skipped": "the space is empty", "candidates": []},
        {"problem": {"N": 1}, "best": one, "baseline": one, "candidates": [one]},
        {
            "problem": {"N": 2},
            "best": {**one, "raced": False},
            "candidates": [one] * 20,
        },
        {"problem": {"N": 3}, "candidates": [one, other]},
        {"problem": {"N": 4}, "candidates": below_zero},
        {"problem": {"N": 5}, "candidates": [{"config": {}, "status": "timeout"}]},
    ]
    rates = {"stage": "rates", "is_rate": True, "problems": [made_problem()]}
    return made_results(*problems, complete=False, earlier_stages=[rates])
