import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from weir import Priced

EXAMPLE = Path(__file__).parents[3] / "examples/fastapi"
PROMPT_TOKENS = 4


@pytest.fixture(scope="module")
def url():
    command = [sys.executable, "-m", "uvicorn", "app:app", "--port=0", "--no-access-log"]
    with subprocess.Popen(command, cwd=EXAMPLE, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://[\d.:]+", line) for line in server.stderr)
            yield next(filter(None, addresses))[0] + "/chat"
        finally:
            server.terminate()


def chat(url, key, **fields):
    body = {"prompt": "What is a weir?", "user": "u_1", "max_tokens": 50, **fields}
    return httpx.stream("POST", url, headers={"x-api-key": key.secret}, json=body, timeout=20)


def test_a_whole_stream_is_charged_its_true_cost(url, make_key, until):
    key = make_key(meter="tokens")
    with chat(url, key, max_tokens=3) as response:
        assert response.read() == b"A weir does "
    assert response.headers["ratelimit-policy"] == '"allowance";q=100;qu="tokens"'
    until(lambda: key.balance == (PROMPT_TOKENS + 3, 0))


def test_a_price_list_makes_that_money(admin, tenant_id, url, make_key, until):
    prices = [{"when": {"model": "small-1"}, "rates": {"inputTokens": 3, "outputTokens": 15}}]
    price_list = {"name": "Models", "meter": "microUsd", "prices": prices}
    list_id = admin.request("POST", "/v1/price-lists", json=price_list)["id"]
    admin.request("PATCH", f"/v1/tenants/{tenant_id}", json={"priceListId": list_id})
    key = make_key(meter="microUsd")
    with chat(url, key, max_tokens=1) as response:
        response.read()
    until(lambda: key.balance == (PROMPT_TOKENS * 3 + 15, 0))
    decision = admin.check(key=key.secret, cost={"inputTokens": 2}, labels={"model": "small-1"})
    assert decision.priced == Priced(meter="microUsd", amount=6)


def test_a_client_that_leaves_pays_for_what_was_streamed(url, make_key, until):
    key = make_key(meter="tokens")
    with chat(url, key) as response:
        chunks = response.iter_text()
        next(chunks)
    until(lambda: key.balance[1] == 0)
    assert PROMPT_TOKENS < key.balance[0] < PROMPT_TOKENS + 16


def test_a_refusal_comes_before_the_stream(url, make_key):
    key = make_key(meter="tokens")
    with chat(url, key, max_tokens=200) as response:
        assert response.status_code == 429
    with chat(url, key, max_tokens=0) as response:
        assert response.status_code == 422
    assert httpx.post(url, json={"prompt": "Hello"}).status_code == 401
    assert key.balance == (0, 0)
