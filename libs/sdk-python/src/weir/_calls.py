"""The requests that both clients send. Nothing here does I/O."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Required, TypedDict
from uuid import uuid4

from ._cost import IncurredCost, rounded_up
from ._decision import Cost, Labels, SentAsText

MAX_QUEUE_SECONDS = 60


class Subject(TypedDict, total=False):
    """Whose limits apply. Give exactly one."""

    key: str | None
    key_id: str | None
    tenant_id: str | None


class CheckFields(Subject, total=False):
    cost: Cost | None
    scope: str | None
    labels: Labels | None
    idempotency_key: str | None


class ReserveFields(CheckFields, total=False):
    on_expiry: Literal["release", "charge"] | None


class ChargeFields(Subject, total=False):
    cost: Required[IncurredCost]
    labels: Labels | None
    idempotency_key: str | None


_WIRE_NAMES = {
    "key": "key",
    "key_id": "keyId",
    "tenant_id": "tenantId",
    "cost": "cost",
    "scope": "scope",
    "labels": "labels",
    "idempotency_key": "idempotencyKey",
    "on_expiry": "onExpiry",
}


@dataclass(frozen=True, repr=False)  # The body may hold a key.
class Request:
    method: str
    path: str
    content: str | None
    params: Mapping[str, Any] | None = None
    repeatable: bool = False
    """Doing it twice is the same as doing it once."""
    decides: bool = False
    bearer: str | None = None
    """In place of the access token."""


class Call:
    """A call for a decision, which may share its request with others."""

    def __init__(self, verb: str, body: dict[str, Any]) -> None:
        self.verb = verb
        self.body = body
        self.is_check = verb == "check"
        self.repeatable = not self.is_check or "idempotencyKey" in body
        self.json = to_json(body if self.is_check else {verb: body})
        """Made at once, so that a value which cannot be sent fails only its own caller."""
        self.if_invalid: Call | None = None
        """What to send in its place if Weir rejects it."""


def check(fields: CheckFields, max_wait: float) -> Call:
    return Call("check", _body(fields, max_wait))


def reserve(fields: ReserveFields, max_wait: float, ttl: float) -> Call:
    body = {"idempotencyKey": str(uuid4()), "ttlMs": _ms(ttl), **_body(fields, max_wait)}
    return Call("reserve", body)


def charge(fields: ChargeFields) -> Call:
    body = _body({**fields, "cost": rounded_up(fields.get("cost"))})
    return Call("charge", {"idempotencyKey": str(uuid4()), **body})


def extend(reservation_id: str, ttl: float, cost: IncurredCost | None) -> Call:
    body = _body({"cost": rounded_up(cost)})
    return Call("extend", {"id": reservation_id, "ttlMs": _ms(ttl), **body})


def settle(reservation_id: str, cost: IncurredCost | None, labels: Labels | None = None) -> Call:
    body = _body({"cost": rounded_up(cost), "labels": labels or None})
    return Call("settle", {"id": reservation_id, **body})


def release(reservation_id: str, keep_buckets: bool = False) -> Call:
    body = {"keepBuckets": True} if keep_buckets else {}
    return Call("release", {"id": reservation_id, **body})


def own_balance(key: str) -> Request:
    return Request("GET", "/v1/me", None, repeatable=True, decides=True, bearer=key)


def management(method: str, path: str, params: Mapping[str, Any] | None, body: Any) -> Request:
    if not path.startswith("/"):
        raise ValueError(f"The path must be like /v1/keys, not {path!r}")
    method = method.upper()
    repeatable = method == "GET" or (isinstance(body, Mapping) and bool(body.get("idempotencyKey")))
    given = {name: value for name, value in (params or {}).items() if value is not None}
    content = None if body is None else to_json(body)
    return Request(method, path, content, given or None, repeatable)


def _as_json(value: object) -> str | dict[str, Any]:
    if isinstance(value, SentAsText):
        return str(value)
    if not isinstance(value, Mapping):
        raise TypeError(f"A {type(value).__name__} cannot be sent to Weir")
    return dict(value)


to_json = json.JSONEncoder(default=_as_json, separators=(",", ":")).encode


def _body(fields: Mapping[str, object], max_wait: float = 0) -> dict[str, Any]:
    if unknown := fields.keys() - _WIRE_NAMES.keys():
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
    body = {_WIRE_NAMES[name]: value for name, value in fields.items() if value is not None}
    if max_wait:
        body["maxWaitMs"] = _ms(max_wait)
    return body


def _ms(seconds: float) -> int:
    return math.ceil(round(seconds * 1000, 3))
