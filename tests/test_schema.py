"""Keeps the JSON Schema and the reference in step with the parser."""

import json
import re

import jsonschema
import pytest
from jsonc import parse_jsonc, read_jsonc
from sandbox import ROOT

SCHEMA = json.loads((ROOT / "schema" / "ctuner.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
DEFS = SCHEMA["$defs"]
STAGE = DEFS["stage"]["properties"]
ARGUMENT = DEFS["argument"]["properties"]
BACKENDS = DEFS["code"]["properties"]["backend"]["enum"]
EXAMPLES = sorted(
    str(path.relative_to(ROOT))
    for path in (ROOT / "examples").glob("*/*.json")
    if '"backend"' in path.read_text() and path.name != "results.json"
)

# A key or a word so strange that the parser lists all that it knows.
ODD = "qqqqqqqqqqqqqqqq"
PROBE = {ODD: 0}
GPU = {"backend": "cuda", "source": "k.cu", "kernel": "k", "parameters": {"A": [1]}}
COMMAND = {"backend": "command", "run": ["true"], "parameters": {"A": [1]}}


def known(box, spec):
    box.spec(spec)
    message = box.run("ctuner-gen", status=2).stderr
    return set(re.search(r"known(?: here)?: (.*)", message)[1].split(", "))


def keys(schema):
    inherited = keys(DEFS[schema["$ref"].split("/")[-1]]) if "$ref" in schema else set()
    return inherited | set(schema.get("properties", {}))


def buffer(**more):
    return {**GPU, "arguments": [{"type": "f32", "size": 1, **more}]}


def test_the_schema_is_one():
    VALIDATOR.check_schema(SCHEMA)
    assert VALIDATOR.is_valid(GPU) and VALIDATOR.is_valid(COMMAND)
    for bad in {**GPU, **PROBE}, buffer(value=1), {**GPU, "search": {"budget": 0}}:
        assert not VALIDATOR.is_valid(bad)


def test_the_top_level_has_the_parsers_keys(box):
    assert known(box, {"backend": ODD}) == set(BACKENDS)
    parsed = [known(box, {"backend": name, **PROBE}) for name in BACKENDS]
    assert set().union(*parsed) == keys(SCHEMA)


def test_a_stage_has_the_parsers_keys(box):
    parsed = [
        known(box, {**COMMAND, "stages": [{"backend": name, **PROBE}]})
        for name in BACKENDS
    ]
    assert set().union(*parsed) == keys(SCHEMA["properties"]["stages"]["items"])


@pytest.mark.parametrize(
    "spec, schema",
    [
        *[({**GPU, k: PROBE}, STAGE[k]) for k in ("search", "measure", "timeouts")],
        *[({**GPU, k: PROBE}, STAGE[k]) for k in ("tolerance", "reference")],
        ({**COMMAND, "metric": PROBE}, STAGE["metric"]),
        ({**GPU, "launches": [PROBE]}, DEFS["launch"]),
        (buffer(**PROBE), DEFS["argument"]),
        (buffer(fill=PROBE), ARGUMENT["fill"]["anyOf"][2]),
        (
            {**GPU, "spaces": {"s": PROBE}},
            SCHEMA["properties"]["spaces"]["additionalProperties"],
        ),
    ],
)
def test_an_inner_object_has_the_parsers_keys(box, spec, schema):
    assert known(box, spec) == keys(schema)


@pytest.mark.parametrize(
    "spec, schema",
    [
        (buffer(type=ODD), ARGUMENT["type"]["anyOf"][0]),
        (buffer(role=ODD), ARGUMENT["role"]),
        (buffer(check=ODD), ARGUMENT["check"]),
        ({**GPU, "pass": {"A": ODD}}, STAGE["pass"]["additionalProperties"]),
        ({**GPU, "measure": {"cache": ODD}}, STAGE["measure"]["properties"]["cache"]),
    ],
)
def test_a_choice_has_the_parsers_words(box, spec, schema):
    assert known(box, spec) == set(schema["enum"])


@pytest.mark.parametrize("path", EXAMPLES)
def test_an_example_is_valid(path):
    VALIDATOR.validate(read_jsonc(ROOT / path))


def test_the_reference_has_every_common_key_and_a_valid_spec(box):
    page = (ROOT / "docs" / "spec.md").read_text()
    inner = [DEFS["argument"], DEFS["launch"], STAGE["search"], STAGE["measure"]]
    for key in known(box, {**GPU, **PROBE}).union(*map(keys, inner)):
        assert f"`{key}`" in page
    VALIDATOR.validate(parse_jsonc(re.search(r"```jsonc\n(.*?)```", page, re.S)[1]))
