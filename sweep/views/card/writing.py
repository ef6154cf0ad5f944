"""The function `sweep.model_card`."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from sweep.destination import check_destination, write_whole
from sweep.errors import InputError
from sweep.fairness.display import wording
from sweep.fairness.display.layout import sections
from sweep.tuning.outcome import Search
from sweep.views.card import description, errors, limits, pictures
from sweep.views.markup import render

if TYPE_CHECKING:
    from sweep.learners.estimator import FiniteRankKRR


def model_card(model: FiniteRankKRR | Search, out: str | os.PathLike[str] = "model-card.html") -> Path:
    """Describe a tuned model in one HTML file, which works offline and has no script.

    It gives the data, the split, the model, its errors overall and in any groups, the columns that matter, and its
    limits. It names the table's file, columns and groups, and gives each column's range, but lists no row or folder.

    Parameters
    ----------
    model : estimator or Search
        The model that `sweep.tune` returned, or its `search_`.
    out : str or path, default "model-card.html"
        The local .html file to write. An existing file is replaced.

    Returns
    -------
    pathlib.Path
        The absolute path of the file.

    Examples
    --------
    >>> table = {"x": range(80), "site": ["a", "b"] * 40, "y": [x**0.5 for x in range(80)]}
    >>> model = sweep.tune(table, "y", groups="site", store=None, progress=False)
    >>> sweep.model_card(model, "card.html").name
    'card.html'
    """
    destination, search = check_destination(out, (".html", ".htm")).absolute(), getattr(model, "search_", model)
    if not isinstance(search, Search):
        raise InputError("This model has no search behind it. Give the result of sweep.tune, without fitting it again.")
    audit = search.audit
    page = render(
        "card.html",
        target=search.schema.target.name,
        written=datetime.now(UTC).strftime("%Y-%m-%d"),
        version=version("krr-sweep"),
        summary=errors.summary(search),
        data=description.data(search),
        split=description.split(search),
        model=description.model(search),
        call=search.call,
        columns=description.columns(search),
        scores=errors.against_baselines(search),
        judged_rows=errors.judged_rows(search),
        breakdown=errors.breakdown(search),
        groups=search.facts.groups,
        introduction=wording.introduction(audit),
        sections=sections(audit),
        findings=wording.findings(audit),
        mark_meaning=wording.mark_meaning(audit),
        pictures=pictures.pictures(audit),
        limits=limits.limits(search),
    )
    return write_whole(destination, page.encode(errors="backslashreplace"))
