"""`ctuner try`: one candidate in the foreground."""

import json

import pytest
from sandbox import work

KERNEL = r"""
#include <stdio.h>
void scale(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = 2 * x[i];
#if MODE_WRONG
    y[7] = 99;
#elif MODE_CRASH
    *(volatile int *)0 = 1;
#elif MODE_TALK
    printf("n is %d, step %d\n", n, STEP);
#elif MODE_BROKEN
#error no such mode
#endif
}
"""


@pytest.fixture
def box(box):
    box.write("scale.c", KERNEL)
    box.keys = {
        "backend": "c",
        "source": "scale.c",
        "kernel": "scale",
        "problems": [{"N": 16}, {"N": 32}],
        "parameters": {
            "MODE": ["GOOD", "WRONG", "CRASH", "TALK", "BROKEN"],
            "STEP": [1, 2],
        },
        "baseline": {"MODE": "GOOD", "STEP": 2},
        "arguments": [
            {"name": "y", "type": "f32", "size": "N", "role": "out"},
            {"name": "x", "type": "f32", "size": "N", "fill": "random"},
            {"name": "n", "type": "i32", "value": "N"},
        ],
    }
    box.spec(box.keys)
    return box


def tried(box, words, status=0):
    return json.loads(box.run(f"ctuner try --json {words}", status).stdout)


def test_needs_no_build_folder_and_leaves_nothing(box):
    (box.root / "tmp").mkdir()
    box.env["TMPDIR"] = str(box.root / "tmp")
    outcome = tried(box, "STEP=1 N=32")
    assert outcome["config"] == {"MODE": "GOOD", "STEP": 1}
    assert outcome["problem"] == {"N": 32}
    assert outcome["status"] == "ok"
    assert outcome["time_ms"] > 0 and outcome["speedup"] > 0
    assert sorted(p.name for p in box.dir.iterdir()) == ["ctuner.json", "scale.c"]
    assert not list((box.root / "tmp").iterdir())


def test_shows_where_the_output_differs(box):
    output = box.run("ctuner try MODE=WRONG", 1).output
    assert "wrong_result" in output and "1 of 16 elements" in output
    assert "[7]" in output and "99" in output


def test_failures_have_their_cause(box):
    assert "SIGSEGV" in tried(box, "MODE=CRASH", 1)["detail"]
    outcome = tried(box, "MODE=BROKEN", 1)
    assert outcome["status"] == "compile_failed"
    assert "no such mode" in outcome["detail"]


def test_what_the_kernel_prints_is_shown_once(box):
    assert box.run("ctuner try MODE=TALK").stdout.count("n is 16, step 2") == 1


def test_a_tool_wraps_the_launch(box):
    box.write("tool", '#!/bin/sh\necho "in $1"; shift; "$@"; echo "out $?"\n', True)
    output = box.run("ctuner try MODE=TALK -- ./tool 'a b'").stdout
    assert "in a b\nn is 16, step 2\nout 0\n" in output
    crash = box.run(
        "ctuner try MODE=CRASH -- ./tool x", 1, ASAN_OPTIONS="handle_segv=0"
    )
    assert "out 139" in crash.stdout
    assert "status 1" in box.run("ctuner try -- false", 1).stderr
    assert "no-such-tool" in box.run("ctuner try -- no-such-tool", 2).stderr


def test_a_broken_baseline_can_be_tried(box):
    box.spec(box.keys, baseline={"MODE": "CRASH", "STEP": 1})
    assert tried(box, "", 1)["status"] == "run_failed"
    outcome = tried(box, "MODE=GOOD")
    assert "not checked" in outcome["warnings"][0] and "speedup" not in outcome


def test_bad_words(box):
    assert "'STEP'" in box.run("ctuner try STEPP=1", 2).stderr
    assert "NAME=VALUE" in box.run("ctuner try STEP", 2).stderr
    assert "no problem" in box.run("ctuner try N=5", 2).stderr
    assert "outside the space" in tried(box, "STEP=3")["warnings"][0]


def test_follows_the_build_folder_and_shares_its_compiles(box):
    box.write("few.csv", "N\n8\n")
    box.run("ctuner-gen -B out --problems few.csv --set MODE=GOOD")
    assert tried(box, "-B out STEP=1")["problem"] == {"N": 8}
    assert work(box.ninja(cwd="out"))[0] == 0
