"""A frozen network, read in one pass at six layers from its first stage to its final vector."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inktrace.errors import InktraceError, UsageError
from inktrace.images.render import Image
from inktrace.images.weights import pretrained

LAYERS = 6
MAX_VALUES = 2**18
"""A larger map is averaged over 2 x 2 cells until it fits. None of AlexNet's is."""

_ALEXNET = {"conv1": 1, "conv2": 4, "conv3": 7, "conv4": 9, "conv5": 11}
_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class _DeepEnough(Exception):
    """Ends a forward pass at the last layer that is wanted."""


class Backbone:
    """`layers` names the six stages. `digest` identifies the weights, whichever file they came in."""

    def __init__(self, name: str, network: nn.Module, device: str = "cpu") -> None:
        self.name, self.device = name, device
        digest = hashlib.sha256()
        for key, value in sorted(network.state_dict().items()):
            digest.update(key.encode())
            digest.update(value.contiguous().numpy())
        self.digest = digest.hexdigest()
        stages = _stages(name, network)
        self.layers = (*stages, "fc7" if "conv5" in stages else "pooled")
        config = getattr(network, "pretrained_cfg", _IMAGENET)
        self._mean, self._sd = (255 * torch.tensor(config[key]).view(-1, 1, 1) for key in ("mean", "std"))
        fixed = config.get("fixed_input_size") and "dinov2" not in config["architecture"]
        self._input_size = config["input_size"][1:] if fixed else None
        self._prefix_tokens = getattr(network, "num_prefix_tokens", 0)
        self._network = network.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._pass = threading.local()
        for layer, stage in enumerate(stages.values()):
            stage.register_forward_hook(partial(self._keep, layer))

    def describe(self, images: Image, layers: Sequence[int]) -> list[np.ndarray]:
        """For each layer, a half-precision row for each image, which is grey or has three colour channels.

        The number of images can change the last digits.
        """
        state = self._pass
        state.layers, state.found = layers, {}
        pixels = (torch.from_numpy(images).float() - self._mean) / self._sd
        if self._input_size:
            pixels = functional.interpolate(pixels, self._input_size, mode="bilinear", antialias=True)
        with torch.inference_mode(), suppress(_DeepEnough):
            final = self._network(pixels.to(self.device, memory_format=torch.channels_last))
            state.found[LAYERS - 1] = self._stored(final)
        if any(layer not in state.found for layer in layers):
            raise InktraceError(f"The stages of {self.name} cannot be read. Choose another --backbone.")
        return [state.found[layer] for layer in layers]

    def _stored(self, values: Tensor) -> np.ndarray:
        largest = torch.finfo(torch.float16).max
        values = values.clamp(-largest, largest)
        if values.sum().isnan():
            raise InktraceError(f"{self.name} gives values that are not numbers. Check its --weights file.")
        return values.half().flatten(1).cpu().numpy()

    def _keep(self, layer: int, module: nn.Module, inputs: object, output: Tensor) -> None:
        state = self._pass
        if layer in state.layers:
            state.found[layer] = self._stored(_bounded(self._as_map(output)))
        if layer == max(state.layers):
            raise _DeepEnough

    def _as_map(self, output: Tensor) -> Tensor:
        """Batch, channels, height and width, from a map in either order or from a row of tokens."""
        if isinstance(output, tuple | list):
            output = output[0]
        if output.ndim == 3:
            side = int((output.shape[1] - self._prefix_tokens) ** 0.5)
            return output[:, -side * side :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        return output if output.shape[2] == output.shape[3] else output.permute(0, 3, 1, 2)


def load_backbone(name: str, weights: str | None = None, device: str = "cpu") -> Backbone:
    """The network of this name, loaded once in each process, and again if its file changes."""
    status = Path(weights).stat() if weights and Path(weights).is_file() else None
    stamp = status and (status.st_mtime_ns, status.st_size)
    return _load(name, weights and str(weights), stamp, device)


@lru_cache(maxsize=2)
def _load(name: str, weights: str | None, stamp: object, device: str) -> Backbone:
    return Backbone(name, pretrained(name, weights), device)


def _stages(name: str, network: nn.Module) -> dict[str, nn.Module]:
    """Five modules in order of depth. A network of four stages adds its stem; a deeper one is sampled."""
    if name.lower() == "alexnet":
        return {layer: network.get_submodule(f"features.{index}") for layer, index in _ALEXNET.items()}
    modules = dict(network.named_modules())
    listed = [stage["module"] for stage in getattr(network, "feature_info", [])]
    names = [module for module in dict.fromkeys(listed) if module and module in modules]
    if names and len(names) < LAYERS - 1:
        stem = next(child for child, _ in network.named_children())
        inner = [m for m in modules if m.startswith(f"{names[-1]}.") and m.rpartition(".")[2].isdigit()]
        blocks = [m for m in inner if m.count(".") == inner[0].count(".")][:-1]
        names = [stem, *names] if stem not in names else names
        names[-1:-1] = blocks[: LAYERS - 1 - len(names)]
    if len(names) < LAYERS - 1:
        raise UsageError(f"{name} has too few stages to describe an image by. Choose another --backbone.")
    chosen = np.linspace(0, len(names) - 1, LAYERS - 1).round().astype(int)
    return {names[index]: modules[names[index]] for index in chosen}


def _bounded(maps: Tensor) -> Tensor:
    while maps[0].numel() > MAX_VALUES and maps.shape[2] > 1:
        maps = functional.avg_pool2d(maps, 2)
    return maps.permute(0, 2, 3, 1)
