"""What an error from a remote store means, and trying again while it may pass.

The class of such an error says little. s3fs raises `PermissionError` for an expired token as for a wrong one, and
fsspec raises `FileNotFoundError` for any HTTP request that fails. The server's own answer is among the error's causes.
"""

import logging
import time
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import printable
from .errors import SourceChangingError, StoreError

T = TypeVar("T")

PAUSES = (0.5, 1.0, 2.0, 4.0)  # seconds before each further try
_PATIENCE = 30.0  # seconds after a first fault. A client that is this slow to fail has tried again itself

_MISSING_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)
_PASSING_S3_CODES = (
    "ExpiredToken",
    "TokenRefreshRequired",
    "RequestTimeout",
    "RequestTimeTooSkewed",
    "OperationAborted",
    "IncompleteBody",
    "SlowDown",
    # The answer to a HEAD request has no body, so any of those may be behind a bare status.
    "400",
    "403",
)
# By name, since their libraries are optional.
_LOGIN_ERRORS = (
    "NoCredentialsError",
    "PartialCredentialsError",
    "ProfileNotFound",
    "AuthenticationException",
)
_REQUEST_ERRORS = (ValueError, TypeError, NotImplementedError, ImportError)  # a bad certificate is one too

_log = logging.getLogger(__name__)


class _Answer(NamedTuple):
    """A server's refusal."""

    status: int
    words: str
    s3_code: str = ""
    retry_after: str = ""


def patiently(location: str, request: Callable[[], T]) -> T:
    """The request's result. It raises `FileNotFoundError` only if the store says so, and else an error of ours."""
    pauses = iter(PAUSES)
    deadline = None
    while True:
        try:
            return request()
        except (TallyflowError, MemoryError):
            raise
        except Exception as error:
            if _is_missing(error):
                raise
            if _is_replaced(error):
                raise SourceChangingError.during_read(location) from None
            deadline = deadline or time.monotonic() + _PATIENCE
            may_pass = _may_pass(error)
            pause = next(pauses, None)
            if not may_pass or pause is None or time.monotonic() > deadline:
                failure = StoreError(location, _reason(error), may_pass)
                break
            _log.warning("Cannot reach %s: %s. Trying again.", printable(location), _reason(error))
            time.sleep(max(pause, _pause_asked_for(error)))
    raise failure  # out here it drags no client's error along, which Dask could not send back


def s3_code_of(error: BaseException) -> str:
    answer = _answer_behind(error)
    return "" if answer is None else answer.s3_code


def _is_missing(error: Exception) -> bool:
    if not isinstance(error, FileNotFoundError):
        return False
    if (answer := _answer_behind(error)) is not None:
        return answer.status in _MISSING_STATUSES
    return all(isinstance(cause, FileNotFoundError | KeyError) for cause in _causes(error))


def _is_replaced(error: Exception) -> bool:
    """s3fs reads on only while the object has the ETag with which it was opened."""
    return type(error).__name__ == "FileExpired" or s3_code_of(error) == "PreconditionFailed"


def _may_pass(error: Exception) -> bool:
    if (answer := _answer_behind(error)) is not None:
        is_servers_fault = answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        return is_servers_fault or answer.status in _PASSING_STATUSES or answer.s3_code in _PASSING_S3_CODES
    return not any(
        isinstance(cause, _REQUEST_ERRORS) or type(cause).__name__ in _LOGIN_ERRORS
        for cause in _causes(error)
    )


def _reason(error: Exception) -> str:
    if (answer := _answer_behind(error)) is not None:
        return printable(f"the server answered {answer.status} ({answer.words.rstrip('.')})")
    causes = list(_causes(error))
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return "the server did not answer in time"
    telling = next((cause for cause in causes if not isinstance(cause, FileNotFoundError)), error)
    return printable(str(telling).rstrip(".") or type(telling).__name__)


def _pause_asked_for(error: Exception) -> float:
    answer = _answer_behind(error)
    if answer is None or not answer.retry_after.isdecimal():
        return 0
    return min(int(answer.retry_after), _PATIENCE)


def _answer_behind(error: BaseException) -> _Answer | None:
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        if isinstance(response, dict) and "Error" in response:  # botocore's ClientError
            code = response["Error"].get("Code") or ""
            words = response["Error"].get("Message") or ""
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            return _Answer(status, words if code.isdecimal() else f"{code}: {words}", code)
        if hasattr(cause, "request_info"):  # aiohttp's ClientResponseError
            refusal: Any = cause
            retry_after = (refusal.headers or {}).get("Retry-After", "")
            return _Answer(refusal.status, refusal.message, retry_after=retry_after)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__
