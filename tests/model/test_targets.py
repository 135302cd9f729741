"""Training and scoring for several classes, a number and follow-ups. All tables are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error, r2_score, roc_auc_score

import inktrace
from inktrace.cohort import Target
from inktrace.errors import InktraceError
from inktrace.model.labels import encoded
from inktrace.model.thresholds import too_close

QUICK = {"repeats": 1, "jobs": 1}
STAGES = ["HC", "MCI", "AD"]
FEATURES = ["mean_speed", "air_time", "pressure_mean", "total_time", "mean_jerk", "stroke_length"]


def study(count, seed):
    random, stage = np.random.default_rng(seed), np.arange(count) % 3
    severity = stage + random.normal(0, 0.3, count)
    table = pd.DataFrame(10 + severity[:, None] + random.normal(size=(count, 6)), columns=FEATURES)
    table.insert(0, "participant", [f"{chr(65 + seed % 25)}{number:03}" for number in range(count)])
    mmse = np.clip(np.round(29.5 - 4 * severity), 0, 30)
    return table.assign(diagnosis=np.take(STAGES, stage), mmse=mmse, age=random.integers(60, 85, count))


@pytest.fixture
def saved(tmp_path):
    def save(table, name="new.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    study(120, 0).to_csv(folder / "study.csv", index=False)
    asked = {
        "classes": {},
        "number": {"target": "mmse"},
        "pooled": {"positive": ["MCI", "AD"]},
        "pair": {"positive": "AD", "negative": "HC"},
    }
    for name, options in asked.items():
        inktrace.train(folder / "study.csv", folder / f"{name}.model", **options, **QUICK)
    return {name: inktrace.load_model(folder / f"{name}.model") for name in asked}


def test_several_classes_are_validated_as_scikit_learn_would(models, saved, tmp_path):
    new = study(90, 1).sample(frac=1, random_state=0)
    found = inktrace.predict(models["classes"], saved(new), tmp_path / "scores.csv")
    table = pd.read_csv(tmp_path / "scores.csv")
    chances = table[[f"probability_{name}" for name in STAGES]].to_numpy()
    assert table["label"].tolist() == new["diagnosis"].tolist()
    assert table["prediction"].tolist() == np.take(STAGES, chances.argmax(axis=1)).tolist()
    metrics, codes = found.validation.metrics, table["label"].map(STAGES.index)
    assert metrics["auc"].value == pytest.approx(roc_auc_score(codes, chances, multi_class="ovo"))
    assert metrics["balanced_accuracy"].value == pytest.approx(
        balanced_accuracy_score(table["label"], table["prediction"])
    )
    assert metrics["auc"].value > 0.85
    assert "External validation on 30 HC, 30 MCI and 30 AD" in found.summary()
    assert table["reason"].str.contains("too close").fillna(False).tolist() == too_close(chances).tolist()
    assert all(text in models["classes"].summary() for text in ("Sensitivity, MCI", "AUC, MCI against AD"))


def test_the_two_likeliest_classes_can_be_too_close_to_call():
    chances = np.array([[0.44, 0.3, 0.26], [0.46, 0.3, 0.24], [0.02, 0.48, 0.5], [np.nan] * 3])
    assert too_close(chances).tolist() == [True, False, True, False]


def test_a_number_is_validated_as_scikit_learn_would(models, saved):
    new = study(600, 1)
    found = inktrace.predict(models["number"], saved(new))
    table, metrics = found.table, found.validation.metrics
    assert list(table)[:4] == ["participant", "prediction", "prediction_low", "prediction_high"]
    assert table["label"].tolist() == new["mmse"].tolist()
    assert metrics["mae"].value == pytest.approx(mean_absolute_error(new["mmse"], table["prediction"]))
    assert 0.6 < metrics["r2"].value == pytest.approx(r2_score(new["mmse"], table["prediction"]))
    within = table["label"].between(table["prediction_low"], table["prediction_high"]).mean()
    assert found.validation.coverage == within
    assert table["prediction_high"].max() == 30
    assert found.model.card.reference_group == "controls"


def test_prediction_intervals_hold_95_in_100_new_people_over_many_studies(saved):
    new = inktrace.load_cohort(saved(study(600, 0)), target="mmse")
    shares = []
    for seed in range(1, 16):
        table = inktrace.train(saved(study(60, seed)), target="mmse", **QUICK).score(new).table
        shares.append(
            np.mean((table["prediction_low"] <= new.labels) & (new.labels <= table["prediction_high"]))
        )
    assert np.mean(shares) == pytest.approx(0.95, abs=0.025)


def test_a_number_is_read_from_its_column_whatever_few_values_it_has(models, saved):
    new = study(30, 1).assign(mmse=lambda t: t["diagnosis"].map({"HC": "29", "MCI": "25", "AD": "21"}))
    new.loc[:1, "mmse"] = ["", "-999"]
    found = inktrace.predict(models["number"], saved(new.rename(columns={"mmse": "MMSE"})))
    assert found.validation.sizes == [28] and found.table["prediction"].notna().all()
    assert "2 (B000, B001: -999)" in found.summary()
    renamed = saved(new.rename(columns={"mmse": "folstein"}))
    assert inktrace.predict(models["number"], renamed).validation is None
    assert inktrace.predict(models["number"], renamed, target="folstein").validation.sizes == [28]


@pytest.mark.parametrize(
    ("name", "words", "sizes"),
    [
        ("classes", ["control", "mci", "Alzheimer"], [10, 10, 10]),
        ("classes", ["AD", "AD", "MCI"], [0, 10, 20]),
        ("classes", ["HC", "PD", "AD"], [10, 0, 10]),
        ("pooled", STAGES, [10, 20]),
        ("pooled", ["HC", "HC", "MCI"], [20, 10]),
        ("pooled", ["HC", "PD", "AD"], [10, 10]),
        ("pooled", ["0", "1", "1"], [10, 20]),
        ("pair", STAGES, [10, 10]),
        ("pair", ["HC", "Unknown", "AD"], [10, 10]),
        ("pair", ["HC", "HC", "PD"], None),
        ("pair", ["AD", "AD", "AD"], None),
    ],
)
def test_new_labels_are_read_by_the_models_classes(models, saved, name, words, sizes):
    found = inktrace.predict(models[name], saved(study(30, 1).assign(diagnosis=words * 10)))
    assert (found.validation and found.validation.sizes) == sizes
    assert found.table["prediction"].count() == 30
    assert ("Not validated" in found.summary()) == (
        "PD" in words or "Unknown" in words or (name == "pair" and "MCI" in words)
    )


def test_the_user_can_say_which_new_labels_are_the_two_classes(models, saved):
    new = saved(study(30, 1).assign(diagnosis=["g1", "g1", "g2"] * 10))
    assert "--positive" in inktrace.predict(models["pair"], new).summary()
    assert inktrace.predict(models["pair"], new, positive="g2").validation.sizes == [20, 10]
    loaded = inktrace.load_cohort(saved(study(30, 1)))
    assert inktrace.predict(models["pooled"], loaded).validation.sizes == [10, 20]
    assert inktrace.predict(models["number"], loaded).validation.sizes == [30]


@pytest.mark.parametrize(("control", "patient"), [("1", "0"), ("1", "2"), ("g1", "g2")])
def test_the_new_cohorts_own_settings_say_which_label_means_patient(
    models, saved, tmp_path, control, patient
):
    new = study(30, 1).query("diagnosis != 'MCI'")
    truth = (new["diagnosis"] == "AD").astype(int).tolist()
    table = saved(new.assign(diagnosis=np.take([control, patient], truth)))
    assert patient == "0" or "label" not in inktrace.predict(models["pair"], table).table
    (tmp_path / "cohort.toml").write_text(f"positive = '{patient}'\nnegative = '{control}'")
    for source in (tmp_path, inktrace.load_cohort(tmp_path)):
        assert inktrace.predict(models["pair"], source).table["label"].tolist() == truth


@pytest.mark.parametrize("name", ["pair", "number"])
def test_new_people_are_read_once_and_scored_whatever_their_labels(models, saved, monkeypatch, name):
    from inktrace.cohort import loading

    new, reads, read = study(30, 1), [], loading.load_cohort
    monkeypatch.setattr(loading, "load_cohort", lambda *a, **k: reads.append(a) or read(*a, **k))
    tables = (new, new.drop(columns=["diagnosis", "mmse"]))
    labelled, bare = (inktrace.predict(models[name], saved(table)) for table in tables)
    assert len(reads) == 2 and labelled.validation and not bare.validation
    torn = inktrace.predict(models[name], saved(new.assign(dx=np.roll(new["diagnosis"], 1))))
    assert name == "number" or "disagree" in torn.summary()
    assert labelled.scores.values.tolist() == bare.scores.values.tolist() == torn.scores.values.tolist()


def test_a_class_that_is_called_0_is_not_taken_for_the_controls():
    reversed_codes = Target.of_classes(("1", "0"))
    assert encoded(pd.Series(["0", "1", "HC"]), reversed_codes).fillna(-1).tolist() == [1, 0, -1]
    assert encoded(pd.Series(["HC", "AD"]), Target()).tolist() == [0, 1]
    assert encoded(pd.Series(["HC", "MCI", "AD"]), Target()).fillna(-1).tolist() == [0, -1, -1]


@pytest.mark.parametrize("name", ["classes", "number", "pooled"])
def test_training_people_are_named_and_left_out_of_a_validation(models, saved, name):
    new, old = study(45, 1), study(120, 0)
    again = old[:6].assign(participant=[f"Z{number}" for number in range(6)])
    found = inktrace.predict(models[name], saved(pd.concat([again, new])))
    assert found.in_training == tuple(again["participant"]) and "6 (Z0, Z1" in found.summary()
    assert found.validation == inktrace.predict(models[name], saved(new)).validation
    assert found.table["in_training"].sum() == 6 and found.external
    less_one = inktrace.predict(models[name], saved(old[1:]))
    assert less_one.validation is None and "the people that the model was trained on" in less_one.summary()


def test_another_id_of_a_training_person_is_left_out_too(models, saved):
    new = inktrace.load_cohort(saved(pd.concat([study(120, 0)[:1], study(30, 1)])))
    people = new.people.assign(person=pd.Series("one", ["A000", "B007"]))
    assert inktrace.predict(models["classes"], replace(new, people=people)).in_training == ("A000", "B007")


def follow_ups(seed, converts):
    """Rows in no order of time. Only at 12 months does the handwriting tell the diagnosis."""
    last = study(60, seed).assign(visit="12-months")
    first = last.assign(visit="baseline", diagnosis="HC" if converts else last["diagnosis"])
    first[FEATURES] = np.random.default_rng(seed + 9).normal(10, 1, (60, 6))
    return pd.concat([last, first]).drop(columns="mmse")


def test_visits_are_never_averaged(models, saved):
    model = models["pooled"]
    found = inktrace.predict(model, saved(follow_ups(1, converts=False)))
    assert found.table["visit"].tolist() == ["baseline", "12-months"] * 60
    for visit, asked in (("baseline", None), ("12-months", "12-months")):
        rows = found.table[found.table["visit"] == visit]
        auc = inktrace.predict(model, saved(follow_ups(1, False)), visit=asked).validation.metrics["auc"]
        assert auc.value == pytest.approx(roc_auc_score(rows["label"], rows["probability"]))
    each = inktrace.predict(model, saved(follow_ups(1, converts=True)))
    assert each.table["label"].sum() == 40
    assert each.validation.people == 60 < sum(each.validation.sizes)
    assert each.validation.metrics["auc"].value == pytest.approx(
        roc_auc_score(each.table["label"], each.table["probability"])
    )


def test_training_takes_the_first_visit_and_knows_the_later_ones(saved):
    rows = follow_ups(1, converts=False)
    model = inktrace.train(saved(rows), **QUICK)
    assert "first visit" in model.summary() and "not clearly better than chance" in model.summary()
    later = inktrace.predict(model, saved(rows[rows["visit"] == "12-months"]))
    assert later.validation is None and len(later.in_training) == 60
    assert (
        inktrace.train(saved(rows), visit="12-months", **QUICK).card.cross_validation.metrics["auc"].value
        > 0.8
    )


def test_visits_in_no_plain_order_are_scored_but_have_no_latest(models, saved, tmp_path):
    path = saved(follow_ups(1, False).replace({"baseline": "home", "12-months": "clinic"}))
    found = inktrace.predict(models["pooled"], path)
    assert found.validation is None and "--visit-order" in found.summary() and len(found.table) == 120
    with pytest.raises(InktraceError, match="visit_order"):
        inktrace.predict(models["pooled"], path, tmp_path / "page.html", participant="B000")
    page = inktrace.predict(models["pooled"], path, participant="B000", visit_order="home,clinic").report()
    assert "Latest of 2 visits (clinic)" in page


@pytest.mark.parametrize("name", ["classes", "number", "pooled"])
def test_no_score_is_an_empty_cell_and_a_code_is_a_gap(models, saved, name, tmp_path):
    new = study(3, 1).drop(columns=["diagnosis", "mmse"])
    new.loc[0, FEATURES], new.loc[1, "air_time"] = -999, -999
    coded = inktrace.predict(models[name], saved(new), tmp_path / "scores.csv").table
    pd.testing.assert_frame_equal(
        coded, inktrace.predict(models[name], saved(new.replace(-999, np.nan))).table
    )
    cells = (tmp_path / "scores.csv").read_text().splitlines()[1].split(",")
    assert set(cells[1:-2]) == {""} and cells[-2:] == ["true", "no task can be scored"]


def test_a_probability_of_one_half_is_a_score(saved):
    from sklearn.dummy import DummyClassifier

    model = inktrace.train(
        saved(study(30, 0)), None, DummyClassifier(), positive="AD", negative="HC", **QUICK
    )
    row = inktrace.predict(model, saved(study(1, 1))).table.iloc[0]
    assert (row["probability"], row["prediction"]) == (0.5, 1) and "too close" in row["reason"]


def test_a_table_gives_the_models_columns_whatever_would_be_guessed(saved):
    names = {"mean_jerk": "grip", "total_time": "zeta, raw"}
    old, new = (study(*size).rename(columns=names) for size in ((60, 0), (30, 1)))
    assert "grip" not in inktrace.load_cohort(saved(new)).feature_values()
    stated = ["grip", "zeta*", "mean_speed", "air_time"]
    model = inktrace.train(saved(old, "old.csv"), features=stated, **QUICK)
    expected = model.score(inktrace.load_cohort(saved(new), features=stated)).table
    found = inktrace.predict(model, saved(new))
    pd.testing.assert_frame_equal(found.scores.table, expected)
    assert found.validation.sizes == [10, 10, 10]
    shouted = inktrace.predict(model, saved(new.rename(columns=str.upper)))
    pd.testing.assert_frame_equal(shouted.table, found.table)
    with pytest.raises(InktraceError, match="lacks columns that the model was trained on: grip"):
        inktrace.predict(model, saved(new.drop(columns="grip")))


@pytest.mark.parametrize(("estimator", "target"), [(LogisticRegression(), None), (Ridge(), "mmse")])
def test_a_scikit_learn_estimator_is_saved_for_each_kind(saved, tmp_path, estimator, target):
    model = inktrace.train(saved(study(60, 0), "old.csv"), tmp_path / "m", estimator, target=target, **QUICK)
    before, after = (inktrace.predict(each, saved(study(9, 1))).table for each in (model, tmp_path / "m"))
    pd.testing.assert_frame_equal(before, after)


def test_sensitivity_is_for_two_classes(cli, saved, tmp_path):
    finished = cli("train", saved(study(30, 0)), "--out", tmp_path / "m", "--sensitivity", 0.9)
    assert finished.status == 2 and "--sensitivity is for two classes" in finished.err


def test_the_card_says_what_failed_and_what_was_not_checked(saved):
    table = study(60, 0).assign(age=lambda t: t["age"] + 20 * (t["diagnosis"] == "AD"))
    card = inktrace.train(saved(table), **QUICK).card
    assert (card.checks["age"], card.checks["sex"]) == ("failed", "not checked")
    failed, unmade = card.cautions()[-2:]
    assert "failed: age" in failed and "Not checked in the training data: sex, education" in unmade
    assert "A00" not in card.model_dump_json()


def test_neither_command_replaces_an_input_or_a_file_of_the_users(cli, saved, tmp_path):
    table, mine, model = saved(study(30, 0)), tmp_path / "mine.csv", tmp_path / "m"
    train, predict = ("train", table, "--repeats", 1, "--jobs", 1), ("predict", model, table)
    assert [cli(*train, "--out", model).status for _ in range(2)] == [0, 0]
    for command in (train, predict):
        mine.write_text("notes")
        before = table.read_bytes()
        assert cli(*command, "--out", table, "--force").status == 2 and table.read_bytes() == before
        assert cli(*command, "--out", mine).status == 2 and mine.read_text() == "notes"
        assert cli(*command, "--out", mine, "--force").status == 0 and mine.read_bytes() != b"notes"


def test_objects_display_briefly(models, saved):
    found = inktrace.predict(models["classes"], saved(study(300, 1)))
    assert repr(found.model) == "<Model default of the diagnosis, trained on study: 40 HC, 40 MCI and 40 AD>"
    for each in (found, found.model, found.scores):
        assert len(repr(each)) < 200 and len(each._repr_html_()) < 5000


def test_a_model_of_0_1_0_knows_copies_of_its_training_data_and_claims_no_more(models, saved):
    old = replace(models["pooled"], sketch=None)
    found = inktrace.predict(old, saved(pd.concat([study(120, 0)[:9], study(300, 1)])))
    assert found.in_training == tuple(f"A00{number}" for number in range(9))
    assert "External" not in found.summary() and "checked only in part" in found.summary()
    linear = inktrace.train(saved(study(30, 0)), None, LogisticRegression(), **QUICK)
    summary = inktrace.predict(replace(linear, sketch=None), saved(study(30, 1))).summary()
    assert "External" not in summary and "Overlap with the training cohort was not checked" in summary
