"""Detectors and video networks, against eager PyTorch."""

from functools import partial

import pytest
import torch
from real_models import ILL_CONDITIONED_TOLERANCE, assert_agree
from torchvision.transforms import functional as F
from vision_networks import CLIP, answer, cat, exported

import rushlight
from bench.catalog import EXPORTERS
from bench.networks.seeding import pictures

COCO_CAT = 17


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_detr_finds_the_cat_at_two_sizes(exporter):
    normalise = partial(F.normalize, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    model = rushlight.load(exported("detr", exporter, normalise(cat(224, 320)), dynamic=True))
    for height, width in [(224, 320), (171, 251)]:
        image = normalise(cat(height, width))
        logits, boxes = model.run({"image": image.numpy()})
        assert_agree([logits, boxes], answer("detr", image))
        assert torch.from_numpy(logits).softmax(-1)[..., COCO_CAT].max() > 0.9


def test_mask_rcnn_finds_different_numbers_of_things_in_different_pictures():
    images = [cat(128, 160), pictures((1, 3, 100, 150)) / 4 + 0.5, cat(176, 128)]
    outputs = ("boxes", "labels", "scores", "masks")
    free = {"image": {2: "height", 3: "width"}} | {name: {0: "found"} for name in outputs}
    model = rushlight.load(
        exported("mask_rcnn", "legacy", images[0], dynamic=free, outputs=outputs)
    )
    counts = set()
    for image in images:
        expected = answer("mask_rcnn", image)
        assert_agree(model.run({"image": image.numpy()}), expected, ILL_CONDITIONED_TOLERANCE)
        _, labels, _, masks = expected
        assert len(set(labels)) > 1
        assert masks.max() > 0.5
        counts.add(len(labels))
    assert len(counts) > 1


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("name", ["r3d_18", "r2plus1d_18"])
def test_video_networks_take_five_dimensions(name, exporter):
    clip = pictures(CLIP)
    outputs = rushlight.load(exported(name, exporter, clip)).run({"image": clip.numpy()})
    assert_agree(outputs, answer(name, clip))
