"""An audit as text for a terminal."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from sweep.fairness.display.layout import Cell, Section, sections
from sweep.fairness.display.wording import NO_VERDICT, findings, introduction, mark_meaning

if TYPE_CHECKING:
    from sweep.fairness.results import Audit

WIDTH = 116


def as_text(audit: Audit) -> str:
    """Return the audit's tables, and then what they show."""
    tables = sections(audit)
    parts = [textwrap.fill(" ".join(introduction(audit)), WIDTH), *map(_table, tables)]
    if any(table.has_marks for table in tables):
        parts.append(mark_meaning(audit))
    parts.append("\n".join(findings(audit)))
    if audit.classes is not None and audit.comparison.groups:
        parts.append(textwrap.fill(NO_VERDICT, WIDTH))
    return "\n\n".join(filter(None, parts))


def _table(section: Section) -> str:
    """Return a table with its labels aligned at the left, and its numbers at the right."""
    labels = len(section.rows[0].labels)
    columns = [_aligned([section.headings[at], *(row.labels[at] for row in section.rows)]) for at in range(labels)]
    for at, heading in enumerate(section.headings[labels:]):
        columns.append(_numbers(heading, [row.cells[at] for row in section.rows]))
    return "\n".join([section.title, *(f"  {'  '.join(line)}".rstrip() for line in zip(*columns, strict=True))])


def _numbers(heading: str, cells: list[Cell]) -> list[str]:
    values = _aligned([cell.text for cell in cells], ">")
    if not any(cell.interval or cell.too_small for cell in cells):
        return _aligned([heading, *values], ">")
    rests = [f"{f' ({cell.interval})' if cell.interval else ''}{'*' if cell.too_small else ''}" for cell in cells]
    return _aligned([heading, *map(str.__add__, values, rests)])


def _aligned(texts: list[str], side: str = "<") -> list[str]:
    width = max(map(len, texts))
    return [f"{text:{side}{width}}" for text in texts]
