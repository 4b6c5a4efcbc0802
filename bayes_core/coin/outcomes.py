"""Which values of an outcome column are successes.

Verdicts are given on the set of all values found, so they never depend on where a block or a file ends.
"""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from ..cells.numbers import MISSING_MARKS
from ..cells.values import key_of
from ..errors import TallyflowError
from ..kernels.arrays import pc, strings
from ..messages import quoted

SUCCESSES = ("1", "true", "yes", "y", "heads", "head", "h")
FAILURES = ("0", "false", "no", "n", "tails", "tail", "f")
TRUE_OR_TAILS = "t"

_KNOWN = (*SUCCESSES, *FAILURES, TRUE_OR_TAILS)
_MARKS = tuple(mark for mark in MISSING_MARKS if mark not in ("none", "nil"))  # "defect: none" is an answer
_MOST_OTHERS = 20

Found = Mapping[str, str]  # the outcomes seen, from key to a spelling


def found_among(keys: pa.Array, spellings: pa.Array) -> dict[str, str]:
    """Every value that a verdict can turn on, and the first few others in sorted order."""
    table = pa.table({"key": keys, "spelling": spellings}).filter(pc.not_equal(keys, ""))
    table = table.sort_by([("key", "ascending"), ("spelling", "ascending")])
    distinct = pc.unique(table["key"])
    matters = pc.is_in(pc.ascii_lower(distinct), strings([*_KNOWN, *_MARKS]))
    kept = pa.concat_arrays([distinct.filter(matters), distinct.filter(pc.invert(matters))[:_MOST_OTHERS]])
    shown = table["spelling"].take(pc.index_in(kept, table["key"]))
    return dict(sorted(zip(kept.to_pylist(), shown.to_pylist(), strict=True)))


def found_in_all(parts: Iterable[Found]) -> dict[str, str]:
    pairs = [pair for part in parts for pair in part.items()]
    if not pairs:
        return {}
    return found_among(strings([key for key, _ in pairs]), strings([spelling for _, spelling in pairs]))


def require_yes_or_no(found: Found, column: str) -> None:
    """Without `--success`, every value must be one of the usual words."""
    unknown = [key for key in found if key not in _KNOWN]
    if not unknown:
        return
    advice = "Use 1/0, true/false, yes/no or heads/tails, or name the value that counts with --success VALUE."
    advice += _advice_on([found[key] for key in unknown if key in _MARKS])
    listed = _listed({key: found[key] for key in unknown} | dict(found))
    raise TallyflowError(f"Column {column!r} holds {listed}: it is not clear which are successes. {advice}")


def t_means_true(found: Found, column: str) -> bool:
    """A `t` is true beside true, false or f, and tails beside heads, tails or h."""
    is_logic = not found.keys().isdisjoint(("true", "false", "f"))
    is_coin = not found.keys().isdisjoint(("heads", "head", "h", "tails", "tail"))
    if TRUE_OR_TAILS in found and is_logic == is_coin:
        raise TallyflowError(
            f"Column {column!r} holds {_listed(found)}, so {found[TRUE_OR_TAILS]!r} could be true or tails. "
            "Name the value that counts with --success VALUE."
        )
    return is_logic


def require_success_seen(found: Found, column: str, success: str) -> None:
    """A success that never occurs is taken for a typo, unless the column holds only its plain opposite."""
    keys, key = {key.lower() for key in found}, key_of(success)
    opposites: dict[str, str] = dict(zip(SUCCESSES + FAILURES, FAILURES + SUCCESSES, strict=True))
    opposite = {"t": {"f", "h"}, "h": {"t"}, "f": {"t"}}.get(key, {opposites.get(key)})
    if not keys <= opposite:
        raise TallyflowError(
            f"--success {success!r} never occurs in column {column!r}, which holds {_listed(found)}. "
            "Check its spelling. If there has been no success yet, write the outcomes as 1/0 or yes/no."
        )


def review_failures(found: Found, column: str, success_key: str) -> tuple[str, ...]:
    """Refuse a two-valued column with gaps marked in it; elsewhere, say what was counted as a failure."""
    failures = {key: spelling for key, spelling in found.items() if key != success_key}
    marks = [spelling for key, spelling in failures.items() if key.lower() in _MARKS]
    if not marks and len(failures) < 2:
        return ()
    advice = _advice_on(marks)
    if len(failures) - len(marks) == 1:
        raise TallyflowError(
            f"Column {column!r} holds {_listed(found)}, and --success would count {quoted(marks)} as a "
            f"failure.{advice} If it is a failure, write it as one."
        )
    return (f"In column {column!r}, counted as failures: {_listed(failures)}.{advice}",)


def _advice_on(marks: list[str]) -> str:
    return f" If {marks[0]!r} marks a missing outcome, say so with --missing {marks[0]!r}." if marks else ""


def _listed(found: Found) -> str:
    spellings = list(found.values())
    return quoted(spellings[:12], 12) + (" and more" if len(spellings) > 12 else "")
