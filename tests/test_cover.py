import itertools
import json
import os
import random

import pytest
from runs import problem, results

GEMM = "\tDataType\tOutDataType\tChip\tnumCU\tTransA\tTransB\tG\tM\tK\tN"
DEBUG_HEADER = GEMM + "\tPerfConfig\tLDSBankConflict\tTFlops\n"
PLAIN = "v2:64,128,4,32,16,8,1,1,1"
SPLIT = "v2:64,128,4,32,16,8,3,1,1"
SMALL = "v2:16,16,4,16,16,8,1,1,1"


def cover(box, *arguments, **env):
    """The default limit would leave each of many groups under a second."""
    argv = ["ctuner", "cover", "--json", "--time-limit=100000", *arguments]
    done = box.run(argv, **env)
    return json.loads(done.stdout)["groups"]


def table(groups):
    rows = ["problem,config,time_ms,group"]
    for group, times in enumerate(groups):
        for (p, c), time in times.items():
            rows.append(f"p{p},c{c},{time or ''},g{group}")
    return "\n".join(rows) + "\n"


def random_times(rng, problems, configs, failures=0.15):
    return {
        (p, c): None if rng.random() < failures else rng.randint(100, 135)
        for p in range(problems)
        for c in range(configs)
    }


def ratios(times):
    """For each problem that has a working configuration, each one's ratio."""
    found = {}
    for (p, c), time in times.items():
        if time:
            found.setdefault(p, {})[f"c{c}"] = time
    return [
        {c: min(row.values()) / t for c, t in row.items()} for row in found.values()
    ]


def reached(rows, configs):
    return [max(row.get(c, 0) for c in configs) for row in rows]


def subsets(rows, size):
    names = sorted({c for row in rows for c in row})
    return itertools.combinations(names, min(size, len(names)))


def fewest(rows, threshold):
    """Branches on the problem that the fewest configurations cover."""

    def fits(open_rows, size):
        return not open_rows or (
            size > 0
            and any(
                fits([row for row in open_rows if c not in row], size - 1)
                for c in min(open_rows, key=len)
            )
        )

    near = [{c for c in row if row[c] >= threshold - 1e-12} for row in rows]
    return next(size for size in itertools.count() if fits(near, size))


def debug_row(config, tflops, m=640, dtype="f16", out="f16", chip="gfx90a"):
    sizes = f"False\tTrue\t2\t{m}\t96\t320"
    return f"0\t{dtype}\t{out}\t{chip}\t104\t{sizes}\t{config}\tNaN\t{tflops}\n"


@pytest.mark.parametrize("threshold", [0.85, 0.93, 1])
def test_covers_equal_brute_force(box, threshold):
    rng = random.Random(7)
    cases = [
        random_times(rng, rng.randint(1, 26), rng.randint(2, 20)) for _ in range(90)
    ]
    box.write("t.csv", table(cases))
    groups = cover(box, "t.csv", f"--threshold={threshold}")
    assert len(groups) == len(cases)
    for group, times in zip(groups, cases, strict=True):
        rows = ratios(times)
        assert len(group["configs"]) == group["bound"] == fewest(rows, threshold)
        assert group["optimal"]
        if rows:
            worst = min(reached(rows, group["configs"]))
            assert group["worst_ratio"] == pytest.approx(worst)
            assert worst >= threshold - 1e-12
        covers = [
            sum(row.get(c, 0) >= threshold - 1e-12 for row in rows)
            for c in group["configs"]
        ]
        assert group["covers"] == covers == sorted(covers, reverse=True)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_best_k_equals_brute_force(box, k):
    rng = random.Random(k)
    cases = [random_times(rng, 12, 9, rng.choice([0, 0.2, 0.6])) for _ in range(20)]
    box.write("t.csv", table(cases))
    by_worst = cover(box, "t.csv", f"--k={k}")
    by_count = cover(box, "t.csv", f"--k={k}", "--maximize=covered")
    for worst, count, times in zip(by_worst, by_count, cases, strict=True):
        rows = ratios(times)
        tried = [reached(rows, subset) for subset in subsets(rows, k)]
        assert worst["worst_ratio"] == pytest.approx(max(map(min, tried)))
        working = sum(map(bool, reached(rows, worst["configs"])))
        assert working == max(sum(map(bool, each)) for each in tried)
        assert count["covered"] == max(sum(r >= 0.93 for r in each) for each in tried)
        for group in worst, count:
            assert group["optimal"] and len(group["configs"]) <= k


def affine_lines(dimensions):
    """Each line of a space over three elements must be hit: the relaxation says
    that a third of the points will do, so only a search finds how many."""
    points = list(itertools.product(range(3), repeat=dimensions))
    lines = {
        frozenset((a, b, tuple(-(x + y) % 3 for x, y in zip(a, b, strict=True))))
        for a, b in itertools.combinations(points, 2)
    }
    lines = sorted(sorted(map(points.index, line)) for line in lines)
    return {(p, c): 1 for p, line in enumerate(lines) for c in line}


def test_cbc_closes_the_gap_and_its_absence_is_said(box):
    box.write("t.csv", table([affine_lines(2)]))
    (group,) = cover(box, "t.csv")
    assert (len(group["configs"]), group["bound"], group["optimal"]) == (5, 5, True)

    done = box.run("ctuner cover t.csv --json", CTUNER_CBC="./absent.so")
    (group,) = json.loads(done.stdout)["groups"]
    assert "CBC" in done.stderr
    assert (len(group["configs"]), group["bound"], group["optimal"]) == (5, 3, False)


@pytest.mark.parametrize("limit", ["0.000001", "0.5"])
def test_time_limit_gives_a_cover_and_a_bound(box, limit):
    times = affine_lines(4)
    box.write("t.csv", table([times]))
    (group,) = cover(box, "t.csv", "--time-limit", limit)
    assert not group["optimal"]
    assert 1 <= group["bound"] < 61 <= len(group["configs"])
    assert min(reached(ratios(times), group["configs"])) == 1


def test_of_equally_short_lists_the_faster_is_chosen(box):
    rows = ["a,fair,104", "b,fair,104", "a,good,100", "b,good,101", "b,odd,100"]
    box.write("t.csv", "\n".join(["problem,config,time_ms", *rows]))
    assert cover(box, "t.csv")[0]["configs"] == ["good"]


def test_size_against_threshold(box):
    times = random_times(random.Random(1), 15, 12)
    box.write("t.csv", table([times]))
    rows = cover(box, "t.csv", "--table")[0]["thresholds"]
    assert [row["size"] for row in rows] == [
        fewest(ratios(times), row["threshold"]) for row in rows
    ]
    assert len(rows) == 8
    shown = box.run("ctuner cover t.csv --thresholds 0.9,1").stdout.split()
    assert shown[-4:] == ["0.9", str(rows[2]["size"]), "1", str(rows[7]["size"])]


def test_leave_one_out_never_sees_the_problem(box):
    times = {(p, 0): 1 for p in range(3)} | {(p, 1): 2 for p in range(3)}
    box.write("t.csv", table([times | {(3, 0): 4, (3, 1): 1}]))
    (group,) = cover(box, "t.csv", "--leave-one-out")
    assert group["worst_ratio"] == 1
    assert group["leave_one_out"] == {
        "problems": 4,
        "covered": 3,
        "worst_ratio": 0.25,
        "mean_ratio": 0.8125,
        "worst_problem": "p3",
    }


def test_a_problem_with_only_failures_is_named(box):
    box.write("t.csv", "problem,config,time_ms\ngood,a,1\nbad,a,\nbad,b,NaN\n")
    assert cover(box, "t.csv")[0]["only_failures"] == ["bad"]
    done = box.run("ctuner cover t.csv")
    assert "only failures: bad" in done.stdout and "problem bad" in done.stderr

    box.write("t.csv", "problem,config,time_ms\nbad,a,timeout\n")
    assert "bad" in box.run("ctuner cover t.csv -o quick.json", status=1).output
    assert not (box.dir / "quick.json").exists()


def test_debug_files_follow_upstream(box):
    first = [debug_row(PLAIN, 1), debug_row(SPLIT, 100), debug_row(SMALL, "")]
    # The best repeat counts, and the output type makes no other problem.
    again = [debug_row(PLAIN, 93, out="f32"), debug_row(PLAIN, 9, m=8)]
    box.write("a.debug", DEBUG_HEADER + "".join(first) + DEBUG_HEADER + "".join(again))
    others = [
        debug_row(SMALL, 1, dtype="i8"),
        debug_row(SPLIT, 2, dtype="fp8"),
        debug_row(SMALL, 1, dtype="fp8"),
        debug_row(SMALL, 1, chip="gfx942"),
    ]
    box.write("b.debug", DEBUG_HEADER + "".join(others))
    groups = cover(box, "a.debug", "b.debug")
    assert [(*g["group"].values(), g["problems"], g["configs"]) for g in groups] == [
        ("gfx90a", "gemm", "f16", 2, [PLAIN]),
        ("gfx90a", "gemm", "i8", 1, [SMALL]),
        ("gfx90a", "gemm", "fp8", 1, [SPLIT]),
        ("gfx942", "gemm", "f16", 1, [SMALL]),
    ]
    fp8 = cover(box, "b.debug", "--no-split-k")[1]
    assert (fp8["configs"], fp8["worst_ratio"]) == ([SMALL], 1)
    assert len(cover(box, "a.debug", "b.debug", "--group-by", "device")) == 2
    assert len(cover(box, "a.debug", "--group-by", "M")) == 2


@pytest.mark.parametrize(
    ("columns", "split", "plain", "operation"),
    [
        ("TransA", "v3:1,1,1,1,1,1,2,1,1,1,1", "v3:2,2,2,2,2,2,1,2,2,1,1", "gemm"),
        ("TransA", "v4:1,1,1,1,1,1,1,2,1,1", "v4:2,2,2,2,2,2,2,1,2,2", "gemm"),
        ("Direction", "v2:64,1,1,1,1,1,4", "64,128,4,32,64,8,2,1", "conv"),
        ("TransQ", "attn:v2:1,1,1,1,1,1,1,2,1", "attn:v1:2,2,2,2,2,2,2,2", "attention"),
        (
            "TransQ",
            "attn:v3:1,1,1,1,1,1,1,1,2",
            "attn:v3:2,2,2,2,2,2,2,2,1",
            "attention",
        ),
    ],
)
def test_split_k_in_each_version(box, columns, split, plain, operation):
    header = f"DataType\tChip\t{columns}\tG\tPerfConfig\tTFlops\tMeasurementsMs\n"
    rows = [
        f"f16\tgfx942\tx\t1\t{c}\t{t}\t[0.{t}, 2]\n"
        for c, t in [(split, 9), (plain, 1)]
    ]
    box.write("a.debug", header + "".join(rows))
    assert cover(box, "a.debug")[0]["configs"] == [split]
    (group,) = cover(box, "a.debug", "--no-splitK")
    assert (group["configs"], group["group"]["operation"]) == ([plain], operation)


def test_where_sees_configurations_and_problems(box):
    rows = [debug_row(PLAIN, 9), debug_row(SMALL, 1), debug_row(PLAIN, 1, m=8)]
    box.write("a.debug", DEBUG_HEADER + "".join(rows))
    (group,) = cover(box, "a.debug", "--where", "mPerBlock <= M")
    assert group["configs"] == [PLAIN]
    assert [p["M"] for p in group["filtered_out"]] == [8]
    assert cover(box, "a.debug", "--where", "mPerBlock < 32")[0]["configs"] == [SMALL]
    done = box.run("ctuner cover a.debug --where 'mPerBlok < 32'", status=2)
    assert "mPerBlock" in done.stderr


def test_results_files_merge_and_group(box):
    a, b = {"T": 1, "SPLIT_K": 1}, {"T": 2, "SPLIT_K": 4}
    one = problem({"N": 1, "dtype": "i8"}, [(a, 1), (b, 1.05)])
    two = problem({"N": 2, "dtype": "i8"}, [(a, 2), (dict(reversed(b.items())), 1)])
    other = problem({"N": 1, "dtype": "f8"}, [(a, 1), (b, None)])
    box.write("x/results.json", results(one, other, one | {"device": "cpu"}))
    box.write("y/results.json", results(two))
    groups = cover(box, "-B", "x", "y")
    assert [(*g["group"].values(), g["configs"]) for g in groups] == [
        ("gpu", "mm", "i8", [b]),
        ("gpu", "mm", "f8", [a]),
        ("cpu", "mm", "i8", [a]),
    ]
    assert cover(box, "x", "y", "--no-split-k")[0]["configs"] == [a]


CLEAN = "problem,config,time_ms\np,a,1.5\np,b,1.25\nq,a,2.5\nq,b,2.625\n"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Timings\n\n" + CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("problem,config,time_ms", ' Problem , "CONFIG",Time_MS'),
    ],
    ids=["bom", "utf-16", "title", "semicolons", "case"],
)
def test_tables_as_people_save_them(box, content):
    box.write("clean.csv", CLEAN)
    box.write("saved.csv", content)
    assert cover(box, "saved.csv") == cover(box, "clean.csv")


def test_a_file_large_enough_to_be_mapped(box):
    padding = "x" * 500
    rows = [f"{padding}{i // 20},c{i % 20},{2 - (i % 20 == 7)}" for i in range(20000)]
    text = "problem,config,time_ms\n" + "\n".join(rows)
    box.write("t.csv", text + " " * (-len(text) % 4096))
    (group,) = cover(box, "t.csv")
    assert (group["configs"], group["problems"]) == (["c7"], 1000)
    piped = box.run("cat t.csv | ctuner cover - --json").stdout
    assert json.loads(piped)["groups"] == [group]


@pytest.mark.parametrize("lines_in_a_note", [0, 200])
def test_cores_that_share_a_table_agree_with_one(box, lines_in_a_note):
    """A note's lines look like rows, so a cut inside one goes unnoticed there."""
    rng = random.Random(0)
    note = "f16,fake,fake,0.1,\n" * lines_in_a_note + "x" * 900
    rows = [
        f"{rng.choice(['f16', 'i8'])},p{rng.randrange(i // 90 + 5)},"
        f'c{rng.randrange(i // 90 + 5)},{rng.randrange(1, 99)},"{note}"\r\n'
        for i in range(9_000_000 // len(note))
    ]
    table = "type,problem,config,time_ms,note\r\n" + "".join(rows)
    box.write("t.csv", table)
    core = min(os.sched_getaffinity(0))
    alone = box.run(f"taskset -c {core} ctuner cover t.csv --json").stdout
    assert "fake" not in alone and box.run("ctuner cover t.csv --json").stdout == alone
    box.write("t.csv", table + "i8,p,c,fast\r\n")
    error = box.run("ctuner cover t.csv", status=2).stderr
    assert error.startswith(f"t.csv:{table.count(chr(10)) + 1}:8:")


def test_large_results_are_read_a_problem_at_a_time(box):
    rows = [({"A": a, "NOTE": "x" * 9000}, 1 + a % 7) for a in range(25)]
    run = results(*(problem({"N": n}, rows[n:]) for n in range(24)))
    run["problems"] *= 2
    text = box.write("large.json", run).read_text()
    piped = json.loads(box.run("cat large.json | ctuner cover - --json").stdout)
    assert len(text) > 4 << 20 and cover(box, "large.json") == piped["groups"]

    before, _, after = text.rpartition('"ok"')
    box.write("large.json", f'{before}"odd"{after}')
    error = box.run("ctuner cover large.json", status=2).stderr
    piped = box.run("cat large.json | ctuner cover -", status=2).stderr
    assert "unknown status 'odd'" in error and error.replace("large.json", "-") == piped
    box.write("large.json", before)
    box.run("ctuner cover large.json", status=2)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "q,c,fast\n", "", "t.csv:6:5"),
        (CLEAN + "q,c,-1\n", "", "negative"),
        (CLEAN + "q,,1\n", "", "no config"),
        ("problem,time_ms\np,1\n", "", "no column 'config'"),
        ("problem,config,time_ms\n", "", "no measurement"),
        (CLEAN, "--threshold 93", "--threshold"),
        (CLEAN, "-o ./t.csv", "would overwrite"),
        (CLEAN, "--k 0", "--k"),
        (CLEAN, "--time-limit 0", "--time-limit"),
        (CLEAN, "--thresholds 0.9,x", "--thresholds"),
        (CLEAN, "--group-by M", "has no 'M'"),
    ],
)
def test_bad_input(box, content, options, message):
    box.write("t.csv", content)
    assert message in box.run(f"ctuner cover t.csv {options}", status=2).stderr
