import asyncio
import subprocess
import sys
from typing import Annotated

import httpx
import pytest
from fastapi import Depends, FastAPI, HTTPException, Request, WebSocket
from fastapi.responses import PlainTextResponse
from fastapi.testclient import TestClient
from starlette.requests import ClientDisconnect
from starlette.testclient import WebSocketDenialResponse

from weir import AsyncWeir, Decision
from weir.asgi import QuotaMiddleware
from weir.fastapi import ChargeIfMiddleware, Quota, exception_handlers

pytestmark = pytest.mark.anyio

# Queues the second call for a moment, whose length no test depends on.
PACED = {"name": "rate", "kind": "bucket", "capacity": 1, "refill": 1, "intervalMs": 1500}


@pytest.fixture
async def weir():
    async with AsyncWeir(timeout=20) as weir:
        yield weir


def with_dependency(weir, **options):
    app = FastAPI(exception_handlers=exception_handlers)

    @app.api_route("/", methods=["POST", "OPTIONS"])
    async def echo(
        request: Request, decision: Annotated[Decision, Depends(Quota(weir, **options))]
    ):
        return {"key_id": decision.key_id, "body": (await request.body()).decode()}

    return app


def with_middleware(weir, **options):
    app = FastAPI()

    @app.api_route("/", methods=["POST", "OPTIONS"], include_in_schema=False)
    async def echo(request: Request):
        return {"key_id": request.state.weir.key_id, "body": (await request.body()).decode()}

    return QuotaMiddleware(app, weir, **options)


both = pytest.mark.parametrize("protect", [with_dependency, with_middleware])


async def send(app, key=None, method="POST", path="/", headers=(), **request):
    headers = {**({"x-api-key": key} if key else {}), **dict(headers)}
    transport = httpx.ASGITransport(app, raise_app_exceptions=False)
    async with httpx.AsyncClient(transport=transport, base_url="http://app") as client:
        return await client.request(method, path, headers=headers, **request)


async def call_directly(app, scope, key, *incoming):
    """What the application sends, given these messages."""
    waiting, sent = asyncio.Queue(), asyncio.Queue()
    for message in incoming:
        waiting.put_nowait(message)
    request = {"path": "/", "query_string": b"", "headers": [(b"x-api-key", key.encode())]}
    await app(request | scope, waiting.get, sent.put)
    return [sent.get_nowait() for _ in range(sent.qsize())]


@both
async def test_charges_once_then_answers_429(protect, weir, key):
    app = protect(weir, cost=60)
    allowed, refused = await send(app, key.secret), await send(app, key.secret)
    assert (allowed.json()["key_id"], allowed.headers["ratelimit"]) == (
        key.id,
        '"allowance";r=40;a=40',
    )
    assert refused.status_code == 429
    assert refused.headers["content-type"].startswith("application/problem+json")
    assert refused.json()["violated-policies"] == ["allowance"]


@pytest.mark.parametrize("as_dependency", [True, False])
async def test_charge_if_decides_for_budgets_and_buckets_always_pay(as_dependency, weir, make_key):
    key = make_key(PACED | {"capacity": 6, "intervalMs": 3_600_000})

    def charge_if(status):
        assert status != 418
        return status < 500

    quota = [Depends(Quota(weir, charge_if=charge_if))]
    app = FastAPI(dependencies=quota if as_dependency else [])

    @app.post("/{status}")
    async def answer(status: int, request: Request):
        await request.body()
        if status == 404:
            raise HTTPException(status)
        if status == 500:
            raise RuntimeError("Broken")
        return PlainTextResponse("", status)

    if as_dependency:
        app.add_middleware(ChargeIfMiddleware)
    else:
        app.add_middleware(QuotaMiddleware, weir, charge_if=charge_if)

    for status, used in [(200, 1), (503, 1), (500, 1), (404, 2), (418, 3)]:
        assert (await send(app, key.secret, path=f"/{status}")).status_code == status
        assert key.balance == (used, 0)
    post = {"type": "http", "method": "POST", "path": "/200"}
    with pytest.raises(ClientDisconnect):
        await call_directly(app, post, key.secret, {"type": "http.disconnect"})
    assert key.balance == (4, 0)
    assert (await send(app, key.secret, path="/200")).status_code == 429


async def test_charge_if_in_a_dependency_names_the_middleware_that_it_needs(weir, key):
    app = with_dependency(weir, charge_if=bool)
    with pytest.raises(RuntimeError, match="ChargeIfMiddleware"):
        await call_directly(app, {"type": "http", "method": "POST"}, key.secret)
    assert key.balance == (0, 0)


@both
async def test_tells_whose_fault_a_refusal_is(protect, weir, key):
    app = protect(weir, scope="export")
    for nonsense in (None, "wk_unknown", "k" * 600):
        response = await send(app, nonsense)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    assert (await send(app, key.secret)).status_code == 403
    two_keys = TestClient(app).post("/", headers=[("x-api-key", "wk_b"), ("x-api-key", key.secret)])
    assert two_keys.status_code == 401
    assert (await send(protect(AsyncWeir(token="wt_wrong")), key.secret)).status_code == 500

    preflight = {"origin": "https://app.example", "access-control-request-method": "POST"}
    assert "CORS" in (await send(app, method="OPTIONS", headers=preflight)).json()["detail"]


@both
async def test_identity_and_labels_come_from_the_request(protect, weir, make_key):
    key = make_key(amount=1, per=["user"])

    async def labels(request):
        return {"user": request["query_string"].decode()}

    app = protect(weir, identify=lambda _: {"key_id": key.id}, labels=labels)
    statuses = [(await send(app, path=f"/?{user}")).status_code for user in [*"aab", "u" * 300]]
    assert statuses == [200, 429, 200, 400]


@both
async def test_a_queued_request_keeps_its_body_and_an_abandoned_one_stops(protect, weir, make_key):
    key = make_key(PACED)
    app = protect(weir, max_wait=60)
    left = [{"type": "http.request"}, {"type": "http.disconnect"}]
    await weir.check(key=key.secret)
    abandoned, queued = await asyncio.gather(
        call_directly(app, {"type": "http", "method": "POST"}, key.secret, *left),
        send(app, key.secret, content="whole"),
    )
    assert key.id not in str(abandoned)
    assert queued.json() == {"key_id": key.id, "body": "whole"}


@both
@pytest.mark.parametrize(
    "options",
    [{"scopes": ["a"]}, {"scope": ["a"]}, {"cost": 0.5}, {"labels": ["ip"]}, {"max_wait": 5000}],
)
async def test_options_that_cannot_work_raise(protect, weir, options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        protect(weir, **options)


async def test_a_dependency_can_read_the_body_for_its_cost(weir, key):
    async def cost(request):
        return len(await request.body())

    response = await send(with_dependency(weir, cost=cost), key.secret, content="whole")
    assert (response.json()["body"], key.balance) == ("whole", (5, 0))


async def test_middleware_leaves_exempt_paths_open_and_guards_websockets(weir):
    app = with_middleware(weir, exempt=["/openapi.json"])
    assert (await send(app, method="GET", path="/openapi.json")).status_code == 200
    assert await call_directly(app, {"type": "websocket"}, "wk_unknown") == [
        {"type": "websocket.close"}
    ]
    able = {"type": "websocket", "extensions": {"websocket.http.response": {}}}
    assert (await call_directly(app, able, "wk_unknown"))[0]["status"] == 401


class Gone(Exception):
    pass


def whole_app(form, **options):
    """An application that one dependency, or the middleware, protects from end to end."""
    weir = AsyncWeir(timeout=20)
    app = FastAPI(dependencies=[Depends(Quota(weir))] if form == "dependency" else [])
    if form == "middleware":
        app.add_middleware(QuotaMiddleware, weir=weir, **options)
    app.add_exception_handler(Gone, lambda *_: PlainTextResponse("Gone", 410))

    @app.get("/items/{number}")
    async def item(number: int):
        if number > 1:
            raise HTTPException(404) if number == 2 else Gone()

    @app.websocket("/live")
    async def live(socket: WebSocket):
        await socket.accept()
        await socket.send_text("hello")
        await socket.close()

    return app


each_form = pytest.mark.parametrize("form", ["dependency", "middleware"])


@each_form
def test_a_plain_test_client_sees_the_balance_on_errors_too(form, key):
    client = TestClient(whole_app(form), headers={"x-api-key": key.secret})
    responses = [client.get(f"/items/{number}") for number in (2, 1, "x", 3)]
    assert [response.status_code for response in responses] == [404, 200, 422, 410]
    left = [response.headers["ratelimit"].split(";")[1][2:] for response in responses]
    assert left == ["99", "98", "97", "96"]
    assert "ratelimit" not in client.get("/items/2", headers={"x-api-key": ""}).headers


@each_form
def test_a_websocket_is_charged_when_it_opens(form, make_key):
    app, key = whole_app(form), make_key(amount=1)
    with TestClient(app).websocket_connect("/live", headers={"x-api-key": key.secret}) as socket:
        assert socket.receive_text() == "hello"
    for secret, status in ((key.secret, 429), ("", 401)):
        connecting = TestClient(app).websocket_connect("/live", headers={"x-api-key": secret})
        with pytest.raises(WebSocketDenialResponse) as refusal, connecting:
            pass
        assert refusal.value.status_code == status
    plain = {"type": "websocket", "path": "/live"}
    assert asyncio.run(call_directly(app, plain, "wk_unknown"))[0]["type"] == "websocket.close"


@pytest.mark.parametrize(
    "root_path, path, status",
    [
        ("/api", "/api/items/1", 200),
        ("/api", "/items/1", 200),
        ("/api", "/api/items/0", 401),
        ("/item", "/items/1", 200),
        ("/items", "/items/1", 401),
    ],
)
def test_exempt_paths_are_those_of_the_routes(root_path, path, status):
    client = TestClient(whole_app("middleware", exempt=["/items/1"]), root_path=root_path)
    assert client.get(path).status_code == status


def test_a_bad_option_in_add_middleware_stops_the_server_from_starting():
    program = """
import uvicorn, fastapi, weir.asgi
app = fastapi.FastAPI()
app.add_middleware(weir.asgi.QuotaMiddleware, weir=weir.AsyncWeir(), scopes=["export"])
uvicorn.run(app, port=0)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert ended.returncode != 0 and b"no option 'scopes'" in ended.stderr
