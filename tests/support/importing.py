"""Importing the synthetic students of `files.generate_students` as past data."""

from core.ingestion.config import ImportConfig
from core.ingestion.pipeline import ingest_uploads
from tests.support.files import make_csv_upload

TIERS = ("none", "some", "high")


ROW_COUNT = 300


def import_frame(frame, **choices):
    return ingest_uploads(
        [make_csv_upload(frame)], ImportConfig(**{"identifier": "id", "label": "tier"} | choices)
    )


def get_tier_indices(frame):
    return frame["tier"].map(TIERS.index)
