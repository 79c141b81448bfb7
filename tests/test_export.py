import csv
import io
import math
import random

import pytest
from pools import workload
from runs import problem, results
from stores import ask

STRICT = "-Wall -Wextra -Wshadow -pedantic -Werror"
HOSTILE = ['a "b', "*/ x /*", "x\n#error", "back\\", "??/", "é // c"]


def export(box, options, status=0):
    return box.run(f"ctuner export {options}", status=status)


def run_c(box, body, compiler="cc -std=c99"):
    source = '#include "t.h"\n#include "t.h"\n#include <stdio.h>\nint main(void) {\n'
    box.write("main.c", f"{source}{body}\nreturn 0; }}\n")
    return box.run(f"{compiler} {STRICT} main.c -o main && ./main").stdout


def test_header_has_the_macros_of_tuning(box):
    config = {"T": 4, "ORDER": "KIJ", "FAST": True, "X": 0.5, "C": 3, "n": 64}
    definition = {
        "parameters": {name: [value] for name, value in config.items()},
        "pass": {"C": "constexpr", "n": "none"},
        "defines": {"FIXED": "K // T"},
    }
    run = results(problem({"K": 32}, [(config, 1)]), definition=definition)
    box.write("out/results.json", run)
    export(box, "--format header -B out -o t.h")
    body = """#if !ORDER_KIJ\n#error\n#endif
        int n = MM_n; printf("%d %d %g %d %d %d", T, FAST, X, C, FIXED, n);"""
    assert run_c(box, body) == run_c(box, body, "c++ -x c++") == "4 1 0.5 3 8 64"

    stamp = (box.dir / "t.h").stat().st_mtime_ns
    run["problems"][0]["best"]["time_ms"] = 2
    box.write("out/results.json", run)
    export(box, "out/results.json -o t.h")
    assert (box.dir / "t.h").stat().st_mtime_ns == stamp


def test_text_stays_text_in_headers(box):
    config = {f"P{i}": text for i, text in enumerate(HOSTILE)}
    entry = problem({"label": "*/ x"}, [(config, 1)], device="*/\n#error")
    box.write("results.json", results(entry, name="1 odd*/name"))
    export(box, "--format header -o t.h")
    body = "".join(f"fputs({name}, stdout);" for name in config)
    assert run_c(box, body) == "".join(HOSTILE)

    entries = [
        problem({"int": text, "seq len": 1}, [({"class": text}, 1)], "*/")
        for text in HOSTILE
    ]
    box.write("results.json", results(*entries))
    export(box, "--format lookup --name k -o t.h")
    body = """int i; for (i = 0; i < K_CONFIG_COUNT; i++)
        fputs(k_lookup(k_tuned[i].problem.int_, 1)->class_, stdout);"""
    assert run_c(box, body) == run_c(box, body, "c++ -x c++") == "".join(HOSTILE)


def test_no_winner_is_exported_from_a_failure(box):
    lost = problem({"N": 1}, [({"T": 1}, None)])
    won = problem({"N": 2}, [({"T": 1}, 1)])
    box.write("t.h", "old")
    for run in (
        results(lost),
        results(won | {"error": "the reference failed"}),
        results(won, complete=False),
    ):
        box.write("results.json", run)
        export(box, "--format header -o t.h", status=1)
        assert (box.dir / "t.h").read_text() == "old"

    box.write("results.json", results(lost, won))
    done = export(box, "--format header")
    assert "N=1 has no winner" in done.stderr and "mm_lookup" in done.stdout


def test_choosing_a_problem_and_a_device(box):
    entries = [
        problem({"N": n}, [({"T": n * t}, 1)], device)
        for n in (1, 2)
        for device, t in (("A100", 10), ("A1000", 100))
    ]
    box.write("results.json", results(*entries))
    assert "--device" in export(box, "--format header", status=2).stderr
    assert "mm_lookup" in export(box, "--format header --device A100").stdout
    chosen = export(box, "--format header --device A100 --problem N=2")
    assert "#define T 20\n" in chosen.stdout
    export(box, "--format header --problem N=3", status=2)
    assert "lookup, csv" in export(box, "--format pdf", status=2).stderr
    assert "overwrite" in export(box, "--format csv -o results.json", status=2).stderr


def test_two_kinds_of_one_name_stay_apart(box):
    name = ask(box, "devices --backend command")["devices"][0]["name"]
    lines = "[ $2 != odd ] || ms=$((10 - ms))"
    keys = {"devices": ["cpu", "odd"], "device_kind": {"odd": name}}
    workload(box, [2, 1, 3], lines, problems=[{"N": 1}], **keys)
    devices = [entry["device"] for entry in box.tune()["problems"]]
    assert all(device.startswith(f"{name} (") for device in devices)
    assert "--device" in export(box, "--format header", status=2).stderr
    for device, winner in zip(devices, (1, 3), strict=True):
        argv = ["ctuner", "export", "--format=header", "--device", device]
        assert f"#define X {winner}\n" in box.run(argv).stdout
    groups = ask(box, "cover")["groups"]
    assert [group["configs"] for group in groups] == [[{"X": 1}], [{"X": 3}]]
    assert [p["winners"] for p in ask(box, "audit . .")["problems"]] == ["same"] * 2


def test_csv(box):
    times = [({"T": -1, "S": "=1+2"}, 2.5), ({"T": 2, "S": 'a,"b"\nc'}, None)]
    box.write("results.json", results(problem({"status": 7}, times, "@gpu")))
    rows = list(csv.reader(io.StringIO(export(box, "--format csv").stdout)))
    assert rows == [
        ["T", "S", "time_ms", "status", "best", "device", "problem.status", "detail"],
        ["-1", "'=1+2", "2.5", "ok", "true", "'@gpu", "7", ""],
        ["2", 'a,"b"\nc', "", "run_failed", "false", "'@gpu", "7", "crash"],
    ]
    assert len(export(box, "--format csv --winners").stdout.splitlines()) == 2


def divisors(n):
    if n < 1:
        raise ValueError
    return [d for d in range(1, n + 1) if n % d == 0]


FUNCTIONS = {
    "divisors": divisors,
    "pow2": lambda low, high: [2**i for i in range(20) if low <= 2**i <= high],
    "ceil_div": lambda a, b: -(-a // b),
    **{name: getattr(math, name) for name in "ceil floor log2 sqrt gcd prod".split()},
}

RULES = [
    "M % T == 0 and T <= N",
    "T in divisors(M)",
    "T in [b for b in pow2(2, 64) if b <= N if M % b]",
    "T in [2 * d for d in divisors(N)] + [1]",
    "T not in range(2, M, 2) or T in range(N, 0, -3)",
    "T in pow2(M, N)",
    "(T, M % 2) in [(1, 0), (2, 1), (N, 1)]",
    "M // (N - T) > -2",
    "N == T or M % (N - T) < 1",
    "(M - 20) // T % 3 == 1",
    "N / 9 < T < M / 4",
    "ceil_div(M, T) >= floor(N / 7) + ceil(-M / 9)",
    "M & (T - 1) == 0 or (N | T) ^ M > 30",
    "(M << 2) >> T > ~N + 30",
    "T ** 2 <= M or 2 ** -T * N >= 3 or M ** 0.5 > 5.1",
    "log2(M) >= T or sqrt(N) == T",
    "min(M, N, 9) > max(T, abs(M - N))",
    "round(M / 2) % 2 == int(N / T) % 2",
    "gcd(M, N) >= T",
    "len(divisors(M)) > T",
    "max(d for d in divisors(M) if d < N) >= T",
    "divisors(M)[-2] > T",
    "[M, N, 3][T % 3] > 10",
    "sum(x * y for x in divisors(M) for y in [T, N] if x < y) > prod([M, T])",
    "any(M % d == 0 for d in [T + 1, N]) and all(a < b for a, b in [(T, M), (1, N)])",
    "T in ([1, 2] if M > 10 else divisors(N))",
    "(M if M > N else N) > 4 * T",
    "(M % T or N) > 3",
    "not (M > 9) + (N > 9) == T",
    "dtype == 'f16' and T > 2 or dtype not in ('f16', 'x') and M > T",
    "AREA < 200",
]


def holds(rule, **values):
    values["AREA"] = values["M"] * values["N"] // values["T"]
    try:
        return bool(eval(rule, FUNCTIONS | values))
    except (ArithmeticError, ValueError, IndexError):
        return False


def test_translated_rules_agree_with_python(box):
    tiles = [1, 2, 4, 6]
    rng = random.Random(3)
    asked = [
        (rng.randint(1, 36), rng.randint(1, 24), rng.choice(["f16", "i8"]))
        for _ in range(150)
    ]
    entries = [problem({"M": t, "N": 1, "dtype": "f"}, [({"T": t}, 1)]) for t in tiles]
    includes, body = "", ""
    for i, rule in enumerate(RULES):
        definition = {
            "parameters": {"T": tiles},
            "derived": {"AREA": "M * N // T"},
            "constraints": [rule],
        }
        box.write("results.json", results(*entries, definition=definition))
        assert not export(box, f"--format lookup --name r{i} -o r{i}.h").stderr, rule
        includes += f'#include "r{i}.h"\n'
        body += f"""for (i = 0; i < {len(asked)} * 4; i++) {{
            struct r{i}_problem p = {{q[i / 4].M, q[i / 4].N, q[i / 4].dtype}};
            putchar('0' + r{i}_valid(i % 4, &p));
        }} puts("");\n"""
    box.write("t.h", includes)
    rows = ", ".join(f'{{{m}, {n}, "{dtype}"}}' for m, n, dtype in asked)
    body = f"struct r0_problem q[] = {{{rows}}}; int i;\n{body}"
    lines = run_c(box, body).split()
    assert lines == run_c(box, body, "c++ -x c++").split()
    for rule, line in zip(RULES, lines, strict=True):
        wanted = "".join(
            str(int(holds(rule, M=m, N=n, dtype=dtype, T=t)))
            for m, n, dtype in asked
            for t in tiles
        )
        assert line == wanted, rule
        assert set(wanted) == {"0", "1"}, rule


def test_lookup_gives_the_nearest_valid_winner(box):
    definition = {"parameters": {"T": "divisors(K)"}, "constraints": ["T <= cores"]}
    entries = [
        problem({"K": k, "t": t}, [({"T": tile}, 1)], device_info={"cores": 64})
        for k, t, tile in [(6, "a", 3), (64, "a", 32), (4096, "a", 64), (90, "b", 2)]
    ]
    box.write("results.json", results(*entries, definition=definition))
    export(box, "--format header -o t.h")
    asked = {64: 32, 4096: 64, 128: 32, 1024: 64, 4128: 32, 4098: 3, 100: 2, 7: 0}
    body = "const struct mm_config *c;" + "".join(
        f'c = mm_lookup({k}, "a"); printf("%d ", c ? c->T : 0);' for k in asked
    )
    assert list(map(int, run_c(box, body).split())) == list(asked.values())
    assert "#include" not in (box.dir / "t.h").read_text()


@pytest.mark.parametrize("rule", ["T in divisors(K)[1:]", "'f' in t"])
def test_a_rule_without_translation_serves_only_tuned_problems(box, rule):
    definition = {"parameters": {"T": [2]}, "constraints": [rule]}
    entries = [problem({"K": k, "t": "f"}, [({"T": 2}, 1)]) for k in (4, 8)]
    box.write("results.json", results(*entries, definition=definition))
    assert rule in export(box, "--format lookup -o t.h").stderr
    body = 'printf("%d %d", mm_lookup(8, "f")->T, !mm_lookup(6, "f"));'
    assert run_c(box, body) == "2 1"
