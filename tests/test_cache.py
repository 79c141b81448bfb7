"""ctuner cache, and read-only stores."""

import io
import json
import os
import random
import shutil
import tarfile
import time

import pytest
from sandbox import ROOT, Sandbox, work
from stores import (
    artifacts,
    ask,
    count,
    create,
    held_ninja,
    records,
    release,
    take_calls,
)

DAY = 86400
NOTHING = ([], [])
ALL = ([1, 2, 3, 9], [1, 2, 9])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("original"))
    create(box)
    box.tune()
    assert take_calls(box) == ALL
    box.run("ctuner cache export ../all.tar")
    return box


@pytest.fixture
def tuned(box, original):
    create(box)
    shutil.copytree(original.cache, box.cache)
    return box


def files(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def size(store):
    return sum(map(len, files(store).values()))


def age(store, days):
    then = time.time() - days * DAY
    for path in files(store):
        os.utime(path, (then, then))


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def members(path):
    with tarfile.open(path) as archive:
        return [(m.name, archive.extractfile(m).read()) for m in archive]


def pack(entries):
    """Each is a name and its content, or a TarInfo that has none."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for entry in entries:
            if isinstance(entry, tarfile.TarInfo):
                out.write(entry.tobuf())
                continue
            info = tarfile.TarInfo(entry[0])
            info.size = len(entry[1])
            archive.addfile(info, io.BytesIO(entry[1]))
    return out.getvalue()


def header(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def test_stats_count_what_is_there(tuned):
    stats = ask(tuned, "cache stats")
    assert stats["records"] == count(records(tuned.cache)) > 0
    assert stats["logs"] == len(records(tuned.cache))
    assert (stats["artifacts"], stats["bytes"]) == (3, size(tuned.cache))
    assert "artifacts  3, 12 bytes" in tuned.run("ctuner cache stats").stdout


def test_a_store_that_is_not_there_yet_is_empty(box):
    assert ask(box, "cache stats")["records"] == 0
    assert ask(box, "cache verify")["damaged_files"] == []
    assert ask(box, "cache gc --max-size 0")["freed_bytes"] == 0
    box.run("ctuner cache export empty.tar.zst")
    assert ask(box, "cache import empty.tar.zst")["records"] == 0
    assert not box.cache.exists()


def test_b_names_the_store_of_a_run(box):
    create(box, [1])
    box.tune("--cache", "elsewhere")
    assert ask(box, "cache stats -B .")["artifacts"] == 1
    assert ask(box, "cache stats --cache elsewhere")["artifacts"] == 1
    assert ask(box, "cache stats")["artifacts"] == 0


def test_verify_finds_damage_and_repairs_only_that(tuned):
    before = count(records(tuned.cache))
    log = max(tuned.cache.glob("v1/logs/*/*"), key=lambda path: path.stat().st_size)
    artifact = artifacts(tuned.cache)[0]
    tuned.run("ctuner cache verify")
    flip(log, 50)
    flip(artifact, 0)
    found = ask(tuned, "cache verify", status=1)
    assert found["damaged_files"] == [str(log), str(artifact)]
    assert (found["damaged_records"], found["damaged_artifacts"]) == (1, 1)
    assert str(log) in tuned.run("ctuner cache verify", 1).stdout
    tuned.run("ctuner cache verify --repair")
    after = ask(tuned, "cache verify")
    assert (after["records"], after["artifacts"]) == (before - 1, 2)


def test_verify_sees_any_flipped_bit(tuned):
    rng = random.Random(1)
    paths = sorted(tuned.cache.glob("v1/[al]*/*/*"))
    for _ in range(30):
        path = rng.choice(paths)
        at = rng.randrange(path.stat().st_size)
        flip(path, at)
        assert ask(tuned, "cache verify", status=1)["damaged_files"] == [str(path)]
        flip(path, at)


def test_gc_by_age_counts_from_the_last_use(tuned):
    create(tuned, scale=2, folder="other", problems=[{"OTHER": 1}])
    tuned.tune(cwd="other")
    age(tuned.cache, 40)
    take_calls(tuned)
    tuned.tune()
    before = files(tuned.cache)
    planned = ask(tuned, "cache gc --max-age 30d --dry-run")
    assert files(tuned.cache) == before
    assert ask(tuned, "cache gc --max-age '41 days'")["freed_bytes"] == 0
    done = ask(tuned, "cache gc --max-age 30d")
    assert done == planned | {"dry_run": False}
    assert (done["removed_artifacts"], done["bytes"]) == (3, size(tuned.cache))
    assert {path.read_text()[-2] for path in artifacts(tuned.cache)} == {"1"}
    tuned.ninja()
    assert take_calls(tuned) == NOTHING
    assert work(tuned.ninja(cwd="other"))[1] == 3


def test_gc_by_size_gives_up_timings_last(tuned):
    logs = records(tuned.cache)
    needed = ask(tuned, "cache stats")["log_bytes"]
    assert ask(tuned, f"cache gc --max-size {needed}")["removed_artifacts"] == 3
    assert (records(tuned.cache), size(tuned.cache)) == (logs, needed)
    tuned.tune()
    assert take_calls(tuned) == NOTHING

    oldest = min(tuned.cache.glob("v1/logs/*/*"))
    os.utime(oldest, (1, 1))
    tuned.run(f"ctuner cache gc --max-size {needed - 1}")
    assert set(logs) - set(records(tuned.cache)) == {oldest.name}
    tuned.run("ctuner cache gc --max-size 0K")
    assert size(tuned.cache) == 0


def test_plain_gc_takes_litter_and_nothing_of_others(tuned):
    logs = records(tuned.cache)
    log = min(tuned.cache.glob("v1/logs/*/*"))
    content = log.read_bytes()
    log.write_bytes(content + b"\ntorn" + content)
    folder = tuned.cache / "v1/artifacts/00"
    litter = [folder / ("0" * 32), folder / ("0" * 32 + ".1-2.tmp")]
    foreign = [folder / "notes", tuned.cache / "v2/logs/00" / ("0" * 32)]
    for path in litter + foreign:
        tuned.write(path, "x")
    age(tuned.cache, 1)
    used = log.stat().st_mtime
    arriving = tuned.write(folder / ("0" * 32 + ".3-4.tmp"), "x")
    tuned.run("ctuner cache gc")
    assert (log.read_bytes(), log.stat().st_mtime) == (content, used)
    assert records(tuned.cache) == logs
    assert not any(path.exists() for path in litter)
    tuned.run("ctuner cache gc --max-size 0 --max-age 0")
    assert {p for p, text in files(tuned.cache).items() if text} == {*foreign, arriving}


def test_gc_spares_a_running_build(tuned):
    create(tuned, scale=2, folder="other")
    tuned.tune(cwd="other", CPATH="its own compile log")
    age(tuned.cache, 40)
    create(tuned, [1, 2, 3, 9, 20, 30])
    tuned.run("ctuner-gen")
    take_calls(tuned)
    with held_ninja(tuned, 30) as ninja:
        done = ask(tuned, "cache gc --max-size 0 --max-age 0")
        assert done["removed_artifacts"] == 3 and done["in_use"] > 0
        release(tuned, ninja)
    assert take_calls(tuned) == ([20, 30], [1, 20, 30])
    assert tuned.results()["problems"][0]["best"]["config"] == {"X": 30}
    assert ask(tuned, "cache gc --max-size 0")["bytes"] == 0


def test_gc_does_not_spare_a_killed_build(box):
    create(box)
    box.run("ctuner-gen")
    with held_ninja(box, 2):
        assert ask(box, "cache gc --max-size 0")["removed_logs"] == 0
    assert ask(box, "cache gc --max-size 0")["bytes"] == 0


def test_gc_trusts_another_machines_build_for_a_day(tuned):
    age(tuned.cache, 0.1)
    mark = tuned.write(tuned.cache / "v1/runs/0123456789abcdef-1-1", "")
    os.utime(mark, (time.time() - DAY / 2,) * 2)
    assert ask(tuned, "cache gc --max-size 0")["freed_bytes"] == 0
    os.utime(mark, (time.time() - 2 * DAY,) * 2)
    assert ask(tuned, "cache gc --max-size 0")["bytes"] == 0


def test_upkeep_all_through_a_build_costs_it_nothing(box):
    values = [1, 2, 3, *range(10, 22)]
    create(box, values)
    box.run(
        """ctuner-gen || exit
        (ninja -j4; echo $? >ended) &
        until [ -e ended ]; do
            ctuner cache gc --max-size 0 && ctuner cache verify &&
                ctuner cache export now.tar && ctuner cache import now.tar || exit
            sleep 0.02
        done"""
    )
    assert (box.dir / "ended").read_text() == "0\n"
    assert take_calls(box)[0] == values
    assert work(box.results()) == (15, 14)


@pytest.mark.parametrize(
    ("name", "magic"),
    [("a", b"\x28\xb5\x2f\xfd"), ("a.tar.gz", b"\x1f\x8b"), ("a.tar", b"ctuner-cache")],
)
def test_an_archive_holds_the_whole_store(tuned, name, magic):
    tuned.run(f"ctuner cache export {name} && ctuner cache export again/{name}")
    content = (tuned.dir / name).read_bytes()
    assert content.startswith(magic)
    assert content == (tuned.dir / "again" / name).read_bytes()
    assert ask(tuned, f"cache import {name} --cache copy")["new_artifacts"] == 3
    assert records(tuned.dir / "copy") == records(tuned.cache)
    assert not (tuned.dir / "copy/v1/memo").exists()
    tuned.tune("--cache", "copy")
    assert take_calls(tuned) == NOTHING


def test_an_archive_goes_through_a_pipe(tuned):
    tuned.run("ctuner cache export - | ctuner cache import - --cache copy")
    assert records(tuned.dir / "copy") == records(tuned.cache)


def test_export_leaves_damage_out(tuned):
    before = count(records(tuned.cache))
    flip(min(tuned.cache.glob("v1/logs/*/*")), 50)
    flip(artifacts(tuned.cache)[0], 0)
    tuned.run("ctuner cache export a")
    read = ask(tuned, "cache import a --cache copy")
    assert (read["records"], read["artifacts"]) == (before - 1, 2)


def test_a_failed_export_keeps_the_old_archive(tuned):
    tuned.write("a.tar", "old")
    done = tuned.run("ulimit -f 1; ctuner cache export a.tar", 1)
    assert "cannot write" in done.stderr and "a.tar" in done.stderr
    assert [p.read_text() for p in tuned.dir.glob("a.tar*")] == ["old"]


def test_export_of_a_run_has_all_that_it_used_and_no_more(tuned):
    create(tuned, scale=2, folder="other")
    tuned.tune(cwd="other")
    tuned.tune("--set", "X=1,3,9")
    take_calls(tuned)
    assert ask(tuned, "cache export a -B .")["artifacts"] == 2
    assert ask(tuned, "cache export both -B . -B other")["artifacts"] == 5
    tuned.run("ctuner cache import a --cache copy")
    tuned.tune("--set", "X=1,3,9", "--cache", "copy")
    assert take_calls(tuned) == NOTHING
    tuned.tune("--cache", "copy")
    assert take_calls(tuned) == ([2], [1, 2])


def test_export_of_a_search_replays_it_and_keeps_its_hints(box):
    create(box, range(1, 40), search={"finalists": 1, "budget": 10})
    first = box.tune()
    box.run("ctuner cache export a -B . --no-artifacts")
    box.run("ctuner cache import a --cache copy")
    assert records(box.dir / "copy") == records(box.cache)
    take_calls(box)
    again = box.tune("--cache", "copy")
    assert take_calls(box) == NOTHING
    assert again["problems"][0]["candidates"] == first["problems"][0]["candidates"]


def test_without_artifacts_a_retune_rebuilds_only_what_must_run(tuned):
    assert ask(tuned, "cache export a --no-artifacts")["artifacts"] == 0
    tuned.run("ctuner cache import a --cache copy")
    tuned.tune("--cache", "copy")
    assert take_calls(tuned) == NOTHING
    results = tuned.tune("--cache", "copy", "--set", "X=1,2,3,9,50")
    assert take_calls(tuned) == ([1, 50], [1, 50])
    assert work(results) == (1, 1)


def test_export_warns_of_a_run_with_work_left(tuned):
    tuned.run("ctuner-gen --set X=1,2,50")
    assert "work left" in tuned.run("ctuner cache export a -B .").stderr


def test_import_is_a_union_in_any_order(box, original):
    create(box, [1, 2, 20, 30])
    box.tune()
    ours, theirs = records(box.cache), records(original.cache)
    union = {
        name: ours.get(name, set()) | theirs.get(name, set()) for name in ours | theirs
    }
    shutil.copy(original.root / "all.tar", box.dir)
    box.run("ctuner cache export ours")
    added = ask(box, "cache import all.tar")
    assert added["new_records"] == count(union) - count(ours)
    assert added["new_artifacts"] == 1
    before = files(box.cache)
    assert ask(box, "cache import all.tar")["new_records"] == 0
    assert files(box.cache) == before
    box.run("for a in all.tar ours; do ctuner cache import $a --cache b & done; wait")
    assert records(box.cache) == records(box.dir / "b") == union
    assert work(box.tune("--set", "X=1,2,3,9,20,30")) == (0, 0)


def test_the_later_remeasure_wins_a_union(box, original):
    create(box)
    box.tune("--remeasure")
    box.run(f"ctuner cache import {original.root}/all.tar")
    box.run("ctuner-gen && ninja && ctuner cache export a.tar -B .")
    text = (box.dir / "a.tar").read_bytes()
    assert text.count(b'"stopped"') == text.count(b'"epoch"') == 3


LOG = "v1/logs/00/" + "0" * 32


def spoil(entries, part):
    at = next(i for i, (name, _) in enumerate(entries) if part in name)
    name, content = entries[at]
    return [*entries[:at], (name, content[:-1] + b"!"), *entries[at + 1 :]]


def adding(entry):
    return lambda entries: pack([*entries[:-1], entry, entries[-1]])


FLAWS = {
    "empty": (lambda e: b"", "is not an archive"),
    "text": (lambda e: b"<html>404</html>" * 99, "is not an archive"),
    "another tar": (lambda e: pack([("README", b"x")]), "is not an archive"),
    "later": (lambda e: pack([(e[0][0], b'{"format": 2}')]), "needs a later ctuner"),
    "no format": (lambda e: pack([(e[0][0], b"[]")]), "names no format"),
    "no end": (lambda e: pack(e[:-1]), "cut short"),
    "a file lost": (lambda e: pack(e[:1] + e[2:]), "counts other contents"),
    "more": (lambda e: pack(e + e[1:2]), "follows the end"),
    "record": (lambda e: pack(spoil(e, "logs")), "has a damaged record"),
    "artifact": (lambda e: pack(spoil(e, "artifacts")), "is damaged"),
    "parent": (adding(("../" + LOG, b"")), "is no part of a store"),
    "memo": (adding(("v1/memo/" + "0" * 32, b"")), "is no part of a store"),
    "escape": (adding(("\x1b[2J", b"")), "is no part of a store"),
    "link": (adding(header(LOG, type=tarfile.SYMTYPE, linkname="x")), "not a regular"),
    "hard": (adding(header(LOG, type=tarfile.LNKTYPE, linkname="x")), "not a regular"),
    "large": (adding(header(LOG, size=2**30 + 1)), "limit of 1073741824 bytes"),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_archive_is_refused_whole(box, original, flaw):
    make, message = FLAWS[flaw]
    box.write("bad.tar", make(members(original.root / "all.tar")))
    error = box.run("ctuner cache import bad.tar", 2).stderr
    assert message in error and "bad.tar" in error and "\x1b" not in error
    assert not box.cache.exists()


def test_a_cut_or_flipped_archive_never_imports_a_part(box):
    """Of a fixed store, so that the damage is the same on every machine."""
    shutil.copytree(ROOT / "tests/fixtures/format1/store", box.cache)
    rng = random.Random(2)
    for name in ("a.zst", "a.gz"):
        box.run(f"ctuner cache export {name}")
        whole = (box.dir / name).read_bytes()
        for _ in range(12):
            at = rng.randrange(len(whole))
            rest = bytes([whole[at] ^ 4]) + whole[at + 1 :]
            box.write("bad", whole[:at] + rng.choice([b"", rest]))
            status = box.run("ctuner cache import bad --cache b", None).returncode
            found = status, records(box.dir / "b")
            assert found in [(0, records(box.cache)), (2, {})]
            shutil.rmtree(box.dir / "b", ignore_errors=True)


def test_import_stops_at_its_size_limit(box, original):
    command = f"ctuner cache import {original.root}/all.tar --max-size"
    assert "limit of 512 bytes" in box.run(f"{command} 0.5K", 2).stderr
    assert not box.cache.exists()
    box.run(f"{command} 1MiB")


def test_a_shared_store_is_read_and_never_written(box, original):
    create(box, [1, 2, 3, 9, 50])
    team = box.dir / "team"
    team.mkdir()
    box.run(f"tar xf {original.root}/all.tar -C team")
    before = {path: path.stat().st_mtime_ns for path in team.rglob("*")}
    box.tune("--shared-cache", "team")
    assert take_calls(box) == ([50], [1, 50])
    assert [path.read_text() for path in artifacts(box.cache)] == ["50 1\n"]
    box.run("ctuner cache export a -B . && ctuner cache gc -B . --max-size 0")
    assert {path: path.stat().st_mtime_ns for path in team.rglob("*")} == before
    assert ask(box, "cache import a --cache alone")["artifacts"] == 4
    box.tune("--cache", "alone")
    assert take_calls(box) == NOTHING


def test_a_missing_shared_store_is_a_warning(tuned):
    (warning,) = tuned.tune("--shared-cache", "gone")["warnings"]
    assert "gone' is missing" in warning


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "stats, verify, gc, export or import"),
        ("clean", "unknown action 'clean'"),
        ("export", "takes one file"),
        ("stats x", "takes no file"),
        ("import gone", "cannot read 'gone'"),
        ("import .", "cannot read '.'"),
        ("verify --cache gone", "no store at 'gone'"),
        ("stats --cache /dev/null", "not a folder"),
        ("export a -B gone", "no run is set up in 'gone'"),
        ("export a -B . --cache .", "--cache or -B"),
        ("export a --max-age 1d", "takes no --max-age"),
        ("gc --max-size -1", "such as 500M"),
        ("gc --max-size 1,5G", "such as 500M"),
        ("gc --max-size ''", "such as 500M"),
        ("gc --max-age 30", "such as 30d"),
        ("gc --max-age 6M", "such as 30d"),
    ],
)
def test_bad_usage(box, arguments, message):
    assert message in box.run(f"ctuner cache {arguments}", 2).stderr
    assert not list(box.dir.iterdir())


def test_the_archive_names_its_format(original):
    entries = members(original.root / "all.tar")
    assert json.loads(entries[0][1])["format"] == 1
    assert json.loads(entries[-1][1])["records"] == count(records(original.cache))
