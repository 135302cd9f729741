"""Recordings with known geometry, and a network small enough to run in milliseconds."""

import numpy as np
import pandas as pd
import pytest

from inktrace.cohort import Cohort
from inktrace.recording import Recording

TINY = "test_resnet"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The options for a small timm network with seeded random weights."""
    return {"backbone": TINY, "weights": tiny_weights(tmp_path_factory.mktemp("weights") / "tiny.pth")}


def tiny_weights(path, seed=0):
    import timm
    import torch

    torch.manual_seed(seed)
    torch.save(timm.create_model(TINY, zero_init_last=False).state_dict(), path)
    return str(path)


def trace(x, y, **channels):
    """Samples 0.01 s apart, on paper unless said otherwise."""
    x, y = np.broadcast_arrays(x, y)
    return Recording(**{"t": np.arange(len(x)) / 100, "x": x, "y": y, "pen_down": np.ones(len(x))} | channels)


def spiral(random, press, **channels):
    turn = np.linspace(0, 6 * np.pi, 300)
    radius = turn * random.uniform(1.99, 2.01)
    usual = {
        "pressure": press + 10 * random.normal(size=300),
        "altitude": np.full(300, random.uniform(0.8, 1)),
    }
    return trace(**{"x": radius * np.cos(turn), "y": radius * np.sin(turn)} | usual | channels)


def spiral_cohort(people=18, tasks=("spiral",), seed=0, change=lambda name, task: {}):
    """Patients differ only in pressing lighter. `change` gives a recording other channels."""
    random = np.random.default_rng(seed)
    labels = {f"S{number:02}": number % 2 for number in range(people)}
    recordings = [
        (name, task, spiral(random, 800 - 500 * label, source=f"{name}/{task}.csv", **change(name, task)))
        for name, label in labels.items()
        for task in tasks
    ]
    return Cohort.from_recordings(
        pd.DataFrame({"participant": labels.keys(), "label": labels.values()}), recordings
    )
