"""Need-tier classification with explicit costs. See docs/api.md."""

lazy from .core.api.comparison import compare_classifiers
lazy from .core.api.costs import make_cost_matrix
lazy from .core.api.estimators import NCAFeatureSelector, TierClassifier
lazy from .core.api.scorecard import PointsTableClassifier
lazy from .core.api.study import load_study
lazy from .core.api.tables import read_table

__all__ = [
    "NCAFeatureSelector",
    "PointsTableClassifier",
    "TierClassifier",
    "compare_classifiers",
    "load_study",
    "make_cost_matrix",
    "read_table",
]
