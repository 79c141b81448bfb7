"""Results files as a finished run leaves them, for the commands that read one."""


def problem(values, times, device="gpu", **more):
    """`times` pairs configurations with a time, or with None for a failure."""
    entry = {
        "problem": values,
        "device": device,
        "space": {"raw": len(times), "valid": len(times)},
        "candidates": [
            {"config": config, "status": "ok", "time_ms": time}
            if time
            else {"config": config, "status": "run_failed", "detail": "crash\nlog"}
            for config, time in times
        ],
    }
    working = [(config, time) for config, time in times if time]
    if working:
        config, time = min(working, key=lambda pair: pair[1])
        speedup = working[0][1] / time
        entry["baseline"] = {"config": working[0][0], "time_ms": working[0][1]}
        entry["best"] = {
            "config": config,
            "time_ms": time,
            "speedup": speedup,
            "interval": [speedup * 0.99, speedup * 1.01],
        }
    return entry | more


def results(*problems, name="mm", **more):
    return {"format": 1, "name": name, "problems": list(problems), **more}
