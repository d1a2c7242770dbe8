"""Comparison of sheets by their columns and identifiers."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from ...dataset import vocabulary

_MAX_TRANSFER_FRACTION = 0.2
# Sheets from unrelated systems also have these columns in common.
_DESCRIPTIVE_HEADERS = (
    vocabulary.IDENTIFIER,
    vocabulary.NAME,
    vocabulary.COUNTER,
    vocabulary.COLLEGE,
    vocabulary.CLASS,
    vocabulary.PROTECTED,
)


def is_same_form(names: Collection[str], other_names: Collection[str]) -> bool:
    """Whether two thirds of the wider sheet's columns are in both sheets."""
    return 3 * len({*names} & {*other_names}) >= 2 * max(len(names), len(other_names))


def is_form_variant(names: Collection[str], other_names: Collection[str]) -> bool:
    """Whether one sheet can be the other's form with any number of columns added or removed."""
    shared = {*names} & {*other_names}
    min_width = min(len(names), len(other_names))
    if len(shared) < max(2, min_width / 2):
        return False
    return len(shared) == min_width or not all(
        any(vocabulary.matches_header(pattern, name) for pattern in _DESCRIPTIVE_HEADERS)
        for name in shared
    )


def make_join_keys(left: pa.Array, right: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Upper-case two identifier columns, and strip leading zeros if that merges no identifiers."""
    upper = pc.utf8_upper(left), pc.utf8_upper(right)
    stripped = pc.utf8_ltrim(upper[0], "0"), pc.utf8_ltrim(upper[1], "0")
    pairs = zip(stripped, upper, strict=True)
    return stripped if all(len(a.unique()) == len(b.unique()) for a, b in pairs) else upper


def have_same_students(left: pa.Array, right: pa.Array) -> bool:
    """Whether two identifier columns overlap by more than a few transferred students."""
    keys = [cells.drop_null().unique() for cells in make_join_keys(left, right)]
    shared_count = len(keys[0].filter(pc.is_in(*keys)))
    return shared_count > _MAX_TRANSFER_FRACTION * min(map(len, keys))
