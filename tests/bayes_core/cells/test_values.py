import datetime
import doctest
import importlib
import pkgutil
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyflow import bayes_core
from tallyflow.bayes_core.cells.numbers import read_numbers
from tallyflow.bayes_core.cells.values import coded, keys_of
from tallyflow.bayes_core.kernels.arrays import strings
from tallyflow.bayes_core.kernels.binning import Binner
from tallyflow.bayes_core.kernels.hashing import hash_strings


def key(cell, case_sensitive=False):
    column = coded(cell if isinstance(cell, pa.Array) else pa.array([cell]))
    return keys_of(column.spellings, case_sensitive)[int(column.codes[0])].as_py()


@pytest.mark.parametrize(
    "cells",
    [
        ["12", "12.0", " +12 ", "1.2e1", 12, 12.0, Decimal("12.00"), b"12"],
        ["0.1", ".10", 0.1, pa.array([0.1], pa.float32())],
        ["0", "-0.0", -0.0],
        ["123456789012345", 123456789012345.0],
        ["9007199254740993", "9007199254740993.0", 9007199254740993],
        ["True", "true", True],
        ["Straße", "STRASSE", "\u00a0strasse"],
        ["é", "E\u0301"],
        ["2024-03-01", "2024-03-01T00:00:00", datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1)],
        ["2024-03-01T10:30:00.50", datetime.datetime(2024, 3, 1, 10, 30, 0, 500_000)],
        ["", "  ", None, float("nan")],
    ],
)
def test_the_same_value(cells):
    assert len({key(cell) for cell in cells}) == 1


def test_different_values():
    cells = ["007", "7", "07", "9007199254740993", "9007199254740992", "-", "NA", "?", "", "1.2.3"]
    assert len({key(cell) for cell in cells}) == len(cells)


def test_case_sensitive_keys_still_agree_on_booleans():
    assert key("Red", True) != key("red", True)
    assert key("True", True) == key(True, True)


def test_reading_numbers():
    read = read_numbers(strings([" 1.5", "NA", "?", "", None, "-", "inf", "1e3", "1e200"]))
    np.testing.assert_array_equal(read.values, [1.5, *[np.nan] * 6, 1000, np.nan])
    assert np.flatnonzero(read.words).tolist() == [5, 6, 8]
    assert read_numbers(pa.array([0.1], pa.float32())).values[0] == 0.1


@given(st.lists(st.text(max_size=30), min_size=2, unique=True))
def test_a_hash_depends_on_its_string_alone(texts):
    hashes = hash_strings(strings(texts))
    assert len(set(hashes)) == len(texts)
    assert (
        hash_strings(strings(texts)[1:]).tolist()
        == hash_strings(strings(texts[:0:-1]))[::-1].tolist()
        == hashes[1:].tolist()
    )


@pytest.mark.parametrize("edges", [0, 1, 2, 3, 4, 63, 64, 300])
@pytest.mark.parametrize("power", [1, 9])
def test_bins_agree_with_numpy(edges, power):
    rng = np.random.default_rng(edges)
    cuts, values = np.arange(edges) / 2.0, np.append(rng.integers(-4, edges * 2 + 4, 5000) / 4, np.nan)
    cuts, values = cuts**power, values**power
    assert Binner(cuts)(values).tolist() == [*np.searchsorted(cuts, values[:-1], side="right"), edges + 1]


def test_the_examples_in_docstrings():
    modules = pkgutil.walk_packages(bayes_core.__path__, "tallyflow.bayes_core.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
