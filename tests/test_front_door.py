"""`import tallyflow` gives every public name, documented, and costs nothing until one is used."""

import inspect
import re
import subprocess
import sys
from importlib import import_module

import pytest

import tallyflow

TASKS = ["train", "coin", "update", "score", "evaluate"]


def public_callables():
    for name in sorted(set(tallyflow.__all__) - {"tasks"}):
        yield pytest.param(lambda name=name: getattr(tallyflow, name), id=name)
    for name in TASKS:
        yield pytest.param(lambda name=name: getattr(tallyflow.tasks, name).fn, id=f"tasks.{name}")


@pytest.mark.parametrize("get", public_callables())
def test_a_public_name_has_an_example_and_names_its_parameters(get):
    public = get()
    doc = inspect.getdoc(public)
    assert ">>> " in doc
    parameters = [] if public is tallyflow.Model else inspect.signature(public).parameters
    assert [name for name in parameters if not re.search(rf"\b{name}\b", doc)] == []


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("tallyflow.bayes_core", ["NaiveBayes"]),
        ("tallyflow.bayes_core.errors", ["TallyflowError"]),
        (
            "tallyflow.bayes_core.coin",
            ["BetaPrior", "coin_from_counts", "coin_from_flips", "compare_groups", "simulate_flips"],
        ),
        ("tallyflow.flows", ["load", "save"]),
    ],
)
def test_the_longer_import_paths_give_the_same_objects(module, names):
    for name in names:
        assert getattr(import_module(module), name) is getattr(tallyflow, name)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(tallyflow, "NaiveBays")


@pytest.mark.parametrize(
    "code", ["import tallyflow", "from tallyflow.cli.main import main; main(['--help'])"]
)
def test_nothing_heavy_is_imported_until_it_is_needed(tmp_path, code):
    heavy = {"numpy", "pyarrow", "pydantic", "sqlalchemy", "prefect"}
    check = f"import sys; sys.exit(sorted({heavy} & set(sys.modules)) or 0)"
    result = subprocess.run(
        [sys.executable, "-c", f"{code}; {check}"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
