"""Made-up recordings, in each format that ctuner reads."""

import itertools
import json
import math
import random

STRATEGIES = ["grid", "random", "genetic", "model"]
NAMES = ["WIDTH", "DEPTH", "UNROLL", "ORDER", "CACHE"]
VALUES = [
    [8, 16, 24, 32, 48, 64, 96, 128],
    [1, 2, 4, 8, 16],
    [1, 2, 3, 4, 5, 6],
    ["ijk", "ikj", "kij"],
    [0, 1],
]


def landscape(seed=0, centre=(48, 4, 5)):
    """A noisy valley with a failing corner: {config: time, or a status}."""
    noise = random.Random(seed)
    rows = {}
    for config in itertools.product(*VALUES):
        width, depth, unroll, order, cache = config
        if width * depth > 1024:
            continue
        off = sum(math.log2(v / c) ** 2 for v, c in zip(config, centre, strict=False))
        time = (1 + off / 2) * {"ijk": 1.5, "ikj": 1, "kij": 1.2}[order]
        time *= (0.8 if cache == (unroll > 2) else 1) * noise.uniform(1, 1.02)
        if width * depth * unroll > 2500:
            rows[config] = "run_failed" if cache else "compile_failed"
        else:
            rows[config] = round(time, 3)
    return rows


def small():
    return dict(list(landscape().items())[::97])


def optimum(rows):
    return min(time for time in rows.values() if not isinstance(time, str))


def as_csv(rows, names=NAMES):
    lines = [[*names, "time_ms", "status"]]
    for config, time in rows.items():
        lines.append(
            [*config, *(["", time] if isinstance(time, str) else [time, "ok"])]
        )
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def as_cache(rows, closed=True, error_key="time"):
    """As Kernel Tuner appends to it: a line an entry, closed at the end."""
    errors = {
        "run_failed": "RuntimeFailedConfig",
        "compile_failed": "CompilationFailedConfig",
    }
    lines = []
    for config, time in rows.items():
        entry = dict(zip(NAMES, config, strict=True))
        entry |= {error_key: errors[time]} if time in errors else {"time": time}
        entry["GFLOP/s"] = math.nan
        lines.append(json.dumps({",".join(map(str, config)): entry})[1:-1])
    head = json.dumps({"device_name": "a {GPU}", "tune_params_keys": NAMES})[:-1]
    return head + ',\n"cache": {\n' + ",\n".join(lines) + ("}\n}" if closed else ",")


def as_t4(rows, unit="miliseconds", scale=1):
    words = {"run_failed": "runtime", "compile_failed": "compile"}
    results = [
        {
            "configuration": dict(zip(NAMES, config, strict=True)),
            "times": {},
            "invalidity": words.get(time, "correct"),
            "correctness": int(time not in words),
            "measurements": [
                {"name": "time", "value": "?" if time in words else time * scale}
            ],
        }
        for config, time in rows.items()
    ]
    return json.dumps({"results": results, "metadata": {"timeunit": unit}}, indent=1)


def simulate(box, path, *options):
    argv = ["ctuner", "simulate", str(path), "--json", "--trace", *map(str, options)]
    return json.loads(box.run(argv).stdout)


def configs(dicts, names=NAMES):
    return [tuple(config[name] for name in names) for config in dicts]
