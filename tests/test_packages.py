"""ctuner as users get it: installed, packaged, and called from their builds."""

import re
import shlex
import shutil

import pytest
from sandbox import BUILD, ROOT

MAIN = """#include <stdio.h>
#include "%s"
int main(void) { printf("%%d\\n", COST); }
"""
PROJECT = """cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(ctuner 0.1 REQUIRED)
add_executable(app main.c)
ctuner_add_tuning(app SPEC "my kernel/k.json" HEADER best.h OPTIONS --where "COST > 1")
"""


def costs(*values):
    """A spec whose candidates take as long as they say, so the least wins."""
    return {
        "backend": "command",
        "run": ["echo", "{COST}"],
        "metric": {"regex": "([0-9]+)"},
        "parameters": {"COST": list(values)},
        "baseline": {"COST": 9},
    }


def use_only(box, prefix):
    box.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"


@pytest.fixture
def prefix(box):
    """An installed tree that has been moved since."""
    first, prefix = box.root / "first", box.root / "my tools"
    box.run(["cmake", "--install", BUILD, "--prefix", first])
    first.rename(prefix)
    use_only(box, prefix)
    return prefix


def check_a_users_build(box, build, spec, app):
    box.write(spec, costs(1, 4, 9))
    box.run(build)
    assert box.run(app).stdout == "4\n"
    built = (box.dir / app).stat().st_mtime_ns
    box.run(build)
    assert (box.dir / app).stat().st_mtime_ns == built
    box.write(spec, costs(2, 4, 9))
    box.run(build)
    assert box.run(app).stdout == "2\n"
    box.write(spec, {**costs(9), "run": ["false"]})
    assert box.run(build, status=None).returncode != 0


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_cmake_package(box, prefix, generator):
    box.write("CMakeLists.txt", PROJECT)
    box.write("main.c", MAIN % "best.h")
    box.run(["cmake", "-S", ".", "-B", "out", "-G", generator])
    check_a_users_build(box, "cmake --build out -j2", "my kernel/k.json", "out/app")


def test_the_make_recipe(box, prefix):
    page = (ROOT / "docs" / "building.md").read_text()
    makefile = re.search(r"```make\n(.*?)```", page, re.S)[1]
    box.write(
        "Makefile", makefile.replace("/usr/local", str(prefix).replace(" ", "\\ "))
    )
    box.write("main.c", MAIN % "kernel.tuned.h")
    build = "make -j2 CTUNER_OPTIONS='--where=COST!=1'"
    check_a_users_build(box, build, "kernel.json", "./app")


def commands(box):
    found = re.findall(r"^  ([a-z]+)  ", box.run("ctuner --help").stdout, re.M)
    assert {"init", "try", "export"} <= set(found)
    return found


def test_the_manual_has_every_command_and_option(box, prefix):
    def page(name):
        text = box.run(["gzip", "-dc", prefix / "share/man" / name]).stdout
        return text.replace("\\&", "").replace("\\-", "-")

    reference = (ROOT / "docs" / "commands.md").read_text()
    for command in commands(box):
        assert f"CTUNER {command.upper()}" in page("man1/ctuner.1.gz")
        assert f"`ctuner {command}" in reference
        assert "xample" in box.run(["ctuner", command, "--help"]).stdout
    for option in re.findall(r"^  (--[a-z-]+)", box.run("ctuner-gen -h").stdout, re.M):
        assert option in page("man1/ctuner-gen.1.gz") and option in reference
    assert "check_size" in page("man5/ctuner.json.5.gz")


def test_bash_completion(box, prefix):
    def complete(line):
        words = shlex.join(line.split(" "))
        script = f"""source "$0"; COMP_WORDS=({words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _ctuner "$COMP_WORDS" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}" """
        file = prefix / "share/bash-completion/completions/ctuner"
        return box.run(["bash", "-c", script, file]).stdout.split()

    assert set(complete("ctuner ")) >= set(commands(box))
    assert complete("ctuner init --k") == ["--kernel"]
    assert complete("ctuner-gen --bu") == ["--budget"]
    assert complete("ctuner-gen --strategy g") == ["genetic", "grid"]
    assert "header" in complete("ctuner export --format ")
    assert complete("ctuner report --format h") == ["html"]
    assert complete("ctuner cache g") == ["gc"]
    assert complete("ctuner init ") == []


def tune_an_example(box, prefix, name):
    shutil.copytree(prefix / "share/ctuner/examples/matmul", box.dir / name)
    box.write(f"{name}/small.csv", "M,N,K\n64,64,256\n")
    use_only(box, prefix)
    script = """ctuner-gen --problems small.csv --strategy random --budget 2 &&
        ninja && ctuner cover results.json && ctuner export --format header"""
    assert "#define" in box.run(["sh", "-c", script], cwd=name).stdout
    assert box.results(name)["problems"][0]["best"]["time_ms"] > 0


def check_that_it_brings_its_libraries(box, prefix):
    glibc = re.compile(r"lib(c|m|dl|rt|pthread)\.so|.*ld-linux")
    for program in "ctuner", "ctuner-gen", "ctuner-run":
        listing = box.run(["ldd", prefix / "bin" / program]).stdout
        libraries = re.findall(r"(\S+) => (.*) \(", listing)
        assert "not found" not in listing and len(libraries) > 2
        for name, path in libraries:
            assert glibc.match(name) or path.startswith(str(prefix)), listing
    assert (prefix / "bin" / "ninja").exists()
    assert "cjson" in (prefix / "share/doc/ctuner/third-party/README").read_text()


@pytest.mark.heavy
def test_each_package_works_with_the_checkout_gone(box):
    # What is here, committed or not, whoever owns it and even without a .git.
    box.run("git init -q origin")
    box.run(["git", "--git-dir=origin/.git", "--work-tree", ROOT, "add", "--all"])
    identity = "-c user.name=test -c user.email=test@example.invalid"
    box.run(f"git {identity} commit -qm x", cwd="origin")
    box.run(["git", "clone", "-q", (box.dir / "origin").as_uri(), "clone"])
    make = ["make", "install", "deb", "tarball", f"PREFIX={box.dir / 'installed'}"]
    # Without optimisation, which is most of the time of a build.
    box.run(make, cwd="clone", timeout=1800, CMAKE_BUILD_TYPE="None")
    box.run("mv clone/build/dist . && rm -rf clone origin")

    tune_an_example(box, box.dir / "installed", "from-install")

    depends = box.run("dpkg-deb --field dist/*.deb Depends").stdout
    assert "ninja-build" in depends and "libcjson1" in depends
    box.run("dpkg-deb --extract dist/*.deb deb")
    tune_an_example(box, box.dir / "deb/usr", "from-deb")

    box.run("tar xf dist/*.tar.gz && mv ctuner-* 'a b'")
    check_that_it_brings_its_libraries(box, box.dir / "a b")
    tune_an_example(box, box.dir / "a b", "from-tarball")
