"""The classifier as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from .cells.values import as_text, fold, keys_of
from .columns.layout import Layout
from .dataframes import as_cells, as_table, is_table, table_without_marks, with_columns
from .errors import TallyflowError
from .fitting import FittedClassifier, fit_classifier
from .kernels.arrays import Floats, pc
from .settings.base import as_list
from .settings.classifier import ClassifierSettings, Method, Smoothing
from .tally.classes import require_one_spelling
from .tally.folding import fold_tally
from .tally.in_memory import count_table, infer_and_count
from .tally.tally import Tally

_UNNAMED_TARGET = "target"


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """The classifier of `tallyflow train`, fitted in memory.

    It takes pandas, Polars or Arrow tables as they are, with strings and gaps, or any 2-D array. Named columns match
    by name, and arrays by position. Each parameter is the flag of the same name, under the same rules.

    Parameters
    ----------
    method : {"auto", "plain"}, optional
        "auto" fits its tables together, so that its probabilities can be trusted. "plain" is textbook naive Bayes.
        By default "auto", unless `smoothing` or `alpha` is given.
    smoothing : {"laplace", "zero-only"}, optional
        How "plain" treats rare values; by default "laplace".
    alpha : float, optional
        What Laplace smoothing adds to each count; by default 1.
    ignore, category, number, text, identifier : str or list of str
        Columns to leave out, or to read as labels, measurements, free text, or whom a row is about. The kinds of
        all others are inferred.
    count_column : str, optional
        A column of `X` with the number of observations that each row stands for.
    class_prior : dict, optional
        The share of some classes in future rows, where it will differ from that in training.
    case_sensitive : bool
        Keep values apart that differ only in letter case.
    missing : str or list of str
        Cells that mean "no value" in any column, such as -999.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels as they were given, sorted.
    kinds_ : dict
        The kind of each column.
    n_features_in_, feature_names_in_
        How many columns `X` had, and their names if it had any.

    Examples
    --------
    >>> rows = {"colour": ["red", "red", "red", "blue", "blue", "blue"], "size": list("SSLSLL")}
    >>> model = NaiveBayes(method="plain").fit(rows, ["yes", "yes", "yes", "yes", "no", "no"])
    >>> model.predict_proba({"colour": ["red"], "size": ["S"]}).round(3)
    array([[0.066, 0.934]])
    >>> model.kinds_
    {'colour': 'category', 'size': 'category'}
    """

    def __init__(
        self,
        method: Method | None = None,
        *,
        smoothing: Smoothing | None = None,
        alpha: float | None = None,
        ignore: Sequence[str] = (),
        category: Sequence[str] = (),
        number: Sequence[str] = (),
        text: Sequence[str] = (),
        identifier: Sequence[str] = (),
        count_column: str | None = None,
        class_prior: Mapping[Any, float] | None = None,
        case_sensitive: bool = False,
        missing: Sequence[str | float] = (),
    ) -> None:
        self.method = method
        self.smoothing = smoothing
        self.alpha = alpha
        self.ignore = ignore
        self.category = category
        self.number = number
        self.text = text
        self.identifier = identifier
        self.count_column = count_column
        self.class_prior = class_prior
        self.case_sensitive = case_sensitive
        self.missing = missing

    def fit(self, X: Any, y: Any) -> Self:
        """Count these rows, in place of any before, and fit the model.

        Parameters
        ----------
        X : table, or array of shape (rows, columns)
        y : sequence of shape (rows,)
            Each row's class. A row with none is skipped.

        Examples
        --------
        >>> NaiveBayes().fit({"plan": ["basic", "plus", "plus"]}, [1, 0, 0]).classes_
        array([0, 1])
        """
        self._count(X, y, classes=None, earlier=None)
        _ = self.counted_.fitted  # so that a mistake shows now
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows. The first batch settles the kinds of the columns; new classes may come at any time.

        Parameters
        ----------
        X, y
            As for `fit`.
        classes : sequence, optional
            Labels to list in `classes_` even if no row has them yet.

        Examples
        --------
        >>> model = NaiveBayes().partial_fit({"plan": ["basic"]}, ["left"])
        >>> model.partial_fit({"plan": ["plus"]}, ["stayed"]).classes_.tolist()
        ['left', 'stayed']
        """
        self._count(X, y, classes, earlier=getattr(self, "counted_", None))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, shaped (rows, classes) in the order of `classes_`.

        Parameters
        ----------
        X : table, or array of shape (rows, columns)

        Examples
        --------
        >>> model = NaiveBayes("plain").fit({"plan": ["basic", "plus"]}, ["left", "stayed"])
        >>> model.predict_proba({"plan": ["basic"]}).round(3)
        array([[0.667, 0.333]])
        """
        check_is_fitted(self)
        counted = self.counted_
        table = with_columns(self._later_table(X), list(counted.layout.modelled))
        probabilities = counted.fitted.classifier.probabilities_of_table(
            table_without_marks(table, counted.missing)
        )
        in_order = np.zeros((len(self.classes_), len(table)))
        in_order[[self._class_places[key] for key in counted.tally.classes]] = probabilities
        return in_order.T

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row.

        Parameters
        ----------
        X : table, or array of shape (rows, columns)

        Examples
        --------
        >>> model = NaiveBayes("plain").fit({"plan": ["basic", "plus"]}, ["left", "stayed"])
        >>> model.predict({"plan": ["plus"]}).tolist()
        ['stayed']
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def kinds_(self) -> dict[str, str]:
        return self.counted_.layout.kinds

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _count(self, X: Any, y: Any, classes: Any, earlier: "CountedRows | None") -> None:
        if y is None:
            raise ValueError("NaiveBayes requires y to be passed, but the target y is None.")
        table = self._first_table(X) if earlier is None else self._later_table(X)
        labels = _labels(y)
        if len(labels) != len(table) or len(table) == 0:
            raise ValueError(
                f"X has {len(table)} samples and y has {len(labels)}. They must match, and not be 0."
            )
        target = _target_name(y, table) if earlier is None else earlier.layout.target
        settings = self._settings(target)
        missing = tuple(map(str, as_list(self.missing))) if earlier is None else earlier.missing
        table = table_without_marks(table.append_column(target, labels), missing)
        known = _labels_by_key(table.column(table.num_columns - 1), settings.case_sensitive)

        if earlier is None:
            layout, tally = infer_and_count(table, settings)
        else:
            layout = earlier.layout
            more = count_table(with_columns(table, [*layout.required, *layout.modelled], layout.read), layout)
            tally = Tally.sum([earlier.tally, more], layout)
            known |= {key: self.classes_[place] for key, place in self._class_places.items()}
        require_one_spelling(tally.classes, "y")
        if classes is not None:
            known = _labels_by_key(as_cells(np.asarray(classes)), settings.case_sensitive) | known

        keys = sorted(known, key=lambda key: known[key])
        self.classes_ = np.array([known[key] for key in keys])
        self._class_places = {key: place for place, key in enumerate(keys)}
        self.counted_ = CountedRows(settings, missing, layout, tally)

    def _settings(self, target: str) -> ClassifierSettings:
        parameters = self.get_params(deep=False)
        stated = {
            name: value for name, value in parameters.items() if value is not None and name != "missing"
        }
        return ClassifierSettings(target=target, **stated)

    def _first_table(self, X: Any) -> pa.Table:
        if is_table(X):
            table = as_table(X)
            self.feature_names_in_ = np.array(table.column_names, object)
        else:
            vars(self).pop("feature_names_in_", None)
            table = self._named(_as_matrix(X))
        self.n_features_in_ = table.num_columns
        return table

    def _later_table(self, X: Any) -> pa.Table:
        if is_table(X):
            return as_table(X)
        matrix = _as_matrix(X)
        if matrix.shape[1] != self.n_features_in_:
            expected = f"NaiveBayes is expecting {self.n_features_in_} features as input"
            raise ValueError(f"X has {matrix.shape[1]} features, but {expected}.")
        return self._named(matrix)

    def _named(self, matrix: np.ndarray) -> pa.Table:
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(matrix.shape[1])])
        return as_table(dict(zip(names, matrix.T, strict=True)))


@dataclass(frozen=True)
class CountedRows:
    """The model is fitted when it is first needed, so that a stream of batches pays for counting alone."""

    settings: ClassifierSettings
    missing: tuple[str, ...]
    layout: Layout
    tally: Tally

    @cached_property
    def fitted(self) -> FittedClassifier:
        return fit_classifier(fold_tally(self.tally, self.layout), self.settings)


def _as_matrix(X: Any) -> np.ndarray:
    as_given: dict[str, Any] = {"dtype": None, "ensure_all_finite": False}
    return check_array(np.array(X, object) if isinstance(X, list) else X, **as_given)


def _labels(y: Any) -> pa.Array | pa.ChunkedArray:
    is_arrow_column = hasattr(y, "__arrow_c_stream__") and not hasattr(y, "columns")
    return as_cells(y if is_arrow_column else column_or_1d(np.asarray(y), warn=True))


def _target_name(y: Any, table: pa.Table) -> str:
    name = str(getattr(y, "name", None) or _UNNAMED_TARGET)
    taken = set(map(fold, table.column_names))
    if fold(name) in taken and name != _UNNAMED_TARGET:
        raise TallyflowError(f"X holds the target column {name!r}. Drop it from X.")
    while fold(name) in taken:
        name += "_"
    return name


def _labels_by_key(labels: pa.Array | pa.ChunkedArray, case_sensitive: bool) -> dict[str, Any]:
    """Each class as the caller gave it: the first of its spellings."""
    distinct = pc.unique(labels).drop_null()
    spellings = pc.utf8_trim_whitespace(as_text(distinct)).fill_null("")
    found: dict[str, Any] = {}
    for key, label in zip(keys_of(spellings, case_sensitive).to_pylist(), distinct.to_pylist(), strict=True):
        if key:
            found.setdefault(key, label)
    if any(isinstance(label, float) and not label.is_integer() for label in found.values()):
        raise TallyflowError("Unknown label type: y is continuous. Group the measurement into classes first.")
    return found
