"""The names under which classes are stored. A file can name nothing else, and a name never changes.

A class may move or be renamed freely: change its place here. Settings and fitted attributes are stored under
their own names, so renaming one needs a step in `migrations.py`. tests/model/test_names.py holds both rules.
"""

from __future__ import annotations

from pkgutil import resolve_name

from inktrace.errors import require_extra
from inktrace.methods.base import Component
from inktrace.registry import METHODS

CLASSES = {
    "attention": "inktrace.methods.attention:Attention",
    "covariate-encoder": "inktrace.methods.networks.scaling:Personal",
    "default": "inktrace.methods.default:Default",
    "ensemble": "inktrace.papers.strokes.ensembles:Ensemble",
    "estimator": "inktrace.methods.estimator:Estimator",
    "fusion": "inktrace.papers.fusion:Fusion",
    "image-expert": "inktrace.papers.spiral.method:Expert",
    "image-outliers": "inktrace.papers.outliers:ImageOutliers",
    "logistic-regression": "inktrace.methods.learners.linear:Logistic",
    "nearest-neighbours": "inktrace.methods.learners.neighbours:NearestNeighbours",
    "normal-scores": "inktrace.methods.learners.normal_scores:NormalScores",
    "profile-ridge": "inktrace.methods.learners.profiles:ProfileRidge",
    "random-forest": "inktrace.methods.learners.forest:Forest",
    "recurrent": "inktrace.papers.strokes.recurrent:Recurrent",
    "reference": "inktrace.model.reference:Reference",
    "ridge-and-forest": "inktrace.methods.learners.repeats:RidgeAndForest",
    "ridge-blend": "inktrace.methods.learners.ridge:RidgeBlend",
    "robust-scaler": "inktrace.methods.networks.scaling:RobustScale",
    "shortened": "inktrace.methods.shortened:Shortened",
    "signal": "inktrace.methods.signal:Signal",
    "spiral": "inktrace.papers.spiral.method:Spiral",
    "task-experts": "inktrace.papers.strokes.task_experts:TaskExperts",
    "wrapped-estimator": "inktrace.methods.learners.wrapped:Wrapped",
}
_NAMES = {place: name for name, place in CLASSES.items()}
_EXTRAS = {f"inktrace.{module}:{kind}": extra for module, kind, _, extra in METHODS.values()}


class UnknownPart(Exception):
    """A class or setting that this release does not have."""


def name_of(kind: type) -> str | None:
    """The stored name of exactly this class. A subclass has none, since its code would be lost."""
    return _NAMES.get(f"{kind.__module__}:{kind.__qualname__}")


def class_of(name: str) -> type[Component]:
    if name not in CLASSES:
        raise UnknownPart(f"a part called {name[:80]!r}")
    if extra := _EXTRAS.get(CLASSES[name]):
        require_extra(extra, "This model")
    try:
        return resolve_name(CLASSES[name])
    except (ImportError, AttributeError):
        require_extra("deep", "This model")
        raise
