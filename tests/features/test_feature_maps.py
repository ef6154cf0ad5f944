import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel
from sklearn.preprocessing import StandardScaler

from sweep.errors import ProblemError
from sweep.features import feature_map
from sweep.features.eigen import MAX_EIGEN_ROWS
from sweep.features.scaling import Scaling
from sweep.kernels.registry import parse_kernel

RBF = {"kernel": "rbf", "lengthscale": 1.7}
LINEAR = {"kernel": "linear", "scale": 0.3}
KERNELS = [
    RBF,
    LINEAR,
    {"kernel": "laplace", "lengthscale": 2.0, "scale": 3.0},
    {"kernel": "matern", "nu": 2.5},
    {"kernel": "matern", "nu": 0.8, "lengthscale": 1.5},
    {"kernel": "polynomial", "degree": 3, "offset": 0.5, "lengthscale": 2.0},
    {"kernel": "nngp", "lengthscale": 2.0},
    {"kernel": "ntk", "lengthscale": 2.0},
    {"kernel": "sum", "terms": [RBF, {"kernel": "nngp"}, {"kernel": "ntk"}], "scale": 2.0},
    {"kernel": "product", "terms": [RBF, LINEAR]},
]
each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel["kernel"])


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns))


def build(kernel, kind, rows, count, seed=0):
    return feature_map(parse_kernel(kernel), kind, rows, count, seed)


def induced(features, X):
    values = features(X, features.count)
    return features.weight(features.count) * values @ values.T


@each_kernel
@pytest.mark.parametrize("kind", ["nystroem", "eigen"])
def test_full_rank_is_the_exact_kernel(kernel, kind):
    rows = normal(150, 3)
    exact = parse_kernel(kernel).matrix(rows, rows)
    np.testing.assert_allclose(induced(build(kernel, kind, rows, 999), rows), exact, atol=1e-8 * exact.max())


@each_kernel
def test_random_features_are_unbiased(kernel):
    rows, count = normal(5, 3), 2**15
    values = build(kernel, "random", rows, count)(rows, count)
    products = values[:, None] * values
    miss = products.mean(axis=-1) - parse_kernel(kernel).matrix(rows, rows)
    assert np.all(abs(miss) < 4.5 * products.std(axis=-1) / np.sqrt(count))


def test_nystroem_matches_scikit_learn_on_the_same_landmarks():
    rows, new = normal(300, 4), normal(20, 4, seed=1)
    features = build(RBF, "nystroem", rows, 90)
    reference = Nystroem(gamma=0.5 / 1.7**2, n_components=90).fit(features.landmarks).transform(new)
    np.testing.assert_allclose(induced(features, new), reference @ reference.T, atol=1e-9)


@pytest.mark.parametrize("kernel", [RBF, LINEAR], ids=["rbf", "linear"])
def test_eigen_features_are_falling_mercer_modes(kernel):
    rows = normal(80, 6) + 1
    features = build(kernel, "eigen", rows, 5)
    exact = rbf_kernel(rows, gamma=0.5 / 1.7**2) if kernel is RBF else 0.3 * rows @ rows.T
    values = features(rows, 5)
    np.testing.assert_allclose(values.T @ values, np.diag(np.linalg.eigvalsh(exact)[::-1][:5]), atol=1e-10)


@settings(max_examples=30)
@given(
    st.sampled_from(KERNELS), st.sampled_from(["nystroem", "random", "eigen"]), st.integers(1, 140), st.integers(0, 9)
)
def test_features_nest_and_survive_pickling(kernel, kind, count, seed):
    rows = normal(160, 8, seed).astype(np.float32)
    small = build(kernel, kind, rows, count, seed)
    large = pickle.loads(pickle.dumps(build(kernel, kind, rows, 300, seed)))
    values = small(rows, small.count)
    assert values.dtype == np.float64
    np.testing.assert_allclose(large(rows, large.count)[:, : small.count], values, atol=1e-5)
    np.testing.assert_allclose(large(rows, small.count), values, atol=1e-5)


@pytest.mark.parametrize("kernel, rank", [(RBF, 12), (LINEAR, 3)], ids=["rbf", "linear"])
def test_repeated_and_zero_landmarks_give_zero_columns(kernel, rank):
    rows = np.tile(np.vstack([normal(11, 3), np.zeros(3)]), (10, 1))
    features = build(kernel, "nystroem", rows, 120)
    assert features(normal(9, 3, seed=1), 120).any(axis=0).sum() == rank
    assert build(kernel, "eigen", rows, 120).count == rank
    exact = parse_kernel(kernel).matrix(rows, rows)
    np.testing.assert_allclose(induced(features, rows), exact, atol=1e-9)


@pytest.mark.parametrize("columns, lengthscale", [(1, 0.1), (1, 1.0), (2, 1.0), (3, 30.0)])
def test_nystroem_stays_accurate_far_past_the_numerical_rank(columns, lengthscale):
    rows = normal(500, columns)
    features = build({"kernel": "rbf", "lengthscale": lengthscale}, "nystroem", rows, 500)
    np.testing.assert_allclose(induced(features, rows), rbf_kernel(rows, gamma=0.5 / lengthscale**2), atol=1e-8)
    assert induced(features, 2 * rows).diagonal().max() < 1 + 1e-6


@pytest.mark.parametrize("rows, count", [(500, 150), (100, 70)])
def test_tiles_give_the_same_features(rows, count):
    features, new = build(RBF, "nystroem", normal(rows, 2), count), normal(400, 2, seed=1)
    assert features.magnifies_round_off
    np.testing.assert_allclose(features.reproducibly(new, count), features(new, count), atol=1e-8)


@pytest.mark.parametrize("kind", ["nystroem", "eigen"])
def test_an_indefinite_kernel_is_refused_with_its_eigenvalue(kind):
    rows = normal(40, 3)
    with pytest.raises(ProblemError, match=f"{np.linalg.eigvalsh(sigmoid_kernel(rows, gamma=1))[0]:.3g}"):
        build({"kernel": "sigmoid"}, kind, rows, 40)


@pytest.mark.parametrize(
    "kernel, kind",
    [
        ({"kernel": "sigmoid"}, "random"),
        ({"kernel": "ntk", "depth": 2}, "random"),
        ({"kernel": "polynomial", "offset": -1.0}, "random"),
        (RBF, "eigen"),
    ],
)
def test_what_cannot_be_built_names_nystroem(kernel, kind):
    with pytest.raises(ProblemError, match="nystroem"):
        build(kernel, kind, normal(MAX_EIGEN_ROWS + 1, 2), 4)


def test_scaling_matches_scikit_learn_across_blocks():
    rows = (normal(3000, 400) * 5 + 100).astype(np.float32)
    np.testing.assert_allclose(Scaling.fit(rows)(rows), StandardScaler().fit_transform(rows.astype(float)), atol=1e-10)


def test_scaling_keeps_tiny_and_huge_columns_and_silences_constant_ones():
    base = normal(100, 1)
    rows = np.hstack([base * 1e-200, base * 1e200, base + 1e9, np.full((100, 1), 0.1), np.zeros((100, 1))])
    scaling = Scaling.fit(rows)
    np.testing.assert_allclose(scaling(rows)[:, :3], np.tile((base - base.mean()) / base.std(), 3), atol=1e-6)
    assert not scaling(rows + 1)[:, 3:].any()
