"""Quantiles of one rate divided by another, by quadrature over log odds."""

import numpy as np
from scipy.special import log_expit, ndtri

from ...kernels.arrays import Floats, Ints
from .numerics import NODES, UP_TO_NODE, WHOLE, nodes_between, solve
from .updating import Posterior

_HEIGHTS_AT_ONCE = 1 << 18
# Scaling a rate bends its log odds, at places that the landmarks of neither member foresee.
_BENDS = np.concatenate([[-24, -16, -10, -6, -3.5], np.arange(-2.0, 4, 1.5), np.arange(4.0, 46, 3)])


def ratio_quantiles(posterior: Posterior, baseline: int, chances: Floats) -> tuple[Floats, Floats]:
    """For each member over an independent `baseline`: log ratios (chances, members), and P(ratio > 1)."""
    log_ratios, p_higher = np.empty((len(chances), len(posterior))), np.empty(len(posterior))
    size = max(_HEIGHTS_AT_ONCE // (NODES * (50 + 2 * len(posterior.kinks))), 1)
    for start in range(0, len(posterior), size):
        members = np.arange(start, min(start + size, len(posterior)))
        part = posterior.take(np.append(baseline, members))
        log_ratios[:, members], p_higher[members] = _against_first(part, chances)
    return log_ratios, p_higher


def _against_first(posterior: Posterior, chances: Floats) -> tuple[Floats, Floats]:
    marks, others = posterior.landmarks(), np.arange(1, len(posterior))
    p_lower, _ = _chance_below(posterior, marks, others, np.zeros_like(others), np.zeros(len(others)))

    # A quantile above 1 is found as one of the inverse ratio, so that no scaled rate passes 1.
    member, chance = np.tile(others, len(chances)), np.repeat(chances, len(others))
    is_inverse = chance > p_lower[member - 1]
    top, bottom = np.where(is_inverse, 0, member), np.where(is_inverse, member, 0)
    score = ndtri(np.where(is_inverse, 1 - chance, chance))

    def excess(log_ratio: Floats, which: Ints) -> tuple[Floats, Floats]:
        """In normal scores, where a distribution function is nearly a straight line."""
        below, density = _chance_below(posterior, marks, top[which], bottom[which], log_ratio)
        z = ndtri(below.clip(1e-12, 1 - 1e-12))
        return z - score[which], density * np.sqrt(2 * np.pi) * np.exp(z * z / 2)

    low = np.minimum(log_expit(marks[top, 0]) - log_expit(marks[bottom, -1]), 0)
    high = np.minimum(log_expit(marks[top, -1]) - log_expit(marks[bottom, 0]), 0)
    mean = posterior.mean()
    variance = np.log1p((posterior.sd() / mean) ** 2)  # as if the rates were log-normal
    centre = np.log(mean) - variance / 2
    guess = centre[top] - centre[bottom] + score * np.sqrt(variance[top] + variance[bottom])
    roots = solve(excess, low, high, np.clip(guess, low, high), 1e-7)
    return np.where(is_inverse, -roots, roots).reshape(len(chances), -1), (1 - p_lower).clip(0, 1)


def _chance_below(
    posterior: Posterior, marks: Floats, top: Ints, bottom: Ints, log_ratio: Floats
) -> tuple[Floats, Floats]:
    """P(rate of `top` < ratio x rate of `bottom`) for ratios up to 1, and its slope in the log ratio."""
    log_ratio = log_ratio[:, None]
    edges = _shared_edges(marks[top], marks[bottom], log_ratio)
    is_panel = edges[:, 1:] > edges[:, :-1]
    pair = np.nonzero(is_panel)[0]
    left, right = edges[:, :-1][is_panel], edges[:, 1:][is_panel]

    # x is the log odds of `bottom`, and y that of its rate times the ratio.
    x = nodes_between(left, right)
    log_rest = log_expit(-x)
    with np.errstate(divide="ignore"):
        log_gap = np.log(-np.expm1(log_ratio))
    log_scaled_rest = np.logaddexp(log_gap[pair], log_ratio[pair] + log_rest)  # of 1 - ratio x rate
    y = log_ratio[pair] + x + (log_rest - log_scaled_rest)
    log_top = posterior.log_density_of_log_odds(y, top[pair]) - log_scaled_rest
    log_bottom = posterior.log_density_of_log_odds(x, bottom[pair])

    widths = (right - left)[:, None]
    rising = np.exp(log_top + log_rest) * widths
    masses = np.zeros(is_panel.shape)
    masses[is_panel] = rising @ WHOLE
    top_below = (np.cumsum(masses, axis=1) - masses)[is_panel][:, None] + rising @ UP_TO_NODE
    chance = (np.exp(log_bottom) * top_below * widths) @ WHOLE
    slope = (np.exp(np.minimum(log_top + log_bottom, 300)) * widths) @ WHOLE
    return np.bincount(pair, chance, len(top)).astype(float), np.bincount(pair, slope, len(top)).astype(float)


def _shared_edges(top: Floats, bottom: Floats, log_ratio: Floats) -> Floats:
    """The landmarks of both, in the log odds of `bottom`, over the stretch where both have a say."""
    log_rates = log_expit(top) - log_ratio  # at which the scaled rate meets each landmark, if it ever does
    with np.errstate(divide="ignore"):
        meets = log_rates - np.log(np.abs(np.expm1(np.minimum(log_rates, 0))))
    meets = np.where(log_ratio == 0, top, meets)
    edges = np.hstack([meets, bottom, np.broadcast_to(_BENDS, (len(top), len(_BENDS)))])
    return np.sort(np.minimum(np.maximum(edges, meets[:, :1]), bottom[:, -1:]))
