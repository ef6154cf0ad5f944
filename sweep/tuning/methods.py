"""The three ways of spending a budget of candidates. Each asks for them in batches that no timing can change."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sweep.arrays import spans
from sweep.kernels.base import Kernel
from sweep.tuning.space import Family, rounded

Score = Callable[[list[Kernel]], list[float]]
"""The cross-validated error of each candidate at its best rank and ridge: infinite where it has none."""

BAYES_BATCH, BAYES_STARTUP = 4, 8


def grid(space: list[Family], budget: int, seed: int, score: Score) -> None:
    """Three quarters of the budget on an even grid, and the rest between the points next to the leaders."""
    candidates = [family.member(shape, share) for family, shape, share in _even_grid(space, budget - budget // 4)]
    errors: dict[Kernel, float] = {}
    while candidates := list(dict.fromkeys(candidates)):
        errors.update(zip(candidates, score(candidates), strict=True))
        leaders = best_of_each_family(sorted(errors, key=errors.__getitem__))
        closer = [point for leader in leaders for point in _beside(leader, errors) if point not in errors]
        candidates = closer[: min(4, budget - len(errors))]


def random(space: list[Family], budget: int, seed: int, score: Score) -> None:
    """Independent draws, log-uniform in the lengthscale."""
    rng, weights = np.random.default_rng(seed), np.array([family.weight for family in space])

    def draw() -> Kernel:
        family = space[rng.choice(len(space), p=weights / weights.sum())]
        return family.member(int(rng.integers(len(family.shapes))), rng.random())

    score([draw() for _ in range(budget)])


def bayes(space: list[Family], budget: int, seed: int, score: Score) -> None:
    """Optuna's tree-structured Parzen estimator, started from a small even grid."""
    import optuna

    by_name = {family.kernel: family for family in space}

    def suggest(trial: Any) -> Kernel:
        family = by_name[trial.suggest_categorical("kernel", list(by_name))]
        shape = trial.suggest_categorical(f"{family.kernel} shape", range(len(family.shapes)))
        return family.member(shape, trial.suggest_float(f"{family.kernel} share", 0, 1))

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=BAYES_STARTUP)
        study = optuna.create_study(sampler=sampler)
        for family, shape, share in _even_grid(space, min(budget, BAYES_STARTUP)):
            name = family.kernel
            study.enqueue_trial({"kernel": name, f"{name} shape": shape, f"{name} share": share})
        for batch in spans(budget, BAYES_BATCH):
            trials = [study.ask() for _ in range(batch.start, batch.stop)]
            for trial, error in zip(trials, score([suggest(trial) for trial in trials]), strict=True):
                study.tell(trial, error)
    finally:
        optuna.logging.set_verbosity(verbosity)


METHODS = {"grid": grid, "random": random, "bayes": bayes}


def best_of_each_family(ranked: Iterable[Kernel]) -> list[Kernel]:
    leaders: dict[str, Kernel] = {}
    for candidate in ranked:
        leaders.setdefault(candidate.name, candidate)
    return list(leaders.values())


def _even_grid(space: list[Family], size: int) -> list[tuple[Family, int, float]]:
    """At most `size` points, each as a family and the arguments of its `member`."""
    counts: Counter[str] = Counter()
    for _ in range(size):
        has_room = [family for family in space if family.lengthscales or counts[family.kernel] < len(family.shapes)]
        if has_room:
            counts[max(has_room, key=lambda family: family.weight / (counts[family.kernel] + 0.5)).kernel] += 1
    points = []
    for family in space:
        count = counts[family.kernel]
        shapes = min(len(family.shapes), (count + 1) // 2 if family.lengthscales else count)
        for shape in range(shapes):
            steps = len(range(shape, count, shapes))
            points += [(family, shape, (step + 0.5) / steps) for step in range(steps)]
    return points


def _beside(leader: Kernel, tried: Iterable[Kernel]) -> list[Kernel]:
    """The leader at lengthscales halfway to its neighbours, or past the end of the range where it has none."""
    if (centre := getattr(leader, "lengthscale", None)) is None:
        return []

    def at(lengthscale: float) -> Kernel:
        return leader.model_copy(update={"lengthscale": rounded(lengthscale)})

    lengthscales = {other: getattr(other, "lengthscale", None) for other in tried}
    others = [length for other, length in lengthscales.items() if length and other == at(length)]
    below = max((other for other in others if other < centre), default=centre / 4)
    above = min((other for other in others if other > centre), default=centre * 4)
    return [at((centre * neighbour) ** 0.5) for neighbour in (below, above)]
