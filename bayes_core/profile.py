"""What a column looks like: the mergeable evidence from which its kind is inferred."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .arrays import GOLDEN, Hashes, Ints, count_by, hash_strings, mask, mix, pc
from .numbers import Numbers, read_numbers
from .records import record
from .values import fold_all
from .words import UNSPACED

SKETCH_SIZE = 1024

# A sketched value's shape is one of these or, if positive, its number of words.
NUMBER_SHAPE, DATE_SHAPE, AMOUNT_SHAPE = 0, -1, -2

_AMOUNT = r"^[+-]?\d+([.,]\d+ ?| )[^\d\s]{1,6}$|^[a-z]{2,3} [+-]?\d+[.,]\d+$"  # a number with its unit
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"\d\d?(st|nd|rd|th|\.)?[- ]{_MONTH}[- ,]+\d\d(\d\d)?",
    rf"{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}",
)
_DATE = rf"^([a-z]+, )?({'|'.join(_DAYS)})([t ,]+\d\d?[:.]\d\d[\d:.+ a-z-]{{0,24}})?$"


@record
class Profile:
    """Exact totals, and a sketch: the distinct values of lowest hash, with exact counts. No raw values."""

    numbers: int
    words: int
    codes: int  # of the numbers
    all_whole: bool
    low: float
    high: float
    hashes: Hashes
    counts: Ints
    shapes: Ints

    @property
    def filled(self) -> int:
        return self.numbers + self.words

    @property
    def sketched_share(self) -> float:
        return 1.0 if len(self.hashes) < SKETCH_SIZE else float(self.hashes[-1]) / 2.0**64

    @property
    def distinct(self) -> float:
        return len(self.hashes) / self.sketched_share

    @staticmethod
    def sum(parts: Sequence["Profile"]) -> "Profile":
        hashes, first, index = np.unique(
            np.concatenate([part.hashes for part in parts]), return_index=True, return_inverse=True
        )
        counts = count_by(index, len(hashes), np.concatenate([part.counts for part in parts]))
        return Profile(
            numbers=sum(part.numbers for part in parts),
            words=sum(part.words for part in parts),
            codes=sum(part.codes for part in parts),
            all_whole=all(part.all_whole for part in parts),
            low=min(part.low for part in parts),
            high=max(part.high for part in parts),
            hashes=hashes[:SKETCH_SIZE],
            counts=counts[:SKETCH_SIZE],
            shapes=np.concatenate([part.shapes for part in parts])[first[:SKETCH_SIZE]],
        )


def profile_cells(cells: pa.Array, weights: Ints | None = None) -> tuple[Profile, Hashes]:
    """The profile of any column, and the hash of each cell (0 where it is missing)."""
    numbers = read_numbers(cells)
    hashes = _hash_numbers(numbers)
    words = pa.array([], pa.string())
    if numbers.words is not None and numbers.texts is not None:
        words = fold_all(numbers.texts.filter(numbers.words))
        hashes[numbers.words] = hash_strings(words)
    return _profile(numbers, hashes, words, weights), hashes


def profile_numbers(numbers: Numbers, weights: Ints | None = None) -> Profile:
    """The profile of a column with no words. Fractions settle its kind, so they are not sketched."""
    return _profile(numbers, None, pa.array([], pa.string()), weights)


def _hash_numbers(numbers: Numbers) -> Hashes:
    hashes = mix((numbers.values + 0.0).view(np.uint64) + GOLDEN)
    if numbers.has_gaps:
        hashes[np.isnan(numbers.values)] = 0
    if numbers.texts is not None and (long := np.abs(numbers.values) >= 2**53).any():
        hashes[long] = hash_strings(numbers.texts.filter(long))  # as floats, neighbours would be equal
    return hashes


def _profile(numbers: Numbers, hashes: Hashes | None, words: pa.Array, weights: Ints | None) -> Profile:
    def total(rows: np.ndarray | None) -> int:
        return 0 if rows is None else int(np.count_nonzero(rows) if weights is None else weights[rows].sum())

    is_number = ~np.isnan(numbers.values)
    values = numbers.values[is_number] if numbers.has_gaps else numbers.values
    all_whole = all(np.array_equal(part, np.rint(part)) for part in (values[:64], values))
    if hashes is None:
        hashes = _hash_numbers(numbers) if all_whole else np.empty(0, np.uint64)
    lowest, rows, counts = _lowest(hashes, weights)
    shapes = np.full(len(lowest), NUMBER_SHAPE, np.int32)
    if numbers.words is not None:
        is_word = numbers.words[rows]
        sketched = words.take(np.cumsum(numbers.words)[rows[is_word]] - 1)
        word_counts = pc.list_value_length(pc.ascii_split_whitespace(sketched)).to_numpy()
        word_counts = word_counts + pc.count_substring_regex(sketched, UNSPACED).to_numpy() // 3
        matches = [mask(pc.match_substring_regex(sketched, pattern)) for pattern in (_DATE, _AMOUNT)]
        shapes[is_word] = np.select(matches, [DATE_SHAPE, AMOUNT_SHAPE], word_counts)
    return Profile(
        numbers=total(is_number),
        words=total(numbers.words),
        codes=numbers.count_codes(),
        all_whole=all_whole,
        low=float(values.min(initial=np.inf)),
        high=float(values.max(initial=-np.inf)),
        hashes=lowest,
        counts=counts,
        shapes=shapes,
    )


def _lowest(hashes: Hashes, weights: Ints | None) -> tuple[Hashes, Ints, Ints]:
    """The lowest distinct hashes other than 0, a row that holds each, and their counts."""
    # Any part of the column bounds the answer, which spares most rows when values are many.
    early = np.unique(hashes[: 16 * SKETCH_SIZE])
    bound = early[SKETCH_SIZE] if len(early) > SKETCH_SIZE else np.uint64(2**64 - 1)
    rows = np.flatnonzero((hashes <= bound) & (hashes != 0))
    encoded = pa.array(hashes[rows]).dictionary_encode()
    distinct, codes = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    holder = np.empty(len(distinct), np.intp)
    holder[codes] = rows
    counts = count_by(codes, len(distinct), None if weights is None else weights[rows])
    kept = np.argsort(distinct)[:SKETCH_SIZE]
    return distinct[kept], holder[kept], counts[kept]
