"""How files are read, where that cannot be told from the files themselves."""

from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr, field_validator

from ..bayes_core.settings.base import Settings, Texts

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


class ReadOptions(Settings):
    missing: Texts = ()
    """A cell that means "no value" in any column, such as -999. Repeats."""
    absent: Texts = ()
    """A modelled column that files may lack; its cells then count as missing. Repeats."""
    delimiter: str | None = None
    """The character between CSV cells, or `tab`."""
    encoding: str | None = None
    """The CSV files' encoding, such as cp1250."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of CSV numbers."""
    header_row: Annotated[int, Field(ge=0, le=100_000)] | None = None
    """The line that names the columns, from 1; 0 if there is none."""
    column_names: Texts = ()
    """Names for the columns of a CSV file with no header, joined by commas."""
    footer_rows: Annotated[int, Field(ge=0, le=1000)] | None = None
    """How many rows of notes or totals end each CSV file."""

    no_quotes: bool = False
    """In CSV files a quote is an ordinary character, and never encloses a cell."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then read the files."""

    # What a model's training files showed. It settles only what a later file leaves open.
    _training: "ReadOptions | None" = PrivateAttr(None)

    def after(self, training: "ReadOptions") -> "ReadOptions":
        """These options, for a model that was trained under those."""
        missing = tuple(dict.fromkeys(training.missing + self.missing))
        options = self.model_copy(update={"missing": missing})
        options._training = training
        return options

    @property
    def code_page(self) -> str:
        """The encoding of a file that is not Unicode."""
        in_training = None if self._training is None else self._training.encoding
        if in_training and "utf" not in in_training.lower():
            return in_training
        return "cp1252"

    @property
    def expects_decimal_commas(self) -> bool:
        return self._training is not None and self._training.decimal == ","

    @property
    def meaning(self) -> dict[str, Any]:
        """The options that change what is read from a file."""
        stated = self.model_dump(mode="json", exclude={"absent", "scheduler"}, exclude_defaults=True)
        return stated | {"fallbacks": [self.code_page, self.expects_decimal_commas]}

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is None:
            return None
        delimiter = _DELIMITER_NAMES.get(delimiter, delimiter)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
            raise ValueError(f"must be one character or `tab`, not {delimiter!r}.")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "text".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None
        return encoding

    @field_validator("column_names")
    @classmethod
    def _split_at_commas(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names[0].split(",")) if len(names) == 1 else names
