"""An independent harness: the CUDA driver through ctypes, and none of ctuner."""

import ctypes as c
import statistics
from collections.abc import Callable

import numpy as np

from .example import Config, Example
from .nvrtc import compile_timed, toolkit_library

Launch = Callable[[], None]


class Card:
    def __init__(self) -> None:
        self.driver = c.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        name = c.create_string_buffer(256)
        self.call("cuDeviceGetName", name, 255, 0)
        self.name = name.value.decode()
        self.target = f"sm_{self.attribute(75)}{self.attribute(76)}"
        self.limits = {
            "max_threads": self.attribute(1),
            "max_shared": self.attribute(97),
        }
        self.call("cuCtxSetCurrent", self.make("cuDevicePrimaryCtxRetain", 0))
        self.stream = self.make("cuStreamCreate", 0)
        self.events: list[c.c_void_p] = []

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.driver, name)(*arguments)
        if status:
            raise RuntimeError(f"{name} failed with {status}")

    def make(self, name: str, *arguments: object) -> c.c_void_p:
        handle = c.c_void_p()
        self.call(name, c.byref(handle), *arguments)
        return handle

    def attribute(self, number: int) -> int:
        value = c.c_int()
        self.call("cuDeviceGetAttribute", c.byref(value), number, 0)
        return value.value

    def copy(self, name: str, to: object, source: object, size: int) -> None:
        self.call(name, to, source, c.c_size_t(size), self.stream)
        self.call("cuStreamSynchronize", self.stream)

    def write(self, address: c.c_void_p, array: np.ndarray) -> c.c_void_p:
        self.copy("cuMemcpyHtoDAsync_v2", address, array.ctypes, array.nbytes)
        return address

    def time(self, launches: list[Launch], rounds: int) -> list[float]:
        """The median ms of each. They take turns in one deep queue, so only the
        first round, which is dropped, waits for the host."""
        count = len(launches) * (rounds + 1)
        while len(self.events) <= count:
            self.events.append(self.make("cuEventCreate", 0))
        self.call("cuEventRecord", self.events[0], self.stream)
        for i in range(count):
            launches[i % len(launches)]()
            self.call("cuEventRecord", self.events[i + 1], self.stream)
        self.call("cuStreamSynchronize", self.stream)
        times, ms = [], c.c_float()
        for i in range(len(launches), count):
            self.call("cuEventElapsedTime", c.byref(ms), *self.events[i : i + 2])
            times.append(ms.value)
        return [
            statistics.median(times[i :: len(launches)]) for i in range(len(launches))
        ]


class Bench:
    """An example's arguments on a card. The first is its output."""

    def __init__(self, card: Card, example: Example) -> None:
        self.card, self.example = card, example
        self.arguments = example.arguments()
        self.values = [
            self.place(x) for a, x in self.arguments if a.get("passed", True)
        ]

    def place(self, content: np.ndarray | np.int32) -> c.c_void_p | c.c_int:
        if not content.shape:
            return c.c_int(content)
        memory = self.card.make("cuMemAlloc_v2", c.c_size_t(content.nbytes))
        return self.card.write(memory, content)

    def load(self, cubin: bytes, config: Config, code: dict | None = None) -> Launch:
        card, shape = self.card, self.example.shape(config, code)
        module = card.make("cuModuleLoadData", cubin)
        name = (code or self.example.spec)["kernel"].encode()
        function = card.make("cuModuleGetFunction", module, name)
        card.call("cuFuncSetAttribute", function, 8, shape[6])
        for argument, content in self.arguments:
            if "symbol" in argument:
                symbol, size = argument["symbol"].encode(), c.byref(c.c_size_t())
                card.write(
                    card.make("cuModuleGetGlobal_v2", size, module, symbol), content
                )
        pointers = (c.c_void_p * len(self.values))(*map(c.addressof, self.values))
        return lambda: card.call(
            "cuLaunchKernel", function, *shape, card.stream, pointers, None
        )

    def build(self, config: Config, code: dict | None = None) -> Launch:
        cubin, _ = compile_timed(self.example.source(config, code), self.card.target)
        return self.load(cubin, config, code)

    def output(self, launch: Launch) -> np.ndarray:
        array = np.full_like(self.arguments[0][1], np.nan)
        self.card.write(self.values[0], array)
        launch()
        self.card.copy(
            "cuMemcpyDtoHAsync_v2", array.ctypes, self.values[0], array.nbytes
        )
        return array

    def expected(self) -> np.ndarray:
        return self.output(self.build({}, self.example.spec["reference"]))

    def cublas(self) -> Launch:
        """The GEMM example's product by cublasSgemm: plain fp32, as ours is."""
        library, handle = toolkit_library("libcublas"), c.c_void_p()
        product, a, b, m, n, k = self.values
        one, zero = c.byref(c.c_float(1)), c.byref(c.c_float(0))
        library.cublasCreate_v2(c.byref(handle))
        library.cublasSetStream_v2(handle, self.card.stream)

        # cuBLAS is column-major, so it computes the transposes' product.
        def launch() -> None:
            if library.cublasSgemm_v2(
                handle, 0, 0, n, m, k, one, b, n, a, k, zero, product, n
            ):
                raise RuntimeError("cuBLAS failed")

        return launch
