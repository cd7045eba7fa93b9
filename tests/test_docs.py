"""The docs' examples run, and what they name exists."""

import pkgutil
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import settings_page

from neatgym import Config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, cli):
    for folder in ("envs", "agents"):
        Path(folder).symlink_to(ROOT / folder)
    names = {"__name__": "__main__"}
    for kind, text in BLOCK.findall(page.read_text()):
        if kind == "python":
            exec(text, names)
        elif kind == "toml":
            assert Config.from_dict(tomllib.loads(text)).model_fields_set
        else:
            for line in re.findall(r"^\$ neatgym (.*)", text, re.MULTILINE):
                cli(*shlex.split(line))


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text(encoding="utf-8") == settings_page.page()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_dotted_paths_and_files_that_the_docs_name_exist():
    text = "".join(page.read_text() for page in PAGES)
    paths = set(re.findall(r"`(neatgym(?:\.\w+)+)", text))
    files = set(re.findall(r"`(?:python )?((?:\w+/)+\w+\.py)", text))
    assert len(paths) > 10 < len(files)
    for path in paths:
        pkgutil.resolve_name(path)
    for file in files:
        assert (ROOT / file).exists() or (ROOT / "neatgym" / file).exists(), file
