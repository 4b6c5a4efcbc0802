"""Describing a version."""

from typing import Annotated

from ...bayes_core.analysis.assessment import Assessment
from ...bayes_core.columns.layout import MODELLED
from ...bayes_core.messages import counted
from ...bayes_core.settings.classifier import ClassifierSettings
from ...flows.present.as_json import summary
from ...flows.present.summaries import leak_warning
from ...flows.versions.stored import StoredModel, load_model
from ...storage.database.database import Database
from ...storage.database.versions import files_of
from ...storage.sources.locations import shown
from ..flags import FLAT, Db, Json, Reference
from ..output.coins import CoinView, describe_coin
from ..output.terminal import note, print_json, say, table

_MOST_LISTED = 12


def show(
    name: Reference, /, *, view: Annotated[CoinView | None, FLAT] = None, db: Db = None, as_json: Json = False
) -> None:
    """Describe a version: its columns ranked by their evidence, or its groups.

    Example: `tallyflow show churn@3`
    """
    database = Database(db)
    model = load_model(database, name)
    version = model.version
    with database.reading() as connection:
        files = files_of(connection, version)
    listed = {"files": [{"path": file.path, "sha256": file.sha256, "rows": file.row_count} for file in files]}
    if not as_json:
        source = shown(files[0].path) if len(files) == 1 else counted(len(files), "file")
        say(f"{version}: {counted(version.rows, 'row')} from {source}, stored {version.created_at} UTC.")
    if version.kind == "coin" or view is not None:
        describe_coin(database, model, view or CoinView(), as_json, listed)
    elif as_json:
        print_json(summary(model) | listed)
    else:
        describe_classifier(model, in_full=True)


def describe_classifier(model: StoredModel, in_full: bool = False) -> None:
    facts, settings = summary(model), model.version.settings
    assert isinstance(settings, ClassifierSettings)
    smoothing = f"alpha {settings.alpha:g}" if settings.smoothing == "laplace" else settings.smoothing
    method = "auto" if settings.method == "auto" else f"plain ({smoothing})"
    say(f"It predicts {facts['target']!r} by the method {method}.")
    classes = facts["classes"] if in_full else facts["classes"][:_MOST_LISTED]
    say()
    table(["class", "rows", "prior"], [entry.values() for entry in classes])
    if len(classes) < len(facts["classes"]):
        say(f"... of {len(facts['classes']):,} classes.")
    say()
    table(
        ["column", "kind", "why", "evidence, bits"],
        [
            (
                c["name"],
                c["kind"],
                c["reason"],
                f"{c['evidence_bits']:.3f}" if c["kind"] in MODELLED else "left out",
            )
            for c in facts["columns"]
        ],
        text_columns=3,
    )
    if (assessment := model.as_classifier("this").assessment) is not None:
        say()
        _describe_estimate(assessment, in_full)


def _describe_estimate(estimate: Assessment, in_full: bool) -> None:
    if estimate.log_loss is None:
        say("There are too few rows to estimate its quality.")
    else:
        together = f", never splitting one {estimate.grouped_by}" if estimate.grouped_by else ""
        say(f"On {counted(estimate.held_out_rows, 'held-out row')}{together}:")
        say(f"  log loss  {estimate.log_loss:.3f} +/- {estimate.standard_error:.3f}   (lower is better)")
        say(f"            {estimate.base_rate_log_loss:.3f} guessing the base rate")
        say(f"            {estimate.plain_log_loss:.3f} with the method plain")
        say(f"  accuracy  {estimate.accuracy:.1%}")
    if in_full and estimate.leaderboard:
        say()
        rows = [
            (entry.name, entry.log_loss, "chosen" if entry.chosen else "") for entry in estimate.leaderboard
        ]
        table(["candidate", "log loss", ""], rows)
    if estimate.leaks:
        note(leak_warning(estimate.leaks))
