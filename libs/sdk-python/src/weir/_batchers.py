"""Sends concurrent calls in shared requests.

While two requests are out, further calls gather for the next. So batches grow with the load, and
no timer delays a lone call.
"""

import asyncio
import os
import threading
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ._batch_format import Batch, Outcome, Pending, deliver, request_for
from ._calls import Call, Request
from ._decision import Decision

_MAX_IN_FLIGHT = 2
_MAX_BATCH_SIZE = 1000
_MAX_BATCH_BYTES = 1_000_000


class _Queue:
    def __init__(self) -> None:
        self.waiting: deque[Pending] = deque()
        self.in_flight = 0

    def take_due(self) -> Batch:
        """The next batch, which then counts as in flight. It is empty if none is due."""
        # A full batch gains nothing by waiting, and a stalled Weir must not make the queue grow.
        if self.in_flight >= _MAX_IN_FLIGHT and len(self.waiting) < _MAX_BATCH_SIZE:
            return []
        batch: Batch = []
        size = 0
        while self.waiting and len(batch) < _MAX_BATCH_SIZE:
            size += len(self.waiting[0].call.json) + 1
            if batch and size > _MAX_BATCH_BYTES:
                break
            if (pending := self.waiting.popleft()).is_wanted:
                batch.append(pending)
        self.in_flight += bool(batch)
        return batch


def _to_send(batch: Batch) -> Batch:
    for pending in batch:
        pending.is_sent = pending.is_wanted
    return [pending for pending in batch if pending.is_sent]


class _ThreadQueue(_Queue):
    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.Lock()


class Batcher:
    """For threads. A forked process has its own queues, and so never sends its parent's calls."""

    def __init__(self, send: Callable[[Request], Any]) -> None:
        self._send = send
        self._queues: dict[tuple[int, bool], _ThreadQueue] = {}

    def attempt(self, call: Call) -> Outcome:
        place = (os.getpid(), call.is_check)
        queue = self._queues.get(place) or self._queues.setdefault(place, _ThreadQueue())
        pending = Pending(call, threading.Event())
        try:
            with queue.lock:
                queue.waiting.append(pending)
                batch = queue.take_due()
            if batch == [pending]:
                self._post(queue, batch)
            elif batch:
                self._post_apart(queue, batch)
            pending.ended.wait()
        finally:
            pending.is_given_up = True
        return pending.result()

    def _post_apart(self, queue: _ThreadQueue, batch: Batch) -> None:
        """In a thread of its own, so that interrupting one caller does not fail the others."""
        poster = threading.Thread(
            target=self._post, args=[queue, batch], name="weir-batch", daemon=True
        )
        try:
            poster.start()
        except RuntimeError:  # No thread can be had, as when the interpreter is ending.
            self._post(queue, batch)

    def _post(self, queue: _ThreadQueue, batch: Batch) -> None:
        try:
            parts = [batch]
            while parts:
                if part := _to_send(parts.pop()):
                    parts += deliver(part, self._send(request_for(part)))
        except BaseException as error:
            for pending in batch:
                pending.end(error)
        finally:
            with queue.lock:
                queue.in_flight -= 1
                due = list(iter(queue.take_due, []))
            for following in due:
                self._post_apart(queue, following)


class _LoopQueue(_Queue):
    def __init__(self) -> None:
        super().__init__()
        self.is_flush_due = False
        self.posters: dict[asyncio.Task[None], Batch] = {}


_Place = tuple[int, asyncio.AbstractEventLoop, bool]


class AsyncBatcher:
    """For tasks. Each event loop of each process has its own queues, while it has calls."""

    def __init__(self, send: Callable[[Request], Awaitable[Any]]) -> None:
        self._send = send
        self._queues: dict[_Place, _LoopQueue] = defaultdict(_LoopQueue)

    async def attempt(self, call: Call) -> Outcome:
        place = (os.getpid(), asyncio.get_running_loop(), call.is_check)
        queue = self._queues[place]
        pending = Pending(call, asyncio.Event())
        queue.waiting.append(pending)
        self._flush_soon(place)
        try:
            await pending.ended.wait()
        except asyncio.CancelledError as cancellation:
            await _give_up(pending, queue, cancellation)
        return pending.result()

    def _flush_soon(self, place: _Place) -> None:
        queue = self._queues[place]
        if not queue.is_flush_due:
            queue.is_flush_due = True
            asyncio.get_running_loop().call_soon(self._flush, place)

    def _flush(self, place: _Place) -> None:
        queue = self._queues[place]
        queue.is_flush_due = False
        while batch := queue.take_due():
            poster = asyncio.create_task(self._post(batch))
            queue.posters[poster] = batch
            poster.add_done_callback(partial(self._posted, place))
        if not queue.in_flight:
            del self._queues[place]

    async def _post(self, batch: Batch) -> None:
        parts = [batch]
        while parts:
            if part := _to_send(parts.pop()):
                parts += deliver(part, await self._send(request_for(part)))

    def _posted(self, place: _Place, poster: asyncio.Task[None]) -> None:
        queue = self._queues[place]
        queue.in_flight -= 1
        error = None if poster.cancelled() else poster.exception()
        for pending in queue.posters.pop(poster):
            if pending.outcome is None:
                pending.end(error or asyncio.CancelledError())
        self._flush_soon(place)


async def _give_up(
    pending: Pending, queue: _LoopQueue, cancellation: asyncio.CancelledError
) -> None:
    """Raises the cancellation, unless the call is charged all the same.

    Weir rolls a check back only if its connection closes, and others may need that connection.
    Then the caller gets its decision, and is cancelled at its next `await`.
    """
    task = asyncio.current_task()
    assert task is not None
    cancellations = task.cancelling()
    pending.is_given_up = True
    for poster, batch in queue.posters.items():
        if pending.is_sent and pending in batch:
            if not any(other.is_wanted for other in batch):
                poster.cancel()
            while pending.outcome is None:
                with suppress(asyncio.CancelledError):
                    await pending.ended.wait()
            break
    if not (isinstance(pending.outcome, Decision) and pending.outcome.allowed):
        raise cancellation

    def cancel_again() -> None:
        # Not if it was withdrawn meanwhile, as `asyncio.timeout` does when its block ends.
        if task.cancelling() >= cancellations:
            task.uncancel()
            task.cancel(*cancellation.args)

    task.get_loop().call_soon(cancel_again)
