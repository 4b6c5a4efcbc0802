"""What a column looks like: the mergeable evidence from which its kind is inferred.

Its sketch is the k minimum values of Beyer, Haas, Reinwald, Sismanis and Gemulla, "On synopses for distinct-value
estimation under multiset operations", SIGMOD 2007.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Hashes, Ints, count_by, firsts, is_ascii, mask, pc, sorted_codes, string_bytes
from ..kernels.hashing import hash_strings
from .cell_hashes import hash_cells, hash_numbers
from .numbers import Numbers, read_numbers
from .values import Coded
from .words import UNSPACED

SKETCH_SIZE = 1024

# A sketched value's shape is one of these or, if positive, its number of words.
NUMBER_SHAPE = 0
DATE_SHAPE = -1
AMOUNT_SHAPE = -2
CONTACT_SHAPE = -3  # email addresses or phone numbers, one or several
CODE_SHAPE = -4  # one word like an id or a login, such as u1042 or ann.lee
IP_SHAPE = -5  # an IP address, or a version that is written like one
TITLED_NAME_SHAPE = -6  # such as Dr Ann Lee, or Lee, Mrs. Ann
STREET_SHAPE = -7  # such as 12 Mill Road, Leeds

_WORDS_IN_A_SENTENCE = 3
_CHARACTERS_IN_A_WORD = 3  # in a script with no spaces
_QUICK_LOOK = 64  # cells: enough to find a fraction in most measurements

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
_EMAIL = r"(([^\s@]+ ){0,3}|([^\s@]+ ){4,6}<)[^\s@]+@[^\s@]+\.[^\s@]+"  # perhaps after its owner's name
_PHONES = (
    r"\(?\+\d[\d ()./-]{6,}\d",
    r"(\d{1,4}[ .-])?(\(\d{2,5}\) ?|\d{2,5}[ .-])\d{2,4}[ .-]\d{4}",
    r"(0\d{1,4}( ?[/-] ?| )|\(0\d{1,4}\) ?)\d( ?\d){5,8}|0\d([ .]\d\d){4}",
)
_IP_ADDRESSES = (
    r"\d{1,3}(\.(0|[1-9]\d{0,2})){3}(:\d+)?",
    r"([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|[0-9a-f:]*::[0-9a-f:.]+",
)
_CONTACT = rf"({_EMAIL}|((tel|phone|mobile|fax)[.:]* )?({'|'.join(_PHONES)})( ?(x|ext\.?) ?\d+)?)"
_CONTACTS = rf"^({_CONTACT}([\s,;/|]+|$))+$"
_IP_ADDRESS = rf"^({'|'.join(_IP_ADDRESSES)})$"
_TITLE = r"(mrs?|ms|mx|miss|dr|prof|rev|sir|herr|frau|mme|mlle|sra?)"
_TITLED_NAME = rf"^{_TITLE}\.?( [^\s\d]+){{1,4}}$|^([^\s\d]+ ){{0,2}}[^\s\d]+, ({_TITLE}\.?|master\.) \D+$"
_STREETS = (
    r"\d+[a-z]?,? (\S+ ){1,3}(street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|court|ct|close"
    r"|place|pl|terrace|square|crescent|circle|highway|hwy|parkway)",
    r"\d+[a-z]?,? (rue|avenue|boulevard|chemin|place) \S+",
    r"(\S+ )?\S*(straße|strasse|str\.|weg|platz|gasse|allee|straat|laan|gatan) \d+[a-z]?",
    r"(calle|avenida|rua|via|piazza) (\S+ ){1,4}\d+[a-z]?",
)
_STREET = rf"^((flat|apt|unit|suite)\.? \S+ )?({'|'.join(_STREETS)})\.?(,?\s+\S+){{0,8}}$"
_CODE = r"^\S*([a-z]\S*\d|\d\S*[a-z]|\d{5}|\d-\d+-\d|[a-z]\.[a-z]{2})\S*$"
_SHORTEST_PHONE = 10_000_000  # as a number, with its country code

# The lowest and highest number could be two people's ids, so long ones are rounded outwards.
_LONG_NUMBER = 1_000_000
_BOUND_STEP = 100

# Every date and every amount has both.
_HAS_DIGIT = re.compile(rb"\d")
_HAS_SEPARATOR = re.compile(rb"[-/., ]")
_NO_SKETCH = np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Profile:
    """Exact totals, and a sketch: the distinct values of lowest hash, with exact counts. No raw values."""

    numbers: int
    words: int
    codes: int  # those numbers that have a leading zero, or too many digits for a measurement
    all_whole: bool
    low: float
    high: float
    hashes: Hashes
    counts: Ints
    shapes: Ints
    # (values, 2): short hashes of each phrase's first and last word, else 0. Format 0001 has none.
    outer_words: Ints | None = None

    @property
    def filled(self) -> int:
        return self.numbers + self.words

    @property
    def sketched_share(self) -> float:
        return 1.0 if len(self.hashes) < SKETCH_SIZE else float(self.hashes[-1]) / 2.0**64

    @property
    def distinct(self) -> float:
        return len(self.hashes) / self.sketched_share

    @property
    def rows_per_value(self) -> float:
        return float(self.counts.mean()) if len(self.counts) else 1.0

    @property
    def has_only_numbers(self) -> bool:
        return self.words == 0 and self.codes == 0

    @property
    def is_measured(self) -> bool:
        """Whether it holds fractions, which no identifier does."""
        return self.numbers > 0 and not self.all_whole and self.codes == 0

    @property
    def has_sentences(self) -> bool:
        mean_words = self.shapes.clip(min=1) @ self.counts / max(self.counts.sum(), 1)
        return bool(mean_words >= _WORDS_IN_A_SENTENCE)

    @property
    def known_outer_words(self) -> Ints:
        return _no_outer_words(len(self.hashes)) if self.outer_words is None else self.outer_words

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
            outer_words=np.concatenate([part.known_outer_words for part in parts])[first[:SKETCH_SIZE]],
        )


def profile_cells(cells: pa.Array, weights: Ints | None = None) -> tuple[Profile, Hashes]:
    """The profile of any column, and the hash of each cell (0 where it is missing)."""
    numbers = read_numbers(cells)
    hashes, words = hash_cells(numbers)
    return _profile(numbers, hashes, words, weights), hashes


def profile_coded(column: Coded, weights: Ints | None = None) -> Profile:
    """The same profile, from one look at each spelling."""
    counts = count_by(column.codes, len(column.spellings), weights)
    occurs = counts > 0
    return profile_cells(column.spellings.filter(occurs), counts[occurs])[0]


def profile_numbers(numbers: Numbers, weights: Ints | None = None) -> Profile:
    """The profile of a column with no words. Fractions settle its kind, so they are not sketched."""
    return _profile(numbers, None, None, weights)


def _profile(
    numbers: Numbers, hashes: Hashes | None, words: pa.Array | None, weights: Ints | None
) -> Profile:
    def total(rows: np.ndarray | None) -> int:
        if rows is None:
            return 0
        return int(np.count_nonzero(rows) if weights is None else weights[rows].sum())

    is_number = ~np.isnan(numbers.values) if numbers.has_gaps or weights is not None else None
    values = numbers.values[is_number] if numbers.has_gaps else numbers.values
    all_whole = all((part == np.rint(part)).all() for part in (values[:_QUICK_LOOK], values))
    lowest, counts, shapes = _NO_SKETCH
    outer_words = None
    if hashes is not None or all_whole:
        lowest, rows, counts = _lowest(hash_numbers(numbers) if hashes is None else hashes, weights)
        shapes = np.full(len(lowest), NUMBER_SHAPE, np.int32)
        if numbers.texts is not None and numbers.bounds[0] >= _SHORTEST_PHONE:
            has_plus = mask(pc.starts_with(numbers.texts.take(rows), "+"))
            shapes[has_plus] = CONTACT_SHAPE
        if numbers.words is not None and words is not None:
            is_word = numbers.words[rows]
            sketched = words.take(np.cumsum(numbers.words)[rows[is_word]] - 1)
            shapes[is_word] = _shapes(sketched)
            is_phrase = shapes > 1
            if is_phrase.any():
                outer_words = _no_outer_words(len(lowest))
                outer_words[is_phrase] = _outer_words(sketched.filter(is_phrase[is_word]))
    return Profile(
        numbers=len(values) if is_number is None else total(is_number),
        words=total(numbers.words),
        codes=numbers.count_codes(),
        all_whole=all_whole,
        low=_rounded(numbers.bounds[0], np.floor),
        high=_rounded(numbers.bounds[1], np.ceil),
        hashes=lowest,
        counts=counts,
        shapes=shapes,
        outer_words=outer_words,
    )


def _rounded(bound: float, outwards: np.ufunc) -> float:
    return bound if bound < _LONG_NUMBER else float(outwards(bound / _BOUND_STEP) * _BOUND_STEP)


def _shapes(words: pa.Array) -> Ints:
    """Compiling a pattern costs more than all the rest, so each is tried only where it might match."""
    shapes = pc.list_value_length(pc.ascii_split_whitespace(words)).to_numpy().copy()
    if not is_ascii(words):
        shapes += pc.count_substring_regex(words, UNSPACED).to_numpy() // _CHARACTERS_IN_A_WORD
    offsets, data = string_bytes(words)
    text = data[offsets[0] : offsets[-1]].tobytes()
    has_digit = bool(_HAS_DIGIT.search(text))
    has_both = has_digit and bool(_HAS_SEPARATOR.search(text))
    has_space = b" " in text
    patterns = (  # a later one overrules an earlier
        (CODE_SHAPE, _CODE, has_digit or b"." in text),
        (TITLED_NAME_SHAPE, _TITLED_NAME, has_space),
        (STREET_SHAPE, _STREET, has_digit and has_space),
        (IP_SHAPE, _IP_ADDRESS, (has_digit and b"." in text) or b":" in text),
        (CONTACT_SHAPE, _CONTACTS, has_both or b"@" in text),
        (AMOUNT_SHAPE, _AMOUNT, has_both),
        (DATE_SHAPE, _DATE, has_both),
    )
    for shape, pattern, might_match in patterns:
        if might_match:
            shapes[mask(pc.match_substring_regex(words, pattern))] = shape
    return shapes


def _no_outer_words(values: int) -> Ints:
    return np.zeros((values, 2), np.uint16)


def _outer_words(phrases: pa.Array) -> Ints:
    """(phrases, 2). Sixteen bits tell a sketch's words apart, and are too few to give a name away."""
    words = pc.ascii_split_whitespace(phrases)
    offsets = words.offsets.to_numpy()
    places = np.column_stack([offsets[:-1], offsets[1:] - 1])
    hashes = hash_strings(words.values.take(places.ravel()))
    return hashes.astype(np.uint16).reshape(-1, 2)


def _lowest(hashes: Hashes, weights: Ints | None) -> tuple[Hashes, Ints, Ints]:
    """The lowest distinct hashes other than 0, a row that holds each, and their counts."""
    is_wanted = hashes != 0
    if len(hashes) > 4 * SKETCH_SIZE:  # any part of the column bounds the answer, which spares most rows
        early = np.sort(hashes[: 16 * SKETCH_SIZE])
        early = early[firsts(early)]
        if len(early) > SKETCH_SIZE:
            is_wanted &= hashes <= early[SKETCH_SIZE]
    rows = is_wanted.nonzero()[0]
    distinct, codes = sorted_codes(hashes.take(rows))
    holder = np.empty(len(distinct), np.intp)
    holder[codes] = rows
    counts = count_by(codes, len(distinct), None if weights is None else weights[rows])
    return distinct[:SKETCH_SIZE], holder[:SKETCH_SIZE], counts[:SKETCH_SIZE]
