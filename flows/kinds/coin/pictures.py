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

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MOST_CURVES = len(COLOURS)

_PRIOR_COLOUR = "#666666"
_POINTS = 300
_TAIL = 1e-4  # of each curve, left outside the picture
_NARROWEST_SHARED = 0.1  # a posterior that fills less of 0 to 1 than this is shown close up
_RENDERING = threading.Lock()  # the SVG settings and the warning filters are global

Span = tuple[float, float]


def bayes_picture(coin: Coin, groups: Sequence[int] | None = None) -> Figure:
    """Likelihood, prior and posterior. Of many groups, those with the most trials are drawn."""
    shown = np.sort(np.argsort(-coin.trials, kind="stable")[:MOST_CURVES]) if groups is None else groups
    shown = np.asarray(shown, np.intp)[:MOST_CURVES]
    likelihood = posterior_of(UNIFORM, coin.successes[shown], coin.trials[shown])
    posterior = posterior_of(coin.prior, coin.successes[shown], coin.trials[shown])
    prior = before_data(coin.prior)
    spans = [_span(likelihood), _span(prior), _span(posterior)]
    if spans[2][1] - spans[2][0] > _NARROWEST_SHARED:
        spans = [(0.0, 1.0)] * 3

    figure = Figure(figsize=(11, 3.9), layout="constrained")
    left, middle, right = (figure.add_subplot(1, 3, place) for place in (1, 2, 3))
    _draw(left, likelihood, spans[0], COLOURS, to_peak=True)
    _draw(middle, prior, spans[1], [_PRIOR_COLOUR])
    lines = _draw(right, posterior, spans[2], COLOURS, shaded=(coin.lower[shown], coin.upper[shown]))
    left.set(title="Likelihood", ylabel="relative to its peak")
    middle.set(title="Prior", ylabel="density")
    right.set(title=f"Posterior, with {coin.level * 100:g}% interval", ylabel="density")

    labels = [f"{_name(coin, group)}: {_counts(coin, group)}, {_estimate(coin, group)}" for group in shown]
    _add_legend(figure, lines, labels)
    title = f"Prior: {coin.prior.description}"
    if len(shown) < len(coin):
        title += f"\n{len(shown)} of {len(coin):,} groups"
        title += ", those with the most trials" if groups is None else ""
    figure.suptitle(title, fontsize=11)
    return _with_plain_text(figure)


def comparison_picture(comparison: Comparison) -> Figure:
    """The posteriors of the groups likeliest to be best, and of the baseline if there is one."""
    coin, leaders = comparison.coin, comparison.ranking[:MOST_CURVES]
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

    names = {group: _name(coin, group) + (" (baseline)" if group == baseline else "") for group in leaders}
    labels = [f"{name}: P(best) {percent(comparison.p_best[group])}" for group, name in names.items()]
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
    lines, tallest = [], 0.0
    for member in range(len(curves)):
        curve, colour = curves.take(slice(member, member + 1)), colours[member]
        ends = [] if shaded is None else [shaded[0][member], shaded[1][member]]
        rates = _rates_to_draw(curve, span, ends)
        heights = np.exp(curve.log_density(rates)[0].clip(max=600))
        height = _height(curve, rates, heights)
        heights = np.minimum(heights, 1e3 * height) / (height if to_peak else 1)
        tallest = max(tallest, 1 if to_peak else height)
        lines += axes.plot(rates, heights, color=colour, linewidth=1.6)
        if ends:
            inside = (rates >= ends[0]) & (rates <= ends[1])
            axes.fill_between(rates[inside], heights[inside], color=colour, alpha=0.15, linewidth=0)
    axes.set(xlim=span, ylim=(0, 1.08 * tallest), xlabel="rate")
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5 if span[1] - span[0] > 1e-3 else 3))
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 4))
    return lines


def _add_legend(figure: Figure, lines: list[Line2D], labels: list[str]) -> None:
    """Under the plots, in two columns if they fit. The figure grows to make room."""
    columns = 2 if max(map(len, labels)) < 6 * figure.get_figwidth() else 1
    figure.legend(lines, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    figure.set_figheight(figure.get_figheight() + 0.2 * np.ceil(len(labels) / columns))


def _span(curves: Posterior) -> Span:
    low, high = float(curves.quantile(_TAIL).min()), float(curves.quantile(1 - _TAIL).max())
    margin = max(0.05 * (high - low), 1e-12 * high, 1e-18)
    return max(low - margin, 0), min(high + margin, 1)


def _rates_to_draw(curve: Posterior, span: Span, marked: Sequence[float]) -> Floats:
    """Points across the picture and more across the curve itself, so that a needle is not stepped over."""
    low, high = _span(curve)
    around = np.linspace(low - (high - low) / 2, high + (high - low) / 2, _POINTS)
    corners = np.empty(0)
    if isinstance(curve, GridPosterior):
        corners = np.append(curve.prior.points, np.nextafter(curve.prior.points[[0, -1]], [-1, 2]))
    rates = np.unique(np.concatenate([np.linspace(*span, _POINTS), around, corners, marked]))
    return rates[(rates >= span[0]) & (rates <= span[1])]


def _height(curve: Posterior, rates: Floats, heights: Floats) -> float:
    """How tall the picture must be. A density that is infinite at an end runs off the top."""
    if np.isposinf(curve.log_density(np.array([0.0, 1.0]))).any():
        low, high = _span(curve)
        margin = (high - low) / 100
        heights = heights[(rates > margin) & (rates < 1 - margin)]
    return max(float(heights.max(initial=0)), 1e-300)


def _name(coin: Coin, group: int) -> str:
    name = " ".join(coin.label(group).split())
    return name if len(name) <= 28 else name[:25] + "..."


def _counts(coin: Coin, group: int) -> str:
    return f"{coin.successes[group]:,} of {coin.trials[group]:,}"


def _estimate(coin: Coin, group: int) -> str:
    """With enough decimals to tell the ends of the interval apart."""
    mean, lower, upper = coin.mean[group], coin.lower[group], coin.upper[group]
    decimals = int(np.clip(1 - np.floor(np.log10(max(upper - lower, 1e-15))), 2, 12))
    return f"mean {mean:.{decimals}f} ({lower:.{decimals}f} to {upper:.{decimals}f})"


def _with_plain_text(figure: Figure) -> Figure:
    """Users' words stay words: a `$` starts no formula, and no control character spoils an SVG."""
    for text in (*figure.texts, *figure.legends[0].get_texts()):
        text.set_parse_math(False)
        text.set_usetex(False)
        text.set_text("".join(c if c.isprintable() or c == "\n" else " " for c in text.get_text()))
    return figure
