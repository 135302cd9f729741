"""`evaluate` on several classes, on a number and on follow-up visits, from the sheet to the report."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

import inktrace
from inktrace.errors import UsageError

FEATURES = ["air_time", "paper_time", "mean_speed", "mean_jerk", "pressure_mean", "pressure_var"]
STAGES = ["HC", "MCI", "AD"]


def written(path, sheet, severity, seed=0):
    """A simulated table whose features rise with `severity`."""
    noise = np.random.default_rng(seed).normal(size=(len(sheet), len(FEATURES)))
    features = pd.DataFrame(100 + 10 * (noise + np.asarray(severity)[:, None]), columns=FEATURES)
    pd.concat([sheet, features.round(3)], axis=1).to_csv(path, index=False)
    return path


def clinic(path, effect=1.0, seed=0):
    random = np.random.default_rng([seed, 1])
    stage = random.permutation(np.arange(90) % 3)
    sheet = pd.DataFrame(
        {"participant": [f"S{k:03}" for k in range(90)], "diagnosis": np.take(STAGES, stage)}
    )
    sheet["mmse"] = (28 - 4 * stage + random.normal(size=90)).round().clip(0, 30)
    sheet = sheet.assign(
        age=random.integers(60, 85, 90),
        sex=random.choice(["F", "M"], 90),
        education=random.integers(5, 18, 90),
    )
    return written(path, sheet, effect * stage, seed)


def follow_ups(path, labels, severity):
    people, visits = np.divmod(np.arange(np.size(labels)), 3)
    sheet = pd.DataFrame({"participant": [f"S{k:03}" for k in people], "label": np.ravel(labels)})
    return written(
        path, sheet.assign(visit=np.take(["baseline", "6-months", "12-months"], visits)), np.ravel(severity)
    )


def run(cli, table, out, *options):
    done = cli("evaluate", table, "--out", out, "--repeats", 1, "--jobs", 1, *options)
    assert done.status == 0, done.err
    return pd.read_csv(out / "predictions.csv"), json.loads((out / "results.json").read_text())


def test_three_classes_need_no_option_and_each_class_and_pair_is_reported(cli, tmp_path):
    rows, results = run(cli, clinic(tmp_path / "t.csv"), tmp_path / "out")
    chances, found = rows[[f"probability_{name}" for name in STAGES]], results["methods"]["default"]
    assert rows["prediction"].tolist() == np.take(STAGES, chances.to_numpy().argmax(axis=1)).tolist()
    codes = rows["label"].map(STAGES.index)
    assert found["auc"]["value"] == pytest.approx(reference.roc_auc_score(codes, chances, multi_class="ovo"))
    assert found["balanced_accuracy"]["value"] == pytest.approx((rows["label"] == rows["prediction"]).mean())
    classes, pairs = (pd.read_csv(tmp_path / "out/tables" / f"{name}.csv") for name in ("classes", "pairs"))
    recalls = reference.recall_score(rows["label"], rows["prediction"], labels=STAGES, average=None)
    assert (classes["Class"].tolist(), classes["Sensitivity"].tolist()) == (STAGES, pytest.approx(recalls))
    assert pairs.loc[pairs["AUC"].idxmax(), ["Class", "Against"]].tolist() == ["HC", "AD"]
    assert results["verdict"]["tone"] == "good", results["verdict"]


def test_pooled_diagnoses_are_reported_apart(cli, tmp_path):
    table = clinic(tmp_path / "t.csv", 0.7)
    rows, _ = run(cli, table, tmp_path / "out", "--positive", "AD", "--positive", "MCI")
    rows = rows.merge(pd.read_csv(table)[["participant", "diagnosis"]])
    right = (rows["label"] == rows["prediction"]).groupby(rows["diagnosis"]).mean()
    shown = pd.read_csv(tmp_path / "out/tables/diagnoses.csv", index_col="Diagnosis")["Called rightly"]
    assert shown.to_dict() == pytest.approx(right.to_dict())
    assert shown["AD"] > shown["MCI"]


def test_a_number_is_predicted_with_its_errors(cli, tmp_path):
    table = clinic(tmp_path / "t.csv")
    rows, results = run(cli, table, tmp_path / "out", "--target", "mmse", "--figures", "svg")
    assert list(rows)[3:] == ["participant", "label", "prediction"]
    assert rows.sort_values("participant")["label"].tolist() == pd.read_csv(table)["mmse"].tolist()
    found, errors = results["methods"]["default"], (rows["label"] - rows["prediction"]).abs()
    assert found["r2"]["value"] == pytest.approx(reference.r2_score(rows["label"], rows["prediction"]))
    assert found["mae"]["value"] == pytest.approx(errors.mean())
    assert 0.4 < found["spearman"]["ci95"][0] < found["spearman"]["value"] < found["spearman"]["ci95"][1]
    assert 0.95 <= (errors <= results["prediction_margin95"] + 1e-9).mean() < 0.98
    assert (tmp_path / "out/figures/predicted.svg").exists()


@pytest.mark.parametrize(("target", "metric", "chance"), [(None, "auc", 0.5), ("mmse", "r2", 0)])
def test_handwriting_that_follows_nothing_gives_chance(tmp_path, target, metric, chance):
    found = [
        inktrace.evaluate(clinic(tmp_path / "t.csv", 0, seed), target=target, repeats=1, jobs=1)
        for seed in range(6)
    ]
    assert np.mean([each.metrics()[metric].value for each in found]) == pytest.approx(chance, abs=0.06)
    assert sum("do not show" in each.verdict.grade for each in found) >= 5


def test_the_papers_methods_say_that_they_take_two_classes(tmp_path):
    table = clinic(tmp_path / "t.csv")
    with pytest.raises(UsageError, match="'vote' predicts two classes"):
        inktrace.evaluate(table, methods="vote")
    with pytest.raises(UsageError, match="compares two classes"):
        inktrace.study("strokes", table, target="mmse")


def test_a_method_sees_no_outcome_and_only_the_covariates_that_it_names(tmp_path):
    @dataclass(kw_only=True)
    class Curious(inktrace.Method):
        asks: tuple = ()
        targets = ("number",)

        def covariates(self):
            return self.asks

        def fit(self, cohort):
            assert set(cohort.people) == {"label", *self.asks}
            return self

        def predict(self, cohort):
            assert set(cohort.samples) == {"participant", "visit", *self.asks}
            return np.arange(len(cohort))

    table = clinic(tmp_path / "t.csv")
    inktrace.evaluate(
        table, target="age", methods={"a": Curious(), "b": Curious(asks=("sex",))}, repeats=1, jobs=1
    )
    for outcome in ("mmse", "diagnosis"):
        with pytest.raises(UsageError, match="is an outcome"):
            inktrace.evaluate(table, target="age", methods=Curious(asks=(outcome,)), repeats=1, jobs=1)


def test_follow_ups_do_not_leak_into_a_study_of_who_will_convert(tmp_path):
    converts = np.tile(np.arange(80)[:, None] % 2, 3)
    table = follow_ups(tmp_path / "t.csv", converts, converts * [0, 1, 2])
    first, last = (inktrace.evaluate(table, visit=visit, repeats=2, jobs=1) for visit in (None, "12-months"))
    assert set(first.predictions["visit"]) == {"baseline"}
    assert first.metrics()["auc"].ci95[0] < 0.5 < 0.95 < last.metrics()["auc"].value
    assert "first visit" in first.summary()


def test_the_first_screen_counts_those_who_enter_a_class_only_at_a_follow_up(tmp_path):
    labels = [["HC"] * 3] * 12 + [["AD"] * 3] * 12 + [["MCI", "AD", "AD"], ["MCI", "MCI", "AD"]]
    table = follow_ups(tmp_path / "t.csv", labels, np.array(labels) == "AD")
    results = inktrace.evaluate(table, positive="AD", negative="HC", repeats=1, jobs=1)
    assert results.predictions["visit"].value_counts().to_dict() == {
        "baseline": 24,
        "6-months": 1,
        "12-months": 1,
    }
    assert "For 2 participants, the first usable visit is a follow-up." in results.visits_used


def test_with_a_label_for_each_visit_each_is_a_sample_and_a_person_stays_in_one_fold(cli, tmp_path):
    labels = (np.arange(60)[:, None] % 4 + np.arange(3) >= 3).astype(int)
    rows, results = run(cli, follow_ups(tmp_path / "t.csv", labels, 1.5 * labels), tmp_path / "out")
    by_visit = rows.pivot_table("label", "participant", "visit")[["baseline", "6-months", "12-months"]]
    assert by_visit.to_numpy().tolist() == labels.tolist()
    assert rows.groupby("participant")["fold"].nunique().eq(1).all()
    assert (results["participants"], results["samples"]) == (60, 180)
    assert results["methods"]["default"]["auc"]["value"] > 0.9


def test_ids_of_one_person_are_never_on_both_sides_whoever_made_the_splits(tmp_path):
    cohort = inktrace.load_cohort(clinic(tmp_path / "t.csv"))
    person = pd.Series(np.arange(90) // 2, cohort.people.index).astype(str)
    cohort = replace(cohort, people=cohort.people.assign(person=person, site=np.arange(90) % 4))
    for options in ({"repeats": 2}, {"group": "site"}):
        results = inktrace.evaluate(cohort, jobs=1, **options)
        assert results.predictions["participant"].nunique() == 90
        for split in results.evaluation.splits:
            assert not set(person[list(split.train)]) & set(person[list(split.test)])


def test_someone_without_data_has_an_empty_cell_and_is_counted_apart(tmp_path):
    cohort = inktrace.load_cohort(clinic(tmp_path / "t.csv"), positive="AD", negative="HC")
    absent = cohort.participants[0]
    cohort = cohort.keep_records(cohort.records["participant"] != absent)
    results = inktrace.evaluate(cohort, tmp_path / "out", repair=False, repeats=1, jobs=1)
    assert f"{absent},{cohort.labels[0]},,\n" in (tmp_path / "out/predictions.csv").read_text()
    assert results.to_json()["unscored"] == [absent]
    assert "1 participant had nothing to be scored on" in results.summary()


def test_results_display_briefly(tmp_path):
    results = inktrace.evaluate(clinic(tmp_path / "t.csv"), repeats=1, jobs=1)
    for shown in (results, results.evaluation, results.lead, results.cohort, results.audit):
        assert 20 < len(repr(shown)) < 4000
