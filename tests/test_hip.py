"""The HIP back end, with the real hipcc and the stand-in driver."""

import pytest
from gpus import candidates, statuses, twice, use_standin
from sandbox import work

pytestmark = pytest.mark.heavy

NAMED = """
namespace math {
template <int Size> __global__ void twice(float *y, const float *x, int n)
{
    __shared__ volatile float shared[Size];
    shared[threadIdx.x % Size] = 1;
    work(y, x, n + shared[0] - 1);
}
}
"""


@pytest.fixture
def amd(box):
    return use_standin(box)


def test_example(amd):
    amd.example("hip-transpose")
    amd.write("small.json", [{"M": 70, "N": 50}])
    options = ("--problems", "small.json", "--strategy", "random", "--budget", "2")
    assert statuses(amd.tune("--devices", "hip://0", *options)) == {"ok"}


def test_failures(amd):
    roles = ["sound", "broken", "fault", "trap", "wrong"]
    twice(amd, {"ROLE": roles}, backend="hip")
    found = candidates(amd.tune(), "ROLE")
    assert [found[role]["status"] for role in roles] == [
        "ok",
        "compile_failed",
        "run_failed",
        "run_failed",
        "wrong_result",
    ]
    assert "SIGABRT" in found["fault"]["detail"]
    assert "hipErrorLaunchFailure" in found["trap"]["detail"]


def test_names_and_resources(amd):
    shape = {"block": [256], "grid": [4], "arguments": ["y", "x", "n"]}
    launches = [{"kernel": f"math::twice<{size}>", **shape} for size in (300, 8)]
    keys = {"kernel": None, "block": None, "grid": None, "backend": "hip"}
    twice(amd, {"A": [1]}, NAMED, launches=launches, **keys)
    (candidate,) = candidates(amd.tune(), "A").values()
    assert candidate["status"] == "ok"
    assert candidate["resources"]["shared_bytes"] == 1200
    assert candidate["resources"]["registers"] > 0


def test_the_same_code_is_timed_once_for_the_visible_card(amd):
    amd.env.update(STANDIN_DEVICES="A:gfx908,B:gfx90a", HIP_VISIBLE_DEVICES="1")
    twice(amd, {"UNUSED": [1, 2]}, backend="hip")
    results = amd.tune()
    assert work(results) == (2, 1)
    assert [problem["device"] for problem in results["problems"]] == ["B"]
