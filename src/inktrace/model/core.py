"""Scoring new people with a trained model, and saying where a score is in doubt."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from html import escape

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.measures import recorded_feature_names, recording_values
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.compute import Runner
from inktrace.devices.capture import capture_of
from inktrace.devices.needs import Need, in_words
from inktrace.errors import InktraceError
from inktrace.evaluation.metrics import scoring_of
from inktrace.evaluation.predictions import score_columns
from inktrace.files import PathLike
from inktrace.images.outline import outline_of
from inktrace.methods.running import scores_of
from inktrace.model.figures import require_figures
from inktrace.model.parts import Parts
from inktrace.model.reference import records_by_sample
from inktrace.model.refitting import LARGE_LOSS, compared, lead_of, refitted, training_cohort
from inktrace.model.thresholds import too_close
from inktrace.model.travel import CALIBRATE, Travel, travel_of, without_lacking
from inktrace.model.withholding import NO_SCORE, withhold
from inktrace.recording import Floats

_TOO_CLOSE = {
    "binary": "the score is too close to the threshold to call",
    "classes": "the two likeliest classes are too close to call",
}
_IN_PROCESS = Runner(jobs=1)
_ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """What a model says of each participant at each visit.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each row of `cohort.samples`, so each person's visits are in time order.
    values : numpy.ndarray
        For each row a probability, a row of them or a number. NaN where nothing could be scored.
    cohort : Cohort
        Everyone, with the records that were scored.
    notes : tuple of str
    models : tuple of Model
        For each row, the one that scored it: on a lesser device, one trained on what that gives.
    withheld : dict of int to str
        By record number, what is wrong with each drawing that is not its task. These were not scored.
    given : Cohort or None
        `cohort`, with the records that were not scored.
    """

    table: pd.DataFrame
    values: Floats
    cohort: Cohort
    notes: tuple[str, ...]
    models: tuple[Model, ...]
    withheld: dict[int, str] = field(default_factory=dict)
    given: Cohort | None = None

    def __repr__(self) -> str:
        visits = f" at {len(self.table):,} visits" * self.cohort.has_follow_ups
        who = f"{len(self.cohort):,} {'person' if len(self.cohort) == 1 else 'people'}{visits}"
        return f"<Scores of {self.cohort.name}: {who}; {self.table['inconclusive'].sum():,} inconclusive>"

    def _repr_html_(self) -> str:
        return (
            f"<p>{escape(repr(self))}</p>{self.table.to_html(index=False, max_rows=_ROWS_SHOWN, na_rep='')}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Model(Parts):
    """A trained model. `train` makes one, and `load_model` opens one.

    Attributes
    ----------
    method : Method
        Fitted on the whole training cohort.
    card : Card
        Its target, its cross-validated results and its cautions.
    threshold : float
        With two classes, the probability from which the second is predicted.
    interval : PredictionInterval or None
        For a number.
    inputs : Inputs
        The kind of data that it takes.
    reference : Reference
        Quantiles of the training cohort's measures.
    sketch : dict of numpy.ndarray, or None
        What it recognises its training people by. None in a model of release 0.1.0.
    templates : dict, or None
        What each task looks like. None in a model of release 0.1.0.
    tablet : Tablet or None
        The device of the training. None for a table, and in a model of release 0.1.0.
    training : dict of numpy.ndarray, or None
        The features and labels from which `without` trains a model for a lesser device.
    calibration : Calibration or None
        From `calibrate`.
    lacking : frozenset of str
        In a model from `without`, what its features do not need.
    """

    _lesser: dict[frozenset[Need], Model] = field(default_factory=dict, init=False)

    def without(self, lacking: Iterable[Need]) -> Model:
        """The model for a lesser device, trained and cross-validated on the features that it can give.

        Parameters
        ----------
        lacking : iterable of {"hover", "angles", "pressure", "rate", "resolution", "length"}
            What the other tablet does not give.

        Returns
        -------
        Model
        """
        if (needs := self.lacking.union(lacking)) not in self._lesser:
            data = training_cohort(self.training, self.reference, self.target, needs)
            self._lesser[needs] = replace(self, lacking=needs, **refitted(self.method, self.card, data))
        return self._lesser[needs]

    def measures(self, cohort: Cohort) -> list[Measure]:
        """All that scoring asks of a recording, so that each is read once."""
        return [capture_of, outline_of, recording_values, *self.method.measures(cohort)]

    def score(self, cohort: Cohort, runner: Runner = _IN_PROCESS) -> Scores:
        """Score each visit of each person on its own. Data that the model cannot judge is refused.

        Parameters
        ----------
        cohort : Cohort
            Its labels are not looked at.
        runner : Runner, optional
            Where recordings are read. By default, in this process.

        Returns
        -------
        Scores
        """
        known, notes = self.inputs.narrow(cohort.unlabelled())
        known.measure(self.measures(known), runner)
        usable, more_notes = self.inputs.usable(known)
        withheld = withhold(self.templates, self.reference, known)
        usable = withheld.rest_of(usable)
        computed = recorded_feature_names() if self.inputs.forms else usable.feature_values().columns
        figures = require_figures(known, self.reference)
        if retired := sorted(set(self.reference.names_) - {*computed, *figures}):
            raise InktraceError(
                f"This release no longer computes {retired[0]}, which the model uses. Train it again."
            )
        travel = travel_of(usable, self.training_tablet, self.calibration, self.training is not None)
        usable = travel.cohort
        usable.measure(self.measures(usable), runner)
        models = [self.without(each) if each else self for each in travel.lacking]
        usable = without_lacking(usable, travel.lacking)
        values, columns = self._scored(usable, models)
        table = pd.DataFrame(columns | withheld.with_doubts(self._doubts(usable, values, models, travel)))
        notes = [*notes, *more_notes, *withheld.notes, *[f"{self.calibration}."] * any(travel.calibrated)]
        if lesser := [each for each in dict.fromkeys(models) if each.lacking]:
            table["scored_without"] = [in_words(each.lacking) for each in models]
            table[f"model_{scoring_of(self.target).lead}"] = [lead_of(each.card) for each in models]
            notes += [
                "The tablet is not that of the training. Scores are from a model trained "
                f"{compared(self.card, each.card, each.lacking)}."
                for each in lesser
            ]
        return Scores(table, values, usable, tuple(notes), tuple(models), withheld.faults, known)

    def _scored(self, cohort: Cohort, models: list[Model]) -> tuple[Floats, dict[str, object]]:
        """Each sample's value from its own model, and the table's columns that follow from those."""
        distinct = list(dict.fromkeys(models))
        try:
            found = np.array(
                [scores_of(each.method, cohort, self.target, self.card.method) for each in distinct]
            )
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InktraceError(
                f"The model does not work in this release ({error}). Train it again."
            ) from error
        values = found[list(map(distinct.index, models)), np.arange(len(models))]
        columns: dict[str, object] = {key: cohort.samples[key] for key in SAMPLE_KEY}
        columns |= dict(score_columns(self.target, values, thresholds_of(models)).items())
        if self.interval:
            columns["prediction_low"], columns["prediction_high"] = intervals_of(models, values)
        return values, columns

    def _doubts(self, cohort: Cohort, values: Floats, models: list[Model], travel: Travel) -> list[str]:
        """For each sample, why its score is inconclusive."""
        kind, count = self.target.kind, cohort.sample_count
        close = np.zeros(count, bool) if kind == "number" else too_close(values, thresholds_of(models))
        outliers, unscored = self.reference.outlier_scores(cohort), np.isnan(values).reshape(count, -1)[:, 0]
        tasks = cohort.records["task"].to_numpy()
        ages = cohort.samples["age"].to_numpy(float) if "age" in cohort.samples else np.full(count, np.nan)
        reasons = []
        for i, own in enumerate(records_by_sample(cohort)):
            doubts = [*travel.doubts[i], *self.inputs.doubts(len(set(tasks[own])), ages[i])]
            if (lesser := models[i]).lacking and lead_of(lesser.card) < lead_of(self.card) - LARGE_LOSS:
                helps = "pressure" in lesser.lacking and not travel.calibrated[i]
                doubts.append(compared(self.card, lesser.card, lesser.lacking) + f": {CALIBRATE}" * helps)
            if outliers[i] > self.reference.limit_:
                doubts.append(f"{outliers[i]:.0%} of the measures lie far outside the training data")
            if close[i]:
                doubts.append(_TOO_CLOSE[kind])
            reasons.append(NO_SCORE if unscored[i] else "; ".join(doubts))
        return reasons


def thresholds_of(models: Iterable[Model]) -> Floats:
    return np.array([each.threshold for each in models])


def intervals_of(models: Iterable[Model], values: Floats) -> Floats:
    """The lower ends, then the upper."""
    pairs = zip(models, values, strict=True)
    return np.transpose([each.interval.around(value) for each, value in pairs if each.interval])


def load_model(path: PathLike) -> Model:
    """Open a file that `train` wrote, in this release or an earlier one. It runs no code from the file.

    Parameters
    ----------
    path : path
        A file that `train` or `calibrate` wrote.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = inktrace.load_model("study.model")
    >>> print(model.summary())
    """
    return Model._read(path)
