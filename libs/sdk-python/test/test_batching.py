"""Concurrent calls share requests."""

import asyncio
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anyio
import pytest
from test_connections import in_forks

from weir import AsyncWeir, Weir, WeirError


def sizes(proxy):
    return sorted(len(body.get("checks") or body["calls"]) for body in proxy.bodies)


@pytest.fixture
async def weir(proxy):
    async with AsyncWeir(proxy.url, timeout=20) as weir:
        yield weir


@pytest.mark.anyio
async def test_tasks_share_requests_and_each_gets_its_own_decision(weir, proxy, make_key):
    keys = [make_key(amount=2000), make_key()] * 1250
    decisions = await asyncio.gather(*(weir.check(key=key.secret) for key in keys))
    assert sizes(proxy) == [500, 1000, 1000]
    assert [decision.key_id for decision in decisions] == [key.id for key in keys]
    assert sum(map(bool, decisions)) == 1350


@pytest.mark.anyio
async def test_a_batch_stays_within_the_size_of_a_body(weir, proxy, key):
    labels = {f"label{index}": "é" * 100 for index in range(4)}
    await asyncio.gather(*(weir.check(key=key.secret, labels=labels) for _ in range(500)))
    assert len(sizes(proxy)) == 2


@pytest.mark.anyio
async def test_a_bad_call_fails_only_its_caller(weir, key):
    costs = [1, -1, 2, math.nan, 4, {"Permits": 1}, object(), 8]
    checks = [weir.check(key=key.secret, cost=cost) for cost in costs]
    others = [weir.charge(key=key.secret, cost=cost) for cost in (16, -1)] + [weir.settle("res_a")]
    results = await asyncio.gather(*checks, *others, return_exceptions=True)
    seen = [getattr(result, "status", type(result).__name__) for result in results]
    ok = "Decision"
    assert seen == [ok, 400, ok, 400, ok, 400, "TypeError", ok, ok, 400, 404]
    assert [results[index].errors[0]["path"] for index in (1, 9)] == ["cost", "cost"]
    assert key.balance == (31, 0)


def crowd(pool, weir, proxy, until, keys):
    """Leaves two checks unanswered, and the others waiting behind them."""
    proxy.faults = ["pause"] * 2
    checks = []
    for key in keys:
        checks.append(pool.submit(weir.check, key=key.secret))
        until(lambda: len(proxy.bodies) == min(len(checks), 2))
    (queue,) = weir._batcher._queues.values()
    until(lambda: len(queue.waiting) == len(keys) - 2)
    return checks


def test_threads_gather_behind_two_requests_and_a_fork_leaves_them(proxy, make_key, key, until):
    keys = [make_key(amount=amount) for amount in (0, 100)] * 10
    with Weir(proxy.url, timeout=20) as weir, ThreadPoolExecutor(len(keys)) as pool:
        checks = crowd(pool, weir, proxy, until, keys)
        assert in_forks(lambda _: weir.check(key=key.secret).key_id, [1]) == [key.id]
        proxy.resumed.set()
    seen = [(check.result().key_id, check.result().allowed) for check in checks]
    assert seen == [(key.id, index % 2 == 1) for index, key in enumerate(keys)]
    assert (sizes(proxy), keys[1].balance) == ([1, 1, 1, 18], (10, 0))


def test_a_thread_that_is_interrupted_while_it_waits_is_not_charged(proxy, key, until, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with Weir(proxy.url, timeout=20) as weir, ThreadPoolExecutor(3) as pool:
        crowd(pool, weir, proxy, until, [key] * 3)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(threading.Event, "wait", interrupt)
            weir.check(key=key.secret, cost=50)
        proxy.resumed.set()
    assert key.balance == (3, 0)


@pytest.mark.anyio
async def test_a_task_that_is_cancelled_before_it_is_sent_is_not_charged(weir, key):
    leaving, staying = (asyncio.create_task(weir.check(key=key.secret, cost=n)) for n in (50, 1))
    await asyncio.sleep(0)
    leaving.cancel()
    assert await staying
    assert (leaving.cancelled(), key.balance) == (True, (1, 0))


@pytest.mark.anyio
async def test_the_last_task_to_leave_a_request_hangs_up(weir, proxy, key, until):
    proxy.faults = ["stall"]
    checks = [asyncio.create_task(weir.check(key=key.secret)) for _ in range(2)]
    await asyncio.to_thread(until, lambda: proxy.bodies)
    for check in checks:
        check.cancel()
    assert await asyncio.to_thread(proxy.hung_up.wait, 30)
    await asyncio.wait(checks)
    assert all(check.cancelled() for check in checks)


@pytest.mark.anyio
@pytest.mark.parametrize("way", ["cancel", "timeout", "anyio"])
@pytest.mark.parametrize("awaits_more", [False, True])
async def test_a_task_that_is_charged_gets_its_decision_before_its_cancellation(
    weir, proxy, key, until, way, awaits_more
):
    seen, timeout, scope = [], asyncio.timeout(None), anyio.CancelScope()

    async def work():
        with suppress(TimeoutError), scope:
            async with timeout:
                seen.append((await weir.check(key=key.secret)).code)
                if awaits_more:
                    await anyio.sleep_forever()
        await asyncio.sleep(0.001)
        seen.append("went on")

    proxy.faults = ["pause"]
    tasks = [asyncio.create_task(work()), asyncio.create_task(weir.check(key=key.secret))]
    await asyncio.to_thread(until, lambda: proxy.bodies)
    ways = {"cancel": tasks[0].cancel, "timeout": lambda: timeout.reschedule(0)}
    ways.get(way, scope.cancel)()
    proxy.resumed.set()
    await asyncio.wait(tasks)
    assert (seen, key.balance) == (["ok"] if way == "cancel" else ["ok", "went on"], (2, 0))


def test_loops_in_several_threads_share_a_client(make_key):
    weir, keys = AsyncWeir(timeout=20), [make_key() for _ in range(3)]

    async def burst(key):
        decisions = await asyncio.gather(*(weir.check(key=key.secret) for _ in range(150)))
        return {decision.key_id for decision in decisions}, sum(map(bool, decisions))

    with ThreadPoolExecutor(3) as pool:
        seen = list(pool.map(lambda key: asyncio.run(burst(key)), keys))
    assert seen == [({key.id}, 100) for key in keys]
    assert not weir._batcher._queues


def test_a_problem_of_a_reservation_is_raised(admin, key):
    held = admin.open_reservation(key=key.secret, ttl=600).reservation_id
    admin.release(held)
    with pytest.raises(WeirError) as raised:
        admin.extend(held, 1)
    assert (raised.value.code, raised.value.status) == ("reservation_closed", 409)
