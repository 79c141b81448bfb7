"""ctuner on an NVIDIA GPU, against Kernel Tuner and against the machine's limit.

gemm, convolution  a cold run of every candidate of that example: ctuner, the bare
                   compiles and launches, Kernel Tuner; for gemm also cuBLAS
retune             gemm again after no change, one more value, and an edit
winner             the winner timed again by an independent harness
bert               the six BERT shapes: two spaces, their audit and the cover
record             every candidate of the exhaustive GEMM space, into --recording
strategies         Kernel Tuner's strategies, replayed on --recording (no GPU)
search             real searches by both, until one within 5% of --recording's best
"""

import argparse
import functools
import itertools
import json
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from gpu_parts import tuner
from gpu_parts.example import Config, Example
from gpu_parts.harness import Bench, Card
from gpu_parts.nvrtc import Compilers
from gpu_parts.peer import PeerRun, run_peer, search_peer
from gpu_parts.replay import Recording, medians, rank_strategies
from gpu_parts.tuner import ROOT, Run, command, copy_example, tune

DEFAULT_RECORDING = ROOT / "bench" / "data" / "cuda-gemm-costs.json"
BARE_LAUNCHES = 7  # a candidate, as Kernel Tuner's default
SEARCH_BUDGET = 128
WORKER_END_S = 0.3  # for an interrupted run to let go of the card


class Lab:
    """What the rows share. The harness's context is made only when needed."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.compilers = Compilers() if options.rows != ["strategies"] else None
        self.seeds = range(2 if options.quick else options.seeds)
        self.cold_runs: dict[str, tuple[Bench, Run]] = {}
        self.cold_peers: dict[str, tuple[list[Config], PeerRun]] = {}

    @functools.cached_property
    def card(self) -> Card:
        card = Card()
        print(f"{card.name}, {self.compilers.cores} cores")
        return card

    def bench(self, name: str, may_narrow: bool = True) -> Bench:
        folder = copy_example(name, Path(tempfile.mkdtemp(dir=self.folder)))
        example = Example(folder, self.card.limits)
        if self.options.quick and may_narrow:
            example.spec["constraints"] += QUICK[name]
            example.save()
        return Bench(self.card, example)

    def sample(self, configs: list[Config]) -> list[Config]:
        return shuffled(configs)[: self.options.peer_sample or None]


QUICK = {
    "cuda-gemm": ["WARP_COLUMNS == 16 and MIN_BLOCKS == 1 and BLOCK_K == 16"],
    "cuda-convolution": ["BLOCK_X == 16 and TILE_X <= 2"],
}


def shuffled(configs: list[Config]) -> list[Config]:
    """A longer list keeps the order of a shorter one."""
    return sorted(configs, key=lambda config: random.Random(str(config)).random())


def scaled(run: PeerRun, costs_s: list[float], count: int) -> float:
    """The peer's seconds, had it gone on from those costs to `count` of them."""
    return run.seconds + (count - len(costs_s)) * statistics.mean(costs_s)


def say_peer(seconds: float, ours: float, done: int, count: int) -> None:
    how = "" if done == count else f" (scaled from {done} of {count} candidates)"
    print(f"  Kernel Tuner {seconds:8.2f} s{how}: {seconds / ours:.1f} times as long")


def bare_limit(lab: Lab, bench: Bench, configs: list[Config]) -> tuple[float, float]:
    sources = [bench.example.source(config) for config in configs]
    start = time.perf_counter()
    built = list(lab.compilers.each(sources, lab.card.target))
    compiled = time.perf_counter()
    for config, (cubin, _) in zip(configs, built, strict=True):
        lab.card.time([bench.load(cubin, config)], BARE_LAUNCHES)
    return compiled - start, time.perf_counter() - compiled


def cold_run(lab: Lab, name: str) -> tuple[Bench, Run]:
    if name not in lab.cold_runs:
        bench = lab.bench(name)
        runs = []
        for _ in range(lab.options.repeats):
            shutil.rmtree(bench.example.folder / "store", ignore_errors=True)
            runs.append(tune(bench.example.folder))
        print("cold runs:", *(f"{run.seconds:.2f} s" for run in runs))
        runs.sort(key=lambda run: run.seconds)
        lab.cold_runs[name] = bench, runs[len(runs) // 2]
    return lab.cold_runs[name]


def cold_peer(lab: Lab, bench: Bench) -> tuple[list[Config], PeerRun]:
    name = bench.example.spec["name"]
    if name not in lab.cold_peers:
        sample = lab.sample(bench.example.configs())
        peer = run_peer(bench.example, sample, bench.expected(), keep=False)
        lab.cold_peers[name] = sample, peer
    return lab.cold_peers[name]


def cold(lab: Lab, name: str) -> None:
    bench, run = cold_run(lab, name)
    configs = bench.example.configs()
    statuses = Counter(candidate["status"] for candidate in run.problem["candidates"])
    if statuses != {"ok": len(configs)}:
        raise RuntimeError(f"expected {len(configs)} working candidates: {statuses}")
    print(f"{name}, cold, {len(configs)} candidates")
    print(f"  ctuner       {run.seconds:8.2f} s ({run.work})")
    bare = [bare_limit(lab, bench, configs) for _ in range(lab.options.repeats)]
    compiles_s, launches_s = map(statistics.median, zip(*bare, strict=True))
    print(
        f"  the limit    {compiles_s:8.2f} s of compiles,"
        f" {launches_s:.2f} s of launches: ctuner takes"
        f" {run.seconds / max(compiles_s, launches_s):.2f} times the longer"
    )
    expected, best = bench.expected(), run.problem["best"]
    print(
        f"  winner {best['config']}: {best['time_ms']:.4f} ms, {best['speedup']:.2f}x"
    )
    sample, peer = cold_peer(lab, bench)
    say_peer(
        scaled(peer, peer.costs_s, len(configs)), run.seconds, len(sample), len(configs)
    )
    if name == "cuda-gemm":
        against_cublas(bench, best["config"], expected)


def against_cublas(bench: Bench, config: Config, expected: np.ndarray) -> None:
    try:
        launches = [bench.build(config), bench.cublas()]
    except OSError:
        print("  cuBLAS is not installed")
        return
    for launch in launches:
        np.testing.assert_allclose(bench.output(launch), expected, atol=1e-2)
    ours, theirs = bench.card.time(launches, 50)
    rate = bench.example.value(bench.example.spec["flops"], {}) / 1e9
    print(
        f"  the winner makes {rate / ours:.1f} TFLOP/s, cuBLAS {rate / theirs:.1f}:"
        f" {theirs / ours:.0%} of it"
    )


def edit_a_tenth(example: Example) -> int:
    """Changes the code of the candidates that share two values; gives how many."""
    configs = example.configs()
    pairs = Counter(p for c in configs for p in itertools.combinations(c.items(), 2))
    pair = min(pairs, key=lambda pair: abs(pairs[pair] - len(configs) / 10))
    test = " && ".join(f"{name} == {value}" for name, value in pair)
    path, line = example.folder / "gemm.cu", "    fetch(share, a, b, n, k);\n"
    change = f"#if {test}\n    if (k == 0)\n        return;\n#endif\n"
    path.write_text(path.read_text().replace(line, change + line))
    return pairs[pair]


def unchanged(example: Example, sample: list[Config], expected: np.ndarray) -> None:
    first, *later = (tune(example.folder, generate=False) for _ in range(10))
    theirs = statistics.median(
        run_peer(example, sample, expected, keep=True).seconds for _ in range(5)
    )
    print(f"after no change\n  Kernel Tuner {theirs:8.2f} s")
    for name, runs in ("the first, which reloads", [first]), ("later ones", later):
        ours = statistics.median(run.seconds for run in runs)
        print(
            f"  ctuner       {ours:8.4f} s ({runs[0].work}; {name}):"
            f" {theirs / ours:.0f} times sooner"
        )


def retune(lab: Lab) -> None:
    bench, _ = cold_run(lab, "cuda-gemm")
    example, expected = bench.example, bench.expected()
    old = example.configs()
    sample, _ = cold_peer(lab, bench)

    unchanged(example, sample, expected)

    # Its cache file does not notice an edit, so for a right answer it starts anew.
    sample = sample[: lab.options.edit_sample]
    changed = edit_a_tenth(example)
    run = tune(example.folder, generate=False)
    print(f"after an edit that changes {changed} of {len(old)} candidates")
    print(f"  ctuner       {run.seconds:8.2f} s ({run.work})")
    peer = run_peer(example, sample, expected, keep=False)
    say_peer(scaled(peer, peer.costs_s, len(old)), run.seconds, len(sample), len(old))

    rules = example.spec["spaces"]["full"]["constraints"]
    rules[0] = rules[0].replace("BLOCK_M >= 64", "BLOCK_M >= 32")
    example.save()
    new = [config for config in example.configs() if config not in old]
    run, more = tune(example.folder, generate=False), lab.sample(new)
    print(f"after one more value, which adds {len(new)} candidates")
    print(f"  ctuner       {run.seconds:8.2f} s ({run.work})")
    peer = run_peer(example, sample + more, expected, keep=True)
    seconds = scaled(peer, peer.costs_s[len(sample) :], len(new))
    say_peer(seconds, run.seconds, len(more), len(new))


def winner(lab: Lab) -> None:
    bench = lab.bench("cuda-gemm")
    build = functools.cache(lambda items: bench.build(dict(items)))
    errors, inside = [], 0
    print("the winner again: reported ms, harness ms; interval, harness speed-up")
    for _ in range(lab.options.runs):
        where = "BLOCK_M == 128 and BLOCK_N == 128 and THREAD_M + THREAD_N == 16"
        problem = tune(bench.example.folder, "--remeasure", "--where", where).problem
        best, pair = problem["best"], (problem["best"], problem["baseline"])
        launches = [build(tuple(entry["config"].items())) for entry in pair]
        best_ms, baseline_ms = lab.card.time(launches, 50)
        low, high = best["interval"]
        errors.append(abs(best["time_ms"] / best_ms - 1))
        inside += low <= baseline_ms / best_ms <= high
        print(
            f"  {best['time_ms']:.4f} {best_ms:.4f};"
            f" [{low:.4f}, {high:.4f}] {baseline_ms / best_ms:.4f}"
        )
    print(f"  worst error {max(errors):.2%}; inside in {inside} of {len(errors)} runs")


def bert(lab: Lab) -> None:
    folder = copy_example("cuda-bert", lab.folder)
    quick = ("--where", "BLOCK_K == 32 and STAGES == 2") if lab.options.quick else ()
    for space in ("exhaustive", "full"):
        run = tune(folder, "--space", space, *quick, build=space)
        print(f"cuda-bert, {space}: {run.seconds:.2f} s ({run.work})")
        for entry in run.results["problems"]:
            problem, best = entry["problem"], entry["best"]
            flops = 2 * np.prod([float(problem[name]) for name in "gmnk"])
            statuses = dict(Counter(c["status"] for c in entry["candidates"]))
            print(
                f"  {list(problem.values())} {statuses}"
                f" {list(best['config'].values())}"
                f" {best['time_ms']:.4f} ms,"
                f" {flops / best['time_ms'] / 1e9:.0f} TFLOP/s"
            )
    narrow, wide = "full/results.json", "exhaustive/results.json"
    audit = command(folder, "ctuner", "audit", narrow, wide, check=False)
    print(*(x for x in audit.splitlines() if not x.startswith("    ")), sep="\n")
    print(command(folder, "ctuner", "cover", wide))


def record_space(example: Example) -> list[list[float]]:
    """Each candidate's values, its milliseconds, and its compile's seconds."""
    run = tune(example.folder, "--space", "exhaustive")
    print(f"the exhaustive space: {run.seconds:.1f} s ({run.work})")
    compiles_s = run.compiles_s()
    times_ms = {
        tuple(c["config"].values()): c["time_ms"] for c in run.problem["candidates"]
    }
    return [[*key, ms, round(compiles_s[key], 3)] for key, ms in times_ms.items()]


def record(lab: Lab) -> None:
    example = lab.bench("cuda-gemm").example
    content = {
        "format": 1,
        "device": lab.card.name,
        "parameters": list(example.spec["parameters"]),
        "rows": record_space(example),
    }
    text = json.dumps(content, separators=(",", ":"))
    lab.options.recording.write_text(text.replace("],[", "],\n[") + "\n")


def strategies(lab: Lab) -> None:
    recording = Recording(lab.options.recording)
    rank_strategies(recording, lab.folder, len(lab.seeds), SEARCH_BUDGET)


def our_searches(
    lab: Lab, example: Example, good: set, batch: int | None, forgets: bool
) -> float:
    """No compile or timing is stored. With `forgets`, neither is what the store
    remembers of the card and of NVRTC, as in the first run since boot."""
    example.spec["search"] = {"batch": batch} if batch else {}
    example.save()
    names, outcomes = list(example.spec["parameters"]), []
    for seed in lab.seeds:
        for kind in ["logs", "artifacts", *["memo"] * forgets]:
            shutil.rmtree(example.folder / "store" / "v1" / kind, ignore_errors=True)
        options = f"--space exhaustive --budget {SEARCH_BUDGET} --seed {seed}".split()
        outcomes.append(tuner.search(example.folder, options, names, good))
        time.sleep(WORKER_END_S)
    name = f"ctuner, batch {batch or 'not set'}{', first since boot' * forgets}"
    return medians(name, outcomes)


def search(lab: Lab) -> None:
    recording, bench = (
        Recording(lab.options.recording),
        lab.bench("cuda-gemm", may_narrow=False),
    )
    if recording.device != lab.card.name:
        raise SystemExit(f"the recording is of {recording.device}: run `record` first")
    example, expected = bench.example, bench.expected()
    configs = example.configs("exhaustive")
    print(
        f"until one of the {len(recording.good)} of {len(configs)} within 5%,"
        f" nothing compiled or timed; medians of {len(lab.seeds)} seeds"
    )
    wide = 2 * lab.compilers.cores
    ours = [
        our_searches(lab, example, recording.good, *settings)
        for settings in [(wide, True), (wide, False), (None, False)]
    ]
    job = {
        "strategy": lab.options.strategy,
        "budget": SEARCH_BUDGET,
        "good": list(recording.good),
        "limit_s": lab.options.peer_limit,
    }
    outcomes = [
        search_peer(example, configs, expected, job | {"seed": seed})
        for seed in lab.seeds
    ]
    theirs = medians(f"Kernel Tuner {lab.options.strategy}", outcomes)
    print("  times sooner:", *(f"{theirs / seconds:.1f}" for seconds in ours))


ROWS = {
    "gemm": lambda lab: cold(lab, "cuda-gemm"),
    "convolution": lambda lab: cold(lab, "cuda-convolution"),
    "retune": retune,
    "winner": winner,
    "bert": bert,
    "record": record,
    "strategies": strategies,
    "search": search,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    every = [row for row in ROWS if row not in ("record", "strategies")]
    parser.add_argument(
        "rows", nargs="*", default=every, help="default: all but record and strategies"
    )
    parser.add_argument("--quick", action="store_true", help="small spaces, few seeds")
    parser.add_argument(
        "--peer-sample",
        type=int,
        metavar="N",
        help="give Kernel Tuner N candidates, and scale its time to all",
    )
    parser.add_argument(
        "--edit-sample", type=int, metavar="N", help="the same, after the edit alone"
    )
    parser.add_argument(
        "--repeats", type=int, default=3, help="of a cold run and of its limit"
    )
    parser.add_argument("--runs", type=int, default=10, help="of the row `winner`")
    parser.add_argument("--seeds", type=int, default=51, help="of the searches")
    parser.add_argument(
        "--strategy", default="hybrid_vndx", help="Kernel Tuner's, in `search`"
    )
    parser.add_argument(
        "--peer-limit",
        type=float,
        default=15,
        metavar="SECONDS",
        help="when one of its searches is cut short; the median must lie below",
    )
    parser.add_argument("--recording", type=Path, default=DEFAULT_RECORDING)
    options = parser.parse_args()
    for row in set(options.rows) - set(ROWS):
        parser.error(f"unknown row '{row}'")
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(options, Path(folder))
        for row in options.rows:
            ROWS[row](lab)


if __name__ == "__main__":
    main()
