"""Kernel Tuner on an example, in a process of its own, at its best settings:
the cuda-python back end, NVRTC's --minimal, and a check cheaper than its own."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .example import Config, Example

COSTS = ("compile_time", "verification_time", "benchmark_time")


@dataclass
class PeerRun:
    seconds: float  # the process, less the making of inputs
    costs_s: list[float]  # of each configuration, in the order asked
    best: Config


def run_peer(
    example: Example, configs: list[Config], expected: np.ndarray, keep: bool
) -> PeerRun:
    """With `keep`, it trusts the results of its last run in that folder."""
    folder = example.folder / "peer"
    folder.mkdir(exist_ok=True)
    if not keep:
        (folder / "cache.json").unlink(missing_ok=True)
    np.save(folder / "expected.npy", expected)
    job = {"limits": example.limits, "configs": configs}
    (folder / "job.json").write_text(json.dumps(job))
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    env = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "CUDA_CACHE_PATH": str(folder / "driver-cache"),
    }
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", __name__], cwd=folder, env=env, check=True)
    seconds = time.perf_counter() - start
    answer = json.loads((folder / "answer.json").read_text())
    return PeerRun(seconds - answer["inputs_s"], answer["costs_s"], answer["best"])


class WithoutFrameworks:
    """They take seconds to import, and Kernel Tuner does without them."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("torch", "cupy"):
            raise ModuleNotFoundError(name)


def close_enough(answer: list, result: list, atol: float) -> bool:
    return bool(np.abs(result[0] - answer[0]).max() <= atol)


def tune(
    example: Example, configs: list[Config], arguments: list, answer: list
) -> list:
    sys.meta_path.insert(0, WithoutFrameworks())
    import kernel_tuner

    spec = example.spec
    shapes = {tuple(config.values()): example.shape(config) for config in configs}
    rows = {(*key, *shape[3:5]) for key, shape in shapes.items()}
    names = [*spec["parameters"], "block_size_x", "block_size_y"]

    def shape(params: dict) -> list[int]:
        return shapes[tuple(params[name] for name in spec["parameters"])]

    def is_valid(params: dict) -> bool:
        return tuple(params[name] for name in names) in rows

    results, _ = kernel_tuner.tune_kernel(
        spec["kernel"],
        example.source({}),
        lambda params: tuple(shape(params)[:3]),
        [x for argument, x in arguments if argument.get("passed", True)],
        {name: sorted({row[i] for row in rows}) for i, name in enumerate(names)},
        grid_div_x=[],
        grid_div_y=[],
        restrictions=is_valid,
        smem_args={"size": lambda params: shape(params)[6]},
        cmem_args={a["symbol"]: x for a, x in arguments if "symbol" in a} or None,
        answer=answer,
        verify=close_enough,
        atol=1e-2,
        lang="nvcuda",
        compiler_options=["--std=c++17", "--minimal"],
        cache="cache.json",
        quiet=True,
    )
    return results


def main() -> None:
    start = time.perf_counter()
    job = json.loads(Path("job.json").read_text())
    example = Example(Path(".."), job["limits"])
    arguments = example.arguments()
    passed = sum(argument.get("passed", True) for argument, _ in arguments)
    answer = [np.load("expected.npy")] + [None] * (passed - 1)
    inputs_s = time.perf_counter() - start

    names = list(example.spec["parameters"])
    results = tune(example, job["configs"], arguments, answer)
    found = {tuple(result[name] for name in names): result for result in results}
    ordered = [found[tuple(config.values())] for config in job["configs"]]
    best = min(ordered, key=lambda result: result["time"])
    answer = {
        "inputs_s": inputs_s,
        "costs_s": [sum(result[cost] for cost in COSTS) / 1e3 for result in ordered],
        "best": {name: int(best[name]) for name in names},
    }
    Path("answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main()
