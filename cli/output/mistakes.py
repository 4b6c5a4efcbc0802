"""A user's mistake as a short message. Any other error is a fault of ours, and keeps its traceback."""

import os
import re

from cyclopts import CycloptsError, MissingArgumentError, UnknownCommandError, UnusedCliTokensError
from pydantic import ValidationError

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Setting
from ...bayes_core.settings.base import describe
from .spelling import as_flag, in_flags
from .terminal import note

_PASSWORD = re.compile(r"(://[^:/@\s]*:)\S*(?=@)|(password=)[^&\s\"']*")


def report(error: Exception) -> int:
    """Returns the exit code: 2 for a wrong command line, and otherwise 1."""
    invalid = next((e for e in (error, error.__cause__) if isinstance(e, ValidationError)), None)
    if invalid is not None:
        message = describe(invalid, lambda place: as_flag(Setting(place[0])), as_flag, [])
    elif isinstance(error, CycloptsError):
        message = _about_arguments(error)
    elif isinstance(error, TallyflowError):
        message = in_flags(error.message)
    elif isinstance(error, MemoryError):
        message = (
            "There is not enough memory for so many columns, classes or values. Leave some out with --ignore."
        )
    elif isinstance(error, OSError):
        reason = os.strerror(error.errno) if error.errno else str(error)
        message = f"{error.filename}: {reason}." if error.filename else f"{reason}."
    else:
        raise error
    for line in _PASSWORD.sub(r"\1\2***", f"Error: {message}").split("\n"):
        note(line)
    return 2 if isinstance(error, CycloptsError) else 1


def _about_arguments(error: CycloptsError) -> str:
    unused = error.unused_tokens or []
    if isinstance(error, UnusedCliTokensError):
        hint = f" A version is written NAME@{unused[0]}." if unused[0].isdecimal() else ""
        listed = ", ".join(map(repr, unused))  # whole, since a password is found by the @ after it
        return f"There is no place for {listed} in this command.{hint}"
    if isinstance(error, UnknownCommandError):
        return f"{str(error).partition(' Available commands')[0]} `tallyflow --help` lists the commands."
    if isinstance(error, MissingArgumentError) and error.argument and not (error.keyword or unused):
        return f"This command needs {error.argument.name}. --help shows an example."
    return str(error)
