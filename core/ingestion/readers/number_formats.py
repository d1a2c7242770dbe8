"""The spreadsheet number formats that change a value's meaning: percent, a unit, zero padding."""

import re
from decimal import Decimal
from functools import lru_cache

from ...dataset.units import parse_unit

_TOKEN = re.compile(r'"[^"]*"|\[[^\[\]]*\]|[\\_*].|.')
_MAX_CODE_LENGTH = 255
_PLACEHOLDERS = ("0", "#", "?")


def is_significant_format(code: str) -> bool:
    """Whether `format_number` changes any number that has the format `code`."""
    return format_number("1", code) != "1"


def format_number(text: str, code: str) -> str:
    """Apply the format `code` to the decimal number `text`, without rounding it."""
    tokens = _split_format_code(code)
    if "%" in tokens:
        return f"{(Decimal(text) * 100).normalize():f}%"
    if '"%"' in tokens or r"\%" in tokens:
        return f"{text}%"
    if unit := _parse_shown_unit(code):
        suffix, exponent = unit
        return f"{Decimal(text).scaleb(exponent).normalize():f}{suffix}"
    width = tokens.count("0")
    is_padding = width > 1 and all(token[0] in '0"\\- ' for token in tokens)
    if not is_padding or not text.isdecimal():
        return text
    digits = text.zfill(width)
    # The first placeholder takes the digits that exceed the width.
    groups = iter([digits[: 1 - width], *digits[1 - width :]])
    return "".join(next(groups) if token == "0" else token.strip('"\\') for token in tokens)


@lru_cache(maxsize=256)
def _parse_shown_unit(code: str) -> tuple[str, int] | None:
    """The scale or period that `code` shows after a number, and the power of ten that it applies.

    `0.0"万元"` shows 1.2 as 1.2万元, and `0\\.0,"万元"` shows 12000 so.
    """
    tokens = _split_format_code(code)
    digit_indices = [index for index, token in enumerate(tokens) if token in _PLACEHOLDERS]
    if not digit_indices:
        return None
    literals = "".join(token.strip('"\\') for token in tokens[digit_indices[-1] + 1 :])
    suffix = literals.lstrip(",")
    unit = parse_unit(suffix)
    if unit is None or not (unit.period or (unit.scale or 1) > 1):
        return None
    exponent = 3 * (len(suffix) - len(literals))  # each trailing comma divides by 1000
    for index, token in enumerate(tokens):
        if token in ('"."', r"\."):  # a literal point among the digits
            exponent -= sum(digit_index > index for digit_index in digit_indices)
    return suffix.strip(), exponent


@lru_cache(maxsize=256)
def _split_format_code(code: str) -> tuple[str, ...]:
    """The tokens of the section for positive numbers, without colors and alignment."""
    tokens = [*_TOKEN.findall(code[:_MAX_CODE_LENGTH].replace("General", "#")), ";"]
    return tuple(token for token in tokens[: tokens.index(";")] if token[0] not in "[_*")
