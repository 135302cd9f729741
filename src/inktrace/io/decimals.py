"""Deciding what a comma in a number means."""

from inktrace.errors import InktraceError


def comma_is_decimal(source: str, chosen: str | None, comma: str, point: str, settled: bool) -> bool:
    """Whether a file's commas are decimal marks rather than thousands separators.

    `comma` and `point` say where the first number with each mark is, or are empty. `settled` is true
    when some comma cannot separate thousands, as in `0,125` or `12,5`.
    """
    if chosen:
        return chosen == ","
    if comma and point:
        raise InktraceError(
            f"{source}: some numbers have a comma ({comma}) and some a point ({point}). "
            "Save it with one decimal mark and no thousands separators, or, for a table, pass --decimal."
        )
    if comma and not settled:
        raise InktraceError(
            f"{source}: the comma in {comma} could be a decimal mark or a thousands separator. "
            "Pass --decimal , if it is a decimal mark; otherwise save the file without thousands separators."
        )
    return bool(comma)
