"""Pictures of coins show the right curves, whatever the counts and the names."""

from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

from tallyflow.bayes_core.coin import (
    JEFFREYS,
    UNIFORM,
    GridPrior,
    coin_from_counts,
    compare_groups,
    flips_prior,
)
from tallyflow.flows.kinds.coin.pictures import MOST_CURVES, bayes_picture, comparison_picture, render


def peak(line):
    return line.get_xdata()[np.argmax(line.get_ydata())]


def words_in(figure):
    return " ".join(ElementTree.fromstring(render(figure, "svg")).itertext())


def test_three_panels_show_likelihood_prior_and_posterior():
    figure = bayes_picture(coin_from_counts(80, 100, flips_prior(50, 100)))
    assert [peak(axes.lines[0]) for axes in figure.axes] == approx([0.8, 0.5, 0.65], abs=0.002)


@pytest.mark.parametrize(("image_format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_the_same_coin_gives_the_same_bytes(image_format, start):
    comparison = compare_groups(coin_from_counts([3, 5], 10))
    first, second = (render(comparison_picture(comparison), image_format) for _ in range(2))
    assert first == second and first.startswith(start)


def test_names_stay_text():
    names = [r"$\nonsense{$", "_hidden", "<b>東京", "bell\x07"]
    coin = coin_from_counts({name: (place, 4) for place, name in enumerate(names)})
    for figure in (bayes_picture(coin), comparison_picture(compare_groups(coin, lower_is_better=True))):
        words = words_in(figure)
        assert all(name.strip("\x07") in words for name in names)


@pytest.mark.parametrize("prior", [UNIFORM, JEFFREYS, GridPrior([0.1, 0.5], [1, 2])])
@pytest.mark.parametrize(("successes", "trials"), [(0, 0), (0, 10**9), (3 * 10**8, 10**9), (10**9, 10**9)])
def test_needles_and_infinite_ends_fit_the_picture(successes, trials, prior):
    coin = coin_from_counts(successes, trials, prior)
    figure = bayes_picture(coin)
    assert all(np.isfinite(axes.lines[0].get_ydata()).all() for axes in figure.axes)
    low, high = figure.axes[2].get_xlim()
    assert low <= coin.lower[0] and coin.upper[0] <= high
    assert high - low < 20 * (coin.upper[0] - coin.lower[0])


def test_of_thousands_of_groups_the_leaders_and_the_baseline_are_drawn():
    coin = coin_from_counts(np.random.default_rng(0).binomial(500, 0.3, 9000), 500)
    comparison = compare_groups(coin, baseline=int(coin.mean.argmin()))
    figure = comparison_picture(comparison)
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert len(labels) == MOST_CURVES and "baseline" in labels[-1]
    assert labels[0].startswith(coin.label(int(coin.mean.argmax())))
    assert "8 of 9,000 groups" in words_in(figure)
    assert len(bayes_picture(coin).axes[2].lines) == MOST_CURVES
