from . import _calls
from ._cost import IncurredCost, is_cost, rounded_up
from ._decision import Cost, Decision, Labels
from ._errors import FieldError, WeirError


class Reservation:
    """A cost that is held while a `with` block runs."""

    def __init__(self, decision: Decision) -> None:
        self.decision = decision
        self.is_waived = False
        """Set it, and budgets pay nothing for this work. Buckets stay charged."""
        self.cost: Cost | None = None
        self.labels: Labels = {}
        self.cost_error: WeirError | None = None
        """Raised only after the last good cost is settled, so that the work is not free."""

    def set_cost(self, cost: IncurredCost) -> None:
        """States the whole cost so far. The last call counts, even if the block then raises.

        A fraction is rounded up, and a meter left out is charged as reserved.
        """
        whole = rounded_up(cost)
        if is_cost(whole):
            self.cost, self.cost_error = whole, None
            return
        message = f"set_cost takes a number from 0, or such numbers by meter, and not {cost!r}"
        errors = [FieldError(path="cost", message=message)]
        self.cost_error = WeirError(message, "invalid_request", errors=errors)

    def set_labels(self, labels: Labels) -> None:
        """Adds or replaces labels for the settlement's price and reports, as of another model."""
        _calls.to_json(labels)  # Raises here, and not in place of settling.
        self.labels = {**self.labels, **labels}


def closing_call(reservation_id: str, reservation: Reservation, finished: bool) -> _calls.Call:
    if reservation.is_waived:
        return _calls.release(reservation_id, keep_buckets=True)
    if not (finished or reservation.cost is not None or reservation.cost_error):
        return _calls.release(reservation_id)
    call = _calls.settle(reservation_id, reservation.cost, reservation.labels)
    if reservation.labels:
        # A bad label must not make the work free.
        call.if_invalid = _calls.settle(reservation_id, reservation.cost)
    return call
