"""A small matrix of numbers with no header, such as costs."""

import numpy as np

from ..arrays import FloatArray
from ..dataset.table import ColumnKind
from ..errors import InvalidInputError
from ..i18n import message
from .config import ImportConfig
from .parsing.columns import parse_columns
from .readers import read_upload
from .readers.sheet import Upload
from .report import SourceSheet
from .report_builder import ImportReportBuilder
from .sheets.rows import RawColumn, get_valid_mask


def read_matrix(upload: Upload) -> FloatArray:
    """Empty rows and columns are dropped, and any other blank is NaN."""
    sheet = read_upload(upload)[0]
    report = ImportReportBuilder()
    offset = report.add_source(
        SourceSheet(upload.name, len(sheet), len(sheet)), separator=sheet.separator
    )
    locations = offset + np.arange(len(sheet)) + 1
    block = {
        str(index): RawColumn(cells, locations)
        for index, cells in enumerate(sheet.columns, start=1)
        if get_valid_mask(cells).any()
    }
    values, _formats = parse_columns(
        block, dict.fromkeys(block, ColumnKind.NUMBER), ImportConfig(), report
    )
    matrix = np.column_stack(list(values.values()))
    is_filled = np.column_stack([get_valid_mask(cells.text) for cells in block.values()])
    for row, column in np.argwhere(is_filled & np.isnan(matrix)):
        name = list(block)[column]
        raise InvalidInputError(
            "non_numeric_cost",
            message(
                "{place}, column {column}: {value} is not a number. "
                "The grid must hold only numbers, with no header.",
                place=report.describe_location(locations[row]),
                column=name,
                value=block[name].text[row].as_py(),
            ),
        )
    return np.asarray(matrix[is_filled.any(axis=1)])
