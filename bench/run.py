"""Runs the benchmarks, one after the other. docs/benchmarks.md describes them."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
NAMES = sorted(path.stem for path in HERE.glob("*.py") if path.stem != "run")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--quick", action="store_true", help="a small version of each")
    options = parser.parse_args()
    for name in set(options.names) - set(NAMES):
        parser.error(f"no benchmark '{name}'")
    failed = []
    for name in options.names or NAMES:
        print(f"\n== {name}", flush=True)
        if name == "gpu" and not options.names and not shutil.which("nvidia-smi"):
            print("left out: this machine has no NVIDIA GPU")
            continue
        argv = [sys.executable, HERE / f"{name}.py", *["--quick"] * options.quick]
        if subprocess.run(argv, check=False).returncode:
            failed.append(name)
    if failed:
        print(f"\nfailed: {', '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
