"""Refusals in the shape that OpenAI's clients print."""

from typing import Any

from litellm.proxy._types import ProxyException

from .._decision import Decision
from .._errors import WeirError
from .._http import http_refusal

_LONGEST_RETRY_MS = 60_000
"""OpenAI's clients do not heed a longer `Retry-After`, and would ask again at once."""


def openai_error(status: int, code: str, message: str, **headers: str) -> Any:
    """LiteLLM shows the status as `code`, so Weir's code is the `type`."""
    return ProxyException(message=message, type=code, param=None, code=status, headers=headers)


def refusal_of(decision: Decision) -> Any:
    refusal = http_refusal(decision)
    del refusal.headers["content-type"]
    message = refusal.problem["detail"]
    if violated := refusal.problem.get("violated-policies"):
        message += f" Limit: {', '.join(violated)}."
    if decision.retry_after_ms is None or decision.retry_after_ms > _LONGEST_RETRY_MS:
        refusal.headers["x-should-retry"] = "false"
    return openai_error(refusal.status, decision.code, message, **refusal.headers)


def refusal_by_code(code: str) -> Any:
    retry_after_ms = 1000 if code == "unavailable" else None
    return refusal_of(Decision(allowed=False, code=code, retry_after_ms=retry_after_ms))


def failure_of(error: WeirError) -> Any:
    """A label's value comes from the client. Any other fault is the proxy's."""
    if error.errors and all(fault["path"].startswith("labels.") for fault in error.errors):
        return openai_error(400, "invalid_request", str(error))
    return openai_error(500, error.code, f"Weir did not take the proxy's request: {error}")
