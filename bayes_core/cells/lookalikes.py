"""Spellings that may not mean what the rules for values take them to mean."""

from collections.abc import Iterable

import pyarrow as pa

from ..kernels.arrays import pc
from .values import fold_all

YES = {"1", "true", "yes", "y"}
_NO = {"0", "false", "no", "n"}


def twin_notes(column: str, spellings: pa.Array) -> list[str]:
    notes = []
    if pair := _apart_by_punctuation(spellings):
        notes.append(f"Column {column!r} has both {pair}, which are counted apart.")
    if pair := _together_despite_zeros(spellings):
        notes.append(
            f"Column {column!r} has both {pair}, which are one number. To keep them apart, write v1.10."
        )
    return notes


def _apart_by_punctuation(spellings: pa.Array) -> str | None:
    """Such as `yes` and `yes.`"""
    keys = fold_all(spellings)
    bare = pc.utf8_rtrim(keys, ".,;:!")
    if bare == keys:
        return None
    is_slip = pc.and_(pc.not_equal(bare, keys), pc.match_substring_regex(bare, r"\pL$"))
    return _first_pair(spellings, keys, bare, is_slip)


def _together_despite_zeros(spellings: pa.Array) -> str | None:
    """Such as 1.1 and 1.10."""
    decimals = spellings.filter(pc.match_substring(spellings, "."))
    is_padded = pc.match_substring_regex(decimals, r"^\d+\.\d*[1-9]0+$")
    return _first_pair(decimals, decimals, pc.utf8_rtrim(decimals, "0"), is_padded)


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
    if not keys <= YES | _NO:
        return None
    for answer in (YES, _NO):
        ways = sorted(keys & answer)
        if len(ways) > 1:
            return ways[0], ways[1]
    return None
