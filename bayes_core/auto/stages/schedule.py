"""Taking all fold models through their stages together, with early stopping on the held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..features.space import FeatureSpace
from ..solvers.arrays import Floats32
from .fold_model import FoldFit, FoldModel

_MOST_RELAXATIONS = 3  # by then the tokens' prior hardly holds them back
_MOST_RULE_ROUNDS = 10  # by then the regression is about full
_LEAST_IMPROVEMENT = 0.005  # of the held-out loss: less is not worth another round's time
_NEGLIGIBLE_LOSS = 0.01  # improvement is measured against the loss plus this, so that near-perfect fits stop


@dataclass(frozen=True)
class FittedStage:
    fits: list[FoldFit]  # one of each fold model
    held_out_evidence: Floats32  # (classes, held-out rows of all splits)


def fit_stages(
    fold_models: list[FoldModel], features: FeatureSpace, log_loss: Callable[[Floats32], float]
) -> dict[str, list[FittedStage]]:
    """The stacks to try, by their names on the leaderboard. Each has the stages of the one before, and more.

    `log_loss` judges evidence about the held-out rows.
    """

    def run(step: Callable[[FoldModel], FoldFit]) -> FittedStage:
        fits = [step(model) for model in fold_models]
        return FittedStage(fits, np.hstack([fit.held_out_evidence for fit in fits]))

    def repeat(step: Callable[[FoldModel], FoldFit], most: int, after: FittedStage) -> list[FittedStage]:
        """The stage that fails to improve is kept too: stacking may still find a use for it."""
        stages = []
        best = after.held_out_evidence
        previous_loss = log_loss(best)
        for _ in range(most):
            stages.append(run(step))
            latest = stages[-1].held_out_evidence
            # An overconfident stage may still know something new, so its average with the best so far counts.
            best = min(latest, (latest + best) / 2, key=log_loss)
            loss = log_loss(best)
            if previous_loss - loss < _LEAST_IMPROVEMENT * (previous_loss + _NEGLIGIBLE_LOSS):
                break
            previous_loss = loss
        return stages

    stages = [run(FoldModel.naive_bayes), run(FoldModel.weighted_naive_bayes)]
    stacks = {"weighted counts": stages.copy()}
    stages.append(run(FoldModel.fit_main_effects))
    stacks["single columns"] = stages.copy()
    if features.texts:
        stages += repeat(FoldModel.relax_tokens, _MOST_RELAXATIONS, after=stages[-1])
        stacks["words smoothed less"] = stages.copy()
    if features.columns:
        stages += repeat(FoldModel.add_rules, _MOST_RULE_ROUNDS, after=stages[-1])
        stacks["interactions"] = stages.copy()
    return stacks
