"""Kernel ridge classifiers, blended by how well each predicts training people whom it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from inktrace.methods.base import Component
from inktrace.methods.learners import Labels, balanced_weights, sigmoid
from inktrace.methods.learners.linear import Logistic
from inktrace.recording import Floats

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_TEMPERATURE = 2.0
_LEAST_SLOPE = 0.01


def ridge_path(kernel: Floats, landmarks: np.ndarray, labels: Labels) -> tuple[Floats, Floats, Floats]:
    """For each penalty: weights on the landmarks, the bias, and exact leave-one-out scores.

    `kernel[i, j]` compares person i with landmark j. With everyone a landmark, this is ordinary
    class-balanced kernel ridge regression; with fewer, its Nyström approximation.
    """
    values, vectors = np.linalg.eigh(kernel[landmarks])
    kept = values > 1e-7 * max(values[-1], 1e-12)
    whiten = vectors[:, kept] / np.sqrt(values[kept])
    weights, targets = balanced_weights(labels), 2.0 * labels - 1
    centre = weights @ kernel / len(labels)
    mapped = (kernel - centre) @ whiten
    spreads, axes = np.linalg.eigh((mapped.T * weights) @ mapped)
    mapped = mapped @ axes
    shrink = 1 / (spreads + np.array(PENALTIES)[:, None])
    coefficients = shrink * (mapped.T @ (weights * targets))
    leverage = weights * (1 / len(labels) + shrink @ (mapped**2).T)
    left_out = targets - (targets - coefficients @ mapped.T) / (1 - leverage)
    on_landmarks = coefficients @ (whiten @ axes).T
    return on_landmarks, -on_landmarks @ centre, left_out


def calibrate(scores: Floats, labels: Labels) -> tuple[float, float]:
    """The slope and offset that turn held-out scores into log odds. The slope never reverses them."""
    spread = scores.std() + 1e-12
    fitted = Logistic(0.5).fit(scores[:, None] / spread, labels)
    slope, offset = fitted.weights_ if fitted.weights_[0] > _LEAST_SLOPE else (_LEAST_SLOPE, 0.0)
    return float(slope / spread), float(offset - slope * fitted.means_[0])


def calibrated_loss(scores: Floats, labels: Labels) -> float:
    """The class-balanced negative log likelihood of held-out scores, once calibrated."""
    slope, offset = calibrate(scores, labels)
    return float(balanced_weights(labels) @ np.logaddexp(0, (slope * scores + offset) * (1 - 2 * labels)))


def likelihood_shares(candidates: Floats, labels: Labels) -> Floats:
    """Weights for rows of held-out scores, by their tempered likelihood once calibrated.

    Near ties are averaged, which is steadier than picking a winner among a hundred people.
    """
    losses = np.array([calibrated_loss(scores, labels) for scores in candidates])
    shares = np.exp((losses.min() - losses) / _TEMPERATURE)
    return shares / shares.sum()


@dataclass
class RidgeBlend(Component):
    """Every kernel with every penalty, weighted by leave-one-out likelihood, then calibrated.

    `held_out_` has each training person's leave-one-out probability, and `shares_` each kernel's weight.
    """

    def fit(self, kernels: Sequence[Floats], landmarks: np.ndarray, labels: Labels) -> Self:
        paths = [ridge_path(kernel, landmarks, labels) for kernel in kernels]
        weights, biases, left_out = (np.array(part) for part in zip(*paths, strict=True))
        shares = likelihood_shares(left_out.reshape(-1, len(labels)), labels).reshape(biases.shape)
        self.shares_ = shares.sum(axis=1)
        shares /= left_out.std(axis=2) + 1e-12
        blended = np.einsum("kp,kpn->n", shares, left_out)
        slope, offset = calibrate(blended, labels)
        self.weights_ = slope * np.einsum("kp,kpm->km", shares, weights)
        self.bias_ = slope * float((shares * biases).sum()) + offset
        self.held_out_ = sigmoid(slope * blended + offset)
        return self

    def logits(self, kernels: Sequence[Floats]) -> Floats:
        each = [
            (kernel * weights).sum(axis=1) for kernel, weights in zip(kernels, self.weights_, strict=True)
        ]
        return np.sum(each, axis=0) + self.bias_
