"""Times the listing of spaces against Kernel Tuner's (PyPI kernel-tuner).

Both sides are timed inside their process, from the parameters and constraints
to every valid configuration in memory. The last column is the whole process
`ctuner-gen --count`. Each figure is the median of several runs.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from kernel_tuner.searchspace import Searchspace

Space = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build"))


def blocked_matmul() -> Space:
    """Threads and two levels of blocks for 4096 cubed on 56 threads."""
    parameters: dict[str, list[int]] = {}
    for d in "MKN":
        parameters[f"{d}Threads"] = [1, 2, 4, 7, 8, 14, 28, 56]
        parameters[f"{d}Block"] = [16, 32, 64, 128, 256, 512]
        parameters[f"inner{d}"] = [16, 32]
    constraints = [
        "56 % (MThreads * KThreads * NThreads) == 0",
        *(f"{d}Block % inner{d} == 0" for d in "MKN"),
        "4096 // KThreads % KBlock == 0",
        "-(-4096 // KBlock) >= KThreads",
    ]
    return {"parameters": parameters, "constraints": constraints}


def tied() -> Space:
    """One constraint over all six parameters, which no order can prune."""
    return {
        "parameters": {name: list(range(10)) for name in "ABCDEF"},
        "constraints": ["(A + 3 * B + 7 * C + 9 * D + E + F) % 10 < 3"],
    }


def t1_space(path: Path) -> Space:
    """Runs the file's expressions, so give it only files that you trust."""
    space = json.loads(path.read_text())["ConfigurationSpace"]
    return {
        "parameters": {p["Name"]: eval(p["Values"]) for p in space["TuningParameters"]},
        "constraints": [condition["Expression"] for condition in space["Conditions"]],
    }


def time_peer(space: Space) -> tuple[float, int]:
    start = time.perf_counter()
    listed = Searchspace(space["parameters"], space["constraints"], max_threads=2**30)
    return (time.perf_counter() - start) * 1000, listed.size


def time_ours(space: Space, folder: Path) -> tuple[float, int]:
    (folder / "spaces.json").write_text(json.dumps([space]))
    command = [BUILD / "tests" / "list_space", folder / "spaces.json", "time"]
    answer = json.loads(subprocess.check_output(command))
    assert answer["listed"]
    return answer["ms"], answer["valid"]


def time_count(space: Space, folder: Path) -> tuple[float, int]:
    spec = {"backend": "command", "run": ["true"], **space}
    spec["pass"] = dict.fromkeys(space["parameters"], "none")
    (folder / "ctuner.json").write_text(json.dumps(spec))
    start = time.perf_counter()
    done = subprocess.run(
        [BUILD / "bin" / "ctuner-gen", "--count", "--cache", folder / "cache"],
        cwd=folder,
        capture_output=True,
        check=True,
    )
    return (time.perf_counter() - start) * 1000, int(done.stdout.split()[2])


def compare(name: str, space: Space, runs: int, folder: Path) -> None:
    rounds = [
        (time_peer(space), time_ours(space, folder), time_count(space, folder))
        for _ in range(runs)
    ]
    (valid,) = {size for sides in rounds for _, size in sides}
    peer, ours, count = (
        statistics.median(ms for ms, _ in side) for side in zip(*rounds, strict=True)
    )
    print(
        f"| {name} | {valid:,} | {peer:.0f} ms | {ours:.2f} ms | {peer / ours:.0f}x "
        f"| {count:.1f} ms |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("t1", nargs="*", type=Path, help="more spaces, as T1 files")
    parser.add_argument("--quick", action="store_true", help="one run of each")
    args = parser.parse_args()
    spaces = {path.stem: t1_space(path) for path in args.t1}
    spaces |= {"blocked matmul": blocked_matmul(), "six tied parameters": tied()}
    print("| Space | Valid | Kernel Tuner | ctuner | Ratio | `--count` |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, space in spaces.items():
            compare(name, space, 1 if args.quick else 7, Path(folder))


if __name__ == "__main__":
    main()
