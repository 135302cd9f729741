"""Who took part, at which visits and in which tasks: a cohort apart from what its records hold."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inktrace.cohort.measures import natural_key
from inktrace.cohort.roles import PERSON
from inktrace.cohort.target import Target
from inktrace.cohort.visits import SAMPLE_KEY, joined_samples
from inktrace.errors import InktraceError, listing, some_of
from inktrace.recording import Ints


@dataclass(frozen=True, eq=False, repr=False)
class Structure:
    """The tables of a `Cohort`, which describes them, and the ways to choose among their rows."""

    people: pd.DataFrame
    records: pd.DataFrame
    _: KW_ONLY
    name: str = "cohort"
    target: Target = field(default_factory=Target)
    visits: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.people)

    @property
    def participants(self) -> list[str]:
        """Everyone's ID, in the order of `people`."""
        return self.people.index.tolist()

    @property
    def labelled(self) -> bool:
        """Whether it has a target."""
        return "label" in self.people

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row for each prediction: `participant`, `visit`, and all that is known of them at that visit."""
        return joined_samples(self.people, self.visits).drop(columns="in_order")

    @property
    def sample_count(self) -> int:
        """The number of rows of `samples`."""
        return len(self.people if self.visits is None else self.visits)

    @property
    def has_follow_ups(self) -> bool:
        """Whether anyone has several visits. If not, samples and people are the same rows."""
        return self.sample_count > len(self)

    @property
    def labelled_by_visit(self) -> bool:
        """Whether the target is stated for each visit, rather than once for each person."""
        return self.visits is not None and "label" in self.visits

    @cached_property
    def labels(self) -> NDArray:
        """The encoded target of each sample: 1 for a patient and 0 for a control, a class, or a number."""
        if not self.labelled:
            raise InktraceError(
                f"{self.name}: has no diagnoses. Enter them in the column label of participants.csv, or on "
                "the station's participants screen; or name another sheet with --labels."
            )
        table = self.people if self.visits is None else self.samples
        return table["label"].to_numpy(float if self.target.kind == "number" else np.int64)

    @cached_property
    def groups(self) -> Ints:
        """For each sample, a number that it shares with the other samples of the same person.

        IDs that seem to be one person share a number too. No split may part a group.
        """
        of_people = np.arange(len(self))
        if PERSON in self.people:
            of_people = pd.factorize(self.people[PERSON].fillna(self.people.index.to_series()))[0]
        if self.visits is None:
            return of_people
        return of_people[self.people.index.get_indexer(self.visits["participant"])]

    @cached_property
    def tasks(self) -> list[str]:
        """The names of the tasks that anyone did, sorted."""
        return sorted(self.records["task"].unique(), key=natural_key)

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """For each record, the position of its participant in `people`."""
        return self.people.index.get_indexer(self.records["participant"])

    @cached_property
    def sample_of(self) -> NDArray[np.intp]:
        """For each record, the position of its sample in `samples`."""
        if self.visits is None:
            return self.owners
        samples, records = (pd.MultiIndex.from_frame(t[SAMPLE_KEY]) for t in (self.visits, self.records))
        return samples.get_indexer(records)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {who: place for place, who in enumerate(self.participants)}

    def subset(self, participants: Iterable[str]) -> Self:
        """These people, in this order, with everything that they recorded.

        Parameters
        ----------
        participants : iterable of str
            The IDs to keep.

        Returns
        -------
        Cohort
        """
        wanted = list(participants)
        if unknown := [who for who in wanted if who not in self._places]:
            raise InktraceError(listing(f"{self.name} has no such participant:", unknown))
        places = [self._places[who] for who in wanted]
        ranks = np.full(len(self), -1)
        ranks[places] = np.arange(len(places))
        owners, visits = ranks[self.owners], self.visits
        order = _kept_in_order(owners)
        if visits is not None:
            visits = visits.take(_kept_in_order(ranks[self.people.index.get_indexer(visits["participant"])]))
        part = replace(self, people=self.people.take(places), records=self.records.take(order), visits=visits)
        vars(part)["owners"] = owners[order]
        return part

    def keep_samples(self, keep: Any) -> Self:
        """The samples where the mask is true. `people` then describes each one's first remaining visit."""
        keep = np.asarray(keep, dtype=bool)
        if self.visits is None:
            return self.subset(self.people.index[keep])
        visits = self.visits[keep]
        first = visits.drop_duplicates("participant").set_index("participant")
        people = self.people.loc[first.index].assign(**first.filter(self.people.columns).to_dict("series"))
        return replace(self, people=people, records=self.records[keep[self.sample_of]], visits=visits)

    def first_visits(self) -> Self:
        """Each person at their first visit alone."""
        if self.visits is None or not self.has_follow_ups:
            return self
        self.require_visit_order()
        return self.keep_samples(~self.visits["participant"].duplicated())

    def require_visit_order(self) -> None:
        """Refuse to go on where neither dates nor names say in which order someone's visits took place."""
        if self.visits is not None and not self.visits["in_order"].all():
            names = list(self.visits.loc[~self.visits["in_order"], "visit"].unique())
            raise InktraceError(
                f"{self.name}: the order of the visits {some_of([repr(name) for name in names])} is not "
                "plain from their names. Give it with --visit-order A,B,C, or give their dates in the sheet "
                "as YYYY-MM-DD."
            )

    def keep_records(self, keep: Any) -> Self:
        """The same people and samples with only the records where the mask is true."""
        return replace(self, records=self.records[np.asarray(keep, dtype=bool)])

    def only(self, tasks: Iterable[str]) -> Self:
        """The same people with only these tasks.

        Parameters
        ----------
        tasks : iterable of str
            The tasks to keep.

        Returns
        -------
        Cohort
        """
        wanted = list(tasks)
        if unknown := [task for task in wanted if task not in self.tasks]:
            raise InktraceError(
                listing(f"{self.name} has no such task:", unknown, f"Its tasks: {', '.join(self.tasks)}.")
            )
        return self.keep_records(self.records["task"].isin(wanted))

    def unlabelled(self) -> Self:
        """The cohort without its target."""
        visits = None if self.visits is None else self.visits.drop(columns="label", errors="ignore")
        return replace(self, people=self.people.drop(columns="label", errors="ignore"), visits=visits)

    def relabelled(self, labels: NDArray) -> Self:
        """The cohort with this encoded target for each sample."""
        if self.visits is None:
            return replace(self, people=self.people.assign(label=labels))
        first = ~self.visits["participant"].duplicated().to_numpy()
        people = self.people.assign(label=np.asarray(labels)[first])
        return replace(self, people=people, visits=self.visits.assign(label=labels))


def _kept_in_order(ranks: Ints) -> Ints:
    """The positions of the ranks that are not -1, sorted by rank."""
    return np.argsort(ranks, kind="stable")[np.count_nonzero(ranks < 0) :]


def tidy_people(people: pd.DataFrame) -> pd.DataFrame:
    people = people.set_index("participant") if "participant" in people else people
    if people.index.has_duplicates:
        twice = some_of([str(who) for who in people.index[people.index.duplicated()].unique()])
        raise InktraceError(f"`people` has several rows for {twice}. Give what changes in `visits`.")
    return people.set_axis(pd.Index(people.index.astype(str), name="participant"))


def tidy_records(records: pd.DataFrame) -> pd.DataFrame:
    columns = ["participant", "task", "visit", "repeat", "source"]
    tidy = records.reindex(columns=columns, fill_value="").astype(str)
    return tidy.reset_index(drop=True).rename_axis("record")
