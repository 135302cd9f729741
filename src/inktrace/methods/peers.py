"""What a user would otherwise run: scikit-learn's models on the features, and MiniRocket on the signals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.errors import require_extra
from inktrace.methods.decoder import Decoder
from inktrace.methods.layout import repeat_cube, side_by_side
from inktrace.methods.learners import mean_by
from inktrace.methods.learners.normal_scores import NormalScores
from inktrace.methods.learners.truth import Truth
from inktrace.methods.learners.wrapped import INNER_FOLDS, Wrapped
from inktrace.recording import Floats, Recording

Model = Literal["linear", "SVM", "forest", "boosting"]
SERIES_LENGTH = 2048
_FEATURES, _PATTERNS = 10_000, 84


@dataclass(kw_only=True)
class Peer(Decoder):
    """A usual scikit-learn model on all tasks' features.

    Many features are skewed, so they become normal scores, as by `QuantileTransformer`. Each repeat is a
    row, and a sample gets the mean of its rows' predictions. The linear model and the SVM are tuned on inner
    folds of the training people.
    """

    model: Model

    summary: ClassVar[str] = "A scikit-learn model was fitted to the rank-normalised features."

    def takes(self, cohort: Cohort) -> bool:
        return True

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        self.tasks_, self.features_ = cohort.tasks, list(cohort.feature_values().columns)
        cube, owners = repeat_cube(cohort, cohort.feature_values(), self.tasks_, self.features_)
        present = ~np.isnan(cube).all(axis=(0, 2))
        cube, truth = cube[:, present], truth[owners[present]]
        self.scores_ = NormalScores().fit(cube, truth.classes)
        rows = self._rows(cube)
        estimator, grid = self._estimator(truth, int((~np.isnan(rows)).any(axis=0).sum()))
        if grid and truth.fewest > 1:
            estimator.set_params(**self._best(estimator, grid, np.nan_to_num(rows), truth))
        self.learner_ = Wrapped(estimator, self.seed).fit(rows, truth)

    def _scores(self, cohort: Cohort) -> Floats:
        cube, owners = repeat_cube(cohort, cohort.feature_values(), self.tasks_, self.features_)
        scores = self.learner_.predict(self._rows(cube), self.kind)
        scores[np.isnan(cube).all(axis=(0, 2))] = np.nan
        return mean_by(owners, scores, cohort.sample_count)

    def _rows(self, cube: Floats) -> Floats:
        return side_by_side(self.scores_.transform(cube).transpose(1, 2, 0)).astype(float)

    def _estimator(self, truth: Truth, columns: int) -> tuple[Any, dict[str, Any]]:
        """The estimator, and the settings to choose among."""
        from sklearn import ensemble, linear_model, svm

        number = truth.kind == "number"
        if self.model == "linear":
            if number:
                return linear_model.Ridge(), {"alpha": np.logspace(-1, 4, 11)}
            logistic = linear_model.LogisticRegression(class_weight="balanced", max_iter=1000)
            costs = np.logspace(-3, 1, 9)  # scikit-learn 1.10 deprecates C for its inverse.
            return logistic, {"alpha": 1 / costs} if hasattr(logistic, "alpha") else {"C": costs}
        if self.model == "SVM":
            costs, gammas = np.array([1, 10, 0.3]), np.array([1, 0.3, 0.1]) / columns
            if number:
                unit = float(truth.labels.std()) or 1.0
                return svm.SVR(epsilon=0.1 * unit), {"C": costs * unit, "gamma": gammas}
            return svm.SVC(class_weight="balanced"), {"C": costs, "gamma": gammas}
        if self.model == "forest":
            if number:
                return ensemble.RandomForestRegressor(300, max_features=1 / 3), {}
            return ensemble.RandomForestClassifier(300, class_weight="balanced"), {}
        boosting = ensemble.GradientBoostingRegressor if number else ensemble.GradientBoostingClassifier
        return boosting(n_estimators=200, learning_rate=0.05, subsample=0.7, max_features="sqrt"), {}

    def _best(self, estimator: Any, grid: dict[str, Any], rows: Floats, truth: Truth) -> dict[str, Any]:
        from sklearn.model_selection import GridSearchCV, PredefinedSplit

        folds = PredefinedSplit(truth.folds(min(INNER_FOLDS, truth.fewest), self.seed))
        scoring = {"binary": "roc_auc", "classes": "balanced_accuracy", "number": "neg_mean_squared_error"}
        search = GridSearchCV(estimator, grid, scoring=scoring[truth.kind], cv=folds, refit=False)
        return search.fit(rows, truth.labels).best_params_


@dataclass(kw_only=True)
class MiniRocket(Decoder):
    """aeon's MiniRocket on each task's signals, under ridge regression tuned by leave-one-out.

    It needs series of one length, so each recording is resampled to `SERIES_LENGTH` steps. Each task
    has the usual number of features, unless there are more than four tasks to share four times that.
    """

    summary: ClassVar[str] = (
        "MiniRocket (aeon) was fitted to position, velocity, pressure, tilt and pen state."
    )

    def takes(self, cohort: Cohort) -> bool:
        return cohort.kind == "recordings" and not cohort.pictures.all()

    def check(self, cohort: Cohort) -> list[str]:
        require_extra("bench", "MiniRocket")
        return []

    def measures(self, cohort: Cohort) -> tuple[Measure, ...]:
        return (even_series,)

    def _learn(self, cohort: Cohort, truth: Truth) -> None:
        from aeon.transformations.collection.convolution_based import MiniRocket as Transform
        from sklearn.linear_model import RidgeClassifierCV, RidgeCV

        pen, self.tasks_ = cohort.without_pictures(), {}
        self.count_ = _PATTERNS * max(1, min(_FEATURES, 4 * _FEATURES // len(pen.tasks)) // _PATTERNS)
        for task in pen.tasks:
            series = np.array(pen.only([task]).measured(even_series))
            centre, scale = series.mean(axis=(0, 2))[:, None], series.std(axis=(0, 2))[:, None] + 1e-9
            transform = Transform(self.count_, random_state=self.seed).fit((series - centre) / scale)
            self.tasks_[task] = centre, scale, transform
        rows, alphas = self._rows(cohort), np.logspace(-1, 5, 13)
        present = ~np.isnan(rows).all(axis=1)
        ridge = (
            RidgeCV(alphas) if truth.kind == "number" else RidgeClassifierCV(alphas, class_weight="balanced")
        )
        self.learner_ = Wrapped(ridge, self.seed).fit(rows[present], truth[present])

    def _scores(self, cohort: Cohort) -> Floats:
        return self.learner_.predict_known(self._rows(cohort), self.kind)

    def _rows(self, cohort: Cohort) -> Floats:
        pen, blocks = cohort.without_pictures(), []
        for task, (centre, scale, transform) in self.tasks_.items():
            part = pen.keep_records(pen.records["task"] == task)
            values = np.empty((0, self.count_))
            if len(part.records):
                values = transform.transform((np.array(part.measured(even_series)) - centre) / scale)
            means = pd.DataFrame(values).groupby(part.sample_of).mean()
            blocks.append(means.reindex(range(cohort.sample_count)).to_numpy(float))
        return np.hstack(blocks)


def even_series(recording: Recording) -> np.ndarray:
    """Position, velocity, speed, pressure, tilt and pen state, as means over `SERIES_LENGTH` equal parts."""
    from inktrace.kinematics import motion

    moved = motion.motion_of(recording)
    rows = [motion.X, motion.Y, motion.VX, motion.VY, motion.SPEED, motion.PRESSURE, motion.ALTITUDE]
    signals = np.nan_to_num(np.vstack([moved.signals[rows], moved.on_paper]))
    edges, steps = np.linspace(0, signals.shape[1], SERIES_LENGTH + 1), np.arange(signals.shape[1] + 1)
    sums = [np.interp(edges, steps, np.r_[0, each.cumsum()]) for each in signals]
    return (np.diff(sums) / edges[1]).astype(np.float32)


PEERS: dict[str, Peer | MiniRocket] = {
    **{model: Peer(model=model) for model in get_args(Model)},
    "MiniRocket": MiniRocket(),
}
