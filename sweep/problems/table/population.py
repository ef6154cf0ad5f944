"""A table that is split and scaled for a sweep. Its rows outside the holdout are called the population."""

from dataclasses import dataclass, field
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from sweep.arrays import EPS, Array
from sweep.errors import ProblemError
from sweep.features.featurizer import Featurizer, TrainingInputs, complete_kernel, root_of_total_variance
from sweep.kernels.base import Kernel
from sweep.learners.copies import FEWEST_DISTINCT_ROWS, copy_groups
from sweep.learners.labels import LabelEncoding
from sweep.learners.lengthscales import learn_lengthscales
from sweep.problems.row_classes import RowClasses
from sweep.problems.row_groups import RowGroups
from sweep.problems.table.modes import Modes, row_factor, stacked_factor
from sweep.problems.table.row_features import RowFeatures
from sweep.problems.table.rows import Rows
from sweep.problems.table.spec import TableSpec

MAX_FEATURE = 1e100
"""The greatest size of a feature that a sweep can use without overflow."""
_POPULATIONS: WeakKeyDictionary[Any, dict[tuple[Any, ...], "Population"]] = WeakKeyDictionary()
"""The populations made from each table that is still in use, by their holdout, scaling and seed."""


@dataclass(frozen=True, eq=False)
class Population:
    """The split, scaling and groups of a table, which every kernel on it shares."""

    inputs: Array
    """The inputs of every row of the table, before scaling, with their gaps filled from the population."""
    labels: Array
    """The label of every row of the table, after centring. For classes it is their first output, which is ±1."""
    training: TrainingInputs
    """The population's inputs, from which the scaling and the features are learnt."""
    rows: Rows
    group_names: list[str]
    membership: Array
    """The position of each row's group. Without groups it is 0."""
    population_rows: list[Array]
    """Each group's rows within the population."""
    holdout_rows: list[Array]
    """Each group's held-out rows."""
    copies: Array | None
    """A number for each row that its exact copies share, or None where no row has a copy."""
    label_round_off: float
    """The norm below which a part of the target is only the round-off of its labels."""
    _learned: dict[str, Kernel] = field(default_factory=dict)
    """Each kernel whose lengthscales have been learned from the population, by its keys."""

    @classmethod
    def of(cls, spec: TableSpec, seed: int) -> Self:
        """Split and scale the table of `spec`."""
        table = spec.table
        inside, outside = spec.split(len(table.labels), seed)
        if classes := row_classes(spec):
            labels = classes.signs(np.arange(len(table.labels)))[:, 0].copy()
        else:
            labels = LabelEncoding.fit(table.labels[inside], centre=spec.standardize).encode(table.labels).ravel()
        names, membership = np.empty(0, str), np.zeros(len(labels), int)
        if table.groups is not None:
            names, membership = np.unique(table.groups.astype(str), return_inverse=True)
        groups = range(max(len(names), 1))
        copies = copy_groups(table.inputs, table.labels, FEWEST_DISTINCT_ROWS)
        centred_norm, given_norm = (np.sqrt(np.mean(values[inside] ** 2)) for values in (labels, table.labels))
        inputs = table.gaps.filled(table.inputs, inside)
        return cls(
            inputs,
            labels,
            TrainingInputs.fit(inputs, spec.standardize, inside, warp=bool(spec.warp)),
            Rows(inside),
            names.tolist(),
            membership.astype(np.min_scalar_type(len(names))),
            population_rows=[inside[membership[inside] == group] for group in groups],
            holdout_rows=[outside[membership[outside] == group] for group in groups],
            copies=copies if copies.max() + 1 < len(copies) else None,
            label_round_off=float(1e-12 * centred_norm + min(4 * EPS * given_norm, 1e-9 * centred_norm)),
        )

    def kernel(self, spec: TableSpec, seed: int) -> Kernel:
        """Return the kernel of `spec` with every lengthscale filled in by default, or learned from the population."""
        kernel = complete_kernel(spec.kernel, self.training, root_of_total_variance)
        if not kernel.learns:
            return kernel
        key = repr(kernel)
        if key not in self._learned:
            classes, rows = row_classes(spec), self.rows.population
            labels = classes.signs(rows) if classes else self.labels[rows, None]
            self._learned[key] = learn_lengthscales(kernel, self.training, labels, seed).kernel
        return self._learned[key]

    def featurizer(self, spec: TableSpec, count: int, seed: int) -> Featurizer:
        """Fit up to `count` features of the kernel of `spec` to the population."""
        kind = spec.features or spec.kernel.default_features
        return Featurizer.fit(self.kernel(spec, seed), kind, self.training, count, seed, root_of_total_variance)

    def factors(self, features: RowFeatures) -> tuple[Array, list[Array], list[Array]]:
        """Return the triangular factor of the population, of each group in it, and of each group's held-out rows."""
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
        """Express the groups' factors, as `factors` gives them, in the coordinates of `modes`."""

        def mode_factors(factors: list[Array], row_sets: list[Array]) -> list[Array]:
            # The factors given are those of means over rows, and RowGroups holds those of sums.
            return [modes.mode_factor(one) * np.sqrt(len(rows)) for one, rows in zip(factors, row_sets, strict=True)]

        return RowGroups(
            self.group_names,
            self.membership,
            population_counts=np.array([len(rows) for rows in self.population_rows]),
            holdout_counts=np.array([len(rows) for rows in self.holdout_rows]),
            copies=self.copies,
            population_factors=mode_factors(inside, self.population_rows) if self.group_names else [],
            holdout_factors=mode_factors(outside, self.holdout_rows),
        )


def row_classes(spec: TableSpec) -> RowClasses | None:
    """Return the classes of the kernel's table, or None where its labels are numbers."""
    classifier = spec.classifier
    return None if classifier is None else RowClasses(len(classifier.classes), spec.table.labels, classifier.loss)


def population_of(spec: TableSpec, seed: int) -> Population:
    """Return the kernel's population, which is made once for all kernels that split and scale a table alike."""
    populations, key = _POPULATIONS.setdefault(spec.table, {}), (spec.holdout, spec.standardize, spec.warp, seed)
    if key not in populations:
        populations[key] = Population.of(spec, seed)
    return populations[key]
