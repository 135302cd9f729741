"""OpenHandWrite `.txyp` and `.eptxyp`: `T X Y P` in milliseconds, with y growing downward."""

from dataclasses import replace

from inktrace.io.formats import delimited
from inktrace.io.options import ReadOptions
from inktrace.io.samples import Samples


def parse(data: bytes, source: str, options: ReadOptions) -> Samples:
    return replace(delimited.parse(data, source, options), time_unit="ms", y_down=True)
