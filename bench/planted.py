"""How often the right winner is named among binaries of nearly one speed.

five    one candidate is 5% faster than 30 others; a fresh store for each run
none    31 equal candidates, so any speed-up claimed is false; likewise
three   one is 3% faster than 100 others, beside a noisy neighbour; the runs share
        their artifacts and no timing

Runs alternate between a kernel bound by arithmetic and one bound by the cache.
"""

import argparse
import contextlib
import json
import multiprocessing
import random
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cpu_parts.peer import tune_with_peer
from gpu_parts.tuner import tune

SOURCE = Path(__file__).parent / "cpu_parts" / "planted.c"
KERNELS = {"compute": 8, "stream": 2 << 20}  # and the floats that each reads
FLAGS = ["-O2"]


@dataclass
class Case:
    candidates: int
    cut: int  # percent
    neighbour: bool = False


CASES = {"five": Case(31, 5), "none": Case(31, 0), "three": Case(101, 3, True)}


@dataclass
class Trial:
    case: Case
    seed: int

    @property
    def kernel(self) -> str:
        return list(KERNELS)[self.seed % 2]

    @property
    def planted(self) -> int:
        """Never the baseline, which is 0."""
        return random.Random(self.seed).randrange(1, self.case.candidates)


def make_noise() -> None:
    """Bursts of writes that take a core and flush the shared cache."""
    memory, draws = np.empty(64 << 20, np.uint8), random.Random(1)
    while True:
        end = time.perf_counter() + draws.uniform(0.005, 0.05)
        while time.perf_counter() < end:
            memory.fill(1)
        time.sleep(draws.uniform(0.005, 0.05))


@contextlib.contextmanager
def neighbour(wanted: bool) -> Iterator[None]:
    process = multiprocessing.Process(target=make_noise, daemon=True)
    if wanted:
        process.start()
    try:
        yield
    finally:
        if wanted:
            process.kill()


def run_ctuner(trial: Trial, folder: Path) -> dict:
    size = KERNELS[trial.kernel]
    spec = {
        "backend": "c",
        "source": SOURCE.name,
        "kernel": trial.kernel,
        "flags": FLAGS,
        "problems": [{"RUN": trial.seed}],
        "parameters": {"ID": f"range({trial.case.candidates})"},
        "arguments": [
            {"name": "out", "type": "f32", "size": 8, "role": "out"},
            {"name": "in", "type": "f32", "size": size, "fill": "random"},
            {"name": "n", "type": "i32", "value": size},
            {"name": "planted", "type": "i32", "value": trial.planted},
            {"name": "cut", "type": "i32", "value": trial.case.cut},
        ],
    }
    if not trial.case.neighbour:
        shutil.rmtree(folder / "store", ignore_errors=True)
    shutil.copy(SOURCE, folder)
    (folder / "ctuner.json").write_text(json.dumps(spec))
    run = tune(folder)
    if run.results["work"]["timed"] != trial.case.candidates:
        raise RuntimeError(f"the binaries are not all distinct: {run.work}")
    return {**run.problem, "seconds": run.seconds}


def run_peer(trial: Trial, folder: Path) -> int:
    size = KERNELS[trial.kernel]
    arguments = [
        np.zeros(8, np.float32),
        np.random.default_rng(1).random(size, np.float32),
        *np.int32([size, trial.planted, trial.case.cut]),
    ]
    ids = {"ID": list(range(trial.case.candidates))}
    with contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        ranked = tune_with_peer(SOURCE.read_text(), trial.kernel, arguments, ids, FLAGS)
    return ranked[0]["ID"]


def report(name: str, trials: list[Trial], problems: list[dict]) -> None:
    winners = [problem["best"]["config"]["ID"] for problem in problems]
    if trials[0].case.cut:
        right = sum(w == t.planted for w, t in zip(winners, trials, strict=True))
        outcome = f"the planted one won {right}"
    else:
        outcome = f"a speed-up was claimed in {sum(map(bool, winners))}"
    # Between equal binaries, as the screen saw them.
    spreads = [
        statistics.stdev(np.log([c["time_ms"] for c in problem["candidates"]]).tolist())
        for problem in problems
    ]
    print(
        f"{name}: ctuner: {outcome} of {len(trials)} runs; medians:"
        f" {statistics.median(p['seconds'] for p in problems):.1f} s a run,"
        f" spread of screened times {statistics.median(spreads):.1%},"
        f" drift {statistics.median(p['baseline']['drift'] for p in problems):.1%}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--quick", action="store_true", help="two runs of each")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--peer-runs", type=int, default=20, help="of `three`")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    runs, peer_runs = (2, 1) if options.quick else (options.runs, options.peer_runs)
    for name in options.cases:
        case = CASES[name]
        seeds = range(options.first_seed, options.first_seed + max(runs, peer_runs))
        trials = [Trial(case, seed) for seed in seeds]
        with tempfile.TemporaryDirectory() as folder, neighbour(case.neighbour):
            if runs:
                problems = [run_ctuner(t, Path(folder)) for t in trials[:runs]]
                report(name, trials[:runs], problems)
            if case.neighbour and peer_runs:
                picks = (
                    run_peer(t, Path(folder)) == t.planted for t in trials[:peer_runs]
                )
                print(
                    f"{name}: Kernel Tuner: right in {sum(picks)} of {peer_runs} runs"
                )


if __name__ == "__main__":
    main()
