"""The command back end."""

import json
import shutil
import sys

import pytest
from pools import await_no_process
from sandbox import work

FIGURE = {"regex": r"time: (\S+)"}
FEW = {"measure": {"warmup": 0, "samples": 1}, "search": {"finalists": 1}}


def command(box, run, values=(2, 1), **keys):
    """A spec with the one parameter X, whose first value is the baseline."""
    spec = {"backend": "command", "run": run, "metric": FIGURE, **FEW}
    spec |= {"parameters": {"X": list(values)}, "baseline": {"X": values[0]}}
    box.spec({k: v for k, v in (spec | keys).items() if v is not None})


def script(box, name, body):
    return box.write(name, f"#!/bin/sh\n{body}\n", executable=True)


def by_x(results, member="status"):
    candidates = results["problems"][0]["candidates"]
    return {each["config"]["X"]: each.get(member) for each in candidates}


def best(results):
    return results["problems"][0]["best"]


@pytest.mark.parametrize(
    ("printed", "metric", "ms"),
    [
        ("echo a 7 time: 1500", {"regex": r"time: (\d+)", "unit": "us"}, 1.5),
        ("echo 2e6 >&2", {"regex": r"^\S+$", "unit": "ns"}, 2),
        (r"printf 'took 0.25.\r\n'", {"regex": "took ([0-9.]+)$", "unit": "s"}, 250),
        ("""echo '{"a": [{"b/c": 3}]}'""", {"json": "/a/0/b~1c"}, 3),
        (
            """echo log; echo '{"t": 9}'; echo '{"t": "4"}'; echo end""",
            {"json": "/t"},
            4,
        ),
        ("""echo log; printf '{\n "t": 5\n}\n'""", {"json": "/t"}, 5),
    ],
)
def test_metric(box, printed, metric, ms):
    script(box, "bench", printed)
    command(box, ["./bench"], [1], metric=metric)
    assert best(box.tune())["time_ms"] == pytest.approx(ms)


def test_wall_time_is_the_default(box):
    command(box, ["sleep", "{X}"], [0.02], metric=None)
    assert best(box.tune())["time_ms"] >= 20


def test_the_highest_rate_wins(box):
    command(box, ["echo", "time: {X}"], [10, 40, 5], metric=FIGURE | {"maximize": True})
    winner = best(box.tune())
    assert winner["config"] == {"X": 40}
    assert (winner["speedup"], winner["time_ms"]) == pytest.approx((4, 25))


def test_failures_are_results(box):
    script(
        box,
        "bench",
        """case $1 in
        exit) echo time: 1; echo out of luck >&2; exit 3;;
        crash) kill -SEGV $$;;
        silent) ;;
        hang) sleep 600 & wait;;
        flood) exec yes;;
        *) echo time: $1;;
        esac""",
    )
    failing = ["0", "nan", "inf", "-1", "1,5", "exit", "crash", "silent"]
    # Those that end run first, so that a slow machine changes no verdict.
    command(box, ["./bench", "{X}"], ["2", *failing])
    box.tune()
    values = ["2", *failing, "hang", "flood"]
    command(box, ["./bench", "{X}"], values, timeouts={"run": 1})
    results = box.tune()
    expected = {"2": "ok", "hang": "timeout", "flood": "timeout"}
    assert by_x(results) == expected | dict.fromkeys(failing, "run_failed")
    details = by_x(results, "detail")
    assert "status 3" in details["exit"]
    assert "out of luck" in details["exit"]
    assert len(details["flood"]) < 10_000
    await_no_process(box)


def test_values_stay_text(box):
    values = ["{N}", "a b; c", "{device}", "$HOME `id` \"'", ""]
    script(box, "bench", 'echo "$#|$1|$V" >>seen.log; echo time: 1')
    command(box, ["./bench", "{X}"], values, env={"V": "<{X}>"}, problems=[{"N": 1}])
    box.tune()
    seen = set((box.dir / "seen.log").read_text().splitlines())
    assert seen == {f"1|{value}|<{value}>" for value in values}


def test_what_a_compile_is_given(box):
    script(box, "cc", 'out=$1; shift; echo "$* $V ${GONE-gone} ${D-none}" >"$out"')
    script(box, "bench", 'cat "$1" "$2" >seen.log; echo $D >>seen.log; echo time: 1')
    command(
        box,
        ["./bench", "{artifact}", "{config}"],
        compile=["./cc", "{artifact}", "{defines}", "{flags}", "F={defines}"],
        parameters={"X": ["a b"], "B": [True], "HIDDEN": [""]},
        baseline=None,
        defines={"K": "N * 2"},
        flags=["{HIDDEN}", "-g"],
        problems=[{"N": 4}],
        env={"V": 7, "GONE": None, "D": "{device}"},
        **{"pass": {"HIDDEN": "none"}},
    )
    box.tune(GONE="here")
    compiled, config, device = (box.dir / "seen.log").read_text().splitlines()
    assert compiled == "-DB=1 -DX=a b -DK=8 -g F=-DB=1 '-DX=a b' -DK=8 7 gone none"
    assert json.loads(config) == {"B": True, "HIDDEN": "", "X": "a b"}
    assert device == "cpu"


def test_compile_failures(box):
    script(
        box,
        "cc",
        """case $1 in
        bad) echo no such tile; exit 1;;
        hang) sleep 600;;
        text) echo words >"$2";;
        good) printf '#!/bin/sh\\necho time: 1' >"$2";;
        esac""",
    )
    values = ["good", "bad", "hang", "none", "text"]
    compile_ = ["./cc", "{X}", "{artifact}"]
    command(box, ["{artifact}"], [x for x in values if x != "hang"], compile=compile_)
    box.tune()
    command(box, ["{artifact}"], values, compile=compile_, timeouts={"compile": 1})
    results = box.tune()
    statuses = ["ok", "compile_failed", "timeout", "compile_failed", "run_failed"]
    assert by_x(results) == dict(zip(values, statuses, strict=True))
    assert "no such tile" in by_x(results, "detail")["bad"]


@pytest.mark.parametrize(
    "verify",
    [["grep", "-qx", "right", "{output}"], ["cmp", "{output}", "{expected}"]],
)
def test_verify(box, verify):
    body = 'case $1 in 1) echo wrong >"$2";; 2) ;; *) echo right >"$2";; esac'
    script(box, "bench", f"{body}; echo time: $1")
    command(box, ["./bench", "{X}", "{output}"], [4, 1, 2, 3], verify=verify)
    results = box.tune()
    assert by_x(results) == {1: "wrong_result", 2: "wrong_result", 3: "ok", 4: "ok"}
    assert best(results)["config"] == {"X": 3}


def test_template(box):
    text = "f() { echo time: {TWICE}; }; f; echo '{{X}} {Y} {{1},{2}}' $0 >seen.log"
    box.write("bench.sh.in", text)
    command(box, ["sh", "{source}"], source="bench.sh.in", derived={"TWICE": "2 * X"})
    assert by_x(box.tune(), "time_ms") == {1: 2, 2: 4}
    literal, path = (box.dir / "seen.log").read_text().rsplit(maxsplit=1)
    assert literal == "{X} {Y} {{1},{2}}"
    assert path.endswith("/bench.sh")
    box.write("bench.sh.in", "echo time: {X}")
    assert by_x(box.ninja(), "time_ms") == {1: 1, 2: 2}


@pytest.mark.parametrize(
    ("name", "run", "inputs"),
    [
        ("bench", ["./bench"], []),
        ("bin/bench", ["bench"], []),
        ("plain", ["sh", "-e", "plain"], []),
        ("bench", ["sh", "-c", "true; ./bench {X} >>calls.log; ./bench"], []),
        ("bench1", ["./bench{X}"], []),
        ("a.out", ["nice", "./a.out"], []),
        ("data", ["cat", "data"], ["data"]),
    ],
)
def test_an_edit_is_timed_again(box, name, run, inputs):
    box.env["PATH"] += f":{box.dir / 'bin'}"
    command(box, run, [1], inputs=inputs)
    for ms in (3, 5):
        box.write(name, f"#!/bin/sh\necho time: {ms}\n", name not in ("plain", "data"))
        results = box.tune() if ms == 3 else box.ninja()
        assert (best(results)["time_ms"], work(results)) == (ms, (0, 1))
    assert work(box.ninja()) == (0, 0)


@pytest.mark.parametrize(
    "line",
    [
        "cc -DX={X} b.c -o bench && ./bench",
        "cc -DX={X} b.c && ./a.out",
        "echo echo time: {X} >./made.sh; sh made.sh",
    ],
)
def test_a_line_may_build_what_it_starts(box, line):
    box.write("b.c", '#include <stdio.h>\nint main() { printf("time: %d", X); }')
    command(box, ["sh", "-c", line])
    assert by_x(box.tune(), "time_ms") == {1: 1, 2: 2}
    assert work(box.ninja()) == (0, 0)


def test_an_edited_header_is_compiled_again(box):
    box.write("b.c", '#include "t.h"\nint puts(const char *);\nint main() { puts(T); }')
    command(box, ["{artifact}"], [1], compile=["cc", "b.c", "-o", "{artifact}"])
    for ms in (3, 5):
        box.write("t.h", f'#define T "time: {ms}"\n')
        assert best(box.tune())["time_ms"] == ms


def test_keys_hold_no_path_device_or_log(box):
    for folder, device in (("a", "gpu0"), ("my dir/b$c", "gpu1")):
        bench = script(box, f"{folder}/bench", 'echo $2 >>"$3"; echo time: $1')
        run = [str(bench), "{X}", "{device}", str(bench.parent / "calls.log")]
        command(box, run, devices=[device])
        shutil.move(box.dir / "ctuner.json", bench.parent)
        assert work(box.tune(cwd=folder)) == (0, 2 if folder == "a" else 0)
    assert work(box.tune(cwd="a")) == (0, 0)


SERVER = """\
import json, os, sys, time
print("starting", flush=True)
time.sleep(float(sys.argv[1]))
with open("starts.log", "a") as log:
    log.write("start\\n")
for line in sys.stdin:
    request = json.loads(line)
    x = request["X"]
    assert request["config"] == {"X": x} and request["problem"] == {"N": 10}
    if x == "crash":
        raise ValueError("no such block")
    if x == "hang":
        time.sleep(600)
    answer = {
        "refuse": {"error": "too large"},
        "wrong": {"status": "wrong_result", "error": "off by one"},
    }.get(x) or {"time_ms": int(x) * request["N"]}
    print("{noise", json.dumps(answer), sep="\\n", flush=True)
"""


def test_persistent(box):
    box.write("server.py", SERVER)
    keys = {"persistent": True, "metric": None, "problems": [{"N": 10}]}
    keys["timeouts"] = {"run": 3}
    run = [sys.executable, "-S", "server.py"]

    # The start is longer than a run may be.
    command(box, [*run, "3.5"], ["2", "1", "refuse", "wrong"], **keys)
    results = box.tune()
    assert (box.dir / "starts.log").read_text() == "start\n"
    assert by_x(results, "time_ms") == {"1": 10, "2": 20, "refuse": None, "wrong": None}
    assert by_x(results)["wrong"] == "wrong_result"
    assert "too large" in by_x(results, "detail")["refuse"]

    command(box, [*run, "0"], ["2", "crash", "hang", "1"], **keys)
    results = box.tune()
    assert by_x(results) == {
        "1": "ok",
        "2": "ok",
        "crash": "run_failed",
        "hang": "timeout",
    }
    assert "no such block" in by_x(results, "detail")["crash"]
    await_no_process(box)


def test_the_top_few_go_on_to_a_costlier_stage(box):
    whole = "echo $1 >>whole.log; echo time: $(($1 == 2 ? 5 : 10))"

    def tune(top, body):
        script(box, "whole", body)
        (box.dir / "whole.log").write_text("")
        stage = {"name": "whole", "top": top, "run": ["./whole", "{X}"]}
        command(box, ["echo", "time: {X}"], [5, 6, 4, 3, 2, 1, 0], stages=[stage])
        results = box.tune()
        ran = set(map(int, (box.dir / "whole.log").read_text().split()))
        return best(results)["config"]["X"], ran, work(results)[1]

    # The baseline goes along, a failure does not, and the last stage decides.
    assert tune(2, whole) == (2, {1, 2, 5}, 7 + 2)
    assert tune(2, whole) == (2, set(), 0)
    assert tune(3, whole)[::2] == (2, 1)
    assert tune(2, "echo $1 >>whole.log; echo time: 7") == (5, {1, 2, 5}, 2)


def test_stages_change_the_problem_the_compile_and_the_devices(box):
    script(box, "cc", 'echo "$1 $2" >"$3"')
    script(box, "bench", 'read x o <"$1"; echo $x $o $2 $3 >>seen.log; echo time: $x')
    large = {"name": "large", "top": 2, "problems": [{"N": 9}]}
    board = {"name": "board", "top": 1, "flags": ["-O3"], "devices": ["board"]}
    command(
        box,
        ["./bench", "{artifact}", "{N}", "{device}"],
        [4, 3, 2, 1],
        compile=["./cc", "{X}", "{flags}", "{artifact}"],
        flags=["-O1"],
        problems=[{"N": 1}],
        stages=[large, board],
    )
    results = box.tune()
    assert set((box.dir / "seen.log").read_text().splitlines()) == {
        *(f"{x} -O1 1 cpu" for x in (1, 2, 3, 4)),
        *(f"{x} -O1 9 cpu" for x in (1, 2, 4)),
        *(f"{x} -O3 1 board" for x in (1, 4)),
    }
    assert work(results) == (4 + 1, 4 + 2 + 1)
    assert best(results)["config"] == {"X": 1}


def test_a_child_left_behind_is_killed(box):
    script(box, "bench", "setsid sleep 600 & echo time: $1")
    command(box, ["./bench", "{X}"])
    assert by_x(box.tune()) == {1: "ok", 2: "ok"}
    await_no_process(box)


def test_problems_that_read_alike_stay_apart(box):
    problems = [{"M": 1, "N": 12}, {"M": 11, "N": 2}]
    command(
        box, ["expr", "{M}", "*", "{N}"], [1], metric={"json": ""}, problems=problems
    )
    assert [each["best"]["time_ms"] for each in box.tune()["problems"]] == [12, 22]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"run": None}, "'run' is missing"),
        ({"run": []}, "'run' is empty"),
        ({"run": "echo 1"}, "list of arguments"),
        ({"run": ["./absent"]}, "'./absent' is missing"),
        ({"run": ["{artifact}"]}, "no 'compile'"),
        ({"compile": ["true", "{device}"]}, "cannot use {device}"),
        ({"metric": {"regex": "(a"}}, "missing closing parenthesis"),
        ({"metric": {"json": "a/b"}}, "starts with '/'"),
        ({"metric": {"regexp": "a"}}, "did you mean 'regex'"),
        ({"metric": FIGURE | {"unit": "min"}}, "unknown unit 'min'"),
        ({"metric": {"maximize": True}}, "a rate needs"),
        ({"env": {"A": ["b"]}}, "a variable is"),
        ({"device_kind": 3}, "'device_kind' is"),
    ],
)
def test_bad_spec(box, keys, message):
    command(box, **{"run": ["true"], **keys})
    said = box.run("ctuner-gen", status=2).stderr
    assert "ctuner.json:" in said
    assert message in said


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("compiler-flags", 12),
        pytest.param("google-benchmark", 4, marks=pytest.mark.heavy),
    ],
)
def test_example(box, name, count):
    box.example(name)
    (problem,) = box.tune("--finalists=1")["problems"]
    assert [each["status"] for each in problem["candidates"]] == ["ok"] * count


def test_a_timeout_under_remeasure_is_tried_again_under_a_higher_limit(box):
    script(box, "bench", '[ "$1" = 1 ] && [ -e slow ] && sleep 99\necho "time: $1"')
    command(box, ["./bench", "{X}"], timeouts={"run": 4})
    slow = box.write("slow", "")
    assert by_x(box.tune("--remeasure")) == {2: "ok", 1: "timeout"}

    slow.unlink()
    command(box, ["./bench", "{X}"], timeouts={"run": 60})
    results = box.tune()
    assert by_x(results) == {2: "ok", 1: "ok"}
    assert best(results)["config"] == {"X": 1}
    assert work(box.tune()) == (0, 0)
