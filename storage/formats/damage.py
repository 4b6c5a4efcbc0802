"""Telling a damaged file from a fault on the way to it. Arrow reports both as `OSError`."""

import pyarrow as pa


def raise_unless_damage(error: Exception, file: object) -> None:
    """Returns only if the content is to blame for an error in decoding the open file."""
    if (fault := getattr(file, "fault", None)) is not None:  # a remote file's
        raise fault from None
    is_the_disks = getattr(error, "errno", None) is not None
    if is_the_disks or isinstance(error, MemoryError | pa.ArrowCancelled):
        raise error
