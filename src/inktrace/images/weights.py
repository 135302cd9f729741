"""Finding a pretrained network and its weights. There is no fallback: never random weights, never another."""

from __future__ import annotations

import io
import logging
import re
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from inktrace.errors import InktraceError, UsageError
from inktrace.files import locate
from inktrace.images.render import SIZE_PX

State = dict[str, Tensor]

_DINOV2 = re.compile(r"(?:facebook/)?dinov2(?:-(small|base|large))?")
_FROM_TRANSFORMERS = (
    ("embeddings.patch_embeddings.projection", "patch_embed.proj"),
    ("embeddings.position_embeddings", "pos_embed"),
    ("embeddings.", ""),
    ("encoder.layer", "blocks"),
    ("attention.output.dense", "attn.proj"),
    ("attention.attention.query", "attn.qkv"),
    ("layer_scale", "ls"),
    ("lambda1", "gamma"),
    ("layernorm", "norm"),
)


def pretrained(name: str, weights: str | None) -> nn.Module:
    """AlexNet, DINOv2 or a timm model without its classifier, from a local file or from its publisher."""
    # Building a network draws random weights first, which must not disturb anyone's seed.
    with torch.random.fork_rng(devices=[]):
        return _alexnet(weights) if name.lower() == "alexnet" else _timm(name, weights)


def _alexnet(weights: str | None) -> nn.Module:
    from torchvision.models import AlexNet, AlexNet_Weights

    if weights:
        state = _read(weights)
    else:
        published = AlexNet_Weights.IMAGENET1K_V1
        try:
            state = dict(published.get_state_dict(check_hash=True, weights_only=True))
        except (OSError, RuntimeError) as error:
            raise _missing("AlexNet", published.url, error) from error
    with torch.device("meta"):
        network = AlexNet()
    try:
        network.load_state_dict(state, assign=True)
    except RuntimeError as error:
        raise _misfit(weights, "torchvision's AlexNet") from error
    network.classifier = network.classifier[:-1]
    return network.float()


def _timm(name: str, weights: str | None) -> nn.Module:
    import timm

    dinov2 = _DINOV2.fullmatch(name.lower())
    size = dinov2 and (dinov2[1] or "small")
    model = f"vit_{size}_patch14_dinov2.lvd142m" if size else name.removeprefix("timm/")
    try:
        config: Any = timm.models.get_pretrained_cfg(model, allow_unregistered=False)
    except RuntimeError:
        raise UsageError(
            f"There is no backbone '{name}'. Choose alexnet, dinov2-small, dinov2-base, dinov2-large, or a "
            "timm model such as resnet18.a1_in1k."
        ) from None
    repository = f"facebook/dinov2-{size}" if size else config.hf_hub_id
    state = _in_timm_layout(_read(weights or _download(name, repository)))
    sized: dict[str, Any] = {"img_size": SIZE_PX} if "dinov2" in model else {}
    network = timm.create_model(model, num_classes=0, **sized)
    # timm's own loader lets a file with missing layers pass, which would leave those layers random.
    adapt = getattr(sys.modules[type(network).__module__], "checkpoint_filter_fn", None)
    try:
        missing, extra = network.load_state_dict(adapt(state, network) if adapt else state, strict=False)
    except (RuntimeError, KeyError, AssertionError, ValueError) as error:
        raise _misfit(weights, name) from error
    head = config.classifier if isinstance(config.classifier, tuple | list) else [config.classifier or "head"]
    if missing or not all(key.startswith((*head, "head")) for key in extra):
        raise _misfit(weights, name)
    return network


def _download(name: str, repository: str | None) -> str:
    """The hub is asked only for a file that is not here yet, so later runs need no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if not repository:
        raise InktraceError(f"{name} has no published weights on Hugging Face. Give a file with --weights.")
    if isinstance(held := try_to_load_from_cache(repository, "model.safetensors"), str):
        return held
    logging.getLogger("inktrace").info("Downloading the weights of %s from Hugging Face.", repository)
    try:
        return hf_hub_download(repository, "model.safetensors")
    except Exception as error:  # The hub passes on its HTTP client's errors, which share no base class.
        raise _missing(name, f"model.safetensors of {repository} on Hugging Face", error) from error


def _read(weights: str) -> State:
    """A safetensors or PyTorch file. Nothing in it is run."""
    from safetensors.torch import load

    path: Path = locate(weights)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InktraceError(
            f"{weights}: cannot be read ({error.strerror or error}). Give the backbone's file with --weights."
        ) from error
    try:
        state: Any = (
            load(data) if data[8:9] == b"{" else torch.load(io.BytesIO(data), "cpu", weights_only=True)
        )
        state = state.get("state_dict", state)
        return {key.removeprefix("module."): value.detach() for key, value in state.items()}
    except Exception as error:  # Each kind of damage fails in its own way inside the two readers.
        raise InktraceError(
            f"{weights}: is not a safetensors file or a PyTorch state dict, or is cut short. Download it "
            "again, or save the network with torch.save(network.state_dict(), FILE)."
        ) from error


def _in_timm_layout(state: State) -> State:
    """DINOv2 as its authors publish it on the hub has other names, and query, key and value apart."""
    if "embeddings.cls_token" not in state:
        return state
    renamed = {}
    for key, value in state.items():
        if re.search(r"\.(key|value|mask_token)\b", key):
            continue
        if ".query." in key:
            value = torch.cat([state[key.replace("query", part)] for part in ("query", "key", "value")])
        for old, new in _FROM_TRANSFORMERS:
            key = key.replace(old, new)
        renamed[key] = value
    return renamed


def _missing(name: str, where: str, error: Exception) -> InktraceError:
    reason = (str(error).strip() or type(error).__name__).splitlines()[0]
    return InktraceError(
        f"The weights of {name} could not be downloaded ({reason}). Fetch {where} on another machine and "
        "give the file with --weights, or choose another network with --backbone."
    )


def _misfit(weights: str | None, name: str) -> InktraceError:
    return InktraceError(
        f"{weights or 'The downloaded file'}: does not hold the weights of {name}. "
        "Name the network that it belongs to with --backbone."
    )
