"""What the command back end and OpenTuner add to each candidate.

Both run a program that only prints a time, once for each candidate. The overhead
is a tuner's wall time, less that of starting the same programs in a bare loop.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import opentuner

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from sandbox import Sandbox

PROGRAM = (
    '#include <stdio.h>\nint main(int n, char **v) { printf("time: %s\\n", v[1]); }'
)
METRIC = r"time: (\S+)"
# So many values that OpenTuner's random picks hardly ever repeat.
VALUES = 10**9
# Candidates between its commits; it has the best of these.
BATCHES = (32, 256)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def bare(program: Path, values: list[int]) -> float:
    """Milliseconds for one start of the program."""
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]

    def loop() -> None:
        for value in values:
            argv = [program, str(value)]
            os.waitpid(os.posix_spawn(program, argv, {}, file_actions=silence), 0)

    return seconds(loop) * 1000 / len(values)


def ctuner(program: Path, values: list[int]) -> float:
    """Milliseconds a candidate, with the plan, the race and the results."""
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder))
        box.spec(
            backend="command",
            run=[str(program), "{X}"],
            metric={"regex": METRIC},
            measure={"warmup": 0, "samples": 1},
            parameters={"X": values},
        )
        took = seconds(lambda: box.run("ctuner-gen && ninja"))
        results = box.results()
    assert results["work"]["timed"] == len(values)
    assert results["problems"][0]["best"]["config"] == {"X": min(values)}
    return took * 1000 / len(values)


def peer(program: Path, count: int, batch: int) -> float:
    """The same for OpenTuner, with its cheapest search and its database in memory."""
    calls = []

    class Tuner(opentuner.MeasurementInterface):
        def manipulator(self) -> opentuner.ConfigurationManipulator:
            space = opentuner.ConfigurationManipulator()
            space.add_parameter(opentuner.IntegerParameter("X", 1, VALUES))
            return space

        def run(self, wanted: object, *_: object) -> opentuner.Result:
            argv = [program, str(wanted.configuration.data["X"])]
            # Lighter than its own call_program.
            calls.append(subprocess.check_output(argv, text=True))
            return opentuner.Result(time=float(re.search(METRIC, calls[-1])[1]))

        def save_final_config(self, _: object) -> None:
            pass

    options = ["--database=sqlite://", "--technique=PureRandom", "--quiet", "--no-dups"]
    options += [f"--test-limit={count}", f"--parallelism={batch}"]
    arguments = opentuner.default_argparser().parse_args(options)
    with chdir(program.parent):
        took = seconds(lambda: Tuner.main(arguments))
    return took * 1000 / len(calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="200 candidates, once")
    count, runs = (200, 1) if parser.parse_args().quick else (400, 3)
    values = random.Random(1).sample(range(1, VALUES), count)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program"
        compile_ = ["cc", "-O2", "-xc", "-", "-o", program]
        subprocess.run(compile_, input=PROGRAM, text=True, check=True)
        rounds = [
            [bare(program, values), ctuner(program, values)]
            + [peer(program, count, batch) for batch in BATCHES]
            for _ in range(runs)
        ]
    floor, ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"{count} candidates; the program alone takes {floor:.2f} ms")
    for batch, ms in zip(BATCHES, theirs, strict=True):
        print(f"OpenTuner, batches of {batch}: {ms - floor:.2f} ms more a candidate")
    print(f"ctuner: {ours - floor:.2f} ms more a candidate (target: under 5)")
    ratio = (ours - floor) / (min(theirs) - floor)
    print(f"ratio to OpenTuner's best: {ratio:.2f} (target: 0.2 or less)")


if __name__ == "__main__":
    main()
