"""The compiled loop that turns rows of numbers into arrays.

It is hand-written because no library does the job: pyarrow, NumPy and pandas all fall short of reading 20
times as fast as handwriting-sample, and pyarrow, the nearest, refuses uneven spaces. A whole command gains
far less than twofold from it. docs/performance.md has the measurements.
"""

# Numba needs integers of stated width, which mypy takes for another type than int.
# mypy: disable-error-code="assignment, arg-type"
# ruff: noqa: SIM109 - Numba compiles `in` to a loop, and these comparisons are the hot path.

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel

NOT_A_NUMBER = np.inf
FIRST_POINT, FIRST_COMMA, COMMA_SETTLED, FIRST_WIDE = range(4)

_POWERS = 10.0 ** np.arange(309)
_WORDS = {
    "true": 1,
    "yes": 1,
    "down": 1,
    "false": 0,
    "no": 0,
    "up": 0,
    "na": np.nan,
    "nan": np.nan,
    "null": np.nan,
}
_WORD_CODES = np.array([int.from_bytes(word.encode()) for word in _WORDS])
_WORD_VALUES = np.array(list(_WORDS.values()), dtype=float)
_ERROR_CODES = np.array([int.from_bytes(start) for start in (b"N/", b"NA", b"NU", b"DI", b"VA", b"RE")])
_TAB, _LF, _CR, _SPACE, _BANG, _QUOTE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _E = b'\t\n\r !"#+,-.0e'


@kernel("const u1[:]")
def count_lines(data: NDArray[np.uint8]) -> int:
    lines = 2
    for at in range(len(data) - 1):
        lines += (data[at] == _LF) | ((data[at] == _CR) & (data[at + 1] != _LF))
    return lines


@inner
def _cell(data: NDArray[np.uint8], start: int, stop: int, line: int, marks: NDArray[np.int64]) -> float:
    """Any cell that is not a plain number: padded, quoted, with a comma or an exponent, or a word."""
    while start < stop and (data[start] <= _SPACE or data[start] == _QUOTE):
        start += 1
    while start < stop and (data[stop - 1] <= _SPACE or data[stop - 1] == _QUOTE):
        stop -= 1
    if start == stop:
        return np.nan
    at = start + (data[start] == _MINUS or data[start] == _PLUS)
    first, mark_at = at, -1
    mantissa = exponent = digits = 0
    while at < stop:
        digit = np.int64(data[at]) - _ZERO
        if 0 <= digit <= 9:
            digits += 1
            if mantissa < 10**17:
                mantissa = mantissa * 10 + digit
                exponent -= mark_at >= 0
            else:
                exponent += mark_at < 0
        elif mark_at < 0 and (data[at] == _POINT or data[at] == _COMMA):
            mark_at = at
        else:
            break
        at += 1
    if digits and at + 1 < stop and data[at] | 32 == _E:
        sign = -1 if data[at + 1] == _MINUS else 1
        at += 1 + ((data[at + 1] == _MINUS or data[at + 1] == _PLUS) and at + 2 < stop)
        power = 0
        while at < stop and _ZERO <= data[at] <= _ZERO + 9 and power < 1000:
            power = power * 10 + np.int64(data[at]) - _ZERO
            at += 1
        exponent += sign * power
    if digits == 0 or at < stop or exponent > 280:
        code = 0
        for at in range(start, min(stop, start + 7)):
            code = code * 256 + (data[at] | 32)
        for word in range(len(_WORD_CODES)):
            if code == _WORD_CODES[word]:
                return _WORD_VALUES[word]
        return NOT_A_NUMBER
    if mark_at >= 0:
        which = FIRST_COMMA if data[mark_at] == _COMMA else FIRST_POINT
        if marks[which] == 0:
            marks[which] = line
        if which == FIRST_COMMA and (stop - mark_at != 4 or mark_at - first > 3 or data[first] == _ZERO):
            marks[COMMA_SETTLED] = 1
    value = mantissa / _POWERS[min(-exponent, 308)] if exponent < 0 else mantissa * _POWERS[exponent]
    return -value if data[start] == _MINUS else value


@inner
def _is_spreadsheet_error(data: NDArray[np.uint8], at: int) -> bool:
    """Whether a # starts #N/A, #DIV/0! or the like, which is a damaged row and no comment."""
    found = False
    if at + 2 < len(data):
        for code in _ERROR_CODES:
            found |= code == data[at + 1] * 256 + data[at + 2]
    return found


@kernel("const u1[:], i8, i8, f8[:,:], i8[:], i8[:]")
def scan(
    data: NDArray[np.uint8],
    line: int,
    separator: int,
    values: NDArray[np.float64],
    lines: NDArray[np.int64],
    marks: NDArray[np.int64],
) -> int:
    """Fill `values[column, row]` and `lines[row]`, and return the number of rows.

    `data` ends in a line feed. An empty cell is NaN. Empty rows and lines that start with ! or # are
    passed over. `marks` gets the lines where points, commas and surplus cells first occur.
    """
    width, capacity = values.shape
    spaced = separator == _SPACE
    at = np.uint64(0)
    one = np.uint64(1)
    row = 0
    while at < len(data) and row < capacity:
        column = 0
        filled = False
        byte = data[at]
        if byte == _BANG or (byte == _HASH and not _is_spreadsheet_error(data, np.int64(at))):
            while byte != _LF and byte != _CR:
                at += one
                byte = data[at]
        while byte != _LF and byte != _CR:
            if spaced and byte <= _SPACE:
                at += one
                byte = data[at]
                continue
            start = at
            mantissa = decimals = 0
            negative = byte == _MINUS
            if negative:
                at += one
                byte = data[at]
            first = at
            while _ZERO <= byte <= _ZERO + 9:
                mantissa = mantissa * 10 + (np.int64(byte) - _ZERO)
                at += one
                byte = data[at]
            if byte == _POINT and at > first and marks[FIRST_POINT]:
                at += one
                byte = data[at]
                while _ZERO <= byte <= _ZERO + 9:
                    mantissa = mantissa * 10 + (np.int64(byte) - _ZERO)
                    decimals += 1
                    at += one
                    byte = data[at]
            if (byte == separator or byte == _LF or byte == _CR) and first < at and at - first < 16:
                value = mantissa / _POWERS[decimals] if decimals else float(mantissa)
                value = -value if negative else value
            else:
                quoted = False
                while byte != _LF and byte != _CR:
                    if not quoted and (byte == separator or (spaced and byte == _TAB)):
                        break
                    quoted ^= byte == _QUOTE
                    at += one
                    byte = data[at]
                value = _cell(data, np.int64(start), np.int64(at), line, marks)
            if column < width:
                values[column, row] = value
            elif value == value and marks[FIRST_WIDE] == 0:
                marks[FIRST_WIDE] = line
            filled |= value == value
            column += 1
            if byte == separator:
                at += one
                byte = data[at]
        if filled:
            for empty in range(column, width):
                values[empty, row] = np.nan
            lines[row] = line
            row += 1
        at += one
        if byte == _CR and data[at] == _LF:
            at += one
        line += 1
    return row
