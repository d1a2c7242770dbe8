"""Baseline classifiers, cross-validated on the same folds."""
