"""The keys under which dataclass fields are stored. A released key never changes."""

from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, Union, get_args, get_origin, get_type_hints

STORED_KEYS: dict[str, dict[str, str]] = {
    "Allocation": {
        "status": "result",
        "binding_limit": "stop",
        "queue_rank": "turn",
        "by_lottery": "by_lot",
    },
    "AwardLimit": {"max_recipients": "places"},
    "AwardPlan": {"overall_limit": "overall", "college_limits": "colleges", "lottery_seed": "lots"},
    "AwardSnapshot": {"applicants_digest": "applicants"},
    "BestTrial": {"index": "trial"},
    "Bins": {"upper_bounds": "tops"},
    "CalibratedEnsemble": {"additive_table": "table"},
    "CardLogConfig": {
        "student_column": "student",
        "amount_column": "amount",
        "meal_filter": "meals",
        "min_meal_count": "fewest_meals",
    },
    "ColumnFormat": {"decimal_mark": "decimal", "allows_yes_no": "yes_no", "categories": "values"},
    "ColumnScaler": {"knots": "values", "scaled_knots": "scaled", "fill_value": "blank"},
    "CostCurve": {
        "results": "cuts",
        "cost_matrix": "costs",
        "row_count": "students",
        "is_subsampled": "sampled",
    },
    "CostSurface": {
        "x_dimension": "across",
        "y_dimension": "up",
        "x_values": "across_values",
        "y_values": "up_values",
    },
    "CrossValidationResult": {"predictions": "answers"},
    "DataSplit": {"groups": "households"},
    "Decision": {
        "previous_tier": "before",
        "model_tier": "suggestion",
        "suggested_tier": "proposed",
        "decision_type": "manner",
        "model_id": "model",
        "cost_matrix": "costs",
    },
    "Dimension": {"is_integer": "whole"},
    "Embedding": {"row_indices": "rows", "coordinates": "points"},
    "FeatureScaler": {
        "column_scalers": "scales",
        "indicator_columns": "indicated",
        "indicator_codes": "levels",
    },
    "FeatureSelection": {
        "row_count": "students",
        "is_subsampled": "sampled",
        "penalty_search": "search",
        "cost_curve": "curve",
    },
    "FittedModel": {
        "ensemble_indices": "blend_of",
        "ensembles": "blends",
        "final_ensemble": "final",
        "member_params": "members",
    },
    "Forest": {"leaf_values": "values"},
    "Hyperparameters": {
        "n_estimators": "rounds",
        "learning_rate": "rate",
        "max_splits": "splits",
        "min_samples_leaf": "leaf",
        "max_features": "share",
        "C": "box",
        "kernel_scale": "scale",
    },
    "ImportConfig": {
        "group_column": "keep_together",
        "allowed_leaks": "restored",
        "column_formats": "spellings",
        "category_labels": "renamed",
    },
    "ImportReport": {"locations": "places"},
    "Job": {"state": "stage", "step_progress": "share"},
    "Message": {"template": "code", "plural_template": "plural"},
    "PaperPredictions": {"initial": "starting", "tuned": "recipe"},
    "PenaltySearch": {"row_count": "students", "is_subsampled": "sampled"},
    "RecordMetadata": {"input_digest": "inputs"},
    "ReferenceDistribution": {
        "is_numeric": "numeric",
        "lower_bound": "least",
        "center": "centre",
        "max_distance": "farthest",
    },
    "Scenario": {"cost_matrix": "costs"},
    "Scores": {"ensemble_indices": "scorer"},
    "SheetLayout": {
        "header_row_count": "header_rows",
        "is_used": "used",
        "renamed_headers": "names",
    },
    "SourceSheet": {"row_count": "rows", "data_row_count": "kept"},
    "Table": {"group_column": "keep_together"},
    "ThresholdResult": {"column_count": "columns", "is_safe": "safe"},
    "TrainedModel": {"data_digest": "data"},
    "TrainingSettings": {"cost_matrix": "costs", "n_trials": "trials"},
    "Trial": {
        "params": "point",
        "row_count": "students",
        "is_subsampled": "sampled",
        "best_observed": "observed",
        "best_estimated": "estimated",
        "estimated_costs": "estimates",
        "next_params": "upcoming",
    },
}
"""Class name: attribute name: stored key, for each field whose key is not its name."""

_SCALAR_TYPES = (str, int, float, bytes, type(None))


@cache
def get_stored_keys(record_type: Any) -> dict[str, str]:
    """The stored key of each field of a dataclass, by attribute name, in the order of fields."""
    keys = STORED_KEYS.get(record_type.__name__, {})
    return {field.name: keys.get(field.name, field.name) for field in fields(record_type)}


def to_stored_keys(value: Any) -> object:
    """`value` with each dataclass as a dict of its stored keys, and each other dict sorted."""
    if isinstance(value, _SCALAR_TYPES):
        return value
    if isinstance(value, tuple | list):
        return [to_stored_keys(item) for item in value]
    if isinstance(value, dict):
        return {key: to_stored_keys(value[key]) for key in sorted(value)}
    if is_dataclass(value):
        keys = get_stored_keys(type(value))  # type: ignore[arg-type]
        return {key: to_stored_keys(getattr(value, name)) for name, key in keys.items()}
    return value


def to_attribute_names(value: Any, value_type: Any) -> Any:
    """The inverse of `to_stored_keys` for decoded MessagePack that should be a `value_type`.

    Raises:
        ValueError: A record has a key that its dataclass lacks, so its value would be lost.
    """
    if not isinstance(value, dict | list):
        return value
    container_type = _find_container_type(value_type, type(value))
    if container_type is None:
        return value
    if isinstance(value, list):
        return [to_attribute_names(item, get_args(container_type)[0]) for item in value]
    if not is_dataclass(container_type):
        item_type = get_args(container_type)[1]
        return {key: to_attribute_names(item, item_type) for key, item in value.items()}
    fields_by_key = _get_fields_by_key(container_type)  # type: ignore[arg-type]
    if unknown_keys := value.keys() - fields_by_key.keys():
        raise ValueError(f"{container_type} has no field for the stored keys {unknown_keys}")
    return {
        fields_by_key[key][0]: to_attribute_names(item, fields_by_key[key][1])
        for key, item in value.items()
    }


@cache
def _get_fields_by_key(record_type: Any) -> dict[str, tuple[str, Any]]:
    types = get_type_hints(record_type)
    return {key: (name, types[name]) for name, key in get_stored_keys(record_type).items()}


@cache
def _find_container_type(value_type: Any, decoded_type: type) -> Any:
    """The member of `value_type` that decodes from a `decoded_type`, if it has records in it."""
    for member in get_args(value_type) if get_origin(value_type) is Union else (value_type,):
        is_sequence = get_origin(member) in (tuple, list)
        if _contains_records(member) and is_sequence == (decoded_type is list):
            return member
    return None


def _contains_records(value_type: Any) -> bool:
    return is_dataclass(value_type) or any(map(_contains_records, get_args(value_type)))
