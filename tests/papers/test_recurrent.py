from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from planted import noise, only_in_order, shifted, stroke_cohort
from sklearn.metrics import f1_score, log_loss

from inktrace.cohort import Cohort
from inktrace.errors import InktraceError, UsageError
from inktrace.methods.networks import training
from inktrace.registry import method
from inktrace.statistics.ranks import auc

CELLS = ["rnn", "lstm", "gru"]
SMALL = {"hidden": 16, "learning_rate": 0.01, "max_epochs": 10, "epoch_windows": 256, "device": "cpu"}


def held_out_auc(cell, strokes_of, **settings):
    fitted = method(cell, **SMALL | settings).fit(stroke_cohort(strokes_of, 80))
    test = stroke_cohort(strokes_of, 300, seed=1)
    return auc(test.labels, fitted.predict_proba(test.unlabelled()))


def long_or_short(rng, label, task):
    return rng.normal(size=(rng.choice([1, 5, 700]), 3))


@pytest.mark.parametrize("cell", CELLS)
def test_learns_a_signal_that_lies_only_in_the_order_of_strokes(cell):
    assert held_out_auc(cell, only_in_order) > 0.95
    assert held_out_auc(cell, only_in_order, shuffle=True) == pytest.approx(0.5, abs=0.11)


@pytest.mark.parametrize("cell", CELLS)
def test_stays_at_chance_with_no_effect(cell):
    assert held_out_auc(cell, noise) == pytest.approx(0.5, abs=0.11)


def test_standardising_the_window_hides_a_difference_in_level():
    assert held_out_auc("gru", shifted, standardise=True) == pytest.approx(0.5, abs=0.11)
    assert held_out_auc("gru", shifted) > 0.95


def test_the_task_embedding_lets_tasks_mean_opposite_things():
    def opposed(rng, label, task):
        return noise(rng, label, task) + (label != (task == "a"))

    assert held_out_auc("gru", opposed) > 0.95
    assert held_out_auc("gru", opposed, embedding=0) == pytest.approx(0.5, abs=0.11)


def test_demographics_reach_the_head_unless_turned_off():
    train, test = (stroke_cohort(noise, 100, seed=seed, age=60 + np.arange(100) % 2 * 20) for seed in (0, 1))
    scores = [method("gru", **SMALL, demographics=on).fit(train).predict_proba(test) for on in (True, False)]
    assert auc(test.labels, scores[0]) > 0.9 > 0.7 > auc(test.labels, scores[1])


@pytest.mark.parametrize("cell", CELLS)
def test_a_prediction_does_not_change_with_padding_or_with_its_batch(cell):
    cohort = stroke_cohort(noise, 12)
    fitted = method(cell, **SMALL | {"max_epochs": 1}).fit(cohort)
    together = fitted.predict_proba(cohort)
    assert [fitted.predict_proba(cohort.subset([who]))[0] for who in cohort.participants] == together.tolist()
    apart = [fitted.predict_proba(cohort.only([task])) for task in cohort.tasks]
    np.testing.assert_allclose(np.mean(apart, axis=0), together, atol=1e-6)
    fitted.window = 500
    assert fitted.predict_proba(cohort).tolist() == together.tolist()


def test_windows_are_averaged_within_a_task_and_then_over_tasks():
    cohort = stroke_cohort(noise, 12)
    fitted = method("gru", **SMALL | {"max_epochs": 1}, window=4).fit(cohort)
    person, means = cohort.subset(["p0"]), []
    for record, task in person.records["task"].items():
        strokes = person.strokes().loc[record].to_numpy()
        windows = iter(np.lib.stride_tricks.sliding_window_view(strokes, (4, 3))[:, 0])
        alone = stroke_cohort(lambda *_, windows=windows: next(windows), len(strokes) - 3, [task])
        means.append(fitted.predict_proba(alone).mean())
    assert fitted.predict_proba(person)[0] == pytest.approx(np.mean(means), abs=1e-6)


def test_a_fit_depends_on_its_seed_alone_and_leaves_pytorch_as_it_was():
    cohort, threads = stroke_cohort(long_or_short, 12), torch.get_num_threads()
    scores = []
    for seed, outer in ((3, 1), (3, 2), (4, 1)):
        torch.set_num_threads(outer)
        state = torch.manual_seed(outer).get_state()
        scores.append(
            method("lstm", **SMALL | {"max_epochs": 1}, seed=seed).fit(cohort).predict_proba(cohort).tolist()
        )
        assert torch.get_num_threads() == outer
        assert torch.equal(torch.get_rng_state(), state)
    torch.set_num_threads(threads)
    assert scores[0] == scores[1] != scores[2]


def test_a_plateau_halves_the_rate_and_then_stops_training(monkeypatch):
    monkeypatch.setattr(training, "_validation_scores", lambda *_: (0.5, 0.7))
    settings = {"learning_rate": 3e-6, "max_epochs": 50, "patience": 14, "epoch_windows": 128}
    details = method("rnn", **SMALL | settings).fit(stroke_cohort(noise, 12)).details()
    history = details["history"]
    assert history["epoch"] == [check / 2 for check in range(1, 30)]
    assert history["learning_rate"] == [3e-6] * 12 + [1.5e-6] * 11 + [1e-6] * 6
    assert (details["steps"], details["best_epoch"]) == (29, 0.5)
    assert min(history["gradient_norm"]) > 0
    assert history["update_size"][0] > history["update_size"][-1] > 0


def test_the_kept_weights_are_those_of_the_best_check():
    cohort = stroke_cohort(noise, 30)
    longer = method("gru", **SMALL, monitor="loss").fit(cohort)
    best, losses = longer.details()["best_epoch"], longer.details()["history"]["validation_loss"]
    assert best == (np.argmin(losses) + 1) / 2 < 5
    shorter = replace(longer, max_epochs=int(np.ceil(best))).fit(cohort)
    assert shorter.predict_proba(cohort).tolist() == longer.predict_proba(cohort).tolist()


def test_validation_weighs_classes_and_then_participants_equally():
    owners, labels = np.array([0, 0, 0, 1, 2, 2]), np.array([1, 1, 0])
    logits, weights = np.array([2.0, -1, 1, -3, 0.5, -2]), [1 / 6, 1 / 6, 1 / 6, 1 / 2, 1 / 2, 1 / 2]
    f1 = f1_score(labels[owners], logits >= 0, sample_weight=weights)
    loss = log_loss(labels[owners], 1 / (1 + np.exp(-logits)), sample_weight=weights)
    assert training._validation_scores(logits, owners, labels) == pytest.approx((f1, loss))


def test_class_weights_keep_an_uneven_cohort_from_pulling_probabilities_its_way():
    cohort = stroke_cohort(lambda *_: np.ones((2, 1)), 100, label=np.arange(100) % 5 == 0)
    fitted = method("gru", **SMALL, monitor="loss").fit(cohort)
    assert np.mean(fitted.details()["history"]["training_loss"][-4:]) == pytest.approx(np.log(2), abs=0.03)


def test_an_epoch_is_bounded_however_long_the_recordings_are():
    assert (
        method("rnn", **SMALL | {"max_epochs": 2}).fit(stroke_cohort(long_or_short, 12)).details()["steps"]
        == 8
    )


@pytest.mark.parametrize("name", ["gru", "attention", "vote", "stacking"])
def test_a_task_of_one_class_is_not_learned_and_no_usable_record_means_even_odds(name):
    cohort = stroke_cohort(
        lambda rng, label, task: noise(rng, label, task) if label or task == "a" else None, 12
    )
    fitted = method(name, **({"max_epochs": 1, "hidden": 4} if name in ("gru", "attention") else {})).fit(
        cohort
    )
    assert fitted.predict_proba(cohort).tolist() == fitted.predict_proba(cohort.only(["a"])).tolist()
    assert np.isnan(fitted.predict_proba(cohort.only(["b"]))).tolist() == [True] * 12
    assert np.isnan(fitted.predict_proba(cohort.only([]))).tolist() == [True] * 12
    with pytest.raises(InktraceError, match="no task was done by two training participants of each class"):
        fitted.fresh(0).fit(cohort.only(["b"]))
    with pytest.raises(InktraceError, match=r"lacks features that the model was fitted on:\n  - f1\n  - f2"):
        fitted.predict_proba(stroke_cohort(lambda *_: np.ones((2, 1)), 2))


def test_one_row_a_task_is_refused_with_the_remedy():
    cohort = stroke_cohort(noise, 12)
    table = Cohort.from_features(cohort.people, cohort.records, pd.DataFrame(cohort.feature_values()))
    with pytest.raises(InktraceError, match=r"one row for each task, and lstm needs sequences.*use vote"):
        method("lstm").check(table)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 0}, "window must be a whole number from 2 to 2000, not 0"),
        ({"hidden": 12.5}, "hidden must be a whole number"),
        ({"dropout": float("nan")}, "dropout must be a number from 0 to 0.95"),
        ({"stride": 61}, "would skip strokes"),
        ({"activation": "gelu"}, "Choose from: tanh, relu"),
        ({"activation": "relu"}, "Only the rnn"),
        ({"device": "tpu"}, "Choose from: auto, cpu, cuda"),
        ({"precision": "half"}, "Choose from: auto, full, mixed"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(UsageError, match=message):
        method("gru", **settings).fit(stroke_cohort(noise, 12))


def test_auto_takes_a_gpu_when_there_is_one_and_cuda_insists(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr("inktrace.methods.networks.training._gpu_fault", lambda: "")
    assert [method("gru", device=name).uses_gpu() for name in ("auto", "cpu", "cuda")] == [True, False, True]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert not method("gru").uses_gpu()
    with pytest.raises(InktraceError, match=r"no CUDA GPU.*device='cpu'"):
        method("gru", device="cuda").fit(stroke_cohort(noise, 12))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("cell", CELLS)
def test_learns_on_a_gpu(cell):
    assert held_out_auc(cell, only_in_order, device="cuda") > 0.95
