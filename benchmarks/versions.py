"""`python -m benchmarks.versions CHECKOUT` times this checkout against another, interleaved.

Both run on this interpreter's libraries and the same synthetic files, each with its own study.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.__main__ import format_row, print_header
from benchmarks.commands import run_python
from benchmarks.drivers import browsing, product
from benchmarks.figures import Figure
from benchmarks.repaint import compute_medians, measure_key_press
from core.demo import columns
from core.demo.cohort import format_csv, generate_cohort

PAST_COUNT, APPLICANT_COUNT, SCORED_COUNT, WARMUP_COUNT = 2000, 1500, 20_000, 300
TRAIN_REPEATS, SCORE_REPEATS, REPAINT_REPEATS = 2, 3, 10
_TIERS = ",".join(columns.TIERS)
_TRAIN_OPTIONS = ("--id", columns.IDENTIFIER, "--label", columns.LABEL, "--tiers", _TIERS)


def compare_checkouts(other_checkout: Path, directory: Path) -> Iterator[Figure]:
    """Yield the median times. `directory` is empty, and receives the files and studies."""
    checkouts = (product.ROOT, other_checkout)
    past, applicants = generate_cohort(past_count=PAST_COUNT, applicant_count=SCORED_COUNT)
    for name, frame in {
        "warmup": pd.concat([past[:WARMUP_COUNT], applicants[:WARMUP_COUNT]]),
        "train": pd.concat([past, applicants[:APPLICANT_COUNT]]),
        "score": applicants,
    }.items():
        (directory / f"{name}.csv").write_text(format_csv(frame), encoding="utf-8")
    studies = [directory / f"workspace-{side}" / "study.tierwise" for side in range(2)]

    def time_command(side: int, command: str, file: str, *options: str) -> float:
        arguments = (command, directory / file, "--study", studies[side], *options)
        return run_python(checkouts[side], *arguments).seconds

    def time_training(side: int, file: str = "train.csv", *options: str) -> float:
        studies[side].parent.mkdir(exist_ok=True)
        studies[side].unlink(missing_ok=True)
        return time_command(side, "train", file, *_TRAIN_OPTIONS, *options)

    def build_figure(task: str, medians: tuple[float, float]) -> Figure:
        return Figure(task, medians[0], "s", other_checkout.name, medians[1], note="Synthetic.")

    for side in range(2):  # fills numba's cache
        time_training(side, "warmup.csv", "--trials", "6")
    yield build_figure(
        f"`train`, {PAST_COUNT:,} students", _measure_interleaved(time_training, TRAIN_REPEATS)
    )
    yield build_figure(
        f"`score`, {SCORED_COUNT:,} students",
        _measure_interleaved(lambda side: time_command(side, "score", "score.csv"), SCORE_REPEATS),
    )
    yield build_figure(
        f"Next of {APPLICANT_COUNT:,} applicants", _measure_repaints(checkouts, studies)
    )


def _measure_interleaved(measure: Callable[[int], float], repeats: int) -> tuple[float, float]:
    """Return the medians of `measure(0)` and `measure(1)`, alternating which runs first."""
    pairs = []
    for index in range(repeats):
        durations = {side: measure(side) for side in (index % 2, 1 - index % 2)}
        pairs.append((durations[0], durations[1]))
    return compute_medians(pairs)


def _measure_repaints(checkouts: Sequence[Path], studies: Sequence[Path]) -> tuple[float, float]:
    with ExitStack() as stack:
        browser, pages = stack.enter_context(browsing.launch_chromium()), []
        for checkout, study in zip(checkouts, studies, strict=True):
            server = product.start_server(
                study.parent,
                command=(sys.executable, "-u", checkout),
                stdout=subprocess.DEVNULL,
                cwd=study.parent,
            )
            pages.append(browsing.open_page(browser))
            browsing.open_url(pages[-1], f"{stack.enter_context(server)}/students")

        def time_repaint(side: int) -> float:
            return measure_key_press(pages[side], "n")

        _measure_interleaved(time_repaint, 2)  # warm-up
        return _measure_interleaved(time_repaint, REPAINT_REPEATS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the directory of the other checkout")
    checkout = parser.parse_args().checkout.resolve()
    if not (checkout / "__main__.py").is_file():
        parser.error(f"{checkout} has no __main__.py, so it is not a Tierwise checkout")
    print_header("versions")
    with TemporaryDirectory() as directory:
        for figure in compare_checkouts(checkout, Path(directory)):
            print(format_row(figure), flush=True)


if __name__ == "__main__":
    main()
