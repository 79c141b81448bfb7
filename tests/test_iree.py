"""The iree back end, on IREE's real compiler and runtime."""

import json
import shlex

import numpy
import pytest
from iree_box import (
    CPU,
    GFX942,
    SM80,
    Rig,
    applied,
    conv,
    dump,
    mmt,
    model,
    stage,
    stages,
    tuned,
    use_iree,
)
from pools import await_no_process
from sandbox import work

heavy = pytest.mark.heavy
FEW = ["--num-candidates=2", "--num-dispatch-candidates=1"]
ONE = ["--num-candidates=1", "--num-dispatch-candidates=1"]
BOTH = ["model.mlir", "dispatch.mlir", "--compile-flags-file=flags.txt"]
# For tests whose tiles must not depend on this machine's vectors.
GENERIC = [*CPU[:2], "--iree-llvmcpu-target-cpu=generic"]
NHWC = conv("conv_2d_nhwc_hwcf")
CONV_F16 = model(NHWC, "2x34x34x64xf16", "3x3x64x64xf16", "2x32x32x64xf32")
DISTRIBUTE = "--codegen-pipeline=llvmgpu_vector_distribute"


@pytest.fixture(autouse=True)
def tools(box):
    use_iree(box)


def statuses(problem):
    return [each["status"] for each in tuned(problem)]


def count(box, *options):
    line = box.run(["ctuner-gen", *BOTH, "--count", *options]).stdout
    return int(line.split(" valid")[0].split()[-1])


def test_upstream_command_line_tunes_and_then_does_nothing(box):
    dump(box, mmt(32, 64, 48), CPU)
    box.write("run.txt", "--function=main\n--input=32x48xf32\n--input=64x48xf32\n")
    rig = Rig(box)
    results = box.tune(
        *BOTH,
        "--model-benchmark-flags-file=run.txt",
        "--devices=local-task://",
        "--num-candidates",
        "2",
        "--model-tuner-num-dispatch-candidates=1",
        "--model-tuner-num-model-candidates=1",
        "--max-cpu-workers=3",
    )
    assert "pool compilers\n  depth = 3" in (box.dir / "build.ninja").read_text()
    assert statuses(stage(results, "dispatches")[0]) == ["ok", "ok"]
    assert statuses(results["problems"][0]) == ["ok"]
    (op,) = applied(box)
    (winner,) = results["problems"][0]["best"]["config"].values()
    tiles = dict(pair.split("=") for pair in winner.split(":"))
    assert f"distribution = [{tiles['tile_m']}, {tiles['tile_n']}, 0]" in op

    rig.take_calls()
    assert work(box.ninja()) == (0, 0)
    assert rig.take_calls() == []


@pytest.mark.parametrize(
    "name", ["iree-mmt", pytest.param("iree-convnet", marks=heavy)]
)
def test_examples_on_the_real_runtime(box, name):
    box.example(name)
    # Real times must not decide which dispatches are searched.
    spec = (box.dir / "ctuner.json").read_text()
    box.write(
        "ctuner.json", spec.replace('"model":', '"min_dispatch_share": 0, "model":')
    )
    results = box.tune("--budget=1", "--devices=local-sync")
    names = [each["stage"] for each in stages(results)]
    assert names == ["survey", "dispatches", "model"]
    searched = [each for each in stage(results, "dispatches") if "skipped" not in each]
    assert len(searched) >= 2
    (whole,) = results["problems"]
    for problem in [*searched, whole]:
        assert set(statuses(problem)) == {"ok"}
        assert problem["baseline"]["time_ms"] > 0
    won = whole["best"]["config"] != whole["baseline"]["config"]
    assert (box.dir / "tuning-spec.mlir").exists() == won
    assert not won or applied(box, whole=True)
    assert work(box.ninja()) == (0, 0)


@pytest.mark.parametrize(
    ("source", "options", "valid"),
    [
        (mmt(1024, 1280, 1280, "f16"), [], 2442),
        (mmt(1024, 1280, 1280, "f16"), [DISTRIBUTE], 1265),
        (mmt(2048, 2048, 2048, "f16"), [], 1369),
        (mmt(2048, 2048, 2048, "f16"), [DISTRIBUTE], 821),
        (mmt(100, 200, 72, "f16"), [], 395),
        (CONV_F16, ["--conv-strategy=igemm"], 3659),
        (CONV_F16, [DISTRIBUTE], 11),
    ],
    ids=lambda each: each if isinstance(each, int) else "",
)
def test_counts_equal_those_of_upstreams_solver(box, source, options, valid):
    dump(box, source, GFX942)
    assert count(box, *options) == valid


def test_search_space_options(box):
    dump(box, mmt(256, 256, 256, "f16"), GFX942)
    whole = count(box)
    variants = [
        "--prefetch-num-stages-options=0,2,2",
        "--waves-per-eu-options=1, 2, 4",
        "--no-reduce-shared-memory-bank-conflicts-options=True,false",
    ]
    assert count(box, *variants) == 12 * whole
    one = [each.split(",")[0] for each in variants]
    box.tune(*BOTH, *one, "--num-candidates=1", "--stop-after=generate-candidates")
    (spec,) = (path.read_text() for path in box.dir.glob("candidates/*/*"))
    assert "stages = 0, no_reduce_shared_memory_bank_conflicts = true>" in spec
    assert '"amdgpu-waves-per-eu" = "1"' in spec
    fours = count(box, "--num-subgroups=4")
    assert 0 < fours < whole
    assert count(box, "--where", "subgroups_m * subgroups_n == 4") == fours


def test_generating_needs_no_device_and_no_compile(box):
    dump(box, mmt(256, 256, 256, "f16"), GFX942)
    rig = Rig(box)

    def specs(*options):
        devices = "--devices=hip://0,--devices=hip://1"
        box.tune(*BOTH, devices, "--stop-after=generate-candidates", *options)
        return {path.read_text() for path in box.dir.glob("candidates/*/*_spec.mlir")}

    ten = specs("--num-candidates=10")
    assert len(ten) == 10
    assert specs("--num-candidates=4") < ten
    assert specs("--num-candidates=10", "--search-space-shuffle-seed=7") != ten
    assert specs("--num-candidates=10", "--candidate-order=heuristic") != ten
    assert {call for call in rig.take_calls() if call.startswith("compile")} == {
        "compile --version"
    }


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--benchmark-timing-method=rocprof", "--benchmark-timing-method cannot"),
        ("--enable-random-seed", "--enable-random-seed is not supported"),
        ("--denorm-flushing-options=true", "--denorm-flushing-options cannot"),
        ("--num-candidates=0", "--num-candidates must be a whole number"),
        ("--num-candidates=abc", "--num-candidates must be a whole number"),
        ("--num-candidates", "--num-candidates needs a value"),
        ("--stop-after=soon", "--stop-after must be one of generate-candidates"),
        ("--waves-per-eu-options=2,x", "--waves-per-eu-options must list"),
        ("--use-direct-load-options=true", "--use-direct-load-options"),
        ("--compile-flags-file=gone.txt", "gone.txt"),
        ("--starter-td-spec=model.mlir", "model.mlir is no tuning spec"),
        ("--devices=hip://0", "hip://0 cannot run a module compiled for llvm-cpu"),
        (DISTRIBUTE, "--codegen-pipeline is for GPUs"),
        ("--output-td-spec=./model.mlir", "--output-td-spec names a folder or one of"),
        ("model.mlir", "model.mlir is no dispatch benchmark"),
    ],
)
def test_flags_are_refused_by_name(box, flag, message):
    box.write("model.mlir", mmt(8, 8, 8))
    assert message in box.run(["ctuner-gen", "model.mlir", flag], status=2).output
    assert not (box.dir / "build.ninja").exists()


def test_bad_files_are_named_with_the_place(box):
    box.write("model.mlir", mmt(8, 8, 8).replace("%zeros =", "%zeros"))
    assert "model.mlir:2:" in box.run("ctuner-gen model.mlir", status=2).output
    box.write("ctuner.json", '{"backend": "iree", "model": "m",\n"stop_after": 3}')
    assert "ctuner.json:2:" in box.run("ctuner-gen", status=2).output


def test_other_root_ops_are_skipped_by_name(box):
    pooling = conv("pooling_nhwc_max")
    dump(box, model(pooling, "2x9x9x8xf32", "2x2xf32", "2x8x8x8xf32"), CPU)
    (problem,) = box.tune(*BOTH)["problems"]
    assert "linalg.generic, is no contraction or convolution" in problem["skipped"]
    assert problem["problem"]["dispatch"] in box.output
    assert not (box.dir / "tuning-spec.mlir").exists()


def test_a_relative_tmpdir_serves_a_spec_in_another_folder(box):
    box.write("far/model.mlir", mmt(8, 32, 16))
    box.write("far/ctuner.json", {"backend": "iree", "model": "model.mlir"})
    (box.dir / "tmp").mkdir()
    assert (
        " valid" in box.run("ctuner-gen far/ctuner.json --count", TMPDIR="tmp").stdout
    )
    assert not list((box.dir / "tmp").iterdir())


def test_a_gain_that_the_model_does_not_show_is_not_written(box):
    dump(box, mmt(32, 64, 48), CPU)
    Rig(box, dispatch_ms=0.5, model_ms=1.2)
    (whole,) = box.tune(*BOTH, *FEW)["problems"]
    assert statuses(whole) == ["ok"]
    assert "no spec was shown to be faster" in box.output
    assert not (box.dir / "tuning-spec.mlir").exists()

    early = ["--stop-after=benchmark-dispatches", "--output-td-spec=early.mlir"]
    assert work(box.tune(*BOTH, *FEW, *early)) == (0, 0)
    assert len(applied(box, "early.mlir")) == 1


def test_a_spec_that_does_not_apply_is_a_failure(box):
    dump(box, mmt(32, 64, 48), CPU)
    Rig(box, bend="[ ! -f spec.mlir ] || sed -i 's/\\[48\\]/[49]/' spec.mlir")
    results = box.tune(*BOTH, *FEW, status=1)
    assert "all 2 candidates of the stage 'dispatches' failed" in box.output
    assert "compile_failed: the spec did not apply" in box.output
    assert "skipped" in results["problems"][0]
    for candidate in tuned(stage(results, "dispatches")[0]):
        assert candidate["status"] == "compile_failed"
        assert "the spec did not apply" in candidate["detail"]
    assert not (box.dir / "tuning-spec.mlir").exists()


@heavy
def test_wrong_outputs_are_caught_without_given_inputs(box):
    """The tuned model swaps its operands, which zeros or ones would not show."""
    dump(box, mmt(32, 32, 32), CPU)
    swap = "s/ins(%a, %b/ins(%b, %a/"
    bend = f"[ ! -f spec.mlir ] || [ ! -f model.mlir ] || sed -i '{swap}' $1"
    Rig(box, bend=bend, whole=True)
    (candidate,) = tuned(box.tune(*BOTH, *ONE, status=1)["problems"][0])
    assert candidate["status"] == "wrong_result"
    assert "output 1 differs from the untuned model's" in candidate["detail"]
    assert not (box.dir / "tuning-spec.mlir").exists()


def test_an_edit_to_one_layer_retunes_only_its_dispatch(box):
    box.example("iree-mmt")
    rig = Rig(box)
    box.tune("model.mlir", *FEW)
    assert len(applied(box)) == 2
    source = (box.dir / "model.mlir").read_text()
    box.write("model.mlir", source.replace("192", "96"))
    rig.take_calls()
    box.ninja()
    calls = rig.take_calls()
    # IREE's choice and two candidates, of the second matmul alone.
    assert sum("dispatch.mlir" in call for call in calls) == 3
    assert "tensor<96x512xf32>" in applied(box)[1]


@heavy
@pytest.mark.parametrize("style", ["default entry point", "nameless"])
def test_the_starter_is_merged_and_the_candidate_wins(box, style):
    box.example("iree-mmt")
    source = (box.dir / "model.mlir").read_text()
    Rig(box)
    box.tune("model.mlir", *FEW)
    before = applied(box)
    starter = (box.dir / "tuning-spec.mlir").read_text().replace("match_", "old_")
    if style == "nameless":
        starter = starter.replace("@ctuner ", "").replace(
            ", iree_codegen.tuning_spec_with_default_entrypoint", ""
        )
    box.write("starter.mlir", starter)
    Rig(box, dispatch_ms=0.25, model_ms=0.25)
    dump(box, source, CPU, index=1)
    used = stage(box.results(), "dispatches")[1]["best"]["config"]["vector_k"]
    options = ["--starter-td-spec=starter.mlir", f"--where=vector_k != {used}"]
    box.tune(*BOTH, *FEW, *options)
    after = applied(box)
    assert after[0] == before[0]
    assert after[1] != before[1]


@heavy
def test_files_as_people_save_them_under_odd_names(box):
    box.write("my dir/a$b é.mlir", mmt(32, 64, 48))
    numpy.save(box.dir / "my dir/a'1.npy", numpy.eye(32, 48, dtype="f4"))
    flags = "# host\r\n\r\n  " + " \\\r\n".join(CPU) + " \r\n"
    box.write("flags.txt", flags.encode("utf-16"))
    inputs = '\ufeff--function=main --input=@my dir/a\'1.npy\n--input="64x48xf32=2"\n'
    box.write("run.txt", inputs + "--benchmark_repetitions=3\n--device=local-sync\n")
    rig = Rig(box, whole=True)
    options = [
        "my dir/a$b é.mlir",
        "--compile-flags-file=flags.txt",
        "--model-benchmark-flags-file=run.txt",
        *ONE,
    ]
    box.env["CTUNER_CACHE"] = str(box.dir / "my dir/c$d")
    box.env["LC_ALL"] = "de_DE.UTF-8"
    assert statuses(box.tune(*options)["problems"][0]) == ["ok"]
    assert "--device=local-sync" in rig.timings.read_text()
    numpy.save(box.dir / "my dir/a'1.npy", numpy.ones((32, 48), dtype="f4"))
    assert work(box.ninja()) == (0, 1)


@heavy
@pytest.mark.parametrize(("name", "count"), [("iree-mmt", 2), ("iree-convnet", 3)])
def test_winners_of_the_examples_merge_and_compute_the_same(box, name, count):
    """The network's batch of one is a case that a plain spec cannot reach."""
    box.example(name)
    Rig(box, whole=True)
    (whole,) = box.tune("model.mlir", *ONE)["problems"]
    assert statuses(whole) == ["ok"]
    assert len(applied(box, whole=True)) == count


SHAPES = {
    "batched": model("linalg.batch_matmul", "3x32x64xT", "3x64x48xT", "3x32x48xf32"),
    "odd": model("linalg.matmul", "50x72xT", "72x100xT", "50x100xf32"),
    "strided": model(
        conv("conv_2d_nhwc_hwcf", 2), "2x33x33x16xT", "3x3x16x32xT", "2x16x16x32xf32"
    ),
    "nchw": model(
        conv("conv_2d_nchw_fchw"), "2x16x18x18xT", "32x16x3x3xT", "2x32x16x16xf32"
    ),
}


@heavy
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("target", [CPU, GFX942], ids=["cpu", "gfx942"])
def test_kinds_of_root_op_compile_with_their_spec(box, shape, target):
    element = "xf32" if target == CPU else "xf16"
    dump(box, SHAPES[shape].replace("xT", element), target)
    stop = "--stop-after=compile-dispatches"
    (problem,) = box.tune(*BOTH, "--num-candidates=1", stop)["problems"]
    assert [each["resources"] for each in tuned(problem)] == [{"applied": 1}]


@heavy
@pytest.mark.parametrize(
    ("target", "element", "option"),
    [
        (GFX942, "f16", DISTRIBUTE),
        (SM80, "f16", "--verbose"),
        (SM80, "f32", "--verbose"),
    ],
)
def test_other_pipelines_compile_with_their_spec(box, target, element, option):
    dump(box, mmt(128, 128, 64, element), target)
    stop = "--stop-after=compile-dispatches"
    (problem,) = box.tune(*BOTH, "--num-candidates=1", stop, option)["problems"]
    assert [each["resources"] for each in tuned(problem)] == [{"applied": 1}]


@heavy
def test_a_missing_gpu_is_named(box):
    dump(box, mmt(64, 64, 64, "f16"), GFX942)
    box.run(["ctuner-gen", *BOTH, "--num-candidates=1", "--devices=hip://99"])
    assert "IREE finds no device hip://99" in box.run("ninja", status=1).output


@heavy
def test_a_tile_that_threads_cannot_copy_is_not_promoted(box):
    dump(box, mmt(64, 160, 32, "f16"), GFX942)
    where = "--where=(tile_m, tile_n, tile_k) == (64, 160, 16) and subgroups_m == 2"
    stop = "--stop-after=compile-dispatches"
    box.tune(*BOTH, DISTRIBUTE, where, "--num-candidates=1", stop)
    assert "1 compiled and applied" in box.output
    (spec,) = box.dir.glob("candidates/*/*")
    assert "promote_operands = [0]" in spec.read_text()


@pytest.mark.parametrize("order", ["no-sort", "heuristic"])
def test_an_ordered_list_is_narrowed_before_it_is_cut(box, order):
    dump(box, mmt(256, 256, 256, "f16"), GFX942)
    options = [f"--candidate-order={order}", "--where=tile_k == 128"]
    stop = "--stop-after=generate-candidates"
    (problem,) = box.tune(*BOTH, *options, "--num-candidates=5", stop)["problems"]
    assert [each["config"]["tile_k"] for each in problem["candidates"]] == [128] * 5


def test_every_device_times_candidates_between_baselines(box):
    dump(box, mmt(64, 64, 64, "f16"), GFX942)
    # Each candidate waits until all four devices have one.
    gate = shlex.quote(str(box.dir))
    wait = f"""[ $kind = baseline ] || touch {gate}/busy"${{2##*/}}"
for n in 0 1 2 3; do
  while [ $kind = candidate ] && [ ! -f {gate}/busy$n ]; do sleep 0.05; done
done"""
    rig = Rig(box, bend_time=wait)
    devices = ["--devices=hip://0,--devices=hip://1", "--devices", "hip://2,hip://3"]
    options = ["--num-candidates=4", "--num-dispatch-candidates=1"]
    box.tune(*BOTH, *devices, *options)
    lines = rig.timings.read_text().splitlines()
    for n in range(4):
        own = [line for line in lines if f"hip://{n}" in line and "--batch" in line]
        kinds = "".join(line[0] for line in own)
        assert kinds.startswith("b")
        assert "cb" in kinds
    assert len(applied(box, target=GFX942)) == 1


@heavy
@pytest.mark.parametrize("strategy", ["grid", "random", "genetic", "model"])
def test_a_budget_past_the_space_ends_normally(box, strategy):
    dump(box, mmt(2, 8, 2), GENERIC)
    Rig(box)
    options = [f"--strategy={strategy}", "--stop-after=benchmark-dispatches"]
    (problem,) = box.tune(*BOTH, "--budget=500", "--finalists=1", *options)["problems"]
    assert 1 < problem["space"]["valid"] < 12
    assert statuses(problem) == ["ok"] * problem["space"]["valid"]


@heavy
def test_candidates_that_hang_crash_or_report_no_time(box):
    dump(box, mmt(32, 64, 48), GENERIC)
    Rig(
        box,
        bend="! grep -qs 'reduction = .0, 0, 1]' spec.mlir || { sleep 600 & wait; }",
        bend_time="""case $kind$(grep -o 'reduction = .0, 0, [0-9]*' "${1#*=}") in
  c*2) kill -SEGV $$ ;; c*4) ms=0 ;; c*8) sleep 600 ;;
esac""",
    )
    tiles = "(tile_m, tile_n, vector_m, vector_n) == (32, 32, 4, 8)"
    # Each short limit meets only the work that hangs, whatever the machine's pace.
    for which, timeouts in [
        ("vector_k != 1 and vector_k != 8", {}),
        ("vector_k != 1", {"run": 2}),
        ("vector_k > 0", {"run": 2, "compile": 1}),
    ]:
        box.spec(
            backend="iree",
            model="model.mlir",
            dispatch="dispatch.mlir",
            stop_after="benchmark-dispatches",
            constraints=[tiles, which],
            timeouts=timeouts,
        )
        (problem,) = box.tune()["problems"]
    assert {c["config"]["vector_k"]: c["status"] for c in tuned(problem)} == {
        1: "timeout",
        2: "run_failed",
        4: "run_failed",
        8: "timeout",
        16: "ok",
    }
    await_no_process(box)


@heavy
def test_a_machine_that_slows_down_keeps_the_true_winner(box):
    """All is 10% slower from the first candidate on; the winner gains only 5%."""
    dump(box, mmt(32, 64, 48), CPU)
    slow = shlex.quote(str(box.dir / "slow"))
    Rig(
        box,
        bend_time=f"""[ $kind = baseline ] || {{ touch {slow}; ms=1.045; }}
[ $kind = candidate ] || [ ! -f {slow} ] || ms=1.1""",
    )
    results = box.tune(*BOTH, *FEW, "--stop-after=benchmark-dispatches")
    assert results["problems"][0]["best"]["speedup"] == pytest.approx(1 / 0.95, 1e-3)
    assert any("drifted" in each for each in results["warnings"])


@heavy
def test_names_and_attributes_of_the_user_stay_text(box):
    name = 'é "x(%y: root_op } -> (z_dispatch_9_\\'
    source = mmt(8, 32, 16).replace("@main", "@" + json.dumps(name, ensure_ascii=False))
    source = source.replace("16xf32>, %b", '16xf32> {iree.abi.name = "p, %q: r"}, %b')
    note = '{note = " root_op ins(x) 2xf8 ctuner_applied"}'
    box.write("model.mlir", source.replace(" ins(", f" {note} ins("))
    rig = Rig(box, whole=True)
    (whole,) = box.tune("model.mlir", *ONE)["problems"]
    assert statuses(whole) == ["ok"]
    assert list(whole["best"]["config"]) == ["matmul_8x32x16_f32"]
    inputs = "--input=8x16xf32 --input=32x16xf32"
    assert f"--function={name} {inputs}" in rig.timings.read_text()
    assert "root_op" not in (box.dir / "tuning-spec.mlir").read_text()


@heavy
def test_a_model_from_pytorch(box):
    """It declares no types, and has a twin with fences."""
    a, b, c = (f"!torch.vtensor<[{size}],f32>" for size in ("8,16", "16,32", "8,32"))
    box.write(
        "model.mlir",
        f"""func.func @forward(%a: {a}, %b: {b}) -> ({a}, {c}) {{
  %c = torch.aten.mm %a, %b : {a}, {b} -> {c}
  return %a, %c : {a}, {c}
}}""",
    )
    rig = Rig(box, whole=True)
    assert statuses(box.tune("model.mlir", *ONE)["problems"][0]) == ["ok"]
    inputs = "--function=forward --input=8x16xf32 --input=16x32xf32 --benchmark"
    assert inputs in rig.timings.read_text()


@heavy
@pytest.mark.parametrize(
    "shapes",
    [
        ("matvec", "32x16", "16", "32"),
        ("vecmat", "16", "16x32", "32"),
        ("batch_matvec", "2x32x16", "2x16", "2x32"),
        ("batch_vecmat", "2x16", "2x16x32", "2x32"),
    ],
    ids=lambda shapes: shapes[0],
)
def test_products_with_a_vector_take_a_spec_on_a_cpu(box, shapes):
    name, *sizes = shapes
    dump(box, model(f"linalg.{name}", *(f"{size}xf32" for size in sizes)), CPU)
    box.tune(*BOTH, "--num-candidates=1", "--stop-after=compile-dispatches")
    assert "1 compiled and applied" in box.output


@heavy
def test_the_output_may_replace_the_starter(box):
    """Matchers of one name meet in each merge; a deeper block is faster."""
    dump(box, mmt(32, 64, 48), GENERIC)
    depth = """$(grep -o 'reduction = .0, 0, [0-9]' "${1#*=}" | tail -c 2)"""
    Rig(box, bend_time=f"ms=$((10 - {depth}))")
    box.tune(*BOTH, *ONE, "--stop-after=compile-models", "--where=vector_k == 1")
    assert "1 compiled and applied, and none ran" in box.output
    (box.dir / "candidates/model/1_spec.mlir").rename(box.dir / "tuning-spec.mlir")
    for k in (2, 4):
        starter = "--starter-td-spec=tuning-spec.mlir"
        box.tune(*BOTH, *ONE, starter, f"--where=vector_k == {k}")
        (op,) = applied(box)
        assert f"vector_reduction = [0, 0, {k}]" in op
