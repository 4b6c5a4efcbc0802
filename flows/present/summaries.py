"""What a run did, in sentences for the terminal and for Prefect's logs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...bayes_core.columns.layout import MODELLED, Kind
from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.messages import counted, quoted
from ...storage.database.versions import Version
from ...storage.sources.locations import shown
from ..versions.stored import StoredModel

if TYPE_CHECKING:
    from ..score.scoring import Output


def stored_line(version: Version) -> str:
    skipped = f" ({version.skipped_rows:,} skipped as empty or unlabelled)" if version.skipped_rows else ""
    return f"Stored {version}: {counted(version.rows, 'row')}{skipped}."


def leak_warning(leaks: Sequence[str]) -> str:
    return (
        f"Possible leak: {quoted(leaks)} all but gives the target away. "
        "If that is known only after the outcome, leave it out with --ignore. "
        "If it tells whom a row is about, declare it with --identifier."
    )


def training_lines(model: StoredModel) -> tuple[list[str], list[str]]:
    """The results, and the warnings."""
    results, fitted = [stored_line(model.version)], model.fitted
    if not isinstance(fitted, FittedClassifier):
        rates = [
            f"{fitted.label(i)}: {fitted.mean[i]:.4f} ({fitted.lower[i]:.4f} to {fitted.upper[i]:.4f})"
            for i in range(len(fitted) if len(fitted) <= 10 else 0)
        ]
        return [*results, f"{counted(len(fitted), 'group')}. Prior: {fitted.prior.description}.", *rates], []
    for kind in Kind:
        if names := fitted.classifier.layout.names(kind):
            results.append(f"{kind.capitalize()}{'' if kind in MODELLED else ', left out'}: {quoted(names)}.")
    estimate = fitted.assessment
    if estimate is not None and estimate.log_loss is not None:
        results.append(
            f"Held-out log loss {estimate.log_loss:.3f}, against {estimate.base_rate_log_loss:.3f} for the base rate "
            f"and {estimate.plain_log_loss:.3f} for plain."
        )
    return results, [leak_warning(estimate.leaks)] if estimate is not None and estimate.leaks else []


def scoring_lines(version: Version, output: "Output") -> tuple[list[str], list[str]]:
    """The results, and the warnings."""
    results, warnings = [], []
    for file in output.files:
        name = shown(file.source.path)
        cells = f"{counted(file.unseen_cells, 'unseen value')}, {counted(file.missing_cells, 'missing cell')}"
        empty = f", {counted(file.empty_rows, 'empty row')} skipped" if file.empty_rows else ""
        results.append(
            f"Scored {counted(file.rows, 'row')} of {name} with {version} into {shown(output.path)} ({cells}{empty})."
        )
        if file.title_rows:
            warnings.append(f"{name}: skipped {counted(file.title_rows, 'title row')} above the header.")
        if moved := sorted(
            (drift for drift in file.drift if drift.has_moved), key=lambda drift: -(drift.psi or 0)
        ):
            listed = ", ".join(f"{drift.column} (PSI {drift.psi:.2f})" for drift in moved[:10])
            warnings.append(
                f"Drift in {name}: {listed}{f' and {len(moved) - 10} more' if moved[10:] else ''}."
            )
    if output.unsure:
        results.append(
            f"Left the prediction empty in {counted(output.unsure, 'row')} below --min-confidence."
        )
    if output.neutralised:
        results.append(
            f"Neutralised {counted(output.neutralised, 'cell')} that a spreadsheet would run as a formula, "
            "with a leading '. --raw-formulas turns that off."
        )
    return results, warnings
