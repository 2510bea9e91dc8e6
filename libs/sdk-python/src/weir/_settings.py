import logging
import math
import os
import re
import time
from collections.abc import Callable
from typing import Literal, TypedDict

import httpx

from ._calls import Request
from ._decision import Decision
from ._errors import WeirError

_WARNING_INTERVAL_SECONDS = 60


class ClientOptions(TypedDict, total=False):
    when_unavailable: Literal["deny", "allow"]
    timeout: float
    management_timeout: float
    shutdown_timeout: float
    retries: int
    on_error: Callable[[WeirError], object] | None


class Settings:
    """A client's options, and what follows from them for sync and async alike."""

    def __init__(
        self,
        url: str | None,
        token: str | None,
        *,
        when_unavailable: Literal["deny", "allow"] = "deny",
        timeout: float = 2,
        management_timeout: float = 60,
        shutdown_timeout: float = 30,
        retries: int = 2,
        on_error: Callable[[WeirError], object] | None = None,
    ) -> None:
        self.url = (url or os.environ.get("WEIR_URL") or "http://127.0.0.1:8080").rstrip("/")
        self._token = (os.environ.get("WEIR_TOKEN", "") if token is None else token).strip()
        if not _is_base_url(self.url):
            raise ValueError("url must be like https://weir.example.com, with no credentials")
        if not re.fullmatch("[!-~]+", self._token):
            raise ValueError("Give an access token as `token`, or set WEIR_TOKEN")
        if when_unavailable not in ("deny", "allow"):
            raise ValueError("when_unavailable must be 'deny' or 'allow'")
        for name, seconds in (("timeout", timeout), ("management_timeout", management_timeout)):
            if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
                raise ValueError(f"{name} must be a number of seconds above 0")
        if not isinstance(shutdown_timeout, int | float) or not shutdown_timeout >= 0:
            raise ValueError("shutdown_timeout must be a number of seconds, 0 or more")
        if not (on_error is None or callable(on_error)):
            raise TypeError("on_error must be a function")
        if not isinstance(retries, int) or retries < 0:
            raise ValueError("retries must be a whole number, 0 or more")
        self.timeout = timeout
        self.shutdown_timeout = shutdown_timeout
        self.retries = retries
        self.on_error = on_error or self._warn_occasionally
        self._management_timeout = management_timeout
        self._fails_open = when_unavailable == "allow"
        self._quiet_until = -math.inf

    def build(self, request: Request, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        headers = {"authorization": f"Bearer {request.bearer or self._token}"}
        if request.content is not None:
            headers["content-type"] = "application/json"
        url = httpx.URL(self.url + request.path)
        return http.build_request(
            request.method,
            url.copy_merge_params(request.params) if request.params else url,
            headers=headers,
            content=request.content,
            timeout=self.timeout if request.decides else self._management_timeout,
        )

    def fallback(self, error: WeirError) -> Decision:
        """The decision in place of one that an outage prevented. Raises any other error."""
        if error.code != "unavailable":
            raise error
        self.on_error(error)
        retry_after_ms = 0 if self._fails_open else 1000
        return Decision(allowed=self._fails_open, code=error.code, retry_after_ms=retry_after_ms)

    def raise_or_report(self, error: WeirError | None, may_raise: bool) -> None:
        """An error at the end of a block must not take the place of the block's own."""
        if error and may_raise:
            raise error
        if error:
            self.on_error(error)

    def _warn_occasionally(self, error: WeirError) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _WARNING_INTERVAL_SECONDS
            logging.getLogger("weir").warning("%s", error)


def _is_base_url(url: str) -> bool:
    try:
        return bool(re.fullmatch(r"(?i)https?://[^@?#\s]+", url) and httpx.URL(url).host)
    except httpx.InvalidURL:
        return False
