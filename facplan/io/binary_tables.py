"""Tables whose cells have types: spreadsheets and Parquet."""

import io
import re
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from facplan.errors import InputError
from facplan.io import numerals
from facplan.io.delimited import SAMPLE_ROWS, TEXT, find_headings, with_headings
from facplan.io.files import read_bytes
from facplan.io.layer import read_layer

MOST_ROWS = 50_000_000


def as_text(cell: Any) -> str:
    """A cell as its owner would write it: 7.0 is ``7``."""
    is_whole = isinstance(cell, float | np.floating) and cell.is_integer() and np.abs(cell) < 1e16
    return str(int(cell)) if is_whole else str(cell).strip()


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        about = pyarrow.parquet.read_metadata(path)
        if about.num_rows > MOST_ROWS:
            raise InputError(f"{path} has over {MOST_ROWS:,} rows, which is past the limit.")
        frame = read_layer(path) if b"geo" in (about.metadata or {}) else pd.read_parquet(path)
    except (pa.ArrowException, OSError) as error:
        _damaged(path, "a Parquet file", error)
    return frame


def read_sheet(path: Path) -> pd.DataFrame:
    """The first sheet that holds a table."""
    import python_calamine

    content = io.BytesIO(read_bytes(path))
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(content)
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        )
        sheet = max(sheets, key=lambda sheet: (sheet.height > 1, sheet.width > 1))
        rows = sheet.to_python(skip_empty_area=False)
    except (python_calamine.CalamineError, OSError) as error:
        _damaged(path, "a spreadsheet", error)
    margin = sheet.start[1] if sheet.start else 0
    rows = [row[margin:] for row in rows]
    headings, first = find_headings([list(map(as_text, r)) for r in rows[:SAMPLE_ROWS]], str(path))
    cells = pd.DataFrame(rows[first:], range(first + 1, len(rows) + 1), range(len(headings)))
    text = with_headings(cells.map(as_text).astype(TEXT), headings)
    # Numbers that the sheet holds as numbers owe nothing to a decimal mark.
    return text.apply(_typed) if len(text) else text


def _typed(cells: pd.Series) -> pd.Series:
    numbers = pd.Series(numerals.to_numbers(cells, "."), cells.index)
    return numbers if (numbers.map(as_text).where(numbers.notna(), "") == cells).all() else cells


def _damaged(path: Path, kind: str, error: Exception) -> NoReturn:
    cause = re.sub(r"\s+", " ", str(error)).rstrip(". ")
    raise InputError(f"{path} is cut short, damaged or not {kind}: {cause}.") from None
