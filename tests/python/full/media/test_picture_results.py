"""From outputs to pictures, classes, boxes and keypoints, against torchvision and Transformers."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torchvision
import transformers
from PIL import Image
from torchvision.models.detection._utils import BoxCoder
from torchvision.models.detection.ssd import SSD

import rushlight
from rushlight import vision


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def random_boxes(count):
    corners = torch.rand(count, 2) * 200
    return torch.cat([corners, corners + 5 + torch.rand(count, 2) * 95], 1)


def assert_found(found, expected):
    assert len(expected["scores"]) > 3
    order = torch.argsort(expected["scores"], descending=True, stable=True)
    np.testing.assert_array_equal(found.labels, expected["labels"][order])
    np.testing.assert_allclose(found.scores, expected["scores"][order], atol=1e-6)
    np.testing.assert_allclose(found.boxes, expected["boxes"][order], atol=1e-3)


@pytest.mark.parametrize("threshold", [0, 0.3, 0.7, 1])
def test_suppression_is_torchvisions(threshold):
    boxes, scores, labels = random_boxes(500), torch.rand(500), torch.randint(4, (500,))
    np.testing.assert_array_equal(
        vision.nms(boxes, scores, threshold), torchvision.ops.nms(boxes, scores, threshold)
    )
    expected = torchvision.ops.batched_nms(boxes, scores, labels, threshold)
    np.testing.assert_array_equal(vision.batched_nms(boxes, scores, labels, threshold), expected)
    assert vision.nms(boxes[:0], scores[:0], threshold).shape == (0,)


@pytest.mark.parametrize("detector", ["yolo", "yolov5"])
def test_yolo_boxes_come_back_through_the_letterbox(detector):
    boxes, shares, objectness = random_boxes(400), torch.rand(400, 6), torch.rand(400, 1)
    centred = torchvision.ops.box_convert(boxes, "xyxy", "cxcywh")
    is_old = detector == "yolov5"
    output = (
        torch.cat([centred, objectness, shares], 1) if is_old else torch.cat([centred, shares], 1).T
    )
    scores, labels = (shares * objectness if is_old else shares).max(1)
    kept = torchvision.ops.batched_nms(boxes, scores, labels, 0.45)
    kept = kept[scores[kept] > 0.25]
    _, placement = vision.preprocess(np.zeros((400, 640), np.uint8), 320, fit="letterbox")
    in_source = torchvision.ops.clip_boxes_to_image(
        (boxes - torch.tensor([0, 60, 0, 60])) * 2, (400, 640)
    )
    found = vision.decode_boxes(detector, output[None], placement=placement, max_detections=None)
    assert_found(found, {"boxes": in_source[kept], "scores": scores[kept], "labels": labels[kept]})
    with pytest.raises(rushlight.BadInputError, match="other YOLO"):
        vision.decode_boxes("yolo" if is_old else "yolov5", output[None])


def test_ssd_boxes_are_torchvisions():
    anchors, moves, logits = random_boxes(300), torch.randn(1, 300, 4), 2 * torch.randn(1, 300, 5)
    ssd = SimpleNamespace(
        box_coder=BoxCoder((10.0, 10.0, 5.0, 5.0)),
        score_thresh=0.25,
        topk_candidates=400,
        nms_thresh=0.45,
        detections_per_img=300,
    )
    (expected,) = SSD.postprocess_detections(
        ssd, {"bbox_regression": moves, "cls_logits": logits}, [anchors], [(300, 300)]
    )
    _, placement = vision.preprocess(np.zeros((300, 300), np.uint8))
    assert_found(
        vision.decode_boxes("ssd", moves, logits, anchors=anchors, placement=placement), expected
    )


def test_detr_boxes_are_transformers():
    boxes = torch.cat([0.3 + 0.4 * torch.rand(1, 100, 2), 0.5 * torch.rand(1, 100, 2)], 2)
    outputs = SimpleNamespace(logits=3 * torch.randn(1, 100, 9), pred_boxes=boxes)
    (expected,) = transformers.DetrImageProcessor().post_process_object_detection(
        outputs, 0.5, [(48, 70)]
    )
    _, placement = vision.preprocess(np.zeros((48, 70), np.uint8), 32)
    assert_found(
        vision.decode_boxes(
            "detr", boxes, outputs.logits, score_threshold=0.5, placement=placement
        ),
        expected,
    )


def test_top_k_is_pytorchs():
    logits = torch.randn(3, 50)
    for activation, shares in [
        (None, logits),
        ("softmax", logits.softmax(1)),
        ("sigmoid", logits.sigmoid()),
    ]:
        values, indices = vision.topk(logits, 4, activation=activation)
        np.testing.assert_array_equal(indices, shares.topk(4).indices)
        np.testing.assert_allclose(values, shares.topk(4).values, rtol=1e-5)


def test_keypoints_lie_at_the_gaussians_centres():
    centres = np.array([[10.3, 20.8], [40.5, 5.1]])
    y, x = np.mgrid[:32, :48] + 0.5
    maps = np.stack([np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 8) for cx, cy in centres])
    np.testing.assert_allclose(vision.find_keypoints(maps)[:, :2], centres, atol=1e-3)
    _, placement = vision.preprocess(np.zeros((320, 960), np.uint8), (128, 192))
    np.testing.assert_allclose(
        vision.find_keypoints(maps, placement)[:, :2], centres * [20, 10], atol=0.02
    )


def test_rendering_reports_the_range_that_it_chose():
    picture = torch.rand(1, 3, 8, 9)
    expected = torchvision.transforms.functional.to_pil_image(picture[0])
    for low, high in [(0, 1), (-1, 1), (0, 255)]:
        rendering = vision.render(low + picture * (high - low))
        assert (rendering.range, rendering.flaw) == ((low, high), None)
        assert np.abs(rendering.image.astype(int) - expected).max() <= 1
    assert vision.render(picture * 0.01).flaw == "stretched"
    stretched = vision.render(5 + picture[:, :1], "minmax").image
    assert (stretched.shape, stretched.min(), stretched.max()) == ((8, 9), 0, 255)


def test_masks_cut_out_and_lay_over_as_in_pillow():
    photo, mask = (
        torch.randint(256, shape, dtype=torch.uint8).numpy() for shape in [(9, 7, 3), (9, 7)]
    )
    np.testing.assert_array_equal(vision.cut_out(photo, mask), np.dstack([photo, mask]))
    expected = Image.composite(
        Image.new("RGB", (7, 9), (10, 200, 30)), Image.fromarray(photo), Image.fromarray(mask)
    )
    assert np.abs(vision.overlay(photo, mask, (10, 200, 30), 1).astype(int) - expected).max() <= 1
    with pytest.raises(rushlight.BadInputError, match="Restore the mask"):
        vision.cut_out(photo, mask[:5])
