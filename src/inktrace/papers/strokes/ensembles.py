"""The stroke paper's ensembles: a classifier for each task, and four ways to combine the tasks."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import StrokeValues
from inktrace.errors import UsageError
from inktrace.methods.base import Method
from inktrace.methods.learners.linear import Logistic
from inktrace.methods.learners.wrapped import check_estimator
from inktrace.methods.segments import mean_of_tasks
from inktrace.papers.strokes.task_experts import TaskExperts
from inktrace.recording import Floats, Ints

RULES = ("vote", "weighted-vote", "ranking", "stacking")
_JUST_UNDER_HALF = 0.4999


@dataclass(kw_only=True)
class Ensemble(Method):
    """Base classifiers score single strokes, their mean gives each task's decision, and `rule` joins these.

    The base classifier is a random forest of `trees`, or any scikit-learn `classifier`. Weights, ranks and
    the stacker are learned from scores of training participants that the base classifier had not seen.
    Accuracy there is balanced, so that an uneven cohort does not reward calling everyone a patient.
    It takes two classes.

    Features that are the same for all strokes of a recording, such as their number, are left out: they let a
    classifier recognise its training people. `recording_wide=True` includes them, as the paper does.
    """

    rule: str = "vote"
    classifier: Any = None
    trees: int = 100
    strokes_a_record: int = 100
    segmentation: str = "velocity"
    recording_wide: bool = False

    summary: ClassVar[str] = (
        "For each task a classifier scored single strokes, and the tasks' decisions were combined."
    )

    def check(self, cohort: Cohort) -> list[str]:
        if self.rule not in RULES:
            raise UsageError(f"There is no rule '{self.rule}'. Choose from: {', '.join(RULES)}.")
        if min(self.trees, self.strokes_a_record) < 1:
            raise UsageError("trees and strokes_a_record must be 1 or more.")
        if self.classifier is not None:
            check_estimator(self.classifier, cohort.target)
        if len(cohort.tasks) == 1:
            return ["With one task there is nothing to combine, so the three voting ensembles are the same."]
        return []

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return (StrokeValues(self.segmentation),)

    def family(self) -> Hashable:
        return replace(self, rule="vote").identity() or object()

    def fit(self, cohort: Cohort) -> Self:
        self.check(cohort)
        experts = TaskExperts(
            self.classifier,
            self.trees,
            self.strokes_a_record,
            self.segmentation,
            self.recording_wide,
            self.seed,
        )
        self.experts_, inner = cohort.memo(self.family(), lambda: (experts, experts.fit_predict(cohort)))
        labels = cohort.labels
        self.accuracies_ = np.array([_balanced_accuracy(column, labels) for column in inner.T])
        self.weights_ = self.accuracies_ if self.rule == "weighted-vote" else np.ones(inner.shape[1])
        if self.rule == "ranking":
            ranks = np.argsort(np.argsort(-self.accuracies_, kind="stable"))
            panels = [(ranks < size).astype(float) for size in range(len(ranks), 0, -1)]
            self.weights_ = max(panels, key=lambda panel: _balanced_accuracy(vote(inner, panel), labels))
        self.stacker_ = Logistic().fit(_centred(inner), labels) if self.rule == "stacking" else None
        return self

    def predict_proba(self, cohort: Cohort) -> Floats:
        # The memo keeps the experts alive, so that their id cannot pass to another object.
        _, tasks = cohort.memo(id(self.experts_), lambda: (self.experts_, self.experts_.predict(cohort)))
        if self.stacker_ is None:
            return vote(tasks, self.weights_)
        return np.where(np.isfinite(tasks).any(axis=1), self.stacker_.predict_proba(_centred(tasks)), np.nan)

    def details(self) -> dict[str, Any]:
        tasks = self.experts_.tasks_
        details: dict[str, Any] = {"task_accuracy": dict(zip(tasks, self.accuracies_.tolist(), strict=True))}
        if self.rule == "ranking":
            best_first = np.argsort(-self.accuracies_, kind="stable")
            details["voting_tasks"] = [tasks[task] for task in best_first if self.weights_[task]]
        return details


def vote(probabilities: Floats, weights: Floats) -> Floats:
    """A probability that is 0.5 or more exactly when the weighted vote of the tasks says patient.

    A task that is NaN abstains; if all with a weight abstain, the rest vote. The mean probability counts
    as one more vote, which breaks ties and orders equal tallies but never overturns a majority.
    """
    done = np.isfinite(probabilities)
    say = done * weights
    say = np.where(say.any(axis=1, keepdims=True), say, done)
    voters = (say > 0).sum(axis=1)
    share = (say * (probabilities >= 0.5)).sum(axis=1) / np.where(voters, say.sum(axis=1), 1)
    blend = (voters * share + mean_of_tasks(np.where(say > 0, probabilities, np.nan))) / (voters + 1)
    decided = np.where(share > 0.5, np.maximum(blend, 0.5), np.minimum(blend, _JUST_UNDER_HALF))
    return np.where(np.isclose(share, 0.5) | (voters == 0), blend, decided)


def _balanced_accuracy(probabilities: Floats, labels: Ints) -> float:
    done = np.isfinite(probabilities)
    right = (probabilities[done] >= 0.5) == labels[done]
    return float(
        np.mean(np.bincount(labels[done], right, 2) / np.bincount(labels[done], minlength=2).clip(1))
    )


def _centred(probabilities: Floats) -> Floats:
    return np.nan_to_num(probabilities - 0.5)
