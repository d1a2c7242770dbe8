import threading

import pytest

from core.ml.parallel import map_in_threads


def test_results_preserve_input_order():
    assert map_in_threads(lambda number: number**2, range(4)) == [0, 1, 4, 9]


def test_progress_is_reported_on_calling_thread():
    calls = []
    map_in_threads(
        abs, range(4), progress=lambda value: calls.append((value, threading.get_ident()))
    )
    assert calls == [(fraction, threading.get_ident()) for fraction in (0.25, 0.5, 0.75, 1)]


def test_nested_call_runs_sequentially():
    def runs_on_one_thread(_):
        return set(map_in_threads(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }

    assert map_in_threads(runs_on_one_thread, range(3)) == [True] * 3


def test_worker_exception_propagates():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda number: 1 / number, [1, 0, 2])
