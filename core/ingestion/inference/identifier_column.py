"""Inferring the column that identifies a student."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from ...dataset import vocabulary
from ...dataset.table import ROW_NUMBER_COLUMN
from ..parsing.encoded_column import sample_cells
from ..validation.privacy import is_private

_CODE = re.compile(r"'?[A-Za-z_\-]*\d[\w\-/]*")
_MIN_CODE_LENGTH = 6


def guess_identifier(bodies: Sequence[Mapping[str, pa.Array]], file_count: int) -> str:
    """The identifier column's name, or `ROW_NUMBER_COLUMN`. `bodies` has each sheet's columns.

    The identifier is stored, so phone or national ID numbers are chosen only as a last resort.
    """
    headers = [header for body in bodies for header in body]
    is_join = file_count > 1 and len({tuple(body) for body in bodies}) > 1

    def get_cells(header: str) -> list[pa.Array]:
        return [body[header] for body in bodies if header in body]

    def is_join_key(header: str) -> bool:
        return is_join and headers.count(header) == len(bodies)

    def holds_private_values(header: str, *, trust_digits: bool = False) -> bool:
        return not vocabulary.matches_header(vocabulary.STUDENT_NUMBER, header) and any(
            is_private(header, sample_cells(cells), trust_digits=trust_digits)
            for cells in get_cells(header)
        )

    # 编号 and "id" may only count the rows, so a student number goes first.
    named = sorted(
        (
            header
            for header in dict.fromkeys(headers)
            if vocabulary.matches_header(vocabulary.IDENTIFIER, header)
        ),
        key=lambda header: vocabulary.normalize_text(header) in ("编号", "id"),
    )
    if named and not holds_private_values(named[0]):
        return named[0]
    largest = max(bodies, key=lambda body: sum(map(len, body.values())), default={})
    coded = [header for header, cells in largest.items() if _holds_codes(header, cells)]
    candidates = named + [
        header
        for header in coded
        if is_join_key(header)
        or (
            _is_unique_code(largest[header]) and not holds_private_values(header, trust_digits=True)
        )
    ]
    if not candidates:
        return ROW_NUMBER_COLUMN
    first = candidates[0]
    if not holds_private_values(first):
        return first
    alternatives = (
        header
        for header in candidates[1:]
        if (header in named or any(map(_is_unique_code, get_cells(header))))
        and (is_join_key(header) or not is_join_key(first))
        and not holds_private_values(header)
    )
    return next(alternatives, first)


def _holds_codes(header: str, cells: pa.Array) -> bool:
    sample = sample_cells(cells)
    is_quantity = vocabulary.matches_header(
        vocabulary.COUNTER, header
    ) or vocabulary.matches_header(vocabulary.AMOUNT, header)
    return bool(sample) and not is_quantity and all(map(_CODE.fullmatch, sample))


def _is_unique_code(cells: pa.Array) -> bool:
    """Whether all cells differ, and either have one length or begin with a letter."""
    sample = sample_cells(cells)
    lengths = set(map(len, sample))
    has_code_format = (len(lengths) == 1 and min(lengths) >= _MIN_CODE_LENGTH) or all(
        cell[0].isalpha() for cell in sample
    )
    return has_code_format and len(cells.unique()) == len(cells)
