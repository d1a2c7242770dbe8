import subprocess
import sys

import pytest

from benchmarks.drivers.product import ROOT

FAILING_SCRIPT = """
import logging, sys, threading, warnings
from streamlit import config, error_util
from core import log_redaction
secret = sys.argv[1]
config.set_option("logger.enableRich", False)
if sys.argv[2] == "redacted":
    log_redaction.redact_log_records()
def fail():
    raise KeyError(secret) from ValueError(secret)
try:
    fail()
except KeyError as error:
    error_util._log_uncaught_app_exception(error)
logging.getLogger("uvicorn.error").warning("GET %s", f"/students?student={secret}")
warnings.warn(secret)
threading.Thread(target=fail).start()
"""


@pytest.mark.parametrize(("mode", "leaks"), [("plain", True), ("redacted", False)])
@pytest.mark.slow
def test_log_has_the_traceback_but_no_values(mode, leaks, monkeypatch):
    monkeypatch.delenv("TIERWISE_DEBUG", raising=False)
    command = [sys.executable, "-c", FAILING_SCRIPT, "S20270042", mode]
    stderr = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert ("S20270042" in stderr) == leaks
    assert stderr.count("in fail") == stderr.count("\nKeyError") == 2
