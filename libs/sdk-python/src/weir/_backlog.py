"""Settlements and releases that an outage has kept from Weir. Nothing here sends them."""

import atexit
import logging
import math
import os
import sys
import time
from contextlib import suppress

from ._calls import Call
from ._errors import WeirError
from ._failure import Failure, backoff_seconds
from ._settings import Settings

_MAX_RETRIES = 720
"""About an hour, at the longest backoff."""

_owed: set["Unsent"] = set()
"""This process's settlements that have neither arrived nor been raised by a client's closing."""


class Unsent:
    """One settlement or release, and how much longer it is tried."""

    def __init__(self, call: Call, settings: Settings) -> None:
        self.call = call
        self.settings = settings
        self.is_lost = False
        self._is_settlement = call.verb == "settle"
        self.pid = os.getpid()
        self._retries = 0
        self._deadline = math.inf
        if self._is_settlement:
            _owed.add(self)

    def __str__(self) -> str:
        return f"Weir never confirmed the settlement {self.call.body}"

    def hurry(self) -> None:
        """The program is ending. It does not wait for a release, as the hold lapses by itself."""
        patience = self.settings.shutdown_timeout if self._is_settlement else 0
        self._deadline = min(self._deadline, time.monotonic() + patience)

    def next_pause(self) -> float:
        self._retries += 1
        return max(0, min(backoff_seconds(self._retries - 1), self._deadline - time.monotonic()))

    def ends_with(self, result: object) -> bool:
        """Whether this attempt was the last."""
        if not isinstance(result, Failure):
            _owed.discard(self)
            return True
        has_time = self._retries < _MAX_RETRIES and time.monotonic() < self._deadline
        if has_time and result.is_safe_to_retry(self.call):
            return False
        if self._is_settlement:
            self.report_lost()
        self.settings.on_error(result.error)
        return True

    def report_lost(self) -> None:
        """Not through `on_error`, which may be muted: this is all that is left of the charge."""
        if not self.is_lost:
            self.is_lost = True
            logging.getLogger("weir").error("%s", self)


def _owed_here() -> list[Unsent]:
    return [unsent for unsent in _owed.copy() if unsent.pid == os.getpid()]


def raise_lost(settings: Settings) -> None:
    """Raises if the client with these settings has lost a settlement."""
    lost = [unsent for unsent in _owed_here() if unsent.settings is settings and unsent.is_lost]
    _owed.difference_update(lost)
    if lost:
        raise WeirError("\n".join(map(str, lost)))


@atexit.register
def _fail_if_owed() -> None:
    if not (owed := _owed_here()):
        return
    for unsent in owed:
        unsent.report_lost()
    logging.shutdown()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    os._exit(1)  # The only way to set the status this late.
