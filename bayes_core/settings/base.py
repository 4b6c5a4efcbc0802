"""What all settings share: strict keys, and errors that a person can act on."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..errors import TallyflowError
from ..messages import Spelling, suggestion


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


S = TypeVar("S", bound=Settings)


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(item) if type(item) in (int, float) else item for item in values]


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]  # one may stand for a list of one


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
