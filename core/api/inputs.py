"""Validation and encoding of the data and cost arguments of the Python API."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import infer_dtype, is_numeric_dtype
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ..arrays import FloatArray, IntArray
from ..dataset.table import format_category
from ..errors import InvalidInputError
from ..i18n import message
from ..ml.encoding import EncodedDataset, FeatureEncoder
from ..ml.metrics import find_cost_reversal
from ..ml.splitting import FOLD_COUNT, assign_folds
from ..policy.costs import make_cost_matrix, validate_cost_matrix

type Features = pd.DataFrame | ArrayLike
type MonotonicConstraints = Mapping[str, int] | ArrayLike | None

_NUMERIC_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


@dataclass(frozen=True, eq=False)
class TrainingData:
    dataset: EncodedDataset
    folds: IntArray  # (n,): from 0 to 4, with no hold-out
    encoder: FeatureEncoder
    classes: NDArray[Any]  # (K,): the labels, from least to most need


def prepare_training_data(
    frame: pd.DataFrame,
    y: ArrayLike,
    groups: ArrayLike | None,
    *,
    tiers: Sequence[Any] | None = None,
    monotonic_cst: MonotonicConstraints = None,
    seed: int,
) -> TrainingData:
    """Encode the (n, p) `frame` and (n,) `y`, and assign folds that keep (n,) `groups` whole.

    Raises `InvalidInputError` for unusable columns, labels or constraints, or too few groups.
    """
    check_consistent_length(frame, y, groups)
    classes, tier_indices = _encode_labels(y, tiers)
    group_ids = np.arange(len(frame)) if groups is None else _encode_groups(groups)
    if (group_count := len(np.unique(group_ids))) < FOLD_COUNT:
        raise InvalidInputError(
            "too_few_groups",
            message(
                "Cross-validation needs at least {minimum} independent rows or groups, "
                "but there are {count}.",
                minimum=FOLD_COUNT,
                count=group_count,
            ),
        )
    categorical_names = [name for name in frame.columns if _is_categorical(frame[name])]
    directions = _resolve_directions(monotonic_cst, frame)
    orders = {
        name: _get_category_order(frame[name]) for name in categorical_names if directions.get(name)
    }
    frame = _convert_columns(frame, categorical_names)
    encoder = FeatureEncoder.fit_frame(frame, categorical_names).with_directions(directions, orders)
    dataset = EncodedDataset(
        encoder.transform(frame),
        tier_indices,
        group_ids,
        encoder.categorical,
        len(classes),
        encoder.monotonic_cst,
    )
    return TrainingData(dataset, assign_folds(tier_indices, group_ids, seed=seed), encoder, classes)


def convert_to_frame(X: Features) -> pd.DataFrame:
    """Return (n, p) `X` as a DataFrame with text column names. An array's are x0, x1 and so on.

    Raises `ValueError` or `TypeError` if `X` is empty, sparse or not two-dimensional.
    """
    if isinstance(X, pd.DataFrame) and not X.empty:
        if X.columns.has_duplicates:
            name = str(X.columns[X.columns.duplicated()][0])
            raise InvalidInputError(
                "duplicate_feature_name",
                message("X has more than one column named {column}. Rename one.", column=name),
            )
        return X.rename(columns=str)
    array = check_array(preserve_list_types(X), dtype=None, ensure_all_finite=False)
    return pd.DataFrame(array).add_prefix("x")


def preserve_list_types(X: Features) -> Features:
    """Return a list of rows as an array in which numbers beside text are still numbers."""
    return np.array(X, dtype=object) if isinstance(X, list) and np.array(X).dtype.kind == "U" else X


def resolve_cost_matrix(
    cost_matrix: ArrayLike | None, tier_count: int, *, monotone: bool = False
) -> FloatArray:
    """Return the validated (K, K) `cost_matrix`, or the default one for None.

    With `monotone`, raises `InvalidInputError` if more need could lower the predicted tier.
    """
    if cost_matrix is None:
        return make_cost_matrix(tier_count)
    matrix = validate_cost_matrix(cost_matrix, tier_count)
    if monotone and (reversal := find_cost_reversal(matrix)):
        raise InvalidInputError(
            "non_monotone_cost_matrix",
            message(
                "With this cost_matrix, predictions could move against monotonic_cst: column "
                "{higher} is cheaper than column {lower} in one row, and dearer in a later row. "
                "Make each row's costs grow with the distance from the diagonal at the same rate.",
                lower=reversal[0],
                higher=reversal[1],
            ),
        )
    return matrix


def encode_features(
    frame: pd.DataFrame, encoder: FeatureEncoder, years: FloatArray | None = None
) -> FloatArray:
    """Return (n, p) floats for `frame`, whose columns are in the order of `encoder.names`.

    Raises `InvalidInputError` if a numeric column contains text or an infinite value.
    """
    frame = frame.set_axis(list(encoder.names), axis="columns")
    return encoder.transform(_convert_columns(frame, encoder.categories), years)


def _resolve_directions(monotonic_cst: MonotonicConstraints, frame: pd.DataFrame) -> dict[str, int]:
    """Return the directions by column name, from a mapping or from a (p,) array."""
    if monotonic_cst is None:
        return {}
    if not isinstance(monotonic_cst, Mapping):
        values = np.asarray(monotonic_cst)
        if values.shape != (frame.shape[1],):
            raise InvalidInputError(
                "monotonic_cst_shape",
                message(
                    "monotonic_cst has shape {shape}, but X has {count} columns. "
                    "Give one value for each column, or a dict by column name.",
                    shape=str(values.shape),
                    count=frame.shape[1],
                ),
            )
        monotonic_cst = dict(zip(frame.columns, values.tolist(), strict=True))
    for name, direction in monotonic_cst.items():
        if name not in frame.columns:
            raise InvalidInputError(
                "monotonic_cst_unknown_column",
                message(
                    "monotonic_cst names {column}, which is not a column of X.", column=repr(name)
                ),
            )
        if direction not in (-1, 0, 1):
            raise InvalidInputError(
                "monotonic_cst_value",
                message(
                    "monotonic_cst is {value} for {column}. Use -1, 0 or 1.",
                    value=repr(direction),
                    column=name,
                ),
            )
    return {name: int(direction) for name, direction in monotonic_cst.items()}


def _get_category_order(column: pd.Series[Any]) -> list[str]:
    if not (isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered):
        raise InvalidInputError(
            "monotonic_cst_unordered_column",
            message(
                "monotonic_cst gives {column} a direction, but its categories have no order. "
                "Use pandas.Categorical(values, categories=[...], ordered=True).",
                column=str(column.name),
            ),
        )
    return list(dict.fromkeys(map(format_category, column.dtype.categories)))


def _mask_blanks(column: pd.Series[Any]) -> pd.Series[Any]:
    """Return `column` as objects, with NaN for missing values and whitespace-only text."""
    values = column.astype(object)
    return values.where(values.notna() & values.astype(str).str.strip().ne(""))


def _is_categorical(column: pd.Series[Any]) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return not is_numeric_dtype(column) and infer_dtype(_mask_blanks(column).dropna()) == "string"


def _convert_columns(frame: pd.DataFrame, categorical_names: Collection[str]) -> pd.DataFrame:
    """Return categories as text, so that the codes 3, 3.0 and "3" match, and the rest as floats."""
    frame = frame.reset_index(drop=True)
    return pd.DataFrame(
        {
            name: _mask_blanks(column).map(format_category, na_action="ignore").astype("str")
            if name in categorical_names
            else _convert_to_floats(column)
            for name, column in frame.items()
        }
    )


def _convert_to_floats(column: pd.Series[Any]) -> FloatArray:
    if not is_numeric_dtype(column):
        column = _mask_blanks(column)
    if infer_dtype(column.dropna()) in _NUMERIC_TYPES:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        if not np.isinf(values).any():
            return values
    raise InvalidInputError(
        "invalid_feature_values",
        message(
            "Column {column} has values that are not finite numbers. Convert them to numbers or "
            'missing values, or fit with this column as dtype "category".',
            column=str(column.name),
        ),
    )


def _encode_labels(y: ArrayLike, tiers: Sequence[Any] | None) -> tuple[NDArray[Any], IntArray]:
    """Return the (K,) labels in tier order, and the (n,) index of each of `y` among them."""
    dtype = getattr(y, "dtype", None)
    if tiers is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        tiers = dtype.categories.tolist()
    labels = pd.Series(column_or_1d(y, warn=True)).infer_objects()
    if missing_count := int(labels.isna().sum()):
        raise InvalidInputError(
            "missing_labels",
            message("y has missing values (NaN): {count}. Remove those rows.", count=missing_count),
        )
    if labels.nunique() < 2:
        raise InvalidInputError(
            "single_class", message("y has only one class. At least two tiers are needed.")
        )
    if tiers is None:
        if not is_numeric_dtype(labels):
            raise InvalidInputError(
                "unordered_labels",
                message(
                    "The order of the text labels in y is unknown. List them from least to most "
                    "need with pandas.Categorical(y, categories=[...], ordered=True)."
                ),
            )
        check_classification_targets(labels)
        tiers = np.unique(labels).tolist()
    classes = pd.Index(list(tiers))
    if classes.has_duplicates or not labels.isin(classes).all():
        raise InvalidInputError(
            "tiers_mismatch",
            message(
                "tiers must list each label once. tiers has {tiers}, but y has {labels}.",
                tiers=tuple(map(str, classes)),
                labels=tuple(map(str, labels.unique())),
            ),
        )
    positions = {label: index for index, label in enumerate(classes)}
    return classes.to_numpy(), np.array([positions[label] for label in labels], dtype=np.int64)


def _encode_groups(groups: ArrayLike) -> IntArray:
    """Return (n,) integer group ids. Each row with a missing group is a group of its own."""
    group_ids = pd.factorize(_mask_blanks(pd.Series(column_or_1d(groups))), sort=True)[0]
    return np.where(group_ids < 0, len(group_ids) + np.arange(len(group_ids)), group_ids)
