"""The manual's examples run, and say what they really print."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from support import ROOT, write
from tallyflow.cli.main import COMMANDS
from tallyflow.configs.pipeline import load_pipeline

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python|sql|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_examples(tf, page):
    tf("init")
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "sql":
            assert tf.sql(code), code
        elif language == "toml":
            assert load_pipeline(Path(write("example.toml", code))).jobs
        else:
            for line in code.splitlines():
                if line.startswith("$ tallyflow "):
                    tf(*shlex.split(line)[2:])
                else:
                    assert line in tf.out.splitlines()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples(tf, page):
    run_examples(tf, page)


def test_the_queries_on_postgresql(tf, postgres, monkeypatch):
    monkeypatch.setenv("TALLYFLOW_DB", postgres)
    run_examples(tf, ROOT / "docs/queries.md")


def test_the_generated_pages_are_fresh():
    for name, generate in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == generate(), f"run `make docs` to refresh {name}"


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_each_commands_help_has_an_example(tf, command):
    assert f"Example: tallyflow {command}" in tf(command, "--help")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
