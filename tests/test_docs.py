"""The manual's links lead somewhere, and it names every flag."""

import re
from pathlib import Path

import pytest

from fuzz import options
from warpsmith.flags import CASE
from warpsmith.options import Option

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\]]*\]\([^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\| \[.*?\]\(docs/(.*?)\)", PAGES[0].read_text())) == {page.name for page in PAGES[1:]}


def test_every_shared_flag_is_in_the_manual():
    declared = [*CASE.options, *(one for one in vars(options).values() if isinstance(one, Option))]
    page = (ROOT / "docs/commands.md").read_text()
    assert [option.name for option in declared if f"`{option.name}" not in page] == []
