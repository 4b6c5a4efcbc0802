"""How well a fitted model should do on new rows, and what else was tried."""

from dataclasses import dataclass

from .metrics import Metrics


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    log_loss: float  # on the held-out rows
    chosen: bool


@dataclass(frozen=True, eq=False)
class Assessment:
    """The estimates are None, and the leaderboard is empty, where rows are too few to say."""

    leaderboard: tuple[Candidate, ...] = ()  # best first
    log_loss: float | None = None
    standard_error: float | None = None  # of `log_loss`
    accuracy: float | None = None
    base_rate_log_loss: float | None = None
    plain_log_loss: float | None = None
    held_out_rows: int = 0
    grouped_by: str | None = None  # the identifier whose rows were kept on one side
    leaks: tuple[str, ...] = ()  # columns that all but give the target away
    metrics: Metrics | None = None  # in full, on the same rows
