"""Detectors and video networks, exported here and held against eager PyTorch."""

from functools import cache, partial

import numpy as np
import pytest
import torch
from PIL import Image
from real_models import assert_agree, cached
from torch import nn
from torchvision import models
from torchvision.transforms import functional as F

import rushlight
from bench.catalog import EXPORTERS, ROOT, read_arrays
from bench.networks.hub import pretrained
from bench.networks.language import Field
from bench.networks.seeding import pictures, seeded
from bench.pytorch import export_onnx, run_eager

COCO_CAT = 17
CLIP = (1, 3, 8, 48, 64)


class MaskRcnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.detector = models.detection.maskrcnn_resnet50_fpn(
            weights_backbone=None,
            num_classes=5,
            min_size=128,
            max_size=224,
            rpn_pre_nms_top_n_test=100,
            rpn_post_nms_top_n_test=40,
            box_score_thresh=0.3,
        )

    def forward(self, image):
        found = self.detector([image[0]])[0]
        return tuple(found[name] for name in ("boxes", "labels", "scores", "masks"))


def cat(height, width):
    with Image.open(ROOT / "examples" / "demo" / "cat.png") as picture:
        return F.to_tensor(picture.convert("RGB").resize((width, height)))[None]


@cache
def network(name):
    match name:
        case "detr":
            detr = pretrained("AutoModelForObjectDetection", "facebook/detr-resnet-50")
            return Field(detr, "logits", "pred_boxes")
        case "mask_rcnn":
            return seeded(MaskRcnn, (1, 3, 128, 160))
    return seeded(getattr(models.video, name), CLIP)


def exported(name, exporter, example, **options):
    def write(path):
        export_onnx(network(name), {"image": example}, path, exporter, **options)

    return rushlight.load(cached(f"{name}.{exporter}.onnx", write))


def answer(name, case, image):
    def write(path):
        np.savez(path, *run_eager(network(name), image))

    return list(read_arrays(cached(f"{name}.{case}.npz", write)).values())


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_detr_finds_the_cat_at_two_sizes(exporter):
    normalise = partial(F.normalize, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    model = exported("detr", exporter, normalise(cat(224, 320)), dynamic=True)
    for height, width in [(224, 320), (171, 251)]:
        image = normalise(cat(height, width))
        logits, boxes = model.run({"image": image.numpy()})
        assert_agree([logits, boxes], answer("detr", height, image))
        assert torch.from_numpy(logits).softmax(-1)[..., COCO_CAT].max() > 0.9


def test_mask_rcnn_finds_a_different_number_of_things_in_each_picture():
    """From the legacy exporter alone: torch.export cannot trace this network."""
    images = [cat(128, 160), pictures((1, 3, 100, 150)) / 4 + 0.5, cat(150, 110)]
    outputs = ("boxes", "labels", "scores", "masks")
    free = {"image": {2: "height", 3: "width"}} | {name: {0: "found"} for name in outputs}
    model = exported("mask_rcnn", "legacy", images[0], dynamic=free, outputs=outputs)
    counts = set()
    for case, image in enumerate(images):
        expected = answer("mask_rcnn", case, image)
        assert_agree(model.run({"image": image.numpy()}), expected)
        assert expected[-1].max() > 0.5
        counts.add(len(expected[0]))
    assert len(counts) == len(images)


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("name", ["r3d_18", "r2plus1d_18"])
def test_video_networks_take_five_dimensions(name, exporter):
    clip = pictures(CLIP)
    outputs = exported(name, exporter, clip).run({"image": clip.numpy()})
    assert_agree(outputs, answer(name, "clip", clip))
