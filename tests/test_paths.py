"""Odd characters in paths and values stay text, from the spec to the report."""

import csv
import json

import pytest
from sandbox import work

FOLDERS = ["my dir/a$b", "c:d #e|f", 'it\'s "é" 日本', "$(g) `h`;*\\i%s{A}"]
SOURCE = """#include "{header}"
void scale(int *out) {{ for (int i = 0; i < 8; i++) out[i] = i * BY + (A < 0); }}
"""


@pytest.mark.parametrize("folder", FOLDERS)
def test_source_build_folder_and_cache_under_an_odd_path(box, folder):
    source, header = "k $: 'é'.c", "h $#é.h"
    box.write(f"{folder}/{source}", SOURCE.format(header=header))
    box.write(f"{folder}/{header}", "#define BY 2\n")
    spec = {
        "backend": "c",
        "source": source,
        "kernel": "scale",
        "parameters": {"A": [1, 2]},
        "arguments": [{"name": "out", "type": "i32", "size": 8, "role": "out"}],
        "measure": {"warmup": 0, "samples": 2},
    }
    box.write(f"{folder}/tune $.json", spec)
    build, cache = f"{folder}/b $:x", f"{folder}/cache $:y"
    box.run(["ctuner-gen", f"{folder}/tune $.json", "-B", build, "--cache", cache])
    results = box.ninja(cwd=build)
    assert [c["status"] for c in results["problems"][0]["candidates"]] == ["ok"] * 2
    assert work(box.ninja(cwd=build)) == (0, 0)

    box.write(f"{folder}/{header}", "#define BY 3\n")
    assert work(box.ninja(cwd=build))[0] == 2
    assert "A=" in box.run(["ctuner", "report", "-B", build]).output
    assert "A=" in box.run(["ctuner", "status", "-B", build]).output
    assert {path.name for path in box.dir.iterdir()} == {folder.split("/")[0]}


def test_odd_values_reach_the_command_and_the_terminal_as_text(box):
    odd = ["$(touch hit)", "a\nbuild x: phony", "${in} $ :|", "\x1b[2J é", "{V}'\""]
    box.write("log.sh", 'printf "%s\\0" "$1" >> "$HOME/seen"; echo "t: 1"')
    box.spec(
        name="$(touch hit)\nrule x\x1b[2J",
        backend="command",
        run=["sh", "log.sh", "{V}"],
        metric={"regex": "t: (1)", "unit": "ms"},
        problems=[{"P": odd[1] + odd[3]}],
        parameters={"V": odd},
    )
    candidates = box.tune()["problems"][0]["candidates"]
    assert {c["config"]["V"] for c in candidates if c["status"] == "ok"} == set(odd)
    assert set((box.root / "home/seen").read_text().split("\0")[:-1]) == set(odd)
    assert "\x1b" not in box.output + box.run("ctuner report; ctuner status").output
    assert json.loads(box.run("ctuner report --json").stdout)["complete"]
    assert not list(box.root.rglob("hit"))


def test_odd_values_stay_text_in_what_is_exported(box):
    odd = ["=1+1", "@SUM(A1)", 'a,"b"\nc', "*/ #error", "x\\", "??/"]
    box.spec(
        name="*/ #error\n",
        backend="command",
        run=["echo", "1", "{V}"],
        metric={"regex": "^(1)"},
        problems=[{"P": text} for text in odd[:4]],
        parameters={"V": odd, "N": [1]},
        baseline={"V": odd[3]},
        measure={"warmup": 0, "samples": 1},
        search={"finalists": 1},
        **{"pass": {"V": "none"}},
    )
    box.tune()
    box.run("ctuner export --format csv -o all.csv")
    with open(box.dir / "all.csv", newline="") as file:
        cells = [row["V"] for row in csv.DictReader(file)]
    assert not [cell for cell in cells if cell[0] in "=@"]
    assert {cell.removeprefix("'") for cell in cells} == set(odd)
    box.run("ctuner export --format lookup --name k -o k.h")
    box.run("cc -std=c11 -Wall -Werror -fsyntax-only -include k.h -xc /dev/null")


@pytest.mark.parametrize("program", ["ctuner", "ctuner-gen", "ctuner-run"])
def test_no_library_is_loaded_from_the_working_folder(box, program):
    box.write("libcjson.so.1", "not a library")
    assert program in box.run([program, "--version"], LD_LIBRARY_PATH="").stdout
