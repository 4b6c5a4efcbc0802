"""Coins from flips and counts in memory: their arguments, and advice that a caller can follow."""

import inspect

import pytest
from pytest import approx

from tallyflow.bayes_core.coin import coin_from_counts, coin_from_flips
from tallyflow.bayes_core.errors import TallyflowError


def test_named_runs_are_sorted_groups():
    coin = coin_from_flips({"b": "H T T", "a": [1, 1]})
    assert (coin.label(0), coin.successes.tolist(), coin.trials.tolist()) == ("a", [2, 1], [2, 3])


@pytest.mark.parametrize(("prior", "mean"), [("uniform", 4 / 6), ("jeffreys", 3.5 / 5), ("beta:2,3", 5 / 9)])
def test_a_prior_may_be_a_string(prior, mean):
    assert coin_from_flips("HHTH", prior).mean == approx([mean])
    assert coin_from_counts(3, 4, prior).mean == approx([mean])


@pytest.mark.parametrize(
    ("flips", "missing"),
    [
        (["yes", "NA", "no"], "na"),
        ([1, -999, 0], -999),
        ([1.0, -9.0, 0.0], ["?", -9]),
        ("H?T", "?"),
        ({"a": "H?T"}, "?"),
    ],
)
def test_marked_flips_are_skipped(flips, missing):
    coin = coin_from_flips(flips, missing=missing)
    assert (coin.successes.tolist(), coin.trials.tolist()) == ([1], [2])


def test_the_advice_on_a_mark_can_be_followed():
    flips = ["won", "NA", "lost"]
    with pytest.raises(TallyflowError) as caught:
        coin_from_flips(flips, success="won")
    advised = {setting.name: setting.value for setting in caught.value.message.settings if setting.value}
    assert coin_from_flips(flips, success="won", **advised).trials.tolist() == [2]


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [
        (coin_from_flips, {"flips": ["yes", "maybe", "NA"]}, "which are successes"),
        (coin_from_flips, {"flips": "TT"}, "true or tails"),
        (coin_from_flips, {"flips": "HT", "success": "x"}, "never occurs"),
        (coin_from_flips, {"flips": "HT", "success": " "}, "cannot be blank"),
        (coin_from_flips, {"flips": "HT", "prior": "empirical"}, "two groups.*prior='uniform'"),
        (coin_from_flips, {"flips": "HT", "prior": "flips:old.csv"}, "reads no files.*flips_prior"),
        (coin_from_flips, {"flips": []}, "nothing to learn"),
        (coin_from_flips, {"flips": [1, "no"]}, "one type"),
        (coin_from_flips, {"flips": [[1], [0]]}, "flat sequence"),
        (coin_from_flips, {"flips": 1}, "flat sequence"),
        (coin_from_counts, {"successes": 1}, "Give successes and trials"),
        (coin_from_counts, {"successes": {"A": 1}}, "pair of counts"),
        (coin_from_counts, {"successes": [1, [2]], "trials": 3}, "flat sequence"),
        (coin_from_counts, {"successes": [1, 2], "trials": [3, 4, 5]}, "one for each"),
        (coin_from_counts, {"successes": 5, "trials": 3}, "impossible"),
        (coin_from_counts, {"successes": 1, "trials": 2, "prior": "flat"}, "must be uniform"),
        (coin_from_counts, {"successes": 1, "trials": 2, "prior": "beta:0,1"}, "above 0"),
        (coin_from_counts, {"successes": 1, "trials": 2, "prior": "grid:p.csv"}, "reads no files.*GridPrior"),
        (coin_from_counts, {"successes": 1, "trials": 2, "prior": (2, 3)}, "A prior is"),
    ],
)
def test_an_error_names_only_what_the_function_takes(function, arguments, words):
    with pytest.raises(TallyflowError, match=words) as caught:
        function(**arguments)
    named = {setting.name for setting in caught.value.message.settings}
    assert named <= set(inspect.signature(function).parameters)
    assert "--" not in str(caught.value)
