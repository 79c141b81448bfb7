"""The recipes of docs/ci/: their lint, and their own steps played out, each job
in a fresh clone with a fresh home."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from ruamel.yaml import YAML
from sandbox import ROOT, Sandbox, work
from watched import Project

GITHUB = ROOT / "docs/ci/github-actions.yml"
GITLAB = ROOT / "docs/ci/gitlab-ci.yml"
GITHUB_JOB = YAML(typ="safe").load(GITHUB)["jobs"]["tune"]
GITLAB_JOB = YAML(typ="safe").load(GITLAB)["tune"]


@pytest.mark.parametrize(
    ("schema", "recipe", "key"),
    [("github-workflows", GITHUB, "runs-on:"), ("gitlab-ci", GITLAB, "script:")],
    ids=["github", "gitlab"],
)
def test_a_recipe_passes_its_hosts_schema(box, schema, recipe, key):
    box.write("good.yml", recipe.read_text())
    box.write("slip.yml", recipe.read_text().replace(key, "x" + key))
    done = box.run(f"check-jsonschema --builtin-schema vendor.{schema} *.yml", 1)
    assert "slip.yml" in done.output and "good.yml" not in done.output


@pytest.mark.heavy
def test_the_scripts_pass_shellcheck(box):
    steps = [step["run"] for step in GITHUB_JOB["steps"] if "run" in step]
    box.write("steps.sh", "\n".join(steps + GITLAB_JOB["script"]))
    box.run("shellcheck --shell=sh steps.sh")


class GitHub:
    def __init__(self, root):
        self.saved = root / "saved"

    def play(self, box, is_request):
        event = "pull_request" if is_request else "push"
        summary = {"GITHUB_STEP_SUMMARY": str(box.root / "summary.md")}
        passed = True
        for step in GITHUB_JOB["steps"]:
            condition = step.get("if", "True")
            if not passed and "always()" not in condition:
                continue
            words = condition.replace("&&", "and").replace("always()", "True")
            if not eval(words.replace("github.event_name", repr(event))):
                continue
            if "run" in step:
                flags = ["-o", "pipefail"] if step.get("shell") == "bash" else []
                command = ["bash", *flags, "-ec", step["run"]]
                done = box.run(command, None, **GITHUB_JOB["env"], **summary)
                box.log += done.output
                passed &= done.returncode == 0
            elif "cache/restore" in step["uses"] and self.saved.exists():
                shutil.copytree(self.saved, box.dir / step["with"]["path"])
            elif "cache/save" in step["uses"]:
                shutil.rmtree(self.saved, ignore_errors=True)
                shutil.copytree(box.dir / step["with"]["path"], self.saved)
        return passed


class Artifacts(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("?job=tune&job_token=right"):
            super().do_GET()
        else:
            self.send_error(403)

    def log_message(self, *arguments):
        pass


class GitLab:
    def __init__(self, root):
        self.saved = root / "api/projects/7/jobs/artifacts/main/raw/tuning"
        handler = partial(Artifacts, directory=root)
        self.server = HTTPServer(("127.0.0.1", 0), handler)
        self.token = "right"
        threading.Thread(target=self.server.serve_forever, args=[0.05]).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def play(self, box, is_request):
        done = box.run(
            ["bash", "-eo", "pipefail", "-c", "\n".join(GITLAB_JOB["script"])],
            None,
            **GITLAB_JOB["variables"],
            no_proxy="127.0.0.1",
            CI_API_V4_URL=f"http://127.0.0.1:{self.server.server_port}/api",
            CI_PROJECT_ID="7",
            CI_DEFAULT_BRANCH="main",
            CI_JOB_NAME="tune",
            CI_JOB_TOKEN=self.token,
            CI_PIPELINE_SOURCE="merge_request_event" if is_request else "push",
        )
        box.log += done.output
        if done.returncode == 0 and not is_request:
            (path,) = GITLAB_JOB["artifacts"]["paths"]
            shutil.copytree(box.dir / path, self.saved, dirs_exist_ok=True)
        return done.returncode == 0


@pytest.fixture
def github(tmp_path):
    return GitHub(tmp_path)


@pytest.fixture
def gitlab(tmp_path):
    host = GitLab(tmp_path)
    yield host
    host.close()


def commit(box):
    identity = "-c user.name=test -c user.email=test@example.invalid"
    box.run(f"git init -q && git add -A && git {identity} commit -qm change")


def job(host, origin, name, is_request=False, passes=True):
    """Gives the compiler's real calls, the real timings, and the job's box."""
    (origin.root / name).mkdir()
    box = Sandbox(origin.root / name)
    del box.env["CTUNER_CACHE"]
    box.env.pop("XDG_CACHE_HOME", None)
    box.log = ""
    project = Project(box)
    box.run(["git", "clone", "-q", origin.dir, "."])
    assert host.play(box, is_request) == passes, box.log
    assert not list((box.root / "home").iterdir())
    return project.take_work(), box


@pytest.mark.parametrize("name", ["github", "gitlab"])
def test_a_recipe_played_out(box, name, request):
    host = request.getfixturevalue(name)
    project = Project(box).create([1, 4, 5])
    commit(box)
    done, first = job(host, box, "first")
    assert (done.compiled, done.timed) == ([1, 4, 5, "plain"], [4])

    done, again = job(host, box, "again", is_request=True)
    assert (done.compiled, done.launches) == ([], 0)
    assert work(again.results("build/tune")) == (0, 0)
    best = [b.results("build/tune")["problems"][0]["best"] for b in (first, again)]
    assert best[0] == best[1] and "passed at a threshold" in again.log

    project.set_tiles([1, 4, 5, 8])
    commit(box)
    done, _ = job(host, box, "merged")
    assert (done.compiled, done.timed) == ([8], [8])

    saved = (host.saved / "results.json").read_text()
    project.set_tiles([1, 5, 8])
    commit(box)
    done, slower = job(host, box, "slower", is_request=True, passes=False)
    assert (done.compiled, done.timed) == ([], [])
    assert "1 slower" in slower.log
    assert (host.saved / "results.json").read_text() == saved


def test_gitlab_fails_if_it_may_not_fetch_the_last_run(box, gitlab):
    Project(box).create([1])
    commit(box)
    gitlab.token = "wrong"
    _, refused = job(gitlab, box, "refused", is_request=True, passes=False)
    assert "HTTP 403" in refused.log
