"""What a model holds, as its summary shows it and as its file stores it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Self

import numpy as np

from inktrace.cohort import Target
from inktrace.devices.needs import Need
from inktrace.errors import some_of
from inktrace.files import PathLike, write_atomically
from inktrace.methods.base import Method
from inktrace.model.archive import archive_bytes, explained, read_archive
from inktrace.model.card import Card
from inktrace.model.inputs import Inputs
from inktrace.model.reference import Reference
from inktrace.model.refitting import Table
from inktrace.model.tablets import Calibration, Tablet
from inktrace.model.thresholds import PredictionInterval
from inktrace.model.withholding import checked_templates


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """The attributes of a `Model`, which describes them."""

    method: Method
    card: Card
    threshold: float
    interval: PredictionInterval | None
    inputs: Inputs
    reference: Reference
    sketch: dict[str, np.ndarray] | None
    templates: dict[str, dict] | None = None
    tablet: Tablet | None = None
    training: Table | None = None
    calibration: Calibration | None = None
    lacking: frozenset[Need] = frozenset()

    def __repr__(self) -> str:
        card = self.card
        return (
            f"<Model {card.method} of {self.target.subject}, trained on {card.cohort}"
            f"{' (simulated)' * card.simulated}: {card.cross_validation.who(self.target)}>"
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary())}</pre>"

    @property
    def target(self) -> Target:
        """What it predicts."""
        return self.card.target

    @cached_property
    def training_tablet(self) -> Tablet | None:
        """`tablet`, or as much of it as a model of release 0.1.0 shows."""
        if self.tablet or self.inputs.device is None:
            return self.tablet
        return Tablet.inferred(self.inputs, self.reference, sum(self.card.cross_validation.sizes))

    @property
    def added_features(self) -> str:
        """The families of features that it was trained with beside the usual, such as "lognormal"."""
        return ", ".join(self.inputs.added_features)

    def summary(self) -> str:
        """The card, and the data that the model takes, as text."""
        rule = (
            f"Threshold {self.threshold:.3g}"
            if self.target.kind == "binary"
            else "Predicts the likeliest class"
        )
        if self.interval:
            rule = f"95% prediction interval: ±{self.interval.margin:.3g}"
        unit = "mm" if self.inputs.length_unit == "mm" else "device units"
        source = f"recordings in {unit}; {self.inputs.device}"
        if not self.inputs.device:
            source = f"a table with {some_of(self.inputs.columns)}"
        if self.inputs.forms:
            source = f"pictures of {some_of(list(self.inputs.forms))}" + f"; {source}" * bool(
                self.inputs.device
            )
        lines = [*self.card.lines(rule), f"Takes: {source}", f"Tasks: {', '.join(self.inputs.tasks)}"]
        if self.added_features:
            lines.append(f"Features: the usual ones, and {self.added_features} features")
        if self.tablet and (given_up := self.tablet.reduction.given_up(self.inputs.length_unit)):
            lines.append(f"Given up, as it learned from several devices: {', '.join(given_up)}")
        return "\n".join([*lines, *[str(self.calibration)] * bool(self.calibration)])

    def save(self, path: PathLike) -> None:
        """Write the model to one file, replacing any that is there.

        Parameters
        ----------
        path : path
            The file to write.
        """
        write_atomically(path, self.to_bytes(path))

    def to_bytes(self, name: PathLike = "The model") -> bytes:
        """The content of its file. `name` is for messages."""
        about = {
            "threshold": self.threshold,
            "interval": self.interval and self.interval.model_dump(),
            "inputs": self.inputs.model_dump(),
            "card": self.card.model_dump(mode="json"),
            "tablet": self.tablet and self.tablet.model_dump(mode="json"),
            "calibration": self.calibration and self.calibration.model_dump(mode="json"),
            "lacking": sorted(self.lacking),
        }
        parts = {"method": self.method, "reference": self.reference, "sketch": self.sketch}
        return archive_bytes(name, about, parts | {"templates": self.templates, "training": self.training})

    @classmethod
    def _read(cls, path: PathLike) -> Self:
        with explained(path):
            about, parts = read_archive(path)
            card, threshold = Card(**about["card"]), about["threshold"]
            interval = PredictionInterval(**about["interval"]) if card.target.kind == "number" else None
            method, reference, sketch = parts["method"], parts["reference"], parts["sketch"]
            kinds = (
                (method, Method),
                (reference, Reference),
                (sketch, dict | None),
                (parts["training"], dict | None),
            )
            if not (all(isinstance(*pair) for pair in kinds) and 0 <= threshold <= 1):
                raise ValueError("its parts are not those of a model")
            return cls(
                method,
                card,
                threshold,
                interval,
                Inputs(**about["inputs"]),
                reference,
                sketch,
                checked_templates(parts["templates"]),
                tablet=about["tablet"] and Tablet(**about["tablet"]),
                training=parts["training"],
                calibration=about["calibration"] and Calibration(**about["calibration"]),
                lacking=frozenset(about["lacking"]),
            )
