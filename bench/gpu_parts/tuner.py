"""ctuner on a copy of an example, with a store of its own."""

import json
import math
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build")).resolve()


@dataclass
class Run:
    seconds: float
    results: dict
    graph: str
    log: str  # ninja's

    def compiles_s(self) -> dict[tuple[int, ...], float]:
        """The seconds of each compile edge, by its candidate's values."""
        edges = re.findall(r"build (\S+): compile\b.*\n.*\n  what = (.*)", self.graph)
        # An earlier run of the same graph leaves its lines before this one's.
        lines = map(str.split, self.log.splitlines()[1:])
        ms = {name: int(end) - int(start) for start, end, _, name, _ in lines}
        return {values_in(what): ms[name] / 1e3 for name, what in edges}

    @property
    def problem(self) -> dict:
        return self.results["problems"][0]

    @property
    def work(self) -> str:
        work = self.results["work"]
        return f"{work['compiled']} compiled, {work['timed']} timed"


def values_in(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"=(\d+)", text)))


def copy_example(name: str, parent: Path) -> Path:
    litter = shutil.ignore_patterns(".ctuner", "build.ninja", "results.json")
    return Path(shutil.copytree(ROOT / "examples" / name, parent / name, ignore=litter))


def environment(folder: Path) -> dict[str, str]:
    return {
        **os.environ,
        "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "CTUNER_CACHE": str(folder / "store"),
    }


def command(folder: Path, *argv: str, check: bool = True) -> str:
    env = environment(folder)
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(f"{argv[0]} failed:\n{done.stdout[-3000:]}{done.stderr}")
    return done.stdout


def tune(folder: Path, *options: str, build: str = ".", generate: bool = True) -> Run:
    start = time.perf_counter()
    if generate:
        command(folder, "ctuner-gen", "-B", build, *options)
    command(folder, "ninja", "-C", build, "-j64")
    seconds = time.perf_counter() - start
    results = json.loads((folder / build / "results.json").read_text())
    state = folder / build / ".ctuner"
    texts = ((state / name).read_text() for name in ("graph.ninja", ".ninja_log"))
    return Run(seconds, results, *texts)


def timed_in(folder: Path, line: str) -> tuple[int, ...] | None:
    """The candidate whose timing a line of ninja's says has ended, if any."""
    edge = re.match(r"\[\S+\] time round (\d+), candidate (\d+)", line)
    batch = edge and folder / ".ctuner" / "run" / f"batch0.{int(edge[1]) - 1}"
    if not batch or not batch.exists():
        return None
    content, slot = batch.read_bytes(), int(edge[2])
    if slot > struct.unpack_from("Q", content)[0]:
        return None
    start, end = struct.unpack_from("2Q", content, 8 * slot)
    return tuple(json.loads(content[start:end]))


def expect_stored(folder: Path, config: dict[str, int]) -> None:
    words = [f"{name}={value}" for name, value in config.items()]
    told = json.loads(command(folder, "ctuner", "explain", "--json", *words))
    if told["candidates"][0]["status"] != "ok":
        raise RuntimeError(f"{config} is not stored as working: {told}")


def search(
    folder: Path, options: list[str], names: list[str], good: set
) -> tuple[float, float]:
    """The tries and the seconds until one of `good` is checked, timed and stored.
    Infinite if none ever is."""
    start, tries = time.perf_counter(), 0
    command(folder, "ctuner-gen", *options)
    with subprocess.Popen(
        ["ninja", "-j64"],
        cwd=folder,
        env=environment(folder),
        stdout=subprocess.PIPE,
        text=True,
    ) as ninja:
        for config in filter(None, (timed_in(folder, line) for line in ninja.stdout)):
            tries += 1
            if config in good:
                seconds = time.perf_counter() - start
                ninja.send_signal(signal.SIGINT)
                ninja.communicate()
                expect_stored(folder, dict(zip(names, config, strict=True)))
                return tries, seconds
    if ninja.returncode:
        raise RuntimeError("ninja failed")
    return math.inf, math.inf
