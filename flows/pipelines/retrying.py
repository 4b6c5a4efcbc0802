"""Which faults may pass, so that a step is worth trying again."""

import errno

from ...storage.database.database import DatabaseUnavailableError

_PASSING_ERRNOS = (
    errno.EIO,
    errno.ENOSPC,
    errno.EDQUOT,
    errno.ESTALE,
    errno.EAGAIN,
    errno.ETIMEDOUT,
    errno.EBUSY,
)


def may_pass(error: BaseException) -> bool:
    """Whether trying again could help. It never does for a bad file or a bad setting."""
    if isinstance(error, OSError):
        return error.errno in _PASSING_ERRNOS
    return isinstance(error, DatabaseUnavailableError)
