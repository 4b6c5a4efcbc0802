"""Taking all members through their stages together, for as long as the held-out rows say that it helps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .holdout import Holdout
from .member import Member, Problem, Stage
from .weighing import Floats32

_MOST_LOOSENINGS, _MOST_RULE_ROUNDS = 3, 10
_LEAST_GAIN = 0.005
_NEGLIGIBLE_LOSS = 0.01  # gains are measured against the loss plus this, so that near-perfect fits stop


@dataclass(frozen=True)
class Trial:
    """One stage of every member."""

    stages: list[Stage]
    evidence: Floats32  # (classes, held-out rows)


def grow(problem: Problem, members: list[Member], holdout: Holdout) -> dict[str, list[Trial]]:
    """The candidates by name, the simplest first. Each blends the trials of the one before and some more."""

    def trial(step: Callable[[Member], Stage]) -> Trial:
        stages = [step(member) for member in members]
        return Trial(stages, np.hstack([stage.held_out_evidence for stage in stages]))

    def log_loss(evidence: Floats32) -> float:
        return holdout.mean(holdout.losses(evidence))

    def repeated(step: Callable[[Member], Stage], most: int, best: Floats32) -> list[Trial]:
        """An overconfident stage may still know something new, so its average with the best so far counts."""
        trials, lowest = [], log_loss(best)
        while len(trials) < most:
            trials.append(trial(step))
            best = min(trials[-1].evidence, (trials[-1].evidence + best) / 2, key=log_loss)
            before, lowest = lowest, log_loss(best)
            if before - lowest < _LEAST_GAIN * (before + _NEGLIGIBLE_LOSS):
                break
        return trials

    trials = [trial(Member.naive_stage), trial(Member.weighted_stage)]
    candidates = {"weighted counts": trials}
    candidates["single columns"] = trials = [*trials, trial(Member.column_stage)]
    if problem.texts:
        trials = trials + repeated(Member.looser_words_stage, _MOST_LOOSENINGS, trials[-1].evidence)
        candidates["words smoothed less"] = trials
    if problem.gates.grids:
        candidates["interactions"] = trials + repeated(
            Member.rule_stage, _MOST_RULE_ROUNDS, trials[-1].evidence
        )
    return candidates
