"""Finished fits, kept under a key of their data, settings and code so that a run can resume."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from inktrace.files import write_atomically


@cache
def code_version() -> str:
    """A hash of this package's source and of the versions of the numerical libraries under it."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    digest.update(" ".join(map(version, ("numpy", "scipy", "scikit-learn", "numba"))).encode())
    return digest.hexdigest()


def key_of(*parts: Any) -> str:
    """The key for a result that depends on these JSON values and on the code."""
    return hashlib.sha256(json.dumps([code_version(), *parts], sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class FitStore:
    """A folder, local or on S3, of one JSON file a finished piece of work."""

    folder: Path

    def get(self, key: str) -> Any | None:
        try:
            return json.loads((self.folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        write_atomically(self.folder / f"{key}.json", json.dumps(value))
