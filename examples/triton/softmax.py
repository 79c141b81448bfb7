"""A row-wise softmax in Triton, timed for ctuner: a line in, a line out."""

import functools
import json
import sys

import torch
import triton
import triton.language as tl

LAUNCHES = 10


@triton.jit
def softmax(out, x, columns, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201
    """A program a row, in two passes of BLOCK columns at a time."""
    start = tl.program_id(0).to(tl.int64) * columns
    largest = tl.full([BLOCK], -1e30, tl.float32)
    sums = tl.zeros([BLOCK], tl.float32)
    for left in range(0, columns, BLOCK):
        at = left + tl.arange(0, BLOCK)
        values = tl.load(x + start + at, mask=at < columns, other=-float("inf"))
        larger = tl.maximum(largest, values)
        sums = sums * tl.exp(largest - larger) + tl.exp(values - larger)
        largest = larger
    peak = tl.max(largest, axis=0)
    total = tl.sum(sums * tl.exp(largest - peak), axis=0)
    for left in range(0, columns, BLOCK):
        at = left + tl.arange(0, BLOCK)
        values = tl.load(x + start + at, mask=at < columns)
        tl.store(out + start + at, tl.exp(values - peak) / total, mask=at < columns)


@functools.lru_cache(maxsize=1)
def buffers(rows: int, columns: int) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(1)
    x = torch.randn(rows, columns, device="cuda")
    return torch.empty_like(x), x


def answer(request: dict) -> dict:
    rows, columns = request["ROWS"], request["COLUMNS"]
    out, x = buffers(rows, columns)

    def launch() -> None:
        softmax[(rows,)](
            out, x, columns, BLOCK=request["BLOCK"], num_warps=request["WARPS"]
        )

    if request["verify"]:
        out.fill_(float("nan"))
        launch()
        if not torch.allclose(out, torch.softmax(x, dim=1), rtol=1e-4, atol=1e-9):
            return {"status": "wrong_result", "error": "differs from torch.softmax"}

    # The first launch keeps the GPU busy while the timed ones are queued.
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    launch()
    start.record()
    for _ in range(LAUNCHES):
        launch()
    stop.record()
    stop.synchronize()
    return {"time_ms": start.elapsed_time(stop) / LAUNCHES}


# Any other exception ends the program, which fails that candidate alone.
for line in sys.stdin:
    try:
        reply = answer(json.loads(line))
    except (triton.CompilationError, triton.OutOfResources) as error:
        reply = {"status": "compile_failed", "error": str(error)}
    print(json.dumps(reply), flush=True)
