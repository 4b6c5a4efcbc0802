"""From probabilities to predictions."""

from dataclasses import dataclass

import numpy as np

from ..cells.lookalikes import YES
from ..errors import TallyflowError
from ..kernels.arrays import Floats, Ints, strings
from ..messages import Setting, suggestion
from .classifier import Classifier

_FEW_CLASSES = 8  # across so few long rows, argmax is slower than a pass for each


@dataclass(frozen=True)
class DecisionRule:
    """The likeliest class wins, and of equals the first, unless the positive class has a threshold."""

    positive: int | None = None
    threshold: float | None = None

    def predict(self, probabilities: Floats) -> Ints:
        if self.positive is None or self.threshold is None:
            return likeliest(probabilities)
        others = probabilities.copy()
        others[self.positive] = -np.inf
        return np.where(probabilities[self.positive] >= self.threshold, self.positive, likeliest(others))


def likeliest(scores: Floats) -> Ints:
    """The class of the highest of (classes, rows) scores."""
    if len(scores) > _FEW_CLASSES:
        return scores.argmax(axis=0)
    best = np.zeros(scores.shape[1], np.intp)
    highest = scores[0]
    for code in range(1, len(scores)):
        best += (scores[code] > highest) * (code - best)  # np.where, without its branches
        highest = np.maximum(highest, scores[code])
    return best


def rule_for(model: Classifier, positive: str | None, threshold: float | None) -> DecisionRule:
    if positive is not None:
        return DecisionRule(class_code(model, positive), threshold)
    usual = _usually_positive(model)
    if usual is None and threshold is not None:
        choices = suggestion("", model.class_names)
        raise TallyflowError(
            Setting("threshold"), " needs its class: add ", Setting("positive"), f". {choices}"
        )
    return DecisionRule(usual, threshold)


def positive_class(model: Classifier) -> int:
    """Of two classes, the one that figures describe unless told otherwise."""
    usual = _usually_positive(model)
    return 1 if usual is None else usual


def class_code(model: Classifier, label: str) -> int:
    code = int(model.classes.codes_of_spellings(strings([label.strip()]), model.layout.case_sensitive)[0])
    if code >= len(model.classes):
        raise TallyflowError(f"There is no class {label!r}. {suggestion(label, model.class_names)}")
    return code


def _usually_positive(model: Classifier) -> int | None:
    usual = [code for code, key in enumerate(model.classes.keys.to_pylist()) if key.lower() in YES]
    return usual[0] if len(model.classes) == 2 and len(usual) == 1 else None
