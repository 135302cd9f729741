"""Every setting of the spiral paper, arranged as its tables, and those tables filled with results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from inktrace.evaluation import Evaluation
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.wording import number
from inktrace.images.tracks import VIEWS
from inktrace.papers.spiral.experts import Expert
from inktrace.papers.spiral.published import LAYERS, PUBLISHED

BEST_VIEWS = ("pressure", "altitude", "velocity")
BEST_TAP = 2
CHOSEN = "best setting, chosen in training"
_MEASURES = ("accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class Setting:
    """One row of a table. `name` is its method's name, and `in_paper` its row in the paper's table."""

    name: str
    row: str
    in_paper: int
    experts: tuple[Expert, ...]


@dataclass(frozen=True)
class Plan:
    """A table before it is run. `number` is the paper's, and None for the one that the paper lacks."""

    number: int | None
    title: str
    caption: str
    settings: tuple[Setting, ...]
    by_layer: bool = True

    @property
    def heading(self) -> str:
        return f"Table {self.number}. {self.caption}" if self.number else self.caption


def plans(labels: Mapping[str, str], layers: Sequence[str]) -> list[Plan]:
    """The tables that the recorded views allow. `labels` gives the name of each such view for readers."""

    def by_layer(
        number: int | None, title: str, caption: str, experts: list[tuple[tuple[str, ...], ...]]
    ) -> Plan:
        rows = (
            Setting(f"{title}, {name}", name, layer, tuple(Expert(images, layer) for images in experts))
            for layer, name in enumerate(layers)
        )
        return Plan(number, title, caption, tuple(rows))

    def across_layers(number: int, chosen: tuple[int, ...]) -> Plan:
        joined = "+".join(layers[layer] for layer in chosen)
        groups = {BEST_VIEWS.index(view): [view] for view in best}
        groups |= {len(BEST_VIEWS): best} if len(best) > 1 else {}
        rows = (
            Setting(
                f"vote of {named(views)}, {joined}",
                named(views),
                row,
                tuple(Expert(((view,),), layer) for view in views for layer in chosen),
            )
            for row, views in groups.items()
        )
        return Plan(number, joined, f"Majority vote of the experts at {joined}", tuple(rows), by_layer=False)

    def named(views: Sequence[str]) -> str:
        return "+".join(labels[view] for view in views)

    best = [view for view in BEST_VIEWS if view in labels]
    other = [view for view in ("pressure", "altitude", "acceleration") if view in labels]
    found = [
        by_layer(number, labels[view], f"One SVM on {labels[view]} images", [((view,),)])
        for number, view in enumerate(VIEWS, 1)
        if view in labels
    ]
    found += [
        by_layer(
            number, f"vote of {named(views)}", f"Majority vote of {named(views)}", [((v,),) for v in views]
        )
        for number, views in ((6, best), (7, other))
        if len(views) > 1
    ]
    found += [across_layers(8, (1, 2, 5)), across_layers(9, (2, 4, 5))]
    if len(best) > 1:
        joined = tuple((view,) for view in best)
        found.append(
            by_layer(10, "input channels", f"One SVM on {named(best)} as input channels", [(tuple(best),)])
        )
        found.append(
            by_layer(None, "joined", f"One SVM on the joined descriptors of {named(best)}", [joined])
        )
    return found


def papers_choice(tables: Sequence[Plan]) -> str:
    """The setting that won in the paper, or velocity alone where the tablet recorded nothing more."""
    numbered = {plan.number: plan for plan in tables}
    return (numbered.get(6) or numbered[4]).settings[BEST_TAP].name


def filled(plan: Plan, evaluation: Evaluation, backbone: str) -> Table:
    rows = []
    for setting in plan.settings:
        row: dict[str, object] = {
            "layer" if plan.by_layer else "views": setting.row,
            **_measured(evaluation, setting.name),
        }
        if plan.number:
            row |= {"paper's layer": LAYERS[setting.in_paper]} if plan.by_layer else {}
            row |= _printed(plan.number, setting.in_paper)
        rows.append(row)
    caption = f"{plan.heading} ({backbone}). Percent: mean ± SD over the samplings."
    if plan.number is None:
        return Table("joined-descriptors", f"{caption} The paper prints no such table.", pd.DataFrame(rows))
    return Table(f"table-{plan.number}", f"{caption} The paper's are from other data.", pd.DataFrame(rows))


def summary(tables: Sequence[Plan], evaluation: Evaluation) -> tuple[str, ...]:
    """The study's answer, from the figures of `choosing`."""
    names = papers_choice(tables), CHOSEN, _luckiest(tables, evaluation)
    fixed, chosen, luckiest = (number("accuracy", evaluation.of(name).values["accuracy"]) for name in names)
    return (
        f"The paper's setting calls {fixed} of the people tested here rightly.",
        "It judges pictures of the drawing whose brightness shows how the pen moved. Guessing gives 50%. "
        f"The paper reports {PUBLISHED[6][BEST_TAP][0]}% on its own Alzheimer's cohort, where it was the "
        "setting that tested best.",
        f"Picking the setting that tests best gives {luckiest} here, which overstates. Picking it on the "
        f"training people gives {chosen}.",
    )


def _luckiest(tables: Sequence[Plan], evaluation: Evaluation) -> str:
    names = (setting.name for plan in tables for setting in plan.settings)
    return max(names, key=lambda name: round(evaluation.of(name).values["accuracy"], 10))


def choosing(tables: Sequence[Plan], evaluation: Evaluation) -> Table:
    """What choosing among the settings is worth, beside what it seems worth when the test sets choose."""
    luckiest, count = _luckiest(tables, evaluation), sum(len(plan.settings) for plan in tables)
    picks = {details["chosen"] for details in evaluation.details[CHOSEN]}
    fixed = papers_choice(tables)
    rows = [
        {"chosen by": "the paper, beforehand", "setting": fixed, **_measured(evaluation, fixed)},
        {
            "chosen by": "the training participants",
            "setting": picks.pop() if len(picks) == 1 else f"{len(picks)} different ones",
            **_measured(evaluation, CHOSEN),
        },
        {
            "chosen by": "the test participants (optimistic)",
            "setting": luckiest,
            **_measured(evaluation, luckiest),
            "paper's accuracy": _printed(6, BEST_TAP)["paper's accuracy"],
        },
    ]
    caption = (
        f"Choosing the best of {count} settings. Percent: mean ± SD over the samplings. The last row picks "
        "on the tested people, as the paper's headline does, and so overstates. The first two do not."
    )
    return Table("choosing-the-best", caption, pd.DataFrame(rows).fillna(""))


def accuracies(tables: Sequence[Plan], evaluation: Evaluation) -> pd.DataFrame:
    """Mean accuracy in percent, with a row for each view or fusion and a column for each layer."""
    rows = {
        plan.title: {one.row: 100 * evaluation.of(one.name).values["accuracy"] for one in plan.settings}
        for plan in tables
        if plan.by_layer
    }
    return pd.DataFrame.from_dict(rows, "index")


def _measured(evaluation: Evaluation, name: str) -> dict[str, Cell]:
    metrics = evaluation.metrics(name)
    return {m: _cell(100 * metrics[m].value, 100 * metrics[m].fold_sd) for m in _MEASURES}


def _printed(number: int, row: int) -> dict[str, Cell]:
    figures = PUBLISHED[number][row]
    return {f"paper's {m}": _cell(*figures[2 * k : 2 * k + 2]) for k, m in enumerate(_MEASURES)}


def _cell(mean: float, sd: float) -> Cell:
    return Cell.with_spread(f"{mean:.1f} ± {sd:.1f}", mean, sd)
