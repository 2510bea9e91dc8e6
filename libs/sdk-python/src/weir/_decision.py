import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from ipaddress import IPv4Address, IPv6Address
from typing import Any, Self
from uuid import UUID

Cost = int | Mapping[str, int]
"""A whole number of permits, or whole numbers by meter."""

SentAsText = UUID | IPv4Address | IPv6Address

Labels = Mapping[str, str | int | SentAsText | None]
"""What limits and reports can follow. `None` and `""` mean absent."""


@dataclass(frozen=True, kw_only=True)
class LimitStatus:
    name: str
    owner: str
    kind: str
    quota: int | None
    """None for a budget with no ceiling, as is `remaining`."""
    remaining: int | None
    reset_ms: int | None
    exceeded: bool
    meter: str = "permits"
    mode: str = "enforce"
    debt: int = 0
    window_ms: int | None = None
    next_ms: int | None = None
    skipped: bool = False
    overflow_to: str | None = None
    per: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Priced:
    meter: str
    amount: int


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Weir's answer. It is true if the call is allowed. Later versions may add codes."""

    allowed: bool
    code: str
    retry_after_ms: int | None
    """0 when allowed, and None when waiting cannot help."""
    limits: list[LimitStatus] = field(default_factory=list)
    priced: Priced | None = None
    """What the tenant's price list added to the cost."""
    above_quota: dict[str, Any] | None = None
    """If the cost is above a budget's whole quota: `meter`, `asked`, `quota` and `remaining`."""
    key_id: str | None = None
    tenant_id: str | None = None
    wait_ms: int = 0
    """With `max_wait`: how long to sleep before proceeding."""
    reservation_id: str | None = None
    expires_at: str | None = None
    scopes: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    degraded: bool = False

    def __bool__(self) -> bool:
        return self.allowed

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        fields = _known_fields(cls, body)
        fields["limits"] = [
            LimitStatus(**_known_fields(LimitStatus, item)) for item in body["limits"]
        ]
        if "priced" in body:
            fields["priced"] = Priced(**_known_fields(Priced, body["priced"]))
        return cls(**fields)


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def _known_fields(
    kind: type[Decision | LimitStatus | Priced], body: Mapping[str, Any]
) -> dict[str, Any]:
    """Leaves out the fields that a later Weir has added."""
    fields = ((_snake_case(name), value) for name, value in body.items())
    return {name: value for name, value in fields if name in kind.__dataclass_fields__}
