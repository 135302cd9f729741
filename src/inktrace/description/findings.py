"""A few rows of each table, in everyday words."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.description.sheet import class_titles
from inktrace.errors import joined
from inktrace.evaluation.importance import feature_groups
from inktrace.evaluation.plain_names import everyday_features, feature_title, feature_unit, task_titles
from inktrace.evaluation.wording import amount, column_title

PARTS = {
    "differences": "Differences",
    "associations": "Associations with scores",
    "reliability": "Reliability",
    "change": "Change over visits",
}
LEVEL, GOOD_ICC, POOR_ICC = 0.05, 0.75, 0.5
_ROWS, _EXAMPLES = 8, 3
Wording = tuple[str, Callable[[Mapping], str]]
"""What the measures of a table do, and how to say it of one row."""


@dataclass(frozen=True, eq=False)
class Headline:
    """What a table comes to. `rows` are its leading ones, with a `title` and a `unit` for readers."""

    sentence: str
    examples: list[str]
    rows: pd.DataFrame


def headlines(
    cohort: Cohort, tables: Mapping[str, pd.DataFrame], covariates: Sequence[str]
) -> dict[str, Headline]:
    """A `Headline` for each of `PARTS` that is among the tables."""
    allowing = f", allowing for {joined(covariates)}" if covariates else ", with no covariate allowed for"
    target, titles, found = cohort.target, task_titles(cohort), {}
    everyday = everyday_features(cohort)
    for name in (name for name in PARTS if name in tables):
        table = tables[name]
        rows = _leading(table, everyday)
        where = (" (" + rows["task"].map(titles) + ")") if len(titles) > 1 else ""
        rows = rows.assign(title=rows["feature"].map(feature_title) + where)
        rows["unit"] = [feature_unit(feature, cohort) for feature in rows["feature"]]
        if name == "reliability":
            found[name] = _reliability(table, rows)
            continue
        if name == "change":
            claim, example = _of_change(table, cohort)
        elif name == "differences" and target.kind != "number":
            claim, example = _of_groups(table, target)
        else:
            claim, example = _of_scores(table, target)
        clear, tested = int((table["q_value"] < LEVEL).sum()), table["q_value"].count()
        unit = (
            "pairs of a measure and a score"
            if "score" in table and table["score"].nunique() > 1
            else "measures"
        )
        share = f"{clear:,} of {tested:,}" if clear else f"None of {tested:,}"
        sentence = f"{share} {unit} {claim}{allowing} (false discovery rate 5%)."
        sentence += "" if clear else " That does not show that there is no effect."
        best = rows[rows["q_value"] < LEVEL].head(_EXAMPLES).to_dict("records")
        found[name] = Headline(sentence, [f"{row['title']} {example(row)}." for row in best], rows)
    return found


def class_words(target: Target) -> dict[str, str]:
    """What a sentence calls each class."""
    plural = target.kind == "binary" and target.column == "label"
    return {
        name: class_titles(target)[code].lower() if plural else name
        for code, name in enumerate(target.classes)
    }


def classes_in(table: pd.DataFrame, statistic: str) -> list[str]:
    """The classes that a table has this statistic of, the reference first."""
    return [column.split(":", 1)[1] for column in table if column.startswith(f"{statistic}:")]


def kinds_of(table: pd.DataFrame) -> pd.Series:
    """Each row's kind of measure, such as "speed". Where there are few features, each is its own kind."""
    groups = feature_groups(list(table["feature"].unique()))
    return table["feature"].map({name: kind for kind, names in groups.items() for name in names})


def _leading(table: pd.DataFrame, everyday: Collection[str]) -> pd.DataFrame:
    """The strongest rows. Among the clear ones, everyday measures come first, and kinds take turns."""
    if "icc" in table:
        table = table.dropna(subset="icc").sort_values("icc_low", ascending=False)
        clear = table[table["icc"] >= GOOD_ICC]
    else:
        table = table.dropna(subset="p_value").sort_values("p_value")
        clear = table[table["q_value"] < LEVEL]
    clear = clear.iloc[np.argsort(~clear["feature"].isin(everyday).to_numpy(), kind="stable")]
    turns = clear.groupby([kinds_of(table), *([table["score"]] if "score" in table else [])]).cumcount()
    chosen = clear.iloc[np.sort(np.argsort(turns.to_numpy(), kind="stable")[:_ROWS])]
    return pd.concat([chosen, table.drop(clear.index).head(_ROWS - len(chosen))])


def _interval(row: Mapping, name: str = "effect") -> str:
    return f"{row[name]:z.2f}, 95% CI {row[f'{name}_low']:z.2f} to {row[f'{name}_high']:z.2f}"


def _of_groups(table: pd.DataFrame, target: Target) -> Wording:
    words, names = class_words(target), classes_in(table, "median")

    def example(row: Mapping) -> str:
        group = row.get("group", names[-1])
        medians = [row[f"median:{name}"] for name in (group, names[0])]
        # A count that is constant within each group has no effect size.
        signs = row["adjusted_effect"], row["effect"], medians[0] - medians[1]
        rises = next((each for each in signs if not np.isnan(each)), 0) > 0
        found = f"is {'higher' if rises else 'lower'} in {words[group]} than in {words[names[0]]}"
        return f"{found} (medians {amount(medians[0])} and {amount(medians[1])} {row['unit']}".strip() + ")"

    if len(names) == 2:
        return f"differ between {words[names[1]]} and {words[names[0]]}", example
    return (
        f"rise or fall from {' to '.join(names)}" if target.ordered else f"differ among {', '.join(names)}"
    ), example


def _of_scores(table: pd.DataFrame, target: Target) -> Wording:
    scores = list(table["score"].unique()) if "score" in table else [target.column]

    def example(row: Mapping) -> str:
        score = column_title(row.get("score", scores[0]))
        found = f"{'rises' if row['effect'] > 0 else 'falls'} as {score} rises"
        within = row.get("effect_within_groups", np.nan)
        besides = "" if np.isnan(within) else f"; {within:z.2f} within the groups"
        return f"{found} (correlation {_interval(row)}{besides})"

    return ("go together" if len(scores) > 1 else f"go with {column_title(scores[0])}"), example


def _of_change(table: pd.DataFrame, cohort: Cohort) -> Wording:
    target, names, per = cohort.target, classes_in(table, "slope"), table["per"].iloc[0]
    words = class_words(target)

    def example(row: Mapping) -> str:
        size = f"({_interval(row)}, in standard deviations a {per})"
        way = "up" if row["effect"] > 0 else "down"
        if names:
            return f"moves {way} in {words[row.get('group', names[-1])]} against {words[names[0]]} {size}"
        return (
            f"moves further {way} with a higher first {column_title(target.column)} {size}"
            if cohort.labelled
            else f"moves {way} {size}"
        )

    if names:
        return "change at different rates in the groups", example
    return (
        f"change at a rate that goes with the first {column_title(target.column)}"
        if cohort.labelled
        else "change over visits"
    ), example


def _reliability(table: pd.DataFrame, rows: pd.DataFrame) -> Headline:
    icc, basis = table["icc"].dropna(), " or ".join(table["basis"].unique())
    sentence = (
        f"{(icc >= GOOD_ICC).sum():,} of {len(icc):,} measures repeat well (ICC {GOOD_ICC} or more) and "
        f"{(icc < POOR_ICC).sum():,} poorly (under {POOR_ICC}), over {basis}. "
        f"The median ICC is {icc.median():z.2f}."
    )
    practice = int((table["practice_q"] < LEVEL).sum())
    examples = [f"{practice:,} measures shift from the first time to the second."] * bool(practice)
    return Headline(sentence, examples, rows)
