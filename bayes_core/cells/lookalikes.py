"""Spellings that may not mean what the rules for values take them to mean."""

from collections.abc import Iterable

import pyarrow as pa

from ..kernels.arrays import pc
from .values import fold_all

YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}


def twin_notes(column: str, spellings: pa.Array) -> list[str]:
    notes = []
    keys = fold_all(spellings)
    bare = pc.utf8_rtrim(keys, ".,;:!")
    is_slip = (
        pc.and_(pc.not_equal(bare, keys), pc.match_substring_regex(bare, r"\pL$")) if bare != keys else None
    )
    if is_slip is not None and (pair := _first_pair(spellings, keys, bare, is_slip)):
        notes.append(f"Column {column!r} has both {pair}, which are counted apart.")
    has_point = spellings.filter(pc.match_substring(spellings, "."))
    is_padded = pc.match_substring_regex(has_point, r"^\d+\.\d*[1-9]0+$")
    if pair := _first_pair(has_point, has_point, pc.utf8_rtrim(has_point, "0"), is_padded):
        notes.append(
            f"Column {column!r} has both {pair}, which are one number. To keep them apart, write v1.10."
        )
    return notes


def _first_pair(spellings: pa.Array, keys: pa.Array, shortened: pa.Array, is_suspect: pa.Array) -> str | None:
    if not is_suspect.true_count:
        return None
    twins = pc.index_in(shortened.filter(is_suspect), keys)
    pairs = zip(
        spellings.take(twins.drop_null()).to_pylist(),
        spellings.filter(is_suspect).filter(twins.is_valid()).to_pylist(),
        strict=True,
    )
    return min((f"{short!r} and {long!r}" for short, long in pairs), default=None)


def same_answer_twice(classes: Iterable[str]) -> tuple[str, str] | None:
    """Two keys, such as `1` and `yes`, if all the classes are ways to say yes or no."""
    keys = {key.lower() for key in classes}
    twins = [sorted(keys & words) for words in (YES, _NO) if len(keys & words) > 1]
    return (twins[0][0], twins[0][1]) if twins and keys <= YES | _NO else None
