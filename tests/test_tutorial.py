"""Runs the commands of the tutorial, in order."""

import re

from sandbox import ROOT, work


def test_the_tutorial_works(box):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    output = ""
    for block in re.findall(r"```sh\n(.*?)```", page, re.S):
        output += box.run(["bash", "-ec", block.replace(" && ninja", "; ninja")]).output
    assert re.search(r"prints `(.*?)`", page)[1] in output
    problem = box.results()["problems"][0]
    assert {candidate["status"] for candidate in problem["candidates"]} == {"ok"}
    header = (box.dir / "tuned.h").read_text()
    for name, value in problem["best"]["config"].items():
        assert re.search(rf"#define {name} +{value}\b", header)
    assert (box.dir / "transpose.o").exists()
    assert work(box.ninja()) == (0, 0)
