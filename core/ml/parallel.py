"""Thread-based parallelism with deterministic results."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from .progress import ProgressCallback, ignore_progress

_THREAD_NAME_PREFIX = "tierwise-worker"


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use."""
    return os.process_cpu_count() or 1


def limit_blas_threads() -> threadpool_limits:
    """Return a context in which BLAS rounding is independent of the CPU count.

    Entering it takes milliseconds, so wrap a whole step in it.
    """
    return threadpool_limits(1, user_api="blas")


def map_in_threads[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    progress: ProgressCallback = ignore_progress,
) -> list[Result]:
    """Return `function(item)` for each item, in order, computed on a thread pool.

    `function` must release the GIL to run in parallel, and its exceptions propagate. `progress` is
    called on the caller's thread. A nested call runs sequentially.
    """
    pending = list(items)

    def collect_results(results: Iterable[Result]) -> list[Result]:
        completed = []
        for result in results:
            completed.append(result)
            progress(len(completed) / len(pending))
        return completed

    if len(pending) < 2 or threading.current_thread().name.startswith(_THREAD_NAME_PREFIX):
        return collect_results(map(function, pending))
    # With one extra thread, five folds keep two CPUs busy until the end.
    pool = ThreadPoolExecutor(get_cpu_count() + 1, thread_name_prefix=_THREAD_NAME_PREFIX)
    try:
        return collect_results(pool.map(function, pending))
    finally:
        pool.shutdown(cancel_futures=True)
