import numpy as np
import pytest
from planted import noise, shifted, stroke_cohort

from inktrace.cohort import Cohort
from inktrace.errors import InktraceError
from inktrace.registry import method
from inktrace.report.evaluation_figures import task_weights
from inktrace.report.strokes_attention import attention_picture
from inktrace.statistics.ranks import auc
from inktrace.workflows.simulate import simulated_cohort


def one_telling_stroke(rng, label, task):
    """Only the fourth stroke of task a differs. It is marked in both classes. Task c is often missing."""
    strokes = noise(rng, label, task)
    if task == "a":
        strokes[3, :2] = (4 * label - 2, 5)
    return None if task == "c" and rng.random() < 0.5 else strokes


def as_table(cohort):
    return Cohort.from_features(cohort.people, cohort.records, cohort.feature_values())


@pytest.fixture(scope="module")
def fitted():
    return method("attention", members=2).fit(stroke_cohort(one_telling_stroke, 80, "abc"))


@pytest.fixture(scope="module")
def unseen():
    return stroke_cohort(one_telling_stroke, 60, "abc", seed=1)


def test_it_weighs_the_task_and_the_moment_where_the_signal_was_planted(fitted, unseen):
    assert auc(unseen.labels, fitted.predict_proba(unseen)) > 0.97
    explanation = fitted.explain(unseen)
    heaviest = explanation.loc[explanation.groupby("participant")["weight"].idxmax()]
    assert ((heaviest["task"] == "a") & (heaviest["segment"] == 4)).mean() > 0.9
    assert fitted.details()["task_weights"]["a"] > 0.6


def test_the_explanation_adds_up_to_the_prediction(fitted, unseen):
    explanation = fitted.explain(unseen)
    totals = explanation.groupby("participant", sort=False)[["weight", "contribution"]].sum()
    probabilities = fitted.predict_proba(unseen)
    np.testing.assert_allclose(totals["weight"], 1, atol=1e-5)
    np.testing.assert_allclose(totals["contribution"], np.log(probabilities / (1 - probabilities)), atol=1e-5)
    assert explanation["record"].tolist() == unseen.strokes().index.tolist()


def test_a_prediction_is_the_same_alone_as_in_a_padded_batch(fitted, unseen):
    from inktrace.methods.networks.training import restored
    from inktrace.methods.segments import Segments

    (batch,) = fitted._examples(Segments.of(unseen, unseen.strokes())).validation(np.arange(len(unseen)))
    logits = []
    for weights in fitted.weights_:
        with restored(fitted._network, weights) as network:
            logits.append(network(batch).numpy())
    alone = [fitted.predict_proba(unseen.subset([who]))[0] for who in unseen.participants[:8]]
    assert alone == fitted.predict_proba(unseen)[:8].tolist()
    np.testing.assert_allclose(1 / (1 + np.exp(-np.mean(logits, axis=0)[:8])), alone, atol=1e-6)


@pytest.mark.parametrize(("strokes_of", "expected", "within"), [(shifted, 1, 0.03), (noise, 0.5, 0.11)])
def test_runs_on_one_row_a_task(strokes_of, expected, within):
    train, test = as_table(stroke_cohort(strokes_of, 60)), as_table(stroke_cohort(strokes_of, 300, seed=1))
    scores = method("attention", members=1).fit(train).predict_proba(test)
    assert auc(test.labels, scores) == pytest.approx(expected, abs=within)


@pytest.mark.parametrize(("convert", "panels"), [(lambda cohort: cohort, 6), (as_table, 2)])
def test_the_pictures_show_the_weights(convert, panels):
    cohort = convert(simulated_cohort(8, tasks=["word", "loops"]))
    model, who = method("attention", members=1, max_epochs=1).fit(cohort), cohort.participants[0]
    explanation = model.explain(cohort)
    picture = attention_picture(explanation, cohort, who)
    expected = explanation[explanation["participant"] == who].groupby("task")["weight"].sum()
    assert [bar.get_width() for bar in picture.figure.axes[0].patches] == pytest.approx(
        sorted(expected)[::-1]
    )
    assert len(picture.figure.axes) == panels
    overview = task_weights([model.details()], {})
    assert sum(row.value for row in overview.rows) == pytest.approx(1)
    assert picture.render(dpi=30)[:4] == overview.render(dpi=30)[:4] == b"\x89PNG"
    with pytest.raises(InktraceError, match="nobody has no record"):
        attention_picture(explanation, cohort, "nobody")
