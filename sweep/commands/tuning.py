"""The `sweep tune` command."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sweep.commands.options import JsonOption, SchedulerOption, WorkersOption
from sweep.destination import check_destination
from sweep.errors import InputError
from sweep.imports import quick_imports
from sweep.parsing.reading import READING_OPTIONS, as_flags
from sweep.paths import locate
from sweep.tuning.search import DEFAULT_STORE, prepare

if TYPE_CHECKING:
    from sweep.tuning.outcome import Search


def _with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer one option for each field of `Reading`, in place of the command's `**reading`."""
    signature = inspect.signature(command)
    *parameters, _ = signature.parameters.values()
    for name, option in READING_OPTIONS.items():
        kind = list[str] if option.metadata["lists_columns"] else str
        flag = Option(metavar=option.metadata["metavar"], help=option.metadata["help"])
        annotation = Annotated[kind | None, flag]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


@_with_reading_options
def tune(
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV, Excel, Parquet, NumPy, ARFF or libsvm file.")],
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    method: Annotated[str | None, Option(metavar="grid|random|bayes", help="How to search. [default: grid]")] = None,
    budget: Annotated[int | None, Option(metavar="K", help="How many kernels to try. [default: 16]")] = None,
    kernels: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help="The kernels to try, which may include ntk and nngp. [default: rbf,matern,laplace,polynomial,linear]",
        ),
    ] = None,
    search_rank: Annotated[
        int | None, Option(metavar="M", help="The largest rank at which every kernel is scored. [default: 256]")
    ] = None,
    max_rank: Annotated[
        int | None,
        Option(metavar="M", help="The largest rank at which the best two kernels are scored again. [default: 768]"),
    ] = None,
    folds: Annotated[int | None, Option(metavar="K", help="The number of cross-validation folds. [default: 5]")] = None,
    holdout: Annotated[
        float | None, Option(metavar="SHARE", help="The share of rows set aside for the final test. [default: 0.1]")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="The seed of the folds, the landmarks and the search. [default: 0]")
    ] = None,
    predict: Annotated[
        Path | None, Option(metavar="NEW", help="Predict the rows of this table, and write them to --out.")
    ] = None,
    predict_sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of the workbook that --predict names.")
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="The CSV file of predictions.")] = None,
    plot: Annotated[str | None, Option(metavar="FILE", help="Plot the search, as .png, .pdf or .svg.")] = None,
    store: Annotated[
        str, Option(metavar="PATH_OR_URL", help="Where to keep scores, so that a search can resume.")
    ] = DEFAULT_STORE,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
    **reading: Any,
) -> None:
    """Find and fit the best kernel, rank and ridge for a table."""
    if (predict is None) != (out is None):
        raise InputError("--predict and --out go together. Give both: --predict NEW --out FILE.")
    if predict_sheet is not None and predict is None:
        raise InputError("--predict-sheet names a sheet of the new rows. Give their workbook with --predict.")
    destination = _predictions_path(out, table, predict) if out is not None and predict else None
    if plot:
        check_destination(plot, (".png", ".pdf", ".svg"))
    given = {
        "method": method,
        "budget": budget,
        "kernels": kernels,
        "search_rank": search_rank,
        "max_rank": max_rank,
        "folds": folds,
        "holdout": holdout,
        "seed": seed,
        **reading,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    with _remedies_as_flags(given):
        data, options = prepare(table, target, chosen, local=scheduler is None)
    with quick_imports():
        from sweep.tables import NewRows
        from sweep.tuning.predictions import write_predictions
        from sweep.tuning.running import run_search

    new_rows = None if predict is None else NewRows(predict, data.schema, sheet=predict_sheet)
    # Reading the new rows now shows any fault in them before the search, and not after it.
    with _remedies_as_flags(sheet="predict_sheet"):
        for _ in new_rows or ():
            pass
    print(as_flags(data.describe()), file=sys.stderr)
    search = run_search(data, options, store, workers, scheduler, progress=True)
    if search.resumed:
        print(f"Resumed {search.resumed} trial(s) from {store}", file=sys.stderr)
    print(json.dumps(search.summary(), indent=2) if as_json else _describe(search))
    if new_rows and destination:
        write_predictions(new_rows, lambda inputs: {"prediction": search.model.predict(inputs)}, destination)
        print(*new_rows.notices, f"Wrote {new_rows.count:,} prediction(s) to {out}", sep="\n", file=sys.stderr)
    if plot:
        from sweep.plot.charts.search import search_history
        from sweep.plot.saving import save

        save(search_history(search), plot)
        print(f"Wrote {plot}", file=sys.stderr)


@contextmanager
def _remedies_as_flags(keys: Iterable[str] = (), **renamed: str) -> Iterator[None]:
    """Rewrite the remedies of an InputError, which name keys such as missing = "drop", as the command's options."""
    try:
        yield
    except InputError as error:
        raise InputError(as_flags(str(error), keys, **renamed)) from None


def _predictions_path(out: str, *tables: Path) -> Path:
    """Return the path for the predictions, and refuse one that would overwrite one of the `tables`."""
    path = check_destination(out, (".csv",))
    with suppress(OSError):  # A file that does not exist yet cannot be one of the tables.
        if any(path.samefile(locate(table)) for table in tables):
            raise InputError(f"{out} is one of the tables being read, and would be overwritten. Give another path.")
    return path


def _describe(search: "Search") -> str:
    """Return the text that the command prints: the winner's estimator, and a table of errors."""
    summary, options = search.summary(), search.options
    arguments = ", ".join(f"{name}={value!r}" for name, value in search.parameters.items())
    lines = [
        f"sweep.FiniteRankKRR({arguments})",
        "",
        f"{'':<8}{'cv_error':>15}{'test_error':>15}",
        *(
            f"{name:<8}{_number(errors.cv_error):>15}{_number(errors.test_error):>15}"
            f" ± {_number(errors.test_standard_error, 2)}"
            for name, errors in {"winner": search.errors, **search.baselines}.items()
        ),
        "",
        f"Mean squared errors: {options.folds} folds of {summary['rows']['search']:,} rows, and "
        f"{summary['rows']['test']:,} test rows (± one standard error). {len(summary['trials'])} trials.",
    ]
    if search.winner.best.rank == options.max_rank < summary["rows"]["search"]:
        lines.append("The winner has the highest rank that was tried. A larger --max-rank may do better.")
    return "\n".join(lines)


def _number(value: float, digits: int = 4) -> str:
    """Format a number to `digits` significant digits, or as a whole number with commas if it is large."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= value < 1e11 else f"{value:.{digits}g}"


COMMANDS: tuple[Any, ...] = (tune,)
