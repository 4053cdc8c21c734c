"""The docs say what the product does."""

import re
import shlex

import pytest

from tests.corpora import ROOT
from tfidf_spark.cli.flags import scheme_in, settings_of
from tfidf_spark.cli.reference import reference_page
from tfidf_spark.options import resolve

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_options_page_is_current():
    assert (ROOT / "docs" / "options.md").read_text() == reference_page(), "run `make docs`"


def test_the_worked_comparison_is_real_output(tfidf, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "why-do-my-numbers-differ.md").read_text()
    printed = tfidf(*shlex.split(re.search(r"tfidf (compare .*)", page)[1])).out
    excerpts = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    assert excerpts
    assert all(excerpt in printed for excerpt in excerpts)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("config", sorted((ROOT / "conf").glob("*.toml")), ids=lambda c: c.name)
def test_example_configs_are_valid(config):
    settings = settings_of({"config": config})
    resolve(**scheme_in(settings))
    assert all((ROOT / path).exists() for path in settings["inputs"])
