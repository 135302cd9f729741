"""Finished fits, kept under a key of their data, settings and code so that a run can resume."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from inktrace.errors import InktraceError
from inktrace.files import storage_errors, write_atomically

FORMAT = 1


@cache
def code_version() -> str:
    """A hash of this package's source and of the versions of the numerical libraries under it."""
    digest = hashlib.sha256(_versions("numpy", "scipy", "pandas", "scikit-learn", "numba").encode())
    package = Path(__file__).parents[1]
    for source in sorted([*package.rglob("*.py"), *package.rglob("*.toml")], key=Path.as_posix):
        digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def key_of(*parts: Any) -> str:
    """The key for a result that depends on these JSON values and on the code."""
    code = [code_version(), _versions("torch", "torchvision", "timm")]
    return hashlib.sha256(json.dumps([code, *parts], sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class FitStore:
    """A folder, local or on S3, of one JSON file a finished piece of work."""

    folder: Path

    def get(self, key: str) -> Any | None:
        """The stored value. A file that is absent, damaged or of another format counts as not done."""
        path = self.folder / f"{key}.json"
        try:
            with storage_errors(path):
                stored = json.loads(path.read_bytes())
            return stored["value"] if (stored["format"], stored["key"]) == (FORMAT, key) else None
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return None
        except OSError as error:
            raise InktraceError(
                f"{path}: cannot be read ({error.strerror or error}). Choose another place for the output."
            ) from error

    def put(self, key: str, value: Any) -> None:
        write_atomically(
            self.folder / f"{key}.json", json.dumps({"format": FORMAT, "key": key, "value": value})
        )


@cache
def _versions(*libraries: str) -> str:
    found = []
    for library in libraries:
        try:
            found.append(version(library))
        except PackageNotFoundError:
            found.append("none")
    return " ".join(found)
