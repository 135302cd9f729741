"""The metrics of each kind of target, for many weightings of the samples at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from inktrace.cohort import Target
from inktrace.recording import Floats
from inktrace.statistics.ranks import weighted_auc, weighted_spearman

LABELS = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
    "r2": "R²",
    "mae": "Mean absolute error",
    "spearman": "Spearman",
    "rmse": "Root mean squared error",
}


@dataclass(frozen=True)
class Scoring(ABC):
    """How predictions of one target are judged.

    `lead` is the metric that grades a method, `chance` its value without information, and `loss` the proper
    score that importance is measured in. `shown` are on the first screen, and `overall` in the full table.
    """

    target: Target
    overall: ClassVar[tuple[str, ...]]
    shown: ClassVar[tuple[str, ...]]
    lead: ClassVar[str] = "auc"
    chance: ClassVar[float] = 0.5
    loss: ClassVar[str] = "brier"
    widened: ClassVar[tuple[str, ...]] = ()
    """Begin the names of metrics that vary between cohorts more than resampling fixed predictions shows."""

    def weighted(self, labels: np.ndarray, scores: Floats, weights: Floats) -> dict[str, Floats]:
        """Each metric for each row of `[row, sample]` arrays. A sample without a score counts for nothing.

        One row of labels or of scores serves every row of weights.
        """
        unscored = np.isnan(scores if scores.ndim == 2 else scores[..., 0])
        if unscored.any():
            scores, weights = np.nan_to_num(scores), np.where(unscored, 0, weights)
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._weighted(labels, scores, weights)

    @abstractmethod
    def _weighted(self, labels: np.ndarray, scores: Floats, weights: Floats) -> dict[str, Floats]: ...

    @abstractmethod
    def prior(self) -> tuple[np.ndarray, Floats, Floats]:
        """The labels, scores and shares of the imaginary people whom the bootstrap adds."""

    def bounds(self, metric: str) -> tuple[float, float]:
        return 0.0, 1.0


class TwoClasses(Scoring):
    """The Brier score weighs the classes equally, as the methods do."""

    overall = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier")
    shown = ("auc", "balanced_accuracy", "sensitivity", "specificity")

    def _weighted(self, labels: np.ndarray, scores: Floats, weights: Floats) -> dict[str, Floats]:
        right, loss = (scores >= 0.5) == labels, (scores - labels) ** 2
        controls, patients = _shares(weights * (1 - labels)), _shares(weights * labels)
        sensitivity, specificity = _mean(right, patients), _mean(right, controls)
        return {
            "accuracy": _mean(right, _shares(weights)),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "auc": weighted_auc(labels, scores, weights),
            "brier": _mean(loss, patients + controls) / 2,
        }

    def prior(self) -> tuple[np.ndarray, Floats, Floats]:
        return np.array([0, 0, 1, 1]), np.array([0.0, 1, 0, 1]), np.ones(4)


class SeveralClasses(Scoring):
    """The AUC is the mean over pairs of classes (Hand and Till 2001).

    A class's specificity weighs the other classes equally. The Brier score is halved, so that it would
    agree with that of two classes.
    """

    overall = ("auc", "balanced_accuracy", "accuracy", "brier")
    shown = ("auc", "balanced_accuracy")
    widened = ("auc",)

    def pairs(self) -> dict[str, tuple[int, int]]:
        """The name of each pair's AUC, and its two classes."""
        names = self.target.classes
        return {f"auc_{names[a]}_vs_{names[b]}": (a, b) for a, b in combinations(range(len(names)), 2)}

    def _weighted(self, labels: np.ndarray, scores: Floats, weights: Floats) -> dict[str, Floats]:
        names, codes = self.target.classes, np.arange(len(self.target.classes))
        calls, members = scores.argmax(axis=2), [_shares(weights * (labels == code)) for code in codes]
        rates = np.array([[_mean(calls == call, each) for call in codes] for each in members])
        recalls = rates[codes, codes]
        false_alarms = (rates.sum(axis=0) - recalls) / (len(codes) - 1)

        def one_way(own: int, other: int) -> Floats:
            return weighted_auc(labels == own, scores[..., own], weights * np.isin(labels, (own, other)))

        pairs = {name: (one_way(a, b) + one_way(b, a)) / 2 for name, (a, b) in self.pairs().items()}
        loss = ((scores - (labels[..., None] == codes)) ** 2).sum(axis=2) / 2
        return {
            "accuracy": _mean(calls == labels, _shares(weights)),
            "balanced_accuracy": recalls.mean(axis=0),
            "auc": np.mean(list(pairs.values()), axis=0),
            "brier": _mean(loss, np.mean(members, axis=0)),
            **{f"sensitivity_{name}": recall for name, recall in zip(names, recalls, strict=True)},
            **{f"specificity_{name}": 1 - rate for name, rate in zip(names, false_alarms, strict=True)},
            **pairs,
        }

    def prior(self) -> tuple[np.ndarray, Floats, Floats]:
        count = len(self.target.classes)
        labels, calls = np.divmod(np.arange(count**2), count)
        return labels, np.eye(count)[calls], np.where(labels == calls, 1, 1 / (count - 1))


class Number(Scoring):
    """R² is the share of the tested people's variance that the predictions explain, and can be negative."""

    overall = ("r2", "mae", "spearman", "rmse")
    shown = ("r2", "mae", "spearman")
    widened = ("r2", "spearman")
    lead, chance, loss = "r2", 0.0, "rmse"

    def _weighted(self, labels: np.ndarray, scores: Floats, weights: Floats) -> dict[str, Floats]:
        shares = _shares(weights)
        squared = _mean((scores - labels) ** 2, shares)
        variance = _mean((labels - _mean(labels, shares)[:, None]) ** 2, shares)
        return {
            "mae": _mean(np.abs(scores - labels), shares),
            "r2": 1 - squared / np.where(variance > 1e-20 * _mean(labels**2, shares), variance, np.nan),
            "spearman": weighted_spearman(labels, scores, shares),
            "rmse": np.sqrt(squared),
        }

    def prior(self) -> tuple[np.ndarray, Floats, Floats]:
        return np.empty(0), np.empty(0), np.empty(0)

    def bounds(self, metric: str) -> tuple[float, float]:
        return {"r2": (-np.inf, 1.0), "spearman": (-1.0, 1.0)}.get(metric, (0.0, np.inf))


def scoring_of(target: Target) -> Scoring:
    """The scoring that the target's kind calls for."""
    if target.kind == "number":
        return Number(target)
    return TwoClasses(target) if target.kind == "binary" else SeveralClasses(target)


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)


def _mean(values: np.ndarray, shares: Floats) -> Floats:
    return np.einsum("...n,...n->...", values, shares)
