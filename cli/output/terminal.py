"""Writing to the terminal. Results go to stdout and notes to stderr; users' text stays text."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from rich.cells import cell_len, set_cell_size

from ...bayes_core.messages import Note, printable
from .spelling import in_flags

_NARROWEST_TEXT = 16


def say(text: Note = "") -> None:
    _write(_wrapped(printable(in_flags(text)), sys.stdout), sys.stdout)
    sys.stdout.flush()  # keeps it in order with notes, and timely in a service's log


def note(text: Note) -> None:
    _write(_wrapped(printable(in_flags(text)), sys.stderr), sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=str, indent=2 if sys.stdout.isatty() else None))


def table(
    headers: Sequence[str], rows: Iterable[Sequence[Any]], text_columns: int = 1, may_shorten: bool = True
) -> None:
    """The first `text_columns` are aligned left, and shortened to fit a terminal. The rest are aligned right."""
    lines = [[printable(_cell(value)) for value in row] for row in (headers, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if may_shorten and sys.stdout.isatty():
        widths = _narrowed(widths, text_columns)
        lines = [list(map(_shortened, line, widths)) for line in lines]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            c + pad if i < text_columns else pad + c
            for i, (c, pad) in enumerate(zip(line, pads, strict=True))
        ]
        _write("  ".join(cells).rstrip(), sys.stdout)


def _narrowed(widths: list[int], text_columns: int) -> list[int]:
    texts, figures = widths[:text_columns], widths[text_columns:]
    room = shutil.get_terminal_size().columns - sum(figures) - 2 * (len(widths) - 1)
    texts = [min(width, max(room, _NARROWEST_TEXT)) for width in texts]
    while sum(texts) > room and max(texts, default=0) > _NARROWEST_TEXT:
        texts[texts.index(max(texts))] -= 1
    return texts + figures


def _shortened(cell: str, width: int) -> str:
    return cell if cell_len(cell) <= width else set_cell_size(cell, width - 3) + "..."


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        is_short = abs(value) < 1e6 and (abs(value) >= 1e-3 or value == round(value, 4))
        return f"{value:.4f}" if is_short else f"{value:.2e}"
    return f"{value:,}" if type(value) is int else str(value)


def _wrapped(text: str, stream: TextIO) -> str:
    if not stream.isatty():
        return text
    width = min(shutil.get_terminal_size().columns, 100)
    indent = " " * (len(text) - len(text.lstrip()) + 2) if text.startswith(" ") else ""
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _write(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream)
