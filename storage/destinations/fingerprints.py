"""What tells a file as it was written from the same file after an edit."""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ATTRIBUTE = "user.tallyflow.fingerprint"
_READ_AT_ONCE = 1 << 18  # bytes. They stay in the processor's cache


class Fingerprint(NamedTuple):
    size: int
    digest: str  # a CRC-32: it guards against accidents only, and costs little beside the writing

    @classmethod
    def of(cls, file: Path) -> "Fingerprint":
        size = 0
        checksum = 0
        with file.open("rb") as stream:
            while data := stream.read(_READ_AT_ONCE):
                size += len(data)
                checksum = zlib.crc32(data, checksum)
        return cls(size, f"{checksum:08x}")


def attach(file: Path, fingerprint: Fingerprint) -> None:
    """Keep it in an extended attribute, where there are such, so that the file is known without a database."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(file, _ATTRIBUTE, f"{fingerprint.size}:{fingerprint.digest}".encode())


def attached_to(file: Path) -> Fingerprint | None:
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            size, digest = os.getxattr(file, _ATTRIBUTE).decode().split(":")
            return Fingerprint(int(size), digest)
    return None
