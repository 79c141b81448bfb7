"""`ctuner init`: from a source to a spec that tunes."""

import json

import pytest
from jsonc import read_jsonc
from sandbox import ROOT

MATMUL = """
#include <stddef.h>

#ifndef TILE
#define TILE 16
#endif
#if !defined(REVERSED)
#define REVERSED 0
#endif
#define PADDING 4
#define MIN(A, B) ((A) < (B) ? (A) : (B))

typedef float real;

static real product(real x, real y)
{
    return x * y;
}

void matmul_plain(real *c, const real *a, const real *b, int m, int n, size_t k)
{
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            real sum = 0;

            for (size_t p = 0; p < k; p++)
                sum += a[i * k + p] * b[p * n + j];
            c[i * n + j] = sum;
        }
}

/* void commented_out(int x) { OTHER } */
void matmul(real *restrict c, const real *restrict a, const real *restrict b,
            int m, int n, size_t k)
{
    for (int start = 0; start < n; start += TILE)
        for (int row = 0; row < m; row++)
            for (int j = start; j < MIN(start + TILE, n); j++) {
                const int i = REVERSED ? m - 1 - row : row;
                real sum = 0;

                for (size_t p = 0; p < k; p++)
                    sum += product(a[i * k + p], b[p * n + j]);
                c[i * n + j] = sum;
            }
}
"""

AXPY = """
#include <cstdint>

enum { FIRST, SECOND };

extern "C" void axpy(double *y, const double *x, const std::int32_t *order,
                     double alpha, unsigned long n)
{
    const unsigned long LAST = n - 1;
    for (unsigned long i = FIRST; i <= LAST; i += STEP)
        for (unsigned long j = i; j < i + STEP && j < n; j++)
            y[j] += alpha * x[order[j]];
}
"""

TRANSPOSE = """
#ifndef kernel_tuner
#define block_size_x 16
#define block_size_y 8
#endif

__device__ int flat(int row, int column, int width) { return row * width + column; }

namespace ops {
template <typename T, int PAD = 1>
__global__ void __launch_bounds__(1024)
transpose(T *out, const float4 *in, int width, int height)
{
    int x = blockIdx.x * block_size_x + threadIdx.x;
    int y = blockIdx.y * block_size_y + threadIdx.y;
    if (x < width && y < height)
        out[x * height + y] = in[y * width + x].x + PAD;
}
}
"""

SCALE = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void scale(__global float *y, __global const float *x, const uint n)
{
    size_t i = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
#if USE_FMA
    if (i < n) y[i] = fma(x[i], 2.0f, 0.0f);
#else
    if (i < n) y[i] = 2.0f * x[i];
#endif
}
"""


def init(box, name, source, *options):
    box.write(name, source)
    box.output = box.run(["ctuner", "init", name, *options]).stdout
    return read_jsonc(box.dir / "ctuner.json")


def shapes(spec):
    return [
        (a["name"], a["type"], a.get("size", a.get("value")), a.get("role"))
        for a in spec["arguments"]
    ]


def test_a_c_kernel_tunes_as_it_is_written(box):
    spec = init(box, "matmul.c", MATMUL)
    assert spec["parameters"] == {"TILE": [8, 16, 32], "REVERSED": [0, 1]}
    assert spec["baseline"] == {"TILE": 16, "REVERSED": 0}
    assert spec["reference"] == {"kernel": "matmul_plain"}
    assert shapes(spec) == [
        ("c", "f32", "M * N", "out"),
        ("a", "f32", "M * K", "in"),
        ("b", "f32", "K * N", "in"),
        ("m", "i32", "M", None),
        ("n", "i32", "N", None),
        ("k", "u64", "K", None),
    ]
    assert "to tune PADDING" in box.output and "problems" in box.output
    box.write("small.json", [{"M": 8, "N": 40, "K": 16}])
    results = box.tune("--problems", "small.json", "--set", "TILE=16")
    assert [c["status"] for c in results["problems"][0]["candidates"]] == ["ok"] * 2


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_any_line_end(box, end):
    plain = init(box, "matmul.c", MATMUL)
    assert init(box, "matmul.c", MATMUL.replace("\n", end), "--force") == plain


def test_cxx_with_an_undefined_macro(box):
    spec = init(box, "axpy.cxx", AXPY.encode("utf-16"))
    assert list(spec["parameters"]) == ["STEP"]
    assert "STEP no default" in box.output and "extern" not in box.output
    assert [shape[1::2] for shape in shapes(spec)] == [
        ("f64", "inout"),
        ("f64", "in"),
        ("i32", "in"),
        ("f64", None),
        ("u64", None),
    ]
    init(box, "axpy.cxx", AXPY.replace('extern "C"', ""), "--force")
    assert 'declare axpy extern "C"' in box.output


@pytest.mark.parametrize("suffix, backend", [("cu", "cuda"), ("hip", "hip")])
def test_a_gpu_template(box, suffix, backend):
    spec = init(box, f"transpose.{suffix}", TRANSPOSE)
    assert spec["backend"] == backend
    assert spec["kernel"] == "ops::transpose<float, {PAD}>"
    assert spec["block"] == ["block_size_x", "block_size_y"]
    assert spec["grid"][1] == "ceil_div(HEIGHT, block_size_y)"
    assert (spec["defines"], spec["pass"]) == ({"kernel_tuner": 1}, {"PAD": "none"})
    assert spec["arguments"][1]["size"] == "HEIGHT * WIDTH * 4"
    assert box.run("ctuner-gen --count").stdout == "27 raw, 27 valid\n"


def test_opencl_gets_a_block_size_of_its_own(box):
    spec = init(box, "scale.cl", SCALE)
    assert spec["parameters"] == {"USE_FMA": [0, 1], "THREADS_X": [64, 128, 256]}
    assert box.run("ctuner-gen --count").stdout == "6 raw, 6 valid\n"


def test_opencl_vectors_get_their_whole_size(box):
    source = """typedef uint16 wide;
    kernel void k(global int8 *a, __global wide *b, global float3 *c, int n)
    { a[0] = 0; b[0] = 0; c[0] = 0; }"""
    assert [shape[1:3] for shape in shapes(init(box, "k.cl", source))[:3]] == [
        ("i32", "N * 8"),
        ("u32", "N * 16"),
        ("f32", "N * 4"),
    ]


def test_a_size_macro_is_a_problem_and_a_header_hides_its_own(box):
    box.write("k.h", "#define SCALE 2.0f\n")
    source = """#include "k.h"
    #ifndef N
    #define N 100
    #endif
    void k(float y[N]) { for (int i = 0; i < N; i += STEP) y[i] *= SCALE; }"""
    spec = init(box, "k.c", source)
    assert (spec["problems"], spec["defines"]) == ([{"N": 100}], {"N": "N"})
    assert list(spec["parameters"]) == ["STEP"]


def test_a_tile_may_be_named_as_a_size(box):
    source = """#ifndef WIDTH
    #define WIDTH 4
    #endif
    #ifndef N
    #define N 100
    #endif
    void k(float *y, int m)
    { for (int i = 0; i < m; i += ROWS) y[i * N + WIDTH] = 1; }"""
    spec = init(box, "k.c", source)
    assert list(spec["parameters"]) == ["WIDTH", "ROWS"]
    assert spec["problems"] == [{"N": 100, "M": 100}]


@pytest.mark.parametrize(
    "source, sizes",
    [
        ("matmul/matmul.c", ["M * N", "M * K", "K * N"]),
        ("cuda-gemm/gemm.cu", ["M * N", "M * K", "K * N"]),
        ("stencil/heat.c", ["HEIGHT * WIDTH"] * 3),
    ],
)
def test_buffers_that_helpers_index(box, source, sizes):
    box.run(["ctuner", "init", ROOT / "examples" / source])
    spec = read_jsonc(box.dir / "ctuner.json")
    assert [a["size"] for a in spec["arguments"] if "size" in a] == sizes
    assert "GCC" not in spec["parameters"]
    assert len(set(spec.get("block", []))) == len(spec.get("block", []))


@pytest.mark.heavy
def test_an_opencl_kernel_tunes_as_it_is_written(box):
    init(box, "scale.cl", SCALE)
    results = box.tune("--set", "THREADS_X=128")
    assert [c["status"] for c in results["problems"][0]["candidates"]] == ["ok"] * 2


def test_no_spec_is_lost(box):
    box.write("matmul.c", MATMUL)
    mine = box.spec(name="mine").read_text()
    assert "--force" in box.run("ctuner init matmul.c", status=2).stderr
    assert (box.dir / "ctuner.json").read_text() == mine
    box.run("ctuner init matmul.c --force --kernel matmul_plain")
    assert read_jsonc(box.dir / "ctuner.json")["kernel"] == "matmul_plain"
    assert json.loads((box.dir / "ctuner.json.bak").read_text()) == {"name": "mine"}


def test_the_source_is_named_from_the_spec(box):
    box.write('my "src"/{a}.c', MATMUL)
    box.run(["ctuner", "init", 'my "src"/{a}.c', "-o", "new/folder/s.json"])
    spec = read_jsonc(box.dir / "new/folder/s.json")
    assert spec["source"] == '../../my "src"/{{a}}.c'


@pytest.mark.parametrize(
    "name, source, cause",
    [
        ("k.rs", "fn k() {}", "must end in"),
        ("k.c", "static void k(void) {}", "not static"),
        ("k.cu", "void k(int) {}", "marked as a kernel"),
        ("k.c", "void k(float *a, ((( { /* ", "not static"),
    ],
)
def test_a_source_without_a_kernel_is_refused(box, name, source, cause):
    box.write(name, source)
    assert cause in box.run(["ctuner", "init", name], status=2).stderr
