"""Bare compiles: NVRTC called in a loop, by processes that stay."""

import ctypes as c
import functools
import multiprocessing
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path


def toolkit_library(name: str) -> c.CDLL:
    """From the toolkit that ctuner would use, or else from the loader."""
    nvcc = shutil.which("nvcc")
    roots = [os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).resolve().parents[1]]
    for root in filter(None, [*roots, "/usr/local/cuda"]):
        for path in sorted(Path(root).glob(f"lib*/{name}.so*")):
            return c.CDLL(str(path))
    return c.CDLL(f"{name}.so.13")


@functools.cache
def library() -> c.CDLL:
    toolkit_library("libnvrtc-builtins")
    return toolkit_library("libnvrtc")


def compile_timed(source: str, target: str) -> tuple[bytes, float]:
    """The cubin and the seconds, with the flags that make NVRTC quickest."""
    nvrtc, program, size = library(), c.c_void_p(), c.c_size_t()
    flags = [f"-arch={target}".encode(), b"--no-cache", b"--minimal"]
    start = time.perf_counter()
    nvrtc.nvrtcCreateProgram(c.byref(program), source.encode(), b"k.cu", 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, 3, (c.c_char_p * 3)(*flags)):
        raise RuntimeError("NVRTC failed on a candidate")
    nvrtc.nvrtcGetCUBINSize(program, c.byref(size))
    cubin = c.create_string_buffer(size.value)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    nvrtc.nvrtcDestroyProgram(c.byref(program))
    return cubin.raw, time.perf_counter() - start


class Compilers:
    """A warm process for each core. Make it before the driver is started."""

    def __init__(self) -> None:
        self.cores = len(os.sched_getaffinity(0))
        empty = ("__global__ void k() {}", "sm_80")
        context = multiprocessing.get_context("fork")
        self.pool = context.Pool(self.cores, compile_timed, empty)

    def each(self, sources: list[str], target: str) -> Iterator[tuple[bytes, float]]:
        return self.pool.imap(functools.partial(compile_timed, target=target), sources)
