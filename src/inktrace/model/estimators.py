"""A user's scikit-learn estimator within a model, through skops. inktrace's own methods need none of this."""

from __future__ import annotations

import io
import math
import zipfile
from typing import Any

import numpy as np

from inktrace.errors import InktraceError, listing

MAX_BYTES = 1_000_000_000
_TREE, _BOOSTED_TREE = (
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
)
_ALSO_TRUSTED = (
    _TREE,
    _BOOSTED_TREE,
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
)


def dump(estimator: Any) -> tuple[bytes, str]:
    """The bytes, and the scikit-learn release that can read them."""
    import sklearn
    import skops.io

    content = skops.io.dumps(estimator)
    _check_types(content)
    return content, sklearn.__version__


def load(content: bytes, version: str) -> Any:
    import sklearn
    import skops.io

    # scikit-learn promises nothing of a fitted estimator's insides from one minor release to the next.
    release = version.split(".")[:2]
    if release != sklearn.__version__.split(".")[:2]:
        wanted = ".".join(map(str, map(int, release)))
        raise InktraceError(
            f"it holds an estimator of scikit-learn {version}, and {sklearn.__version__} is installed. "
            f'Train it again, or run: python -m pip install "scikit-learn=={wanted}.*"'
        )
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
        raise ValueError("its estimator is too large")
    _check_types(content)
    estimator = skops.io.loads(content, trusted=list(_ALSO_TRUSTED))
    _check_trees(estimator, math.inf)
    return estimator


def _check_trees(part: Any, features: float) -> None:
    """scikit-learn follows a tree's indices unchecked, which is why skops does not trust trees by itself."""
    kind = f"{type(part).__module__}.{type(part).__name__}"
    if kind == _TREE:
        sound = part.node_count == part.capacity and _in_bounds(
            part.children_left == -1, part.children_left, part.children_right, part.feature, features
        )
    elif kind == _BOOSTED_TREE:
        nodes = part.nodes
        sound = not nodes["is_categorical"].any() and _in_bounds(
            nodes["is_leaf"] != 0, nodes["left"], nodes["right"], nodes["feature_idx"], features
        )
    else:
        inside = getattr(part, "__dict__", part) if kind.startswith("sklearn.") else part
        if isinstance(inside, dict):
            features, inside = min(features, inside.get("n_features_in_", features)), list(inside.values())
        if isinstance(inside, np.ndarray) and inside.dtype == object:
            inside = list(inside.flat)
        for inner in inside if isinstance(inside, list | tuple) else ():
            _check_trees(inner, features)
        return
    if not sound:
        raise ValueError("a tree points outside itself")


def _in_bounds(leaf: Any, left: Any, right: Any, feature: Any, features: float) -> bool:
    nodes = np.arange(len(leaf))
    onward = (np.minimum(left, right) > nodes) & (np.maximum(left, right) < len(leaf))
    return (
        len(leaf) > 0
        and features < math.inf
        and (leaf | (onward & (feature >= 0) & (feature < features))).all()
    )


def _check_types(content: bytes) -> None:
    import skops.io

    if foreign := [name for name in skops.io.get_untrusted_types(data=content) if name not in _ALSO_TRUSTED]:
        remedy = "Use one of the classifiers that docs/models.md lists, without functions of your own."
        raise InktraceError(
            listing("The classifier has parts that are not known to be safe:", foreign, remedy)
        )
