"""The child process of a job: `python -m core.training.worker STUDY STEP...`."""

import logging
import os
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from .. import log_redaction
from ..errors import UserError
from ..i18n import Message, message
from ..storage.records.job import JOB, Job, JobState, Step
from ..storage.study import Study
from .job import WRITE_FAILED_EXIT_STATUS, acquire_job_lock
lazy from .runner import run_steps

REPORT_INTERVAL_SECONDS = 0.4


class ProgressReporter:
    """Stores the job's progress periodically, and exits the process on a stop request."""

    def __init__(self, study: Study, steps: tuple[Step, ...]) -> None:
        self.study = study
        self.job = Job(steps, steps[0])
        study.write(JOB, self.job)
        threading.Thread(target=self._run_report_loop, daemon=True).start()

    def update_progress(self, step: Step, fraction: float) -> None:
        self.job = replace(self.job, step=step, step_progress=fraction, state=JobState.RUNNING)

    def finish_job(self, failure: Message | None = None) -> None:
        state = JobState.FAILED if failure else JobState.FINISHED
        self.job = replace(self.job, state=state, failure=failure)
        self._store_status()

    def _store_status(self) -> None:
        # Exiting abruptly is safe, because every write to the study is atomic.
        try:
            with self.study.transaction():
                stored_job = self.study.read(JOB)
                if stored_job is None or stored_job.state is JobState.STOPPING:
                    os._exit(0)
                if stored_job != self.job:
                    self.study.write(JOB, self.job)
        except UserError:
            os._exit(WRITE_FAILED_EXIT_STATUS)

    def _run_report_loop(self) -> None:
        while self.job.is_active:
            time.sleep(REPORT_INTERVAL_SECONDS)
            self._store_status()


def run_job(study: Study, steps: tuple[Step, ...]) -> None:
    with acquire_job_lock(study):
        reporter = ProgressReporter(study, steps)
        print("started", flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            with FileLock(study.path.with_name(".one-job-at-a-time.lock"), mode=0o600):
                reporter.update_progress(steps[0], 0)
                run_steps(study, steps, reporter.update_progress)
        except UserError as error:
            reporter.finish_job(error.message)
        except Exception as error:
            logging.exception("The job failed")
            reporter.finish_job(
                message(
                    "Training stopped on an unexpected fault ({fault}). Finished steps are saved.",
                    fault=type(error).__name__,
                )
            )
        else:
            reporter.finish_job()


if __name__ == "__main__":
    log_redaction.redact_log_records()
    try:
        run_job(Study.open(Path(sys.argv[1])), tuple(map(Step, sys.argv[2:])))
    except UserError:
        sys.exit(2)
