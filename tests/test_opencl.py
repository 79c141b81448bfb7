"""The OpenCL back end, for real: on the first device, which PoCL can supply."""

import pytest
from gpus import ARGUMENTS, candidates, statuses
from pools import await_no_process
from sandbox import work

pytestmark = pytest.mark.heavy

SOURCE = """
#include "factor.h"
__kernel void twice(__global float *y, __global const float *x, int n)
{
    size_t i = get_global_id(0);
#if ROLE_fault
    y += 1L << 42;
#elif ROLE_hang
    while (*(volatile __global const float *)x < 1e30f) {}
#elif ROLE_overrun
    if (i == 0) y[n] = 1;
#elif ROLE_broken
    undeclared_thing++;
#endif
    if (i < n) y[i] = FACTOR * x[i];
#if ROLE_wrong
    if (i == n - 1) y[i] += 1;
#endif
}

__kernel void halve(__global float *y, int n, __local float *room)
{
    size_t i = get_global_id(0), last = get_local_size(0) - 1;
    room[last - get_local_id(0)] = i < n ? y[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) y[i] = room[last - get_local_id(0)] / 2;
}

__kernel void idle(__local float *room) {}
"""


def twice(box, parameters, **keys):
    box.write("my kernels/twice.cl", SOURCE)
    box.write("my kernels/factor.h", "#define FACTOR 2\n")
    spec = {
        "backend": "opencl",
        "devices": ["opencl://0"],
        "source": "my kernels/twice.cl",
        "kernel": "twice",
        "problems": [{"N": 1000}],
        "parameters": parameters,
        "baseline": {name: values[0] for name, values in parameters.items()},
        "arguments": ARGUMENTS,
        "block": [64],
        "grid": [16],
        **keys,
    }
    box.spec({key: value for key, value in spec.items() if value is not None})


def test_example(box):
    box.example("opencl-convolution")
    box.write("small.json", [{"W": 64, "H": 32, "F": 3}])
    options = ("--problems", "small.json", "--strategy", "random", "--budget", "2")
    results = box.tune(*options)
    assert statuses(results) == {"ok"}
    assert "shared_bytes" in results["problems"][0]["candidates"][0]["resources"]
    assert work(box.tune(*options)) == (0, 0)


def test_failures(box):
    roles = ["sound", "broken", "fault", "hang", "overrun", "wrong", "zz"]
    # A first launch compiles, so only the one that hangs meets the short limit.
    twice(box, {"ROLE": [role for role in roles if role != "hang"]})
    box.tune()
    twice(box, {"ROLE": roles}, timeouts={"run": 5})
    found = candidates(box.tune(), "ROLE")
    assert [found[role]["status"] for role in roles] == [
        "ok",
        "compile_failed",
        "run_failed",
        "timeout",
        "wrong_result",
        "wrong_result",
        "ok",
    ]
    assert "undeclared_thing" in found["broken"]["detail"].splitlines()[0]
    await_no_process(box)


def test_a_refused_launch_and_an_edited_header(box):
    keys = {"block": ["64 * TIMES"], "pass": {"TIMES": "none"}}
    twice(box, {"TIMES": [1, 1024]}, **keys)
    refused = candidates(box.tune(), "TIMES")[1024]
    assert refused["status"] == "run_failed" and "refused" in refused["detail"]
    box.write("my kernels/factor.h", "#error edited\n")
    box.ninja(status=1)
    assert "edited" in box.output


def test_launches_with_local_memory_and_a_cold_cache(box):
    shape = {"block": [64], "grid": [16]}
    launches = [
        {"kernel": "twice", "arguments": ["y", "x", "n"], **shape},
        {"kernel": "halve", "arguments": ["y", "n"], "shared": 256, **shape},
        {"kernel": "idle", "arguments": [], "shared": 0, **shape},
    ]
    box.write(
        "plain.c", "void same(float *y, float *x, int n) { while (n--) y[n] = x[n]; }"
    )
    twice(
        box,
        {"A": [1]},
        launches=launches,
        reference={"backend": "c", "source": "plain.c", "kernel": "same"},
        measure={"cache": "cold", "samples": 2},
        **dict.fromkeys(["kernel", "block", "grid"]),
    )
    assert statuses(box.tune()) == {"ok"}


def test_a_missing_kernel_and_keys_that_opencl_lacks(box):
    twice(box, {"A": [1]}, kernel="thrice")
    box.tune(status=1)
    assert "no kernel 'thrice'" in box.output
    twice(box, {"A": [1]}, arguments=[*ARGUMENTS[::2], {**ARGUMENTS[1], "symbol": "s"}])
    assert "__constant" in box.run("ctuner-gen", 2).stderr
