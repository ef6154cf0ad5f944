"""Fits and scores models on a table's rows: splitting, labels, learners, metrics and the scikit-learn estimator."""
