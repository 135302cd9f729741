"""The spiral paper's best design as a method for any cohort: three views, a middle layer, fused experts."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import picture_track
from inktrace.errors import InktraceError, UsageError
from inktrace.images.ranges import fit_canvas
from inktrace.images.render import Canvas
from inktrace.images.tracks import Track, track_of
from inktrace.methods.base import Component
from inktrace.methods.decoder import Decoder
from inktrace.methods.learners import mean_by
from inktrace.methods.learners.calibration import calibrate, predicted, scores_to_mix
from inktrace.methods.learners.ridge import RidgeBlend, kernel_path
from inktrace.methods.learners.truth import Truth
from inktrace.papers.spiral.svm import linear_svm
from inktrace.papers.spiral.tasks import drawn_tasks, unrecorded
from inktrace.recording import Floats, Ints

if TYPE_CHECKING:
    from inktrace.images.backbones import Backbone

VIEWS = ("pressure", "altitude", "speed")
PICTURE_VIEW = "raw"
INNER_FOLDS = 5
MIN_PER_CLASS = 2
MAX_RECORDINGS = 5000
_LANDMARKS = 1000


@dataclass
class Expert(Component):
    """A linear model of one view of one task: an SVM for two classes, and ridge regression otherwise.

    It keeps a vector of weights (one a class if there are several), and no one's descriptor.
    """

    task: str
    view: str

    def drawings(self, cohort: Cohort) -> tuple[list[Track], Ints]:
        """The tracks that have this view, and the position of each one's sample."""
        pictured = self.view == PICTURE_VIEW
        part = cohort.keep_records((cohort.records["task"] == self.task) & (cohort.pictures == pictured))
        tracks = part.measured(picture_track if pictured else track_of)
        usable = [position for position, track in enumerate(tracks) if track and track.has(self.view)]
        return [tracks[position] for position in usable], part.sample_of[usable]

    def fit(self, tracks: list[Track], truth: Truth, folds: Ints, backbone: Backbone, layer: int) -> Floats:
        """Returns the held-out decisions."""
        from inktrace.images.descriptors import squared_distances

        self.canvas_ = astuple(fit_canvas(self.view, tracks, "typical"))[1:]
        descriptors = self._describe(tracks, backbone, layer)
        distances = squared_distances(descriptors)
        if truth.kind != "binary":
            return self._fit_ridge(descriptors, distances, truth)
        weights, self.offset_, held_out = linear_svm(distances, truth.labels, folds)
        direction = np.zeros(descriptors.shape[1])
        for support in np.flatnonzero(weights):
            row = descriptors[support].astype(float)
            direction += 2 * weights[support] * row
            self.offset_ -= float(weights[support] * (row * row).sum())
        self.direction_ = direction.astype(np.float32)
        return held_out

    def decide(self, tracks: list[Track], backbone: Backbone, layer: int) -> Floats:
        rows = self._describe(tracks, backbone, layer)
        return np.array([(row.astype(float) * self.direction_).sum(axis=-1) for row in rows]) + self.offset_

    def _fit_ridge(self, descriptors: np.ndarray, distances: Floats, truth: Truth) -> Floats:
        """The kernel is the products of the centred descriptors, scaled to a mean square of 1."""
        means, landmarks = distances.mean(axis=1), truth.spread(_LANDMARKS, 0)
        scale = means.mean() / 2 or 1.0
        kernel = (means[:, None] + means - means.mean() - distances)[:, landmarks] / (2 * scale)
        blend = RidgeBlend().fit([kernel_path(kernel, landmarks, truth)], truth)
        centre = descriptors.mean(axis=0, dtype=float)
        direction = np.zeros((*blend.weights_.shape[2:], len(centre)))
        for weights, landmark in zip(blend.weights_[0] / scale, landmarks, strict=True):
            direction += np.multiply.outer(weights, descriptors[landmark] - centre)
        self.direction_ = direction.astype(np.float32)
        self.offset_ = blend.bias_ - self.direction_ @ centre
        return scores_to_mix(truth.kind, blend.held_out_, 0.0)

    def _describe(self, tracks: list[Track], backbone: Backbone, layer: int) -> np.ndarray:
        from inktrace.images.descriptors import describe

        return describe(backbone, [Canvas(self.view, *self.canvas_)], tracks, [layer])[0]


@dataclass(kw_only=True)
class Spiral(Decoder):
    """Pressure, altitude and velocity experts on each drawn task, averaged and calibrated.

    `layer` names a layer: by default conv3 of AlexNet and the fourth of another network's six. It departs
    from the study in that velocity is low-passed, so that it cannot show the sampling rate; ranges ignore
    spikes; and the SVMs are linear, so that a saved model holds no participant's descriptors. For several
    classes or a number, ridge regression takes their place. A picture has one view: its traced lines.

    After `fit`, `held_out_` holds each training sample's prediction from the inner fold that left that
    person out, and NaN for those without the task.
    """

    backbone: str = "resnet18.a1_in1k"
    weights: str | None = None
    layer: str | None = None
    task: str | None = None
    device: str = "auto"

    summary: ClassVar[str] = (
        "A middle layer of a pretrained network described the images, and a linear model scored each kind."
    )

    def summary_for(self, cohort: Cohort) -> str:
        pen = "Pressure, altitude and velocity, as far as recorded, were drawn as images. "
        drawn = "Each picture's lines were drawn as an image. "
        return pen * (not cohort.pictures.all()) + drawn * bool(cohort.pictures.any()) + self.summary

    def check(self, cohort: Cohort) -> list[str]:
        tasks = drawn_tasks(cohort, self.task)
        drawn = cohort.only(tasks)
        if len(drawn.records) > MAX_RECORDINGS * len(tasks):
            raise InktraceError(
                f"{cohort.name}: the spiral method takes up to {MAX_RECORDINGS:,} recordings of a task. "
                "Use a part of the cohort, or another method."
            )
        pen = drawn.without_pictures()
        missing = unrecorded(pen, pen.measured(track_of), VIEWS) if pen.tasks else {}
        backbone = self._backbone()
        notes = [
            f"spiral: draws {', '.join(tasks)} for {self.backbone}, {backbone.layers[self._layer(backbone)]}."
        ]
        notes += [f"spiral: {sentence}, so that view is left out there." for sentence in missing.values()]
        if absent := len(cohort) - drawn.records["participant"].nunique():
            notes.append(f"spiral: {absent} of {len(cohort)} participants have no such drawing or score.")
        return notes

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        """None of recordings, as the shared pass covers every task: `check` reads just the drawn ones."""
        return (picture_track,) if cohort.pictures.any() else ()

    def uses_gpu(self) -> bool:
        return self._device() == "cuda"

    def identity(self) -> str:
        """A weights file can change under its name."""
        own = super().identity()
        return own + self._backbone().digest if own and self.weights else own

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        tasks, backbone = drawn_tasks(cohort, self.task), self._backbone()
        layer = self._layer(backbone)
        drew = np.unique(cohort.only(tasks).sample_of)
        folds = np.zeros(len(truth), np.int64)
        folds[drew] = truth[drew].folds(INNER_FOLDS, self.seed)
        self.experts_, opinions = [], []
        for expert in (Expert(task, view) for task in tasks for view in (*VIEWS, PICTURE_VIEW)):
            tracks, owners = expert.drawings(cohort)
            if truth[owners].fewest >= MIN_PER_CLASS:
                opinions.append((owners, expert.fit(tracks, truth[owners], folds[owners], backbone, layer)))
                self.experts_.append(expert)
        if not self.experts_:
            raise InktraceError(
                f"{cohort.name}: the spiral method needs {MIN_PER_CLASS} training participants of each class "
                f"who drew {' or '.join(tasks)}. Name another task with --task, or add participants."
            )
        scores = _fuse(opinions, len(truth))
        scored = np.isin(np.arange(len(truth)), np.concatenate([owners for owners, _ in opinions]))
        self.slope_, self.intercept_ = calibrate(scores[scored], truth[scored])
        self.held_out_ = predicted(self.kind, self.slope_ * scores + self.intercept_)
        self.tasks_ = list(dict.fromkeys(expert.task for expert in self.experts_))
        self.digest_, self.layer_ = backbone.digest, backbone.layers[layer]

    def _scores(self, cohort: Cohort) -> Floats:
        backbone = self._backbone()
        if backbone.digest != self.digest_:
            raise InktraceError(
                f"{self.weights or self.backbone}: these are not the weights that the model was trained with "
                f"(hash {backbone.digest[:12]}, not {self.digest_[:12]}). Restore those, or train it again."
            )
        opinions = []
        for expert in self.experts_:
            tracks, owners = expert.drawings(cohort)
            if tracks:
                opinions.append((owners, expert.decide(tracks, backbone, self._layer(backbone))))
        if not opinions:
            return np.full((cohort.sample_count, *np.shape(self.intercept_)), np.nan)
        return predicted(self.kind, self.slope_ * _fuse(opinions, cohort.sample_count) + self.intercept_)

    def details(self) -> dict[str, Any]:
        experts = [
            {"task": e.task, "view": e.view, **dict(zip(("side", "low", "high"), e.canvas_, strict=True))}
            for e in self.experts_
        ]
        return {"backbone": self.backbone, "weights": self.digest_, "layer": self.layer_, "experts": experts}

    def _device(self) -> str:
        from inktrace.methods.networks.training import device_of

        return device_of(self.device)

    def _backbone(self) -> Backbone:
        from inktrace.images.backbones import load_backbone

        return load_backbone(self.backbone, self.weights, self._device())

    def _layer(self, backbone: Backbone) -> int:
        if self.layer is None:
            return backbone.layers.index("conv3") if "conv3" in backbone.layers else 3
        if self.layer not in backbone.layers:
            raise UsageError(
                f"{self.backbone} has no layer '{self.layer}'. It has: {', '.join(backbone.layers)}."
            )
        return backbone.layers.index(self.layer)


def _fuse(opinions: list[tuple[Ints, Floats]], samples: int) -> Floats:
    """The mean over the experts that saw a sample, each giving its mean over the recordings; else NaN."""
    each = np.concatenate([mean_by(owners, decisions, samples) for owners, decisions in opinions])
    return mean_by(np.tile(np.arange(samples), len(opinions)), each, samples)
