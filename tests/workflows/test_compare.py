"""Methods beside their peers: the figures, a user's own cohorts and methods, and missing data."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from planted import TARGETS, feature_cohort
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

import inktrace
from inktrace.cohort import suite
from inktrace.errors import InktraceError, UsageError
from inktrace.methods.peers import PEERS, Peer
from inktrace.workflows import compare

QUICK = {"folds": 2, "repeats": 1, "jobs": 1}


@dataclass(kw_only=True)
class Backwards(inktrace.Method):
    def fit(self, cohort):
        return self

    def predict_proba(self, cohort):
        means = cohort.feature_values()["f0"].groupby(cohort.sample_of).mean().to_numpy()
        return 1 / (1 + np.exp(means))


@pytest.fixture(scope="module", autouse=True)
def two_peers():
    """tests/methods/test_peers.py has each of the five."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compare, "PEERS", {name: PEERS[name] for name in ("SVM", "boosting", "MiniRocket")})
        yield


@pytest.fixture(scope="module")
def cohorts():
    return {kind: feature_cohort(TARGETS[kind], 40, effect=2.0) for kind in ("binary", "number")}


@pytest.fixture(scope="module")
def found(cohorts, tmp_path_factory):
    out = tmp_path_factory.mktemp("compared")
    return inktrace.compare([Backwards(), GaussianNB()], out, cohorts=cohorts, **QUICK), out


def test_every_method_is_tested_on_the_splits_that_evaluate_draws(found, cohorts):
    comparison, _ = found
    alone = inktrace.evaluate(cohorts["binary"], methods=GaussianNB(), **QUICK)
    assert comparison.evaluations["binary"].splits == alone.evaluation.splits
    assert comparison.scores.loc["binary", "GaussianNB"] == alone.metrics()["auc"].value
    for name, rows in comparison.evaluations["binary"].predictions.groupby("method"):
        assert comparison.scores.loc["binary", name] == pytest.approx(
            roc_auc_score(rows.label, rows.probability)
        )


def test_ranks_gaps_and_shares_of_error(found):
    comparison, out = found
    scores, table = comparison.scores, pd.read_csv(out / "tables/standings.csv", index_col="Method")
    assert comparison.peers == ("SVM", "boosting")
    assert table.loc["Backwards", ["Targets", "Mean rank"]].tolist() == [1, 5]
    assert (table["Mean rank"] * table["Targets"]).sum() == pytest.approx(15 + 6)
    best = np.maximum(scores["SVM"], scores["boosting"])
    assert table.loc["default", "Worst gap"] == pytest.approx(min(scores["default"] - best))
    assert table.loc["default", "Share of error"] == pytest.approx(
        np.mean((1 - scores["default"]) / (1 - best))
    )
    details = pd.read_csv(out / "tables/scores.csv").set_index(["Target", "Method"])
    assert details.loc[("binary", "Backwards"), "Gap to the best peer high"] < 0
    fewer = comparison.only(["default"], ["number"]).standings.values
    assert sorted(fewer["Mean rank"]) == [1, 2, 3]
    stored = json.loads((out / "comparison.json").read_text("utf-8"))["targets"]["number"]
    assert stored["methods"]["default"]["r2"]["value"] == scores.loc["number", "default"]


def test_a_method_is_left_out_of_what_it_cannot_take_and_that_is_said(found, cohorts):
    comparison, _ = found
    assert np.isnan(comparison.scores.loc["number", "GaussianNB"])
    assert "GaussianNB is left out of number" in comparison.summary()
    with pytest.raises(UsageError, match=r"(?s)takes none of these targets.*Give a regressor"):
        inktrace.compare(GaussianNB(), cohorts=cohorts["number"])


def test_a_rerun_reuses_the_fits(found, cohorts, monkeypatch):
    comparison, out = found
    monkeypatch.setattr(Peer, "_learn", None)
    again = inktrace.compare([Backwards(), GaussianNB()], out, cohorts=cohorts, **QUICK)
    pd.testing.assert_frame_equal(again.scores, comparison.scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": {"SVM": GaussianNB()}}, "'SVM' is a method that every comparison has"),
        ({"suite": "darvin"}, "no target 'darvin'. Choose from: darwin"),
        ({"target": "age"}, "'target' says how to read your own cohorts"),
        ({"cohorts": ["a.csv", "a.csv"]}, "Two cohorts have the same name"),
        ({"cohorts": []}, "at least one cohort"),
    ],
)
def test_wrong_calls(arguments, message):
    with pytest.raises(UsageError, match=message):
        inktrace.compare(**arguments)


def test_missing_data_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("INKTRACE_DATA", raising=False)
    with pytest.raises(InktraceError, match=r"(?s)not part of inktrace.*zham-spirals.*INKTRACE_DATA"):
        inktrace.compare()
    with pytest.raises(InktraceError, match=r"(?s)lacks the suite's data.*darwin\.csv"):
        inktrace.compare(data=tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=["air_time1", "air_time2"])
    table.assign(ID=range(20), **{"class": ["P", "H"] * 10}).to_csv(tmp_path / "darwin.csv", index=False)
    with pytest.raises(InktraceError, match="chula-drawings, for moca"):
        inktrace.compare(data=tmp_path, suite=["darwin", "moca"])
    out = tmp_path.with_name("some")
    done = cli("compare", "--data", tmp_path, "--out", out, "--folds", "2", "--repeats", "1", "--jobs", "1")
    assert done.status == 0 and "darwin (AUC)" in done.out
    assert "Not run" in done.out and "dysgraphia, for dysgraphia and age" in done.out


def test_the_suite_reads_its_real_data(data):
    cohorts, notes = suite.load_suite(data, None)
    sizes = {name: len(cohort) for name, cohort in cohorts.items()}
    assert not notes and list(sizes) == list(suite.TARGETS)
    assert [sizes[name] for name in ("darwin", "uci", "age", "moca", "zham")] == [174, 77, 120, 100, 28]
    assert [name for name, each in cohorts.items() if each.target.kind == "number"] == ["moca", "age"]
