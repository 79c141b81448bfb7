"""Made-up spaces of three kernels on three devices, for want of recordings.

Each is a rough model with noise. Their optima owe nothing to the first guess of
`model`: they are often no powers of two, or lie at the end of a range.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator

Config = tuple[int, ...]
Model = Callable[..., float | None]  # None is a failure
Space = tuple[dict[str, list[int]], Callable[..., bool], Model]


def stencil(device: int) -> Space:
    """Steps fused in shared memory: halos, occupancy, coalescing and spills."""
    wave, shared, balance = [(32, 24000, 9), (64, 16000, 5), (32, 12000, 14)][device]
    values = {
        "bx": [4, 8, 16, *range(32, 257, 32)],
        "by": [1, 2, 4, 8, 16],
        "tx": [1, 2, 3, 4, 5],
        "ty": [1, 2, 3, 4, 5, 6],
        "steps": [1, 2, 3, 4, 5, 6, 7, 8],
        "unroll": [0, 1],
    }

    def time(
        bx: int, by: int, tx: int, ty: int, steps: int, unroll: int
    ) -> float | None:
        threads, width, height = bx * by, bx * tx, by * ty
        area = (width + 2 * steps) * (height + 2 * steps)
        if 2 * area > shared:
            return None
        registers = 24 + 3 * tx * ty + 6 * steps * unroll
        lanes = math.ceil(threads / wave) * wave
        blocks = min(
            shared // (2 * area), 2048 // lanes, max(1, 65536 // (lanes * registers))
        )
        busy = min(1, blocks * threads * (tx * ty) ** 0.3 / 900) ** 0.7
        memory = balance * area / (width * height) / steps / min(1, bx / wave) ** 0.5
        compute = (
            (width + steps) * (height + steps) / (width * height) * lanes / threads
        )
        spill = 1 + max(0, registers - 96 + 16 * device) / 40
        return math.hypot(memory, compute * spill * (3 - unroll / 2)) / busy

    return values, lambda bx, by, *_: 32 <= bx * by <= 1024, time


def matmul(device: int) -> Space:
    """A register tile, and blocks for two caches, on a CPU."""
    lanes, registers, l1, l2 = [(8, 16, 8, 128), (16, 32, 12, 256), (4, 32, 16, 192)][
        device
    ]
    values = {
        "mr": list(range(1, 15)),
        "nr": [8, 16, 24, 32, 48, 64],
        "kc": [32, 64, 96, 128, 192, 256, 384, 512],
        "mc": [24, 48, 72, 96, 144, 192, 288, 384],
        "pack": [0, 1],
        "prefetch": [0, 1, 2],
    }

    def time(mr: int, nr: int, kc: int, mc: int, pack: int, prefetch: int) -> float:
        vectors = math.ceil(nr / lanes)
        spill = max(0, (mr + 1) * vectors + 1 - registers)
        cycles = max(mr * vectors, 8) + (mr + vectors) / 2 + 2 * spill
        misses = max(0, kc * nr / 1024 / l1 - 0.6) + max(0, kc * mc / 1024 / l2 - 0.4)
        misses += 0 if pack else 0.2 + 0.3 * (kc % 128 == 0)
        edges = math.ceil(mc / mr) * mr / mc * (1 + 12 / kc + (4 + 6 * pack) / mc)
        return cycles / (mr * nr) * edges * (1 + misses * [1, 0.6, 0.7][prefetch])

    return values, lambda *_: True, time


def flags(device: int) -> Space:
    """Switches, of which a few matter, some only in pairs."""
    count = 13
    common, own = random.Random("flags"), random.Random(device)
    pairs = [common.sample(range(count), 2) for _ in range(16)]
    terms = [
        (pair, common.gauss(0, 0.4) * common.random() ** 2 + own.gauss(0, 0.04))
        for pair in [*([i] for i in range(count)), *pairs]
    ]

    def time(*on: int) -> float:
        return math.exp(sum(w for pair, w in terms if all(on[i] for i in pair)))

    return {f"f{i}": [0, 1] for i in range(count)}, lambda *_: True, time


def recordings() -> Iterator[tuple[str, list[str], dict[Config, float | None]]]:
    for kernel, device in itertools.product((stencil, matmul, flags), range(3)):
        values, is_valid, model = kernel(device)
        name = f"{kernel.__name__}-{device}"
        noise = random.Random(name)
        times = {
            config: (time := model(*config)) and time * noise.lognormvariate(0, 0.01)
            for config in itertools.product(*values.values())
            if is_valid(*config)
        }
        yield name, list(values), times
