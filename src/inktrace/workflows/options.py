"""The options that `evaluate`, `train` and the other runs share. The command line is made from them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from inktrace.compute import Runner
from inktrace.errors import UsageError

FIGURE_FORMATS = ("png", "pdf", "svg")
FOR_METHODS = ("device", "backbone", "weights", "task")
FOR_REPORTS = ("prevalence", "figures")
_RUN, _IMAGES, _REPORT = "How it runs", "Image methods", "The report"


def _option(
    default: Any, text: str, metavar: str | None = None, panel: str | None = None, **limits: int
) -> Any:
    return field(
        default=default, metadata={"help": text, "metavar": metavar, "rich_help_panel": panel, **limits}
    )


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a run is made. Each field is a keyword of those functions, and a flag of their commands.

    Attributes
    ----------
    folds, repeats : int
        The folds of participants, and how often they are drawn anew.
    seed : int
        Fixes every random choice.
    visit : str, optional
        The one visit to use. By default the first, or each if each has its own label.
    adjust : list of str, optional
        What handwriting must add to, or "none". By default age, sex and education.
    repair : bool
        False uses the data as given, and marks the result.
    force : bool
        Whether to replace files that the command did not write.
    prevalence : float
        The share of patients where the model would be used.
    figures : str, optional
        "png", "pdf" or "svg", to save each figure too.
    jobs, scheduler : optional
        How many processes work, or the address of a Dask scheduler.
    device : str, optional
        For networks: "auto", "cpu" or "cuda".
    backbone, weights, task : str, optional
        For image methods: the network, a file of its weights, and the drawn task.
    progress : bool
        Whether to show a progress bar.
    """

    folds: int = _option(5, "Folds of participants.", "N", min=2)
    repeats: int = _option(10, "How often the folds are drawn anew.", "N", min=1, max=1000)
    seed: int = _option(0, "Fixes every random choice.", "S", min=0, max=2**31 - 1)
    visit: str | None = _option(
        None, "The one visit to use. Default: the first, or each if each has its own label.", "NAME"
    )
    adjust: list[str] | None = _option(  # noqa: RUF009
        None,
        "What handwriting must add to, such as mmse, or none. Repeatable. Default: age, sex and education.",
        "COLUMN",
    )
    repair: bool = _option(True, "Use the data as given, faults included, and mark the result.")
    force: bool = _option(False, "Replace files at --out that this command did not write.")
    prevalence: float = _option(0.1, "The share of patients where it would be used.", None, _REPORT)
    figures: str | None = _option(None, "Also save each figure, for a paper.", "png|pdf|svg", _REPORT)
    jobs: int | None = _option(None, "Processes. Default: every core, on long jobs.", "N", _RUN, min=1)
    scheduler: str | None = _option(None, "A Dask scheduler to run on.", "ADDRESS", _RUN)
    device: str | None = _option(None, "For networks: auto (the default), cpu or cuda.", "NAME", _RUN)
    backbone: str | None = _option(None, "alexnet, a timm model, or DINOv2.", "NAME", _IMAGES)
    weights: str | None = _option(None, "The backbone's weights, if local.", "FILE", _IMAGES)
    task: str | None = _option(None, "The drawn task to make images of.", "NAME", _IMAGES)
    progress: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.prevalence < 1:
            raise UsageError(
                f"--prevalence is a share between 0 and 1, such as 0.1, not {self.prevalence:g}."
            )
        if self.figures not in (None, *FIGURE_FORMATS):
            raise UsageError(f"--figures is one of {', '.join(FIGURE_FORMATS)}, not '{self.figures}'.")
        if self.device not in (None, "auto", "cpu", "cuda"):
            raise UsageError(f"--device is auto, cpu or cuda, not '{self.device}'.")
        if self.seed < 0:
            raise UsageError(f"--seed must be 0 or more, not {self.seed}.")
        self.runner  # noqa: B018  A wrong number of jobs or address is refused before any work.

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.jobs, self.scheduler, self.progress)

    def pick(self, *names: str) -> dict[str, Any]:
        """These options, as far as they are set."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Accepted:
    """The run options of one command: all but those `without`, and with these other `defaults`."""

    without: Collection[str] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [each.name for each in fields(RunOptions) if each.name not in self.without]

    def split(self, keywords: Mapping[str, Any]) -> tuple[RunOptions, dict[str, Any]]:
        """The run's options, and the other keywords, which say how to read the cohort."""
        own = {name: keywords[name] for name in self.names if keywords.get(name) is not None}
        others = {name: value for name, value in keywords.items() if name not in self.names}
        return RunOptions(**{**self.defaults, **own}), others


EVALUATE = Accepted()
STUDY = Accepted(defaults={"repeats": 1})
SHORTEN = Accepted(FOR_METHODS, {"repeats": 4})
DESCRIBE = Accepted(("folds", "repeats", "visit", "adjust", "prevalence", *FOR_METHODS))
PLAN = Accepted(("prevalence",), {"repeats": 3})
COMPARE = Accepted(("adjust", "repair", *FOR_REPORTS), {"repeats": 5})
TRAIN = Accepted(("repair", *FOR_REPORTS), {"repeats": 3})
