"""Models for the iree back end, and wrappers that watch or bend IREE's tools."""

import os
import shlex
import sysconfig
from pathlib import Path

PACKAGE = Path(sysconfig.get_path("platlib")) / "iree"
COMPILERS = PACKAGE / "compiler" / "_mlir_libs"
RUNTIMES = PACKAGE / "_runtime_libs"

CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]
GFX942 = ["--iree-hal-target-device=hip", "--iree-rocm-target=gfx942"]
SM80 = ["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"]

MMT = (
    "linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, "
    "affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]"
)


def model(op, lhs, rhs, out):
    """One operation; the shapes are as in "2x3xf32"."""
    lhs, rhs, out = (f"tensor<{shape}>" for shape in (lhs, rhs, out))
    zero = "0" if out.endswith("i32>") else "0.0"
    return f"""func.func @main(%a: {lhs}, %b: {rhs}) -> {out} {{
  %zeros = arith.constant dense<{zero}> : {out}
  %c = {op} ins(%a, %b : {lhs}, {rhs}) outs(%zeros : {out}) -> {out}
  return %c : {out}
}}
"""


def mmt(m, n, k, element="f32"):
    return model(MMT, f"{m}x{k}x{element}", f"{n}x{k}x{element}", f"{m}x{n}xf32")


def conv(name, stride=1):
    return (
        f"linalg.{name} {{dilations = dense<1> : tensor<2xi64>, "
        f"strides = dense<{stride}> : tensor<2xi64>}}"
    )


def use_iree(box):
    """Puts the wheels' launchers on PATH, as activating their environment would."""
    box.env["PATH"] = f"{sysconfig.get_path('scripts')}{os.pathsep}{box.env['PATH']}"


def dump(box, source, target, name="dispatch.mlir", index=0):
    """Writes model.mlir, flags.txt and a benchmark, as upstream's users do."""
    box.write("model.mlir", source)
    box.write("flags.txt", "\n".join(target) + "\n")
    box.run(
        [
            COMPILERS / "iree-compile",
            "model.mlir",
            *target,
            "--iree-codegen-add-tuner-attributes",
            "--iree-hal-dump-executable-benchmarks-to=dump",
            "--compile-to=executable-configurations",
        ]
    )
    (path,) = (box.dir / "dump").glob(f"*dispatch_{index}_*")
    path.rename(box.dir / name)


def applied(box, spec="tuning-spec.mlir", target=CPU, whole=False):
    """The ops to which plain iree-compile applies a spec."""
    box.run("rm -rf configured")
    box.run(
        [
            COMPILERS / "iree-compile",
            "model.mlir",
            *target,
            *([] if whole else ["--compile-to=executable-configurations"]),
            f"--iree-codegen-tuning-spec-path={spec}",
            "--mlir-disable-threading",
            "--iree-hal-dump-executable-configurations-to=configured",
            "-o",
            "tuned.vmfb",
        ]
    )
    texts = (path.read_text() for path in sorted(box.dir.glob("configured/*")))
    return [line for t in texts for line in t.splitlines() if "ctuner_applied" in line]


def stages(results):
    return [*results.get("earlier_stages", []), results]


def stage(results, name):
    (found,) = (each for each in stages(results) if each["stage"] == name)
    return found["problems"]


def tuned(problem):
    """Its candidates, but for IREE's own choice."""
    untuned = problem["baseline"]["config"]
    return [each for each in problem["candidates"] if each["config"] != untuned]


class Rig:
    """Wraps the real compiler, and makes up times so that decisions are certain.

    A module takes 1 ms, and one compiled with a candidate's spec takes
    `dispatch_ms` or `model_ms`. `bend` is shell that runs before each compile, and
    `bend_time` before a time `$ms` is printed. Unless `whole`, a compile stops once
    the spec is applied, outputs are made up, and there are four HIP devices.
    """

    def __init__(
        self, box, dispatch_ms=0.5, model_ms=0.5, bend="", bend_time="", whole=False
    ):
        self.calls = box.write("rig/calls", "")
        self.timings = box.write("rig/timings", "")
        calls, timings = shlex.quote(str(self.calls)), shlex.quote(str(self.timings))
        marked = shlex.quote(str(box.write("rig/marked", "")))
        real = shlex.quote(str(COMPILERS))
        stop = "" if whole else "--compile-to=executable-configurations"
        scripts = {
            "iree-opt": f'echo "opt $*" >>{calls}\nexec {real}/iree-opt "$@"',
            "iree-compile": f"""echo "compile $*" >>{calls}
{bend}
for word; do [ "$last" = -o ] && module=$word; last=$word; done
[ -n "$module" ] || exec {real}/iree-compile "$@"
{real}/iree-compile "$@" {stop} || exit
if grep -qs @match_ spec.mlir; then cksum <"$module" >>{marked}; fi""",
            "iree-benchmark-module": f"""ms=1 kind=baseline
if grep -qxF "$(cksum <"${{1#--module=}}")" {marked}; then
  kind=candidate
  case "$*" in *--function=*) ms={model_ms} ;; *) ms={dispatch_ms} ;; esac
fi
printf '%s\\n' "$kind $*" >>{timings}
{bend_time}
echo '{{"benchmarks": [{{"time_unit": "ms", "real_time": '$ms'}}]}}'""",
        }
        if not whole:
            scripts["iree-run-module"] = """for word; do case $word in
  --dump_devices=hip) printf '# --device=hip://GPU-%s\\n#   Mock\\n' a b c d ;;
  --output=@*) printf 1234 >"${word#*@}" ;;
esac; done"""
        for name, script in scripts.items():
            box.write(f"rig/{name}", f"#!/bin/sh\n{script}\n", executable=True)
        box.env["PATH"] = f"{box.dir / 'rig'}{os.pathsep}{box.env['PATH']}"

    def take_calls(self):
        lines = self.calls.read_text().splitlines()
        self.calls.write_text("")
        return lines
