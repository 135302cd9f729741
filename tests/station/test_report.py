"""The participant's report, as a browser shows and prints it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from page_faults import page_faults
from wrong_drawings import along

import inktrace
from inktrace import Cohort
from inktrace.cohort import Target
from inktrace.cohort.contents import Held
from inktrace.files import write_atomically
from inktrace.io.writing import plain_recording
from inktrace.model.card import Fault
from inktrace.report.participant import percent
from inktrace.workflows.simulate import simulated_cohort

TASKS = ["T01", "loops", "spiral", "word", "lines"]


@pytest.fixture(scope="module")
def training():
    return simulated_cohort(40, 2, tasks=TASKS, rate_hz=100)


@pytest.fixture(scope="module")
def model(training):
    return inktrace.train(training, repeats=1, jobs=1)


@pytest.fixture
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def visits_of(cohort, code, slowness, first=1, mouse=()):
    """A control who writes more slowly at each visit."""
    control = cohort.subset(cohort.people.index[cohort.labels == 0][:1])
    rows, sources = [], []
    for visit, factor in enumerate(slowness, first):
        pointer = "mouse" if visit in mouse else "pen"
        for row in control.records.itertuples():
            recording = control.recording(row.Index)
            rows.append({"participant": code, "task": row.task, "visit": f"visit-{visit}"})
            sources.append(Held(replace(recording, t=recording.t * factor, pointer=pointer)))
    return Cohort.from_sources(pd.DataFrame(index=[code]), pd.DataFrame(rows), sources, length_unit="mm")


def sheets(page, paper):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


def assert_adds_up_and_fits(page, score):
    assert page.locator(".reasons table").count() == 2
    for table in page.locator(".reasons table").all():
        start, *parts, total = table.locator("td:last-child").all_inner_texts()
        numbers = [float(each.rstrip("%").replace("\u2212", "-")) for each in (start, *parts, total)]
        assert total == score and sum(numbers[:-1]) == pytest.approx(numbers[-1])
    assert [sheets(page, paper) for paper in ("A4", "Letter")] == [1, 1]
    assert page_faults(page.context.browser, page.content()) == []


def test_the_fullest_report_says_what_changed_and_fits_one_sheet(model, training, page):
    fault = Fault(code="confound", severity="serious", repaired=False, people=3)
    doubtful = replace(model, card=model.card.model_copy(update={"faults": [fault], "realigned": True}))
    person = visits_of(training, "<b>A&1</b>", [1, 1, 1, 1, 1.3, 1.3, 1.6])
    dated = person.visits.assign(date=pd.date_range("2020-03-01", periods=7, freq="365D"))
    prediction = inktrace.predict(doubtful, replace(person, visits=dated))
    page.set_content(prediction.report())

    assert page.locator("h1").inner_text() == "Handwriting report: <b>A&1</b>"
    text = " ".join(page.inner_text("body").split())
    first = max(0.01, prediction.table["probability"][0])
    for phrase in (
        "not a diagnosis",
        "simulated",
        "equally common",
        f"visit-1 2020-03-01 {first:.0%} visit-4",
        f"Compared with visit-1, the score went from {first:.0%} to",
        "Whether this is a real change is not known",
    ):
        assert phrase in text
    time_taken = page.locator(".measures tr", has_text="Time taken")
    duration = prediction.scores.cohort.feature_values()["duration"].iloc[-5:].mean()
    assert time_taken.locator("td").all_inner_texts()[1:3] == ["Higher than usual", f"{duration:.3g} s"]
    assert time_taken.locator("td").nth(4).inner_text() == "above 95th"
    assert_adds_up_and_fits(page, page.inner_text(".probability"))


def test_visits_go_by_their_names_and_an_inconclusive_one_has_no_figure(model, training, page):
    person = visits_of(training, "A", [1, 1, 1, 1.6], first=2, mouse=[2])
    person = person.keep_records((person.records["visit"] != "visit-3") | (person.records["task"] == "word"))
    found = inktrace.predict(model, person)
    page.set_content(found.report())
    results = page.locator(".history td:last-child").all_inner_texts()
    assert results == ["no result", "inconclusive", *map(percent, found.table["probability"][2:])]
    assert "Compared with visit-4" in page.inner_text(".change") and "first" not in page.inner_text("body")

    page.set_content(inktrace.predict(model, person.keep_samples([False, True, False, False])).report())
    assert page.inner_text(".verdict") == "Inconclusive" and "%" not in page.inner_text(".split")
    assert page.locator(".probability, .scale, .reasons").count() == 0


@pytest.mark.parametrize("tasks", [["spiral"], TASKS])
def test_a_withheld_drawing_is_shown_with_the_reason_and_no_number(model, training, page, tasks):
    person = visits_of(training, "A", [1, 1]).only(tasks)
    record = person.records.index[person.records["task"] == "spiral"][-1]
    person.contents.sources[record] = Held(along(person.recording(record), np.linspace(0, 1 + 1j, 50)))
    found = inktrace.predict(model, person)
    page.set_content(found.report())
    assert page.inner_text(".verdict").startswith("No result" if len(tasks) == 1 else "Inconclusive")
    assert "the drawing of spiral" in page.inner_text(".split") and "a finding" in page.inner_text(
        ".withheld"
    )
    assert (
        page.locator(".probability, .scale, .reasons").count() == 0 and page.locator(".traces").count() == 1
    )
    assert found.explain().tasks_to_draw(1) == ["spiral"] and record in found.explain().written.records.index


def test_a_cohort_gets_a_sheet_each_with_the_chance_at_a_low_prevalence(model, training, page, tmp_path):
    people = training.subset(training.participants[:3]).unlabelled()
    people = people.keep_records(people.records["participant"] != "P0003")
    table = inktrace.predict(model, people, tmp_path / "reports.html").table
    page.set_content((tmp_path / "reports.html").read_text("utf-8"))
    assert sheets(page, "A4") == 3
    assert "No result: no task can be scored" in page.locator("article").last.inner_text()
    patient = table["probability"].idxmax()
    odds = table["probability"][patient] / (1 - table["probability"][patient] + 1e-12) / 9
    assert (
        f"would mean about {min(odds / (1 + odds), 0.99):.0%}"
        in page.locator("article").nth(patient).inner_text()
    )


def test_the_latest_visit_is_the_latest_in_time(model, training, tmp_path):
    person = visits_of(training, "A", [1, 1.3, 1.6])
    names = {"visit-1": "baseline", "visit-2": "6-months", "visit-3": "12-months"}
    for row in person.records.itertuples():
        path = tmp_path / "A" / names[row.visit] / f"{row.task}.csv"
        write_atomically(path, plain_recording(person.recording(row.Index)))
    found = inktrace.predict(model, tmp_path / "A")
    assert found.table["visit"].tolist() == list(names.values())
    first, _, last = map(percent, found.table["probability"])
    assert first != last and f'<span class="probability">{last}</span>' in found.report()
    assert (
        "Compared with baseline, the score" in found.report()
        and f"went from {first} to {last}" in found.report()
    )


def retargeted(training, kind):
    """Made-up targets that follow the simulated illness."""
    ill, turn = training.labels, np.arange(len(training))
    if kind == "number":
        target, labels = Target.of_number("mmse"), 29.0 - 8 * ill - turn % 3
    else:
        target, labels = Target.of_classes(("HC", "MCI", "AD"), True), ill * (1 + ill.cumsum() % 2)
    return replace(training.relabelled(labels), target=target)


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_the_page_for_several_classes_or_a_number_fits_one_sheet(training, page, kind):
    model = inktrace.train(retargeted(training, kind), repeats=1, jobs=1)
    for slowness in ([1, 1.3, 2.5], [1.3, 1]):
        prediction = inktrace.predict(model, visits_of(training, "A", slowness))
        page.set_content(prediction.report())
        assert [sheets(page, paper) for paper in ("A4", "Letter")] == [1, 1]
    text, latest = " ".join(page.inner_text("body").split()), prediction.table.iloc[-1]
    assert_adds_up_and_fits(page, page.inner_text(".bars b" if kind == "classes" else ".probability"))
    if kind == "classes":
        assert "most like that of the group “HC”" in text and "against the controls" in text
        assert page.locator(".bars b").all_inner_texts() == list(map(percent, prediction.scores.values[-1]))
    else:
        assert f"between {latest['prediction_low']:.1f} and {latest['prediction_high']:.1f}" in text
        assert "against the people in the study" in text and "controls" not in text
