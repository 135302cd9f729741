"""The suite of real targets, written into the tables of docs/results.md.

    python benchmarks/results.py [--keep DIR] [--jobs N]

With --keep, finished fits are stored in DIR, so that a run can resume. It needs the extras deep and bench.
"""

from __future__ import annotations

import argparse
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedShuffleSplit

import inktrace
from inktrace.cohort.suite import TARGETS
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.errors import require_extra
from inktrace.evaluation import Split, cross_validate
from inktrace.evaluation.folds import cross_validate_baselines
from inktrace.evaluation.predictions import Estimate
from inktrace.evaluation.standings import Comparison
from inktrace.evaluation.wording import number, with_interval
from inktrace.methods.baselines import baselines_for
from inktrace.registry import as_method

SEED = 4099
"""No design was tried on these splits."""
KEPT_ASIDE = ("newhandpd", "moca", "age")
"""Nor on these targets, when the present designs were chosen."""
PAGE = Path(__file__).parents[1] / "docs" / "results.md"
DIAGNOSES = ("darwin", "uci", "dysgraphia")
PUBLISHED = {
    "darwin": "80.2%",
    "uci": "96.5%",
    "dysgraphia": "79.5-80.8%",
}
Rows = Iterator[Sequence[object]]


def targets(found: Comparison) -> Rows:
    yield (
        "Target",
        "Best peer",
        "`default`",
        "Its gap to that peer",
        "`fusion`",
        "Its share of that peer's error",
    )
    cells = found.only(["default", "fusion"]).details.rows.set_index(["Target", "Method"])
    for target, peer in found.best_peers.items():
        own = cells.loc[target]
        fusion = own.loc["fusion", ["Score", "Share of error"]] if "fusion" in own.index else ("", "")
        name = target + ", R²" * (own["Metric"].iloc[0] != "AUC") + " (kept aside)" * (target in KEPT_ASIDE)
        yield name, peer, *own.loc["default", ["Score", "Gap to the best peer"]], *fusion


def standings(found: Comparison) -> Rows:
    """Among the methods that need no PyTorch."""
    table = found.only(["default"]).standings.rows.drop(columns="Share of error")
    aside = found.only(["default"], KEPT_ASIDE).standings.rows.set_index("Method")["Mean rank"]
    table.insert(3, "On those kept aside", table["Method"].map(aside))
    yield list(table)
    yield from table.to_numpy()


def shares(found: Comparison) -> Rows:
    yield "`fusion` on", "Targets", "Mean share of the best peer's error", "Share of their summed errors"
    own = found.scores["fusion"].dropna().index
    numbers = [name for name in own if found.audits[name].cohort.target.kind == "number"]
    best = found.scores[list(found.peers)].max(axis="columns")
    for title, names in (
        ("Two classes (1 - AUC)", own.drop(numbers)),
        ("Numbers (1 - R²)", numbers),
        ("All", own),
    ):
        summed = (1 - found.scores["fusion"][names]).sum() / (1 - best[names]).sum()
        yield title, len(names), f"{found.error_shares['fusion'][names].mean():.2f}", f"{summed:.2f}"


def others(found: Comparison) -> Rows:
    scores = found.scores[[*found.peers, "signal", "spiral"]]
    yield "Scores on", *found.peers, "`signal`", "`spiral`"
    for target, row in scores.iterrows():
        yield target, *("" if np.isnan(value) else number("auc", value) for value in row)


def calls(found: Comparison) -> Rows:
    yield "Calls on", "Method", "Balanced accuracy", "Brier", "Published accuracy"
    for target, evaluation in found.evaluations.items():
        for name in ("default", "fusion"):
            if name in evaluation.methods and "brier" in (metrics := evaluation.metrics(name)):
                published = PUBLISHED.get(target, "") * (name == "default")
                yield target, f"`{name}`", *_calls(metrics), published


def further(found: Comparison, runner: Runner, store: FitStore | None) -> Rows:
    yield "People", "Method", "AUC", "Balanced accuracy", "Brier"

    def row(title: str, name: str, metrics: dict[str, Estimate] | None) -> Sequence[object]:
        assert metrics is not None
        return title, name, with_interval("auc", metrics["auc"]), *_calls(metrics)

    given = found.audits["darwin"].as_given
    people = np.array(given.participants, dtype=object)
    parts = StratifiedShuffleSplit(20, test_size=0.2, random_state=SEED).split(people, given.labels)
    holdouts = [
        Split(k, 0, tuple(people[train]), tuple(people[test])) for k, (train, test) in enumerate(parts)
    ]
    methods = {"`default`": as_method("default"), "forest": as_method(RandomForestClassifier(300))}
    inflated = cross_validate(given, methods, holdouts, seed=SEED, runner=runner, store=store)
    for name in methods:
        yield row("darwin as published (inflated)", name, inflated.metrics(name))

    for target in DIAGNOSES:
        cohort, evaluation = found.audits[target].cohort, found.evaluations[target]
        once = evaluation.splits[:5]
        network = cross_validate(
            cohort, {"": as_method("attention")}, once, seed=SEED, runner=runner, store=store
        )
        yield row(target, "`attention`, 1 repeat", network.metrics(""))
        baselines = cross_validate_baselines(cohort, baselines_for(cohort), evaluation.splits)
        for name in baselines.methods:
            yield row(target, name, baselines.metrics(name))

    uci, children = (found.audits[name].cohort for name in ("uci", "dysgraphia"))
    clock = children.people["acquisition:start clock"]
    for target, cohort, how, alike in (
        ("uci", uci, "sampled at 7 ms", uci.people["acquisition:sampling interval"] < 8),
        ("dysgraphia", children, "within the controls' clock", clock <= clock[children.labels == 0].max()),
    ):
        title = f"{target}, {cohort.labels[alike].sum()} patients {how}"
        for name in ("default", "fusion"):
            held_out = found.evaluations[target].of(name)
            among = held_out.where(held_out.rows["participant"].isin(alike.index[alike]))
            yield row(title, f"`{name}`", among.rough_estimates())


def _calls(metrics: dict[str, Estimate]) -> tuple[str, str]:
    accuracy = with_interval("balanced_accuracy", metrics["balanced_accuracy"])
    return accuracy, number("brier", metrics["brier"].value)


def rewrite(rows: Iterable[Sequence[object]]) -> None:
    """Replace the page's table that has the same first two headings."""
    header, *body = [f"| {' | '.join(map(str, row))} |" for row in rows]
    table = "\n".join([header, "|---" * (header.count("|") - 1) + "|", *body])
    print(table, end="\n\n", flush=True)
    start = re.escape("|".join(header.split("|")[:3]))
    text, count = re.subn(rf"(?m)^{start}.*(\n\|.*)*", lambda _: table, PAGE.read_text("utf-8"))
    assert count == 1, f"{PAGE} needs one table that starts like {header}"
    PAGE.write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    require_extra("bench", "This benchmark")
    methods = ["default", "signal", "spiral", "fusion"]
    found = inktrace.compare(methods, given.keep, suite=list(TARGETS), seed=SEED, jobs=given.jobs)
    for table in (targets, standings, shares, others, calls):
        rewrite(table(found))
    rewrite(further(found, Runner(given.jobs), given.keep and FitStore(given.keep / ".fits")))


if __name__ == "__main__":
    try:
        main()
    except inktrace.InktraceError as error:
        raise SystemExit(error.message) from None
