"""Pictures of a coin: Bayes' theorem in three panels, and the posteriors of a comparison overlaid."""

import io
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ....bayes_core.coin.compare import Comparison, percent
from ....bayes_core.coin.model import Coin
from ....bayes_core.coin.posterior.grid import GridPosterior
from ....bayes_core.coin.posterior.updating import Posterior, before_data, posterior_of
from ....bayes_core.coin.priors import UNIFORM
from ....bayes_core.kernels.arrays import Floats, Ints

# They stay apart for colour-blind readers: M. Okabe and K. Ito, Color Universal Design, 2008,
# https://jfly.uni-koeln.de/color/. Grey stands in for their yellow, which is too faint for a line on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MOST_CURVES = len(COLOURS)

_PRIOR_COLOUR = "#666666"
_POINTS = 300  # across a picture, and again across each curve: enough to look smooth
_TAIL = 1e-4  # of each curve, left outside the picture
_MARGIN = 0.05  # of a span, added on each side
_LEAST_RELATIVE_MARGIN = 1e-12  # so that an axis has distinct ends, however sure the rate
_LEAST_MARGIN = 1e-18  # and so that it has them at a rate of 0
_NARROWEST_SHARED = 0.1  # a posterior that fills less of 0 to 1 than this is shown close up
_NARROWEST_FOR_FIVE_TICKS = 1e-3  # a narrower span has such long labels that only three fit
_HEADROOM = 1.08  # the top of a picture, over its tallest curve
_LARGEST_LOG_HEIGHT = 600  # an infinite density must become a float
_MOST_OVERSHOOT = 1e3  # times the picture's height: a curve is cut off there, well out of sight
_INFINITE_END_SHARE = 0.01  # of a curve's span: nearer to 0 or 1, it may run off the top
_LEAST_HEIGHT = 1e-300  # heights are divided by it
_LONGEST_NAME = 28  # characters, so that a legend's line fits
_CHARACTERS_AN_INCH = 6  # of the figure's width, that a label may have in a legend of two columns
_LEGEND_ROW_INCHES = 0.2
_FEWEST_DECIMALS = 2  # a whole percent
_MOST_DECIMALS = 12  # past these, the ends of an interval are rounding error
_RENDERING = threading.Lock()  # the SVG settings and the warning filters are global

Span = tuple[float, float]  # the rates at the ends of an axis


def bayes_picture(coin: Coin, groups: Sequence[int] | None = None) -> Figure:
    """Likelihood, prior and posterior. Of many groups, those with the most trials are drawn."""
    if groups is None:
        shown = np.sort(np.argsort(-coin.trials, kind="stable")[:MOST_CURVES])
    else:
        shown = np.asarray(groups, np.intp)[:MOST_CURVES]
    likelihood = posterior_of(UNIFORM, coin.successes[shown], coin.trials[shown])
    posterior = posterior_of(coin.prior, coin.successes[shown], coin.trials[shown])
    prior = before_data(coin.prior)
    low, high = _span(posterior)
    if high - low > _NARROWEST_SHARED:
        likelihood_span = prior_span = posterior_span = (0.0, 1.0)
    else:
        likelihood_span = _span(likelihood)
        prior_span = _span(prior)
        posterior_span = (low, high)

    figure = Figure(figsize=(11, 3.9), layout="constrained")
    left, middle, right = (figure.add_subplot(1, 3, place) for place in (1, 2, 3))
    _draw(left, likelihood, likelihood_span, COLOURS, to_peak=True)
    _draw(middle, prior, prior_span, [_PRIOR_COLOUR])
    lines = _draw(right, posterior, posterior_span, COLOURS, shaded=(coin.lower[shown], coin.upper[shown]))
    left.set(title="Likelihood", ylabel="relative to its peak")
    middle.set(title="Prior", ylabel="density")
    right.set(title=f"Posterior, with {coin.level * 100:g}% interval", ylabel="density")

    labels = [f"{_name(coin, group)}: {_counts(coin, group)}, {_estimate(coin, group)}" for group in shown]
    _add_legend(figure, lines, labels)
    title = f"Prior: {coin.prior.description}"
    if len(shown) < len(coin):
        title += f"\n{len(shown)} of {len(coin):,} groups"
        if groups is None:
            title += ", those with the most trials"
    figure.suptitle(title, fontsize=11)
    return _with_plain_text(figure)


def comparison_picture(comparison: Comparison) -> Figure:
    """The posteriors of the groups likeliest to be best, and of the baseline if there is one."""
    coin = comparison.coin
    leaders = comparison.ranking[:MOST_CURVES]
    baseline = None if comparison.lift is None else comparison.lift.baseline
    if baseline is not None and baseline not in leaders:
        leaders[-1] = baseline
    shown: Ints = np.array(leaders)
    posterior = posterior_of(coin.prior, coin.successes[shown], coin.trials[shown])

    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.add_subplot()
    lines = _draw(axes, posterior, _span(posterior), COLOURS, shaded=(coin.lower[shown], coin.upper[shown]))
    axes.set_ylabel("posterior density")
    notes = [f"Shaded: {coin.level * 100:g}% intervals.", f"Prior: {coin.prior.description}."]
    if len(shown) < len(coin):
        notes.insert(0, f"Showing {len(shown)} of {len(coin):,} groups.")
    axes.set_title(textwrap.fill(" ".join(notes), 120), fontsize=9, color=_PRIOR_COLOUR)

    labels = []
    for group in leaders:
        role = " (baseline)" if group == baseline else ""
        labels.append(f"{_name(coin, group)}{role}: P(best) {percent(comparison.p_best[group])}")
    _add_legend(figure, lines, labels)
    figure.suptitle(textwrap.fill(comparison.conclusion, 90, max_lines=3, placeholder=" ..."), fontsize=11)
    return _with_plain_text(figure)


def render(figure: Figure, image_format: Literal["png", "svg"]) -> bytes:
    """Figures built alike give the same bytes: no date, version or random id is written."""
    metadata = {"Date": None, "Creator": None} if image_format == "svg" else {"Software": None}
    image = io.BytesIO()
    settings = matplotlib.rc_context({"svg.hashsalt": "tallyflow", "svg.fonttype": "none"})
    with _RENDERING, settings, warnings.catch_warnings():
        # SVG keeps text as text, for the viewer's fonts. In a PNG, the box that is drawn says as much.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from")
        figure.savefig(image, format=image_format, dpi=130, metadata=metadata)
    return image.getvalue()


def _draw(
    axes: Axes,
    curves: Posterior,
    span: Span,
    colours: Sequence[str],
    shaded: tuple[Floats, Floats] | None = None,
    to_peak: bool = False,
) -> list[Line2D]:
    """A line for each curve. `shaded` holds each one's interval, and `to_peak` scales each to a height of 1."""
    lines = []
    tallest = 0.0
    for index in range(len(curves)):
        curve = curves.take(slice(index, index + 1))
        colour = colours[index]
        ends = [] if shaded is None else [shaded[0][index], shaded[1][index]]
        rates = _rates_to_draw(curve, span, ends)
        heights = np.exp(curve.log_density(rates)[0].clip(max=_LARGEST_LOG_HEIGHT))
        peak = _height(curve, rates, heights)
        heights = np.minimum(heights, _MOST_OVERSHOOT * peak)
        if to_peak:
            heights /= peak
            peak = 1.0
        tallest = max(tallest, peak)
        lines += axes.plot(rates, heights, color=colour, linewidth=1.6)
        if ends:
            inside = (rates >= ends[0]) & (rates <= ends[1])
            axes.fill_between(rates[inside], heights[inside], color=colour, alpha=0.15, linewidth=0)
    axes.set(xlim=span, ylim=(0, _HEADROOM * tallest), xlabel="rate")
    axes.spines[["top", "right"]].set_visible(False)
    ticks = 5 if span[1] - span[0] > _NARROWEST_FOR_FIVE_TICKS else 3
    axes.xaxis.set_major_locator(MaxNLocator(ticks))
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 4))
    return lines


def _add_legend(figure: Figure, lines: list[Line2D], labels: list[str]) -> None:
    """Under the plots, in two columns if they fit. The figure grows to make room."""
    fit_side_by_side = max(map(len, labels)) < _CHARACTERS_AN_INCH * figure.get_figwidth()
    columns = 2 if fit_side_by_side else 1
    figure.legend(lines, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * np.ceil(len(labels) / columns))


def _span(curves: Posterior) -> Span:
    low = float(curves.quantile(_TAIL).min())
    high = float(curves.quantile(1 - _TAIL).max())
    margin = max(_MARGIN * (high - low), _LEAST_RELATIVE_MARGIN * high, _LEAST_MARGIN)
    return max(low - margin, 0), min(high + margin, 1)


def _rates_to_draw(curve: Posterior, span: Span, marked: Sequence[float]) -> Floats:
    """Points across the picture and more across the curve itself, so that a needle is not stepped over."""
    low, high = _span(curve)
    around = np.linspace(low - (high - low) / 2, high + (high - low) / 2, _POINTS)
    corners = np.empty(0)
    if isinstance(curve, GridPosterior):
        points = curve.prior.points
        just_outside = np.nextafter(points[[0, -1]], [-np.inf, np.inf])  # where the density drops to 0
        corners = np.append(points, just_outside)
    rates = np.unique(np.concatenate([np.linspace(*span, _POINTS), around, corners, marked]))
    return rates[(rates >= span[0]) & (rates <= span[1])]


def _height(curve: Posterior, rates: Floats, heights: Floats) -> float:
    """How tall the picture must be. A density that is infinite at an end runs off the top."""
    if np.isposinf(curve.log_density(np.array([0.0, 1.0]))).any():
        low, high = _span(curve)
        margin = (high - low) * _INFINITE_END_SHARE
        heights = heights[(rates > margin) & (rates < 1 - margin)]
    return max(float(heights.max(initial=0)), _LEAST_HEIGHT)


def _name(coin: Coin, group: int) -> str:
    name = " ".join(coin.label(group).split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - len("...")] + "..."


def _counts(coin: Coin, group: int) -> str:
    return f"{coin.successes[group]:,} of {coin.trials[group]:,}"


def _estimate(coin: Coin, group: int) -> str:
    """With enough decimals to tell the ends of the interval apart."""
    mean, lower, upper = coin.mean[group], coin.lower[group], coin.upper[group]
    width = max(upper - lower, 10.0**-_MOST_DECIMALS)
    first_digit = np.ceil(-np.log10(width))
    decimals = int(np.clip(first_digit + 1, _FEWEST_DECIMALS, _MOST_DECIMALS))
    return f"mean {mean:.{decimals}f} ({lower:.{decimals}f} to {upper:.{decimals}f})"


def _with_plain_text(figure: Figure) -> Figure:
    """Users' words stay words: a `$` starts no formula, and no control character spoils an SVG."""
    for text in (*figure.texts, *figure.legends[0].get_texts()):
        text.set_parse_math(False)
        text.set_usetex(False)
        text.set_text("".join(c if c.isprintable() or c == "\n" else " " for c in text.get_text()))
    return figure
