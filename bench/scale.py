"""Times planning, and a run with nothing to do, as the space and the store grow.

The kernel is examples/matmul. Its baseline is compiled and timed for real, and
tests/tools/fill_store gives every other candidate records like the baseline's.
Each time is the median of several runs, and memory is the largest process's.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build")).resolve()
RERUN = "ctuner-gen && ninja -j64"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: str, folder: Path) -> Cost:
    """GNU time reads the peak, which in a fork of ours would start at ours."""
    env = os.environ | {
        "PATH": f"{BUILD / 'bin'}:{BUILD / 'tests'}:{os.environ['PATH']}",
        "CTUNER_CACHE": str(folder / "store"),
    }
    argv = ["time", "-f", "%M", "-o", folder / "peak", "sh", "-c", command]
    start = time.perf_counter()
    subprocess.run(argv, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    return Cost(seconds, int((folder / "peak").read_text()) * 1024 / 1e6)


def typical(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median(column) for column in zip(*costs, strict=True)))


def write_spec(folder: Path, count: int) -> None:
    """The example's problem and 40 of its tilings, times two more parameters."""
    shutil.copytree(ROOT / "examples" / "matmul", folder)
    text = (folder / "ctuner.json").read_text()
    lines = [line for line in text.splitlines() if not line.strip().startswith("//")]
    spec = json.loads("\n".join(lines))
    inner = next(n for n in (28, 25, 1) if count // 40 % n == 0)
    spec["problems"] = [{"M": 64, "N": 64, "K": 64}]
    spec["parameters"] |= {
        "TILE_N": [8, 16],
        "TILE_K": "pow2(16, 256)",
        "BLOCK_N": [64],
        "UNROLL": f"range({inner})",
        "PREFETCH": f"range({count // 40 // inner})",
    }
    spec["baseline"] |= {"UNROLL": 0, "PREFETCH": 0}
    (folder / "ctuner.json").write_text(json.dumps(spec))


def store_all(folder: Path, count: int) -> None:
    run("ctuner-gen --strategy grid --budget 1 && ninja", folder)
    run("ctuner-gen && fill_store && ninja", folder)
    run(RERUN, folder)
    results = json.loads((folder / "results.json").read_text())
    assert results["work"]["compiled"] == results["work"]["timed"] == 0
    assert results["reused"]["timed"] == count


def add_strangers(folder: Path, count: int, model: Path) -> None:
    """Logs of other kernels, each with 1,000 of the model's records."""
    logs = folder / "store" / "v1" / "logs"
    largest = max(model.glob("store/v1/logs/*/*"), key=lambda p: p.stat().st_size)
    records = b"\n".join(largest.read_bytes().split(b"\n")[:1001])
    for _ in range(count // 1000):
        name = os.urandom(16).hex()
        (logs / name[:2]).mkdir(parents=True, exist_ok=True)
        (logs / name[:2] / name).write_bytes(records)


def report(what: str, value: float, unit: str, limit: float) -> bool:
    print(
        f"| {what} | {value:.3g}{unit} | {limit:g}{unit} | {value / limit:.2f} |",
        flush=True,
    )
    return value <= limit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the sizes")
    quick = parser.parse_args().quick
    base, strangers, runs = (3040, 100_000, 1) if quick else (30_240, 1_000_000, 5)
    sizes = {"small": 1000, "base": base, "crowded": base, "large": 10 * base}

    with tempfile.TemporaryDirectory() as root:
        folders = {name: Path(root, name) for name in sizes}

        def measure(command: str) -> dict[str, Cost]:
            """In turns, so that the machine's drift falls on all alike."""
            turns = [[run(command, f) for f in folders.values()] for _ in range(runs)]
            costs = map(typical, map(list, zip(*turns, strict=True)))
            return dict(zip(folders, costs, strict=True))

        for name, count in sizes.items():
            write_spec(folders[name], count)
            run("ctuner-gen --budget 1", folders[name])
        store_all(folders["small"], sizes["small"])
        add_strangers(folders["crowded"], strangers, folders["small"])
        cold = measure("ctuner-gen")
        for name in ("base", "crowded", "large"):
            store_all(folders[name], sizes[name])
        warm = measure(RERUN)

    print("| | Measured | Limit | Ratio |\n| --- | --- | --- | --- |")
    held = [
        report("Nothing to do, 1,000 candidates", warm["small"].seconds, " s", 0.1),
        report(f"`ctuner-gen`, {base:,} new", cold["base"].seconds, " s", 1),
        report("Its memory", cold["base"].megabytes, " MB", 100),
        report(f"`{RERUN}`, {base:,} stored", warm["base"].seconds, " s", 1),
    ]
    for what, costs in [("new", cold), ("stored", warm)]:
        for i, kind in enumerate(["time", "memory"]):
            growth = costs["large"][i] / costs["base"][i]
            report(f"Ten times as many {what}: {kind}", growth, "x", 10)
        growth = costs["crowded"].seconds / costs["base"].seconds
        report(f"{base:,} {what}, {strangers:,} other records", growth, "x", 1)
    return not all(held)


if __name__ == "__main__":
    sys.exit(main())
