"""Pictures through every command, alone and beside recordings."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawings import tiny  # noqa: F401
from on_paper import drawn, rescaled, shaded, through_jpeg, write_study
from page_faults import page_faults
from PIL import Image
from station.conftest import browser  # noqa: F401

import inktrace
from inktrace.errors import InktraceError
from inktrace.images.shape import DIRECTIONS, GRID, NAMES
from inktrace.model.overlap import training_people
from inktrace.model.tree import Packer, unpack
from inktrace.report.participant import participant_report

QUICK = {"folds": 2, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("paper") / "study", 24)


@pytest.fixture(scope="module")
def cohort(folder):
    return inktrace.load_cohort(folder)


@pytest.fixture(scope="module")
def model(cohort, folder):
    inktrace.train(cohort, out=folder.parent / "a.model", **QUICK)
    return inktrace.load_model(folder.parent / "a.model")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed") / "study"
    inktrace.simulate(folder, participants=16, tasks=["word"])
    people = inktrace.load_cohort(folder).people["label"]
    drawings = write_study(folder.parent / "paper", 32)
    for number, (who, label) in enumerate(people.items()):
        shutil.copy(drawings / f"P{2 * number + label:02}" / "spiral.png", folder / who)
    return folder


def test_init_features_plot_and_convert(cohort, folder, tmp_path):
    summary = inktrace.init(shutil.copytree(folder, tmp_path / "copy")).summary()
    assert "24 pictures" in summary and "24 PNG; 200 by 200 pixels" in summary
    table = inktrace.features(cohort, jobs=1)
    assert list(table.columns[3:]) == list(NAMES) and table.notna().all(axis=None)
    one = inktrace.features(folder / "P03" / "spiral.png", jobs=1)
    assert one[list(NAMES)].iloc[0].tolist() == table[list(NAMES)].iloc[3].tolist()
    assert len(inktrace.plot(cohort, participant="P03").axes) == 2
    plain = inktrace.convert(cohort.subset(["P00", "P01"]), tmp_path / "plain")
    assert (plain / "P01/spiral.png").read_bytes() == (folder / "P01/spiral.png").read_bytes()


def test_init_finds_a_layout_of_photographs(folder, tmp_path):
    for number in range(6):
        (group := tmp_path / ("healthy", "patient")[number % 2]).mkdir(exist_ok=True)
        Image.open(folder / f"P{number:02}/spiral.png").save(group / f"S{number}_clock.JPG")
    Image.open(tmp_path / "patient/S5_clock.JPG").save(tmp_path / "patient/S7_clock.png")
    found = inktrace.init(tmp_path).cohort
    assert (found.tasks, found.labels.sum(), found.pictures.sum()) == (["clock"], 4, 7)


def test_evaluate_finds_the_tremor_and_writes_a_report(cohort, tmp_path):
    results = inktrace.evaluate(cohort, out=tmp_path, **QUICK)
    assert results.lead.estimates["auc"].value > 0.95
    assert "spiral" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("target", ["score", "stage"])
def test_other_targets_are_learned_saved_and_predicted(cohort, folder, target, tmp_path):
    other = replace(inktrace.load_cohort(folder, target=target), contents=cohort.contents)
    inktrace.train(other, out=tmp_path / "a.model", **QUICK)
    values = inktrace.load_model(tmp_path / "a.model").score(other).values
    if target == "score":
        assert np.corrcoef(values, other.labels)[0, 1] > 0.8
    else:
        assert values.sum(axis=1) == pytest.approx(1)


def test_describe_finds_the_wobble(cohort, tmp_path):
    inktrace.describe(cohort, tmp_path, jobs=1)
    table = pd.read_csv(tmp_path / "tables/differences.csv").set_index("feature")
    assert (
        table.loc["ink_wobble_medium", "effect_low"] > 1 and table.loc["ink_wobble_medium", "q_value"] < 0.01
    )


def test_a_model_scores_new_pictures_and_knows_resaved_old_ones(model, folder, tmp_path):
    new = write_study(tmp_path / "new", 6, seed=1)
    drawn().save(new / "P04/spiral.png")
    rescaled(Image.open(folder / "P07/spiral.png"), 1.5).save(new / "P05/spiral.png")
    scores = model.score(inktrace.load_cohort(new))
    assert (scores.values[:4] > 0.5).tolist() == [False, True, False, True] and np.isnan(scores.values[4])
    assert scores.notes[0] == "Not scored, as no ink was found in these pictures: P04/spiral."
    assert training_people(model, scores.cohort)[0] == ["P05"]
    assert "Takes: pictures of spiral" in model.summary()


def test_a_page_of_pictures_marks_departures_and_fits(model, tmp_path, browser):  # noqa: F811
    new = inktrace.load_cohort(write_study(tmp_path / "new", 2))
    usual = {"spiral": np.full((2, DIRECTIONS * GRID**2), 0.01)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model.reference, "layouts_", usual)
        page = inktrace.predict(model, new.subset(new.participants[:1])).report()
    assert "stroke-dasharray" in page and "stroke:#f5b183" in page
    assert page_faults(browser, page) == []


def test_a_task_that_was_learned_from_pictures_is_not_scored_from_recordings(model, tmp_path):
    inktrace.simulate(tmp_path / "pen", participants=2, tasks=["spiral"])
    with pytest.raises(InktraceError, match="from pictures and they are recordings here"):
        model.score(inktrace.load_cohort(tmp_path / "pen"))


def test_a_method_for_the_pen_says_that_it_takes_no_pictures(cohort):
    for name in ("signal", "vote"):
        with pytest.raises(InktraceError, match="pictures"):
            inktrace.evaluate(cohort, methods=name, **QUICK)


def test_the_audit_names_copies_blanks_and_a_label_that_follows_the_camera(folder, tmp_path):
    study, random = shutil.copytree(folder, tmp_path / "study"), np.random.default_rng(0)
    for number in range(1, 24, 2):
        path, tags = study / f"P{number:02}/spiral.png", Image.Exif()
        tags[272] = "Phone"
        shaded(rescaled(Image.open(path), 1.5), random).save(path.with_suffix(".jpg"), exif=tags)
        path.unlink()
    through_jpeg(rescaled(Image.open(study / "P01/spiral.jpg"), 0.7)).save(study / "P00/spiral.png")
    drawn().save(study / "P02/spiral.png")
    audit = inktrace.check(study, jobs=1)
    by_code = {finding.code: finding.participants for finding in audit.findings}
    assert (by_code["duplicate"], by_code["quality"]) == (("P00", "P01"), ("P02",))
    assert set(audit.excluded) == {"P00", "P01", "P02"}
    named = {finding.evidence.get("variable") for finding in audit.findings if finding.severity == "serious"}
    assert named >= {"picture size", "picture compression", "camera", "background brightness"}
    assert {check.name: check.status for check in audit.checks}["equipment"] == "failed"
    review = inktrace.review(audit.as_given, jobs=1)
    assert set(review.table["participant"][:3]) == set(audit.excluded) and review.table["doubtful"].sum() == 3
    assert review.report().count('"picture": "/9j/') == 24


def test_a_sound_study_has_no_fault_and_does_not_claim_to_know_its_people(cohort):
    audit = inktrace.check(cohort, jobs=1)
    assert [finding.evidence["variable"] for finding in audit.findings] == ["score"]
    assert {check.name: check.status for check in audit.checks}["independent people"] == "not checked"


def test_damaged_pictures_are_named_together(tmp_path):
    write_study(tmp_path, 3)
    for who in ("P00", "P02"):
        (tmp_path / who / "spiral.png").write_text("not a picture")
    with pytest.raises(InktraceError, match=r"(?s)2 files.*P00/spiral.png.*P02/spiral.png"):
        inktrace.check(tmp_path, jobs=1)


def test_pictures_beside_recordings(mixed, tmp_path):
    both = inktrace.load_cohort(mixed)
    table = both.feature_values()
    assert (table["duration"].isna() == both.pictures).all() and (
        table["ink_length"].notna() == both.pictures
    ).all()
    alone = inktrace.load_cohort(mixed, ignore=["*.png"]).feature_values()
    np.testing.assert_array_equal(table.loc[~both.pictures, alone.columns], alone)
    inktrace.train(both, out=tmp_path / "a.model", **QUICK)
    model = inktrace.load_model(tmp_path / "a.model")
    for task in both.tasks:
        assert np.isfinite(model.score(both.only([task])).values).all()
    for who in both.participants[1:]:
        (shutil.copytree(mixed / who, tmp_path / "new" / who) / "spiral.png").unlink()
    shutil.copytree(mixed / both.participants[0], tmp_path / "new" / both.participants[0])
    some = inktrace.load_cohort(tmp_path / "new", picture_tasks="spiral").subset(both.participants[:2])
    assert some.pictures.sum() == 1 and not inktrace.load_cohort(tmp_path / "new").pictures.any()
    assert participant_report(model, model.score(some)).count("The lines that were found") == 1
    assert len(inktrace.review(both, jobs=1).table) == 32
    assert np.isfinite(inktrace.method("signal").fit(both).predict_proba(both)).all()


def test_previews_and_figures_do_not_join_a_cohort(mixed, tmp_path):
    study = shutil.copytree(mixed, tmp_path / "study")
    (study / "figures").mkdir()
    for path in study.glob("*/spiral.png"):
        path.rename(path.with_name("word.png"))
    drawn().save(study / "figures/roc.png")
    found = inktrace.load_cohort(study)
    inktrace.plot(study, study / "figures/word.png", participant=found.participants[0])
    assert found.tasks == ["word"] and not found.pictures.any() and "roc.png" in "".join(found.notes)
    (tables := tmp_path / "tables").mkdir()
    shutil.copytree(study / "figures", tables / "figures")
    inktrace.features(found.subset(found.participants[:4]), tables / "features.csv", jobs=1)
    assert inktrace.load_cohort(tables, labelled=False).kind == "features"


@pytest.mark.parametrize("name", ["spiral", "fusion"])
def test_the_networks_serve_pictures(cohort, name, tiny):  # noqa: F811
    some = cohort.subset(cohort.participants[:12])
    fitted = inktrace.method(name, **tiny).fit(some)
    images = fitted.experts_["spiral"] if name == "fusion" else fitted
    assert [(expert.task, expert.view) for expert in images.experts_] == [("spiral", "raw")]
    assert np.corrcoef(fitted.predict_proba(some), some.labels)[0, 1] > 0.5


def test_fusion_measures_a_training_drawing_against_other_people_only(cohort, tiny):  # noqa: F811
    some, new = cohort.subset(cohort.participants[:12]), cohort.subset(cohort.participants[12:16])
    fitted = inktrace.method("fusion", **tiny).fit(some)
    expert = fitted.experts_["outliers"]
    rows = expert._described(some, "spiral")[0].astype(float)
    assert expert.means_["spiral"] == pytest.approx(rows.mean(axis=0), abs=1e-4)
    distances = [np.square(row - np.delete(rows, k, 0).mean(axis=0)).sum() for k, row in enumerate(rows)]
    assert expert.scores_.knots_[0, 0, [0, -1]] == pytest.approx([min(distances), max(distances)], rel=1e-3)
    packer = Packer()
    opened = unpack(packer.pack(fitted), packer.blobs.__getitem__)
    assert opened.predict_proba(new).tolist() == fitted.predict_proba(new).tolist()
    assert np.isnan(expert.predict_proba(new.keep_records([True, True, True, False]))).tolist() == [
        0,
        0,
        0,
        1,
    ]
