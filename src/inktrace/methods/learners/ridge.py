"""Ridge regressions, blended by how well each predicts training people whom it has not seen.

scikit-learn's `RidgeCV` has no closed form for leaving out all of a person's rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from inktrace.methods.base import Component
from inktrace.methods.learners.calibration import calibrate, likelihood_shares, predicted, spreads_of
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


class Path(NamedTuple):
    """Weighted ridge fits to `Truth.responses`. The first axis is the penalty and the last the response."""

    weights: Floats
    biases: Floats
    left_out: Floats
    """Each row's exact score from the fit without any row of its group."""


def ridge_path(inputs: Floats, truth: Truth, basis: Floats | None = None) -> Path:
    """Ridge regression on the columns of `inputs @ basis`, with its weights given for `inputs`."""
    centre = truth.mean(inputs)
    mapped = inputs - centre if basis is None else (inputs - centre) @ basis
    spreads, axes = np.linalg.eigh((mapped.T * truth.weights) @ mapped)
    return _path(mapped @ axes, spreads, axes if basis is None else basis @ axes, centre, truth)


def kernel_path(kernel: Floats, landmarks: np.ndarray, truth: Truth) -> Path:
    """Kernel ridge regression, where `kernel[i, j]` compares row i with landmark j.

    With every row a landmark it is exact; with fewer, it is the Nyström approximation.
    """
    if not np.array_equal(landmarks, np.arange(len(kernel))):
        values, vectors = _largest(kernel[landmarks])
        return ridge_path(kernel, truth, vectors / np.sqrt(values))
    centre, roots = truth.mean(kernel), np.sqrt(truth.weights)[:, None]
    spreads, axes = _largest(roots * (kernel - centre - centre[:, None] + truth.mean(centre)) * roots.T)
    return _path(axes * np.sqrt(spreads) / roots, spreads, axes * roots / np.sqrt(spreads), centre, truth)


def _largest(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that are more than rounding, and their vectors."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > 1e-7 * max(values[-1], 1e-5)
    return values[kept], vectors[:, kept]


def _path(mapped: Floats, spreads: Floats, axes: Floats, centre: Floats, truth: Truth) -> Path:
    """From `mapped = (inputs - centre) @ axes`, whose columns are uncorrelated and have these spreads."""
    responses, shrink = truth.responses, 1 / (spreads + np.array(PENALTIES)[:, None])
    coefficients = shrink[..., None] * ((mapped.T * truth.weights) @ responses)
    left_out = responses - _left_out_errors(responses - mapped @ coefficients, mapped, shrink, truth)
    on_inputs = axes @ coefficients
    return Path(on_inputs, -centre @ on_inputs, left_out)


def _left_out_errors(errors: Floats, mapped: Floats, shrink: Floats, truth: Truth) -> Floats:
    """A group's errors without it are `(I - H)^-1` times those with it, for its block H of the hat matrix."""
    weights, sizes = truth.weights, np.bincount(truth.groups)[truth.groups]
    left_out = errors / (1 - weights * (1 / weights.sum() + shrink @ (mapped**2).T))[..., None]
    order = np.argsort(truth.groups, kind="stable")
    for size in np.unique(sizes[sizes > 1]):
        rows = order[sizes[order] == size].reshape(-1, size)
        products = (mapped[rows] * shrink[:, None, None]) @ mapped[rows].transpose(0, 2, 1)
        hat = (products + 1 / weights.sum()) * weights[rows][:, None]
        left_out[:, rows] = np.linalg.solve(np.eye(size) - hat, errors[:, rows])
    return left_out


@dataclass
class RidgeBlend(Component):
    """Every path at every penalty, weighted by its leave-one-person-out likelihood, then calibrated.

    Ordered classes add each fit's linear trend over the classes as a candidate, so the order is used as
    far as it helps. `held_out_` has each row's left-out prediction, and `shares_` each path's weight.
    """

    def fit(
        self, paths: Sequence[Path], truth: Truth, evenness: float = 0.0, among: slice = slice(None)
    ) -> Self:
        """`evenness` is the part of the weight that the candidates `among` these paths share equally."""
        parts = [np.array(part) for part in zip(*paths, strict=True)]
        if truth.target.ordered:
            trend = np.linspace(-1, 1, len(truth.target.classes))
            parts = [np.concatenate([p, p @ np.outer(trend, trend / (trend @ trend))], axis=1) for p in parts]
        weights, biases, left_out = parts if truth.kind == "classes" else (part[..., 0] for part in parts)
        candidates = np.concatenate(left_out)
        shares = likelihood_shares(candidates, truth).reshape(len(paths), -1)
        shares *= 1 - evenness
        shares[among] += evenness / shares[among].size
        self.shares_ = shares.sum(axis=1)
        shares /= spreads_of(candidates).reshape(shares.shape)
        blended = np.tensordot(shares, left_out)
        slope, offset = calibrate(blended, truth)
        self.weights_ = slope * np.einsum("kp,kp...->k...", shares, weights)
        self.bias_ = slope * np.tensordot(shares, biases) + offset
        self.held_out_ = predicted(truth.kind, slope * blended + offset)
        return self

    def decide(self, inputs: Sequence[Floats]) -> Floats:
        """From each path's inputs. A row's sum does not depend on the other rows, even in its rounding."""
        each = [np.einsum("nm,m...->n...", *pair) for pair in zip(inputs, self.weights_, strict=True)]
        return np.sum(each, axis=0) + self.bias_
