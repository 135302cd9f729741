"""The stroke paper's methods on the real cohorts, with its settings and with their defaults.

    python benchmarks/stroke_methods.py

It prints the table of docs/stroke-paper.md, in about six minutes of one core.
"""

from __future__ import annotations

from collections.abc import Iterator

from common import real_data

import inktrace
from inktrace.audit import audit
from inktrace.cohort import Cohort
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.predictions import Predictions
from inktrace.evaluation.wording import signed, with_interval
from inktrace.papers.strokes.published import CELLS, ENSEMBLE_SETTINGS, ENSEMBLES, NETWORK_SETTINGS

SEED = 4099
"""No design was tried on these splits."""
COHORTS = {
    "Dysgraphia": ("dysgraphia", {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"}),
    "UCI spirals": ("uci-spiral", {"pattern": "{label}/{participant}.txt"}),
    "DARWIN, realigned": ("darwin.csv", {}),
}
FAMILIES = (
    (ENSEMBLES, dict.fromkeys(ENSEMBLES, ENSEMBLE_SETTINGS), 10),
    (CELLS, {"gru": NETWORK_SETTINGS}, 1),
)
"""The methods, the paper's settings for those that also run with them, and the repeats of five folds."""


def rows(cohort: Cohort) -> Iterator[list[str]]:
    on_a_table = [(ENSEMBLES, {}, 10)]  # With one row a task, the two settings are the same.
    for names, published, repeats in on_a_table if cohort.kind == "features" else FAMILIES:
        methods = {name: inktrace.method(name) for name in names}
        methods |= {f"paper's {name}": inktrace.method(name, **own) for name, own in published.items()}
        found = cross_validate(cohort, methods, stratified_folds(cohort, 5, repeats, SEED), seed=SEED)
        for name in names:
            row = [f"`{name}`", *figures(found.of(name))]
            if name in published:
                gain = paired_difference(found.of(name), papers := found.of(f"paper's {name}"))
                yield [*row, *figures(papers), signed("auc", gain.value, gain.ci95)]
            else:
                yield [*row, "", "", ""]


def figures(found: Predictions) -> list[str]:
    return [with_interval(metric, found.estimates[metric]) for metric in ("balanced_accuracy", "auc")]


if __name__ == "__main__":
    for title, (name, layout) in COHORTS.items():
        for row in rows(audit(inktrace.load_cohort(real_data(name), **layout)).cohort):
            print(f"| {' | '.join([title, *row])} |", flush=True)
