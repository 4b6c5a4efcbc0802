"""What a classifier's report says."""

from typing import Any

import numpy as np

from ....bayes_core.analysis.metrics import Metrics
from ....bayes_core.columns.folded import FoldedColumn
from ....bayes_core.fitting import FittedClassifier
from ....bayes_core.kernels.arrays import Floats
from ....bayes_core.model.predictions import positive_class
from ....bayes_core.tally.folding import FoldedTally

_MOST_COLUMNS = 12
_MOST_MISTAKES = 12
_WIDEST_MATRIX = 8  # classes, for a confusion matrix in figures
_WIDEST_SHADED = 150  # and for one in shades


def classifier_report(
    fitted: FittedClassifier, folded: FoldedTally, evaluated: tuple[list[str], Metrics] | None
) -> dict[str, Any]:
    """`evaluated` is the files and results of the last evaluation, which take the place of the estimate's."""
    names = fitted.classifier.class_names
    watched = positive_class(fitted.classifier) if len(names) == 2 else None
    bits = fitted.column_bits
    ranked = sorted(bits, key=lambda name: -bits[name])

    estimate = fitted.assessment
    metrics = None if estimate is None else estimate.metrics
    evaluated_on = None
    if evaluated is not None:
        locations, metrics = evaluated
        evaluated_on = [location.rpartition("/")[2] for location in locations]

    mistakes = None
    shades = None
    if metrics is not None and len(names) > _WIDEST_MATRIX:
        mistakes = metrics.commonest_mistakes(_MOST_MISTAKES)
        shades = _shades(metrics) if len(names) <= _WIDEST_SHADED else None

    columns = [
        {
            "name": name,
            "bits": bits[name],
            "bars": _bars(folded.columns[name], folded.class_shares, names, watched),
        }
        for name in ranked[:_MOST_COLUMNS]
    ]
    return {
        "has_log_loss": True,
        "target": fitted.layout.target,
        "classes": names,
        "watched": None if watched is None else names[watched],
        "estimate": estimate if estimate is not None and estimate.log_loss is not None else None,
        "metrics": metrics,
        "evaluated_on": evaluated_on,
        "mistakes": mistakes,
        "shades": shades,
        "columns": columns,
        "other_columns": ranked[_MOST_COLUMNS:],
        "left_out": [column for column in fitted.layout.columns if not column.is_modelled],
    }


def _bars(
    column: FoldedColumn, overall: Floats, names: list[str], watched: int | None
) -> list[dict[str, Any]]:
    """For each band, the share of the watched class, or else of the class that the band most favours."""
    bars = []
    for band in column.bands():
        shown = int(np.argmax(band.shares - overall)) if watched is None else watched
        bars.append(
            {"band": band, "label": names[shown], "share": band.shares[shown], "overall": overall[shown]}
        )
    return bars


def _shades(metrics: Metrics) -> list[tuple[int, int, int, float]]:
    """The confusion matrix's filled cells: true class, predicted class, rows, and share of the true class."""
    return [
        (actual, predicted, rows, rows / sum(row))
        for actual, row in enumerate(metrics.confusion)
        for predicted, rows in enumerate(row)
        if rows
    ]
