"""Why a row got its prediction.

A weight of evidence is what one term adds to the log odds of the predicted class against its closest
rival. With the baseline, which is the same for every row, they add up to ln(p_predicted / p_rival).
I. J. Good, "Probability and the Weighing of Evidence", Griffin, 1950.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, strings
from ..model.classifier import Classifier
from ..model.predictions import likeliest
from ..terms.encoded import EncodedBlock
from ..terms.term import Contest, Reason

_NO_REASON = -1


@dataclass(frozen=True)
class Explanation:
    rivals: Ints
    reasons: list[pa.Array]  # strongest first, for or against. Null where a row has no more
    weights: Floats  # (reasons, rows), NaN where it has no more
    others: Floats  # the terms not listed, together
    baseline: Floats


def explain(
    model: Classifier, block: EncodedBlock, log_scores: Floats, predicted: Ints, most: int
) -> Explanation:
    """The `most` strongest reasons for each row."""
    rows = np.arange(block.rows)
    without_predicted = log_scores.copy()
    without_predicted[predicted, rows] = -np.inf
    rivals = likeliest(without_predicted)
    contest = Contest(predicted, rivals)
    reasons = [
        reason
        for term in model.terms
        for reason in term.reasons(block, contest, most, model.value_conditions)
    ]
    weights = np.column_stack([reason.weights for reason in reasons] or [np.zeros(block.rows)])

    strengths = np.abs(weights)
    wordings = []
    listed = np.zeros((most, block.rows))
    for rank in range(most):
        strongest = strengths.argmax(axis=1)
        has_one = strengths[rows, strongest] > 0
        listed[rank] = np.where(has_one, weights[rows, strongest], np.nan)
        wordings.append(_worded(np.where(has_one, strongest, _NO_REASON), reasons))
        strengths[rows, strongest] = 0

    baseline = model.bias[predicted] - model.bias[rivals]
    log_odds = log_scores[predicted, rows] - log_scores[rivals, rows]
    others = log_odds - baseline - np.nansum(listed, axis=0)
    return Explanation(rivals, wordings, listed, others, baseline)


def _worded(chosen: Ints, reasons: list[Reason]) -> pa.Array:
    """Each row's chosen reason in words. The rows that share one are worded together."""
    narrow = np.int16 if len(reasons) < 2**15 else np.int64  # which NumPy sorts in linear time
    order = np.argsort(chosen.astype(narrow), kind="stable")
    distinct, starts = np.unique(chosen[order], return_index=True)
    parts = [
        pa.nulls(len(rows), pa.string()) if place == _NO_REASON else reasons[place].wording(rows)
        for place, rows in zip(distinct, np.split(order, starts[1:]), strict=True)
    ]
    places = np.empty(len(chosen), np.intp)
    places[order] = np.arange(len(chosen))
    return pa.concat_arrays(parts or [strings([])]).take(places)
