"""Read a CSV file as a spreadsheet may have resaved it, and write one that is safe to open."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from courseware.errors import CourseError

MAX_MB = 50


@dataclass(frozen=True)
class Spreadsheet:
    name: str
    headings: list[str]
    rows: dict[int, list[str]]  # by row number, each as long as the headings
    above: list[list[str]] = field(default_factory=list)  # such as a title

    def column(self, heading: str) -> int | None:
        found = [n for n, text in enumerate(self.headings) if folded(text) == folded(heading)]
        if len(found) > 1:
            raise CourseError(f"{self.name} has more than one column called {heading}.")
        return found[0] if found else None

    def cell(self, row: int, heading: str) -> str:
        """A cell's text, which is empty where there is no such column."""
        column = self.column(heading)
        return "" if column is None else self.rows[row][column].strip()

    def require(self, heading: str) -> int:
        if (column := self.column(heading)) is None:
            raise CourseError(f"{self.name} has no column called {heading}.")
        return column


def read(
    path: Path,
    signatures: Iterable[Sequence[str]],
    otherwise: str,
    keep_unnamed: bool = False,
) -> Spreadsheet:
    """Find the first row that has all the headings of one signature, or say `otherwise`."""
    if not path.is_file():
        raise CourseError(f"{path} is not a file.")
    if path.stat().st_size > MAX_MB * 2**20:
        raise CourseError(f"{path} is larger than {MAX_MB} MB.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    csv.field_size_limit(MAX_MB * 2**20)  # a cell may hold a whole essay
    wanted = [set(map(folded, signature)) for signature in signatures]
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        rows = {n: row for n, row in enumerate(reader, start=1) if any(map(str.strip, row))}
        for number, row in list(rows.items())[:30]:
            if any(signature <= set(map(folded, row)) for signature in wanted):
                below = {n: r for n, r in rows.items() if n > number}
                sheet = _sheet(path.name, row, below, keep_unnamed)
                sheet.above.extend(r for n, r in rows.items() if n < number)
                return sheet
    raise CourseError(f"{path} {otherwise}")


def _sheet(
    name: str, headings: list[str], rows: dict[int, list[str]], keep_unnamed: bool
) -> Spreadsheet:
    last = max(n for n, heading in enumerate(headings) if heading.strip())
    named = [n for n in range(last + 1) if keep_unnamed or headings[n].strip()]
    for number, row in rows.items():
        if any(map(str.strip, row[last + 1 :])):
            raise CourseError(f"{name}, row {number} has more cells than there are headings.")
    padded = {number: row + [""] * len(headings) for number, row in rows.items()}
    kept = {number: [row[n] for n in named] for number, row in padded.items()}
    return Spreadsheet(name, [headings[n].strip() for n in named], kept)


def encode(rows: Iterable[Sequence[str]], for_excel: bool = True) -> bytes:
    """Make a CSV file. Excel needs a byte-order mark to read names properly."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8")


def as_text(cell: str) -> str:
    """Stop a spreadsheet from taking a cell for a formula."""
    is_formula = re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(r"-|[-+][\d.,]+", cell)
    return f"'{cell}" if is_formula else cell


def folded(text: str) -> str:
    return " ".join(text.replace("_", " ").split()).casefold()
