"""A dependency that protects a FastAPI route."""

import inspect
from asyncio import sleep
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Unpack, cast

from fastapi import HTTPException, Request, Response, WebSocketException, status
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect, HTTPConnection

from ._admission import MAX_READ_AHEAD_BYTES, Admission, QuotaOptions
from ._async_client import AsyncWeir
from ._decision import Decision
from ._errors import RefusedError
from ._exchange import ChargeIfMiddleware
from ._http import HttpRefusal, http_refusal, rate_limit_fields

__all__ = ["ChargeIfMiddleware", "Quota", "QuotaRefused", "exception_handlers"]

_CLIENT_CLOSED_REQUEST = 499
_FIELDS = "weir.rate_limit_fields"


class QuotaRefused(HTTPException):
    """Has the right status and headers by itself, and with `exception_handlers` the right body."""

    def __init__(self, refusal: HttpRefusal) -> None:
        super().__init__(refusal.status, refusal.problem, refusal.headers)
        self.refusal = refusal


class Quota:
    """For `Depends`: gives the decision, or refuses.

    An option's function gets the request, or on a WebSocket's route the WebSocket.
    `charge_if` needs `app.add_middleware(ChargeIfMiddleware)`.
    """

    def __init__(self, weir: AsyncWeir, **options: Unpack[QuotaOptions[Request]]) -> None:
        self._admission = Admission[Request](weir, options)

    async def __call__(self, connection: HTTPConnection, response: Response) -> Decision:
        verdict = await self._admission.decide(cast(Request, connection), connection.scope)
        if isinstance(verdict, HttpRefusal):
            extensions = connection.scope.get("extensions") or {}
            if isinstance(connection, Request) or "websocket.http.response" in extensions:
                raise QuotaRefused(verdict)
            raise WebSocketException(status.WS_1008_POLICY_VIOLATION, verdict.problem["code"])
        if verdict.wait_ms:
            await sleep(self._admission.seconds_to_wait(verdict))
            if isinstance(connection, Request) and await _is_abandoned(connection):
                raise HTTPException(_CLIENT_CLOSED_REQUEST, "The request has ended")
        fields = connection.scope[_FIELDS] = rate_limit_fields(verdict)
        response.headers.update(fields)
        _add_fields_to_errors(connection)
        return verdict


class _WithFields:
    """An exception handler whose response also has the request's `RateLimit` headers."""

    def __init__(self, handler: Callable[..., Any]) -> None:
        self._handler = handler

    async def __call__(self, connection: HTTPConnection, error: Exception) -> Any:
        if inspect.iscoroutinefunction(self._handler):
            response = self._handler(connection, error)
        else:
            response = await run_in_threadpool(self._handler, connection, error)
        response = await response if inspect.isawaitable(response) else response
        if response is not None and "ratelimit" not in response.headers:
            response.headers.update(connection.scope.get(_FIELDS, {}))
        return response


def _add_fields_to_errors(connection: HTTPConnection) -> None:
    """FastAPI drops a dependency's headers when the route raises, as for a 404 or a 422."""
    for handlers in connection.scope.get("starlette.exception_handlers", ()):
        for cause, handler in handlers.items():
            if not isinstance(handler, _WithFields):
                handlers[cause] = _WithFields(handler)


async def _is_abandoned(request: Request) -> bool:
    length = int(request.headers.get("content-length", 0))
    if length > MAX_READ_AHEAD_BYTES or "transfer-encoding" in request.headers:
        return False
    try:
        # Kept for the handler, as `is_disconnected` would drop it. A form's has been read already.
        with suppress(RuntimeError):
            await request.body()
    except ClientDisconnect:
        return True
    return await request.is_disconnected()


async def _answer(_: Request, error: QuotaRefused | RefusedError) -> Response:
    refusal = error.refusal if isinstance(error, QuotaRefused) else http_refusal(error.decision)
    return JSONResponse(refusal.problem, refusal.status, refusal.headers)


exception_handlers: dict[
    int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]
] = {QuotaRefused: _answer, RefusedError: _answer}
"""For `FastAPI(exception_handlers=...)`: answers any refusal as `application/problem+json`."""
