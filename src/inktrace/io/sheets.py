"""Label sheets and tables as people keep them: CSV with any separator, or a spreadsheet file."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from inktrace.errors import InktraceError, listing
from inktrace.io import limits, workbooks
from inktrace.io.decimals import comma_is_decimal
from inktrace.io.header import SPACE, Accepts, find_header
from inktrace.io.options import ReadOptions
from inktrace.io.text import as_utf8, read_bytes
from inktrace.recording import Floats

MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "none", "#n/a", "-", "–", "—", "?", ".")  # noqa: RUF001
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_LIKE_A_NUMBER = r"^[^\pL\pN]{0,2}\pN[\pN\pZ.,']*([eE][-+]?\d+)?([^\pL\pN]{0,2}|\pZ[\pL/]{1,5})$"
_SPARE_COLUMNS = 8
SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *workbooks.SUFFIXES)


class NoHeaderError(InktraceError):
    """The file is readable, but is not the kind of table that was looked for."""


@dataclass(frozen=True)
class Sheet:
    """Trimmed text cells under their `names`, in columns 0, 1, ..., indexed by line number."""

    source: str
    names: list[str]
    cells: pd.DataFrame
    decimal: str | None = None

    def numbers(self, columns: Sequence[int]) -> Floats:
        """These columns as `[row, column]`, NaN where empty. Other text is an error that names the cell."""
        text = self._text(columns)
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
        if not pc.all(pc.string_is_ascii(text)).as_py():
            text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), r"[\x{2212}\x{2013}]", "-")
        if pc.any(pc.match_substring(text, " ")).as_py():
            grouped = pc.match_substring_regex(text, r"^[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d*)?$")
            text = pc.if_else(grouped, pc.replace_substring(text, " ", ""), text)
        if pc.any(pc.match_substring(text, ",")).as_py():
            text = self._without_commas(text, columns)
        wrong = np.flatnonzero(pc.invert(pc.match_substring_regex(text, _NUMBER)).fill_null(False))
        if len(wrong) == 0:
            values = pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
            wrong = np.flatnonzero(np.abs(values) > 1e100)
        if len(wrong):
            places = [self._place(int(cell), columns) for cell in wrong[:30]]
            more = [f"and {len(wrong) - 30} more"] if len(wrong) > 30 else []
            remedy = "Correct each, or leave it empty if the value is missing."
            raise InktraceError(
                listing(f"{self.source}: these cells are not numbers:", places + more, remedy)
            )
        return values.reshape(len(columns), -1).T.copy()

    def clock_seconds(self, column: int) -> pd.Series:
        """A column of ISO dates with times, or of `h:mm:ss.fff`, as the text of seconds."""
        text = self.cells[column].str.replace(",", ".")
        if "-" in text.iloc[0]:
            moments = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
            spans = moments - moments.min().normalize() if moments.notna().any() else moments - moments
        else:
            spans = pd.to_timedelta(text, errors="coerce")
        return spans.dt.total_seconds().astype("str").where(spans.notna(), text)

    def numeric_columns(self, columns: Sequence[int]) -> list[int]:
        """Those where most filled cells look like numbers, so that the rest are slips rather than words."""
        if not columns:
            return []
        text = self._text(columns)
        filled = pc.invert(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)))
        numeric = pc.match_substring_regex(text, _LIKE_A_NUMBER)
        filled, numeric = (
            np.asarray(mask).reshape(len(columns), -1).sum(axis=1) for mask in (filled, numeric)
        )
        return [column for column, mostly in zip(columns, 2 * numeric >= filled, strict=True) if mostly]

    def _text(self, columns: Sequence[int]) -> pa.ChunkedArray:
        table = pa.Table.from_pandas(self.cells[list(columns)], preserve_index=False)
        chunks = [chunk.cast(pa.large_string()) for column in table.columns for chunk in column.chunks]
        return pa.chunked_array(chunks, pa.large_string())

    def _without_commas(self, text: pa.ChunkedArray, columns: Sequence[int]) -> pa.ChunkedArray:
        def first(pattern: str) -> str:
            cell = pc.index(pc.match_substring_regex(text, pattern).fill_null(False), True).as_py()
            return self._place(cell, columns) if cell >= 0 else ""

        settled = first(r"^[-+]?(0|\d{4,}),\d|,(\d{1,2}|\d{4,})([eE]|$)")
        # A number with both marks shows which is which.
        shown = "," if first(r"\.\d{3},\d") else "." if first(r",\d{3}\.\d") and not settled else None
        comma = comma_is_decimal(
            self.source, self.decimal or shown, first(r"\d,\d"), first(r"\d\.\d"), bool(settled)
        )
        thousands = r"\." if comma else ","
        grouped = pc.match_substring_regex(text, rf"^[-+]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([.,]\d*)?$")
        text = pc.if_else(grouped, pc.replace_substring_regex(text, thousands, ""), text)
        return pc.replace_substring(text, ",", ".") if comma else text

    def _place(self, cell: int, columns: Sequence[int]) -> str:
        column, row = divmod(cell, len(self.cells))
        value = self.cells[columns[column]].iloc[row]
        return f"line {self.cells.index[row]}, column {self.names[columns[column]]}: '{value[:40]}'"


def read_sheet(path: Path, accepts: Accepts, wanted: str, options: ReadOptions, source: str = "") -> Sheet:
    """The table under the first header that `accepts` takes. `wanted` describes it for the error."""
    return parse_sheet(
        read_bytes(path, limits.TABLE_BYTES, source), source or str(path), accepts, wanted, options
    )


def parse_sheet(data: bytes, source: str, accepts: Accepts, wanted: str, options: ReadOptions) -> Sheet:
    if source.lower().endswith(workbooks.SUFFIXES):
        found = _from_workbook(data, source, accepts, options)
    elif source.lower().endswith(".parquet"):
        found = _from_parquet(data, source, accepts)
    else:
        found = _from_text(as_utf8(data, source), source, accepts)
    if found is None:
        raise NoHeaderError(
            f"{source}: no header with {wanted} was found in its first {limits.HEADER_LINES} lines."
        )
    names, cells = found
    stacked = pd.Series(cells.to_numpy(object).ravel(order="F"), dtype="str").str.strip()
    # A leading apostrophe is how spreadsheets, and our own CSV files, keep a formula-like ID as text.
    stacked = stacked.str.replace(r"^'([-=+@])", r"\1", regex=True)
    filled = (stacked != "").to_numpy().reshape(cells.shape, order="F")
    names = [*names, *[""] * (cells.shape[1] - len(names))]
    length = len(cells)
    # Tables that were pasted together repeat their header.
    is_name = stacked.to_numpy().reshape(cells.shape, order="F")[:, : len(found[0])] == np.array(
        found[0], object
    )
    rows = filled.any(axis=1) & ~is_name.all(axis=1)
    if not rows.any():
        raise InktraceError(f"{source}: has a header and no rows under it.")
    if filled[:, len(found[0]) :].any():
        line = cells.index[filled[:, len(found[0]) :].any(axis=1)][0]
        raise InktraceError(
            f"{source}, line {line}: has more values than the header has names. "
            "Correct that line; with decimal commas, separate the values by semicolons."
        )
    kept = [column for column, name in enumerate(names) if name or filled[rows, column].any()]
    columns = {new: stacked.array[old * length : (old + 1) * length] for new, old in enumerate(kept)}
    tidy = pd.DataFrame(columns, index=cells.index)
    return Sheet(
        source, [names[column] for column in kept], tidy if rows.all() else tidy[rows], options.decimal
    )


def _from_text(data: bytes, source: str, accepts: Accepts) -> tuple[list[str], pd.DataFrame] | None:
    header = find_header(data, accepts)
    if header is None:
        return None
    width = len(header.names) + _SPARE_COLUMNS
    if width * data.count(b"\n") > limits.CELLS:
        raise InktraceError(f"{source}: has over {limits.CELLS:,} cells. Save one file for each task.")
    separator = r"\s+" if header.separator == SPACE else header.separator
    # Empty lines stand in for those above, so that rows and pandas' own errors keep the file's line numbers.
    padding = ("x" + f"{header.separator}x" * (width - 1) + "\n" * header.line).encode()
    try:
        cells = pd.read_csv(
            io.BytesIO(padding + data[header.end :]),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except ValueError as error:
        raise InktraceError(
            f"{source}: its rows do not line up with its header ({str(error).strip()}). Correct that line."
        ) from error
    cells.index += 1
    return header.names, cells.iloc[header.line :]


def _from_workbook(
    data: bytes, source: str, accepts: Accepts, options: ReadOptions
) -> tuple[list[str], pd.DataFrame] | None:
    found = {}
    for name, rows in workbooks.worksheets(data, source, options.sheet):
        top = next((n for n, row in enumerate(rows[: limits.HEADER_LINES], 1) if accepts(row)), None)
        if top is not None:
            found[name] = rows[top - 1], pd.DataFrame(rows[top:], range(top + 1, len(rows) + 1), dtype=object)
    if len(found) > 1:
        raise InktraceError(
            f"{source}: several worksheets could be meant ({', '.join(found)}). Pick one with --sheet."
        )
    return next(iter(found.values()), None)


def _from_parquet(data: bytes, source: str, accepts: Accepts) -> tuple[list[str], pd.DataFrame] | None:
    try:
        table = pd.read_parquet(io.BytesIO(data))
    except (pa.ArrowException, OSError) as error:
        raise InktraceError(f"{source}: is not a readable Parquet file. Export it again.") from error
    names = [str(name) for name in table.columns]
    cells = table.astype("str").fillna("").set_axis(range(2, len(table) + 2))
    return (names, cells) if accepts(names) else None
