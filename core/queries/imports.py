"""How a study's files were imported."""

from ..ingestion.config import ImportConfig
from ..ingestion.reconfiguration import derive_config
from ..ingestion.report import ImportResult
from ..storage.records import training
from ..storage.records.ingestion import FINDINGS, IMPORT_CONFIG, IMPORT_REPORT, SYNTHETIC
from ..storage.study import Study


def is_synthetic(study: Study) -> bool:
    """Whether its students are invented. Every screen and document must then say so."""
    return bool(study.read(SYNTHETIC))


def store_import_result(study: Study, import_result: ImportResult) -> None:
    """Store all of `import_result` except its table."""
    study.write(IMPORT_CONFIG, import_result.config)
    study.write(IMPORT_REPORT, import_result.report)
    # An encoding's finding quotes the file, and so may hold a name or an address.
    study.write(
        FINDINGS,
        tuple(finding for finding in import_result.findings if finding.check != "encoding"),
    )


def get_import_config(study: Study) -> ImportConfig:
    """How to read more students for this study. It holds no student's data."""
    return study.read(IMPORT_CONFIG) or derive_config(
        training.read_required(study, training.TABLE), ImportConfig()
    )
