"""What models, jobs and aliases may be called."""

import re
from typing import Annotated

from pydantic import AfterValidator

from ..bayes_core.errors import TallyflowError


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise TallyflowError(f"{name!r} cannot be a name: use up to 100 letters, digits and _ . -")
    return name


def check_alias(alias: str) -> str:
    if alias.isdecimal():
        raise TallyflowError(f"An alias cannot be a number, as {alias!r} is: NAME@{alias} names a version.")
    return check_name(alias)


Name = Annotated[str, AfterValidator(check_name)]
