"""Who trains and who is tested. Every splitter works on sorted IDs, so file order changes nothing."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.columns import ROLES
from inktrace.cohort.matching import match_ids, one_spelling
from inktrace.cohort.roles import PERSON
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.files import PathLike, locate
from inktrace.io.header import assign_columns, key, match_columns
from inktrace.io.options import ReadOptions
from inktrace.io.sheets import read_sheet
from inktrace.io.strings import TEXT
from inktrace.methods.learners import inner_folds

MIN_TRAINING_PER_CLASS = 2
MIN_TRAINING_FOR_A_NUMBER = 5
_COLUMNS = {"participant": ROLES["participant"], "fold": ("fold",), "repeat": ("repeat",)}


@dataclass(frozen=True)
class Split:
    """The participants of one fit. An ID that is on both sides is refused.

    Attributes
    ----------
    repeat, fold : int
        Metrics pool the folds of a repeat, and average the repeats.
    train, test : tuple of str
        Participant IDs.
    """

    repeat: int
    fold: int
    train: tuple[str, ...]
    test: tuple[str, ...]

    def __post_init__(self) -> None:
        if both := set(self.train) & set(self.test):
            raise InktraceError(listing("These people would be both trained on and tested:", sorted(both)))

    def without(self, people: Container[str]) -> Split:
        train, test = (tuple(who for who in part if who not in people) for part in (self.train, self.test))
        return Split(self.repeat, self.fold, train, test)


@dataclass(frozen=True)
class Plan:
    """The splits of a run, in words too. `stratified` holds the folds, repeats and seed that drew them."""

    splits: list[Split]
    description: str
    stratified: tuple[int, int, int] | None = None
    group: str | None = None

    @property
    def first_repeats(self) -> list[Split]:
        """Whole repeats that make at least five fits: enough for the secondary analyses."""
        early = {split.repeat for split in self.splits[:5]}
        return [split for split in self.splits if split.repeat in early]


def stratified_folds(cohort: Cohort, folds: int = 5, repeats: int = 10, seed: int = 0) -> list[Split]:
    """Repeated folds of people, over which each class, or each fifth of a number, is spread evenly.

    Parameters
    ----------
    cohort : Cohort
        A labelled cohort.
    folds, repeats : int
        Into how many parts the people are divided, and how often anew.
    seed : int
        Fixes every random choice.

    Returns
    -------
    list of Split
    """
    if folds < 2 or repeats < 1:
        raise UsageError("Cross-validation needs at least 2 folds and 1 repeat.")
    least, other = (folds, "fewer --folds") if folds > 2 else (2 * MIN_TRAINING_PER_CLASS, "--folds 3")
    people = _sorted(cohort, least, f"{folds} folds", "Add people" + f", or use {other}" * (folds != 3) + ".")
    persons, strata = _persons(cohort, people)
    splits = []
    for repeat, state in enumerate(np.random.SeedSequence(seed).generate_state(repeats)):
        numbers = inner_folds(strata, folds, int(state))[persons]
        splits += [_split(repeat, fold, people, numbers == fold) for fold in range(folds)]
    return splits


def balanced_samplings(cohort: Cohort, samplings: int = 10, seed: int = 0) -> list[Split]:
    """The spiral paper's protocol: equal numbers from each class, two thirds of them for training.

    Parameters
    ----------
    cohort : Cohort
        A cohort with classes.
    samplings : int
        How many splits to draw.
    seed : int
        Fixes every random choice.

    Returns
    -------
    list of Split
    """
    if cohort.target.kind == "number":
        raise UsageError(f"Balanced samplings need classes, and {cohort.target.subject} is a number.")
    people = _sorted(cohort, 3, "balanced samplings", "Add people.")
    persons, strata = _persons(cohort, people)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    size, random = min(map(len, members)), np.random.default_rng(seed)
    splits = []
    for repeat in range(samplings):
        drawn = np.array([random.permutation(each)[:size] for each in members])
        train, test = (people[np.isin(persons, part)] for part in np.split(drawn, [round(2 * size / 3)], 1))
        splits.append(Split(repeat, 0, tuple(train), tuple(test)))
    return splits


def thinned(cohort: Cohort, splits: Sequence[Split], share: float, seed: int) -> list[Split]:
    """The splits with this share of each stratum of their training people, or none if too few would be left.

    With one seed, a smaller share's people are among a larger one's.
    """
    people = np.array(sorted(cohort.participants), dtype=object)
    (persons, strata), random, fewer = _persons(cohort, people), np.random.default_rng(seed), []
    for split in splits:
        trained = np.unique(persons[pd.Index(people).isin(split.train)])
        draws = pd.Series(random.random(len(trained))).groupby(strata[trained])
        kept = trained[(draws.rank() - 0.5) / draws.transform("size") <= share]
        fewer.append(replace(split, train=tuple(people[np.isin(persons, kept)])))
    least = 2 * (MIN_TRAINING_FOR_A_NUMBER if cohort.target.kind == "number" else MIN_TRAINING_PER_CLASS)
    sizes = (_sizes(cohort, cohort.samples["participant"].isin(each.train).to_numpy()) for each in fewer)
    return fewer if all(each.min() >= least for each in sizes) else []


def kept_apart(cohort: Cohort, splits: Sequence[Split]) -> list[Split]:
    """The splits with nobody in training who is, under another ID, among the tested."""
    if PERSON not in cohort.people:
        return list(splits)
    person = dict(zip(cohort.samples["participant"], cohort.groups.tolist(), strict=True))
    apart = []
    for split in splits:
        tested = {person.get(who, -1) for who in split.test}
        apart.append(replace(split, train=tuple(who for who in split.train if person.get(who) not in tested)))
    return apart


def group_column(cohort: Cohort, column: str) -> str:
    """The column of `people` that a user's name for a group means."""
    names = {key(name): name for name in cohort.people if name != "label" and ":" not in name}
    wanted = "site" if key(column) in ROLES["site"] and key(column) not in names else key(column)
    if wanted not in names:
        raise InktraceError(
            f"{cohort.name}: has no column '{column}' to group by. Add it to the label sheet or, "
            f"if it is in a table of features, pass --column site={column} --group site. "
            f"The columns are: {', '.join(names.values()) or 'none beyond the label'}."
        )
    return names[wanted]


def group_folds(cohort: Cohort, column: str) -> list[Split]:
    """One fold for each value of a column of the label sheet, such as `site`."""
    people = _sorted(cohort, MIN_TRAINING_PER_CLASS, "held-out groups", "Add people.")
    values = cohort.people.loc[people, group_column(cohort, column)]
    if (blank := values.isna() | (values == "")).any():
        raise InktraceError(listing(f"These people have no {column}:", values.index[blank], "Fill it in."))
    groups, distinct = pd.factorize(one_spelling(values.astype(TEXT)), sort=True)
    if len(distinct) < 2:
        raise InktraceError(f"{cohort.name}: everyone has the same {column}, so none can be held out.")
    splits = [_split(0, fold, people, groups == fold) for fold in range(len(distinct))]
    check_training(cohort, splits, [f"without {column} '{value}'" for value in distinct])
    return splits


def read_splits(path: PathLike, cohort: Cohort, excluded: Iterable[str] = ()) -> list[Split]:
    """The test participants of each fit, from a table of `repeat`, `fold`, `participant`.

    Everyone else trains. `excluded` are people whom the audit took out, and whom the file may name.
    """
    sheet = read_sheet(
        locate(path),
        lambda names: len(found := match_columns(names, _COLUMNS, {})) > 1 and "participant" in found,
        "the columns repeat, fold and participant",
        ReadOptions(),
    )
    at = assign_columns(sheet.names, _COLUMNS, {}, sheet.source)
    rows = pd.DataFrame(
        {name: sheet.numbers([at[name]])[:, 0] if name in at else 0.0 for name in ("repeat", "fold")}
    )
    rows = rows.set_axis(sheet.cells.index).assign(participant=sheet.cells[at["participant"]])
    gone = list(dict.fromkeys([*excluded, *cohort.settings.get("exclude", ())]))
    meant = match_ids(list(rows["participant"].unique()), [*cohort.participants, *gone])
    rows["participant"] = rows["participant"].map(lambda name: meant.get(name, name))
    rows = rows[~rows["participant"].isin(gone)]
    faults = {
        "repeat and fold must be whole numbers": ~(
            rows[["repeat", "fold"]].abs().clip(upper=1e9 + 0.5) % 1 == 0
        ).all(axis=1),
        "is not in the cohort": ~rows["participant"].isin(cohort.participants),
        "is tested twice in one repeat": rows.duplicated(["repeat", "participant"]),
    }
    lines = [
        f"line {n}, {rows['participant'][n]}: {fault}"
        for fault, bad in faults.items()
        for n in rows.index[bad]
    ]
    if lines:
        raise InktraceError(listing(f"{path}: cannot be used as splits:", lines, "Correct those lines."))
    people = _sorted(cohort, MIN_TRAINING_PER_CLASS, "training", "Add people.")
    splits = [
        _split(int(repeat), int(fold), people, pd.Index(people).isin(tested))
        for (repeat, fold), tested in rows.groupby(["repeat", "fold"])["participant"]
    ]
    tested = cohort.labels[cohort.samples["participant"].isin(rows["participant"])]
    if len(set(tested)) < max(2, len(cohort.target.classes)):
        what = (
            "one value"
            if cohort.target.kind == "number"
            else "one class"
            if len(set(tested)) < 2
            else "some classes"
        )
        raise InktraceError(f"{path}: tests only {what}. Name test participants from every group.")
    check_training(cohort, splits)
    return splits


def check_training(cohort: Cohort, splits: Sequence[Split], names: Sequence[str] = ()) -> None:
    """Refuse splits that leave too few people to train on. `names` are what the user calls each."""
    is_number, participants = cohort.target.kind == "number", cohort.samples["participant"]
    least = MIN_TRAINING_FOR_A_NUMBER if is_number else MIN_TRAINING_PER_CLASS
    thin = []
    for number, split in enumerate(kept_apart(cohort, splits)):
        trained = participants.isin(split.train).to_numpy()
        if _sizes(cohort, trained).min() < least:
            name = names[number] if names else f"repeat {split.repeat}, fold {split.fold}"
            thin.append(f"{name}: {cohort.target.describe(cohort.labels[trained])}")
    if thin:
        needs = f"Each fit needs {least} people" + ("." if is_number else " of each class.")
        raise InktraceError(listing("Too few people are left to train on:", thin, needs))


def _sizes(cohort: Cohort, samples: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The number of people in each class. A number has one."""
    groups, labels = cohort.groups[samples], cohort.labels[samples]
    pairs = np.unique([groups, labels * (cohort.target.kind != "number")], axis=1)
    return cohort.target.counts(pairs[1])


def _sorted(cohort: Cohort, least: int, purpose: str, remedy: str) -> np.ndarray:
    target, sizes = cohort.target, _sizes(cohort)
    if len(set(cohort.labels)) < 2 and target.kind == "number":
        raise InktraceError(f"{cohort.name}: everyone has the same {target.column}. Choose another --target.")
    if len(set(cohort.labels)) < 2:
        raise InktraceError(
            f"{cohort.name}: all {len(cohort)} people are in one class ({target.classes[sizes.argmax()]}). "
            "Both patients and controls are needed: check the labels."
        )
    if target.kind == "number" and sizes[0] < (needed := 2 * max(least, MIN_TRAINING_FOR_A_NUMBER)):
        raise InktraceError(
            f"{cohort.name}: {sizes[0]} people are too few for {purpose}; it takes {needed}. {remedy}"
        )
    if sizes.min() < least:
        counts = [f"{name}: {size}" for name, size in zip(target.classes, sizes, strict=True) if size < least]
        remedy += " Or leave a class out, with --positive and --negative." * (target.kind == "classes")
        raise InktraceError(
            listing(f"{cohort.name}: too few people for {purpose}; each class needs {least}:", counts, remedy)
        )
    return np.array(sorted(cohort.participants), dtype=object)


def _persons(cohort: Cohort, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of these IDs the number of its person, and for each person a stratum.

    Someone whose class changes counts under their rarest, so that every fold has some who convert.
    """
    groups, labels = pd.Series(cohort.groups, cohort.samples["participant"]), pd.Series(cohort.labels)
    persons, order = pd.factorize(groups[~groups.index.duplicated()].loc[people])
    if cohort.target.kind == "number":
        own = labels.groupby(cohort.groups).mean()
    else:
        by_rarity = np.argsort(cohort.target.counts(cohort.labels)[cohort.labels], kind="stable")
        own = labels.iloc[by_rarity].groupby(cohort.groups[by_rarity]).first()
    return persons, cohort.target.strata(own.loc[order].to_numpy())


def _split(repeat: int, fold: int, people: np.ndarray, tested: np.ndarray) -> Split:
    return Split(repeat, fold, tuple(people[~tested]), tuple(people[tested]))
