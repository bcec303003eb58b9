"""Tables of numbers in text, as spreadsheets and survey tools save them: CSV, TSV and XYZ."""

import csv
import itertools
import math
import re
import warnings
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_planner.arrays import Floats
from uav_planner.errors import InvalidInput
from uav_planner.io.frame import METRES

MAX_TITLE_LINES = 100
MAX_LINE = 100_000  # characters
_BATCH = 100_000  # lines
_DELIMITERS = (";", "\t", ",", "|", " ")
_ALIASES = {"latitude": "lat", "longitude": "lon", "long": "lon", "lng": "lon", "easting": "x", "northing": "y"}
_UNITS = {
    **dict.fromkeys(("", "m", "metre", "metres", "meter", "meters", "deg", "degrees", "dd", "wgs84"), 1.0),
    **dict.fromkeys(("ft", "feet"), METRES["ft"]),
    "cm": 0.01,
    "mm": 0.001,
}
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d+|\.)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<gap>[.,'\u2019\s])\d{3}((?P=gap)\d{3})*(?P<fraction>(?!(?P=gap))[.,]\d+)?")
_NOTE = re.compile(r"//|#(?!N/A|[A-Z/0]+[!?])|(?i:total|sum)\W*$")  # a comment or a total, but not #DIV/0!
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]  # without a header, as many blanks as the first row has cells
    columns: dict[str, tuple[int, float]]  # name: index, and metres per unit
    first_line: int = 0  # of the data, from 0


def read_table(
    path: Path,
    needed: Sequence[Sequence[str]],
    optional: Sequence[str] = ("z", "agl", "amsl"),
    *,
    cloud: bool = False,
    max_rows: int = 1_000_000,
) -> dict[str, Floats]:
    """The columns of each `needed` set that is complete (one must be), and the `optional` ones that are there.

    A `cloud` may hold NaN and lack a header; its columns are then the first set. Call this inside `reading`.
    """
    with path.open(encoding="utf-8-sig", errors="replace") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # NumPy's, for a batch of empty lines
        lines = iter(lambda: file.readline(MAX_LINE), "")
        head = list(itertools.islice(lines, MAX_TITLE_LINES))
        if "\0" in "".join(head):
            raise UnicodeError
        layout = _find_layout(head, needed, optional, cloud)
        batches, rows = [np.empty((0, len(layout.columns)))], 0
        for batch in _batches(itertools.chain(head[layout.first_line :], lines), layout, cloud):
            batches.append(batch)
            if (rows := rows + len(batch)) > max_rows:
                raise InvalidInput(f"the table has more than {max_rows:,} rows; crop or thin it")
    return {
        name: np.concatenate([batch[:, place] * unit for batch in batches])
        for place, (name, (_, unit)) in enumerate(layout.columns.items())
    }


def _find_layout(head: list[str], needed: Sequence[Sequence[str]], optional: Sequence[str], cloud: bool) -> _Layout:
    nearest: list[str] = []
    for (line, text), delimiter in itertools.product(enumerate(head), _DELIMITERS):
        cells = next(_cells([text], delimiter), [])
        numeric = len(list(itertools.takewhile(_NUMBER.fullmatch, cells)))
        if cloud and numeric >= len(needed[0]) and not (delimiter == "," and len(text.split()) > len(cells)):
            return _Layout(delimiter, [""] * len(cells), {name: (i, 1.0) for i, name in enumerate(needed[0])}, line)
        if delimiter == " ":
            cells = [cell for cell in cells if cell not in ("#", "//") and cell[0] not in "(["]
        headings = [_heading(cell) for cell in cells]
        names = [name for name, _ in headings]
        if wanted := [name for group in needed if set(group) <= set(names) for name in group]:
            units = [cell.strip("()[]-").lower() for cell in next(_cells(head[line + 1 : line + 2], delimiter), [])]
            if has_units := len(units) == len(names) and all(units[names.index(name)] in _UNITS for name in wanted):
                headings = [(name, unit or below) for (name, unit), below in zip(headings, units, strict=True)]
            columns = {name: _column(name, headings) for name in (*wanted, *optional) if name in names}
            if delimiter == " " and re.search(r"\s[(\[](?!m[)\]])", text):
                raise InvalidInput(f"line {line + 1} has units between spaces; separate the columns by commas")
            return _Layout(delimiter, cells, columns, line + 1 + has_units)
        nearest = max(nearest, names, key=lambda row: len(set(row) & set(itertools.chain(*needed))))
    sets = " or ".join(", ".join(group) for group in needed)
    if nearest:
        missing = min(([name for name in group if name not in nearest] for group in needed), key=len)
        raise InvalidInput(f"the header has no column {' or '.join(map(repr, missing))}; name the columns {sets}")
    raise InvalidInput(f"no {'row of numbers' if cloud else 'header'} was found; give UTF-8 text with columns {sets}")


def _heading(cell: str) -> tuple[str, str]:
    """The name and unit in 'Height (m)' or 'height_m'; in 'height_source', which has no unit, all is the name."""
    first, *rest = re.findall(r"[a-z0-9]+", cell.lower()) or [""]
    unit = " ".join(rest)
    if unit not in _UNITS and not re.match(r"\W*[a-z]+\s*[(\[]", cell.lower()):
        return cell.lower(), ""
    return _ALIASES.get(first, first), unit


def _column(name: str, headings: list[tuple[str, str]]) -> tuple[int, float]:
    found = [(index, unit) for index, (heading, unit) in enumerate(headings) if heading == name]
    if len(found) > 1:
        raise InvalidInput(f"the header has {len(found)} columns for '{name}'; rename all but one")
    index, unit = found[0]
    if unit not in _UNITS:
        raise InvalidInput(f"the column '{name}' is in {unit!r:.40}; give m, cm, mm or ft")
    return index, _UNITS[unit]


def _cells(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        yield from (line.split() for line in lines)
        return
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise InvalidInput(f"this is not a table in UTF-8 text ({error}); save it as CSV") from None


def _batches(lines: Iterator[str], layout: _Layout, cloud: bool) -> Iterator[Floats]:
    """By NumPy while the rows are plain numbers, and from then on cell by cell."""
    line = layout.first_line
    while batch := list(itertools.islice(lines, _BATCH)):
        try:
            rows = np.loadtxt(batch, delimiter=layout.delimiter.strip(" ") or None, comments=None, ndmin=2)
        except ValueError:
            break
        if rows.shape[1] != len(layout.header) or not (cloud or np.isfinite(rows).all()):
            break
        yield rows[:, [index for index, _ in layout.columns.values()]]
        line += len(batch)
    values = _typed_values(itertools.chain(batch, lines), line, layout, cloud)
    while block := array("d", itertools.islice(values, _BATCH * len(layout.columns))):
        yield np.reshape(block, (-1, len(layout.columns)))


def _typed_values(lines: Iterable[str], first_line: int, layout: _Layout, cloud: bool) -> Iterator[float]:
    marks: dict[str, str] = {}  # where a decimal point, a decimal comma, and a comma that may be either were first seen
    sums = [0.0] * len(layout.columns)
    for line, cells in enumerate(_cells(lines, layout.delimiter), first_line + 1):
        if not any(cells) or cells == layout.header:
            continue
        row = [cells[index] if index < len(cells) else "" for index, _ in layout.columns.values()]
        values, decimals = zip(*map(_number, row), strict=True)
        if _NOTE.match(cells[0]) and (None in values or (cells[0][0] in "TtSs" and np.allclose(values, sums))):
            continue
        if any(cells[len(layout.header) :]):
            raise InvalidInput(f"line {line} has more cells than the first row; remove them, or use decimal points")
        if any(cell.partition("\n")[2].count(layout.delimiter) >= max(2, len(layout.header) - 2) for cell in cells):
            raise InvalidInput(f"line {line} has a quote that swallows the rows below it; close or remove it")
        for place, (name, cell, value, mark) in enumerate(zip(layout.columns, row, values, decimals, strict=True)):
            if value is None or not (cloud or math.isfinite(value)):
                raise InvalidInput(
                    f"line {line}: {name} is {repr(cell)[:40] if cell else 'empty'}; give a plain number such as "
                    "1234.5, or remove the row"
                )
            if mark not in marks:
                unclear = layout.delimiter != ";" and _THOUSANDS.fullmatch(cell)
                marks.setdefault("either" if unclear else mark, f"line {line} has {cell:.40}")
            sums[place] += value
            yield value
    comma = marks.get(",") or marks.get("either")
    if comma and ("." in marks or "," not in marks):
        raise InvalidInput(f"{comma}, whose comma may mark decimals or thousands; write every number as in 1234.5")


def _number(cell: str) -> tuple[float | None, str]:
    """The value, None if there is none; and its decimal mark."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped["gap"], "") if grouped["gap"] not in ".," or grouped["fraction"] else cell
    if not _NUMBER.fullmatch(cell):
        return None, ""
    return float(cell.replace(",", ".")), "." * ("." in cell) + "," * ("," in cell)
