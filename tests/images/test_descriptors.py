import os

import numpy as np
import pytest
from drawings import TINY, spiral_cohort, tiny, tiny_weights  # noqa: F401
from scipy.spatial.distance import cdist

from inktrace.errors import UsageError
from inktrace.images.backbones import load_backbone
from inktrace.images.cache import DescriptorCache, descriptor_cache
from inktrace.images.descriptors import describe, squared_distances
from inktrace.images.render import Canvas
from inktrace.images.tracks import track_of

CANVAS = Canvas("pressure", 100, 0, 1024)


@pytest.fixture
def tracks(tmp_path, monkeypatch):
    monkeypatch.setenv("INKTRACE_CACHE", str(tmp_path))
    return spiral_cohort(4).measured(track_of)


@pytest.fixture
def backbone(tiny):  # noqa: F811
    return load_backbone(TINY, tiny["weights"])


@pytest.mark.parametrize("batch", [1, 3])
def test_rows_are_identical_whatever_the_cache_company_or_threads(backbone, tracks, monkeypatch, batch):
    def rows(tracks, **options):
        return np.hstack(describe(backbone, [CANVAS], tracks, batch=batch, **options))

    alone, cold = rows(tracks[2:3]), rows(tracks)
    assert (alone == cold[2]).all()
    with monkeypatch.context() as patch:
        patch.setattr(backbone, "describe", None)
        assert (rows(tracks) == cold).all()
    monkeypatch.setenv("INKTRACE_CACHE_MB", "0")
    assert (rows(tracks[::-1], threads=3) == cold[::-1]).all()
    np.testing.assert_allclose(np.hstack(describe(backbone, [CANVAS], tracks)), cold, rtol=2e-3, atol=1e-4)


def test_another_canvas_tap_or_set_of_weights_is_another_entry(backbone, tracks, tmp_path):
    other = load_backbone(TINY, tiny_weights(tmp_path / "other.pth", seed=1))
    wider = Canvas("pressure", 100, 0, 2048)
    cases = [(backbone, CANVAS, 2), (backbone, wider, 2), (backbone, CANVAS, 3), (other, CANVAS, 2)]
    assert (
        len({describe(net, [canvas], tracks[:1], [layer])[0].tobytes() for net, canvas, layer in cases}) == 4
    )


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda d: d[:900] + b"xy" + d[902:]]
)
def test_a_damaged_entry_is_computed_again(backbone, tracks, damage):
    (expected,) = describe(backbone, [CANVAS], tracks[:1], [2])
    (entry,) = descriptor_cache().folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert (describe(backbone, [CANVAS], tracks[:1], [2])[0] == expected).all()


def test_the_cache_keeps_to_its_limit_and_keeps_what_is_in_use(tmp_path):
    cache = DescriptorCache(tmp_path / "cache", 100_000)
    for number in range(40):
        cache.put(str(number), [np.full(1000, number, float)])
        os.utime(cache.folder / f"{number}.npz", (number, number))
        assert cache.get("0")[0][0] == 0
        assert sum(path.stat().st_size for path in cache.folder.iterdir()) <= 100_000
    assert cache.get("1") is None
    assert cache.get("39")[0][0] == 39
    assert cache.folder.stat().st_mode & 0o077 == 0


def test_a_cache_that_cannot_be_written_warns_once(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = DescriptorCache(tmp_path / "file" / "cache", 100_000)
    for key in "ab":
        cache.put(key, [np.zeros(3)])
    assert cache.get("a") is None
    assert caplog.text.count("Set INKTRACE_CACHE") == 1


def test_a_wrong_limit_is_named(monkeypatch):
    monkeypatch.setenv("INKTRACE_CACHE_MB", "2GB")
    with pytest.raises(UsageError, match="whole number of megabytes, not '2GB'"):
        descriptor_cache()


def test_distances_agree_with_scipy_for_long_and_similar_rows():
    rows = (100 + np.random.default_rng(0).random((5, 30_000))).astype(np.float16)
    assert squared_distances(rows) == pytest.approx(cdist(rows.astype(float), rows, "sqeuclidean"), rel=1e-9)
