import re
from urllib.parse import urlsplit

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCE_PATH = re.compile(
    r"(?<![\w./-])(?:ltlkit|data_gen|solvers|tests|benchmarks|examples|docs|\.ci)/[\w./-]*[\w/]"
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    for link in map(urlsplit, re.findall(r"\]\(([^)]+)\)", prose(page))):
        if not link.scheme:
            yield (page.parent / link.path).resolve() if link.path else page, link.fragment


def missing_paths(text):
    # NAME stands for any model, as in examples/model-NAME.yaml.
    paths = SOURCE_PATH.findall(text)
    return [path for path in paths if not any(ROOT.glob(path.replace("NAME", "*")))]


@each_page
def test_links_and_anchors_resolve(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


@each_page
def test_the_source_paths_that_a_page_names_exist(page):
    assert not missing_paths(page.read_text())


def test_the_paths_that_example_configs_name_exist():
    configs = (ROOT / "examples").rglob("*.yaml")
    assert not missing_paths("\n".join(config.read_text() for config in configs))


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in relative_links(PAGES[0])}
