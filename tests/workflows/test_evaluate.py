import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from motions import table_cohort
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import inktrace
from inktrace.cohort import Cohort
from inktrace.errors import InktraceError, UsageError
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.registry import as_method
from inktrace.workflows.simulate import simulated_cohort

UCI = {"pattern": "{label}/{participant}.txt"}
DYSGRAPHIA = {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return inktrace.simulate(tmp_path_factory.mktemp("simulated") / "cohort", 24, 3.0, 0, ["loops", "spiral"])


def test_the_command_writes_results_that_agree_with_each_other(cli, folder, tmp_path):
    done = cli(
        "evaluate",
        folder,
        "--out",
        tmp_path,
        "--repeats",
        2,
        "--method",
        "default",
        "--method",
        "vote",
        "--figures",
        "svg",
        "--permutations",
        3,
        "--jobs",
        1,
    )
    assert done.status == 0, done.err
    predictions, results = (
        pd.read_csv(tmp_path / "predictions.csv"),
        json.loads((tmp_path / "results.json").read_text("utf-8")),
    )
    assert list(predictions) == [
        "method",
        "repeat",
        "fold",
        "participant",
        "label",
        "probability",
        "prediction",
    ]
    assert len(predictions) == 2 * 2 * 24
    assert (results["format"], results["simulated"], list(results["methods"])) == (
        1,
        True,
        ["default", "vote"],
    )
    for name, rows in predictions.groupby("method"):
        auc = np.mean(
            [roc_auc_score(part["label"], part["probability"]) for _, part in rows.groupby("repeat")]
        )
        found = results["methods"][name]["auc"]
        assert found["value"] == pytest.approx(auc)
        assert found["ci95"][0] <= found["value"] <= found["ci95"][1]
        assert f"{auc:.3f}" in done.out
    assert results["permutation_test"]["p_value"] == 0.25
    assert results["provenance"]["settings"] == {"folds": 5, "repeats": 2, "seed": 0, "repair": True}
    assert "demographics only" in results["baselines"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Simulated data" in page
    assert "Simulated data" in done.out
    assert not re.search(r"(src|href)=\"(?!data:|#)", page), "the report needs nothing but itself"
    figures = {path.stem for path in (tmp_path / "figures").glob("*.svg")}
    assert figures >= {"roc", "confusion", "calibration", "decision-curve", "tasks", "traces", "permutation"}
    assert {path.stem for path in (tmp_path / "tables").iterdir()} >= {
        "results",
        "subgroups",
        "predictive-values",
    }


def test_users_text_stays_text_in_the_report_and_in_spreadsheets(tmp_path):
    cohort = table_cohort(20, site=["<b>x</b>", "=1+1"] * 10)
    people = cohort.people.rename(index={"p000": "=HYPERLINK(1)"})
    records = cohort.records.replace({"p000": "=HYPERLINK(1)", "t0": "<script>$\\frac$</script>"})
    inktrace.evaluate(
        Cohort.from_features(people, records, cohort.feature_values(), name="<i>lab</i>"), tmp_path, repeats=1
    )
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search("<script|<b>x|<i>lab", page)
    assert "&lt;script&gt;" in page
    assert "'=HYPERLINK(1)" in (tmp_path / "predictions.csv").read_text("utf-8")


def test_the_verdict_follows_the_evidence():
    clear = inktrace.evaluate(table_cohort(80, effect=3), repeats=1).verdict
    assert (clear.grade, clear.tone) == ("The model separates the groups very well.", "careful")
    assert ("age", "not checked") in [(check.name, check.status) for check in clear.checks]
    assert "do not show" in inktrace.evaluate(table_cohort(80, effect=0), repeats=1).verdict.grade
    ages = np.r_[np.linspace(70, 85, 40), np.linspace(50, 72, 40)]
    assert inktrace.evaluate(table_cohort(80, effect=2, age=ages), repeats=1).verdict.tone == "bad"


def test_holding_out_sites_exposes_a_model_that_learned_the_site():
    cohort = table_cohort(80, tasks=1, columns=8, effect=0)
    sites = np.repeat(np.arange(8), 10)
    values = cohort.feature_values() + 3 * np.random.default_rng(0).normal(size=(8, 8))[sites]
    people = cohort.people.assign(site=sites.astype(str), label=sites % 2)
    cohort = Cohort.from_features(people, cohort.records, values)
    mixed, apart = (inktrace.evaluate(cohort, repeats=1, group=group) for group in (None, "site"))
    assert mixed.metrics()["auc"].value > 0.95
    assert apart.metrics()["auc"].value < 0.8
    assert mixed.verdict.tone == "bad"


def test_given_splits_are_followed(tmp_path):
    (tmp_path / "s.csv").write_text("repeat,fold,participant\n0,0,p000\n0,0,p039\n1,0,p001\n1,0,p038\n")
    results = inktrace.evaluate(table_cohort(), tmp_path / "out", splits=tmp_path / "s.csv")
    assert results.predictions[["repeat", "participant"]].to_numpy().tolist() == [
        [0, "p000"],
        [0, "p039"],
        [1, "p001"],
        [1, "p038"],
    ]


def test_a_feature_table_gives_the_predictions_of_its_recordings(folder, tmp_path):
    table = inktrace.features(folder, tmp_path / "features.csv")
    assert list(table)[:4] == ["participant", "task", "length_unit", "duration"]
    direct = inktrace.evaluate(folder, repeats=1).predictions
    again = inktrace.evaluate(tmp_path / "features.csv", labels=folder / "participants.csv", repeats=1)
    pd.testing.assert_frame_equal(again.predictions, direct, atol=1e-6)
    assert again.cohort.simulated


def test_stroke_features_of_one_file(cli, folder, tmp_path):
    done = cli(
        "features", next(folder.glob("*/loops.csv")), "--level", "stroke", "--out", tmp_path / "s.parquet"
    )
    table = pd.read_parquet(tmp_path / "s.parquet")
    assert (done.status, table.shape[1], set(table["length_unit"])) == (0, 3 + 31, {"mm"})
    assert table["segment"].tolist() == list(range(1, len(table) + 1))


def test_shortening_finds_the_short_task_that_suffices(tmp_path):
    cohort = table_cohort(60, tasks=4, effect=0)
    task = cohort.records["task"]
    values = cohort.feature_values().assign(duration=np.where(task == "t3", 600.0, 30.0))
    values["f1"] += 4 * task.isin(["t2", "t3"]) * cohort.labels[cohort.owners]
    results = inktrace.shorten(
        Cohort.from_features(cohort.people, cohort.records, values), tmp_path, repeats=1
    )
    first, *_, last = pd.read_csv(tmp_path / "tables" / "shortening.csv").to_numpy().tolist()
    assert (first[1], first[-1], last[1]) == (0.5, "t2 (100%)", 11.5)
    answer = results.study.summary[:3:2]
    assert answer[0].startswith("1 task of 4") and answer[1].endswith(": t2 (100%).")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index(answer[0]) < page.index('class="tiles"') and answer[0] in results.summary()
    assert results.metrics("1 task")["auc"].value > 0.9
    with pytest.raises(InktraceError, match="time_feature"):
        inktrace.shorten(cohort)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prevalence": 10}, "a share between 0 and 1"),
        ({"splits": "a.csv", "group": "site"}, "not both"),
        ({"methods": 3}, "not a method's name"),
        ({"methods": []}, "at least one method"),
    ],
)
def test_wrong_calls_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        inktrace.evaluate(table_cohort(), **settings)


def test_an_unusable_out_or_a_cohort_without_labels_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InktraceError, match="is a file"):
        inktrace.evaluate(table_cohort(), tmp_path / "file")
    assert (tmp_path / "file").read_text("utf-8") == "mine"
    with pytest.raises(InktraceError, match="has no diagnoses"):
        inktrace.evaluate(table_cohort().unlabelled())


def test_darwin_headlines_the_realigned_figure_and_marks_the_other(data):
    repaired, given = (
        inktrace.evaluate(data / "darwin.csv", repeats=2, repair=repair) for repair in (True, False)
    )
    assert 0.85 < repaired.metrics()["auc"].value < 0.92 < 0.95 < given.metrics()["auc"].value
    assert repaired.as_given.metrics("default")["auc"].value == given.metrics()["auc"].value
    assert re.search(r"realigned(.|\n)*inference(.|\n)*inflated", repaired.summary())
    assert "Not repaired" in given.summary()
    assert given.verdict.tone == "bad"


@pytest.mark.parametrize(
    ("name", "options", "floor"), [("uci-spiral", UCI, 0.92), ("dysgraphia", DYSGRAPHIA, 0.85)]
)
def test_real_recordings_beat_a_forest_and_give_chance_with_shuffled_labels(unpacked, name, options, floor):
    methods = {"default": "default", "forest": RandomForestClassifier(50, class_weight="balanced")}
    results = inktrace.evaluate(unpacked / name, methods=methods, repeats=2, jobs=1, **options)
    assert results.metrics()["auc"].value > floor
    assert results.metrics()["brier"].value < results.metrics("forest")["brier"].value
    assert results.verdict.tone == "bad", "both cohorts have a confound of acquisition"
    chance = []
    for seed in range(12):
        labels = np.random.default_rng(seed).permutation(results.cohort.labels)
        shuffled = replace(results.cohort, people=results.cohort.people.assign(label=labels))
        rows = cross_validate(
            shuffled, {"m": as_method("default")}, stratified_folds(shuffled, 5, 1)
        ).predictions.dropna()
        chance.append(roc_auc_score(rows["label"], rows["probability"]))
    assert np.mean(chance) == pytest.approx(0.5, abs=0.07)


def test_a_class_made_of_copies_is_refused_with_the_reason():
    cohort = simulated_cohort(12, tasks=["loops"])
    shared = cohort.recording(0)
    rows = zip(cohort.participants, cohort.labels, map(cohort.recording, range(12)), strict=True)
    copied = Cohort.from_recordings(
        cohort.people, [(who, "loops", shared if label else own) for who, label, own in rows]
    )
    with pytest.raises(InktraceError, match=r"leaves no one of a class(.|\n)*shared with someone else"):
        inktrace.evaluate(copied)
