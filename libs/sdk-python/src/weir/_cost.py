import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

IDENTIFIER = "[A-Za-z][A-Za-z0-9_]{0,63}"
"""A meter's name, or a label's."""

MAX_AMOUNT = 999_999_999_999_999
MAX_METERS = 16

IncurredCost = float | Decimal | Mapping[str, float | Decimal]
"""A cost whose fractions will be rounded up."""


def is_map_of(value: object, most: int, accepts: Callable[[object], bool]) -> bool:
    if not isinstance(value, Mapping) or len(value) > most:
        return False
    return all(
        isinstance(name, str) and re.fullmatch(IDENTIFIER, name) and accepts(member)
        for name, member in value.items()
    )


def is_cost(value: object) -> bool:
    return _is_amount(value) or is_map_of(value, MAX_METERS, _is_amount)


def rounded_up(cost: object) -> Any:
    """What is not a number from 0 is left as it is."""
    if isinstance(cost, Mapping):
        return {meter: _whole_amount(amount) for meter, amount in cost.items()}
    return _whole_amount(cost)


def _is_amount(value: object) -> bool:
    return type(value) is int and 0 <= value <= MAX_AMOUNT


def _whole_amount(amount: object) -> object:
    if isinstance(amount, bool) or not isinstance(amount, Real | Decimal):
        return amount
    try:
        # Digits past the 15th are the noise of floats: 1.1 * 100 is 110, not 111.
        number = float(f"{float(amount):.15g}")
        return math.ceil(number) if number >= 0 else amount
    except (OverflowError, ValueError):
        return amount
