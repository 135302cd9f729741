"""The spiral study from a cold cache, beside the same study as a competent user would write it.

That one has the same images, network, grid and folds. It describes each image once, in batches, works out the
distances once for each layer, and tunes `SVC` on precomputed kernels in a plain loop. It is given inktrace's
renderer, and is spared the cache, the votes, the choice of a setting and the intervals. The two must make the
same calls.

`--people N` reports the time and peak memory of the study on N simulated people instead.
"""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from collections import defaultdict
from itertools import product
from unittest.mock import patch

import numpy as np
import timm
import torch
from common import Row, real_data
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from inktrace.cohort import Cohort
from inktrace.cohort.loading import load_cohort
from inktrace.compute import Runner
from inktrace.compute.threads import one_thread
from inktrace.evaluation import Evaluation
from inktrace.images.backbones import MAX_VALUES
from inktrace.images.ranges import fit_canvas
from inktrace.images.render import Canvas
from inktrace.images.tracks import VIEWS, Track, track_of
from inktrace.methods.learners import inner_folds
from inktrace.papers.spiral import study as spiral
from inktrace.papers.spiral.svm import COSTS, WIDTHS
from inktrace.papers.spiral.tables import BEST_VIEWS
from inktrace.workflows.simulate import simulated_cohort

BACKBONE, BATCH = "resnet18.a1_in1k", 16
IMAGES = [*((view,) for view in VIEWS), BEST_VIEWS]
SAME_CALLS = 0.99
"""The rest may differ, because the study stores descriptors at half precision."""


def distances_of(network: torch.nn.Module, canvases: tuple[Canvas, ...], tracks: list[Track]) -> np.ndarray:
    mean, sd = (torch.tensor(network.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    images = torch.tensor(np.array([[canvas.draw(track) for canvas in canvases] for track in tracks]))
    batches = []
    with torch.inference_mode():
        for pixels in images.split(BATCH):
            maps = network(((pixels / 255 - mean) / sd).contiguous(memory_format=torch.channels_last))
            maps = [torch.nn.functional.avg_pool2d(m, 2) if m[0].numel() > MAX_VALUES else m for m in maps]
            batches.append([*(m.permute(0, 2, 3, 1).flatten(1) for m in maps), maps[-1].mean((2, 3))])
    layers = (torch.cat(rows).numpy() for rows in zip(*batches, strict=True))
    return np.array([euclidean_distances(rows, squared=True) for rows in layers], float)


def tuned_calls(distances: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """`distances` has the training people first, as many as there are labels, and then the tested ones."""
    known, new = np.split(distances[:, : len(labels)], [len(labels)])
    gammas = np.array(WIDTHS) * (known.size - len(known)) / known.sum()

    def score(setting: tuple[float, float]) -> float:
        kernel, recalls = np.exp(-setting[1] * known), []
        for test in (folds == fold for fold in np.unique(folds)):
            svc = SVC(C=setting[0], kernel="precomputed").fit(kernel[~test][:, ~test], labels[~test])
            right = svc.predict(kernel[test][:, ~test]) == labels[test]
            recalls += [right[labels[test] == label].mean() for label in (0, 1)]
        return round(float(np.mean(recalls)), 10)

    cost, gamma = max(product(COSTS, gammas), key=score)
    return SVC(C=cost, kernel="precomputed").fit(np.exp(-gamma * known), labels).predict(np.exp(-gamma * new))


def plain_study(cohort: Cohort, study: Evaluation, as_published: bool) -> dict[str, list[int]]:
    """The calls of each single SVM, by its name in the study, of which it takes only the splits."""
    network = timm.create_model(BACKBONE, pretrained=True, features_only=True)
    network = network.eval().to(memory_format=torch.channels_last)
    tracks = {row.participant: track_of(cohort.recording(row.Index)) for row in cohort.records.itertuples()}
    canvases, wanted = [], defaultdict(set)
    for split in study.splits:
        seen = [tracks[who] for who in (tracks if as_published else split.train)]
        own = {view: fit_canvas(view, seen, "exact" if as_published else "rounded") for view in VIEWS}
        canvases.append({views: tuple(own[view] for view in views) for views in IMAGES})
        for each in canvases[-1].values():
            wanted[each].update(split.train, split.test)
    people = {each: sorted(whom) for each, whom in wanted.items()}
    between = {each: distances_of(network, each, [tracks[who] for who in people[each]]) for each in people}
    names = [*map(next(iter(tracks.values())).label, VIEWS), "input channels", "joined"]
    layers, calls = [*network.feature_info.module_name(), "pooled"], defaultdict(list)
    for number, (split, own) in enumerate(zip(study.splits, canvases, strict=True)):
        labels, distances = cohort.people["label"][list(split.train)].to_numpy(), {}
        for views, each in own.items():
            rows = np.searchsorted(people[each], split.train + split.test)
            distances[views] = between[each][:, rows][:, :, rows]
        joined, folds = sum(distances[view,] for view in BEST_VIEWS), inner_folds(labels, 5, number)
        for name, by_layer in zip(names, [*distances.values(), joined], strict=True):
            for layer, matrix in zip(layers, by_layer, strict=True):
                calls[f"{name}, {layer}"] += tuned_calls(matrix, labels, folds).tolist()
    return calls


def cold_study(cohort: Cohort, **options: bool) -> tuple[Evaluation, float]:
    # Compiling the kernels happens once for each installation, and is not timed.
    track = track_of(cohort.recording(cohort.records.index[0]))
    fit_canvas("raw", [track]).draw(track)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, INKTRACE_CACHE=folder):
        start = time.perf_counter()
        study = spiral.run(cohort, backbone=BACKBONE, device="cpu", runner=Runner(jobs=1), **options)
        return study.evaluation, time.perf_counter() - start


def compared(quick: bool, as_published: bool) -> Row:
    """`quick` only shows that the benchmark works: two samplings of 16 people."""
    cohort = load_cohort(real_data("uci-spiral"), pattern="{label}/{participant}.txt").only(["static-spiral"])
    drew = cohort.people.loc[cohort.records["participant"]]
    cohort = cohort.subset((drew.groupby("label").head(8) if quick else drew).index)
    with one_thread():
        study, seconds = cold_study(cohort, quick=quick, as_published=as_published)
        start = time.perf_counter()
        calls = plain_study(cohort, study, as_published)
        plain = time.perf_counter() - start
    same = np.mean([(study.of(name).scores >= 0.5) == theirs for name, theirs in calls.items()])
    if same < SAME_CALLS:
        raise SystemExit(f"The study and its baseline agree on only {same:.1%} of their calls.")
    job = (
        f"Spiral study{' `--as-published`' * as_published}, {len(cohort)} UCI spirals, ResNet-18, "
        f"{len(study.splits)} samplings, cold cache, one core"
    )
    baseline = f"batched descriptors and precomputed kernels ({same:.1%} the same calls)"
    return Row(job, seconds, baseline, plain, None if quick else 2)


def run(quick: bool = False) -> list[Row]:
    return [compared(quick, as_published) for as_published in ((False,) if quick else (False, True))]


def large(people: int) -> Row:
    seconds = cold_study(simulated_cohort(people, tasks=["spiral"]))[1]
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return Row(f"Spiral study, {people} simulated people", seconds, peak_mb=peak_mb)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int)
    given = parser.parse_args()
    print(*[large(given.people)] if given.people else run(), sep="\n")
