"""The requests that both clients send. Nothing here does I/O."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Required, TypedDict
from urllib.parse import quote
from uuid import uuid4

from ._cost import IncurredCost, rounded_up
from ._decision import Cost, Labels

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
}


@dataclass(frozen=True, repr=False)  # The body may hold a key.
class Call:
    method: str
    path: str
    body: Any = None
    params: Mapping[str, Any] | None = None
    repeatable: bool = True
    """Doing it twice is the same as doing it once."""
    decides: bool = True

    @property
    def settles(self) -> bool:
        return self.decides and self.path.endswith("/settle")


def check(fields: CheckFields, max_wait: float) -> Call:
    body = _body(fields, max_wait)
    return Call("POST", "/v1/check", body, repeatable="idempotencyKey" in body)


def reserve(fields: CheckFields, max_wait: float, ttl: float) -> Call:
    body = {"idempotencyKey": str(uuid4()), "ttlMs": _ms(ttl), **_body(fields, max_wait)}
    return Call("POST", "/v1/reservations", body)


def charge(fields: ChargeFields) -> Call:
    body = _body({**fields, "cost": rounded_up(fields.get("cost"))})
    return Call("POST", "/v1/charges", {"idempotencyKey": str(uuid4()), **body})


def extend(reservation_id: str, ttl: float) -> Call:
    return _on_reservation(reservation_id, "extend", {"ttlMs": _ms(ttl)})


def settle(reservation_id: str, cost: Cost | None) -> Call:
    return _on_reservation(reservation_id, "settle", {} if cost is None else {"cost": cost})


def release(reservation_id: str) -> Call:
    return _on_reservation(reservation_id, "release", {})


def management(method: str, path: str, params: Mapping[str, Any] | None, body: Any) -> Call:
    if not path.startswith("/"):
        raise ValueError(f"The path must be like /v1/keys, not {path!r}")
    method = method.upper()
    repeatable = method == "GET" or (isinstance(body, Mapping) and bool(body.get("idempotencyKey")))
    given = {name: value for name, value in (params or {}).items() if value is not None}
    return Call(method, path, body, given or None, repeatable, decides=False)


def _on_reservation(reservation_id: str, verb: str, body: dict[str, Any]) -> Call:
    return Call("POST", f"/v1/reservations/{quote(reservation_id, safe='')}/{verb}", body)


def _body(fields: Mapping[str, object], max_wait: float = 0) -> dict[str, Any]:
    if unknown := fields.keys() - _WIRE_NAMES.keys():
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
    body = {_WIRE_NAMES[name]: value for name, value in fields.items() if value is not None}
    if max_wait:
        body["maxWaitMs"] = _ms(max_wait)
    return body


def _ms(seconds: float) -> int:
    return math.ceil(round(seconds * 1000, 3))
