"""What a kernel gets from its base class when it defines only a profile or a matrix, and what it is refused."""

import numpy as np
import pytest
from scipy.special import erf, iv

from sweep import FiniteRankKRR, InputError
from sweep.errors import ProblemError
from sweep.features import feature_map
from sweep.kernels.dot_product.base import DotProductKernel
from sweep.kernels.radial.base import RadialKernel
from sweep.kernels.registry import KernelKeys, kernel_classes, parse_kernel
from sweep.kernels.vector import VectorKernel
from sweep.kernels.zonal.spectra import log_spectrum
from sweep.problems.mercer.zonal.spaces import CubeSpace, SphereSpace

CIRCLE = SphereSpace(2)


class Exponential(DotProductKernel):
    name = "exponential"

    def profile(self, products):
        return np.exp(products)


class MeanOfGaussians(RadialKernel):
    """The mean of exp(−u²r²) over u in [0, 1]. SciPy's `erf` refuses numbers of extended precision."""

    name = "mean_of_gaussians"

    def profile(self, squares):
        r = np.sqrt(np.maximum(squares, 1e-300))
        return np.sqrt(np.pi) / 2 * erf(r) / r


class Distance(RadialKernel):
    name = "distance"

    def profile(self, squares):
        return np.sqrt(squares)


class FirstColumn(VectorKernel):
    name = "first_column"

    def unscaled_matrix(self, X, Z):
        return np.outer(X[:, 0], Z[:, 0])


def test_a_profile_in_the_inner_product_is_integrated():
    found = np.exp(log_spectrum(Exponential(lengthscale=0.5, scale=3), CIRCLE, 9)[0, :9])
    np.testing.assert_allclose(found, 3 * iv(np.arange(9), 4), rtol=1e-10)


def test_a_profile_in_the_distance_is_integrated_alone_and_in_a_product():
    kernel, corners = MeanOfGaussians(lengthscale=2), np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    squares = np.sum((corners[:, None] - corners) ** 2, axis=-1)
    nodes, weights = np.polynomial.legendre.leggauss(30)
    matrix = np.exp(-squares[..., None] / 4 * nodes**2) @ weights / 2
    product = parse_kernel({"kernel": "product", "terms": [kernel, {"kernel": "rbf"}]})
    for function, expected in ((kernel, matrix), (product, matrix * np.exp(-squares / 2))):
        np.testing.assert_allclose(function.matrix(corners, corners), expected, rtol=1e-12)
        eigenvalues = np.exp(log_spectrum(function, CubeSpace(2), 4)[0, [2, 1, 1, 0]])
        np.testing.assert_allclose(eigenvalues, np.linalg.eigvalsh(expected / 4), rtol=1e-10)


@pytest.mark.parametrize(
    ("kernel", "message"), [(Distance(), "not positive semi-definite"), (FirstColumn(), "more than the angle")]
)
def test_a_kernel_is_not_assumed_to_be_definite_or_zonal(kernel, message):
    with pytest.raises(ProblemError, match=f"^kernel .*{message}"):
        log_spectrum(kernel, CIRCLE, 5)


def test_a_kernel_without_random_features_is_not_given_those_of_another():
    with pytest.raises(ProblemError, match="'exponential' has no unbiased random features"):
        feature_map(Exponential(), "random", np.eye(3), 5, 0)


@pytest.mark.parametrize("kind", kernel_classes().values(), ids=kernel_classes())
def test_each_kernel_has_a_file_of_its_own_and_states_its_formula(kind):
    assert kind.__module__.endswith(f".{kind.name}") and kind.__doc__.startswith("The kernel")


def test_a_parameter_is_never_mistaken_for_a_key_of_its_section():
    class Clashing(KernelKeys):
        nu: float = 1.0

    with pytest.raises(TypeError, match="nu of kernel 'matern' is also a key of Clashing"):
        Clashing.parse({"kernel": "matern", "nu": 2.5})


def test_the_estimator_refuses_a_parameter_that_no_kernel_has():
    with pytest.raises(InputError, match="Did you mean 'lengthscale'"):
        FiniteRankKRR(lenghtscale=2).fit(np.eye(3), np.arange(3))
