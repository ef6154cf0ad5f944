"""A kernel on a table: its rows outside the holdout are the input distribution, and their labels the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import threadpool_limits

from sweep.arrays import EPS, Array
from sweep.errors import ProblemError
from sweep.features import feature_map
from sweep.features.eigen import require_few_rows
from sweep.features.scaling import Scaling
from sweep.problems.problem import Problem, ProblemsByRank
from sweep.problems.row_groups import RowGroups
from sweep.problems.table.basis import RowBasis, RowScan
from sweep.problems.table.modes import Modes, ordered_modes, row_factor, spectral_modes, stacked_factor
from sweep.problems.table.row_features import RowFeatures, ScaledRows
from sweep.problems.table.rows import Rows, split_rows
from sweep.problems.table.spec import TableSpec

MAX_MATRIX_BYTES = 4 * 2**30
"""For the M × M matrices of one kernel: each rank's rotation, and its factor on the holdout and each group."""
MAX_FEATURE = 1e100
_POPULATIONS: WeakKeyDictionary[Any, dict[tuple[float, bool, int], "Population"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Population:
    """A table once it is split and scaled. Every kernel on it shares this."""

    everything: ScaledRows
    labels: Array
    rows: Rows
    group_names: list[str]
    membership: Array
    """The position of each row's group. Without groups it is 0."""
    population_rows: list[Array]
    """Each group's rows within the population."""
    holdout_rows: list[Array]
    """Each group's held-out rows."""
    spread: float
    """The root of the inputs' total variance."""
    label_noise: float
    """A tail of this norm is round-off."""

    @classmethod
    def of(cls, spec: TableSpec, seed: int) -> Self:
        table = spec.table
        inside, outside = split_rows(len(table.labels), spec.holdout_rows(len(table.labels)), seed)
        scaling = Scaling.fit(table.inputs[inside] if len(outside) else table.inputs)
        varying = scaling.factor[scaling.factor > 0]
        labels = table.labels - spec.standardize * table.labels[inside].mean()
        names, membership = np.empty(0, str), np.zeros(len(labels), int)
        if table.groups is not None:
            names, membership = np.unique(table.groups.astype(str), return_inverse=True)
        groups = range(max(len(names), 1))
        centred, given = (np.sqrt(np.mean(values[inside] ** 2)) for values in (labels, table.labels))
        return cls(
            ScaledRows(table.inputs, scaling if spec.standardize else None, np.arange(len(labels))),
            labels,
            Rows(inside),
            names.tolist(),
            membership.astype(np.min_scalar_type(len(names))),
            population_rows=[inside[membership[inside] == group] for group in groups],
            holdout_rows=[outside[membership[outside] == group] for group in groups],
            spread=float(np.sqrt(len(varying)) if spec.standardize else np.hypot.reduce(1 / varying, initial=0)) or 1.0,
            label_noise=float(1e-12 * centred + min(4 * EPS * given, 1e-9 * centred)),
        )

    def factors(self, features: RowFeatures) -> tuple[Array, list[Array], list[Array]]:
        """The triangular factor of the population, of each group in it, and of each group's held-out rows."""
        with np.errstate(all="ignore"):
            inside = [row_factor(features, self.labels, rows) for rows in self.population_rows]
            outside = [row_factor(features, self.labels, rows) for rows in self.holdout_rows]
        if not all((np.abs(values) <= MAX_FEATURE).all() for values in (*inside, *outside)):
            raise ProblemError("kernel overflows on these rows. Set standardize = true, or give a larger lengthscale")
        if not self.group_names:
            return inside[0], inside, outside
        shares = [len(rows) / self.rows.limit for rows in self.population_rows]
        whole = stacked_factor(part * np.sqrt(share) for part, share in zip(inside, shares, strict=True) if share)
        return whole, inside, outside

    def row_groups(self, modes: Modes, inside: list[Array], outside: list[Array]) -> RowGroups:
        """The groups in the coordinates of `modes`, from the factors of their features."""

        def of_sums(factors: list[Array], row_sets: list[Array]) -> list[Array]:
            return [modes.mode_factor(one) * np.sqrt(len(rows)) for one, rows in zip(factors, row_sets, strict=True)]

        return RowGroups(
            self.group_names,
            self.membership,
            population_counts=np.array([len(rows) for rows in self.population_rows]),
            holdout_counts=np.array([len(rows) for rows in self.holdout_rows]),
            population_factors=of_sums(inside, self.population_rows) if self.group_names else [],
            holdout_factors=of_sums(outside, self.holdout_rows),
        )


def population_of(spec: TableSpec, seed: int) -> Population:
    """The kernel's population, which is made once for all kernels that split and scale a table alike."""
    populations, key = _POPULATIONS.setdefault(spec.table, {}), (spec.holdout, spec.standardize, seed)
    if key not in populations:
        populations[key] = Population.of(spec, seed)
    return populations[key]


def table_kernel(spec: TableSpec, ranks: Sequence[int], seed: int) -> ProblemsByRank:
    """Mercer modes nest, so one problem serves every M. Nyström and random features have one for each."""
    population = population_of(spec, seed)
    require_limits(spec, population, ranks)
    # The round-off of BLAS depends on its number of threads. Wherever that can show in a cell, it runs on one.
    with np.errstate(all="ignore"), threadpool_limits(1):
        features = _row_features(spec, population, max(ranks), seed)
    is_sensitive = not _is_principal(spec) and (
        features.feature_map is None or features.feature_map.magnifies_round_off
    )
    with threadpool_limits(1 if is_sensitive else None):
        factor, inside, outside = population.factors(features)
        modes = _modes(spec, population, features, factor, ranks)
    used: dict[Modes, set[int]] = {}
    for rank, of_rank in modes.items():
        if not len(of_rank.eigenvalues):
            raise ProblemError(
                f"kernel is zero on every row at M = {rank}. Check that the input columns vary, or start M higher"
            )
        used.setdefault(of_rank, set()).add(min(rank, len(of_rank.eigenvalues)))
    survey = RowScan(features, population.labels, population.rows, {one: sorted(at) for one, at in used.items()})
    nodes = population.rows.population
    quadrature = nodes, np.full(len(nodes), 1 / len(nodes))
    bases = {one: RowBasis(survey, one) for one in used}
    _send_sensitive_values(features, list(bases.values()))
    problems = {
        one: Problem(
            basis,
            one.eigenvalues,
            one.coefficients,
            one.remainder,
            population.labels.take,
            quadrature,
            finite=True,
            row_groups=population.row_groups(one, inside, outside),
            row_statistics=basis.row_statistics,
            neglected=population.label_noise,
        )
        for one, basis in bases.items()
    }
    return {rank: problems[one] for rank, one in modes.items()}


def _row_features(spec: TableSpec, population: Population, count: int, seed: int) -> RowFeatures:
    """Features that span the kernel at every rank up to `count`."""
    rows = population.everything
    if _is_principal(spec):
        return RowFeatures(rows)
    function = spec.kernel.with_default_lengthscale(population.spread)
    fitted: Any = replace(rows, rows=population.rows.population)
    features = RowFeatures(rows, feature_map(function, spec.features or function.default_features, fitted, count, seed))
    if spec.features != "eigen":
        return features
    if not features.count:
        raise ProblemError("kernel is zero on every row. Check that the input columns vary")
    # Each row costs a pass over the population, so workers get the features in place of the data.
    return RowFeatures(ScaledRows(features.tabulate(), None, rows.rows))


def _send_sensitive_values(features: RowFeatures, bases: list[RowBasis]) -> None:
    """Give workers the driver's own values where their processors' round-off would be magnified, the worst first."""
    magnifying = [basis for basis in bases if basis.modes.magnifies_round_off]
    with threadpool_limits(1):
        if features.feature_map and features.feature_map.magnifies_round_off:
            features.send_to_workers()
        elif magnifying:
            # These may have been computed on several threads.
            features.forget()
        for basis in sorted(magnifying, key=lambda basis: basis.modes.eigenvalues[-1] / basis.modes.eigenvalues[0]):
            basis.values.send_to_workers()


def _is_principal(spec: TableSpec) -> bool:
    return spec.features == "eigen" and spec.kernel.is_linear


def _modes(
    spec: TableSpec, population: Population, features: RowFeatures, factor: Array, ranks: Sequence[int]
) -> dict[int, Modes]:
    noise = population.label_noise
    if features.feature_map is None:
        whole = (
            _principal_modes(spec, population, features, factor, ranks)
            if _is_principal(spec)
            else ordered_modes(factor)
        )
        return dict.fromkeys(ranks, whole.leading(max(ranks), noise))
    weight, from_kernel = features.feature_map.weight, spec.features == "nystroem"
    by_width = {}
    for width in {min(rank, features.count) for rank in ranks}:
        modes = spectral_modes(factor, width, weight(width), from_kernel)
        if modes.is_ill_conditioned:
            # The shared factor's round-off depends on the largest M, so these get one of their own.
            with threadpool_limits(1):
                alone = RowFeatures(features.rows, features.feature_map, width)
                own = row_factor(alone, population.labels, population.rows.population)
                modes = spectral_modes(own, width, weight(width), from_kernel)
        by_width[width] = modes.leading(width, noise)
    return {rank: by_width[min(rank, features.count)] for rank in ranks}


def _principal_modes(
    spec: TableSpec, population: Population, features: RowFeatures, factor: Array, ranks: Sequence[int]
) -> Modes:
    modes = spectral_modes(factor, features.count, spec.kernel.scale)
    if not (modes.is_ill_conditioned or modes.is_tied_at(ranks)):
        return modes
    with threadpool_limits(1):
        return spectral_modes(population.factors(features)[0], features.count, spec.kernel.scale)


def require_limits(spec: TableSpec, population: Population, ranks: Sequence[int]) -> None:
    """Refuse a kernel whose matrices would be too large."""
    if spec.features == "eigen" and not _is_principal(spec):
        require_few_rows(len(population.rows.population))
    columns = population.everything.shape[1]
    most = columns if _is_principal(spec) else np.inf if spec.features == "random" else population.rows.limit
    widths = {min(rank, most) for rank in ([max(ranks)] if spec.features == "eigen" else ranks)}
    modes = {width: min(width, population.rows.limit) for width in widths}
    row_sets = len(population.group_names) + bool(spec.holdout)
    size = 8 * sum(count * (width + row_sets * count) for width, count in modes.items())
    if size > MAX_MATRIX_BYTES:
        raise ProblemError(
            f"features = {spec.features!r} needs {size / 2**30:.1f} GB of matrices for these values of grid.M, and "
            f"the limit is {MAX_MATRIX_BYTES // 2**30} GB. Give fewer or lower ranks"
            + ", or fewer groups"
            * spec.has_groups
        )
