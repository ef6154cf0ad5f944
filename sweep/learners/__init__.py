"""Fitting a model to rows of features, and the scikit-learn estimator."""
