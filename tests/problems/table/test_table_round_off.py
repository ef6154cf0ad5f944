"""Where a table's features magnify round-off, they depend on neither the driver's threads nor a worker's processor."""

import pickle

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from sweep.problems.signature import signature_of, signatures_agree
from tests.problems.table.test_table import build, make_table

RANK = 256


def two_columns(features):
    return build(make_table(rows=1500), {"kernel": "rbf", "features": features}, [RANK], inputs=["x0", "x1"])[RANK]


def modes_of(problem):
    return problem.basis.features(np.arange(len(problem.row_groups.membership)), problem.rank)


def assert_blind_to_threads(make):
    problems = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            problems.append(make())
    with threadpool_limits(1):
        np.testing.assert_array_equal(*map(modes_of, problems))
    np.testing.assert_array_equal(*(problem.eigenvalues for problem in problems))
    np.testing.assert_array_equal(*(problem.coefficients for problem in problems))


@pytest.mark.parametrize("features", ["eigen", "nystroem", "random"])
def test_modes_near_the_numerical_rank_do_not_depend_on_the_drivers_threads(features):
    assert_blind_to_threads(lambda: two_columns(features))


def test_a_driver_with_threads_finds_a_workers_signature_on_a_table_too_large_to_send(monkeypatch):
    monkeypatch.setattr("sweep.problems.table.row_features.SENT_VALUES", 0)
    monkeypatch.setattr("sweep.problems.table.row_features.ROW_CACHE_VALUES", 0)
    problem = two_columns("nystroem")
    with threadpool_limits(2):
        recorded = signature_of(problem, problem.rank)
    with threadpool_limits(1):
        assert signatures_agree(recorded, signature_of(pickle.loads(pickle.dumps(problem)), problem.rank))


def test_tied_principal_components_do_not_depend_on_the_drivers_threads():
    whitened = np.linalg.qr(np.random.default_rng(0).standard_normal((1200, 300)))[0]
    data = {"X": whitened, "y": whitened.sum(axis=1)}
    keys = {"groups": None, "ignore": [], "holdout": 0, "standardize": False}
    assert_blind_to_threads(lambda: build(data, {"kernel": "linear"}, [100], **keys)[100])


@pytest.mark.parametrize("features", ["eigen", "nystroem", "random"])
def test_a_worker_uses_the_drivers_values(features, monkeypatch):
    # Problems that earlier tests still hold may have used up the room.
    monkeypatch.setattr("sweep.problems.table.row_features._SENT", {})
    problem = two_columns(features)
    expected, signature, sent = modes_of(problem), signature_of(problem, problem.rank), pickle.dumps(problem)
    monkeypatch.setattr(
        "sweep.problems.table.row_features.RowValues._compute", lambda *arguments: pytest.fail("computed")
    )
    received = pickle.loads(sent)
    np.testing.assert_array_equal(modes_of(received), expected)
    assert signatures_agree(signature_of(received, received.rank), signature)
