"""MovAlyzeR HWR: rows of `x y z [azimuth altitude]`, with z = 0 in the air and no time."""

from inktrace.io.numbers import without_header
from inktrace.io.options import ReadOptions
from inktrace.io.samples import Samples


def parse(data: bytes, source: str, options: ReadOptions) -> Samples:
    numbers = without_header(data, 5, source, options)
    return Samples(
        x=numbers.column(0, "x"),
        y=numbers.column(1, "y"),
        pressure=numbers.column(2, "z"),
        azimuth=numbers.optional(3, "azimuth"),
        altitude=numbers.optional(4, "altitude"),
    )
