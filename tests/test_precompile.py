"""Large headers are parsed once, and no result shows it."""

import os
import shutil

import pytest
from sandbox import work

COMPILER = """#!/bin/sh
case "$*" in
*-header*) how=header ;;
*prelude.h*) how=fast ;;
*ctuner-source*) how=plain ;;
*) exec "$REAL" "$@" ;;
esac
echo $how >>../calls
[ $how != fast ] || [ "$(grep -c fast ../calls)" != 3 ] || eval "$MIDWAY"
exec "$REAL" "$@"
"""
KERNEL = """/* A comment. */
#define TWO \\
    2 // another
#ifndef NEVER
#  include <large.h>
#endif
#include <string.h>
#ifdef __cplusplus
extern "C"
#endif
void fill(int *out)
{
    static volatile int own = V;
    *out = own - V + times(TWO) + __LINE__;
#if V == 7
    undeclared++;
#endif
}
"""
LARGE = f"/* V {'.' * (1 << 20)} */\n#include <factor.h>\n"
LARGE += "static inline int times(int x) { return FACTOR * x; }\n"
VALUES = range(9)


def project(box, real="gcc", source="fill.c", flags=(), kernel=KERNEL, **keys):
    box.env["REAL"] = real
    box.write("cc", COMPILER, executable=True)
    box.write(source, kernel)
    box.write("late/large.h", LARGE)
    box.write("late/factor.h", "#define FACTOR 3\n")
    box.write("want.bin", (2 * 3 + 14).to_bytes(4, "little"))
    box.spec(
        backend="c",
        source=source,
        kernel="fill",
        compiler="./cc",
        flags=["-O2", "-Wall", "-Werror", "-Iearly", "-Ilate", *flags],
        parameters={"V": list(VALUES)},
        arguments=[{"name": "out", "type": "i32", "size": 1, "role": "out"}],
        reference={"files": {"out": "want.bin"}},
        measure={"samples": 1},
        search={"finalists": 1},
        **keys,
    )


def tune(box, *options, status=0, **env):
    """On one core, so that the third compile is the first that can gain."""
    box.run(["ctuner-gen", *options])
    core = min(os.sched_getaffinity(0))
    box.run(f"taskset -c {core} ninja -j1", status, **env)
    calls = (box.root / "calls").read_text().split()
    (box.root / "calls").unlink()
    return box.results(), calls


def failures(results):
    candidates = results["problems"][0]["candidates"]
    return {c["config"]["V"]: c["status"] for c in candidates if c["status"] != "ok"}


def binaries(box):
    return {path.name for path in box.cache.glob("v1/artifacts/*/*")}


@pytest.mark.parametrize(
    ("real", "source", "newline"),
    [("gcc", "fill.c", "\n"), ("clang", "fill.c", "\r\n"), ("clang++", "f.cc", "\n")],
)
def test_the_binaries_and_errors_are_those_of_plain_compiles(
    box, real, source, newline
):
    project(box, real, source, kernel=KERNEL.replace("\n", newline))
    results, calls = tune(box)
    assert calls.count("header") == 1 and calls.count("plain") == 3
    assert failures(results) == {7: "compile_failed"}
    assert f"{source}:16" in box.run("ctuner explain V=7").stdout
    assert not list(box.dir.glob(".ctuner/**/*.gch"))

    fast = binaries(box)
    shutil.rmtree(box.cache)
    box.write("late/large.h", LARGE.replace("....", ""))
    assert set(tune(box)[1]) == {"plain"}
    assert binaries(box) == fast


@pytest.mark.parametrize("edited", ["late/factor.h", "early/factor.h"])
def test_a_header_of_the_prelude_counts_for_every_candidate(box, edited):
    project(box)
    tune(box)
    box.write(edited, "#define FACTOR (1 + 2)\n")
    assert work(tune(box)[0]) == (len(VALUES), 0)


@pytest.mark.parametrize(
    "edit",
    [
        "cp new/factor.h late",
        "mkdir early && cp new/factor.h early",
        "mv late old && mv new late",
        "mv new early",
    ],
)
def test_an_edit_after_it_was_precompiled_is_not_missed(box, edit):
    project(box)
    large = LARGE.replace("static", "#define times(x) FACTOR * x //")
    box.write("late/large.h", large)
    box.write("new/large.h", large)
    box.write("new/factor.h", "#define FACTOR (V ? 4 : 3)\n")
    assert "header" in tune(box, status=None, MIDWAY=edit)[1]
    wrong = {v: "compile_failed" if v == 7 else "wrong_result" for v in VALUES if v}
    assert failures(box.tune()) == wrong


@pytest.mark.parametrize("name", ["V", "ALIAS", "JOIN(SI, ZE)"])
def test_a_header_that_reads_a_parameter_is_parsed_for_each(box, name):
    project(box, flags=["-DALIAS=V"] * (name == "ALIAS"), defines={"SIZE": "V"})
    choice = f"#if {name} == 5\n#define FACTOR 4\n#else\n#define FACTOR 3\n#endif\n"
    box.write("late/factor.h", "#define JOIN(a, b) a##b\n" * ("(" in name) + choice)
    results, calls = tune(box)
    assert "fast" not in calls
    assert failures(results) == {5: "wrong_result", 7: "compile_failed"}


def test_it_is_not_used_where_it_changes_the_binary(box):
    project(box, flags=["-g3"])
    results, calls = tune(box)
    assert (calls.count("fast"), calls.count("plain")) == (1, len(VALUES))
    assert failures(results) == {7: "compile_failed"}
