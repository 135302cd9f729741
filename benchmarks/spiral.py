"""The spiral study from a cold cache, beside the same study written plainly.

The plain one draws with Pillow, makes one forward pass for each view and runs `GridSearchCV` on the full
descriptors, with the same canvases, network, grid and folds. It does the same work for each of six images
in each sampling, so one such piece is timed and multiplied; `--whole-sampling` times all six. It is spared
the joined descriptors, the votes and the intervals. `--people N` reports the peak memory of N simulated people.
"""

from __future__ import annotations

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Sequence
from unittest.mock import patch

import numpy as np
import timm
import torch
from common import Row, best_of, real_data
from PIL import Image, ImageDraw
from scipy.spatial.distance import pdist
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from inktrace.cohort import Cohort
from inktrace.cohort.loading import load_cohort
from inktrace.compute import Runner
from inktrace.compute.threads import one_thread
from inktrace.evaluation import balanced_samplings
from inktrace.images.backbones import MAX_VALUES
from inktrace.images.ranges import fit_canvas
from inktrace.images.render import LINE_PX, SIZE_PX, Canvas
from inktrace.images.tracks import VIEWS, Track, track_of
from inktrace.methods.learners import inner_folds
from inktrace.methods.spiral_svm import COSTS, WIDTHS, Svm
from inktrace.studies import spiral
from inktrace.studies.spiral_tables import BEST_VIEWS
from inktrace.workflows.simulate import simulated_cohort

BACKBONE = "resnet18.a1_in1k"
IMAGES = [*((view,) for view in VIEWS), BEST_VIEWS]


def pillow_drawing(canvas: Canvas, track: Track) -> np.ndarray:
    image = Image.new("L", (SIZE_PX, SIZE_PX))
    pen, scale, greys = ImageDraw.Draw(image), canvas.pixels_per_unit(track), canvas.greys(track)
    points = np.column_stack([SIZE_PX / 2 + scale * track.x, SIZE_PX / 2 - scale * track.y]).tolist()
    for i in np.flatnonzero(track.joined & (track.pen_down[1:] | (canvas.view != "raw"))):
        pen.line([*points[i], *points[i + 1]], fill=int(greys[i]), width=int(LINE_PX))
    return np.asarray(image)


def plain_sampling(cohort: Cohort, images: Sequence[tuple[str, ...]], layers: slice) -> float:
    """The seconds that the plain study takes for these images of the first sampling."""
    network = timm.create_model(BACKBONE, pretrained=True, features_only=True).eval()
    mean, sd = (torch.tensor(network.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    split = balanced_samplings(cohort, 1)[0]
    train, tracks = cohort.subset(split.train), cohort.subset(split.train + split.test).measured(track_of)
    folds, count = PredefinedSplit(inner_folds(train.labels, 5, 0)), len(train)
    start = time.perf_counter()
    for views in images:
        canvases = [fit_canvas(view, tracks[:count]) for view in views]
        pixels = torch.tensor(np.array([[pillow_drawing(c, track) for c in canvases] for track in tracks]))
        with torch.inference_mode():
            maps = network((pixels / 255 - mean) / sd)
        maps = [torch.nn.functional.avg_pool2d(m, 2) if m[0].numel() > MAX_VALUES else m for m in maps]
        for layer in [*maps, maps[-1].mean((2, 3))][layers]:
            rows = layer.flatten(1).double().numpy()
            grid = {"C": COSTS, "gamma": np.array(WIDTHS) / pdist(rows[:count], "sqeuclidean").mean()}
            GridSearchCV(SVC(), grid, cv=folds).fit(rows[:count], train.labels).predict(rows[count:])
    return time.perf_counter() - start


def cold_study(cohort: Cohort, quick: bool) -> float:
    # Compiling the kernels happens once for each installation, and is not timed.
    track = track_of(cohort.recording(cohort.records.index[0]))
    fit_canvas("raw", [track]).draw(track)
    Svm().fit(1 - np.eye(4), np.arange(4) % 2, np.arange(4) // 2)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, INKTRACE_CACHE=folder):
        return best_of(1, lambda: spiral.run(cohort, quick=quick, backbone=BACKBONE, runner=Runner(jobs=1)))


def run(quick: bool = False, whole_sampling: bool = False) -> list[Row]:
    """`quick` only shows that the benchmark works: two samplings, and the baseline's smallest layer."""
    cohort = load_cohort(real_data("uci-spiral"), pattern="{label}/{participant}.txt").only(["static-spiral"])
    cohort = cohort.subset(cohort.records["participant"])
    timm.create_model(BACKBONE, pretrained=True)  # Downloads the weights before the clock starts.
    samplings = spiral.QUICK_SAMPLINGS if quick else spiral.SAMPLINGS
    timed = IMAGES if whole_sampling else IMAGES[1:2]
    with one_thread():
        seconds = cold_study(cohort, quick)
        plain = plain_sampling(cohort, timed, slice(-1, None) if quick else slice(None))
    job = f"Spiral study, {len(cohort)} UCI spirals, ResNet-18, {samplings} samplings, cold cache, one core"
    pieces = len(IMAGES) * samplings
    baseline = f"Pillow and GridSearchCV ({len(timed)} of {pieces} equal pieces timed, then scaled)"
    return [Row(job, seconds, baseline, plain * pieces / len(timed), None if quick else 20)]


def large(people: int) -> Row:
    seconds = cold_study(simulated_cohort(people, tasks=["spiral"]), quick=False)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return Row(f"Spiral study, {people} simulated people", seconds, peak_mb=peak_mb)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole-sampling", action="store_true")
    parser.add_argument("--people", type=int)
    given = parser.parse_args()
    print(large(given.people) if given.people else run(whole_sampling=given.whole_sampling)[0])
