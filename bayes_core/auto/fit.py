"""The fit from start to finish."""

import numpy as np
from threadpoolctl import threadpool_limits

from ..analysis.assessment import Assessment
from ..model.classifier import Classifier
from ..model.plain import fit_plain
from ..tally.folding import FoldedTally
from .assembly.classifier import assemble
from .features.space import FeatureSpace
from .rows.distinct import DistinctRows, distinct_rows
from .rows.splits import Split, split_rows
from .stages.fold_model import FoldModel
from .stages.schedule import FittedStage, fit_stages
from .validation.holdout import Holdout
from .validation.leaderboard import BASE_RATE, PLAIN, Leaderboard
from .validation.leaks import leaking_columns
from .validation.plain_baseline import plain_evidence
from .validation.stacking import cross_fitted_evidence, stacking_weights


def fit_auto(folded: FoldedTally) -> tuple[Classifier, Assessment]:
    """The model, and how well it should do on new rows. A pure function of the tally, which must have a sample."""
    if folded.sample is None:
        raise ValueError("The auto method needs counts with a sample: set Layout.sampled.")
    # The number of threads changes how sums round, and with that which rules are picked.
    with threadpool_limits(1, "blas"):
        rows = distinct_rows(folded, folded.sample)
        features = FeatureSpace.of(folded, rows)
        splits = split_rows(rows)
        if any(len(split.held_out) for split in splits):
            return _fit_and_validate(folded, rows, features, splits)
        return _fit_without_validation(folded, rows, features, splits[0])


def _fit_and_validate(
    folded: FoldedTally, rows: DistinctRows, features: FeatureSpace, splits: list[Split]
) -> tuple[Classifier, Assessment]:
    holdout = Holdout.of(rows, splits, folded.class_shares)
    fold_models = [FoldModel(rows, features, split, len(splits)) for split in splits]
    stacks = fit_stages(fold_models, features, holdout.log_loss)

    evidence = {BASE_RATE: np.zeros((rows.classes, len(holdout)))}
    for name, stages in stacks.items():
        evidence[name] = cross_fitted_evidence([stage.held_out_evidence for stage in stages], holdout)
    evidence[PLAIN] = np.hstack([plain_evidence(folded, rows, features, split.held_out) for split in splits])
    leaderboard = Leaderboard(evidence, holdout, columns=len(features.columns) + len(features.texts))

    if leaderboard.chosen == PLAIN:
        classifier = fit_plain(folded)
    elif leaderboard.chosen == BASE_RATE:
        classifier = assemble(folded, features, [], np.zeros(rows.classes))
    else:
        classifier = _stacked(folded, features, stacks[leaderboard.chosen], holdout)
    leaks = leaking_columns(features, rows)
    return classifier, leaderboard.assessment(classifier, rows.grouped_by, leaks)


def _fit_without_validation(
    folded: FoldedTally, rows: DistinctRows, features: FeatureSpace, split: Split
) -> tuple[Classifier, Assessment]:
    """With too few rows to hold any out, the model is the regression on main effects."""
    fit = FoldModel(rows, features, split, fold_models=1).fit_main_effects()
    classifier = assemble(folded, features, [(fit, 1.0)], np.zeros(rows.classes))
    return classifier, Assessment(leaks=leaking_columns(features, rows))


def _stacked(
    folded: FoldedTally, features: FeatureSpace, stages: list[FittedStage], holdout: Holdout
) -> Classifier:
    """Each stage's weight is fitted on all held-out rows, and shared equally among its fold models."""
    weights, bias = stacking_weights([stage.held_out_evidence for stage in stages], holdout)
    weighted_fits = [
        (fit, weight / len(stage.fits))
        for stage, weight in zip(stages, weights, strict=True)
        for fit in stage.fits
        if weight > 0
    ]
    return assemble(folded, features, weighted_fits, bias)
