"""A stand-in workload for pools, which logs when and where it runs."""

from itertools import pairwise

from servers import wait_for

# bench X DEVICE LOG: prints the time X, unless the lines of a test change $ms.
BENCH = """\
#!/bin/sh
ms=$1
echo "+ $2 $1 $SLURM_JOB_ID" >>"$3"
{lines}
echo "- $2 $1 $SLURM_JOB_ID" >>"$3"
echo "time: $ms"
"""

# For the lines of a test: holds this device until another is set aside.
AWAIT_ASIDE = "until [ -e .ctuner/run/aside-* ]; do sleep 0.02; done"


def workload(box, values, lines="", folder=".", **keys):
    """The first value is the baseline."""
    box.write(f"{folder}/bench", BENCH.format(lines=lines), executable=True)
    spec = {
        "backend": "command",
        "run": ["./bench", "{X}", "{device}", str(box.root / "calls.log")],
        "metric": {"regex": r"time: (\S+)"},
        "measure": {"warmup": 0, "samples": 1},
        "search": {"finalists": 1},
        "parameters": {"X": list(values)},
        "baseline": {"X": next(iter(values))},
    }
    box.write(f"{folder}/ctuner.json", spec | keys)


def calls(box):
    """The log's lines as lists of words: sign, device, X and any job."""
    log = box.root / "calls.log"
    return (
        [line.split() for line in log.read_text().splitlines()] if log.exists() else []
    )


def assert_no_overlap(lines):
    assert lines
    for first, second in pairwise(lines):
        assert first[0] != second[0], (first, second)


def statuses(problem):
    return {each["config"]["X"]: each["status"] for each in problem["candidates"]}


def await_no_process(box):
    wait_for(lambda: not box.processes(), "all processes to end")
