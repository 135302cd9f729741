"""The paper's SVM experts and their votes, as methods that look distances up instead of holding descriptors.

The distance between two people's descriptors depends on the canvas and on no label or third person. So
it is worked out once for each canvas that some training set arrives at, and every fit reads its part.
"""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.compute import Runner
from inktrace.images.ranges import fit_canvas
from inktrace.images.render import Canvas
from inktrace.images.tracks import track_of
from inktrace.methods.base import Method
from inktrace.methods.learners import sigmoid
from inktrace.methods.learners.calibration import calibrate
from inktrace.methods.learners.truth import Truth
from inktrace.papers.spiral.svm import Svm, inner_accuracy
from inktrace.recording import Floats, Ints

if TYPE_CHECKING:
    from inktrace.evaluation import Split
    from inktrace.images.backbones import Backbone

INNER_FOLDS = 5
BATCH = 4
"""Images in a pass. One alone pays for rearranging the weights, and many outgrow the processor's cache."""
Views = tuple[str, ...]
"""One image: a grey view, or several views as its colour channels."""


@dataclass(frozen=True)
class Expert:
    """An SVM on the descriptors of one layer. Those of several images are joined end to end."""

    images: tuple[Views, ...]
    layer: int


@dataclass(frozen=True)
class Setup:
    """What the distances depend on. `published` holds the whole population's canvases, if they are used."""

    network: str
    published: tuple[Canvas, ...] = ()

    def canvases(self, train: Cohort, views: Views) -> tuple[Canvas, ...]:
        return tuple(self._canvas(train, view) for view in views)

    def _canvas(self, train: Cohort, view: str) -> Canvas:
        if self.published:
            return next(canvas for canvas in self.published if canvas.view == view)
        return train.memo(("canvas", view), lambda: fit_canvas(view, train.measured(track_of)))


def measure_distances(
    cohort: Cohort,
    splits: Sequence[Split],
    images: Sequence[Views],
    setup: Setup,
    backbone: Backbone,
    runner: Runner,
) -> None:
    """Fill the cohort's cache, holding the descriptors of only one canvas at a time."""
    from inktrace.images.descriptors import describe, squared_distances

    wanted: dict[tuple[Canvas, ...], set[str]] = defaultdict(set)
    for split in splits:
        train = cohort.subset(split.train)
        for views in images:
            wanted[setup.canvases(train, views)].update(split.train, split.test)
    count = sum(map(len, wanted.values()))
    logging.getLogger("inktrace").info("Describing %s images with %s.", f"{count:,}", backbone.name)

    def fill(_: None, canvases: tuple[Canvas, ...]) -> None:
        part = cohort.keep_records(cohort.records["participant"].isin(wanted[canvases]))
        threads = runner.processes if backbone.device == "cpu" else 1
        layers = describe(backbone, canvases, part.measured(track_of), threads=threads, batch=BATCH)
        distances = np.array([squared_distances(layer) for layer in layers], np.float32)
        cohort.contents.cache[setup, canvases] = pd.Index(part.record_keys), distances

    # Threads share one network and one set of descriptors, where each process would need its own.
    list(Runner(jobs=1, progress=runner.progress).map(fill, None, list(wanted), "Describing images"))


@dataclass(frozen=True)
class _Trained:
    svm: Svm
    slope: float
    canvases: list[tuple[Canvas, ...]]
    layer: int
    records: Ints


@dataclass(kw_only=True)
class Panel(Method):
    """A majority vote of experts. Given several named panels, it uses the best on the inner folds.

    Its probability is the median of the experts': over 0.5 exactly when most say patient, and decided by
    the surer side in a tie. The cohort holds one record for each person and has been through
    `measure_distances`.
    """

    setup: Setup
    choices: dict[str, tuple[Expert, ...]]

    summary: ClassVar[str] = (
        "RBF support vector machines scored a pretrained network's view of hybrid images."
    )

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return ()

    def family(self) -> Hashable:
        return self.setup

    def fit(self, cohort: Cohort) -> Self:
        labels = cohort.labels
        folds = cohort.memo(("folds", self.seed), lambda: Truth.of(cohort).folds(INNER_FOLDS, self.seed))
        scores, panels = {}, {}
        for name, experts in self.choices.items():
            panels[name] = [self._trained(cohort, expert, folds) for expert in experts]
            vote = np.median([sigmoid(one.slope * one.svm.held_out_) for one in panels[name]], axis=0)
            scores[name] = float(inner_accuracy(vote >= 0.5, labels, folds))
        self.chosen_ = max(scores, key=scores.__getitem__)
        self.inner_accuracy_, self._panel = scores[self.chosen_], panels[self.chosen_]
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        opinions = [
            sigmoid(one.slope * one.svm.decide(self._distances(cohort, one.canvases, one.layer, one.records)))
            for one in self._panel
        ]
        return np.median(opinions, axis=0)

    def details(self) -> dict[str, Any]:
        grid = [{"cost": one.svm.cost_, "width": one.svm.width_} for one in self._panel]
        return {"chosen": self.chosen_, "inner_accuracy": self.inner_accuracy_, "experts": grid}

    def _trained(self, cohort: Cohort, expert: Expert, folds: Ints) -> _Trained:
        def train() -> _Trained:
            canvases = [self.setup.canvases(cohort, views) for views in expert.images]
            records, labels = cohort.record_keys, cohort.labels
            svm = Svm().fit(self._distances(cohort, canvases, expert.layer, records), labels, folds)
            # Mirrored data leaves no intercept, so a probability never contradicts the SVM's decision.
            slope, _ = calibrate(
                np.r_[svm.held_out_, -svm.held_out_], Truth.binary(np.r_[labels, 1 - labels])
            )
            return _Trained(svm, slope, canvases, expert.layer, records)

        return cohort.memo((self.setup, expert, self.seed), train)

    def _distances(self, cohort: Cohort, images: list[tuple[Canvas, ...]], layer: int, to: Ints) -> Floats:
        """The squared distances of joined descriptors are the sums of their parts'."""
        total = np.zeros((len(cohort.records), len(to)))
        for canvases in images:
            records, distances = cohort.contents.cache[self.setup, canvases]
            rows, columns = ([records.get_loc(r) for r in part] for part in (cohort.record_keys, to))
            total += distances[layer][np.ix_(rows, columns)]
        return total
