"""From probabilities to predictions, and from the training mix of classes to a stated one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..cells.lookalikes import YES
from ..errors import TallyflowError
from ..kernels.arrays import Floats, Ints, strings
from ..messages import suggestion
from .classifier import Classifier


@dataclass(frozen=True)
class DecisionRule:
    """The likeliest class wins, and of equals the first, unless the positive class has a threshold."""

    positive: int | None = None
    threshold: float | None = None

    def predict(self, probabilities: Floats) -> Ints:
        if self.positive is None or self.threshold is None:
            return likeliest(probabilities)
        others = probabilities.copy()
        others[self.positive] = -1
        return np.where(probabilities[self.positive] >= self.threshold, self.positive, likeliest(others))


def likeliest(scores: Floats) -> Ints:
    if len(scores) > 8:
        return scores.argmax(axis=0)
    best, highest = np.zeros(scores.shape[1], np.intp), scores[0]  # argmax is slow across a few long rows
    for index in range(1, len(scores)):
        best += (scores[index] > highest) * (index - best)
        highest = np.maximum(highest, scores[index])
    return best


def rule_for(model: Classifier, positive: str | None, threshold: float | None) -> DecisionRule:
    if positive is not None:
        return DecisionRule(class_code(model, positive), threshold)
    usual = _usually_positive(model)
    if usual is None and threshold is not None:
        raise TallyflowError(
            f"--threshold needs its class: add --positive. {suggestion('', model.class_names)}"
        )
    return DecisionRule(usual, threshold)


def positive_class(model: Classifier) -> int:
    """Of two classes, the one that figures describe unless told otherwise."""
    usual = _usually_positive(model)
    return 1 if usual is None else usual


def _usually_positive(model: Classifier) -> int | None:
    usual = [code for code, key in enumerate(model.classes.keys.to_pylist()) if key.lower() in YES]
    return usual[0] if len(model.classes) == 2 and len(usual) == 1 else None


def class_code(model: Classifier, label: str) -> int:
    code = int(model.classes.codes_of_spellings(strings([label.strip()]), model.layout.case_sensitive)[0])
    if code >= len(model.classes):
        raise TallyflowError(f"There is no class {label!r}. {suggestion(label, model.class_names)}")
    return code


def stated_priors(model: Classifier, class_totals: Ints, shares: Mapping[str, float]) -> Floats:
    """Each class's prior. Those not stated divide what is left as they did in training."""
    priors = np.zeros(len(class_totals))
    for label, share in shares.items():
        priors[class_code(model, label)] = share
    unstated, left = priors == 0, 1 - priors.sum()
    if left <= 0 if unstated.any() else abs(left) > 0.011:
        raise TallyflowError(
            f"The class priors add up to {priors.sum():g}, but all classes together must make 1."
        )
    priors[unstated] = left * class_totals[unstated] / class_totals[unstated].sum()
    return priors / priors.sum()


def with_priors(model: Classifier, class_totals: Ints, priors: Floats) -> Classifier:
    return replace(model, bias=model.bias + np.log(priors / (class_totals / class_totals.sum())))
