"""Round marks as people do: a half goes up, and the parts add up to the total."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import floor


def rounded(value: float, places: int = 2) -> float:
    return float(_exact(value).quantize(Decimal(10) ** -places, ROUND_HALF_UP)) + 0


def number(value: float, places: int = 2) -> str:
    """A number as text: rounded, and without the zeros at its end."""
    return f"{rounded(value, places):.15g}"


def rounded_parts(parts: Sequence[float], total: float | None = None) -> list[float]:
    """Round each up or down to two places, so that they add up to their rounded sum.

    Where that sum is itself a part of something larger, `total` is what it was rounded to.
    """
    hundredths = [100 * _exact(part) for part in parts]
    whole = [floor(part) for part in hundredths]
    spare = round(100 * rounded(sum(parts) if total is None else total)) - sum(whole)
    for place in sorted(range(len(parts)), key=lambda n: whole[n] - hundredths[n])[:spare]:
        whole[place] += 1
    return [part / 100 for part in whole]


def _exact(value: float) -> Decimal:
    """The value without the noise of binary arithmetic, in which 1.005 is a little less."""
    return Decimal(f"{value:.9f}")
