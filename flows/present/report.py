"""Gathering what a report says, and filling its template."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ...bayes_core.analysis.bands import bands_of
from ...bayes_core.analysis.metrics import Metrics
from ...bayes_core.columns.layout import MODELLED
from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.messages import counted, printable
from ...bayes_core.model.predictions import positive_class
from ...bayes_core.tally.folding import fold_tally
from ...storage.database.catalogue import list_scoring_runs, list_versions
from ...storage.database.database import Database
from ...storage.database.evaluations import latest_metrics
from ...storage.database.versions import Version, load_summed_tally
from ...storage.destinations.whole_file import write_whole
from ..versions.stored import StoredModel
from .overwriting import refuse_to_replace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...bayes_core.coin.model import Coin

_MOST_COLUMNS, _MOST_GROUPS, _MOST_LISTED = 12, 25, 12
_WIDEST_MATRIX, _WIDEST_SHADED = 8, 150


def write_report(database: Database, model: StoredModel, path: Path, lower_is_better: bool = False) -> None:
    refuse_to_replace(database, [path])
    version = model.version
    with database.reading() as connection:
        versions = [v for v in list_versions(connection, version.model) if v["version"] <= version.number]
        facts = {
            "version": version,
            "identity": _identity(version),
            "history": versions[::-1][:_MOST_LISTED],
            "runs": list_scoring_runs(connection, version.model, _MOST_LISTED),
        }
        if isinstance(model.fitted, FittedClassifier):
            tally, evaluated = load_summed_tally(connection, version), latest_metrics(connection, version.id)
            facts |= _classifier(model.fitted, tally, evaluated)
    if not isinstance(model.fitted, FittedClassifier):
        facts |= _coin(model.fitted, lower_is_better)
    templates = Environment(
        loader=PackageLoader("tallyflow.flows.present"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "counted": counted,
        "whole": "{:,}".format,
        "change": "{:+,.1%}".format,
        "percent": _percent,
        "figure": _figure,
    }
    write_whole(path, templates.get_template(f"{version.kind}.html").render(facts).encode())


def is_report_of(path: Path, version: Version) -> bool:
    return path.is_file() and _identity(version).encode() in path.read_bytes()


def _identity(version: Version) -> str:
    """With its time, since a dropped model's numbers are used again."""
    return f"{version} of {version.created_at.isoformat()}"


def _classifier(
    trained: FittedClassifier, tally: Any, evaluated: tuple[list[str], Metrics] | None
) -> dict[str, Any]:
    model, estimate, bits = trained.classifier, trained.assessment, trained.column_bits
    counts, names = fold_tally(tally, model.layout), model.class_names
    overall = trained.class_totals / trained.class_totals.sum()
    watched = positive_class(model) if len(names) == 2 else None
    ranked = sorted(model.layout.names(*MODELLED), key=lambda name: -bits.get(name, 0))

    def picture(name: str) -> dict[str, Any]:
        bars = []
        for band in bands_of(name, counts):
            shown = int(np.argmax(band.shares - overall)) if watched is None else watched
            bars.append(
                {"band": band, "label": names[shown], "share": band.shares[shown], "overall": overall[shown]}
            )
        return {"name": name, "kind": model.layout.kinds[name], "bits": bits.get(name, 0), "bars": bars}

    metrics = evaluated[1] if evaluated else None if estimate is None else estimate.metrics
    is_wide = len(names) > _WIDEST_MATRIX
    return {
        "target": model.layout.target,
        "classes": names,
        "watched": None if watched is None else names[watched],
        "estimate": estimate if estimate is not None and estimate.log_loss is not None else None,
        "metrics": metrics,
        "evaluated_on": evaluated and [path.rpartition("/")[2] for path in evaluated[0]],
        "mistakes": metrics.commonest_mistakes(_MOST_LISTED) if metrics and is_wide else None,
        "shades": _shades(metrics) if metrics and is_wide and len(names) <= _WIDEST_SHADED else None,
        "columns": [picture(name) for name in ranked[:_MOST_COLUMNS]],
        "other_columns": ranked[_MOST_COLUMNS:],
        "left_out": [column for column in model.layout.columns if column.kind not in MODELLED],
    }


def _shades(metrics: Metrics) -> list[tuple[int, int, int, float]]:
    """The confusion matrix's filled cells: true class, predicted class, rows, and share of the true class."""
    return [
        (actual, predicted, rows, rows / sum(row))
        for actual, row in enumerate(metrics.confusion)
        for predicted, rows in enumerate(row)
        if rows
    ]


def _coin(coin: "Coin", lower_is_better: bool) -> dict[str, Any]:
    from ...bayes_core.coin.compare import compare_groups
    from ..kinds.coin.pictures import bayes_picture, comparison_picture

    comparison, refusal = None, None
    try:
        comparison = compare_groups(coin, lower_is_better) if len(coin) > 1 else None
    except TallyflowError as error:
        refusal = str(error)
    ranking = comparison.ranking if comparison else np.argsort(-coin.trials, kind="stable").tolist()
    listed, lead = ranking[:_MOST_GROUPS], None
    if comparison and listed == ranking and (lift := compare_groups(coin, baseline=listed[1]).lift):
        lead = [ends[listed[0]] for ends in (lift.median, lift.lower, lift.upper)]
    return {
        "coin": coin,
        "comparison": comparison,
        "lead": lead if lead and np.isfinite(lead).all() else None,
        "refusal": refusal,
        "listed": listed,
        "low": coin.lower[listed].min(),
        "span": max(coin.upper[listed].max() - coin.lower[listed].min(), 1e-300),
        "decimals": coin.decimals(listed) - 2,
        "panels": _embedded(bayes_picture(coin, listed)),
        "overlay": comparison and _embedded(comparison_picture(comparison)),
    }


def _embedded(figure: "Figure") -> str:
    from ..kinds.coin.pictures import render

    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


def _percent(share: float | None, decimals: int = 1) -> str:
    return "\u2013" if share is None else f"{share:.{decimals}%}"


def _figure(value: float | None) -> str:
    return "\u2013" if value is None else f"{value:.3f}"
