"""`inktrace fetch`: download a public table into the user's cache, and verify it."""

from __future__ import annotations

import hashlib
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pooch

from inktrace.cohort.options import CohortOptions
from inktrace.cohort.tables import read_table
from inktrace.errors import InktraceError, UsageError
from inktrace.files import PathLike, cache_folder, locate, write_atomically
from inktrace.io import archives
from inktrace.io.header import key
from inktrace.outputs import claim_file

TIMEOUT_S = 30


@dataclass(frozen=True)
class Dataset:
    """`digest` is the table's `content_digest`, which holds however the publisher packs or formats it."""

    url: str
    digest: str
    credit: str


DATASETS = {
    "darwin": Dataset(
        "https://archive.ics.uci.edu/static/public/732/darwin.zip",
        "36a6e2910060ff2d528cc12eb59b82b7af2a97e1f3ad1070f63b7a917ad1ef0d",
        "DARWIN is by Cilia et al. (2022), doi 10.24432/C55D0K, under CC BY 4.0. "
        "Run `inktrace check` on it before you trust a result.",
    )
}


def fetch(name: str, out: PathLike | None = None, *, url: str | None = None, force: bool = False) -> Path:
    """Download a public table, unless a sound copy is cached.

    Parameters
    ----------
    name : {"darwin"}
        The dataset.
    out : path, optional
        A file or folder to copy the table to.
    url : str, optional
        A mirror to download from.
    force : bool
        Whether to replace another file at `out`.

    Returns
    -------
    pathlib.Path
        The copy, or the table in the cache.

    Examples
    --------
    >>> audit = inktrace.check(inktrace.fetch("darwin"))
    """
    dataset = DATASETS.get(name.lower())
    if dataset is None:
        raise UsageError(f"There is no dataset '{name}'. Choose from: {', '.join(DATASETS)}.")
    cached = cache_folder("data") / f"{name.lower()}.csv"
    target = cached if out is None else locate(out) / cached.name if locate(out).is_dir() else locate(out)
    if content_digest(target) != dataset.digest:
        output = None if target == cached else claim_file(target, "fetch", [], force)
        if content_digest(cached) != dataset.digest:
            write_atomically(cached, _download(url or dataset.url, dataset.digest))
        if output:
            output.write(cached.read_bytes())
    logging.getLogger("inktrace").info(dataset.credit)
    return target


def content_digest(path: Path) -> str | None:
    """A hash of a table's names, words and numbers (in single precision), or None if it is no table."""
    try:
        table = read_table(path, CohortOptions(), str(path))
        numeric = table.numeric_columns(range(len(table.names)))
        numbers = table.numbers(numeric).astype("<f4") if numeric else None
    except InktraceError:
        return None
    words = [*map(key, table.names), *table.cells.drop(columns=numeric).to_numpy().ravel()]
    return hashlib.sha256(
        "\n".join(words).encode() + (b"" if numbers is None else numbers.tobytes())
    ).hexdigest()


def _download(url: str, digest: str) -> bytes:
    logging.getLogger("inktrace").info("Downloading %s", url)
    with tempfile.TemporaryDirectory(prefix="inktrace-") as scratch:
        ending = next((suffix for suffix in archives.SUFFIXES if url.lower().endswith(suffix)), ".csv")
        file = Path(scratch) / f"download{ending}"
        try:
            # Pooch leaves a streamed response open when the server answers with an error.
            pooch.HTTPDownloader(timeout=TIMEOUT_S, stream=False)(url, str(file), None)
        except (OSError, ValueError) as error:
            raise InktraceError(
                f"{url}: cannot be downloaded ({error}). Check the connection, or download it in a browser "
                "and pass that file as the cohort."
            ) from error
        try:
            tables = sorted(archives.unpack(file).rglob("*.csv")) if archives.is_archive(file) else [file]
        except InktraceError:
            tables = []
        for table in tables:
            if content_digest(table) == digest:
                return table.read_bytes()
    raise InktraceError(
        f"{url}: does not hold the expected table, so nothing was kept. The download may be damaged, or the "
        "publisher may have changed it. Try again, or download it in a browser and pass that file instead."
    )
