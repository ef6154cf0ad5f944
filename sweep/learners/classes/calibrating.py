"""Learns how scores become probabilities, by a multinomial logistic regression on the scores of held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sweep.arrays import Array
from sweep.deployment.classes import Calibration, bent, log_shares, scores_by_class
from sweep.linalg.threads import single_threaded

MOST_SCORES, FEWEST_ROWS_OF_A_CLASS = 100_000, 50
"""A common class is thinned to its share of this many scores, but not below this many rows."""
INTERCEPT_PENALTY, SLOPE_PENALTY, BEND_PENALTY, OWN_PENALTY = 0.1, 0.01, 1, 10
"""The precisions of the prior. The last is for how far one class's slope and bend are from those of the others."""
LEAST_SLOPE = 1e-3
"""A higher score always makes its class more probable."""
DIGITS = 6


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Rows with their scores, over (row, output), from models that did not train on them."""

    scores: Array
    labels: Array
    weights: Array
    """The weight of each row. Their total is the number of observations that the rows amount to."""

    @classmethod
    def of(cls, scores: Array, labels: Array, weights: Array | None, groups: Array) -> Self:
        """Gather rows, of which those in one of the `groups` count as one observation."""
        weights = np.ones(len(labels)) if weights is None else weights
        return cls(scores, labels, weights * (len(np.unique(groups)) / weights.sum()))

    def thinned(self, class_count: int) -> "ScoredRows":
        """Return evenly spaced rows of each class, which carry the weight of the others."""
        most = max(MOST_SCORES // class_count**2, FEWEST_ROWS_OF_A_CLASS)
        if len(self.labels) <= most * class_count:
            return self
        by_class = [np.flatnonzero(self.labels == label) for label in np.unique(self.labels)]
        kept = [rows[:: -(-len(rows) // most)] for rows in by_class]
        totals = [self.weights[rows].sum() for rows in by_class]
        weights = [self.weights[at] * (total / self.weights[at].sum()) for at, total in zip(kept, totals, strict=True)]
        at = np.concatenate(kept)
        return ScoredRows(self.scores[at], self.labels[at], np.concatenate(weights))


def class_shares(labels: Array, weights: Array | None, class_count: int) -> Array:
    """Return each class's share of the weight. A class that is absent gets that of half a row."""
    totals = np.bincount(labels, weights, class_count)
    totals = np.where(totals > 0, totals, totals.sum() / len(labels) / 2)
    return totals / totals.sum()


def calibrate(rows: ScoredRows) -> Calibration:
    """Return the most probable calibration. Its numbers are rounded, so that they can be printed."""
    from scipy.optimize import minimize

    count = max(rows.scores.shape[1], 2)
    rows = rows.thinned(count)
    scores, total = scores_by_class(rows.scores), rows.weights.sum()
    shares = class_shares(rows.labels, rows.weights, count)
    # As in Platt's method, the labels are softened by one observation, so that no probability is 0 or 1.
    targets = (total * (rows.labels[:, None] == np.arange(count)) + shares) / (total + 1)
    terms = np.stack([scores, bent(scores)])
    centres = np.average(terms, axis=1, weights=rows.weights)
    terms -= centres[:, None]
    spreads = np.sqrt(np.average(np.square(terms).mean(axis=2), axis=1, weights=rows.weights)).clip(1e-9)
    # With the rows last, the sums over the few classes are quick.
    terms = np.ascontiguousarray((terms / spreads[:, None, None]).swapaxes(1, 2))
    weighted_targets = np.ascontiguousarray(targets.T * rows.weights)
    shared_penalties = np.array([[SLOPE_PENALTY], [BEND_PENALTY]]) / count

    def loss(parameters: Array) -> tuple[float, Array]:
        intercepts, factors = parameters[:count], parameters[count:].reshape(2, count)
        logs = log_shares((np.einsum("tc,tcr->cr", factors, terms) + (intercepts + np.log(shares))[:, None]).T).T
        excess, means = np.exp(logs) * rows.weights - weighted_targets, factors.mean(axis=1, keepdims=True)
        pull = np.append(INTERCEPT_PENALTY * intercepts, shared_penalties * means + OWN_PENALTY * (factors - means))
        gradient = np.append(excess.sum(axis=1), np.vecdot(terms, excess)) + pull
        return (pull @ parameters / 2 - np.vdot(weighted_targets, logs)) / total, gradient / total

    bounds = [(least, None) for least in np.repeat([-np.inf, LEAST_SLOPE, 0], count)]
    start, options = np.repeat([0.0, 1, 0], count), {"ftol": 1e-11, "gtol": 1e-6, "maxcor": 20, "maxiter": 200}
    # The problem is too small to gain from threads, and its round-off would depend on their number.
    with single_threaded():
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x.reshape(3, count)
    slopes, bends = map(_rounded, found[1:] / spreads[:, None])
    intercepts = found[0] + np.log(shares) - centres[0] * slopes - centres[1] * bends
    return Calibration(intercepts=(intercepts - intercepts.mean()).round(DIGITS).tolist(), slopes=slopes, bends=bends)


def _rounded(values: Array) -> list[float]:
    return [float(f"{value:.{DIGITS}g}") for value in values]
