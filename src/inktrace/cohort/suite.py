"""The real targets on which the methods are measured. Their data is public, and no part of inktrace."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inktrace.cohort.core import Cohort
from inktrace.cohort.loading import as_cohort, load_cohort
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.files import PathLike, locate


@dataclass(frozen=True)
class Dataset:
    """`name` is a file, or a folder that may also be packed as `<name>.tar.xz`."""

    name: str
    origin: str
    reading: dict[str, Any] = field(default_factory=dict)

    def place_in(self, folder: Path) -> Path | None:
        return next((path for end in ("", ".tar.xz") if (path := folder / (self.name + end)).exists()), None)


_HANDPD = "Pereira et al. 2016", {"positive": "2"}
DATASETS = {
    "darwin": Dataset("darwin.csv", "UCI 732; `inktrace fetch darwin` downloads it"),
    "uci": Dataset("uci-spiral", "UCI 395", {"pattern": "{label}/{participant}.txt"}),
    "dysgraphia": Dataset(
        "dysgraphia",
        "Drotár and Dobeš, Sci Rep 10:21541",
        {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"},
    ),
    "handpd": Dataset("handpd/Spiral_HandPD.csv", *_HANDPD),
    "newhandpd": Dataset("handpd/NewSpiral.csv", *_HANDPD),
    "chula": Dataset("chula-drawings", "Ruengchaijatuporn et al., Alzheimers Res Ther 14:111"),
    "zham": Dataset(
        "zham-spirals", "Zham et al., Front Neurol 8:435", {"pattern": "*/{label}/{participant}E{repeat}.png"}
    ),
}
TARGETS: dict[str, tuple[str, str | None]] = {
    **{name: (name, None) for name in DATASETS},
    "moca": ("chula", "moca"),
    "age": ("dysgraphia", "age"),
}
"""Each target's dataset and, unless it is the diagnosis, its column."""
_HELP = "docs/results.md says how each is laid out."


def load_suite(data: PathLike | None, names: Sequence[str] | None) -> tuple[dict[str, Cohort], list[str]]:
    """The targets of these names or else all whose data is at hand, and a note on those that are not."""
    if unknown := [name for name in names or () if name not in TARGETS]:
        raise UsageError(f"The suite has no target '{unknown[0]}'. Choose from: {', '.join(TARGETS)}.")
    if not (data := data or os.environ.get("INKTRACE_DATA")):
        headline = "The suite's data is not part of inktrace. Put any of these in one folder:"
        remedy = f"Name that folder with --data DIR or INKTRACE_DATA, or give cohorts of your own. {_HELP}"
        raise InktraceError(listing(headline, _wanted(list(TARGETS)), remedy))
    places = {key: dataset.place_in(locate(data)) for key, dataset in DATASETS.items()}
    wanted = list(dict.fromkeys(names or TARGETS))
    missing = [name for name in wanted if places[TARGETS[name][0]] is None]
    if missing and (names or missing == wanted):
        raise InktraceError(listing(f"{data}: lacks the suite's data:", _wanted(missing), _HELP))
    loaded: dict[str, Cohort] = {}
    cohorts = {}
    for name in wanted:
        key, column = TARGETS[name]
        if place := places[key]:
            if key not in loaded:
                loaded[key] = load_cohort(place, **DATASETS[key].reading)
            cohorts[name] = as_cohort(loaded[key], target=column) if column else loaded[key]
    return cohorts, [listing(f"Not run, since {data} lacks their data:", _wanted(missing))] * bool(missing)


def _wanted(names: Sequence[str]) -> list[str]:
    return [
        f"{dataset.name}, for {' and '.join(served)} ({dataset.origin})"
        for key, dataset in DATASETS.items()
        if (served := [name for name in names if TARGETS[name][0] == key])
    ]
