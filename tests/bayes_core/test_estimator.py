import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from support import customers, write_csv
from tallyflow.bayes_core import NaiveBayes
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.flows import load, save

TABLE = customers(0, 800)
X, Y = TABLE.drop_columns("label"), TABLE["label"]


@parametrize_with_checks([NaiveBayes(), NaiveBayes("plain")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["plain", "auto"])
def test_every_kind_of_table_gives_what_the_command_line_gives(tf, method):
    tf("train", write_csv("t.csv", TABLE), "--target", "label", "--name", "m", "--method", method)
    tf("score", "m", "t.csv", "--output", "o.parquet")
    expected = pq.read_table("o.parquet")["p_yes"].to_numpy()
    frame = X.to_pandas()
    for rows, labels in [
        (X, Y),
        (frame, Y.to_pandas()),
        (frame.astype(object).astype({"plan": "category"}), Y.to_pylist()),
        (pl.DataFrame(X), pl.Series(Y)),
        (pd.read_csv("t.csv", dtype=str, keep_default_na=False).drop(columns="label"), Y.to_numpy()),
    ]:
        model = NaiveBayes(method).fit(rows, labels)
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected, atol=1e-9, rtol=0)
    for row in (0, 1, 0):
        assert model.predict_proba(frame.iloc[[row], ::-1])[0, 1] == pytest.approx(expected[row])


@pytest.mark.parametrize("method", ["plain", "auto"])
def test_batches_equal_one_fit(method):
    by_class = TABLE.sort_by("label")
    model = NaiveBayes(method)
    for start in range(0, len(by_class), 200):
        model.partial_fit(
            by_class[start : start + 200].drop_columns("label"), by_class["label"][start : start + 200]
        )
    np.testing.assert_allclose(
        model.predict_proba(X), NaiveBayes(method).fit(X, Y).predict_proba(X), atol=1e-9
    )


def test_classes_keep_their_type_and_order():
    model = NaiveBayes("plain").partial_fit({"x": ["a", "b", "c"]}, [10, 2, 2], classes=[2, 5, 10])
    assert model.classes_.tolist() == [2, 5, 10]
    assert model.predict_proba({"x": ["a"]})[0] == pytest.approx([4 / 9, 0, 5 / 9])
    assert model.predict({"x": ["a", "b"]}).tolist() == [10, 2]


def test_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(
        FunctionTransformer(lambda frame: frame.assign(old=frame["age"] > 30)), NaiveBayes(ignore=["region"])
    )
    assert cross_val_score(pipeline, X.to_pandas(), Y.to_pandas(), cv=3, scoring="roc_auc").mean() > 0.75


def test_mistakes():
    with pytest.raises(ValueError, match="Did you mean 'spend'"):
        NaiveBayes(number=["spent"]).fit(X, Y)
    with pytest.raises(ValueError, match="no column 'age'"):
        NaiveBayes("plain").fit(X, Y).predict(X.drop_columns("age"))


def test_save_update_load_and_score(tf):
    frame = TABLE.to_pandas().set_axis(range(800, 0, -1))
    model = NaiveBayes("plain").fit(frame.drop(columns="label"), frame["label"])
    saved = save(model, "m")
    assert saved.score(frame)["p_yes"].tolist() == pytest.approx(model.predict_proba(frame)[:, 1])
    assert saved.score(frame).index.equals(frame.index)
    assert tf.json("update", "m", write_csv("more.csv", customers(1)))["rows"] == 1200
    tf("score", "m", write_csv("t.csv", TABLE), "--output", "o.parquet", "--explain", 1, "--keep", "plan")
    expected = pq.read_table("o.parquet")
    assert load("m").score(TABLE, explain=1, keep="plan").equals(expected)
    assert load("m").score(pl.DataFrame(TABLE), explain=1, keep="plan").equals(pl.DataFrame(expected))


def test_importing_changes_nothing(tmp_path):
    script = (
        "import os, sys, threading, sklearn; before = dict(os.environ)\n"
        "from tallyflow.bayes_core import NaiveBayes\nfrom tallyflow.flows import load\n"
        "assert dict(os.environ) == before and threading.active_count() == 1 and 'prefect' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("others", [["size"], ["maybe"], ["size", "colour", "flag", "maybe", "day", "grade"]])
def test_a_lone_row_keeps_the_type_of_each_cell(others):
    frame = pd.DataFrame(
        {
            "code": [2**60, 2**60 + 1] * 3,
            "size": [0.1, 0.7, 0.2, 0.9, 0.3, np.nan],
            "colour": pd.Categorical(["red", "blue", None, "blue", "red", "red"]),
            "flag": [True, False, True, True, False, False],
            "maybe": pd.array([1.5, None, 1.5, 2.5, None, 2.5], "Float64"),
            "day": pd.to_datetime(["2024-03-01", "2024-03-02", None] * 2),
            "grade": pd.Categorical([1, 2, 1, 2, None, 1]),
        }
    )[["code", *others]]
    categories = [name for name in frame if name != "size"]
    model = NaiveBayes("plain", category=categories).fit(frame, ["a", "b"] * 3)
    singly = np.vstack([model.predict_proba(frame.iloc[[row]]) for row in range(6)])
    assert singly == pytest.approx(model.predict_proba(frame), abs=1e-12)


def test_a_series_is_a_table_of_one_column():
    texts, labels = ["my card is lost", "card was lost again", "how do i pay", "i want to pay"], list("aabb")
    expected = NaiveBayes("plain", text="note").fit({"note": texts}, labels).predict_proba({"note": texts})
    for series in (pd.Series(texts, name="note"), pl.Series("note", texts)):
        assert (NaiveBayes("plain", text="note").fit(series, labels).predict_proba(series) == expected).all()


@pytest.mark.parametrize("data", ["new.csv", [{"colour": "red"}], {"colour": "red"}])
def test_what_is_not_a_table_is_refused(tf, data):
    tf.train("colour,label\nred,a\nblue,b\n")
    with pytest.raises(TallyflowError, match=r"Pass a pandas|a list of cells"):
        load("m").score(data)
