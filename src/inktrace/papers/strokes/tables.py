"""The stroke study's tables, numbered as in the paper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from inktrace.cohort import Cohort
from inktrace.evaluation import Evaluation
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.tables import Cell, Table
from inktrace.evaluation.wording import signed
from inktrace.papers.strokes import published

_PAPER_METRICS = ("accuracy", "sensitivity", "specificity")
_READING = (
    "Accuracy, sensitivity and specificity are in percent, with their standard deviation between folds; "
    "balanced accuracy and AUC have 95% confidence intervals. The paper's figures are from other data."
)


def setting_name(cell: str, window: int, stride: int) -> str:
    return f"{cell}-w{window}-s{stride}"


def default_name(method: str) -> str:
    """A method with the settings that `--method` gives it."""
    return f"{method}-default"


def people_table(cohort: Cohort) -> Table:
    rows: list[tuple[Any, ...]] = []
    for label in (1, 0):
        group = cohort.people[cohort.people["label"] == label].reindex(columns=["age", "education", "sex"])
        years = [_mean_and_spread(group[name]) for name in ("age", "education")]
        sexes = [int((group["sex"] == sex).sum()) if group["sex"].notna().any() else None for sex in "FM"]
        rows.append(("this cohort", cohort.target.classes[label], len(group), *years, *sexes))
    rows += [
        ("paper (other data)", group, count, _paper_style(*age), _paper_style(*education), *sexes)
        for group, count, age, education, *sexes in published.PEOPLE
    ]
    return Table(
        "table-1",
        "Table 1. The participants. Age and education are in years, as mean (standard deviation). The "
        "paper's women and men add up to more than its participants.",
        pd.DataFrame(rows, columns=["source", "group", "participants", "age", "education", "women", "men"]),
    )


def grid_tables(evaluation: Evaluation, grid: Sequence[tuple[int, int]]) -> list[Table]:
    tables = []
    for number, cell in enumerate(published.CELLS, 4):
        rows = [
            {"window": window, "stride": stride}
            | _results(evaluation, setting_name(cell, window, stride), _published(cell, window, stride))
            for window, stride in grid
        ]
        caption = f"Table {number}. The {cell.upper()} by window and stride. {_READING}"
        tables.append(Table(f"table-{number}", caption, pd.DataFrame(rows)))
    return tables


def comparison_table(evaluation: Evaluation) -> Table:
    shown: dict[str, published.Figures | None] = {}
    for cell, setting in published.HIGHLIGHTED.items():
        shown |= {setting_name(cell, *setting): _published(cell, *setting), f"{cell}-chosen": None}
    rows = [
        {"method": name} | _results(evaluation, name, figures)
        for name, figures in {**shown, **published.ENSEMBLES}.items()
        if name in evaluation.methods
    ]
    networks = (
        "Networks and ensembles on the same folds, with the paper's settings. Each network is shown at the "
        "paper's window (w) and stride (s), and as chosen in each fold on held-out training participants."
    )
    caption = f"Table 7. {networks if len(rows) > len(published.ENSEMBLES) else 'The ensembles.'} {_READING}"
    return Table("table-7", caption, pd.DataFrame(rows))


def defaults_table(evaluation: Evaluation) -> Table:
    """Each method with the paper's settings, beside the same with its defaults."""
    origins = {cell: setting_name(cell, *published.GRID[0]) for cell in published.CELLS}
    rows = []
    for method, origin in (origins | {rule: rule for rule in published.ENSEMBLES}).items():
        if (name := default_name(method)) in evaluation.methods:
            rows += [
                {"method": method, "settings": "the paper's", **_against(evaluation, origin, origin)},
                {"method": method, "settings": "default", **_against(evaluation, name, origin)},
            ]
    caption = (
        "The paper's settings, which the other tables use, beside the defaults that evaluate and train use. "
        "By default a network does not standardise each window, and an ensemble leaves out the features "
        "that are constant within a recording. Networks are at window 60 and stride 1. The change is "
        "paired."
    )
    return Table("defaults", caption, pd.DataFrame(rows))


def ablation_table(evaluation: Evaluation, ablations: Mapping[str, tuple[str, str]]) -> Table:
    """`ablations` gives, for each ablated method, the intact one and the change in words."""
    rows = []
    for intact in dict.fromkeys(intact for intact, _ in ablations.values()):
        changes = {name: change for name, (origin, change) in ablations.items() if origin == intact}
        for name, change in ({intact: "none"} | changes).items():
            rows.append({"method": intact, "change": change, **_against(evaluation, name, intact)})
    caption = (
        "Ablations: each network with one thing changed, on the same folds and seeds. If it does as well on "
        "shuffled strokes, it was not using their order. A change whose 95% interval includes 0 may be "
        "chance."
    )
    return Table("ablations", caption, pd.DataFrame(rows))


def stability_table(scores: pd.DataFrame) -> Table:
    """The score alone, windows by strides. The paper shows its surface and no numbers."""
    rows = scores.pivot_table("score", "window", "stride").round(3).add_prefix("stride ")
    caption = "The Temporal Stability Score by window and stride. Higher is better."
    return Table("stability", caption, rows.rename_axis(columns=None).reset_index())


def _published(cell: str, window: int, stride: int) -> published.Figures:
    return published.NETWORKS[cell][published.GRID.index((window, stride))]


def _results(evaluation: Evaluation, method: str, paper: published.Figures | None) -> dict[str, Any]:
    metrics = evaluation.metrics(method)
    ours: dict[str, Any] = {
        name: _paper_style(100 * metrics[name].value, 100 * metrics[name].fold_sd) for name in _PAPER_METRICS
    }
    theirs = {
        f"paper's {name}": _published_cell(*paper[2 * k : 2 * k + 2]) if paper else ""
        for k, name in enumerate(_PAPER_METRICS)
    }
    return ours | _intervals(evaluation, method) | theirs


def _intervals(evaluation: Evaluation, method: str) -> dict[str, Cell]:
    found = evaluation.metrics(method)
    titles = {"balanced accuracy": "balanced_accuracy", "AUC": "auc"}
    return {title: Cell.of(metric, found[metric]) for title, metric in titles.items()}


def _against(evaluation: Evaluation, method: str, origin: str) -> dict[str, Cell | str]:
    change: Cell | str = ""
    if method != origin:
        found = paired_difference(evaluation.of(method), evaluation.of(origin))
        change = Cell.with_interval(signed("auc", found.value, found.ci95), found.value, found.ci95)
    return {**_intervals(evaluation, method), "AUC change": change}


def _mean_and_spread(values: pd.Series) -> Cell | str:
    known = pd.to_numeric(values, errors="coerce").dropna()
    return _paper_style(known.mean(), known.std()) if len(known) > 1 else ""


def _paper_style(mean: float, spread: float) -> Cell:
    return Cell.with_spread(f"{mean:.1f} ({spread:.1f})", mean, spread)


def _published_cell(mean: float, spread: float) -> Cell:
    return Cell.with_spread(f"{mean} ({spread})", mean, spread)
