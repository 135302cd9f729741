"""The figures of docs/validation.md and docs/darwin.md. Run it as `python benchmarks/audit_validation.py`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from common import real_data

from inktrace import Cohort, load_cohort
from inktrace.audit import audit
from inktrace.audit.alignment import Stretch, align, arranged
from inktrace.audit.blocks import grid_of
from inktrace.audit.lattice import GAP
from inktrace.audit.planting import cohort_of, drop_and_pad, returned
from inktrace.audit.shifts import shuffled
from inktrace.methods.learners import inner_folds
from inktrace.methods.learners.forest import Forest
from inktrace.statistics.ranks import auc

TABLES = 20
Table = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Blocks, labels, and which blocks to drop."""


def forest(blocks: np.ndarray, labels: np.ndarray, repeats: int = 4) -> tuple[float, float]:
    """Balanced accuracy and AUC of one random forest on whole rows, in five folds; gaps get the median."""
    rows, figures = pd.DataFrame(blocks.reshape(len(blocks), -1)), []
    for repeat in range(repeats):
        folds, chance = inner_folds(labels, 5, repeat), np.empty(len(labels))
        for fold in range(5):
            test = folds == fold
            filled = rows.fillna(rows[~test].median()).to_numpy()
            model = Forest(seed=repeat).fit(filled[~test], labels[~test])
            chance[test] = model.predict(filled[test])
        right = (chance > 0.5) == labels
        figures.append(((right[labels == 1].mean() + right[labels == 0].mean()) / 2, auc(labels, chance)))
    return tuple(np.mean(figures, axis=0))


def nearest_mean(cohort: Cohort, owners: np.ndarray) -> float:
    """The baseline's share of blocks returned: each task matched to the mean of the others, until stable."""
    known = owners != GAP
    scores, right = grid_of(cohort).scores(known), 0
    for label in (0, 1):
        rows = np.flatnonzero(cohort.labels == label)
        counts, placed = known[rows].sum(axis=0), np.zeros((len(rows), *scores.shape[1:]))
        found = {}
        for task in np.tile(np.argsort(-counts, kind="stable"), 4):
            placed[:, task] = 0
            expected = placed.sum(axis=1) / np.maximum(placed.any(axis=2).sum(axis=1), 1)[:, None]
            blocks, lags = scores[rows[: counts[task]], task], np.arange(len(rows) - counts[task] + 1)
            costs = [np.zeros(len(lags))]
            for position, block in enumerate(blocks):
                distance = ((expected[position + lags] - block) ** 2).sum(axis=1)
                costs.append(np.minimum.accumulate(costs[-1]) + distance)
            lag, found[task] = lags[-1], np.arange(len(blocks))
            for position in reversed(range(len(blocks))):
                lag = costs[position + 1][: lag + 1].argmin()
                found[task][position] += lag
            placed[found[task], task] = blocks
        right += sum(
            (rows[people] == owners[rows[: len(people)], task]).sum() for task, people in found.items()
        )
    return right / known.sum()


def recovery(name: str, make: Callable[[np.random.Generator], Table]) -> None:
    shares, stated, baseline, accepted = [], [], [], 0
    for seed in range(TABLES):
        blocks, labels, dropped = make(np.random.default_rng(seed))
        shifted, owners = drop_and_pad(blocks, dropped, labels)
        result = audit(cohort_of(shifted, labels))
        shares.append(returned(result, owners).mean())
        baseline.append(nearest_mean(result.as_given, owners))
        accepted += result.realigned
        if result.realigned:
            stated.append(result.realignment.moves["probability"].mean())
    print(
        f"{name}: accepted {accepted}/{TABLES}; returned {np.mean(shares):.1%} (worst {min(shares):.1%}); "
        f"stated {np.mean(stated):.1%}; nearest mean {np.mean(baseline):.1%} (worst {min(baseline):.1%})"
    )


def main() -> None:
    published = load_cohort(real_data("darwin.csv"))
    result, labels = audit(published), published.labels
    as_published, realigned = grid_of(published).values, grid_of(result.cohort).values
    known = np.isin(grid_of(published).records, result.cohort.records.index)
    complete = np.isfinite(realigned).all(axis=(1, 2))
    people, their_labels = realigned[complete], labels[complete]
    scores = grid_of(cohort_of(people, their_labels)).scores(np.ones(people.shape[:2], bool))
    means = scores.mean(axis=1)
    within = np.cov((scores - means[:, None]).reshape(-1, 18).T) * 25 / 24
    between = np.cov(means.T) - within / 25

    def like_darwin(random: np.random.Generator, labels: np.ndarray, tasks: int = 25) -> np.ndarray:
        traits = random.multivariate_normal(np.zeros(18), between, (len(labels), 1), check_valid="ignore")
        return np.exp(traits + random.multivariate_normal(np.zeros(18), within, (len(labels), tasks)))

    def darwins_gaps(random: np.random.Generator, of: np.ndarray) -> np.ndarray:
        """As many gaps in each class and task as DARWIN has, for its size, at random places."""
        dropped = np.zeros((len(of), 25), bool)
        for label in (0, 1):
            size = (of == label).sum()
            gaps = np.arange(size)[:, None] < ((~known[labels == label]).mean(axis=0) * size).round()
            dropped[of == label] = random.permuted(gaps, axis=0)
        return dropped

    print(f"Planted shifts, {TABLES} tables each; {len(people)} complete realigned people")
    recovery("simulated, DARWIN's gaps", lambda r: (like_darwin(r, labels), labels, darwins_gaps(r, labels)))
    recovery("real people, DARWIN's gaps", lambda r: (people, their_labels, darwins_gaps(r, their_labels)))
    for share in (0.04, 0.08, 0.15):
        recovery(
            f"real people, {share:.0%} of every task",
            lambda r, share=share: (people, their_labels, r.random(people.shape[:2]) < share),
        )
    recovery(
        "simulated, 6 tasks, 4%", lambda r: (like_darwin(r, labels, 6), labels, r.random((174, 6)) < 0.04)
    )

    print("\nRandom forest: balanced accuracy, AUC")
    unpadded = np.where(known[..., None], as_published, np.nan)
    stretches = [
        Stretch(rows, known[rows].sum(axis=0)) for rows in map(np.flatnonzero, (labels == 1, labels == 0))
    ]
    mixed = arranged(unpadded, shuffled(known, stretches, np.random.default_rng(0)))
    source, _ = align(grid_of(cohort_of(mixed, labels)).scores(known), known, stretches)
    forced = np.where((source != GAP)[..., None], arranged(mixed, source), np.nan)
    tables = {"as published": as_published, "padding removed": unpadded, "realigned": realigned}
    for name, blocks in (tables | {"shuffled within class": mixed, "and aligned by force": forced}).items():
        print("{}: {:.1%}, {:.3f}".format(name, *forest(blocks, labels)))
    print("the audit realigns the shuffled table:", audit(cohort_of(mixed, labels)).realigned)
    for name in ("true labels", "random labels"):
        figures = []
        for seed in range(TABLES):
            random = np.random.default_rng(seed)
            given = their_labels if name == "true labels" else random.permutation(their_labels)
            dropped = random.random(people.shape[:2]) < 0.04
            shifted = drop_and_pad(people, dropped, given)[0]
            back = grid_of(audit(cohort_of(shifted, given)).cohort)
            truth = np.where(dropped[..., None], np.nan, people)
            figures.append([forest(blocks, given, 1) for blocks in (truth, shifted, back.values)])
        print(name, "before the shift, shifted, realigned:", np.mean(figures, axis=0).round(3).tolist())

    print("\nOne feature alone: blocks placed as with all 18, and the forest's AUC before and after")
    for name in published.feature_values():
        lone = audit(published.with_feature_values(published.feature_values()[[name]]))
        owners = lone.cohort.records["participant"]
        agreed = (owners == result.cohort.records["participant"].reindex(owners.index)).mean()
        aucs = (forest(grid_of(each).values, labels, 1)[1] for each in (lone.as_given, lone.cohort))
        print(name, "{:.0%}, {:.3f}, {:.3f}".format(agreed, *aucs) if lone.realigned else "not realigned")


if __name__ == "__main__":
    main()
