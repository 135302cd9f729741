"""Seeded days at a station, checked against a model of who drew what."""

import itertools
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import pytest
from station_rig import line

import inktrace
from inktrace.station import disk
from inktrace.station.messages import Attempt, Enrolment, Rename
from inktrace.station.refusal import Refusal
from inktrace.station.setup import open_folder

CODES = ["A", "B", "C", "D"]
A_TASK = re.compile(r"Task \d+ of")


@dataclass(eq=False)
class Someone:
    """Known by their age, which is theirs alone. Each drawing is known by its left edge."""

    code: str | None
    age: int
    drawings: set = field(default_factory=set)
    id: str = ""


def check(root, people):
    """Every drawing is under its writer's code and its task, beside their age, and nothing else is there."""
    files = (path for path in root.rglob("*.csv") if path.parent != root)
    found = {(p.relative_to(root).parts[0], p.name[:3], round(inktrace.read(p).x[0])) for p in files}
    present = [each for each in people if each.code]
    assert found == {(each.code, *drawing) for each in present for drawing in each.drawings}
    current = {(path.parent.name, path.stem) for path in root.glob("*/*.csv")}
    assert current == {(code, task) for code, task, _ in found}
    rows = [row.split(",") for row in (root / "participants.csv").read_text().splitlines()[1:]]
    assert sorted((row[0], int(row[2])) for row in rows) == sorted((e.code, e.age) for e in present)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("seed", range(6))
def test_a_server_that_dies_at_any_write_loses_and_misfiles_nothing(root, monkeypatch, seed):
    """As the page does, a request that got no answer is sent again; saves come late, and twice."""
    chance, people, waiting, deaths = random.Random(seed), [], [], []
    folder = open_folder(root, "darwin")
    station = {"station": folder.identity}

    def flush(handle):
        if chance.random() < 0.1:
            raise Killed

    def until_answered(ask):
        nonlocal folder
        while True:
            try:
                with monkeypatch.context() as patch:
                    patch.setattr(disk, "_flush", flush)
                    return ask()
            except Killed:
                deaths.append(folder := open_folder(root))
            except Refusal as refusal:
                return refusal

    def send(who, task, attempt):
        answer = until_answered(lambda: folder.save(who.id, "1", task, attempt))
        assert isinstance(answer, dict) if who.code else answer.status == 410

    monkeypatch.setattr(disk, "_flush", lambda handle: None)
    # Windows flushes no folder, but can die at that point too.
    monkeypatch.setattr(disk, "_sync_names", lambda folder: disk._flush(None))
    for step in range(1, 100):
        present = [each for each in people if each.code]
        free = [code for code in CODES if code not in {each.code for each in present}]
        action = chance.choice(["enrol", "rename", "by hand", "remove", *["draw", "send"] * 3])
        who, code = chance.choice(present or [None]), chance.choice(free or [None])
        if code and (action == "enrol" or not who):
            wish = Enrolment(**station, code=code, details={"age": str(step)}, listed="clear")
            until_answered(lambda wish=wish: folder.enrol(wish))
            people.append(Someone(code, step, id=folder.find(code)["id"]))
        elif action == "rename" and code:
            until_answered(lambda who=who, code=code: folder.rename(who.id, Rename(**station, code=code)))
            who.code = code
        elif action == "by hand" and code:
            (root / who.code).rename(root / code)
            who.code = folder.find(code)["code"]
        elif action == "remove":
            until_answered(lambda who=who: folder.remove(who.id))
            who.code = None
        elif action == "draw":
            task, seen = chance.choice(["T01", "T02"]), [str(n) for n in range(step) if chance.random() < 0.5]
            who.drawings.add((task, step))
            waiting.append((who, task, Attempt(**station, id=str(step), seen=seen, **line(step))))
        elif waiting:
            send(*chance.choice(waiting))
    for save in waiting:
        send(*save)
    check(root, people)
    assert len(deaths) > 10


def test_a_day_with_two_tabs_loses_and_misfiles_nothing(start_station, sit_down, root):
    chance, people, done = random.Random(4), [], Counter()
    station = start_station(root, "--protocol", "darwin")
    tabs = [sit_down(station, code=None)]
    tabs.append(sit_down(station, code=None, beside=tabs[0]))
    seated, edges, is_up = dict.fromkeys(tabs), itertools.count(3, 3), True

    def seat(desk, who, is_new):
        desk.page.evaluate("sessionStorage.clear()")
        desk.page.reload()
        desk.enter(who.code, age=who.age)
        if not is_new:
            desk.click("Continue this visit")
        desk.see(A_TASK)
        seated[desk] = who

    plan = [*["draw"] * 16, *["enrol", "join", "rename", "reload"] * 3, *["by hand", "remove", "kill"] * 2]
    chance.shuffle(plan)
    for step, action in enumerate(["enrol", "join", *plan], 1):
        desk = tabs[step % 2] if step < 3 else chance.choice(tabs)
        present = [each for each in people if each.code]
        code = chance.choice([code for code in [*CODES, "E"] if code not in {each.code for each in present}])
        if action == "draw" and not (seated[desk] and seated[desk].code):
            action = "join"
        if not present:
            action = "enrol"
        if not is_up and action in ("enrol", "join", "reload", "kill"):
            station, is_up = start_station(root, port=station.port), True
        done[action, is_up] += 1
        if action == "draw":
            task = int(desk.page.inner_text("#where").split()[1])
            desk.line(edge := next(edges))
            desk.click("Done")
            desk.page.locator("#done:disabled").wait_for()
            seated[desk].drawings.add((f"T{task:02}", edge))
        elif action == "enrol":
            people.append(Someone(code, step))
            seat(desk, people[-1], is_new=True)
        elif action == "join":
            seat(desk, chance.choice(present), is_new=False)
        elif action == "reload":
            desk.page.reload()
            desk.see(A_TASK if seated[desk] and seated[desk].code else "Participant code")
        elif action == "kill":
            station.kill()
            is_up = False
        else:
            who = seated[desk] if seated[desk] in present else chance.choice(present)
            if action == "remove":
                inktrace.participant.remove(root, who.code, yes=True)
            elif action == "rename":
                inktrace.participant.rename(root, who.code, code)
            else:
                (root / who.code).rename(root / code)
            who.code = None if action == "remove" else code
    if not is_up:
        start_station(root, port=station.port)
    tabs[0].page.evaluate("sessionStorage.clear()")
    tabs[0].page.reload()
    tabs[0].click("Participants")
    tabs[0].see("Visit 1")
    tabs[0].click("Waiting saves")
    tabs[0].see("Nothing is waiting")
    check(root, people)
    assert done["draw", True] and done["draw", False] and sum(len(e.drawings) for e in people if e.code) > 3
