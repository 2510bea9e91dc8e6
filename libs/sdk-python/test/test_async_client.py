import asyncio

import anyio
import httpx
import pytest

from weir import AsyncWeir

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("cost, used", [(None, 0), (20, 20)])
async def test_a_cancelled_task_pays_what_it_had_set(key, cost, used):
    async def work():
        async with weir.reserve(key=key.secret, cost=50) as reservation:
            if cost:
                reservation.set_cost(cost)
            asyncio.current_task().cancel()
            await anyio.sleep_forever()

    async with AsyncWeir(timeout=20) as weir:
        with pytest.raises(asyncio.CancelledError):
            await asyncio.create_task(work())
        assert key.balance == (used, 0)


async def test_a_cancelled_anyio_scope_still_settles(key):
    async with AsyncWeir(timeout=20) as weir:
        with anyio.CancelScope() as scope:
            async with weir.reserve(key=key.secret, cost=50) as reservation:
                reservation.set_cost(20)
                scope.cancel()
                await anyio.sleep_forever()
    assert key.balance == (20, 0)


async def test_cancelling_while_reserving_leaves_no_hold(key):
    async def work():
        async with weir.reserve(key=key.secret, cost=50):
            pytest.fail("The block ran")

    async def cancel_once_held(_):
        held.append(key.balance[1])
        task.cancel()

    held = []
    http = httpx.AsyncClient(event_hooks={"response": [cancel_once_held]})
    async with AsyncWeir(http=http, timeout=20) as weir:
        task = asyncio.create_task(work())
        with pytest.raises(asyncio.CancelledError):
            await task
    assert held == [50, 0]


async def test_a_hold_is_kept_alive_and_settled_after_an_outage(key, proxy, until):
    async with AsyncWeir(proxy.url, timeout=20, retries=0, on_error=lambda _: None) as weir:
        async with weir.reserve(key=key.secret, ttl=3) as reservation:
            first_end = reservation.decision.expires_at
            await asyncio.to_thread(until, lambda: key.holds[0]["expiresAt"] > first_end)
            reservation.set_cost(9)
            proxy.faults += ["badGateway", "undecided"]
        await asyncio.to_thread(until, lambda: key.balance == (9, 0))
