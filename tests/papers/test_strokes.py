from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import only_in_order, shifted, stroke_cohort

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.evaluation import cross_validate
from inktrace.papers.strokes import study as strokes
from inktrace.papers.strokes.figures import pictures
from inktrace.papers.strokes.recurrent import Recurrent
from inktrace.papers.strokes.subtasks import with_subtasks
from inktrace.registry import method
from inktrace.workflows.simulate import simulated_cohort

HERE = Runner(jobs=1)


@pytest.fixture(autouse=True)
def tiny_networks(monkeypatch):
    small = {"hidden": 4, "max_epochs": 1, "epoch_windows": 16, "batch": 8}
    monkeypatch.setattr(strokes, "_network", lambda cell, **settings: method(cell, **settings | small))
    monkeypatch.setattr(strokes, "Ensemble", lambda rule, **settings: method(rule, trees=10, **settings))


@pytest.fixture
def fits(monkeypatch):
    done, fit = [], Recurrent.fit
    monkeypatch.setattr(Recurrent, "fit", lambda self, cohort: done.append(self) or fit(self, cohort))
    return done


def rows_of(study):
    return {table.name: table.rows for table in study.tables}


def test_the_full_grid_on_short_sequences_fits_each_cell_once_and_fills_every_table(fits):
    cohort = stroke_cohort(only_in_order, 12, age=np.arange(60, 72), sex=list("FFM") * 4)
    study = strokes.run(cohort, folds=2, seed=7, runner=HERE)
    assert len(fits) == 2 * 3 * (1 + 3)
    assert {fit.seed for fit in fits} == {7, 8}
    tables = rows_of(study)
    assert list(tables) == [
        "table-1",
        "table-4",
        "table-5",
        "table-6",
        "table-7",
        "defaults",
        "ablations",
        "stability",
    ]
    assert tables["table-1"].iloc[0].tolist() == ["this cohort", "patient", 6, "66.0 (3.7)", "", 4, 2]
    last = tables["table-4"].iloc[-1]
    assert last[["window", "stride", "paper's accuracy", "paper's specificity"]].tolist() == [
        80,
        5,
        "67.9 (24.1)",
        "20.0 (44.7)",
    ]
    own = study.evaluation.of("rnn-w80-s5").table()
    accuracy = 100 * (own["prediction"] == own["label"]).groupby(own["fold"]).mean()
    assert last["accuracy"] == f"{accuracy.mean():.1f} ({accuracy.std():.1f})"
    assert tables["table-7"].set_index("method").loc["ranking", "paper's accuracy"] == "80.18 (6.22)"
    assert len(tables["table-7"]) == 10
    assert study.evaluation.predictions.groupby("participant")["fold"].nunique().max() == 1
    assert "24 settings give the same windows" in " ".join(study.notes)
    assert [p.name for p in pictures(study) if p.render(dpi=20)] == [
        "comparison",
        "stability",
        "stability-terms",
        "training",
    ]


def test_the_study_keeps_the_papers_settings_and_shows_the_defaults_beside_them():
    def with_a_constant(rng, label, task):
        return np.c_[shifted(rng, label, task)[:5], np.full(5, rng.random())]

    cohort = stroke_cohort(with_a_constant, 12)
    study = strokes.run(cohort, quick=True, folds=2, runner=HERE)
    alone = {
        "gru-w60-s1": strokes._network("gru", standardise=True),
        "gru-default": strokes._network("gru"),
        "ranking": method("ranking", trees=10, recording_wide=True),
        "ranking-default": method("ranking", trees=10),
    }
    expected = cross_validate(cohort, alone, study.evaluation.splits, runner=HERE)
    scores = [expected.of(name).scores.tolist() for name in alone]
    assert [study.evaluation.of(name).scores.tolist() for name in alone] == scores
    assert scores[0] != scores[1]
    assert scores[2] != scores[3]
    table = next(table for table in study.tables if table.name == "defaults").values
    shown = table[table["method"].isin(["gru", "ranking"])]
    assert shown["AUC"].tolist() == [expected.metrics(name)["auc"].value for name in alone]


def test_settings_that_share_a_fit_would_have_given_the_same_one():
    cohort = stroke_cohort(only_in_order, 12)
    first, twin = (strokes._network("gru", window=w, stride=s).fit(cohort) for w, s in ((13, 1), (80, 5)))
    assert first.predict_proba(cohort).tolist() == twin.predict_proba(cohort).tolist()


def test_a_killed_run_resumes_and_the_window_is_chosen_on_training_people(tmp_path, fits):
    cohort, store = simulated_cohort(12, tasks=["sentence"]), FitStore(tmp_path)
    first = strokes.run(cohort, quick=True, folds=2, runner=HERE, store=store)
    assert len(fits) == 2 * (6 + 4)
    for lost in [path for path in tmp_path.iterdir() if "history" in path.read_text()][:3]:
        lost.unlink()
    second = strokes.run(cohort, quick=True, folds=2, runner=HERE, store=store)
    assert len(fits) == 20 + 3
    pd.testing.assert_frame_equal(first.evaluation.predictions, second.evaluation.predictions)
    details = first.evaluation.details
    for fold, chosen in enumerate(details["gru-chosen"]):
        assert chosen["best_score"] == max(
            details[name][fold]["best_score"] for name in ("gru-w60-s1", "gru-w80-s5")
        )
        own, source = (
            first.evaluation.of(name).table().query(f"fold == {fold}")
            for name in ("gru-chosen", chosen["fit_of"])
        )
        assert own["probability"].tolist() == source["probability"].tolist() != []
    assert "strokes cut at speed minima" in rows_of(first)["ablations"]["change"].tolist()


def test_one_row_a_task_gets_the_ensembles_and_says_why():
    cohort = stroke_cohort(shifted, 12)
    study = strokes.run(
        Cohort.from_features(cohort.people, cohort.records, cohort.feature_values()), folds=2, runner=HERE
    )
    assert rows_of(study)["table-7"]["method"].tolist() == ["vote", "weighted-vote", "ranking", "stacking"]
    assert "need sequences of strokes" in study.cautions[0]
    assert [picture.name for picture in pictures(study)] == ["comparison"]


def test_subtasks_are_added_to_the_papers_protocol_and_to_no_other():
    base = simulated_cohort(4, tasks=["sentence"])
    whole = base.recording(0)
    whole = replace(whole, pen_down=np.arange(len(whole)) // 50 % 2 == 0)
    unbroken = replace(whole, pen_down=np.ones(len(whole), bool))
    triples = [
        (who, f"T{number:02}", unbroken if (who, number) == (base.participants[1], 14) else whole)
        for who in base.participants
        for number in range(1, 26)
    ]
    cohort = Cohort.from_recordings(base.people, triples)
    wider, notes = with_subtasks(cohort)
    assert wider.tasks == [f"T{number:02}" for number in range(1, 35)]
    assert len(wider.records) == 4 * 34 - 3
    assert f"{base.participants[1]} T14" in notes[1]
    words = wider.subset(base.participants[:1]).only(f"T{number}" for number in range(26, 32))
    assert sum(len(words.recording(record)) for record in words.records.index) == len(whole)
    for other in (wider, cohort.only(cohort.tasks[:20]), base):
        assert with_subtasks(other) == (other, [])
