"""Stored import configuration, import report and findings."""

from ...ingestion.config import ImportConfig
from ...ingestion.report import Finding, ImportReport
from ..study import RecordKey

IMPORT_CONFIG = RecordKey("recipe", ImportConfig)
IMPORT_REPORT = RecordKey("cleaning report", ImportReport)
FINDINGS = RecordKey("findings", tuple[Finding, ...])
SYNTHETIC = RecordKey("synthetic", bool)
