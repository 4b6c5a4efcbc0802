"""How good some probabilities were, from sums that merge block by block."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..columns.number_tally import NumberTally
from ..kernels.arrays import Floats, Ints, Mask, count_by, sum_by
from ..model.predictions import DecisionRule, likeliest

LEAST_PROBABILITY = 1e-15
CALIBRATION_BINS = 10
_RANKED_SCORES = 1 << 17  # over all classes. AUC is exact up to this many distinct probabilities
_BOTH = np.arange(2)


@dataclass(frozen=True)
class MetricSums:
    """Probabilities set against the true classes. A class that the model lacks has the code after its last."""

    log_loss: float  # summed, like the next
    squared_error: float
    confusion: Ints  # (true classes + 1, predicted classes)
    calibration: Floats  # (3, bins): rows, summed probability, rows where it came true
    rankings: dict[int, NumberTally]  # a class's log odds, among its own rows and the others

    @property
    def size(self) -> int:
        return self.confusion.size + sum(ranking.counts.size for ranking in self.rankings.values())

    @staticmethod
    def of(probabilities: Floats, truth: Ints, weights: Ints | None, rule: DecisionRule) -> "MetricSums":
        """With two classes, calibration is of the positive one; with more, of the likeliest."""
        classes, rows = probabilities.shape
        row, counts = np.arange(rows), np.ones(rows) if weights is None else weights.astype(np.float64)
        p_true = np.where(truth < classes, probabilities[truth.clip(max=classes - 1), row], 0)
        positive = 1 if rule.positive is None else rule.positive
        watched = np.full(rows, positive) if classes == 2 else likeliest(probabilities)
        claimed = probabilities[watched, row]
        bins = (np.ceil(claimed * CALIBRATION_BINS) - 1).clip(min=0).astype(np.intp)
        sums = (counts, counts * claimed, counts * (watched == truth))
        ranked = [positive] if classes == 2 else range(classes)
        most = _ranked_scores(len(ranked))
        return MetricSums(
            float(-(counts * np.log(p_true.clip(min=LEAST_PROBABILITY))).sum()),
            float((counts * (np.square(probabilities).sum(axis=0) - 2 * p_true + 1)).sum()),
            count_by(truth * classes + rule.predict(probabilities), (classes + 1) * classes, weights).reshape(
                -1, classes
            ),
            np.array([sum_by(bins, CALIBRATION_BINS, terms) for terms in sums]),
            {c: _ranking(probabilities[c], truth == c, weights, most) for c in ranked},
        )

    @staticmethod
    def sum(parts: Sequence["MetricSums"]) -> "MetricSums":
        ranked = parts[0].rankings
        most = _ranked_scores(len(ranked))
        return MetricSums(
            sum(part.log_loss for part in parts),
            sum(part.squared_error for part in parts),
            np.sum([part.confusion for part in parts], axis=0),
            np.sum([part.calibration for part in parts], axis=0),
            {c: NumberTally.sum([(part.rankings[c], _BOTH) for part in parts], 2, most) for c in ranked},
        )


@dataclass(frozen=True, eq=False)
class ClassMetrics:
    label: str
    rows: int
    precision: float | None  # None where the class was never predicted
    recall: float | None  # None where it never occurred


@dataclass(frozen=True, eq=False)
class CalibrationBin:
    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True, eq=False)
class Metrics:
    rows: int
    unknown_class_rows: int
    log_loss: float
    base_rate_log_loss: float
    accuracy: float
    auc: float | None  # the mean over classes, each against the rest
    brier: float
    calibration_error: float
    calibration: list[CalibrationBin]
    classes: list[ClassMetrics]
    confusion: list[list[int]]  # [true][predicted]

    def above_confidence(self, least: float) -> tuple[float, float | None]:
        """With more than two classes: the share of rows above the edge of a bin, and their accuracy."""
        kept = [entry for entry in self.calibration if entry.predicted > least]
        rows = sum(entry.rows for entry in kept)
        return rows / self.rows, sum(entry.rows * entry.observed for entry in kept) / rows if rows else None

    def commonest_mistakes(self, most: int) -> list[tuple[str, str, int]]:
        """The true class, the predicted one and how many rows."""
        wrong = [(n, t, p) for t, row in enumerate(self.confusion) for p, n in enumerate(row) if n and t != p]
        return [
            (self.classes[t].label, self.classes[p].label, n)
            for n, t, p in sorted(wrong, reverse=True)[:most]
        ]


def metrics_of(outcomes: MetricSums, labels: Sequence[str], priors: Floats) -> Metrics:
    confusion = outcomes.confusion
    rows, right = int(confusion.sum()), confusion.diagonal()
    actual, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    aucs = [_auc(ranking.counts) for ranking in outcomes.rankings.values() if ranking.totals.all()]
    _, claimed, came_true = outcomes.calibration
    return Metrics(
        rows=rows,
        unknown_class_rows=int(actual[-1]),
        log_loss=outcomes.log_loss / rows,
        base_rate_log_loss=float(-actual @ np.log(np.append(priors, LEAST_PROBABILITY)) / rows),
        accuracy=float(right.sum() / rows),
        auc=float(np.mean(aucs)) if aucs else None,
        brier=outcomes.squared_error / rows / (2 if len(labels) == 2 else 1),
        calibration_error=float(np.abs(claimed - came_true).sum() / rows),
        calibration=[
            CalibrationBin(int(n), float(p / n), float(y / n)) for n, p, y in outcomes.calibration.T if n
        ],
        classes=[
            ClassMetrics(label, int(actual[c]), _share(right[c], predicted[c]), _share(right[c], actual[c]))
            for c, label in enumerate(labels)
        ],
        confusion=confusion[:-1].tolist(),
    )


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def _ranked_scores(classes: int) -> int:
    return max(_RANKED_SCORES // classes, 1 << 12)


def _ranking(probabilities: Floats, is_own: Mask, weights: Ints | None, most: int) -> NumberTally:
    order = np.argsort(is_own, kind="stable")
    starts = np.array([0, len(order) - np.count_nonzero(is_own), len(order)])
    sorted_weights = None if weights is None else weights[order]
    return NumberTally.of(_log_odds(probabilities[order]), starts, sorted_weights, most)


def _log_odds(probabilities: Floats) -> Floats:
    """Keeps the order, and keeps apart probabilities near 1 when a histogram drops bits."""
    with np.errstate(divide="ignore"):
        return (np.log(probabilities) - np.log1p(-probabilities)).clip(-1000, 1000)


def _auc(counts: Ints) -> float:
    """The chance that a row of the class outranks another row. Ties count half."""
    others, own = counts.T.astype(np.float64)
    return float(own @ (np.cumsum(others) - others / 2) / (own.sum() * others.sum()))
