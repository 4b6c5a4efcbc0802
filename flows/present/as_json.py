"""A version as plain data: its summary, and in full."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from ...bayes_core.columns.layout import MODELLED
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.terms.table import Axis, GaussianTerm, TableTerm, Term
from ...bayes_core.terms.words import WordsTerm
from ..versions.stored import StoredModel

if TYPE_CHECKING:
    from ...bayes_core.coin.model import Coin


def summary(model: StoredModel, with_groups: bool = True) -> dict[str, Any]:
    version, fitted = model.version, model.fitted
    facts = {
        "model": version.model,
        "version": version.number,
        "kind": version.kind,
        "created_at": f"{version.created_at.isoformat()}Z",
        "rows": version.rows,
        "skipped_rows": version.skipped_rows,
        "settings": version.settings.model_dump(mode="json"),
    }
    if not isinstance(fitted, FittedClassifier):
        facts |= {"prior": fitted.prior.description, "level": fitted.level}
        return facts | ({"groups": groups(fitted)} if with_groups else {})
    classifier, bits = fitted.classifier, fitted.column_bits
    classes = zip(classifier.class_names, fitted.class_totals.tolist(), fitted.priors.tolist(), strict=True)
    columns = sorted(classifier.layout.columns, key=lambda c: (c.kind not in MODELLED, -bits.get(c.name, 0)))
    return facts | {
        "target": classifier.layout.target,
        "classes": [{"class": name, "rows": rows, "prior": prior} for name, rows, prior in classes],
        "columns": [asdict(column) | {"evidence_bits": bits.get(column.name, 0.0)} for column in columns],
        "estimate": fitted.assessment and asdict(fitted.assessment),
    }


def groups(coin: "Coin", **more: np.ndarray) -> list[dict[str, Any]]:
    """Sorted by group. `more` adds an array with a figure for each group; NaN and infinity become null."""
    figures = {name: getattr(coin, name) for name in ("successes", "trials", "mean", "lower", "upper")} | more
    columns = [np.where(np.isfinite(v), v.astype(object), np.array(None)).tolist() for v in figures.values()]
    names = coin.groups.to_pylist() or [{}]
    return [dict(zip(("group", *figures), row, strict=True)) for row in zip(names, *columns, strict=True)]


def in_full(model: StoredModel) -> dict[str, Any]:
    """All that it takes to score a row."""
    facts = summary(model) | {"missing_marks": model.version.reading.missing}
    fitted = model.fitted
    if not isinstance(fitted, FittedClassifier):
        unseen = {"mean": fitted.prior_mean, "lower": fitted.prior_lower, "upper": fitted.prior_upper}
        return facts | {"unseen_group": unseen}
    classifier = fitted.classifier
    categories = {
        name: v for name, v in classifier.vocabularies.items() if classifier.layout.kinds[name] == "category"
    }
    return facts | {
        "values": {name: vocabulary.spellings.to_pylist() for name, vocabulary in categories.items()},
        "bias": classifier.bias.tolist(),
        "terms": [_term(term) for term in classifier.terms],
    }


def _term(term: Term) -> dict[str, Any]:
    if isinstance(term, TableTerm):
        return {"kind": "table", "axes": list(map(_axis, term.axes)), "evidence": term.table.T.tolist()}
    if isinstance(term, GaussianTerm):
        curves = {"means": term.means.tolist(), "variances": term.variances.tolist()}
        return {"kind": "gaussian", "column": term.column, "weight": term.weight, **curves}
    assert isinstance(term, WordsTerm)
    evidence = dict(zip(term.spellings().to_pylist(), term.table.tolist(), strict=True))
    reach = {"most_words": term.most_words, "most_pairs": term.most_pairs}
    return {"kind": "words", "column": term.column, "unseen": evidence.pop(""), "evidence": evidence, **reach}


def _axis(axis: Axis) -> dict[str, Any]:
    cut = {name: part.tolist() for name in ("edges", "groups") if (part := getattr(axis, name)) is not None}
    return {"column": axis.column, "size": axis.size, **cut}
