"""The spec and ctuner-gen's options: what they mean, and how they are refused."""

import json

import pytest
from sandbox import BUILD

SPEC = {
    "backend": "c",
    "source": "k.c",
    "kernel": "k",
    "flags": ["-O2"],
    "problems": [{"M": 8, "N": 12}],
    "parameters": {"A": [1, 2, 3, 4], "B": "divisors(N)", "ORDER": ["IJ", "JI"]},
    "arguments": [
        {"name": "y", "type": "f32", "size": "M * N", "role": "out"},
        {"name": "n", "type": "i32", "value": "N"},
    ],
}
ONE = {"A": 1, "B": 2, "ORDER": "IJ"}
TWO = {"A": 9, "B": 3, "ORDER": "JI"}


@pytest.fixture(autouse=True)
def kernel(box):
    box.write("k.c", "void k(float *y, int n) { y[0] = n; }\n")
    box.write("k.cu", "__global__ void k(float *y, int n) { y[0] = n; }\n")
    box.spec(SPEC)


def dump(box, *options, **env):
    return json.loads(box.run([BUILD / "tests/spec_dump", *options], **env).stdout)


def stage(box, *options):
    return dump(box, *options)["stages"][0]


def count(box, *options):
    return box.run(["ctuner-gen", "--count", *options]).stdout.strip()


def refusal(box, *options):
    done = box.run(["ctuner-gen", *options], status=2)
    assert not (box.dir / "build.ninja").exists()
    return done.stderr


def argument(**keys):
    return {"arguments": [{"name": "y", "type": "f32", "size": 4, **keys}]}


TYPED = """// a "comment"
{ /* another, { */ "backend": "c", "name": "a // b /* c */ é",
  "source": "k.c", "kernel": "k", // "flags": [
  "parameters": {"A": [1, 2, /* 3, */ ],},
}"""


@pytest.mark.parametrize(
    "content",
    [
        TYPED,
        "\ufeff" + TYPED.replace("\n", "\r\n"),
        TYPED.replace("\n", "\r").encode("utf-16"),
        TYPED.replace("\n ", "\n\u00a0").encode("cp1252"),
    ],
    ids=["typed", "windows", "utf-16", "pasted"],
)
def test_json_as_people_type_it(box, content):
    box.write("ctuner.json", content)
    loaded = stage(box)
    assert loaded["name"] == "a // b /* c */ é"
    assert loaded["space"]["parameters"] == {"A": [1, 2]}


@pytest.mark.parametrize(
    "text, place, cause",
    [
        ('{"a": 1\n "b": 2}', "1:8", "a comma is missing"),
        ('{"a": 1,\n "a": 2}', "2:2", "appears twice"),
        ("{'a': 1}", "1:2", "double quotes"),
        ("{\u201ca\u201d: 1}", "1:2", "straight quotes"),
        ("{a: 1}", "1:2", "double quotes"),
        ('{"a": True}', "1:7", "true, false and null"),
        ('{"a": 4 * 2}', "1:9", "expression goes in double quotes"),
        ('{"a": "\\d+"}', "1:8", "for a backslash"),
        ('{"a": "x\n"}', "1:7", "does not end on its line"),
        ('{"a": "\\u0000"}', "1:8", "NUL"),
        ('{"a": 1e999}', "1:7", "too large"),
        ('{"a": [1,,2]}', "1:10", "expected a value"),
        ('{"a": [1', "1:7", "never closed"),
        ("# note\n{}", "1:1", "a comment starts with //"),
        ("{} /* x", "1:4", "never ends"),
        ("{}\n{}", "2:1", "follows the end"),
        ("[1]", "1:1", "a spec is an object"),
        pytest.param("[" * 100_000, "1:65", "limit of 64", id="deep"),
    ],
)
def test_a_syntax_error_has_a_place_and_a_cause(box, text, place, cause):
    box.write("ctuner.json", text)
    message = refusal(box)
    assert f"ctuner.json:{place}: error:" in message and cause in message


@pytest.mark.parametrize(
    "keys, culprit, cause",
    [
        ({"paramters": {}}, '"paramters"', "did you mean 'parameters'?"),
        ({"search": {"budjet": 1}}, '"budjet"', "did you mean 'budget'?"),
        ({"backend": "cdua"}, '"cdua"', "cuda"),
        ({"grid": [1]}, '"grid"', "the 'c' back end takes none"),
        ({"top": 3}, '"top"', "cannot stand at the top"),
        ({"constraints": ["A * Q < 4"]}, "Q < 4", "unknown name 'Q'"),
        ({"flags": ["-O{LEVEL}"]}, "LEVEL}", "LEVEL"),
        ({"parameters": {"A": []}}, "[]", "no values"),
        ({"parameters": {"A": [None]}}, "null", "not null"),
        ({"parameters": {"M": [1]}}, '"M": [', "already names"),
        ({"parameters": {"a-b": [1]}}, '"a-b"', "cannot be a name"),
        ({"baseline": {**ONE, "AA": 1}}, '"AA"', "unknown parameter 'AA'"),
        ({"baseline": {"A": 1, "B": 1}}, "{", "lacks the parameter 'ORDER'"),
        ({"pass": {"A": "macro"}}, '"macro"', "define, constexpr, none"),
        ({"defines": {"A": 1}}, '"A": 1', "is a parameter"),
        ({"problems": []}, "[]", "no problems"),
        ({"problems": "gone.csv"}, '"gone.csv"', "gone.csv"),
        ({"search": {"budget": 0}}, "0", "1 or more"),
        ({"search": {"budget": -1}}, "-1", "1 or more"),
        ({"search": {"budget": "abc"}}, '"abc"', "1 or more"),
        ({"search": {"budget": 2.5}}, "2.5", "whole number"),
        ({"timeouts": {"run": 0}}, "0", "above 0"),
        ({"tolerance": {"relative": -1}}, "-1", "negative"),
        ({"measure": {"samples": 0}}, "0", "from 1 to"),
        (argument(type="f23"), '"f23"', "f32"),
        (argument(value=1), "{", "either a 'size'"),
        (argument(role="output"), '"output"', "cannot be 'output'"),
        (argument(fill="randm"), '"randm"', "'fill' must be"),
        (argument(symbol="s"), '"symbol"', "no device variables"),
        ({"reference": {"files": {"n": "n.npy"}}}, '"n"', "no output"),
        ({"reference": {"per": ["Z"]}}, '"Z"', "unknown parameter"),
        ({"launches": [{"arguments": ["x"]}]}, '"x"', "unknown argument"),
        ({"space": "quick"}, '"quick"', "unknown space"),
        ({"stages": [{"name": "x"}]}, "{", "'top' is missing"),
        ({"parameters": {f"P{i}": [1] for i in range(257)}}, "{", "limit of 256"),
    ],
)
def test_a_bad_key_is_pointed_at(box, keys, culprit, cause):
    lines = box.spec(SPEC, **keys).read_text().splitlines()
    message = refusal(box)
    _, line, column = message.split(": error:")[0].split(":")
    at = lines[int(line) - 1][int(column) - 1 :]
    assert at.lstrip("{").startswith(culprit) or at.startswith(culprit), message
    assert cause in message


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--budget=0", "--budget must be"),
        ("--budget=-1", "--budget must be"),
        ("--budget=abc", "not 'abc'"),
        ("--budget=101%", "share"),
        ("--seed=-1", "--seed must be"),
        ("--strategy=best", "grid, random, genetic or model"),
        ("--time-limit=nan", "--time-limit must be"),
        ("--set=A", "NAME=VALUES"),
        ("--set=A=", "no values"),
        ("--set=A=1..4", "range(1, 5)"),
        ("--set=A=1,2-4", "range(1, 5)"),
        ("--set=ORDR=IJ", "did you mean 'ORDER'?"),
        ("--where=Q>1", "unknown name 'Q'"),
        ("--space=quick", "no space 'quick'"),
        ("--problems=gone.csv", "gone.csv"),
        ("--devices=,", "no device"),
        ("--bugdet=3", "--budget"),
        ("gone.json", "gone.json: no such file"),
        ("ctuner.json ctuner.json", "give one spec"),
    ],
)
def test_a_bad_option_is_bad_usage(box, options, cause):
    assert cause in refusal(box, *options.split())


@pytest.mark.parametrize(
    "setting, values",
    [
        ("A=4,8", [4, 8]),
        ("A=7", [7]),
        ("A = 0.5, -1", [0.5, -1]),
        ("A=pow2(2, 8)", [2, 4, 8]),
        ("A=[x * x for x in (1, 2)]", [1, 4]),
        ("A=2 * 3, 2 ** 3", [6, 8]),
        ("A=N,1", "[N,1]"),
        ("ORDER=JI,N,-O2", ["JI", "N", "-O2"]),
        ("ORDER='a,b'", ["a,b"]),
    ],
)
def test_set_takes_a_list_or_an_expression(box, setting, values):
    name = setting.split("=")[0].strip()
    assert stage(box, "--set", setting)["space"]["parameters"][name] == values


@pytest.mark.parametrize("values", ["N-9", "N%9", "3<<0", "N&1|3", "0x3", "~-4"])
def test_set_takes_any_operator(box, values):
    assert count(box, "--set", f"A={values}", "--where", "A == 3") == "12 raw, 12 valid"


def test_a_listed_value_is_spelled_as_its_parameter_has_it(box):
    parameters = {"A": "range(9999)", "B": ["16", 16, "32", 0.5]}
    configs = [{"A": 9000.0, "B": 16}, {"A": 9000, "B": 16.0}, {"A": 2.0, "B": 32}]
    box.spec(SPEC, parameters=parameters, configs=configs)
    listed = json.dumps(stage(box)["space"]["configs"])
    assert listed == '[{"A": 9000, "B": 16}, {"A": 2, "B": "32"}]'


def test_a_kernel_in_place_of_a_spec(box):
    box.write("k.c", "void k(void) {}")
    assert "ctuner init" in refusal(box, "k.c")


@pytest.mark.parametrize("text", ["subninja a\n", "# By hand\n" * 9])
def test_anothers_manifest_is_not_replaced(box, text):
    box.spec(backend="command", run=["true"], parameters={"A": [1]})
    manifest = box.write("build.ninja", text)
    assert "-B" in box.run("ctuner-gen", status=2).stderr
    assert manifest.read_text() == text


def test_count_follows_set_and_where(box):
    assert count(box) == "48 raw, 48 valid"
    assert count(box, "--set", "ORDER=IJ", "--where", "A < B") == "24 raw, 14 valid"


def test_the_strategy_follows_from_the_limits(box):
    def search(*options):
        return stage(box, *options)["search"]

    assert (search()["strategy"], search()["finalists"]) == ("grid", 8)
    for limit in "--budget=5", "--budget=0.1%", "--patience=3", "--time-limit=9":
        assert search(limit)["strategy"] == "model"
    assert search("--time-limit=2m")["time_limit"] == 120
    box.spec(SPEC, search={"strategy": "grid", "budget": 7, "first": [ONE, ONE]})
    chosen = search("--budget", "5%")
    assert (chosen["strategy"], chosen["budget"], chosen["share"]) == ("grid", 0, 0.05)
    assert chosen["first"] == 1


def test_devices_and_shared_caches(box):
    box.spec(SPEC, devices="cpu://1")
    assert stage(box)["devices"] == ["cpu://1"]
    for options in (
        ["--devices", "cpu://0-1,4,cpu://2"],
        ["--devices=cpu://0-1,4", "--devices", "cpu://2", "--devices=cpu://2"],
        ["--devices=cpu://0-1,4,--devices=cpu://2"],
    ):
        assert stage(box, *options)["devices"] == ["cpu://0-1,4", "cpu://2"]
    loaded = dump(box, "--shared-cache", "a", CTUNER_SHARED_CACHE="b::c")
    assert loaded["shared_caches"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "name, content",
    [
        ("p.csv", "M,N\n1,12\n11,2\n1,12\n"),
        ("p.csv", "\ufeffMy shapes, final\r\n\r\n n ; m \r\n12;1\r\n2;11\r\n"),
        ("p.tsv", "\tM\tN\n0\t1\t12\n1\t11\t2\n".encode("utf-16")),
        ("p.json", '[{"M": 1, "N": 12}, {"N": 2, "M": 11}, {"N": 12, "M": 1},]'),
        ("p.txt", '// shapes\n{"problems": [{"M": 1, "N": 12}, {"M": 11, "N": 2}]}'),
    ],
)
def test_problems_from_a_file(box, name, content):
    wanted = [{"M": 1, "N": 12}, {"M": 11, "N": 2}]
    box.write(f"sub/{name}", content)
    box.write("sub/k.c", "")
    box.write("sub/ctuner.json", {**SPEC, "problems": name})
    assert stage(box, "--problems", f"sub/{name}")["problems"] == wanted
    assert stage(box, "sub")["problems"] == wanted
    assert stage(box, "sub", "--problems", f"sub/{name}")["problems"] == wanted


@pytest.mark.parametrize("cell", ["", "NaN", "#DIV/0!"])
def test_a_problem_without_a_needed_value_is_pointed_at(box, cell):
    box.write("p.csv", f"M,N,note\n1,2,\n3,{cell},x\n")
    message = refusal(box, "--problems", "p.csv")
    assert "p.csv:3:3: error: this row has no value for 'N'" in message


@pytest.mark.parametrize("cell", ["about 5", "(ms)", "-", "\uff15"])
def test_a_remark_among_numbers_is_pointed_at(box, cell):
    box.write("p.csv", f"M,N,note\n1,{cell},3\n3,4,see above\n")
    message = refusal(box, "--problems", "p.csv")
    assert f"p.csv:2:3: error: '{cell}' is no number" in message


def test_named_spaces_overlay_the_common_one(box):
    spaces = {
        "full": {"constraints": ["B > 2"]},
        "wide": {"parameters": {"A": "range(1, 11)", "X": [0, 1]}},
    }
    box.spec(SPEC, constraints=["A > 1"], spaces=spaces, space="full")
    assert count(box) == "48 raw, 24 valid"
    assert count(box, "--space", "wide") == "240 raw, 216 valid"


@pytest.mark.parametrize(
    "name, content",
    [
        ("q.json", [ONE, TWO, ONE]),
        ("q.json", {"groups": [{"configs": [ONE]}, {"configs": [TWO, ONE]}]}),
        ("q.json", ["A=1 B=2 ORDER=IJ", "A=9,B=3,ORDER=JI"]),
        ("q.json", {"problems": [{"best": {"config": c}} for c in (ONE, TWO)]}),
        ("q.csv", "order;a;b;time_ms\nIJ;1;2;0,5\nJI;9;3;0,25\n"),
    ],
)
def test_a_space_may_be_a_list(box, name, content):
    box.write(name, content)
    box.spec(SPEC, spaces={"quick": {"configs": name}})
    assert stage(box, "--space", "quick")["space"]["configs"] == [ONE, TWO]
    assert count(box, "--space", "quick", "--set", "A=9").endswith(" 1 valid")


def test_a_parameter_with_one_value_may_be_omitted(box):
    box.spec(SPEC, parameters={"A": [1, 2], "B": 5}, baseline={"A": 2})
    assert stage(box, "--set", "B=6,7")["baseline"] == {"A": 2, "B": 5}


def test_a_reference_inherits_only_under_the_same_back_end(box):
    constant = {"name": "f", "type": "f32", "size": 3, "symbol": "f", "passed": False}
    gpu = {**SPEC, "backend": "cuda", "source": "k.cu", "defines": {"X": 1, "Y": 2}}
    gpu |= {"block": ["A"], "grid": ["M"], "arguments": [*SPEC["arguments"], constant]}
    box.spec(gpu, reference={"kernel": "plain", "grid": [1], "defines": {"X": 3}})
    assert stage(box)["reference"] == {
        "backend": "cuda",
        "source": ["k.cu"],
        "flags": ["-O2"],
        "defines": {"X": "3", "Y": "2"},
        "launches": [
            {"kernel": "plain", "block": "A", "grid": "1", "arguments": ["y", "n"]}
        ],
    }
    box.spec(gpu, reference={"backend": "c", "source": "k.c"})
    assert stage(box)["reference"] == {
        "backend": "c",
        "source": ["k.c"],
        "flags": [],
        "defines": {},
        "launches": [
            {"kernel": "k", "block": None, "grid": None, "arguments": ["y", "n", "f"]}
        ],
    }


def test_a_later_stage_overrides_the_first(box):
    later = {"name": "big", "top": 3, "flags": ["-O3"], "timeouts": {"run": 60}}
    box.spec(SPEC, timeouts={"compile": 5}, search={"budget": 9}, stages=[later])
    first, second = dump(box, "--set", "A=7")["stages"]
    assert (first["top"], first["run_timeout"]) == (0, 10)
    assert (second["name"], second["top"]) == ("big", 3)
    assert (second["compile_timeout"], second["run_timeout"]) == (5, 60)
    assert second["code"] == {**first["code"], "flags": ["-O3"]}
    assert second["space"] == first["space"]
    assert second["search"]["budget"] == 0
