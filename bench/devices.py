"""Times one tuning run on 1 device and on 8: locally, and through a real Slurm.

The workload sleeps for 10 to 160 ms, by candidate, and prints that time. All else
is at its default, and the time is that of `ctuner-gen && ninja -j64` from cold.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import servers
from sandbox import Sandbox

DEVICES = 8
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words)
{
    usleep(atoi(words[1]));
    printf("time: %s\n", words[1]);
}
"""


def tune(sleeps_us: list[int], devices: str, env: dict[str, str]) -> float:
    """Seconds until the winner is known."""
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder))
        compile_ = ["cc", "-O2", "-xc", "-", "-o", box.dir / "nap"]
        subprocess.run(compile_, input=PROGRAM, text=True, check=True)
        box.spec(
            backend="command",
            run=["./nap", "{US}"],
            metric={"regex": r"time: (\d+)", "unit": "us"},
            parameters={"US": sleeps_us},
            baseline={"US": sorted(sleeps_us)[len(sleeps_us) // 2]},
        )
        start = time.perf_counter()
        results = box.tune("--devices", devices, **env)
        took = time.perf_counter() - start
    assert results["work"]["timed"] == len(sleeps_us)
    assert results["problems"][0]["best"]["config"] == {"US": min(sleeps_us)}
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="a tenth of the candidates"
    )
    count = 120 if parser.parse_args().quick else 1200
    sleeps_us = [round(10_000 * 16 ** (i / count)) for i in range(count)]
    random.Random(1).shuffle(sleeps_us)
    pools = {
        "locally": ("d0", ",".join(f"d{i}" for i in range(DEVICES))),
        "through Slurm": ("slurm://main/d", f"slurm://main/d?count={DEVICES}"),
    }
    with servers.slurm(DEVICES) as cluster, ThreadPoolExecutor() as threads:
        # The two long runs are nearly all sleep, so they go side by side.
        runs = [
            threads.submit(tune, sleeps_us, one, cluster.env)
            for one, _ in pools.values()
        ]
        ones = [run.result() for run in runs]
        for (name, (_, many)), one in zip(pools.items(), ones, strict=True):
            servers.wait_for(cluster.is_idle, "an idle cluster")
            took = tune(sleeps_us, many, cluster.env)
            print(
                f"{count} candidates {name}: 1 device {one:.1f} s, {DEVICES} devices "
                f"{took:.2f} s, {one / took:.2f} times as fast (target: 7)"
            )


if __name__ == "__main__":
    main()
