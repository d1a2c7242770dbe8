"""The public notice. It is built from an allow-list: name, college and class."""

import datetime
from dataclasses import dataclass

import pandas as pd

from ...dataset.table import Table
from ...errors import InvalidInputError
from ...i18n import Message, _, message, plural_message
from ...policy.roster import NO_TIER
from ...policy.round_result import ALL_STUDENTS, RoundResult, StudentFilter
from ...policy.stages import STAGE_LABELS, Stage

MAX_LISTED_IDS = 10


@dataclass(frozen=True)
class NoticeOptions:
    """Raises `InvalidInputError` unless the dates are both absent, or in order."""

    title: str = ""
    start_date: datetime.date | None = None
    end_date: datetime.date | None = None
    contact: str = ""
    stage: Stage = Stage.FINAL
    student_filter: StudentFilter = ALL_STUDENTS

    def __post_init__(self) -> None:
        dates = [date for date in (self.start_date, self.end_date) if date]
        if len(dates) == 1 or dates != sorted(dates):
            raise InvalidInputError(
                "invalid_display_dates",
                message("Give both the first and the last day of display, in that order."),
            )

    @property
    def heading(self) -> str:
        if title := self.title.strip():
            return title
        if self.stage is Stage.FINAL:
            return _("Students recognised as in financial need")
        return _("Students proposed as in financial need")

    @property
    def notes(self) -> list[str]:
        stage = None if self.stage is Stage.FINAL else str(STAGE_LABELS[self.stage])
        notes = [" · ".join(filter(None, (*vars(self.student_filter).values(), stage)))]
        if self.start_date:
            dates = {"start": str(self.start_date), "end": str(self.end_date)}
            notes.append(_("On display from {start} to {end}.", **dates))
        if contact := self.contact.strip():
            notes.append(_("Send objections to: {contact}", contact=contact))
        return [note for note in notes if note]


DEFAULT_NOTICE_OPTIONS = NoticeOptions()


@dataclass(frozen=True, eq=False)
class Notice:
    """Only `rows` is public."""

    rows: pd.DataFrame
    source_columns: dict[str, str]  # the study's column behind each header of `rows`
    warnings: tuple[Message, ...]


def build_notice(table: Table, result: RoundResult) -> Notice:
    """Students of `result` whom people have decided are in need. `table` supplies the columns.

    The rows are sorted by all that they show, so their order tells nothing of need or of the file.

    Raises:
        InvalidInputError: there is no name column, a student whom a rule covers would be left
            out, or nobody is decided as in need.
    """
    students, tiers = result.students, result.tier_indices
    ids, is_listed = students["student_id"], tiers > 0
    is_below_rule = (tiers != NO_TIER) & (tiers < students["rule_tier"].to_numpy())
    if table.name_column is None:
        raise InvalidInputError(
            "no_name_column",
            message(
                "A public notice lists names, and this study has no column of names. An analyst "
                "can give a column that role on the Data screen."
            ),
        )
    if (is_omitted := is_below_rule & ~is_listed).any():
        raise InvalidInputError(
            "notice_omits_guaranteed_student",
            plural_message(
                "The notice would leave out {count:,} student whose decision is below their rule: "
                "{students}. Decide it again first.",
                "The notice would leave out {count:,} students whose decisions are below their "
                "rules: {students}. Decide them again first.",
                int(is_omitted.sum()),
                students=_truncate_ids(ids[is_omitted]),
            ),
        )
    if not is_listed.any():
        raise InvalidInputError(
            "empty_notice",
            message("Nobody has been decided as in need yet, so the notice is empty."),
        )
    has_no_name = students["name"].eq("")
    cells, sources = {}, {}
    if table.college:
        cells[_("College")], sources[_("College")] = students["college"], table.college
    if class_column := table.class_column:
        cells[_("Class")], sources[_("Class")] = students["class_name"], class_column
    cells[_("Name")] = students["name"].mask(has_no_name, _("(Name not given)"))
    sources[_("Name")] = " + ".join(table.name_parts)
    rows = pd.DataFrame(cells)[is_listed].sort_values(list(cells), ignore_index=True)
    warnings = _list_warnings(ids[has_no_name & is_listed], ids[is_below_rule])
    return Notice(rows, sources, tuple(warnings))


def _list_warnings(unnamed_ids: pd.Series[str], below_rule_ids: pd.Series[str]) -> list[Message]:
    warnings = []
    if len(unnamed_ids):
        warnings.append(
            plural_message(
                "{count:,} student on the notice has no name: {students}. Add it before posting.",
                "{count:,} students on the notice have no name: {students}. Add them before "
                "posting.",
                len(unnamed_ids),
                students=_truncate_ids(unnamed_ids),
            )
        )
    if len(below_rule_ids):
        warnings.append(
            plural_message(
                "{count:,} student on the notice has a decision below their rule: {students}. "
                "Decide it again.",
                "{count:,} students on the notice have a decision below their rule: {students}. "
                "Decide them again.",
                len(below_rule_ids),
                students=_truncate_ids(below_rule_ids),
            )
        )
    return warnings


def _truncate_ids(ids: pd.Series[str]) -> list[str]:
    return [*ids.iloc[:MAX_LISTED_IDS], *(["…"] if len(ids) > MAX_LISTED_IDS else [])]
