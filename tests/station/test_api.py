import io
import json
import mimetypes
import os
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
import segno
from starlette.testclient import TestClient
from station_rig import Examiner, left_edges, line

import inktrace
from inktrace.errors import InktraceError
from inktrace.protocols import protocol_text
from inktrace.station import disk, guard
from inktrace.station.app import create_app
from inktrace.station.messages import MAX_SAMPLES
from inktrace.station.setup import open_folder


def test_recordings_load_as_a_cohort_once_diagnoses_are_entered(examiner, root, cli):
    examiner.enrol("A1", age=71, sex="F")
    examiner.enrol("B2")
    assert examiner.begin_visit("A1", 2).is_success
    for code, task, visit in [("A1", "T01", 1), ("A1", "T01", 2), ("B2", "T02", 1)]:
        examiner.write(code, task, visit=visit)
    examiner.write("B2", "T02", left_mm=3)
    examiner.post(examiner.path("B2", 1, "T03") + "/notes", event="skipped")
    assert "Enter them in the column label" in cli("evaluate", root, "--out", root.parent / "out").err

    sheet = root / "participants.csv"
    assert sheet.read_text() == "participant,label,age,sex,education,work\nA1,,71,F,,\nB2,,,,,\n"
    sheet.write_text(sheet.read_text().replace("A1,", "A1,patient").replace("B2,", "B2,control"))
    cohort = inktrace.load_cohort(root)
    assert (cohort.people["label"].tolist(), cohort.length_unit, cohort.notes) == ([1, 0], "mm", ())
    assert cohort.records[["participant", "visit", "task"]].to_numpy().tolist() == [
        ["A1", "", "T01"],
        ["A1", "visit-2", "T01"],
        ["B2", "", "T02"],
    ]
    tasks = examiner.find("B2")["visits"][0]["tasks"]
    assert [tasks[name]["state"] for name in ("T01", "T02", "T03")] == ["open", "saved", "skipped"]


def test_a_redo_keeps_every_attempt_and_a_late_repeat_changes_nothing(examiner, root):
    examiner.enrol("A")
    for left_mm in (1, 2, 2, 3, 1):
        assert examiner.write("A", left_mm=left_mm, id=f"attempt-{left_mm}").status_code == 200
    examiner.write("A", left_mm=4, abandoned=True)
    for _ in range(2):
        examiner.post(examiner.path("A", 1, "T01") + "/notes", event="skipped", id="once")
    assert left_edges(root, "A/*.csv") == [3]
    assert left_edges(root, "A/.attempts/*") == [1, 2, 4]
    events = json.loads((root / "A/.station/T01.json").read_text())["events"]
    assert [event["event"] for event in events] == ["saved"] * 3 + ["abandoned", "skipped"]


def test_a_task_and_its_name_are_flushed_before_it_is_acknowledged(examiner, root, monkeypatch):
    examiner.enrol("A")
    flushed, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda handle: (fsync(handle), flushed.append(os.fstat(handle).st_ino)))
    examiner.write("A")
    places = ["A/T01.csv"] if os.name == "nt" else ["A/T01.csv", "A"]  # Windows cannot flush a folder.
    assert flushed[: len(places)] == [(root / place).stat().st_ino for place in places]


def test_macos_is_asked_for_a_full_flush(tmp_path, monkeypatch):
    asked = []
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda handle, command: asked.append(command))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(disk, "sys", SimpleNamespace(platform="darwin"))
    disk.write_durably(tmp_path / "file", b"")
    assert set(asked) == {51}


def test_scripts_are_scripts_whatever_the_windows_registry_says(root):
    mimetypes.add_type("text/plain", ".js")
    with TestClient(create_app(open_folder(root)), "http://127.0.0.1") as client:
        assert client.get("/main.js").headers["content-type"].startswith("text/javascript")


def test_a_batch_that_comes_twice_counts_once_and_the_pens_own_angles_beat_its_tilt(examiner, root):
    examiner.enrol("A")
    events = line(samples=8, tilt_x=[10] * 8, azimuth=[2.0] * 8, altitude=[0.9] * 8)
    order = [0, 1, 2, 3, 1, 2, 3, 4, 4, 5, 6, 7, 7]
    twice = {name: [values[i] for i in order] for name, values in events.items() if isinstance(values, list)}
    twice["buttons"][-1] = 0
    examiner.write("A", **twice)
    saved = inktrace.read(root / "A/T01.csv")
    assert saved.t.tolist() == pytest.approx([0.005 * i for i in [*range(8), 7]])
    assert saved.pen_down.tolist() == [True] * 8 + [False]
    assert (saved.azimuth[0], saved.altitude[0]) == pytest.approx((2.0, 0.9))


def test_a_full_disk_is_not_acknowledged_and_spoils_nothing(examiner, root, monkeypatch):
    def full(handle):
        raise OSError(28, "No space left on device")

    examiner.enrol("A")
    examiner.write("A", left_mm=1)
    monkeypatch.setattr(os, "fsync", full)
    answer = examiner.write("A", left_mm=2)
    assert answer.status_code == 507 and "No space left" in answer.text
    assert left_edges(root, "A/*.csv") == [1] and not list(root.rglob("*.part"))


def test_hovering_long_before_and_after_the_writing_is_left_out(examiner, root):
    examiner.enrol("A")
    examiner.write(
        "A", samples=7, time=[1000, 8500, 9990, 10000, 10010, 11000, 30000], buttons=[0, 0, 0, 1, 1, 0, 0]
    )
    assert inktrace.read(root / "A/T01.csv").t.tolist() == [0, 1.49, 1.5, 1.51, 2.5]


@pytest.mark.parametrize(
    "code",
    ["", ".", "..", "../A", "A/B", "A\\B", "<b>A</b>", "=1+1", "-A", "A\n", "A B", "é", "A" * 33],
)
def test_a_code_that_is_not_a_plain_name_is_refused(examiner, root, code):
    answer = examiner.enrol(code)
    assert answer.status_code == 422 and "1 to 32 letters" in answer.text
    assert sorted(path.name for path in root.parent.glob("*/[!.]*")) == ["protocol.toml"]


@pytest.mark.parametrize("code", ["AUX", "nul", "COM1"])
def test_a_name_that_windows_reserves_is_refused_for_that_reason(examiner, code):
    assert f"Windows reserves the name {code}" in examiner.enrol(code).text


def test_paths_cannot_leave_the_cohort(examiner, root):
    (root.parent / "elsewhere").mkdir()
    (root / "link").symlink_to(root.parent / "elsewhere")
    examiner.enrol("A")
    for code, task in [("link", "T01"), ("%2e%2e", "T01"), ("A", "%2e%2e"), ("A", "..%2fT01"), ("B", "T01")]:
        for person in (
            f"/api/participants/{code}",
            examiner.path("A") if code == "A" else f"/api/people/{code}",
        ):
            assert examiner.post(f"{person}/visits/1/tasks/{task}", **line()).status_code in (404, 405, 422)
    assert [path.name for path in root.parent.rglob("*.csv")] == ["participants.csv"]


def test_a_code_is_never_shared_by_accident(examiner):
    assert [examiner.enrol(code).status_code for code in ("Ab", "Ab", "AB")] == [200, 409, 422]
    assert [examiner.begin_visit("Ab", visit).status_code for visit in (3, 2, 2)] == [409, 200, 409]


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"buttons": [0] * 20}, 422, "nothing was written"),
        ({"samples": 0}, 422, "nothing was written"),
        ({"y": [1.0]}, 422, "differ in length"),
        ({"x": ["a"] * 20}, 422, "x 0: Input should be a valid number"),
        ({"x": [1e300] * 20}, 422, "x is 1e+300"),
        ({"x": [0] * (MAX_SAMPLES + 1)}, 422, "at most 250000"),
        ({"conditions": {"px_per_mm": 0}}, 422, "px_per_mm"),
        ({"station": "another"}, 412, "another cohort"),
    ],
)
def test_a_bad_attempt_is_refused_with_the_reason(examiner, root, changes, status, message):
    examiner.enrol("A")
    answer = examiner.write("A", **changes)
    assert answer.status_code == status and message in answer.json()["message"]
    assert not list((root / "A").rglob("T01*"))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "other.invalid:8000"}, 421),
        ({"Host": "127.0.0.1.other.invalid"}, 421),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": str(guard.MAX_REQUEST_BYTES + 1)}, 413),
        ({"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_only_the_own_page_is_served_and_only_within_limits(examiner, root, headers, status):
    assert examiner.station
    examiner.client.headers.update(headers)
    answer = examiner.enrol("A")
    assert (answer.status_code, (root / "A").exists()) == (status, status == 200)
    assert "default-src 'self'" in answer.headers["content-security-policy"]


def test_a_flood_is_refused_until_it_ebbs(examiner, monkeypatch):
    class Clock:
        now = 1e12
        monotonic = staticmethod(lambda: Clock.now)

    monkeypatch.setattr(guard, "time", Clock)
    monkeypatch.setattr(guard, "BURST", 3)
    assert [examiner.client.get("/").status_code for _ in range(4)] == [200, 200, 200, 429]
    Clock.now += 1
    assert examiner.client.get("/").status_code == 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_labs_own_sheet_keeps_its_form_and_its_cells(examiner, root, encoding):
    sheet = root / "participants.csv"
    sheet.write_bytes('Participant;label;note;age\r\nA;AD;"già; visto";70\r\nB;HC;;\r\n'.encode(encoding))
    examiner.enrol("A", "keep")
    examiner.enrol("B", "keep", age=80)
    examiner.enrol("C", sex="M")
    expected = 'Participant;label;note;age;sex\r\nA;AD;"già; visto";70;\r\nB;HC;;80;\r\nC;;;;M\r\n'
    assert sheet.read_bytes() == expected.encode(encoding)


def test_the_cohort_keeps_its_protocol_and_an_edited_one_is_never_lost(root):
    assert open_folder(root).protocol.title == "Spiral"
    own = root / "protocol.toml"
    own.write_text(edited := own.read_text().replace('title = "Spiral"', 'title = "Spirale"'))
    assert open_folder(root).protocol.title == "Spirale"
    open_folder(root, "darwin")
    assert len(open_folder(root).protocol.tasks) == 25
    assert (root / ".attempts/protocol.1.toml").read_text() == edited


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("shipped", [True, False])
def test_naming_the_same_protocol_again_keeps_the_edited_copy(root, tmp_path, shipped, has_record):
    source = tmp_path / "mine.toml"
    source.write_text(protocol_text("spiral"))
    os.utime(source, (0, 0))
    open_folder(root, chosen := "spiral" if shipped else source)
    (root / "protocol.toml").write_text(source.read_text().replace('"Spiral"', '"Spirale"'))
    if not has_record:
        (root / ".station/protocol").unlink()
    assert [open_folder(root, chosen).protocol.title for _ in range(2)] == ["Spirale"] * 2
    source.write_text(source.read_text().replace('"Spiral"', '"Espiral"'))
    assert open_folder(root, source).protocol.title == "Espiral"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cohort.toml", "swap_xy = true", "sets swap_xy"),
        ("participants.xlsx", "", "its people are in participants.xlsx"),
        ("participants.csv", "who,label\n", "has no column `participant`"),
        ("A/T01.csv", "t_s,x,y\n0,1,1\n0.01,2,2\n", "is in device units"),
    ],
)
def test_a_folder_that_new_recordings_would_spoil_is_refused(root, name, content, message):
    (root / name).parent.mkdir(parents=True)
    (root / name).write_text(content)
    with pytest.raises(InktraceError, match=message):
        open_folder(root)


@pytest.mark.parametrize("options", [["--network", "127.0.0.1"], ["--certificate", "c", "--key", "k"]])
def test_the_network_needs_tls(cli, root, options):
    finished = cli("serve", root, *options)
    assert finished.status == 2 and "needs all of --network, --certificate and --key" in finished.err


def test_over_tls_every_request_needs_the_token(start_station, root, tls, capfd):
    options, certificate = tls, tls[3]
    station, made = start_station(root, *options), certificate.read_bytes()
    assert os.name == "nt" or tls[5].stat().st_mode & 0o077 == 0
    for key in (certificate, root / "misspelt.key"):
        with pytest.raises(InktraceError, match="not a certificate and its key"):
            inktrace.serve(root, port=0, network="127.0.0.1", certificate=certificate, key=key)
    assert certificate.read_bytes() == made and not (root / "misspelt.key").exists()
    with pytest.raises(InktraceError, match="Choose another `port`"):
        inktrace.serve(root, port=station.port)

    trust = ssl.create_default_context(cafile=certificate)
    with httpx.Client(base_url=f"https://127.0.0.1:{station.port}", verify=trust, trust_env=False) as client:
        assert {client.get(path).status_code for path in ("/", "/api/station", "/?token=wrong")} == {401}
        assert client.get(station.url).headers["location"] == "/"
        assert Examiner(client).enrol("A").is_success
        assert client.get("/api/station").json()["qr_code"] == segno.make_qr(station.url).svg_data_uri(
            scale=8, light="white"
        )
    drawn = io.StringIO()
    segno.make_qr(station.url).terminal(drawn, compact=True)
    assert drawn.getvalue() in capfd.readouterr().err.replace("\r\n", "\n")


def test_ten_examiners_mix_nothing_up_and_a_killed_server_loses_nothing_acknowledged(start_station, root):
    station = start_station(root, "--protocol", "darwin")
    acknowledged, claims = [], []

    def examine(number):
        with httpx.Client(base_url=station.url, trust_env=False, timeout=60, verify=False) as client:
            try:
                examiner = Examiner(client)
                claims.append(examiner.enrol("same").status_code)
                person = examiner.enrol(f"P{number}", age=60 + number).json()["id"]
                for task in range(1, 26):
                    path = f"/api/people/{person}/visits/1/tasks/T{task:02}"
                    examiner.post(path, id="first", **line(100 * number + task)).raise_for_status()
                    acknowledged.append((number, task))
                    if len(acknowledged) >= 120:
                        station.process.kill()
            except httpx.TransportError:
                pass

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(examine, range(10)))
    assert 120 <= len(acknowledged) < 250 and sorted(claims) == [200] + [409] * 9
    cohort = inktrace.load_cohort(root)
    on_disk = {
        (int(row.participant[1:]), int(row.task[1:])): row.Index for row in cohort.records.itertuples()
    }
    assert on_disk.keys() >= set(acknowledged)
    assert all(cohort.recording(record).x[0] == 100 * who + task for (who, task), record in on_disk.items())
    assert cohort.people["age"].to_dict() == {f"P{number}": 60 + number for number in range(10)}
