"""What became of one attempt, and when to make another."""

import random
from dataclasses import dataclass
from typing import Any, Literal

import httpx

from ._calls import Call, Request
from ._errors import WeirError

_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


@dataclass(frozen=True)
class Failure:
    kind: Literal["untouched", "lost", "rejected"]
    """Weir did nothing; it may have done it all; it would only reject it again."""
    error: WeirError

    def is_safe_to_retry(self, call: Call | Request) -> bool:
        return self.kind == "untouched" or (self.kind == "lost" and call.repeatable)


def backoff_seconds(retries_so_far: int) -> float:
    """About 50 ms, doubling up to 5 s, and spread so that callers do not return together."""
    return min(0.05 * (1 << retries_so_far), 5) * random.uniform(0.75, 1.25)


def no_answer(cause: Exception, url: str) -> Failure:
    error = WeirError(f"No answer from Weir at {url}: {cause!r}")
    error.__cause__ = cause
    return Failure("untouched" if isinstance(cause, _NOT_SENT) else "lost", error)


def undecided() -> Failure:
    return Failure("untouched", WeirError("Weir cannot decide at the moment", status=503))


def read_answer(response: httpx.Response, url: str) -> Any:
    """A `Failure`, else the body."""
    status = response.status_code
    content_type = response.headers.get("content-type", "")
    try:
        body = response.json() if "json" in content_type and response.content else None
    except ValueError as cause:
        return no_answer(cause, url)
    fields = body if isinstance(body, dict) else {}

    if "allowed" in fields and status == 503:
        return undecided()
    if response.is_success and content_type.startswith("text/csv"):
        return response.content.decode("utf-8-sig")
    if response.is_success and (body is not None or status in (202, 204)):
        return body

    lost = status >= 500
    error = WeirError(
        fields.get("detail", f"{url} answered {status}, and not as Weir does"),
        "unavailable" if lost else fields.get("code", "unexpected_response"),
        status=status,
        request_id=fields.get("requestId"),
        errors=fields.get("errors", ()),
    )
    return Failure("lost" if lost else "rejected", error)
