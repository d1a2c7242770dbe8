"""Bayesian hyperparameter optimization."""
