"""The scikit-learn estimator `sweep.FiniteRankKRR`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    validate_data,
)

from sweep.arrays import Array
from sweep.errors import InputError
from sweep.kernels.base import Kernel
from sweep.kernels.inputs import as_objects
from sweep.kernels.registry import parameter_names, parse_kernel
from sweep.learners.model import Model
from sweep.learners.recipe import Recipe, with_python_scalars

if TYPE_CHECKING:
    from pathlib import Path

    from sweep.deployment.predictor import PredictedIntervals, SavedModel
    from sweep.tuning.outcome import Search

FLOATS = (np.float64, np.float32)
SEARCH_ATTRIBUTES = ("search_", "cv_error_", "test_error_")


class FiniteRankKRR(RegressorMixin, BaseEstimator):
    """Kernel ridge regression with a kernel of finite rank M, as a scikit-learn regressor.

    On N rows it finds the function g that minimises (1/N) Σ (g(x_i) − y_i)² + λ‖g‖², where ‖g‖ is the kernel's norm.
    With sample weights, the mean over the rows is a weighted one.

    Parameters
    ----------
    kernel : str
        The name of any kernel that a workflow takes, such as "rbf", "product_laplace", "polynomial" or "sum".
    lengthscale : float, sequence of float, "learn" or None
        One lengthscale for all the columns, or one for each. "learn" learns one for each from the training rows. The
        default is √columns.
    degree, offset, nu, depth, scale, terms, function
        The kernel's other parameters, as in a workflow. None means the default.
    features : {"nystroem", "random", "eigen"} or None
        The feature map that makes the rank finite. By default it is "eigen" for the linear kernel, else "nystroem".
    rank : int
        The rank M. If the kernel or the rows allow fewer features, the model uses as many as they allow.
    ridge : float
        The ridge λ. scikit-learn's `alpha` is N·λ. At 0 the fit is the least-squares one of least norm.
    standardize : bool
        Whether to centre and scale numeric inputs, and centre the target. There is no other intercept.
    warp : bool
        Whether to map each numeric column to a blend of its rank and its clipped standard score, in place of scaling
        it. That suits skewed columns, but the model then levels off beyond the range of the training rows.
    random_state : int, RandomState or None
        The seed of the landmarks or the random features.
    **kernel_parameters
        Any parameter of the kernel that is not listed above.

    Attributes
    ----------
    coef_ : ndarray
        The coefficient of each feature. Where every row is a landmark, it is that of K(x, z) for each row z.
    kernel_ : Kernel
        The kernel with its lengthscales filled in, as `kernel_.lengthscale` or in each of `kernel_.terms`.
    search_, cv_error_, test_error_
        The record of the search, and its errors. Only the result of `sweep.tune` has them, until it is fitted again.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 3, 50)[:, None]
    >>> model = sweep.FiniteRankKRR("rbf", rank=10, ridge=1e-6).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.0]]).round(2)
    array([0.84])
    """

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        lengthscale: Any = None,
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
        warp: bool = False,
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
        self.warp = warp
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
    def from_search(cls, search: Search) -> Self:
        """Return the fitted winner of a search. `sweep.tune` calls this."""
        winner = cls(**search.parameters)
        winner.model_, winner.search_ = search.model, search
        winner.cv_error_, winner.test_error_ = search.errors.cv_error, search.errors.test_error
        if search.options.takes_vectors:
            winner.n_features_in_ = sum(len(column.encoded_names) for column in search.schema.columns)
        return winner

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to training rows.

        Parameters
        ----------
        X : array-like
            The inputs, over (row, column). A kernel on text or other objects takes a sequence of them.
        y : array-like
            The label of each row.
        sample_weight : array-like, optional
            How much each row counts. A weight of 2 acts like two copies of the row, and 0 leaves it out.

        Returns
        -------
        FiniteRankKRR
            This estimator.

        Examples
        --------
        >>> sweep.FiniteRankKRR(rank=2).fit([[0], [1], [2]], [1, 3, 5]).coef_.shape
        (2,)
        """
        recipe = self._recipe()
        if recipe.function.takes_vectors:
            X, y = validate_data(self, X, y, dtype=FLOATS, y_numeric=True)
        else:
            X, y = as_objects(X), validate_data(self, y=y, y_numeric=True)
            check_consistent_length(X, y)
            self.__dict__.pop("n_features_in_", None)
        self.model_ = Model.fit(recipe, X, y.astype(float), weights=_checked_weights(sample_weight, len(y)))
        for name in SEARCH_ATTRIBUTES:
            self.__dict__.pop(name, None)
        return self

    def predict(self, X: Any, **reading: Any) -> Array:
        """Predict the labels of new rows.

        Parameters
        ----------
        X : array-like, path, DataFrame or dict of arrays
            The inputs, in the form that `fit` takes. The result of `sweep.tune` also takes a table, which it reads as
            it read the training table. A warning counts the rows that have a missing value or an unseen category.
        **reading
            The options for reading that table, where they differ from the training table's, such as `sheet`.

        Returns
        -------
        ndarray
            The prediction for each row.

        Examples
        --------
        >>> sweep.FiniteRankKRR("linear", ridge=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[10]])
        array([21.])
        """
        check_is_fitted(self)
        if hasattr(self, "search_") and (isinstance(X, str | os.PathLike | Mapping) or _is_dataframe(X)):
            from sweep.tables import read_new_rows

            return self.model_.predict(read_new_rows(X, self.search_.schema, **reading))
        if reading:
            raise InputError(
                f"{', '.join(reading)} applies only to a table given to the result of sweep.tune. Omit it."
            )
        # As in scikit-learn, only a model of numeric columns has n_features_in_.
        if hasattr(self, "n_features_in_"):
            return self.model_.predict(validate_data(self, X, dtype=FLOATS, reset=False))
        return self.model_.predict(as_objects(X))

    def predict_interval(self, X: Any, level: float = 0.9, **reading: Any) -> PredictedIntervals:
        """Predict the labels of new rows, each with a conformal interval. Only the result of `sweep.tune` can.

        Parameters
        ----------
        X, **reading
            The new rows, as `predict` takes them.
        level : float
            The share of new rows whose labels the intervals should cover.

        Returns
        -------
        PredictedIntervals
            A named tuple of the arrays `prediction`, `lower` and `upper`.

        Examples
        --------
        >>> table = {"x": range(60), "y": [x + x % 3 for x in range(60)]}
        >>> model = sweep.tune(table, "y", store=None, progress=False)
        >>> prediction, lower, upper = model.predict_interval({"x": [20.5]})
        >>> bool(lower[0] < 21.5 < upper[0])
        True
        """
        return self._as_saved().predict_interval(X, level, **reading)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the fitted model to a file that `sweep.load` and `sweep predict` read. It contains the landmark rows.

        Parameters
        ----------
        path : str or path
            The file to write. It may replace an earlier model, and no other file.

        Returns
        -------
        pathlib.Path
            The file's path.

        Raises
        ------
        InputError
            If the kernel is a function of your own, since the file holds no code.

        Examples
        --------
        >>> path = sweep.FiniteRankKRR("linear", ridge=0).fit([[0], [1], [2]], [1, 3, 5]).save("line.model")
        >>> sweep.load(path).predict([[10]])
        array([21.])
        """
        return self._as_saved().save(path)

    def _as_saved(self) -> SavedModel:
        from sweep.deployment.describing import saved_model
        from sweep.deployment.inputs import TableInputs

        check_is_fitted(self)
        if hasattr(self, "search_"):
            return self.search_.as_saved()
        names = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        return saved_model(self.model_, TableInputs.of_array(getattr(self, "n_features_in_", None), names))

    @property
    def coef_(self) -> Array:
        """The coefficient of each feature."""
        return self.model_.learner.coefficients[0, 0, 0]

    @property
    def kernel_(self) -> Kernel:
        """The kernel with its lengthscales filled in."""
        return self.model_.featurizer.feature_map.kernel

    def _recipe(self) -> Recipe:
        """Check the parameters, and gather them into a recipe."""
        values = with_python_scalars(self.get_params(deep=False))
        given = {key: values.pop(key) for key in {*parameter_names(), *self._kernel_parameters} & values.keys()}
        kernel = {key: given[key] for key in sorted(given) if given[key] is not None}
        function = parse_kernel({"kernel": values.pop("kernel"), **kernel})
        values["features"] = self.features or function.default_features
        if not isinstance(values["random_state"], int):
            values["random_state"] = int(check_random_state(self.random_state).randint(2**31 - 1))
        return Recipe.parse({"function": function, **values})


def _checked_weights(given: Any, rows: int) -> Array | None:
    """Return one weight for each row, or None if none were given."""
    if given is None:
        return None
    weights = np.full(rows, given) if isinstance(given, Real) else given
    weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}. Give one weight for each of the {rows:,} rows.")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight has a negative weight, or every weight is zero. Give weights above 0.")
    return weights


def _is_dataframe(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2
