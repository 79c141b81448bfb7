"""The folders keep to their jobs, as docs/architecture.md shows them."""

import re

import pytest
from sandbox import ROOT

MAY_INCLUDE = {
    "core/base": {"core/base"},
    "core": {"core"},
    "search": {"core", "search"},
    "backends": {"core", "backends"},
    "runtime": {"core", "search", "backends", "runtime"},
    "gen": {"core", "search", "backends", "gen"},
    "report": {"core", "search", "backends", "report"},
}
ONE_BACK_END = r"backends/(?!common/)\w+/"


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes(layer):
    files = list((ROOT / layer).rglob("*.[ch]"))
    assert files
    for file in files:
        for header in re.findall(r'^#include "(.*/.*)"', file.read_text(), re.M):
            assert header.startswith(tuple(MAY_INCLUDE[layer])), (file, header)
            if layer != "backends":
                assert not re.match(ONE_BACK_END, header), (file, header)


def test_only_backends_name_a_back_end():
    table = (ROOT / "backends" / "table.c").read_text()
    names = set(re.findall(r"&backend_(\w+)", table))
    assert {"c", "cuda"} <= names
    # "c" is also an option of rocMLIR's keys.
    words = "|".join(names - {"c"})
    named = re.compile(rf'\bbackend_({"|".join(names)})\b|"({words})(://|")')
    for layer in MAY_INCLUDE.keys() - {"backends"}:
        for file in (ROOT / layer).rglob("*.[ch]"):
            assert not named.findall(file.read_text()), file
