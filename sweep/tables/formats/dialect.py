"""Works out how a text file is laid out: its separator, its header and its number of columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sweep.errors import InputError
from sweep.tables.formats.header import find_header, header_scores
from sweep.tables.frame import Request

SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    """The layout of a text file."""

    separator: str
    is_aligned: bool
    """Whether any run of spaces and tabs separates cells. Such lines are parsed once they are `tab_separated`."""
    header: list[str] | None
    width: int
    rows_above: int
    lines_above: int
    """How many lines come before the data. They can outnumber `rows_above`, as a quoted cell can span lines."""
    notices: list[str]

    @property
    def delimiter(self) -> str:
        """The character between cells, in the text that is parsed."""
        return "\t" if self.is_aligned else self.separator


def tab_separated(lines: Iterable[str]) -> Iterator[str]:
    """Rewrite lines whose cells lie between runs of spaces and tabs, with one tab between cells."""
    for line in lines:
        cells = line.split()
        if '"' in line or cells[:1] == ["#"]:
            rewritten = io.StringIO()
            quoted = next(csv.reader([line.replace("\t", " ").strip()], delimiter=" ", skipinitialspace=True))
            # The mark of a comment belongs to the first name of a header.
            cells = [" ".join(quoted[:2]), *quoted[2:]] if quoted[:1] == ["#"] else quoted
            csv.writer(rewritten, delimiter="\t").writerow(cells)
            yield rewritten.getvalue()
        else:
            yield "\t".join(cells) + "\n"


class _Head:
    """The first `lines` of a file, split in one of the ways that it might be laid out."""

    def __init__(self, lines: list[str], request: Request, separator: str, is_aligned: bool = False) -> None:
        self.request, self.separator, self.is_aligned = request, separator, is_aligned
        self.rows: list[list[str]] = []
        self.ends = [0]
        """How many lines come before each row."""
        if is_aligned:
            reader = csv.reader(tab_separated(lines), delimiter="\t")
        else:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
        # With the wrong separator, a wide row is one field that is too long.
        with suppress(csv.Error):
            for row in reader:
                self.rows.append(row)
                self.ends.append(reader.line_num)

    @cached_property
    def score(self) -> tuple[int, int]:
        """The score of the row that would be the header."""
        return max(header_scores(self.rows, self.request), default=(0, 0))

    def widths(self, start: int = 0) -> Counter[int]:
        """Return how many of the rows from `start` have each number of cells. Empty rows and comments do not count."""
        return Counter(len(row) for row in self.rows[start:] if any(map(str.strip, row)) and row[0][:2] != "# ")

    @property
    def regularity(self) -> float:
        """The share of the later rows that have the commonest number of cells, or 0 if that number is 1."""
        widths = self.widths(len(self.rows) // 4) or self.widths()
        return next((count / widths.total() for width, count in widths.most_common(1) if width > 1), 0.0)


def find_dialect(source: str, lines: list[str], request: Request) -> Dialect:
    """Return the layout of a file that starts with these `lines`."""
    if not any(line.strip(SEPARATORS + " \r\n") for line in lines):
        raise InputError(f"{source} is empty. Save the table again.")
    head = _choose_head(lines, request)
    if not head.widths():
        raise InputError(f"{source} has no rows that can be split into cells. Save it again, as a CSV file.")
    if request.reading.header is False:
        width = head.widths().most_common(1)[0][0]
        start = next(at for at, row in enumerate(head.rows) if len(row) == width and row[0][:2] != "# ")
        # Only titles and comments may be skipped, so that a row of data with a missing field is refused.
        start = next((at for at, row in enumerate(head.rows[:start]) if len(row) > 1 and row[0][:1] != "#"), start)
        return Dialect(head.separator, head.is_aligned, None, width, start, head.ends[start], [])
    at, notices = find_header(source, head.rows, request)
    header, below = head.rows[at], head.rows[at + 1 :]
    named = max(position + 1 for position, name in enumerate(header) if name.strip())
    width = max(named, *(width for width, _ in head.widths(at + 1).most_common(1)), 1)
    # R writes no name above the names of its rows, which it puts in quotes.
    has_row_names = width == len(header) + 1 and any(row[-1].strip() for row in below if len(row) == width)
    if has_row_names and (head.separator == " " or lines[head.ends[at + 1]].startswith('"')):
        header = ["", *header]
    return Dialect(head.separator, head.is_aligned, header, width, at + 1, head.ends[at + 1], notices)


def _choose_head(lines: list[str], request: Request) -> _Head:
    """Return the split that gives the most of the wanted names or, without a header, the most regular rows."""
    given = request.reading.separator
    if given == " ":
        return _spaced_head(lines, request)
    has_header = request.reading.header is not False
    # Without a header, commas come last because they may be decimal marks.
    separators = given or (request.separator or "").strip(" ") + (SEPARATORS if has_header else SEPARATORS[::-1])
    heads = [_Head(lines, request, separator) for separator in dict.fromkeys(separators)]
    best = max(heads, key=lambda head: head.score if has_header else head.regularity)
    if has_header and not best.score[0]:
        best = max(heads, key=lambda head: (head.regularity > 0.9, head.score))
    if not given and has_header and best.score == (1, 1) and len(request.wanted) == 1 and request.batch_rows:
        return _head_of_one_name(lines, request, heads) or best
    if given or (has_header and best.score[0] == len(request.wanted)):
        return best
    spaced = _spaced_head(lines, request)
    if has_header and spaced.score[0] != best.score[0]:
        is_better = spaced.score[0] > best.score[0] and (spaced.regularity > best.regularity or spaced.regularity == 1)
        is_better &= best.score[1] < 2 or best.regularity < 1 or request.separator == " "
    else:
        is_better = spaced.regularity > 0.9 and not best.regularity and not (has_header and best.score[0])
    return spaced if is_better else best


def _head_of_one_name(lines: list[str], request: Request, heads: list[_Head]) -> _Head | None:
    """Split new rows whose header is one name. Each is one cell, unless it starts with a name as R writes it."""
    row_name = re.match(r'"[^"]*"([ ,;\t|])', lines[min(1, len(lines) - 1)])
    if row_name:
        return _spaced_head(lines, request) if row_name[1] == " " else _Head(lines, request, row_name[1])
    return next((head for head in heads if head.score == (1, 1) and set(head.widths()) == {1}), None)


def _spaced_head(lines: list[str], request: Request) -> _Head:
    """Split at runs of spaces, unless the rows are more regular where two spaces enclose an empty cell."""
    return max(
        _Head(lines, request, " ", is_aligned=True), _Head(lines, request, " "), key=lambda head: head.regularity
    )
