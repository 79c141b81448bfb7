"""Kernel Tuner on an example, in a process of its own, at its best settings: the
cuda-python back end, NVRTC's --minimal, one work queue, and a check cheaper than
its own."""

import functools
import json
import os
import random
import shutil
import subprocess
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .example import Config, Example

COSTS = ("compile_time", "verification_time", "benchmark_time")

Outcome = tuple[float, float]  # tries and seconds; infinite if it never got there


@dataclass
class PeerRun:
    seconds: float  # the process, less the making of inputs
    costs_s: list[float]  # of each configuration, in the order asked


def ask(example: Example, expected: np.ndarray, job: dict) -> tuple[dict, float]:
    """Its answer, and when its clock began: later by the making of inputs."""
    folder = example.folder / "peer"
    folder.mkdir(exist_ok=True)
    np.save(folder / "expected.npy", expected)
    (folder / "job.json").write_text(json.dumps(job | {"limits": example.limits}))
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    env = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "CUDA_CACHE_PATH": str(folder / "driver-cache"),
        "CUDA_DEVICE_MAX_CONNECTIONS": "1",
    }
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", __name__], cwd=folder, env=env, check=True)
    end = time.monotonic()
    answer = json.loads((folder / "answer.json").read_text())
    return {"end_s": end, **answer}, start + answer["inputs_s"]


def run_peer(
    example: Example, configs: list[Config], expected: np.ndarray, keep: bool
) -> PeerRun:
    """With `keep`, it trusts the results of its last run in that folder."""
    if not keep:
        (example.folder / "peer" / "cache.json").unlink(missing_ok=True)
    answer, start_s = ask(example, expected, {"configs": configs})
    return PeerRun(answer["end_s"] - start_s, answer["costs_s"])


def search_peer(
    example: Example, configs: list[Config], expected: np.ndarray, search: dict
) -> Outcome:
    """From cold, with search["strategy"] and ["seed"], until it has timed one of
    ["good"], or gives up after ["limit_s"]."""
    shutil.rmtree(example.folder / "peer", ignore_errors=True)
    answer, start_s = ask(example, expected, {"configs": configs, "search": search})
    if "tries" not in answer:
        return np.inf, np.inf
    return answer["tries"], answer["end_s"] - start_s


class WithoutFrameworks:
    """They take seconds to import, and Kernel Tuner does without them."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("torch", "cupy"):
            raise ModuleNotFoundError(name)


def close_enough(answer: list, result: list, atol: float) -> bool:
    return bool(np.abs(result[0] - answer[0]).max() <= atol)


def allow_large_shared() -> None:
    """Its back end does not ask for shared memory past 48 KB."""
    from kernel_tuner.backends.nvcuda import CudaFunctions, driver

    def set_size(backend: CudaFunctions, smem_args: dict) -> None:
        names, backend.smem_size = driver.CUfunction_attribute, smem_args["size"]
        most = names.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        driver.cuFuncSetAttribute(backend.func, most, backend.smem_size)

    CudaFunctions.copy_shared_memory_args = set_size


def tune(
    example: Example, configs: list[Config], data: tuple[list, list], **options: object
) -> list:
    sys.meta_path.insert(0, WithoutFrameworks())
    import kernel_tuner

    spec, (arguments, answer) = example.spec, data
    names, rows = list(spec["parameters"]), {tuple(c.values()) for c in configs}
    shape_of = functools.cache(lambda items: example.shape(dict(items)))

    def shape(params: dict) -> list[int]:
        return shape_of(tuple((name, int(params[name])) for name in names))

    def is_valid(params: dict) -> bool:
        return tuple(params[name] for name in names) in rows

    # It takes the block's sizes only as parameters, which would hinder its search.
    kernel_tuner.util.get_thread_block_dimensions = lambda p, _: tuple(shape(p)[3:6])
    allow_large_shared()
    warnings.filterwarnings("ignore", "None of the tunable parameters")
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
        **options,
    )
    return results


def search_options(search: dict, names: list[str], answer: dict) -> dict:
    """A metric is its way to call us after each timing; ours ends the process."""
    good, tried = {tuple(row) for row in search["good"]}, set()
    limit_s = time.monotonic() + search["limit_s"]

    def watch(params: dict) -> int:
        key, now_s = tuple(params[name] for name in names), time.monotonic()
        tried.add(key)
        if key in good or now_s > limit_s:
            found = {"tries": len(tried), "end_s": now_s} if key in good else {}
            Path("answer.json").write_text(json.dumps(answer | found))
            os._exit(0)
        return 0

    random.seed(search["seed"])
    np.random.seed(search["seed"])
    return {
        "strategy": search["strategy"],
        "strategy_options": {"max_fevals": search["budget"]},
        "metrics": {"watch": watch},
    }


def main() -> None:
    start = time.perf_counter()
    job = json.loads(Path("job.json").read_text())
    example = Example(Path(".."), job["limits"])
    arguments = example.arguments()
    passed = sum(argument.get("passed", True) for argument, _ in arguments)
    data = arguments, [np.load("expected.npy")] + [None] * (passed - 1)
    answer = {"inputs_s": time.perf_counter() - start}

    names = list(example.spec["parameters"])
    if "search" in job:
        tune(
            example,
            job["configs"],
            data,
            **search_options(job["search"], names, answer),
        )
    else:
        results = tune(example, job["configs"], data)
        found = {tuple(result[name] for name in names): result for result in results}
        ordered = [found[tuple(config.values())] for config in job["configs"]]
        answer["costs_s"] = [sum(x[cost] for cost in COSTS) / 1e3 for x in ordered]
    Path("answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main()
