"""What `tierwise train` reads and prints about a points table and the current method."""

import json
import sys

from ..auth.users import get_local_user
from ..dataset.points import PointsTable, validate_cutoffs
from ..errors import InvalidInputError
from ..evaluation.current_method import MethodResult
from ..i18n import Message, _, message
from ..ingestion import points_file
from ..ingestion.condition_cells import find_condition_column
from ..ingestion.readers.sheet import Upload
from ..ingestion.report import ImportResult
from ..reporting import current_method as report
from ..services.current_method import MethodReview
from ..services.points_overview import get_points_overview
from ..storage.records.points import PointsSettings
from ..storage.study import Study


def read_points_settings(
    import_result: ImportResult, upload: Upload | None, cutoff_text: str, method_column: str | None
) -> PointsSettings | None:
    """Return what `--points`, `--cutoffs` and `--current-method` give, or None without them."""
    table, cutoffs = import_result.table, points_file.parse_cutoffs(cutoff_text)
    name = find_condition_column(method_column, table).name if method_column else None
    if upload is None and name is None:
        if cutoffs:
            raise InvalidInputError(
                "cutoffs_without_points", message("--cutoffs needs --points or --current-method.")
            )
        return None
    if upload is None:
        return PointsSettings(current_method_column=name, current_method_cutoffs=cutoffs)
    cells = points_file.read_points_cells(upload)
    rows = points_file.parse_points_rows(cells, table, import_result.config)
    validate_cutoffs(cutoffs, table.tiers)
    points_table = PointsTable(rows, cutoffs)
    for warning in points_file.find_unmatched_rows(points_table, cells, table):
        print(warning, file=sys.stderr)
    return PointsSettings(points_table, current_method_column=name)


def print_points_summary(study: Study, training_obstacle: Message | None, as_json: bool) -> None:
    """Print the head counts of a study that has a points table and no model."""
    overview = get_points_overview(get_local_user(), study)
    if training_obstacle:
        print(training_obstacle, file=sys.stderr)
    print(_("No model was trained. The points table gives the suggestions."), file=sys.stderr)
    counts = dict(zip(overview.tiers, overview.head_counts.tolist(), strict=True))
    if not as_json:
        for tier, count in (counts | {_("Needs a person"): overview.needs_person_count}).items():
            print(_("{tier}: {students:,}.", tier=tier, students=count))
        return
    summary = {
        "rows": sum(counts.values()) + overview.needs_person_count,
        "columns": overview.points_table.column_names,
        "tiers": overview.tiers,
        "cutoffs": overview.points_table.cutoffs,
        "head_counts": counts,
        "needs_person": overview.needs_person_count,
        "holdout": None,
        "current_method": None,
    }
    print(json.dumps(summary, ensure_ascii=False))


def serialize_method_review(review: MethodReview) -> dict[str, object]:
    def serialize_result(result: MethodResult) -> dict[str, object]:
        return {
            "accuracy": result.accuracy,
            "mean_cost": result.cost.value,
            "mean_cost_interval": [result.cost.low, result.cost.high],
            "missed": result.errors.missed.count,
            "wrongly_included": result.errors.wrongly_included.count,
            "cutoffs": result.cutoffs,
            "verdict": result.verdict,
        }

    comparison = review.comparison
    return serialize_result(comparison.baseline) | {
        "refitted": serialize_result(comparison.refitted)
    }


def print_method_review(review: MethodReview) -> None:
    print(report.describe_comparison(review.comparison))
    for row in report.build_comparison_table(review.comparison).to_dict("records"):
        method, *cells = ((header, cell) for header, cell in row.items() if cell)
        print(method[1], *(f"  {header}: {cell}" for header, cell in cells), sep="\n")
    print(report.describe_verdict(review.comparison), *review.contradictions, sep="\n")
