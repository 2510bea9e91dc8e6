import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import count
from time import sleep
from typing import Any, Self, Unpack

import httpx

from . import _calls
from ._backlog import Unsent, raise_lost
from ._batchers import Batcher
from ._calls import Call, ChargeFields, CheckFields, Request, ReserveFields
from ._connections import Connections
from ._cost import IncurredCost
from ._decision import Decision, Labels
from ._errors import RefusedError, WeirError
from ._failure import Failure, backoff_seconds, no_answer, read_answer
from ._pacing import Patience
from ._reservation import Reservation, closing_call
from ._settings import ClientOptions, Settings


class Weir:
    """A client of one Weir, for any thread or forked process. Times in arguments are seconds."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        http: httpx.Client | Callable[[], httpx.Client] | None = None,
        **options: Unpack[ClientOptions],
    ) -> None:
        self._settings = Settings(url, token, **options)
        self._connections = Connections(self._settings.url, http)
        self._batcher = Batcher(self._exchange)
        self._retrying: dict[Unsent, threading.Thread] = {}

    def check(self, *, max_wait: float = 0, **fields: Unpack[CheckFields]) -> Decision:
        """Decides and charges one call. A refusal is returned. Sleep any `wait_ms` yourself."""
        return self._decide(_calls.check(fields, max_wait))

    def acquire(self, *, max_wait: float = 60, **fields: Unpack[CheckFields]) -> Decision:
        """Returns when the call may proceed. Raises `RefusedError` once `max_wait` cannot do."""
        decision = self._ask_until_allowed(lambda wait: _calls.check(fields, wait), max_wait)
        sleep(decision.wait_ms / 1000)
        return decision

    @contextmanager
    def reserve(
        self, *, ttl: float = 30, max_wait: float = 0, **fields: Unpack[ReserveFields]
    ) -> Iterator[Reservation]:
        """Holds a cost during the block, then settles at the cost that it set, else as reserved.

        A block that raises before setting a cost releases it. A refusal raises `RefusedError`.
        """
        decision = self._ask_until_allowed(lambda wait: _calls.reserve(fields, wait, ttl), max_wait)
        reservation = Reservation(decision)
        if decision.reservation_id is None:
            yield reservation
            return

        ended = threading.Event()
        keep_alive = partial(self._keep_alive, decision.reservation_id, reservation, ttl, ended)
        threading.Thread(target=keep_alive, name="weir-reservation", daemon=True).start()
        finished = False
        try:
            sleep(decision.wait_ms / 1000)
            yield reservation
            finished = True
        finally:
            ended.set()
            self._close_hold(closing_call(decision.reservation_id, reservation, finished), finished)
            self._settings.raise_or_report(reservation.cost_error, finished)

    def open_reservation(
        self, *, ttl: float, max_wait: float = 0, **fields: Unpack[ReserveFields]
    ) -> Decision:
        """Holds a cost until it is settled or released, or `ttl` passes. A refusal is returned."""
        return self._decide(_calls.reserve(fields, max_wait, ttl))

    def settle(
        self, reservation_id: str, cost: IncurredCost | None = None, *, labels: Labels | None = None
    ) -> Decision:
        """Charges a reservation's true cost. A meter left out is charged as reserved."""
        return self._call(_calls.settle(reservation_id, cost, labels))

    def release(self, reservation_id: str, *, keep_buckets: bool = False) -> Decision:
        return self._call(_calls.release(reservation_id, keep_buckets))

    def extend(
        self, reservation_id: str, ttl: float, *, cost: IncurredCost | None = None
    ) -> Decision:
        """Keeps a reservation open for `ttl` from now. An expiry may charge the `cost` so far."""
        return self._call(_calls.extend(reservation_id, ttl, cost))

    def charge(self, **fields: Unpack[ChargeFields]) -> Decision:
        """Records a cost already incurred, even into debt. Raises unless it was recorded."""
        decision = self._call(_calls.charge(fields))
        if not decision.allowed:
            raise RefusedError(decision)
        return decision

    def request(
        self, method: str, path: str, *, params: Mapping[str, Any] | None = None, json: Any = None
    ) -> Any:
        """Calls a management route, and returns its JSON, its CSV or None."""
        return self._send(_calls.management(method, path, params, json))

    def close(self) -> None:
        """Waits for unsent settlements, raises if one is lost, and closes the connections."""
        retrying = self._retrying.copy()
        for unsent in retrying:
            unsent.hurry()
        for thread in filter(threading.Thread.is_alive, retrying.values()):
            thread.join()
        self._connections.close()
        raise_lost(self._settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exchange(self, request: Request) -> Any:
        try:
            response = self._connections.send(partial(self._settings.build, request))
        except httpx.RequestError as cause:
            return no_answer(cause, self._settings.url)
        return read_answer(response, self._settings.url)

    def _attempt(self, call: Call | Request) -> Any:
        if isinstance(call, Request):
            return self._exchange(call)
        outcome = self._batcher.attempt(call)
        if call.if_invalid and isinstance(outcome, Failure) and outcome.error.status == 400:
            self._settings.on_error(outcome.error)
            return self._batcher.attempt(call.if_invalid)
        return outcome

    def _send(self, call: Call | Request) -> Any:
        for retries in count():
            outcome = self._attempt(call)
            if not isinstance(outcome, Failure):
                return outcome
            if retries == self._settings.retries or not outcome.is_safe_to_retry(call):
                raise outcome.error
            sleep(backoff_seconds(retries))

    def _call(self, call: Call) -> Decision:
        decision: Decision = self._send(call)
        return decision

    def _decide(self, call: Call) -> Decision:
        try:
            return self._call(call)
        except WeirError as error:
            return self._settings.fallback(error)

    def _ask_until_allowed(self, call_for: Callable[[float], Call], max_wait: float) -> Decision:
        patience = Patience(max_wait)
        while not (decision := self._decide(call_for(patience.queue_seconds))):
            sleep(patience.pause_after(decision))
        return decision

    def _keep_alive(
        self, reservation_id: str, reservation: Reservation, ttl: float, ended: threading.Event
    ) -> None:
        while not ended.wait(ttl / 3):
            try:
                self.extend(reservation_id, ttl, cost=reservation.cost)
            except WeirError as error:
                if not ended.is_set():
                    self._settings.on_error(error)

    def _close_hold(self, call: Call, finished: bool) -> None:
        try:
            self._send(call)
        except WeirError as error:
            is_outage = error.code == "unavailable"
            if is_outage:
                unsent = Unsent(call, self._settings)
                # Not a daemon, so that the process waits for it.
                thread = threading.Thread(
                    target=self._retry, args=[unsent], name="weir-settlement", daemon=False
                )
                self._retrying[unsent] = thread
                thread.start()
            self._settings.raise_or_report(error, finished and not is_outage)

    def _retry(self, unsent: Unsent) -> None:
        try:
            while True:
                if not threading.main_thread().is_alive():
                    unsent.hurry()
                sleep(unsent.next_pause())
                if unsent.ends_with(self._attempt(unsent.call)):
                    return
        finally:
            self._retrying.pop(unsent, None)
