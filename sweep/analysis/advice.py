"""`sweep.advise`: which kernel, what rank, what ridge, and how much more data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.recommendation import CHOICE, Edges, best_settings
from sweep.analysis.rows import aligned, batches, strict_json
from sweep.analysis.sample_size import Answer, Target
from sweep.analysis.selection import describe, select
from sweep.errors import InputError, suggest
from sweep.store.cube import Cube, as_cube, workflow_of

MEASURES = ("risk", "holdout_error")
WAYS = {"up": "up", "down": "down", "both": "both ways"}
LEGEND = """\
best      the least mean {by} over trials, with the standard error of that mean
smallest  the smallest M within one standard error of the best
grow      the best setting is at the grid's edge: extend these axes this way"""
GROUP_LEGEND = """
worst     the group with the greatest median error under the best setting, and its gap to the best group
minimax   the setting whose worst group does best, and that group's error"""


@dataclass(frozen=True, repr=False)
class Advice:
    """Print it for the text, or call `to_dict` for plain data."""

    best: xr.Dataset
    """The best setting over (N, noise_var)."""
    rows: list[dict[str, Any]]
    """The same as records, each with the ways to `grow` the grid."""
    targets: list[dict[str, Any]]
    """For each noise level, the N that reaches `target_risk`."""
    notes: list[str]
    by: str
    target_risk: float | None
    tau: float

    def to_dict(self) -> dict[str, Any]:
        fields = {"by": self.by, "best": self.rows, "target_risk": self.target_risk, "target": self.targets}
        return strict_json(fields | {"tau": self.tau, "notes": self.notes})

    def __repr__(self) -> str:
        parts = []
        for noise in self.best.noise_var.values.tolist():
            lines = [f"noise_var = {noise:g}", _table([r for r in self.rows if r["noise_var"] == noise], self.by)]
            lines += [line for target in self.targets if target["noise_var"] == noise for line in self._reach(target)]
            parts.append("\n".join(lines))
        legend = LEGEND.format(by=self.by.replace("_", " ")) + GROUP_LEGEND * ("worst_group" in self.best)
        return "\n\n".join([*parts, legend, *self.notes])

    def _reach(self, target: dict[str, Any]) -> Iterator[str]:
        floor = target["floor"]
        if target["reachable"] is False:
            remedy = "Grow M up" if floor["grow"] else "No kernel has more modes, so add another"
            yield (
                f"No N reaches a risk of {self.target_risk:g}: the target's tail outside the span is at least "
                f"{floor['tail']:.4g} (kernel = {floor['kernel']}, M = {floor['M']}). {remedy}."
            )
            return
        if target["measured"] is None:
            yield f"There are not yet the results to say which N reaches a risk of {self.target_risk:g}."
            return
        yield f"To reach a risk of {self.target_risk:g}:"
        yield f"  measured (on average): {_sentence(target['measured'])}"
        lacking = "no setting on the grid has a finite bound that tends below it. Grow N up, ridge down."
        certified = _sentence(target["certified"]) if target["certified"] else lacking
        yield f"  certified (with probability {1 - self.tau:.12g}): {certified}"


def advise(
    cube: Cube, target_risk: float | None = None, *, sel: Mapping[str, Any] | None = None, by: str = "risk"
) -> Advice:
    """At each N and noise level, the kernel, M and ridge with the least mean risk, or holdout error (`by`).

    With `target_risk`, also the N that reaches it, measured and certified, or that none can because of the tail.
    """
    if by not in MEASURES:
        raise InputError(f"Cannot advise by {by!r}. {suggest(by, MEASURES)}.")
    if target_risk is not None and not (isfinite(target_risk) and target_risk > 0):
        raise InputError(f"The target risk {target_risk} cannot be aimed at. Give a finite number above 0.")
    if target_risk is not None and by != "risk":
        raise InputError(f"A target is for the risk, which has a tail and a bound, and {by} has neither. Drop one.")
    cube = select(as_cube(cube), sel)
    best, edges = best_settings(cube, by), Edges(cube)
    rows = [row for table in batches(best) for row in table.to_pylist()]
    for row in rows:
        for name, value in row.items():
            row[name] = None if value == "" else int(value) if name.endswith("M") and value is not None else value
        row["grow"] = edges(*(row[axis] for axis in CHOICE)) if row["kernel"] else {}
    rows.sort(key=lambda row: (row["noise_var"], row["N"]))
    targets = []
    for noise in best.noise_var.values.tolist() if target_risk else ():
        found = [row for row in rows if row["noise_var"] == noise and row["kernel"]]
        with np.errstate(all="ignore"):
            answer = Target(select(cube, noise_var=noise), target_risk or 0, found, edges).answer()
        targets.append({"noise_var": noise, **answer})
    return Advice(best, rows, targets, list(_notes(cube, rows, by)), by, target_risk, workflow_of(cube).tau)


def _notes(cube: xr.Dataset, rows: list[dict[str, Any]], by: str) -> Iterator[str]:
    if waiting := sum(row["waiting"] for row in rows):
        yield f"{waiting:,} settings still wait for trials, so this may change. `sweep run` completes them."
    if not all(row["kernel"] for row in rows):
        yield "Where there is no best setting, none has a finite mean. `sweep status` shows the state of the cells."
    if cube.sizes.get("trial", 1) == 1:
        yield "One trial gives no standard error. Raise trials, and run the sweep again."
    norms = cube.target_norm.values[np.isfinite(cube.target_norm.values)]
    if len(norms) and not np.allclose(norms, norms[0], rtol=1e-4, atol=0):
        yield "These kernels have different targets, so the best may only have the easiest. Use --sel kernel=NAME."
    if by == "risk" and "holdout_error" in cube:
        yield "A table's risk includes its training rows, which flatters a large N. --by holdout_error does not."


def _table(rows: list[dict[str, Any]], by: str) -> str:
    frame = pd.DataFrame(rows).drop(columns=["noise_var", "trials", "waiting"])
    frame = frame[list(dict.fromkeys([*CHOICE, by, "stderr", *frame]))]
    frame["grow"] = [_growth(row["grow"]) for row in rows]
    frame = frame.rename(
        columns={name: f"best_{name}" for name in (*CHOICE, "risk", "stderr", "holdout_error", "grow")}
    )
    headings = ("best", "smallest", "worst", "minimax")
    frame = frame[["N", *(name for heading in headings for name in frame if name.startswith(f"{heading}_"))]]
    return aligned(frame, [name for name in frame if name.endswith("_M")], headings)


def _growth(ways: dict[str, str]) -> str:
    return ", ".join(f"{axis} {WAYS[way]}" for axis, way in ways.items())


def _sentence(answer: Answer) -> str:
    size = f"about N = {answer['N']:,}, an extrapolation," if answer["extrapolated"] else f"N = {answer['N']:,}"
    growth = f" Grow {_growth(answer['grow'])}." if answer["grow"] else ""
    if answer["N"] > answer["largest_N"]:
        growth = f" No sweep can check that: this kernel has at most {answer['largest_N']:,} samples.{growth}"
    return f"{size} with {describe({axis: answer[axis] for axis in CHOICE})}.{growth}"
