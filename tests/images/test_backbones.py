from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
import timm
import torch
import torchvision
from drawings import TINY, tiny, tiny_weights  # noqa: F401
from safetensors.torch import save_file

from inktrace.errors import InktraceError, UsageError
from inktrace.images.backbones import Backbone, load_backbone

IMAGE = np.random.default_rng(0).integers(256, size=(1, 3, 224, 224), dtype=np.uint8)
NORMALISED = torchvision.transforms.functional.normalize(
    torch.from_numpy(IMAGE) / 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
)


def flat(maps):
    return (maps.permute(0, 2, 3, 1) if maps.ndim == 4 else maps).detach().flatten().numpy()


def test_alexnet_loads_from_a_file_and_gives_its_six_layers(tmp_path):
    torch.manual_seed(0)
    network = torchvision.models.alexnet().eval()
    torch.save(network.state_dict(), tmp_path / "alexnet.pth")
    backbone = load_backbone("alexnet", str(tmp_path / "alexnet.pth"))
    (tmp_path / "alexnet.pth").unlink()
    vectors = [matrix[0] for matrix in backbone.describe(IMAGE, range(6))]

    assert backbone.layers == ("conv1", "conv2", "conv3", "conv4", "conv5", "fc7")
    sizes = [64 * 55 * 55, 192 * 27 * 27, 384 * 13 * 13, 256 * 13 * 13, 256 * 13 * 13, 4096]
    assert [len(vector) for vector in vectors] == sizes
    expected = [network.features[:stop](NORMALISED) for stop in (2, 5, 8, 10, 12)]
    expected.append(network.classifier[:6](network.features(NORMALISED).flatten(1)))
    for vector, layer in zip(vectors, expected, strict=True):
        np.testing.assert_allclose(vector, flat(layer), rtol=1e-3, atol=1e-5)


def test_a_pretrained_resnet_gives_the_stages_that_timm_gives():
    backbone = load_backbone("timm/resnet18.a1_in1k")
    vectors = [matrix[0] for matrix in backbone.describe(IMAGE, range(6))]
    stages = timm.create_model("resnet18.a1_in1k", pretrained=True, features_only=True).eval()(NORMALISED)

    assert backbone.layers == ("act1", "layer1", "layer2", "layer3", "layer4", "pooled")
    expected = [torch.nn.functional.avg_pool2d(stages[0], 2), *stages[1:], stages[-1].mean((2, 3))]
    for vector, stage in zip(vectors, expected, strict=True):
        np.testing.assert_allclose(vector, flat(stage), rtol=1e-3, atol=1e-4)
    assert (backbone.describe(IMAGE, [2])[0] == vectors[2]).all()


def test_dinov2_from_its_authors_hub_files_is_the_network_that_timm_publishes():
    backbone = load_backbone("facebook/dinov2-small")
    vectors = [matrix[0] for matrix in backbone.describe(IMAGE, range(6))]
    assert [len(vector) for vector in vectors] == [16 * 16 * 384] * 5 + [384]
    reference = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=224).eval()
    np.testing.assert_allclose(vectors[5], flat(reference(NORMALISED)), atol=0.01)


@pytest.mark.parametrize("name", ["test_convnext", "test_vit", "test_efficientnet", "test_mambaout"])
def test_other_families_give_six_distinct_taps(name):
    torch.manual_seed(0)
    network = timm.create_model(name, num_classes=0)
    for parameter in network.parameters():  # A fresh residual block is nearly the identity.
        torch.nn.init.normal_(parameter, std=0.1)
    backbone = Backbone(name, network)
    vectors = backbone.describe(IMAGE[:, :1], range(6))
    assert len(set(backbone.layers)) == len({vector.tobytes() for vector in vectors}) == 6


def test_weights_that_give_no_numbers_are_named():
    network = timm.create_model(TINY, num_classes=0)
    torch.nn.init.constant_(next(network.parameters()), float("nan"))
    with pytest.raises(InktraceError, match="gives values that are not numbers"):
        Backbone(TINY, network).describe(IMAGE, [0])


def test_the_digest_follows_the_weights_and_not_their_file(tmp_path):
    path = tiny_weights(tmp_path / "a.pth")
    save_file(torch.load(path), tmp_path / "a.safetensors")
    digest = load_backbone(TINY, path).digest
    state = torch.get_rng_state()
    assert load_backbone(TINY, str(tmp_path / "a.safetensors")).digest == digest
    assert (torch.get_rng_state() == state).all()
    assert load_backbone(TINY, tiny_weights(path, seed=1)).digest != digest


@pytest.mark.parametrize(
    ("name", "download"),
    [
        ("alexnet", "torchvision.models.AlexNet_Weights.get_state_dict"),
        (TINY, "huggingface_hub.hf_hub_download"),
    ],
)
def test_weights_that_cannot_be_downloaded_are_an_error_with_a_remedy(name, download, monkeypatch):
    def offline(*arguments, **options):
        raise URLError("no route")

    monkeypatch.setattr(download, offline)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)
    with pytest.raises(InktraceError, match=r"could not be downloaded .*no route.*weights.*backbone"):
        load_backbone(name)


class Program:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_wrong_files_and_names(tmp_path, tiny):  # noqa: F811
    (tmp_path / "short.pth").write_bytes(Path(tiny["weights"]).read_bytes()[:5000])
    torch.save(Program(tmp_path / "ran"), tmp_path / "program.pth")
    partial = {key: value for key, value in torch.load(tiny["weights"]).items() if "layer4" not in key}
    torch.save(partial, tmp_path / "partial.pth")
    torch.save(
        {**torch.load(tiny["weights"]), "layer4.1.conv1.weight": torch.ones(1)}, tmp_path / "deeper.pth"
    )
    for name, file, message in [
        (TINY, tmp_path / "absent.pth", "cannot be read"),
        (TINY, tmp_path / "short.pth", "is cut short"),
        (TINY, tmp_path / "program.pth", "is not a safetensors file"),
        (TINY, tmp_path / "partial.pth", f"does not hold the weights of {TINY}"),
        (TINY, tmp_path / "deeper.pth", f"does not hold the weights of {TINY}"),
        ("alexnet", tiny["weights"], "does not hold the weights of torchvision's AlexNet"),
    ]:
        with pytest.raises(InktraceError, match=message):
            load_backbone(name, str(file))
    assert not (tmp_path / "ran").exists()
    for name in ("resnet17", "resnet18.no_such_tag", ""):
        with pytest.raises(UsageError, match="There is no backbone"):
            load_backbone(name)
