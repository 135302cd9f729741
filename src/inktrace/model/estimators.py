"""A user's scikit-learn estimator within a model, through skops. inktrace's own methods need none of this."""

from __future__ import annotations

import io
import zipfile
from typing import Any

from inktrace.errors import InktraceError, listing

MAX_BYTES = 1_000_000_000
_ALSO_TRUSTED = (
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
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
        raise InktraceError(
            f"it holds an estimator of scikit-learn {version}, and {sklearn.__version__} is installed. "
            f"Train it again, or run: pip install 'scikit-learn=={'.'.join(map(str, map(int, release)))}.*'"
        )
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
        raise ValueError("its estimator is too large")
    _check_types(content)
    return skops.io.loads(content, trusted=list(_ALSO_TRUSTED))


def _check_types(content: bytes) -> None:
    import skops.io

    if foreign := [name for name in skops.io.get_untrusted_types(data=content) if name not in _ALSO_TRUSTED]:
        remedy = "Use a classifier made only of scikit-learn's own parts, without functions of your own."
        raise InktraceError(listing("The classifier holds parts that could run code:", foreign, remedy))
