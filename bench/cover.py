"""Times `ctuner cover` against pandas with PuLP, on one made-up file.

The speeds follow a model of a tiled GEMM (padding, waves, reuse, split-K) with
noise. The peer gets its best settings: only the columns it needs, categories,
no Python loop over rows, only the non-zero terms of the program, and the faster
of its two readers. Each side is a whole process; the figures are wall time
and peak resident memory.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build"))
THRESHOLD = 0.93
RUNS = 3  # the median counts
SIZES = ["TransA", "TransB", "G", "M", "K", "N"]


def write_file(path: Path, problems: int, configs: int, noise: float) -> None:
    import numpy as np

    rng = np.random.default_rng(1)
    blocks = [16, 32, 64, 128, 256]
    waves = [16, 32, 64, 128]
    axes = [blocks, blocks, [2, 4, 8], waves, [16, 32], [1, 4, 8, 16], [1, 2, 3, 4]]
    chosen = rng.permutation(list(itertools.product(*axes)))[:configs]
    bm, bn, bk, wave, _, kpack, split = chosen.T
    names = ["v2:" + ",".join(map(str, config)) + ",1,1" for config in chosen]
    quality = rng.uniform(0.6, 1, configs) * np.minimum(1, bm / wave)
    shapes: set[tuple[int, ...]] = set()
    while len(shapes) < problems:
        shapes.add(
            (rng.choice([1, 1, 8, 32]), *(2 ** rng.uniform(4, 13, 3)).astype(int))
        )

    debug = path.suffix == ".debug"
    columns = ["", "DataType", "OutDataType", "Chip", "numCU", *SIZES]
    columns += ["PerfConfig", "LDSBankConflict", "TFlops"]
    with path.open("w") as out:
        out.write("\t".join(columns) + "\n" if debug else "problem,config,time_ms\n")
        for p, (g, m, k, n) in enumerate(sorted(shapes)):
            tiles = g * np.ceil(m / bm) * np.ceil(n / bn) * split
            depth = np.ceil(k / split / (bk * kpack)) * bk * kpack + 40 * split
            cost = np.ceil(tiles / 104) * depth * (bm * bn + 48 * (bm + bn)) + 2e6
            ms = cost * 1e-9 / quality * rng.lognormal(0, noise, configs)
            figures = 2e-9 * g * m * n * k / ms if debug else ms
            cells = [f"{x:.6g}" for x in figures.tolist()]
            for c in np.flatnonzero(rng.random(configs) < 0.05):
                cells[c] = ""
            if debug:
                lead = f"f16\tf16\tgfx90a\t104\tFalse\tTrue\t{g}\t{m}\t{k}\t{n}"
                rows = [
                    f"{c}\t{lead}\t{names[c]}\tNaN\t{x}\n" for c, x in enumerate(cells)
                ]
            else:
                rows = [f"p{p},c{c},{x}\n" for c, x in enumerate(cells)]
            out.writelines(rows)


def peer(path: Path, limit: float, engine: str) -> None:
    import pandas as pd
    import pulp

    debug = path.suffix == ".debug"
    keys = SIZES if debug else ["problem"]
    config, figure = ("PerfConfig", "TFlops") if debug else ("config", "time_ms")
    table = pd.read_csv(
        path,
        sep="\t" if debug else ",",
        engine=engine,
        usecols=[*keys, config, figure],
        dtype=dict.fromkeys([*keys, config], "category"),
    )
    rate = table[figure] if debug else 1 / table[figure]
    problem = table.groupby(keys, observed=True).ngroup()
    near = rate >= THRESHOLD * rate.groupby(problem).transform("max")
    codes = table[config].cat.codes[near]

    program = pulp.LpProblem("cover", pulp.LpMinimize)
    x = {c: pulp.LpVariable(f"x{c}", cat="Binary") for c in codes.unique()}
    program += pulp.lpSum(x.values())
    for _, members in codes.groupby(problem[near]):
        program += pulp.LpAffineExpression((x[c], 1) for c in members) >= 1
    program.solve(pulp.PULP_CBC_CMD(msg=False, timeLimit=limit))
    chosen = [int(c) for c in x if x[c].value() > 0.5]
    optimal = program.sol_status == pulp.LpSolutionOptimal
    print(json.dumps({"groups": [{"configs": chosen, "optimal": optimal}]}))


def run_once(command: list[str]) -> tuple[float, float, dict]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command} failed")
    (group,) = json.loads(output)["groups"]
    return seconds, usage.ru_maxrss / 1024, group


def measure(name: str, command: list[str]) -> float:
    runs = sorted((run_once(command) for _ in range(RUNS)), key=lambda run: run[0])
    seconds, megabytes, group = runs[RUNS // 2]
    proof = "optimal" if group["optimal"] else "not proven"
    print(
        f"  {name:24} {seconds:7.2f} s {megabytes:6.0f} MB"
        f"  {len(group['configs'])} configurations, {proof}",
        flush=True,
    )
    return seconds


def compare(folder: Path, suffix: str, args: argparse.Namespace) -> None:
    problems, configs = (60, 200) if args.quick else (1000, 5000)
    path = folder / f"{problems}x{configs}-{args.noise}{suffix}"
    script = [sys.executable, __file__, *sys.argv[1:]]
    if not path.exists():
        # In a process of its own, since children start with our peak memory.
        subprocess.run([*script, "--write", str(path)], check=True)
    print(f"{path.name}, {path.stat().st_size / 2**20:.0f} MB")
    ours = [str(BUILD / "bin" / "ctuner"), "cover", str(path), "--json"]
    seconds = measure("ctuner cover", [*ours, f"--time-limit={args.time_limit}"])
    other = min(
        measure(f"pandas ({e}) + PuLP", [*script, "--peer", str(path), "--engine", e])
        for e in ("c", "pyarrow")
    )
    print(f"  {other / seconds:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small file")
    parser.add_argument("--noise", type=float, default=0.03, help="of each speed")
    parser.add_argument("--time-limit", type=float, default=60, help="of each solver")
    parser.add_argument("--folder", type=Path, help="keep the files here")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        sizes = (60, 200) if args.quick else (1000, 5000)
        write_file(args.write, *sizes, args.noise)
    elif args.peer:
        peer(args.peer, args.time_limit, args.engine)
    else:
        with tempfile.TemporaryDirectory() as folder:
            for suffix in ".debug", ".csv":
                compare(args.folder or Path(folder), suffix, args)


if __name__ == "__main__":
    main()
