"""Learning the variances of a regression's normal priors, by maximising the marginal likelihood.

The fixed-point update sets a variance to the summed squares of its coefficients, over how many of them the data
determine. MacKay, "Bayesian interpolation", Neural Computation 4(3), 1992.

Features come in groups that share a variance. Groups come in families, and are shrunk toward their family's.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints

_USUAL_VARIANCE = 0.3  # each family gets one imaginary coefficient of this variance
_LEAST_VARIANCE = 1e-5  # as good as 0, and still invertible
_MOST_VARIANCE = 1e3  # separable classes would send it to infinity
_LEAST_DETERMINED = 1e-6  # rounding must not make it negative


class VarianceGroup(NamedTuple):
    family: str
    key: Hashable


def updated_variances(
    coefficients: np.ndarray,
    prior_variances: Floats,
    posterior_variances: Floats,
    groups: list[VarianceGroup],
) -> Floats:
    """One update. `coefficients` are (features, classes); the rest, and the result, have one entry a feature."""
    free_classes = coefficients.shape[1] - 1
    squares = np.square(coefficients, dtype=float).sum(axis=1)
    determined = (1 - posterior_variances / prior_variances).clip(min=_LEAST_DETERMINED) * free_classes

    group_of_feature = _codes(groups)
    group_squares = np.bincount(group_of_feature, squares)
    group_determined = np.bincount(group_of_feature, determined)

    family_of_group = _codes([group.family for group in dict.fromkeys(groups)])
    family_squares = np.bincount(family_of_group, group_squares)
    family_determined = np.bincount(family_of_group, group_determined)
    family_variances = (family_squares + _USUAL_VARIANCE) / (family_determined + 1)

    imaginary = np.sqrt(free_classes)  # coefficients with the family's variance, added to each group
    variances = (group_squares + imaginary * family_variances[family_of_group]) / (
        group_determined + imaginary
    )
    return variances.clip(_LEAST_VARIANCE, _MOST_VARIANCE)[group_of_feature]


def _codes(keys: list[VarianceGroup] | list[str]) -> Ints:
    """Each key's number, in order of first appearance."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(key, len(codes)) for key in keys])
