import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import inktrace
from inktrace import InktraceError
from inktrace.description.follow_up import Timeline
from inktrace.evaluation.plain_names import feature_title, task_titles
from inktrace.extraction import DEFINITIONS
from inktrace.protocols import protocol_text
from inktrace.statistics.reliability import reliability

FEATURES = ["air_time", "pen_speed", "pen_pressure"]


def study(people=60, visits=("",), repeats=1, classes=("control", "patient"), seed=0):
    """Air time is higher and grows in patients, speed follows age alone, and pressure nothing."""
    rng, rows = np.random.default_rng(seed), []
    for who in range(people):
        stage = who % len(classes) / (len(classes) - 1)
        age, own = round(rng.normal(68 + 8 * stage, 5)), rng.normal(size=3)
        sheet = {"participant": f"P{who:02}", "label": classes[who % len(classes)], "age": age}
        sheet |= {"sex": rng.choice(["F", "M"]), "mmse": round(rng.normal(28 - 6 * stage, 1.5))}
        for (year, visit), repeat in ((v, r) for v in enumerate(visits) for r in range(repeats)):
            for task in ("spiral", "word"):
                latent = own + rng.normal([stage * (2.5 + year), (70 - age) / 2, 0], 0.4)
                whose = {"task": task, "visit": visit, "repeat": str(repeat + 1) * (repeats > 1)}
                rows.append(sheet | whose | dict(zip(FEATURES, np.exp(latent / 2), strict=True)))
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


@pytest.fixture
def describe(tmp_path):
    def run(table, out=None, **options):
        table.to_csv(tmp_path / "study.csv", index=False)
        return inktrace.describe(tmp_path / "study.csv", out and tmp_path / out, **options)

    return run


def clear(table):
    return set(table.query("q_value < 0.05")["feature"])


def test_a_difference_that_is_only_age_is_not_a_finding(describe):
    table = study()
    found = describe(table)
    assert clear(found.differences) == clear(found.associations) == {"air_time"}
    assert clear(describe(table, adjust="none").differences) >= {"air_time", "pen_speed"}
    assert "2 of 6 measures differ between patients and controls, allowing for age and sex" in found.summary()
    assert "Time with the pen lifted (spiral) is higher in patients" in found.summary()
    row, spirals = found.differences.iloc[0], table.query("task == 'spiral'").groupby("label")
    assert row["median:patient"] == pytest.approx(spirals["air_time"].median()["patient"])
    age = found.tables["table-1"].set_index("Variable").loc["Age (years)"]
    test = stats.ttest_ind(*(own for _, own in spirals["age"]), equal_var=False)
    assert (age["Patients"], age["p value"]) == pytest.approx((spirals["age"].mean()["patient"], test.pvalue))


def test_reliability_needs_no_labels_and_orders_repeats_by_number(describe):
    table = study(12, repeats=11).drop(columns=["label", "mmse"])
    found = describe(table.sample(frac=1, random_state=0), "out")
    expected = reliability(table.query("task == 'word'")[FEATURES].to_numpy().reshape(12, 11, 3))
    rows = found.reliability.query("task == 'word'")
    assert np.allclose(rows[["icc", "practice"]].T, [expected.icc, expected.practice])
    assert found.differences is None and "no labels" in found.skipped["differences"]


def test_visits_give_change_and_the_controls_reliability_and_count_once(describe):
    table = study(visits=("baseline", "m06", "m24"))
    found = describe(table)
    assert found.differences["n:patient"].tolist() == found.reliability["people"].tolist() == [30] * 6
    assert clear(found.change) == {"air_time"} and set(found.change["per"]) == {"year"}
    assert found.followed[2].time[:3].tolist() == [0, 0.5, 2]
    later = describe(table, visit="m24")
    assert later.differences["median:patient"][0] > 2 * found.differences["median:patient"][0]
    assert later.change.equals(found.change)


def test_a_skipped_visit_keeps_its_place_in_time(describe):
    table = study(30, ("v1", "v2", "v3")).query("not (participant == 'P00' and visit == 'v2')")
    timeline = Timeline.of(describe(table).audit.cohort)
    assert (timeline.unit, timeline.time[:5].tolist()) == ("visit", [0, 2, 0, 1, 2])
    with pytest.raises(InktraceError, match="order of the visits"):
        describe(study(12, ("spring", "winter")))


@pytest.mark.parametrize(
    ("classes", "options", "claim"),
    [
        (("HC", "MCI", "AD"), {}, "rise or fall from HC to MCI to AD"),
        (("HC", "PD", "AD"), {}, "differ among"),
        (("control", "patient"), {"target": "mmse"}, "go with MMSE"),
    ],
)
def test_every_kind_of_target(describe, tmp_path, classes, options, claim):
    found = describe(study(75, ("v1", "v2"), classes=classes), "out", **options)
    assert clear(found.differences) == clear(found.change) == {"air_time"}
    assert claim in (tmp_path / "out/report.html").read_text()


def test_nobody_is_dropped_in_silence(describe):
    table = study().assign(education=12)
    table.loc[table["participant"] == "P03", "age"] = np.nan
    table.loc[table["participant"] > "P10", "sex"] = np.nan
    text = " ".join(describe(table).summary().split())
    assert "Not adjusted for education: it is the same for everyone" in text
    assert "Not adjusted for sex: it is unknown for 49 of 60" in text
    assert "leave out 1 with no age: P03" in text
    few = study(classes=("HC", "MCI", "AD")).query("label != 'MCI' or participant < 'P09'")
    assert "MCI is not compared: it has 3 people" in describe(few).summary()


def test_ids_of_one_person_count_once(tmp_path):
    study().to_csv(tmp_path / "study.csv", index=False)
    cohort = inktrace.load_cohort(tmp_path / "study.csv")
    cohort.people["person"] = ["P00", "P01", "P00", *cohort.participants[3:]]
    found = inktrace.describe(cohort)
    assert found.differences["n:control"][0] == 29 and "counted already: P02" in found.summary()


def test_what_cannot_be_described_says_why(describe, tmp_path):
    with pytest.raises(InktraceError, match="needs 5 people in each of two groups, and has 4 patients"):
        describe(study(8), "out")
    assert not (tmp_path / "out").exists()
    with pytest.raises(InktraceError, match="no column 'height'"):
        describe(study(), adjust="height")
    found = describe(study(repeats=2).assign(site=lambda rows: rows["label"].str[0]), adjust="site")
    assert "once site and the groups are known" in found.skipped["differences"]


def test_the_files_keep_text_as_text(tmp_path, cli):
    hostile = "=1+1<script>$x^$" + "w" * 60
    table = study(45, ("v1", "v2"), classes=("HC", "MCI", "AD")).replace({"spiral": hostile})
    table.to_csv(tmp_path / "study.csv", index=False)
    out = tmp_path / "out"
    assert cli("describe", tmp_path / "study.csv", "--out", out, "--figures", "svg").status == 0
    rows = pd.read_csv(out / "tables/differences.csv")
    assert {"task", "feature", "effect", "effect_low", "effect_high", "p_value", "q_value"} <= set(rows)
    assert rows["task"][0] == f"'{hostile}" and (out / "figures/courses.svg").exists()
    book = openpyxl.load_workbook(out / "tables.xlsx")
    assert book.sheetnames == ["about", "table-1", "differences", "associations", "reliability", "change"]
    sheet = book["differences"]
    assert (sheet["A2"].value, sheet["A2"].data_type) == (hostile, "s")
    assert sheet["C2"].value == pytest.approx(rows["effect"][0])
    assert "<script>" not in (out / "report.html").read_text()
    assert json.loads((out / "results.json").read_text())["covariates"] == ["age", "sex"]


def test_darwin_is_described_without_its_padding(data):
    found = inktrace.describe(data / "darwin.csv")
    row = found.differences.set_index(["task", "feature"]).loc["19", "total_time"]
    assert (row["n:patient"], row["n:control"]) == (89 - 27, 85 - 8)
    assert task_titles(found.cohort)["24"] == "Clock" and "Realigned table" in found.summary()


def test_everyday_names(tmp_path):
    titles = [feature_title(name) for name in DEFINITIONS]
    assert len(set(titles)) == len(titles) and not any("_" in title for title in titles)
    assert feature_title("my_own_measure") == "my_own_measure"
    folder = inktrace.simulate(tmp_path / "cohort", 4, tasks=["T24", "word"], jobs=1)
    assert task_titles(inktrace.load_cohort(folder)) == {"T24": "T24", "word": "word"}
    (folder / "protocol.toml").write_text(protocol_text("darwin"), "utf-8")
    assert task_titles(inktrace.load_cohort(folder)) == {"T24": "Clock", "word": "word"}
