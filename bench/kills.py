"""Kills parts of running builds, and checks after each that nothing is lost.

A trial starts from an empty store, strikes up to six runs in a row, and lets
the next one end. That one must be right, must do only what the store lacked,
and must leave each step stored once. tests/faults.py has the checks.
"""

import argparse
import random
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from faults import KINDS, SURVIVABLE, TILES, kill_and_recover
from sandbox import Sandbox
from watched import Project


def trials(project: Project, seed: int, wanted: int) -> tuple[Counter[str], int, int]:
    """The kills by kind, then the count of trials and of those that failed."""
    struck: Counter[str] = Counter()
    count = failures = 0
    while struck.total() - struck["ctrl-c"] < wanted and failures < 10:
        dice = random.Random(seed + count)
        try:
            struck.update(kill_and_recover(project, KINDS + SURVIVABLE, 6, dice))
        except AssertionError:
            print(f"the trial with seed {seed + count} failed:", flush=True)
            traceback.print_exc()
            failures += 1
        count += 1
        if count % 25 == 0:
            print(f"{struck.total()} so far", flush=True)
    return struck, count, failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="20 kills")
    parser.add_argument("--kills", type=int, default=1000, help="with SIGKILL")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    options = parser.parse_args()
    wanted = 20 if options.quick else options.kills
    with tempfile.TemporaryDirectory() as root:
        project = Project(Sandbox(Path(root))).create(TILES)
        struck, count, failures = trials(project, options.seed, wanted)
    print(", ".join(f"{kind} {struck[kind]}" for kind in KINDS))
    print(f"{struck.total() - struck['ctrl-c']} kills survived, of {wanted} wanted")
    print(f"{failures} of {count} trials failed; the limit is 0")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
