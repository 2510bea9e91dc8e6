"""Checks a second from 128 tasks, in interleaved rounds. The keys come on standard input."""

import argparse
import asyncio
import os
import random
import sys
import time
from statistics import median

import httpx

from weir import AsyncWeir

CALLERS = 128

parser = argparse.ArgumentParser()
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("--seconds", type=float, default=5)
options = parser.parse_args()
keys = sys.stdin.read().split()


async def rate_of(is_allowed, seconds):
    async def call():
        checks = 0
        while time.monotonic() < start + seconds:
            if not await is_allowed(random.choice(keys)):
                raise RuntimeError("A check was refused")
            checks += 1
        return checks

    start = time.monotonic()
    checks = await asyncio.gather(*(call() for _ in range(CALLERS)))
    return sum(checks) / (time.monotonic() - start)


async def main():
    headers = {"authorization": f"Bearer {os.environ['WEIR_TOKEN']}"}
    http = httpx.AsyncClient(base_url=os.environ["WEIR_URL"], headers=headers, timeout=60)

    async def one_request(key):
        return (await http.post("/v1/check", json={"key": key})).json()["allowed"]

    async with http, AsyncWeir(timeout=60) as weir:
        # httpx's pool slows down as callers queue in it, so it is also tried with fewer at a time.
        turns = asyncio.Semaphore(8)

        async def one_request_in_turn(key):
            async with turns:
                return await one_request(key)

        ways = {
            "AsyncWeir": lambda key: weir.check(key=key),
            "httpx, a request for each check": one_request,
            "The same, 8 requests at a time": one_request_in_turn,
        }
        for way in ways.values():
            await rate_of(way, 0.5)
        rates = {name: [] for name in ways}
        for _ in range(options.rounds):
            for name, way in ways.items():
                rates[name].append(await rate_of(way, options.seconds))

    for name, rounds in rates.items():
        times = median(rates["AsyncWeir"]) / median(rounds)
        print(f"{name:32} {median(rounds):8,.0f} a second; AsyncWeir is {times:.1f} times that")


asyncio.run(main())
