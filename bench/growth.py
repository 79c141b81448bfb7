#!/usr/bin/env python3
"""Runs each reader on an input of a usual size, and on one ten times as large.

Prints the processor time and peak memory of both, and their growth: 10 is linear,
and less shows a fixed cost. Each figure is the least of three runs.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build"))
COUNT = "ctuner-gen --count"


def spec(folder: Path, **keys: object) -> None:
    plain = {"backend": "command", "run": ["true", "{A}"], "parameters": {"A": [1, 2]}}
    (folder / "ctuner.json").write_text(json.dumps(plain | keys, indent=1))


def rows(count: int) -> list[tuple[int, int, int, float]]:
    rng = random.Random(1)
    return [(i % 10, i // 10 % 50, i // 500, rng.uniform(1, 9)) for i in range(count)]


def constraints(folder: Path, count: int) -> str:
    rules = [f"A * B != {i} or A > 9" for i in range(count)]
    spec(folder, parameters={"A": "range(50)", "B": "range(50)"}, constraints=rules)
    return COUNT


def values(folder: Path, count: int) -> str:
    spec(folder, parameters={"A": list(range(count))})
    return COUNT


def tied_space(folder: Path, count: int) -> str:
    sizes = {"A": f"range({count // 100})", "B": "range(10)", "C": "range(20)"}
    spec(folder, parameters=sizes, constraints=["(A + B + C) % 2"])
    return COUNT


def problems(folder: Path, count: int) -> str:
    lines = "".join(f"{i};{i % 7},5\r\n" for i in range(count))
    (folder / "p.csv").write_text("Shapes\r\nM;ALPHA\r\n" + lines, encoding="utf-16")
    spec(folder, problems="p.csv", constraints=["A <= M + ALPHA + 2"])
    return COUNT


def configs(folder: Path, count: int) -> str:
    lines = "".join(f"{a},{b},{c}\n" for a, b, c, _ in rows(count))
    (folder / "c.csv").write_text("A,B,C\n" + lines)
    spec(folder, parameters=dict.fromkeys("ABC", "range(500)"), configs="c.csv")
    return COUNT


def planned(folder: Path, count: int) -> str:
    spec(folder, parameters={"A": f"range({count})"})
    return "ctuner-gen"


def recording(folder: Path, count: int) -> str:
    lines = "".join(f"{a},{b},{c},{ms:.5f}\n" for a, b, c, ms in rows(count))
    (folder / "r.csv").write_text("A,B,C,time_ms\n" + lines)
    return "ctuner simulate r.csv --strategy random --budget 10 --seeds 1"


def t4(folder: Path, count: int) -> str:
    results = [
        {
            "configuration": {"A": a, "B": b, "C": c},
            "invalidity": "correct",
            "measurements": [{"name": "time", "value": ms, "unit": "ms"}],
        }
        for a, b, c, ms in rows(count)
    ]
    (folder / "t4.json").write_text(json.dumps({"results": results}))
    return "ctuner simulate t4.json --strategy random --budget 10 --seeds 1"


def exported(folder: Path, count: int) -> str:
    candidates = [
        {"config": {"A": a, "B": b, "C": c}, "status": "ok", "time_ms": ms}
        for a, b, c, ms in rows(count)
    ]
    problem = {"problem": {}, "candidates": candidates}
    results = {"format": 1, "name": "made", "problems": [problem]}
    (folder / "results.json").write_text(json.dumps(results))
    return "ctuner export results.json --format csv"


def source(folder: Path, count: int) -> str:
    lines = "".join(f"    y[i * n + {i}] += TILE * x[{i}];\n" for i in range(count))
    start = "void k(float *y, const float *x, int n)\n{\n    int i = 0;\n"
    (folder / "k.c").write_text(start + lines + "}\n")
    return "ctuner init k.c -o -"


CASES: dict[str, tuple[Callable[[Path, int], str], int]] = {
    "constraints": (constraints, 200),
    "values of a parameter": (values, 10_000),
    "valid candidates listed": (tied_space, 90_000),
    "problems in a UTF-16 table": (problems, 1_000),
    "listed configurations": (configs, 10_000),
    "candidates planned": (planned, 3_000),
    "rows of a recording": (recording, 20_000),
    "T4 results": (t4, 10_000),
    "candidates exported": (exported, 10_000),
    "lines that `init` reads": (source, 5_000),
}


def run(line: str, folder: Path) -> tuple[float, float]:
    """Milliseconds of processor time, and MB at the peak."""
    program, *words = line.split()
    # GNU time's child starts small; one of Python's inherits Python's peak.
    command = ["time", "-f", "%M", BUILD / "bin" / program, *words]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{line}: {done.stderr}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds * 1000, int(done.stderr.split()[-1]) * 1024 / 1e6


def measure(make: Callable[[Path, int], str], count: int, runs: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CTUNER_CACHE"] = f"{folder}/cache"
        line = make(Path(folder), count)
        rounds = [run(line, Path(folder)) for _ in range(runs)]
    return [min(figures) for figures in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run of each")
    runs = 1 if parser.parse_args().quick else 3
    print("| Input | Usual | Time | At ten times | Growth | Memory | At ten times |")
    print("| --- " * 7 + "|")
    for name, (make, count) in CASES.items():
        (ms, mb), (more_ms, more_mb) = (
            measure(make, n, runs) for n in (count, 10 * count)
        )
        print(
            f"| {name} | {count:,} | {ms:.0f} ms | {more_ms:.0f} ms "
            f"| {more_ms / ms:.1f} | {mb:.0f} MB | {more_mb:.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
