"""Choosing among the candidates: the lowest held-out log loss wins, unless its lead could well be luck."""

import numpy as np

from ...analysis.assessment import Assessment, Candidate
from ...kernels.arrays import Floats
from ...model.classifier import Classifier
from .holdout import Holdout

BASE_RATE = "base rate"
PLAIN = "plain"

# One odd row can ruin `plain`, so it must win by both of these.
_PLAIN_STANDARD_ERRORS = 2.0
_PLAIN_MARGIN = 0.01

# Each column is another chance to beat the base rate by luck, and the best of n chances grows as √(log n).
_STANDARD_ERRORS_PER_ROOT_LOG = 0.8
_FEWEST_STANDARD_ERRORS = 1.0


class Leaderboard:
    """`evidence` is each candidate's for the held-out rows, the simplest first. `columns` could have been used."""

    def __init__(self, evidence: dict[str, Floats], holdout: Holdout, columns: int) -> None:
        self._evidence = evidence
        self._holdout = holdout
        self._losses = {name: holdout.losses(of_rows) for name, of_rows in evidence.items()}
        self._log_losses = {name: holdout.mean(of_rows) for name, of_rows in self._losses.items()}
        self._ranked = sorted(evidence, key=lambda name: self._log_losses[name])
        self.chosen = self._choose(columns)

    def assessment(
        self, classifier: Classifier, grouped_by: str | None, leaks: tuple[str, ...]
    ) -> Assessment:
        """Of the `classifier` that was made of the chosen candidate."""
        holdout = self._holdout
        chosen = self.chosen
        return Assessment(
            leaderboard=tuple(
                Candidate(name, self._log_losses[name], name == chosen) for name in self._ranked
            ),
            log_loss=self._log_losses[chosen],
            standard_error=holdout.standard_error(self._losses[chosen]),
            accuracy=holdout.accuracy(self._evidence[chosen]),
            base_rate_log_loss=self._log_losses[BASE_RATE],
            plain_log_loss=self._log_losses[PLAIN],
            held_out_rows=int(holdout.counts.sum()),
            grouped_by=grouped_by,
            leaks=leaks,
            metrics=holdout.metrics(self._evidence[chosen], classifier),
        )

    def _choose(self, columns: int) -> str:
        best = next(name for name in self._ranked if name != PLAIN)
        if self._leads(PLAIN, best, _PLAIN_STANDARD_ERRORS, _PLAIN_MARGIN):
            return PLAIN
        by_luck = _STANDARD_ERRORS_PER_ROOT_LOG * np.sqrt(np.log1p(columns))
        if self._leads(best, BASE_RATE, max(_FEWEST_STANDARD_ERRORS, by_luck)):
            return best
        return BASE_RATE

    def _leads(self, name: str, rival: str, standard_errors: float, margin: float = 0) -> bool:
        """A paired comparison, row by row."""
        savings = self._losses[rival] - self._losses[name]
        return self._holdout.mean(savings) > standard_errors * self._holdout.standard_error(savings) + margin
