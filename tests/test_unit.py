"""Runs each cmocka program."""

import pytest
from sandbox import BUILD, ROOT

PROGRAMS = sorted(path.stem for path in (ROOT / "tests" / "unit").glob("*.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(box, name):
    assert "PASSED" in box.run([BUILD / "tests" / name]).output
