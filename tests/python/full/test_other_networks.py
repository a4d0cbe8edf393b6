"""Networks that the engine was not tuned for, with seeded weights and at a small size."""

from functools import partial

import pytest
import timm
from torch import nn
from torchvision import models

import rushlight
from bench.networks.seeding import pictures, seeded
from bench.pytorch import export_onnx, run_eager

SHAPE = (2, 3, 96, 128)


class Segmenter(nn.Module):
    def __init__(self):
        super().__init__()
        self.lraspp = models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)

    def forward(self, image):
        return self.lraspp(image)["out"]


ARCHITECTURES = {
    "efficientnet_b0": models.efficientnet_b0,
    "shufflenet_v2": models.shufflenet_v2_x0_5,
    "squeezenet": models.squeezenet1_1,
    "densenet": partial(models.DenseNet, block_config=(3, 4, 4, 3)),
    "regnet_y": models.regnet_y_400mf,
    "lraspp": Segmenter,
    "resnet18_group_norm": partial(models.resnet18, norm_layer=partial(nn.GroupNorm, 8)),
    # Its layer scale starts at 1e-6 by default, which would hide every block from the comparison.
    "convnext": partial(timm.create_model, "convnext_atto", ls_init_value=0.5),
    "vision_transformer": partial(
        timm.create_model, "vit_tiny_patch16_224", img_size=SHAPE[2:], depth=2
    ),
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def network(request):
    return seeded(ARCHITECTURES[request.param], SHAPE)


def test_matches_pytorch(network, exporter, tmp_path, assert_matches_pytorch):
    image = pictures(SHAPE)
    path = tmp_path / "network.onnx"
    export_onnx(network, {"image": image}, path, exporter)
    outputs = rushlight.load(path, threads=2).run({"image": image.numpy()})
    assert_matches_pytorch(outputs, run_eager(network, image), network, image)
