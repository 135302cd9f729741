"""A method on the raw time series."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.errors import InktraceError
from inktrace.extraction.convolutions import NAMES, convolution_values
from inktrace.methods.default import Default
from inktrace.methods.learners import placed


@dataclass(kw_only=True)
class Signal(Default):
    """The default's ridge models on the pooled outputs of random convolution kernels."""

    summary: ClassVar[str] = (
        "Random convolution kernels were applied to speed, heading, turning, radius, pressure, altitude and "
        "pen state, as far as recorded, and kernel ridge models were fitted to their pooled outputs."
    )

    def check(self, cohort: Cohort) -> list[str]:
        if cohort.kind != "recordings" or cohort.record_noun == "picture":
            what = "is a table" if cohort.kind != "recordings" else "holds only pictures"
            raise InktraceError(
                f"{cohort.name} {what}, and this method needs the pen recordings. Use 'default'."
            )
        return ["signal: pictures have no signals, and are not used."] if cohort.pictures.any() else []

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return (convolution_values,) if cohort.kind == "recordings" else ()

    def table(self, cohort: Cohort) -> pd.DataFrame:
        values = np.reshape(cohort.without_pictures().measured(convolution_values), (-1, len(NAMES)))
        return pd.DataFrame(placed(values, ~cohort.pictures), columns=list(NAMES))
