"""Editing, renaming and removing people: through the API, the command and the screen."""

import json
import shutil

import pytest
import tablets
from starlette.testclient import TestClient
from station_rig import Examiner, left_edges, line

import inktrace
from inktrace.errors import InktraceError
from inktrace.io.writing import plain_recording
from inktrace.station import disk
from inktrace.station.app import create_app
from inktrace.station.setup import open_folder, reporter
from inktrace.workflows.simulate import simulated_cohort


def recorded(examiner, code, visits=1, **details):
    examiner.enrol(code, **details).raise_for_status()
    for visit in range(1, visits + 1):
        if visit > 1:
            examiner.begin_visit(code, visit).raise_for_status()
        examiner.write(code, left_mm=visit, visit=visit).raise_for_status()


def everything_in(root):
    files = (path for path in root.rglob("*") if path.is_file() and path.name != "protocol.toml")
    return " ".join([*(str(p.relative_to(root)) for p in root.rglob("*")), *(p.read_text() for p in files)])


def test_diagnoses_and_scores_load_as_they_were_entered_for_each_visit(examiner, root):
    recorded(examiner, "A", age=70, sex="F")
    examiner.edit("A", label="MCI", MMSE="26")
    examiner.begin_visit("A", 2, age="71")
    examiner.write("A", visit=2)
    assert examiner.find("A")["visits"][1]["details"].items() >= {"label": "MCI", "MMSE": ""}.items()
    examiner.edit("A", 2, label="AD", mmse="21,5")
    recorded(examiner, "B", visits=2)
    examiner.edit("B", label="control", MMSE="30")
    examiner.edit("B", 2, label="control", MMSE="29", sex="M")
    recorded(examiner, "C")
    examiner.edit("C", label="MCI", MMSE="25")

    cohort = inktrace.load_cohort(root)
    samples = cohort.samples
    assert [cohort.target.classes[label] for label in samples["label"]] == [
        "MCI",
        "AD",
        *["control"] * 2,
        "MCI",
    ]
    assert samples["sex"].tolist()[:4] == ["F", "F", "M", "M"] and samples["age"].tolist()[:2] == [70, 71]
    assert inktrace.load_cohort(root, target="MMSE").labels.tolist() == [26, 21.5, 30, 29, 25]
    assert examiner.find("A")["changes"][-1]["cells"][0] == {
        "visit": 2,
        "field": "label",
        "old": "MCI",
        "new": "AD",
    }


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"age": "700"}, "from 1 to 120"),
        ({"sex": "x"}, "F or M"),
        ({"MoCA": "good"}, "must be a number"),
        ({"label": "=1+1"}, "does not begin with ="),
        *(({name: "1"}, "cannot be called") for name in ("visit", "Group", "participant", "date", "=A1", "")),
    ],
)
def test_a_value_that_would_spoil_the_sheet_is_refused(examiner, root, cells, message):
    examiner.enrol("A")
    before = (root / "participants.csv").read_text()
    assert message in examiner.edit("A", education="5", **cells).json()["message"]
    assert (root / "participants.csv").read_text() == before


def test_the_labs_own_columns_title_and_spellings_are_edited_in_place(examiner, root):
    recorded(examiner, "P007", visits=2)
    sheet = root / "participants.csv"
    sheet.write_text("Memory study\n\nID;Visit;Diagnosis;Gender\np7;baseline;MCI;F\np7;visit 2;MCI;F\n")
    examiner.edit("P007", 2, label="démence").raise_for_status()
    inktrace.participant.rename(root, "P007", "P008")
    expected = "Memory study\n\nID;Visit;Diagnosis;Gender\nP008;baseline;MCI;F\nP008;visit 2;démence;F\n"
    assert sheet.read_text(encoding="utf-8") == expected


def test_a_voided_recording_leaves_the_cohort_until_it_is_restored(examiner, root):
    examiner.enrol("A")
    examiner.write("A", left_mm=1, id="first", conditions={"px_per_mm": 4, "guide_scale": 0.8})
    path = examiner.path("A", 1, "T01")
    assert examiner.post(f"{path}/void", attempt="another").status_code == 409
    examiner.post(f"{path}/void", attempt="first", reason="the examiner's hand")
    examiner.write("A", left_mm=1, id="first")
    task = examiner.find("A")["visits"][0]["tasks"]["T01"]
    assert (task["state"], left_edges(root, "A/*.csv")) == ("open", [])
    examiner.write("A", left_mm=2)
    examiner.post(f"{path}/restore", sha256=task["others"][0]["sha256"])
    assert (left_edges(root, "A/*.csv"), left_edges(root, "A/.attempts/*")) == ([1], [1, 2])
    first, *_, last = json.loads((root / "A/.station/T01.json").read_text())["events"]
    assert last.items() > first.items() and examiner.client.get(path).json()["guide_scale"] == 0.8


def test_an_undone_visit_takes_no_late_saves_and_leaves_the_sheet_as_it_was(examiner, root):
    recorded(examiner, "A", age=70)
    examiner.begin_visit("A", 2, age="75")
    examiner.write("A", left_mm=5, visit=2)
    undone = examiner.path("A", 2)
    assert examiner.post(examiner.path("A", 1) + "/undo").status_code == 409
    examiner.post(undone + "/undo")
    examiner.begin_visit("A", 2)
    assert examiner.post(undone + "/tasks/T01", id="late", **line()).status_code == 404
    assert (root / "participants.csv").read_text().splitlines()[1:] == ["A,,70,,,,"]
    assert len(inktrace.load_cohort(root).records) == 1 and left_edges(root, "A/.undone/*/*.csv") == [5]


def test_a_removal_leaves_nothing_of_the_person(examiner, root, cli):
    recorded(examiner, "Stays")
    recorded(examiner, "Wrong", visits=2, age=93)
    examiner.edit("Wrong", 2, label="rare-diagnosis")
    examiner.write("Wrong", left_mm=9)
    late = examiner.path("Wrong", 1, "T02")
    assert cli("participant", "rename", root, "Wrong", "Leaves").status == 0
    asked = cli("participant", "remove", root, "Leaves")
    assert asked.status == 2 and "3 recordings" in asked.err and "--yes" in asked.err
    assert "rare-diagnosis" in everything_in(root)
    assert cli("participant", "remove", root, "Leaves", "--yes").status == 0
    assert [word for word in ("Wrong", "Leaves", "rare", ",93") if word in everything_in(root)] == []
    assert [path.parent.name for path in root.rglob("T*.csv")] == ["Stays"]
    assert '"event": "removed"' in (root / ".station/changes.jsonl").read_text().splitlines()[-1]
    examiner.enrol("Leaves")
    assert [examiner.post(late, id="late", **line(samples=n)).status_code for n in (20, 0)] == [410, 410]


def test_a_rename_never_merges_people_or_swaps_a_diagnosis_unasked(examiner, root, cli):
    recorded(examiner, "A")
    recorded(examiner, "B")
    (sheet := root / "participants.csv").write_text("participant,label\nA,AD\nB,HC\nC,MCI\n")
    for old, new, message in [
        ("A", "B", "already a B"),
        ("A", "b", "already a B"),
        ("Z", "Y", "no participant Z"),
    ]:
        assert message in cli("participant", "rename", root, old, new).err
    with pytest.raises(InktraceError, match=r"already has a row for C.*yes=True"):
        inktrace.participant.rename(root, "A", "C")
    inktrace.participant.rename(root, "A", "C", yes=True)
    inktrace.participant.rename(root, "B", "b")
    assert sheet.read_text() == "participant,label\nA,AD\nb,HC\nC,MCI\n"
    (root / "cohort.toml").write_text('exclude = ["C"]')
    assert "cohort.toml excludes C" in cli("participant", "rename", root, "C", "D").err
    assert "participants.csv" in cli("participant", "remove", root.parent, "study", "--yes").err


def test_a_sheet_that_is_open_elsewhere_stops_a_change_whole(examiner, root, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    recorded(examiner, "A")
    before = everything_in(root)
    monkeypatch.setattr("inktrace.station.roster.write_durably", locked)
    for action, body in [("rename", {"code": "B"}), ("remove", {}), ("visits", {"number": 2})]:
        assert "close any spreadsheet" in examiner.post(f"{examiner.path('A')}/{action}", **body).text
    assert sorted(everything_in(root).split()) == sorted(before.split())


def test_a_folder_that_is_renamed_in_the_middle_of_a_save_does_not_come_back(examiner, root, monkeypatch):
    def rename_first(path, content):
        monkeypatch.undo()
        (root / "A").rename(root / "B")
        disk.replace_keeping(path, content)

    examiner.enrol("A")
    path = examiner.path("A", 1, "T01")
    monkeypatch.setattr(disk, "replace_keeping", rename_first)
    assert [examiner.post(path, id="one", **line()).status_code for _ in range(2)] == [507, 200]
    assert not (root / "A").exists() and left_edges(root, "B/*.csv") == [0]


@pytest.mark.parametrize("last", ["A", "C"])
def test_a_second_rename_by_hand_while_the_sheet_follows_the_first(examiner, root, monkeypatch, last):
    def save_and_rename(path, content):
        monkeypatch.undo()
        disk.write_durably(path, content)
        (root / "B").rename(root / last)

    recorded(examiner, "A", age=70)
    (root / "A").rename(root / "B")
    monkeypatch.setattr("inktrace.station.roster.write_durably", save_and_rename)
    assert [examiner.client.get("/api/people").status_code for _ in range(2)] == [507, 200]
    assert (root / "participants.csv").read_text().splitlines()[1:] == [f"{last},,70,,,"]


def test_a_copied_folder_is_someone_else(examiner, root):
    recorded(examiner, "B", age=70)
    path = examiner.path("B", 1, "T02")
    shutil.copytree(root / "B", root / "A")
    assert [each["details"]["age"] for each in examiner.client.get("/api/people").json()["people"]] == [
        "",
        "70",
    ]
    examiner.post(path, id="one", **line())
    assert [found.parent.name for found in root.glob("*/T02.csv")] == ["B"]


def test_a_mouse_recording_is_left_out_and_stops_nobody(examiner, root):
    for code, label in [("A", "AD"), ("B", "HC"), ("C", "HC")]:
        examiner.enrol(code, label=label)
        examiner.write(code, pointer_type="mouse" if code == "C" else "pen")
    examiner.begin_visit("A", 2)
    examiner.write("A", visit=2, pointer_type="touch")
    cohort = inktrace.load_cohort(root)
    assert cohort.measured(len) == [20, 20] and cohort.samples["participant"].tolist() == ["A", "B"]
    assert "a mouse or a finger: A/visit-2/T01.csv, C/T01.csv" in cohort.notes[-1]
    assert len(inktrace.load_cohort(root, allow_mouse=True).records) == 4


def test_each_visit_has_a_report_of_its_own(root):
    cohort = simulated_cohort(16, 3, tasks=["spiral"], rate_hz=100)
    model, folder = inktrace.train(cohort, folds=2, repeats=1, jobs=1), open_folder(root)
    for visit, label in [("", 0), ("visit-2", 1), ("visit-3", 0)]:
        (root / "A" / visit / ".station").mkdir(parents=True)
        recording = cohort.recording(cohort.records.index[cohort.labels[cohort.sample_of] == label][0])
        (root / "A" / visit / "spiral.csv").write_bytes(plain_recording(recording))
        # The first visit was recorded last.
        saved = {"event": "saved", "at": f"{2020 if visit else 2021}-05-05T10:00:00+00:00"}
        (root / "A" / visit / ".station/spiral.json").write_text(json.dumps({"format": 1, "events": [saved]}))
    with TestClient(create_app(folder, reporter(folder, model)), "http://127.0.0.1") as client:
        first, second = (client.get(Examiner(client).path("A", visit) + "/report").text for visit in (1, 2))
    assert "Latest of" not in first and "Latest of 2 visits (visit-2)" in second


def test_a_model_in_device_units_reports_once_it_is_calibrated(root, caplog):
    theirs = tablets.together(tablets.in_units(200), tablets.curved(1, 1, 2047))
    training, local = (simulated_cohort(24, 3, seed, ["spiral"], rate_hz=100) for seed in (0, 1))
    model = inktrace.train(tablets.recorded(training, theirs), folds=2, repeats=1, jobs=1)
    folder = open_folder(root)
    (root / "A").mkdir()
    (root / "A/spiral.csv").write_bytes(plain_recording(local.recording(0)))

    def page(model):
        caplog.clear()
        with TestClient(create_app(folder, reporter(folder, model)), "http://127.0.0.1") as client:
            return client.get(Examiner(client).path("A", 1) + "/report").raise_for_status().text

    before = page(model)
    assert "Inconclusive" in before and "length unit" in before and "inktrace calibrate" in caplog.text
    after = page(inktrace.calibrate(model, local, jobs=1))
    assert "Inconclusive" not in after and "inktrace calibrate" not in caplog.text


def test_two_thousand_people_come_a_page_at_a_time(examiner, root):
    for number in range(2000):
        (root / f"S{number}").mkdir()
    rows = (f"S{number},{'MCI' if number % 500 == 0 else 'HC'}\n" for number in range(2000))
    (root / "participants.csv").write_text("participant,label\n" + "".join(rows))

    def codes(query):
        found = examiner.client.get(f"/api/people?{query}").json()
        return found["total"], [person["code"] for person in found["people"]]

    assert codes("start=25") == (2000, [f"S{number}" for number in range(25, 50)])
    assert codes("search=mci+s1") == (2, ["S1000", "S1500"])


def test_an_examiner_mends_a_study_on_the_screen(station, sit_down, root):
    desk = sit_down(station, "A012")
    desk.do(10, "Saved: Signature")
    desk.click("All tasks", "Void", "Void it")
    desk.see("0 of 25 saved")
    desk.click("Continue")
    desk.do(20, "Task 2 of")
    desk.click("All tasks", "Finish visit", "Finish it")
    desk.see("1 of 25 saved, 24 skipped")
    desk.click("Details", "Start a new visit", "Start it")
    desk.see("A012, visit 2")
    desk.click("Participants")
    desk.page.fill("#search", "a01")
    desk.click("A012")
    desk.page.get_by_label("Diagnosis at visit 1").fill("<b>MCI")
    assert desk.page.get_by_label("Diagnosis at visit 2").input_value() == "<b>MCI"
    desk.click("Add a score")
    desk.page.fill("dialog input", "MMSE")
    desk.page.keyboard.press("Enter")
    desk.page.get_by_label("MMSE at visit 1").fill("27")
    desk.click("Undo", "Save them", "Undo it")
    desk.see("visit undone")
    desk.click("Correct the code")
    desk.page.fill("dialog input", "A021")
    desk.click("Correct it")
    desk.see("A012 → A021")
    desk.see("Diagnosis: <b>MCI")
    assert (root / "participants.csv").read_text().splitlines()[1:] == ["A021,<b>MCI,,,,,,27"]

    desk.page.route("**/tasks/*", lambda route: route.abort())
    desk.click("Open", "Redo")
    desk.do(30, "1 not saved yet")
    desk.click("Details", "Remove from the study", "Remove for good")
    assert left_edges(root, "A021/*.csv") == [20]
    desk.page.fill("dialog input", "A021")
    desk.click("Remove for good")
    desk.see("Nobody found")
    desk.click("Waiting saves")
    desk.see("Nothing is waiting")
    assert "A021" not in everything_in(root)


def test_waiting_saves_are_downloaded_reassigned_and_discarded(station, sit_down, root):
    desk = sit_down(station)
    desk.see("Task 1 of")
    shutil.rmtree(root / "A1")
    (root / "B2").mkdir()
    desk.do(10, "1 refused")
    desk.do(20, "2 refused")
    desk.click("All tasks", "Waiting saves")
    with desk.page.expect_download() as download:
        desk.click("Download")
    download.value.save_as(copy := root.parent / download.value.suggested_filename)
    assert inktrace.read(copy, mm_per_unit=json.loads(copy.read_text())["mm_per_unit"]).x[0] == 10
    desk.click("Reassign", row="Horizontal")
    desk.page.fill("dialog input", "B2")
    desk.click("Find them", "Save it there")
    desk.see("1 refused")
    desk.click("Discard", "Discard it")
    desk.see("Nothing is waiting")
    assert left_edges(root, "**/T*.csv") == left_edges(root, "B2/T02.csv") == [20]


def test_what_the_page_of_the_first_release_left_waiting_finds_its_person(station, sit_down, root):
    for code in ("Old", "Gone", "Reused"):
        (root / code / "visit-2").mkdir(parents=True)
    inktrace.participant.rename(root, "Old", "Renamed")
    inktrace.participant.remove(root, "Gone", yes=True)
    shutil.rmtree(root / "Reused")
    desk = sit_down(station, "Reused")
    desk.see("Task 1 of")
    identity = desk.page.evaluate("fetch('/api/station').then((answer) => answer.json())")["station"]

    def item(code, visit, task, left_mm=None):
        path = f"/api/participants/{code}/visits/{visit}/tasks/{task}" + ("" if left_mm else "/skip")
        body = {"station": identity, **(line(left_mm, abandoned=False) if left_mm else {})}
        about = {"code": code, "visit": visit, "task": task, "title": task}
        return {**about, "outcome": "saved" if left_mm else "skipped", "path": path, "body": body}

    items = [item("Gone", 1, "T01", 1), item("Reused", 1, "T01", 2), item("Old", 1, "T02")]
    items += [item("Old", 1, "T01", 3), item("Old", 1, "T01", 4), item("Old", 2, "T01", 5)]
    desk.page.evaluate(
        """([name, items]) => new Promise((done) => (indexedDB.open(name).onsuccess = ({target}) => {
          const adding = target.result.transaction("items", "readwrite");
          items.forEach((item) => adding.objectStore("items").add(item));
          adding.oncomplete = () => done();
        }))""",
        [f"inktrace-1-{identity}", items],
    )
    desk.page.reload()
    desk.see("Task 1 of")
    desk.see("1 refused")
    assert left_edges(root, "**/T*.csv") == left_edges(root, "Renamed/**/T*.csv") == [3, 4, 5]
    assert "skipped" in (root / "Renamed/.station/T02.json").read_text()
