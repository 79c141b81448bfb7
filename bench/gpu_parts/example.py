"""An example's spec as Python sees it, so that peers get the same job."""

import itertools
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

Config = dict[str, int]

BUILTINS = {"ceil_div": lambda a, b: -(-a // b)}


class Example:
    """One kernel, one problem, listed parameters and f32 buffers."""

    def __init__(self, folder: Path, limits: dict[str, int]) -> None:
        text = re.sub(r"(?m)^\s*//.*$", "", (folder / "ctuner.json").read_text())
        self.folder = folder
        self.spec = json.loads(text)
        self.limits = limits
        self.known = {**BUILTINS, **limits, **self.spec["problems"][0]}

    def save(self) -> None:
        (self.folder / "ctuner.json").write_text(json.dumps(self.spec))

    def scope(self, config: Config) -> dict[str, Any]:
        names = {**self.known, **config}
        for name, text in self.spec.get("derived", {}).items() if config else ():
            names[name] = eval(text, names)
        return names

    def value(self, text: str | int, config: Config) -> int:
        return eval(str(text), self.scope(config))

    def configs(self, space: str | None = None) -> list[Config]:
        spec = self.spec
        named = spec.get("spaces", {}).get(space or spec.get("space"), {})
        rules = spec["constraints"] + named.get("constraints", [])
        test = compile(" and ".join(f"({rule})" for rule in rules), "spec", "eval")
        values = itertools.product(*spec["parameters"].values())
        every = (dict(zip(spec["parameters"], row, strict=True)) for row in values)
        return [config for config in every if eval(test, self.scope(config))]

    def defines(self, code: dict) -> str:
        macros = code.get("defines", {}).items()
        return "".join(f"#define {name} {self.value(x, {})}\n" for name, x in macros)

    def source(self, config: Config, code: dict | None = None) -> str:
        code = code or self.spec
        macros = "".join(f"#define {name} {x}\n" for name, x in config.items())
        return macros + self.defines(code) + (self.folder / code["source"]).read_text()

    def shape(self, config: Config, code: dict | None = None) -> list[int]:
        """Three of the grid, three of the block, and the shared bytes."""
        code = code or self.spec
        sizes = [(code[key] + [1, 1])[:3] for key in ("grid", "block")]
        texts = [*sizes[0], *sizes[1], code.get("shared", 0)]
        return [self.value(text, config) for text in texts]

    def arguments(self) -> list[tuple[dict, Any]]:
        """Each of the spec's, with a seeded array or a scalar."""
        random = np.random.default_rng(1)

        def content(argument: dict) -> np.ndarray | np.int32:
            if "value" in argument:
                return np.int32(self.value(argument["value"], {}))
            size = self.value(argument["size"], {})
            if argument.get("role") == "out":
                return np.zeros(size, np.float32)
            return random.random(size, np.float32) * 2 - 1

        return [(argument, content(argument)) for argument in self.spec["arguments"]]
