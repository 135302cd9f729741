import json

import numpy as np
import pandas as pd
import pytest

import inktrace
from inktrace.errors import UsageError
from inktrace.evaluation import stratified_folds
from inktrace.evaluation.reporting import methods_text, tripod_table
from inktrace.evaluation.splits import thinned


def table(folder, people=100, visits=1):
    """Many weak features, so that more people help."""
    rng, (who, visit) = np.random.default_rng(0), np.divmod(np.arange(people * visits), visits)
    rows = (
        pd.DataFrame(rng.normal(0.45 * (who % 2)[:, None], size=(len(who), 40)))
        .add_prefix("speed_f")
        .add_suffix("x")
    )
    rows = rows.assign(ID=[f"S{n:03}" for n in who], label=who % 2, age=rng.integers(60, 85, people)[who])
    rows = rows.assign(
        mmse=28 - 5 * (who % 2) + rng.normal(size=len(who)), site=np.array(["A", "B"])[who // 2 % 2]
    )
    (rows.assign(visit=visit + 1) if visits > 1 else rows).to_csv(folder / "pilot.csv", index=False)
    return folder / "pilot.csv"


def test_the_curve_rises_to_the_evaluation_and_half_the_margin_takes_four_times_the_people(cli, tmp_path):
    path, out = table(tmp_path), tmp_path / "plan"
    assert cli("plan", path, "--out", out, "--repeats", 1, "--jobs", 1).status == 0
    found = json.loads((out / "plan.json").read_text())
    assert [point["trained_on"] for point in found["learning_curve"]] == [16, 28, 40, 60, 80]
    first, *_, last = (point["auc"] for point in found["learning_curve"])
    assert first["value"] < last["value"]
    needs = pd.read_csv(out / "tables/sample-size.csv")
    assert needs["People"][0] == pytest.approx(100 * (np.ptp(last["ci95"]) / 0.1) ** 2, abs=1)
    assert needs["People"].iloc[-2] == 128
    assert f"takes about {needs['People'][0]} people" in (out / "report.html").read_text()
    finer = inktrace.plan(path, precision=0.025, repeats=1, jobs=1)
    assert finer.needs[0].people == pytest.approx(4 * needs["People"][0], abs=4)
    assert finer.pilot.metrics()["auc"].value == last["value"]


def test_fewer_people_are_nested_and_never_tested_and_a_number_is_planned_too(tmp_path):
    cohort = inktrace.load_cohort(table(tmp_path, 40, visits=2), target="mmse")
    splits = stratified_folds(cohort, 4, 1)
    for small, large, whole in zip(
        thinned(cohort, splits, 0.5, 0), thinned(cohort, splits, 0.8, 0), splits, strict=True
    ):
        assert set(small.train) < set(large.train) < set(whole.train)
        assert small.test == whole.test
    assert thinned(cohort, splits, 0.1, 0) == []
    needs = inktrace.plan(cohort, repeats=1, jobs=1).needs
    assert (needs[0].aim, needs[-2].people) == ("Knowing the R² to within 0.05", 85)
    with pytest.raises(UsageError, match="a correlation under 1"):
        inktrace.plan(cohort, effect_size=1)
    with pytest.raises(UsageError, match="`power` must be from"):
        inktrace.plan(cohort, power=80)


def test_the_text_for_a_paper_says_what_was_run_and_marks_the_rest(tmp_path):
    path = table(tmp_path, 48)
    usual = inktrace.evaluate(path, folds=3, repeats=1, seed=7, jobs=1)
    other = inktrace.evaluate(path, target="mmse", group="site", adjust="none", permutations=2, jobs=1)
    only_usual = ("24 patients and 24 controls", "3 folds", "seed 7", "adds to age, we regressed", "AUC")
    only_other = ("mmse, as a number", "each site held out", "was not tested", "2 shuffles", "R²")
    for results, present, absent in ((usual, only_usual, only_other), (other, only_other, only_usual)):
        text = methods_text(results)
        assert [words for words in (*present, *absent) if words in text] == list(present)
    first, second = (tripod_table(each).rows.set_index("Item")["Status"] for each in (usual, other))
    assert (len(first), first.index.str.rstrip("abcdefg").nunique()) == (52, 27)
    assert (first["17"], first["12d"], second["12d"]) == ("yours to answer", "yours to complete", "filled in")
