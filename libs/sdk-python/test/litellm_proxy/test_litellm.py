"""One real proxy serves all of these, and the last test kills it."""

import os
import re
import secrets
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import httpx
import openai
import pytest
from stand_in_model import WORDS, StandInModel

MASTER_KEY = f"sk-{secrets.token_hex(32)}"
RATES = {"inputTokens": 2, "cachedTokens": 1, "outputTokens": 10}
PRICES = [
    {"when": {"model": "small-1"}, "rates": RATES},
    {
        "when": {"model": "large-*"},
        "rates": {"inputTokens": 20, "outputTokens": 100, "reasoningTokens": 150},
    },
]
WHOLE = 800 * 2 + 200 * 1 + 500 * 10
"""What the model reports, on `small-1`."""
ESTIMATED = 2 * 2 + len(WORDS) * 10
"""A prompt of five bytes, and every word."""
SPEND = {"name": "spend", "kind": "budget", "meter": "microUsd", "period": "lifetime"}


@pytest.fixture(scope="module")
def make_tenant(admin):
    prices = {"name": "Models", "meter": "microUsd", "prices": PRICES}
    list_id = admin.request("POST", "/v1/price-lists", json=prices)["id"]
    tenant = {"name": "Company", "priceListId": list_id}
    return lambda *limits: admin.request("POST", "/v1/tenants", json=tenant | {"limits": limits})


@pytest.fixture(scope="module")
def tenant_id(make_tenant):
    """Has the keys that `make_key` makes."""
    return make_tenant()["id"]


@pytest.fixture(scope="module")
def company(make_tenant):
    """Pays for LiteLLM's own keys."""
    return make_tenant(SPEND | {"amount": WHOLE + 1000, "per": ["team"]})["id"]


@pytest.fixture
def key(make_key):
    return make_key(**SPEND, amount=1_000_000)


@pytest.fixture(scope="module")
def model():
    with StandInModel() as model:
        yield model


@pytest.fixture(scope="module")
def gateway(model, company, tmp_path_factory):
    env = os.environ | {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
        "LITELLM_MASTER_KEY": MASTER_KEY,
        "MODEL_URL": model.url,
        "WEIR_TENANT_ID": company,
    }
    log = tmp_path_factory.mktemp("litellm") / "log"
    command = [sys.executable, "-c", "import litellm; litellm.run_server()", "--telemetry=False"]
    command += ["--config", Path(__file__).with_name("config.yaml"), "--host=127.0.0.1", "--port=0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=env, stdout=output, stderr=output) as process,
    ):
        try:
            while not (started := re.search(r"running on (http://[\d.:]+)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            process.url, process.log = started[1], log
            yield process
        finally:
            process.kill()


@pytest.fixture
def client(gateway):
    return lambda secret, retries=0: openai.OpenAI(
        base_url=f"{gateway.url}/v1", api_key=secret, max_retries=retries, timeout=60
    )


def asking(prompt="Hello", **fields):
    messages = [{"role": "user", "content": prompt}]
    return {"model": "small-1", "messages": messages, "max_tokens": 500, **fields}


def text_of(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


@pytest.fixture
def spent(until):
    def once_closed(key):
        until(lambda: not key.holds)
        return key.balance[0]

    return once_closed


def test_a_plain_call_costs_what_the_model_reports(client, key, spent, until):
    answer = client(key.secret).chat.completions.with_raw_response.create(**asking(user="u_1"))
    assert answer.parse().choices[0].message.content == "".join(WORDS)
    assert answer.headers["ratelimit-policy"] == '"spend";q=1000000;qu="microUsd"'
    assert spent(key) == WHOLE
    until(lambda: key.usage("user").get("u_1", {}).get("tokens") == 1500)


def test_tokens_are_told_apart_only_where_they_have_a_rate(client, key, spent):
    client(key.secret).chat.completions.create(**asking(model="large-1"))
    assert spent(key) == 1000 * 20 + 400 * 100 + 100 * 150


def test_a_stream_costs_the_same(client, key, spent):
    stream = client(key.secret).chat.completions.create(**asking(stream=True))
    assert (text_of(stream), spent(key)) == ("".join(WORDS), WHOLE)


def test_a_client_can_neither_turn_the_count_off_nor_confuse_calls(client, key, spent):
    for _ in range(2):
        client(key.secret).chat.completions.create(
            **asking(), extra_body={"no-log": True}, extra_headers={"x-litellm-call-id": "same"}
        )
    assert spent(key) == 2 * WHOLE


def test_embeddings_cost_their_input(client, key, spent):
    client(key.secret).embeddings.create(model="small-1", input="Hello", encoding_format="float")
    assert spent(key) == 2000


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("route", ["responses", "messages"])
def test_other_formats_cost_the_same(gateway, key, spent, route, stream):
    body = asking() if route == "messages" else {"model": "small-1", "input": "Hello"}
    headers = {"authorization": f"Bearer {key.secret}"}
    url = f"{gateway.url}/v1/{route}"
    answer = httpx.post(url, json=body | {"stream": stream}, headers=headers, timeout=60)
    assert answer.status_code == 200, answer.text
    assert spent(key) == WHOLE


def test_a_fallback_costs_the_price_of_the_model_that_answered(client, key, spent, until):
    client(key.secret).chat.completions.create(**asking(model="large-down"))
    assert spent(key) == WHOLE
    until(lambda: key.usage("model").get("small-1", {}).get("microUsd") == WHOLE)


def test_a_client_that_leaves_pays_for_what_was_streamed(client, key, spent):
    with client(key.secret).chat.completions.create(**asking("Stall", stream=True)) as stream:
        assert text_of(islice(stream, len(WORDS))) == "".join(WORDS)
        assert key.balance == (0, 2 * 2 + 500 * 10)
    # LiteLLM counts them, with a tokenizer.
    assert ESTIMATED <= spent(key) < 2 * ESTIMATED


def test_a_model_that_breaks_off_costs_what_was_streamed(client, key, spent):
    with pytest.raises(openai.APIError):
        text_of(client(key.secret).chat.completions.create(**asking("Break", stream=True)))
    assert spent(key) == ESTIMATED


@pytest.mark.parametrize("stream", [False, True])
def test_a_model_that_fails_costs_nothing(client, key, spent, stream):
    with pytest.raises(openai.InternalServerError, match="Out of memory"):
        client(key.secret).chat.completions.create(**asking("Fail.", stream=stream))
    assert spent(key) == 0


def test_a_spent_budget_is_named_and_not_retried(client, make_key, model, spent):
    key = make_key(**SPEND, amount=WHOLE + 1000)
    chat = client(key.secret, retries=2).chat.completions
    chat.create(**asking())
    calls, _ = model.calls, spent(key)
    with pytest.raises(openai.RateLimitError) as raised:
        chat.create(**asking(stream=True))
    error = raised.value
    assert error.type == "budget_exhausted"
    assert error.body["message"] == "The quota is used up. Limit: spend."
    assert error.response.request.headers["x-stainless-retry-count"] == "0"
    assert model.calls == calls


def test_other_refusals_never_reach_the_model(admin, client, key, make_key, model, gateway):
    revoked, calls = make_key(), model.calls
    admin.request("POST", f"/v1/keys/{revoked.id}/revoke", json={})

    def refusal(secret, **fields):
        with pytest.raises(openai.APIStatusError) as raised:
            client(secret).chat.completions.create(**asking(**fields))
        return raised.value.status_code, raised.value.type

    assert refusal("wk_unknown") == (401, "key_unknown")
    assert refusal(os.environ["WEIR_TOKEN"]) == (401, "key_unknown")
    assert refusal(revoked.secret) == (401, "key_unknown")
    assert refusal(key.secret, model="no-price") == (403, "unpriced")
    assert refusal(key.secret, user="x" * 999) == (400, "invalid_request")
    with pytest.raises(openai.PermissionDeniedError, match="not metered"):
        client(key.secret).responses.create(model="small-1", input="Hello", background=True)
    assert (model.calls, key.balance) == (calls, (0, 0))
    assert not any(secret in gateway.log.read_text() for secret in (key.secret, revoked.secret))


def test_only_the_master_key_manages_the_proxy(client, gateway, key):
    def status(secret):
        headers = {"authorization": f"Bearer {secret}"}
        return httpx.get(f"{gateway.url}/model/info", headers=headers, timeout=60).status_code

    assert (status(key.secret), status(MASTER_KEY)) == (403, 200)
    assert "small-1" in [model.id for model in client(key.secret).models.list()]


def test_the_teams_and_users_of_litellm_are_labels(admin, client, company, until):
    def spend():
        query = {"tenantId": company, "period": "current", "groupBy": "label.team,label.user"}
        groups = admin.request("GET", "/v1/usage", params=query)["groups"]
        return {" ".join(group["ids"]): group["cost"].get("microUsd") for group in groups}

    client("sk-support-u1").chat.completions.create(**asking(user="another"))
    client("sk-research-u2").chat.completions.create(**asking())
    until(lambda: spend() == {"support u1": WHOLE, "research u2": WHOLE})
    with pytest.raises(openai.RateLimitError, match=r"Limit: tenant\.spend"):
        client("sk-support-u3").chat.completions.create(**asking())


def test_a_call_without_tokens_is_refused_unless_it_is_listed(admin, client, company, until):
    def permits():
        query = {"tenantId": company, "period": "current", "groupBy": "label.team"}
        groups = admin.request("GET", "/v1/usage", params=query)["groups"]
        return [group["cost"].get("permits") for group in groups if group["id"] == "sales"]

    sales = client("sk-sales-u4")
    with pytest.raises(openai.PermissionDeniedError, match="image_generation are not metered"):
        sales.images.generate(model="small-1", prompt="A weir")
    sales.audio.speech.create(model="voice-1", voice="alloy", input="A weir")
    until(lambda: permits() == [1])


def test_a_proxy_that_is_killed_is_charged_what_it_had_streamed(client, gateway, key, spent, until):
    with client(key.secret).chat.completions.create(**asking("Stall", stream=True)) as stream:
        text_of(islice(stream, len(WORDS)))
        # An extension that is already on its way may carry fewer words.
        for _ in range(2):
            holds = key.holds
            until(lambda: key.holds[0]["expiresAt"] > holds[0]["expiresAt"])  # noqa: B023
        gateway.kill()
        gateway.wait()
    until(lambda: key.balance == (ESTIMATED, 0))
