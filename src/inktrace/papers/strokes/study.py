"""The stroke paper, rerun: three cells on nine windows, four ensembles, and tests of its explanation."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import pandas as pd

from inktrace.audit.findings import counted
from inktrace.cohort import Cohort
from inktrace.cohort.measures import StrokeValues
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.errors import require_extra
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.evaluation.study import Study
from inktrace.methods.base import Method
from inktrace.methods.segments import Segments
from inktrace.papers.strokes import tables
from inktrace.papers.strokes.ensembles import RULES, Ensemble
from inktrace.papers.strokes.published import CELLS, ENSEMBLE_SETTINGS, GRID, HIGHLIGHTED, NETWORK_SETTINGS
from inktrace.papers.strokes.stability import stability_scores
from inktrace.papers.strokes.subtasks import with_subtasks
from inktrace.papers.strokes.summary import LEAD, NETWORKS, RANKING, summary
from inktrace.papers.strokes.tables import default_name, setting_name

log = logging.getLogger("inktrace")

TITLE = "Recurrent networks and ensembles on strokes"
QUICK_GRID, QUICK_TRAINING = ((60, 1), (80, 5)), {"max_epochs": 5, "epoch_windows": 512}
ABLATIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "unstandardised": ("no standardisation within the window", {"standardise": False}),
    "shuffled": ("strokes shuffled in time", {"shuffle": True}),
    "no-embedding": ("no task embedding", {"embedding": 0}),
    "speed-minima": ("strokes cut at speed minima", {"segmentation": "speed"}),
}
_FOLDED = {
    "table-1": "Table 1. The participants, beside the paper's",
    **{
        f"table-{k}": f"Table {k}. The {cell.upper()} by window and stride" for k, cell in enumerate(CELLS, 4)
    },
    "table-7": "Table 7. Accuracy, sensitivity and specificity, beside the paper's",
    "stability": "The Temporal Stability Score as a table",
}
_AUTOMATIC = Runner()


@dataclass(frozen=True, kw_only=True, repr=False)
class StrokeStudy(Study):
    """`stability` has the Temporal Stability Score's terms; it is None where there are no sequences."""

    stability: pd.DataFrame | None = None


def run(
    cohort: Cohort, *, quick: bool = False, seed: int = 0, runner: Runner = _AUTOMATIC,
    store: FitStore | None = None, device: str | None = None, folds: int = 5, repeats: int = 1,
) -> StrokeStudy:  # fmt: skip
    """Every method runs on the same folds, with the paper's settings and once more with its defaults.

    A table with one row a task gets the ensembles alone, for which the two are the same.
    """
    splits = stratified_folds(cohort, folds, repeats, seed)
    ensembles: dict[str, Method] = {rule: Ensemble(rule=rule, **ENSEMBLE_SETTINGS) for rule in RULES}
    people = tables.people_table(cohort)
    protocol = f"{folds} folds of participants, {counted(repeats, 'repeat')}"
    common: dict[str, Any] = {"title": TITLE, "protocol": protocol, "descriptions": {LEAD: RANKING}}
    common["measures"] = ensembles[LEAD].measures(cohort)
    if cohort.kind == "features":
        evaluation = cross_validate(cohort, ensembles, splits, seed=seed, runner=runner, store=store)
        caution = (
            "This table has one row for each task. The networks and the Temporal Stability Score need "
            "sequences of strokes, so only the ensembles ran, and there are no Tables 4 to 6."
        )
        return StrokeStudy(
            **common, evaluation=evaluation, headline=(LEAD, *(rule for rule in RULES if rule != LEAD)),
            tables=(people, tables.comparison_table(evaluation)), cautions=(caution,), folded=_FOLDED,
        )  # fmt: skip

    grid = QUICK_GRID if quick else GRID
    training = {"device": device or "auto", **(QUICK_TRAINING if quick else {})}
    _network("gru", **training).check(cohort)
    cohort, notes = with_subtasks(cohort)
    cohort.measure([StrokeValues(), StrokeValues("speed")], runner)
    segments = Segments.of(cohort, cohort.strokes())
    varied, as_published = ("gru",) if quick else CELLS, training | NETWORK_SETTINGS
    networks = {
        setting_name(cell, window, stride): _network(cell, window=window, stride=stride, **as_published)
        for cell in CELLS
        for window, stride in grid
    }
    ablated, ablations = _ablations(cohort, varied, as_published)
    networks |= ablated | {default_name(cell): _network(cell, **training) for cell in varied}
    ensembles |= {default_name(rule): Ensemble(rule=rule) for rule in RULES}
    networks, twins = _distinct(networks, int(segments.lengths.max(initial=0)))
    log.info("Training %d networks and the ensembles on each of %d folds.", len(networks), len(splits))
    evaluation = cross_validate(cohort, networks | ensembles, splits, seed=seed, runner=runner, store=store)
    for name, twin in twins.items():
        evaluation = evaluation.with_borrowed(name, [twin] * len(splits))
    for cell in CELLS:
        names = [setting_name(cell, *setting) for setting in grid]
        scores = pd.DataFrame(
            {name: [fit["best_score"] for fit in evaluation.details[name]] for name in names}
        )
        evaluation = evaluation.with_borrowed(f"{cell}-chosen", scores.idxmax(axis=1).tolist())

    stability = stability_scores(segments.values, segments.lengths)
    best = stability.loc[stability["score"].idxmax()]
    notes.append(
        f"The Temporal Stability Score peaks at window {best['window']:.0f}, stride {best['stride']:.0f} "
        "(the paper, on other data: 80 and 5). No network was chosen by it. The median recording has "
        f"{pd.Series(segments.lengths).median():.0f} strokes, and "
        f"{(segments.lengths <= 60).mean():.0%} fit in one window of 60."
    )
    if shared := len(twins.keys() - set(map(default_name, CELLS))):
        notes.append(
            f"{shared} settings give the same windows as another on this cohort, and share its fits."
        )
    if cohort.kind == "strokes":
        notes.append("A stroke table cannot be cut anew, so the ablation of the segmentation is left out.")
    caution = (
        "A quick run, which understates the networks: their training is cut to "
        f"{QUICK_TRAINING['max_epochs']} short epochs. It tries {len(grid)} of the {len(GRID)} windows, and "
        "varies only the GRU. Run it in full before quoting it."
    )
    return StrokeStudy(
        **common,
        evaluation=evaluation,
        headline=(LEAD, *NETWORKS),
        summary=summary(evaluation, quick),
        cautions=(caution,) * quick,
        folded=_FOLDED,
        tables=(
            people,
            *tables.grid_tables(evaluation, grid),
            tables.comparison_table(evaluation),
            tables.defaults_table(evaluation),
            tables.ablation_table(evaluation, ablations),
            tables.stability_table(stability),
        ),
        notes=tuple(notes),
        stability=stability,
    )


def _network(cell: str, **settings: Any) -> Method:
    require_extra("deep", "The stroke study on strokes")
    from inktrace.papers.strokes.recurrent import Recurrent

    return Recurrent(cell=cell, **settings)


def _distinct(networks: dict[str, Any], longest: int) -> tuple[dict[str, Method], dict[str, str]]:
    """The networks to fit and, for each that needs no fit, the first with the same settings and windows."""
    firsts: dict[Hashable, str] = {}
    twins = {}
    for name, network in networks.items():
        whole = replace(network, window=longest, stride=1) if network.window >= longest else network
        if (first := firsts.setdefault(astuple(whole), name)) != name:
            twins[name] = first
    return {name: networks[name] for name in firsts.values()}, twins


def _ablations(
    cohort: Cohort, cells: Sequence[str], settings: dict[str, Any]
) -> tuple[dict[str, Method], dict[str, tuple[str, str]]]:
    networks, origins = {}, {}
    for cell in cells:
        window, stride = HIGHLIGHTED[cell]
        for suffix, (words, change) in ABLATIONS.items():
            if cohort.kind == "recordings" or "segmentation" not in change:
                networks[f"{cell}-{suffix}"] = _network(
                    cell, window=window, stride=stride, **settings | change
                )
                origins[f"{cell}-{suffix}"] = (setting_name(cell, window, stride), words)
    return networks, origins
