"""The columns that a classifier or a coin adds to a block of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow as pa

from ...bayes_core.analysis.drift import Drift, column_drift, observe, prediction_drift
from ...bayes_core.analysis.explanations import Explainer
from ...bayes_core.cells.block import Block
from ...bayes_core.columns.layout import MODELLED, Kind
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.kernels.arrays import Floats, Ints
from ...bayes_core.kernels.softmax import softmax
from ...bayes_core.model.classifier import rows_in_a_block
from ...bayes_core.model.predictions import rule_for
from ...configs.scoring import ScoreSettings
from ...storage.formats.reader import ColumnRequest
from ..kinds.kind import request_for
from ..versions.stored import StoredModel

if TYPE_CHECKING:
    from ...bayes_core.coin.model import Coin


@dataclass(frozen=True)
class Scores:
    columns: list[pa.Array]
    sums: list[np.ndarray]  # each with a row for each file; added up over its blocks, then given to `drift`
    numbers: dict[str, Floats] = field(default_factory=dict)  # the model's number columns, as they were read


class Scorer(Protocol):
    request: ColumnRequest
    fields: list[pa.Field]
    number_columns: list[str]

    def score(self, block: Block, sizes: Ints | None = None) -> Scores:
        """`sizes` are the rows of each file in the block. Without them there are no sums."""
        ...

    def drift(self, sums: Sequence[np.ndarray], rows: Ints) -> list[list[Drift]]:
        """For each file. None is empty."""
        ...


def scorer_for(model: StoredModel, settings: ScoreSettings) -> Scorer:
    if isinstance(model.fitted, FittedClassifier):
        return ClassifierScorer(model.fitted, settings)
    for name in ("explain", "top", "min_confidence", "threshold", "positive"):
        if getattr(settings, name) not in (None, 0):
            model.as_classifier(f"--{name.replace('_', '-')}")
    return CoinScorer(model.fitted)


class ClassifierScorer:
    def __init__(self, trained: FittedClassifier, settings: ScoreSettings) -> None:
        self._trained, self._settings = trained, settings
        self._model = model = trained.classifier
        self._rule = rule_for(model, settings.positive, settings.threshold)
        self._explainer = Explainer(model, settings.explain) if settings.explain else None
        self._top = settings.top and min(settings.top, len(model.classes))
        width = len(model.classes) + (len(model.terms) + settings.explain if settings.explain else 0)
        layout = model.layout
        self.request = request_for(layout, layout.names(*MODELLED), rows_in_a_block(width))
        self.number_columns = layout.names(Kind.NUMBER)
        self.fields = [pa.field(name, kind) for name, kind in self._names_and_types()]

    def score(self, block: Block, sizes: Ints | None = None) -> Scores:
        model = self._model
        reading = model.read(block)
        log_scores = model.log_scores(reading)
        probabilities = softmax(log_scores)
        predicted = self._rule.predict(probabilities)
        is_unsure = None
        if (least := self._settings.min_confidence) is not None:
            is_unsure = probabilities[predicted, np.arange(reading.rows)] < least
        columns = [self._classes(predicted, is_unsure)]
        if self._top:
            for codes in np.argsort(-probabilities.T, axis=1, kind="stable").T[: self._top]:
                columns += [self._classes(codes), pa.array(probabilities[codes, np.arange(reading.rows)])]
        else:
            columns += map(pa.array, probabilities)
        if self._explainer is not None:
            why = self._explainer.explain(reading, log_scores, predicted)
            columns.append(self._classes(why.rivals))
            for reasons, weights in zip(why.reasons, why.weights, strict=True):
                columns += [reasons, pa.array(weights, from_pandas=True)]
            columns += [pa.array(why.others), pa.array(why.baseline)]
        if sizes is None:
            return Scores(columns, [])
        sums = [observe(baseline, reading, model, sizes) for baseline in self._trained.baselines]
        sums.append(np.add.reduceat(probabilities, sizes.cumsum() - sizes, axis=1).T)
        return Scores(columns, sums, reading.numbers)

    def drift(self, sums: Sequence[np.ndarray], rows: Ints) -> list[list[Drift]]:
        trained = self._trained
        pairs = zip(trained.baselines, sums, strict=False)
        by_column = [column_drift(baseline, observed, rows, len(sums)) for baseline, observed in pairs]
        by_file = list(zip(*by_column, strict=True))
        training_rows = trained.class_totals.sum()
        is_calibrated = trained.assessment is not None and np.allclose(
            trained.priors, trained.class_totals / training_rows
        )
        predictions = prediction_drift(trained.priors, training_rows, sums[-1], by_file, is_calibrated)
        return [[*columns, last] for columns, last in zip(by_file, predictions, strict=True)]

    def _classes(self, codes: Ints, is_blank: np.ndarray | None = None) -> pa.Array:
        return pa.DictionaryArray.from_arrays(
            pa.array(codes.astype(np.int32), mask=is_blank), self._model.classes.spellings
        )

    def _names_and_types(self) -> list[tuple[str, pa.DataType]]:
        text, number = pa.string(), pa.float64()
        fields = [("prediction", text)]
        for rank in range(1, (self._top or 0) + 1):
            fields += [(f"class_{rank}", text), (f"probability_{rank}", number)]
        if not self._top:
            fields += [(f"p_{name}", number) for name in self._model.class_names]
        if self._explainer is not None:
            fields.append(("rival", text))
            for rank in range(1, self._settings.explain + 1):
                fields += [(f"reason_{rank}", text), (f"evidence_{rank}", number)]
            fields += [("evidence_other", number), ("evidence_baseline", number)]
        return fields


class CoinScorer:
    def __init__(self, coin: "Coin") -> None:
        self._coin = coin
        self.request = ColumnRequest(coin.layout.by, coin.layout.by)
        self.number_columns = []
        self.fields = [pa.field(name, pa.float64()) for name in ("rate", "rate_lower", "rate_upper")]

    def score(self, block: Block, sizes: Ints | None = None) -> Scores:
        groups = self._coin.groups_of(block)
        is_new = groups == len(self._coin)
        sums = [] if sizes is None else [np.add.reduceat(is_new, sizes.cumsum() - sizes, dtype=np.int64)]
        return Scores(list(map(pa.array, self._coin.estimates_at(groups))), sums)

    def drift(self, sums: Sequence[np.ndarray], rows: Ints) -> list[list[Drift]]:
        """A file to score need not mix the groups as training did, so only new groups are counted."""
        by = " / ".join(self._coin.layout.by)
        return [
            [Drift(by, None, False, 0, unseen, 0.0, unseen / total)] if by else []
            for unseen, total in zip(sums[0].tolist(), rows.tolist(), strict=True)
        ]
