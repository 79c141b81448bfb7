"""What release 0.1 wrote, every later one must open whole. Never regenerate
tests/fixtures/format1/: a new format gets a new folder beside it."""

import json
import shutil

import pytest
from sandbox import ROOT, work
from stores import artifacts, ask, count, records

FIXTURES = ROOT / "tests/fixtures/format1"
SPECS = ["replayed", "compiled"]
RECORDS, ARTIFACTS = 34, 3


@pytest.fixture
def old(box):
    shutil.copytree(FIXTURES, box.dir, dirs_exist_ok=True)
    # These would enter a compile's key.
    for name in list(box.env):
        if name.endswith(("CPATH", "_PATH", "_PREFIX")):
            del box.env[name]
    return box


def outcome(results):
    return [
        {
            "problem": problem["problem"],
            "best": [problem["best"][k] for k in ("config", "time_ms", "interval")],
            "candidates": [
                [each.get(k) for k in ("config", "status", "time_ms", "detail")]
                for each in problem["candidates"]
            ],
        }
        for problem in results["problems"]
    ]


def test_the_store_and_the_archive_are_sound_and_equal(old):
    found = ask(old, "cache verify --cache store")
    assert (found["records"], found["artifacts"]) == (RECORDS, ARTIFACTS)
    assert ask(old, "cache import cache.tar.zst")["new_records"] == RECORDS
    assert records(old.cache) == records(old.dir / "store")
    assert count(records(old.cache)) == RECORDS
    assert len(artifacts(old.cache)) == ARTIFACTS


def test_the_store_still_serves_its_runs_with_every_record(old):
    for name in SPECS:
        old.run(f"ctuner-gen {name}.json --cache store -B out/{name}")
        results = old.ninja(cwd=f"out/{name}")
        assert work(results) == (0, 0)
        assert outcome(results) == outcome(old.results(name))
    assert records(old.dir / "store") == records(FIXTURES / "store")
    used = ask(old, "cache export used -B out/replayed -B out/compiled")
    assert (used["records"], used["artifacts"]) == (RECORDS, ARTIFACTS)


@pytest.mark.parametrize("name", SPECS)
def test_the_results_are_read_whole(old, name):
    problems = old.results(name)["problems"]
    for problem, seen in zip(
        problems, ask(old, f"report {name}")["problems"], strict=True
    ):
        assert sum(seen["counts"].values()) == len(problem["candidates"])
        assert seen["best"]["config"] == problem["best"]["config"]
    rows = old.run(f"ctuner export --format csv -B {name}").stdout.splitlines()
    assert len(rows) == 1 + sum(len(problem["candidates"]) for problem in problems)
    compared = ask(old, f"compare {name} {name} --by-baseline")["problems"]
    assert [(each["ratio"], each["by_baseline"]) for each in compared] == [
        (1, True)
    ] * len(problems)
    assert json.loads(old.run(f"ctuner audit {name} {name} --json").stdout)["problems"]
