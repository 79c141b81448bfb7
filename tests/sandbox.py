"""A fresh folder, home and store in which a test runs the real programs."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTUNER_BUILD", ROOT / "build")).resolve()


class Sandbox:
    def __init__(self, root):
        self.root = root
        self.dir = root / "work"
        self.cache = root / "cache"
        self.dir.mkdir()
        (root / "home").mkdir()
        self.env = {
            **os.environ,
            "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(root / "home"),
            "CTUNER_CACHE": str(self.cache),
            # Leases are machine-wide, and tests should not queue for them.
            "CTUNER_LOCKS": str(root / "locks"),
        }
        self.env.pop("MAKEFLAGS", None)

    def write(self, name, content, executable=False):
        """Writes bytes, text, or anything else as JSON."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if executable:
            path.chmod(0o755)
        return path

    def spec(self, spec=None, **keys):
        return self.write("ctuner.json", {**(spec or {}), **keys})

    def example(self, name):
        litter = shutil.ignore_patterns(".ctuner", "build.ninja", "results.json")
        source = ROOT / "examples" / name
        shutil.copytree(source, self.dir, dirs_exist_ok=True, ignore=litter)

    def run(self, command, status=0, cwd=".", timeout=300, **env):
        """Runs a shell line or an argv, and checks its status unless None."""
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=self.dir / cwd,
            env={**self.env, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        done.output = done.stdout + done.stderr
        assert "Sanitizer" not in done.output, done.output
        assert status is None or done.returncode == status, done.output
        return done

    def tune(self, *options, status=0, cwd=".", **env):
        """`ctuner-gen OPTIONS && ninja`; returns the results."""
        self.run(f"ctuner-gen {shlex.join(options)}", cwd=cwd, **env)
        return self.ninja(status=status, cwd=cwd, **env)

    def ninja(self, status=0, cwd=".", **env):
        """Plain `ninja`; returns the results, and keeps what it printed."""
        self.output = self.run("ninja -j64", status, cwd, **env).output
        return self.results(cwd)

    def results(self, folder="."):
        return json.loads((self.dir / folder / "results.json").read_text())

    def processes(self):
        """The command lines of live processes that this sandbox started."""
        mark = f"HOME={self.env['HOME']}".encode()
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if mark in (entry / "environ").read_bytes().split(b"\0"):
                    words = (entry / "cmdline").read_bytes().replace(b"\0", b" ")
                    found[int(entry.name)] = words.decode(errors="replace")
            except OSError:
                continue
        return found


def work(results):
    return results["work"]["compiled"], results["work"]["timed"]
