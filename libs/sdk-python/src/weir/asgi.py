"""Middleware for any ASGI application."""

import asyncio
import json
import traceback
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Unpack

from ._admission import MAX_READ_AHEAD_BYTES, Admission, QuotaOptions
from ._async_client import AsyncWeir
from ._exchange import Application, ChargeIfMiddleware, Message, Receive, Scope, Send
from ._http import HttpRefusal, rate_limit_fields

__all__ = ["QuotaMiddleware"]

_MESSAGES_WITH_HEADERS = (
    "http.response.start",
    "websocket.accept",
    "websocket.http.response.start",
)


class QuotaMiddleware:
    """Answers a refusal itself, and otherwise puts the decision in `scope["state"]["weir"]`.

    An option's function gets the ASGI scope. Paths in `exempt`, written as the application's
    routes are, are open to anyone.
    """

    def __init__(
        self,
        app: Application,
        weir: AsyncWeir,
        *,
        exempt: Collection[str] = (),
        **options: Unpack[QuotaOptions[Scope]],
    ) -> None:
        self._app = app
        self._protected: Application = self._admit
        if "charge_if" in options:
            self._protected = ChargeIfMiddleware(self._admit)
        self._set_up_error: Exception | None = None
        try:
            self._exempt = _paths_of(exempt)
            self._admission = Admission[Scope](weir, options)
        except (TypeError, ValueError) as error:
            if not _is_built_by_starlette():
                raise
            self._set_up_error = error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._set_up_error:
            if scope["type"] == "lifespan":
                await receive()
                message = f"QuotaMiddleware: {self._set_up_error}"
                await send({"type": "lifespan.startup.failed", "message": message})
            raise self._set_up_error
        if scope["type"] == "lifespan" or _route_path(scope) in self._exempt:
            return await self._app(scope, receive, send)
        return await self._protected(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        verdict = await self._admission.decide(scope, scope)
        if isinstance(verdict, HttpRefusal):
            return await _refuse(scope, send, verdict)
        if verdict.wait_ms:
            replay = await _wait_unless_abandoned(receive, self._admission.seconds_to_wait(verdict))
            if replay is None:
                return None
            receive = replay

        async def send_with_fields(message: Message) -> None:
            if message["type"] in _MESSAGES_WITH_HEADERS:
                fields = _encoded(rate_limit_fields(verdict))
                message = {**message, "headers": [*message.get("headers", ()), *fields]}
            await send(message)

        scope.setdefault("state", {})["weir"] = verdict
        return await self._app(scope, receive, send_with_fields)


def _paths_of(exempt: Collection[str]) -> frozenset[str]:
    paths = frozenset(exempt)
    if isinstance(exempt, str) or not all(isinstance(p, str) and p[:1] == "/" for p in paths):
        raise TypeError(f"exempt must be a list of paths, such as ['/healthz'], not {exempt!r}")
    return paths


def _is_built_by_starlette() -> bool:
    """`add_middleware` builds at the first event, the lifespan's. A server takes an exception there
    to mean that lifespans are not supported, and starts all the same.
    """
    frames = traceback.walk_stack(None)
    return any(frame.f_code.co_name == "build_middleware_stack" for frame, _ in frames)


def _route_path(scope: Scope) -> str:
    """The path that routes are matched against. Servers put `root_path` before it."""
    path: str = scope["path"]
    root_path = scope.get("root_path", "")
    return path.removeprefix(root_path) if path.startswith(f"{root_path}/") else path


async def _wait_unless_abandoned(receive: Receive, seconds: float) -> Receive | None:
    """None if the client left. Otherwise a `receive` that starts with what was read meanwhile."""
    read: deque[Message] = deque()
    size = 0
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while size <= MAX_READ_AHEAD_BYTES:
                message = await receive()
                if message["type"].endswith(".disconnect"):
                    return None
                read.append(message)
                size += len(message.get("body", b""))
            await asyncio.sleep(seconds)

    async def replay() -> Message:
        return read.popleft() if read else await receive()

    return replay


async def _refuse(scope: Scope, send: Send, refusal: HttpRefusal) -> None:
    kind = "http.response" if scope["type"] == "http" else "websocket.http.response"
    if scope["type"] == "websocket" and kind not in scope.get("extensions", {}):
        return await send({"type": "websocket.close"})
    body = json.dumps(refusal.problem).encode()
    headers = _encoded({**refusal.headers, "content-length": str(len(body))})
    await send({"type": f"{kind}.start", "status": refusal.status, "headers": headers})
    return await send({"type": f"{kind}.body", "body": body})


def _encoded(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]
