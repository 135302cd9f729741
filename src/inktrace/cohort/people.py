"""Joining the people in the data to their labels. Nobody is dropped without a word."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from inktrace.cohort.classes import Wishes, as_words
from inktrace.cohort.facts import facts_of, stated, tidy
from inktrace.cohort.identities import linked, stems_of_ids, visits_in_ids
from inktrace.cohort.labels import is_unknown, meaning
from inktrace.cohort.layout import OWNER, layout_of
from inktrace.cohort.matching import among, lookalikes, match_ids
from inktrace.cohort.notes import note
from inktrace.cohort.options import CohortOptions
from inktrace.cohort.roles import PERSON, WRITTEN
from inktrace.cohort.samples import (
    check_one_label,
    dates_as_visits,
    matched_visits,
    samples_of,
    unlisted_visits,
)
from inktrace.cohort.target import Target
from inktrace.cohort.targeting import target_column, with_target
from inktrace.cohort.visits import SAMPLE_KEY, are_among, check_order, people_and_visits
from inktrace.errors import InktraceError, listing
from inktrace.io.header import key
from inktrace.io.sheets import Sheet
from inktrace.io.strings import TEXT

Renamed = dict[str, tuple[str, str]]
"""The person and the visit that an ID of the data stands for."""
NO_LABELS = (
    "has no labels. Name their column with --column label=NAME or --target COLUMN, a sheet with --labels, "
    "or their place in the file names with {label} in --pattern."
)


@dataclass(frozen=True)
class People:
    table: pd.DataFrame
    visits: pd.DataFrame | None
    target: Target
    renamed: Renamed
    excluded: frozenset[str]

    @property
    def about(self) -> dict[str, Any]:
        return {"visits": self.visits, "target": self.target}

    def own(self, records: pd.DataFrame) -> pd.DataFrame:
        """The records of these samples, under the names that their people and visits have here."""
        if self.excluded:
            records = records[~records["participant"].isin(self.excluded)]
        records = renamed_rows(records, self.renamed)
        if self.visits is None:
            return records[among(records["participant"], self.table.index) & (records["visit"] == "")]
        return records[are_among(records, self.visits)]


def gather_people(
    facts: pd.DataFrame,
    sheet: Sheet | None,
    options: CohortOptions,
    source: str,
    notes: list[str],
    headers: Mapping[str, str] | None = None,
) -> People:
    """The cohort's samples, from what the data says of them (`facts`) and from the label sheet.

    `facts` has text, and perhaps the date on which a visit was `recorded`. `headers` names its roles.
    """
    headers, ids = dict(headers or {}), facts["participant"].unique().tolist()
    renamed, listed, by_date = visits_in_ids(ids), None, False
    if sheet is not None:
        listed, of_sheet, by_date = _listed(sheet, ids, renamed, options, notes)
        headers, source = headers | of_sheet, sheet.source
    if listed is not None and OWNER in listed:
        rows = listed[["participant", OWNER, "visit"]].to_numpy().tolist()
        renamed = {name: (who, visit) for name, who, visit in rows}
    elif renamed:
        name, (who, visit) = next(iter(renamed.items()))
        notes.append(f"{len(renamed):,} IDs count as a person and a visit, such as {name}: {who} at {visit}.")
    excluded = _excluded([facts, listed], renamed, options, source, notes)
    facts = renamed_rows(facts[~facts["participant"].isin(excluded)], renamed)
    if facts.empty:
        raise InktraceError(f"{source}: every participant is excluded. Exclude fewer.")
    present = facts.filter([*SAMPLE_KEY, "recorded"]).drop_duplicates(SAMPLE_KEY, ignore_index=True)
    present = present.rename(columns={"recorded": "date"})
    alike = lookalikes(present["participant"].unique())
    notes += note("These IDs look alike and count as different people", map(" / ".join, alike))
    rows = stated(facts.drop(columns="recorded", errors="ignore"))
    if listed is not None:
        listed = renamed_rows(listed[~listed["participant"].isin(excluded)], renamed)
        rows = pd.concat([rows, stated(listed.drop(columns=OWNER, errors="ignore"))], keys=["data", "sheet"])
    if not options.labelled:
        rows = rows.drop(columns="label", errors="ignore")
    has_data = among(rows["participant"], present["participant"])
    others, rows = rows[~has_data], tidy(rows[has_data], notes)
    if listed is not None and len(listed := rows[rows.index.get_level_values(0) == "sheet"]):
        _check_one_sex(listed, source)
        rows.loc[listed.index, "visit"] = matched_visits(listed, present, by_date)
        notes += note(
            "The sheet has no row for these visits", unlisted_visits(rows.loc[listed.index], present)
        )
    if "label" in rows:
        check_one_label(rows, headers.get("label", ""), source)
    check_order(options.visit_order, present, source)
    samples, target = samples_of(rows, present, options.visit_order, notes), Target()
    if options.labelled and options.as_written:
        samples = _as_written(samples, headers, options.target)
    samples = _with_links(samples, headers.get(PERSON, ""), notes)
    if options.labelled and not options.as_written:
        samples, target = _labelled(samples, others, headers, options, source, notes)
    return People(*people_and_visits(samples), target, renamed, excluded)


def _listed(
    sheet: Sheet, ids: list[str], renamed: Renamed, options: CohortOptions, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str], bool]:
    """The sheet's facts under the data's IDs, each role's header, and whether dates name its visits."""
    roles = layout_of(sheet, options, notes)
    ours = list(dict.fromkeys([*ids, *(who for who, _ in renamed.values())]))
    pairs = match_ids(ours, sheet.cells[roles["participant"]].unique().tolist())
    if not pairs and "participant" not in options.columns:
        # The files may be named for the sheet's rows, such as exams, rather than for its people.
        for column, name in enumerate(sheet.names):
            if column not in roles.values() and sheet.cells[column].isin(ids).sum() >= max(2, len(ids) / 2):
                options = options.model_copy(update={"columns": {**options.columns, "participant": name}})
                notes.append(f"The data's IDs are those of the column '{name}'.")
                return _listed(sheet, ids, renamed, options, notes)
    listed = facts_of(sheet, options.columns, range(len(sheet.names)), roles)
    listed = listed.assign(**{role: sheet.cells[roles[role]] for role in (OWNER, PERSON) if role in roles})
    if loose := [f"{name} = {theirs}" for name, theirs in pairs.items() if name != theirs]:
        notes.append(f"{len(loose)} IDs are spelled another way in the label sheet, such as {loose[0]}.")
    ours_of = {theirs: name for name, theirs in pairs.items()}
    listed["participant"] = listed["participant"].map(lambda name: ours_of.get(name, name))
    days = None if "visit" in listed else dates_as_visits(listed, ["participant"])
    if "visit" not in listed:
        listed["visit"] = "" if days is None else days
    if OWNER in listed and (listed["visit"] == "").all():
        listed = listed.rename(columns={OWNER: PERSON})
    return listed, {role: sheet.names[column] for role, column in roles.items()}, days is not None


def renamed_rows(rows: pd.DataFrame, renamed: Renamed) -> pd.DataFrame:
    if not renamed:
        return rows
    who, visit = (
        rows["participant"].map({old: new[part] for old, new in renamed.items()}) for part in (0, 1)
    )
    visits = rows["visit"].mask((rows["visit"] == "") & visit.notna(), visit)
    return rows.assign(participant=who.fillna(rows["participant"]).astype(TEXT), visit=visits.astype(TEXT))


def _excluded(
    tables: list[pd.DataFrame | None], renamed: Renamed, options: CohortOptions, source: str, notes: list[str]
) -> frozenset[str]:
    """The IDs that `--exclude` means, as the data and the sheet write them."""
    if not (asked := list(dict.fromkeys(options.exclude))):
        return frozenset()
    known = [table["participant"].unique().tolist() for table in tables if table is not None]
    found = [match_ids(asked, ids) for ids in (*known, list({who for who, _ in renamed.values()}))]
    if unknown := [name for name in asked if not any(name in pairs for pairs in found)]:
        raise InktraceError(
            listing(f"{source}: has nobody to exclude with the ID:", unknown, "Check the spelling.")
        )
    notes += note("Left out on request", asked)
    ids = {name for pairs in found for name in pairs.values()}
    return frozenset(ids | {old for old, (who, _) in renamed.items() if who in ids})


def _check_one_sex(listed: pd.DataFrame, source: str) -> None:
    if "sex" in listed:
        ids = listed[["participant", "sex"]].dropna().drop_duplicates()["participant"]
        if torn := ids[ids.duplicated()].tolist():
            remedy = "Correct the sex or, if they are two people, give each an ID of their own."
            raise InktraceError(listing(f"{source}: these IDs have rows of both sexes:", torn, remedy))


def _with_links(samples: pd.DataFrame, header: str, notes: list[str]) -> pd.DataFrame:
    """Mark the IDs that are likely to be one person."""
    people = samples.drop_duplicates("participant").set_index("participant")
    links = {
        f"they share a value of '{header or PERSON}'": people.get(PERSON),
        "of their names": stems_of_ids(people),
    }
    found = {reason: link for reason, link in links.items() if link is not None}
    for reason, link in found.items():
        ids = link.dropna().index.to_series()
        groups = ids[link.dropna().duplicated(keep=False)].groupby(link, sort=False).agg(" / ".join)
        notes += note(f"Kept on one side of every split, as likely one person because {reason}", groups)
    if not found:
        return samples
    return samples.assign(**{PERSON: samples["participant"].map(linked(*found.values())).astype(TEXT)})


def _as_written(samples: pd.DataFrame, headers: Mapping[str, str], wanted: str | None) -> pd.DataFrame:
    with suppress(InktraceError):
        if (column := target_column(wanted, samples, _roles(headers), "")) in samples:
            samples = samples.assign(**{WRITTEN: as_words(samples[column])})
    return samples.drop(columns="label", errors="ignore")


def _roles(headers: Mapping[str, str]) -> dict[str, str]:
    return {key(header): role for role, header in headers.items()}


def _labelled(
    samples: pd.DataFrame,
    others: pd.DataFrame,
    headers: Mapping[str, str],
    options: CohortOptions,
    source: str,
    notes: list[str],
) -> tuple[pd.DataFrame, Target]:
    """The samples with their target. `others` are the sheet's rows of people who have no data."""
    column = target_column(options.target, samples, _roles(headers), source)
    absent = others["participant"]
    if column == "label":
        words = others["label"].dropna() if "label" in others else pd.Series([], dtype=TEXT)
        if "label" not in samples and words.empty:
            if options.positive or options.class_order or options.labels:
                raise InktraceError(f"{source}: {NO_LABELS}")
            return samples, Target()
        chosen = set(map(meaning, [*options.positive, *options.negative]))
        both = options.positive and options.negative
        wanted = [not is_unknown(word) and (not both or meaning(word) in chosen) for word in words]
        missed = absent[words.index[wanted]].unique().tolist()
        named = samples["participant"][samples["label"].notna()] if "label" in samples else absent[:0]
        unlabelled = samples["participant"][~among(samples["participant"], named)].unique().tolist()
        if ((unlabelled or missed) and not options.skip_unmatched) or len(named) == 0:
            raise InktraceError(_unmatched(source, unlabelled, missed))
    notes += note("Left out, having no data", absent.unique())
    wishes = Wishes(options.positive, options.negative, options.class_order)
    place = f"{source}, column {headers[column]}" if column in headers else source
    samples, target = with_target(samples, column, wishes, place, notes)
    if target.kind == "number" and column == "label" and column in headers:
        target = replace(target, column=headers[column])
    return samples, target


def _unmatched(source: str, unlabelled: list[str], absent: list[str]) -> str:
    rivals = {name: group for group in lookalikes([*unlabelled, *absent]) for name in group}

    def line(name: str, fault: str) -> str:
        others = [other for other in rivals.get(name, ()) if other != name]
        return f"{name}: {fault}" + (
            f" (too like {' and '.join(others)} to tell which is meant)" if others else ""
        )

    return listing(
        f"{source}: the labels and the data do not cover the same people:",
        [
            *(line(name, "has data and no label") for name in unlabelled),
            *(line(name, "has a label and no data") for name in absent),
        ],
        "Correct the IDs or labels, or leave people out with --exclude ID or --skip-unmatched.",
    )
