"""One method's held-out predictions, their metrics, and confidence intervals that resample people."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.evaluation.metrics import Scoring, scoring_of
from inktrace.io.strings import TEXT
from inktrace.methods.base import called
from inktrace.recording import Floats

DRAWS = 2000
PERSON_WEIGHT, PRIOR_WEIGHT = 0.8, 0.25
WIDENING = 1.3
FEWEST_PER_CLASS, FEWEST_FOR_A_NUMBER = 3, 8
_CELLS_AT_ONCE = 2_000_000
_JACKKNIFE_GROUPS = 200


@dataclass(frozen=True)
class Estimate:
    """A metric with its 95% confidence interval.

    Attributes
    ----------
    value : float
        It pools the folds of each repeat, and averages the repeats.
    ci95 : tuple of float
        Its lower and upper limit.
    fold_mean, fold_sd : float
        The mean and standard deviation over single folds.
    """

    value: float
    ci95: tuple[float, float]
    fold_mean: float
    fold_sd: float

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "ci95": list(self.ci95)}


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """`rows` has `repeat`, `fold`, `participant`, `visit`, `group` and the encoded `label` of each score.

    A score is a probability, a row of them or a number, and is NaN where the method had nothing to go on.
    Such samples are in no metric. Rows of one `group` are one person.
    """

    target: Target
    rows: pd.DataFrame
    scores: Floats

    @classmethod
    def of_samples(cls, cohort: Cohort, scores: Floats) -> Predictions:
        """One score for each sample of a labelled cohort, as a saved model gives them."""
        return cls(cohort.target, tested_rows(cohort).assign(repeat=0, fold=0), scores)

    def __repr__(self) -> str:
        return f"<Predictions of {self.target.subject}: {len(self.rows):,} for {self.people:,} people>"

    @cached_property
    def scoring(self) -> Scoring:
        return scoring_of(self.target)

    @property
    def labels(self) -> np.ndarray:
        return self.rows["label"].to_numpy()

    @property
    def scored(self) -> np.ndarray:
        """Whether each row has a score."""
        return ~np.isnan(self.scores if self.scores.ndim == 1 else self.scores[:, 0])

    @property
    def people(self) -> int:
        return int(self.rows["group"].nunique())

    def where(self, mask: Any) -> Predictions:
        """The rows where the mask is true."""
        mask = np.asarray(mask, bool)
        return replace(self, rows=self.rows[mask], scores=self.scores[mask])

    def sizes(self) -> np.ndarray:
        """How many people of each class have a score; for a number, how many in all."""
        keys = ["group"] if self.target.kind == "number" else ["group", "label"]
        return self.target.counts(self.rows[self.scored].drop_duplicates(keys)["label"].to_numpy())

    def per_sample(self) -> Predictions:
        """Each sample once, with the mean of its scores."""
        numbers = self.rows.groupby(["participant", "visit"]).ngroup().to_numpy()
        means = pd.DataFrame(self.scores).groupby(numbers).mean().to_numpy()
        rows = self.rows.iloc[np.unique(numbers, return_index=True)[1]].assign(repeat=0, fold=0)
        return replace(self, rows=rows, scores=means.reshape(-1, *self.scores.shape[1:]))

    def table(self) -> pd.DataFrame:
        """The columns of `predictions.csv`, but for `method`."""
        table = self.rows[["repeat", "fold", "participant", "visit", "label"]].reset_index(drop=True)
        table = table if table["visit"].any() else table.drop(columns="visit")
        if self.target.kind == "classes":
            table["label"] = np.take(self.target.classes, self.labels)
        return pd.concat([table, score_columns(self.target, self.scores)], axis="columns")

    @cached_property
    def values(self) -> dict[str, float]:
        """Each metric's mean over the repeats, or its value over all rows where no repeat has one."""
        means = self._by(["repeat"]).mean()
        return (means.fillna(self._by([]).iloc[0]) if means.isna().any() else means).to_dict()

    @cached_property
    def draws(self) -> dict[str, Floats]:
        """The resampled metrics behind the intervals."""
        return self._resampled(DRAWS)

    @cached_property
    def parts(self) -> dict[str, Floats]:
        """What each person adds to each metric: the jackknife's pseudo-values, over their number.

        More than 200 people are left out in 200 groups. A part is NaN where the rest have no metric.
        """
        persons = pd.factorize(self.rows["group"], sort=True)[0] % _JACKKNIFE_GROUPS
        count, repeats = persons.max() + 1, []
        for own in self.rows.groupby("repeat").indices.values():
            labels, scores = (np.repeat(each[None, own], count, 0) for each in (self.labels, self.scores))
            kept = (persons[own] != np.arange(count)[:, None]).astype(float)
            repeats.append(pd.DataFrame(self.scoring.weighted(labels, scores, kept)))
        without = pd.concat(repeats).groupby(level=0).mean() * (count - 1) / count
        return {name: value - without[name].to_numpy() for name, value in self.values.items()}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self._estimates(self.draws)

    def rough_estimates(self) -> dict[str, Estimate] | None:
        """Estimates from fewer draws, for a subgroup or a task. None where it has too few people."""
        if self.sizes().min() < (FEWEST_FOR_A_NUMBER if self.target.kind == "number" else FEWEST_PER_CLASS):
            return None
        return self._estimates(self._resampled(DRAWS // 4))

    def margin(self, level: float = 0.95) -> float:
        """For a number: a new person's value lies this close to its prediction, with this probability.

        It is the cross-conformal quantile of the held-out errors (Vovk 2015).
        """
        errors, people = np.abs(self.scores - self.labels)[self.scored], int(self.sizes()[0])
        return float(np.quantile(errors, min(1, level * (people + 1) / people), method="inverted_cdf"))

    def _estimates(self, draws: dict[str, Floats]) -> dict[str, Estimate]:
        folds = self._by(["repeat", "fold"])
        means, spreads = folds.mean(), folds.std()
        return {
            name: Estimate(value, interval(value, draws[name]), float(means[name]), float(spreads[name]))
            for name, value in self.values.items()
        }

    def _by(self, keys: list[str]) -> pd.DataFrame:
        numbers = np.zeros(len(self.rows), int)
        for key in keys:
            numbers = numbers * len(numbers) + np.unique(self.rows[key].to_numpy(), return_inverse=True)[1]
        _, groups, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
        at = groups, np.argsort(np.argsort(groups, kind="stable")) - (sizes.cumsum() - sizes)[groups]
        labels, weights = np.zeros((2, at[0].max() + 1, at[1].max() + 1))
        scores = np.zeros(labels.shape + self.scores.shape[1:])
        labels[at], scores[at], weights[at] = self.labels, self.scores, 1
        return pd.DataFrame(self._bounded(self.scoring.weighted(labels, scores, weights)))

    def _bounded(self, metrics: dict[str, Floats]) -> dict[str, Floats]:
        return {name: values.clip(*self.scoring.bounds(name)) for name, values in metrics.items()}

    def _resampled(self, count: int) -> dict[str, Floats]:
        """A Bayesian bootstrap of people.

        In each draw a person counts once, with the predictions of one repeat picked at random, so repeats
        cannot pass for more people. Each counts as 0.8 of a person, because everyone also trains the other
        folds' models, which ties their errors together. Each class gets a quarter of a person who is surely
        right and a quarter who is surely wrong, so that a small class without errors still has an interval.
        The draws of the scoring's `widened` metrics are then spread by 1.3 about their value.
        Methods that were tested on the same splits get the same draws, which pairs them.
        """
        rows = self.rows.reset_index(drop=True).sort_values(["participant", "visit", "repeat", "fold"])
        first = np.flatnonzero(~rows.duplicated(["participant", "visit"]))
        counts, persons = np.diff(first, append=len(rows)), pd.factorize(rows["group"].iloc[first])[0]
        scores, labels = self.scores[rows.index], rows["label"].to_numpy()[first]
        prior_labels, prior_scores, prior_shares = self.scoring.prior()
        everyone, batches, unweighted = np.r_[labels, prior_labels][None], [], []
        parts = min(count, 1 + count * (scores[first].size + prior_scores.size) // _CELLS_AT_ONCE)
        for part, size in enumerate(map(len, np.array_split(np.arange(count), parts))):
            chances, weights, prior_weights = _draw(part, size, persons.max() + 1, tuple(prior_shares))
            picks = scores[first + (chances[: size if counts.max() > 1 else 1, persons] * counts).astype(int)]
            unweighted.append(
                self.scoring.weighted(labels[None], picks[:100], np.ones(picks[:100].shape[:2]))
            )
            prior_picks = np.broadcast_to(prior_scores, (len(picks), *prior_scores.shape))
            picks, weights = (
                np.concatenate([picks, prior_picks], 1),
                np.c_[weights[:, persons], prior_weights],
            )
            batches.append(self.scoring.weighted(everyone, picks, weights))

        def joined(parts: list[dict[str, Floats]], name: str) -> Floats:
            return np.concatenate([part[name] for part in parts])

        draws = {}
        for name, value in self.values.items():
            # Picks mix the scores of different fits and weigh everyone alike, which the point value need not.
            errors = joined(batches, name) - joined(unweighted, name).mean()
            draws[name] = value + errors * (WIDENING if name.startswith(self.scoring.widened) else 1)
        return self._bounded(draws)


@lru_cache(maxsize=2)
def _draw(
    part: int, size: int, people: int, prior_shares: tuple[float, ...]
) -> tuple[Floats, Floats, Floats]:
    """For `size` draws, each person's pick of a repeat and their weight, and the imaginary people's."""
    random, shape = np.random.default_rng(part), (size, people)
    chances, weights = random.random(shape), random.gamma(PERSON_WEIGHT, size=shape)
    return (
        chances,
        weights,
        random.gamma(PRIOR_WEIGHT * np.array(prior_shares), size=(size, len(prior_shares))),
    )


def tested_rows(cohort: Cohort) -> pd.DataFrame:
    """The `participant`, `visit`, `group` and `label` of each sample."""
    return cohort.samples[["participant", "visit"]].assign(group=cohort.groups, label=cohort.labels)


def score_columns(target: Target, scores: Floats, threshold: Floats | float = 0.5) -> pd.DataFrame:
    """`prediction`, after `probability` or a `probability_<class>` for each. No score leaves them empty."""
    if target.kind == "number":
        return pd.DataFrame({"prediction": scores})
    calls = pd.Series(called(scores, threshold)).astype("Int64")
    if target.kind == "binary":
        return pd.DataFrame({"probability": scores, "prediction": calls})
    table = pd.DataFrame(scores, columns=list(target.classes)).add_prefix("probability_")
    return table.assign(prediction=calls.map(dict(enumerate(target.classes))).astype(TEXT))


def interval(value: float, draws: Floats) -> tuple[float, float]:
    """The middle 95% of the draws, widened if need be to hold the value."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(min(low, value)), float(max(high, value))
