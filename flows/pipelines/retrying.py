"""Which faults may pass, so that a step is worth trying again."""

import errno

from ...storage.database.database import DatabaseUnavailableError
from ...storage.sources.errors import StoreError

_PASSING_ERRNOS = (
    errno.EIO,
    errno.ENOSPC,
    errno.EDQUOT,
    errno.ESTALE,
    errno.EAGAIN,
    errno.ETIMEDOUT,
    errno.EBUSY,
    # A network drive's
    errno.ECONNRESET,
    errno.ECONNABORTED,
    errno.ENOTCONN,
    errno.ENETDOWN,
    errno.ENETUNREACH,
    errno.EHOSTDOWN,
    errno.EHOSTUNREACH,
)


def may_pass(error: BaseException) -> bool:
    """Whether trying again could help. It never does for a bad file or a bad setting."""
    if isinstance(error, StoreError):
        return error.may_pass
    if isinstance(error, OSError):
        return error.errno in _PASSING_ERRNOS
    return isinstance(error, DatabaseUnavailableError)
