"""Which people of a new cohort a model was trained on."""

from __future__ import annotations

import numpy as np

from inktrace.audit.overlap import seen_in_training
from inktrace.cohort import Cohort
from inktrace.methods.default import Default
from inktrace.methods.layout import task_cube
from inktrace.model.core import Model

_SAME_SCORE, _SAME_SHARE, _FEWEST_VALUES, _MOST_COPIES = 1e-3, 0.8, 4, 2


def training_people(model: Model, scored: Cohort) -> tuple[list[str], str]:
    """Those of `Scores.given` who are in the training data and, unless all were looked for, a caution."""
    if model.sketch is not None:
        return seen_in_training(model.sketch, scored), ""
    remedy = "Train it again for an external validation."
    experts = getattr(model.method, "experts_", None)
    method = experts.get("default") if isinstance(experts, dict) else model.method
    if not isinstance(method, Default):
        return [], f"Overlap with the training cohort was not checked: this model of 0.1.0 cannot. {remedy}"
    held, everyone = method.learner_.plain_.shape[2], sum(model.card.cross_validation.sizes)
    whose = (
        "its training data" if held >= everyone else f"the data of {held} of its {everyone} training people"
    )
    caution = "Overlap with the training cohort was checked only in part"
    return _among_landmarks(
        method, scored
    ), f"{caution}: this model of 0.1.0 knows only exact copies of {whose}. {remedy}"


def _among_landmarks(method: Default, cohort: Cohort) -> list[str]:
    """A kernel model keeps training people's normal scores. A task that repeats one of them is theirs."""
    learner, seen = method.learner_, np.zeros(cohort.sample_count, bool)
    cube = task_cube(cohort, method.table(cohort), method.tasks_, method.features_)
    scores = learner.scores_.transform(cube)[learner.features_]
    for task, sample in np.argwhere((~np.isnan(scores)).sum(axis=0) >= _FEWEST_VALUES):
        if not seen[sample]:
            own = scores[:, task, sample]
            same = (np.abs(learner.plain_[:, task] - own[:, None]) < _SAME_SCORE).sum(axis=0)
            # Scores are level beyond the training range, so two extreme people can share them.
            telling = (np.abs(own) < learner.scores_.levels_[-1] - _SAME_SCORE).sum() >= _FEWEST_VALUES
            seen[sample] = (
                telling and 0 < (same >= _SAME_SHARE * (~np.isnan(own)).sum()).sum() <= _MOST_COPIES
            )
    return cohort.samples["participant"][seen].unique().tolist()
