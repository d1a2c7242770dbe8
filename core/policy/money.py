"""Money as integer cents, so that totals are exact."""

from decimal import Decimal

from ..errors import InvalidInputError
from ..i18n import message

MAX_AMOUNT = 10**10  # a million grants of this size still add up within 64 bits


def to_cents(amount: float) -> int:
    """Convert the decimal representation of `amount`, which avoids binary rounding errors.

    Raises:
        InvalidInputError: `amount` is outside 0 to `MAX_AMOUNT` or has more than two decimals.
    """
    cents = Decimal(str(amount)) * 100
    if not cents.is_finite() or not 0 <= amount <= MAX_AMOUNT or cents != int(cents):
        raise InvalidInputError(
            "invalid_money_amount",
            message(
                "{amount} is not a sum of money. Use a number from 0 to {largest:,} with at most "
                "two decimals.",
                amount=amount,
                largest=MAX_AMOUNT,
            ),
        )
    return int(cents)


def format_money(amount: int) -> str:
    """Format `amount`, in cents, as 3,700 or 3,700.50."""
    units, cents = divmod(amount, 100)
    return f"{units:,}.{cents:02}" if cents else f"{units:,}"
