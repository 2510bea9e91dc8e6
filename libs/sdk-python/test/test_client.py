import math
from contextlib import nullcontext
from decimal import Decimal
from types import MappingProxyType
from uuid import uuid4

import httpx
import pytest

from weir import Decision, RefusedError, Weir

SLOT = {"name": "slots", "kind": "concurrency", "max": 1}


def one_every(seconds):
    return {
        "name": "rate",
        "kind": "bucket",
        "capacity": 1,
        "refill": 1,
        "intervalMs": seconds * 1000,
    }


def test_a_decision_is_true_only_if_allowed(admin, make_key):
    key = make_key(meter="tokens", per=["user"])

    def check(user):
        return admin.check(
            key=key.secret, cost=MappingProxyType({"tokens": 60}), labels={"user": user}
        )

    first, second = check("José"), check("José")
    assert first and not second and check(7)
    assert (first.key_id, first.limits[0].remaining) == (key.id, 40)
    assert (second.code, second.limits[0].labels) == ("budget_exhausted", {"user": "José"})


def test_fields_of_a_later_weir_are_passed_over():
    body = {"allowed": True, "code": "ok", "retryAfterMs": 0, "limits": [], "newField": 1}
    assert Decision.from_json(body) == Decision(allowed=True, code="ok", retry_after_ms=0)


def test_acquire_sleeps_its_turn_or_gives_up(admin, make_key, monkeypatch):
    slept = []
    monkeypatch.setattr("weir._client.sleep", slept.append)
    key = make_key(one_every(50))
    admin.acquire(key=key.secret)
    queued = admin.acquire(key=key.secret, max_wait=math.inf)
    assert slept == [0, queued.wait_ms / 1000] and queued.wait_ms > 0
    with pytest.raises(RefusedError, match="rate_limited"):
        admin.acquire(key=key.secret, max_wait=1)


@pytest.mark.parametrize(
    "cost, raises, used", [(20, False, 20), (None, False, 50), (None, True, 0), (20, True, 20)]
)
def test_how_a_reservation_ends(admin, key, cost, raises, used):
    outcome = pytest.raises(KeyboardInterrupt) if raises else nullcontext()
    with outcome, admin.reserve(key=key.secret, cost=50) as reservation:
        assert key.balance == (0, 50)
        if cost:
            reservation.set_cost(cost)
        if raises:
            raise KeyboardInterrupt
    assert key.balance == (used, 0)


def test_a_hold_is_kept_alive_with_its_cost_so_far(key, proxy, until):
    weir = Weir(proxy.url, timeout=20)
    with weir.reserve(key=key.secret, ttl=3, on_expiry="charge") as reservation:
        reservation.set_cost(7)
        until(lambda: key.holds[0]["expiresAt"] > reservation.decision.expires_at)
    reserve, extend = (body["calls"][0] for body in proxy.bodies[:2])
    assert (reserve["reserve"]["onExpiry"], extend["extend"]["cost"]) == ("charge", 7)


def test_a_reservation_by_id_is_charged_at_its_expiry_and_then_corrected(admin, key, until):
    held = admin.open_reservation(key=key.secret, cost=40, ttl=600, on_expiry="charge")
    assert not admin.open_reservation(key=key.secret, cost=61, ttl=600)
    admin.extend(held.reservation_id, 0.001, cost=6.5)
    until(lambda: key.balance == (7, 0))
    admin.settle(held.reservation_id, 5, labels={"model": "small"})
    assert key.balance == (5, 0)
    until(lambda: key.usage("model") == {"small": {"permits": 5}})


@pytest.mark.parametrize("model, shown, errors", [("small", "small", 0), ("x" * 999, "large", 1)])
def test_a_settlement_takes_good_labels_and_survives_bad_ones(key, until, model, shown, errors):
    reported = []
    weir = Weir(timeout=20, on_error=reported.append)
    with weir.reserve(key=key.secret, cost=50, labels={"model": "large"}) as reservation:
        reservation.set_labels({"model": model})
    assert (key.balance, len(reported)) == ((50, 0), errors)
    until(lambda: key.usage("model") == {shown: {"permits": 50}})


def test_a_reservation_waits_for_a_slot(admin, make_key, monkeypatch):
    key = make_key(SLOT)
    held = admin.request("POST", "/v1/reservations", json={"key": key.secret, "ttlMs": 600_000})
    with pytest.raises(RefusedError, match="concurrency_limited"), admin.reserve(key=key.secret):
        pass
    release = f"/v1/reservations/{held['reservationId']}/release"
    monkeypatch.setattr(
        "weir._client.sleep", lambda pause: pause and admin.request("POST", release)
    )
    with admin.reserve(key=key.secret, cost=5, max_wait=50):
        assert key.balance == (0, 5)


def test_an_outage_at_the_end_does_not_lose_the_charge(key, proxy, until):
    reported = []
    with Weir(proxy.url, timeout=20, retries=0, on_error=reported.append) as weir:
        with weir.reserve(key=key.secret) as reservation:
            reservation.set_cost(9)
            proxy.faults += ["badGateway", "undecided"]
        until(lambda: key.balance == (9, 0))
    assert len(reported) == 1


def test_a_bad_cost_is_settled_as_reserved_even_if_the_block_raises(key):
    reported = []
    weir = Weir(timeout=20, on_error=reported.append)
    with pytest.raises(KeyError), weir.reserve(key=key.secret, cost=50) as reservation:
        reservation.set_cost(math.nan)
        raise KeyError
    assert key.balance == (50, 0) and "nan" in str(reported[0])


def test_the_fraction_of_a_charge_is_rounded_up(admin, key):
    admin.charge(key=key.secret, cost={"permits": Decimal("2.01")})
    assert key.balance == (3, 0)


def test_a_uuid_is_a_label(admin, make_key):
    user = uuid4()
    decision = admin.check(key=make_key(per=["user"]).secret, labels={"user": user})
    assert decision.limits[0].labels == {"user": str(user)}


def test_params_are_added_to_the_query_of_the_path(admin):
    made = [admin.request("POST", "/v1/tenants", json={"name": f"Pair {n}"}) for n in "ab"]
    found = admin.request("GET", "/v1/tenants?q=Pair%20a", params={"pageSize": 5})
    assert [item["id"] for item in found["items"]] == [made[0]["id"]]


def test_management_gives_json_csv_or_nothing(admin):
    tenant = admin.request("POST", "/v1/tenants", json={"name": "A & B"})
    found = admin.request("GET", "/v1/tenants", params={"q": "A & B", "cursor": None})
    assert [item["id"] for item in found["items"]] == [tenant["id"]]
    header = admin.request("GET", "/v1/usage?format=csv").splitlines()[0]
    assert "allowed" in header and header.isascii()
    assert admin.request("DELETE", f"/v1/tenants/{tenant['id']}") is None
    with pytest.raises(ValueError, match="/v1/keys"):
        admin.request("GET", "v1/keys")


@pytest.mark.parametrize(
    "options",
    [
        {"token": ""},
        {"url": "weir:8080"},
        {"when_unavailable": "open"},
        {"url": "http://weir:port"},
        {"timeout": 0},
        {"timeout": "2"},
        {"on_error": True},
        {"http": httpx.AsyncClient()},
        {"retry": 1},
    ],
)
def test_options_that_cannot_work_raise(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Weir(**options)


def test_a_misspelt_field_raises(admin, key):
    with pytest.raises(TypeError, match="scopes"):
        admin.check(key=key.secret, scopes=["export"])
