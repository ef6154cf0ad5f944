"""The `sweep audit` command."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sweep
from sweep.commands.options import JsonOption, remedies_as_flags, with_reading_options
from sweep.destination import check_destination
from sweep.errors import InputError
from sweep.fairness import CONFIDENCE, MIN_ROWS, READING_OPTIONS
from sweep.imports import quick_imports
from sweep.parsing.reading import as_flags


@with_reading_options(*READING_OPTIONS)
def audit(
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV, Excel, Parquet, NumPy or ARFF file.")],
    target: Annotated[str, Option(metavar="COLUMN", help="The true classes or numbers.")],
    groups: Annotated[
        list[str], Option(metavar="COLUMN", help="Each row's group. Repeat it to compare combinations of columns.")
    ],
    prediction: Annotated[str | None, Option(metavar="COLUMN", help="The predicted classes or numbers.")] = None,
    score: Annotated[
        str | None, Option(metavar="COLUMN", help="The positive class's probability, or a score that rises with it.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="T", help="Without --prediction, select scores from this up. [default: 0.5]")
    ] = None,
    positive: Annotated[
        str | None,
        Option(metavar="CLASS", help="The class that counts as selected. [default: the later of two, as 1 or yes]"),
    ] = None,
    task: Annotated[
        str, Option(metavar="auto|classification|regression", help="Whether the target is classes or amounts.")
    ] = "auto",
    weights: Annotated[str | None, Option(metavar="COLUMN", help="Weigh the rows by this column.")] = None,
    subjects: Annotated[
        str | None, Option(metavar="COLUMN", help="Allow for the rows of each subject in this column being alike.")
    ] = None,
    confidence: Annotated[float, Option(metavar="LEVEL", help="The confidence of every interval.")] = CONFIDENCE,
    min_rows: Annotated[
        int, Option(metavar="K", help="Mark a value that rests on fewer rows as too small.")
    ] = MIN_ROWS,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Plot what the threshold trades, as .png, .pdf or .svg.")
    ] = None,
    as_json: JsonOption = False,
    **reading: Any,
) -> None:
    """Compare any model's errors between groups of rows.

    The table has the true values and the model's predictions, for rows that the model did not train on.
    """
    if plot:
        check_destination(plot, (".png", ".pdf", ".svg"))
        if score is None:
            raise InputError("--plot shows what the threshold on a score trades. Name the score's column with --score.")
    with quick_imports():
        run_audit = sweep.audit
    columns = {"groups": groups, "score": score, "weights": weights, "subjects": subjects}
    settings = {"threshold": threshold, "positive": positive, "confidence": confidence, "min_rows": min_rows}
    given = {name: value for name, value in reading.items() if value is not None}
    with remedies_as_flags(["task"]):
        found = run_audit(table, target, prediction, task=task, **columns, **settings, **given)
    if plot:
        from sweep.plot.charts.audit import threshold_curves
        from sweep.plot.saving import save

        save(threshold_curves(found), plot)
    for notice in found.notices:
        print(as_flags(notice, ["task"]), file=sys.stderr)
    print(json.dumps(found.summary(), indent=2) if as_json else found)
    if plot:
        print(f"Wrote {plot}", file=sys.stderr)


COMMANDS: tuple[Any, ...] = (audit,)
