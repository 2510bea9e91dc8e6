"""Budgets for LiteLLM's proxy.

Its config names `weir.litellm.callback` under `callbacks`, and for Weir's keys
`weir.litellm.authenticate` as `custom_auth`.
"""

import os
from functools import cache

from ._callback import WeirCallback, authenticate

__all__ = ["WeirCallback", "authenticate"]


@cache
def _from_environment() -> WeirCallback:
    return WeirCallback(tenant_id=os.environ.get("WEIR_TENANT_ID") or None)


def __getattr__(name: str) -> WeirCallback:
    """`callback` is made on demand, so that a callback of your own needs no environment."""
    if name != "callback":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _from_environment()
