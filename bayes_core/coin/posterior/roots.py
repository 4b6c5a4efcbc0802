"""Newton's method, safeguarded by bisection, for many functions at once.

The method is described in W. H. Press, S. A. Teukolsky, W. T. Vetterling and B. P. Flannery, Numerical Recipes,
3rd edition, Cambridge University Press, 2007, section 9.4.
"""

from collections.abc import Callable

import numpy as np

from ...kernels.arrays import Floats, Ints

_MOST_STEPS = 200  # only a backstop: bisection alone narrows a bracket by 10^60 in as many
_MOST_STEP_RATIO = 0.7  # Newton's steps must shrink by this much, or they may be circling the root
_SMALLEST_STEP = 4e-16  # relative: about two spacings of a float


def find_roots(
    function: Callable[[Floats, Ints], tuple[Floats, Floats]],
    low: Floats,
    high: Floats,
    start: Floats,
    tolerance: float,
) -> Floats:
    """Where each of some rising functions crosses zero, or the end of its bracket that comes nearest.

    `function(x, which)` gives the values and slopes of the functions `which`. `low`, `high` and `start` are
    (functions,), and `tolerance` bounds the value. Newton's step is taken where it stays in the bracket and
    closes in; otherwise, as for a slope of NaN, the bracket is halved.
    """
    roots = start.astype(np.float64)
    unsolved = np.arange(len(start))
    x = roots.copy()
    last_step = 2 * (high - low)  # so that any first step inside the bracket counts as closing in
    for _ in range(_MOST_STEPS):
        if len(unsolved) == 0:
            break
        value, slope = function(x, unsolved)
        root_is_above = value < 0
        low = np.where(root_is_above, x, low)
        high = np.where(root_is_above, high, x)

        with np.errstate(all="ignore"):
            newton = x - value / slope
        is_in_bracket = (newton > low) & (newton < high)
        closes_in = np.abs(newton - x) < _MOST_STEP_RATIO * last_step
        has_converged = np.abs(value) <= tolerance
        fallback = np.where(has_converged, x, (low + high) / 2)
        stepped = np.where(is_in_bracket & closes_in, newton, fallback)
        roots[unsolved] = stepped
        last_step = np.abs(stepped - x)

        goes_on = ~has_converged & (last_step > _SMALLEST_STEP * np.abs(x))
        unsolved = unsolved[goes_on]
        x = stepped[goes_on]
        low, high = low[goes_on], high[goes_on]
        last_step = last_step[goes_on]
    return roots
