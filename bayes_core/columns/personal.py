"""Signs that a column's values identify people."""

import re

import numpy as np

from ..cells.profile import CODE_SHAPE, CONTACT_SHAPE, IP_SHAPE, STREET_SHAPE, TITLED_NAME_SHAPE, Profile

_SHARE_OF_CONTACTS = 0.1  # of the distinct values: a column may mix addresses with other things
_SHARE_OF_NAMES_OR_STREETS = 0.5  # higher, since a sentence may start as they do
_MOST_VALUES = 0.8  # the share of distinct values whose shape is taken for the column's
_WORDS_IN_A_NAME = (2, 3)
_WORDS_IN_A_FULL_NAME = (1, 2, 3, 4, 5)

# A column is sparse if it has as many values as rows for each, within these bounds.
_FEWEST_SPARSE_VALUES = 5
_MOST_SPARSE_ROWS = 50
# Words of any shape are too many and too rare to be labels that someone reads.
_MANY_VALUES = 100
_HARDLY_REPEATS = 4  # rows for each value
_LABELS_FOR_EACH_WORD = 2  # a list of people has more first and last names than it has people, or nearly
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
    r"|passenger|patient|person|recipient|seller|sender|student|subscriber|user|visitor"
    r"|agent|assignee|attendee|borrower|caller|candidate|cardholder|doctor|donor|holder|manager|payee|payer"
    r"|teacher|tenant|cliente|kunde)"
)
_NUMBER = r" ?(id|no|nr|num|number)"
_PERSON_ALONE = re.compile(_PERSON)
_ID_OF_A_PERSON = re.compile(
    rf"(.* )?(({_PERSON}|card|passport){_NUMBER}|uid|ssn|iban|(?!account|acct){_PERSON} ?name"
    r"|(first|last|full|given|family|middle|maiden|sur|fore|nick) ?name|(vor|nach)name|apellidos?|pr[eé]nom|cognome)"
)
# Such a column may also hold a few labels, as `phone` does with yes and no.
_MAY_BE_PERSONAL = re.compile(
    r"(name|nombre|nome?|naam)( complet[oa]?)?|login"
    r"|(.* )?(e ?mail|phone|t[eé]l[eé](ph|f)on[eo]?|telefoon|tel|mobile|msisdn|ip)"
    rf"( ?addr(ess)?|{_NUMBER}|nummer)?( \d)?"
)
_ADDRESS = re.compile(r"(.* )?(address|addr|adresse|anschrift|direcci[oó]n|indirizzo)( line)?( \d)?")
_VERSION = r"version|ver|build|release|revision|firmware"
_NAME_OF_VERSIONS = re.compile(rf"(.* )?({_VERSION})({_NUMBER})?")
_THINGS = (
    r"title|job|occupation|profession|role|position|department|dept|team|industry|sector|course|subject",
    r"product|item|sku|article|part|brand|make|model|plan|service|app|browser|os|campaign|channel|page|event",
    r"city|town|country|county|state|province|region|district|area|zone|place|location|neighbou?rhood|zip",
    r"origin|dest|destination|route|airport|port|station|store|shop|branch|site|warehouse|cabin|room",
    r"company|organi[sz]ation|airline|carrier|manufacturer|school|flight|aircraft",
    r"\w*type|kind|(sub)?category|class|group|segment|genre|status|label|tag|level|grade|size|colou?r",
    r"species|breed|language|currency|icd|diagnosis|procedure|drug|error|reason",
    _VERSION,
)
# The last noun says what a column holds: `customer city` holds places, and `store manager` people.
_NAME_OF_THINGS = re.compile(rf"(.* )?({'|'.join(_THINGS)})s?( ?name|{_NUMBER})?( \d+)?|operator")
_NAME_OF_CODES = re.compile(r".*code( \d+)?")
_CODE_OF_A_PERSON = re.compile(
    rf"(.* )?({_PERSON}|card|staff|personal|fiscal|tax|access|pass|pin) ?code( \d+)?"
)


def why_personal(name: str, profile: Profile) -> str | None:
    """The reason to be sure that a column identifies people, if there is one."""
    spaced = _spaced(name)
    contacts = (CONTACT_SHAPE,) if _NAME_OF_VERSIONS.fullmatch(spaced) else (CONTACT_SHAPE, IP_SHAPE)
    if not profile.has_sentences and _share_of(profile, *contacts) >= _SHARE_OF_CONTACTS:
        return "email addresses, phone numbers or IP addresses"
    if _share_of(profile, TITLED_NAME_SHAPE, STREET_SHAPE) >= _SHARE_OF_NAMES_OR_STREETS:
        return "people's names or street addresses"
    if profile.is_measured:
        return None
    if _is_named_as_personal(spaced, profile):
        return "named as personal"
    if _are_long_ids(profile):
        return "long numbers, like ids"
    return None


def is_named_as_things(name: str) -> bool:
    """Whether its name says that it holds titles, products, places, codes or the like."""
    spaced = _spaced(name)
    if _NAME_OF_CODES.fullmatch(spaced):
        return not _CODE_OF_A_PERSON.fullmatch(spaced)
    return bool(_NAME_OF_THINGS.fullmatch(spaced))


def could_be_people(profile: Profile) -> bool:
    """Whether the values are like names or ids. Those of products or places can look the same."""
    if _share_their_words(profile):
        return False
    hardly_repeats = profile.rows_per_value < _HARDLY_REPEATS
    if profile.words and profile.distinct >= _MANY_VALUES and hardly_repeats:
        return True
    if profile.distinct < _FEW_LABELS and not hardly_repeats:
        return False
    are_padded_ids = profile.codes > 0 and profile.high >= _LONGER_THAN_POSTCODES
    are_names_or_codes = _share_of(profile, CODE_SHAPE, TITLED_NAME_SHAPE, *_WORDS_IN_A_NAME) >= _MOST_VALUES
    return is_sparse(profile) and (are_padded_ids or are_names_or_codes)


def is_sparse(profile: Profile) -> bool:
    """Whether it has many values for its rows. This shows in a small file too."""
    most_rows = min(profile.distinct, _MOST_SPARSE_ROWS)
    return profile.distinct >= _FEWEST_SPARSE_VALUES and profile.rows_per_value <= most_rows


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", name).strip().lower()


def _is_named_as_personal(spaced: str, profile: Profile) -> bool:
    if _ID_OF_A_PERSON.fullmatch(spaced):
        return True
    if _ADDRESS.fullmatch(spaced) and profile.words and is_sparse(profile):
        return True
    if not (_PERSON_ALONE.fullmatch(spaced) or _MAY_BE_PERSONAL.fullmatch(spaced)):
        return False
    if profile.words == 0:
        return profile.low >= _SHORTEST_ID
    if profile.has_sentences and _share_of(profile, TITLED_NAME_SHAPE, *_WORDS_IN_A_FULL_NAME) < _MOST_VALUES:
        return False  # such as the names of products, whose words tell much
    return is_sparse(profile) or profile.rows_per_value == 1 or _share_of(profile, CODE_SHAPE) >= _MOST_VALUES


def _share_their_words(profile: Profile) -> bool:
    """Whether the values are phrases made of a few words, as Red Chair, Red Lamp and Blue Lamp are."""
    outer_words = profile.known_outer_words
    phrases = outer_words[outer_words.any(axis=1)]
    if len(phrases) < _MOST_VALUES * len(outer_words):
        return False
    return len(phrases) >= _LABELS_FOR_EACH_WORD * len(np.unique(phrases)) > 0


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
