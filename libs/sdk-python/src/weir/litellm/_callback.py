import asyncio
import re
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from secrets import compare_digest
from typing import Any, final
from uuid import uuid4

import litellm
from litellm.integrations.custom_logger import CustomLogger
from litellm.proxy._types import LitellmUserRoles, UserAPIKeyAuth
from litellm.proxy.auth.auth_utils import get_request_route

from .. import _calls
from .._async_client import AsyncWeir
from .._calls import CheckFields
from .._errors import RefusedError, WeirError
from .._http import rate_limit_fields
from . import _tokens
from ._model_call import ModelCall
from ._refusals import failure_of, openai_error, refusal_by_code, refusal_of

_EMBEDDINGS = {"aembedding", "embeddings"}
_METERED = _EMBEDDINGS | {"acompletion", "atext_completion", "aresponses", "anthropic_messages"}
# LiteLLM leaves every check of routes to a `custom_auth`.
_ROUTES_OF_KEYS = re.compile(
    r"(/v1)?/(chat/completions|completions|embeddings|responses|messages|models)"
)
_CLIENT_CLOSED_REQUEST = 499
_KEY_ID = "weir_key_id"
_CALL_ID = "weir_call_id"


@final  # LiteLLM does not see a hook that a class only inherits.
class WeirCallback(CustomLogger):  # type: ignore[misc]
    """Reserves a call's tokens before the model is asked, and settles what it used.

    A call with one of LiteLLM's own keys is charged to `tenant_id`. `output_tokens` are held for
    one that names no maximum. Of the calls that are not counted in tokens, those whose LiteLLM
    call type is in `unmetered` cost one permit, and the others are refused.
    """

    def __init__(
        self,
        weir: AsyncWeir | None = None,
        *,
        tenant_id: str | None = None,
        output_tokens: int = 4096,
        unmetered: Collection[str] = (),
        ttl: float = 30,
    ) -> None:
        super().__init__()
        if not isinstance(weir, AsyncWeir | None):
            raise TypeError("The client must be an AsyncWeir")
        if type(output_tokens) is not int or output_tokens < 1:
            raise ValueError("output_tokens must be a whole number from 1")
        if isinstance(unmetered, str) or _METERED.intersection(unmetered):
            raise ValueError("unmetered must list call types that are not counted in tokens")
        if not isinstance(ttl, int | float) or not 1 <= ttl <= 86_400:
            raise ValueError("ttl must be from 1 to 86,400 seconds")
        self._weir = weir or AsyncWeir()
        self._tenant_id = tenant_id
        self._output_tokens = output_tokens
        self._unmetered = unmetered
        self._ttl = ttl
        self._calls: dict[str, tuple[ModelCall, asyncio.Task[None]]] = {}

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> None:
        fields = self._fields_of(user_api_key_dict, data)
        if call_type == "aresponses" and data.get("background"):
            call_type = "background"  # It is answered before it has any usage.
        with _as_openai_errors():
            if call_type in _METERED:
                await self._reserve(fields, data, has_output=call_type not in _EMBEDDINGS)
            elif call_type in self._unmetered:
                await self._weir.acquire(**fields, max_wait=0)
            else:
                message = f"Calls of the type {call_type} are not metered, so they are not allowed."
                raise openai_error(403, "unpriced", message)

    async def async_post_call_response_headers_hook(
        self, data: Mapping[str, Any], **_: object
    ) -> dict[str, str] | None:
        call = self._call_of(data)
        return rate_limit_fields(call.reservation.decision) if call else None

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: AsyncIterator[Any], request_data: Mapping[str, Any]
    ) -> AsyncIterator[Any]:
        call = self._call_of(request_data)
        with call.streaming() if call else nullcontext():
            async for chunk in response:
                if call:
                    call.count(chunk)
                yield chunk

    async def async_logging_hook(
        self, kwargs: dict[str, Any], result: object, call_type: str
    ) -> tuple[dict[str, Any], object]:
        """Hears of a success. A client could turn `async_log_success_event` off, with `no-log`."""
        call = self._call_of(kwargs.get("litellm_params") or {})
        if call and (record := kwargs.get("standard_logging_object")):
            call.succeed(record)
        return kwargs, result

    async def async_post_call_failure_hook(
        self, request_data: Mapping[str, Any], original_exception: Exception, **_: object
    ) -> None:
        if call := self._call_of(request_data):
            has_left = getattr(original_exception, "status_code", None) == _CLIENT_CLOSED_REQUEST
            # LiteLLM gives a failure a cost if the provider bills it, as after a timeout.
            call.fail(has_read_prompt=has_left or bool(request_data.get("response_cost")))

    def _fields_of(self, caller: Any, data: Mapping[str, Any]) -> CheckFields:
        user = caller.user_id or data.get("user")
        labels = {"model": data.get("model"), "team": caller.team_id, "user": user}
        # The holder of a LiteLLM key may be able to edit its metadata.
        if caller.authenticated_by_custom_auth and _KEY_ID in (caller.metadata or {}):
            return {"key_id": caller.metadata[_KEY_ID], "labels": labels}
        if self._tenant_id is None:
            message = "This is not a key of Weir's, and the proxy has no WEIR_TENANT_ID to charge."
            raise openai_error(403, "key_unknown", message)
        return {"tenant_id": self._tenant_id, "labels": labels}

    async def _reserve(self, fields: CheckFields, data: dict[str, Any], has_output: bool) -> None:
        # Not LiteLLM's call id, which a client may choose.
        call_id = data["proxy_server_request"][_CALL_ID] = uuid4().hex
        call = ModelCall(self._weir, fields, data)
        output_tokens = _tokens.most_output(data, self._output_tokens) if has_output else 0
        await call.reserve(output_tokens, self._ttl)
        supervisor = asyncio.create_task(call.supervise())
        self._calls[call_id] = (call, supervisor)
        supervisor.add_done_callback(lambda _: self._calls.pop(call_id))
        request = asyncio.current_task()
        assert request is not None
        request.add_done_callback(lambda _: call.leave())

    def _call_of(self, data: Mapping[str, Any]) -> ModelCall | None:
        """After a failed authentication, `data` is whatever the client sent."""
        request = data.get("proxy_server_request")
        found = self._calls.get(str(request.get(_CALL_ID))) if isinstance(request, dict) else None
        return found[0] if found else None


@contextmanager
def _as_openai_errors() -> Iterator[None]:
    try:
        yield
    except RefusedError as refused:
        raise refusal_of(refused.decision) from None
    except WeirError as error:
        raise failure_of(error) from error


async def authenticate(request: Any, api_key: str) -> Any:
    """LiteLLM's `custom_auth`. Weir's keys may call models, and the master key manages."""
    from litellm.proxy.proxy_server import master_key  # Set once the config is read.

    if not re.fullmatch("[!-~]{1,512}", api_key or ""):
        raise refusal_by_code("key_unknown")
    if master_key and compare_digest(api_key.encode(), master_key.encode()):
        return UserAPIKeyAuth(api_key=api_key, user_role=LitellmUserRoles.PROXY_ADMIN)
    callback = next((one for one in litellm.callbacks if isinstance(one, WeirCallback)), None)
    if callback is None:
        raise openai_error(500, "internal", "The proxy's callbacks lack weir.litellm.callback.")
    try:
        own = await callback._weir._send(_calls.own_balance(api_key))
    except WeirError as error:
        if error.status in (401, 403):
            code = "key_unknown" if error.status == 401 else "tenant_suspended"
            raise refusal_by_code(code) from None
        if error.code != "unavailable":
            raise failure_of(error) from error
        callback._weir._settings.on_error(error)
        raise refusal_by_code("unavailable") from None
    if not _ROUTES_OF_KEYS.fullmatch(get_request_route(request)):
        raise refusal_by_code("scope_missing")
    # LiteLLM logs `api_key`, so it is not the secret.
    key_id = own["keyId"]
    return UserAPIKeyAuth(api_key=key_id, key_alias=own["name"], metadata={_KEY_ID: key_id})
