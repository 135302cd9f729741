"""`attention`: a network that weighs segments within each task and tasks within each participant."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.methods.learners import sigmoid
from inktrace.methods.networks.hierarchy import HierarchyNetwork
from inktrace.methods.networks.method import INNER_FOLDS, NetworkMethod
from inktrace.methods.networks.scaling import FARTHEST, RobustScale, Singles
from inktrace.methods.networks.training import Batch, Recipe, restored, train
from inktrace.methods.segments import Segments, evenly, segment_table
from inktrace.recording import Floats, Ints

PEOPLE_A_BATCH = 16
TRAINING_SEGMENTS, VALIDATION_SEGMENTS = 32, 128
"""Of a longer record, a step draws this many segments at random, and a check takes them at even steps."""
TASK_DROPOUT = 0.25
WEIGHT_DECAY = 0.05


@dataclass(kw_only=True)
class Attention(NetworkMethod):
    """A segment is a stroke, or the whole task in a table with one row a task. Missing tasks get no weight.

    Features are scaled within each task. `members` networks are trained, each stopped early on a different
    fifth of the training participants, and their log-odds are averaged. It uses no demographics,
    and takes two classes.
    """

    hidden: int = 32
    members: int = INNER_FOLDS
    learning_rate: float = 5e-3
    max_epochs: int = 40
    patience: int = 8
    precision: str = "full"

    summary: ClassVar[str] = "A network weighed the strokes within each task, and each person's tasks."
    ranges: ClassVar[dict[str, tuple[float, float]]] = NetworkMethod.ranges | {"members": (1, INNER_FOLDS)}

    def fit(self, cohort: Cohort) -> Self:
        self.check(cohort)
        segments = Segments.for_training(cohort, segment_table(cohort, self.segmentation))
        holdouts = self.holdouts(cohort, segments)[: self.members]
        self.features_, self.tasks_ = segments.feature_names, segments.task_names
        tasks = segments.tasks[segments.sequence_of_row]
        self.scales_ = [RobustScale().fit(segments.values[tasks == task]) for task in range(len(self.tasks_))]
        recipe = Recipe(
            learning_rate=self.learning_rate, weight_decay=WEIGHT_DECAY, monitor="loss",
            patience=self.patience, max_epochs=self.max_epochs, precision=self.precision, device=self.device,
        )  # fmt: skip
        examples = self._examples(segments)
        fits = [
            train(self._network, examples, cohort.labels, *parts, recipe, self.seed * INNER_FOLDS + member)
            for member, parts in enumerate(holdouts)
        ]
        self.weights_ = [weights for weights, _ in fits]
        self.best_epochs_ = [training["best_epoch"] for _, training in fits]
        totals = self.explain(cohort).groupby(["task", "sample"])["weight"].sum()
        self.task_weights_ = {str(task): float(mean) for task, mean in totals.groupby("task").mean().items()}
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        logits = self.explain(cohort).groupby("sample")["contribution"].sum()
        return sigmoid(logits.reindex(range(cohort.sample_count)).to_numpy(float))

    def explain(self, cohort: Cohort) -> pd.DataFrame:
        """One row for each segment: `participant`, `sample`, `task`, `record`, `segment`, `weight`,
        `contribution`, and `start_time` and `duration` in seconds where strokes have them.

        A sample's weights sum to 1, and its contributions to the log-odds of being a patient.
        """
        segments = Segments.of(cohort, segment_table(cohort, self.segmentation), self.features_, self.tasks_)
        examples, sequences = self._examples(segments), segments.sequence_of_row
        places = np.arange(len(sequences)) - segments.starts[sequences]
        # One person a batch, so that not even rounding depends on who else is in the cohort.
        people = np.split(np.arange(len(sequences)), np.flatnonzero(np.diff(segments.owners[sequences])) + 1)
        batches = [(rows, examples.batch(sequences[rows], places[rows])) for rows in people if len(rows)]
        weight, contribution = np.zeros((2, len(sequences)))
        for weights in self.weights_:
            with restored(self._network, weights) as network:
                for rows, batch in batches:
                    _, across, within, evidence = (part.numpy() for part in network(batch, "account"))
                    share = across[sequences[rows] - sequences[rows[0]]] * within / len(self.weights_)
                    weight[rows] += share
                    contribution[rows] += share * evidence
        timed = [] if cohort.kind == "features" else ["start_time", "duration"]
        return pd.DataFrame(
            {
                "participant": cohort.samples["participant"].to_numpy()[segments.owners[sequences]],
                "sample": segments.owners[sequences],
                "task": pd.Index(self.tasks_)[segments.tasks[sequences]],
                "record": segments.records[sequences],
                "segment": places + 1,
                **{n: segments.values[:, self.features_.index(n)] for n in timed if n in self.features_},
                "weight": weight,
                "contribution": contribution,
            }
        )

    def details(self) -> dict[str, Any]:
        """`task_weights` is each task's mean weight among the training participants who did it."""
        return {"task_weights": self.task_weights_, "best_epochs": self.best_epochs_}

    def _network(self) -> HierarchyNetwork:
        return HierarchyNetwork(len(self.features_), len(self.tasks_), self.hidden, self.dropout)

    def _examples(self, segments: Segments) -> PersonExamples:
        values, tasks = np.empty(segments.values.shape, np.float32), segments.tasks[segments.sequence_of_row]
        for task in np.unique(tasks):
            values[tasks == task] = self.scales_[task].transform(segments.values[tasks == task])
        return PersonExamples(segments, np.nan_to_num(np.arcsinh(values)).clip(-FARTHEST, FARTHEST))


@dataclass(frozen=True)
class PersonExamples:
    """Batches of whole participants for the training loop."""

    segments: Segments
    values: Singles

    def batch(self, sequences: Ints, places: Ints) -> Batch:
        """Of these segments, given in the order of their sequences."""
        records, lengths = np.unique(sequences, return_counts=True)
        owners, counts = np.unique(self.segments.owners[records], return_counts=True)
        in_record, of_person = (np.arange(sizes.max()) < sizes[:, None] for sizes in (lengths, counts))
        values = self.values[self.segments.starts[sequences] + places]
        return Batch((values, self.segments.tasks[records], in_record, of_person), owners)

    def epoch(self, people: Ints, rng: np.random.Generator) -> tuple[list[Callable[[], Batch]], Ints]:
        groups = np.array_split(rng.permutation(people), max(2, -(-len(people) // PEOPLE_A_BATCH)))
        return [partial(self._drawn, group, rng) for group in groups], people

    def validation(self, people: Ints) -> list[Batch]:
        records = np.flatnonzero(np.isin(self.segments.owners, people))
        lengths = self.segments.lengths[records]
        which, places = evenly(lengths, np.minimum(lengths, VALIDATION_SEGMENTS))
        return [self.batch(records[which], places)]

    def _drawn(self, people: Ints, rng: np.random.Generator) -> Batch:
        """Some tasks are hidden at every step, which teaches it to do without any one of them."""
        owners = self.segments.owners
        records = np.flatnonzero(np.isin(owners, people))
        shown = rng.random(len(records)) >= TASK_DROPOUT
        records = records[shown | ~np.isin(owners[records], owners[records[shown]])]
        lengths = self.segments.lengths[records]
        taken = np.minimum(lengths, TRAINING_SEGMENTS)
        which, places = evenly(taken, taken)
        drawn = np.where(lengths[which] > TRAINING_SEGMENTS, rng.integers(lengths[which]), places)
        return self.batch(records[which], drawn)
