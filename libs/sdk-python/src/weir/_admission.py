"""Decides one HTTP request, whatever the framework."""

import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from typing import Any, Generic, TypedDict, TypeVar

from ._async_client import AsyncWeir
from ._calls import MAX_QUEUE_SECONDS, CheckFields, Subject
from ._cost import IDENTIFIER, MAX_AMOUNT, MAX_METERS, is_cost, is_map_of
from ._decision import Cost, Decision, Labels, SentAsText
from ._errors import RefusedError, WeirError
from ._exchange import EXCHANGE, Exchange
from ._http import HttpRefusal, could_be_key, http_refusal, key_from_headers, plain_refusal

Request = TypeVar("Request")
Value = TypeVar("Value")
FromRequest = Callable[[Request], Value | Awaitable[Value]]

MAX_READ_AHEAD_BYTES = 65_536
"""A client's leaving is heard only after its body. Past this much, it goes unnoticed."""

_MAX_LABELS = 8
_MAX_LABEL_LENGTH = 256
_MAX_LABEL_INTEGER = 2**53 - 1
_MAX_SCOPE_LENGTH = 200
_PREFLIGHT_DETAIL = (
    "This is a CORS preflight, which never has a key. "
    "Answer it in CORS middleware that comes before Weir's."
)


class QuotaOptions(TypedDict, Generic[Request], total=False):
    cost: Cost | FromRequest[Request, Cost]
    scope: str | FromRequest[Request, str]
    labels: Labels | FromRequest[Request, Labels]
    max_wait: float
    charge_if: Callable[[int], bool | Awaitable[bool]]
    identify: FromRequest[Request, str | Subject | None]


def _is_label_value(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= _MAX_LABEL_LENGTH
    return isinstance(value, SentAsText | None) or (
        type(value) is int and abs(value) <= _MAX_LABEL_INTEGER
    )


def _is_scope(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= _MAX_SCOPE_LENGTH


_RULES: dict[str, tuple[str, Callable[[Any], object]]] = {
    "cost": (
        f"a whole number from 0 to {MAX_AMOUNT:,}, up to {MAX_METERS} such numbers by meter, "
        "or a function of the request",
        lambda cost: callable(cost) or is_cost(cost),
    ),
    "scope": (
        f"one scope's name of up to {_MAX_SCOPE_LENGTH} characters, or a function of the request",
        lambda scope: callable(scope) or _is_scope(scope),
    ),
    "labels": (
        f"up to {_MAX_LABELS} integers or strings of up to {_MAX_LABEL_LENGTH} characters by name, "
        "or a function of the request",
        lambda labels: callable(labels) or is_map_of(labels, _MAX_LABELS, _is_label_value),
    ),
    "max_wait": (
        f"from 0 to {MAX_QUEUE_SECONDS} seconds",
        lambda wait: isinstance(wait, int | float) and 0 <= wait <= MAX_QUEUE_SECONDS,
    ),
    "charge_if": ("a function of the response's status", callable),
    "identify": ("a function of the request", callable),
}


class Admission(Generic[Request]):
    def __init__(self, weir: AsyncWeir, options: QuotaOptions[Request]) -> None:
        if not isinstance(weir, AsyncWeir):
            raise TypeError("The client must be an AsyncWeir")
        for name, value in options.items():
            if name not in _RULES:
                raise TypeError(f"There is no option {name!r}. The options are {', '.join(_RULES)}")
            wanted, accepts = _RULES[name]
            if not accepts(value):
                raise ValueError(f"{name} must be {wanted}")
        self._weir = weir
        self._options = options

    async def decide(self, request: Request, scope: Mapping[str, Any]) -> Decision | HttpRefusal:
        """An allowed decision, whose `seconds_to_wait` are to be slept, or the answer to send."""
        headers = _headers_of(scope)
        if "identify" in self._options:
            subject = _subject_of(await self._option("identify", request))
        else:
            subject = _subject_of(key_from_headers(headers))
        if not subject:
            return _unidentified(scope.get("method"), headers)

        max_wait = self._options.get("max_wait", 0)
        try:
            fields: CheckFields = {
                **subject,
                "idempotency_key": None,
                "cost": await self._option("cost", request),
                "scope": await self._option("scope", request),
                "labels": await self._option("labels", request),
            }
            if "charge_if" in self._options:
                decision = await self._hold(scope.get(EXCHANGE), fields, max_wait)
            else:
                decision = await self._weir.check(**fields, max_wait=max_wait)
        except WeirError as error:
            # A label's value comes from the client, and so a bad one is a 400.
            paths = [fault["path"] for fault in error.errors]
            if paths and all(re.fullmatch(rf"labels\.{IDENTIFIER}", path) for path in paths):
                return plain_refusal("invalid_request", 400, str(error))
            raise
        return decision if decision.allowed else http_refusal(decision)

    def seconds_to_wait(self, decision: Decision) -> float:
        """A hold has slept already."""
        return 0 if decision.reservation_id else decision.wait_ms / 1000

    async def _hold(
        self, exchange: Exchange | None, fields: CheckFields, max_wait: float
    ) -> Decision:
        if exchange is None:
            raise RuntimeError(
                "charge_if needs app.add_middleware(weir.fastapi.ChargeIfMiddleware)"
            )
        # Not on the exchange's stack itself, where an error of `charge_if` would release it.
        holding = AsyncExitStack()
        try:
            reservation = await holding.enter_async_context(
                self._weir.reserve(**fields, max_wait=max_wait)
            )
        except RefusedError as refusal:
            return refusal.decision

        async def finish() -> None:
            try:
                if exchange.status is not None:
                    is_charged = self._options["charge_if"](exchange.status)
                    reservation.is_waived = not await _awaited(is_charged)
            finally:
                await holding.aclose()

        exchange.ending.push_async_callback(finish)
        return reservation.decision

    async def _option(self, name: str, request: Request) -> Any:
        option = self._options.get(name)
        return await _awaited(option(request) if callable(option) else option)


async def _awaited(value: object) -> Any:
    return await value if inspect.isawaitable(value) else value


def _headers_of(scope: Mapping[str, Any]) -> dict[str, str]:
    """A repeated header is joined, so that one key cannot pay while a handler reads another."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def _subject_of(identity: str | Subject | None) -> Subject:
    if isinstance(identity, str):
        return {"key": identity} if could_be_key(identity) else {}
    # Only these fields, in case the mapping was parsed from the request and names a cost too.
    given = identity or {}
    subject = Subject(
        key=given.get("key"), key_id=given.get("key_id"), tenant_id=given.get("tenant_id")
    )
    return subject if any(subject.values()) else {}


def _unidentified(method: str | None, headers: Mapping[str, str]) -> HttpRefusal:
    refusal = http_refusal()
    if method == "OPTIONS" and "origin" in headers and "access-control-request-method" in headers:
        refusal.problem["detail"] = _PREFLIGHT_DETAIL
    return refusal
