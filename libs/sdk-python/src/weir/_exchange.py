"""Tells the holds of `charge_if` how their request was answered."""

from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import AsyncExitStack
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

EXCHANGE = "weir.exchange"

_WEBSOCKET_STATUS = {"websocket.accept": 101, "websocket.close": 403}


class Exchange:
    def __init__(self) -> None:
        self.status: int | None = None
        """None if the request was given up before it had one."""
        self.has_lost_client = False
        self.ending = AsyncExitStack()
        """Closed when the application has returned."""

    def begin_answer(self, status: int | None) -> None:
        if self.status is None and not self.has_lost_client:
            self.status = status


class ChargeIfMiddleware:
    """Shows a response's status to `Quota(charge_if=...)`, which FastAPI does not."""

    def __init__(self, app: Application) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = scope[EXCHANGE] = Exchange()

        async def watched_receive() -> Message:
            message = await receive()
            exchange.has_lost_client |= message["type"].endswith(".disconnect")
            return message

        async def watched_send(message: Message) -> None:
            try:
                await send(message)
            except OSError:
                exchange.has_lost_client = True
                raise
            exchange.begin_answer(message.get("status", _WEBSOCKET_STATUS.get(message["type"])))

        try:
            await self._app(scope, watched_receive, watched_send)
        except Exception:
            exchange.begin_answer(500)
            raise
        finally:
            await exchange.ending.aclose()
