"""The stored tests of earlier years."""

from dataclasses import dataclass

from ...arrays import FloatArray
from ..study import RecordKey


@dataclass(frozen=True, eq=False)
class Backtest:
    probabilities: FloatArray  # (labeled rows, K); NaN in a year that is not tested


BACKTEST = RecordKey("backtest", Backtest)
