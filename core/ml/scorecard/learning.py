"""A points table of least ordinal logistic loss, with whole points and cut-offs of least cost."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from ...arrays import FloatArray, IntArray
from ...dataset.conditions import Condition
from ...dataset.points import PointsRow, PointsTable
from ...errors import InvalidInputError
from ...i18n import message
from ..encoding import EncodedDataset, FeatureEncoder
from ..parallel import limit_blas_threads
from ..sampling import sample_stratified
from .cutoffs import fit_cutoffs
from .selection import QuadraticLoss
from .steps import Step, StepKind, list_steps

DEFAULT_MAX_COLUMNS = 10

_MAX_ROWS = 20_000
_MAX_CANDIDATE_STEPS = 1500
_MAX_QUESTION_POINTS = 20
_SELECTION_RIDGE = 15.0
_REFIT_RIDGE = 2.0  # weaker, so that a rare fact keeps its points
_SELECTION_PASSES = 2
_REFIT_PASSES = 3
_INTERCEPT_ITERATIONS = 8


def learn_points_table(
    dataset: EncodedDataset,
    encoder: FeatureEncoder,
    cost_matrix: FloatArray,
    *,
    max_columns: int = DEFAULT_MAX_COLUMNS,
) -> PointsTable:
    """Return a table on at most `max_columns` of the columns that `encoder` encoded as typed.

    Raises:
        InvalidInputError: No column separates the tiers.
    """
    if len(dataset) > _MAX_ROWS:
        dataset = dataset.select_rows(sample_stratified(dataset.y, _MAX_ROWS, seed=0))
    with limit_blas_threads():
        steps, weights = _fit_steps(dataset, max_columns)
    if not weights.any():
        raise InvalidInputError(
            "no_points_to_learn",
            message("No column separates the past tiers, so no points table can be learned."),
        )
    columns = np.array([step.column for step in steps])
    column_weights = np.bincount(columns, weights)
    points = np.round(weights * _MAX_QUESTION_POINTS / column_weights.max())
    rows: list[PointsRow] = []
    totals = np.zeros(len(dataset))
    for column in sorted(set(columns.tolist()), key=lambda column: -column_weights[column]):
        name, values = encoder.names[column], dataset.x[:, column]
        scored_steps = [
            pair for pair in zip(steps, points.tolist(), strict=True) if pair[0].column == column
        ]
        categories = encoder.categories.get(name)
        column_rows = tuple(_build_rows(name, scored_steps, values, categories))
        cells = pd.Series(values).map(dict(enumerate(categories))) if categories else values
        totals += PointsTable(column_rows).compute_totals(pd.DataFrame({name: cells}))
        rows += column_rows
    return PointsTable(tuple(rows), fit_cutoffs(totals, dataset.y, cost_matrix))


def _fit_steps(dataset: EncodedDataset, max_columns: int) -> tuple[list[Step], FloatArray]:
    """Select and weigh steps by iteratively reweighted least squares."""
    # The rows of a household repeat its facts, so they are less evidence than their number.
    group_indices = np.unique(dataset.groups, return_inverse=True)[1]
    row_weights = 1 / np.bincount(group_indices)[group_indices]
    steps = _screen_steps(dataset)
    if not steps:
        return [], np.zeros(0)
    x = np.asfortranarray(dataset.x)
    features = np.empty((len(steps), len(dataset)), dtype=np.float32)
    for index, step in enumerate(steps):
        features[index] = step.evaluate(x[:, step.column])
    columns, scores = np.array([step.column for step in steps]), np.zeros(len(dataset))
    active = list(range(len(steps)))
    for iteration in range(_SELECTION_PASSES + _REFIT_PASSES):
        is_selecting = iteration < _SELECTION_PASSES
        candidates = slice(None) if is_selecting else active
        gradient, curvature = _compute_derivatives(scores, dataset.y, row_weights)
        gram, moments = _expand_loss(features[candidates], scores, gradient, curvature)
        gram += (_SELECTION_RIDGE if is_selecting else _REFIT_RIDGE) * np.eye(len(gram))
        loss = QuadraticLoss(gram, moments, columns[candidates])
        if is_selecting and not (active := loss.select_steps(max_columns)):
            return [], np.zeros(0)
        weights = loss.solve_weights(active if is_selecting else list(range(len(active))))
        scores = weights @ features[active]
    return [steps[index] for index in active], weights


def _screen_steps(dataset: EncodedDataset) -> list[Step]:
    """Return the steps of all columns, or if they are too many, of the most correlated columns."""
    by_column = [list_steps(dataset, column) for column in range(dataset.x.shape[1])]
    if sum(map(len, by_column)) > _MAX_CANDIDATE_STEPS:
        centered = dataset.y - dataset.y.mean()

        def compute_correlation(step: Step) -> float:
            feature = step.evaluate(dataset.x[:, step.column])
            return float(feature @ centered / feature.std())

        by_column.sort(key=lambda steps: -max(map(compute_correlation, steps), default=0))
    return [step for steps in by_column for step in steps][:_MAX_CANDIDATE_STEPS]


def _compute_derivatives(
    scores: FloatArray, y: IntArray, row_weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the (n,) gradient and curvature of the likelihood of every event "tier ≥ k"."""
    events = y >= np.unique(y)[1:, None]
    intercepts = np.full((len(events), 1), -scores.mean())
    for _iteration in range(_INTERCEPT_ITERATIONS):
        probabilities = expit(scores + intercepts)
        gradients = (events - probabilities) * row_weights
        curvatures = probabilities * (1 - probabilities) * row_weights + 1e-12
        intercepts[:, 0] += np.clip(gradients.sum(axis=1) / curvatures.sum(axis=1), -2, 2)
    return gradients.sum(axis=0), curvatures.sum(axis=0)


def _expand_loss(
    features: NDArray[np.float32],
    scores: FloatArray,
    gradient: FloatArray,
    curvature: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Return the Gram matrix and moments of the loss at `scores`, for (c, n) `features`."""
    root = np.sqrt(curvature)
    design = features - (features @ (curvature / curvature.sum()).astype(np.float32))[:, None]
    design *= root.astype(np.float32)
    moments = design @ (root * scores + gradient / root).astype(np.float32)
    return (design @ design.T).astype(float), moments.astype(float)


def _build_rows(
    name: str,
    scored_steps: Sequence[tuple[Step, float]],
    values: FloatArray,
    categories: tuple[str | float, ...] | None,
) -> Iterator[PointsRow]:
    """Yield one column's rows, of which at most one applies to a student."""
    is_binary = categories is None and np.isin(values[~np.isnan(values)], (0, 1)).all()
    answers = categories or ((0.0, 1.0) if is_binary else ())
    thresholds = sorted({step.value for step, _points in scored_steps})
    cells = np.arange(len(answers), dtype=float) if answers else np.array([-np.inf, *thresholds])
    points = np.sum([step.evaluate(cells) * weight for step, weight in scored_steps], axis=0)
    has_deductions = any(step.kind is StepKind.DEDUCTION for step, _points in scored_steps)
    if not np.isnan(values).any() and (not has_deductions or len(answers) <= 4):
        points -= points.min()
    if answers:
        for answer, answer_points in zip(answers, points.tolist(), strict=True):
            if answer_points:
                yield PointsRow(Condition(name, (answer,)), answer_points)
        return
    bounds = [None, *thresholds, None]
    for range_points, run in groupby(range(len(cells)), key=points.tolist().__getitem__):
        indices = list(run)
        low, high = bounds[indices[0]], bounds[indices[-1] + 1]
        if range_points and (low, high) != (None, None):
            yield PointsRow(Condition(name, (), low, high), range_points)
