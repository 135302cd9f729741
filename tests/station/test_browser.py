"""Capture and saving, in real Chromium."""

import json

import numpy as np
import pytest
from station_desk import PX_PER_MM, TABLET

import inktrace
from inktrace.workflows.simulate import simulated_cohort


def test_what_a_pen_draws_is_saved_exactly_and_goes_on_to_a_report(start_station, sit_down, tmp_path):
    inktrace.train(simulated_cohort(16, 3, tasks=["spiral"]), tmp_path / "model", folds=2, repeats=1, jobs=1)
    desk = sit_down(start_station(tmp_path / "study", "--model", tmp_path / "model"), viewport=TABLET)
    assert desk.page.locator("#sheet:visible").bounding_box()["width"] == 180 * PX_PER_MM
    angle = np.linspace(0, 5 * np.pi, 90)
    x, y = 86 + 2.5 * angle * np.cos(angle), 53 - 2.5 * angle * np.sin(angle)
    down = np.ones(90, bool)
    down[:5] = down[40:48] = down[-4:] = False
    pressure = np.linspace(0.2, 0.9, 90)
    desk.draw(x, y, down, pressure, tilt=(30, -20), interval_s=1 / 240)
    desk.click("Done")
    desk.see("Saved: Spiral")

    saved = inktrace.read(tmp_path / "study/A1/spiral.csv")
    assert (saved.pointer, saved.length_unit, saved.pen_down.tolist()) == ("pen", "mm", down.tolist())
    assert np.allclose([saved.x, saved.y], [x, y], atol=0.01)
    assert np.allclose(saved.pressure, pressure * down, atol=1e-4)
    assert np.allclose(saved.t, np.arange(90) / 240, atol=5e-4)
    across, along = np.tan(np.radians([30, -20]))
    assert np.allclose(saved.azimuth, np.arctan2(along, across) % (2 * np.pi), atol=1e-4)
    assert np.allclose(saved.altitude, np.arctan(1 / np.hypot(across, along)), atol=1e-4)

    desk.click("Examiner: continue")
    report = desk.page.frame_locator("#page")
    report.get_by_text("not a diagnosis").first.wait_for(timeout=90_000)
    expected = inktrace.predict(tmp_path / "model", tmp_path / "study").table.iloc[0]
    assert expected["inconclusive"] and expected["reason"] in report.locator(".split").inner_text()
    assert report.locator(".probability").count() == 0
    assert report.locator(".traces .drawing svg").first.evaluate("drawing => drawing.getBBox().width") > 0


def test_no_finished_task_is_lost_to_a_reload_a_dropped_line_or_a_killed_server(
    start_station, sit_down, tmp_path
):
    station = start_station(tmp_path, "--protocol", "darwin")
    desk = sit_down(station)
    desk.line(10)
    desk.click("Done")
    desk.see("Saved: Signature")

    desk.page.route("**/tasks/*", lambda route: route.abort())
    desk.line(20)
    desk.click("Done")
    desk.see("1 not saved yet")
    desk.page.reload()
    desk.see("Task 3 of 25")
    station.kill()
    desk.page.unroute("**/tasks/*")
    desk.line(30)
    desk.click("Done")
    desk.see("2 not saved yet")
    desk.click("All tasks")
    desk.see("1 of 25 saved")

    start_station(tmp_path, port=station.port)
    desk.see("3 of 25 saved")
    assert [inktrace.read(tmp_path / f"A1/T0{task}.csv").x[0] for task in (1, 2, 3)] == [10, 20, 30]


def test_redo_skip_replay_and_pointers_that_are_not_pens(station, sit_down, root):
    desk = sit_down(station)
    sheet = desk.page.locator("#sheet:visible").bounding_box()
    for phase, points in [("touchStart", [50]), ("touchMove", [90]), ("touchEnd", [])]:
        touches = [{"x": sheet["x"] + x, "y": sheet["y"] + 50} for x in points]
        desk.input.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": touches})
    desk.see("This is a finger, not a pen")
    desk.click("Start again")
    desk.page.locator("#done:disabled").wait_for()
    desk.line(20, pointer="mouse", pressure=0)
    desk.see("This is a mouse, not a pen")
    desk.click("Done")
    desk.see("Task 2 of 25")
    desk.click("Skip")
    desk.see("Task 3 of 25")
    desk.click("All tasks")
    desk.see("Saved with a mouse: not scored")
    desk.see("1 of 25 saved, 1 skipped")

    desk.click("Redo")
    desk.line(30, pressure=0.7)
    desk.click("Done")
    desk.page.locator(".state.saved").wait_for()
    paths = ["T01.csv", ".attempts/T01.1.csv", ".attempts/T01.2.csv"]
    kept = [inktrace.read(root / "A1" / path) for path in paths]
    assert [(each.pointer, round(each.x[0])) for each in kept] == [("pen", 30), ("touch", 10), ("mouse", 20)]

    desk.click("Replay", row="Signature")
    desk.page.locator("#task:visible #done").wait_for(state="hidden")
    ink = f"ink.getContext('2d').getImageData({32 * PX_PER_MM}, {50 * PX_PER_MM}, 1, 1).data[3] > 0"
    desk.page.wait_for_function(f"() => !task.hidden && {ink}")

    desk.click("All tasks")
    desk.click("Next participant")
    desk.page.fill("[name=code]", "A1")
    desk.click("Begin")
    desk.click("Start a new visit")
    desk.see("A1 · visit 2")
    desk.see("Task 1 of 25")


def test_the_faults_of_browsers_leave_a_right_recording(station, sit_down, root):
    station.stop()
    station.start("spiral")
    desk = sit_down(station)
    pressed = {"type": "pointermove", "buttons": 1, "pressure": 0.6}
    unstamped = [{**pressed, "x": x, "time": 0} for x in (12, 13, 14, 15)]
    desk.dispatch(
        {
            **pressed,
            "type": "pointerdown",
            "pointerType": "touch",
            "x": 150,
            "time": 990,
        },  # The palm lands first.
        {**pressed, "buttons": 2, "x": 10, "time": 1000},  # The barrel button, while hovering.
        {**pressed, "type": "pointerdown", "x": 11, "time": 1004, "pressure": 0.3},
        {**pressed, "x": 15, "time": 1020, "parts": unstamped},
        {**pressed, "x": 15, "time": 1020, "parts": unstamped},  # The whole batch again.
        {**pressed, "pointerType": "touch", "x": 151, "time": 1022},
        {"type": "pointercancel", "x": 0, "time": 1024},
    )
    desk.see("The browser cut a stroke short")
    desk.click("Done", "Yes")
    desk.see("Saved: Spiral")
    saved = inktrace.read(root / "A1/spiral.csv")
    assert saved.pointer == "pen" and saved.x.tolist() == [10, 11, 12, 13, 14, 15, 15]
    assert np.allclose(saved.t, np.arange(7) * 0.004)
    assert saved.pressure.tolist() == [0, 0.3, 0.6, 0.6, 0.6, 0.6, 0]
    assert json.loads((root / "A1/.station/spiral.json").read_text())["events"][0]["interruptions"] == 1

    desk.click("Examiner: continue")
    desk.click("Redo")
    desk.line(20, pointer="mouse", pressure=[0.1, 0.3, 0.6, 0.7, 0])
    desk.click("Done")
    desk.page.locator(".state.saved").wait_for()
    assert inktrace.read(root / "A1/spiral.csv").pointer == "pen"

    desk.click("Next participant")
    desk.click("Calibrate again")
    desk.page.fill("#scale", "7")
    desk.click("Cancel", "Calibrate again")
    assert desk.page.input_value("#scale") == str(PX_PER_MM)
    desk.click("My pen tablet has no screen")
    for x in (300, 300 + 85.6 * 6):
        desk.page.mouse.click(x, 400)
    assert desk.page.locator("#card").bounding_box()["width"] == pytest.approx(85.6 * 6, abs=1)
