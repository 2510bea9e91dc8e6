"""What the proxy under test loads, so that one proxy serves both kinds of key."""

import os

from litellm.proxy._types import UserAPIKeyAuth

import weir.litellm
from weir import AsyncWeir

callback = weir.litellm.WeirCallback(
    AsyncWeir(timeout=20), tenant_id=os.environ["WEIR_TENANT_ID"], unmetered=["aspeech"], ttl=3
)


async def authenticate(request, api_key):
    """`sk-TEAM-USER` stands in for a key from LiteLLM's database."""
    if api_key.count("-") == 2 and api_key.startswith("sk-"):
        _, team, user = api_key.split("-")
        return UserAPIKeyAuth(api_key=api_key, team_id=team, user_id=user)
    return await weir.litellm.authenticate(request, api_key)
