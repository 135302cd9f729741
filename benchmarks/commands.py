"""Every command from a cold start and its Python function when warm, on a small and a large simulated input.

`serve` is in station.py, the full studies in networks.py and spiral.py, the first run in
first_run.py, and `fetch` is a download.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from unittest.mock import patch

from common import Row, best_of
from scaling import cost_of

import inktrace as i

SEED = 31
SIZES = (30, 300)

# The command, and the same through Python. {n} is the number of people and {out} a name not yet used.
JOBS: dict[str, Callable[[int, str], object]] = {
    f"simulate {{out}} --participants {{n}} --seed {SEED}": lambda n, out: i.simulate(out, n, seed=SEED),
    "init c{n} --force": lambda n, out: i.init(f"c{n}", force=True),
    "check c{n}": lambda n, out: i.check(f"c{n}"),
    "convert c{n} --out {out}": lambda n, out: i.convert(f"c{n}", out),
    "features c{n} --out {out}.csv": lambda n, out: i.features(f"c{n}", f"{out}.csv"),
    "features c{n} --level stroke --out {out}.csv": lambda n, out: i.features(
        f"c{n}", f"{out}.csv", level="stroke"
    ),
    "features c{n} --level lognormal --out {out}.csv": lambda n, out: i.features(
        f"c{n}", f"{out}.csv", level="lognormal"
    ),
    "review c{n} --out {out}.html": lambda n, out: i.review(f"c{n}", f"{out}.html"),
    "describe c{n} --out {out}": lambda n, out: i.describe(f"c{n}", out),
    "plan c{n} --out {out}": lambda n, out: i.plan(f"c{n}", out),
    "realign w{n}.csv --out {out}.csv": lambda n, out: i.realign(f"w{n}.csv", f"{out}.csv"),
    "evaluate c{n} --out {out}": lambda n, out: i.evaluate(f"c{n}", out),
    "shorten c{n} --out {out}": lambda n, out: i.shorten(f"c{n}", out),
    "train c{n} --out {out}.model": lambda n, out: i.train(f"c{n}", f"{out}.model"),
    "predict m.model c{n} --no-labels --out {out}.csv": lambda n, out: i.predict(
        "m.model", f"c{n}", f"{out}.csv", labelled=False
    ),
    "calibrate m.model controls{n} --out {out}.model": lambda n, out: i.calibrate(
        "m.model", f"controls{n}", f"{out}.model"
    ),
}
SMALL_ONLY: dict[str, Callable[[int, str], object]] = {
    "plot c{n}/P0001/spiral.csv --out {out}.png": lambda n, out: i.plot(
        f"c{n}/P0001/spiral.csv", f"{out}.png"
    ),
    "demo --out {out}": lambda n, out: i.demo(out),
    "study strokes c{n} --quick --out {out}": lambda n, out: i.study("strokes", f"c{n}", out, quick=True),
    "study spiral c{n} --quick --backbone resnet18.a1_in1k --out {out}": lambda n, out: i.study(
        "spiral", f"c{n}", out, quick=True, backbone="resnet18.a1_in1k"
    ),
}


def run(quick: bool = False) -> list[Row]:
    sizes = SIZES[:1] if quick else SIZES
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for people in sizes:
            _prepare(people)
        i.train(f"c{sizes[0]}", "m.model", repeats=1)
        rows = [_help()]
        for number, (command, function) in enumerate((JOBS | SMALL_ONLY).items()):
            for people in sizes if command in JOBS else sizes[:1]:
                rows.append(_both(command, function, people, f"{number}-{people}"))
        return rows


def _prepare(people: int) -> None:
    """A cohort, and a wide table of it in which a row has been dropped from a task and the last repeated."""
    i.simulate(f"controls{people}", people, seed=SEED + 1)
    table = i.features(i.simulate(f"c{people}", people, seed=SEED))
    table["task"] = table["task"].factorize()[0] + 1
    wide = table.pivot(index="participant", columns="task", values=list(table.columns[3:130:7])).astype(float)
    wide.columns = [f"{name}_T{task}" for name, task in wide.columns]
    moved = wide.filter(regex="_T2$").columns
    wide.loc[wide.index[2:], moved] = wide[moved][2:].shift(-1).ffill()
    wide.assign(label=i.load_cohort(f"c{people}").people["label"]).to_csv(f"w{people}.csv")


def _both(command: str, function: Callable[[int, str], object], people: int, name: str) -> Row:
    with patch.dict(os.environ, INKTRACE_CACHE=f"cache-{name}"):
        cost = cost_of(*shlex.split(command.format(n=people, out=f"shell-{name}")))
    warm = []
    for attempt in range(2 if cost.seconds < 6 else 1):
        with patch.dict(os.environ, INKTRACE_CACHE=f"cache-{name}-{attempt}"):
            warm.append(best_of(1, lambda attempt=attempt: function(people, f"python-{name}-{attempt}")))
    words = [
        word
        for word in command.split()
        if word in ("strokes", "spiral", "--quick", "--level", "stroke", "lognormal")
    ]
    job = f"`{' '.join([command.split()[0], *words])}`" + f", {people} people" * (
        command[:4] not in ("plot", "demo")
    )
    return Row(job, cost.seconds, "its Python function", min(warm), peak_mb=cost.peak_mb)


def _help() -> Row:
    def seconds(*arguments: str) -> float:
        return best_of(
            9, lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        )

    floor = seconds("-c", "import typer, rich")
    return Row(
        "`--help`", seconds("-m", "inktrace", "--help"), "importing Typer and Rich", floor, target_ratio=0.5
    )
