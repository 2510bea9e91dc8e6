"""A job whose reservation ends during an outage."""

import re
import subprocess
import sys

import pytest

from weir import Weir, WeirError

SYNC = """
weir = Weir(URL, **OPTIONS)
with weir.reserve(key_id=KEY_ID) as reservation:
    reservation.set_cost(9)
"""
ASYNC = """
async def main():
    weir = AsyncWeir(URL, **OPTIONS)
    async with weir.reserve(key_id=KEY_ID) as reservation:
        reservation.set_cost(9)
    {ending}

asyncio.run(main())
"""
each_job = pytest.mark.parametrize(
    "job",
    [
        SYNC,
        SYNC + "weir.close()",
        ASYNC.format(ending=""),
        ASYNC.format(ending="await weir.aclose()"),
    ],
    ids=["sync", "sync, closed", "async", "async, closed"],
)


def run(job, key, proxy, faults, shutdown_timeout):
    proxy.faults = [None] + ["badGateway"] * faults
    options = {"timeout": 20, "retries": 0, "shutdown_timeout": shutdown_timeout}
    start = "import asyncio; from weir import AsyncWeir, Weir\n"
    start += f"URL, KEY_ID, OPTIONS = {proxy.url, key.id, options}"
    command = [sys.executable, "-c", start + job]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@each_job
def test_it_waits_to_settle_and_no_longer(job, key, proxy):
    ended = run(job, key, proxy, faults=3, shutdown_timeout=1e6)
    assert (ended.returncode, key.balance) == (0, (9, 0)), ended.stderr


@each_job
def test_it_fails_and_names_the_settlement_when_its_time_is_up(job, key, proxy):
    ended = run(job, key, proxy, faults=100, shutdown_timeout=0.2)
    assert (ended.returncode, key.balance[0]) == (1, 0)
    assert re.search(r"never confirmed .*'res_\S+', 'cost': 9}", ended.stderr)


def test_closing_raises_for_a_lost_settlement(key, proxy):
    proxy.faults = [None] + ["badGateway"] * 100
    weir = Weir(proxy.url, timeout=20, retries=0, shutdown_timeout=0)
    with weir.reserve(key=key.secret):
        pass
    with pytest.raises(WeirError, match="never confirmed"):
        weir.close()
