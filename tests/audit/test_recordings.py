from dataclasses import replace

import numpy as np
import pytest

from inktrace import Cohort, load_cohort
from inktrace.audit import audit, fingerprints
from inktrace.recording import CHANNELS
from inktrace.workflows.simulate import simulated_cohort


@pytest.fixture(scope="module")
def clean():
    return simulated_cohort(40, tasks=["spiral", "sentence", "lines"])


@pytest.fixture(scope="module")
def uci(unpacked):
    return load_cohort(unpacked / "uci-spiral", pattern="{label}/{participant}.txt")


def changed(cohort, change):
    """`change(record, label, recording)` gives a new recording, or None to keep it."""
    triples = []
    for record, row in cohort.records.iterrows():
        recording = cohort.recording(record)
        new = change(record, cohort.people["label"][row.participant], recording)
        triples.append((row.participant, row.task, new or recording))
    return Cohort.from_recordings(cohort.people, triples)


def part(recording, span):
    return replace(recording, **{n: getattr(recording, n)[span] for n in CHANNELS if n in recording.channels})


def about(result, variable):
    return [f for f in result.findings if f.evidence.get("variable") == variable]


DISGUISES = {
    "exact": lambda r: r,
    "clock": lambda r: replace(r, t=r.t * 1.3, start_clock_s=86_400.0),
    "offset": lambda r: replace(r, x=r.x + 17.3, y=r.y - 4.1),
    "scale": lambda r: replace(
        r, x=(r.x * 0.2646).round(5), y=(r.y * 0.31).round(5), pressure=r.pressure / 4
    ),
    "axes": lambda r: replace(r, x=-r.y, y=r.x),
    "part": lambda r: part(r, slice(len(r) // 4, -len(r) // 4)),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_set_aside_for_both(clean, disguise):
    original, copy = clean.records.index[clean.records["task"] == "sentence"][[2, 30]]
    fake = DISGUISES[disguise](clean.recording(original))
    result = audit(changed(clean, lambda record, label, r: fake if record == copy else None))
    (finding,) = [f for f in result.findings if f.code == "duplicate"]
    assert finding.participants == tuple(clean.records["participant"][[original, copy]])
    assert set(clean.records.index) - set(result.cohort.records.index) == {original, copy}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_disguised_copies_of_real_spirals_are_found(uci, disguise):
    spirals = [uci.recording(record) for record in uci.only(["static-spiral"]).records.index]
    both = [*spirals, *map(DISGUISES[disguise], spirals)]
    groups = fingerprints.copies_among(dict(enumerate(map(fingerprints.fingerprint, both))), both.__getitem__)
    assert all(second == first + len(spirals) for first, second in groups)
    assert len(groups) >= len(spirals) * (0.5 if disguise == "part" else 1)


def test_distinct_recordings_are_not_compared_in_pairs(clean):
    prints = {record: fingerprints.fingerprint(clean.recording(record)) for record in clean.records.index}
    read = []
    assert (
        fingerprints.copies_among(prints, lambda record: read.append(record) or clean.recording(record)) == []
    )
    assert len(read) <= 4


def test_a_participants_own_copy_is_reported_and_kept(clean):
    result = audit(changed(clean, lambda record, label, r: clean.recording(0) if record == 1 else None))
    assert [(f.code, f.severity) for f in result.findings if f.code == "duplicate"] == [
        ("duplicate", "warning")
    ]
    assert result.set_aside == 0


@pytest.mark.parametrize(
    ("variable", "change"),
    [
        ("sampling interval", lambda r: replace(r, t=r.t * 1.5)),
        ("start clock", lambda r: replace(r, start_clock_s=(r.start_clock_s or 0) + 1e8)),
        ("pressure range", lambda r: replace(r, pressure=r.pressure * 4)),
        ("position range", lambda r: replace(r, x=r.x * 3, y=r.y * 3)),
        ("aspect", lambda r: replace(r, x=r.x * 2)),
        ("position resolution", lambda r: replace(r, x=r.x.round(1), y=r.y.round(1))),
        ("equipment", lambda r: replace(r, azimuth=None)),
    ],
)
def test_equipment_that_differs_by_class_is_serious(clean, variable, change):
    result = audit(changed(clean, lambda record, label, r: change(r) if label else None))
    (finding,) = about(result, variable)
    assert (finding.code, finding.severity, finding.repaired) == ("confound", "serious", False)
    assert finding.evidence["auc"] > 0.9
    assert any(name.startswith(f"acquisition:{variable}") for name in result.cohort.people)


def test_severe_disease_is_not_taken_for_another_device():
    result = audit(simulated_cohort(40, effect=3, tasks=["spiral", "word"]))
    assert [f for f in result.findings if f.severity == "serious"] == []


def test_clean_cohorts_are_left_alone():
    serious = 0
    for seed in range(20):
        result = audit(simulated_cohort(30, seed=seed, tasks=3))
        assert result.cohort.records.equals(result.as_given.records)
        serious += any(f.severity == "serious" for f in result.findings)
    assert serious <= 1


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("never moves", lambda r: replace(r, x=r.x * 0, y=r.y * 0)),
        ("never touches", lambda r: replace(r, pen_down=r.pen_down & False)),
        (
            "Pressure is clipped",
            lambda r: replace(r, pressure=r.pressure.clip(0, np.median(r.pressure[r.pen_down]))),
        ),
        ("trace is clipped", lambda r: replace(r, x=r.x.clip(None, np.quantile(r.x, 0.7)))),
        ("as long as usual", lambda r: replace(r, t=r.t + 1800 * (r.t > 1))),
        ("gap of over", lambda r: replace(r, t=r.t + 12 * (r.t > 1))),
        ("backwards", lambda r: replace(r, t=r.t - 0.1 * (np.arange(len(r)) == 50))),
    ],
)
def test_a_bad_recording_is_named(clean, words, change):
    bad = clean.records.index[clean.records["task"] == "spiral"][7]
    result = audit(changed(clean, lambda record, label, r: change(r) if record == bad else None))
    (finding,) = [f for f in result.findings if words in f.message]
    assert finding.evidence["records"] == [f"{clean.participants[7]}/spiral"]
    assert result.set_aside == (words == "never moves")


def test_the_uci_spirals_faults_are_found(uci):
    result = audit(uci)
    (shared,) = [f for f in result.findings if f.code == "duplicate"]
    controls, *pairs = shared.evidence["groups"]
    assert controls == [f"C_{number:04}/point" for number in range(9, 16)]
    assert [len(pair) for pair in pairs] == [2, 2]
    (sampling,) = about(result, "sampling interval")
    assert sampling.severity == "serious"
    assert "9 ms for 25 of 61 patients and 1 of 15 controls, and 7 ms for the rest" in sampling.message
    assert sorted(result.cohort.tasks) == ["dynamic-spiral", "static-spiral"]
    assert list(result.excluded.values()) == ["only a task that another group lacks"]
    assert any("14 recordings, time stepped backwards" in f.message for f in result.findings)


def test_the_dysgraphia_start_clock_is_found(unpacked):
    options = {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"}
    result = audit(load_cohort(unpacked / "dysgraphia", **options))
    (finding,) = [f for f in result.findings if f.severity == "serious"]
    assert (finding.evidence["variable"], round(finding.evidence["auc"], 2)) == ("start clock", 0.93)
    assert result.set_aside == 0
