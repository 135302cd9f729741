"""What is checked before the first participant sits down: the folder, the protocol and the model."""

from __future__ import annotations

import hashlib
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from inktrace.cohort.loading import load_person
from inktrace.errors import InktraceError
from inktrace.files import PathLike, locate
from inktrace.io import read
from inktrace.protocols import SHIPPED, load_protocol, protocol_text
from inktrace.station import disk
from inktrace.station.folder import CohortFolder
from inktrace.station.person import Visit
from inktrace.station.register import layout_clashes, settings_of
from inktrace.station.roster import Roster

if TYPE_CHECKING:
    from inktrace.model import Model

log = logging.getLogger("inktrace")


def open_folder(cohort: PathLike, protocol: PathLike | None = None) -> CohortFolder:
    """The folder to record into. The protocol in use is its `protocol.toml`."""
    root = Path(cohort)
    if "://" in str(cohort) or root.is_file():
        raise InktraceError(f"{cohort}: the station records into a folder on this computer. Name one.")
    own = root / "protocol.toml"
    chosen = protocol or (None if own.exists() else "spiral")
    if chosen:
        load_protocol(chosen)
    try:
        _check_layout(root)
        root.mkdir(parents=True, exist_ok=True)
        if chosen:
            _copy_protocol(chosen, own)
        folder = CohortFolder(root, load_protocol(own))
        with folder.register.locked():
            folder.register.finish_removals()
    except OSError as error:
        raise InktraceError(f"{root}: cannot be written ({error.strerror}). Choose another folder.") from None
    return folder


def _copy_protocol(chosen: PathLike, own: Path) -> None:
    """Naming the same protocol again leaves the cohort's copy as it has been edited."""
    content, record = protocol_text(chosen).encode(), own.parent / ".station" / "protocol"
    source = str(chosen) if chosen in SHIPPED else hashlib.sha256(content).hexdigest()
    if not own.exists() or protocol_text(own).encode() == content:
        disk.write_durably(own, content)
    elif record.read_text() == source if record.exists() else _seems_edited_from(chosen, own):
        log.info("%s differs from %s, and is used as it is. Delete it to start afresh.", own, chosen)
    else:
        disk.replace_keeping(own, content)
        log.warning("%s is now a copy of %s. The protocol that it held is in .attempts.", own, chosen)
    disk.write_durably(record, source.encode())


def _seems_edited_from(chosen: PathLike, own: Path) -> bool:
    """For a folder that has no record of where its protocol came from."""
    ours, theirs = ({task.name for task in load_protocol(each).tasks} for each in (own, chosen))
    is_later = chosen in SHIPPED or own.stat().st_mtime > locate(chosen).stat().st_mtime
    return is_later and bool(ours & theirs)


def _check_layout(root: Path) -> None:
    options, clashes = settings_of(root), layout_clashes(root)
    first = next(root.glob("[!.]*/[!.]*.[cs][sv][vc]"), None)
    if first and not clashes and not options.mm_per_unit and _in_device_units(first):
        clashes.append(f"{first.relative_to(root)} is in device units")
    if clashes:
        raise InktraceError(
            f"{root}: the station writes the plain layout in millimetres, which would not fit here: "
            f"{'; '.join(clashes)}. Record into a new folder."
        )
    Roster.read(root)
    if options.simulated:
        log.warning("%s is a simulated cohort. Record real people into a folder of their own.", root)


def _in_device_units(path: Path) -> bool:
    try:
        return read(path).length_unit == "device"
    except InktraceError:
        return False


def reporter(folder: CohortFolder, given: Model | PathLike) -> Callable[[Visit], str]:
    """A function from a visit to its report, if the model can judge what is recorded here."""
    from inktrace.model import Model, load_model
    from inktrace.report.participant import participant_report

    model = given if isinstance(given, Model) else load_model(given)
    inputs, tasks = model.inputs, [task.name for task in folder.protocol.tasks]
    if inputs.device is None:
        raise InktraceError(
            f"The model was trained on {'pictures' if inputs.forms else 'a table'}, so it cannot judge the "
            "station's recordings. Record a cohort here first, and train on that."
        )
    shared = len(set(tasks) & set(inputs.tasks))
    if not shared:
        raise InktraceError(
            f"The model knows none of the protocol's tasks. Its own are {', '.join(inputs.tasks)}: "
            "give --protocol the file that its cohort was recorded with."
        )
    for doubt in inputs.doubts(shared, float("nan")):
        log.warning("With this protocol every report will be inconclusive: %s.", doubt)
    if inputs.length_unit != "mm" and not model.calibration:
        log.warning(
            "The model learned from recordings in device units, so reports will be inconclusive where size "
            "matters. Record about ten controls here, and run `inktrace calibrate` on them."
        )
    one_at_a_time = threading.Lock()

    def report(visit: Visit) -> str:
        """Earlier visits show what has changed. Later ones play no part."""
        names = [each.name for each in visit.person.visits()]
        later = [each.folder.name for each in visit.person.visits() if each.number > visit.number]
        is_all_ours = {path.name for path in visit.person.home.glob("[!.]*/")} <= set(names)
        with one_at_a_time:
            # The model itself leaves out, and names, what was not drawn with a pen.
            person = load_person(
                visit.person.home, allow_mouse=True, ignore=later, visit_order=names if is_all_ours else []
            )
            return participant_report(model, model.score(person))

    return report
