"""Measures the iree back end. IREE's tools must be on PATH.

speedup   tunes the examples, then times each model with and without its spec
          by plain iree-compile and iree-benchmark-module, in alternation.
compile   the share of random gfx942 candidates that compile with their spec
          applied. It needs no GPU, and is no timing.
generate  time to write candidate specs, against PyPI's amdsharktuner. That needs
          an older IREE, so it is installed in build/iree-peer.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("CTUNER_BUILD", ROOT / "build")).resolve() / "bin"

CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
)
EXAMPLE_INPUTS = {
    "iree-convnet": ["1x35x35x16", "3x3x16x32", "3x3x32x64", "256x10"],
    "iree-mmt": ["128x256", "512x256", "192x512"],
}
PEER = (
    "amdsharktuner==3.9.0",
    "iree-base-compiler==3.10.0",
    "iree-base-runtime==3.10.0",
    "z3-solver==5.5.0.0",
)
COMPILE_CPU_S = 60
PIPELINES = ("tile_and_fuse", "vector_distribute")
TRANSPOSED = (
    "matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>,"
    " affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]"
)
GPU_PROBLEMS = {
    "MMT": (TRANSPOSED, "1024x1280", "1280x1280", "1024x1280"),
    "convolution": ("conv_2d_nhwc_hwcf", "2x34x34x64", "3x3x64x64", "2x32x32x64"),
}


def limit_cpu_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (COMPILE_CPU_S, COMPILE_CPU_S))


def run(folder: Path, *argv: str | Path, limited: bool = False) -> str:
    done = subprocess.run(
        argv,
        cwd=folder,
        env={**os.environ, "CTUNER_CACHE": str(folder / "cache")},
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=limit_cpu_time if limited else None,
    )
    if done.returncode:
        raise SystemExit(f"{argv[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def tune(folder: Path, *options: str) -> float:
    """Runs ctuner-gen and ninja, and gives the seconds that they took."""
    start = time.perf_counter()
    run(folder, BIN / "ctuner-gen", *options)
    run(folder, "ninja", "-j64")
    return time.perf_counter() - start


def last_problem(folder: Path) -> dict:
    return json.loads((folder / "results.json").read_text())["problems"][0]


def model_ms(folder: Path, module: str, example: str, device: str) -> float:
    report = run(
        folder,
        "iree-benchmark-module",
        f"--module={module}",
        f"--device={device}",
        "--function=main",
        *(f"--input={shape}xf32=0.5" for shape in EXAMPLE_INPUTS[example]),
        "--benchmark_min_time=0.2s",
        "--benchmark_format=json",
        "--time_unit=ms",
    )
    return json.loads(report)["benchmarks"][0]["real_time"]


def speedup(folder: Path, example: str, args: argparse.Namespace) -> None:
    shutil.copytree(ROOT / "examples" / example, folder, dirs_exist_ok=True)
    budget = ["--budget=3"] if args.quick else []
    seconds = tune(folder, f"--devices={args.device}", *budget)
    if not (folder / "tuning-spec.mlir").exists():
        print(f"{example}: tuned in {seconds:.0f} s, and nothing beat the default")
        return
    spec = [
        "--iree-codegen-tuning-spec-path=tuning-spec.mlir",
        "--mlir-disable-threading",
    ]
    run(folder, "iree-compile", "model.mlir", *CPU, "-o", "default.vmfb")
    run(folder, "iree-compile", "model.mlir", *CPU, *spec, "-o", "tuned.vmfb")
    pairs = [
        [
            model_ms(folder, m, example, args.device)
            for m in ("default.vmfb", "tuned.vmfb")
        ]
        for _ in range(2 if args.quick else 7)
    ]
    default, tuned = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(
        f"{example}: tuned in {seconds:.0f} s; ctuner says "
        f"{last_problem(folder)['best']['speedup']:.2f}x; iree-benchmark-module says "
        f"{default:.3f} ms / {tuned:.3f} ms = {default / tuned:.2f}x"
    )


def dump_gfx942(folder: Path, problem: str, compiler: str | Path, old: bool) -> None:
    """Leaves model.mlir and dispatch.mlir. IREE 3.10 has older names for two flags."""
    op, a, b, c = GPU_PROBLEMS[problem]
    ins, out = f"tensor<{a}xf16>, tensor<{b}xf16>", f"tensor<{c}xf32>"
    (folder / "model.mlir").write_text(
        f"func.func @main(%a: tensor<{a}xf16>, %b: tensor<{b}xf16>) -> {out} {{\n"
        f"  %0 = arith.constant dense<0.0> : {out}\n"
        f"  %1 = linalg.{op} ins(%a, %b : {ins}) outs(%0 : {out}) -> {out}\n"
        f"  return %1 : {out}\n}}\n"
    )
    run(
        folder,
        compiler,
        "model.mlir",
        "--iree-hal-target-device=hip",
        f"--iree-{'hip' if old else 'rocm'}-target=gfx942",
        f"--iree-{'config' if old else 'codegen'}-add-tuner-attributes",
        "--iree-hal-dump-executable-benchmarks-to=dump",
        "--compile-to=executable-configurations",
    )
    next(folder.glob("dump/*")).rename(folder / "dispatch.mlir")


def compile_rate(folder: Path, case: str, args: argparse.Namespace) -> None:
    problem, pipeline = case.split("-")
    dump_gfx942(folder, problem, "iree-compile", old=False)
    spec = {
        "backend": "iree",
        "model": "model.mlir",
        "dispatch": "dispatch.mlir",
        "codegen_pipeline": f"llvmgpu_{pipeline}",
        "num_candidates": 3 if args.quick else 100,
        "stop_after": "compile-dispatches",
        "timeouts": {"compile": 3600},
    }
    (folder / "ctuner.json").write_text(json.dumps(spec))
    # The usual limit, but in CPU time, so that a busy machine changes nothing.
    run(folder, BIN / "ctuner-gen")
    run(folder, "ninja", limited=True)
    result = last_problem(folder)
    tried = result["candidates"]
    failures = Counter(
        c["detail"].splitlines()[0][:100]
        for c in tried
        if not c.get("resources", {}).get("applied")
    )
    print(
        f"{problem}, {pipeline}: {len(tried) - failures.total()} of {len(tried)} "
        f"compile with the spec applied ({result['space']['valid']} in the space)"
    )
    for cause, count in failures.most_common():
        print(f"  {count}: {cause}")


def install_peer(place: Path) -> Path:
    python = place / "bin" / "python"
    if not python.exists():
        run(ROOT, sys.executable, "-m", "venv", place)
    run(ROOT, python, "-m", "pip", "install", "--quiet", *PEER)
    return python


def generate(folder: Path, problem: str, args: argparse.Namespace) -> None:
    """On the peer's default pipeline, which is also its quicker one."""
    peer = install_peer(args.peer.absolute())
    options = [
        "model.mlir",
        "dispatch.mlir",
        "--codegen-pipeline=llvmgpu_vector_distribute",
        f"--num-candidates={8 if args.quick else 1024}",
        "--stop-after=generate-candidates",
        "--dry-run",
        *(["--num-subgroups=1"] if args.quick else []),
    ]
    times = []
    for name in ("0", "1", "2"):
        (folder / name).mkdir()
        dump_gfx942(folder / name, problem, "iree-compile", old=False)
        times.append(tune(folder / name, *options))
    ours = statistics.median(times)

    dump_gfx942(folder, problem, peer.parent / "iree-compile", old=True)
    start = time.perf_counter()
    run(folder, peer, "-m", "model_tuner", *options)
    theirs = time.perf_counter() - start
    written = len(list(folder.glob("0/candidates/*/*_spec.mlir")))
    peer_written = len(list(folder.glob("tuning_*/candidates/specs/*_spec.mlir")))
    print(
        f"{problem}: ctuner {written} specs in {ours:.3f} s; "
        f"amdsharktuner {peer_written} in {theirs:.1f} s; {theirs / ours:.0f}x"
    )


def main() -> None:
    parts = {
        "speedup": (speedup, list(EXAMPLE_INPUTS)),
        "compile": (
            compile_rate,
            [f"{a}-{b}" for a in GPU_PROBLEMS for b in PIPELINES],
        ),
        "generate": (generate, ["MMT"]),
    }
    known = [f"{part}/{case}" for part, (_, cases) in parts.items() for case in cases]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("only", nargs="*", help=f"starts of: {', '.join(known)}")
    parser.add_argument("--device", default="local-task", help="for speedup")
    parser.add_argument("--peer", type=Path, default=BIN.parent / "iree-peer")
    parser.add_argument("--quick", action="store_true", help="a few candidates")
    parser.add_argument("--keep", type=Path, help="work in this folder, and resume")
    args = parser.parse_args()
    chosen = [name for name in known if name.startswith(tuple(args.only or [""]))]
    if not chosen:
        parser.error("no such part")
    for name in chosen:
        part, case = name.split("/")
        with tempfile.TemporaryDirectory() as scratch:
            folder = args.keep.absolute() / name if args.keep else Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            parts[part][0](folder, case, args)


if __name__ == "__main__":
    main()
