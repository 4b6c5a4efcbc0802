"""The columns that a classifier adds to a block of rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ....bayes_core.analysis.drift import Drift, column_drift, observe, prediction_drift
from ....bayes_core.analysis.explanations import explain
from ....bayes_core.cells.block import Block
from ....bayes_core.columns.kinds.number import NUMBER
from ....bayes_core.fitting import FittedClassifier
from ....bayes_core.kernels.arrays import Floats, Ints, Mask
from ....bayes_core.kernels.softmax import softmax
from ....bayes_core.model.classifier import rows_in_a_block
from ....bayes_core.model.predictions import rule_for
from ....bayes_core.terms.encoded import EncodedBlock
from ....configs.scoring import ScoreSettings
from ...score.scorer import Scores
from .counter import request_for

_TEXT = pa.string()
_NUMBER = pa.float64()


class ClassifierScorer:
    def __init__(self, fitted: FittedClassifier, settings: ScoreSettings) -> None:
        model = fitted.classifier
        self._fitted = fitted
        self._model = model
        self._settings = settings
        self._rule = rule_for(model, settings.positive, settings.threshold)
        self._top = min(settings.top or 0, len(model.classes))
        numbers_a_row = len(model.classes)
        if settings.explain:
            numbers_a_row += len(model.terms) + settings.explain
        self.request = request_for(model.layout, list(model.layout.modelled), rows_in_a_block(numbers_a_row))
        self.number_columns = model.layout.names(NUMBER)
        self.fields = [pa.field("prediction", _TEXT), *self._probability_fields(), *self._reason_fields()]

    def score(self, block: Block, sizes: Ints | None = None) -> Scores:
        encoded = self._model.encode(block)
        log_scores = self._model.log_scores(encoded)
        probabilities = softmax(log_scores)
        predicted = self._rule.predict(probabilities)
        columns = [
            self._prediction(probabilities, predicted),
            *self._probability_columns(probabilities),
            *self._reason_columns(encoded, log_scores, predicted),
        ]
        if sizes is None:
            return Scores(columns, [])
        observed = [observe(baseline, encoded, self._model, sizes) for baseline in self._fitted.baselines]
        summed_probabilities = np.add.reduceat(probabilities, sizes.cumsum() - sizes, axis=1).T
        numbers = {name: encoded[name] for name in self.number_columns}
        return Scores(columns, [*observed, summed_probabilities], numbers)

    def drift(self, sums: Sequence[np.ndarray], rows: Ints) -> list[list[Drift]]:
        fitted = self._fitted
        *observed, summed_probabilities = sums
        by_column = [
            column_drift(baseline, counts, rows, len(sums))
            for baseline, counts in zip(fitted.baselines, observed, strict=True)
        ]
        by_file = list(zip(*by_column, strict=True))
        training_rows = fitted.class_totals.sum()
        has_training_priors = np.allclose(fitted.priors, fitted.class_totals / training_rows)
        is_calibrated = fitted.assessment is not None and has_training_priors
        predictions = prediction_drift(
            fitted.priors, training_rows, summed_probabilities, by_file, is_calibrated
        )
        return [[*columns, last] for columns, last in zip(by_file, predictions, strict=True)]

    def _prediction(self, probabilities: Floats, predicted: Ints) -> pa.Array:
        if self._settings.min_confidence is None:
            return self._classes(predicted)
        confidence = probabilities[predicted, np.arange(len(predicted))]
        return self._classes(predicted, is_blank=confidence < self._settings.min_confidence)

    def _probability_fields(self) -> list[pa.Field]:
        if not self._top:
            return [pa.field(f"p_{name}", _NUMBER) for name in self._model.class_names]
        fields = []
        for rank in range(1, self._top + 1):
            fields += [pa.field(f"class_{rank}", _TEXT), pa.field(f"probability_{rank}", _NUMBER)]
        return fields

    def _probability_columns(self, probabilities: Floats) -> list[pa.Array]:
        if not self._top:
            return [pa.array(of_class) for of_class in probabilities]
        rows = np.arange(probabilities.shape[1])
        likeliest_first = np.argsort(-probabilities.T, axis=1, kind="stable").T
        columns = []
        for codes in likeliest_first[: self._top]:
            columns += [self._classes(codes), pa.array(probabilities[codes, rows])]
        return columns

    def _reason_fields(self) -> list[pa.Field]:
        if not self._settings.explain:
            return []
        fields = [pa.field("rival", _TEXT)]
        for rank in range(1, self._settings.explain + 1):
            fields += [pa.field(f"reason_{rank}", _TEXT), pa.field(f"evidence_{rank}", _NUMBER)]
        return [*fields, pa.field("evidence_other", _NUMBER), pa.field("evidence_baseline", _NUMBER)]

    def _reason_columns(self, encoded: EncodedBlock, log_scores: Floats, predicted: Ints) -> list[pa.Array]:
        if not self._settings.explain:
            return []
        why = explain(self._model, encoded, log_scores, predicted, self._settings.explain)
        columns = [self._classes(why.rivals)]
        for reasons, weights in zip(why.reasons, why.weights, strict=True):
            columns += [reasons, pa.array(weights, from_pandas=True)]
        return [*columns, pa.array(why.others), pa.array(why.baseline)]

    def _classes(self, codes: Ints, is_blank: Mask | None = None) -> pa.Array:
        indices = pa.array(codes.astype(np.int32), mask=is_blank)
        return pa.DictionaryArray.from_arrays(indices, self._model.classes.spellings)
