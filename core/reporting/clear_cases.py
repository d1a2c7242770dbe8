"""Sentences about a batch of clear cases, and how reliable such cases have been."""

import math

import numpy as np

from ..i18n import Message, message
from ..policy.agreement import Agreement
from ..policy.roster import Roster


def describe_batch(batch: Roster, agreement: Agreement | None) -> list[Message]:
    """Describe each tier's count and past agreement, and the expected number of disagreements.

    A points table has no `agreement`, so only its counts are given.
    """
    if agreement is None:
        return [
            message("{tier}: {students:,}.", tier=batch.cohort.tiers[tier], students=count)
            for tier, count in zip(
                *np.unique(batch.suggested_tier, return_counts=True), strict=True
            )
        ]
    is_by_rule = batch.rule_tier >= batch.model_tier
    model_tier = batch.model_tier[~is_by_rule]
    sentences = [
        message(
            "{tier}: {students:,}. In tests on past students, {agreed:,} of {cases:,} such cases "
            "({rate:.0%}) agreed with the decision.",
            tier=batch.cohort.tiers[tier],
            students=student_count,
            agreed=agreement.agreed_counts[tier],
            cases=agreement.case_counts[tier],
            rate=math.floor(100 * agreement.agreement_rates[tier]) / 100,
        )
        for tier, student_count in zip(*np.unique(model_tier, return_counts=True), strict=True)
    ]
    if len(model_tier):
        sentences.append(
            message(
                "Expect the committee to disagree with about {disagreements:,} of these "
                "{students:,}, if it looked at each.",
                disagreements=math.ceil(agreement.estimate_disagreement_count(model_tier)),
                students=len(model_tier),
            )
        )
    rule_counts = np.unique(batch.rule_tier[is_by_rule], return_counts=True)
    sentences += [
        message("{tier}, by rule: {students:,}.", tier=batch.cohort.tiers[tier], students=count)
        for tier, count in zip(*rule_counts, strict=True)
    ]
    return sentences
