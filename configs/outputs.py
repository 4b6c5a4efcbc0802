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


# TRANSITIONAL: from here to the end of the file.
OUTPUT_EXTENSION = re.compile(r"\.(parquet|pq|(csv|tsv)(\.gz|\.zst)?)$", re.IGNORECASE)


def check_output(template: str) -> str:
    if not OUTPUT_EXTENSION.search(template):
        raise TallyflowError(
            f"The output {template!r} must end in .csv, .tsv or .parquet, which picks its format."
        )
    return check_placeholders(template)
