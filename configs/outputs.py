"""The names of outputs. That of scored rows is a template, which storage checks against the formats it writes."""

import re

from ..bayes_core.errors import TallyflowError

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def check_placeholders(template: str) -> str:
    for name in _PLACEHOLDER.findall(template):
        if name not in ("stem", "date", "hash"):
            raise TallyflowError(f"An output may use {{stem}}, {{date}} and {{hash}}, but not {{{name}}}.")
    return template


def check_report(path: str) -> str:
    if not path.lower().endswith((".html", ".htm")):
        raise TallyflowError(f"A report is an .html file, not {path!r}.")
    return path


def is_per_input(template: str) -> bool:
    return "{stem}" in template or "{hash}" in template


def fill(template: str, **values: str) -> str:
    """
    >>> fill("scored/{date}/{stem}.csv", stem="orders", date="2025-01-31")
    'scored/2025-01-31/orders.csv'
    """
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)
