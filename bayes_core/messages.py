"""What is said to users. A message names a setting in no one's spelling, and each interface spells it.

>>> advice = Message("If it marks a gap, pass ", Setting("missing", "n/a"), ".")
>>> str(advice)
"If it marks a gap, pass missing='n/a'."
>>> advice.spelled(lambda setting: f"the option {setting.name!r}")
"If it marks a gap, pass the option 'missing'."
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LONGEST_QUOTE = 40  # characters
_MOST_CHOICES = 12


@dataclass(frozen=True)
class Setting:
    """A flag, pipeline key or Python keyword, with the value to give it, if the message has one to offer."""

    name: str
    value: str | int | None = None  # True for a switch


class Choice(Setting):
    """A setting whose value is one of our own words, such as `skip`, and not a user's text."""


Spelling = Callable[[Setting], str]


def as_keyword(setting: Setting) -> str:
    """Python's spelling."""
    if setting.value is None:
        return f"`{setting.name}`"
    return f"{setting.name}={setting.value!r}"


class Message:
    """Text and settings, end to end. `str` gives Python's spelling."""

    def __init__(self, *parts: "MessagePart") -> None:
        self.parts: list[str | Setting] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, Message) else [part]

    @property
    def settings(self) -> list[Setting]:
        return [part for part in self.parts if isinstance(part, Setting)]

    def spelled(self, spelling: Spelling) -> str:
        return "".join(spelling(part) if isinstance(part, Setting) else part for part in self.parts)

    def __str__(self) -> str:
        return self.spelled(as_keyword)

    def __repr__(self) -> str:
        return repr(str(self))


MessagePart = str | Setting | Message
Note = str | Message


def quoted(values: Iterable[str], most: int = 8) -> str:
    """The first few values, short enough for a message."""
    values = list(values)
    shown = ", ".join(repr(shortened(value)) for value in values[:most])
    if len(values) > most:
        return f"{shown} and {len(values) - most:,} more"
    return shown


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or else the known names."""
    by_fold = {name.casefold(): name for name in known}
    if not by_fold:
        return "There are none yet."
    if nearest := get_close_matches(wanted.casefold(), by_fold, n=1):
        return f"Did you mean {by_fold[nearest[0]]!r}?"
    return f"Choose from {quoted(by_fold.values(), _MOST_CHOICES)}."


def printable(text: str) -> str:
    """With control codes, and the marks that reorder text, spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(value: str) -> str:
    return value if len(value) <= _LONGEST_QUOTE else value[: _LONGEST_QUOTE - 3] + "..."
