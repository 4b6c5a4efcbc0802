"""Which values of an outcome column are successes.

Verdicts are given on the set of all values found, so they never depend on where a block or a file ends.
"""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from ..cells.numbers import MISSING_MARKS
from ..cells.values import key_of
from ..errors import TallyflowError
from ..kernels.arrays import pc, strings
from ..messages import Choice, Message, Note, Setting, quoted

# Each success stands above its opposite.
SUCCESSES = ("1", "true", "yes", "y", "heads", "head", "h")
FAILURES = ("0", "false", "no", "n", "tails", "tail", "f")
TRUE_OR_TAILS = "t"

_USUAL_WORDS = (*SUCCESSES, *FAILURES, TRUE_OR_TAILS)
_LOGIC_WORDS = ("true", "false", "f")
_COIN_WORDS = ("heads", "head", "h", "tails", "tail")
_OPPOSITES: dict[str, set[str]] = {
    **{word: {opposite} for word, opposite in zip(SUCCESSES + FAILURES, FAILURES + SUCCESSES, strict=True)},
    "t": {"f", "h"},
    "h": {"t"},
    "f": {"t"},
}
_MARKS = tuple(mark for mark in MISSING_MARKS if mark not in ("none", "nil"))  # "defect: none" is an answer
_MOST_OTHERS = 20  # unusual values kept: enough for a message, while a column of IDs leaves a small tally
_MOST_LISTED = 12  # values in a message
_NAME_THE_SUCCESS = Choice("success", "VALUE")

Found = Mapping[str, str]  # the outcomes seen, from key to a spelling


def found_among(keys: pa.Array, spellings: pa.Array) -> dict[str, str]:
    """Every value that a verdict can turn on, and the first few others in sorted order."""
    table = pa.table({"key": keys, "spelling": spellings}).filter(pc.not_equal(keys, ""))
    table = table.sort_by([("key", "ascending"), ("spelling", "ascending")])
    distinct = pc.unique(table["key"])
    matters = pc.is_in(pc.ascii_lower(distinct), strings([*_USUAL_WORDS, *_MARKS]))
    others = distinct.filter(pc.invert(matters))
    kept = pa.concat_arrays([distinct.filter(matters), others[:_MOST_OTHERS]])
    shown = table["spelling"].take(pc.index_in(kept, table["key"]))
    return dict(sorted(zip(kept.to_pylist(), shown.to_pylist(), strict=True)))


def found_in_all(parts: Iterable[Found]) -> dict[str, str]:
    pairs = [pair for part in parts for pair in part.items()]
    if not pairs:
        return {}
    return found_among(strings([key for key, _ in pairs]), strings([spelling for _, spelling in pairs]))


def require_yes_or_no(found: Found, column: str) -> None:
    """Where no success is named, every value must be one of the usual words."""
    unknown = {key: spelling for key, spelling in found.items() if key not in _USUAL_WORDS}
    if not unknown:
        return
    unknown_first = unknown | dict(found)
    raise TallyflowError(
        f"Column {column!r} holds {_listed(unknown_first)}: it is not clear which are successes. "
        "Use 1/0, true/false, yes/no or heads/tails, or name the value that counts with ",
        _NAME_THE_SUCCESS,
        ".",
        _advice_on(_marks_among(unknown)),
    )


def t_means_true(found: Found, column: str) -> bool:
    """A `t` is true beside true, false or f, and tails beside heads, tails or h."""
    is_logic = any(word in found for word in _LOGIC_WORDS)
    is_coin = any(word in found for word in _COIN_WORDS)
    if TRUE_OR_TAILS in found and is_logic == is_coin:
        raise TallyflowError(
            f"Column {column!r} holds {_listed(found)}, so {found[TRUE_OR_TAILS]!r} could be true or tails. "
            "Name the value that counts with ",
            _NAME_THE_SUCCESS,
            ".",
        )
    return is_logic


def require_only_opposite(found: Found, column: str, success: str) -> None:
    """A success that never occurs is taken for a typo, unless the column holds only its plain opposite."""
    opposites = _OPPOSITES.get(key_of(success), set())
    if any(key.lower() not in opposites for key in found):
        raise TallyflowError(
            Setting("success", success),
            f" never occurs in column {column!r}, which holds {_listed(found)}. "
            "Check its spelling. If there has been no success yet, write the outcomes as 1/0 or yes/no.",
        )


def require_no_marked_gaps(found: Found, column: str, success_key: str) -> None:
    """Beside a success and one kind of failure, a mark such as NA is far likelier a gap than a failure."""
    failures = _failures(found, success_key)
    marks = _marks_among(failures)
    if marks and len(failures) - len(marks) == 1:
        raise TallyflowError(
            f"Column {column!r} holds {_listed(found)}, and ",
            Setting("success"),
            f" would count {quoted(marks)} as a failure.",
            _advice_on(marks),
            " If it is a failure, write it as one.",
        )


def notes_on_failures(found: Found, column: str, success_key: str) -> list[Note]:
    """What was counted as a failure, unless that is one plain value."""
    failures = _failures(found, success_key)
    marks = _marks_among(failures)
    if not marks and len(failures) < 2:
        return []
    return [Message(f"In column {column!r}, counted as failures: {_listed(failures)}.", _advice_on(marks))]


def _failures(found: Found, success_key: str) -> Found:
    return {key: spelling for key, spelling in found.items() if key != success_key}


def _marks_among(found: Found) -> list[str]:
    return [spelling for key, spelling in found.items() if key.lower() in _MARKS]


def _advice_on(marks: list[str]) -> Message:
    if not marks:
        return Message()
    return Message(
        f" If {marks[0]!r} marks a missing outcome, say so with ", Setting("missing", marks[0]), "."
    )


def _listed(found: Found) -> str:
    """It does not say how many more there are, since only the first few were kept."""
    spellings = list(found.values())
    listed = quoted(spellings[:_MOST_LISTED], _MOST_LISTED)
    return f"{listed} and more" if len(spellings) > _MOST_LISTED else listed
