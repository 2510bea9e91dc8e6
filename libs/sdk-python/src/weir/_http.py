"""A decision as the end client's HTTP."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from ._decision import Decision, LimitStatus

_MAX_FIELD_INTEGER = 999_999_999_999_999
# Node's clients take 16 KiB of headers in all, and 32 limits fit whatever their names.
_MAX_FIELDS_LENGTH = 12_000
_ALWAYS_FIT = 32
_MAX_SECRET_LENGTH = 512
_QUOTA_EXCEEDED = "https://iana.org/assignments/http-problem-types#quota-exceeded"

_OVER_A_LIMIT = (429, "A limit has been reached.")
_MEANINGS = {
    "rate_limited": (429, "Too many requests. Slow down."),
    "cost_too_large": (429, "This request costs more than the limit can ever allow."),
    "budget_exhausted": (429, "The quota is used up."),
    "concurrency_limited": (429, "Too many requests are running at once."),
    "key_unknown": (401, "Send a valid API key in X-API-Key or as a bearer token."),
    "key_disabled": (401, "The API key is disabled."),
    "key_revoked": (401, "The API key has been revoked."),
    "key_expired": (401, "The API key has expired."),
    "tenant_suspended": (403, "The account is suspended."),
    "scope_missing": (403, "The API key does not allow this."),
    "unpriced": (403, "This request has no price, so it is not allowed."),
    "unavailable": (503, "The request could not be checked. Try again shortly."),
}


@dataclass(frozen=True)
class HttpRefusal:
    status: int
    headers: dict[str, str]
    problem: dict[str, Any]


def could_be_key(text: str) -> bool:
    """Whether Weir would take this as a key at all. A client's nonsense is a 401, not a 500."""
    return 0 < len(text) <= _MAX_SECRET_LENGTH and not re.search("[\0\ud800-\udfff]", text)


def key_from_headers(headers: Mapping[str, str]) -> str | None:
    """The client's key: `X-API-Key`, else `Authorization: Bearer`."""
    by_name = {name.lower(): value for name, value in headers.items()}
    bearer = re.fullmatch("(?i)bearer +(.+)", by_name.get("authorization", ""))
    key = by_name.get("x-api-key") or (bearer[1] if bearer else "")
    return key if could_be_key(key) else None


def rate_limit_fields(decision: Decision) -> dict[str, str]:
    """A decision's `RateLimit`, `RateLimit-Policy` and `Retry-After`, by lower-case name."""
    overflows = {(limit.owner, limit.overflow_to) for limit in decision.limits}
    chains = (
        _whole_chain(limit, decision.limits)
        for limit in decision.limits
        if (limit.owner, limit.name) not in overflows
        and limit.mode != "shadow"
        and not limit.skipped
    )
    shown = [chain for chain in chains if chain.quota is not None]
    fields = _fields_of(shown, decision.retry_after_ms) if shown else {}
    if sum(map(len, fields.values())) > _MAX_FIELDS_LENGTH:
        tightest = sorted(shown, key=_share_left)[:_ALWAYS_FIT]
        fields = _fields_of(tightest, decision.retry_after_ms)
    if decision.retry_after_ms:
        fields["retry-after"] = str(_seconds(decision.retry_after_ms))
    return fields


def http_refusal(decision: Decision | None = None) -> HttpRefusal:
    """A refused decision, or with none a missing key, as the end client should get it."""
    code = "key_unknown" if decision is None else decision.code
    refusal = plain_refusal(code, *_MEANINGS.get(code, _OVER_A_LIMIT))
    if refusal.status == 401:
        refusal.headers["www-authenticate"] = "Bearer"
    if decision is None:
        return refusal
    refusal.headers.update(rate_limit_fields(decision))
    if above := decision.above_quota:
        unit = "" if above["meter"] == "permits" else f" {above['meter']}"
        refusal.problem["detail"] = (
            f"This request asks for {above['asked']}{unit}, which is more than the whole quota of "
            f"{above['quota']}. What is left is {above['remaining']}."
        )
    if refusal.status == 429:
        violated = [
            _policy_name(limit)
            for limit in decision.limits
            if limit.exceeded and limit.mode != "shadow"
        ]
        refusal.problem.update(type=_QUOTA_EXCEEDED, title="Quota exceeded")
        refusal.problem["violated-policies"] = violated
    return refusal


def plain_refusal(code: str, status: int, detail: str) -> HttpRefusal:
    title = HTTPStatus(status).phrase
    return HttpRefusal(
        status,
        {"content-type": "application/problem+json; charset=utf-8"},
        {"type": "about:blank", "title": title, "status": status, "code": code, "detail": detail},
    )


def _whole_chain(first: LimitStatus, limits: list[LimitStatus]) -> LimitStatus:
    """A budget with those that it overflows into: their sums, and the soonest of their resets."""
    for limit in limits:
        if (limit.owner, limit.name) == (first.owner, first.overflow_to):
            rest = _whole_chain(limit, limits)
            resets = [ms for ms in (first.reset_ms, rest.reset_ms) if ms is not None]
            return replace(
                first,
                quota=None if rest.quota is None else _integer(first.quota) + _integer(rest.quota),
                remaining=_integer(first.remaining) + _integer(rest.remaining),
                reset_ms=min(resets, default=None),
            )
    return first


def _policy_name(limit: LimitStatus) -> str:
    return f"tenant.{limit.name}" if limit.owner == "tenant" else limit.name


def _fields_of(limits: list[LimitStatus], retry_after_ms: int | None) -> dict[str, str]:
    return {
        "ratelimit": ", ".join(_state(limit, retry_after_ms) for limit in limits),
        "ratelimit-policy": ", ".join(map(_policy, limits)),
    }


def _share_left(limit: LimitStatus) -> float:
    return -1 if limit.exceeded else _integer(limit.remaining) / max(limit.quota or 0, 1)


def _policy(limit: LimitStatus) -> str:
    item = f'"{_policy_name(limit)}";q={_integer(limit.quota)}'
    if limit.kind == "concurrency":
        return f'{item};qu="concurrent-requests"'
    if limit.meter != "permits":
        item += f';qu="{limit.meter}"'
    return f"{item};w={_seconds(limit.window_ms)}" if limit.window_ms else item


def _state(limit: LimitStatus, retry_after_ms: int | None) -> str:
    """Draft 10 names the two figures `r` and `t`, draft 12 `a` and `w`."""
    remaining = _integer(limit.remaining)
    item = f'"{_policy_name(limit)}";r={remaining}'
    more_in_ms = limit.reset_ms if limit.next_ms is None else limit.next_ms
    if more_in_ms is None:
        return f"{item};a={remaining}"
    if limit.exceeded and retry_after_ms:
        more_in_ms = min(more_in_ms, retry_after_ms)
    window = _seconds(more_in_ms)
    return f"{item};t={window};a={remaining};w={window}"


def _integer(value: int | None) -> int:
    return min(max(value or 0, 0), _MAX_FIELD_INTEGER)


def _seconds(ms: int) -> int:
    return _integer(-(-ms // 1000))
