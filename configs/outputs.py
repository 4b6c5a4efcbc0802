"""The names of scored files."""

import re

from ..bayes_core.errors import TallyflowError

OUTPUT_EXTENSION = re.compile(r"\.(parquet|pq|(csv|tsv)(\.gz|\.zst)?)$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def check_output(template: str) -> str:
    if not OUTPUT_EXTENSION.search(template):
        raise TallyflowError(
            f"The output {template!r} must end in .csv, .tsv or .parquet, which picks its format."
        )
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
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)
