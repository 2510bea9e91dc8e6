from collections.abc import Sequence
from typing import TypedDict

from ._decision import Decision


class FieldError(TypedDict):
    path: str
    message: str


class WeirError(Exception):
    """Weir answered with a problem, or gave no usable answer (`unavailable`)."""

    def __init__(
        self,
        message: str,
        code: str = "unavailable",
        *,
        status: int | None = None,
        request_id: str | None = None,
        errors: Sequence[FieldError] = (),
    ) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.request_id = request_id
        self.errors = list(errors)


class RefusedError(Exception):
    """A refusal, where it must not go unnoticed: `acquire`, `reserve` and `charge`."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        above = self.decision.above_quota
        figures = f" ({above['asked']} asked, {above['remaining']} left)" if above else ""
        return f"Weir refused the call: {self.decision.code}{figures}"
