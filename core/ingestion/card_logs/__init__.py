"""Campus-card transactions to meal statistics for each student."""
