"""Slips of a first spec: each error names the file, the line and the cause."""

import pytest

KERNEL = {
    "backend": "c",
    "source": "k.c",
    "kernel": "k",
    "parameters": {"A": [1]},
    "arguments": [{"name": "y", "type": "f32", "size": 4, "role": "out"}],
}
COMMAND = {"backend": "command", "parameters": {"A": [1]}, "run": ["true"]}
GONE = "gone.c': No such file"


@pytest.mark.parametrize(
    ("spec", "line", "cause"),
    [
        (KERNEL | {"source": ["k.c", "gone.c"]}, "gone.c", GONE),
        (KERNEL | {"source": "{A}gone.c"}, "gone.c", "1" + GONE),
        (KERNEL | {"inputs": ["gone.c"]}, "gone.c", GONE),
        (KERNEL | {"reference": {"source": "gone.c"}}, "gone.c", GONE),
        (KERNEL | {"flags": "-O2 -g"}, "flags", "write a list"),
        (KERNEL | {"compiler": "no-cc"}, "no-cc", "cannot find the compiler"),
        (KERNEL | {"compiler": "cc -g"}, "cc -g", "write a list"),
        (
            KERNEL | {"reference": {"files": {"y": "short.bin"}}},
            "short.bin",
            "'short.bin' holds 2 elements, but the size is 4",
        ),
        (COMMAND | {"run": ["./gone"]}, "gone", "missing or not executable"),
        (COMMAND | {"inputs": ["k.c", "gone.c"]}, "gone.c", GONE),
        (COMMAND | {"source": "gone.c"}, "gone.c", GONE),
        ({"backend": "replay", "recording": "gone.c"}, "gone.c", GONE),
    ],
)
def test_the_error_has_a_place(box, spec, line, cause):
    box.write("k.c", "void k(float *y) { y[0] = A; }\n")
    box.write("short.bin", bytes(8))
    lines = box.spec(spec).read_text().splitlines()
    number = next(i for i, text in enumerate(lines, 1) if line in text)
    said = box.run("ctuner-gen", 2).stderr
    assert said.startswith(f"ctuner.json:{number}:"), said
    assert cause in said
