"""`inktrace predict`: scoring new people with a saved model, and validating it on them."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.matching import find_id
from inktrace.compute import Runner
from inktrace.errors import InktraceError, UsageError
from inktrace.files import PathLike
from inktrace.io.strings import TEXT
from inktrace.io.writing import table_bytes
from inktrace.model import Model, load_model
from inktrace.model.card import Performance
from inktrace.model.core import Scores
from inktrace.model.validation import Validation, validate
from inktrace.outputs import claim_file
from inktrace.workflows.new_people import load_everyone, observed
from inktrace.workflows.outputs import inputs_of

if TYPE_CHECKING:
    from inktrace.model.explanation import Explanation

log = logging.getLogger("inktrace")
MAX_REPORTS = 200
_LISTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """What `predict` gives.

    Attributes
    ----------
    model : Model
        The model that scored them.
    scores : Scores
        What `table` is made from.
    labels : pandas.Series or None
        What was observed in each row, encoded by the model's target.
    validation : Performance or None
        Where enough people who are new to the model came with labels.
    external : bool
        Whether all of the model's training people were looked for, and left out of `validation`.
    in_training : tuple of str
        Those who were found. They are looked for only where there are labels.
    validation_caveats : tuple of str
        What limits the validation, such as checks that the new cohort failed.
    """

    model: Model
    scores: Scores
    labels: pd.Series | None = None
    validation: Performance | None = None
    external: bool = False
    in_training: tuple[str, ...] = ()
    validation_caveats: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Prediction for {self.scores.cohort.name}{' (simulated)' * self.simulated}: {self._tally()}>"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary())}</pre>"

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant, or for each visit where there are several, as `--out` writes it."""
        table, target = self.scores.table, self.model.target
        table = table if table["visit"].any() else table.drop(columns="visit")
        if self.labels is not None:
            labels = self.labels if target.kind == "number" else self.labels.astype("Int64")
            if target.kind == "classes":
                labels = labels.map(dict(enumerate(target.classes))).astype(TEXT)
            table = table.assign(label=labels)
        if self.in_training:
            table = table.assign(in_training=table["participant"].isin(self.in_training))
        return table.assign(simulated=True) if self.simulated else table

    @property
    def simulated(self) -> bool:
        """Whether the model's data or these people's is simulated."""
        return self.model.card.simulated or self.scores.cohort.simulated

    def explain(self, participant: str | None = None) -> Explanation:
        """The reasons for one person's latest score, their percentiles and their change.

        Parameters
        ----------
        participant : str, optional
            Needed where several people were scored.

        Returns
        -------
        Explanation

        Examples
        --------
        >>> inktrace.predict("study.model", "cohort/P0001").explain().reasons.measures
        """
        from inktrace.model.explanation import explain

        return explain(self.model, self.scores, participant)

    def report(self) -> str:
        """Printable HTML, with one page for each participant, about their latest visit."""
        from inktrace.report.participant import participant_report

        return participant_report(self.model, self.scores)

    def summary(self) -> str:
        """The scores or a count of them, the validation, and all cautions, as text."""
        lines = self._rows() if len(self.scores.table) <= _LISTED else [f"{self._tally()}."]
        if found := self.validation:
            target = self.model.target
            thresholds = " or ".join(dict.fromkeys(f"{each.threshold:.3g}" for each in self.scores.models))
            at = f", at the model's threshold of {thresholds}" * (target.kind == "binary")
            title = "External validation" if self.external else "Validation, not known to be external,"
            lines += [
                f"{title}{' (simulated)' * self.simulated} on {found.who(target)}{at}:",
                *found.lines(target),
            ]
        cautions = [
            *self.validation_caveats,
            *dict.fromkeys(c for each in dict.fromkeys(self.scores.models) for c in each.card.cautions()),
        ]
        return "\n".join(
            [*lines, *(f"Caution: {each}" for each in cautions), "A research aid, not a diagnosis."]
        )

    def _results(self) -> pd.Series:
        table, target = self.scores.table, self.model.target
        results = table["prediction"].astype(TEXT).radd("most like ")
        if target.kind == "number":
            results = pd.Series("scored", table.index)
        elif target.kind == "binary":
            sides = ("the controls", "the patients") if target.column == "label" else target.classes
            results = table["prediction"].map({code: f"like {side}" for code, side in enumerate(sides)})
        return results.mask(table["inconclusive"], "inconclusive")

    def _tally(self) -> str:
        return ", ".join(f"{count:,} {result}" for result, count in self._results().value_counts().items())

    def _rows(self) -> list[str]:
        table, target, lines = self.scores.table, self.model.target, []
        names = (table["participant"] + " " + table["visit"]).str.strip()
        rows = zip(names, self.scores.values, table.to_dict("records"), self._results(), strict=True)
        for name, value, row, result in rows:
            if pd.isna(row["prediction"]):
                score = "   -"
            elif target.kind == "number":
                ends = f"{row['prediction_low']:.3g} to {row['prediction_high']:.3g}"
                score = f"{target.column} {value:.3g} (95% prediction interval {ends})"
            elif target.kind == "classes":
                score = ", ".join(f"{each} {p:.2f}" for each, p in zip(target.classes, value, strict=True))
            else:
                score = f"{value:.2f}"
            said = ": ".join(filter(None, [result.removeprefix("scored"), row["reason"]]))
            lines.append(f"{name:<{names.str.len().max()}}  {score}  {said}".rstrip())
        return lines


def predict(
    model: Model | PathLike,
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    participant: str | None = None,
    visit: str | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Prediction:
    """Score each visit of new people and, where they have labels, validate the model on them.

    Parameters
    ----------
    model : Model or path
        What `train` returned or wrote.
    cohort : Cohort or path
        One recording, one person's folder, or a cohort.
    out : path, optional
        A .csv or .parquet file for the scores, or an .html file for a page about each participant.
    participant : str, optional
        Only this person of the cohort.
    visit : str, optional
        The visit to validate on. By default the first, or each if each has its own label.
    force : bool
        Whether to replace a file that `predict` did not write.
    jobs : int, optional
        Processes. By default every core, on long jobs.
    progress : bool
        Whether to show a progress bar.
    **options
        Those of `load_cohort`. `labelled=False` validates nothing, and `target` names the column that holds
        the model's target where it has another name.

    Returns
    -------
    Prediction

    Examples
    --------
    >>> inktrace.predict("study.model", "cohort/P0001").table
    >>> inktrace.predict("study.model", "other-clinic").validation.metrics["auc"]
    """
    ending = str(out).lower().rpartition(".")[2]
    if out is not None and ending not in ("csv", "parquet", "html"):
        raise UsageError(
            f"{out}: scores are written as .csv or .parquet, and reports as .html. Change the ending."
        )
    opened, runner = model if isinstance(model, Model) else load_model(model), Runner(jobs, progress=progress)
    new = load_everyone(opened, cohort, opened.target, options)
    people = new.cohort
    file = None if out is None else claim_file(out, "predict", inputs_of(people, cohort, model), force)
    if participant is not None:
        people = people.subset([find_id(participant, people.participants, people.name)])
    if ending == "html":
        _check_reports(people)
    labels, cautions = None, list[str]()
    if len(people) > 1 and options.get("labelled") is not False:
        labels, cautions = observed(new, opened.target, options)
    if labels is not None:
        from inktrace.audit import measure_with_audit

        opened.inputs.narrow(people)  # A refusal comes before any reading.
        measure_with_audit(people, opened.measures(people), runner)
    scores = opened.score(people, runner)
    for note in scores.notes:
        log.info("%s", note)
    found = Validation() if labels is None else validate(opened, scores, people, labels, visit)
    caveats = (*cautions, *found.caveats)
    prediction = Prediction(
        opened, scores, labels, found.performance, found.external, found.in_training, caveats
    )
    if file:
        file.write(prediction.report() if ending == "html" else table_bytes(file.path, prediction.table))
    return prediction


def _check_reports(people: Cohort) -> None:
    people.require_visit_order()
    if len(people) > MAX_REPORTS:
        raise InktraceError(
            f"{people.name}: has {len(people):,} people, and one file holds up to {MAX_REPORTS} reports. "
            "Pick one with --participant, or write .csv."
        )
