"""The client for Weir, the self-hosted quota platform."""

from ._async_client import AsyncWeir
from ._client import Weir
from ._decision import Cost, Decision, Labels, LimitStatus, Priced
from ._errors import RefusedError, WeirError
from ._http import HttpRefusal, http_refusal, key_from_headers, rate_limit_fields
from ._reservation import Reservation

__all__ = [
    "AsyncWeir",
    "Cost",
    "Decision",
    "HttpRefusal",
    "Labels",
    "LimitStatus",
    "Priced",
    "RefusedError",
    "Reservation",
    "Weir",
    "WeirError",
    "http_refusal",
    "key_from_headers",
    "rate_limit_fields",
]
