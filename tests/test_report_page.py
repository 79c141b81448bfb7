"""The HTML report, in a real browser."""

import pytest
from browser import run_in_page
from made_results import (
    HOSTILE,
    hostile_results,
    made_problem,
    made_results,
    odd_results,
)

pytestmark = pytest.mark.heavy


def in_page(box, results, script):
    box.write("results.json", results)
    box.run("ctuner report -o report.html")
    return run_in_page(box.dir / "report.html", script)


def test_every_view_is_there_and_responds(box):
    got = in_page(
        box,
        made_results(),
        """
        const got = {cards: all("section").map((node) => node.id)};
        got.race = rowsOf("race").map((row) => row[0]);
        got.effects = texts("#effects code");
        got.fastest = rowsOf("candidates")[0];
        press("time");
        got.slowest = rowsOf("candidates")[0];
        enter($("#candidates input"), "TILE >= 64 ORDER=KIJ status=ok");
        got.filtered = rowsOf("candidates");
        enter($("#candidates input"), "room");
        got.failed = rowsOf("candidates").length;
        enter(all("#heat select")[0], "TILE");
        enter(all("#heat select")[1], "ORDER");
        got.heat = [texts("#heat thead th"), ...rowsOf("heat")];
        press("N=32 on Test CPU");
        got.second = $("#headline code").textContent;
        got.fetched = performance.getEntriesByType("resource").length;
        return got;""",
    )
    cards = "headline race spread progress effects heat drift failures candidates"
    assert got["cards"] == [*cards.split(), "outcomes", "matrix0"]
    assert got["race"] == ["winner", "tied", "finalist", "finalist", "baseline"]
    assert got["effects"][0] == "TILE"
    assert got["fastest"][2:4] == ["64", "1"] and got["slowest"][2:4] == ["8", "3"]
    assert len(got["filtered"]) == 8 and got["failed"] == 8
    assert {(row[2], row[4]) for row in got["filtered"]} == {
        ("64", "KIJ"),
        ("128", "KIJ"),
    }
    assert got["heat"][0] == ["", "IKJ", "KIJ"]
    assert got["heat"][4][1].startswith("1.0")
    assert got["heat"][6] == ["256", "failed", "failed"]
    assert got["second"].startswith("TILE=32") and got["fetched"] == 0


def test_hostile_text_stays_text(box):
    script = """
        const seen = [all("img").length, $("h1").textContent, texts("#failures pre")];
        enter($("header select"), all("header option")[1].value);
        return [...seen, all("img").length, document.title];"""
    images, name, logs, later_images, title = in_page(box, hostile_results(), script)
    assert images == later_images == 0 and title.startswith("Tuning report")
    assert name == HOSTILE and HOSTILE in logs[0]


def test_odd_results_draw_without_errors(box):
    script = """
        return all("header option").map((option) => {
          enter($("header select"), option.value);
          return /NaN|undefined|Infinity|null/.exec($("main").innerHTML)?.[0] ?? "";
        });"""
    assert in_page(box, odd_results(), script) == [""] * 7


def test_many_candidates_make_few_elements(box):
    script = """
        const elements = all("*").length;
        press("Next");
        return [elements, $("#candidates [role=status]").textContent];"""
    results = made_results(made_problem(unrolls=2500))
    elements, place = in_page(box, results, script)
    assert elements < 5000 and place == "101 to 200 of 30,000"
