"""How often `ctuner compare` fails an innocent change, and catches a guilty one.

Tunes one kernel many times with --remeasure, in turn as it is and with a winner
that does a fifth more work, then compares every pair of runs. The peer is the
gate that people write first: the winners' times against the threshold alone.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import permutations, product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from sandbox import BUILD, Sandbox

THRESHOLD = 0.05
KERNEL = """
void scale(float *out, const float *in)
{
    for (int pass = 0; pass < (FAST ? PASSES : 20); pass++) {
        for (int i = 0; i < 1024; i++)
            out[i] = 2 * in[i];
        __asm__ volatile("" : : : "memory");
    }
}
"""


def tune(box: Sandbox, passes: int, name: str) -> Path:
    box.spec(
        backend="c",
        source="scale.c",
        kernel="scale",
        flags=["-O2"],
        parameters={"FAST": [0, 1]},
        defines={"PASSES": str(passes)},
        arguments=[
            {"name": "out", "type": "f32", "size": 1024, "role": "out"},
            {"name": "in", "type": "f32", "size": 1024},
        ],
    )
    box.tune("--remeasure")
    return (box.dir / "results.json").rename(box.dir / name)


def gate_fails(old: Path, new: Path, *options: str) -> bool:
    command = [BUILD / "bin" / "ctuner", "compare", old, new, *options]
    status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    assert status in (0, 1)
    return status == 1


def threshold_fails(old: Path, new: Path) -> bool:
    before, after = (
        json.loads(path.read_text())["problems"][0]["best"]["time_ms"]
        for path in (old, new)
    )
    return after / before > 1 + THRESHOLD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="3 runs of each, not 15")
    runs = 3 if parser.parse_args().quick else 15
    gates = {
        "the threshold alone": threshold_fails,
        "`ctuner compare`": gate_fails,
        "`ctuner compare --by-baseline`": lambda a, b: gate_fails(
            a, b, "--by-baseline"
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder))
        box.write("scale.c", KERNEL)
        same, slower = [], []
        for i in range(runs):
            same.append(tune(box, 10, f"same{i}.json"))
            slower.append(tune(box, 12, f"slower{i}.json"))
        innocent, guilty = list(permutations(same, 2)), list(product(same, slower))
        print("| Gate | False alarms | Slowdowns caught |\n| --- | --- | --- |")
        for name, fails in gates.items():
            cells = [
                f"{sum(fails(*pair) for pair in pairs)} of {len(pairs)}"
                for pairs in (innocent, guilty)
            ]
            print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
