"""`ctuner import`: from a T1 file to a spec."""

import copy
import json

import pytest
from jsonc import read_jsonc

SOURCE = """
#ifndef kernel_tuner
#define block_size_x 1
#endif
__constant__ float weights[5];
__global__ void blur(float *out, const float *in, float *weights_too, int n)
{
    out[threadIdx.x + block_size_y] = in[0];
}
"""


def parameter(name, values, default):
    return {"Name": name, "Type": "int", "Values": values, "Default": default}


def vector(name, size, access, **more):
    keys = {"Name": name, "Type": "float", "MemoryType": "Vector", "Size": size}
    return {**keys, "AccessType": access, "FillType": "Random", **more}


T1 = {
    "ConfigurationSpace": {
        "TuningParameters": [
            parameter("block_size_x", "[16] + list(range(32, 128+1, 32))", 32),
            parameter("tile", "[1, 2, 4]", 2),
            parameter("loop_unroll_factor_i", "[2**i for i in range(3)]", [1]),
            parameter("width", "[5]", 5),
        ],
        "Conditions": [
            {"Expression": "32 <= block_size_x * tile <= LIMIT"},
            {"Expression": "tile % loop_unroll_factor_i == 0"},
        ],
    },
    "BenchmarkConfig": {"LIMIT": 256, "LIMIT_UNUSED": 1},
    "Search": {"Name": "genetic_algorithm"},
    "Budget": [{"Type": "ConfigurationFraction", "BudgetValue": 0.25}],
    "KernelSpecification": {
        "Language": "CUDA",
        "CompilerOptions": ["-std=c++11"],
        "KernelName": "blur",
        "KernelFile": "blur.cu",
        "LocalSize": {"X": "block_size_x", "Y": "1"},
        "GlobalSize": {"X": "999", "Y": "999"},
        "GridDivX": ["block_size_x", "tile"],
        "ProblemSize": [1000, 30],
        "Arguments": [
            vector("out", "ProblemSize[0]*ProblemSize[1]", "WriteOnly"),
            vector("in", "ProblemSize[0] + max(width)", "ReadOnly"),
            vector("weights", 5, "ReadOnly", MemType="Constant"),
            {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 7},
        ],
    },
}


@pytest.fixture
def t1(box):
    box.write("t1/blur.cu", SOURCE)
    return copy.deepcopy(T1)


def convert(box, t1):
    box.write("t1/blur.json", t1)
    box.output = box.run("ctuner import t1/blur.json").stdout
    return read_jsonc(box.dir / "ctuner.json")


def test_a_sound_file_leaves_nothing_to_fix(box, t1):
    spec = convert(box, json.dumps(t1, indent=1).replace("\n", "\r\n").encode("utf-16"))
    assert "fix" not in box.output
    assert (spec["backend"], spec["source"]) == ("cuda", "t1/blur.cu")
    assert spec["defines"] == {"kernel_tuner": 1, "block_size_y": "1"}
    assert spec["derived"] == {"LIMIT": 256}
    assert spec["pass"] == {"loop_unroll_factor_i": "constexpr"}
    assert spec["block"] == ["block_size_x"]
    assert spec["grid"] == [
        "ceil_div(problem_size_x, block_size_x * tile)",
        "problem_size_y",
    ]
    assert spec["arguments"][1]["size"] == "problem_size_x + max(values(width))"
    assert spec["arguments"][2]["symbol"] == "weights"
    assert [a.get("role") for a in spec["arguments"]] == ["out", "in", "in", None]
    assert spec["baseline"]["loop_unroll_factor_i"] == 1
    assert spec["search"] == {"strategy": "genetic", "budget": "25%"}
    valid = sum(
        32 <= block * tile <= 256 and tile % unroll == 0
        for block in (16, 32, 64, 96, 128)
        for tile in (1, 2, 4)
        for unroll in (1, 2, 4)
    )
    assert box.run("ctuner-gen --count").stdout == f"45 raw, {valid} valid\n"


def test_numbers_may_be_quoted(box, t1):
    plain = convert(box, t1)
    (box.dir / "ctuner.json").unlink()
    t1["BenchmarkConfig"]["LIMIT"] = "256"
    t1["Budget"][0]["BudgetValue"] = "0.25"
    t1["KernelSpecification"]["ProblemSize"] = ["1000", "30"]
    t1["KernelSpecification"]["Arguments"][3]["FillValue"] = "7"
    assert convert(box, t1) == plain


def test_faults_are_listed_and_the_spec_still_loads(box, t1):
    space, kernel = t1["ConfigurationSpace"], t1["KernelSpecification"]
    space["TuningParameters"][2]["Default"] = 4
    space["TuningParameters"][3]["Default"] = 1
    space["Conditions"].append({"Expression": "lambda p:\n p['tile'] > 1"})
    kernel["LocalSize"]["Y"] = "missing"
    kernel["Arguments"][1] |= {"Size": "1", "Type": "double"}
    del kernel["Arguments"][3]
    assert "baseline" not in convert(box, t1)
    for fault in (
        "the default of width, 1, is not among its values",
        'the defaults break the condition "tile % loop_unroll_factor_i == 0"',
        "rewrite the condition",
        "unknown name 'missing'",
        "'in' is an input buffer of size 1",
        "'in' does not fit the kernel's 'in', a buffer of f32",
        "blur takes 4 arguments, but the file lists 3",
    ):
        assert fault in box.output
    assert box.run("ctuner-gen --count").stdout.startswith("45 raw")


def test_without_a_problem_size_the_grid_is_the_global_size(box, t1):
    kernel = t1["KernelSpecification"]
    del kernel["ProblemSize"], kernel["GridDivX"], kernel["Arguments"]
    kernel |= {"Language": "OpenCL", "GlobalSizeType": "OpenCL", "KernelFile": "x.cl"}
    spec = convert(box, t1)
    assert spec["grid"] == ["ceil_div(999, block_size_x)", "999"]
    assert "flags" not in spec and "pass" not in spec
    assert "x.cl, is not here" in box.output


def test_what_is_no_t1_file_is_refused(box, t1):
    t1["KernelSpecification"]["Language"] = "Vulkan"
    for content, cause in (t1, "Vulkan"), ({}, "needs 'ConfigurationSpace'"):
        box.write("x.json", content)
        message = box.run("ctuner import x.json", status=2).stderr
        assert message.startswith("x.json:") and cause in message
    assert not (box.dir / "ctuner.json").exists()


SHIFT = """
#ifndef kernel_tuner
#define tile 3
#endif
__kernel void shift(__global float *out, __global const float *in, int n)
{
    for (int i = 0; i < tile; i++) {
        int x = get_global_id(0) * tile + i;
        if (x < n)
            out[x] = in[x + 1];
    }
}
"""


@pytest.mark.heavy
def test_from_a_t1_file_to_t4_results(box, t1):
    box.write("t1/shift.cl", SHIFT)
    del t1["Search"], t1["Budget"]
    t1["ConfigurationSpace"] = {
        "TuningParameters": [
            parameter("block_size_x", "[32]", 32),
            parameter("tile", "[1, 4]", 1),
        ]
    }
    t1["KernelSpecification"] |= {
        "Language": "OpenCL",
        "CompilerOptions": [],
        "KernelName": "shift",
        "KernelFile": "shift.cl",
        "ProblemSize": [1000],
        "Arguments": [
            vector("out", "ProblemSize[0]", "WriteOnly", FillType="Constant"),
            vector("in", "ProblemSize[0] + 1", "ReadOnly"),
            {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 1000},
        ],
    }
    convert(box, t1)
    assert "fix" not in box.output
    box.tune()
    results = json.loads(box.run("ctuner export --format t4").stdout)["results"]
    assert {(r["configuration"]["tile"], r["invalidity"]) for r in results} == {
        (1, "correct"),
        (4, "correct"),
    }
