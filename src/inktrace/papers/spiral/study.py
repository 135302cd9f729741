"""The spiral paper on any cohort and any drawn task. docs/spiral-paper.md lists the departures."""

from __future__ import annotations

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inktrace.audit.findings import counted
from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.errors import InktraceError, require_extra
from inktrace.evaluation import balanced_samplings, cross_validate
from inktrace.evaluation.study import Study
from inktrace.images.ranges import fit_canvas
from inktrace.images.render import Image
from inktrace.images.tracks import VIEWS, track_of
from inktrace.papers.spiral.experts import Panel, Setup, measure_distances
from inktrace.papers.spiral.tables import CHOSEN, accuracies, choosing, filled, papers_choice, plans, summary
from inktrace.papers.spiral.tasks import one_drawn_task, unrecorded

SAMPLINGS, QUICK_SAMPLINGS = 10, 2
MAX_PARTICIPANTS = 1500
GALLERY_PER_CLASS = 5
_AUTOMATIC = Runner()
_QUICK = (
    f"A quick run, with {QUICK_SAMPLINGS} samplings in place of {SAMPLINGS}. So few people are tested that "
    "its figures are rough: run it in full before quoting them."
)
_AS_PUBLISHED = (
    "As published: the images' grey levels are scaled on all participants, the tested ones included, which "
    "can flatter the result."
)
_METHOD = (
    "Each drawing became images whose brightness shows how it was drawn, such as the pressure or the "
    "velocity. One layer of the pretrained network {} described each image, and support vector machines "
    "with an RBF kernel, tuned on inner folds, voted."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class SpiralStudy(Study):
    """`accuracy` has a row for each view or fusion and a column for each layer, in percent.

    `gallery` holds, for each class and view, the images of a few people drawn at random.
    """

    accuracy: pd.DataFrame
    gallery: dict[str, dict[str, list[Image]]]


def run(
    cohort: Cohort,
    *,
    quick: bool = False,
    seed: int = 0,
    runner: Runner = _AUTOMATIC,
    store: FitStore | None = None,
    backbone: str | None = None,
    weights: str | None = None,
    task: str | None = None,
    as_published: bool = False,
    device: str | None = None,
) -> SpiralStudy:
    """All settings on the same balanced samplings. `as_published` takes the image ranges from everyone."""
    require_extra("deep", "The spiral study")
    task = one_drawn_task(cohort, task)
    cohort, selection = _one_drawing_each(cohort, task)
    splits = balanced_samplings(cohort, QUICK_SAMPLINGS if quick else SAMPLINGS, seed)
    cohort.measure([track_of], runner)
    tracks = cohort.measured(track_of)
    missing = unrecorded(cohort, tracks, VIEWS)
    labels = {view: tracks[0].label(view) for view in VIEWS if view not in missing}
    notes = [f"{sentence}, so that view is left out of all tables." for sentence in missing.values()]
    if labels.get("altitude", "altitude") != "altitude":
        notes.append(
            f"The tablet recorded the {labels['altitude']}, which stands in for the paper's altitude."
        )
    for note in filter(None, (selection, *notes)):
        logging.getLogger("inktrace").info(note)

    from inktrace.images.backbones import load_backbone
    from inktrace.methods.networks.training import device_of

    network = load_backbone(backbone or "alexnet", weights, device_of(device or "auto"))
    tables = plans(labels, network.layers)
    panels = {setting.name: setting.experts for plan in tables for setting in plan.settings}
    published = tuple(fit_canvas(view, tracks, "exact") for view in labels if as_published)
    setup = Setup(f"{network.name} {network.digest} {network.device}", published)
    images = dict.fromkeys(views for panel in panels.values() for expert in panel for views in expert.images)
    measure_distances(cohort, splits, list(images), setup, network, runner)
    fixed = papers_choice(tables)
    methods = {name: Panel(setup=setup, choices={name: panel}) for name, panel in panels.items()}
    # Ties go to the first choice, so the paper's leads.
    methods[CHOSEN] = Panel(setup=setup, choices={fixed: panels[fixed], **panels})
    evaluation = cross_validate(cohort, methods, splits, seed=seed, runner=runner, store=store)

    trained, tested = len(splits[0].train) // 2, len(splits[0].test) // 2
    source = (
        f"Task {task}, described by {network.name} (weights {network.digest[:12]}). The paper's figures "
        "are from its own Alzheimer's cohort, with AlexNet, training on 20+20 people and testing on 10+10."
    )
    long_tables = [filled(plan, evaluation, network.name) for plan in tables]
    return SpiralStudy(
        title="The spiral paper: hybrid images and transfer learning",
        evaluation=evaluation,
        headline=(fixed, CHOSEN),
        tables=(choosing(tables, evaluation), *long_tables),
        folded={table.name: plan.heading for table, plan in zip(long_tables, tables, strict=True)},
        summary=summary(tables, evaluation),
        cautions=tuple(text for text, applies in ((_QUICK, quick), (_AS_PUBLISHED, as_published)) if applies),
        descriptions={
            fixed: _METHOD.format(network.name),
            CHOSEN: f"Of {len(panels)} such settings, the one that did best on the training people.",
        },
        protocol=(
            f"{len(splits)} random samplings, each training on {trained} people of each group and testing "
            f"{tested} others of each"
        ),
        cohort=cohort,
        selection=selection,
        notes=(source, *notes),
        accuracy=accuracies(tables, evaluation),
        gallery=_gallery(cohort, labels, seed, as_published),
    )


def _one_drawing_each(cohort: Cohort, task: str) -> tuple[Cohort, str]:
    """Each person's first recording of the task and, if that is not everything, a sentence on it."""
    drawn = cohort.only([task])
    drawn = drawn.keep_records(~drawn.records["participant"].duplicated())
    used, selection = len(drawn.records), ""
    if used > MAX_PARTICIPANTS:
        raise InktraceError(
            f"{cohort.name}: has {used:,} drawings, and the spiral study takes up to "
            f"{MAX_PARTICIPANTS:,}. Use a part of the cohort, or evaluate with --method spiral."
        )
    if used < max(len(cohort.records), len(cohort)):
        selection = f"Only each person's first recording of the task '{task}' is used."
    if used < len(cohort):
        selection += f" That leaves out {counted(len(cohort) - used, 'participant')} with none."
    return drawn.subset(sorted(drawn.records["participant"])), selection


def _gallery(
    cohort: Cohort, labels: dict[str, str], seed: int, exact: bool
) -> dict[str, dict[str, list[Image]]]:
    tracks, random = cohort.measured(track_of), np.random.default_rng(seed)
    canvases = {
        name: fit_canvas(view, tracks, "exact" if exact else "rounded") for view, name in labels.items()
    }
    gallery = {}
    for label, group in enumerate(cohort.target.classes):
        shown = random.permutation(np.flatnonzero(cohort.labels == label))[:GALLERY_PER_CLASS]
        gallery[group] = {name: [canvas.draw(tracks[i]) for i in shown] for name, canvas in canvases.items()}
    return gallery
