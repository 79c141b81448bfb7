"""A recorded space: each candidate's time, and the seconds that its compile took.
It says which candidates are good, and which of Kernel Tuner's strategies is best."""

import contextlib
import io
import json
import random
import statistics
import warnings
from pathlib import Path

import numpy as np

from .peer import Outcome

WITHIN = 1.05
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


class Recording:
    def __init__(self, path: Path) -> None:
        content = json.loads(path.read_text())
        self.device, self.names = content["device"], content["parameters"]
        self.time_ms = {tuple(row[:-2]): row[-2] for row in content["rows"]}
        self.compile_s = {tuple(row[:-2]): row[-1] for row in content["rows"]}
        good_ms = WITHIN * min(self.time_ms.values())
        self.good = {key for key, ms in self.time_ms.items() if ms <= good_ms}

    def key(self, config: dict) -> Key:
        return tuple(config[name] for name in self.names)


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


def replay(
    recording: Recording, folder: Path, strategy: str, seed: int, budget: int
) -> Outcome:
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
    for tries, key in enumerate(order, 1):
        if key in recording.good:
            return tries, sum(recording.compile_s[key] for key in order[:tries])
    return np.inf, np.inf


def medians(name: str, outcomes: list[Outcome]) -> float:
    tries, seconds = (statistics.median(x) for x in zip(*outcomes, strict=True))
    ordered = sorted(each_s for _, each_s in outcomes)
    low, high = ordered[len(ordered) // 4], ordered[3 * len(ordered) // 4]
    print(
        f"  {name:36} {tries:6.1f} tries {seconds:7.3f} s"
        f" (quartiles {low:.2f} and {high:.2f})",
        flush=True,
    )
    return seconds


def rank_strategies(
    recording: Recording, folder: Path, seeds: int, budget: int
) -> None:
    print(f"compiles until one within 5%, replayed; medians of {seeds} seeds")
    for strategy in PEER_STRATEGIES:
        outcomes = [
            replay(recording, folder, strategy, seed, budget) for seed in range(seeds)
        ]
        medians(f"Kernel Tuner {strategy}", outcomes)
