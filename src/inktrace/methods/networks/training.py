"""The one training loop, on Lightning Fabric."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, conv2d
from torch.nn.utils import parameters_to_vector

from inktrace.errors import InktraceError, UsageError
from inktrace.methods.networks.scaling import Singles
from inktrace.recording import Ints

Arrays = tuple[NDArray[Any], ...]
Weights = dict[str, Singles]
CHECKS_AN_EPOCH = 2


@dataclass(frozen=True)
class Batch:
    """A network's arguments, and for each of its outputs the position of the sample."""

    inputs: Arrays
    owners: Ints


class Examples(Protocol):
    def epoch(self, samples: Ints, rng: np.random.Generator) -> tuple[list[Callable[[], Batch]], Ints]:
        """An epoch of two or more batches, each gathered when called, and the owners of its examples."""

    def validation(self, samples: Ints) -> list[Batch]:
        """The batches on which these samples are scored at every check."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the stroke paper's, but for `patience` and `max_epochs`, which it does not give."""

    learning_rate: float = 1e-4
    weight_decay: float = 5e-5
    lowest_rate: float = 1e-6
    plateau: int = 5
    clip: float = 1.0
    patience: int = 10
    max_epochs: int = 50
    monitor: str = "f1"
    precision: str = "auto"
    device: str = "auto"


def device_of(name: str) -> str:
    """`cpu` or `cuda`."""
    if name not in ("auto", "cpu", "cuda"):
        raise UsageError(f"There is no device '{name}'. Choose from: auto, cpu, cuda.")
    if name == "cpu":
        return "cpu"
    fault = _gpu_fault() if torch.cuda.is_available() else "PyTorch finds no CUDA GPU on this machine."
    if fault and name == "cuda":
        raise InktraceError(f"{fault} Use --device cpu or --device auto.")
    return "cpu" if fault else "cuda"


@cache
def _gpu_fault() -> str:
    """Why the GPU cannot compute, if it cannot. PyTorch lists cards that it or cuDNN has no kernels for."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 3, 3, device="cuda")
            conv2d(ones + 1, ones).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        fault = (
            f"This build of PyTorch cannot use the GPU ({str(error).strip().partition(chr(10))[0]}). "
            "Install one that supports it, from pytorch.org."
        )
        logging.getLogger("inktrace").warning("%s Until then, only the CPU can be used.", fault)
        return fault
    return ""


def precision_of(name: str, device: str) -> str:
    """Fabric's name for the precision. `auto` mixes only where that is measured to gain."""
    if name not in ("auto", "full", "mixed"):
        raise UsageError(f"There is no precision '{name}'. Choose from: auto, full, mixed.")
    if device == "cuda":
        return "16-mixed" if name == "mixed" else "32-true"
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return "bf16-mixed" if name == "mixed" or (name == "auto" and has_bfloat16()) else "32-true"


@contextmanager
def repeatable(seed: int, device: str = "cpu") -> Iterator[None]:
    """One thread and a seed of its own, with PyTorch's global state put back afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    loose = device == "cuda" and not torch.are_deterministic_algorithms_enabled()
    if loose:
        # On CUDA, the gradient of `index_select` is otherwise summed in no fixed order.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with (
            torch.random.fork_rng([0] if device == "cuda" else []),
            torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True),
        ):
            torch.default_generator.manual_seed(seed)
            if device == "cuda":
                torch.cuda.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
        if loose:
            torch.use_deterministic_algorithms(False)


def train(
    build: Callable[[], nn.Module], examples: Examples, labels: Ints, training_set: Ints,
    validation_set: Ints, recipe: Recipe, seed: int,
) -> tuple[Weights, dict[str, Any]]:  # fmt: skip
    """Return the weights that did best on the validation set, and the history. The sets hold samples."""
    device = device_of(recipe.device)
    precision = precision_of(recipe.precision, device)
    fabric = _fabric(device, precision) if precision == "16-mixed" else _stateless_fabric(device, precision)
    rng = np.random.default_rng(seed)
    with repeatable(seed, device):
        network = build()
        optimiser = _AdamW(
            network.parameters(),
            recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            fused=device == "cpu",
        )
        model, optimiser = fabric.setup(network, optimiser)
        schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimiser, "max", 0.5, recipe.plateau * CHECKS_AN_EPOCH, threshold=0, min_lr=recipe.lowest_rate
        )
        validation = examples.validation(validation_set)

        def loss_of(batch: Batch, weights: NDArray[np.float64]) -> Tensor:
            logits = model(*_tensors(batch.inputs, fabric.device))
            truth = labels[batch.owners]
            target, weight = _tensors((truth, weights[truth]), fabric.device)
            return binary_cross_entropy_with_logits(logits, target.float(), weight.float())

        checks: list[dict[str, float]] = []
        best, best_weights, best_check, last_gain, steps = (-np.inf, -np.inf), _weights(network), 0, 0, 0
        for batches, class_weights in _half_epochs(examples, labels, training_set, recipe.max_epochs, rng):
            model.train()
            before, losses, norms = parameters_to_vector(network.parameters()).detach(), [], []
            for batch in batches:
                loss = loss_of(batch(), class_weights)
                fabric.backward(loss)
                norms.append(
                    fabric.clip_gradients(model, optimiser, max_norm=recipe.clip, error_if_nonfinite=False)
                )
                optimiser.step()
                optimiser.zero_grad()
                losses.append(loss.detach())
            steps += len(batches)
            model.eval()
            with torch.no_grad():
                moved = (parameters_to_vector(network.parameters()) - before).norm() / before.norm()
                logits = torch.cat([model(*_tensors(batch.inputs, fabric.device)) for batch in validation])
            if not logits.isfinite().all():
                raise InktraceError("The network's training diverged. Use a lower learning_rate.")
            f1, held_loss = _validation_scores(
                logits.cpu().numpy(), np.concatenate([b.owners for b in validation]), labels
            )
            gradients = torch.stack(norms).nan_to_num(0, 0)  # The loss scaler skips steps that overflow.
            checks.append(
                {
                    "epoch": (len(checks) + 1) / CHECKS_AN_EPOCH,
                    "training_loss": float(torch.stack(losses).mean()),
                    "validation_loss": held_loss,
                    "validation_f1": f1,
                    "gradient_norm": float(gradients.mean()),
                    "largest_gradient_norm": float(gradients.max()),
                    "update_size": float(moved) / len(batches),
                    "learning_rate": optimiser.param_groups[0]["lr"],
                }
            )
            score = (f1 if recipe.monitor == "f1" else -held_loss, -held_loss)
            if score[0] > best[0]:
                last_gain = len(checks)
            if score > best:
                best, best_weights, best_check = score, _weights(network), len(checks)
            if len(checks) - last_gain >= recipe.patience * CHECKS_AN_EPOCH:
                break
            schedule.step(score[0])
    history = {name: [float(f"{check[name]:.4g}") for check in checks] for name in checks[0]}
    about = {
        "steps": steps,
        "best_epoch": best_check / CHECKS_AN_EPOCH,
        "best_score": best[0],
        "device": device,
    }
    return best_weights, about | {"precision": precision, "history": history}


@contextmanager
def restored(build: Callable[[], nn.Module], weights: Weights) -> Iterator[Callable[..., Any]]:
    """A trained network as a function of a batch. Predictions are made on the CPU in full precision."""
    with repeatable(0), torch.no_grad():
        with torch.device("meta"):
            network = build().eval()
        try:
            network.load_state_dict(
                {name: torch.tensor(value) for name, value in weights.items()}, assign=True
            )
        except RuntimeError as error:
            raise InktraceError("The model's weights do not fit its settings. Train it again.") from error
        yield lambda batch, part="forward": getattr(network, part)(*_tensors(batch.inputs, "cpu"))


class _AdamW(torch.optim.AdamW):
    """At each step PyTorch's asks any listed GPU if it is recording a graph, even for weights on the CPU.

    That fails on a card that cannot start, and nothing here records one. The check has had two names.
    """

    def _accelerator_graph_capture_health_check(self) -> None:
        pass

    _cuda_graph_capture_health_check = _accelerator_graph_capture_health_check


def _fabric(device: str, precision: Any) -> Any:
    from lightning.fabric import Fabric
    from lightning.fabric.plugins.environments import LightningEnvironment

    # Fabric announces its precision at every fit, and would take a Slurm job's tasks for its own workers.
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric.utilities.rank_zero").setLevel(logging.WARNING)
    return Fabric(accelerator=device, devices=1, precision=precision, plugins=[LightningEnvironment()])


_stateless_fabric = cache(_fabric)
"""Making one scans every installed package. Only float16 needs a new one, for its loss scaler."""


def _half_epochs(
    examples: Examples, labels: Ints, training_set: Ints, epochs: int, rng: np.random.Generator
) -> Iterator[tuple[list[Callable[[], Batch]], NDArray[np.float64]]]:
    for _ in range(epochs):
        batches, owners = examples.epoch(training_set, rng)
        weights = len(owners) / (2 * np.bincount(labels[owners], minlength=2).clip(1))
        middle = (len(batches) + 1) // 2
        yield batches[:middle], weights
        yield batches[middle:], weights


def _validation_scores(logits: Singles, owners: Ints, labels: Ints) -> tuple[float, float]:
    """F1 and cross-entropy, with the classes weighing the same, and the samples within a class."""
    truth, called = labels[owners] == 1, logits >= 0
    weights = 1 / np.bincount(owners)[owners]
    weights /= np.bincount(truth, weights)[truth.astype(int)]
    hits, wrong = weights[truth & called].sum(), weights[truth != called].sum()
    loss = np.average(np.logaddexp(0, np.where(truth, -logits, logits)), weights=weights)
    return round(float(2 * hits / max(2 * hits + wrong, 1e-12)), 9), float(loss)


def _tensors(arrays: Arrays, device: torch.device | str) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


def _weights(network: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
