"""Stored committee rules, which set minimum tiers."""

from ...policy.rules import Rule
from ..study import RecordKey

RULES = RecordKey("rules", tuple[Rule, ...])
