"""Time until a configuration within 5% of the best is in hand, over many seeds,
from a recording: each candidate's time and the seconds that its compile took.

Both tuners run their real search code on the recorded times. Their clocks are
models, fitted to real runs of each."""

import contextlib
import heapq
import io
import json
import random
import statistics
import warnings
from pathlib import Path

import numpy as np

from .tuner import tune

WITHIN = 1.05
DEFAULT_BATCH = 8
PEER_STRATEGIES = (
    "random_sample",
    "genetic_algorithm",
    "bayes_opt",
    "greedy_ils",
    "mls",
    "simulated_annealing",
    "dual_annealing",
    "diff_evo",
    "pso",
    "hybrid_vndx",
    "adaptive_tabu_greywolf",
)

Key = tuple[int, ...]
Outcome = tuple[float, float]  # tries and seconds; infinite if it never got there


def finishes(costs_s: list[float], cores: int) -> list[float]:
    """When each ends, if it takes the first core that is free."""
    free, ends = [0.0] * cores, []
    for cost in costs_s:
        ends.append(free[0] + cost)
        heapq.heapreplace(free, ends[-1])
    return ends


class Recording:
    def __init__(self, content: dict) -> None:
        self.content = content
        self.names = content["parameters"]
        self.time_ms = {tuple(row[:-2]): row[-2] for row in content["rows"]}
        self.compile_s = {tuple(row[:-2]): row[-1] for row in content["rows"]}
        self.good_ms = WITHIN * min(self.time_ms.values())

    def key(self, config: dict) -> Key:
        return tuple(config[name] for name in self.names)

    def tries(self, order: list[Key]) -> int | None:
        good = (
            i + 1 for i, key in enumerate(order) if self.time_ms[key] <= self.good_ms
        )
        return next(good, None)

    def clock(self, order: list[Key], batch: int) -> list[float]:
        """When ctuner has each time. None comes before the baseline's."""
        real = self.content["ctuner"]
        times_s: list[float] = []
        for first in range(0, len(order), batch):
            begin_s = max(times_s, default=real["compile_s"])
            costs_s = [self.compile_s[key] for key in order[first : first + batch]]
            times_s += [
                max(begin_s + end_s, real["start_s"]) + real["round_s"]
                for end_s in finishes(costs_s, self.content["cores"])
            ]
        return times_s


def ours(
    recording: Recording, folder: Path, batch: int, seed: int, budget: int
) -> Outcome:
    folder = folder / f"batch-{batch}-seed-{seed}"
    folder.mkdir()
    lines = [[*recording.names, "time_ms"]]
    lines += [[*key, ms] for key, ms in recording.time_ms.items()]
    (folder / "times.csv").write_text(
        "".join(",".join(map(str, x)) + "\n" for x in lines)
    )
    search = {
        "strategy": "model",
        "batch": batch,
        "budget": budget,
        "seed": seed,
    }
    spec = {"backend": "replay", "recording": "times.csv", "search": search}
    (folder / "ctuner.json").write_text(json.dumps(spec))
    order = [recording.key(c["config"]) for c in tune(folder).problem["candidates"]]
    tries = recording.tries(order)
    if tries is None:
        return np.inf, np.inf
    clock = recording.clock(order, batch)
    return tries, min(
        at_s
        for key, at_s in zip(order, clock, strict=True)
        if recording.time_ms[key] <= recording.good_ms
    )


def write_peer_cache(recording: Recording, path: Path) -> dict[str, list[int]]:
    columns = zip(recording.names, zip(*recording.time_ms, strict=True), strict=True)
    values = {name: sorted(set(column)) for name, column in columns}
    free = dict.fromkeys(("compile_time", "verification_time", "benchmark_time"), 0)
    cache = {
        ",".join(map(str, key)): {
            **dict(zip(values, key, strict=True)),
            "time": ms,
            **free,
        }
        for key, ms in recording.time_ms.items()
    }
    head = {"device_name": "recording", "kernel_name": "k", "problem_size": 1}
    keys = {
        "tune_params_keys": list(values),
        "tune_params": values,
        "objective": "time",
    }
    path.write_text(json.dumps({**head, **keys, "cache": cache}, indent=""))
    return values


def theirs(
    recording: Recording, folder: Path, strategy: str, seed: int, budget: int
) -> Outcome:
    """The strategy's own thinking is left out, in Kernel Tuner's favour."""
    import kernel_tuner

    def is_valid(params: dict) -> bool:
        return recording.key(params) in recording.time_ms

    values = write_peer_cache(recording, folder / "peer.json")
    random.seed(seed)
    np.random.seed(seed)
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        results, _ = kernel_tuner.tune_kernel(
            "k",
            "__global__ void k() {}",
            1,
            [],
            values,
            restrictions=is_valid,
            strategy=strategy,
            strategy_options={"max_fevals": budget},
            cache=str(folder / "peer.json"),
            simulation_mode=True,
            quiet=True,
        )
    seen = dict.fromkeys(recording.key(result) for result in results if result)
    order = [key for key in seen if key in recording.time_ms]
    tries = recording.tries(order)
    if tries is None:
        return np.inf, np.inf
    real = recording.content["peer"]
    compiles_s = sum(recording.compile_s[key] for key in order[:tries])
    return tries, real["start_s"] + real["cost_ratio"] * compiles_s


def medians(name: str, outcomes: list[Outcome]) -> float:
    tries, seconds = (statistics.median(x) for x in zip(*outcomes, strict=True))
    print(f"  {name:32} {tries:6.1f} tries {seconds:7.2f} s", flush=True)
    return seconds


def replay(path: Path, folder: Path, seeds: int, budget: int) -> None:
    recording = Recording(json.loads(path.read_text()))
    good = sum(ms <= recording.good_ms for ms in recording.time_ms.values())
    print(f"{good} of {len(recording.time_ms)} are within 5%; medians of {seeds} seeds")
    for batch in sorted(
        {DEFAULT_BATCH, max(DEFAULT_BATCH, recording.content["cores"])}
    ):
        outcomes = [ours(recording, folder, batch, s, budget) for s in range(seeds)]
        us = medians(f"ctuner model, batches of {batch}", outcomes)
    best = min(
        medians(
            f"Kernel Tuner {strategy}",
            [
                theirs(recording, folder, strategy, seed, budget)
                for seed in range(seeds)
            ],
        )
        for strategy in PEER_STRATEGIES
    )
    print(f"  {best / us:.1f} times sooner than Kernel Tuner's best strategy")
