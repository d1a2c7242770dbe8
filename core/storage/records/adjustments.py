"""Stored adjustments to a locked round."""

from ...policy.adjustments import Adjustment
from ..audit_log import EventType

ADJUSTMENTS = EventType("adjustment", Adjustment)
