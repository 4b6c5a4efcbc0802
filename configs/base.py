"""What all settings share: strict keys, and errors that a person can act on."""

import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..bayes_core.errors import TallyflowError, suggestion


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


S = TypeVar("S", bound=Settings)


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item) if type(item) in (int, float) else item for item in values]


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise TallyflowError(f"{name!r} cannot be a name: use up to 100 letters, digits and _ . -")
    return name


def check_alias(alias: str) -> str:
    if alias.isdecimal():
        raise TallyflowError(f"An alias cannot be a number, as {alias!r} is: NAME@{alias} names a version.")
    return check_name(alias)


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]  # one may stand for a list of one
Name = Annotated[str, AfterValidator(check_name)]


def part_of(settings: Settings, kind: type[S]) -> S:
    """Those of the settings that `kind` knows."""
    return kind.model_construct(**{name: getattr(settings, name) for name in kind.model_fields})


def describe(error: ValidationError, spell: Callable[[tuple[str, ...]], str], known: list[str]) -> str:
    """A line for each problem. `spell` writes a setting's place as the user did: a flag, or a key."""
    lines = []
    for problem in error.errors():
        place = tuple(str(part) for part in problem["loc"])
        match problem["type"]:
            case "extra_forbidden":
                what = f"unknown key. {suggestion(place[-1], known)}"
            case "missing":
                what = "required, but not given."
            case "value_error":
                what = problem["msg"].removeprefix("Value error, ")
            case _:
                what = f"{problem['msg'].replace('Input should', 'must')}, not {problem['input']!r:.60}."
        lines.append(f"{spell(place)}: {what}" if place else what)
    return "\n".join(lines)
