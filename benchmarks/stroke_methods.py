"""The stroke paper's methods on the real cohorts, with its settings and with their defaults.

    python benchmarks/stroke_methods.py

It prints the table of docs/stroke-paper.md, in about five minutes of one core.
"""

from __future__ import annotations

from collections.abc import Iterator

from common import real_data

import inktrace
from inktrace.audit import audit
from inktrace.cohort import Cohort
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.wording import signed, with_interval
from inktrace.papers.strokes.published import CELLS, ENSEMBLE_SETTINGS, ENSEMBLES, NETWORK_SETTINGS

SEED = 4099
"""No design was tried on these splits."""
COHORTS = {
    "Dysgraphia": ("dysgraphia", {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"}),
    "UCI spirals": ("uci-spiral", {"pattern": "{label}/{participant}.txt"}),
    "DARWIN, realigned": ("darwin.csv", {}),
}
FAMILIES = ((ENSEMBLES, ENSEMBLE_SETTINGS, 10), (CELLS, NETWORK_SETTINGS, 1))
"""The methods, the paper's settings for them, and the repeats of five folds."""


def rows(cohort: Cohort) -> Iterator[list[str]]:
    for names, settings, repeats in FAMILIES[: 1 if cohort.kind == "features" else None]:
        methods = {name: inktrace.method(name) for name in names}
        methods |= {f"paper's {name}": inktrace.method(name, **settings) for name in names}
        found = cross_validate(cohort, methods, stratified_folds(cohort, 5, repeats, SEED), seed=SEED)
        for name in names:
            pair = found.of(name), found.of(f"paper's {name}")
            figures = [
                with_interval(m, each.estimates[m]) for each in pair for m in ("balanced_accuracy", "auc")
            ]
            gain = paired_difference(*pair)
            yield [f"`{name}`", *figures, signed("auc", gain.value, gain.ci95)]


if __name__ == "__main__":
    for title, (name, layout) in COHORTS.items():
        for row in rows(audit(inktrace.load_cohort(real_data(name), **layout)).cohort):
            print(f"| {' | '.join([title, *row])} |", flush=True)
