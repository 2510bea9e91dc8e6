import asyncio
from asyncio import sleep
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from typing import Any, Self, TypeVar, Unpack

import httpx

from . import _calls
from ._backlog import Unsent, raise_lost
from ._batchers import AsyncBatcher
from ._calls import Call, ChargeFields, CheckFields, Request, ReserveFields
from ._connections import AsyncConnections
from ._cost import IncurredCost
from ._decision import Decision, Labels
from ._errors import RefusedError, WeirError
from ._failure import Failure, backoff_seconds, no_answer, read_answer
from ._pacing import Patience
from ._reservation import Reservation, closing_call
from ._settings import ClientOptions, Settings

Result = TypeVar("Result")


class AsyncWeir:
    """`Weir` for asyncio, in any event loop. Times in arguments are seconds."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        http: httpx.AsyncClient | Callable[[], httpx.AsyncClient] | None = None,
        **options: Unpack[ClientOptions],
    ) -> None:
        self._settings = Settings(url, token, **options)
        self._connections = AsyncConnections(self._settings.url, http)
        self._batcher = AsyncBatcher(self._exchange)
        # Work that outlives its caller. Closing waits for the first, and cancels the second.
        self._finishing: set[asyncio.Task[Any]] = set()
        self._retrying: set[asyncio.Task[Any]] = set()

    async def check(self, *, max_wait: float = 0, **fields: Unpack[CheckFields]) -> Decision:
        """Decides and charges one call. A refusal is returned. Sleep any `wait_ms` yourself."""
        return await self._decide(_calls.check(fields, max_wait))

    async def acquire(self, *, max_wait: float = 60, **fields: Unpack[CheckFields]) -> Decision:
        """Returns when the call may proceed. Raises `RefusedError` once `max_wait` cannot do."""
        decision = await _ask_until_allowed(
            lambda wait: self._decide(_calls.check(fields, wait)), max_wait
        )
        await sleep(decision.wait_ms / 1000)
        return decision

    @asynccontextmanager
    async def reserve(
        self, *, ttl: float = 30, max_wait: float = 0, **fields: Unpack[ReserveFields]
    ) -> AsyncIterator[Reservation]:
        """Holds a cost during the block, then settles at the cost that it set, else as reserved.

        A block that raises or is cancelled before setting a cost releases it. A refusal raises
        `RefusedError`.
        """
        decision = await _ask_until_allowed(
            lambda wait: self._open_hold(_calls.reserve(fields, wait, ttl)), max_wait
        )
        reservation = Reservation(decision)
        if decision.reservation_id is None:
            yield reservation
            return

        keep_alive = self._keep_alive(decision.reservation_id, reservation, ttl)
        keeping_alive = _spawn(keep_alive, self._retrying)
        finished = False
        try:
            await sleep(decision.wait_ms / 1000)
            yield reservation
            finished = True
        finally:
            keeping_alive.cancel()
            call = closing_call(decision.reservation_id, reservation, finished)
            # In a task of its own, because anyio cancels every further await of this one.
            await asyncio.shield(_spawn(self._close_hold(call, finished), self._finishing))
            self._settings.raise_or_report(reservation.cost_error, finished)

    async def open_reservation(
        self, *, ttl: float, max_wait: float = 0, **fields: Unpack[ReserveFields]
    ) -> Decision:
        """Holds a cost until it is settled or released, or `ttl` passes. A refusal is returned."""
        return await self._open_hold(_calls.reserve(fields, max_wait, ttl))

    async def settle(
        self, reservation_id: str, cost: IncurredCost | None = None, *, labels: Labels | None = None
    ) -> Decision:
        """Charges a reservation's true cost. A meter left out is charged as reserved."""
        return await self._call(_calls.settle(reservation_id, cost, labels))

    async def release(self, reservation_id: str, *, keep_buckets: bool = False) -> Decision:
        return await self._call(_calls.release(reservation_id, keep_buckets))

    async def extend(
        self, reservation_id: str, ttl: float, *, cost: IncurredCost | None = None
    ) -> Decision:
        """Keeps a reservation open for `ttl` from now. An expiry may charge the `cost` so far."""
        return await self._call(_calls.extend(reservation_id, ttl, cost))

    async def charge(self, **fields: Unpack[ChargeFields]) -> Decision:
        """Records a cost already incurred, even into debt. Raises unless it was recorded."""
        decision = await self._call(_calls.charge(fields))
        if not decision.allowed:
            raise RefusedError(decision)
        return decision

    async def request(
        self, method: str, path: str, *, params: Mapping[str, Any] | None = None, json: Any = None
    ) -> Any:
        """Calls a management route, and returns its JSON, its CSV or None."""
        return await self._send(_calls.management(method, path, params, json))

    async def aclose(self) -> None:
        """Waits for unsent settlements, raises if one is lost, and closes the connections."""
        await asyncio.gather(*_in_this_loop(self._finishing), return_exceptions=True)
        retrying = _in_this_loop(self._retrying)
        for task in retrying:
            task.cancel()
        await asyncio.gather(*retrying, return_exceptions=True)
        await self._connections.aclose()
        raise_lost(self._settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _exchange(self, request: Request) -> Any:
        try:
            response = await self._connections.send(partial(self._settings.build, request))
        except httpx.RequestError as cause:
            return no_answer(cause, self._settings.url)
        return read_answer(response, self._settings.url)

    async def _attempt(self, call: Call | Request) -> Any:
        if isinstance(call, Request):
            return await self._exchange(call)
        outcome = await self._batcher.attempt(call)
        if call.if_invalid and isinstance(outcome, Failure) and outcome.error.status == 400:
            self._settings.on_error(outcome.error)
            return await self._batcher.attempt(call.if_invalid)
        return outcome

    async def _send(self, call: Call | Request) -> Any:
        for retries in count():
            outcome = await self._attempt(call)
            if not isinstance(outcome, Failure):
                return outcome
            if retries == self._settings.retries or not outcome.is_safe_to_retry(call):
                raise outcome.error
            await sleep(backoff_seconds(retries))

    async def _call(self, call: Call) -> Decision:
        decision: Decision = await self._send(call)
        return decision

    async def _decide(self, call: Call) -> Decision:
        try:
            return await self._call(call)
        except WeirError as error:
            return self._settings.fallback(error)

    async def _open_hold(self, call: Call) -> Decision:
        """The request is never cancelled: a hold whose id went unheard could not be released."""
        asking = _spawn(self._decide(call), self._finishing)
        try:
            return await asyncio.shield(asking)
        except asyncio.CancelledError:
            _spawn(self._release_unwanted(asking), self._finishing)
            raise

    async def _release_unwanted(self, asking: Awaitable[Decision]) -> None:
        try:
            reservation_id = (await asking).reservation_id
        except WeirError as error:
            self._settings.on_error(error)
            return
        if reservation_id is not None:
            await self._close_hold(_calls.release(reservation_id), finished=False)

    async def _keep_alive(self, reservation_id: str, reservation: Reservation, ttl: float) -> None:
        while True:
            await sleep(ttl / 3)
            try:
                await self.extend(reservation_id, ttl, cost=reservation.cost)
            except WeirError as error:
                self._settings.on_error(error)

    async def _close_hold(self, call: Call, finished: bool) -> None:
        try:
            await self._send(call)
        except asyncio.CancelledError:
            await self._retry(Unsent(call, self._settings), is_ending=True)
        except WeirError as error:
            is_outage = error.code == "unavailable"
            if is_outage:
                _spawn(self._retry(Unsent(call, self._settings)), self._retrying)
            self._settings.raise_or_report(error, finished and not is_outage)

    async def _retry(self, unsent: Unsent, is_ending: bool = False) -> None:
        """Being cancelled means that the client or its loop is closing, and both wait for this."""
        while True:
            if is_ending:
                unsent.hurry()
            try:
                await sleep(unsent.next_pause())
                if unsent.ends_with(await self._attempt(unsent.call)):
                    return
            except asyncio.CancelledError:
                is_ending = True


def _in_this_loop(tasks: set[asyncio.Task[Any]]) -> list[asyncio.Task[Any]]:
    return [task for task in tasks.copy() if task.get_loop() is asyncio.get_running_loop()]


async def _ask_until_allowed(
    ask: Callable[[float], Awaitable[Decision]], max_wait: float
) -> Decision:
    patience = Patience(max_wait)
    while not (decision := await ask(patience.queue_seconds)):  # noqa: ASYNC110
        await sleep(patience.pause_after(decision))
    return decision


def _spawn(
    work: Coroutine[Any, Any, Result], running: set[asyncio.Task[Any]]
) -> asyncio.Task[Result]:
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
    return task
