"""The three real tables, and the train and test splits of the benchmarks."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.figures import SHARED
from core.arrays import BoolArray, FloatArray, IntArray
from core.ml.encoding import EncodedDataset
from core.ml.splitting import HOLDOUT, assign_holdout_and_folds
from core.policy.costs import make_cost_matrix

REPORTED_SEEDS = (0, 1, 2)  # development uses seeds from 10 upward
SMALL_STUDY_SIZE = 300


@dataclass(frozen=True)
class RealTable:
    """A table read with pandas, so that the peers' input is independent of `core.ingestion`."""

    name: str
    path: Path
    label: str
    tiers: tuple[str, ...]
    identifier: str | None = None
    household: str | None = None
    separator: str = ","
    # The directions that are evident from the headers alone.
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()

    @cached_property
    def cells(self) -> pd.DataFrame:
        return pd.read_csv(self.path, sep=self.separator, dtype=str, keep_default_na=False)

    @cached_property
    def predictors(self) -> pd.DataFrame:
        return self.cells.drop(
            columns=[self.label, self.identifier, self.household], errors="ignore"
        )

    @cached_property
    def x(self) -> FloatArray:
        return self.predictors.replace({"yes": "1", "no": "0", "": "nan"}).to_numpy(dtype=float)

    @cached_property
    def y(self) -> IntArray:
        return pd.Index(self.tiers).get_indexer(
            pd.Index(self.cells[self.label].str.removesuffix(".0"))
        )

    @cached_property
    def groups(self) -> IntArray:
        if self.household is None:
            return np.arange(len(self.cells))
        return pd.factorize(self.cells[self.household])[0]

    @cached_property
    def sample(self) -> EncodedDataset:
        """All rows, with every column numeric and no directions, as the peers receive them."""
        categorical = np.zeros(self.x.shape[1], dtype=bool)
        return EncodedDataset(self.x, self.y, self.groups, categorical, len(self.tiers))

    def in_folds(self) -> tuple[EncodedDataset, IntArray]:
        """Return the rows outside the hold-out, and their folds."""
        folds = assign_holdout_and_folds(self.y, self.groups, seed=0)
        return self.sample.select_rows(folds != HOLDOUT), folds[folds != HOLDOUT]

    @property
    def costs(self) -> FloatArray:
        return make_cost_matrix(len(self.tiers))

    @property
    def options(self) -> list[str]:
        """The options of `tierwise train`."""
        columns = {"--id": self.identifier, "--keep-together": self.household}
        options = [part for key, value in columns.items() if value for part in (key, value)]
        return ["--label", self.label, "--tiers", ",".join(self.tiers), *options]

    def apply_directions(self, dataset: EncodedDataset) -> EncodedDataset:
        """Return `dataset`, which has this table's columns, with the table's directions."""
        directions = dict.fromkeys(self.increasing, 1) | dict.fromkeys(self.decreasing, -1)
        names = self.predictors.columns.tolist()
        return replace(
            dataset, monotonic_cst={names.index(name): sign for name, sign in directions.items()}
        )


DROPOUT = RealTable(
    "dropout",
    SHARED / "dropout/data.csv",
    "Target",
    ("Graduate", "Enrolled", "Dropout"),
    separator=";",
    increasing=("Debtor", "Age at enrollment"),
    decreasing=(
        *("Tuition fees up to date", "Scholarship holder"),
        *("Admission grade", "Previous qualification (grade)"),
        *(
            f"Curricular units {term} sem ({name})"
            for term in ("1st", "2nd")
            for name in ("approved", "grade")
        ),
    ),
)
DATACASTLE = RealTable(
    "DataCastle", SHARED / "datacastle/students.csv", "labels", tuple("0123"), "stuId"
)
COSTA_RICA = RealTable(
    "Costa Rica",
    SHARED / "costa-rica/train.csv",
    "Target",
    tuple("4321"),
    "Id",
    "idhogar",
    increasing=(
        *(
            "hacdor",
            "hacapo",
            "overcrowding",
            "SQBovercrowding",
            "dis",
            "hogar_nin",
            "SQBhogar_nin",
        ),
        *("epared1", "etecho1", "eviv1"),
    ),
    decreasing=(
        *("v2a1", "refrig", "v18q", "v18q1", "computer", "television", "qmobilephone", "cielorazo"),
        *("meaneduc", "SQBmeaned", "escolari", "SQBescolari", "epared3", "etecho3", "eviv3"),
    ),
)
TABLES = (DROPOUT, DATACASTLE, COSTA_RICA)


@dataclass(frozen=True, eq=False)
class Split:
    """A table's training and test rows, with each household on one side."""

    table: RealTable
    seed: int
    train: EncodedDataset
    test: EncodedDataset

    @cached_property
    def tuner_inputs(self) -> dict[str, Any]:
        train = self.train
        return {
            "x": train.x,
            "y": train.y,
            "folds": _assign_folds(train.y, train.groups, 5, self.seed),
            "costs": self.table.costs,
            "test": self.test.x,
        }


def make_split(table: RealTable, seed: int) -> Split:
    """Return a stratified split with 75% of the rows for training."""
    return _split_rows(table, seed, _assign_folds(table.y, table.groups, 4, seed) > 0)


def make_small_split(table: RealTable, seed: int) -> Split:
    """Return a split with about `SMALL_STUDY_SIZE` rows for training."""
    return _split_rows(table, seed, sample_small_study(table.groups, np.random.default_rng(seed)))


def make_splits(seeds: tuple[int, ...]) -> list[Split]:
    """Return the 75% split of every table for each of `seeds`."""
    return [make_split(table, seed) for seed in seeds for table in TABLES]


def sample_small_study(groups: IntArray, rng: np.random.Generator) -> BoolArray:
    """Return an (n,) mask of about `SMALL_STUDY_SIZE` rows, in whole (n,) `groups`."""
    random_values = rng.random(groups.max() + 1)[groups]
    return np.asarray(random_values <= np.sort(random_values)[SMALL_STUDY_SIZE - 1])


def _split_rows(table: RealTable, seed: int, in_train: BoolArray) -> Split:
    return Split(
        table, seed, table.sample.select_rows(in_train), table.sample.select_rows(~in_train)
    )


def _assign_folds(y: IntArray, groups: IntArray, count: int, seed: int) -> IntArray:
    folds = np.empty(len(y), dtype=np.int64)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    for fold, (_train, test) in enumerate(splitter.split(y, y, groups)):
        folds[test] = fold
    return folds
