"""The table that the TypeScript SDK is held to."""

import inspect
import json
import socket
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest

from weir import (
    AsyncWeir,
    Decision,
    RefusedError,
    Weir,
    WeirError,
    http_refusal,
    key_from_headers,
    rate_limit_fields,
)
from weir.fastapi import Quota

CASES = json.loads((Path(__file__).parents[2] / "sdk/test/shared-cases.json").read_text())
NAMES = {"idempotencyKey": "idempotency_key", "whenUnavailable": "when_unavailable"}


def each(section):
    return pytest.mark.parametrize("case", CASES[section], ids=lambda case: case.get("name"))


@each("headers")
def test_headers(case):
    assert rate_limit_fields(Decision.from_json(case["decision"])) == case["fields"]


def test_headers_of_many_limits_show_the_tightest():
    decision = CASES["headers"][0]["decision"]
    limits = [
        {**decision["limits"][0], "name": f"{index:x<64}", "quota": 500, "remaining": 500 - index}
        for index in range(128)
    ]
    fields = rate_limit_fields(Decision.from_json({**decision, "limits": limits}))
    shown = fields["ratelimit"].split(", ")
    assert (len(shown), shown[0][:5]) == (32, '"127x')


@each("refusals")
def test_refusals(case):
    refusal = http_refusal(Decision(allowed=False, code=case["code"], retry_after_ms=None))
    assert refusal.status == case["status"]
    assert case.items() <= refusal.problem.items()


@each("keys")
def test_keys(case):
    assert key_from_headers(case["headers"]) == case["key"]


@each("quotaOptions")
def test_quota_options(case):
    weir, options = AsyncWeir(token="wt_unused"), {case["option"]: case["value"]}
    if case["works"]:
        assert callable(Quota(weir, **options))
    else:
        with pytest.raises(ValueError, match=f"{case['option']} must be"):
            Quota(weir, **options)


@pytest.mark.anyio
@pytest.mark.parametrize("client", [Weir, AsyncWeir])
@each("costs")
async def test_costs(case, client, make_key):
    key, weir, code = make_key(amount=1000), client(timeout=20), None
    try:
        await reserve(weir, case["costs"], key=key.secret, cost=50)
    except WeirError as error:
        code = error.code
    assert (key.balance, code) == ((case["used"], 0), "invalid_request" if case["throws"] else None)


def as_keywords(fields):
    keywords = {NAMES.get(name, name): value for name, value in fields.items()}
    if "timeoutMs" in keywords:
        keywords["timeout"] = keywords.pop("timeoutMs") / 1000
    return keywords


async def reserve(weir, costs=(), **request):
    def work(reservation):
        for cost in costs:
            reservation.set_cost(cost)
        return reservation.decision

    if isinstance(weir, Weir):
        with weir.reserve(**request) as reservation:
            return work(reservation)
    async with weir.reserve(**request) as reservation:
        return work(reservation)


async def outcome_of(weir, call, request, key):
    grant = {"limitName": "allowance", "amount": 1, "idempotencyKey": "once"}
    calls = {
        "check": lambda: weir.check(**request),
        "acquire": lambda: weir.acquire(**request),
        "reserve": lambda: reserve(weir, **request),
        "charge": lambda: weir.charge(**request),
        "read": lambda: weir.request("GET", f"/v1/keys/{key.id}"),
        "write": lambda: weir.request("POST", "/v1/apply", json={"plans": []}),
        "grant": lambda: weir.request("POST", f"/v1/keys/{key.id}/grants", json=grant),
    }
    try:
        answer = calls[call]()
        answer = await answer if inspect.isawaitable(answer) else answer
    except RefusedError as error:
        return f"RefusedError {error.decision.code}"
    except WeirError as error:
        return f"WeirError {error.code}"
    if not isinstance(answer, Decision):
        return "done"
    return f"{'allowed' if answer else 'refused'} {answer.code}"


@pytest.fixture
def closed_url():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unlistening.getsockname()[1]}"


@pytest.mark.anyio
@pytest.mark.parametrize("client, http", [(Weir, httpx.Client), (AsyncWeir, httpx.AsyncClient)])
@each("calls")
async def test_calls(case, client, http, key, proxy, closed_url):
    closed = case["faults"] == "closed"
    proxy.faults = [] if closed else list(case["faults"])
    reported = []
    connections = http(verify=False)  # Loading certificates is slow, and this is plain HTTP.
    connections.send = Mock(wraps=connections.send)
    options = {"timeout": 20, **as_keywords(case.get("options", {}))}
    url = closed_url if closed else proxy.url
    weir = client(url, http=connections, on_error=reported.append, **options)

    request = {"key": key.secret, "cost": 10, **as_keywords(case.get("request", {}))}
    assert {
        "outcome": await outcome_of(weir, case["call"], request, key),
        "attempts": connections.send.call_count,
        "used": key.balance[0],
        "reported": len(reported),
    } == case["expected"]
