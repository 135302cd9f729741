"""What it takes to get the same result again."""

from __future__ import annotations

import json
import platform
import sys
from collections.abc import Mapping
from dataclasses import fields
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from inktrace import __version__
from inktrace.cohort import Cohort
from inktrace.compute.store import code_version
from inktrace.files import PathLike, without_credentials
from inktrace.methods.base import Method

_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn")


def provenance(
    command: str,
    given: Cohort | PathLike,
    cohort: Cohort,
    settings: Mapping[str, Any],
    methods: Mapping[str, Method],
) -> dict[str, Any]:
    libraries = (*_LIBRARIES, *(("torch", "timm") if "torch" in sys.modules else ()))
    found: dict[str, Any] = {
        "command": command,
        "cohort": cohort.name if isinstance(given, Cohort) else given,
        "cohort_options": dict(cohort.settings),
        "settings": {name: value for name, value in settings.items() if value is not None},
        "methods": {
            name: {f.name: getattr(m, f.name) for f in fields(m) if f.name != "seed"}
            for name, m in methods.items()
        },
        "length_unit": cohort.length_unit,
        "data_sha256": cohort.digest(),
        "code_sha256": code_version(),
        "versions": {"inktrace": __version__, "python": platform.python_version()}
        | {n: version(n) for n in libraries},
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    found["methods"] = {name: own for name, own in found["methods"].items() if own}
    return _scrubbed(
        json.loads(json.dumps({name: value for name, value in found.items() if value}, default=str))
    )


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(each) for key, each in value.items()}
    return without_credentials(value) if isinstance(value, str) else value
