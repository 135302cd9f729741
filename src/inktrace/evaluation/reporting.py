"""Text for a paper, from what was run: a methods paragraph, and the TRIPOD+AI checklist.

The items have the numbers of Collins et al., BMJ 385:e078378 (2024), and are put in our own words.
"""

from __future__ import annotations

import pandas as pd

from inktrace import __version__
from inktrace.audit import checks, right_task
from inktrace.audit.findings import counted, unit_of
from inktrace.errors import joined
from inktrace.evaluation.metrics import LABELS
from inktrace.evaluation.predictions import DRAWS
from inktrace.evaluation.predictors import predictors_text
from inktrace.evaluation.results import Results
from inktrace.evaluation.tables import Table
from inktrace.evaluation.verdict import unscored
from inktrace.evaluation.wording import with_interval
from inktrace.methods.baselines import STOPWATCH

ITEMS = {
    "1": "A title with the kind of study, the population and the outcome",
    "2": "An abstract by the checklist for abstracts",
    "3a": "The clinical problem, and why a model is needed",
    "3b": "Whom it is for, who would use it and at what point of care",
    "3c": "Known inequalities in health between groups",
    "4": "The aim: to develop a model, to evaluate one, or both",
    "5a": "Where the data came from, and whom it represents",
    "5b": "When the data was collected",
    "6a": "The setting and the centres",
    "6b": "Who could take part",
    "6c": "Treatments, and how they were dealt with",
    "7": "How the data was prepared and checked",
    "8a": "The outcome, and how and when it was established",
    "8b": "Who judged the outcome",
    "8c": "What those judges were blind to",
    "9a": "How the predictors were chosen",
    "9b": "Each predictor, and how and when it was measured",
    "9c": "Who judged any subjective predictor",
    "10": "Why this number of people",
    "11": "What was done about missing data",
    "12a": "How the data was divided",
    "12b": "How the predictors were transformed",
    "12c": "The model, its tuning and its internal validation",
    "12d": "How differences between centres were handled",
    "12e": "The measures of performance",
    "12f": "How an existing model was updated",
    "12g": "How an existing model's predictions were calculated",
    "13": "What was done about unequal classes",
    "14": "What was done for fairness",
    "15": "What the model puts out, and any threshold",
    "16": "How the training and the evaluation data differ",
    "17": "Ethical approval and consent",
    "18a": "Funding",
    "18b": "Competing interests",
    "18c": "Where the protocol is",
    "18d": "Registration",
    "18e": "Whether the data can be had",
    "18f": "Whether the code can be had",
    "19": "How patients and the public were involved",
    "20a": "The flow of participants",
    "20b": "Who the participants were",
    "20c": "How they compare with the development data",
    "21": "The people and outcomes in each analysis",
    "22": "The full model, for others to use",
    "23a": "Performance with intervals, also in subgroups",
    "23b": "Performance across centres",
    "24": "The results of any updating",
    "25": "What the results mean, fairness included",
    "26": "Limitations",
    "27a": "What to do with poor or absent input in practice",
    "27b": "What users must do, and know",
    "27c": "What research should follow",
}
_NO_EXISTING_MODEL = ("12f", "12g", "20c", "24")
_SCREENED = {
    checks.PEOPLE: "one person under several IDs",
    checks.COPIES: "copied data",
    checks.FEATURES: "columns that are not handwriting",
    checks.FILLED: "imputed cells",
    checks.ROWS: "rows that mix people",
    checks.QUALITY: "poor quality",
    right_task.NAME: "wrong tasks",
    "devices": "mixed devices",
}
_REPAIRS = {
    "same-person": "IDs that were one person were kept on one side of every split.",
    "duplicate": "Data that was copied between participants was removed.",
    "filled": "Imputed cells were treated as missing.",
    "confound": "Tasks that a whole group lacked were left out for everyone.",
    "quality": "Faulty data was corrected or treated as missing.",
}


def methods_text(results: Results) -> str:
    """Three paragraphs for a paper: the data, the model and the statistics. They name no participant."""
    paragraphs = (
        (_people, _preparation),
        (_predictors, _model, _imbalance),
        (_validation, _measures, _comparisons, _software),
    )
    return "\n\n".join(" ".join(filter(None, (part(results) for part in parts))) for parts in paragraphs)


def tripod_table(results: Results) -> Table:
    """Each item, with what this run can say of it and whether the authors must answer."""
    filled, partly = _filled(results), _partly_filled(results)
    rows = []
    for item, asks in ITEMS.items():
        status, answer = "yours to answer", ""
        if item in _NO_EXISTING_MODEL:
            status, answer = "does not apply", "No existing model was evaluated or updated."
        elif filled.get(item):
            status, answer = "filled in", filled[item]
        elif partly.get(item):
            status, answer = "yours to complete", partly[item]
        rows.append({"Item": item, "Asks for": asks, "Status": status, "From this run": answer})
    caption = "The TRIPOD+AI checklist (Collins et al. 2024), in our words. Journals want the official form."
    return Table("tripod-ai", caption, pd.DataFrame(rows))


def _filled(results: Results) -> dict[str, str]:
    lead, kind, by_site = results.lead, results.cohort.target.kind, _sites(results) > 1
    figures = (f"{LABELS[m]} {with_interval(m, lead.estimates[m])}" for m in lead.scoring.shown)
    outputs = {
        "binary": "A probability. From 0.5 up it counts as positive, a threshold that was fixed beforehand.",
        "classes": "A probability for each class, of which the likeliest is called.",
        "number": f"A value of {results.cohort.target.column}, with a 95% prediction interval.",
    }
    held_out = results.provenance.get("settings", {}).get("group")
    return {
        "7": _preparation(results),
        "12a": _validation(results),
        "12c": _model(results) if results.descriptions.get(results.headline[0]) else "",
        "12d": f"Each {held_out} was held out in turn." if held_out else "",
        "12e": f"{_measures(results)} {_comparisons(results)}".strip(),
        "13": "The outcome is a number, and has no classes." if kind == "number" else _imbalance(results),
        "15": outputs[kind],
        "16": "Both are parts of one cohort. There was no external validation.",
        "20b": "See tables/cohort.csv.",
        "21": f"{results.cohort_line}. {lead.people:,} people were tested.",
        "23a": f"{'; '.join(figures)}. {_added(results)} See the report for subgroups.",
        "23b": "See the sites in tables/subgroups.csv." * by_site,
    }


def _partly_filled(results: Results) -> dict[str, str]:
    cohort, sites = results.cohort, _sites(results)
    dates = pd.to_datetime(cohort.samples.get("date", pd.Series()), errors="coerce").dropna()
    doubts = [check.name for check in results.verdict.checks if check.status == "failed"]
    unmade = [check.name for check in results.verdict.checks if check.status == "not checked"]
    missed = len(unscored(results.lead))
    groups = [name for name in ("sex", "age", "site") if name in cohort.samples]
    notes = (
        "Some covariates are incomplete: see the first screen."
        if results.added_value and results.added_value.notes
        else ""
    )
    return {
        "4": "A model was developed, and validated internally.",
        "5a": "The data is simulated." * cohort.simulated,
        "5b": f"The visits analysed run from {dates.min():%Y-%m} to {dates.max():%Y-%m}."
        if len(dates)
        else "",
        "6a": f"The sheet names {counted(sites, 'site')}." if sites else "",
        "8a": f"The outcome is {_outcome(results)}.",
        "9a": _predictors(results),
        "9b": "The manual defines each feature. Describe the tasks and the tablet."
        * (cohort.kind == "recordings"),
        "10": f"{len(cohort):,} people were analysed. `inktrace plan` gives the numbers that an aim needs.",
        "11": f"Samples without a score are in no figure: there were {missed:,}. {notes}".strip(),
        "12b": _model(results),
        "12d": "Sites were pooled in the folds. --group site holds each out." * (sites > 1),
        "14": f"Performance is given by {joined(groups)}, where a group is large enough." if groups else "",
        "18f": _software(results),
        "20a": f"{_people(results)} Add those who were approached, and those who were lost.",
        "22": "`inktrace train` saves the model as a file that others can score with.",
        "25": f"{results.verdict.grade} {_added(results)}".strip(),
        "26": "There was no external validation."
        + (f" Checks that failed: {', '.join(doubts)}." if doubts else "")
        + (f" Not checked: {', '.join(unmade)}." if unmade else ""),
    }


def _sites(results: Results) -> int:
    return int(results.cohort.samples.get("site", pd.Series()).nunique())


def _added(results: Results) -> str:
    return f"{added.headline} {added.details}".strip() if (added := results.added_value) else ""


def _outcome(results: Results) -> str:
    target = results.cohort.target
    if target.kind == "binary":
        return f"{target.subject} ('{target.classes[1]}' against '{target.classes[0]}')"
    return target.subject + (f" ({', '.join(target.classes)})" if target.classes else ", as a number")


def _people(results: Results) -> str:
    cohort, given = results.cohort, len(results.audit.as_given)
    who = cohort.target.describe(cohort.people["label"].to_numpy())
    visits = f" (as at the first of {cohort.sample_count:,} visits in all)" * cohort.has_follow_ups
    excluded = len(results.audit.excluded)
    left_out = f", after the audit left out {excluded:,} of {given:,}" * (excluded > 0)
    simulated = "simulated " * cohort.simulated
    tasks = counted(len(cohort.tasks), "task")
    tasks += f" ({', '.join(cohort.tasks)})" * (1 < len(cohort.tasks) <= 8)
    text = f"We analysed the {simulated}handwriting of {who}{visits} on {tasks}{left_out}."
    return f"{text} {results.visits_used}".strip()


def _preparation(results: Results) -> str:
    audit = results.audit
    made = [check.name for check in audit.checks if check.status != "not checked"]
    screened = [_SCREENED[name] for name in made if name in _SCREENED]
    text = f"An automatic audit screened the data for {joined(screened or ['faults'])}."
    if confounds := [name for name in made if name not in _SCREENED]:
        text += f" It tested {joined(confounds)} for association with the outcome."
    if not results.repaired:
        return f"{text} The faults that it found were not repaired."
    mended = {finding.code for finding in audit.findings if finding.repaired}
    parts = [text, *(repair for code, repair in _REPAIRS.items() if code in mended)]
    if audit.set_aside:
        unit = unit_of(results.cohort)
        meaning = " (a block is one participant's values for one task)" * (unit == "task block")
        parts.append(
            f"This set aside {audit.set_aside:,} of {counted(len(audit.as_given.records), unit)}{meaning}."
        )
    if audit.realigned:
        parts.append(
            "Rows of the table mixed different people, and were realigned within each class. That is an "
            "inference from the table, which its source has not confirmed."
        )
    return " ".join(parts)


def _predictors(results: Results) -> str:
    return predictors_text(results.audit, results.measures)


def _model(results: Results) -> str:
    name, *others = results.headline
    about = results.descriptions.get(name) or ""
    text = f"With the method '{name}', we predicted {_outcome(results)}. {about}".strip()
    return text + (f" We also evaluated {joined(map(repr, others))}." if others else "")


def _imbalance(results: Results) -> str:
    if results.cohort.target.kind == "number" or results.headline[0] not in ("default", "signal"):
        return ""
    return "Classes were weighted equally in training, so probabilities are for equally common classes."


def _validation(results: Results) -> str:
    return (
        f"Performance was estimated on held-out people ({results.protocol}). Each person's data stayed on "
        "one side of every split, and each model was fitted to its training part alone."
    )


def _measures(results: Results) -> str:
    labels = [LABELS[metric] for metric in results.lead.scoring.overall]
    labels = [each if each.split()[0] in ("AUC", "R²", "Brier") else each.lower() for each in labels]
    text = (
        f"We report the {joined(labels).replace('spearman', 'Spearman correlation')}, with 95% confidence "
        f"intervals from {DRAWS:,} draws of a Bayesian bootstrap of participants."
    )
    if results.cohort.target.kind == "binary":
        text += " A probability of 0.5 or more counted as positive."
    elif results.cohort.target.kind == "classes":
        text += " The AUC is the mean over pairs of classes."
    if results.permutation:
        shuffles = counted(len(results.permutation.shuffled), "shuffle")
        text += f" A permutation test refitted the model on {shuffles} of the outcome."
    return text


def _comparisons(results: Results) -> str:
    baselines = [
        "the tasks' durations alone" if name == STOPWATCH else f"an additive model of {joined(variables)}"
        for name, variables in results.baseline_variables.items()
    ]
    text = f"On the same splits, we compared the model with {', and with '.join(baselines)}." * bool(
        baselines
    )
    if (added := results.added_value) is None:
        return text
    if added.figures is None:
        return f"{text} {added.headline.partition('. ')[0].rstrip('.')}.".strip()
    metric = LABELS[results.lead.scoring.lead]
    adjusted = "covariate-adjusted AUC (Janes and Pepe 2008), which is the AUC among people alike in those"
    if results.cohort.target.kind == "number":
        adjusted = "partial correlation of the score with the outcome, given those"
    return (
        f"{text} To test whether handwriting adds to {joined(added.covariates)}, we regressed the outcome on "
        "those (numbers as restricted cubic splines) and on the mean held-out score, among the "
        f"{added.figures.alone.people:,} people with complete data. The test was one-sided, with a variance "
        "that was clustered by person and doubled to allow for cross-validation. We also give the gain in "
        f"{metric} when that score joins a model of the covariates, in a second cross-validation, and the "
        f"{adjusted} covariates."
    ).strip()


def _software(results: Results) -> str:
    seed = results.provenance.get("settings", {}).get("seed", 0)
    return f"Analyses used the Python package inktrace, version {__version__}, with the random seed {seed}."
