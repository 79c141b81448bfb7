"""rocMLIR's tuning keys, and its example against stand-ins for its tools."""

import collections
import json
import os

import pytest
from sandbox import BUILD, ROOT, work

GEMM = "-t f16 -out_datatype f16 -transA false -transB true -g 2 -m 640 -n 320 -k 96"
CONV_SIZES = "-n 4 -c 32 -H 28 -W 28 -k 48 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1"
CONV = f"convfp16 -F 1 -f NCHW -I NCHW -O NCHW {CONV_SIZES} -m conv -g 1 -t 1"
HEADS = "-g 6 -seq_len_q 192 -seq_len_k 192 -head_dim_qk 64 -head_dim_v 64"
TRANSPOSES = "-transQ false -transK true -transV false -transO false"
ATTENTION = f"-t f16 {TRANSPOSES} {HEADS} -with-attn-scale false"
CONFIG = "v2:64,128,4,32,16,8,1,1,1"


def read_keys(box, text):
    box.write("keys.txt", text)
    box.spec(
        backend="command",
        run=["echo", "7"],
        metric={"regex": "([0-9]+)", "unit": "ms"},
        problems="keys.txt",
        parameters={"perf_config": [CONFIG]},
        measure={"warmup": 0, "samples": 1},
        **{"pass": {"perf_config": "none"}},
    )
    (stage,) = json.loads(box.run([BUILD / "tests/spec_dump"]).stdout)["stages"]
    return stage["problems"]


def database(box, *options):
    argv = ["ctuner", "export", "--format", "rocmlir-db", *options]
    header, *rows = (line.split("\t") for line in box.run(argv).stdout.splitlines())
    assert header[0].startswith("#") and {len(row) for row in [header, *rows]} == {4}
    return rows


def test_keys_come_back_as_they_were_written(box):
    keys = [GEMM, CONV, ATTENTION, f"{GEMM} -newer_option 3"]
    arch = "amdgcn-amd-amdhsa:gfx90a:xnack-"
    lines = [f"{arch}\t104\t{key}" for key in keys]
    problems = read_keys(
        box, "\r\n".join(["# tabs, or spaces", *lines, "", f"{arch} 104 {GEMM} "])
    )
    assert [p["op"] for p in problems] == ["gemm", "conv", "attention", "gemm"]
    assert (problems[0]["m"], problems[0]["transB"]) == (640, True)
    box.tune()
    assert database(box) == [[arch, "104", key, CONFIG] for key in keys]


def test_missing_options_expand(box):
    lines = ["-g 2 -m 640 -n 320 -k 96", f"{CONV_SIZES} -m conv -g 1 -t 1", HEADS]
    problems = read_keys(box, "\n".join(lines))
    assert collections.Counter(p["op"] for p in problems) == {
        "gemm": 3 * 2 * 2,
        "conv": (3 * 3 + 2) * 2,
        "attention": 3 * 2**5,
    }
    assert {(p["t"], p["out_datatype"]) for p in problems[:12]} == {
        ("f32", "f32"),
        ("f16", "f16"),
        ("i8", "i32"),
    }


def test_expanded_keys_are_exported_whole(box):
    read_keys(
        box, "\n".join([GEMM[GEMM.index("-transB") :], CONV.replace("-F 1 ", "")])
    )
    box.tune()
    assert "--arch" in box.run("ctuner export --format rocmlir-db", status=2).stderr
    keys = {row[2] for row in database(box, "--arch", "gfx942", "--num-cu", "304")}
    assert len(keys) == 3 * 2 + 3 and keys > {GEMM, CONV}


@pytest.mark.parametrize(
    "line, message",
    [
        (GEMM.replace("-m 640", "-m lots"), "lots"),
        (GEMM.replace(" -n 320", ""), "-n"),
        (f"{GEMM} -k", "-k"),
    ],
)
def test_a_bad_key_is_pointed_at(box, line, message):
    box.write("keys.txt", f"{GEMM}\n{line}\n")
    box.spec(backend="command", run=["true"], problems="keys.txt", parameters={"A": 1})
    error = box.run("ctuner-gen --count", status=2).stderr
    assert "keys.txt:2:" in error and message in error.splitlines()[0]


def test_the_examples_spaces(box):
    box.example("rocmlir")
    for options, valid in ("", 458), ("--space exhaustive", 30240):
        counts = box.run(f"ctuner-gen --count {options}").stdout
        assert counts == f"30240 raw, {valid} valid\n" * 6


GENERATOR = """#!/bin/sh
for last; do :; done
echo "${*%"$last"}" > "$last"
"""

# Large blocks are faster, but pad a small M.
DRIVER = """#!/bin/sh
config=${2#--benchmark-config=}
read -r module < "$3"
m=${module#* -m }
m=${m%% *}
IFS=,
set -- $config
if [ "$1" -lt "$4" ]; then time=N/A; else
    time=$(((m + $1 - 1) / $1 * ($1 + 40) * (100 + 50 * $7)))
fi
printf '%s\\t%s\\n' "$config" "$time"
"""
FEW = "(nPerBlock, kPerBlock, kpack, mPerWave, nPerWave) == (64, 4, 8, 32, 32)"


@pytest.fixture
def rocmlir(box):
    box.example("rocmlir")
    box.write("bin/rocmlir-gen", GENERATOR, executable=True)
    box.write("bin/rocmlir-tuning-driver", DRIVER, executable=True)
    box.env["PATH"] += f"{os.pathsep}{box.dir / 'bin'}"


def test_the_example_from_tuning_to_exports(box, rocmlir):
    few = ["--where", FEW, "--set", "mPerBlock=16,32,64", "--finalists", "1"]
    wide = box.tune("--space", "exhaustive", *few)
    assert work(wide) == (6, 6 * 6)
    for problem in wide["problems"]:
        failed = [c for c in problem["candidates"] if c["status"] == "run_failed"]
        assert [c["config"]["mPerBlock"] for c in failed] == [16, 16]
    box.run("mv results.json wide.json")
    assert work(box.tune(*few)) == (0, 0)

    audit = box.run("ctuner audit . wide.json", status=1).stdout
    assert audit.count("excluded by: forceUnroll == 1") == 6

    keys = (ROOT / "examples/rocmlir/bert.txt").read_text().splitlines()[1:]
    assert database(box) == [
        [*key.split(" ", 2), f"{32 if '-m 32 ' in key else 64},64,4,32,32,8,1,1"]
        for key in keys
    ]
    box.run("ctuner cover -o quick.json")
    lists = box.run("ctuner export --format rocmlir-inc quick.json").stdout
    assert '"64,64,4,32,32,8,1,1",\n    "32,64,4,32,32,8,1,1"\n' in lists
    quick = box.tune("--space", "quick", "--finalists", "1")
    assert work(quick) == (0, 0)
    assert {problem["space"]["valid"] for problem in quick["problems"]} == {2}


def test_a_cover_of_upstreams_file_is_a_quick_space(box, rocmlir):
    columns = "DataType Chip TransA TransB G M K N PerfConfig TFlops"
    rows = [
        f"f16 gfx90a False True 1 {m} 96 320 {block},64,4,32,32,8,1,1 {rate}"
        for m, block, rate in [(64, 32, 9), (64, 64, 2), (640, 32, 1), (640, 128, 5)]
    ]
    box.write("a.debug", "\n".join([columns, *rows]).replace(" ", "\t"))
    box.write("one.txt", f"gfx90a 104 {GEMM}")
    box.run("ctuner cover a.debug -o quick.json")
    (problem,) = box.tune("--space", "quick", "--problems", "one.txt")["problems"]
    assert problem["space"]["valid"] == 2
    assert problem["best"]["config"]["mPerBlock"] == 128
