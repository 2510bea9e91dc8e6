"""One call's reservation, which outlives each of the hooks that hear of the call."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

from .._async_client import AsyncWeir
from .._calls import CheckFields
from .._errors import RefusedError, WeirError
from . import _tokens

_GRACE_SECONDS = 5
"""How long after a request's end LiteLLM may take to tell its usage."""


class _NothingUsed(Exception):
    """Leaves a reservation's block so that it is released."""


class ModelCall:
    """Is settled when LiteLLM tells how it ended, else shortly after its request is over."""

    def __init__(self, weir: AsyncWeir, fields: CheckFields, data: Mapping[str, Any]) -> None:
        self._weir = weir
        self._fields = fields
        self._prompt_tokens = _tokens.prompt_estimate(data)
        self._log = data["litellm_logging_obj"]
        self._block = AsyncExitStack()
        self._streamed_size = 0
        self._usage: Mapping[str, Any] = {}
        self._has_failed = False
        self._ended = asyncio.Event()
        self._over = asyncio.Event()
        self._running = 1
        """The request's task, and its stream, which may outlast it."""

    async def reserve(self, output_tokens: int, ttl: float) -> None:
        most = _tokens.meters(self._prompt_tokens, output_tokens)
        fields: CheckFields = {**self._fields, "cost": most}
        reserving = self._weir.reserve(**fields, ttl=ttl, on_expiry="charge")
        self.reservation = await self._block.enter_async_context(reserving)

    async def supervise(self) -> None:
        """Closes the reservation once the call has ended. Returns when no hook is due."""
        try:
            with suppress(_NothingUsed):
                async with self._block:
                    # A proxy that is stopping must not make the call free.
                    with suppress(asyncio.CancelledError):
                        await self._ended.wait()
                    was_sent = self._log.model_call_details.get("first_api_call_start_time")
                    if self.reservation.cost is None and (self._has_failed or not was_sent):
                        raise _NothingUsed
                    await self._tell_parts_apart()
        except WeirError as error:
            self._weir._settings.on_error(error)
        if self._ended.is_set():
            await self._over.wait()

    def leave(self) -> None:
        self._running -= 1
        if self._running == 0:
            for event in (self._ended, self._over):
                asyncio.get_running_loop().call_later(_GRACE_SECONDS, event.set)

    @contextmanager
    def streaming(self) -> Iterator[None]:
        self._running += 1
        try:
            yield
        except (asyncio.CancelledError, GeneratorExit):
            # A client that leaves before the first token has still had its prompt read.
            self._charge_so_far()
            raise
        finally:
            self.leave()

    def count(self, chunk: object) -> None:
        self._streamed_size += _tokens.streamed_size(chunk)
        self._charge_so_far()

    def succeed(self, record: Mapping[str, Any]) -> None:
        if self._ended.is_set():
            return
        usage = record["metadata"].get("usage_object") or {}
        if record.get("cache_hit"):
            self.reservation.set_cost(_tokens.meters(0, 0))
        elif (cost := _tokens.reported(usage))["tokens"]:
            self._usage = usage
            self.reservation.set_cost(cost)
        if model := record.get("model_group"):
            self.reservation.set_labels({"model": model})
        self._ended.set()

    def fail(self, has_read_prompt: bool) -> None:
        # A guardrail may fail a call that the model has answered. Its usage is then on its way.
        if getattr(self._log, "async_success_log_enqueued", False):
            return
        if has_read_prompt:
            self._charge_so_far()
        self._has_failed = True
        self._ended.set()

    def _charge_so_far(self) -> None:
        if not self._ended.is_set():
            output = _tokens.tokens_in(self._streamed_size)
            self.reservation.set_cost(_tokens.meters(self._prompt_tokens, output))

    async def _tell_parts_apart(self) -> None:
        """Cached and reasoning tokens would be free in a meter that the price has no rate for."""
        cost = _tokens.reported(self._usage)
        for meter, count in _tokens.parts_of(self._usage).items():
            if await self._has_rate(meter):
                cost = _tokens.with_part(cost, meter, count)
                self.reservation.set_cost(cost)

    async def _has_rate(self, meter: str) -> bool:
        """A charge of nothing is not counted as a call, and tells whether it was priced."""
        labels = {**(self._fields["labels"] or {}), **self.reservation.labels}
        nothing: Any = {**self._fields, "labels": labels, "cost": {meter: 0}}
        try:
            return (await self._weir.charge(**nothing)).priced is not None
        except (WeirError, RefusedError):  # The settlement meets the same, and reports it.
            return False
