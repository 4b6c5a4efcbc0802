"""A coin's settings, and that the functions refuse what the settings refuse, in the same words."""

import pytest
from pydantic import ValidationError

from tallyflow.bayes_core.coin import CoinLayout, coin_from_counts, grid_table
from tallyflow.bayes_core.errors import TallyflowError
from tallyflow.bayes_core.settings.base import part_of
from tallyflow.bayes_core.settings.coin import CoinSettings, StatedPrior


def refusal(**settings):
    with pytest.raises(ValidationError) as caught:
        CoinSettings(**settings)
    (problem,) = caught.value.errors()
    return str(problem["ctx"]["error"])


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("uniform", StatedPrior("uniform")),
        ("jeffreys", StatedPrior("jeffreys")),
        ("empirical", StatedPrior("empirical")),
        ("beta:2, 1e3", StatedPrior("beta", shape=(2, 1000))),
        ("flips:old/*.csv", StatedPrior("flips", "old/*.csv")),
        ("grid:C:/shape.csv", StatedPrior("grid", "C:/shape.csv")),
    ],
)
def test_a_prior_is_parsed_and_stored_as_written(text, stated):
    settings = CoinSettings(outcome="x", prior=text)
    assert settings.stated_prior == part_of(settings, CoinSettings).stated_prior == stated
    assert settings.model_dump()["prior"] == text


@pytest.mark.parametrize("text", ["flat", "uniform:1", "grid", "flips:", ""])
def test_an_unknown_prior_is_refused_with_the_known_ones(text):
    assert "must be uniform, jeffreys" in refusal(outcome="x", prior=text)


@pytest.mark.parametrize(
    "text", ["beta", "beta:1", "beta:1,2,3", "beta:0,1", "beta:1,inf", "beta:nan,1", "beta:a,b"]
)
def test_a_beta_prior_is_two_positive_numbers(text):
    assert "A and B above 0" in refusal(outcome="x", prior=text)


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"successes": "s"},
        {"outcome": "x", "trials": "n"},
        {"outcome": "x", "success": " "},
        {"successes": "s", "trials": "n", "success": "won"},
    ],
)
def test_settings_and_layouts_refuse_the_same_columns(columns):
    with pytest.raises(TallyflowError) as caught:
        CoinLayout(**columns)
    assert str(caught.value) == refusal(**columns)
    assert caught.value.message.settings


@pytest.mark.parametrize("level", [0, 1, 95])
def test_settings_and_functions_refuse_the_same_levels(level):
    with pytest.raises(TallyflowError, match="above 0 and below 1") as caught:
        coin_from_counts(1, 2, level=level)
    assert str(caught.value) == refusal(outcome="x", level=level)


@pytest.mark.parametrize("points", [2, 2_000_001])
def test_settings_and_functions_refuse_the_same_grids(points):
    with pytest.raises(TallyflowError) as caught:
        grid_table(coin_from_counts(1, 2), points)
    assert str(caught.value) == refusal(outcome="x", grid=points)


def test_a_layout_takes_the_spellings_of_a_file_and_drops_a_repeated_group():
    settings = CoinSettings(outcome="won", success=1, by=["shop", "SHOP", "day"], case_sensitive=True)
    layout = CoinLayout.of(settings, str.title)
    assert (layout.by, layout.outcome, layout.success) == (("Shop", "Day"), "Won", "1")
    assert layout.case_sensitive
    assert CoinLayout.of(CoinSettings(successes="s", trials="n"), str.upper).read == ["S", "N"]


@pytest.mark.parametrize("by", ["won", "WON"])
def test_a_column_has_one_role(by):
    with pytest.raises(TallyflowError, match="'won' is given two roles"):
        CoinLayout.of(CoinSettings(outcome="won", by=by))
