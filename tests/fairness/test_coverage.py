"""The 95% intervals hold the true value as often as they should, in simulations where it is known."""

from functools import cache

import numpy as np
import pytest

from sweep.fairness.measures import Standard, measures_of
from sweep.fairness.predictions import Predictions
from sweep.fairness.statistics.averages import Grouping
from sweep.fairness.statistics.gaps import gap_between

REPEATS = 2000
LEAST = 0.95 - 3 * (0.95 * 0.05 / REPEATS) ** 0.5
"""The stated confidence, less three standard errors of the simulation."""


def repeats_of(rows, weights=None, subjects=None, groups=1):
    """Treat each repeat of an experiment as a group, so that all are computed at once."""
    return Grouping(np.repeat(np.arange(REPEATS * groups), rows), REPEATS * groups, weights, subjects)


def coverage(key, predictions, grouping, truth):
    estimates = measures_of(predictions)[key](grouping).estimates(Standard())
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def of_classes(labels, predicted, scores=None):
    return Predictions(labels.astype(int), predicted.astype(int), None, ("no", "yes"), 1, scores)


@pytest.mark.parametrize(("rows", "rate"), [(10, 0.3), (60, 0.01), (60, 0.5), (400, 0.1)])
def test_a_rate_among_some_rows(rows, rate):
    draws = np.random.default_rng(rows).random((2, REPEATS * rows))
    found = coverage("false_positive_rate", of_classes(draws[0] < 0.3, draws[1] < rate), repeats_of(rows), rate)
    assert found >= LEAST and (rows < 400 or found < 0.975)


def test_a_weighted_rate():
    rng, size = np.random.default_rng(0), REPEATS * 200
    weights = rng.choice([1.0, 9.0], size)
    selected = rng.random(size) < np.where(weights == 1, 0.1, 0.5)
    assert LEAST <= coverage("selection_rate", of_classes(selected, selected), repeats_of(200, weights), 0.46) < 0.98


def test_rows_of_one_subject_count_for_less():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(REPEATS * 30), 8)
    selected = rng.random(len(subjects)) < rng.beta(0.3, 0.7, REPEATS * 30)[subjects]
    errors = rng.normal(size=REPEATS * 30)[subjects] + rng.normal(size=len(subjects))
    cases = (
        ("selection_rate", of_classes(selected, selected), 0.3),
        ("mean_error", Predictions(0 * errors, errors, None), 0),
    )
    for key, predictions, truth in cases:
        assert LEAST <= coverage(key, predictions, repeats_of(240, subjects=subjects), truth) < 0.98
        assert coverage(key, predictions, repeats_of(240), truth) < 0.8


@pytest.mark.parametrize(("rows", "shape"), [(30, (1, 1)), (30, (1, 30)), (300, (0.1, 0.1)), (300, (2, 5))])
def test_the_calibration_error(rows, shape):
    rng = np.random.default_rng(rows)
    scores = rng.beta(*shape, REPEATS * rows)
    predictions = of_classes(rng.random(len(scores)) < 0.8 * scores, scores > 0.5, scores)
    found = coverage("calibration_error", predictions, repeats_of(rows), 0.2 * shape[0] / sum(shape))
    assert found >= LEAST and (rows < 300 or found < 0.975)


@pytest.mark.parametrize(("rows", "noise", "squared", "absolute"), [(30, "normal", 1, 0.7979), (200, "laplace", 2, 1)])
def test_regression_errors(rows, noise, squared, absolute):
    errors = getattr(np.random.default_rng(rows), noise)(size=REPEATS * rows)
    for key, truth in {"mean_squared_error": squared, "mean_absolute_error": absolute, "mean_error": 0}.items():
        assert LEAST <= coverage(key, Predictions(0 * errors, errors, None), repeats_of(rows), truth) < 0.975


@pytest.mark.parametrize(
    "rates", [[0.3, 0.3], [0.2, 0.5], [0.01, 0.1], [0.4] * 8, [0.3, 0.3, 0.45], [0.2, 0.3, 0.4], [0.2, 0.2, 0.6, 0.6]]
)
def test_a_gap_and_a_ratio_though_the_extreme_groups_are_picked_afterwards(rates):
    rates, count = np.array(rates), len(rates)
    selected = np.random.default_rng(count).random((REPEATS, count, 100)) < rates[:, None]
    predictions = of_classes(selected.ravel(), selected.ravel())
    measured = measures_of(predictions)["selection_rate"](repeats_of(100, groups=count))
    limits_at = cache(lambda tail: np.array(measured.limits(tail)).reshape(2, REPEATS, count))
    names, everyone = list(map(str, range(count))), np.ones(count, bool)
    for as_ratio, truth in ((False, np.ptp(rates)), (True, rates.min() / rates.max())):
        gaps = [
            gap_between(names, values, lambda tail, at=at: limits_at(tail)[:, at], everyone, 0.95, as_ratio)
            for at, values in enumerate(measured.values.reshape(REPEATS, count))
        ]
        assert np.mean([gap.low <= truth <= gap.high for gap in gaps]) >= LEAST
        if np.ptp(rates) > 0.25:
            assert np.mean([gap.clearest is not None for gap in gaps]) > 0.97
