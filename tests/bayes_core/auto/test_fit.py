"""What the default method learns from small and awkward tables, and from the public ones."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def test_copies_of_a_column_are_not_counted_again(fit, random, draw):
    values = random.integers(4, size=5_000)
    labels = draw(values - 1.5)
    copies = [f"copy{place}" for place in range(10)]
    once = fit({"x": values, "y": labels}).probabilities({"x": np.arange(4)})
    many = fit(dict.fromkeys(copies, values) | {"y": labels}).probabilities(
        dict.fromkeys(copies, np.arange(4))
    )
    assert np.abs(once - many).max() < 0.02


@pytest.mark.parametrize("kind", ["category", "identifier"])
def test_a_unique_id_carries_no_weight_when_rows_are_sorted_by_class(fit, random, kind):
    labels = np.repeat(["a", "b"], 500)
    fitted = fit({"id": np.arange(1_000), "x": random.normal(labels == "a"), "y": labels}, id=kind)
    assert [term.columns for term in fitted.model.terms] == [("x",)]
    assert fitted.assessment.leaks == ()
    assert fitted.assessment.grouped_by is None


def test_seven_rows_give_moderate_answers_and_no_estimate(fit):
    columns = {
        "item1": ["000", "001", "010", "011", "100", "101", "110"],
        "item2": list("0-0000-"),
        "item3": list("MAAMAAM"),
        "y": ["C1", "C1", "C1", "C2", "C1", "C1", "C2"],
    }
    fitted = fit(columns)
    with_a, with_m = fitted.probabilities({"item1": ["111"] * 2, "item2": ["0"] * 2, "item3": ["A", "M"]})[0]
    assert 0.1 < with_m < 5 / 7 < with_a < 0.99
    assert fitted.assessment.log_loss is None


def test_two_rows_are_enough(fit):
    low, high = fit({"x": [1.0, 9.0], "y": ["a", "b"]}).probabilities({"x": [1.0, 9.0]})[1]
    assert 0.01 < low < 0.5 < high < 0.99


@pytest.mark.parametrize("rare_rows", [1, 2])
def test_a_tiny_class_stays_possible_and_unlikely(fit, random, draw, rare_rows):
    values = random.normal(size=500)
    labels = np.append(draw(2 * values[rare_rows:]), ["zebra"] * rare_rows)
    rare = fit({"x": np.roll(values, -rare_rows), "y": labels}).probabilities({"x": values})[2]
    assert rare.min() > 0
    assert 0.0005 < rare.mean() < 0.02


@pytest.mark.parametrize("rows", [3, 300])
def test_columns_that_never_vary_give_the_base_rate(fit, rows):
    columns = {"n": [5.0] * rows, "gap": [np.nan] * rows, "c": ["k"] * rows, "t": [""] * rows}
    fitted = fit(columns | {"y": ["a", "b", "b"] * (rows // 3)}, t="text")
    assert fitted.probabilities(columns)[1] == pytest.approx(2 / 3, abs=0.01)


def test_extreme_numbers_stay_finite(fit, random, draw):
    values = random.normal(size=600)
    columns = {"huge": values * 1e99, "tiny": values * 1e-300, "wild": np.exp(40 * values)}
    assert fit(columns | {"y": (labels := draw(3 * values))}).log_loss(columns | {"y": labels}) < 0.45


@pytest.mark.slow
def test_the_accuracy_targets_are_met():
    if "TALLYFLOW_DATASETS" not in os.environ:
        pytest.skip("TALLYFLOW_DATASETS does not name the folder of public tables")
    benchmark = Path(__file__).parents[3] / "benchmarks" / "accuracy.py"
    run = subprocess.run([sys.executable, benchmark], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
