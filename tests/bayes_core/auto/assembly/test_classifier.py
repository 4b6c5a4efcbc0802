"""The form of the finished model."""

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.auto.assembly import interactions
from tallyflow.bayes_core.auto.assembly.classifier import assemble
from tallyflow.bayes_core.auto.features import number_bins
from tallyflow.bayes_core.auto.stages.fold_model import FoldModel
from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.kernels.softmax import softmax
from tallyflow.storage.database.codec import from_bytes, to_bytes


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


def test_each_set_of_columns_has_one_table_and_the_model_survives_storage(fit, random, draw):
    a, b = random.integers(3, size=2_000), random.normal(size=2_000)
    columns = {"a": a, "b": b, "y": draw((a - 0.5) * b * 2 + a)}
    fitted = fit(columns)
    assert [term.columns for term in fitted.model.terms] == [("a",), ("b",), ("a", "b")]
    model, assessment = from_bytes(to_bytes((fitted.model, fitted.assessment)))
    assert (model.probabilities(Block(pa.record_batch(columns))) == fitted.probabilities(columns)).all()
    assert assessment.log_loss == fitted.assessment.log_loss


def test_the_tables_score_rows_as_the_fold_model_does(prepare, random, draw, monkeypatch):
    monkeypatch.setattr(number_bins, "_EVIDENCE_TOLERANCE", 1e-9)
    monkeypatch.setattr(interactions, "LEAST_TERM_SIZE", 0)
    a, b = random.normal(size=(2, 1_000))
    c = random.integers(4, size=1_000)
    columns = {"a": a, "b": b, "c": c, "y": draw(a + 2 * a * b + (c - 1) * b + c)}
    prepared = prepare(columns)
    split = prepared.splits[0]
    model = FoldModel(prepared.rows, prepared.features, split, fold_models=1)
    model.fit_main_effects()
    fit = model.add_rules()
    classifier = assemble(prepared.folded, prepared.features, [(fit, 1.0)], np.zeros(2))

    held_out = pa.record_batch(columns).take(prepared.table_rows(split.held_out, "a", a))
    expected = softmax(fit.held_out_evidence + np.log(prepared.folded.class_shares)[:, None])
    assert any(len(term.columns) > 1 for term in classifier.terms)
    assert classifier.probabilities(Block(held_out)) == pytest.approx(expected, abs=1e-5)
