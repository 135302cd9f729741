"""The one way in for cohorts: a folder, an archive, a table or a single recording."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from inktrace.cohort import folders
from inktrace.cohort.columns import check_chosen
from inktrace.cohort.core import Cohort
from inktrace.cohort.facts import read_label_sheet
from inktrace.cohort.leaving_out import without_excluded
from inktrace.cohort.measures import natural_key
from inktrace.cohort.notes import note
from inktrace.cohort.options import SETTINGS_FILE, CohortOptions, no_columns_to_choose, options_for
from inktrace.cohort.patterns import compile_pattern, known_pattern
from inktrace.cohort.person_folder import folder_above, holds_visits, own_rows, person_parts
from inktrace.cohort.pictures import are_figures
from inktrace.cohort.reshaping import reshaped
from inktrace.cohort.sample_tables import holds_samples, holds_several, samples_cohort
from inktrace.cohort.sites import with_options_of_a_table
from inktrace.cohort.sources import Folder
from inktrace.cohort.tables import read_table, table_cohort
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.files import PathLike, locate
from inktrace.io import archives, reading
from inktrace.io.sheets import SHEET_SUFFIXES, TABLE_SUFFIXES, NoHeaderError, Sheet
from inktrace.outputs import RESULTS_RECEIPT

_SHEET_ENDINGS = ("csv", "tsv", "xlsx", "xls", "ods", "sav", "dta")
LABEL_SHEET = re.compile(rf"(participants|labels)\.({'|'.join(_SHEET_ENDINGS)})", re.IGNORECASE)
_OF_RESULTS = re.compile(r"(.+?/)(?:predictions\.csv|results\.json|(?:tables|figures)/[^/]+)")
_UNDECODED = re.compile("[\udc80-\udcff]")


def as_cohort(cohort: Cohort | PathLike, **options: Any) -> Cohort:
    """The cohort at a path, or a loaded one with the target, classes, visit order and features asked for."""
    if not isinstance(cohort, Cohort):
        return load_cohort(cohort, **options)
    notes: list[str] = []
    return _with_notes(reshaped(cohort, options_for(None, options), notes), notes)


def load_person(folder: PathLike, **options: Any) -> Cohort:
    """One person's folder, with all their visits and what the sheet beside it says of them.

    Parameters
    ----------
    folder : path
        Such as `study/P01`. Nobody else's recordings are listed or read.
    **options
        Those of `load_cohort` that say how files are read, such as `allow_mouse`.

    Returns
    -------
    Cohort
        Without a label.
    """
    notes: list[str] = []
    place = Folder.at(locate(folder))
    chosen = options_for(None, options)
    cohort = _from_person(place, _wanted_files(place, chosen, notes), chosen, notes, surely=True)
    if cohort is None:
        raise InktraceError(f"{place.shown}: holds no recordings.")
    return _with_notes(replace(cohort, name=_name_of(place)), notes)


def _with_notes(cohort: Cohort, notes: list[str]) -> Cohort:
    notes = [line for line in dict.fromkeys(notes) if line not in cohort.notes]
    for line in notes:
        logging.getLogger("inktrace").info(line)
    return replace(cohort, notes=(*cohort.notes, *notes)) if notes else cohort


def load_cohort(path: PathLike, **options: Any) -> Cohort:
    """Open a cohort. Its recordings are read only when needed.

    Parameters
    ----------
    path : path
        A folder, an archive, a table of features or one recording.
    **options
        The keys of `cohort.toml`, such as `pattern`, `labels`, `target` and `features`. docs/data.md has all.

    Returns
    -------
    Cohort
        What was left out or assumed is logged, and kept in its `notes`.

    Examples
    --------
    >>> inktrace.load_cohort("spirals", pattern="{label}/{participant}.txt").people
    """
    if not (isinstance(path, PathLike) or hasattr(path, "iterdir")):
        raise UsageError(
            f"A cohort is a path or a Cohort, not a {type(path).__name__}. Save a table as CSV or Parquet, "
            "or use Cohort.from_features."
        )
    place = locate(path)
    if not place.exists():
        raise InktraceError(f"{place}: there is no such file or folder. Check the name.")
    notes: list[str] = []
    if place.is_dir() or archives.is_archive(place) or place.suffix == ".toml":
        is_settings = place.suffix == ".toml" and place.is_file()
        folder = Folder.at(place.parent if is_settings else place)
        settings = place if is_settings else folder.root / SETTINGS_FILE
        chosen = options_for(settings if settings.is_file() else None, options)
        cohort, name = _from_folder(folder, chosen, notes), _name_of(folder)
        if folder.scratch and chosen.labels:
            chosen = chosen.model_copy(update={"labels": chosen.labels.removeprefix(folder.scratch + "/")})
    else:
        chosen = options_for(None, options)
        cohort, name = _from_file(place, chosen, notes), place.stem
    cohort = without_excluded(cohort, chosen, str(path), notes)
    if chosen.allow_mouse and cohort.kind == "recordings":
        notes.append(
            "Recordings made with a mouse or a finger were accepted; they do not compare with a pen's."
        )
    if chosen.features and cohort.kind == "recordings":
        raise no_columns_to_choose(place, chosen.features)
    cohort = with_options_of_a_table(cohort, chosen, notes)
    simulated = chosen.simulated or cohort.simulated
    cohort = replace(cohort, name=chosen.name or name, simulated=simulated, settings=chosen.given())
    return _with_notes(cohort.with_families(chosen.add_features), notes)


def _name_of(folder: Folder) -> str:
    name = (locate(folder.address) if "://" in folder.address else Path(folder.address).resolve()).name
    return re.sub(r"(?i)\.(zip|tgz|txz|tar(\.\w+)?)$", "", name)


def _from_file(path: Path, options: CohortOptions, notes: list[str]) -> Cohort:
    folder = Folder.at(path.parent)
    sheet = read_label_sheet(_label_path(folder, options.labels), options) if options.labels else None
    if table := _table_at(folder, path.name, options, must_read=True):
        check_chosen([table, *filter(None, [sheet])], options.columns)
        return _from_tables([table], sheet, options, str(path), notes)
    known = known_pattern([path.name])
    found = {path.name: (known and compile_pattern(known).parts(path.name)) or {"participant": path.stem}}
    return folders.recordings_cohort(folder, found, sheet, options, notes, only_task=path.stem)


def _from_folder(folder: Folder, options: CohortOptions, notes: list[str]) -> Cohort:
    names = _wanted_files(folder, options, notes)
    if person := _from_person(folder, names, options, notes):
        return person
    sheet, names = _label_sheet(folder, names, options)
    tables: dict[str, Sheet] = {}
    if not options.pattern and (known := known_pattern(names)):
        options = options.model_copy(update={"pattern": known})
    if options.pattern:
        found = folders.by_pattern(folder, names, options, notes)
    elif not (found := folders.by_plain_layout(folder, names, options)) or are_figures(found, names):
        loose = sorted((name for name in names if "/" not in name), key=natural_key)
        tables = {name: table for name in loose if (table := _table_at(folder, name, options))}
        found = {} if tables else _loose_recordings(folder, loose, sheet is not None, options, notes)
    check_chosen([*tables.values(), *filter(None, [sheet])], options.columns)
    notes += note(
        "Not read, being outside the layout", (n for n in names if n not in found and n not in tables)
    )
    if tables:
        return _from_tables(list(tables.values()), sheet, options, folder.shown, notes)
    if not found:
        for name in names[len(names) // 2 :][:1]:
            reading.explain_unread(folder.root / name, folder.show(name))
        raise InktraceError(
            f"{folder.shown}: holds no recordings as <participant>/<task>.csv or .png, and no table of "
            "features. Describe another layout with --pattern; `inktrace init` suggests one."
        )
    return folders.recordings_cohort(folder, found, sheet, options, notes)


def _from_person(
    folder: Folder, names: list[str], options: CohortOptions, notes: list[str], surely: bool = False
) -> Cohort | None:
    """The folder as one person's, if the study's sheet lists it or the folders in it are visits."""
    if not surely and (options.pattern or any(map(LABEL_SHEET.fullmatch, names))):
        return None
    files = [name for name in names if name.count("/") < 2 and folders.may_be_recording(name, options)]
    if not files:
        return None
    who, study = _name_of(folder), folder_above(locate(folder.address))
    settings, sheet = options, None
    try:
        if options.labels:
            sheet = read_label_sheet(_label_path(folder, options.labels), options)
        elif not folder.scratch:
            settings, sheet = _study_above(study, options)
        sheet = sheet and own_rows(sheet, who, files, settings)
    except InktraceError as error:
        if surely or holds_visits(files):
            notes.append(f"The sheet beside the folder is not used. {error.message}")
    if not (surely or sheet or (holds_visits(files) and not options.labels)):
        return None
    notes += note("Not read, being outside the layout", (name for name in names if name not in files))
    if any("/" in name for name in files):
        notes.append(f"The folder counts as one participant, {who}, and the folders in it as visits.")
    cohort = folders.recordings_cohort(folder, person_parts(who, files), sheet, settings, notes)
    if not options.exclude_recordings:
        own = tuple(name for name in settings.exclude_recordings if name.startswith(f"{who}/"))
        cohort = without_excluded(cohort, settings.model_copy(update={"exclude_recordings": own}), who, notes)
    return replace(cohort, simulated=settings.simulated)


def _study_above(study: Path, options: CohortOptions) -> tuple[CohortOptions, Sheet | None]:
    """How the study that holds a person's folder reads its files, and its label sheet."""
    if (study / SETTINGS_FILE).is_file():
        above = options_for(study / SETTINGS_FILE, options.given())
        options = options if above.pattern else above.model_copy(update={"exclude": ()})
    usual = (study / f"{stem}.{end}" for stem in ("participants", "labels") for end in _SHEET_ENDINGS)
    path = locate(options.labels) if options.labels else next((p for p in usual if p.is_file()), None)
    return options.model_copy(update={"labelled": False}), read_label_sheet(path, options) if path else None


def _from_tables(
    tables: list[Sheet], sheet: Sheet | None, options: CohortOptions, source: str, notes: list[str]
) -> Cohort:
    samples = [table.source for table in tables if holds_samples(table, options)]
    if samples and len(tables) > 1:
        raise InktraceError(
            listing(
                f"{source}: a table of many recordings' samples is a cohort by itself. Pass one of:", samples
            )
        )
    if samples:
        return samples_cohort(tables[0], sheet, options, notes)
    return table_cohort(tables, sheet, options, source, notes)


def _wanted_files(folder: Folder, options: CohortOptions, notes: list[str]) -> list[str]:
    names = sorted(name for name in folder.files() if not name.endswith(".toml"))
    if garbled := [ascii(name) for name in names if not name.isascii() and _UNDECODED.search(name)]:
        raise InktraceError(listing(f"{folder.shown}: these names are not UTF-8:", garbled, "Rename them."))
    present = set(names)
    reports = (name.removesuffix("report.html") for name in names if name.endswith("/report.html"))
    results = tuple(inside for inside in reports if inside + "results.json" in present)
    # A run that was killed may have left only some of its files, but its receipt comes first.
    strays = {m[1] for name in names if (m := _OF_RESULTS.fullmatch(name)) and not name.startswith(results)}
    results += tuple(each for each in sorted(strays) if (folder.root / each / RESULTS_RECEIPT).exists())
    notes += note("Not read, being folders of results", results)
    matches = {glob: _matching(names, glob) for glob in options.ignore}
    ignored = sorted(set().union(*matches.values()))
    notes += note(
        "Nothing is named like these, which were to be ignored", (g for g in matches if not matches[g])
    )
    notes += note("Not read, on request", ignored)
    present.difference_update(ignored)
    return [name for name in names if name in present and not name.startswith(results)]


def _matching(names: list[str], glob: str) -> list[str]:
    """Brackets are taken as written if any name has them so, as Curious's do."""
    glob = glob.replace("\\", "/").removeprefix("./").strip("/")
    tries = (
        [n for n in names if fnmatch(f"/{n}/", f"*/{each}/*")] for each in (glob.replace("[", "[[]"), glob)
    )
    return next(filter(None, tries), [])


def _label_path(folder: Folder, labels: str) -> Path:
    """The sheet from the current directory or, failing that, within the cohort."""
    path = locate(labels)
    inside = (
        (folder.root / labels, folder.root.parent / labels) if folder.scratch else (folder.root / labels,)
    )
    return path if path.exists() else next((place for place in inside if place.exists()), path)


def _label_sheet(folder: Folder, names: list[str], options: CohortOptions) -> tuple[Sheet | None, list[str]]:
    """The label sheet, if there is one, and the other files."""
    usual = [name for name in names if LABEL_SHEET.fullmatch(name)]
    if options.labels:
        path = _label_path(folder, options.labels)
        usual += [n for n in names if n.endswith(path.name) and (folder.root / n).resolve() == path.resolve()]
    elif len(usual) > 1:
        raise InktraceError(f"{folder.shown}: has {' and '.join(usual)}. Pick the label sheet with --labels.")
    elif usual:
        path = folder.root / usual[0]
    else:
        return None, names
    source = str(path).replace(str(folder.root), folder.shown, 1)
    return read_label_sheet(path, options, source), [name for name in names if name not in usual]


def _table_at(folder: Folder, name: str, options: CohortOptions, must_read: bool = False) -> Sheet | None:
    """The file as a table with a row for each person, task or stroke, or None if it is something else."""
    path, source = folder.root / name, folder.show(name)
    suffix = PurePosixPath(name).suffix.lower()
    if options.format or suffix not in SHEET_SUFFIXES:
        return None
    if not must_read and suffix not in TABLE_SUFFIXES and not folders.may_be_recording(name, options):
        return None
    try:
        table = read_table(path, options, source)
    except NoHeaderError:
        if must_read and not reading.looks_like_recording(path, options):
            reading.explain_unread(path, source)
            raise
        return None
    return None if holds_samples(table, options) and not holds_several(table, options) else table


def _loose_recordings(
    folder: Folder, names: list[str], has_sheet: bool, options: CohortOptions, notes: list[str]
) -> dict[str, folders.Parts]:
    """Files with no folders: one for each person of the label sheet or, with no sheet, one person's tasks."""
    stems = {name: PurePosixPath(name).stem for name in names if folders.may_be_recording(name, options)}
    if has_sheet:
        return {name: {"participant": stem} for name, stem in stems.items()}
    who = folder.root.name if folder.scratch and not archives.is_archive(folder.root) else _name_of(folder)
    if stems:
        notes.append(
            f"The files count as the tasks of one participant, {who}. "
            "If each is another person, pass --pattern '{participant}.*'."
        )
    return {name: {"participant": who, **folders.task_parts(name)} for name in stems}
