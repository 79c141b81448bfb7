"""Times `ctuner report` and its page in Chromium, at 30,000 and 300,000 candidates.

The growth is the larger run's time over the smaller's; 10 is linear.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from browser import run_in_page
from made_results import made_problem, made_results
from sandbox import BUILD

# Reading offsetHeight makes the browser lay the page out.
PAGE_TIMES = """
    function timed(action) {
      const start = performance.now();
      action();
      document.body.offsetHeight;
      return performance.now() - start;
    }
    document.body.offsetHeight;
    return {
      "open the page": performance.now(),
      "sort the table": timed(() => press("TILE")),
      "filter the table": timed(() => enter($("#candidates input"), "TILE>8 ok")),
      "change the heat map": timed(() => enter(all("#heat select")[1], "ORDER")),
    };"""


def time_report(folder: Path, output: str) -> float:
    command = [BUILD / "bin" / "ctuner", "report", "results.json", "-o", output]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return (time.perf_counter() - start) * 1000


def measure(candidates: int, runs: int, folder: Path) -> dict[str, float]:
    results = made_results(made_problem(unrolls=candidates // 12))
    (folder / "results.json").write_text(json.dumps(results))
    rounds = [
        {
            "write the text": time_report(folder, "report.txt"),
            "write the HTML": time_report(folder, "report.html"),
            **run_in_page(folder / "report.html", PAGE_TIMES),
        }
        for _ in range(runs)
    ]
    return {step: statistics.median(r[step] for r in rounds) for step in rounds[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the sizes")
    size, runs = (3000, 1) if parser.parse_args().quick else (30000, 3)
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(n, runs, Path(folder)) for n in (size, 10 * size))
    print(f"| Step | {size:,} | {10 * size:,} | Growth |\n| --- | --- | --- | --- |")
    for step, ms in small.items():
        print(
            f"| {step} | {ms:.0f} ms | {large[step]:.0f} ms | {large[step] / ms:.1f} |"
        )


if __name__ == "__main__":
    main()
