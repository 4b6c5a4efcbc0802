"""Cron schedules, read by the parser that Prefect runs them with."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

_FIELDS = ("minute", "hour", "day of the month", "month", "day of the week")
_LAST_VALUES = ("59", "23", "31", "12", "6")
_DAY = 2
_WEEKDAY = 4
_SUNDAY_AS_LAST = "7"
_DAYS_OF_FEBRUARY = 28
_ANY = ("*", "?")


def check_cron(schedule: str) -> str:
    """Refuses a schedule that Prefect cannot run, or would run at other times than cron does."""
    fields = schedule.lower().split()
    if len(fields) > len(_FIELDS):
        raise ValueError(
            f"{schedule!r} has {len(fields)} fields, and Prefect would take the sixth for the second. "
            f"Give five: {', '.join(_FIELDS)}. For less than a minute, use `every_seconds`."
        )
    if last := re.search(r"\b(\d)l$", schedule.strip().lower()):
        raise ValueError(f"{schedule!r}: Prefect spells a month's last such weekday L{last[1]}.")
    try:
        _croniter().expand(schedule)
    except ValueError as error:
        raise ValueError(f'{schedule!r} is not a cron schedule such as "0 2 * * *" ({error}).') from None
    is_shorthand = len(fields) == 1  # such as @daily
    if not is_shorthand and (surprise := _surprise(fields)):
        raise ValueError(f"{schedule!r}: {surprise}")
    try:
        next_times(schedule, "UTC", datetime.now(UTC), 1)
    except ValueError:
        raise ValueError(f"{schedule!r} names a day that its months never have.") from None
    return schedule


def prefect_schedules(schedule: str) -> list[str]:
    """Schedules that together run when cron runs this one.

    From February, Prefect steps past March 1 to reach a 30th or a 31st. So such days get a schedule of their own.

    >>> prefect_schedules("0 2 */10 * *")
    ['0 2 1,11,21 * *', '0 2 31 * *']
    """
    days = _croniter().expand(schedule)[0][_DAY]
    late = [day for day in days if isinstance(day, int) and day > _DAYS_OF_FEBRUARY]
    others = [day for day in days if day not in late]
    if not late or not others or _DAYS_OF_FEBRUARY + 1 in late:
        return [schedule]
    minute, hour, _, month, weekday = schedule.split()
    return [
        f"{minute} {hour} {','.join(map(str, others))} {month} {weekday}",
        f"{minute} {hour} {','.join(map(str, late))} {month} *",
    ]


def next_times(schedule: str, timezone: str, after: datetime, count: int) -> list[datetime]:
    zone = ZoneInfo(timezone)
    moments = {
        moment for part in prefect_schedules(schedule) for moment in _moments(part, zone, after, count)
    }
    return [moment.astimezone(zone) for moment in sorted(moments)[:count]]


def _moments(schedule: str, zone: ZoneInfo, after: datetime, count: int) -> set[datetime]:
    """As in Prefect, a time that the clocks repeat comes once, and one that they skip comes later."""
    clock_times = _croniter()(schedule, after.astimezone(zone).replace(tzinfo=None))
    moments: set[datetime] = set()
    while len(moments) < count:
        moment = clock_times.get_next(datetime).replace(tzinfo=zone, fold=0).astimezone(UTC)
        if moment > after:
            moments.add(moment)
    return moments


def _surprise(fields: list[str]) -> str | None:
    for place, field in enumerate(fields):
        for term in field.split(","):
            if re.match(r"r\b", term):
                return f"{term!r} would pick a time at random. Give a number."
            if _is_range_of_one(term, place):
                start = re.split("[-/]", term)[0]
                return (
                    f"{term!r} starts and ends at one {_FIELDS[place]}, which Prefect takes for the range of "
                    f"them all. Write {start}."
                )
    days = fields[_DAY]
    weekdays = fields[_WEEKDAY]
    if days in _ANY or weekdays in _ANY:
        return None
    if days.startswith("*") or weekdays.startswith("*") or re.search(r"#|l\d", weekdays):
        return (
            f"cron and Prefect disagree on whether a day must match both {days!r} and {weekdays!r}, or either. "
            "Make one of them *. For either, list plain days in both."
        )
    return None


def _is_range_of_one(term: str, place: int) -> bool:
    """Such as 5-5, or in minutes 59/5, which stands for 59-59/5."""
    span, _, step = term.partition("/")
    first, _, last = span.partition("-")
    if first in _ANY or not (last or step):
        return False
    if place == _WEEKDAY and _SUNDAY_AS_LAST in (first, last):
        return first == _SUNDAY_AS_LAST and last in ("", "0", "7", "sun")
    return _values(first, place) == _values(last or _LAST_VALUES[place], place)


def _values(term: str, place: int) -> list[Any]:
    alone = ["*"] * len(_FIELDS)
    alone[place] = term
    return _croniter().expand(" ".join(alone))[0][place]


@cache
def _croniter() -> Any:
    """Prefect's own copy, loaded alone: importing Prefect takes seconds, and fixes its settings too early."""
    prefect = find_spec("prefect")
    assert prefect is not None and prefect.origin is not None
    spec = PathFinder.find_spec("croniter", [str(Path(prefect.origin).parent / "_vendor" / "croniter")])
    assert spec is not None and spec.loader is not None, "Prefect has moved its cron parser"
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.croniter
