"""The two studies' pages: each figure agrees with the others, and fits a phone, a desktop and A4."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from drawings import tiny  # noqa: F401
from page_faults import page_faults, small_print  # noqa: F401
from planted import shifted, stroke_cohort
from station.conftest import browser  # noqa: F401

import inktrace
from inktrace.evaluation import Evaluation
from inktrace.evaluation.predictions import Predictions
from inktrace.evaluation.wording import number
from inktrace.papers.strokes import study as strokes
from inktrace.papers.strokes.summary import NETWORKS, summary
from inktrace.workflows.simulate import simulated_cohort

pytestmark = pytest.mark.usefixtures("small_print")


def checked_page(folder, browser):  # noqa: F811
    """A function from a selector to its text."""
    html = (folder / "report.html").read_text("utf-8")
    assert page_faults(browser, html) == []
    page = BeautifulSoup(html, "html.parser")
    assert not re.search(r"-0(\.0+)?(?![\d.])", page.body.get_text(" "))
    assert html.index("A quick run") < html.index('class="tiles"')
    return lambda selector: " ".join(page.select_one(selector).get_text(" ").split())


def test_the_spiral_page_counts_what_it_used_and_has_one_sensitivity(tiny, tmp_path, browser):  # noqa: F811
    cohort = simulated_cohort(12, tasks=["spiral", "loops"])
    results = inktrace.study("spiral", cohort, tmp_path, quick=True, jobs=1, **tiny)
    text = checked_page(tmp_path, browser)
    assert "Not part of this study 0 participants 12 recordings Analysed 12 participants 12 rec" in text(
        ".flow"
    )
    assert "6 patients and 6 controls, 1 task; 2 random samplings" in text("p.soft")
    assert "on 1 task. Only each person's first recording" in (tmp_path / "methods.txt").read_text()
    sensitivity = number("sensitivity", results.lead.values["sensitivity"])
    assert f"Sensitivity {sensitivity}" in text(".tiles")
    assert re.findall(r"[\d.]+%", text("#figure-confusion"))[3] == sensitivity
    assert results.study.tables[0].rows["sensitivity"][0].startswith(sensitivity[:-1])


def test_the_stroke_page_has_one_sensitivity_however_uneven_the_folds(tmp_path, browser, monkeypatch):  # noqa: F811
    monkeypatch.setattr(strokes, "QUICK_TRAINING", {"hidden": 4, "max_epochs": 1, "epoch_windows": 16})
    cohort = stroke_cohort(lambda rng, label, task: shifted(rng, rng.random() * label / 4, task), 14)
    results = inktrace.study("strokes", cohort, tmp_path, quick=True, folds=2, jobs=1)
    text = checked_page(tmp_path, browser)
    table = next(each.rows for each in results.study.tables if each.name == "table-7").set_index("method")
    assert f"Sensitivity {table.loc['ranking', 'sensitivity'].split()[0]}%" in text(".tiles")
    assert table.loc["ranking", "AUC"] in text("#figure-comparison")


@pytest.mark.parametrize(
    ("good", "quick", "answer"),
    [
        (["ranking"], False, "As in the paper, the ensemble clearly beats all three"),
        (["ranking"], True, "A quick run cannot tell"),
        (["ranking", "gru-w60-s1"], False, "The ensemble clearly beats the RNN and LSTM, but not"),
        (["gru-w60-s1"], True, "Unlike in the paper, the ensemble clearly loses to the GRU."),
        ([], False, "These data show no clear difference"),
    ],
)
def test_the_stroke_studys_answer_follows_the_paired_intervals(good, quick, answer):
    cohort = stroke_cohort(shifted, 30)
    right, guess = (
        Predictions.of_samples(cohort, scores) for scores in (1.0 * cohort.labels, np.full(30, 0.5))
    )
    names = "ranking", "ranking-default", "gru-default", *NETWORKS
    evaluation = Evaluation({name: right if name in good else guess for name in names})
    assert summary(evaluation, quick)[0].startswith(answer)
