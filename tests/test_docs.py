"""The manual's links, anchors and paths lead somewhere."""

import re

import pytest
from sandbox import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
FOLDERS = "backends|bench|core|docs|examples|gen|report|runtime|scripts|search|tests"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def links(page):
    """The file and the anchor of each link that stays in the project."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for target in re.findall(r"\]\((?!https?://)([^)]*)\)", text):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), file


@each_page
def test_named_sources_exist(page):
    for path in re.findall(rf"`((?:{FOLDERS})/[a-z0-9_./-]*)[` ]", prose(page)):
        assert (ROOT / path).exists()


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == {README}
