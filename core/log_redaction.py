"""Log records reduced to source locations, tracebacks and exception types."""

import logging
import os
import threading
import traceback
from typing import Any

DEBUG_VARIABLE = "TIERWISE_DEBUG"


def redact_log_records() -> None:
    """Drop the text of every log record, since it may contain student data or a URL."""
    if os.environ.get(DEBUG_VARIABLE):
        return
    logging.setLogRecordFactory(_create_redacted_record)
    logging.disable(logging.INFO)
    logging.captureWarnings(True)
    threading.excepthook = lambda hook_args: logging.error("", exc_info=hook_args.exc_value)


def _create_redacted_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
    record = logging.LogRecord(*args, **kwargs)
    lines = [f"{record.levelname} at {record.pathname}:{record.lineno}\n"]
    error = record.exc_info[1] if record.exc_info else None
    while error is not None:
        lines += [*traceback.format_tb(error.__traceback__), f"{type(error).__name__}\n"]
        error = error.__cause__
    record.msg, record.args, record.exc_info = "".join(lines).rstrip(), (), None
    return record
