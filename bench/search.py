"""How near the optimum each search strategy gets, on recorded spaces.

FOLDER holds recordings named KERNEL-DEVICE.csv. Those of one kernel serve as each
other's priors. Without one, made-up spaces stand in. Only `speed` measures time;
the other parts give the same figures on any machine.
"""

import argparse
import contextlib
import csv
import importlib
import itertools
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from search_parts import made

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("CTUNER_BUILD", ROOT / "build")) / "bin"

BUDGETS = (50, 100, 200)
TARGETS = (0.87, 0.94, 0.98)
PEERS = (
    "genetic_algorithm",
    "dual_annealing",
    "simulated_annealing",
    "diff_evo",
    "greedy_ils",
    "pso",
)

Config = tuple[int, ...]
Curve = list[float]  # the fraction of the optimum at each of BUDGETS


class Recording:
    def __init__(self, path: Path) -> None:
        with path.open(newline="") as file:
            header, *rows = csv.reader(file)
        width = header.index("time_ms")
        self.path = path
        self.kernel = path.stem.split("-")[0]
        self.names = header[:width]
        self.times: dict[Config, float | None] = {
            tuple(map(int, row[:width])): (
                float(row[width])
                if row[width] and row[width + 1 :] in ([], ["ok"])
                else None
            )
            for row in rows
        }
        self.optimum = min(filter(None, self.times.values()))

    def curve(self, tried: list[Config]) -> Curve:
        times = [self.times[config] or float("inf") for config in tried]
        return [self.optimum / min(times[:budget]) for budget in BUDGETS]


def write_recording(
    path: Path, names: list[str], times: dict[Config, float | None]
) -> Path:
    with path.open("w", newline="") as file:
        rows = ([*config, time] for config, time in times.items())
        csv.writer(file).writerows([[*names, "time_ms"], *rows])
    return path


def simulate(path: Path, *options: object) -> dict:
    argv = [BIN / "ctuner", "simulate", path, "--json", *map(str, options)]
    return json.loads(subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout)


def mean_curve(curves: list[Curve]) -> Curve:
    return [statistics.fmean(column) for column in zip(*curves, strict=True)]


def show(label: str, figures: list[float]) -> None:
    print(f"{label:<38}", *(f"{figure:7.3f}" for figure in figures), flush=True)


def our_curve(recording: Recording, strategy: str, seeds: range, *more: str) -> Curve:
    """A higher budget extends the same path, so one search gives every figure."""
    found = simulate(
        recording.path,
        *("--strategy", strategy, "--budget", BUDGETS[-1], "--trace"),
        *("--seed", seeds.start, "--seeds", len(seeds), *more),
    )
    paths = (
        [tuple(config[name] for name in recording.names) for config in run["tried"]]
        for run in found["details"]
    )
    return mean_curve([recording.curve(path) for path in paths])


def quality(recordings: list[Recording], seeds: range) -> None:
    print(f"{'fraction of the optimum, at':<38}", *(f"{b:7}" for b in BUDGETS))
    for strategy in ("random", "genetic", "model"):
        curves = [our_curve(recording, strategy, seeds) for recording in recordings]
        show(strategy, mean_curve(curves))
    on_gpu = [our_curve(each, "model", seeds, "--batch", "16") for each in recordings]
    show("model, in a GPU's batches of 16", mean_curve(on_gpu))
    show("target for model", list(TARGETS))
    for recording, curve in zip(recordings, curves, strict=True):
        show(f"  model, {recording.path.stem}", curve)


class PeerRunner:
    """Stands where Kernel Tuner's simulation runner does, without its cache file.

    As there, a repeat or an invalid configuration costs nothing.
    """

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.tried: dict[Config, None] = {}

    def add_strategy_time(self, seconds: float) -> None:
        """Time plays no part here."""

    def run(self, configs: list[Config], options: object) -> list[dict | None]:
        return [self.run_one(tuple(config), options.budget) for config in configs]

    def run_one(self, config: Config, budget: object) -> dict | None:
        from kernel_tuner import util

        if budget.is_done():
            return None
        result = dict(zip(self.recording.names, config, strict=True))
        if config not in self.recording.times:
            return {**result, "__error__": util.InvalidConfig()}
        if config not in self.tried:
            self.tried[config] = None
            budget.add_evaluations(1)
        if time := self.recording.times[config]:
            return {**result, "time": time}
        return {**result, "__error__": util.RuntimeFailedConfig()}


def peer_space(recording: Recording) -> object:
    from kernel_tuner.searchspace import Searchspace

    columns = zip(recording.names, zip(*recording.times, strict=True), strict=True)
    values = {name: sorted(set(column)) for name, column in columns}

    def is_recorded(**config: int) -> bool:
        return tuple(config[name] for name in recording.names) in recording.times

    with contextlib.redirect_stdout(None):
        return Searchspace(values, is_recorded, 10**9, framework="bruteforce")


def peer_curve(recording: Recording, space: object, name: str, seed: int) -> Curve:
    """One search for each budget, as some strategies plan by it."""
    import numpy
    from kernel_tuner import util
    from kernel_tuner.interface import Options

    curve = []
    for index, budget in enumerate(BUDGETS):
        random.seed(seed)
        numpy.random.seed(seed)
        runner = PeerRunner(recording)
        # Told the budget, dual annealing would spend it on repeats too.
        limit = {} if name == "dual_annealing" else {"max_fevals": budget}
        options = Options(
            strategy_options=Options(limit),
            budget=util.TuningBudget(None, budget),
            max_fevals=budget,
            objective=["time"],
            objective_higher_is_better=[False],
            tune_params=space.tune_params,
            restrictions=space.restrictions,
            verbose=False,
        )
        strategy = importlib.import_module(f"kernel_tuner.strategies.{name}")
        with numpy.errstate(over="ignore"):  # on the cost of a failure
            strategy.tune(space, runner, options)
        curve.append(recording.curve(list(runner.tried))[index])
    return curve


def peers(recordings: list[Recording], seeds: range, names: list[str]) -> None:
    spaces = [(recording, peer_space(recording)) for recording in recordings]
    means = []
    for name in names:
        curves = [peer_curve(*pair, name, seed) for pair in spaces for seed in seeds]
        means.append(mean_curve(curves))
        show(f"Kernel Tuner, {name}", means[-1])
    best = [max(column) for column in zip(*means, strict=True)]
    show("Kernel Tuner, the best of these", best)


def misleading(recording: Recording, kind: str) -> dict[Config, float | None]:
    times = list(recording.times.values())
    if kind == "reversed":
        times = [time and 1 / time for time in times]
    else:
        random.Random(recording.path.name).shuffle(times)
    return dict(zip(recording.times, times, strict=True))


def warm_start(recordings: list[Recording], seeds: range, scratch: Path) -> None:
    def reach(recording: Recording, budget: int, *options: object) -> float:
        first = ("--seed", seeds.start, "--seeds", len(seeds))
        found = simulate(recording.path, "--budget", budget, *first, *options)
        return found["fraction_of_optimum"]

    print(f"{'warm start':<38} cold100  warm50 rev.100 shuf100")
    lines = []
    for recording in recordings:
        others = [r for r in recordings if r.kernel == recording.kernel]
        others.remove(recording)
        if not others:
            continue
        warm = (reach(recording, 50, "--prior", other.path) for other in others)
        lines.append([reach(recording, 100), statistics.fmean(warm)])
        for kind in ("reversed", "shuffled"):
            times = misleading(recording, kind)
            prior = write_recording(scratch / "prior.csv", recording.names, times)
            lines[-1].append(reach(recording, 100, "--prior", prior))
        show(f"  {recording.path.stem}", lines[-1])
    if lines:
        show("mean", mean_curve(lines))


def enlarged(recording: Recording, size: int, scratch: Path) -> Path:
    """Adds a parameter that slows the recorded times, for a space of `size`."""
    noise = random.Random(0)
    rows = (
        ((*config, extra), time and time * noise.uniform(1, 1 + extra / 10))
        for extra in itertools.count(1)
        for config, time in recording.times.items()
    )
    times = dict(itertools.islice(rows, size))
    return write_recording(scratch / "large.csv", [*recording.names, "EXTRA"], times)


def speed(recordings: list[Recording], scratch: Path, quick: bool) -> None:
    largest = max(recordings, key=lambda recording: len(recording.times))
    path = enlarged(largest, 117_000, scratch)
    cases = [(200, 100, ()), (200, 100, ("--prior", path)), (5000, 1000, ())]
    for seen, limit_ms, options in cases[: 1 if quick else None]:
        found = simulate(
            path, "--budget", seen * 1.2, "--seeds", 3, "--timing", *options
        )
        rounds = [
            next(r for r in run["rounds"] if r["seen"] >= seen)
            for run in found["details"]
        ]
        slowest = max(r["propose_ms"] for r in rounds)
        print(
            f"a batch after {rounds[0]['seen']} of 117,000"
            f"{', with a prior' if options else ''}: {slowest:.0f} ms, "
            f"{slowest / limit_ms:.2f} of the limit"
        )


def main() -> None:
    names = ["quality", "peers", "warm", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--peers", nargs="+", default=PEERS, metavar="STRATEGY")
    parser.add_argument("--seeds", type=int, default=25, help="how many")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--quick", action="store_true", help="two seeds, one peer")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + (2 if args.quick else args.seeds))
    rivals = args.peers[: 1 if args.quick else None]
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        for name, columns, times in () if args.folder else made.recordings():
            write_recording(folder / f"{name}.csv", columns, times)
        recordings = [Recording(path) for path in sorted(folder.glob("*.csv"))]
        if not recordings:
            parser.error(f"{folder} holds no .csv file")
        parts: dict[str, Callable[[], None]] = {
            "quality": lambda: quality(recordings, seeds),
            "peers": lambda: peers(recordings, seeds, rivals),
            "warm": lambda: warm_start(recordings, seeds, Path(scratch)),
            "speed": lambda: speed(recordings, Path(scratch), args.quick),
        }
        for name in args.only:
            parts[name]()


if __name__ == "__main__":
    main()
