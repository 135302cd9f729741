import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from inktrace.evaluation import Evaluation, clinical, metrics
from inktrace.evaluation.comparisons import paired_difference


def predictions(labels, scores, repeats=1, method="m"):
    rows = pd.DataFrame(
        {"participant": [f"p{k}" for k in range(len(labels))], "label": labels, "probability": scores}
    )
    rows = rows.assign(
        method=method, fold=rows.index % 5, prediction=(rows["probability"] >= 0.5).astype(int)
    )
    return pd.concat([rows.assign(repeat=repeat) for repeat in range(repeats)], ignore_index=True)


def evaluation(rows):
    return Evaluation(rows, {name: [] for name in rows["method"].unique()}, {}, ())


def noisy(people=100, separation=1.0, seed=0):
    labels = np.arange(people) % 2
    return labels, stats.norm.cdf(np.random.default_rng(seed).normal(separation * (labels - 0.5)))


@given(st.integers(0, 10_000), st.integers(4, 60))
def test_weighted_metrics_match_scikit_learn_ties_included(seed, people):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, random.integers(2, size=people)]
    scores, weights = random.integers(11, size=len(labels)) / 10, random.random(len(labels)) + 0.01
    called, balanced = scores >= 0.5, weights / np.bincount(labels, weights)[labels]
    assert metrics.weighted_metrics(labels[None], scores[None], weights[None])[0] == pytest.approx(
        [
            reference.accuracy_score(labels, called, sample_weight=weights),
            reference.balanced_accuracy_score(labels, called, sample_weight=weights),
            reference.recall_score(labels, called, sample_weight=weights),
            reference.recall_score(labels, called, sample_weight=weights, pos_label=0),
            reference.roc_auc_score(labels, scores, sample_weight=weights),
            reference.brier_score_loss(labels, scores, sample_weight=balanced),
        ]
    )


def test_values_pool_each_repeat_and_the_spread_is_over_folds():
    rows = pd.concat([predictions(*noisy(seed=k)).assign(repeat=k) for k in range(3)])
    found = evaluation(rows).metrics("m")["auc"]
    by_repeat, by_fold = (
        [reference.roc_auc_score(part["label"], part["probability"]) for _, part in rows.groupby(keys)]
        for keys in ("repeat", ["repeat", "fold"])
    )
    assert (found.value, found.fold_mean, found.fold_sd) == pytest.approx(
        (np.mean(by_repeat), np.mean(by_fold), np.std(by_fold, ddof=1))
    )


def test_repeats_do_not_narrow_an_interval_and_more_people_do():
    def width(rows):
        return np.diff(evaluation(rows).metrics("m")["auc"].ci95)[0]

    once = width(predictions(*noisy()))
    assert width(predictions(*noisy(), repeats=20)) == pytest.approx(once, rel=0.02)
    assert width(predictions(*noisy(400))) == pytest.approx(once / 2, rel=0.2)


@pytest.mark.parametrize("right", [9, 15])
def test_the_interval_of_a_proportion_is_a_beta_posterior(right):
    scores = np.r_[np.full(right, 0.1), np.full(15 - right, 0.9), np.full(30, 0.8)]
    low, high = evaluation(predictions([0] * 15 + [1] * 30, scores)).metrics("m")["specificity"].ci95
    assert (low, high) == pytest.approx(
        stats.beta(0.8 * right + 0.25, 0.8 * (15 - right) + 0.25).ppf([0.025, 0.975]), abs=0.015
    )


def test_pairing_detects_a_gain_that_separate_intervals_would_hide():
    labels, scores = noisy(120)
    both = evaluation(
        pd.concat(
            [
                predictions(labels, scores),
                predictions(labels, np.clip(scores + 0.06 * labels, 0, 1), method="better"),
            ]
        )
    )
    assert both.metrics("better")["auc"].ci95[0] < both.metrics("m")["auc"].value
    gain = paired_difference(both, "better", both, "m")
    assert gain.ci95[0] > 0
    assert gain.p_value < 0.01
    assert paired_difference(both, "m", both, "m").p_value == 1


def test_clinical_quantities_from_known_rates():
    # Sensitivity 0.8 and specificity 0.9.
    rows = predictions([1] * 10 + [0] * 10, [0.9] * 8 + [0.1] * 2 + [0.9] + [0.1] * 9)
    values = clinical.predictive_values(evaluation(rows), "m", 0.1)
    assert (values["positive"][0], values["negative"][0]) == pytest.approx((0.08 / 0.17, 0.81 / 0.83))
    benefit, everyone = clinical.net_benefit(rows, 0.1, np.array([0.2]))
    assert (benefit[0], everyone[0]) == pytest.approx((0.08 - 0.09 / 4, 0.1 - 0.9 / 4))
    assert clinical.calibration(rows).to_numpy().ravel() == pytest.approx([0.1, 2 / 11, 0.9, 8 / 9])
    false_alarms, hits = clinical.roc_curve(rows)
    assert -np.trapezoid(hits, false_alarms) == pytest.approx(0.85)
