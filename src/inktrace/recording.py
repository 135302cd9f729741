"""An immutable pen trace with stated units."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from inktrace.errors import InktraceError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
LengthUnit = Literal["mm", "device"]
Pointer = Literal["pen", "mouse", "touch"]
CHANNELS = ("t", "x", "y", "pen_down", "pressure", "azimuth", "altitude")
GAP_S = 0.075
GAP_TICKS = 4
"""A step in time longer than both is a gap."""


@dataclass(frozen=True)
class QualityNote:
    """One line of a recording's quality record: a kind of fault, how often, and what was done."""

    code: str
    count: int
    message: str


@dataclass(frozen=True, eq=False)
class Recording:
    """The samples of one task, in the order that the tablet gave them.

    Attributes
    ----------
    t : array
        Seconds from the first sample, as stamped: kinematics repairs repeats and backward steps.
    x, y : array
        The position, in `length_unit`. `y` grows upward.
    pen_down : array of bool
        Whether the pen is on the paper.
    pressure : array or None
        On the device's own scale. A channel that the tablet did not record is None.
    azimuth, altitude : array or None
        In radians. `altitude_name` says what the altitude channel really holds.
    length_unit : str
        "mm", or "device" where no scale is known.
    pointer : str
        "pen", "mouse" or "touch".
    lifts_timed : bool
        False where the file does not say how long the pen was lifted.
    start_clock_s : float or None
        The device clock at the first sample. It and `source` serve the audit and messages, and no feature
        may use them.
    quality : tuple of QualityNote
        What the reader mended.
    """

    t: Floats
    x: Floats
    y: Floats
    pen_down: NDArray[np.bool_]
    pressure: Floats | None = None
    azimuth: Floats | None = None
    altitude: Floats | None = None
    length_unit: LengthUnit = "device"
    pointer: Pointer = "pen"
    altitude_name: str = "altitude"
    lifts_timed: bool = True
    start_clock_s: float | None = None
    source: str = "recording"
    quality: tuple[QualityNote, ...] = ()

    def __post_init__(self) -> None:
        for name in CHANNELS:
            given = getattr(self, name)
            if given is None:
                continue
            values = np.array(given, dtype=bool if name == "pen_down" else np.float64, order="C")
            if values.ndim != 1 or len(values) != len(self.t):
                raise InktraceError(f"{self.source}: {name} must hold one value for each time in t.")
            if not np.isfinite(values).all():
                sample = int(np.argmin(np.isfinite(values))) + 1
                raise InktraceError(f"{self.source}: {name} is not a number at sample {sample}. Mend it.")
            values.flags.writeable = False
            object.__setattr__(self, name, values)
        if len(self.t) == 0:
            raise InktraceError(f"{self.source}: holds no samples. Record it again or remove the file.")

    def __len__(self) -> int:
        return len(self.t)

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the channels that were recorded."""
        return tuple(name for name in CHANNELS if getattr(self, name) is not None)


def content_digest(recording: Recording) -> str:
    """A hash of the samples and their unit, and of nothing that says where they came from."""
    digest = hashlib.sha256(f"{recording.length_unit} {recording.channels} {recording.lifts_timed}".encode())
    for name in recording.channels:
        digest.update(getattr(recording, name))
    return digest.hexdigest()
