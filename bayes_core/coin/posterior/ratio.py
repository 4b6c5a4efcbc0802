"""Quantiles of one rate divided by another, by quadrature over log odds.

For independent rates, P(top / bottom < r) is the integral of f_bottom(p) F_top(r p), with f a density and F a
distribution function. A quantile is the r at which that reaches a given chance.
"""

import numpy as np
from scipy.special import log_expit, ndtri

from ...kernels.arrays import Floats, Ints, sum_by
from .quadrature import HEIGHTS_AT_ONCE, INTEGRAL, INTEGRAL_TO_NODE, NODES, nodes_between
from .roots import find_roots
from .updating import Posterior

# Scaling a rate bends its log odds, at places that the breakpoints of neither posterior foresee. These
# breakpoints cover them: around a rate of 1/2, and then out to rates that a float cannot tell from 1.
_BENDS = np.concatenate([[-24, -16, -10, -6, -3.5], np.arange(-2.0, 4, 1.5), np.arange(4.0, 46, 3)])
_USUAL_PANELS = 50  # of a pair of posteriors, besides those that kinks add. It only sizes the batches
_LEAST_TAIL = 1e-12  # a chance nearer to 0 or 1 is noise, and its normal score could be infinite
_SCORE_TOLERANCE = 1e-7  # in normal scores, so less than that in the chance
_LARGEST_LOG_HEIGHT = 300  # keeps a slope finite. It only steers the search, so a cap costs no accuracy
_BASELINE = 0  # its place in a batch


def ratio_quantiles(posterior: Posterior, baseline: int, chances: Floats) -> tuple[Floats, Floats]:
    """Each rate over an independent one from the posterior `baseline`.

    Returns the logs of the ratio's quantiles (chances, posteriors), and P(ratio > 1) (posteriors,).
    """
    log_ratios = np.empty((len(chances), len(posterior)))
    p_higher = np.empty(len(posterior))
    panels_a_pair = _USUAL_PANELS + 2 * len(posterior.kinks)
    size = max(HEIGHTS_AT_ONCE // (NODES * panels_a_pair), 1)
    for start in range(0, len(posterior), size):
        which = np.arange(start, min(start + size, len(posterior)))
        batch = posterior.take(np.append(baseline, which))
        log_ratios[:, which], p_higher[which] = _over_baseline(batch, chances)
    return log_ratios, p_higher


def _over_baseline(batch: Posterior, chances: Floats) -> tuple[Floats, Floats]:
    """`ratio_quantiles` for all the posteriors after the first, which is the baseline."""
    breakpoints = batch.breakpoints()
    others = np.arange(1, len(batch))
    baselines = np.full_like(others, _BASELINE)
    p_lower, _ = _ratio_cdf(batch, breakpoints, others, baselines, log_ratio=np.zeros(len(others)))

    # There is a root to find for each chance and posterior: these arrays are (chances x others,).
    # A quantile above 1 is found as one of the inverse ratio, so that no scaled rate passes 1.
    other = np.tile(others, len(chances))
    chance = np.repeat(chances, len(others))
    is_inverse = chance > np.tile(p_lower, len(chances))
    top = np.where(is_inverse, _BASELINE, other)
    bottom = np.where(is_inverse, other, _BASELINE)
    wanted_score = ndtri(np.where(is_inverse, 1 - chance, chance))

    def excess_score(log_ratio: Floats, which: Ints) -> tuple[Floats, Floats]:
        """In normal scores, where a distribution function is nearly a straight line."""
        cdf, density = _ratio_cdf(batch, breakpoints, top[which], bottom[which], log_ratio)
        score = ndtri(cdf.clip(_LEAST_TAIL, 1 - _LEAST_TAIL))
        slope = density * np.sqrt(2 * np.pi) * np.exp(score * score / 2)
        return score - wanted_score[which], slope

    low = np.minimum(log_expit(breakpoints[top, 0]) - log_expit(breakpoints[bottom, -1]), 0)
    high = np.minimum(log_expit(breakpoints[top, -1]) - log_expit(breakpoints[bottom, 0]), 0)
    start = np.clip(_log_normal_guess(batch, top, bottom, wanted_score), low, high)
    roots = find_roots(excess_score, low, high, start, _SCORE_TOLERANCE)
    log_ratios = np.where(is_inverse, -roots, roots).reshape(len(chances), -1)
    return log_ratios, (1 - p_lower).clip(0, 1)


def _log_normal_guess(batch: Posterior, top: Ints, bottom: Ints, score: Floats) -> Floats:
    """The log ratio at each normal score, if the rates were log-normal with their true means and variances."""
    mean = batch.mean()
    variance_of_log = np.log1p((batch.sd() / mean) ** 2)
    mean_of_log = np.log(mean) - variance_of_log / 2
    spread = np.sqrt(variance_of_log[top] + variance_of_log[bottom])
    return mean_of_log[top] - mean_of_log[bottom] + score * spread


def _ratio_cdf(
    batch: Posterior, breakpoints: Floats, top: Ints, bottom: Ints, log_ratio: Floats
) -> tuple[Floats, Floats]:
    """P(rate of `top` < ratio x rate of `bottom`) for ratios up to 1, and its slope in the log ratio.

    `top`, `bottom`, `log_ratio` and both results are (pairs,).
    """
    log_ratio = log_ratio[:, None]
    edges = _shared_edges(breakpoints[top], breakpoints[bottom], log_ratio)
    is_panel = edges[:, 1:] > edges[:, :-1]  # (pairs, most panels)
    pair = np.nonzero(is_panel)[0]  # (panels,)
    left = edges[:, :-1][is_panel]
    right = edges[:, 1:][is_panel]
    widths = (right - left)[:, None]

    # x is the log odds of the bottom rate p, and y that of r p, where r is the ratio. Both are (panels, nodes).
    x = nodes_between(left, right)
    log_1_minus_p = log_expit(-x)
    with np.errstate(divide="ignore"):  # r may be 1
        log_1_minus_r = np.log(-np.expm1(log_ratio))
    log_1_minus_rp = np.logaddexp(log_1_minus_r[pair], log_ratio[pair] + log_1_minus_p)
    y = log_ratio[pair] + x + (log_1_minus_p - log_1_minus_rp)

    # F_top(r p) rises with y, and dy / d(log r) = 1 / (1 - r p), while dy / dx = (1 - p) / (1 - r p).
    log_top_slope_by_ratio = batch.log_density_of_log_odds(y, top[pair]) - log_1_minus_rp
    top_slope_by_x = np.exp(log_top_slope_by_ratio + log_1_minus_p) * widths
    top_masses = np.zeros(is_panel.shape)
    top_masses[is_panel] = top_slope_by_x @ INTEGRAL
    top_cdf_at_left = (np.cumsum(top_masses, axis=1) - top_masses)[is_panel]
    top_cdf = top_cdf_at_left[:, None] + top_slope_by_x @ INTEGRAL_TO_NODE

    log_bottom_density = batch.log_density_of_log_odds(x, bottom[pair])
    chance = (np.exp(log_bottom_density) * top_cdf * widths) @ INTEGRAL
    log_slope_heights = np.minimum(log_top_slope_by_ratio + log_bottom_density, _LARGEST_LOG_HEIGHT)
    slope = (np.exp(log_slope_heights) * widths) @ INTEGRAL
    return sum_by(pair, len(top), chance), sum_by(pair, len(top), slope)


def _shared_edges(top: Floats, bottom: Floats, log_ratio: Floats) -> Floats:
    """(pairs, edges): the breakpoints of both, in the log odds of `bottom`, where the integrand is not 0."""
    # The bottom rates that the ratio scales onto the top's breakpoints. Those past 1 have infinite log odds.
    log_rates = log_expit(top) - log_ratio
    with np.errstate(divide="ignore"):
        scaled_top = log_rates - np.log(np.abs(np.expm1(np.minimum(log_rates, 0))))
    scaled_top = np.where(log_ratio == 0, top, scaled_top)  # exactly, with no round trip
    edges = np.hstack([scaled_top, bottom, np.broadcast_to(_BENDS, (len(top), len(_BENDS)))])
    start = scaled_top[:, :1]
    end = bottom[:, -1:]
    return np.sort(np.minimum(np.maximum(edges, start), end))
