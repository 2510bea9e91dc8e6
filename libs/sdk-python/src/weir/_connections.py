"""An httpx client's pool is good only in the process, and the event loop, that opened it."""

import asyncio
import ipaddress
import logging
import os
import ssl
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Generic, TypeVar

import httpx

Client = TypeVar("Client", httpx.Client, httpx.AsyncClient)

_is_calling_weir = ContextVar("is_calling_weir", default=False)
logging.getLogger("httpx").addFilter(lambda _: not _is_calling_weir.get())


@contextmanager
def _unlogged() -> Iterator[None]:
    """httpx logs a line for each request. The application's own requests keep theirs."""
    token = _is_calling_weir.set(True)
    try:
        yield
    finally:
        _is_calling_weir.reset(token)


def _is_this_machine(url: str) -> bool:
    host = httpx.URL(url).host.rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


class _ClientSource(Generic[Client]):
    """Makes a client as the option `http` says."""

    def __init__(
        self, kind: type[Client], url: str, http: Client | Callable[[], Client] | None
    ) -> None:
        if not (http is None or isinstance(http, kind) or callable(http)):
            raise TypeError(f"http must be an httpx.{kind.__name__}, or a function that makes one")
        self._kind: type[Client] = kind
        self._http: Any = http
        # HTTP_PROXY would get the token and every key, and could not reach this machine anyway.
        self._obeys_proxies = not _is_this_machine(url)
        self._used_by: int | None = None
        self.makes_new_ones = not isinstance(http, kind)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    def get(self) -> Client:
        if self._http is None:
            return self._kind(verify=self._tls, trust_env=self._obeys_proxies)
        if not self.makes_new_ones and self._used_by not in (None, os.getpid()):
            raise RuntimeError(
                "The httpx client given as `http` was used before a fork, so processes would read "
                "each other's answers. Give a function that makes one."
            )
        self._used_by = os.getpid()
        client: Client = self._http() if self.makes_new_ones else self._http
        return client


class Connections:
    """A pool for each process."""

    def __init__(self, url: str, http: httpx.Client | Callable[[], httpx.Client] | None) -> None:
        self._source = _ClientSource(httpx.Client, url, http)
        self._by_process: dict[int, httpx.Client] = {}

    def send(self, build: Callable[[httpx.Client], httpx.Request]) -> httpx.Response:
        pid = os.getpid()
        client = self._by_process.get(pid) or self._by_process.setdefault(pid, self._source.get())
        with _unlogged():
            return client.send(build(client))

    def close(self) -> None:
        if client := self._by_process.pop(os.getpid(), None):
            client.close()


_Place = tuple[int, asyncio.AbstractEventLoop]


class AsyncConnections:
    """A pool for each event loop of each process."""

    def __init__(
        self, url: str, http: httpx.AsyncClient | Callable[[], httpx.AsyncClient] | None
    ) -> None:
        self._source = _ClientSource(httpx.AsyncClient, url, http)
        self._by_place: dict[_Place, tuple[httpx.AsyncClient, AsyncGenerator[None, None]]] = {}

    async def send(self, build: Callable[[httpx.AsyncClient], httpx.Request]) -> httpx.Response:
        place = (os.getpid(), asyncio.get_running_loop())
        if place not in self._by_place:
            client = self._source.get()
            lifetime = self._close_with_loop(place, client)
            self._by_place[place] = (client, lifetime)
            await anext(lifetime)
        client, _ = self._by_place[place]
        with _unlogged():
            return await client.send(build(client))

    async def aclose(self) -> None:
        if pool := self._by_place.get((os.getpid(), asyncio.get_running_loop())):
            client, lifetime = pool
            await lifetime.aclose()
            await client.aclose()

    async def _close_with_loop(
        self, place: _Place, client: httpx.AsyncClient
    ) -> AsyncGenerator[None, None]:
        """A loop closes its generators last, after the tasks that may still need the pool."""
        try:
            yield
        finally:
            del self._by_place[place]
            if self._source.makes_new_ones:
                await client.aclose()
