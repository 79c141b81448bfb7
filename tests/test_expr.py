"""The expression language, against Python itself."""

import json
import random

import pytest
from python_oracle import Maker, compiled, evaluate
from sandbox import BUILD

NAMES = {"A": 7, "B": -3, "X": 2.5, "S": "ab", "D": 14}


def answers(box, lines):
    box.write("lines", "\n".join(lines))
    output = box.run([BUILD / "tests" / "evaluate", "lines"]).stdout
    return [json.loads(line) for line in output.split("\n")[:-1]]


def tagged(value):
    content = map(tagged, value) if isinstance(value, (list, tuple)) else [value]
    return [type(value).__name__, *content]


def compare_with_python(box, lines):
    """Returns how many of the lines have a value."""
    valued = 0
    for line, got in zip(lines, answers(box, lines), strict=True):
        want = evaluate(compiled(line), NAMES)
        assert (None if "error" in got else got) == (
            None if want is None else tagged(want)
        ), f"{line}\n{got}"
        valued += want is not None
    return valued


def test_random_expressions_equal_pythons(box):
    rng = random.Random(1)
    maker = Maker(rng, "ABXD")
    makers = [maker.number, maker.number, maker.items]
    lines = [rng.choice(makers)(rng.randint(1, 3)) for _ in range(5000)]
    assert 2500 < compare_with_python(box, lines) < 4900


def test_arithmetic_at_the_edges_equals_pythons(box):
    numbers = "0 1 -1 2 -7 3 0.1 -2.5 True 9007199254740993 9007199254740992.0"
    numbers += " 9223372036854775807 -9223372036854775807-1 1e308"
    operands = [f"({number})" for number in numbers.split()]
    operators = "+ - * / // % & | ^ >> < == >=".split()
    lines = [f"{a} {op} {b}" for a in operands for op in operators for b in operands]
    counts = ["0", "1", "62", "63", "64", "-1"]
    lines += [f"{a}{op}{n}" for a in operands for op in ["**", "<<"] for n in counts]
    assert compare_with_python(box, lines) > 2000


def test_syntax_equals_pythons(box):
    lines = """-2 ** 2; 2 ** 3 ** 2; 2 ** -1; not 1 == 2; 1 < 2 < 3 > 0; (1 < 2) < 2
        1 | 2 == 3; 1 + 2 << 3; 1 if 0 else 2 if 0 else 3; 0 or 5; 0 and 1 // 0
        1, 2; (1,); (); [1, 2,]; 1.; .5e1; 0b101 + 0o17; 'a' + "b" == S; S * 2
        'a' in S; S[-1]; len('é€'); 'héllo'[1:4]; [c for c in S]; 'a' < 'b'
        S == 1; S in ['ab', 1]; 'it\\'s'; [(a, b) for a in [1, 2] for b in range(a)]
        [a * b for a, b in zip([1, 2], [3, 4])]; sum(i for i in range(5) if i % 2)
        [A for A in range(A)][-1] + A; [[i] * i for i in (1, 2)]; max('b', 'a')
        (1, 2) in [(1, 2)]; [1] == (1,); A in {7, 8}; round(2.5); pow(2, 10)
        sorted([2, 1.0, 1, True]); range(8 / 2); sqrt(2); min([3], [2, 9])"""
    lines = [part.strip() for line in lines.split("\n") for part in line.split(";")]
    assert compare_with_python(box, lines) == len(lines)


def test_our_own_spellings_and_placeholders(box):
    cases = {
        "A > 1 && !(B > 0) || false": True,
        "math.ceil(X) + prod([2, 3])": 9,
        "len(divisors(2 ** 40 * 3))": 82,
        "A\u00a0+ 1": 8,
        "$-DT={A} {X}{S} {D}": "-DT=7 2.5ab 14",
        "${{A}} {{{A}}}": "{A} {7}",
        "${artifact}": "{A}.so",
        "$awk '{print $1}' [0-9]{2}": "awk '{print $1}' [0-9]{2}",
    }
    assert answers(box, list(cases)) == [tagged(value) for value in cases.values()]


ERRORS = [
    ("A * TILE", 5, "unknown name 'TILE'"),
    ("devisors(A)", 1, "did you mean 'divisors'"),
    ("A +", 4, "expected a value"),
    ("(A", 3, "expected ')'"),
    ("A B", 3, "expected an operator"),
    ("A = 1", 3, "write '=='"),
    ("A ? 1 : 2", 3, "if condition else"),
    ("4k", 1, "not a number"),
    ("010", 1, "leading zero"),
    ("'abc", 1, "no closing quote"),
    ("", 1, "empty"),
    ("1 + A // (B + 3)", 7, "division by zero"),
    ("2 ** 63", 3, "overflow"),
    ("99999999999999999999", 1, "overflow"),
    ("S + 1", 3, "a string and an integer"),
    ("pow2(4)", 1, "takes 2 arguments, not 1"),
    ("range(X)", 1, "whole number"),
    ("[1][1]", 4, "out of range"),
    ("cores", 1, "not known for this device"),
    ("$a{Q}", 4, "unknown name 'Q'"),
]


def test_errors_point_at_their_cause(box):
    got = answers(box, [line for line, _, _ in ERRORS])
    for (line, column, cause), answer in zip(ERRORS, got, strict=True):
        assert f"line:1:{column}:" in answer["error"], line
        assert cause in answer["error"], line


@pytest.mark.parametrize("escape", ["", r"\t", r"\"\u00e9\ud83d\ude00\" != 1 and "])
def test_a_column_counts_the_escapes_of_json(box, escape):
    line = f' "constraints": ["{escape}A < WRONG"]}}]'
    box.write("spaces.json", '[{"parameters": {"A": [1]},\n' + line)
    output = box.run([BUILD / "tests" / "list_space", "spaces.json", "count"]).stdout
    assert f"spaces.json:2:{line.index('WRONG') + 1}:" in output
