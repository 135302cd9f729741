"""The figures of docs/pictures.md.

    python benchmarks/pictures.py background | stability | copies [--repeats N] [--seed N]
    python benchmarks/pictures.py photographs [--count N]

`stability` scores each held-out person again from shaded, rescaled and recompressed pictures. `photographs`
runs `features` and `check` on simulated 12-megapixel JPEG files, on a third of them and on all.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from common import real_data
from PIL import Image

from inktrace import load_cohort, method
from inktrace.audit import audit
from inktrace.audit.picture_facts import copies_among
from inktrace.audit.pictures import picture_facts
from inktrace.cohort import Cohort
from inktrace.cohort.contents import Contents
from inktrace.compute import Runner
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.evaluation.wording import with_interval
from inktrace.io.pictures import Scan
from inktrace.methods.baselines import Covariates

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from on_paper import drawn, rescaled, shaded, spiral, through_jpeg

SEED = 2028
"""No design was tried on these splits."""
ONE_CORE = Runner(jobs=1)
CHANGES: dict[str, Callable[[Image.Image, np.random.Generator], Image.Image]] = {
    "shaded": shaded,
    "rescaled by 0.6 to 2": lambda picture, random: rescaled(picture, 0.6 * (2 / 0.6) ** random.random()),
    "JPEG at quality 60": lambda picture, random: through_jpeg(picture),
}
MEASURED = """
import json, re, sys, time
from pathlib import Path
from PIL import Image
import inktrace

folder, start = Path(sys.argv[1]), time.process_time()
if sys.argv[2] == "decode":
    for path in folder.glob("*/*.jpg"):
        Image.open(path).load()
else:
    getattr(inktrace, sys.argv[2])(folder, jobs=1)
peak = re.search("VmHWM:(.*)kB", Path("/proc/self/status").read_text())[1]
print(json.dumps([time.process_time() - start, int(peak) / 1024]))
"""


@dataclass
class Changed:
    path: str
    change: str
    seed: int
    is_picture = True

    def __call__(self) -> Scan:
        picture = CHANGES[self.change](Image.open(self.path).convert("RGB"), np.random.default_rng(self.seed))
        return Scan(np.asarray(picture.convert("L")), self.path, picture.size)


def cohorts() -> Iterator[Cohort]:
    yield load_cohort(real_data("chula-drawings"))
    yield load_cohort(real_data("zham-spirals"), pattern="*/{label}/{participant}E{repeat}.png")


def changed(cohort: Cohort, change: str) -> Cohort:
    paths = cohort.records["source"].sort_index()
    return replace(cohort, contents=Contents([Changed(path, change, n) for n, path in paths.items()]))


def background(repeats: int, seed: int) -> None:
    cohort = audit(list(cohorts())[1], runner=ONE_CORE).cohort
    columns = tuple(name for name in cohort.people if name.startswith("acquisition:background"))
    splits = stratified_folds(cohort, 5, repeats, seed)
    found = cross_validate(cohort, {"": Covariates(columns=columns)}, splits, seed=seed, runner=ONE_CORE)
    print(f"{cohort.name}, the background alone: AUC {with_interval('auc', found.metrics('')['auc'])}")


def stability(repeats: int, seed: int) -> None:
    for cohort in cohorts():
        versions = [cohort, *(changed(cohort, change) for change in CHANGES)]
        calls = []
        for split in stratified_folds(cohort, 5, repeats, seed):
            fitted = method("default").fit(cohort.subset(split.train))
            calls.append([fitted.predict(version.subset(split.test)) for version in versions])
        plain, *others = np.hstack(calls)
        for change, theirs in zip(CHANGES, others, strict=True):
            print(
                f"{cohort.name}, {change}: {(theirs != plain).mean():.1%} of {len(plain)} calls change",
                flush=True,
            )


def copies() -> None:
    for cohort in cohorts():
        own = cohort.measured(picture_facts)
        print(f"{cohort.name}: {len(copies_among(dict(enumerate(own))))} sets of copies as given")
        for change in CHANGES:
            some = changed(cohort, change).keep_records(np.arange(len(own)) % 4 == 0).measured(picture_facts)
            sets = copies_among(dict(enumerate([*own, *some])))
            right = sum([4 * n, len(own) + n] in sets for n in range(len(some)))
            print(f"  {change}: {right} of {len(some)} planted copies found, {len(sets) - right} wrong sets")


def photographs(count: int) -> None:
    random = np.random.default_rng(0)
    paper = shaded(Image.new("L", (4000, 3000), 235), random, grain=3)
    with tempfile.TemporaryDirectory() as folder:
        done = 0
        for size in (count // 3, count):
            for number in range(done, size):
                ink, sheet = (
                    drawn(spiral(random, 0.02), side=1200, width=3, ink=0).resize((2400, 2400)),
                    paper.copy(),
                )
                sheet.paste(40, (800, 300), ink.point(lambda grey: 255 - grey))
                (own := Path(folder) / f"P{number}").mkdir()
                sheet.convert("RGB").save(own / "spiral.jpg", quality=92)
            done, megabytes = size, (own / "spiral.jpg").stat().st_size / 1e6
            for job in ("decode", "features", "check"):
                command = [sys.executable, "-c", MEASURED, folder, job]
                seconds, peak = json.loads(subprocess.check_output(command).splitlines()[-1])
                print(
                    f"{size} files of {megabytes:.1f} MB, {job}: {seconds:.2f} s of CPU, {peak:.0f} MB",
                    flush=True,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["background", "stability", "copies", "photographs"])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--count", type=int, default=60)
    given = parser.parse_args()
    {
        "background": lambda: background(given.repeats, given.seed),
        "stability": lambda: stability(given.repeats, given.seed),
        "copies": copies,
        "photographs": lambda: photographs(given.count),
    }[given.what]()


if __name__ == "__main__":
    main()
