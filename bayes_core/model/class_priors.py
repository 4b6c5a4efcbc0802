"""From the training mix of classes to a stated one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..errors import TallyflowError
from ..kernels.arrays import Floats, Ints
from .classifier import Classifier
from .predictions import class_code

_ROUNDING = 0.011  # so that 0.33, 0.33 and 0.33 make 1


def stated_priors(model: Classifier, class_totals: Ints, shares: Mapping[str, float]) -> Floats:
    """Each class's prior. Those not stated divide what is left as they did in training."""
    priors = np.zeros(len(class_totals))
    for label, share in shares.items():
        priors[class_code(model, label)] = share
    is_unstated = priors == 0
    left = 1 - priors.sum()
    can_make_one = left > 0 if is_unstated.any() else abs(left) <= _ROUNDING
    if not can_make_one:
        raise TallyflowError(
            f"The class priors add up to {priors.sum():g}, but all classes together must make 1."
        )
    priors[is_unstated] = left * class_totals[is_unstated] / class_totals[is_unstated].sum()
    return priors / priors.sum()


def with_priors(model: Classifier, training_shares: Floats, priors: Floats) -> Classifier:
    return replace(model, bias=model.bias + np.log(priors / training_shares))
