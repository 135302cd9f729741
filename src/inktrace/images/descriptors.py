"""From tracks to descriptors, and from descriptors to the distances that an RBF kernel needs."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from inktrace.compute.threads import one_thread
from inktrace.images import backbones
from inktrace.images.backbones import LAYERS, Backbone
from inktrace.images.cache import descriptor_cache
from inktrace.images.render import Canvas, Image
from inktrace.images.tracks import Track
from inktrace.recording import Floats

_BLOCK_VALUES = 4096


def describe(
    backbone: Backbone,
    canvases: Sequence[Canvas],
    tracks: Sequence[Track],
    layers: Sequence[int] = range(LAYERS),
    *,
    threads: int = 1,
    batch: int = 1,
) -> list[np.ndarray]:
    """For each layer, a row for each track. One canvas gives a grey image and several give colour channels.

    Each batch has one thread to itself, and the last is filled up to the same size, so a row is the same
    whatever is computed beside it. Batches are faster for a cohort, and slower for one person.
    """
    store = descriptor_cache()
    recipe = f"{_machinery()} {backbone.name} {backbone.digest} {backbone.device} {list(layers)} {batch}"

    def vectors_of(first: int) -> list[list[np.ndarray]]:
        images = [_image(canvases, track) for track in tracks[first : first + batch]]
        keys = [hashlib.sha256(recipe.encode() + image.tobytes()).hexdigest() for image in images]
        kept = [store.get(key) or [] for key in keys]
        if all(len(vectors) == len(layers) for vectors in kept):
            return kept
        found = backbone.describe(np.stack(images + images[:1] * (batch - len(images))), layers)
        for row, key in enumerate(keys):
            if len(kept[row]) != len(layers):
                kept[row] = [matrix[row] for matrix in found]
                store.put(key, kept[row])
        return kept

    matrices: list[np.ndarray] = []
    with one_thread(), ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        batches = (pool.map if threads > 1 else map)(vectors_of, range(0, len(tracks), batch))
        for row, vectors in enumerate(chain.from_iterable(batches)):
            matrices = matrices or [np.empty((len(tracks), len(vector)), np.float16) for vector in vectors]
            for matrix, vector in zip(matrices, vectors, strict=True):
                matrix[row] = vector
    return matrices


def _image(canvases: Sequence[Canvas], track: Track) -> Image:
    image = np.stack([canvas.draw(track) for canvas in canvases])
    return np.concatenate([image, np.zeros_like(image[:1])]) if len(image) == 2 else image


def squared_distances(descriptors: np.ndarray) -> Floats:
    """Between all rows, summed in double precision a block at a time so that memory stays small."""
    products = np.zeros((len(descriptors), len(descriptors)))
    for block in torch.from_numpy(descriptors).split(_BLOCK_VALUES, dim=1):
        wide = block.double().numpy()
        products += wide @ wide.T
    norms = products.diagonal()
    return np.maximum(norms[:, None] + norms - 2 * products, 0)


@cache
def _machinery() -> str:
    """All else that a descriptor's last digits depend on."""
    code = hashlib.sha256(Path(backbones.__file__).read_bytes()).hexdigest()
    return f"{code} {torch.__version__} {version('timm')} {torch.backends.cpu.get_cpu_capability()}"
