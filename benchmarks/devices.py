"""Models on other tablets, and studies at two sites. It prints their tables in docs/validation.md.

    python benchmarks/devices.py [uci] [dysgraphia] [sites] [--repeats N] [--seed S]

The other tablets are imitated on real recordings. Every score is of a person whom the model has not seen.
"""

from __future__ import annotations

import argparse
import logging
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import real_data
from sklearn.metrics import roc_auc_score

import inktrace
from inktrace import Cohort
from inktrace.evaluation import stratified_folds
from inktrace.model import Model
from inktrace.workflows.simulate import simulated_cohort

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import tablets

TOP, CONTROLS = 1023, 10
# A browser's pixel is 0.265 mm, or 52.9 units of the children's tablet. UCI's units are pixels already.
COHORTS = {
    "uci": ("uci-spiral", {"pattern": "{label}/{participant}.txt"}, 2),
    "dysgraphia": (
        "dysgraphia",
        {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"},
        52.9,
    ),
}


def lesser_tablets(pixel: float) -> dict[str, tablets.Change]:
    return {
        "Half the rate": tablets.slower(2),
        "A third of the rate": tablets.slower(3),
        "No hover": tablets.without_hover,
        "No tilt": tablets.without_tilt,
        "Coarse positions": tablets.coarser(pixel),
        "Softer pressure curve, 0 to 1": tablets.curved(0.6, TOP, 1),
        "Softer curve on the same scale": tablets.curved(0.6, TOP),
        "Firmer curve on the same scale": tablets.curved(1.6, TOP),
        "All together": tablets.browser(pixel, TOP),
    }


def other_units(pixel: float) -> dict[str, tablets.Change]:
    return {
        "Lengths times 0.5": tablets.scaled(0.5),
        "Lengths times 1.3": tablets.scaled(1.3),
        "Lengths times 10": tablets.scaled(10),
        "All together, lengths times 0.2": tablets.together(tablets.browser(pixel, TOP), tablets.scaled(0.2)),
    }


def travelling(name: str, repeats: int, seed: int) -> pd.DataFrame:
    folder, options, pixel = COHORTS[name]
    whole = inktrace.check(real_data(folder), jobs=1, **options).cohort
    lesser, units = (
        {title: tablets.recorded(whole, change) for title, change in each(pixel).items()}
        for each in (lesser_tablets, other_units)
    )
    found, random = defaultdict(list), np.random.default_rng(seed)

    def score(title: str, model: Model, cohort: Cohort, people: list[str], repeat: int) -> None:
        part = cohort.subset(people)
        found[title].append(model.score(part).table.assign(label=part.labels, repeat=repeat))

    for split in stratified_folds(whole, 5, repeats, seed):
        test = list(split.test)
        model = inktrace.train(whole.subset(split.train), repeats=1, jobs=1)
        score("own", model, whole, test, split.repeat)
        for title, cohort in (lesser | units).items():
            score(title, model, cohort, test, split.repeat)
        for title in ("Softer curve on the same scale", "All together"):
            for who in test:
                score(f"{title}, one by one", model, lesser[title], [who], split.repeat)
        # UCI has 15 controls, too few to keep ten out of both training and testing.
        local = random.choice([who for who in split.train if not whole.people["label"][who]], CONTROLS, False)
        for title, cohort in units.items():
            calibrated = inktrace.calibrate(model, cohort.subset(local), jobs=1)
            score(f"{title}, calibrated", calibrated, cohort, test, split.repeat)
    figures = pd.DataFrame({title: _figures(pd.concat(tables)) for title, tables in found.items()}).T
    return pd.concat([figures.loc[["own"]], figures.drop("own") - figures.loc["own"]])


def _figures(table: pd.DataFrame) -> dict[str, float]:
    scored = table.dropna(subset="probability")
    aucs = [roc_auc_score(own["label"], own["probability"]) for _, own in scored.groupby("repeat")]
    return {
        "flagged, %": round(100 * scored["prediction"].mean(), 1),
        "AUC": np.mean(aucs),
        "inconclusive, %": round(100 * table["inconclusive"].mean(), 1),
    }


def two_sites(effect: float, patients_there: float, studies: int, seed: int) -> dict[str, float]:
    """Simulated: 80 people, of whom the second site has half, and this share of the patients."""
    aucs = defaultdict(list)
    for study in range(seed, seed + studies):
        one = tablets.recorded(simulated_cohort(80, effect, study, ["spiral", "word"]), tablets.together())
        ranks = one.people.groupby("label").cumcount() / 40
        there = ranks < np.where(one.labels == 1, patients_there, 1 - patients_there)
        two = tablets.recorded(one, tablets.browser(0.265, 1), set(one.people.index[there]))
        two = tablets.recorded(two, tablets.curved(1, 1, 2047), set(one.people.index[~there]))
        two = replace(two, people=two.people.assign(site=np.where(there, "B", "A")))
        for title, cohort, repair in (
            ("one tablet", one, True),
            ("two, as given", two, False),
            ("two, reduced", two, True),
        ):
            results = inktrace.evaluate(cohort, repeats=2, repair=repair, jobs=1)
            aucs[title].append(results.metrics()["auc"].value)
    return {title: np.mean(each) for title, each in aucs.items()} | {
        "its standard error": pd.Series(aucs[title]).sem()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*COHORTS, "sites"])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in asked.parts:
        if part == "sites":
            designs = {
                "no effect": (0, 0.5),
                "no effect, 80% of patients at one site": (0, 0.8),
                "an effect": (1, 0.5),
            }
            table = pd.DataFrame(
                {k: two_sites(*v, 4 * asked.repeats, asked.seed) for k, v in designs.items()}
            ).T
        else:
            table = travelling(part, asked.repeats, asked.seed)
        print(f"{part}\n{table.round(3).to_string()}\n", flush=True)
