"""Our declarations of the vendors' libraries, against their own headers."""

import ctypes
import hashlib
import re
from pathlib import Path

import pytest
from gpus import WHEEL, toolkit
from sandbox import ROOT

# Two functions agree if they pass everything alike: sizes, floats or not, and
# what a pointer leads to, where we name it.
AGREE = """
#include <type_traits>
#include "backends/cuda/api.h"
#include "backends/hip/api.h"

template <class Ours, class Theirs> constexpr bool alike()
{
    using Target = std::remove_pointer_t<Ours>;
    if constexpr (!std::is_pointer_v<Ours>)
        return sizeof(Ours) == sizeof(Theirs) &&
               std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
    else if constexpr (!std::is_pointer_v<Theirs> || std::is_void_v<Target>)
        return std::is_pointer_v<Theirs>;
    else
        return alike<Target, std::remove_pointer_t<Theirs>>();
}
template <class R, class... A, class S, class... B>
constexpr bool agree(R (*)(A...), S (*)(B...))
{
    return alike<R, S>() && (alike<A, B>() && ...);
}
#define CALL(ours, theirs, result, list) \\
    static_assert(agree((result(*) list) nullptr, &theirs), #theirs);
#define CONSTANT(ours, value, theirs) static_assert(value == (long)theirs, #theirs);
#define CUDA_CALL(ours, cuda, hip, list) CALL(ours, cuda, int, list)
#define HIP_CALL(ours, cuda, hip, list) CALL(ours, hip, int, list)
#define CUDA_CONSTANT(ours, value, cuda, hip) CONSTANT(ours, value, cuda)
#define HIP_CONSTANT(ours, value, cuda, hip) CONSTANT(ours, value, hip)
"""

CUDA = """
GPU_CALLS(CUDA_CALL) GPU_CONSTANTS(CUDA_CONSTANT)
CUDA_CALLS(CALL) CUDA_OPTIONAL_CALLS(CALL) CUDA_CONSTANTS(CONSTANT)
NVRTC_CALLS(CALL) NVRTC_CONSTANTS(CONSTANT) NVML_CALLS(CALL) NVML_CONSTANTS(CONSTANT)
static_assert(sizeof(CUuuid) == 16);
"""

# HIP's header overloads hipMalloc for C++.
HIP = """
template <class R, class... A>
constexpr bool agree(R (*ours)(A...), hipError_t (*theirs)(void **, size_t))
{
    return agree<R, A...>(ours, (int (*)(void **, size_t)) nullptr);
}
GPU_CALLS(HIP_CALL) GPU_CONSTANTS(HIP_CONSTANT) HIP_CALLS(CALL) HIP_CONSTANTS(CONSTANT)
static_assert(sizeof(hipDeviceProp_t) <= HIP_PROPERTIES_ROOM);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) >= HIP_NAME_SIZE);
"""


def check(box, headers, body, *flags, status=0):
    box.write("check.cc", "".join(f"#include <{h}>\n" for h in headers) + AGREE + body)
    argv = ["c++", "-std=c++17", "-w", "-fsyntax-only", f"-I{ROOT}", *flags, "check.cc"]
    return box.run(argv, status)


def symbols(prefix):
    text = "".join(p.read_text() for p in ROOT.glob("backends/*/api.h"))
    return set(re.findall(rf"\b{prefix}[A-Z]\w+(?=,[^()]*\([a-z])", text))


def test_nvidia(box):
    headers = ["cuda.h", "nvrtc.h", "nvml.h"]
    flags = [f"-I{root}/include" for root in (toolkit(), WHEEL)]
    check(box, headers, CUDA, *flags)
    wrong = "CALL(x, cuMemAlloc_v2, int, (uint64_t *address, int size))"
    assert "cuMemAlloc_v2" in check(box, headers, wrong, *flags, status=1).stderr


def test_no_call_is_an_outdated_version():
    """The header turns a name such as cuMemAlloc into that of a later function."""
    header = (toolkit() / "include" / "cuda.h").read_text()
    renamed = set(re.findall(r"#define (cu\w+) .*_v\d", header))
    assert len(symbols("cu")) > 30
    # Drivers before 12.8 lack the second version, which takes the same.
    assert symbols("cu") & renamed <= {"cuEventElapsedTime"}


@pytest.mark.heavy
def test_amd(box):
    check(box, ["hip/hip_runtime_api.h"], HIP, "-D__HIP_PLATFORM_AMD__")
    library = ctypes.CDLL("libamdhip64.so")
    assert len(symbols("hip")) > 25
    assert [name for name in symbols("hip") if not hasattr(library, name)] == []


def test_the_embedded_ptx_is_current():
    cuda = Path(ROOT / "backends" / "cuda")
    names = ("flags.h", "compare.cuh", "support.cu")
    sources = b"".join((cuda / "kernels" / name).read_bytes() for name in names)
    digest = hashlib.sha256(sources).hexdigest()[:16]
    assert digest in (cuda / "assets" / "support.ptx").read_text(), "run make-ptx.sh"
