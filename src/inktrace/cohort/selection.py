"""Choosing among a loaded cohort's samples: the visits to learn from, and those that have another target."""

from __future__ import annotations

import logging
from dataclasses import replace

import pandas as pd

from inktrace.cohort.classes import Wishes
from inktrace.cohort.core import Cohort
from inktrace.cohort.notes import note
from inktrace.cohort.roles import DIAGNOSIS
from inktrace.cohort.targeting import target_column, with_target
from inktrace.cohort.visit_names import plain_order
from inktrace.cohort.visits import (
    are_among,
    check_named,
    joined_samples,
    people_and_visits,
    sample_names,
    visits_named,
)


def samples_to_learn(cohort: Cohort, visit: str | None = None) -> Cohort:
    """The samples that a method is trained and tested on.

    Parameters
    ----------
    cohort : Cohort
    visit : str, optional
        The one visit to use. By default that is each person's first where they have one label, since later
        visits show what was to be predicted. Where the label changes between visits, all are used.

    Returns
    -------
    Cohort
        Its `notes` say which visits these are.
    """
    if visit is None and not cohort.has_follow_ups:
        return cohort
    names = cohort.samples["visit"]
    if visit is not None:
        check_named([visit], names, cohort.name)
        chosen = cohort.keep_samples(names.isin(visits_named(visit, set(names.unique()))))
        lacking = cohort.people.index.difference(chosen.people.index, sort=False)
        notes = [f"Only the visit '{visit}' is used.", *note("Left out, lacking that visit", lacking)]
    elif cohort.labelled_by_visit:
        chosen = cohort
        notes = [
            f"As {cohort.target.subject} changes between visits, each of the {cohort.sample_count:,} visits "
            "is a sample. A person's visits stay on one side of every split."
        ]
    else:
        chosen = cohort.first_visits()
        notes = [
            "Each person has one label, so only their first visit is used, and "
            f"{cohort.sample_count - len(cohort):,} later ones are not. Choose another with --visit NAME.",
            *note("These people's first visit is not the study's first", late_starters(chosen, cohort)),
        ]
    notes = [line for line in notes if line not in cohort.notes]
    for line in notes:
        logging.getLogger("inktrace").info(line)
    return replace(chosen, notes=(*cohort.notes, *notes))


def late_starters(first: Cohort, whole: Cohort) -> list[str]:
    """Those who began with a visit that others had as a follow-up, or that its name puts after theirs."""
    names, later = first.samples["visit"], whole.samples[whole.samples["participant"].duplicated()]["visit"]
    usual = names.value_counts().index[0]

    def is_late(name: str) -> bool:
        order = plain_order([usual, name])
        return order is not None and order[0] < order[1] and order[1].scale != "date"

    late = first.samples[names.isin([*later.unique(), *filter(is_late, names.unique())])]
    return sample_names(late).tolist()


def all_samples(cohort: Cohort) -> pd.DataFrame:
    """`Cohort.samples`, with `in_order`."""
    return joined_samples(cohort.people, cohort.visits)


def with_samples(cohort: Cohort, samples: pd.DataFrame) -> Cohort:
    """The cohort with these samples, in time order, and only their records."""
    people, visits = people_and_visits(samples)
    return replace(
        cohort, people=people, visits=visits, records=cohort.records[are_among(cohort.records, samples)]
    )


def retargeted(cohort: Cohort, wanted: str | None, wishes: Wishes, notes: list[str]) -> Cohort:
    """A loaded cohort with another target, or with other classes."""
    samples, old = all_samples(cohort), cohort.target
    if cohort.labelled:
        values = samples.pop("label")
        values = values if old.kind == "number" else values.map(dict(enumerate(old.classes)))
        is_pooled = old.column == "label" and DIAGNOSIS in samples and " + " in "".join(old.classes)
        samples[old.column] = samples.pop(DIAGNOSIS) if is_pooled else values
    if "label" not in samples and DIAGNOSIS in samples:
        samples["label"] = samples.pop(DIAGNOSIS)
    column = target_column(wanted or old.column, samples, {}, cohort.name)
    if cohort.labelled and column == old.column and wishes == Wishes():
        return cohort
    samples, target = with_target(samples, column, wishes, cohort.name, notes)
    return replace(with_samples(cohort, samples), target=target)
