"""Describing a classifier's classes, columns and estimate."""

from ...bayes_core.analysis.assessment import Assessment
from ...bayes_core.messages import counted
from ...bayes_core.settings.classifier import ClassifierSettings
from ...flows.kinds.classifier.stored import StoredClassifier
from .terminal import note, say, table

_MOST_LISTED_CLASSES = 12


def describe_classifier(model: StoredClassifier, in_full: bool = False) -> None:
    facts = model.summary()
    say(f"It predicts {facts['target']!r} by the method {_method_in_words(model.settings)}.")
    say()
    classes = facts["classes"] if in_full else facts["classes"][:_MOST_LISTED_CLASSES]
    table(["class", "rows", "prior"], [entry.values() for entry in classes])
    if len(classes) < len(facts["classes"]):
        say(f"... of {len(facts['classes']):,} classes.")
    say()
    rows = []
    for column in facts["columns"]:
        is_modelled = column["name"] in model.layout.modelled
        evidence = f"{column['evidence_bits']:.3f}" if is_modelled else "left out"
        rows.append((column["name"], column["kind"], column["reason"], evidence))
    table(["column", "kind", "why", "evidence, bits"], rows, text_columns=3)
    if model.fitted.assessment is not None:
        say()
        _describe_estimate(model.fitted.assessment, in_full)
    for warning in model.warnings():
        note(warning)


def _method_in_words(settings: ClassifierSettings) -> str:
    if settings.method == "auto":
        return "auto"
    smoothing = f"alpha {settings.alpha:g}" if settings.smoothing == "laplace" else settings.smoothing
    return f"plain ({smoothing})"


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
