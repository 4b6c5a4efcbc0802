"""The package's public names, and what it costs to import."""

import doctest
import inspect
import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest

from tallyflow.bayes_core import coin as package

MODULES = [module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]


@pytest.mark.parametrize("name", package.__all__)
def test_a_public_name_has_an_example_and_names_its_parameters(name):
    public = getattr(package, name)
    if not callable(public):
        public = type(public)
    assert ">>>" in public.__doc__
    headings = re.findall(r"^\w+(?:, \w+)*$", inspect.getdoc(public), re.MULTILINE)
    assert set(inspect.signature(public).parameters) <= set(", ".join(headings).split(", "))


def test_examples_in_docstrings():
    results = [doctest.testmod(import_module(module)) for module in MODULES]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_counting_does_not_import_scipy():
    code = (
        "import sys, tallyflow.bayes_core.coin.tally, tallyflow.bayes_core.coin.figures;"
        "from tallyflow.bayes_core.coin import count_flips;"
        "sys.exit('scipy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
