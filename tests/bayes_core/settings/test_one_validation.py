"""A flag, a pipeline key and a Python keyword follow one rule, and a mistake is told in the terms that were used."""

import pickle

import numpy as np
import pytest

from support import TABLE_T, write
from tallyflow import NaiveBayes, TallyflowError, load, save
from tallyflow.configs.pipeline import load_pipeline

X = {"colour": ["red", "red", "red", "blue", "blue", "blue"], "size": list("SSLSLL")}
Y = ["yes", "yes", "yes", "yes", "no", "no"]
TRAIN = ["train", "t.csv", "--target", "label", "--name", "m"]


@pytest.mark.parametrize(
    ("keywords", "flags", "cause"),
    [
        (
            {"class_prior": {"yes": -0.5}},
            ["--class-prior", "yes=-0.5"],
            "'yes' needs a share between 0 and 1",
        ),
        (
            {"class_prior": {"yes": float("nan")}},
            ["--class-prior", "yes=nan"],
            "needs a share between 0 and 1",
        ),
        ({"class_prior": {"yse": 0.5}}, ["--class-prior", "yse=0.5"], "There is no class 'yse'"),
        ({"ignore": "size", "category": ["Size"]}, ["--ignore", "size", "--category", "Size"], "two roles"),
        (
            {"count_column": "size", "ignore": "size"},
            ["--count-column", "size", "--ignore", "size"],
            "two roles",
        ),
        ({"number": "sise"}, ["--number", "sise"], "no column 'sise'. Did you mean 'size'?"),
        ({"alpha": 0}, ["--alpha", "0"], "greater than 0"),
        ({"alpha": float("inf")}, ["--alpha", "inf"], "finite"),
        ({"method": "auto", "alpha": 2}, ["--method", "auto", "--alpha", "2"], "chooses its own smoothing"),
    ],
)
def test_python_refuses_what_the_command_line_refuses(tf, keywords, flags, cause):
    write("t.csv", TABLE_T)
    assert cause in tf.error(*TRAIN, *flags)
    with pytest.raises(ValueError) as raised:
        NaiveBayes(**keywords).fit(X, Y)
    assert cause in str(raised.value)
    assert "--" not in str(raised.value)


def test_alpha_selects_plain(tf):
    # yes: 4/6 x (3 + 2)/(4 + 4) x (3 + 2)/(4 + 4), and no: 2/6 x (0 + 2)/(2 + 4) x (0 + 2)/(2 + 4).
    yes, no = 4 / 6 * (5 / 8) ** 2, 2 / 6 * (2 / 6) ** 2
    model = NaiveBayes(alpha=2).fit(X, Y)
    assert model.predict_proba({"colour": ["red"], "size": ["S"]})[0, 1] == pytest.approx(yes / (yes + no))
    write("t.csv", TABLE_T)
    assert save(model, "saved").summary["settings"] == tf.json(*TRAIN, "--alpha", 2)["settings"] | {
        "target": "target"
    }


def test_two_ways_to_write_yes_and_no_are_refused():
    with pytest.raises(TallyflowError, match="'1' and 'yes' separate classes"):
        NaiveBayes().fit(X, ["yes", "1", "yes", "1", "no", "0"])
    model = NaiveBayes("plain").partial_fit(X, Y)
    before = model.predict_proba(X)
    with pytest.raises(TallyflowError, match="separate classes"):
        model.partial_fit(X, list("111100"))
    assert model.classes_.tolist() == ["no", "yes"]
    assert (model.predict_proba(X) == before).all()


def test_the_advice_on_a_stray_word_works_in_python(tf):
    sizes = ["1.5", "2.5", "3", "7", "lots", "9"]
    with pytest.raises(TallyflowError, match=r"pass missing='lots'.*category='size'") as raised:
        NaiveBayes("plain", number="size").fit({"size": sizes}, Y)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)

    model = NaiveBayes("plain", number="size", missing="lots").fit({"size": sizes}, Y)
    with_gap = {"size": [1.5, 2.5, 3, 7, np.nan, 9]}
    expected = NaiveBayes("plain").fit(with_gap, Y).predict_proba(with_gap)
    assert model.predict_proba({"size": sizes}) == pytest.approx(expected)
    save(model, "m")
    scored = load("m").score({"size": ["lots", "heaps"]}, missing="heaps")
    assert scored["p_yes"].to_pylist() == pytest.approx([4 / 6, 4 / 6])


def test_each_interface_spells_a_setting_its_own_way(tf, tmp_path):
    write("t.csv", TABLE_T)
    assert "--alpha need --method plain." in tf.error(*TRAIN, "--method", "auto", "--alpha", 2)
    with pytest.raises(ValueError, match="`alpha` need method='plain'"):
        NaiveBayes("auto", alpha=2).fit(X, Y)
    write(
        "p.toml",
        '[models.m]\nkind = "classifier"\ndata = "t.csv"\ntarget = "label"\nmethod = "auto"\nalpha = 2',
    )
    with pytest.raises(TallyflowError, match='`alpha` need `method = "plain"`'):
        load_pipeline(tmp_path / "p.toml")
