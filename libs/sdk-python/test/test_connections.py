import asyncio
import logging
import multiprocessing
import os

import httpx
import pytest

from weir import AsyncWeir, Weir


def in_forks(work, arguments):
    """What `work` gives for each argument, in a forked process of its own."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()

    def run(argument):
        try:
            results.put(work(argument))
        except Exception as error:
            results.put(repr(error))

    for argument in arguments:
        context.Process(target=run, args=[argument], daemon=True).start()
    return [results.get(timeout=60) for _ in arguments]


@pytest.mark.parametrize("http", [None, httpx.Client])
def test_forked_workers_get_their_own_decisions(make_key, http):
    weir = Weir(timeout=20, http=http)
    keys = [make_key(amount=amount) for amount in (0, 100, 0, 100)]
    assert weir.check(key=keys[1].secret)

    def work(key):
        decisions = [weir.check(key=key.secret) for _ in range(25)]
        return key.id, {(decision.key_id, decision.allowed) for decision in decisions}

    assert dict(in_forks(work, keys)) == {
        key.id: {(key.id, index % 2 == 1)} for index, key in enumerate(keys)
    }
    assert weir.check(key=keys[1].secret).limits[0].remaining == 73


def test_an_httpx_client_that_was_used_before_a_fork_is_refused(key):
    weir = Weir(timeout=20, http=httpx.Client())
    assert in_forks(lambda _: weir.check(key=key.secret).code, [1]) == ["ok"]
    weir.check(key=key.secret)
    assert "before a fork" in in_forks(lambda _: weir.check(key=key.secret), [1])[0]


def test_an_async_client_serves_any_loop_and_process(key):
    weir = AsyncWeir(timeout=20)

    def check(_=None):
        return asyncio.run(weir.check(key=key.secret)).code

    assert [check(), check(), *in_forks(check, [1, 2]), check()] == ["ok"] * 5


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_no_proxy_hears_of_a_weir_on_this_machine(key, proxy, monkeypatch, host):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    proxy.faults = ["badGateway"] * 2
    url = os.environ["WEIR_URL"].replace("127.0.0.1", host)
    assert Weir(url, timeout=20).check(key=key.secret)
    assert asyncio.run(AsyncWeir(url, timeout=20).check(key=key.secret))
    assert len(proxy.faults) == 2


def test_only_the_applications_own_requests_are_logged(admin, key, caplog):
    with caplog.at_level(logging.INFO):
        admin.check(key=key.secret)
        asyncio.run(AsyncWeir(timeout=20).check(key=key.secret))
        httpx.get(os.environ["WEIR_URL"] + "/healthz")
    assert ["/healthz" in message for message in caplog.messages] == [True]


def test_a_check_that_times_out_hangs_up(proxy):
    proxy.faults = ["stall"]
    weir = Weir(proxy.url, timeout=0.5, on_error=lambda _: None)
    assert weir.check(key="wk_a").code == "unavailable"
    assert proxy.hung_up.wait(30)


@pytest.mark.anyio
@pytest.mark.parametrize("seconds, is_cancelled", [(0.5, False), (60, True)])
async def test_an_async_check_that_is_given_up_hangs_up(proxy, until, seconds, is_cancelled):
    proxy.faults = ["stall"]
    async with AsyncWeir(proxy.url, timeout=seconds, on_error=lambda _: None) as weir:
        checking = asyncio.create_task(weir.check(key="wk_a"))
        await asyncio.to_thread(until, lambda: not proxy.faults)
        if is_cancelled:
            checking.cancel()
        assert await asyncio.to_thread(proxy.hung_up.wait, 30)
