"""The classifier as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from .cells.values import as_text, fold, keys_of
from .columns.layout import MODELLED, Column, Kind, Layout
from .dataframes import as_cells, as_table, is_table, with_columns
from .errors import TallyflowError
from .fitting import FittedClassifier, train
from .kernels.arrays import Floats, pc
from .model.plain import Smoothing
from .tally.folding import FoldedTally, fold_tally
from .tally.in_memory import count_table, infer_and_count, score_table
from .tally.tally import Tally


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Takes pandas, Polars or Arrow tables as they are, with strings and gaps, or any 2-D array.

    The parameters are the flags of `tallyflow train`. Named columns match by name, and arrays by position.

    >>> rows = {"colour": ["red", "red", "red", "blue", "blue", "blue"], "size": list("SSLSLL")}
    >>> model = NaiveBayes(method="plain").fit(rows, ["yes", "yes", "yes", "yes", "no", "no"])
    >>> model.predict_proba({"colour": ["red"], "size": ["S"]}).round(3)
    array([[0.066, 0.934]])
    """

    def __init__(
        self,
        method: Literal["auto", "plain"] = "auto",
        *,
        smoothing: Smoothing = "laplace",
        alpha: float = 1.0,
        ignore: Sequence[str] = (),
        category: Sequence[str] = (),
        number: Sequence[str] = (),
        text: Sequence[str] = (),
        identifier: Sequence[str] = (),
        count_column: str | None = None,
        class_prior: Mapping[Any, float] | None = None,
        case_sensitive: bool = False,
    ) -> None:
        self.method: Literal["auto", "plain"] = method
        self.smoothing: Smoothing = smoothing
        self.alpha = alpha
        self.ignore, self.category, self.number = ignore, category, number
        self.text, self.identifier = text, identifier
        self.count_column, self.class_prior, self.case_sensitive = count_column, class_prior, case_sensitive

    def fit(self, X: Any, y: Any) -> Self:
        self._count(X, y, None, is_first=True)
        _ = self.fitted_.trained  # so that a mistake shows now
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows. The first batch settles the kinds of the columns; new classes may come at any time."""
        self._count(X, y, classes, is_first=not hasattr(self, "fitted_"))
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        model = self.fitted_.trained.classifier
        probabilities = score_table(with_columns(self._table(X), model.layout.names(*MODELLED)), model)
        ordered = np.zeros((len(self.classes_), probabilities.shape[1]))
        ordered[[self._places[key] for key in self.fitted_.tally.classes]] = probabilities
        return ordered.T

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def kinds_(self) -> dict[str, str]:
        return {name: str(kind) for name, kind in self.fitted_.layout.kinds.items()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _count(self, X: Any, y: Any, classes: Any, is_first: bool) -> None:
        if y is None:
            raise ValueError("NaiveBayes requires y to be passed, but the target y is None.")
        table = self._table(X, is_first)
        labels = as_cells(
            y if hasattr(y, "__arrow_c_stream__") and not hasattr(y, "columns") else _as_column(y)
        )
        if len(labels) != len(table) or len(table) == 0:
            raise ValueError(
                f"X has {len(table)} samples and y has {len(labels)}. They must match, and not be 0."
            )
        target = self._target_name(y, table) if is_first else self.fitted_.layout.target
        table = table.append_column(target, labels)
        known = _labels_by_key(labels, self.case_sensitive)
        if is_first:
            layout, tally = infer_and_count(table, self._declared(target, table))
        else:
            layout = self.fitted_.layout
            more = count_table(
                with_columns(table, layout.required + layout.names(*MODELLED), layout.read), layout
            )
            tally = Tally.sum([self.fitted_.tally, more], layout)
            known |= {key: self.classes_[place] for key, place in self._places.items()}
        if classes is not None:
            known = _labels_by_key(as_cells(np.asarray(classes)), self.case_sensitive) | known
        keys = sorted(known, key=lambda key: known[key])
        self.classes_ = np.array([known[key] for key in keys])
        self._places = {key: place for place, key in enumerate(keys)}
        shares = {str(label): share for label, share in (self.class_prior or {}).items()}
        self.fitted_ = Fitted(layout, tally, self.method, self.smoothing, self.alpha, shares)

    def _table(self, X: Any, is_first: bool = False) -> pa.Table:
        if is_table(X):
            table = as_table(X)
            if is_first:
                self.feature_names_in_ = np.array(table.column_names, object)
        else:
            as_given: dict[str, Any] = {"dtype": None, "ensure_all_finite": False}
            cells = check_array(np.array(X, object) if isinstance(X, list) else X, **as_given)
            if is_first:
                vars(self).pop("feature_names_in_", None)
            elif cells.shape[1] != self.n_features_in_:
                expected = f"NaiveBayes is expecting {self.n_features_in_} features as input"
                raise ValueError(f"X has {cells.shape[1]} features, but {expected}.")
            names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(cells.shape[1])])
            table = as_table(dict(zip(names, cells.T, strict=True)))
        if is_first:
            self.n_features_in_ = table.num_columns
        return table

    def _target_name(self, y: Any, table: pa.Table) -> str:
        name = str(getattr(y, "name", None) or "target")
        if fold(name) in map(fold, table.column_names) and name != "target":
            raise TallyflowError(f"X holds the target column {name!r}. Drop it from X.")
        while fold(name) in map(fold, table.column_names):
            name += "_"
        return name

    def _declared(self, target: str, table: pa.Table) -> Layout:
        if self.method not in ("auto", "plain") or self.smoothing not in ("laplace", "zero-only"):
            raise TallyflowError(
                "`method` is 'auto' or 'plain', and `smoothing` is 'laplace' or 'zero-only'."
            )
        if not 0 < self.alpha < np.inf:
            raise TallyflowError(f"`alpha` must be greater than 0, not {self.alpha!r}.")
        if self.method == "auto" and (self.smoothing, self.alpha) != ("laplace", 1.0):
            raise TallyflowError(
                "`auto` chooses its own smoothing: `smoothing` and `alpha` need method='plain'."
            )
        roles = (self.ignore, self.category, self.number, self.text, self.identifier)
        kinds = (Kind.IGNORED, Kind.CATEGORY, Kind.NUMBER, Kind.TEXT, Kind.IDENTIFIER)
        own = {fold(name): name for name in table.column_names}
        columns = []
        for kind, names in zip(kinds, roles, strict=True):
            names = [names] if isinstance(names, str) else list(map(str, names))
            with_columns(table, names)
            columns += [Column(own[fold(name)], kind) for name in names]
        count_column = (
            self.count_column and own[fold(with_columns(table, [self.count_column]).column_names[0])]
        )
        return Layout(target, tuple(columns), count_column, self.case_sensitive, self.method == "auto")


@dataclass(frozen=True)
class Fitted:
    """The model is fitted when it is first needed, so that a stream of batches pays for counting alone."""

    layout: Layout
    tally: Tally
    method: Literal["auto", "plain"]
    smoothing: Smoothing
    alpha: float
    class_shares: dict[str, float]

    @cached_property
    def counts(self) -> FoldedTally:
        return fold_tally(self.tally, self.layout)

    @cached_property
    def trained(self) -> FittedClassifier:
        return train(self.tally, self.counts, self.method, self.smoothing, self.alpha, self.class_shares)


def _as_column(y: Any) -> np.ndarray:
    return column_or_1d(np.asarray(y), warn=True)


def _labels_by_key(labels: pa.Array | pa.ChunkedArray, case_sensitive: bool) -> dict[str, Any]:
    """Each class as the caller gave it: the first of its spellings."""
    distinct = pc.unique(labels).drop_null()
    keys = keys_of(pc.utf8_trim_whitespace(as_text(distinct)).fill_null(""), case_sensitive).to_pylist()
    found = {key: label for key, label in reversed(list(zip(keys, distinct.to_pylist(), strict=True))) if key}
    if any(isinstance(label, float) and not label.is_integer() for label in found.values()):
        raise TallyflowError("Unknown label type: y is continuous. Group the measurement into classes first.")
    return found
