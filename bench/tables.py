#!/usr/bin/env python3
"""Reads a table of timings with ctuner's table reader and with pandas, at one size
and at ten times that size. Needs a build with the tests' tools."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build"))

# Prints its own time, so that importing pandas does not count against it.
PANDAS = """
import sys, time, pandas
start = time.perf_counter()
kinds = {"problem": "category", "config": "category", "time_ms": "float64"}
table = pandas.read_csv(sys.argv[1], engine="c", dtype=kinds, na_filter=False)
print(len(table), table.time_ms.sum(), time.perf_counter() - start)
"""


def write_table(path: Path, problems: int) -> None:
    rng = random.Random(1)
    tails = [
        f"TILE_M={i % 64} TILE_N={i // 64} UNROLL={i % 7},{rng.uniform(0.01, 9):.6f}\n"
        for i in range(5000)
    ]
    with path.open("w") as out:
        out.write("problem,config,time_ms\n")
        for problem in range(problems):
            head = f"M={64 * problem} N=3072 K=768 dtype=f16,"
            out.write(head + head.join(tails))


def measure(command: list[str]) -> tuple[list[float], float, float]:
    """What it prints, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        figures = [float(word) for word in child.stdout.read().split()]
        usage = os.wait4(child.pid, 0)[2]
    return figures, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def compare(path: Path) -> None:
    ours, seconds, peak = measure([str(BUILD / "tests" / "table_scan"), str(path)])
    theirs, _, _ = measure([sys.executable, "-c", PANDAS, str(path)])
    if ours[0] != theirs[0] or abs(ours[1] / theirs[1] - 1) > 1e-6:
        sys.exit(f"the readers disagree: {ours} and {theirs}")
    size = path.stat().st_size / 1e6
    print(
        f"{ours[0]:,.0f} rows, {size:.0f} MB: {seconds:.2f} s, {peak:.0f} MB at the "
        f"peak; pandas {theirs[2]:.2f} s ({theirs[2] / seconds:.1f} times as long)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a hundredth of the rows")
    with tempfile.TemporaryDirectory() as folder:
        for problems in (1, 10) if parser.parse_args().quick else (100, 1000):
            write_table(Path(folder) / "times.csv", problems)
            compare(Path(folder) / "times.csv")


if __name__ == "__main__":
    main()
