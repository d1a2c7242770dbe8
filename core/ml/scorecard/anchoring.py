"""A model that starts from a points table, and departs from it as far as the labels support.

    z_k = slope × (total − cut-off_k) + shift_k + weight × (the ensemble's z_k)

The slope and weight are not negative, so the ensemble's directions hold. The total is a sum over
columns, so the result is again a `CalibratedEnsemble`, with exact SHAP values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import expit

from ...arrays import FloatArray, IntArray
from ..encoding import EncodedDataset
from ..ensemble.calibrated import CalibratedEnsemble
from ..ensemble.members import convert_to_logits, round_to_resolution
from ..ensemble.results import FittedModel
from ..ensemble.softmax import compute_log_loss, minimize_bounded
from ..splitting import HOLDOUT, iter_fold_masks
from ..trees.binning import MISSING_CODE, Bins
from ..trees.forest import COLUMN, HIGH
from .encoded_points import ColumnPoints

_PRIOR_SLOPE = 2.0  # per standard deviation of the total
_SLOPE_PENALTY = 0.1
_SHIFT_PENALTY = 3.0
_WEIGHT_PENALTY = 1.0
_MIN_EVIDENCE = 4.0  # the gain in log likelihood at which the ensemble gets half of its weight
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class _Blend:
    slope: float  # per point
    intercept: FloatArray  # (K − 1,)
    weight: float


def anchor_to_points(
    model: FittedModel,
    dataset: EncodedDataset,
    folds: IntArray,
    points: Mapping[int, ColumnPoints],
    cutoffs: Sequence[float],
) -> FittedModel:
    """Blend each ensemble of `model` with `encode_points`, on its own training rows alone."""
    totals = np.zeros(len(dataset))
    for column, column_points in points.items():
        totals += column_points.evaluate(dataset.x[:, column])
    log_odds = np.diff(np.log(model.probabilities.clip(1e-12)), axis=1).T
    in_folds = folds != HOLDOUT
    masks = [*(train for train, _test in iter_fold_masks(folds)), in_folds, np.ones_like(in_folds)]
    *ensembles, final = (
        _apply_blend(
            _fit_blend(totals[rows], log_odds[:, rows], dataset.y[rows], cutoffs),
            ensemble,
            points,
        )
        for ensemble, rows in zip((*model.ensembles, model.final_ensemble), masks, strict=True)
    )
    probabilities = np.empty_like(model.probabilities)
    for index, ensemble in enumerate(ensembles):
        rows = model.ensemble_indices == index
        probabilities[rows] = ensemble.predict_proba(dataset.x[rows])
    return replace(
        model, probabilities=probabilities, ensembles=tuple(ensembles), final_ensemble=final
    )


def _fit_blend(
    totals: FloatArray, log_odds: FloatArray, y: IntArray, cutoffs: Sequence[float]
) -> _Blend:
    """Fit to (n,) `totals` and `y`, and the ensemble's (K − 1, n) out-of-fold `log_odds`."""
    scale = float(totals.std()) or 1.0
    gap = min(float(np.diff(np.unique(totals)).min(initial=1)), 1.0)
    boundaries = np.array(cutoffs) - gap / 2  # a total at a cut-off is in the higher tier
    distances = (totals - boundaries[:, None]) / scale
    initial = np.array([_PRIOR_SLOPE, 0, *np.zeros(len(cutoffs))])
    penalties = np.array([_SLOPE_PENALTY, _WEIGHT_PENALTY, *[_SHIFT_PENALTY] * len(cutoffs)])

    def fit_parameters(scores: FloatArray) -> tuple[FloatArray, float]:
        def evaluate(parameters: FloatArray) -> tuple[float, FloatArray]:
            slope, weight, shifts = parameters[0], parameters[1], parameters[2:, None]
            loss, gradient = compute_log_loss(slope * distances + weight * scores + shifts, y)
            change = parameters - initial
            gradients = [np.sum(gradient * distances), np.sum(gradient * scores), *gradient.sum(1)]
            return loss + float(penalties @ change**2) / 2, gradients + penalties * change

        parameters = minimize_bounded(
            evaluate,
            initial,
            curvature=penalties + 0.1 * len(y),
            nonnegative=np.arange(len(initial)) < 2,
            tolerance=_TOLERANCE,
        )
        return parameters, evaluate(parameters)[0]

    (table_only, table_loss), (joint, joint_loss) = map(fit_parameters, (0 * log_odds, log_odds))
    slope, weight, *shifts = table_only + expit(table_loss - joint_loss - _MIN_EVIDENCE) * (
        joint - table_only
    )
    return _Blend(slope / scale, np.array(shifts) - slope / scale * boundaries, weight)


def _apply_blend(
    blend: _Blend, ensemble: CalibratedEnsemble, points: Mapping[int, ColumnPoints]
) -> CalibratedEnsemble:
    ensemble, code_points = _refine_bins(ensemble, points)
    leaf_log_odds = np.diff(ensemble.forest.leaf_values.astype(np.float64), axis=1)
    leaf_values = convert_to_logits(round_to_resolution(blend.weight * leaf_log_odds))
    table_log_odds = np.outer(blend.slope * code_points, np.ones(len(blend.intercept)))
    return replace(
        ensemble,
        forest=replace(ensemble.forest, leaf_values=leaf_values.astype(np.float32)),
        additive_table=blend.weight * ensemble.additive_table + convert_to_logits(table_log_odds),
        intercept=blend.weight * ensemble.intercept + convert_to_logits(blend.intercept),
    )


def _refine_bins(
    ensemble: CalibratedEnsemble, points: Mapping[int, ColumnPoints]
) -> tuple[CalibratedEnsemble, FloatArray]:
    """Split the codes until each has one number of points, and return those of all codes.

    A new code is a pair of an old code and points. The pairs keep the order of the old codes, so
    every tree and additive score is unchanged.
    """
    bins, nodes = ensemble.bins, ensemble.forest.nodes.copy()
    all_bounds, all_codes, table_rows, code_points = [], [], [], []
    for column, (start, end) in enumerate(pairwise(bins.starts.tolist())):
        column_points = points.get(column, ColumnPoints(np.zeros(0), np.zeros(1)))
        old_bounds = bins.upper_bounds[start:end]
        bounds = np.union1d(old_bounds, column_points.thresholds)  # NaN stays last
        old_codes, values = (
            bins.codes[start + old_bounds.searchsorted(bounds)],
            column_points.evaluate(bounds),
        )
        # Only one code can be missing, so a rare category with points joins the lowest known code.
        is_rare = (old_codes == MISSING_CODE) & (values != 0)
        old_codes = np.where(is_rare, min(1, old_codes.max()), old_codes)
        pairs = np.column_stack([np.append(old_codes, MISSING_CODE), np.append(values, 0)])
        pairs, codes = np.unique(pairs, axis=0, return_inverse=True)
        is_split = nodes[:, COLUMN] == column
        nodes[is_split, HIGH] = pairs[:, 0].searchsorted(nodes[is_split, HIGH], side="right") - 1
        all_bounds.append(bounds)
        all_codes.append(codes.ravel()[:-1])
        table_rows.append(bins.offsets[column] + pairs[:, 0].astype(np.int64))
        code_points.append(pairs[:, 1])
    refined_bins = Bins(
        np.cumsum([0, *map(len, all_bounds)]),
        np.concatenate(all_bounds),
        np.concatenate(all_codes).astype(np.uint16),
    )
    refined = replace(
        ensemble,
        bins=refined_bins,
        forest=replace(ensemble.forest, nodes=nodes),
        additive_table=ensemble.additive_table[np.concatenate(table_rows)],
    )
    return refined, np.concatenate(code_points)
