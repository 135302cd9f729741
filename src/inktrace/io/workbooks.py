"""The cells of a spreadsheet file, as text."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator

from inktrace.errors import InktraceError
from inktrace.io import limits

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def worksheets(data: bytes, source: str, only: str | None) -> Iterator[tuple[str, list[list[str]]]]:
    """Each worksheet's name and rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if size > limits.TABLE_BYTES:
                raise InktraceError(f"{source}: unpacks to {size / 2**30:.0f} GB. Save it as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if only is not None and only not in book.sheet_names:
            raise InktraceError(
                f"{source}: has no worksheet '{only}'. It has: {', '.join(book.sheet_names)}."
            )
        for name in book.sheet_names if only is None else [only]:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield name, [[_text(cell) for cell in row] for row in rows]
    except (CalamineError, zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InktraceError(f"{source}: is not a readable spreadsheet ({error}). Save it again.") from error


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
