"""The smallest member of each of torchvision's families, on the smallest inputs that suit it."""

import math
from typing import Any

from torch import nn
from torchvision import models
from torchvision.ops import FrozenBatchNorm2d

from bench.networks.seeding import pictures
from bench.sweep.catalog import Entry
from bench.sweep.subject import Subject, enlivened, of_pictures

_SHAPES = {
    "classification": (1, 3, 96, 96),
    "inception_v3": (1, 3, 139, 139),
    "maxvit_t": (1, 3, 224, 224),
    "segmentation": (1, 3, 72, 104),
    "detection": (1, 3, 64, 96),  # doubled exactly, since a script rounds the factor otherwise
    "video": (1, 3, 8, 48, 48),
    "mvit_v2_s": (1, 3, 4, 64, 64),
    "s3d": (1, 3, 16, 224, 224),
    "flow": (1, 3, 128, 128),
}

_RESIZED = {"min_size": 128, "max_size": 192}
_TWO_STAGES = {**_RESIZED, "rpn_post_nms_top_n_test": 24, "box_detections_per_img": 6}
_ONE_STAGE = {"detections_per_img": 10, "topk_candidates": 50}
_OPTIONS: dict[str, dict[str, Any]] = {
    "googlenet": {"init_weights": False, "transform_input": True},
    "inception_v3": {"init_weights": False, "transform_input": True, "aux_logits": False},
    "vit_b_32": {"image_size": 96},
    "segmentation": {"weights_backbone": None},
    "detection": {"weights_backbone": None, "num_classes": 4},
    "fasterrcnn_mobilenet_v3_large_320_fpn": _TWO_STAGES,
    "keypointrcnn_resnet50_fpn": _TWO_STAGES,
    "maskrcnn_resnet50_fpn": _TWO_STAGES,
    "fcos_resnet50_fpn": _RESIZED | _ONE_STAGE,
    "retinanet_resnet50_fpn": _RESIZED | _ONE_STAGE,
    "ssd300_vgg16": {**_ONE_STAGE, "image_std": [0.25] * 3},
    "ssdlite320_mobilenet_v3_large": _ONE_STAGE,
}

_WIDE, _NARROW = 4096, 256
_VIT_LAYERS = 3


def build(entry: Entry) -> Subject:
    shape = _SHAPES.get(entry.name, _SHAPES[entry.group])
    if entry.group == "flow":
        flow = enlivened(lambda: _architecture(entry), shape)
        return Subject(flow, lambda seed: _frames(shape, seed))
    if entry.group == "detection":
        detector = enlivened(lambda: _architecture(entry), shape)
        if entry.name == "keypointrcnn_resnet50_fpn":
            _damp_branches(detector)
        if not entry.name.startswith("ssd"):
            _freeze_norms(detector)
        return Subject(detector, lambda seed: ([pictures(shape[1:], seed) / 4 + 0.5],))
    subject = of_pictures(lambda: _architecture(entry), shape)
    if entry.name == "squeezenet1_1":
        _make_up_for_relus(subject.network)
    return subject


def _architecture(entry: Entry) -> nn.Module:
    """Three classifiers are slimmed, or they alone would take 8 GB in the seven formats."""
    if entry.name == "mvit_v2_s":
        return _mvit_for(_SHAPES[entry.name])
    options = _OPTIONS.get(entry.group, {}) | _OPTIONS.get(entry.name, {})
    network = models.get_model(entry.name, **options)
    if entry.name in ("alexnet", "vgg11_bn"):
        network.classifier = nn.Sequential(*map(_narrowed, network.classifier))
    if entry.name == "vit_b_32":
        network.encoder.layers = network.encoder.layers[:_VIT_LAYERS]
    assert isinstance(network, nn.Module)
    return network


def _narrowed(layer: nn.Module) -> nn.Module:
    if not isinstance(layer, nn.Linear):
        return layer
    inputs, outputs = (
        _NARROW if n == _WIDE else n for n in (layer.in_features, layer.out_features)
    )
    return nn.Linear(inputs, outputs)


def _mvit_for(shape: tuple[int, ...]) -> nn.Module:
    """The builder fixes the clip at 16 frames of 224², so this takes a block of each stage."""
    block = models.video.mvit.MSBlockConfig
    kernel = [3, 3, 3]
    blocks = [
        block(1, 96, 96, kernel, kernel, [1, 1, 1], [1, 8, 8]),
        block(2, 96, 192, kernel, kernel, [1, 2, 2], [1, 4, 4]),
        block(4, 192, 384, kernel, kernel, [1, 2, 2], [1, 2, 2]),
        block(8, 384, 768, kernel, kernel, [1, 2, 2], [1, 1, 1]),
    ]
    network: nn.Module = models.video.MViT(
        spatial_size=shape[3:],
        temporal_size=shape[2],
        block_setting=blocks,
        residual_pool=True,
        residual_with_cls_embed=False,
        rel_pos_embed=True,
        proj_after_attn=True,
    )
    return network


def _frames(shape: tuple[int, ...], seed: int) -> tuple[Any, ...]:
    first = pictures(shape, seed) / 3
    return first, first.roll((2, -3), dims=(2, 3))


def _make_up_for_relus(network: nn.Module) -> None:
    """Each halves the signal's power, which dies out in a deep network without norms."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.mul_(math.sqrt(2))


def _damp_branches(network: nn.Module) -> None:
    """Otherwise this deepest of the detectors moves by 1e-4 in PyTorch, on merely being frozen."""
    for block in network.modules():
        if isinstance(block, models.resnet.Bottleneck):
            block.bn3.weight.mul_(0.5)


def _freeze_norms(network: nn.Module) -> None:
    """As the builders do when they load trained weights."""
    for name, layer in network.named_children():
        if isinstance(layer, nn.BatchNorm2d):
            frozen = FrozenBatchNorm2d(layer.num_features, layer.eps)
            frozen.load_state_dict(layer.state_dict())
            setattr(network, name, frozen.eval())
        else:
            _freeze_norms(layer)
