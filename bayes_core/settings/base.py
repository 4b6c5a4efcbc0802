"""What all settings share: strict keys, and errors that a person can act on."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..errors import TallyflowError
from ..messages import Spelling, suggestion


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


S = TypeVar("S", bound=Settings)


def as_list(value: Any) -> list[Any]:
    """One value may stand for a list of one, and a number for its text."""
    is_lone = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    items = [value] if is_lone else list(value)
    return [str(item) if isinstance(item, Real) and not isinstance(item, bool) else item for item in items]


Texts = Annotated[tuple[str, ...], BeforeValidator(as_list)]


def part_of(settings: Settings, kind: type[S]) -> S:
    """Those of the settings that `kind` knows."""
    return kind.model_construct(**{name: getattr(settings, name) for name in kind.model_fields})


def describe(
    error: ValidationError, name_place: Callable[[tuple[str, ...]], str], spelling: Spelling, known: list[str]
) -> str:
    """A line for each problem. `name_place` says where it is as the user wrote it: a flag, or a dotted key."""
    lines = []
    for problem in error.errors():
        place = tuple(str(part) for part in problem["loc"])
        cause = problem.get("ctx", {}).get("error")
        match problem["type"]:
            case "extra_forbidden":
                what = f"unknown key. {suggestion(place[-1], known)}"
            case "missing":
                what = "required, but not given."
            case "value_error":
                what = cause.message.spelled(spelling) if isinstance(cause, TallyflowError) else str(cause)
            case _:
                what = f"{problem['msg'].replace('Input should', 'must')}, not {problem['input']!r:.60}."
        lines.append(f"{name_place(place)}: {what}" if place else what)
    return "\n".join(lines)


class ModelSettings(Settings):
    """What a version was trained under."""

    model_kind: ClassVar[str]
