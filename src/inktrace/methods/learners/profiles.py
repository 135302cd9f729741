"""A model of samples by their features across tasks, some of which may be missing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.errors import InktraceError
from inktrace.methods.base import Component
from inktrace.methods.learners import placed, similarity
from inktrace.methods.learners.normal_scores import NormalScores
from inktrace.methods.learners.ridge import RidgeBlend, kernel_path
from inktrace.methods.learners.truth import Truth
from inktrace.recording import Floats, Ints

KERNELS = ("linear", "profile", "composite")
_CELLS_AT_ONCE = 100_000


@dataclass
class ProfileRidge(Component):
    """Normal scores, two kernels and a blend of ridge models, on `[task, sample, feature]`.

    A missing score becomes the person's mean over their other tasks. The profile kernel also gets noise of
    the usual size there, or people with missing tasks would look unusually even and it would learn that.
    Everyone is compared with at most `landmarks` training people, so time grows in line with the cohort.

    Each of `composites` is a set of features that rise together. A third kernel then has only their mean
    scores over all tasks, which a small cohort can weigh better than it can weigh each feature. If it is
    `favoured`, it has half of the blend's weight from the start.
    """

    seed: int = 0
    landmarks: int = 256

    def fit(
        self, cube: Floats, truth: Truth, composites: Sequence[Sequence[int]] = (), favoured: bool = False
    ) -> Self:
        present = ~np.isnan(cube).all(axis=(0, 2))
        cube, truth = (cube, truth) if present.all() else (cube[:, present], truth[present])
        if truth.fewest < 2:
            few = "four training people" if truth.kind == "number" else "two training people of a class"
            raise InktraceError(f"Fewer than {few} have any features. Add people.")
        self.scores_ = NormalScores().fit(cube, truth.classes)
        used = ~np.isnan(self.scores_.knots_[..., 0]).T
        if not used.any():
            raise InktraceError(
                "No feature both varies between people and is known for enough of every group. "
                "Check that all groups did the same tasks."
            )
        self.features_ = np.flatnonzero(used.any(axis=1))
        self.used_, chosen = used[self.features_], truth.spread(self.landmarks, self.seed)
        vars(self).pop("composites_", None)
        vars(self).pop("_prepared", None)
        if len(composites):
            members = np.array([np.isin(self.features_, each) for each in composites])[..., None] & self.used_
            self.composites_ = members / np.maximum(members.sum(axis=(1, 2), keepdims=True), 1)
        kernels = self._training_kernels(cube, chosen)
        paths = [kernel_path(kernel, chosen, truth) for kernel in kernels]
        # The likelihood of a number or of several classes picks a winner too readily for a small cohort.
        evenness = 0.0 if truth.kind == "binary" and not favoured else 0.5
        self.blend_ = RidgeBlend().fit(paths, truth, evenness, slice(-1 if favoured else 0, None))
        self.held_out_ = placed(self.blend_.held_out_, present)
        return self

    def decide(self, cube: Floats) -> Floats:
        """One noise pattern and its opposite serve everyone, so no one's result depends on another's."""
        return self._decisions(self._scores(cube))

    def without_tasks(self, cube: Floats, tasks: Iterable[int]) -> list[Floats]:
        """The decisions with each of these tasks missing in turn."""
        scores, places = self._scores(cube), np.arange(len(cube))[:, None]
        return [self._decisions(np.where(places == task, np.nan, scores)) for task in tasks]

    def with_replaced(self, cube: Floats, other: Floats, groups: Sequence[Sequence[int]]) -> list[Floats]:
        """The decisions with each group of features in turn taken from the other cube.

        A decision is a sum over features, so all groups together cost little more than one.
        """
        scores, others = self._scores(cube), self._scores(other)
        whole, places = self._decisions(scores), (np.flatnonzero(np.isin(self.features_, g)) for g in groups)
        return [whole + self._share(others[p], p) - self._share(scores[p], p) for p in places]

    def _training_kernels(self, cube: Floats, chosen: Ints) -> list[Floats]:
        """Sets the landmarks. A few features at a time stay in the processor's cache, and need no memory."""
        random, count = np.random.default_rng(self.seed), cube.shape[1]
        self.noise_ = random.standard_normal((*self.used_.shape, 1), np.float32)
        self.plain_, self.noisy_ = (np.empty((*self.used_.shape, len(chosen)), np.float32) for _ in range(2))
        linear, profile = np.zeros((2, count, len(chosen)))
        weights = getattr(self, "composites_", np.empty((0, *self.used_.shape)))
        means = np.zeros((len(weights), count))
        for part in _parts(len(self.features_), len(cube) * count):
            scores = self.scores_.transform(cube, self.features_[part])
            plain, gaps, spreads = _filled(scores, self.used_[part])
            noisy = plain.copy()
            # A draw for every cell keeps a seed's results from depending on where the other gaps are.
            draws = random.standard_normal(plain.size, np.float32)[gaps]
            noisy.flat[gaps] += spreads.flat[gaps // count] * draws
            self.noise_[part] *= spreads
            means += np.einsum("cft,ftn->cn", weights[:, part], plain)
            if len(chosen) == count:
                self.plain_[part], self.noisy_[part] = plain, noisy
                linear += similarity.linear(plain, plain)
                profile += similarity.Profiles(noisy).of_landmarks()
            else:
                self.plain_[part], self.noisy_[part] = plain[..., chosen], noisy[..., chosen]
                linear += similarity.linear(plain, self.plain_[part])
                profile += similarity.Profiles(self.noisy_[part]).of(noisy, np.arange(len(noisy)))
        kernels = [linear / self.used_.size, profile / len(self.features_)]
        return [*kernels, means.T @ means[:, chosen] / len(means)] if len(means) else kernels

    @cached_property
    def _prepared(self) -> tuple[Floats, similarity.Profiles]:
        """The linear kernels as one weight for each feature and task, and the profile kernel's landmarks."""
        on_linear, _, *on_composite = self.blend_.weights_
        weights = np.einsum("ftm,m...->ft...", self.plain_, on_linear) / self.used_.size
        for each in on_composite:
            theirs = np.einsum("cft,ftm->cm", self.composites_, self.plain_) @ each
            weights += np.tensordot(self.composites_, theirs, (0, 0)) / len(theirs)
        return weights, similarity.Profiles(self.noisy_)

    def _scores(self, cube: Floats) -> np.ndarray:
        scores = self.scores_.transform(cube, self.features_)
        if not scores.shape[:2] == self.noisy_.shape[:2] == self.used_.shape == self.noise_.shape[:2]:
            raise ValueError("the landmarks do not match the features")
        return scores

    def _decisions(self, scores: np.ndarray) -> Floats:
        decisions = self._share(scores, np.arange(len(scores))) + self.blend_.bias_
        decisions[np.isnan(scores).all(axis=(0, 1))] = np.nan
        return decisions

    def _share(self, scores: np.ndarray, features: Ints) -> Floats:
        """What these features add to each decision. `scores` holds only them."""
        weights, profiles = self._prepared
        count, on_profile = scores.shape[2], self.blend_.weights_[1] / len(self.features_)
        plain, gaps, _ = _filled(scores, self.used_[features])
        noise = np.zeros_like(plain)
        noise.flat[gaps] = self.noise_[features].flat[gaps // count]
        noisy = noise.any(axis=(1, 2))
        likeness = profiles.of(plain[~noisy], features[~noisy])
        if noisy.any():
            both = np.concatenate([plain[noisy] + noise[noisy], plain[noisy] - noise[noisy]], axis=2)
            likeness += np.mean(np.split(profiles.of(both, features[noisy]), 2), axis=0)
        linear = np.einsum("ftn,ft...->n...", plain, weights[features])
        return linear + np.einsum("nm,m...->n...", likeness, on_profile)


def _parts(features: int, cells_each: int) -> list[slice]:
    size = max(1, _CELLS_AT_ONCE // cells_each)
    return [slice(first, first + size) for first in range(0, features, size)]


def _filled(scores: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, Ints, np.ndarray]:
    """The scores with each gap filled, the gaps' flat positions, and the usual error of such a fill.

    A fill is the person's mean on that feature over their tasks, drawn toward 0. What is not `used` is 0.
    """
    plain, spreads = np.empty_like(scores), np.empty((*used.shape, 1), np.float32)
    _fill(scores, used, plain, spreads)
    return plain, np.flatnonzero(np.isnan(scores) & used[..., None]), spreads


@kernel("f4[:,:,:], b1[:,:], f4[:,:,:], f4[:,:,:]", allocates=True, nogil=True)
def _fill(scores: np.ndarray, used: np.ndarray, plain: np.ndarray, spreads: np.ndarray) -> None:
    features, tasks, people = scores.shape
    sums, counts, squares = np.empty(people, np.float32), np.empty(people, np.float32), np.empty(people)
    zero, one = np.float32(0), np.float32(1)
    for feature in range(features):
        for n in range(people):
            sums[n] = counts[n] = zero
        for task in range(tasks):
            for n in range(people):
                score = scores[feature, task, n]
                sums[n] += score if score == score else zero
                counts[n] += one if score == score else zero
        for task in range(tasks):
            factor, known, total = np.float32(used[feature, task]), 0, 0.0
            for n in range(people):
                score = scores[feature, task, n]
                # Against the mean of a person's other tasks, as a missing one would be.
                error = score - (sums[n] - score) / max(counts[n], one)
                squares[n] = error * error if score == score else zero
                plain[feature, task, n] = score if score == score else factor * sums[n] / (counts[n] + one)
                known += score == score
            for n in range(people):
                total += squares[n]
            spreads[feature, task, 0] = np.sqrt(total / max(known, 1))
