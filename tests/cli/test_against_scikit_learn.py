import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB

from support import customers, write_csv

TABLES = (
    "adult banking77 credit_g magic mushroom nursery penguins segment soybean spambase splice telco_churn"
)


def reference(frame, target, kinds, alpha):
    """The three estimators' evidence added up, with the prior counted once."""
    labels = frame[target]
    log_prior = np.log(labels.value_counts(normalize=True).sort_index().to_numpy())
    total = np.tile(log_prior, (len(frame), 1))
    for name, kind in kinds.items():
        if kind == "category":
            model, cells = CategoricalNB(alpha=alpha), pd.factorize(frame[name])[0][:, None]
        elif kind == "number":
            model, cells = GaussianNB(var_smoothing=0), frame[[name]].astype(float)
        else:
            model, cells = (
                MultinomialNB(alpha=alpha),
                CountVectorizer(token_pattern=r"\w+").fit_transform(frame[name]),
            )
        total += model.fit(cells, labels).predict_joint_log_proba(cells) - log_prior
    return softmax(total, axis=1)


@pytest.mark.parametrize("name", TABLES.split())
def test_plain_on_real_tables(tf, datasets, name):
    entry = next(
        e for e in json.loads((datasets / "manifest.json").read_text()) if e["path"] == f"tables/{name}.csv"
    )
    target, alpha = entry["label"], 0.5
    frame = pd.read_csv(
        datasets / entry["path"], dtype=str, na_values=["", " ", "NA"], keep_default_na=False
    ).dropna()
    frame.to_csv("t.csv", index=False)
    columns = tf.json("train", "t.csv", "--target", target, "--name", "m", "--alpha", alpha)["columns"]
    # Where a class has no spread, a variance floor decides, and ours is not scikit-learn's.
    floored = [
        c["name"]
        for c in columns
        if c["kind"] == "number" and frame.groupby(target)[c["name"]].nunique().min() == 1
    ]
    ignored = [flag for column in floored for flag in ("--ignore", column)]
    columns = tf.json("train", "t.csv", "--target", target, "--name", "m", "--alpha", alpha, *ignored)[
        "columns"
    ]
    kinds = {c["name"]: c["kind"] for c in columns if c["kind"] in ("category", "number", "text")}
    assert len(kinds) >= len(frame.columns) - 2 - len(floored)

    tf("score", "m", "t.csv", "--output", "out.parquet")
    ours = pd.read_parquet("out.parquet")[[f"p_{label}" for label in sorted(frame[target].unique())]]
    np.testing.assert_allclose(ours, reference(frame, target, kinds, alpha), atol=1e-6, rtol=0)


@pytest.mark.parametrize("target", ["label", "plan"])
@pytest.mark.parametrize("method", ["plain", "auto"])
def test_metrics(tf, target, method, monkeypatch):
    monkeypatch.setattr("tallyflow.storage.formats.csv.reading.CHUNK_BYTES", 9000)
    tf("train", write_csv("train.csv", customers(1)), "--target", target, "--name", "m", "--method", method)
    ours = tf.json("evaluate", "m", write_csv("test.csv", customers(2, 1500)))
    tf("score", "m", "test.csv", "--output", "out.parquet")
    scored, labels = pd.read_parquet("out.parquet"), [entry["label"] for entry in ours["classes"]]
    truth, predicted = (scored[name].map(labels.index) for name in (target, "prediction"))
    p = scored[[f"p_{label}" for label in labels]].to_numpy()
    p = p[:, 1] if len(labels) == 2 else p

    assert ours["log_loss"] == pytest.approx(metrics.log_loss(truth, p))
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(truth, p, multi_class="ovr"))
    by_class = (
        {1: p} if len(labels) == 2 else dict(enumerate(p.T))
    )  # scikit-learn 1.6 takes one class at a time
    assert ours["brier"] == pytest.approx(
        sum(metrics.brier_score_loss(truth == code, own) for code, own in by_class.items())
    )
    assert ours["confusion"] == metrics.confusion_matrix(truth, predicted).tolist()
    precision, recall, _, _ = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    assert [entry["precision"] or 0 for entry in ours["classes"]] == pytest.approx(precision)
    assert [entry["recall"] for entry in ours["classes"]] == pytest.approx(recall)
    if len(labels) == 2:
        observed, claimed = calibration_curve(truth, p, n_bins=10)
        assert [entry["observed"] for entry in ours["calibration"]] == pytest.approx(observed)
        assert [entry["predicted"] for entry in ours["calibration"]] == pytest.approx(claimed)
    assert tf.sql("SELECT value FROM metrics WHERE metric = 'auc'") == [(ours["auc"],)]
