"""Fitting the default method: grow models on several splits, blend their stages, and keep what does best."""

import numpy as np
from threadpoolctl import threadpool_limits

from ..analysis.assessment import Assessment, Candidate
from ..kernels.arrays import Floats
from ..model.classifier import Classifier
from ..model.plain import fit_plain
from ..tally.folding import FoldedTally
from .assembly import assemble
from .growth import Trial, grow
from .holdout import Holdout
from .leaks import leaking_columns
from .member import Member, Problem
from .rows import Rows, distinct_rows, splits
from .textbook import plain_evidence

BASE_RATE, PLAIN = "base rate", "plain"

_ERRORS_FOR_PLAIN, _MARGIN_FOR_PLAIN = 2.0, 0.01  # one odd row can ruin `plain`, so it must win clearly


def fit_auto(counts: FoldedTally) -> tuple[Classifier, Assessment]:
    """A pure function of the counts, which must have been made with a sample."""
    if counts.sample is None:
        raise ValueError("The auto method needs counts with a sample: set Layout.sampled.")
    # The number of threads changes how sums round, and with that which rules are picked.
    with threadpool_limits(1, "blas"):
        return _fit(counts, distinct_rows(counts, counts.sample))


def _fit(counts: FoldedTally, rows: Rows) -> tuple[Classifier, Assessment]:
    problem, all_splits = Problem.of(counts, rows), splits(rows, *_folds(len(rows)))
    members = [Member(problem, split, len(all_splits)) for split in all_splits]
    grids, no_bias = problem.gates.grids, np.zeros(len(counts.classes))
    leaks = leaking_columns(grids, rows)
    if not any(len(split.held_out) for split in all_splits):
        parts = [(member, member.column_stage(), 1 / len(members)) for member in members]
        return assemble(counts, problem, parts, no_bias), Assessment(leaks=leaks)

    holdout = Holdout.of(rows, all_splits, counts.class_totals, problem.base)
    candidates = grow(problem, members, holdout)
    evidence = {
        BASE_RATE: np.zeros((len(counts.classes), len(holdout.labels))),
        **{name: holdout.blended_apart([t.evidence for t in trials]) for name, trials in candidates.items()},
        PLAIN: np.hstack([plain_evidence(counts, grids, rows, split.held_out) for split in all_splits]),
    }
    losses = {name: holdout.losses(of_rows) for name, of_rows in evidence.items()}
    log_losses = {name: holdout.mean(of_rows) for name, of_rows in losses.items()}
    chosen = _choose(losses, holdout, len(grids) + len(problem.texts))

    if chosen == PLAIN:
        model = fit_plain(counts)
    elif chosen == BASE_RATE:
        model = assemble(counts, problem, [], no_bias)
    else:
        model = _blended(counts, problem, members, candidates[chosen], holdout)
    ranked = sorted(log_losses, key=lambda name: log_losses[name])
    return model, Assessment(
        tuple(Candidate(name, log_losses[name], name == chosen) for name in ranked),
        log_losses[chosen],
        holdout.standard_error(losses[chosen]),
        holdout.accuracy(evidence[chosen]),
        log_losses[BASE_RATE],
        log_losses[PLAIN],
        int(holdout.counts.sum()),
        rows.grouped_by,
        leaks,
        holdout.metrics(evidence[chosen], model),
    )


def _folds(rows: int) -> tuple[int, int]:
    """How many folds to deal the rows into, and how many members there are, each holding one fold out."""
    return (5, 5) if rows < 1_500 else (6, 3) if rows < 6_000 else (12, 2) if rows < 30_000 else (10, 1)


def _choose(losses: dict[str, Floats], holdout: Holdout, columns: int) -> str:
    """The candidate of lowest log loss, unless its lead could well be luck."""

    def leads(name: str, other: str, errors: float, margin: float = 0) -> bool:
        lead = losses[other] - losses[name]
        return holdout.mean(lead) > errors * holdout.standard_error(lead) + margin

    best = min((name for name in losses if name != PLAIN), key=lambda name: holdout.mean(losses[name]))
    if leads(PLAIN, best, _ERRORS_FOR_PLAIN, _MARGIN_FOR_PLAIN):
        return PLAIN
    by_luck = max(1.0, 0.8 * np.sqrt(np.log1p(columns)))  # standard errors: each column is another chance
    return best if leads(best, BASE_RATE, by_luck) else BASE_RATE


def _blended(
    counts: FoldedTally, problem: Problem, members: list[Member], trials: list[Trial], holdout: Holdout
) -> Classifier:
    weights, bias = holdout.blend([trial.evidence for trial in trials])
    parts = [
        (member, stage, weight / len(members))
        for trial, weight in zip(trials, weights, strict=True)
        for member, stage in zip(members, trial.stages, strict=True)
        if weight > 0
    ]
    return assemble(counts, problem, parts, bias)
