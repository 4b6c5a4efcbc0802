"""What a target's values must be like to be classes."""

from collections.abc import Iterable, Sequence

from ..cells.lookalikes import same_answer_twice
from ..errors import TallyflowError
from ..limits import MAX_CLASSES
from ..messages import quoted

_SUSPICIOUS_CLASSES = 30  # from so many up, two rows a class is too few
_EXAMPLES = 3


def require_few_classes(classes: Sequence[str], target: str) -> None:
    if len(classes) > MAX_CLASSES:
        raise _not_classes(classes, target, f"more than {MAX_CLASSES:,} distinct values, the limit")


def require_repeated_classes(classes: Sequence[str], target: str, observations: int, rows: int) -> None:
    if len(classes) >= _SUSPICIOUS_CLASSES and len(classes) > observations / 2:
        raise _not_classes(classes, target, f"{len(classes):,} distinct values in {rows:,} rows")


def require_one_spelling(classes: Iterable[str], subject: str) -> None:
    """One week's Yes/No and the next week's 1/0 would make four classes. `subject` is what brings them."""
    if twins := same_answer_twice(classes):
        raise TallyflowError(
            f"{subject} would make {twins[0]!r} and {twins[1]!r} separate classes. Write the target one way in "
            "all rows and files, or if they do differ, give them other names."
        )


def _not_classes(classes: Sequence[str], target: str, evidence: str) -> TallyflowError:
    return TallyflowError(
        f"The target {target!r} has {evidence} ({quoted(classes[:_EXAMPLES])}, ...). It looks like a measurement "
        "or an id. Choose a column of classes, or group the measurement into bands first."
    )
