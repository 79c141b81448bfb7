"""The CUDA back end, with the real compilers, on a GPU if there is one."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from gpus import (
    ARGUMENTS,
    HAS_GPU,
    TWICE,
    candidates,
    needs_gpu,
    statuses,
    toolkit,
    twice,
    use_cuda,
)
from pools import await_no_process
from sandbox import work

COSTS = list(range(100, 200))

NAMED = """
namespace math {
template <class T, int Unroll> __global__ void twice(T *y, const T *x, int n)
{ work(y, x, n); }
__constant__ float weights[4];
}
__constant__ float weights[4];
static __global__ void twice_static(float *y, const float *x, int n) { work(y, x, n); }
__global__ void weigh(float *y, const float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if NESTED
    if (i < n) y[i] = x[i] * math::weights[i % 4];
#else
    if (i < n) y[i] = x[i] * weights[i % 4];
#endif
}
"""


@pytest.fixture
def gpu(box):
    return use_cuda(box)


@pytest.fixture(params=["nvrtc", pytest.param("nvcc", marks=pytest.mark.heavy)])
def compiler(request):
    return str(toolkit() / "bin" / "nvcc") if request.param == "nvcc" else None


def test_each_failure_is_one_result_and_later_candidates_are_sound(gpu):
    roles = ["sound", "broken", "fault", "overrun", "silent", "trap", "wrong", "zz"]
    twice(gpu, {"ROLE": roles})
    found = candidates(gpu.tune(), "ROLE")
    assert [found[role]["status"] for role in roles] == [
        "ok",
        "compile_failed",
        "run_failed",
        "wrong_result",
        "wrong_result",
        "run_failed",
        "wrong_result",
        "ok",
    ]
    assert "twice.cu(31)" in found["broken"]["detail"].splitlines()[0]
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in found["fault"]["detail"]
    await_no_process(gpu)
    assert work(gpu.tune()) == (0, 0)


def test_a_search_compiles_the_reference_beside_the_baseline(gpu):
    gpu.write("plain.cu", TWICE + "syntax error")
    search = {"strategy": "model", "budget": 3}
    twice(gpu, {"COST": COSTS}, reference={"source": "plain.cu"}, search=search)
    gpu.tune(status=1)
    assert "the reference failed (compile_failed): plain.cu(" in gpu.output

    gpu.write("plain.cu", TWICE)
    results = gpu.tune(CTUNER_CACHE=str(gpu.root / "another"))
    (problem,) = results["problems"]
    assert "compile the reference" in gpu.output
    assert {each["status"] for each in problem["candidates"]} == {"ok"}
    assert work(results) == (3, 3)


def test_a_search_times_its_first_batch_while_the_rest_of_it_compiles(gpu):
    search = {"strategy": "model", "budget": 64, "batch": 64, "finalists": 1}
    twice(gpu, {"COST": COSTS}, search=search)
    core = min(os.sched_getaffinity(0))
    output = gpu.run(f"ctuner-gen && taskset -c {core} ninja -j64").output
    assert output.index("time round 1") < output.rindex("compile COST=")


def test_a_kernel_that_hangs_times_out(gpu):
    twice(gpu, {"ROLE": ["sound", "hang", "zz"]}, timeouts={"run": 5})
    found = candidates(gpu.tune(), "ROLE")
    assert [found[role]["status"] for role in ("hang", "zz")] == ["timeout", "ok"]
    await_no_process(gpu)


def test_a_compile_that_hangs_times_out(gpu):
    endless = "#if SLOW\n#define A0 +1\n"
    endless += "".join(f"#define A{i + 1} A{i} A{i} A{i}\n" for i in range(30))
    endless += "#if 0 A30\n#endif\n#endif\n"
    # The baseline is compiled first, so that only the other meets the limit.
    twice(gpu, {"SLOW": [0]}, endless)
    gpu.tune()
    twice(gpu, {"SLOW": [0, 1]}, endless, timeouts={"compile": 1})
    assert candidates(gpu.tune(), "SLOW")[1]["status"] == "timeout"
    await_no_process(gpu)


def test_a_refused_launch_has_no_time(gpu):
    twice(gpu, {"THREADS": [256, 2048, 1024]}, block=["THREADS"])
    results = gpu.tune()
    found = candidates(results, "THREADS")
    assert found[2048]["status"] == "run_failed" and "time_ms" not in found[2048]
    assert "allows 1024 threads" in found[2048]["detail"]
    assert found[1024]["status"] == "ok"
    assert results["problems"][0]["best"]["config"]["THREADS"] != 2048


def test_shared_memory_up_to_the_cards_limit(gpu):
    parameters = {"OVER": [-100, 0, 1]}
    twice(gpu, parameters, shared="max_shared + OVER", **{"pass": {"OVER": "none"}})
    results = gpu.tune()
    found = candidates(results, "OVER")
    assert [found[over]["status"] for over in (0, 1)] == ["ok", "run_failed"]
    assert "shared" in found[1]["detail"]
    assert results["work"]["compiled"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (ARGUMENTS[:2], "has 3 parameters, and the spec passes 2"),
        ([*ARGUMENTS[:2], {**ARGUMENTS[2], "type": "i64"}], "parameter 3"),
    ],
)
def test_arguments_must_fit_the_kernel(gpu, arguments, cause):
    twice(gpu, {"A": [1]}, arguments=arguments)
    gpu.tune(status=1)
    assert cause in gpu.output


def test_names_as_the_source_spells_them(gpu, compiler):
    names = ["twice", "math::twice<float, 4>", "twice_static", "twice_absent"]
    twice(
        gpu,
        {"KERNEL": names},
        NAMED,
        kernel="{KERNEL}",
        compiler=compiler,
        **{"pass": {"KERNEL": "none"}},
    )
    found = candidates(gpu.tune(), "KERNEL")
    assert [found[name]["status"] for name in names] == ["ok"] * 3 + ["compile_failed"]
    assert "twice_absent" in found["twice_absent"]["detail"]
    assert found["math::twice<float, 4>"]["resources"]["registers"] > 0


def test_two_instances_of_one_template_and_a_launch_that_is_off(gpu, compiler):
    shape = {"block": [256], "grid": [4], "arguments": ["y", "x", "n"]}
    launches = [
        {"kernel": "math::twice<float, 1>", **shape},
        {"kernel": "math::twice<float, {U}>", **shape},
        {"kernel": "twice_absent", "when": "U == 0", **shape},
    ]
    keys = {"kernel": None, "block": None, "grid": None, "compiler": compiler}
    twice(gpu, {"U": [2]}, NAMED, launches=launches, **keys)
    assert statuses(gpu.tune()) == {"ok"}


@pytest.mark.parametrize("symbol", ["weights", "math::weights"])
def test_constant_memory(gpu, compiler, symbol):
    x = np.arange(1000, dtype=np.float32)
    weights = np.float32([1, 2, 3, 4])
    for name, array in {"x": x, "w": weights, "y": x * np.tile(weights, 250)}.items():
        np.save(gpu.dir / f"{name}.npy", array)
    constant = {"name": "w", "type": "f32", "size": 4, "fill": {"file": "w.npy"}}
    arguments = [
        ARGUMENTS[0],
        {**ARGUMENTS[1], "fill": {"file": "x.npy"}},
        ARGUMENTS[2],
        {**constant, "symbol": symbol, "passed": False},
    ]
    twice(
        gpu,
        {"NESTED": ["::" in symbol]},
        NAMED,
        kernel="weigh",
        arguments=arguments,
        reference={"files": {"y": "y.npy"}},
        compiler=compiler,
    )
    assert statuses(gpu.tune()) == {"ok"}


def test_the_same_code_is_timed_once_in_any_folder(gpu, compiler):
    twice(gpu, {"UNUSED": [1, 2, 3]}, compiler=compiler)
    assert work(gpu.tune()) == (3, 1)
    gpu.run("mkdir 'other $dir' && cp ctuner.json twice.cu 'other $dir'")
    assert work(gpu.tune("--set", "UNUSED=1,4", cwd="other $dir")) == (1, 0)


def test_resources(gpu, compiler):
    greedy = """
    __global__ void twice_greedy(float *y, const float *x, int n)
    {
        __shared__ volatile float shared[256];
        float held[64], sum = 0;
        for (int i = 0; i < 64; i++) held[i] = ((volatile const float *)x)[i];
        shared[threadIdx.x] = 1;
        for (int i = 63; i >= 0; i--) sum = sum * shared[i] + held[i];
        if (n < 0) *y = sum;
        work(y, x, n);
    }
    """
    keys = {"kernel": "twice_greedy", "flags": ["-O3", "-maxrregcount={MOST}"]}
    twice(gpu, {"MOST": [128, 32]}, greedy, compiler=compiler, **keys)
    found = candidates(gpu.tune(), "MOST")
    roomy, tight = found[128]["resources"], found[32]["resources"]
    assert tight["registers"] <= 32 < roomy["registers"]
    assert tight["spills"] > roomy["spills"] == 0
    assert roomy["shared_bytes"] == 1024


def test_headers_of_the_user_and_of_the_toolkit(gpu):
    gpu.write("parts/first.cuh", '#include "second.cuh"\n#include <cuda_fp16.h>\n')
    gpu.write("parts/second.cuh", "#define SECOND 1\n")
    twice(gpu, {"T": [1]}, '#include "parts/first.cuh"\n__device__ int s = SECOND;\n')
    assert work(gpu.tune()) == (1, 1)
    assert work(gpu.ninja()) == (0, 0)
    gpu.write("parts/second.cuh", "#define SECOND 2\n")
    assert work(gpu.ninja()) == (1, 1)


def test_code_that_needs_all_the_built_in_declarations_and_a_virtual_target(gpu):
    texture = "__device__ float f(cudaTextureObject_t t) { return tex1D<float>(t, 0); }"
    twice(gpu, {"A": [1]}, texture, flags=["-arch=compute_75"])
    assert statuses(gpu.tune()) == {"ok"}


def small(box, name, problem, *options):
    box.example(name)
    box.write("small.json", [problem])
    return box.tune("--problems", "small.json", *options)


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("cuda-gemm", {"M": 64, "N": 64, "K": 32}),
        ("cuda-reduction", {"N": 10007}),
        ("cuda-convolution", {"W": 50, "H": 30, "F": 3}),
        ("cuda-bert", {"g": 2, "m": 64, "n": 128, "k": 64, "transB": False}),
    ],
)
def test_example(gpu, name, problem):
    budget = "20" if HAS_GPU else "2"
    results = small(gpu, name, problem, "--strategy", "random", "--budget", budget)
    assert statuses(results) == {"ok"}, json.dumps(results)
    assert results["work"]["timed"] >= 2


def test_the_sizes_of_the_gemm_spaces(gpu):
    gpu.example("cuda-gemm")
    count = gpu.run("ctuner-gen --count").stdout
    assert int(count.split()[-2]) >= 200
    if not HAS_GPU:
        assert "2000 valid" in gpu.run("ctuner-gen --count --space exhaustive").stdout


@pytest.mark.gpu
@needs_gpu
def test_blocking_launches_do_not_deadlock(gpu):
    twice(gpu, {"COST": [1, 2]})
    assert statuses(gpu.tune(CUDA_LAUNCH_BLOCKING="1")) == {"ok"}


@pytest.mark.gpu
@needs_gpu
def test_triton_example(gpu):
    pytest.importorskip("triton")
    gpu.example("triton")
    results = gpu.tune("--strategy", "random", "--budget", "3")
    assert statuses(results) == {"ok"}


def artifacts(store):
    return sorted(p.name for p in store.glob("v1/artifacts/**/*") if p.is_file())


def test_a_warm_compiler_makes_the_same_code_as_a_fresh_one(gpu):
    hidden = """
    namespace { __device__ float hidden; }
    static __device__ __noinline__ void greet() { printf("%d", COST); }
    __global__ void other() { hidden = COST; greet(); }
    """
    costs = [100, 90, 80, 70]
    twice(gpu, {"COST": costs}, hidden)
    gpu.run("ctuner-gen && ninja -j1")
    assert work(gpu.results()) == (4, 4)
    fresh = gpu.root / "fresh"
    gpu.run(["ctuner-gen", "--cache", fresh])
    for cost in costs:
        gpu.run(["ctuner", "try", f"COST={cost}"])
    assert artifacts(fresh) == artifacts(gpu.cache) != []


def kill_compilers(box):
    """Gives whether there was one."""
    killed = False
    for pid, line in box.processes().items():
        if line.split()[1:2] == ["serve"]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                killed = True
    return killed


def test_a_compiler_that_is_killed_costs_no_result(gpu):
    # A run may end before its compiler is seen; the next has new work.
    for least in range(70, 80):
        twice(gpu, {"COST": list(range(least + 30, least - 1, -10))})
        gpu.run("ctuner-gen")
        with ThreadPoolExecutor() as pool:
            run, killed = pool.submit(gpu.ninja), False
            while not killed and not run.done():
                killed = kill_compilers(gpu)
            assert statuses(run.result()) == {"ok"}
        if killed:
            break
    assert killed
    await_no_process(gpu)
