"""Signs that a column's values identify people."""

import re

import numpy as np

from ..cells.profile import CODE_SHAPE, CONTACT_SHAPE, Profile

_SHARE_OF_CONTACTS = 0.1  # of the distinct values: a column may mix addresses with other things
_MOST_VALUES = 0.8  # the share of distinct values whose shape is taken for the column's
_WORDS_IN_A_NAME = (2, 3)

# A column is sparse if it has as many values as rows for each, within these bounds.
_FEWEST_SPARSE_VALUES = 5
_MOST_SPARSE_ROWS = 50
# Words of any shape are too many and too rare to be labels that someone reads.
_MANY_VALUES = 100
_HARDLY_REPEATS = 4  # rows for each value
_FEW_LABELS = 20  # such as the grades A1 to C5

_SHORTEST_ID = 1_000  # lower numbers under a name such as `member` may be levels or counts
_LONGER_THAN_POSTCODES = 100_000
_NINE_DIGITS = 100_000_000  # phone, account and social security numbers have at least so many
_ROUND_AMOUNT = 10_000  # budgets and limits are multiples of it
_REPEATS = 1.05  # rows for each value, which measurements of nine digits would not reach by chance
# Unix times in seconds and milliseconds, and dates written down to the hour, the minute or the second.
_TIMES = ((9e8, 2.1e9), (9e11, 2.1e12), (1.9e11, 2.1e11), (1.9e13, 2.1e13))

# These match a column's name in lower case, with a space between its words.
_PERSON = (
    r"(account|acct|applicant|author|buyer|client|contact|cust|customer|driver|employee|guest|member|owner"
    r"|passenger|patient|person|recipient|seller|sender|student|subscriber|user|visitor)"
)
_NUMBER = r" ?(id|no|nr|num|number)"
_PERSON_ALONE = re.compile(_PERSON)
_ID_OF_A_PERSON = re.compile(
    rf"(.* )?(({_PERSON}|card|passport){_NUMBER}|uid|ssn|iban|(?!account|acct){_PERSON} ?name"
    r"|(first|last|full|given|family|middle|maiden|sur|fore|nick) ?name)"
)
# Such a column may also hold a few labels, as `phone` does with yes and no.
_MAY_BE_PERSONAL = re.compile(
    rf"name|login|(.* )?(e ?mail|phone|telephone|tel|mobile|msisdn|ip)( ?addr(ess)?|{_NUMBER})?( \d)?"
)


def why_personal(name: str, profile: Profile) -> str | None:
    """The reason to be sure that a column identifies people, if there is one."""
    if not profile.has_sentences and _share_of(profile, CONTACT_SHAPE) >= _SHARE_OF_CONTACTS:
        return "email addresses, phone numbers or IP addresses"
    if profile.is_measured:
        return None
    if _is_named_as_personal(name, profile):
        return "named as personal"
    if _are_long_ids(profile):
        return "long numbers, like ids"
    return None


def could_be_people(profile: Profile) -> bool:
    """Whether the values are like names or ids. Those of products or places can look the same."""
    hardly_repeats = profile.rows_per_value < _HARDLY_REPEATS
    if profile.words and profile.distinct >= _MANY_VALUES and hardly_repeats:
        return True
    if profile.distinct < _FEW_LABELS and not hardly_repeats:
        return False
    are_padded_ids = profile.codes > 0 and profile.high >= _LONGER_THAN_POSTCODES
    are_names_or_codes = _share_of(profile, CODE_SHAPE, *_WORDS_IN_A_NAME) >= _MOST_VALUES
    return is_sparse(profile) and (are_padded_ids or are_names_or_codes)


def is_sparse(profile: Profile) -> bool:
    """Whether it has many values for its rows. This shows in a small file too."""
    most_rows = min(profile.distinct, _MOST_SPARSE_ROWS)
    return profile.distinct >= _FEWEST_SPARSE_VALUES and profile.rows_per_value <= most_rows


def _is_named_as_personal(name: str, profile: Profile) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", name).strip().lower()
    if _ID_OF_A_PERSON.fullmatch(spaced):
        return True
    if not (_PERSON_ALONE.fullmatch(spaced) or _MAY_BE_PERSONAL.fullmatch(spaced)):
        return False
    if profile.words == 0:
        return profile.low >= _SHORTEST_ID
    if profile.has_sentences and _share_of(profile, *_WORDS_IN_A_NAME) < _MOST_VALUES:
        return False  # such as the names of products, whose words tell much
    return is_sparse(profile) or profile.rows_per_value == 1 or _share_of(profile, CODE_SHAPE) >= _MOST_VALUES


def _are_long_ids(profile: Profile) -> bool:
    if profile.words or profile.low < _NINE_DIGITS:
        return False
    if profile.codes:
        return True
    are_times = any(first <= profile.low and profile.high <= last for first, last in _TIMES)
    are_amounts = profile.low % _ROUND_AMOUNT == 0 and profile.high % _ROUND_AMOUNT == 0
    are_of_one_length = profile.high <= 10 * profile.low
    return are_of_one_length and profile.rows_per_value >= _REPEATS and not (are_times or are_amounts)


def _share_of(profile: Profile, *shapes: int) -> float:
    """Among the distinct values."""
    return np.count_nonzero(np.isin(profile.shapes, shapes)) / max(len(profile.shapes), 1)
