"""Rules that hold for all source files."""

import ast
import re
import tomllib
from importlib import import_module

import pytest

from support import ROOT, run_docstring_examples

FOLDERS = ["bayes_core", "configs", "storage", "flows", "cli"]
FILES = [
    ROOT / "__init__.py",
    *(path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.py"))),
]
NEEDS_PREFECT = "tallyflow.flows.tasks"  # its examples run with the flows' tests


def module_of(path):
    return ".".join(["tallyflow", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")


WITH_EXAMPLES = [module_of(path) for path in FILES if ">>> " in path.read_text("utf-8")]


@pytest.mark.parametrize("module", [module for module in WITH_EXAMPLES if module != NEEDS_PREFECT])
def test_the_examples_in_docstrings(tf, module):
    run_docstring_examples(import_module(module))


def test_only_the_command_line_spells_flags():
    starts_uvicorn = ROOT / "flows/pipelines/prefect/server.py"
    spelled = [
        (module_of(path), node.value)
        for path in FILES
        if not path.is_relative_to(ROOT / "cli") and path != starts_uvicorn
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and re.search(r"--[a-z]{2}", node.value)
    ]
    assert spelled == []


def test_each_class_name_means_one_thing():
    names = [
        name
        for path in FILES
        for name in re.findall(r"^class ([A-Z]\w*)", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert sorted({name for name in names if names.count(name) > 1}) == []


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert set(listed) == {module_of(path.with_name("__init__.py")) for path in FILES}
