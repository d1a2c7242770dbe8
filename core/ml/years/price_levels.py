"""The stored price level of each amount in each year."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import FloatArray

_TREND_YEARS = 5
# The prior on the yearly change of a log level about its trend, and its weight in observed years.
_PRIOR_DEVIATION = 0.03
_PRIOR_WEIGHT = 2


@dataclass(frozen=True)
class PriceLevels:
    """Levels relative to the first labeled year. An adjusted amount is divided by its level."""

    years: tuple[int, ...]  # the labeled years, ascending
    default_year: int  # of a row that has no year
    holdout_year: int | None  # None if the hold-out is a random sample, or there is none
    measured_levels: dict[str, tuple[float, ...]]  # for each amount, one for each of `years`
    learned_adjustments: dict[str, bool]  # for the amounts that forward validation could test
    year_column: str = ""  # from which an encoder reads each row's year
    manual_levels: dict[str, dict[int, float]] = field(default_factory=dict)
    manual_adjustments: dict[str, bool] = field(default_factory=dict)

    def is_adjusted(self, name: str) -> bool:
        return self.manual_adjustments.get(name, self.learned_adjustments.get(name, False))

    def deflate(self, x: FloatArray, names: Sequence[str], years: FloatArray) -> FloatArray:
        """Return (n, p) `x` with its adjusted columns divided by their levels in (n,) `years`."""
        x = x.copy()
        for index, name in enumerate(names):
            if self.is_adjusted(name):
                x[:, index] /= self.get_levels(name, years)
        return x

    def get_levels(self, name: str, years: FloatArray) -> FloatArray:
        """Return the level of amount `name` in (n,) `years`, in which NaN is `default_year`.

        A year without a stored level is interpolated, or extrapolated along the trend.
        """
        known_years, log_levels = self._get_log_levels(name)
        years = np.where(np.isnan(years), self.default_year, years)
        distances = years - years.clip(known_years[0], known_years[-1])
        interpolated = np.interp(years, known_years, log_levels)
        return np.asarray(np.exp(interpolated + distances * self.get_trend(name)))

    def get_level(self, name: str, year: int) -> float:
        return float(self.get_levels(name, np.array([year], dtype=float))[0])

    def get_trend(self, name: str) -> float:
        """Return the mean yearly change of the log level over the latest years."""
        years, log_levels = (values[-_TREND_YEARS:] for values in self._get_log_levels(name))
        return float((log_levels[-1] - log_levels[0]) / max(years[-1] - years[0], 1))

    def get_forecast_error(self, name: str) -> float:
        """Return the standard error of next year's log level, as a random walk with drift."""
        years, log_levels = self._get_log_levels(name)
        gaps = np.diff(years)
        squares = (np.diff(log_levels) - gaps * self.get_trend(name)) ** 2 / gaps
        count = max(len(gaps), 1)
        variance = (squares.sum() + _PRIOR_WEIGHT * _PRIOR_DEVIATION**2) / (
            count - 1 + _PRIOR_WEIGHT
        )
        return float(np.sqrt(variance * (1 + 1 / count)))

    def truncate(self, end_year: int) -> PriceLevels:
        """Return the levels of the years before `end_year`, from which later ones are forecast."""
        years = tuple(year for year in self.years if year < end_year)
        return replace(
            self,
            years=years,
            measured_levels={
                name: levels[: len(years)] for name, levels in self.measured_levels.items()
            },
            manual_levels={
                name: earlier_levels
                for name, levels in self.manual_levels.items()
                if (earlier_levels := {year: levels[year] for year in levels if year < end_year})
            },
        )

    def get_training_edits(self) -> dict[str, list[float]]:
        """Return the effective levels in `years` of each amount whose edits affect training."""
        unedited = replace(self, manual_levels={}, manual_adjustments={})
        years = np.array(self.years, dtype=float)

        def get_divisors(levels: PriceLevels, name: str) -> list[float]:
            divisors = levels.deflate(np.ones((len(years), 1)), [name], years)
            return list(1 / divisors[:, 0])

        return {
            name: divisors
            for name in self.measured_levels
            if (divisors := get_divisors(self, name)) != get_divisors(unedited, name)
        }

    def exclude_holdout(self) -> PriceLevels:
        """Return the levels by which the hold-out is tested, in which its own are a forecast."""
        return self if self.holdout_year is None else self.truncate(self.holdout_year)

    def _get_log_levels(self, name: str) -> tuple[FloatArray, FloatArray]:
        levels = dict(zip(self.years, self.measured_levels[name], strict=True))
        years, values = np.array(sorted((levels | self.manual_levels.get(name, {})).items())).T
        return years, np.log(values)
