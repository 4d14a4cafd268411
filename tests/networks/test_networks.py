import pytest
import torch

from napari_oct_lesion import InputError
from napari_oct_lesion.networks.build import build_network

FRAMES = torch.randn(2, 1, 64, 96, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("backbone", ["compact", "resnet18", "resnet50", "resnet101"])
def test_located_cnn_is_the_mean_of_the_channel_maxima_before_the_last_relu(backbone):
    network = build_network("located-cnn", backbone)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):  # timm starts residual branches at zero.
            torch.nn.init.ones_(module.weight)
    logit, heat = network(FRAMES)
    features = network.backbone(FRAMES)
    assert features.min() < 0
    assert torch.allclose(logit, features.flatten(2).max(dim=2).values.mean(dim=1))
    assert torch.allclose(heat[:, 0] * features.shape[1], features.sum(dim=1), atol=1e-3)
    assert not any(isinstance(module, torch.nn.Linear) for module in network.modules())


def test_cam_averages_its_map():
    logit, heat = build_network("cam", "resnet18")(FRAMES)
    assert heat.shape == (2, 1, 4, 6)
    assert torch.allclose(logit, heat.flatten(1).mean(dim=1))


@pytest.mark.parametrize("names", [("compact", "compact"), ("deeplabv3", "resnet18")])
def test_segmenters_give_a_logit_for_each_pixel(names):
    assert build_network(*names)(FRAMES).shape == FRAMES.shape


def test_deeplab_has_the_published_size_and_rates():
    network = build_network("deeplabv3", "resnet101")
    assert 58e6 < sum(parameter.numel() for parameter in network.parameters()) < 59e6
    convolutions = [m for m in network.head[0].modules() if isinstance(m, torch.nn.Conv2d)]
    assert {convolution.dilation[0] for convolution in convolutions} == {1, 6, 12, 18}


def test_an_impossible_pairing_is_refused():
    with pytest.raises(InputError, match="backbone"):
        build_network("deeplabv3", "compact")
