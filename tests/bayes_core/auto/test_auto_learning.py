"""What the default method learns, and the form of the model that it makes."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.cells.block import Block
from tallyflow.storage.database.codec import from_bytes, to_bytes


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


@pytest.mark.parametrize("columns", [2, 3])
def test_parity_is_found_though_no_column_says_anything_alone(fit, random, columns):
    flags = random.integers(2, size=(8, 1_500))
    table = {f"x{place}": column for place, column in enumerate(flags)}
    table["y"] = np.where(flags[:columns].sum(axis=0) % 2, "odd", "even")
    fitted = fit(table)
    assert fitted.log_loss(table) < 0.02
    assert max(fitted.model.terms, key=lambda term: term.weight).columns == ("x0", "x1", "x2")[:columns]


def test_numbers_that_interact_come_close_to_the_truth(fit, random, draw):
    def table(rows):
        a, b, c = random.normal(size=(3, rows))
        log_odds = 2 * a * b + 3 * (c > 0.7) - 1
        return {"a": a, "b": b, "c": c, "y": draw(log_odds)}, log_odds

    test, log_odds = table(20_000)
    best = np.logaddexp(0, np.where(test["y"] == "yes", -log_odds, log_odds)).mean()
    assert fit(table(5_000)[0]).log_loss(test) < best + 0.02


def test_missing_is_a_value_and_an_unseen_value_is_no_evidence(fit, random, draw):
    colours, sizes = random.choice(["red", "blue", ""], 4_000), random.normal(size=4_000)
    log_odds = np.where(colours == "", 2, -2) + np.where(colours == "red", 2 * sizes, sizes)
    labels = draw(log_odds)
    fitted = fit({"colour": colours, "size": sizes, "y": labels})
    missing, unseen = fitted.probabilities({"colour": ["", "green"], "size": [0.0, np.nan]})[1]
    assert missing == pytest.approx(0.88, abs=0.05)
    assert unseen == pytest.approx(np.mean(labels == "yes"), abs=0.01)
    reading = fitted.read({"colour": ["green"], "size": [1.5]})
    of_colour = [term for term in fitted.model.terms if "colour" in term.columns]
    assert len(of_colour) == 2
    assert all(np.abs(term.evidence(reading)).max() < 1e-4 for term in of_colour)


def test_extreme_numbers_stay_finite(fit, random, draw):
    values = random.normal(size=600)
    columns = {"huge": values * 1e99, "tiny": values * 1e-300, "wild": np.exp(40 * values)}
    assert fit(columns | {"y": (labels := draw(3 * values))}).log_loss(columns | {"y": labels}) < 0.45


def test_each_set_of_columns_has_one_table_and_the_model_survives_storage(fit, random, draw):
    a, b = random.integers(3, size=2_000), random.normal(size=2_000)
    columns = {"a": a, "b": b, "y": draw((a - 0.5) * b * 2 + a)}
    fitted = fit(columns)
    assert [term.columns for term in fitted.model.terms] == [("a",), ("b",), ("a", "b")]
    model, assessment = from_bytes(to_bytes((fitted.model, fitted.assessment)))
    assert (model.probabilities(Block(pa.record_batch(columns))) == fitted.probabilities(columns)).all()
    assert assessment.log_loss == fitted.assessment.log_loss


def test_word_pairs_tell_apart_texts_with_the_same_words(fit, random):
    labels = random.choice(["glad", "sad"], 400)
    texts = np.where(labels == "glad", "Good, not bad", "Bad, not good")
    fitted = fit({"t": [f"{text} at all {random.integers(50)}" for text in texts], "y": labels}, t="text")
    new = {"t": ["not bad", None, "really NOT good"]}
    glad = fitted.probabilities(new)[0]
    assert glad[0] > 0.7 > glad[1] > 0.3 > glad[2]

    (term,) = fitted.model.terms
    rows, codes = term.lookups(fitted.read(new))
    assert sorted(term.spellings().take(codes[rows == 2]).to_pylist()) == ["", "good", "not", "not good"]
    assert term.table[codes[rows == 2]].sum(axis=0) == pytest.approx(term.evidence(fitted.read(new))[:, 2])


def test_the_accuracy_targets_are_met():
    if "TALLYFLOW_DATASETS" not in os.environ:
        pytest.skip("TALLYFLOW_DATASETS does not name the folder of public tables")
    benchmark = Path(__file__).parents[3] / "benchmarks" / "accuracy.py"
    run = subprocess.run([sys.executable, benchmark], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
