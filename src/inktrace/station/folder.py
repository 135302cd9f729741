"""The cohort folder as the station writes it: the plain layout, and its own notes in dot folders."""

from __future__ import annotations

import hashlib
import json
import re
import threading
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from inktrace.errors import InktraceError
from inktrace.io import read
from inktrace.io.writing import plain_recording
from inktrace.protocols import Protocol
from inktrace.protocols.schema import SAFE_NAME
from inktrace.recording import Recording
from inktrace.station import disk
from inktrace.station.messages import Attempt, Person
from inktrace.station.roster import Roster

MAX_VISITS = 99
_DEVICE_NAMES = r"con|prn|aux|nul|com\d|lpt\d"


class Refusal(InktraceError):
    """A request that cannot be met, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class CohortFolder:
    """A first visit is `<code>/<task>.csv` and a later one `<code>/visit-<n>/<task>.csv`."""

    def __init__(self, root: Path, protocol: Protocol) -> None:
        self.root, self.protocol = root.resolve(), protocol
        self.identity = hashlib.sha256(bytes(self.root)).hexdigest()[:16]
        self._enrolling = threading.Lock()
        self._writing: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)

    def enrol(self, person: Person) -> None:
        """Of several examiners who enter one code at once, exactly one succeeds."""
        home = self._home(person.code, existing=False)
        with self._enrolling:
            roster = Roster.read(self.root / "participants.csv")
            for known in (*roster.codes(), *(path.name for path in self.root.iterdir())):
                if known != person.code and known.lower() == person.code.lower():
                    raise Refusal(
                        422, f"There is already a {known}. Type it that way, or choose another code."
                    )
            if home.exists():
                raise Refusal(409, f"{person.code} has been recorded before.")
            roster.add(person.code, person.model_dump(exclude={"code", "station"}, exclude_none=True))
            disk.make_folder(home)

    def begin_visit(self, code: str, visit: int) -> None:
        with self._enrolling:
            if visit != self._latest_visit(code) + 1 or visit > MAX_VISITS:
                raise Refusal(409, f"Visit {visit} of {code} cannot be started. Enter the code again.")
            disk.make_folder(self._home(code) / f"visit-{visit}")

    def progress(self, code: str, visit: int | None = None) -> dict[str, Any]:
        """What is on disk for a visit, by default the latest."""
        visit = self._latest_visit(code) if visit is None else visit
        folder, tasks = self._visit(code, visit), {}
        for task in self.protocol.tasks:
            log = folder / ".station" / f"{task.name}.json"
            events = json.loads(log.read_bytes())["events"] if log.exists() else []
            if (folder / f"{task.name}.csv").exists():
                pointers = [event["pointer"] for event in events if event["event"] == "saved"]
                tasks[task.name] = {"state": "saved", "pointer": pointers[-1] if pointers else "pen"}
            elif any(event["event"] == "skipped" for event in events):
                tasks[task.name] = {"state": "skipped"}
        return {"code": code, "visit": visit, "tasks": tasks}

    def save(self, code: str, visit: int, task: str, attempt: Attempt) -> Recording:
        """Returns once the attempt is on disk. Sending it again, however late, changes nothing."""
        path = self._file(code, visit, task)
        recording = attempt.recording(task)
        content = plain_recording(recording)
        with self._writing[path]:
            current = path.exists() and path.read_bytes() == content
            if current or not disk.was_kept(path, content):
                event = "abandoned" if attempt.abandoned else "saved"
                facts = {"pointer": recording.pointer, **attempt.conditions.model_dump()}
                (disk.keep_aside if attempt.abandoned else disk.replace_keeping)(path, content)
                self._log(path, event, sha256=hashlib.sha256(content).hexdigest(), **facts)
        return recording

    def skip(self, code: str, visit: int, task: str) -> None:
        """Note that a task was passed over. An attempt that was saved earlier stays."""
        path = self._file(code, visit, task)
        with self._writing[path]:
            self._log(path, "skipped")

    def recording(self, code: str, visit: int, task: str) -> Recording:
        path = self._file(code, visit, task)
        if not path.exists():
            raise Refusal(404, f"{code} has no recording of {task}.")
        return read(path)

    def _log(self, recording: Path, event: str, **facts: object) -> None:
        log = recording.parent / ".station" / f"{recording.stem}.json"
        events = json.loads(log.read_bytes())["events"] if log.exists() else []
        entry = {"event": event, **facts}
        if not (events and entry.items() <= events[-1].items()):
            events.append({"at": datetime.now(UTC).isoformat(timespec="seconds"), **entry})
            disk.write_durably(log, json.dumps({"format": 1, "events": events}, indent=1).encode())

    def _home(self, code: str, existing: bool = True) -> Path:
        if not re.fullmatch(SAFE_NAME, code) or re.fullmatch(_DEVICE_NAMES, code, re.IGNORECASE):
            raise Refusal(
                422, "A code is 1 to 32 letters, digits, - or _, and starts with a letter or digit."
            )
        home = self.root / code
        if home.is_symlink():
            raise Refusal(422, f"{code} is a link to another folder. Choose another code.")
        if existing and not home.is_dir():
            raise Refusal(404, f"There is no participant {code}.")
        return home

    def _latest_visit(self, code: str) -> int:
        found = (re.fullmatch(r"visit-([1-9]\d?)", path.name) for path in self._home(code).iterdir())
        return max((int(match[1]) for match in found if match), default=1)

    def _visit(self, code: str, visit: int) -> Path:
        folder = self._home(code) / f"visit-{visit}"
        if folder.is_dir() and not folder.is_symlink():
            return folder
        if visit != 1:
            raise Refusal(404, f"{code} has no visit {visit}.")
        return folder.parent

    def _file(self, code: str, visit: int, task: str) -> Path:
        if task not in (known.name for known in self.protocol.tasks):
            raise Refusal(404, "The protocol has no such task. Reload the page.")
        return self._visit(code, visit) / f"{task}.csv"
