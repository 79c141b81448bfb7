"""Includes point one way, as docs/architecture.md shows."""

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
