"""Text tables as people save them: any usual separator, titles above, empty rows between."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from facplan.errors import InputError
from facplan.io.numerals import is_number

TEXT = pd.StringDtype("pyarrow")
SAMPLE_ROWS = 100
"""How many rows are looked at to find the separator and the headings."""

_SEPARATORS = "\t;|,^"
_SAMPLE_CHARACTERS = 2**22


def decoded(data: bytes, name: str) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{name} is not a text table. Save it as CSV in UTF-8.")
    return text


@dataclass(frozen=True)
class Layout:
    """How a text table is laid out.

    Attributes
    ----------
    separator
        A space stands for any run of spaces.
    headings
        Those of a table of bare numbers are ``1``, ``2`` and so on.
    skip
        How many lines come before the first row of data.
    """

    separator: str
    headings: tuple[str, ...]
    skip: int

    @classmethod
    def of(cls, text: str, name: str) -> Self:
        """Work out the layout from the start of a table."""
        lines = list(islice(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=None), SAMPLE_ROWS))
        lines = ["\n" if line.startswith(("# ", "#\n")) else line for line in lines]
        try:
            separator = _separator(lines)
            reader = _reader(lines, separator)
            ends, rows = zip(*[(0, []), *((reader.line_num, row) for row in reader)], strict=True)
        except csv.Error as error:
            raise InputError(f"{name} is not a table: {error}.") from None
        headings, first = find_headings([[cell.strip() for cell in row] for row in rows], name)
        return cls(separator, headings, ends[first - 1])

    def parse(self, text: str, name: str, first_line: int) -> pd.DataFrame:
        """Rows of data as trimmed text, in columns numbered from 0 and indexed by line."""
        if self.separator == " ":
            text = re.sub(r"(?m)^ +| +(?=\r?$)|(?<= ) +", "", text.replace("\t", " "))
        columns = [str(place) for place in range(len(self.headings))]
        try:
            cells = pyarrow.csv.read_csv(
                pa.py_buffer(text.encode()),
                pyarrow.csv.ReadOptions(column_names=columns, block_size=2**24),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values='"' in text,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
            ).columns
        except pa.ArrowInvalid:
            cells = self._uneven(text, name, first_line)
        trimmed = (pd.arrays.ArrowStringArray(pc.utf8_trim_whitespace(column)) for column in cells)
        return pd.DataFrame(dict(enumerate(trimmed)), pd.RangeIndex(len(cells[0])) + first_line)

    def _uneven(self, text: str, name: str, first_line: int) -> list[pa.Array]:
        """Read rows of different lengths: blank cells at the end may be missing or spare."""
        width = len(self.headings)
        try:
            rows = list(_reader(io.StringIO(text, newline=None), self.separator))
        except csv.Error as error:
            raise InputError(f"{name} has a quotation mark that never closes: {error}.") from None
        for line, row in enumerate(rows, first_line):
            if any(cell.strip() for cell in row[width:]) and not row[0].startswith("#"):
                raise InputError(
                    f"{name}, row {line} has {len(row)} cells under {width} headings. "
                    f'Put quotation marks round any cell that holds "{self.separator}".'
                )
        last = rows[-1] if rows and not text.endswith(("\n", "\r")) else []
        if len(last) < width and "".join(last).strip() and not last[0].startswith("#"):
            raise InputError(f"{name} is cut short: its last row has {len(last)} of {width} cells.")
        rows = [[] if row and row[0].startswith("# ") else row for row in rows]
        return [
            pa.array([row[place] if place < len(row) else "" for row in rows], pa.large_string())
            for place in range(width)
        ]


def read_delimited(data: bytes, name: str) -> tuple[Layout, pd.DataFrame]:
    """The layout of a whole file, and its rows."""
    text = decoded(data, name)
    layout = Layout.of(text, name)
    above = re.match(rf"(?:[^\r\n]*(?:\r\n|\r|\n|$)){{{layout.skip}}}", text)
    return layout, layout.parse(text[above.end() if above else 0 :], name, layout.skip + 1)


def find_headings(rows: Sequence[Sequence[str]], name: str) -> tuple[tuple[str, ...], int]:
    """The headings among the first rows of a table, and the place of the row after them."""
    filled = {place: sum(map(bool, row)) for place, row in enumerate(rows) if any(row)}
    if not filled:
        raise InputError(f"{name} is empty.")
    places = list(filled)
    usual = sorted(filled[place] for place in places[len(places) // 2 :])[len(places) // 4]
    # The corner above a column of row names may be blank.
    full = [p for p in places if 2 * (filled[p] + (not rows[p][0])) > usual]
    top = full[0]
    for below in full[1:]:
        has_figures = [any(map(str.isdigit, "".join(rows[place]))) for place in (top, below)]
        stands_apart = below > top + 1 and has_figures == [True, False]
        is_fuller = filled[below] > filled[top] + (not rows[top][0]) and len(rows[below]) > 1
        if any(map(is_number, rows[below])) or not (is_fuller or stands_apart):
            break
        top = below
    if rows[top][0] and all(is_number(cell) for cell in rows[top] if cell):
        return tuple(str(place + 1) for place in range(len(rows[top]))), top
    return tuple(rows[top]), top + 1


def _reader(lines: "Sequence[str] | io.StringIO", separator: str) -> "csv._reader":  # type: ignore[name-defined]
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: Sequence[str]) -> str:
    """The separator that gives the most rows the same number of cells, more than one."""

    def evenness(separator: str) -> int:
        widths = Counter(len(row) for row in _reader(lines, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    rows = [line.split() for line in lines if line.strip()]
    best = max(_SEPARATORS, key=evenness)
    if 2 * evenness(best) >= len(rows):
        return best
    is_spaced = evenness(" ") == len(rows) and all(any(map(is_number, row)) for row in rows[1:])
    return " " if is_spaced else best
