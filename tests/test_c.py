"""The c back end, from `ctuner-gen && ninja` to results.json."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from sandbox import work

CORES = sorted(os.sched_getaffinity(0))

SCALE = """
void scale(float *out, const float *in, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = 2 * in[i];
    %s
}
"""
ARGUMENTS = [
    {"name": "out", "type": "f32", "size": "N", "role": "out"},
    {"name": "in", "type": "f32", "size": "N"},
    {"name": "n", "type": "i32", "value": "N"},
]


def kernel(box, source, file="scale.c", **keys):
    box.write(file, source)
    spec = {
        "backend": "c",
        "source": file,
        "kernel": "scale",
        "problems": [{"N": 100}],
        "parameters": {"V": [0]},
        "arguments": ARGUMENTS,
        "search": {"finalists": 1},
    }
    box.spec(spec, **keys)


def variants(box, endings, head="", **keys):
    """A candidate for each ending of the kernel. The first is the baseline."""
    chain = "".join(f"\n#if V_{name}\n{code}\n#endif" for name, code in endings.items())
    space = {"parameters": {"V": list(endings)}, "baseline": {"V": next(iter(endings))}}
    kernel(box, head + SCALE % chain, **(space | keys))


def candidates(results, problem=0):
    """By their value of V."""
    return {c["config"]["V"]: c for c in results["problems"][problem]["candidates"]}


def statuses(results, problem=0):
    return {name: c["status"] for name, c in candidates(results, problem).items()}


def passing(results, problem=0):
    found = statuses(results, problem)
    assert set(found.values()) <= {"ok", "wrong_result"}, results
    return {name for name, status in found.items() if status == "ok"}


def expect(box, **arrays):
    """A reference of files."""
    for name, array in arrays.items():
        np.save(box.dir / f"{name}.npy", array)
    return {"files": {name: f"{name}.npy" for name in arrays}}


def slow_by(rounds):
    return f"for (volatile int i = 0; i < {rounds}; i++);"


def test_the_faster_candidate_wins(box):
    endings = {"SLOW": slow_by(20000), "FAST": "", "SLOWER": slow_by(200000)}
    variants(box, endings, flops="N", name="demo")
    results = box.tune()
    (problem,) = results["problems"]
    best = problem["best"]

    assert (results["format"], results["name"]) == (1, "demo")
    assert problem["problem"] == {"N": 100}
    assert problem["space"]["raw"] == problem["space"]["valid"] == 3
    assert problem["baseline"]["config"] == {"V": "SLOW"}
    assert best["config"] == {"V": "FAST"}
    assert 1 < best["interval"][0] <= best["speedup"] <= best["interval"][1]
    assert best["speedup"] == pytest.approx(
        problem["baseline"]["time_ms"] / best["time_ms"], rel=1e-3
    )
    assert work(results) == (3, 3)
    for line in ("winner +V=FAST", "baseline +V=SLOW", "slowest +V=SLOWER", "FLOP/s"):
        assert re.search(line, box.output), box.output
    left = {path.name for path in box.dir.iterdir()}
    assert left == {"ctuner.json", "scale.c", "build.ninja", "results.json", ".ctuner"}


def test_an_objective_outranks_time(box):
    variants(
        box,
        {"FAST": "", "SMALL": slow_by(2000)},
        objective="time_ms + (1000 if V == 'FAST' else 0)",
    )
    assert box.tune()["problems"][0]["best"]["config"] == {"V": "SMALL"}


def test_a_parameter_without_effect_is_timed_once_and_named(box):
    kernel(box, SCALE % "", parameters={"V": [1, 2, 3]})
    results = box.tune()
    assert work(results) == (3, 1)
    assert results["problems"][0]["best"]["config"] == {"V": 1}
    assert any("V had no effect" in warning for warning in results["warnings"])


# Compilers and languages


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp_gets_the_cores_of_the_device(box, compiler):
    source = """
    #define _GNU_SOURCE
    #include <sched.h>
    void scale(int *seen) {
        cpu_set_t cores;
        int threads = 0;
        sched_getaffinity(0, sizeof cores, &cores);
    #pragma omp parallel reduction(+ : threads)
        threads++;
        seen[0] = threads;
        seen[1] = CPU_COUNT(&cores);
        seen[2] = !!CPU_ISSET(LAST, &cores);
    #ifdef __clang__
        seen[3] = -1;
    #else
        seen[3] = -2;
    #endif
    }"""
    # Threads that spin for each other are very slow on a busy machine.
    box.env |= {"OMP_NUM_THREADS": "7", "OMP_WAIT_POLICY": "passive"}
    pair = "+".join(map(str, CORES[-2:]))
    for device, count in [(CORES[-1], 1), (pair, len(CORES[-2:]))]:
        seen = np.int32([count, count, 1, -1 if compiler == "clang" else -2])
        kernel(
            box,
            source,
            compiler=compiler,
            flags=["-fopenmp"],
            defines={"LAST": CORES[-1]},
            arguments=[{"name": "seen", "type": "i32", "size": 4, "role": "out"}],
            reference=expect(box, seen=seen),
        )
        results = box.tune("--devices", f"cpu://{device}")
        assert statuses(results) == {0: "ok"}
    assert results["work"]["compiled"] == 0
    assert box.processes() == {}


def test_cores_that_do_not_exist_are_refused(box):
    kernel(box, SCALE % "")
    assert "does not exist" in box.run("ctuner-gen --devices cpu://1023", 2).stderr
    assert "is not a CPU" in box.run("ctuner-gen --devices cpu://3-1", 2).stderr


@pytest.mark.parametrize(
    ("compiler", "entry"), [("c++", "scale"), (["clang++"], "deep::scale<{V}>")]
)
def test_cxx(box, compiler, entry):
    source = """
    namespace deep {
    template <int FACTOR> void scale(float *out, const float *in, int n) {
        if (FACTOR == 4)
            throw FACTOR;
        float *copy = new float[n];
        for (int i = 0; i < n; i++)
            out[i] = FACTOR * (copy[i] = in[i]);
        delete[] copy;
    }
    }
    extern "C" void scale(float *out, const float *in, int n) {
        static_assert(sizeof V == sizeof(int), "");
        deep::scale<V>(out, in, n);
    }"""
    keys = {"compiler": compiler, "kernel": entry, "pass": {"V": "constexpr"}}
    kernel(box, source, "scale.cc", parameters={"V": [2, 3, 4]}, **keys)
    results = box.tune()
    assert statuses(results) == {2: "ok", 3: "wrong_result", 4: "run_failed"}
    assert "terminate called" in candidates(results)[4]["detail"]


def test_what_reaches_the_source(box):
    box.write("first.c", "#define FROM_FIRST 7")
    source = """
    #if defined(N) || defined(HIDDEN) || defined(TWICE) || defined(SIZE)
    #error this should be no macro
    #endif
    void scale_5(double *seen) {
        const int KIJ = 9;
        char sized[SIZE];
        double all[] = {FLAG, ORDER, ORDER_KIJ, RATE, FIXED, BY_FLAG, sizeof sized,
                        FROM_FIRST, V};
        __builtin_memcpy(seen, all, sizeof all);
    }"""
    box.write("second.c", source)
    box.spec(
        {"pass": {"HIDDEN": "none", "SIZE": "constexpr"}},
        backend="c",
        source=["first.c", "second.c"],
        kernel="scale_{HIDDEN}",
        flags=["-DBY_FLAG={TWICE}", "-Wall", "-Werror"],
        problems=[{"N": 100}],
        parameters={
            "V": [-3],
            "FLAG": [True],
            "ORDER": ["KIJ"],
            "RATE": [0.25],
            "HIDDEN": [5],
            "SIZE": [6],
        },
        derived={"TWICE": "2 * HIDDEN"},
        defines={"FIXED": "N + 1"},
        arguments=[{"name": "seen", "type": "f64", "size": 9, "role": "out"}],
        reference=expect(box, seen=np.float64([1, 9, 1, 0.25, 101, 10, 6, 7, -3])),
    )
    assert statuses(box.tune()) == {-3: "ok"}


def test_a_missing_compiler_is_bad_input(box):
    kernel(box, SCALE % "", compiler="no-such-cc")
    assert "cannot find the compiler 'no-such-cc'" in box.run("ctuner-gen", 2).stderr


# Arguments

SCALARS = [
    ("i8", "int8_t", -128),
    ("u8", "uint8_t", 255),
    ("i16", "int16_t", -32768),
    ("u16", "uint16_t", 65535),
    ("f32", "float", 0.5),
    ("i32", "int32_t", -(2**31)),
    ("u32", "uint32_t", 2**32 - 1),
    ("f64", "double", 0.1),
    ("i64", "int64_t", -(2**40)),
    ("u64", "uint64_t", 2**50),
]


@pytest.mark.parametrize("count", [5, 10, 50])
def test_scalars_arrive_in_registers_and_on_the_stack(box, count):
    scalars = (SCALARS * 5)[:count]
    declared = "".join(f", {c} a{i}" for i, (_, c, _) in enumerate(scalars))
    copies = "".join(f"seen[{i}] = a{i};" for i in range(count))
    kernel(
        box,
        f"#include <stdint.h>\nvoid scale(double *seen{declared}) {{{copies}}}",
        # It trusts the caller to widen narrow integers.
        compiler="clang",
        flags=["-O1"],
        arguments=[
            {"name": "seen", "type": "f64", "size": count, "role": "out"},
            *({"type": name, "value": str(value)} for name, _, value in scalars),
        ],
        reference=expect(box, seen=np.float64([value for *_, value in scalars])),
        tolerance={"relative": 0, "absolute": 0},
    )
    assert statuses(box.tune()) == {0: "ok"}


def test_each_fill(box):
    fills = {
        "plain": ("f32", {}),
        "same": ("f32", {"fill": "random"}),
        "ranged": ("i16", {"fill": {"random": [-5, "N"]}}),
        "ordered": ("f64", {"fill": {"random": [10, 20], "sorted": True}}),
        "number": ("u64", {"fill": 7}),
        "half": ("f16", {"fill": 1.5}),
        "brain": ("bf16", {"fill": -2}),
        "npy": ("i32", {"fill": {"file": "in{N}.npy"}}),
        "raw": ("u8", {"fill": {"file": "in.bin"}}),
        "poisoned": ("f32", {"role": "out"}),
        "preset": ("i8", {"role": "out", "fill": -3}),
        "spare": ("u32", {"role": "scratch"}),
    }
    np.save(box.dir / "in100.npy", np.arange(100, dtype="i4"))
    box.write("in.bin", bytes(range(100, 200)))
    dumps = "".join(
        f'dump("{name}", {name}, {re.sub("[a-z]", "", kind)} / 8 * 100);'
        for name, (kind, _) in fills.items()
    )
    source = f"""
    #include <stdio.h>
    #include <stdlib.h>
    static void dump(const char *name, void *data, size_t size) {{
        char path[4096];
        sprintf(path, "%s/%s.seen", getenv("HOME"), name);
        FILE *file = fopen(path, "wx");
        if ((size_t)data % 256)
            abort();
        if (file)
            fwrite(data, 1, size, file), fclose(file);
    }}
    void scale({", ".join(f"void *{name}" for name in fills)}) {{ {dumps} }}"""
    arguments = [
        {"name": name, "type": kind, "size": "N", **more}
        for name, (kind, more) in fills.items()
    ]
    kernel(box, source, arguments=arguments)
    warnings = " ".join(box.tune()["warnings"])

    def seen(name, kind):
        return np.fromfile(box.root / "home" / f"{name}.seen", kind)

    plain, ranged = seen("plain", "f4"), seen("ranged", "i2")
    assert -1 <= plain.min() < -0.5 < 0.5 < plain.max() <= 1
    assert (plain != seen("same", "f4")).all()
    assert -5 <= ranged.min() < 10 < 90 < ranged.max() < 100
    assert (np.diff([10, *seen("ordered", "f8"), 20]) > 0).all()
    assert set(seen("number", "u8")) == {7}
    assert set(seen("half", "f2")) == {1.5}
    assert set(seen("brain", "u2")) == {0xC000}
    assert list(seen("npy", "i4")) == list(range(100))
    assert list(seen("raw", "u1")) == list(range(100, 200))
    assert np.isnan(seen("poisoned", "f4")).all()
    assert set(seen("preset", "i1")) == {-3}
    assert set(seen("spare", "u4")) == {0}
    assert "'poisoned' is NaN" in warnings
    assert "'preset' is constant" in warnings


def test_reset_refills_before_every_launch(box):
    source = """
    void scale(int *count) {
        if (count[0]++ != 5)
            __builtin_trap();
    }"""
    count = {"name": "count", "type": "i32", "size": 1, "role": "inout", "fill": 5}
    kernel(box, source, arguments=[count | {"reset": True}])
    assert statuses(box.tune()) == {0: "ok"}
    kernel(box, source, arguments=[count])
    assert statuses(box.tune(status=1)) == {0: "run_failed"}


def test_scratch_and_partial_sums_may_follow_a_parameter(box):
    source = """
    void scale(double *sums, const double *in, char *spare, int n) {
        for (int i = 0; i < V; i++)
            sums[i] = 0, spare[i] = V;
        for (int i = V == 5; i < n; i++)
            sums[i % V] += in[i];
    }"""
    arguments = [
        {"name": "sums", "type": "f64", "size": "V", "role": "out", "check": "sum"},
        {"name": "in", "type": "f64", "size": "N"},
        {"name": "spare", "type": "u8", "size": "V", "role": "scratch"},
        ARGUMENTS[2],
    ]
    kernel(box, source, arguments=arguments, parameters={"V": [2, 5, 8]})
    assert passing(box.tune()) == {2, 8}


def test_launches_run_in_order_when_wanted(box):
    source = """
    void scale(float *out, const float *in, int n) {
        for (int i = 0; i < n; i++)
            out[i] = (V == 0 ? 2 : 1) * in[i];
    }
    void again(int n, float *out) {
        for (int i = 0; i < n; i++)
            out[i] *= 2;
    }"""
    launches = [
        {"kernel": "scale"},
        {"kernel": "again", "arguments": ["n", "out"], "when": "V == 1"},
    ]
    kernel(box, source, launches=launches, parameters={"V": [0, 1, 2]})
    assert passing(box.tune()) == {0, 1}


def test_measure_fixes_the_samples(box):
    variants(box, {"A": "", "B": slow_by(9000)}, measure={"warmup": 2, "samples": 7})
    assert [c["samples"] for c in candidates(box.tune()).values()] == [7, 7]


# Checking


def test_tolerance_and_what_is_checked(box):
    endings = {
        "SAME": "",
        "ROUNDED": "out[0] *= 1.00001f;",
        "NEAR": "out[0] *= 1.01f;",
        "SHIFTED": "out[1] += 1;",
        "LAST": "out[n - 1] = 1e9;",
    }
    out, data, n = ARGUMENTS
    tenth = {"relative": 0.1, "absolute": 0}
    for top, own, wanted in [
        ({}, {}, "SAME ROUNDED"),
        ({"relative": 0, "absolute": 0}, {}, "SAME"),
        (tenth, {}, "SAME ROUNDED NEAR"),
        (tenth, {"tolerance": {"absolute": 1}}, "SAME ROUNDED NEAR SHIFTED"),
        ({}, {"check_size": "N - 1"}, "SAME ROUNDED LAST"),
        ({}, {"check": "none"}, " ".join(endings)),
    ]:
        arguments = [out | own, data | {"fill": {"random": [1, 2]}}, n]
        variants(box, endings, tolerance=top, arguments=arguments)
        assert passing(box.tune()) == set(wanted.split()), (top, own)


def test_integers_are_exact_unless_their_own_tolerance_says(box):
    source = """
    void scale(float *real, int *index, long long *wide) {
        *real = 1000 + (V == 1);
        *index = 1000 + (V == 2);
        *wide = (1LL << 60) + (V == 3);
    }"""
    real, index, wide = (
        {"name": name, "type": kind, "size": 1, "role": "out"}
        for name, kind in [("real", "f32"), ("index", "{T}"), ("wide", "i64")]
    )
    keys = {
        "parameters": {"V": [0, 1, 2, 3]},
        "problems": [{"T": "i32"}],
        "tolerance": {"relative": 0.1, "absolute": 2},
    }
    kernel(box, source, arguments=[real, index, wide], **keys)
    assert passing(box.tune()) == {0, 1}
    index["tolerance"] = {"absolute": 1}
    kernel(box, source, arguments=[real, index, wide], **keys)
    assert passing(box.tune()) == {0, 1, 2}


def test_a_sum_in_another_order_passes_by_default(box):
    source = """
    void scale(float *out, const float *in, int n) {
        for (int row = 0; row < 64; row++) {
            out[row] = 0;
            for (int i = V == 2; i < n; i++)
                out[row] += in[row * n + (V == 1 ? n - 1 - i : i)];
        }
    }"""
    out, data, n = ARGUMENTS
    arguments = [out | {"size": 64}, data | {"size": "64 * N"}, n]
    keys = {"parameters": {"V": [0, 1, 2]}, "problems": [{"N": 2048}]}
    kernel(box, source, arguments=arguments, **keys)
    assert passing(box.tune()) == {0, 1}


def test_a_reference_has_its_own_code_for_each_answer(box):
    box.write(
        "plain.c",
        """
        #ifdef V
        #error only POWER decides the answer
        #endif
        void plain(int n, const float *in, float *out) {
            for (int i = 0; i < n; i++)
                out[i] = ONE * TWO * in[i] + POWER;
        }""",
    )
    reference = {
        "backend": "c",
        "source": "plain.c",
        "kernel": "plain",
        "flags": ["-DONE=1"],
        "defines": {"TWO": "N // 50"},
        "arguments": ["n", "in", "out"],
        "per": ["POWER"],
    }
    ending = "while (n--) out[n] += V ? 1 : POWER;"
    parameters = {"V": [0, 1], "POWER": [1, 2]}
    kernel(box, SCALE % ending, parameters=parameters, reference=reference)
    found = box.tune()["problems"][0]["candidates"]
    assert [c["config"] for c in found if c["status"] != "ok"] == [{"V": 1, "POWER": 2}]


# Problems, spaces and options


def test_problems_share_artifacts_and_have_their_own_spaces(box):
    kernel(
        box,
        SCALE % "out[0] += V == 4 && n == 8 ? 1 : V * 1e-30;",
        problems=[{"N": 6}, {"N": 8}],
        parameters={"V": "divisors(N)"},
        constraints=["V < N"],
        baseline={"V": 2},
    )
    assert box.run("ctuner-gen --count").stdout == "4 raw, 3 valid\n" * 2
    assert {path.name for path in box.dir.iterdir()} == {"ctuner.json", "scale.c"}
    results = box.tune()
    assert statuses(results, 0) == {1: "ok", 2: "ok", 3: "ok"}
    assert statuses(results, 1) == {1: "ok", 2: "ok", 4: "wrong_result"}
    assert work(results) == (4, 6)

    box.write("odd.csv", "N\n9\n")
    results = box.tune("--problems", "odd.csv", "--set", "V=1,3", "--where", "V < 3")
    assert list(statuses(results)) == [1]
    assert "the baseline does not fit" in results["warnings"][0]


def test_options_narrow_the_space_until_the_next_generation(box):
    kernel(box, SCALE % slow_by("V"), parameters={"V": [1, 2, 3]}, baseline={"V": 1})
    options = ["--set", "V=range(2, 6)", "--where", "V % 2"]
    assert box.run(["ctuner-gen", "--count", *options]).stdout == "4 raw, 2 valid\n"
    assert list(statuses(box.tune(*options))) == [3, 5]
    results = box.ninja()
    assert list(statuses(results)) == [3, 5]
    assert results["problems"][0]["baseline"]["config"] == {"V": 1}
    assert list(statuses(box.tune())) == [1, 2, 3]


def test_grid_and_random_keep_to_budget_and_seed(box):
    # Twins, which cost one compile and one timing in all.
    keys = {"parameters": {"V": "range(1000)"}, "pass": {"V": "none"}}
    kernel(box, SCALE % "", **keys)

    def picks(strategy, budget, seed):
        options = f"--strategy {strategy} --budget {budget} --seed {seed}"
        return list(statuses(box.tune(*options.split())))

    assert picks("grid", 4, 1) == [0, 1, 2, 3]
    first = picks("random", 6, 1)
    assert len(first) == 6
    assert picks("random", 9, 1)[:6] == first
    assert set(picks("random", 6, 2)) != set(first)


# Failures

SYSTEM = """
void abort(void), exit(int), _exit(int), absent(void);
int fork(void), setsid(void), pause(void), puts(const char *), close(int);
int sigblock(int);
static int deep(volatile char *up) { volatile char room[999]; return deep(room) + 1; }
"""
FAILURES = {
    "SYNTAX": ("oops;", "compile_failed", r"scale\.c:\d+:\d+: error: .*oops"),
    "HEADER": ('#include "lost.h"', "compile_failed", "lost.h"),
    "LINK": ("absent();", "compile_failed", "undefined reference to .absent"),
    "CRASH": ("*(volatile int *)8 = 0;", "run_failed", "SIGSEGV"),
    "STACK": ("deep(0);", "run_failed", "SIGSEGV"),
    "ABORT": ("abort();", "run_failed", "SIGABRT"),
    "EXIT": ('puts("goodbye"); exit(3);', "run_failed", "status 3\ngoodbye"),
    "QUIT": ("_exit(0);", "run_failed", "status 0"),
    "LATER": ("static int k; if (k++ == 1) abort();", "run_failed", "SIGABRT"),
    "PAST": ("out[n] = 0;", "wrong_result", "past the end of 'out'"),
    "WELL_PAST": ("out[n + 1500] = 0;", "wrong_result", "element 1600 of 100"),
    "BEFORE": ("out[-1] = 0;", "wrong_result", "before the start of 'out'"),
    "FAR": ("for (;;) *out++ = 0;", "run_failed", "SIGSEGV"),
    "INPUT": ("*(float *)in = 9;", "wrong_result", "changed the input 'in'"),
    "WRONG": ("out[7] = 5;", "wrong_result", r"1 of 100 .*\n +out\[7\] is 5,"),
    "NAN": ('out[3] = __builtin_nanf("");', "wrong_result", "NaN"),
}


def test_each_failure_is_one_result_with_its_cause(box):
    harmless = {"GOOD": "", "CHATTY": 'puts("hello");', "CLOSER": "close(1);"}
    endings = harmless | {name: code for name, (code, _, _) in FAILURES.items()}
    variants(box, endings, SYSTEM)
    results = box.tune()
    found = candidates(results)
    for name, (_, status, cause) in FAILURES.items():
        assert found[name]["status"] == status, found[name]
        assert re.search(cause, found[name]["detail"]), found[name]
        assert "time_ms" not in found[name]
    assert all(found[name]["status"] == "ok" for name in harmless)
    assert results["problems"][0]["best"]["config"]["V"] in harmless
    assert "3 compile_failed" in box.output
    assert box.processes() == {}

    again = box.ninja()
    assert work(again) == (0, 0)
    assert candidates(again) == found


def test_what_hangs_or_strays_does_not_outlive_ninja(box):
    stray = "static int k; if (!k++ && !fork()) { setsid(); for (;;) pause(); }"
    endings = {"GOOD": "", "HANG": "sigblock(~0); for (;;) pause();", "STRAY": stray}
    variants(box, endings, SYSTEM, timeouts={"run": 1})
    results = box.tune()
    assert statuses(results) == {"GOOD": "ok", "HANG": "timeout", "STRAY": "ok"}
    assert "1 s" in candidates(results)["HANG"]["detail"]
    assert box.processes() == {}


def test_a_compile_that_hangs_is_a_timeout(box):
    script = '#!/bin/sh\ncase "$*" in *-E*) exec cc "$@" ;; esac\nsleep 99 & sleep 99\n'
    box.write("slow-cc", script, executable=True)
    kernel(box, SCALE % "", compiler="./slow-cc", timeouts={"compile": 0.2})
    assert statuses(box.tune(status=1)) == {0: "timeout"}
    assert box.processes() == {}


def test_a_failing_baseline_fails_ninja(box):
    variants(box, {"BAD": "abort();", "GOOD": ""}, SYSTEM)
    for results in (box.tune(status=1), box.ninja(status=1)):
        assert re.search(r"baseline \(V=BAD\) failed .*SIGABRT", box.output)
        assert "best" not in results["problems"][0]
        assert statuses(results) == {"BAD": "run_failed", "GOOD": "not_measured"}
    assert work(results) == (0, 0)
    assert box.processes() == {}


def test_the_default_baseline_is_the_first_that_works(box):
    ending = "\n#if V == 1\n#error\n#endif\nif (V == 2) abort();"
    kernel(box, SYSTEM + SCALE % ending, parameters={"V": [3, 2, 1]})
    results = box.tune()
    assert results["problems"][0]["baseline"]["config"] == {"V": 3}
    assert statuses(results) == {1: "compile_failed", 2: "run_failed", 3: "ok"}
    assert work(results) == (3, 2)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("oops;", r"the reference failed \(compile_failed\): plain\.c.*oops"),
        ("abort();", r"the reference failed \(run_failed\): .*SIGABRT"),
        ("out[0] = 9;", r"the baseline \(V=0\) failed \(wrong_result\)"),
    ],
)
def test_a_failing_reference_fails_ninja(box, ending, message):
    box.write("plain.c", SYSTEM + SCALE % ending)
    kernel(box, SCALE % "", reference={"source": "plain.c"}, baseline={"V": 0})
    assert "best" not in box.tune(status=1)["problems"][0]
    assert re.search(message, box.output), box.output


def test_a_problem_without_a_usable_candidate_spares_the_others(box):
    source = SYSTEM + SCALE % "if (n == 1) abort();"
    kernel(box, source, problems=[{"N": 1}, {"N": 2}])
    broken, sound = box.tune(status=1)["problems"]
    assert "best" not in broken
    assert "best" in sound
    assert "no candidate works" in box.output


def test_a_missing_kernel_is_named(box):
    # The C library has a function of this name.
    kernel(box, SCALE % "", kernel="index")
    assert "no function 'index'" in candidates(box.tune(status=1))[0]["detail"]


# The examples


@pytest.mark.parametrize(
    ("name", "where", "problems"),
    [
        ("matmul", "TILE_M == 6 and TILE_N == 16 and TILE_K == BLOCK_N == 64",
         "M,N,K\n37,131,70\n"),
        ("stencil", "FUSED == 4 and TILE_X == 256 and TILE_Y == 32 and UNROLL == 1",
         "HEIGHT,WIDTH,STEPS\n35,258,7\n"),
    ],
)  # fmt: skip
def test_the_examples_handle_ragged_edges(box, name, where, problems):
    box.example(name)
    box.write("p.csv", problems)
    device = f"cpu://{CORES[0]}"
    results = box.tune("--problems", "p.csv", "--where", where, "--devices", device)
    assert [c["status"] for c in results["problems"][0]["candidates"]] == ["ok"]


@pytest.mark.heavy
def test_ninja_1_13(box):
    folder = Path(sys.prefix) / "new-ninja" / "bin"
    box.env["PATH"] = f"{folder}{os.pathsep}{box.env['PATH']}"
    assert box.run("ninja --version").stdout.startswith("1.13")
    ending = "if (V == 3) abort();" + slow_by("V * ROUNDS")
    source = '#include "rounds.h"\n' + SYSTEM + SCALE % ending
    box.write("rounds.h", "#define ROUNDS 10\n")
    problems = [{"N": 10}, {"N": 20}]
    kernel(box, source, parameters={"V": "range(1, 21)"}, problems=problems)

    results = box.tune("--strategy", "genetic", "--budget", "12")
    assert len(candidates(results)) == len(candidates(results, 1)) == 12
    # The baseline is timed, whether or not the search picks it.
    left = sum(20 - len({1, *candidates(results, problem)}) for problem in (0, 1))
    results = box.tune()
    assert [v for v, status in statuses(results).items() if status != "ok"] == [3]
    assert work(results)[1] == left
    assert work(box.ninja()) == (0, 0)
    box.run("ninja -t clean && ninja -n")
    assert work(box.ninja()) == (0, 0)
    box.write("rounds.h", "#define ROUNDS 11\n")
    assert work(box.ninja())[0] == 20
    assert "ninja: warning" not in box.output
    assert box.processes() == {}
