"""What the tests of the GPU back ends share: a real GPU, or the stand-in."""

import shutil
import sysconfig
from pathlib import Path

import pytest
from sandbox import BUILD

HAS_GPU = Path("/dev/nvidiactl").exists()
WHEEL = Path(sysconfig.get_path("purelib")) / "nvidia" / "cu13"

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no NVIDIA GPU")

# y = 2 x. ROLE makes it go wrong, on a GPU by its code and on the stand-in by
# its note, which also holds the microseconds that it is to take there.
TWICE = r"""
#ifndef ROLE
#define ROLE sound
#endif
#ifndef COST
#define COST 100
#endif
#ifdef __HIP__
#define TRAP __builtin_trap
#else
#define TRAP __trap
#endif
#define QUOTE_(x) #x
#define QUOTE(x) QUOTE_(x)
__device__ char standin_note[] = "standin: " QUOTE(ROLE) " " QUOTE(COST);

__device__ void work(float *y, const float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if ROLE_fault
    y += 1LL << 42;
#elif ROLE_trap
    TRAP();
#elif ROLE_hang
    while (*(volatile const float *)x < 1e30f) {}
#elif ROLE_overrun
    if (i == 0) y[n] = 1;
#elif ROLE_silent
    return;
#elif ROLE_broken
    undeclared_thing++;
#endif
    if (i < n) y[i] = 2 * x[i];
#if ROLE_wrong
    if (i == n - 1) y[i] += 1;
#endif
}

extern "C" __global__ void twice(float *y, const float *x, int n) { work(y, x, n); }
"""

ARGUMENTS = [
    {"name": "y", "type": "f32", "size": "N", "role": "out"},
    {"name": "x", "type": "f32", "size": "N", "fill": {"random": [1, 2]}},
    {"name": "n", "type": "i32", "value": "N"},
]


def toolkit():
    """The installed CUDA toolkit, or else NVIDIA's wheels."""
    nvcc = shutil.which("nvcc")
    roots = [Path(nvcc).resolve().parent.parent] if nvcc else []
    for root in [*roots, Path("/usr/local/cuda")]:
        if (root / "include" / "nvrtc.h").exists():
            return root
    return WHEEL


def use_cuda(box):
    """On this machine's first GPU, or else on the stand-in."""
    if not HAS_GPU:
        return use_standin(box)
    box.env["CUDA_HOME"] = str(toolkit())
    visible = box.env.get("CUDA_VISIBLE_DEVICES", "0")
    box.env["CUDA_VISIBLE_DEVICES"] = visible.split(",")[0]
    return box


def use_standin(box):
    paths = [str(BUILD / "tests" / "standin"), box.env.get("LD_LIBRARY_PATH")]
    box.env["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
    box.env["CUDA_HOME"] = str(toolkit())
    box.env["STANDIN_LOG"] = str(box.root / "standin.log")
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"):
        box.env.pop(name, None)
    return box


def events(box, name):
    """The device of each such event that the stand-in has seen."""
    lines = Path(box.env["STANDIN_LOG"]).read_text().splitlines()
    return [int(line.split()[1]) for line in lines if line.split()[0] == name]


def twice(box, parameters, more="", **keys):
    """Writes the kernel above, and its spec. The first values are the baseline."""
    box.write("twice.cu", TWICE + more)
    spec = {
        "backend": "cuda",
        "source": "twice.cu",
        "kernel": "twice",
        "problems": [{"N": 1000}],
        "parameters": parameters,
        "baseline": {name: values[0] for name, values in parameters.items()},
        "arguments": ARGUMENTS,
        "block": [256],
        "grid": ["ceil_div(N, 256)"],
        **keys,
    }
    box.spec({key: value for key, value in spec.items() if value is not None})


def candidates(results, name, problem=0):
    """By their value of one parameter."""
    return {c["config"][name]: c for c in results["problems"][problem]["candidates"]}


def statuses(results):
    return {c["status"] for p in results["problems"] for c in p["candidates"]}
