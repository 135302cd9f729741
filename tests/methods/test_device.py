"""Choosing a device. The GPU here is a mock: no real one is used."""

from contextlib import nullcontext
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from drawings import spiral_cohort, tiny  # noqa: F401

from inktrace import InktraceError, method
from inktrace.compute import Runner
from inktrace.methods.networks import training
from inktrace.papers.spiral import study as spiral


@pytest.fixture
def gpu(monkeypatch):
    """A card that PyTorch lists. Its first tensor and its first convolution can each be made to fail."""
    card, ones = Mock(), torch.ones

    def first_tensor(*shape, **options):
        if options.get("device") == "cuda":
            card.tensor()
            del options["device"]
        return ones(*shape, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", first_tensor)
    monkeypatch.setattr(training, "conv2d", card.convolution)
    training._gpu_fault.cache_clear()
    yield card
    training._gpu_fault.cache_clear()


def test_a_working_gpu_is_used(gpu):
    assert [training.device_of(name) for name in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


@pytest.mark.parametrize(
    ("step", "error"),
    [("tensor", RuntimeError), ("tensor", torch.cuda.DeferredCudaCallError), ("convolution", RuntimeError)],
)
def test_auto_passes_over_a_gpu_that_pytorch_has_no_kernels_for(gpu, caplog, step, error):
    getattr(gpu, step).side_effect = error("CUDA error: no kernel image is available\nadvice")
    assert [training.device_of("auto") for _ in range(2)] == ["cpu", "cpu"]
    assert caplog.text.count("cannot use the GPU") == 1
    with pytest.raises(InktraceError, match=r"no kernel image is available\)"):
        training.device_of("cuda")


def test_networks_and_backbones_then_work_on_the_cpu(gpu, tiny, monkeypatch):  # noqa: F811
    gpu.convolution.side_effect = RuntimeError("CUDA error: no kernel image is available")
    monkeypatch.setattr(torch.cuda, "_lazy_init", Mock(side_effect=RuntimeError("The driver is too old.")))
    cohort, small = spiral_cohort(8), {"hidden": 4, "max_epochs": 1}
    for name, settings in {"gru": small, "attention": small | {"members": 1}, "spiral": tiny}.items():
        fitted = method(name, **settings).fit(cohort)
        assert not fitted.uses_gpu()
        assert np.isfinite(fitted.predict_proba(cohort)).all()
    assert not method("fusion", **tiny).uses_gpu()
    assert spiral.run(cohort, quick=True, runner=Runner(1), **tiny).accuracy.notna().all(axis=None)
    assert gpu.convolution.call_count == 1


def test_training_on_a_gpu_asks_for_deterministic_gradients(monkeypatch):
    monkeypatch.setattr(torch.random, "fork_rng", nullcontext)
    monkeypatch.setattr(torch.cuda, "manual_seed", Mock())
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    with training.repeatable(0, "cuda"):
        assert torch.are_deterministic_algorithms_enabled()
    assert not torch.are_deterministic_algorithms_enabled()
