"""`sweep query`, `findings`, `export` and `advise`."""

import json
import sys
from typing import Annotated, Any

from typer import Argument, Option

import sweep
from sweep.commands.options import JsonOption, StoreArgument
from sweep.errors import InputError, suggest
from sweep.imports import quick_imports

SelOption = Annotated[
    list[str] | None,
    Option(metavar="AXIS=VALUES", help="Keep part of an axis or swept parameter: N=200, N=50,200 or N=50:200."),
]
VarOption = Annotated[list[str] | None, Option(metavar="NAME", help="A variable, such as risk, bias or delta.")]
BoundOption = Annotated[
    list[str] | None, Option(metavar="NAME", help="A built-in bound, or your own as file.py:function. Repeatable.")
]
ComponentOption = Annotated[
    str | None, Option(metavar="NAME", help="risk, bias or variance. [default: risk; a table is ranked on unseen rows]")
]
ANALYSIS_HELP = (
    "Print this instead: coverage, failures, tightest, decay, best-ridge, double-descent, fluctuation, spectrum or "
    "groups."
)
BY_HELP = (
    "What to minimise: unseen_error (for a Mercer kernel, its risk), holdout_error, or risk, which includes a table's "
    "training rows."
)


def query(
    store: StoreArgument,
    sel: SelOption = None,
    var: VarOption = None,
    bound: BoundOption = None,
    component: ComponentOption = None,
    analysis: Annotated[str | None, Option(metavar="NAME", help=ANALYSIS_HELP)] = None,
    tie: Annotated[
        list[str] | None, Option(metavar="AXIS=RULE", help="Follow an axis tied to N: M=N/2 or 'ridge=0.1/sqrt(N)'.")
    ] = None,
    style: Annotated[str, Option("--format", metavar="table|csv|json", help="How to print.")] = "table",
) -> None:
    """Slice a store, and summarise it over trials beside any bounds."""
    with quick_imports():
        from sweep.analysis.output.formats import WRITERS

    if style not in WRITERS:
        raise InputError(f"Unknown format {style!r}. {suggest(style, WRITERS)}.")
    cube, ties = _open(store), dict(_assignments("--tie", tie, "M=N/2"))
    options = {"bounds": _bounds(bound), "component": component, "analysis": analysis, "ties": ties}
    WRITERS[style](sweep.query(cube, _selection(cube, sel), var or (), **options), sys.stdout.buffer)


def findings(store: StoreArgument, sel: SelOption = None) -> None:
    """Print a store's main findings."""
    cube = _open(store)
    print(*sweep.analysis.findings(sweep.analysis.select(cube, _selection(cube, sel))), sep="\n")


def export(
    store: StoreArgument,
    out: Annotated[str, Argument(metavar="OUT", help="A .parquet, .csv, .nc or .zarr path.")],
    sel: SelOption = None,
    var: VarOption = None,
    summary: Annotated[bool, Option("--summary", help="Summarise over trials, as `sweep query` does.")] = False,
    bound: BoundOption = None,
    component: ComponentOption = None,
    force: Annotated[bool, Option("--force", help="Replace OUT if it exists.")] = False,
) -> None:
    """Write a store, or part of it, for other tools."""
    cube = sweep.open(store)
    options = {"summary": summary, "bounds": _bounds(bound), "component": component, "overwrite": force}
    print(f"Wrote {sweep.export(cube, out, _selection(cube, sel), var or (), **options)}")


def advise(
    store: StoreArgument,
    target_risk: Annotated[float | None, Option(metavar="R", help="Also find the N that reaches this error.")] = None,
    sel: SelOption = None,
    by: Annotated[str, Option(metavar="ERROR", help=BY_HELP)] = "unseen_error",
    as_json: JsonOption = False,
) -> None:
    """Recommend a kernel, rank and ridge at each N."""
    cube = _open(store)
    advice = sweep.advise(cube, target_risk, sel=_selection(cube, sel), by=by)
    print(json.dumps(advice.to_dict(), indent=2) if as_json else advice)


def _open(store: str) -> Any:
    with quick_imports():
        from sweep.store.reading.cube import as_cube

        return as_cube(store)


def _assignments(option: str, texts: list[str] | None, example: str) -> list[tuple[str, str]]:
    pairs = []
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not (equals and name and value):
            raise InputError(f"{option} {text} does not give an axis and its value. Write it like {option} {example}.")
        pairs.append((name.strip(), value))
    return pairs


def _selection(cube: Any, texts: list[str] | None) -> dict[str, Any]:
    """An axis that is named twice keeps the values of both."""
    values: dict[str, list[Any]] = {}
    for name, text in _assignments("--sel", texts, "N=200"):
        is_text = name in cube.coords and cube[name].dtype.kind == "O"
        if is_text:
            wanted: list[Any] = [text] if text in cube[name].values else text.split(",")
        else:
            parts = [part.partition(":") for part in text.split(",")]
            wanted = [slice(low or None, high or None) if colon else low for low, colon, high in parts]
        values.setdefault(name, []).extend(wanted)
    return values


def _bounds(texts: list[str] | None) -> list[Any]:
    from sweep.analysis.bounds.own_bound import load_bound

    return [load_bound(text) for text in dict.fromkeys(texts or ())]


COMMANDS: tuple[Any, ...] = (query, findings, export, advise)
