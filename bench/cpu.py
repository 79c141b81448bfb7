"""ctuner's C back end on the first problem of examples/matmul.

cold    a cold run of every candidate, outputs checked: ctuner, Kernel Tuner, and the
        limit, which is the bare compiles on all cores plus seven bare launches each
headers the same, with the header of the processor's intrinsics included
trust   the winner and the baseline, timed again by a harness of their own, against
        what each run reported; and the plain loops
"""

import argparse
import contextlib
import importlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from cpu_parts.peer import tune_with_peer
from gpu_parts.tuner import copy_example, tune

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from jsonc import read_jsonc

HARNESS = Path(__file__).resolve().parent / "cpu_parts" / "harness.c"
BARE_LAUNCHES = 7  # a candidate, as Kernel Tuner's default

Config = dict[str, int]


class Matmul:
    def __init__(self, parent: Path, quick: bool) -> None:
        self.folder = copy_example("matmul", parent)
        self.spec = read_jsonc(self.folder / "ctuner.json")
        del self.spec["problems"][1:]
        if quick:
            self.spec["parameters"] |= {"TILE_K": [64], "BLOCK_N": [64]}
        (self.folder / "ctuner.json").write_text(json.dumps(self.spec))
        self.sizes = [self.spec["problems"][0][name] for name in "MNK"]
        self.call("cc", "-O2", str(HARNESS), "-o", "harness", "-ldl")

    def call(self, *argv: str) -> str:
        return subprocess.check_output(argv, cwd=self.folder, text=True)

    def compile(self, config: Config, source: str = "matmul.c") -> str:
        library = f"./{source}-{'-'.join(map(str, config.values()))}.so"
        flags = [*self.spec["flags"], "-falign-functions=64", "-pipe", "-fPIC"]
        macros = [f"-D{name}={value}" for name, value in config.items()]
        self.call("cc", "-shared", *flags, *macros, source, "-o", library)
        return library

    def time(self, libraries: list[str], rounds: int) -> np.ndarray:
        """A row for each round."""
        lines = self.call("./harness", *map(str, [*self.sizes, rounds]), *libraries)
        return np.loadtxt(lines.splitlines(), ndmin=2)


def time_limit(matmul: Matmul, configs: list[Config]) -> tuple[float, float]:
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        libraries = list(pool.map(matmul.compile, configs))
    compiles_s = time.perf_counter() - start
    return compiles_s, matmul.time(libraries, BARE_LAUNCHES).sum() / 1e3


def make_data(matmul: Matmul) -> dict[str, np.ndarray]:
    m, n, k = matmul.sizes
    draws = np.random.default_rng(1)
    a, b = (draws.random(size, np.float32) for size in (m * k, k * n))
    return {"a": a, "b": b, "c": (a.reshape(m, k) @ b.reshape(k, n)).ravel()}


def write_spec_with_data(matmul: Matmul) -> str:
    """Gives ctuner the inputs and the expected output that the peer is given."""
    for name, array in make_data(matmul).items():
        np.save(matmul.folder / name, array)
    arguments = [
        each | {"fill": {"file": f"{each['name']}.npy"}} if "fill" in each else each
        for each in matmul.spec["arguments"]
    ]
    given = {"arguments": arguments, "reference": {"files": {"c": "c.npy"}}}
    (matmul.folder / "given.json").write_text(json.dumps(matmul.spec | given))
    return "given.json"


def time_peer(matmul: Matmul, configs: list[Config]) -> float:
    """With the start of its process."""
    importlib.import_module("kernel_tuner")
    m, n, k = matmul.sizes
    a, b, product = make_data(matmul).values()
    values = {name: sorted({each[name] for each in configs}) for name in configs[0]}
    start = time.perf_counter()
    matmul.call(sys.executable, "-c", "import kernel_tuner")
    with contextlib.chdir(matmul.folder), warnings.catch_warnings(action="ignore"):
        results = tune_with_peer(
            Path("matmul.c").read_text(),
            "matmul",
            [np.zeros(m * n, np.float32), a, b, *np.int32([m, n, k])],
            values,
            matmul.spec["flags"],
            restrictions=matmul.spec["constraints"],
            answer=[product] + [None] * 5,
            verify=lambda want, got, atol: np.abs(want[0] - got[0]).max() <= atol,
            atol=0.05,
        )
    if len(results) != len(configs):
        raise RuntimeError("Kernel Tuner tried other candidates")
    return time.perf_counter() - start


def cold(matmul: Matmul, runs: int, name: str = "cold") -> None:
    rows, spec = [], write_spec_with_data(matmul)
    for _ in range(runs):
        shutil.rmtree(matmul.folder / "store", ignore_errors=True)
        run = tune(matmul.folder, spec)
        configs = [candidate["config"] for candidate in run.problem["candidates"]]
        rows.append(
            (run.seconds, time_peer(matmul, configs), *time_limit(matmul, configs))
        )
        print("  ctuner, peer, compiles, launches:", *np.round(rows[-1], 2), flush=True)
    ours, peer, compiles, launches = np.median(rows, axis=0)
    print(f"{name}: {len(configs)} candidates; medians of {runs} runs")
    print(f"  ctuner        {ours:6.2f} s")
    print(f"  Kernel Tuner  {peer:6.2f} s; ctuner is {peer / ours:.2f} times sooner")
    print(
        f"  the limit     {compiles:6.2f} + {launches:.2f} s;"
        f" ctuner takes {ours / (compiles + launches):.2f} times that"
    )


def headers(matmul: Matmul, runs: int) -> None:
    source = matmul.folder / "matmul.c"
    plain = source.read_text()
    header = "arm_neon.h" if platform.machine() == "aarch64" else "immintrin.h"
    source.write_text(f"#include <{header}>\n{plain}")
    cold(matmul, runs, f"with <{header}>")
    source.write_text(plain)


def trust(matmul: Matmul, runs: int) -> None:
    errors, controls, widths, inside = [], [], [], 0
    for _ in range(runs):
        problem = tune(matmul.folder, "--remeasure").problem
        best, (low, high) = problem["best"], problem["best"]["interval"]
        pair = [matmul.compile(problem[key]["config"]) for key in ("best", "baseline")]
        times, again = (
            np.vstack([matmul.time(pair, 9)[1:] for _ in range(8)]) for _ in range(2)
        )
        ms, speedup = np.median(times[:, 0]), np.median(times[:, 1] / times[:, 0])
        errors.append(best["time_ms"] / ms - 1)
        controls.append(np.median(again[:, 0]) / ms - 1)
        widths.append(high / best["speedup"] - 1)
        inside += low <= speedup <= high
        print(
            f"  reported {best['time_ms']:.3f} ms, {low:.3f} to {high:.3f};"
            f" harness {ms:.3f} ms, {speedup:.3f}",
            flush=True,
        )
    plain = np.median(matmul.time([matmul.compile({}, "plain.c")], 3))
    for name, gaps in ("the reported time", errors), ("the harness again", controls):
        sizes = np.abs(gaps)
        print(
            f"trust: {name} is off by {np.median(sizes):.1%} (median),"
            f" {sizes.max():.1%} at most; within 3% in {sum(sizes <= 0.03)};"
            f" with signs, the median is {np.median(gaps):+.1%}"
        )
    print(
        f"trust: the speed-up is inside the interval in {inside} of {runs} runs,"
        f" which reaches {np.median(widths):.1%} to each side (median);"
        f" the plain loops take {plain / ms:.0f} times as long"
    )


def main() -> None:
    parts = {"cold": (cold, 5), "headers": (headers, 3), "trust": (trust, 10)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART")
    parser.add_argument("--quick", action="store_true", help="a small space, once")
    parser.add_argument("--runs", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        matmul = Matmul(Path(folder), options.quick)
        for name in options.parts:
            part, runs = parts[name]
            part(matmul, options.runs or (1 if options.quick else runs))


if __name__ == "__main__":
    main()
