"""Calls that share a request, and what its answer means for each. Nothing here does I/O."""

import re
from dataclasses import dataclass
from typing import Any

from ._calls import Call, Request
from ._decision import Decision
from ._errors import FieldError, WeirError
from ._failure import Failure, undecided

Outcome = Decision | Failure

_FAULT_PATH = re.compile(r"(?:checks\.(\d+)|calls\.(\d+)(?:\.\w+)?)(?:\.(.*))?", re.DOTALL)

# A batch tells only the code of what a call's own route answers as a problem.
_PROBLEMS = {
    "idempotency_conflict": (
        409,
        "This idempotencyKey was used with another cost or other labels.",
    ),
    "not_found": (404, "There is no such reservation."),
    "reservation_closed": (409, "The reservation was already settled or released."),
    "reservation_expired": (409, "The reservation has expired."),
}


@dataclass(eq=False, repr=False, slots=True)
class Pending:
    """One attempt at a call, from its caller's asking to its outcome."""

    call: Call
    ended: Any
    """An event, of `threading` or of `asyncio`."""
    outcome: Outcome | BaseException | None = None
    is_sent: bool = False
    is_given_up: bool = False

    @property
    def is_wanted(self) -> bool:
        return self.outcome is None and not self.is_given_up

    def end(self, outcome: Outcome | BaseException) -> None:
        if self.outcome is None:
            self.outcome = outcome
            self.ended.set()

    def result(self) -> Outcome:
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        assert self.outcome is not None
        return self.outcome


Batch = list[Pending]


def request_for(batch: Batch) -> Request:
    """A batch has only checks, or none."""
    calls = ",".join(pending.call.json for pending in batch)
    if batch[0].call.is_check:
        return Request("POST", "/v1/check/batch", f'{{"checks":[{calls}]}}', decides=True)
    return Request("POST", "/v1/calls", f'{{"calls":[{calls}]}}', decides=True)


def deliver(batch: Batch, answer: Any) -> list[Batch]:
    """Ends the calls that a body or a `Failure` decides. Gives the rest, to be sent again."""
    if not isinstance(answer, Failure):
        decisions = answer.get("decisions") if isinstance(answer, dict) else None
        if isinstance(decisions, list) and len(decisions) == len(batch):
            for pending, fields in zip(batch, decisions, strict=True):
                pending.end(_outcome_of(pending.call, fields))
            return []
        error = WeirError("The server did not answer with decisions", "unexpected_response")
        answer = Failure("rejected", error)

    # A rejected batch charged nothing, so the calls that are not at fault can go again.
    if faults := _errors_by_index(answer.error):
        for index, error in faults.items():
            batch[index].end(Failure("rejected", error))
        return [batch]
    if len(batch) > 1 and answer.error.status in (400, 413):
        half = len(batch) // 2
        return [batch[half:], batch[:half]]
    for pending in batch:
        pending.end(answer)
    return []


def _outcome_of(call: Call, fields: dict[str, Any]) -> Outcome:
    code = fields["code"]
    if code == "unavailable":
        return undecided()
    if code in _PROBLEMS:
        status, message = _PROBLEMS[code]
        return Failure("rejected", WeirError(message, code, status=status))
    if call.verb == "settle" and not fields["allowed"]:
        return Failure("rejected", WeirError(f"Weir refused the settlement: {code}", code))
    return Decision.from_json(fields)


def _errors_by_index(error: WeirError) -> dict[int, WeirError]:
    """A 400 as the error of each call at fault, with the paths that its caller knows."""
    faults: dict[int, list[FieldError]] = {}
    for fault in error.errors:
        if match := _FAULT_PATH.fullmatch(fault["path"]):
            own = FieldError(path=match[3] or "", message=fault["message"])
            faults.setdefault(int(match[1] or match[2]), []).append(own)
    return {
        index: WeirError(
            "; ".join(f"{fault['path']}: {fault['message']}" for fault in errors),
            error.code,
            status=error.status,
            request_id=error.request_id,
            errors=errors,
        )
        for index, errors in faults.items()
    }
