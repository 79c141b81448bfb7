"""The strategies, through `ctuner simulate`, and the formats of recordings."""

import gzip
import itertools
import random
import statistics
import zlib

import pytest
from recordings import (
    NAMES,
    STRATEGIES,
    as_cache,
    as_csv,
    as_t4,
    configs,
    landscape,
    optimum,
    simulate,
    small,
)

ROWS = landscape()


def path_of(box, *options, file="r.csv", names=NAMES):
    found = simulate(box, file, "--seeds", 1, *options)
    return configs(found["details"][0]["tried"], names)


def reach(box, *options):
    return simulate(box, "r.csv", "--seeds", 6, *options)["fraction_of_optimum"]


@pytest.fixture(autouse=True)
def recording(box):
    box.write("r.csv", as_csv(ROWS))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_figures_follow_from_the_distinct_valid_tries(box, strategy):
    found = simulate(box, "r.csv", "--strategy", strategy, "--budget", 21, "--seeds", 3)
    for fraction, run in zip(found["runs"], found["details"], strict=True):
        tried = configs(run["tried"])
        assert len(tried) == len(set(tried)) == 21
        assert fraction == optimum(ROWS) / optimum({c: ROWS[c] for c in tried})
    assert len(found["runs"]) == 3
    assert found["fraction_of_optimum"] == pytest.approx(statistics.mean(found["runs"]))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_path_ignores_the_budget_and_the_order_of_the_file(box, strategy):
    rows = [(config[::-1], time) for config, time in ROWS.items()]
    random.Random(1).shuffle(rows)
    box.write("other.csv", as_csv(dict(rows), NAMES[::-1]))
    long = path_of(box, "--strategy", strategy, "--budget", 44)
    short = path_of(box, "--strategy", strategy, "--budget", 27, file="other.csv")
    assert short == long[:27]


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_seeds_differ(box, strategy):
    options = ["--strategy", strategy, "--budget", 8, "--seed"]
    assert len({frozenset(path_of(box, *options, seed)) for seed in range(4)}) == 4


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("count", [1, 12])
def test_budget_above_the_space(box, strategy, count):
    rows = dict(itertools.islice(small().items(), count))
    box.write("r.csv", as_csv(rows))
    assert sorted(path_of(box, "--strategy", strategy, "--budget", 500)) == sorted(rows)


def test_batches_grow_and_a_long_search_repeats_nothing(box):
    found = simulate(box, "r.csv", "--budget", 600, "--seeds", 1, "--timing")
    run = found["details"][0]
    starts = [one["seen"] for one in run["rounds"]]
    assert len(set(configs(run["tried"]))) == 600
    assert min(b - a for a, b in itertools.pairwise(starts)) == 8
    assert len(starts) < 35


def test_adaptive_strategies_beat_random(box):
    by_chance = reach(box, "--strategy", "random", "--budget", 56)
    assert reach(box, "--strategy", "genetic", "--budget", 56) > by_chance
    assert reach(box, "--budget", 56) > max(0.97, by_chance)


def test_model_learns_to_avoid_failures(box):
    rows = {c: t if c[0] <= 24 else "run_failed" for c, t in ROWS.items()}
    box.write("r.csv", as_csv(rows))
    late = path_of(box, "--budget", 64)[24:]
    assert sum(rows[config] == "run_failed" for config in late) < len(late) / 4


@pytest.mark.parametrize("strategy", ["genetic", "model"])
def test_equal_times_and_a_lone_survivor(box, strategy):
    box.write("r.csv", as_csv(dict.fromkeys(ROWS, 2.5)))
    assert len(set(path_of(box, "--strategy", strategy, "--budget", 30))) == 30
    box.write("r.csv", as_csv({**dict.fromkeys(ROWS, "timeout"), (9, 1, 1, "x", 0): 1}))
    assert len(set(path_of(box, "--strategy", strategy, "--budget", 30))) == 30


def test_a_prior_helps_and_a_misleading_one_is_outgrown(box):
    similar = list(landscape(seed=1, centre=(40, 4, 4)).items())
    box.write("good.csv", as_csv(dict(random.Random(0).sample(similar, 150))))
    box.write("bad.csv", as_csv(landscape(seed=2, centre=(8, 16, 1))))
    cold = reach(box, "--budget", 8)
    assert reach(box, "--budget", 8, "--prior", "good.csv") > cold + 0.1
    assert reach(box, "--budget", 64, "--prior", "bad.csv") > 0.97
    both = ["--prior", "bad.csv", "--prior", "good.csv"]
    assert reach(box, "--budget", 24, *both) > 0.93


def test_the_best_of_a_prior_is_tried_first(box):
    box.write("old.csv", as_csv(ROWS | {(96, 2, 3, "kij", 0): 0.5}))
    assert path_of(box, "--budget", 1, "--prior", "old.csv") == [(96, 2, 3, "kij", 0)]


def test_genetic_settings(box):
    base = ["--strategy", "genetic", "--budget", 60]
    changes = [[], ["--population", 20], ["--elite", 2], ["--mutation", 0.9]]
    assert len({tuple(path_of(box, *base, *change)) for change in changes}) == 4
    run = simulate(box, "r.csv", *base, "--population", 20, "--timing")["details"][0]
    assert [one["seen"] for one in run["rounds"]] == [0, 20, 40]


def test_patience_and_shares(box):
    for run in simulate(box, "r.csv", "--patience", 16, "--seeds", 3)["details"]:
        assert 16 <= run["tries"] < 200
    assert len(path_of(box, "--strategy", "random", "--budget", "50%")) == len(ROWS) / 2
    assert len(path_of(box, "--budget", "0.001%")) == 1


def test_plain_output(box):
    output = box.run("ctuner simulate r.csv --seeds 2").stdout
    assert f"grid, {len(ROWS)} tries: 1.000 of the optimum" in output


@pytest.mark.parametrize(
    "options, message",
    [
        ("--budget 0", "--budget must be"),
        ("--budget -1", "--budget must be"),
        ("--budget abc", "--budget must be"),
        ("--strategy best", "grid, random, genetic or model"),
        ("--seeds 0", "--seeds must be"),
        ("--strategy random --prior r.csv", "only --strategy model"),
        ("--budget 9 --prior absent.csv", "absent.csv"),
        ("r.csv", "one recording"),
    ],
)
def test_bad_usage(box, options, message):
    assert message in box.run(f"ctuner simulate r.csv {options}", status=2).stderr


SMALL = small()
CSV = as_csv(SMALL)
FORMS = {
    "gzip": gzip.compress(CSV.encode()),
    "gzip in two parts": gzip.compress(CSV[:99].encode())
    + gzip.compress(CSV[99:].encode()),
    "no status": "\n".join(line.rpartition(",")[0] for line in CSV.splitlines()),
    "spreadsheet": (
        "Our runs\n\n" + CSV.replace(",", "; ").replace(".", ",").replace("ok", "OK")
    )
    .replace("time_ms", "Time_MS")
    .replace("\n", "\r\n")
    .encode("utf-16"),
    "numbered rows": "".join(
        f"{i or ''},{line}\n" for i, line in enumerate(CSV.splitlines())
    ),
    "slower repeat": CSV + ",".join(map(str, next(iter(SMALL)))) + ",999,ok\n",
    "cache": as_cache(SMALL),
    "cache with __error__": as_cache(SMALL, error_key="__error__"),
    "open cache": as_cache(SMALL, closed=False),
    "torn cache": as_cache(SMALL, closed=False) + '\n"8,1": {"WIDTH": 8, "ORDER": "i',
    "gzipped cache": gzip.compress(as_cache(SMALL).encode()),
    "t4": as_t4(SMALL),
    "t4 in seconds": as_t4(SMALL, "seconds", 1e-3),
    "t4 in UTF-16": as_t4(SMALL).encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(box, form):
    box.write("clean.csv", CSV)
    box.write("other", FORMS[form])
    clean, other = (
        simulate(box, name, "--budget", 10, "--seeds", 2)
        for name in ("clean.csv", "other")
    )
    assert other["valid"] == len(SMALL)
    assert other["optimum_ms"] == pytest.approx(optimum(SMALL))
    assert other["runs"] == pytest.approx(clean["runs"])
    assert other["details"][1]["tried"] == clean["details"][1]["tried"]


BAD = [
    ("A,B\n1,2\n", "no column is named 'time_ms'"),
    ("time_ms,A\n1,2\n", "must come before 'time_ms'"),
    ("A,time_ms\n", "no measured configuration"),
    ("A,time_ms\n1,2\n2,fast\n", "bad:3:3:"),
    ("A,time_ms\n1,-2\n", "bad:2:3: error: a time cannot be negative"),
    ("A,B,time_ms\n1,,2\n", "bad:2:3: error: 'B' has no value"),
    ("A,time_ms,status\n1,2,meh\n", "bad:2:5: error: unknown status 'meh'"),
    ("A,time_ms,status\n1,,ok\n", "a time above 0 is needed"),
    ('{"what": 1}', "this is no recording"),
    (as_t4(SMALL)[:900], "ends before its last bracket"),
    (as_t4(SMALL, "fortnights"), "unknown unit of time 'fortnights'"),
    (as_cache(SMALL).replace('"DEPTH": 1, ', "", 1), "lacks the parameter 'DEPTH'"),
    (as_cache(SMALL).replace('"DEPTH": 1', '"DEPTH" 1', 1), "bad:3:"),
    (FORMS["gzip"][:-20], "damaged or cut short"),
]


@pytest.mark.parametrize("content, message", BAD, ids=[bad[1] for bad in BAD])
def test_bad_recording(box, content, message):
    box.write("bad", content)
    assert message in box.run("ctuner simulate bad", status=2).stderr


def test_gzip_bomb(box):
    box.write("bomb", zlib.compress(b"0" * (1 << 20), wbits=31) * 600)
    assert "limit of 512 MiB" in box.run("ctuner simulate bomb", status=2).stderr
