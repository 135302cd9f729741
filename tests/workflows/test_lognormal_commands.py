"""Lognormal strokes and their features through the commands."""

import shutil

import numpy as np
import pandas as pd
import pytest
from on_paper import write_study
from tablets import recorded, slower

import inktrace
from inktrace.errors import InktraceError
from inktrace.extraction import RECORDING_FEATURES
from inktrace.extraction.lognormal_summaries import LOGNORMAL_FEATURES
from inktrace.workflows.simulate import simulated_cohort

QUICK = {"folds": 2, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lognormal") / "study"
    inktrace.simulate(folder, participants=16, tasks=["word"])
    return folder


@pytest.fixture(scope="module")
def cohort(folder):
    return inktrace.load_cohort(folder, add_features="lognormal")


def test_a_row_for_each_stroke(cli, folder, tmp_path):
    path = folder / "P0001/word.csv"
    assert cli("features", path, "--level", "lognormal", "--out", tmp_path / "a.csv").status == 0
    table, lines = pd.read_csv(tmp_path / "a.csv"), inktrace.lognormals(inktrace.read(path))
    assert {"participant", "task"} < set(table) and table["line"].dtype == int
    assert table["line"].tolist() == [line.line for line in lines for _ in line.strokes]
    written = table[["t0", "D", "mu", "sigma", "theta_start", "theta_end"]]
    np.testing.assert_allclose(written, np.concatenate([line.strokes for line in lines]))


def test_rows_name_their_visits():
    table = inktrace.features(simulated_cohort(4, tasks=["word"], visits=2), level="lognormal")
    assert len(table.groupby(["participant", "visit"])) == 8


def test_a_recording_of_dots_has_no_rows_and_says_why(caplog):
    caplog.set_level("INFO", "inktrace")
    t = np.arange(40) / 100
    dots = inktrace.Recording(t, t, t**2, np.arange(40) % 10 < 3, source="dots")
    assert inktrace.features(dots, level="lognormal").empty
    assert "4 of 4 lines have no rows" in caplog.text and "No line could be fitted in dots" in caplog.text
    with pytest.raises(InktraceError, match="dots: has no line to decompose"):
        inktrace.plot(dots, level="lognormal")


def test_the_family_is_there_only_on_request(cohort, folder):
    plain = inktrace.load_cohort(folder)
    assert tuple(plain.feature_values()) == RECORDING_FEATURES
    table = inktrace.features(plain, add_features="lognormal", jobs=1)
    assert table[list(LOGNORMAL_FEATURES)].iloc[3].to_dict() == inktrace.lognormal_features(
        plain.recording(3)
    )
    assert tuple(plain.feature_values()) == RECORDING_FEATURES
    assert plain.digest() != cohort.digest()


def test_a_saved_model_computes_them_for_new_people(cohort, folder, tmp_path):
    trained = inktrace.train(cohort, tmp_path / "a.model", **QUICK)
    model, new = inktrace.load_model(tmp_path / "a.model"), simulated_cohort(4, seed=5, tasks=["word"])
    assert "lognormal_snr" in model.reference.names_
    scores = model.score(new)
    assert scores.cohort.feature_values()["lognormal_snr"].notna().all()
    np.testing.assert_allclose(scores.values, trained.method.predict_proba(new.with_families(["lognormal"])))
    lesser = model.score(recorded(new, slower(6)))
    assert "rate" in lesser.models[0].lacking and np.isfinite(lesser.values).all()
    assert lesser.cohort.feature_values()["lognormal_snr"].isna().all()


def test_describe_compares_the_groups_on_them(cohort, tmp_path):
    inktrace.describe(cohort, tmp_path / "out", jobs=1)
    assert "lognormal_rate" in set(pd.read_csv(tmp_path / "out/tables/differences.csv")["feature"])


def test_pictures_and_tables_are_refused_and_pictures_beside_recordings_are_skipped(folder, tmp_path):
    drawings, table = write_study(tmp_path / "paper", 4), tmp_path / "table.csv"
    inktrace.features(folder, table, jobs=1)
    for path in (drawings, table):
        with pytest.raises(InktraceError, match="need the pen's movement in time"):
            inktrace.features(path, level="lognormal")
        with pytest.raises(InktraceError, match="has no pen recordings"):
            inktrace.load_cohort(path, add_features="lognormal")
    with pytest.raises(InktraceError, match="is a picture"):
        inktrace.plot(drawings / "P00/spiral.png", level="lognormal")
    for who in ("P00", "P01"):
        shutil.copy(folder / "P0001/word.csv", drawings / who)
    assert set(inktrace.features(drawings, level="lognormal")["task"]) == {"word"}
    mixed = inktrace.features(drawings, add_features="lognormal")
    assert (mixed["lognormal_count"].notna() == (mixed["task"] == "word")).all()


def test_the_plot_rebuilds_the_ink(cli, folder, tmp_path):
    recording = inktrace.read(folder / "P0001/word.csv")
    figure = inktrace.plot(recording, level="lognormal")
    count = inktrace.lognormal_features(recording)["lognormal_count"]
    assert f"{count:.0f} lognormal strokes" in figure.get_suptitle()
    ink, rebuilt = (line.get_xydata() for line in figure.axes[0].lines)
    apart = np.nanmin(np.linalg.norm(ink[:, None] - rebuilt[~np.isnan(rebuilt[:, 0])], axis=2), axis=0)
    assert apart.max() < 0.02 * np.ptp(recording.x)
    late = cli(
        "plot", folder / "P0001/word.csv", "--level", "lognormal", "--start", 99, "--out", tmp_path / "a.png"
    )
    assert late.status and "Give an earlier --start" in late.err
