"""What the commands say of a run is true of that run, and their remedies work."""

import shutil

import numpy as np
import pandas as pd
import pytest
from on_paper import write_study

import inktrace
from inktrace.audit.findings import Finding
from inktrace.errors import InktraceError, UsageError
from inktrace.evaluation.reporting import methods_text
from inktrace.methods.default import Default
from inktrace.model.card import Fault

QUICK = {"folds": 2, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wording") / "study"
    inktrace.simulate(folder, participants=12, tasks=["word"])
    return folder


@pytest.fixture
def table(tmp_path):
    """The patients are five years older, and have the lower MMSE."""
    rng, ill = np.random.default_rng(0), np.arange(60) % 2
    rows = pd.DataFrame(rng.normal(ill[:, None], size=(60, 3)), columns=["speed", "pressure", "air_time"])
    rows = rows.assign(ID=[f"S{n}" for n in range(60)], label=ill, age=rng.integers(60, 70, 60) + 5 * ill)
    rows.assign(mmse=rng.normal(28 - 6 * ill)).to_csv(tmp_path / "pilot.csv", index=False)
    return tmp_path / "pilot.csv"


def test_the_methods_name_what_this_run_used_and_nothing_else(folder, table, tmp_path):
    pen = ["sampled at 200 Hz", "filtered at 10 Hz"]
    runs = [
        (folder, {"add_features": "lognormal"}, [*pen, "30 more features"]),
        (folder, {}, pen),
        (write_study(tmp_path / "paper", 12), {}, ["picture", "random forest"]),
        (table, {}, ["table with 3 features", "AUC among people alike"]),
        (table, {"target": "mmse"}, ["table with 3 features", "partial correlation"]),
    ]
    phrases = {phrase for *_, said in runs for phrase in said}
    for path, options, said in runs:
        text = methods_text(inktrace.evaluate(path, **options, **QUICK))
        assert {phrase for phrase in phrases if phrase in text} == set(said)
        assert text.count("\n\n") == 2 and f"version {inktrace.__version__}" in text


@pytest.mark.parametrize("target", ["label", "three"])
@pytest.mark.parametrize("repeats", [1, 2])
def test_a_forest_is_named_just_where_one_is_fitted(table, target, repeats):
    rows = pd.read_csv(table).drop(columns="mmse")
    rows["label"] = rows["label"] if target == "label" else np.resize(["HC", "MCI", "AD"], len(rows))
    pd.concat(rows.assign(repeat=n + 1, speed=rows["speed"] + n) for n in range(repeats)).to_csv(
        table, index=False
    )
    cohort = inktrace.load_cohort(table)
    has_forest = getattr(Default().fit(cohort).learner_, "forest_", None) is not None
    assert has_forest == ("forest" in Default().summary_for(cohort)) == (repeats == 2 and target == "label")


def test_train_says_what_it_saved_and_that_it_uses_lognormals(cli, folder, tmp_path):
    out = tmp_path / "a.model"
    train = ("train", folder, "--out", out, "--folds", 2, "--repeats", 1, "--jobs", 1)
    first, second = cli(*train), cli(*train, "--add-features", "lognormal")
    assert f"Saved the model as {out}.\n" in first.err and "lognormal" not in first.out
    assert f"Saved the model as {out}, replacing" in second.err and "and lognormal features" in second.out
    assert "2 folds, 1 repeat:" in first.out and "`evaluate` (10 repeats" in first.out
    assert "default with lognormal features" in inktrace.predict(out, folder / "P0001").report()


def test_the_card_agrees_with_evaluate_at_the_same_repeats_and_names_the_confound(table, tmp_path):
    inktrace.train(table, tmp_path / "a.model", **QUICK)
    card = inktrace.load_model(tmp_path / "a.model").card
    assert (
        card.cross_validation.metrics["auc"].value == inktrace.evaluate(table, **QUICK).metrics()["auc"].value
    )
    assert "In the training data, the patients were older than the controls" in " ".join(card.cautions())


def test_a_confound_is_told_the_right_way_round(table):
    def told(cohort, variable):
        return Fault.of(Finding("confound", "serious", "", evidence={"variable": variable}), cohort).what

    cohort, by_mmse = inktrace.load_cohort(table), inktrace.load_cohort(table, target="mmse")
    swapped = cohort.relabelled(1 - cohort.people["label"])
    unrelated = cohort.relabelled(pd.Series(np.arange(60) // 2 % 2, cohort.people.index))
    assert told(swapped, "age") == "the controls were older than the patients"
    assert told(unrelated, "age") == "the patients and the controls differed in age"
    assert told(by_mmse, "age") == "people with low mmse were older than people with high mmse"
    assert told(cohort, "sampling interval").endswith("differed in their equipment")


@pytest.mark.parametrize(
    ("flag", "value", "said"),
    [
        ("--add-features", "log-normal", "--add-features should be 'lognormal', not 'log-normal'."),
        ("--time-unit", "sec", "--time-unit should be 's', 'ms', 'us' or 'ns', not 'sec'."),
        ("--rate", "0.5", "--rate should be greater than or equal to 1, not 0.5."),
        ("--features", "log-normal", "give --add-features 'lognormal'."),
    ],
)
def test_a_wrong_value_names_the_flag_and_the_choices(cli, folder, tmp_path, flag, value, said):
    finished = cli("train", folder, flag, value, "--out", tmp_path / "a.model")
    assert finished.status == 2 and finished.err.endswith(f"{said}\n") and finished.err.count("\n") == 1


def test_a_wrong_value_is_named_as_it_was_given(table, tmp_path):
    with pytest.raises(UsageError, match="`rate_hz` should be"):
        inktrace.load_cohort(table, rate_hz=0)
    with pytest.raises(InktraceError, match=r"^pilot: has no pen recordings"):
        inktrace.load_cohort(table, add_features="lognormal")
    (tmp_path / "cohort.toml").write_text("add_features = ['log']")
    with pytest.raises(InktraceError, match=r"- add_features should be 'lognormal', not 'log'\.$"):
        inktrace.load_cohort(tmp_path)


def test_plot_offers_the_repeats_and_draws_the_one_chosen(cli, folder, tmp_path):
    (person := tmp_path / "study/A").mkdir(parents=True)
    for repeat in (1, 2):
        shutil.copy(folder / f"P000{repeat}/word.csv", person / f"word.repeat-{repeat}.csv")
    plot = ("plot", person.parent, "--level", "lognormal", "--out", tmp_path / "a.svg")
    for wrong in ((), ("--visit", 2), ("--repeat", 3)):
        assert "Choose with --repeat from '1', '2'." in cli(*plot, *wrong).err
    chosen = inktrace.plot(person.parent, level="lognormal", repeat=2)
    alone = inktrace.plot(folder / "P0002/word.csv", level="lognormal")
    assert "repeat 2" in chosen.get_suptitle()
    np.testing.assert_array_equal(*(each.axes[0].lines[0].get_xydata() for each in (chosen, alone)))
