"""`npm test -- sdk-python` starts a Weir, and names it in WEIR_URL and WEIR_TOKEN."""

import os
import time
from dataclasses import dataclass

import pytest
from faulty_proxy import FaultyProxy

from weir import Weir


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def admin():
    with Weir(timeout=20) as weir:
        yield weir


@dataclass
class Key:
    admin: Weir
    id: str
    secret: str

    @property
    def balance(self):
        """What its first limit has used, and what it holds."""
        limit = self.admin.request("GET", f"/v1/keys/{self.id}/balance")["limits"][0]
        return limit["used"], limit["held"]

    @property
    def holds(self):
        return self.admin.request("GET", f"/v1/keys/{self.id}/holds")["items"]

    def usage(self, label):
        """What it has been charged, by the values of a label."""
        params = {"keyId": self.id, "period": "current", "groupBy": f"label.{label}"}
        groups = self.admin.request("GET", "/v1/usage", params=params)["groups"]
        return {group["id"]: group["cost"] for group in groups if any(group["cost"].values())}


@pytest.fixture(scope="module")
def tenant_id(admin):
    return admin.request("POST", "/v1/tenants", json={"name": "Python"})["id"]


@pytest.fixture(scope="module")
def make_key(admin, tenant_id):
    """Makes a key with a budget of 100, changed by `fields`, and then any other limits."""

    def make(*others, **fields):
        budget = {"name": "allowance", "kind": "budget", "amount": 100, "period": "lifetime"}
        key = {"tenantId": tenant_id, "name": "Key", "limits": [budget | fields, *others]}
        made = admin.request("POST", "/v1/keys", json=key)
        return Key(admin, made["id"], made["secret"])

    return make


@pytest.fixture
def key(make_key):
    return make_key()


@pytest.fixture
def proxy():
    with FaultyProxy(os.environ["WEIR_URL"]) as proxy:
        yield proxy


@pytest.fixture
def until():
    def poll(probe):
        deadline = time.monotonic() + 30
        while not probe():
            assert time.monotonic() < deadline, "Still waiting"
            time.sleep(0.02)

    return poll
