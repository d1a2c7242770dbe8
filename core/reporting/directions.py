"""Sentences about the directions: what they guarantee, where they are contradicted, their cost."""

from collections.abc import Sequence

from ..dataset.cells import format_value
from ..dataset.table import Column, ColumnKind, ColumnRole, format_category
from ..evaluation.directions import DirectionCost, DirectionDisagreement, ValueBand
from ..i18n import Message, message

GUARANTEE = message(
    "If only one of these facts changes toward more need, neither the suggested tier nor the "
    "probability of any tier or a higher one can fall. This holds between known values; "
    "a blank has no direction."
)
NO_DIRECTIONS = message(
    "No column has a direction, so one more hardship can lower a student's suggestion."
)


def get_direction_labels(column: Column) -> dict[int, Message]:
    if column.kind is ColumnKind.YES_NO:
        more_need, less_need = message("Yes means more need"), message("Yes means less need")
    else:
        more_need, less_need = message("More means more need"), message("More means less need")
    return {1: more_need, -1: less_need, 0: message("No rule")}


def describe_directions(columns: Sequence[Column]) -> list[Message]:
    """Return one sentence for each direction, which lists its columns."""
    names_by_label: dict[str, list[str]] = {}
    for column in (column for column in columns if column.direction):
        name = column.display_name
        if column.role is ColumnRole.CATEGORY and column.order:
            name += f" ({' < '.join(map(format_category, column.order))})"
        label = str(get_direction_labels(column)[column.direction])
        names_by_label.setdefault(label, []).append(name)
    return [
        message("{direction}: {columns}", direction=label, columns=names)
        for label, names in sorted(names_by_label.items())
    ]


def describe_disagreement(disagreement: DirectionDisagreement) -> Message:
    column, worse_off, better_off = (
        disagreement.column,
        disagreement.worse_off,
        disagreement.better_off,
    )

    def describe_band(band: ValueBand) -> Message:
        low, high = format_value(column, band.low), format_value(column, band.high)
        return low if band.low == band.high else message("{low} to {high}", low=low, high=high)

    return message(
        "Past decisions disagree with the direction of {column}. “{tier}” or higher was given to "
        "{worse_count:,} of {worse_total:,} students with {worse_values}, but to {better_count:,} "
        "of {better_total:,} with {better_values}.",
        column=column.display_name,
        tier=disagreement.tier,
        worse_count=worse_off.at_least_count,
        worse_total=worse_off.student_count,
        worse_values=describe_band(worse_off),
        better_count=better_off.at_least_count,
        better_total=better_off.student_count,
        better_values=describe_band(better_off),
    )


def describe_direction_cost(cost: DirectionCost) -> list[Message]:
    figures = message(
        "On {students:,} past students, an untuned model has a mean cost of {directed:.3f} with "
        "the directions and {free:.3f} without them (difference {low:+.3f} to {high:+.3f}).",
        students=cost.student_count,
        directed=cost.with_directions,
        free=cost.without_directions,
        low=cost.increase.low,
        high=cost.increase.high,
    )
    if cost.increase.low > 0:
        return [message("The directions make the model worse. Check each of them."), figures]
    if cost.increase.high < 0:
        return [message("The directions make the model better."), figures]
    return [message("The directions make no clear difference to the cost."), figures]
