"""Several cards, and cards that misbehave: always on the stand-in driver."""

import pytest
from gpus import candidates, events, statuses, twice, use_standin
from pools import await_no_process
from sandbox import work


@pytest.fixture
def cards(box):
    return use_standin(box)


def test_a_time_leaves_out_the_launch_and_a_cold_cache_is_another_timing(cards):
    twice(cards, {"COST": [20, 10]})
    best = cards.tune()["problems"][0]["best"]
    assert best["time_ms"] == pytest.approx(0.010, rel=0.01)
    twice(cards, {"COST": [20, 10]}, measure={"cache": "cold"})
    results = cards.tune()
    assert results["problems"][0]["best"]["time_ms"] == pytest.approx(0.015, rel=0.01)
    assert work(results) == (0, 2)


def test_compiles_and_a_run_with_nothing_to_do_start_no_driver(cards):
    twice(cards, {"COST": list(range(100, 108))})
    cards.tune()
    starts = len(events(cards, "init"))
    assert starts < 8
    assert work(cards.tune()) == (0, 0)
    assert len(events(cards, "init")) == starts


def test_planning_does_not_wait_for_the_driver_to_end(cards):
    twice(cards, {"COST": [100, 90]})
    cards.run("ctuner-gen", STANDIN_LINGERS="1")
    await_no_process(cards)
    assert work(cards.ninja()) == (2, 2)


@pytest.mark.parametrize(("search", "rounds"), [({}, 2), ({"batch": 8}, 3)])
def test_a_search_takes_sixteen_at_once_unless_told(cards, search, rounds):
    twice(cards, {"COST": list(range(100, 130))}, search={"budget": 17, **search})
    printed = cards.run("ctuner-gen && ninja").stdout
    assert printed.count("] propose round") == rounds
    assert len(cards.results()["problems"][0]["candidates"]) == 17


def test_a_slow_card_hides_no_winner(cards):
    cards.env["STANDIN_DEVICES"] = "Card:sm_90:1,Card:sm_90:2"
    twice(cards, {"COST": list(range(200, 100, -10))})
    (problem,) = cards.tune()["problems"]
    assert problem["best"]["config"] == {"COST": 110}
    assert problem["best"]["speedup"] == pytest.approx(200 / 110, rel=0.01)
    ranked = sorted(problem["candidates"], key=lambda c: c["time_ms"])
    assert [c["config"]["COST"] for c in ranked] == list(range(110, 210, 10))


def test_each_kind_of_card_gets_its_own_code_and_winner(cards):
    cards.env["STANDIN_DEVICES"] = "Old:sm_80,New:sm_90"
    twice(cards, {"FLIP": [0, 1]})
    source = (cards.dir / "twice.cu").read_text()
    choice = "#if (__CUDA_ARCH__ == 900) == FLIP\n#define COST 50\n#endif\n"
    cards.write("twice.cu", choice + source)
    problems = cards.tune()["problems"]
    assert {p["device"]: p["best"]["config"]["FLIP"] for p in problems} == {
        "Old": 0,
        "New": 1,
    }


def test_visible_devices(cards):
    cards.env["STANDIN_DEVICES"] = "Old:sm_80,New:sm_90"
    twice(cards, {"A": [1]})
    for visible, name in (("1", "New"), ("0", "Old")):
        (problem,) = cards.tune(CUDA_VISIBLE_DEVICES=visible)["problems"]
        assert problem["device"] == name
    assert cards.run("ctuner-gen", None, CUDA_VISIBLE_DEVICES="").returncode != 0


@pytest.mark.parametrize(
    ("uri", "cause"),
    [("cuda://1", "the last one is cuda://0"), ("cuda://x", "cuda://0, cuda://1")],
)
def test_a_device_that_is_not_there(cards, uri, cause):
    twice(cards, {"A": [1]})
    assert cause in cards.run(["ctuner-gen", "--devices", uri], 2).stderr


def test_a_card_that_dies_costs_no_result(cards):
    cards.env.update(STANDIN_DEVICES="Card:sm_90,Card:sm_90", STANDIN_DIES="0:3")
    twice(cards, {"COST": list(range(200, 100, -10))})
    results = cards.tune()
    assert statuses(results) == {"ok"}
    assert any("cuda://0 was set aside" in warning for warning in results["warnings"])


def test_nothing_is_blamed_for_the_death_of_the_only_card(cards):
    twice(cards, {"COST": [100, 90, 80, 70]})
    results = cards.tune(status=None, STANDIN_DIES="0:3")
    assert statuses(results) <= {"ok", "not_measured"}
    (cards.root / "standin.log.dead0").unlink()
    assert {c["status"] for c in candidates(cards.tune(), "COST").values()} == {"ok"}


def test_other_users_and_throttling_are_warned_of(cards):
    twice(cards, {"COST": [100, 90]})
    assert cards.tune()["warnings"] == []
    results = cards.tune("--remeasure", STANDIN_USERS="2", STANDIN_THROTTLE="0x20")
    warnings = " ".join(results["warnings"])
    assert "another process" in warnings and "throttled by heat" in warnings
