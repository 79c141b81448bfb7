"""ctuner report, in the terminal, as Markdown and as JSON."""

import json
import os
import pty
import re
import statistics
import subprocess

import pytest
from made_results import hostile_results, made_results, odd_results

VIEWS = [
    "99% interval",
    "Spread of times",
    "Best so far",
    "Which parameters matter",
    "Heat map",
    "Best candidates",
    "Failures by cause",
    "Drift",
    "Problems by configurations",
]


def report(box, results, *options, status=0):
    box.write("results.json", results)
    return box.run(["ctuner", "report", *options], status).output


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_shows_every_view(box, name):
    output = report(box, made_results(), "--format", name)
    for view in VIEWS:
        assert view in output
    assert re.search(r"winner.*8\.0\dx.*7\.\d\d to 8\.\d\d.*TILE=64 UNROLL=1", output)
    assert "the baseline drifted" in output and "5.0%" in output
    assert "\x1b" not in output


def test_the_figures_are_right(box):
    results = made_results()
    got = json.loads(report(box, results, "--json"))
    problem, candidates = got["problems"][0], results["problems"][0]["candidates"]
    times = [c["time_ms"] for c in candidates if c["status"] == "ok"]
    assert problem["counts"]["ok"] == len(times) == 38
    assert problem["spread"]["median"] == pytest.approx(statistics.median(times), 1e-5)
    last = problem["best_so_far"][-1]
    assert candidates[last["tries"] - 1]["time_ms"] == min(times)

    tile, unroll, order = problem["parameters"]
    assert tile["importance"] > 0.8 > unroll["importance"] > 0.05
    assert order["importance"] < 0.001
    best = [value["best"] for value in tile["values"]]
    assert best.pop() is None and best == pytest.approx([8, 4, 2, 1, 2], rel=0.011)

    causes = [(f["status"], f["count"], f["all_have"]) for f in problem["failures"]]
    assert causes == [
        ("compile_failed", 8, "TILE=256"),
        ("timeout", 2, "TILE=8 UNROLL=4"),
    ]
    columns = {c["config"]["TILE"]: c["shares"] for c in got["matrices"][0]["configs"]}
    assert columns[8] == pytest.approx([1 / 8, 1 / 4], rel=0.02)
    assert columns[64] == pytest.approx([1, 1 / 2], rel=0.02)


def test_different_signals_are_different_causes(box):
    details = ["signal 11 at 0x7ffa", "signal 6 at 0x10", "signal 11 at 0x0"]
    candidates = [
        {"config": {"A": i}, "status": "run_failed", "detail": detail}
        for i, detail in enumerate(details)
    ]
    results = made_results({"problem": {}, "candidates": candidates})
    failures = json.loads(report(box, results, "--json"))["problems"][0]["failures"]
    assert [failure["count"] for failure in failures] == [2, 1]


def test_options_choose_what_is_shown(box):
    options = ["--problem", "2", "--heat", "ORDER,UNROLL", "--top", "0"]
    output = report(box, made_results(), *options)
    assert output.count("Heat map") == 1 and "by ORDER (down) and UNROLL" in output
    assert "N=32 on Test CPU\n---" in output and "Best candidates" not in output


def test_takes_a_file_or_a_folder_and_writes_by_suffix(box):
    box.write("é $a/results.json", made_results())
    box.run(["ctuner", "report", "é $a/results.json", "-o", "a.md"])
    box.run(["ctuner", "report", "-B", "é $a", "-o", "out/a.html"])
    assert (box.dir / "a.md").read_text().startswith("## Tuning report: made")
    page = (box.dir / "out/a.html").read_text()
    assert page.startswith("<!DOCTYPE html>") and not re.search("https?:", page)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "pdf"], "unknown format 'pdf'"),
        (["--heat", "TILE,UNROL"], "did you mean 'UNROLL'"),
        (["--problem", "3"], "from 1 to 2"),
        (["-o", "results.json"], "would overwrite"),
        (["missing.json"], "missing.json"),
        (["-B", "nowhere"], "nowhere"),
    ],
)
def test_bad_usage(box, options, cause):
    assert cause in report(box, made_results(), *options, status=2)


def test_hostile_text_stays_text(box):
    text = report(box, hostile_results())
    assert "<img src=x" in text and "\x1b" not in text

    markdown = report(box, hostile_results(), "--format", "markdown")
    marked = re.sub("<pre>[^<]*</pre>", "", markdown)
    assert "&lt;img src=x" in marked and "\x1b" not in markdown
    assert not re.search(r"<|@team|(?<!\\)[`*\[]", marked)
    for table in re.findall(r"(?:^\|.*\n)+", marked, re.MULTILINE):
        widths = {len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}
        assert len(widths) == 1, table

    page = report(box, hostile_results(), "--format", "html")
    assert "<img" not in page and page.count("</script>") == 2


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_survives_odd_results(box, name):
    output = report(box, odd_results(), "--all", "--format", name)
    for fact in ["partial", "Skipped", "baseline stays", "leads so far", "objectives"]:
        assert fact in output
    assert "Spread of rates" in output and not re.search(r"\b(nan|inf)\b", output)


def on_terminal(box, command, **env):
    ours, theirs = pty.openpty()
    env = {**box.env, "TERM": "xterm", "NO_COLOR": "", **env}
    with subprocess.Popen(command, cwd=box.dir, env=env, stdout=theirs):
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as terminal:
            try:
                while piece := terminal.read(65536):
                    output += piece
            except OSError:  # how a terminal says that its program has gone
                pass
    return output.decode()


def test_colour_only_on_a_terminal_that_wants_it(box):
    box.write("results.json", made_results())
    assert "\x1b[32m" in on_terminal(box, ["ctuner", "report"])
    plain = on_terminal(box, ["ctuner", "report"], NO_COLOR="1")
    assert "winner" in plain and "\x1b" not in plain
