"""Runs a script in a report's page, in headless Chromium."""

import json
import os
import re
import subprocess
from urllib.parse import unquote

WATCH = "<script>const errors = []; onerror = (text) => errors.push(text);</script>"

TOOLS = """
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const rowsOf = (id) => all(`#${id} tbody tr`).map(
    (row) => [...row.children].map((cell) => cell.textContent));
const press = (name) => all("button").find((b) => b.textContent === name).click();
function enter(node, value) {
  node.value = value;
  node.dispatchEvent(new Event(node.tagName === "SELECT" ? "change" : "input"));
}
"""


def chromium(page, *options):
    """The page is ours and local; a container has no sandbox to offer, little
    shared memory, and perhaps no home."""
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
        f"--user-data-dir={page.parent / 'profile'}",
        *options,
        page.as_uri(),
    ]
    env = {**os.environ, "HOME": str(page.parent)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_in_page(page, script):
    """What the body of the function `script` returns. Errors are failures."""
    probe = f"""<script>{{ {TOOLS}
        let value = null;
        try {{ value = (() => {{ {script} }})(); }}
        catch (error) {{ errors.push(error.stack); }}
        document.body.replaceChildren(
            `ANSWER ${{encodeURIComponent(JSON.stringify([errors, value]))}} END`);
    }}</script>"""
    html = page.read_text().replace("<body>", f"<body>{WATCH}", 1)
    probed = page.with_name("probed.html")
    probed.write_text(html.replace("</body>", f"{probe}</body>"))
    answer = re.search(r"ANSWER (\S+) END", chromium(probed, "--dump-dom"))
    errors, value = json.loads(unquote(answer[1]))
    assert not errors, errors
    return value
