"""`sweep.FiniteRankKRR`."""

import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from sweep.arrays import Array
from sweep.kernels.registry import parameter_names, parse_kernel
from sweep.learners.model import Model, Recipe, plain

if TYPE_CHECKING:
    from sweep.tuning.outcome import Search

FLOATS = (np.float64, np.float32)
SEARCH_ATTRIBUTES = ("search_", "cv_error_", "test_error_")


class FiniteRankKRR(RegressorMixin, BaseEstimator):
    """Kernel ridge regression at rank M: it minimises (1/N) Σ (g(x_i) − y_i)² + λ‖g‖²_H.

    Parameters
    ----------
    kernel : str
        "rbf", "matern", "laplace", "polynomial", "linear", "nngp", "ntk", "sum", "product" or "custom".
    lengthscale, degree, offset, nu, depth, scale, terms, function
        The kernel's parameters, as in a workflow. None means the default, which for `lengthscale` is √columns.
    features : {"nystroem", "random", "eigen"} or None
        How the rank is made finite. By default "eigen" for the linear kernel, and "nystroem" for the others.
    rank : int
        M. One above what the kernel or the rows allow uses what they allow.
    ridge : float
        λ, so scikit-learn's `alpha` is N·λ. At 0 the fit is the least-squares one of least norm.
    standardize : bool
        Centre and scale the inputs, and centre the target. There is no other intercept.
    random_state : int, RandomState or None
        Seeds the landmarks or the random features.
    **kernel_parameters
        Any parameter of the kernel that is not listed above.

    Attributes
    ----------
    coef_ : ndarray
        The coefficient of each feature.
    search_, cv_error_, test_error_
        Only on the result of `sweep.tune`, until it is fitted again.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        lengthscale: float | None = None,
        degree: int | None = None,
        offset: float | None = None,
        nu: float | None = None,
        depth: int | None = None,
        scale: float | None = None,
        terms: Any = None,
        function: Any = None,
        features: str | None = None,
        rank: int = 256,
        ridge: float = 1e-4,
        standardize: bool = True,
        random_state: Any = 0,
        **kernel_parameters: Any,
    ) -> None:
        self.kernel = kernel
        self.lengthscale = lengthscale
        self.degree = degree
        self.offset = offset
        self.nu = nu
        self.depth = depth
        self.scale = scale
        self.terms = terms
        self.function = function
        self.features = features
        self.rank = rank
        self.ridge = ridge
        self.standardize = standardize
        self.random_state = random_state
        self._kernel_parameters = kernel_parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name, including those of the kernel that the signature does not list."""
        return super().get_params(deep) | self._kernel_parameters

    def set_params(self, **params: Any) -> Self:
        """Set parameters by name, including those of any kernel that the signature does not list."""
        unlisted = {*parameter_names(), *self._kernel_parameters} - super().get_params(deep=False).keys()
        self._kernel_parameters = self._kernel_parameters | {key: params[key] for key in params if key in unlisted}
        return super().set_params(**{key: params[key] for key in params if key not in unlisted})

    @classmethod
    def from_search(cls, search: "Search") -> Self:
        """The fitted winner of a search."""
        winner = cls(**search.parameters)
        winner.model_, winner.n_features_in_ = search.model, len(search.model.embedding.scaling.centre)
        winner.search_, winner.cv_error_, winner.test_error_ = search, search.errors.cv_error, search.errors.test_error
        return winner

    def fit(self, X: Any, y: Any) -> Self:
        recipe = self._recipe()
        X, y = validate_data(self, X, y, dtype=FLOATS, y_numeric=True)
        self.model_ = Model.fit(recipe, X, y.astype(float))
        for name in SEARCH_ATTRIBUTES:
            self.__dict__.pop(name, None)
        return self

    def predict(self, X: Any) -> Array:
        """The result of `sweep.tune` also takes a file or a DataFrame, whose columns it finds by name and encodes."""
        check_is_fitted(self)
        if hasattr(self, "search_") and (isinstance(X, str | os.PathLike) or hasattr(X, "iloc")):
            from sweep.tables import read_new_rows

            return self.model_.predict(read_new_rows(X, self.search_.schema))
        return self.model_.predict(validate_data(self, X, dtype=FLOATS, reset=False))

    @property
    def coef_(self) -> Array:
        return self.model_.coefficients

    def _recipe(self) -> Recipe:
        values = plain(self.get_params(deep=False))
        given = {key: values.pop(key) for key in {*parameter_names(), *self._kernel_parameters} & values.keys()}
        kernel = {key: given[key] for key in sorted(given) if given[key] is not None}
        function = parse_kernel({"kernel": values.pop("kernel"), **kernel})
        values["features"] = self.features or function.default_features
        if not isinstance(values["random_state"], int):
            values["random_state"] = int(check_random_state(self.random_state).randint(2**31 - 1))
        return Recipe.parse({"function": function, **values})
