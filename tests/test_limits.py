"""Input past a limit of docs/limits.md is refused, in little time and memory."""

import gzip
import json
import subprocess

import pytest
from sandbox import BUILD
from watched import Project

BASE = {"backend": "command", "run": ["echo", "{A}"], "parameters": {"A": [1, 2]}}
MIB = 1 << 20


def capped(box, command, status=2):
    """Processor time, which a busy machine does not stretch, and address space."""
    symbols = subprocess.check_output(["nm", BUILD / "bin" / "ctuner-gen"])
    # ASan reserves terabytes of addresses, and is several times slower.
    caps = "ulimit -t 60 -v 1000000"
    if b"__asan_init" in symbols:
        caps = "ulimit -t 250; export ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=3000"
    return box.run(["bash", "-c", f"{caps}; {command}"], status).output


def many(count, value):
    return {f"N{i}": value for i in range(count)}


def values(text):
    return {"parameters": {"A": text}}


def doubling():
    derived = {"D0": "A"} | {f"D{i + 1}": f"D{i} - D{i}" for i in range(60)}
    return {"derived": derived, "constraints": ["D60 == 0"]}


SPECS = {
    "parameters": (lambda: {"parameters": {"A": [1], **many(256, [1])}}, "256"),
    "derived": (lambda: {"derived": many(257, "1")}, "256"),
    "values": (lambda: values([0] * 1000001), "1000000"),
    "constraints": (lambda: {"constraints": ["A"] * 2049}, "2048"),
    "problems": (lambda: {"problems": [{"N": n} for n in range(100001)]}, "100000"),
    "words": (lambda: {"run": ["x"] * 4097}, "4096"),
    "stages": (lambda: {"stages": [{"top": 1}] * 16}, "15"),
    "finalists": (lambda: {"search": {"finalists": 257}}, "256"),
    "samples": (lambda: {"measure": {"samples": 1000001}}, "1000000"),
    "integer": (lambda: values("[9 ** 9 ** 9]"), "64 bits"),
    "brackets": (lambda: values("(" * 10**6), "100"),
    "signs": (lambda: values("-" * 10**6 + "1"), "100"),
    "operators": (lambda: values("1" + "+1" * 10**6), "1000"),
    "chains": (lambda: values("(0<" * 40 + "1" + "<2)" * 40), "1000000"),
    "range": (lambda: values("range(10 ** 15)"), "1000000"),
    "repeat": (lambda: values("[0] * 10 ** 15"), "1000000"),
    "string": (lambda: values("['ab' * 10 ** 15]"), "1000000"),
    "memory": (lambda: values("[range(10 ** 6) for i in range(999)]"), "64 MiB"),
    "shared": (lambda: values("[[[0] * 9999] * 9999] * 9999"), "20000000"),
    "prime": (lambda: values("divisors(2 ** 61 - 1)"), "20000000"),
    "doubling": (doubling, "20000000"),
    "cycle": (lambda: values("values(A)"), "cycle"),
    "choices": (
        lambda: {"parameters": {"A": "range(10 ** 5)", "B": "range(A)"}},
        "4000000",
    ),
    "all steps": (
        lambda: {**values("range(10 ** 5)"), "constraints": ["len('a' * 999999) > A"]},
        "500000000",
    ),
}


@pytest.mark.parametrize("name", SPECS)
def test_a_spec_past_a_limit(box, name):
    make, limit = SPECS[name]
    box.write("ctuner.json", json.dumps({**BASE, **make()}))
    output = capped(box, "ctuner-gen --count")
    assert "ctuner.json:1:" in output and limit in output.split("\n")[0]
    assert len(output) < 2000


def test_deep_json(box):
    box.write("ctuner.json", "[" * 10**6)
    assert "64" in capped(box, "ctuner-gen --count")


@pytest.mark.parametrize(
    ("name", "size", "command"),
    [
        ("ctuner.json", 16 * MIB, "ctuner-gen"),
        ("big.csv", 64 * MIB, "ctuner-gen --problems big.csv"),
        ("results.json", 1024 * MIB, "ctuner report results.json"),
        ("big.c", 4 * MIB, "ctuner init big.c -o new.json"),
    ],
)
def test_a_file_past_its_size(box, name, size, command):
    box.spec(BASE)
    with open(box.dir / name, "wb") as file:
        file.truncate(size + 1)
    output = capped(box, command)
    assert name in output and "limit" in output


def test_a_file_without_an_end(box):
    box.spec(BASE)
    assert "limit" in capped(box, "ctuner-gen --problems /dev/zero")


@pytest.mark.parametrize(
    ("table", "limit"),
    [(",".join(many(4097, 0)) + "\n" + "1," * 4096 + "1", "4096"), ("N\n1\n", "row")],
    ids=["columns", "row"],
)
def test_a_table_past_a_limit(box, table, limit):
    box.spec(BASE)
    box.write("wide.csv", table + ("x" * (MIB + 1) if limit == "row" else ""))
    output = capped(box, "ctuner-gen --count --problems wide.csv")
    assert "wide.csv" in output and limit in output


def test_a_recording_that_unzips_without_end(box):
    box.write(
        "bomb.csv.gz", gzip.compress(b"A,time_ms\n") + gzip.compress(b"\n" * MIB) * 9999
    )
    output = capped(box, "ctuner simulate bomb.csv.gz --budget 5")
    assert "bomb.csv.gz" in output and "512" in output


def test_a_space_past_the_listing_limit_is_counted(box):
    box.spec(BASE, parameters={"A": [1, 2], **many(30, "range(10)")})
    assert "valid" in capped(box, "ctuner-gen --count", status=0)


def with_a_buffer(box, size):
    box.write("k.c", "void k(char *y) { y[0] = 1; }")
    argument = {"name": "y", "type": "i8", "size": size, "role": "inout"}
    spec = {"backend": "c", "source": "k.c", "kernel": "k", "arguments": [argument]}
    box.spec(spec, parameters={"A": [1]})


@pytest.mark.parametrize("size", ["2 ** 38 + 1", "-1", "0.5"])
def test_a_buffer_past_the_limit(box, size):
    with_a_buffer(box, size)
    output = capped(box, "ctuner-gen")
    assert "ctuner.json:" in output and "size" in output


def test_a_buffer_that_the_machine_cannot_hold(box):
    with_a_buffer(box, "2 ** 38")
    # Under ASan addresses have no cap, and a machine may promise any amount.
    Project(box).preload()
    box.env["MEMORY"] = str(2**37)
    output = capped(box, "ctuner-gen && ninja", status=1)
    assert "memory" in output
    assert box.results()["problems"][0]["candidates"][0]["status"] == "not_measured"
