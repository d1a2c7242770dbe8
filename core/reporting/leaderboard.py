"""The leaderboard as tables and sentences (the paper's tables 3 and 4)."""

from collections.abc import Iterable, Sequence

import pandas as pd

from ..i18n import _
from ..ml.baselines.ranking import (
    CONSTANT_KEY,
    CrossValidationResult,
    LeaderboardEntry,
    RankingMetric,
)


def format_headline(
    ranked: Sequence[LeaderboardEntry], tiers: Sequence[str], metric: RankingMetric
) -> str:
    leader = ranked[0]
    constant = next(entry for entry in ranked if entry.result.key == CONSTANT_KEY)
    tier = tiers[int(constant.confusion_matrix.sum(axis=0).argmax())]
    if metric is RankingMetric.COST:
        if constant.is_tied_with_best:
            return _(
                "No classifier costs clearly less than giving everybody the tier “{tier}”.",
                tier=tier,
            )
        return _(
            "{model} costs least: {cost:.2f} a student, against {constant:.2f} for giving "
            "everybody the tier “{tier}”.",
            model=leader.result.name,
            cost=leader.mean_cost,
            constant=constant.mean_cost,
            tier=tier,
        )
    if constant.is_tied_with_best:
        return _(
            "No classifier is clearly more accurate than giving everybody the tier “{tier}”.",
            tier=tier,
        )
    return _(
        "{model} agrees with the most past decisions: {share:.1%}, against {constant:.1%} for "
        "giving everybody the tier “{tier}”.",
        model=leader.result.name,
        share=leader.accuracy,
        constant=constant.accuracy,
        tier=tier,
    )


def describe_ties(ranked: Sequence[LeaderboardEntry]) -> str:
    tied = [entry.result.name for entry in ranked if entry.is_tied_with_best]
    if len(tied) == 1:
        return _("{model} is ahead by more than chance", model=tied[0])
    return _("Effectively tied: {models}", models=tied)


def build_leaderboard_table(
    ranked: Sequence[LeaderboardEntry],
    failed: Sequence[CrossValidationResult],
    tiers: Sequence[str],
) -> pd.DataFrame:
    """One row for each of `ranked`, in order, then the failed rows. Shares are in percent."""
    records: list[dict[str, object]] = [
        {
            _("Model"): str(entry.result.name),
            _("Mean cost"): entry.mean_cost,
            _("Accuracy %"): 100 * entry.accuracy,
            _("Macro-F1"): entry.macro_f1,
            **{
                _("Recall %: {tier}", tier=tier): 100 * recall
                for tier, recall in zip(tiers, entry.recalls, strict=True)
            },
            _("Training, s"): _round_timing(entry.result.training_seconds),
            _("Predictions/s"): _round_timing(entry.result.predictions_per_second),
        }
        for entry in ranked
    ]
    return pd.DataFrame([*records, *({_("Model"): str(row.name)} for row in failed)])


def get_number_formats(table: pd.DataFrame) -> dict[str, str]:
    """A printf format for each column of numbers in `build_leaderboard_table`."""
    formats = {_("Mean cost"): "%.3f", _("Macro-F1"): "%.3f", _("Training, s"): "%.3f"}
    formats[_("Predictions/s")] = "%,d"
    return {header: formats.get(header, "%.1f") for header in table.columns[1:]}


def build_selection_comparison_table(
    before: Iterable[LeaderboardEntry], after: Iterable[LeaderboardEntry]
) -> pd.DataFrame:
    """Each classifier that ran both times: its figures on all columns, then on the kept ones."""
    before_by_key = {entry.result.key: entry for entry in before}
    records = []
    for new in after:
        if new.result.key == CONSTANT_KEY or (old := before_by_key.get(new.result.key)) is None:
            continue
        records.append(
            (
                str(new.result.name),
                f"{old.mean_cost:.3f} → {new.mean_cost:.3f}",
                f"{100 * old.accuracy:.1f} → {100 * new.accuracy:.1f}",
                f"{old.macro_f1:.3f} → {new.macro_f1:.3f}",
                f"{_round_timing(old.result.training_seconds)} → "
                f"{_round_timing(new.result.training_seconds)}",
                f"{_round_timing(old.result.predictions_per_second):,.0f} → "
                f"{_round_timing(new.result.predictions_per_second):,.0f}",
            )
        )
    headers = [
        _("Model"),
        _("Mean cost"),
        _("Accuracy %"),
        _("Macro-F1"),
        _("Training, s"),
        _("Predictions/s"),
    ]
    return pd.DataFrame(records, columns=headers)


def collect_notes(rows: Iterable[CrossValidationResult]) -> list[str]:
    """What failed, was sampled or was approximated."""
    return [
        _("{model}: {remark}", model=row.name, remark=remark)
        for row in rows
        for remark in (row.failure, *row.notes)
        if remark
    ]


def _round_timing(timing: float | None) -> float | None:
    """Round to two significant digits, since timings are noisy."""
    return None if timing is None else float(f"{timing:.2g}")
