"""Kernel Tuner's C back end, which needs a function that times itself."""

import numpy as np

C_TYPES = {"float32": "float", "int32": "int"}

TIMED = """
/* These words keep Kernel Tuner from wrapping the file: extern "C" */
#include <time.h>
float timed({parameters})
{{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    {kernel}({names});
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}}
"""


def with_timer(source: str, kernel: str, arguments: list) -> str:
    names = [f"a{i}" for i in range(len(arguments))]
    parameters = [
        f"{C_TYPES[str(x.dtype)]} {'*' * x.ndim}{name}"
        for name, x in zip(names, arguments, strict=True)
    ]
    return source + TIMED.format(
        parameters=", ".join(parameters), kernel=kernel, names=", ".join(names)
    )


def aligned(array: np.ndarray) -> np.ndarray:
    """As ctuner aligns its buffers; numpy's own alignment would slow the peer."""
    room = np.empty(array.nbytes + 256, np.uint8)
    copy = room[-room.ctypes.data % 256 :][: array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


def tune_with_peer(
    source: str,
    kernel: str,
    arguments: list,
    parameters: dict,
    flags: list[str],
    **options: object,
) -> list[dict]:
    """Its results, fastest first. It writes files in the working folder."""
    import kernel_tuner

    with open("peer.c", "w") as file:
        file.write(with_timer(source, kernel, arguments))
    results, _ = kernel_tuner.tune_kernel(
        "timed",
        "peer.c",
        1,
        [aligned(x) if x.ndim else x for x in arguments],
        parameters,
        lang="C",
        compiler="gcc",
        compiler_options=[*flags, "-falign-functions=64", "-pipe"],
        quiet=True,
        **options,
    )
    return sorted(results, key=lambda result: result["time"])
