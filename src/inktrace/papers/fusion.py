"""Feature, signal and image experts, averaged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.errors import InktraceError
from inktrace.methods.decoder import Decoder
from inktrace.methods.default import Default
from inktrace.methods.learners.calibration import calibrate, predicted, scores_to_mix
from inktrace.methods.learners.truth import Truth
from inktrace.methods.signal import Signal
from inktrace.papers.outliers import ImageOutliers
from inktrace.papers.spiral.method import Spiral
from inktrace.papers.spiral.tasks import drawn_tasks
from inktrace.recording import Floats


@dataclass(kw_only=True)
class Fusion(Decoder):
    """Averages the experts' calibrated log odds, or numbers, and calibrates that on their held-out
    predictions for the training people. An expert that knows little stays near even odds, and so counts
    little: weights that were learned from a hundred people did no better."""

    backbone: str = Spiral.backbone
    weights: str | None = None
    task: str | None = None
    device: str = "auto"

    summary: ClassVar[str] = (
        "The predictions of several models were averaged, and calibrated on held-out training participants."
    )

    def summary_for(self, cohort: Cohort) -> str:
        experts = self._experts(cohort).values()
        parts = (f"({number}) {each.summary_for(cohort)}" for number, each in enumerate(experts, 1))
        return " ".join([self.summary, *parts])

    def check(self, cohort: Cohort) -> list[str]:
        experts = self._experts(cohort)
        notes = [note for expert in experts.values() for note in expert.check(cohort)]
        if "spiral" not in experts:
            notes.append(
                "fusion: no task is clearly a drawing, so there is no image expert. Name one with --task."
            )
        return notes

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return tuple(each for kind in (Default, Signal, Spiral) for each in kind().measures(cohort))

    def uses_gpu(self) -> bool:
        return self._spiral().uses_gpu()

    def identity(self) -> str:
        own = super().identity()
        return own and own + self._spiral().identity()

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        self.experts_ = {name: expert.fit(cohort) for name, expert in self._experts(cohort).items()}
        self.neutral_ = truth.neutral
        held_out = self._to_mix(np.array([expert.held_out_ for expert in self.experts_.values()]))
        self.shares_ = np.full(len(held_out), 1 / len(held_out))
        self.slope_, self.offset_ = calibrate(np.tensordot(self.shares_, held_out, 1), truth)

    def _scores(self, cohort: Cohort) -> Floats:
        opinions = np.array([expert._scores(cohort) for expert in self.experts_.values()])
        mixed = np.einsum("e,e...->...", self.shares_, self._to_mix(opinions))
        mixed[np.isnan(opinions).all(axis=0)] = np.nan
        return predicted(self.kind, self.slope_ * mixed + self.offset_)

    def _to_mix(self, predictions: Floats) -> Floats:
        return scores_to_mix(self.kind, predictions, self.neutral_ if self.kind == "number" else 0.0)

    def details(self) -> dict[str, Any]:
        return {"expert_shares": dict(zip(self.experts_, self.shares_.tolist(), strict=True))}

    def _spiral(self) -> Spiral:
        return Spiral(
            seed=self.seed, backbone=self.backbone, weights=self.weights, task=self.task, device=self.device
        )

    def _experts(self, cohort: Cohort) -> dict[str, Default | Spiral]:
        experts: dict[str, Default | Spiral] = {"default": Default(seed=self.seed)}
        if cohort.record_noun != "picture":
            experts["signal"] = Signal(seed=self.seed)
        try:
            drawn_tasks(cohort, self.task)
        except InktraceError:
            if self.task is not None:
                raise
            return experts
        experts["spiral"] = self._spiral()
        if cohort.record_noun == "picture":
            experts["outliers"] = ImageOutliers(**self._spiral().get_params())
        return experts
