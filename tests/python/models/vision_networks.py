"""Networks that no hub has as ONNX files, with their exports and PyTorch's answers on disk."""

import zlib
from functools import cache

import numpy as np
from PIL import Image
from real_models import cached
from torch import nn
from torchvision import models
from torchvision.transforms import functional as F

from bench.catalog import ROOT, read_arrays
from bench.networks.hub import pretrained
from bench.networks.language import Field
from bench.networks.seeding import seeded
from bench.pytorch import export_onnx, run_eager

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
            box_score_thresh=0.35,
        )

    def forward(self, image):
        found = self.detector([image[0]])[0]
        return tuple(found[name] for name in ("boxes", "labels", "scores", "masks"))

    def balanced_on(self, image):
        """As seeded, one class would win in every box."""
        scorer = self.detector.roi_heads.box_predictor.cls_score
        scores = []
        with scorer.register_forward_hook(lambda _layer, _inputs, output: scores.append(output)):
            self(image)
        scorer.bias -= scores[0].mean(dim=0)
        return self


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
            return seeded(MaskRcnn, (1, 3, 128, 160)).balanced_on(cat(128, 160))
    return seeded(getattr(models.video, name), CLIP)


def exported(name, exporter, example, **options):
    def write(path):
        export_onnx(network(name), {"image": example}, path, exporter, **options)

    return cached(f"{name}.{exporter}.onnx", write)


def answer(name, image):
    def write(path):
        np.savez(path, *run_eager(network(name), image))

    return list(read_arrays(cached(f"{name}.{zlib.crc32(image.numpy())}.npz", write)).values())
