"""The stroke paper's recurrent networks: `rnn`, `lstm` and `gru`."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from inktrace.cohort import Cohort
from inktrace.cohort.roles import DEMOGRAPHICS
from inktrace.errors import InktraceError, UsageError
from inktrace.methods.networks.method import NetworkMethod
from inktrace.methods.networks.scaling import Personal, RobustScale, Singles
from inktrace.methods.networks.training import Batch, Recipe, restored, train
from inktrace.methods.segments import Segments, mean_of_tasks
from inktrace.papers.strokes.recurrence import RecurrentNetwork
from inktrace.papers.strokes.windows import Windows, gather
from inktrace.recording import Floats, Ints

VALIDATION_WINDOWS, SCORED_WINDOWS = 4, 64
"""Windows of a long sequence, at even steps: at each check, and for a prediction. More if it takes more
to cover the sequence."""
_CHOICES = {"cell": ("rnn", "lstm", "gru"), "activation": ("tanh", "relu"), "monitor": ("f1", "loss")}


@dataclass(kw_only=True)
class Recurrent(NetworkMethod):
    """A bidirectional network over windows of the strokes of one recording, for two classes.

    Departures from the paper, each with its reason in docs/stroke-paper.md: padding never enters the
    standardisation or the recurrence; an epoch draws equally often from every recording, `epoch_windows`
    times in all or once from each; early stopping uses held-out training participants and a
    class-balanced F1; window probabilities are averaged within a task and then over tasks.

    The paper standardises each window (`standardise=True`), which hides how fast, large and hard a person
    writes. `shuffle=True` and `embedding=0` are ablations of the study.
    """

    cell: str = "gru"
    activation: str = "tanh"
    window: int = 60
    stride: int = 1
    hidden: int = 128
    embedding: int = 32
    standardise: bool = False
    shuffle: bool = False
    demographics: bool = True
    batch: int = 64
    epoch_windows: int = 1024
    learning_rate: float = 1e-4
    max_epochs: int = 50
    patience: int = 10
    monitor: str = "f1"

    summary: ClassVar[str] = "A bidirectional recurrent network scored windows of stroke features."
    ranges: ClassVar[dict[str, tuple[float, float]]] = NetworkMethod.ranges | {
        "window": (2, 2000),
        "stride": (1, 2000),
        "embedding": (0, 1024),
        "batch": (1, 1024),
        "epoch_windows": (1, 1_000_000),
    }

    def covariates(self) -> tuple[str, ...]:
        return DEMOGRAPHICS if self.demographics else ()

    def check(self, cohort: Cohort) -> list[str]:
        super().check(cohort)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise UsageError(
                    f"There is no {name} '{getattr(self, name)}'. Choose from: {', '.join(choices)}."
                )
        if self.activation != "tanh" and self.cell != "rnn":
            raise UsageError(f"Only the rnn has a choice of activation, not the {self.cell}.")
        if self.stride > self.window:
            raise UsageError(f"A stride of {self.stride} would skip strokes. Keep it within the window.")
        if cohort.kind == "features":
            raise InktraceError(
                f"{cohort.name} has one row for each task, and {self.cell} needs sequences of strokes. "
                "Give it recordings or a stroke table, or use vote, weighted-vote, ranking, stacking or "
                "attention."
            )
        return []

    def fit(self, cohort: Cohort) -> Self:
        self.check(cohort)
        segments = Segments.for_training(cohort, cohort.strokes(self.segmentation))
        training_set, validation_set = self.holdouts(cohort, segments)[0]
        self.features_, self.tasks_ = segments.feature_names, segments.task_names
        self.scale_ = RobustScale().fit(segments.values)
        self.personal_ = Personal().fit(cohort.samples if self.demographics else cohort.samples[[]])
        recipe = Recipe(
            learning_rate=self.learning_rate, patience=self.patience, max_epochs=self.max_epochs,
            monitor=self.monitor, precision=self.precision, device=self.device,
        )  # fmt: skip
        examples = self.examples(cohort, segments)
        self.weights_, self.training_ = train(
            self.network, examples, cohort.labels, training_set, validation_set, recipe, self.seed
        )
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        self.check(cohort)
        segments = Segments.of(cohort, cohort.strokes(self.segmentation), self.features_, self.tasks_)
        examples = self.examples(cohort, segments)
        sequences, numbers = examples.windows.spread(SCORED_WINDOWS)
        scores = np.empty(len(sequences))
        # No batch mixes people, so that not even rounding depends on who else is in the cohort.
        changes = np.flatnonzero(np.diff(segments.owners[sequences])) + 1
        with restored(self.network, self.weights_) as network:
            for own in np.split(np.arange(len(sequences)), changes):
                for chosen in examples.longest_first(sequences, own):
                    scores[chosen] = network(examples.batch(sequences[chosen], numbers[chosen])).sigmoid()
        return mean_of_tasks(segments.by_task(sequences, scores, cohort.sample_count))

    def details(self) -> dict[str, Any]:
        return self.training_

    def network(self) -> RecurrentNetwork:
        """An untrained network of the fitted shape."""
        return RecurrentNetwork(
            self.cell, self.activation, len(self.features_), len(self.tasks_), self.embedding,
            self.personal_.width, self.hidden, self.dropout,
        )  # fmt: skip

    def examples(self, cohort: Cohort, segments: Segments) -> WindowExamples:
        values = self.scale_.transform(segments.values)
        if self.shuffle:
            for start, length in zip(segments.starts, segments.lengths, strict=True):
                # Seeded by its own values: one order for all sequences of a length could still be learned.
                block = values[start : start + length]
                np.random.default_rng([self.seed, zlib.crc32(block.tobytes())]).shuffle(block)
        windows = Windows(segments.lengths, self.window, self.stride)
        return WindowExamples(self, segments, windows, values, self.personal_.transform(cohort.samples))


@dataclass(frozen=True)
class WindowExamples:
    """Batches of windows for the training loop. Only the strokes are stored."""

    settings: Recurrent
    segments: Segments
    windows: Windows
    values: Singles
    personal: Singles

    def batch(self, sequences: Ints, numbers: Ints) -> Batch:
        starts, lengths = self.windows.spans(sequences, numbers)
        order = np.argsort(-lengths, kind="stable")
        strokes = gather(self.values, starts[order], lengths[order], self.settings.standardise)
        owners, tasks = self.segments.owners[sequences[order]], self.segments.tasks[sequences[order]]
        return Batch((strokes, lengths[order], tasks, self.personal[owners]), owners)

    def epoch(self, people: Ints, rng: np.random.Generator) -> tuple[list[Callable[[], Batch]], Ints]:
        own = np.flatnonzero(np.isin(self.segments.owners, people))
        draws = max(len(own), self.settings.epoch_windows, 2 * self.settings.batch)
        sequences = np.concatenate([rng.permutation(own) for _ in range(-(-draws // len(own)))])[:draws]
        numbers = rng.integers(self.windows.counts[sequences])
        parts = (slice(first, first + self.settings.batch) for first in range(0, draws, self.settings.batch))
        batches: list[Callable[[], Batch]] = [partial(self.batch, sequences[p], numbers[p]) for p in parts]
        return batches, self.segments.owners[sequences]

    def validation(self, people: Ints) -> list[Batch]:
        sequences, numbers = self.windows.spread(VALIDATION_WINDOWS)
        own = np.flatnonzero(np.isin(self.segments.owners[sequences], people))
        return [
            self.batch(sequences[chosen], numbers[chosen]) for chosen in self.longest_first(sequences, own)
        ]

    def longest_first(self, sequences: Ints, chosen: Ints) -> list[Ints]:
        """These windows in batches that `batch` leaves in their order."""
        ordered = chosen[np.argsort(-self.segments.lengths[sequences[chosen]], kind="stable")]
        return [ordered[first : first + 128] for first in range(0, len(ordered), 128)]
