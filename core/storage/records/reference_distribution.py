"""Stored distribution of past students' features, used for abstention."""

from ...policy.abstention import ReferenceDistribution
from ..study import RecordKey

REFERENCE_DISTRIBUTION = RecordKey("past norms", ReferenceDistribution)
