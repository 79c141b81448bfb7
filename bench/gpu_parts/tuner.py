"""ctuner on a copy of an example, with a store of its own."""

import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build")).resolve()


@dataclass
class Edge:
    what: str
    start_s: float  # since ctuner-gen began
    end_s: float


@dataclass
class Run:
    seconds: float
    results: dict
    planned_s: float
    graph: str
    log: str  # ninja's

    def edges(self, rule: str) -> list[Edge]:
        pattern = rf"build (\S+): {rule}\b.*\n  at = .*(?:\n  what = (.*))?"
        whats = dict(re.findall(pattern, self.graph))
        # An earlier run of the same graph leaves its lines before this one's.
        lines = map(str.split, self.log.splitlines()[1:])
        spans = {name: (int(start), int(end)) for start, end, _, name, _ in lines}
        return [
            Edge(whats[name], *(self.planned_s + ms / 1e3 for ms in spans[name]))
            for name in sorted(whats, key=spans.get)
        ]

    def compiles_s(self) -> dict[tuple[int, ...], float]:
        """The seconds of each compile edge, by its candidate's values."""
        return {
            tuple(map(int, re.findall(r"=(\d+)", edge.what))): edge.end_s - edge.start_s
            for edge in self.edges("compile")
        }

    @property
    def problem(self) -> dict:
        return self.results["problems"][0]

    @property
    def work(self) -> str:
        work = self.results["work"]
        return f"{work['compiled']} compiled, {work['timed']} timed"


def copy_example(name: str, parent: Path) -> Path:
    litter = shutil.ignore_patterns(".ctuner", "build.ninja", "results.json")
    return Path(shutil.copytree(ROOT / "examples" / name, parent / name, ignore=litter))


def command(folder: Path, *argv: str, check: bool = True) -> str:
    env = {
        **os.environ,
        "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "CTUNER_CACHE": str(folder / "store"),
    }
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(f"{argv[0]} failed:\n{done.stdout[-3000:]}{done.stderr}")
    return done.stdout


def tune(folder: Path, *options: str, build: str = ".", generate: bool = True) -> Run:
    start = time.perf_counter()
    if generate:
        command(folder, "ctuner-gen", "-B", build, *options)
    planned_s = time.perf_counter() - start
    command(folder, "ninja", "-C", build, "-j64")
    seconds = time.perf_counter() - start
    results = json.loads((folder / build / "results.json").read_text())
    state = folder / build / ".ctuner"
    texts = ((state / name).read_text() for name in ("graph.ninja", ".ninja_log"))
    return Run(seconds, results, planned_s, *texts)
